//! Steps that hold a library's own account of offsets against the broker's.

use std::time::Duration;

use anyhow::Result;

use super::Groups;
use crate::judge::history::{CommitLook, Offsets, label};
use crate::judge::verdict::Cause;
use crate::model::client::protocol::{Request, ToldOffsets};
use crate::model::kafka::TopicPartition;
use crate::model::scenario::AutoCommitted;
use crate::run::steps::topics::read_logs;
use crate::run::steps::{Ctx, Done};

const POLL: Duration = Duration::from_millis(50);

pub async fn auto_committed(ctx: Ctx<'_>, groups: &mut Groups, step: &AutoCommitted) -> Done {
    let name = &step.member;
    let (group, index) = (groups.group_of(name)?, groups.member(name)?.index);
    let places = ctx.recorder.partitions(&ctx.names.all_topics());
    loop {
        let held = ctx.observer().committed(&group, &places).await?;
        let reached = ctx.recorder.state().history.reached(usize::MAX, |member| member == index);
        let pending = match lagging(&reached, &held) {
            _ if step.partly => {
                held.is_empty().then(|| format!("no automatic commit of member {name} had reached the broker"))
            }
            lagging => lagging.map(|lag| format!("the automatic commits of member {name} had not caught up: {lag}")),
        };
        if ctx.recorder.settled([&groups.member(name)?.handle], pending) {
            // Whatever was committed by now, the members have to have been given by their next word.
            for member in groups.members_of(&group) {
                ctx.recorder.await_clients([&member.handle], format!("the poll of member {name} had not returned"));
                member.handle.call("Polling", Request::Settle).await?;
            }
            let history = &mut ctx.recorder.state().history;
            let (alone, deliveries) = (groups.members_of(&group).count() == 1, history.deliveries.len());
            history.commit_looks.push(CommitLook { member: index, closed: false, alone, held, deliveries });
            return Ok(());
        }
        tokio::time::sleep(POLL).await;
    }
}

fn lagging(reached: &Offsets, held: &Offsets) -> Option<String> {
    let (place, next) = reached.iter().find(|(place, next)| held.get(place) < Some(next))?;
    let held = held.get(place).map_or("none".to_owned(), i64::to_string);
    Some(format!("its next offset in {} was {next}, and the broker held {held}", label(place)))
}

pub async fn report_offsets(ctx: Ctx<'_>, groups: &mut Groups, name: &str) -> Done {
    let member = groups.member(name)?;
    let reached = ctx.recorder.state().history.reached(usize::MAX, |other| other == member.index);
    let places: Vec<_> = reached.keys().cloned().collect();
    if places.is_empty() {
        return Err(Cause::Harness(format!("The scenario asks member {name} before it has consumed anything.")).into());
    }
    read_logs(ctx, &ctx.names.all_topics()).await?;
    ctx.recorder.await_clients([&member.handle], format!("member {name} had not told its offsets"));
    let request = Request::ReportOffsets { partitions: places.clone() };
    let told = member.handle.call("Asking for offsets", request).await?.offsets;
    ctx.recorder.await_harness();
    let misplaced = told.iter().find_map(|told| {
        let next = *reached.get(&told.place)?;
        let right = ctx.recorder.state().history.positions_after(&told.place, next);
        told.position.filter(|said| !right.contains(said)).map(|said| differs("position", &told.place, said, next))
    });
    match misplaced.or(wrong_offset(ctx, &member.group, &places, &told).await?) {
        Some(sentence) => Err(member.handle.misreported("a partition's offsets", sentence)),
        None => Ok(()),
    }
}

/// A sentence on the first committed, start or end offset that is not the broker's, or on a partition that was left out.
pub async fn wrong_offset(
    ctx: Ctx<'_>,
    group: &str,
    places: &[TopicPartition],
    told: &[ToldOffsets],
) -> Result<Option<String>> {
    let (committed, logs) =
        (ctx.observer().committed(group, places).await?, ctx.observer().offsets_of_each(places).await?);
    Ok(places.iter().zip(logs).find_map(|(place, log)| {
        let Some(told) = told.iter().find(|told| told.place == *place) else {
            return Some(format!("The client gave no offsets for {}.", label(place)));
        };
        let pairs = [
            ("committed offset", told.committed, committed.get(place).copied().unwrap_or(-1)),
            ("start", told.start, log.start),
            ("end", told.end, log.end),
        ];
        pairs
            .into_iter()
            .find_map(|(what, said, right)| Some(differs(what, place, said.filter(|said| *said != right)?, right)))
    }))
}

fn differs(what: &str, place: &TopicPartition, said: i64, right: i64) -> String {
    let [said, right] = [said, right].map(|offset| if offset == -1 { "none".to_owned() } else { offset.to_string() });
    format!("The client gave {said} as the {what} of {}, which is {right}.", label(place))
}
