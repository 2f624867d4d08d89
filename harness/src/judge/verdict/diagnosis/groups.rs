//! A member cannot get into its group.

use std::sync::LazyLock;

use regex::Regex;

use super::case::{Case, on_the_wire};
use super::{Explained, logs, naming};
use crate::judge::verdict::evidence::quoted;
use crate::model::kafka::names::api;
use crate::model::kafka::trace::ExchangeOutcome;

const INCONSISTENT_GROUP_PROTOCOL: i16 = 23;

pub fn no_assignor_in_common(case: &Case<'_>) -> Option<Explained> {
    let refused = case.unrecovered().find(|exchange| exchange.errors.contains(&INCONSISTENT_GROUP_PROTOCOL))?;
    let joins = case.evidence.trace.exchanges.iter().filter(|exchange| exchange.key == api::JOIN_GROUP);
    let others = joins.rev().find(|join| {
        join.client_id != refused.client_id && join.facts.group == refused.facts.group && join.errors.is_empty()
    })?;
    let (offered, used) = (refused.facts.assignors.join(" or "), others.facts.assignors.join(" or "));
    if refused.facts.assignors.iter().any(|name| others.facts.assignors.contains(name)) {
        return None;
    }
    let summary = format!(
        "The members have no assignor in common: the newcomer offers {offered} and the group uses {used}, so the broker turns the newcomer away."
    );
    let remedy =
        format!("Give both the same partition.assignment.strategy: for example, let the newcomer offer {used} too.");
    Some(
        Explained::new("no-assignor-in-common", "The members have no assignor in common", summary, remedy)
            .shown_by_request(refused)
            .about(vec![refused.client_id.clone(), others.client_id.clone()]),
    )
}

/// The group's leader assigns the partitions, and for that must parse what every other member sent with its join.
pub fn unreadable_subscription(case: &Case<'_>) -> Option<Explained> {
    static CANNOT_PARSE: LazyLock<Regex> = LazyLock::new(|| {
        let verb = r"\b(read|pars|decod|deserializ|unmarshal)";
        let pattern = format!(
            r"(?i)underflow|SchemaException|{verb}.*(subscription|member.?metadata|metadata for member|consumer protocol)"
        );
        Regex::new(&pattern).expect("a fixed pattern")
    });
    let Case { evidence, .. } = case;
    let joins = || evidence.trace.exchanges.iter().filter(|exchange| exchange.key == api::JOIN_GROUP);
    joins().filter(|join| join.facts.subscriptions > Some(1)).find_map(|led| {
        let answered_ms = led.at_ms + led.latency_ms?;
        // The line has to follow closely on the reply that held the subscriptions.
        let soon = |at_ms: f64| (answered_ms - 1.0..answered_ms + 5000.0).contains(&at_ms);
        let logged = evidence.client_log.iter().find(|line| {
            line.own
                && soon(line.at_ms)
                && case.authors(line).contains(&led.client_id)
                && CANNOT_PARSE.is_match(&line.text)
        });
        let handed = || {
            let leads = |name: &String| {
                *name == led.client_id
                    || evidence.participants.iter().any(|one| one.name == *name && one.client_id == led.client_id)
            };
            let errors = evidence.history.errors.iter().filter(|handed| leads(&handed.client) && soon(handed.at_ms));
            errors.map(|handed| handed.error.to_string()).find(|error| CANNOT_PARSE.is_match(error))
        };
        let says = logged.map(|line| logs::words(case, line)).or_else(|| handed().map(|error| quoted(&error)))?;
        let others = || {
            joins().filter(|join| {
                join.client_id != led.client_id && join.facts.group == led.facts.group && join.at_ms <= answered_ms
            })
        };
        let newcomer =
            others().rfind(|join| join.facts.short_subscription.is_some()).or_else(|| others().next_back())?;
        if !case.concerns(&led.client_id) && !case.concerns(&newcomer.client_id) {
            return None;
        }
        let name = |id: &str| naming::of(evidence, id).map_or(String::new(), |name| format!(", {name},"));
        let (leader, other) = (name(&led.client_id), name(&newcomer.client_id));
        let (flaw, remedy) = match newcomer.facts.short_subscription {
            Some(version) => (
                format!(" That subscription declares version {version}, but lacks some of that version's fields."),
                "Try another version of the newcomer's library, or give each library a group of its own.",
            ),
            None => {
                (String::new(), "Try another version of the leader's library, or give each library a group of its own.")
            }
        };
        let summary = format!(
            "The group's leader{leader} cannot parse the subscription of the newcomer{other} and says {says}.{flaw}"
        );
        let title = "The group's leader cannot parse a member's subscription";
        let explained = Explained::new("unreadable-subscription", title, summary, remedy);
        Some(
            explained
                .shown_by([on_the_wire(newcomer), on_the_wire(led)])
                .about(vec![led.client_id.clone(), newcomer.client_id.clone()]),
        )
    })
}

/// Whether a member, of this group or of any, was held up by the scenario or went without telling the broker.
pub fn any_went_silent(case: &Case<'_>, group: Option<&str>) -> bool {
    let mut members =
        case.evidence.history.members.iter().filter(|member| group.is_none_or(|group| member.group == group));
    members.any(|member| {
        let said_so = case
            .evidence
            .trace
            .apis
            .iter()
            .any(|used| used.key == api::LEAVE_GROUP && used.client_id == member.client_id);
        member.disturbed || (member.left_ms.is_some() && !said_so)
    })
}

/// The broker holds a join until every known member has joined again or timed out; the client gives up sooner.
pub fn join_outlasts_timeout(case: &Case<'_>) -> Option<Explained> {
    let abandoned: Vec<_> = (case.unrecovered())
        .filter(|exchange| {
            exchange.key == api::JOIN_GROUP
                && exchange.outcome == ExchangeOutcome::ClosedByClient
                && exchange.latency_ms > Some(500.0)
        })
        .collect();
    let last = abandoned.first()?;
    let patience = last.latency_ms? / 1e3;
    let joins = case
        .evidence
        .trace
        .exchanges
        .iter()
        .filter(|exchange| exchange.key == api::JOIN_GROUP && exchange.facts.group == last.facts.group);
    let longest =
        f64::from(joins.filter_map(|join| join.facts.rebalance_timeout_ms.or(join.facts.session_timeout_ms)).max()?)
            / 1e3;
    let silent = any_went_silent(case, last.facts.group.as_deref());
    let whom = if silent { "a member that has gone silent" } else { "the group's other members" };
    let summary = format!(
        "The broker holds a join for up to {longest:.0} s while it waits for {whom}, but the client gives up after {patience:.0} s, so it never gets in."
    );
    let mut remedy = "Set request.timeout.ms (or the library's socket timeout) above the longest session.timeout.ms and max.poll.interval.ms of any member.".to_owned();
    if silent {
        remedy += " A group that is stuck recovers once the silent member times out; `kmatrix offsets copy` moves its offsets to a new group.";
    }
    let count = format!("Wire: the client abandoned {} joins.", abandoned.len());
    (patience < longest).then(|| {
        Explained::new("join-outlasts-timeout", "A join outlasts the client's timeout", summary, remedy)
            .shown_by_request(last)
            .shown_by([count])
            .definite_if(silent)
    })
}
