//! The client and the broker do not speak the same version of a request.

use std::sync::LazyLock;

use regex::Regex;

use super::Explained;
use super::case::{Case, closed_over, on_the_wire, range, request};
use super::loops::{is_essential, rate};
use crate::model::kafka::names::{self, api, code};
use crate::model::kafka::trace::{Exchange, ExchangeOutcome};

const TOO_NEW: &str =
    "Use another version of the library (`kmatrix bisect` finds the nearest that works), or upgrade the broker.";
const TOO_OLD: &str = "Upgrade the library before you upgrade the broker.";

/// The client sent a version that the broker lacks or has removed.
pub fn refused(case: &Case<'_>) -> Option<Explained> {
    let logged =
        case.broker_exception().is_some_and(|line| line.to_lowercase().replace(' ', "").contains("unsupportedversion"));
    let accepts = |exchange: &Exchange| case.versions_at(exchange)?.get(&exchange.key).copied();
    let outside = |exchange: &Exchange| {
        accepts(exchange).is_none_or(|(lowest, highest)| !(lowest..=highest).contains(&exchange.version))
    };
    // A broker may advertise a version and still refuse it.
    let culprit = |exchange: &&Exchange| {
        exchange.key != api::API_VERSIONS
            && case.versions_at(exchange).is_some()
            && (outside(exchange) || (logged && closed_over(exchange)))
    };
    let suspects: Vec<_> = case
        .unrecovered()
        .filter(culprit)
        .filter(|exchange| is_essential(exchange.key) || closed_over(exchange))
        .collect();
    let exchange = suspects.iter().find(|exchange| closed_over(exchange)).or(suspects.first())?;

    let reaction = match exchange.outcome {
        _ if closed_over(exchange) => "closed the connection",
        ExchangeOutcome::Answered if exchange.errors.contains(&code::UNSUPPORTED_VERSION) => "refused it",
        ExchangeOutcome::Answered => "answered with an error",
        _ => "never answered",
    };
    let (has, remedy) = match accepts(exchange) {
        None => ("does not know that request".to_owned(), TOO_NEW),
        Some(accepted) if exchange.version > accepted.1 => (format!("accepts {}", range(accepted)), TOO_NEW),
        Some(accepted) if exchange.version < accepted.0 => {
            (format!("has dropped it, accepts {}", range(accepted)), TOO_OLD)
        }
        Some(_) => ("has dropped that version, though it still lists it,".to_owned(), TOO_OLD),
    };
    let title =
        format!("{} is too {} for the broker", request(exchange), if remedy == TOO_NEW { "new" } else { "old" });
    let upgraded =
        case.evidence.upgrades.iter().any(|upgrade| upgrade.node == exchange.node && upgrade.at_ms <= exchange.at_ms);
    let broker = if upgraded { "the upgraded node" } else { "this broker" };
    let asked = negotiation(case, exchange);
    let before = asked.map_or(String::new(), |asked| {
        format!(
            " Before that, the broker refused its {}, and it did not ask again with an older version.",
            request(asked)
        )
    });
    let summary = format!("The client sent {}; {broker} {has} and {reaction}.{before}", request(exchange));
    let accepted = accepts(exchange).map(|accepted| format!("Broker: lists {} {}.", exchange.api, range(accepted)));
    let repeated = rate(case, exchange).map(|rate| format!("Wire: the client sent it again {rate}."));
    Some(
        Explained::new("api-version-refused", title, summary, with_setting(case, remedy))
            .shown_by(asked.map(on_the_wire))
            .shown_by_request(exchange)
            .shown_by(accepted)
            .shown_by(repeated),
    )
}

/// The client read the broker's versions, found none that it speaks, and so sent nothing. Only its own words can tell which.
pub fn none_in_common(case: &Case<'_>) -> Option<Explained> {
    static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:does not support|no matching versions .* API key) ([A-Z][A-Z_]+|\d+)(?: with version in range \[(\d+),\s*(\d+)\])?")
            .expect("a fixed pattern")
    });
    let error = case.error().map(ToString::to_string);
    let texts = error.iter().chain(case.client_log().filter(|line| line.own).map(|line| &line.text));
    texts.filter_map(|text| COMPLAINT.captures(text)).find_map(|said| {
        let key = said[1].parse().ok().or_else(|| names::api_key(&said[1]))?;
        let name = names::api_name(key);
        let speaks = said.get(2).zip(said.get(3)).and_then(|(lowest, highest)| Some((lowest.as_str().parse().ok()?, highest.as_str().parse().ok()?)));
        // The wire must agree: the request was never sent, and the broker's own list leaves no overlap.
        if case.apis().any(|used| used.key == key) {
            return None;
        }
        let (summary, remedy) = match (speaks, case.accepts(key)) {
            (_, None) => (format!("The client needs the {name} request, which this broker does not know."), TOO_NEW),
            (Some(speaks), Some(accepted)) if speaks.0 > accepted.1 || speaks.1 < accepted.0 => (
                format!("The client and this broker have no version of {name} in common: the client speaks {}, the broker {}.", range(speaks), range(accepted)),
                if speaks.0 > accepted.1 { TOO_NEW } else { TOO_OLD },
            ),
            (None, Some(accepted)) if said[0].starts_with("no matching") => (
                format!("The client and this broker have no version of {name} in common: the broker speaks {}.", range(accepted)),
                "Use a version of the library from nearer the broker's time; `kmatrix bisect` finds one.",
            ),
            _ => return None,
        };
        let explained = Explained::new("no-version-in-common", format!("No version of {name} in common"), summary, remedy);
        Some(explained.shown_by([format!("Wire: the client never sent {name}.")]))
    })
}

/// The client is idempotent although nobody asked for that, and the broker has no request for it.
pub fn idempotent_by_default(case: &Case<'_>) -> Option<Explained> {
    let error = case.error()?.to_string();
    let summary =
        "The client writes idempotently by default, but this broker is too old for that (it came with Kafka 0.11).";
    let remedy = "Set enable.idempotence=false, or upgrade the broker to Kafka 0.11 or later.";
    let explained =
        Explained::new("feature-needs-newer-broker", "The cluster has no idempotent writes", summary, remedy);
    let blames_it = error.contains("idempoten") || error.contains("INIT_PRODUCER_ID");
    (blames_it && case.accepts(api::INIT_PRODUCER_ID).is_none())
        .then(|| explained.shown_by(["Broker: does not list InitProducerId.".to_owned()]))
}

/// The ApiVersions that the broker refused before this request, if the client never asked with an older version.
fn negotiation<'a>(case: &Case<'a>, exchange: &Exchange) -> Option<&'a Exchange> {
    let asked =
        || case.exchanges().filter(|other| other.key == api::API_VERSIONS && other.client_id == exchange.client_id);
    let refused =
        asked().rfind(|other| other.at_ms <= exchange.at_ms && other.errors.contains(&code::UNSUPPORTED_VERSION))?;
    asked().all(|other| other.version >= refused.version).then_some(refused)
}

/// A remedy that names the setting for the protocol version, where the client has one that can help.
fn with_setting(case: &Case<'_>, remedy: &str) -> String {
    let change = case.assumed_release().and_then(|assumed| match remedy {
        TOO_NEW => assumed.lower(),
        _ => Some(format!("Raise `{}`, which is {}.", assumed.setting, assumed.value)),
    });
    change.unwrap_or(remedy.to_owned())
}
