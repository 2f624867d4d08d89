//! What a library does for a member unasked: its automatic commits, and leaving the group at a close.

use super::{CheckResult, Damage, found};
use crate::judge::history::{CommitLook, History, label};

pub fn automatic_commits(history: &History) -> Vec<CheckResult> {
    if history.commit_looks.is_empty() {
        let sentence = "Automatic commits are checked, but no member closed and no step was `auto-committed`.";
        return vec![found(Damage::Unmeasured, sentence.to_owned())];
    }
    history.commit_looks.iter().flat_map(|look| [never_ahead(history, look), all_at_a_close(history, look)]).collect()
}

fn never_ahead(history: &History, look: &CommitLook) -> CheckResult {
    let member = &history.members[look.member];
    let reached = history.reached(look.deliveries, |other| history.members[other].group == member.group);
    // A member that closes while others run cannot be told from one that has taken over.
    for (place, held) in look.held.iter().filter(|_| look.alone || !look.closed) {
        // A later member starts wherever the commit stands, which must not excuse the commit.
        let starts = history.starts_in(&member.group, place).filter(|start| start.member <= look.member);
        let jumps = history.jumps_in(&member.group, place).filter(|jump| jump.after <= look.deliveries);
        let (starts, jumps) = (starts.map(|start| start.offset), jumps.map(|jump| jump.to));
        let next = starts.chain(jumps).chain(reached.get(place).copied()).max().unwrap_or(0);
        if held > history.positions_after(place, next).end() {
            let when = if look.closed {
                format!("When member {} had closed", member.name)
            } else {
                format!("While member {} was reading", member.name)
            };
            let sentence = format!(
                "{when}, an automatic commit stood at offset {held} of {}, though only the records before {next} had been delivered.",
                label(place)
            );
            return found(Damage::CommittedAhead, sentence);
        }
    }
    Ok(())
}

fn all_at_a_close(history: &History, look: &CommitLook) -> CheckResult {
    let member = &history.members[look.member];
    if !look.closed || member.properties.get("enable.auto.commit").is_some_and(|set| set == "false") {
        return Ok(());
    }
    for (place, next) in history.reached(look.deliveries, |other| other == look.member) {
        let held = look.held.get(&place);
        if held.is_none_or(|held| *held < next) {
            let sentence = format!(
                "Member {} closed under automatic commits after it had read the records of {} before offset {next}, but the committed offset is {}.",
                member.name,
                label(&place),
                held.map_or("none".to_owned(), i64::to_string)
            );
            return found(Damage::CommittedBehind, sentence);
        }
    }
    Ok(())
}

pub fn left_the_group(history: &History) -> CheckResult {
    if history.members.iter().all(|member| member.left_ms.is_none()) {
        return found(Damage::Unmeasured, "Leaving the group is checked, but no member closed.".to_owned());
    }
    history.members.iter().find(|member| member.stayed).map_or(Ok(()), |member| {
        let sentence = format!(
            "Member {} closed without leaving its group, so its partitions wait until its session ends.",
            member.name
        );
        found(Damage::StayedInGroup, sentence)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::history::fixture::{deliver, join, place, written};
    use crate::judge::history::{Start, StartReason};

    /// A member has read offsets 0 to 2 of 5.
    fn damage(held: Option<i64>, closed: bool, alone: bool) -> Vec<Damage> {
        let mut history = written();
        let member = join(&mut history, "a");
        deliver(&mut history, member, 0..5);
        let (group, reason) = (history.members[member].group.clone(), StartReason::Committed);
        history.starts.extend(held.map(|offset| Start { group, member: member + 1, place: place(), offset, reason }));
        let held = held.map(|held| (place(), held)).into_iter().collect();
        history.commit_looks.push(CommitLook { member, closed, alone, held, deliveries: 3 });
        automatic_commits(&history).into_iter().filter_map(Result::err).map(|found| found.damage).collect()
    }

    #[test]
    fn an_automatic_commit_may_lag_until_the_close_and_may_never_lead() {
        for closed in [false, true] {
            assert_eq!(damage(Some(3), closed, true), []);
            assert_eq!(damage(Some(4), closed, true), [Damage::CommittedAhead]);
        }
        for held in [None, Some(2)] {
            assert_eq!(damage(held, false, true), []);
            assert_eq!(damage(held, true, true), [Damage::CommittedBehind]);
        }
        assert_eq!(damage(Some(5), true, false), []);
    }

    #[test]
    fn a_member_that_closed_must_be_out_of_its_group() {
        let mut history = written();
        let member = join(&mut history, "a");
        assert_eq!(left_the_group(&history).unwrap_err().damage, Damage::Unmeasured);
        history.members[member].left_ms = Some(1.0);
        assert_eq!(left_the_group(&history), Ok(()));
        history.members[member].stayed = true;
        assert_eq!(left_the_group(&history).unwrap_err().damage, Damage::StayedInGroup);
    }
}
