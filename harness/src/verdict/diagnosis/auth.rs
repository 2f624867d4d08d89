//! The client does not get through the TLS handshake or the login, or lacks a right.

use std::sync::LazyLock;

use regex::Regex;

use super::Explained;
use super::case::{Case, closed_over, on_the_wire, request};
use crate::security::{Flaw, Mechanism};
use crate::wire::names::{api, error_name};
use crate::wire::trace::{Exchange, Outcome, SASL_TOKEN};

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
        (TOPIC_DENIED, _) => Some(("describe", "topic")),
        (GROUP_DENIED, FIND_COORDINATOR | OFFSET_FETCH | DESCRIBE_GROUPS) => Some(("describe", "group")),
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
        ("idempotent-write", _) => ", or set enable.idempotence=false, which newer libraries turn on by default",
        ("describe", "group") => "; a member needs `read`, which includes it",
        ("describe", "topic") => "; `read` and `write` each include it",
        _ => "",
    };
    let remedy = format!("Grant it in production, and add `{operation}` to `{resource}` under `acls`{or}.");
    let title = format!("The right `{operation}` on the {resource} is missing");
    Some(Explained::new("missing-right", title, summary, remedy).shown_by([on_the_wire(exchange)]))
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
    if later.any(|later| super::loops::is_essential(later.key) && later.outcome == Outcome::Answered) {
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
    let summary = format!(
        "The broker refuses the {name} login at {step}, {how}, although the {secret} is right: the two disagree about the exchange itself."
    );
    let remedy = format!(
        "Do not change the {secret}. Try another version of the library (`kmatrix bisect` finds the nearest that works), or another mechanism."
    );
    let title = format!("The {name} login is refused although the {secret} is right");
    Some(Explained::new("login-refused", title, summary, remedy).shown_by([on_the_wire(refused)]))
}

pub fn tls_handshake(case: &Case<'_>) -> Option<Explained> {
    static ABOUT_TLS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)handshake|certificate|cipher").expect("a fixed pattern"));
    let stop = case.stop?;
    let encrypted = case.evidence.security.is_some_and(|mode| mode.is_encrypted());
    let complaint = case.error().map(ToString::to_string).filter(|error| ABOUT_TLS.is_match(error));
    let unheard = !case.evidence.trace.apis.iter().any(|used| stop.clients.contains(&used.client_id));
    if !encrypted || !unheard {
        return None;
    }
    let summary = match (case.evidence.met_brokers_tls, complaint) {
        (true, _) => {
            "The client does not get through a handshake with the broker's own TLS stack, although it works through the tap, which takes any version and cipher."
        }
        (false, Some(_)) => {
            "The client does not get through the TLS handshake, although its certificates are right, and so sends no request."
        }
        (false, None) => return None,
    };
    let remedy = "Compare the client's TLS versions and ciphers with the broker's ssl.enabled.protocols and ssl.cipher.suites. The client's log has its side of it.";
    let explained = Explained::new("tls-handshake", "The TLS handshake fails", summary, remedy);
    Some(if case.error().is_some() { explained } else { explained.tentative() })
}

/// It comes first, as other rules would take the refusal itself for the fault.
pub fn refusal_not_reported(case: &Case<'_>) -> Option<Explained> {
    let summary = case.stop.filter(|_| case.evidence.awaited_refusal)?.cause.to_string();
    let remedy = "An application with this mistake would wait and not know why. Give its sends a timeout, and watch the library's log.";
    let explained = Explained::new("refusal-not-reported", "A refused client does not say so", summary, remedy);
    Some(explained.shown_by(case.last_requests()).tentative())
}

pub fn got_in(flaw: Flaw, summary: String) -> Explained {
    let remedy = match flaw {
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
