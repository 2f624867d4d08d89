//! The client does not get through the TLS handshake or the login, or lacks a right.

use std::sync::LazyLock;

use regex::Regex;

use super::case::{Case, closed_over, is_optional, request};
use super::{Explained, logs};
use crate::model::kafka::names::{api, error_name};
use crate::model::kafka::trace::{Exchange, ExchangeOutcome, SASL_TOKEN};
use crate::model::security::{Flaw, Mechanism};

const TOPIC_DENIED: i16 = 29;
const GROUP_DENIED: i16 = 30;
const CLUSTER_DENIED: i16 = 31;
const TRANSACTIONAL_ID_DENIED: i16 = 53;
pub const LOGIN_REFUSED: i16 = 58;

/// One step of a SASL exchange, in either framing.
pub fn is_login(exchange: &Exchange) -> bool {
    exchange.key == api::SASL_AUTHENTICATE || exchange.api == SASL_TOKEN
}

/// Where tokens are sent raw, closing the connection is the broker's only way to refuse one.
pub fn is_refused_login(exchange: &Exchange) -> bool {
    is_login(exchange) && (!exchange.errors.is_empty() || closed_over(exchange))
}

pub fn is_denial(exchange: &Exchange) -> bool {
    needed_right(exchange).is_some()
}

/// The operation and the kind of resource, as `acls:` spells them.
fn needed_right(exchange: &Exchange) -> Option<(&'static str, &'static str)> {
    use api::*;
    exchange.errors.iter().find_map(|&code| match (code, exchange.key) {
        (TOPIC_DENIED, PRODUCE | ADD_PARTITIONS_TO_TXN) => Some(("write", "topic")),
        (TOPIC_DENIED, FETCH | OFFSET_COMMIT | TXN_OFFSET_COMMIT) => Some(("read", "topic")),
        (TOPIC_DENIED, DESCRIBE_CONFIGS) => Some(("describe-configs", "topic")),
        (GROUP_DENIED, DESCRIBE_GROUPS) => Some(("describe", "group")),
        // Other admin calls need rights that `acls` has no word for.
        (_, key) if is_optional(key) => None,
        (TOPIC_DENIED, _) => Some(("describe", "topic")),
        (GROUP_DENIED, FIND_COORDINATOR | OFFSET_FETCH) => Some(("describe", "group")),
        (GROUP_DENIED, _) => Some(("read", "group")),
        (CLUSTER_DENIED, INIT_PRODUCER_ID | PRODUCE) => Some(("idempotent-write", "cluster")),
        (CLUSTER_DENIED, _) => Some(("describe", "cluster")),
        (TRANSACTIONAL_ID_DENIED, FIND_COORDINATOR) => Some(("describe", "transactional-id")),
        (TRANSACTIONAL_ID_DENIED, _) => Some(("write", "transactional-id")),
        _ => None,
    })
}

pub fn missing_right(case: &Case<'_>) -> Option<Explained> {
    let (exchange, (operation, resource)) =
        case.unrecovered().find_map(|exchange| Some((exchange, needed_right(exchange)?)))?;
    let summary = format!(
        "The client lacks the right `{operation}` on the {resource}, so the broker denies its {}.",
        request(exchange)
    );
    let or = match (operation, resource) {
        ("idempotent-write", _) if !case.all_set("enable.idempotence", "false") => ", or set enable.idempotence=false",
        ("describe", "group") => "; a member needs `read`, which includes it",
        ("describe", "topic") => "; `read` and `write` each include it",
        _ => "",
    };
    let remedy = format!("Grant it in production, and add `{operation}` to `{resource}` under `acls`{or}.");
    let title = format!("The right `{operation}` on the {resource} is missing");
    Some(Explained::new("missing-right", title, summary, remedy).shown_by_request(exchange))
}

/// The run made the credentials, so it knows better than a broker that calls them wrong.
pub fn login_refused(case: &Case<'_>) -> Option<Explained> {
    let mechanism = case.evidence.security?.sasl?;
    let is_refused = |exchange: &&Exchange| {
        let in_login = is_login(exchange) || exchange.key == api::SASL_HANDSHAKE;
        // A node that the scenario stopped closes its connections too.
        in_login && (!exchange.errors.is_empty() || (closed_over(exchange) && !case.evidence.script.harms_cluster()))
    };
    let refused = case.exchanges().rfind(is_refused)?;
    let mut later =
        case.exchanges().filter(|later| later.client_id == refused.client_id && later.at_ms > refused.at_ms);
    if later.any(|later| super::loops::is_essential(later.key) && later.outcome == ExchangeOutcome::Answered) {
        return None;
    }

    let earlier = case.exchanges().filter(|each| each.connection == refused.connection && each.at_ms <= refused.at_ms);
    let number = earlier.rev().take_while(|each| is_login(each)).count();
    let step = match (number, mechanism) {
        (0, _) => "the handshake, which names the mechanism".to_owned(),
        (1, Mechanism::Scram256 | Mechanism::Scram512) => "step 1 of 2, the client's first message".to_owned(),
        (2, Mechanism::Scram256 | Mechanism::Scram512) => "step 2 of 2, the client's final message".to_owned(),
        (number, _) => format!("step {number}"),
    };
    let secret = match mechanism {
        Mechanism::OAuthBearer => "token",
        Mechanism::Gssapi => "keytab",
        _ => "password",
    };
    let name = mechanism.wire_name();
    let how = refused
        .errors
        .first()
        .map_or("by closing the connection".to_owned(), |code| format!("with {}", error_name(*code)));
    // Only a driver is known to pass the run's credentials on as they are.
    if case.evidence.application || number == 0 {
        let summary = format!("The broker refuses the {name} login at {step}, {how}{}.", case.broker_words(refused));
        let remedy = if case.evidence.application {
            "Check that the application's config takes its mechanism and credentials from `sasl`."
        } else {
            ""
        };
        let explained = Explained::new("login-refused", format!("The {name} login is refused"), summary, remedy);
        return Some(explained.shown_by_request(refused).definite_if(!refused.errors.is_empty()));
    }
    let summary = format!(
        "The broker refuses the {name} login at {step}, {how}, although the {secret} is right: the two disagree about the exchange itself."
    );
    let remedy = format!(
        "Do not change the {secret}. Try another version of the library (`kmatrix bisect` finds the nearest that works), or another mechanism."
    );
    let title = format!("The {name} login is refused although the {secret} is right");
    // Tokens and tickets run out, which a starved client may not keep up with.
    let expires = matches!(mechanism, Mechanism::OAuthBearer | Mechanism::Gssapi);
    Some(Explained::new("login-refused", title, summary, remedy).shown_by_request(refused).definite_if(!expires))
}

