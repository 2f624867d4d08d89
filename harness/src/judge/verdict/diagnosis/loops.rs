//! The broker keeps refusing a request, for a reason that no more particular rule knows.

use super::Explained;
use super::case::{Case, closed_over, is_optional, request};
use crate::judge::verdict::evidence::quoted;
use crate::model::kafka::names::code::TOPIC_ALREADY_EXISTS;
use crate::model::kafka::names::{api, error_name};
use crate::model::kafka::trace::{ApiUse, Exchange, ExchangeOutcome};

/// Errors that sending the same request again cannot cure.
const PERMANENT: &[&str] = &[
    "INCONSISTENT_GROUP_PROTOCOL",
    "INVALID_SESSION_TIMEOUT",
    "TOPIC_AUTHORIZATION_FAILED",
    "GROUP_AUTHORIZATION_FAILED",
    "CLUSTER_AUTHORIZATION_FAILED",
    "UNSUPPORTED_VERSION",
    "UNSUPPORTED_FOR_MESSAGE_FORMAT",
    "UNSUPPORTED_COMPRESSION_TYPE",
];

/// Errors that are steps of a normal exchange, or that pass by themselves.
const PASSING: &[&str] = &[
    "MEMBER_ID_REQUIRED",
    "REBALANCE_IN_PROGRESS",
    "COORDINATOR_LOAD_IN_PROGRESS",
    "COORDINATOR_NOT_AVAILABLE",
    "NOT_COORDINATOR",
    "LEADER_NOT_AVAILABLE",
    "NOT_LEADER_OR_FOLLOWER",
    "REQUEST_TIMED_OUT",
    "UNKNOWN_MEMBER_ID",
    "ILLEGAL_GENERATION",
    "CONCURRENT_TRANSACTIONS",
    "NOT_ENOUGH_REPLICAS",
    "NOT_ENOUGH_REPLICAS_AFTER_APPEND",
];

/// Errors about what the request itself says, which no delay can bring about.
const MALFORMED: &[&str] = &[
    "CORRUPT_MESSAGE",
    "INVALID_CONFIG",
    "INVALID_GROUP_ID",
    "INVALID_PARTITIONS",
    "INVALID_RECORD",
    "INVALID_REQUEST",
    "INVALID_REQUIRED_ACKS",
    "INVALID_TOPIC_EXCEPTION",
    "INVALID_TRANSACTION_TIMEOUT",
    "POLICY_VIOLATION",
    "UNSUPPORTED_ASSIGNOR",
];

const HINTS: &[(&str, &str)] = &[
    (
        "INVALID_SESSION_TIMEOUT",
        "Set session.timeout.ms between the broker's group.min.session.timeout.ms and group.max.session.timeout.ms.",
    ),
    (
        "FENCED_INSTANCE_ID",
        "Two members have the same group.instance.id. Give each its own; in a matrix, write \"{member}\".",
    ),
    (
        "INVALID_REPLICATION_FACTOR",
        "Ask for no more replicas than the cluster has nodes, or give the broker's entry more `nodes`.",
    ),
    ("NOT_ENOUGH_REPLICAS", "Fewer replicas are in sync than min.insync.replicas asks for. Lower it, or add replicas."),
    ("INVALID_TRANSACTION_TIMEOUT", "Set transaction.timeout.ms below the broker's transaction.max.timeout.ms."),
    ("INVALID_TIMESTAMP", "The record's timestamp is further from the broker's clock than the topic allows."),
    ("UNSUPPORTED_ASSIGNOR", "Name one of the broker's group.consumer.assignors in group.remote.assignor."),
    ("CORRUPT_MESSAGE", "The broker cannot read what this client writes. Try another version of the library."),
];

fn among(names: &[&str], code: i16) -> bool {
    names.contains(&error_name(code).as_str())
}

/// Whether the reply holds an error that a starved machine could not have caused.
pub fn is_lasting(exchange: &Exchange) -> bool {
    exchange.errors.iter().any(|code| among(PERMANENT, *code) || among(MALFORMED, *code))
}

/// A request without which a client can neither write nor read.
pub fn is_essential(key: i16) -> bool {
    use api::*;
    [
        PRODUCE,
        FETCH,
        LIST_OFFSETS,
        METADATA,
        OFFSET_COMMIT,
        OFFSET_FETCH,
        FIND_COORDINATOR,
        JOIN_GROUP,
        SYNC_GROUP,
        INIT_PRODUCER_ID,
        CONSUMER_GROUP_HEARTBEAT,
    ]
    .contains(&key)
}

/// Whether one of these clients is only repeating a request that it cannot do without, and that was refused for good every time.
pub fn hopeless(apis: &[ApiUse], clients: &[String]) -> bool {
    // A member reads on although its automatic commits are refused.
    let needed =
        |used: &&ApiUse| clients.contains(&used.client_id) && is_essential(used.key) && used.key != api::OFFSET_COMMIT;
    let never_logs_in = |used: &ApiUse| {
        clients.contains(&used.client_id)
            && used.errors.get(&super::auth::LOGIN_REFUSED).is_some_and(|count| *count >= 4)
            && !apis.iter().any(|other| other.client_id == used.client_id && is_essential(other.key))
    };
    apis.iter().any(never_logs_in)
        || apis.iter().filter(needed).any(|used| {
            let errors = used
                .errors
                .iter()
                .filter(|(code, _)| among(PERMANENT, **code))
                .map(|(_, count)| *count)
                .max()
                .unwrap_or(0);
            let refused = used.closed_by_broker + errors;
            let sent: u64 = apis
                .iter()
                .filter(|other| (other.key, &other.client_id) == (used.key, &used.client_id))
                .map(|other| other.count)
                .sum();
            // One more may be on its way.
            refused >= 4 && refused + 1 >= sent && used.last_ms - used.first_ms >= 1000.0
        })
}

