//! A history as lanes: members, partitions and faults.

use std::collections::{BTreeMap, HashSet};

use super::figures::Figures;
use super::{History, label};
use crate::model::kafka::TopicPartition;
use crate::model::report::{Moment, MomentKind};

const MOST_ERRORS_SHOWN: usize = 100;

/// A time in which a member believed that it owned a partition.
pub struct Ownership<'a> {
    pub member: usize,
    pub place: &'a TopicPartition,
    pub from_ms: f64,
    pub until_ms: f64,
    /// The member still owned the partition when the run ended.
    pub to_the_end: bool,
}

pub fn ownerships(history: &History, end_ms: f64) -> Vec<Ownership<'_>> {
    let mut spans = Vec::new();
    for (index, member) in history.members.iter().enumerate() {
        let mut since: BTreeMap<&TopicPartition, f64> = BTreeMap::new();
        let span = |(place, from_ms), until_ms: f64, to_the_end| Ownership {
            member: index,
            place,
            from_ms,
            until_ms: until_ms.max(from_ms),
            to_the_end,
        };
        for (at_ms, owned) in
            member.assignments.iter().filter(|(at_ms, _)| member.left_ms.is_none_or(|left| *at_ms < left))
        {
            spans
                .extend(since.extract_if(.., |place, _| !owned.contains(*place)).map(|held| span(held, *at_ms, false)));
            for place in owned {
                since.entry(place).or_insert(*at_ms);
            }
        }
        spans.extend(
            since.into_iter().map(|held| span(held, member.left_ms.unwrap_or(end_ms), member.left_ms.is_none())),
        );
    }
    spans
}

pub fn moments(history: &History, figures: &Figures, end_ms: f64) -> Vec<Moment> {
    let moment = |kind, lane: &str, at_ms: f64, until_ms: Option<f64>, text: String| Moment {
        at_ms: at_ms.round(),
        until_ms: until_ms.map(f64::round),
        lane: lane.to_owned(),
        kind,
        text,
    };
    let members = history.members.iter().map(|member| {
        moment(
            MomentKind::Member,
            &member.name,
            member.joined_ms,
            member.left_ms.or(Some(end_ms)),
            // The consumer may never have got into the group.
            format!("consumer for {}", member.group),
        )
    });
    let owners = ownerships(history, end_ms).into_iter().map(|span| {
        moment(
            MomentKind::Owned,
            &label(span.place),
            span.from_ms,
            Some(span.until_ms),
            history.members[span.member].name.clone(),
        )
    });
    let commits = history.commits.iter().map(|commit| {
        let offsets: Vec<_> =
            commit.asked.iter().map(|(place, offset)| format!("{} at {offset}", label(place))).collect();
        moment(
            MomentKind::Commit,
            &history.members[commit.member].name,
            commit.at_ms,
            None,
            format!("committed {}", offsets.join(", ")),
        )
    });
    let stalls = figures.stalls.iter().map(|stall| {
        let text = format!("stalled for {:.1} s", (stall.until_ms - stall.from_ms) / 1e3);
        moment(MomentKind::Stall, &label(&stall.place), stall.from_ms, Some(stall.until_ms), text)
    });
    // Spread over the whole run, and with the first of each kind.
    let (mut kinds, every) = (HashSet::new(), history.errors.len().div_ceil(MOST_ERRORS_SHOWN));
    let errors = (history.errors.iter().enumerate())
        .filter(|(index, handed)| kinds.insert(&handed.error.class) || index % every == 0)
        .map(|(_, handed)| moment(MomentKind::Error, &handed.client, handed.at_ms, None, handed.error.to_string()));
    let faults =
        history.faults.iter().map(|(at_ms, text)| moment(MomentKind::Fault, "faults", *at_ms, None, text.clone()));
    members.chain(owners).chain(commits).chain(stalls).chain(errors).chain(faults).collect()
}