/// The client never logs in, and not because the broker refuses it.
pub fn gives_up_on_login(case: &Case<'_>) -> Option<Explained> {
    let name = case.evidence.security?.sasl?.wire_name();
    if case.exchanges().any(|exchange| is_login(exchange) || super::loops::is_essential(exchange.key)) {
        return None;
    }
    let answered = case
        .exchanges()
        .next_back()
        .filter(|last| last.key == api::SASL_HANDSHAKE && last.outcome == ExchangeOutcome::Answered);
    // Some libraries have one log for all their clients. The wire has shown that this client did not log in.
    let logged = case.client_log().find(|line| {
        let text = line.text.to_lowercase();
        case.in_last_step(line.at_ms) && text.contains("sasl") && (text.contains("error") || text.contains("fail"))
    });
    let on_handshake = logged.is_some_and(|line| line.text.to_lowercase().contains("handshake"));
    let when = match (answered, logged) {
        (Some(_), _) if case.error().is_some() => "after the SASL handshake",
        (None, Some(_)) if on_handshake => "on the SASL handshake",
        (_, Some(_)) => "on the SASL login",
        _ => return None,
    };
    let says = logged.map_or(String::new(), |line| format!(": its log says {}", logs::words(case, line)));
    let summary = format!("The client gives up {when}, and sends no {name} credentials{says}.");
    let explained = match case.accepts(api::SASL_AUTHENTICATE) {
        None if answered.is_some() || on_handshake => Explained::new(
            "no-version-in-common",
            "The broker has only the old SASL login",
            format!(
                "{summary} This broker has only the first form of the login, without the SaslAuthenticate request of Kafka 1.0."
            ),
            "Set the library's SASL handshake version to 0, if it has such a setting, or upgrade the broker to Kafka 1.0 or later.",
        ),
        _ => Explained::new("login-abandoned", "The client gives up on the SASL login", summary, ""),
    };
    Some(explained.shown_by(case.last_requests()).tentative())
}

pub fn tls_handshake(case: &Case<'_>) -> Option<Explained> {
    static ABOUT_TLS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)handshake|certificate|cipher").expect("a fixed pattern"));
    let stop = case.stop?;
    let encrypted = case.evidence.security.is_some_and(|mode| mode.is_encrypted());
    let complaint = case
        .error()
        .map(ToString::to_string)
        .filter(|error| ABOUT_TLS.is_match(error) && !error.to_lowercase().contains("sasl handshake"));
    let unheard = !case.evidence.trace.apis.iter().any(|used| stop.clients.contains(&used.client_id));
    if !encrypted || !unheard {
        return None;
    }
    // A handshake that only took too long names neither.
    let definite = complaint
        .as_ref()
        .is_some_and(|error| ["certificate", "cipher"].iter().any(|word| error.to_lowercase().contains(word)));
    let summary = match (case.evidence.met_brokers_tls, complaint) {
        (true, _) => {
            "The client does not get through a handshake with the broker's own TLS stack, although it works through the tap, which takes any version and cipher."
        }
        (false, Some(_)) => "The client does not get through the TLS handshake, and so sends no request.",
        (false, None) => return None,
    };
    let remedy = "Compare the client's TLS versions and ciphers with the broker's ssl.enabled.protocols and ssl.cipher.suites. The client's log has its side of it.";
    let explained = Explained::new("tls-handshake", "The TLS handshake fails", summary, remedy);
    Some(explained.definite_if(definite))
}

/// This rule comes first, as other rules would take the refusal itself for the fault.
pub fn refusal_not_reported(case: &Case<'_>) -> Option<Explained> {
    let summary = case.stop.filter(|_| case.evidence.awaited_refusal())?.cause.to_string();
    let remedy = "An application with this mistake would wait and not know why. Give its sends a timeout, and watch the library's log.";
    let explained = Explained::new("refusal-not-reported", "A refused client does not say so", summary, remedy);
    Some(explained.shown_by(case.last_requests()).tentative())
}

pub fn got_in(case: &Case<'_>, flaw: Flaw, summary: String) -> Explained {
    let remedy = match flaw {
        Flaw::WrongHostName if case.all_set("ssl.endpoint.identification.algorithm", "https") => case.another_version(),
        Flaw::WrongHostName => {
            "The client does not check the host name, so anyone with a certificate from the same authority can pose as the broker. Set ssl.endpoint.identification.algorithm=https."
        }
        Flaw::UntrustedCa => {
            "The client does not verify the broker's certificate, so anyone can pose as the broker. Turn verification on."
        }
        _ => {
            "Check the broker settings in the matrix, which may have switched the check off, and whether the client reports a record as sent before the broker has answered."
        }
    };
    Explained::new("got-in", summary.trim_end_matches('.'), &summary, remedy)
}