/// How often the client sent this request, where it kept on sending it.
pub fn rate(case: &Case<'_>, exchange: &Exchange) -> Option<String> {
    let used = case.apis().find(|used| {
        (used.key, used.version, &used.client_id) == (exchange.key, exchange.version, &exchange.client_id)
    })?;
    let seconds = (used.last_ms - used.first_ms) / 1e3;
    let each_second = (used.count.checked_sub(1)? as f64) / seconds;
    (used.count >= 3 && seconds >= 0.5).then(|| in_words(each_second))
}

pub fn in_words(each_second: f64) -> String {
    match each_second {
        1.5.. => format!("about {each_second:.0} times a second"),
        _ => format!("about every {:.1} s", 1.0 / each_second),
    }
}

fn error_reply<'a>(case: &Case<'a>, counts: impl Fn(&Exchange, i16) -> bool) -> Option<(&'a Exchange, i16)> {
    let current = case.unrecovered().filter(|exchange| case.is_current(exchange));
    let replies = current.filter_map(|exchange| {
        exchange.errors.iter().find(|code| counts(exchange, **code)).map(|code| (exchange, *code))
    });
    // The newest, unless the application's error names another.
    replies.min_by_key(|(exchange, _)| !case.names_error(exchange))
}

fn refusal(case: &Case<'_>, cause: &str, (exchange, code): (&Exchange, i16), then: &str) -> Explained {
    let name = error_name(code);
    let summary =
        format!("The broker answers {} with the error {name}{}{then}.", request(exchange), case.broker_words(exchange));
    let remedy = HINTS.iter().find(|(error, _)| *error == name).map_or("", |(_, hint)| *hint);
    // A client may do without an optional request, or be about to ask for an older ApiVersions.
    let needed = case.names_error(exchange) || !(is_optional(exchange.key) || exchange.key == api::API_VERSIONS);
    Explained::new(cause, format!("{} is answered with {name}", exchange.api), summary, remedy)
        .shown_by_request(exchange)
        .definite_if(needed && is_lasting(exchange))
}

pub fn retry_loop(case: &Case<'_>) -> Option<Explained> {
    let often = |exchange: &Exchange, code| {
        let mut own = case.apis().filter(|used| (used.key, &used.client_id) == (exchange.key, &exchange.client_id));
        own.any(|used| used.errors.get(&code).is_some_and(|count| *count >= 4))
    };
    let reply = error_reply(case, often)?;
    Some(refusal(case, "retry-loop", reply, &format!(", and the client only tries again, {}", rate(case, reply.0)?)))
}

pub fn answered_with_error(case: &Case<'_>) -> Option<Explained> {
    let raised = case.error().is_some();
    let reply = error_reply(case, |exchange, code| match code {
        _ if case.names_error(exchange) => true,
        // Creating a topic in case it is missing is routine, and so is a broker without telemetry.
        TOPIC_ALREADY_EXISTS => false,
        _ if [api::GET_TELEMETRY_SUBSCRIPTIONS, api::PUSH_TELEMETRY].contains(&exchange.key) => false,
        _ => {
            !among(PASSING, code)
                || (raised && error_name(code) != "MEMBER_ID_REQUIRED" && exchange.key != api::HEARTBEAT)
        }
    })?;
    let then = match case.error() {
        Some(_) if case.names_error(reply.0) => ", which the client hands to the application".to_owned(),
        Some(error) => format!(", and the application is given {}", quoted(&error.to_string())),
        None => format!(", and the client does not get past it{}", super::logs::client_words(case)),
    };
    Some(refusal(case, "error-reply", reply, &then))
}

pub fn closed_by_broker(case: &Case<'_>) -> Option<Explained> {
    // A node that the scenario stopped closes its connections too.
    if case.evidence.script.harms_cluster() {
        return None;
    }
    let exchange = case.unrecovered().find(|exchange| closed_over(exchange) && case.is_current(exchange))?;
    let again = rate(case, exchange).map_or(String::new(), |rate| format!(", and the client tries again {rate}"));
    let summary = format!(
        "The broker closes the connection when the client sends {}{}{again}.",
        request(exchange),
        case.broker_words(exchange)
    );
    let remedy = match exchange.facts.acks {
        Some(0) if exchange.outcome == ExchangeOutcome::NoReplyExpected => {
            "That is how a broker refuses a write with acks=0. Set acks=all to be told why."
        }
        _ => case.another_version(),
    };
    // A starved broker may drop one connection, but not each on which this request comes.
    let every_time = case.unrecovered().filter(|other| other.key == exchange.key && closed_over(other)).count() >= 3;
    Some(
        Explained::new(
            "connection-closed",
            format!("The broker closes the connection on {}", request(exchange)),
            summary,
            remedy,
        )
        .shown_by_request(exchange)
        .definite_if(every_time),
    )
}
