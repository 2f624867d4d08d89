//! The part of the evidence that bears on one failure, and the words for it.

use super::super::evidence::quoted;
use super::super::{Cause, Evidence, Participant, Stop};
use crate::model::client::protocol::ClientError;
use crate::model::kafka::names::{api, code, error_name};
use crate::model::kafka::trace::{ApiUse, ApiVersions, Exchange, ExchangeOutcome, Peer};
use crate::model::report::LogLine;

pub struct Case<'a> {
    pub evidence: &'a Evidence,
    pub stop: Option<&'a Stop>,
    /// The ids of the clients in question. Where there are none, all are.
    pub clients: Vec<String>,
}

impl<'a> Case<'a> {
    pub fn new(evidence: &'a Evidence, stop: Option<&'a Stop>) -> Self {
        Self { evidence, stop, clients: stop.map(|stop| stop.clients.clone()).unwrap_or_default() }
    }

    /// Whether this client is one that failed.
    pub fn concerns(&self, client_id: &str) -> bool {
        self.clients.is_empty() || self.clients.iter().any(|client| self.may_be(client_id, client))
    }

    /// Whether an id on the wire can be this client's. Applications and some libraries use ids of their own.
    pub fn may_be(&self, on_the_wire: &str, client_id: &str) -> bool {
        let prefix = client_id.split_inclusive('-').next().unwrap_or_default();
        on_the_wire == client_id || !on_the_wire.starts_with(prefix)
    }

    /// Whether this member of the history is in question, and can have sent requests with this id.
    pub fn is_behind(&self, on_the_wire: &str, member: usize) -> bool {
        let client_id = &self.evidence.history.members[member].client_id;
        self.concerns(client_id) && self.may_be(on_the_wire, client_id)
    }

    pub fn participants(&self) -> impl Iterator<Item = &'a Participant> {
        self.evidence.participants.iter().filter(|one| self.concerns(&one.client_id))
    }

    /// Whether the clients in question all have this setting.
    pub fn all_set(&self, name: &str, value: &str) -> bool {
        let mut values = self.participants().map(|one| one.properties.get(name)).peekable();
        values.peek().is_some() && values.all(|set| set.is_some_and(|set| set == value))
    }

    /// The remedy where the evidence points to no setting.
    pub fn another_version(&self) -> &'static str {
        match self.evidence.application {
            true => "Look in the application's config and its log, or try another version of it.",
            false => "Try another version of the library; `kmatrix bisect` finds the nearest that works.",
        }
    }

    /// The ids of the clients that can have logged this line.
    pub fn authors(&self, line: &LogLine) -> Vec<String> {
        let authors = self.evidence.participants.iter().filter(|one| [&one.name, &one.process].contains(&&line.source));
        authors.map(|one| one.client_id.clone()).collect()
    }

    /// Without the lines that are known to be another client's.
    pub fn client_log(&self) -> impl DoubleEndedIterator<Item = &'a LogLine> {
        self.evidence.client_log.iter().filter(|line| {
            let authors = self.authors(line);
            authors.is_empty() || authors.iter().any(|author| self.concerns(author))
        })
    }

    pub fn apis(&self) -> impl Iterator<Item = &'a ApiUse> {
        self.evidence.trace.apis.iter().filter(|api| self.concerns(&api.client_id))
    }

    /// The requests of the clients in question, oldest first, without those whose outcome a fault made.
    pub fn exchanges(&self) -> impl DoubleEndedIterator<Item = &'a Exchange> {
        self.evidence.trace.exchanges.iter().filter(|exchange| self.concerns(&exchange.client_id) && !exchange.injected)
    }

    /// Requests that went wrong, and that the client did not get over. Newest first.
    pub fn unrecovered(&self) -> impl Iterator<Item = &'a Exchange> {
        self.exchanges().rev().filter(move |exchange| {
            let makes_up_for_it = |other: &Exchange| {
                let (own, later) = (other.client_id == exchange.client_id, other.at_ms > exchange.at_ms);
                // Refusing ApiVersions is how a broker asks for an older version of it.
                (own && exchange.key == api::API_VERSIONS && exchange.errors == [code::UNSUPPORTED_VERSION])
                    || (own && later && other.key == exchange.key)
                    || (later
                        && is_optional(exchange.key)
                        && [api::PRODUCE, api::FETCH].contains(&other.key)
                        && !self.names_error(exchange))
            };
            !went_well(exchange) && !self.exchanges().any(|other| went_well(other) && makes_up_for_it(other))
        })
    }

    /// Whether the error that the application was given names one in this reply, however its library spells it.
    pub fn names_error(&self, exchange: &Exchange) -> bool {
        let letters = |text: &str| text.to_lowercase().replace(['_', ' ', '-'], "");
        let Some(given) = self.error().map(|error| letters(&error.to_string())) else { return false };
        let names = exchange.errors.iter().map(|code| error_name(*code));
        names.chain(exchange.facts.error_message.clone()).any(|name| given.contains(&letters(&name)))
    }

    /// Whether a request can have to do with the failure. A producer's refusals in earlier steps were dealt with there.
    pub fn is_current(&self, exchange: &Exchange) -> bool {
        let by_member = self.evidence.history.members.iter().any(|member| member.client_id == exchange.client_id);
        self.stop.is_none()
            || self.evidence.application
            || by_member
            || self.in_last_step(exchange.at_ms + exchange.latency_ms.unwrap_or(0.0))
    }

    /// The times of steps are rounded.
    pub fn in_last_step(&self, at_ms: f64) -> bool {
        at_ms + 1.0 >= self.evidence.last_step_ms.0
    }

    /// Long enough before the end for a client to have acted on it, unless the machine is starved.
    pub fn long_ago(&self, at_ms: f64) -> bool {
        self.evidence.last_step_ms.1 - at_ms >= 8000.0
    }

    /// Whether this client has had many replies over a long time since then, and so was not merely starved.
    pub fn kept_running(&self, since: &Exchange) -> bool {
        let later = self.exchanges().filter(|other| other.client_id == since.client_id && other.at_ms > since.at_ms);
        self.long_ago(since.at_ms) && later.filter(|other| went_well(other)).count() >= 10
    }

    /// The error that the application was given, if any.
    pub fn error(&self) -> Option<&'a ClientError> {
        match &self.stop?.cause {
            Cause::ClientError { error, .. } => Some(error),
            Cause::Deadline { last_error, .. } => last_error.as_ref(),
            _ => None,
        }
    }

    /// What the node that got this request advertised at the time, if that is known.
    pub fn versions_at(&self, exchange: &Exchange) -> Option<&'a ApiVersions> {
        let mut upgrades = self.evidence.upgrades.iter();
        let upgrade = upgrades.rfind(|upgrade| upgrade.node == exchange.node && upgrade.at_ms <= exchange.at_ms);
        upgrade.map_or(Some(&self.evidence.api_versions), |upgrade| upgrade.api_versions.as_ref())
    }

    /// The versions of a request that the node which the client last spoke to accepts.
    pub fn accepts(&self, key: i16) -> Option<(i16, i16)> {
        let versions = self.exchanges().rev().find_map(|exchange| self.versions_at(exchange));
        versions.unwrap_or(&self.evidence.api_versions).get(&key).copied()
    }

    /// The broker's first exception that names this cell's topic, group or connection.
    pub fn broker_exception(&self) -> Option<&'a str> {
        let own = self.evidence.broker_log.iter().filter(|line| line.own);
        own.filter_map(|line| {
            line.text.lines().rfind(|line| line.contains("Exception") && !line.trim_start().starts_with("at "))
        })
        .map(exception)
        .next()
    }

    /// Completes a sentence with what the broker said of an error, if it said anything.
    pub fn broker_words(&self, exchange: &Exchange) -> String {
        // The message of an unknown error says nothing, while the log may be about another request.
        let vague = exchange.errors.contains(&code::UNKNOWN_SERVER_ERROR);
        match (exchange.facts.error_message.as_deref().filter(|_| !vague), self.broker_exception()) {
            (Some(message), _) => format!(", saying {}", quoted(message)),
            (None, Some(logged)) => format!("; its log says {}", quoted(logged)),
            (None, None) => String::new(),
        }
    }

    pub fn last_requests(&self) -> Vec<String> {
        let mut last: Vec<_> = self.exchanges().rev().take(4).map(on_the_wire).collect();
        last.reverse();
        if last.is_empty() { vec!["Wire: the client sent no request.".to_owned()] } else { last }
    }
}

