//! Whether a rebalance disturbs only the members and partitions that it has to.

use super::{CheckResult, Damage, found};
use crate::judge::history::timeline::ownerships;
use crate::judge::history::{History, Member, label};

/// While a member closes and comes back under its name, the others of its group neither rejoin nor change partitions.
pub fn none_on_restart(history: &History) -> CheckResult {
    let mut measured = false;
    for (index, back) in history.members.iter().enumerate() {
        let same = |earlier: &&Member| earlier.name == back.name && earlier.group == back.group;
        let Some(left_ms) = history.members[..index].iter().rfind(same).and_then(|earlier| earlier.left_ms) else {
            continue;
        };
        // From the scenario's next change on, a rebalance may be that one's.
        let changes = changes_of(history, &back.group).filter(|at_ms| *at_ms != left_ms && *at_ms != back.joined_ms);
        let others: Vec<f64> = changes.chain(history.faults.iter().map(|(at_ms, _)| *at_ms)).collect();
        let until_ms = others.iter().copied().filter(|at_ms| *at_ms > left_ms).fold(f64::INFINITY, f64::min);
        let settled_ms = last_balanced(history, &back.group, left_ms);
        if until_ms < back.joined_ms || others.iter().any(|at_ms| (settled_ms..left_ms).contains(at_ms)) {
            continue;
        }
        let stays = |member: &&Member| {
            member.group == back.group && member.joined_ms < left_ms && member.left_ms.is_none_or(|at| at >= until_ms)
        };
        for member in history.members.iter().filter(stays) {
            let joins = history.joins.iter().filter(|(_, client_id)| *client_id == member.client_id);
            let mut moments = joins.map(|(at_ms, _)| *at_ms).chain(reassignments(member)).peekable();
            measured |= moments.peek().is_some();
            if moments.any(|at_ms| (left_ms..until_ms).contains(&at_ms)) {
                let sentence = format!(
                    "The restart of member {} caused a rebalance: member {} had to join the group again.",
                    back.name, member.name
                );
                return found(Damage::RebalancedOnRestart, sentence);
            }
        }
    }
    if measured {
        return Ok(());
    }
    let sentence = "Restarts are checked, but no member was seen to restart in a balanced group beside another.";
    found(Damage::Unmeasured, sentence.to_owned())
}

/// When one member joins or leaves a balanced group, no other gives up a partition only to be given it again.
pub fn none_revoked_in_vain(history: &History) -> CheckResult {
    let spans = ownerships(history, f64::INFINITY);
    for (index, given_up) in spans.iter().enumerate() {
        let mut later = spans[index + 1..].iter().take_while(|span| span.member == given_up.member);
        let Some(regained) = later.find(|span| span.place == given_up.place) else { continue };
        let member = &history.members[given_up.member];
        let since = last_balanced(history, &member.group, given_up.until_ms)..regained.from_ms;
        // One change may rightly undo another, and a fault may cost a member its place.
        let changes = changes_of(history, &member.group).filter(|at_ms| since.contains(at_ms)).count();
        if changes <= 1 && since.start > 0.0 && !history.faults.iter().any(|(at_ms, _)| since.contains(at_ms)) {
            let sentence = format!(
                "Member {} gave up {} in a rebalance that left it the owner, so the rebalance was not incremental.",
                member.name,
                label(given_up.place)
            );
            return found(Damage::RevokedInVain, sentence);
        }
    }
    let owned_through_a_change = spans.iter().any(|span| {
        let member = &history.members[span.member];
        changes_of(history, &member.group).any(|at_ms| span.from_ms < at_ms && at_ms < span.until_ms)
    });
    if owned_through_a_change {
        return Ok(());
    }
    let sentence = "Revocations are checked, but no member was seen to own a partition while another joined or left.";
    found(Damage::Unmeasured, sentence.to_owned())
}

/// When the scenario started or ended a member of the group.
fn changes_of<'a>(history: &'a History, group: &'a str) -> impl Iterator<Item = f64> + 'a {
    let members = history.members.iter().filter(move |member| member.group == group);
    members.flat_map(|member| [member.joined_ms].into_iter().chain(member.left_ms))
}

/// When a `balanced` step last saw the group settle after a change, up to `at_ms`; 0 if none did.
fn last_balanced(history: &History, group: &str, at_ms: f64) -> f64 {
    let own = history.rebalances.iter().filter(|(since, _)| changes_of(history, group).any(|change| change == *since));
    own.map(|(_, until)| *until).filter(|until| *until <= at_ms).fold(0.0, f64::max)
}

