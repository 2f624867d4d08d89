//! The part of the evidence that bears on one failure, and the words for it.

use super::super::evidence::quoted;
use super::super::{Cause, Evidence, Stop};
use crate::driver::protocol::ClientError;
use crate::wire::names::error_name;
use crate::wire::trace::{ApiUse, Exchange, Outcome, Side};

pub struct Case<'a> {
    pub evidence: &'a Evidence,
    pub stop: Option<&'a Stop>,
}

impl<'a> Case<'a> {
    pub fn new(evidence: &'a Evidence, stop: Option<&'a Stop>) -> Self {
        Self { evidence, stop }
    }

    /// Whether this client is one that failed. Some libraries open connections without their id; those count too.
    pub fn concerns(&self, client_id: &str) -> bool {
        let Some(stop) = self.stop.filter(|stop| !stop.clients.is_empty()) else { return true };
        let prefix = stop.clients[0].split_inclusive('-').next().unwrap_or_default();
        stop.clients.iter().any(|client| client == client_id) || !client_id.starts_with(prefix)
    }

    pub fn apis(&self) -> impl Iterator<Item = &'a ApiUse> {
        self.evidence.trace.apis.iter().filter(|api| self.concerns(&api.client_id))
    }

    /// Their requests, oldest first, without those whose outcome a fault made.
    pub fn exchanges(&self) -> impl DoubleEndedIterator<Item = &'a Exchange> {
        self.evidence.trace.exchanges.iter().filter(|exchange| self.concerns(&exchange.client_id) && !exchange.injected)
    }

    /// Requests that went wrong, where no later one of the same client and API went well. Newest first.
    pub fn unrecovered(&self) -> impl Iterator<Item = &'a Exchange> {
        let went_well = |exchange: &Exchange| exchange.outcome == Outcome::Answered && exchange.errors.is_empty();
        self.exchanges().rev().filter(move |exchange| {
            let same = |later: &&Exchange| {
                (later.key, &later.client_id) == (exchange.key, &exchange.client_id) && later.at_ms > exchange.at_ms
            };
            !went_well(exchange) && !self.exchanges().filter(same).any(went_well)
        })
    }

    /// Whether a request can have to do with the failure. A producer's refusals in earlier steps were dealt with there.
    pub fn is_current(&self, exchange: &Exchange) -> bool {
        let by_member = self.evidence.history.members.iter().any(|member| member.client_id == exchange.client_id);
        self.stop.is_none()
            || by_member
            || exchange.at_ms + exchange.latency_ms.unwrap_or(0.0) + 1.0 >= self.evidence.last_step_ms.0
    }

    /// A client that has done nothing about something for this long is not merely slow.
    pub fn long_ago(&self, at_ms: f64) -> bool {
        self.evidence.last_step_ms.1 - at_ms >= 8000.0
    }

    /// The error that the application was given, if any.
    pub fn error(&self) -> Option<&'a ClientError> {
        match &self.stop?.cause {
            Cause::ClientError { error, .. } => Some(error),
            Cause::Deadline { last_error, .. } => last_error.as_ref(),
            _ => None,
        }
    }

    pub fn accepts(&self, key: i16) -> Option<(i16, i16)> {
        self.evidence.api_versions.get(&key).copied()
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
        match (exchange.facts.error_message.as_deref().filter(|message| !message.is_empty()), self.broker_exception()) {
            (_, Some(logged)) => format!("; its log says {}", quoted(logged)),
            (Some(message), None) => format!(", saying {}", quoted(message)),
            (None, None) => String::new(),
        }
    }

    pub fn log_lines(&self) -> Vec<String> {
        let own = self.evidence.client_log.iter().filter(|line| line.own);
        let client = own.rev().take(1).map(|line| format!("Client's log: {}", quoted(&line.text)));
        self.broker_exception()
            .map(|line| format!("Broker's log: {}", quoted(line)))
            .into_iter()
            .chain(client)
            .collect()
    }

    pub fn last_requests(&self) -> Vec<String> {
        let mut last: Vec<_> = self.exchanges().rev().take(4).map(on_the_wire).collect();
        last.reverse();
        if last.is_empty() { vec!["Wire: the client sent no request.".to_owned()] } else { last }
    }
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
    (exchange.outcome == Outcome::ClosedByBroker && exchange.queued_behind == 0)
        || (exchange.outcome == Outcome::NoReplyExpected && exchange.then_closed_by == Some(Side::Broker))
}

pub fn on_the_wire(exchange: &Exchange) -> String {
    let after = exchange.latency_ms.map_or(String::new(), |ms| format!(" after {ms:.0} ms"));
    let errors: Vec<_> = exchange.errors.iter().map(|code| format!("{} ({code})", error_name(*code))).collect();
    let outcome = match exchange.outcome {
        Outcome::Answered if errors.is_empty() => format!("was answered{after}"),
        Outcome::Answered => format!("was answered with {}{after}", errors.join(", ")),
        Outcome::Unanswered => "was never answered".to_owned(),
        Outcome::NoReplyExpected => "asked for no reply".to_owned(),
        Outcome::ClosedByBroker => format!("got no reply: the broker closed the connection{after}"),
        Outcome::ClosedByClient => format!("got no reply: the client closed the connection{after}"),
    };
    format!("Wire: at {:.0} ms, {} to node {} {outcome}.", exchange.at_ms, request(exchange), exchange.node)
}

/// Such as `1,048,588`.
pub fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}