pub fn went_well(exchange: &Exchange) -> bool {
    exchange.outcome == ExchangeOutcome::Answered && exchange.errors.is_empty()
}

/// A request that neither writing nor reading takes, such as an admin call.
pub fn is_optional(key: i16) -> bool {
    use api::*;
    let needed = [HEARTBEAT, LEAVE_GROUP, SASL_HANDSHAKE, SASL_AUTHENTICATE, API_VERSIONS, OFFSET_FOR_LEADER_EPOCH];
    let transactional = [ADD_PARTITIONS_TO_TXN, ADD_OFFSETS_TO_TXN, END_TXN, TXN_OFFSET_COMMIT];
    !super::loops::is_essential(key) && !needed.contains(&key) && !transactional.contains(&key)
}

/// A line from its exception's class on, without the package.
fn exception(line: &str) -> &str {
    let end = line.find("Exception").unwrap_or(0);
    &line[line[..end].rfind(['.', ' ']).map_or(0, |dot| dot + 1)..]
}

/// Such as `Fetch v12`.
pub fn request(exchange: &Exchange) -> String {
    format!("{} v{}", exchange.api, exchange.version)
}

/// Such as `only v0`, or `v0 to v3`.
pub fn range((lowest, highest): (i16, i16)) -> String {
    if lowest == highest { format!("only v{lowest}") } else { format!("v{lowest} to v{highest}") }
}

pub fn closed_over(exchange: &Exchange) -> bool {
    (exchange.outcome == ExchangeOutcome::ClosedByBroker && exchange.queued_behind == 0)
        || (exchange.outcome == ExchangeOutcome::NoReplyExpected && exchange.then_closed_by == Some(Peer::Broker))
}

pub fn on_the_wire(exchange: &Exchange) -> String {
    let after = exchange.latency_ms.map_or(String::new(), |ms| format!(" after {ms:.0} ms"));
    let errors: Vec<_> = exchange.errors.iter().map(|code| format!("{} ({code})", error_name(*code))).collect();
    let outcome = match exchange.outcome {
        ExchangeOutcome::Answered if exchange.unread => format!("was answered{after}; kmatrix did not read the reply"),
        ExchangeOutcome::Answered if errors.is_empty() => format!("was answered{after}"),
        ExchangeOutcome::Answered => format!("was answered with {}{after}", errors.join(", ")),
        ExchangeOutcome::Unanswered => "was never answered".to_owned(),
        ExchangeOutcome::NoReplyExpected => "asked for no reply".to_owned(),
        ExchangeOutcome::ClosedByBroker => format!("got no reply: the broker closed the connection{after}"),
        ExchangeOutcome::ClosedByClient => format!("got no reply: the client closed the connection{after}"),
    };
    format!("Wire: at {:.0} ms, {} to node {} {outcome}.", exchange.at_ms, request(exchange), exchange.node)
}

/// Such as `1,048,588`.
pub fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}