/// When the member's library reported other partitions than before.
fn reassignments(member: &Member) -> impl Iterator<Item = f64> {
    let changed = member.assignments.windows(2).filter(|pair| pair[0].1 != pair[1].1).map(|pair| pair[1].0);
    member.assignments.first().map(|(at_ms, _)| *at_ms).into_iter().chain(changed)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::history::fixture::{ORDERS, join};
    use crate::model::kafka::TopicPartition;

    fn member(history: &mut History, name: &str, joined_ms: f64, owned: &[(f64, &[i32])]) {
        let index = join(history, name);
        let place = |&partition: &i32| TopicPartition { topic: ORDERS.into(), partition };
        history.members[index].joined_ms = joined_ms;
        history.members[index].assignments =
            owned.iter().map(|(at_ms, partitions)| (*at_ms, partitions.iter().map(place).collect())).collect();
    }

    fn damage(finding: CheckResult) -> Option<Damage> {
        finding.err().map(|violation| violation.damage)
    }

    /// `first` closes at 1,000 ms and is back at 1,100 ms, beside `second`.
    fn restarted(change: impl FnOnce(&mut History)) -> Option<Damage> {
        let mut history = History { rebalances: vec![(10.0, 500.0), (1000.0, 1500.0)], ..History::default() };
        member(&mut history, "first", 10.0, &[(400.0, &[0]), (1010.0, &[])]);
        member(&mut history, "second", 20.0, &[(400.0, &[1])]);
        member(&mut history, "first", 1100.0, &[(1400.0, &[0])]);
        history.members[0].left_ms = Some(1000.0);
        history.joins = vec![(100.0, "first".into()), (110.0, "second".into()), (1200.0, "first".into())];
        change(&mut history);
        damage(none_on_restart(&history))
    }

    #[test]
    fn a_restart_may_not_make_another_member_rejoin() {
        assert_eq!(restarted(|_| ()), None);
        for at_ms in [1050.0, 1300.0, 9000.0] {
            let rejoined = restarted(|history| history.joins.push((at_ms, "second".into())));
            assert_eq!(rejoined, Some(Damage::RebalancedOnRestart), "{at_ms}");
        }
        // The protocol of KIP-848 has no JoinGroup.
        let reassigned = restarted(|history| history.members[1].assignments.push((1050.0, Default::default())));
        assert_eq!(reassigned, Some(Damage::RebalancedOnRestart));
    }

    #[test]
    fn a_restart_is_not_blamed_for_another_change_and_must_be_there() {
        let newcomer_at = |at_ms: f64| {
            restarted(|history| {
                member(history, "third", at_ms, &[]);
                history.joins.push((2100.0, "second".into()));
            })
        };
        assert_eq!(newcomer_at(2000.0), None);
        assert_eq!(newcomer_at(900.0), Some(Damage::Unmeasured));
        assert_eq!(restarted(|history| drop(history.members.pop())), Some(Damage::Unmeasured));
    }

    /// `second` joins at 1,000 ms the group in which `first` owns both partitions.
    fn joined(first: &[(f64, &[i32])]) -> History {
        let mut history = History { rebalances: vec![(10.0, 500.0), (1000.0, 1500.0)], ..History::default() };
        member(&mut history, "first", 10.0, &[&[(400.0, &[0, 1][..])], first].concat());
        member(&mut history, "second", 1000.0, &[(1400.0, &[1])]);
        history
    }

    #[test]
    fn a_kept_partition_may_not_be_revoked() {
        assert_eq!(none_revoked_in_vain(&joined(&[(1100.0, &[0])])), Ok(()));
        let eager = joined(&[(1100.0, &[]), (1200.0, &[0])]);
        let violation = none_revoked_in_vain(&eager).unwrap_err();
        assert_eq!(violation.damage, Damage::RevokedInVain);
        assert!(violation.sentence.starts_with("Member first gave up orders/0"), "{}", violation.sentence);
    }

    #[test]
    fn a_partition_may_come_back_after_another_change_or_a_fault() {
        let mut returned = joined(&[(1100.0, &[0]), (2100.0, &[0, 1])]);
        returned.members[1].left_ms = Some(2000.0);
        assert_eq!(none_revoked_in_vain(&returned), Ok(()));
        let mut cut_off = joined(&[(1100.0, &[]), (1200.0, &[0])]);
        cut_off.faults.push((900.0, "cut".into()));
        assert_eq!(none_revoked_in_vain(&cut_off), Ok(()));
        cut_off.members.pop();
        assert_eq!(damage(none_revoked_in_vain(&cut_off)), Some(Damage::Unmeasured));
    }
}
