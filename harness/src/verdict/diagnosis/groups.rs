//! A member cannot get into its group.

use super::Explained;
use super::case::{Case, on_the_wire};
use crate::wire::names::api;
use crate::wire::trace::Outcome;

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
            .shown_by([on_the_wire(refused)]),
    )
}

/// The broker holds a join until every known member has joined again or timed out; the client gives up sooner.
pub fn join_outlasts_timeout(case: &Case<'_>) -> Option<Explained> {
    let abandoned: Vec<_> = (case.unrecovered())
        .filter(|exchange| {
            exchange.key == api::JOIN_GROUP
                && exchange.outcome == Outcome::ClosedByClient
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
    let summary = format!(
        "The broker holds a join for up to {longest:.0} s while it waits for a member that has gone silent, but the client gives up after {patience:.0} s, so it never gets in."
    );
    let remedy = "Set request.timeout.ms (or the library's socket timeout) above the longest session.timeout.ms and max.poll.interval.ms of any member, \
        and close members when they stop. A group that is stuck recovers once the silent member times out; `kmatrix offsets copy` moves its offsets to a new group.";
    let count = format!("Wire: the client abandoned {} joins.", abandoned.len());
    (patience < longest).then(|| {
        Explained::new("join-outlasts-timeout", "A join outlasts the client's timeout", summary, remedy)
            .shown_by([on_the_wire(last), count])
    })
}
