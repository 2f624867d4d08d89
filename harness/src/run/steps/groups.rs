//! The members that are running, and what the steps so far have asked of each group.

pub mod membership;
pub mod offsets;
pub mod positions;
pub mod reading;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Instant;

use anyhow::{Context, Result};

use super::clients::ClientHandle;
use super::recorder::Recorder;
use crate::judge::history::{History, label};
use crate::model::kafka::Feature;
use crate::wire::observer::GroupState;

#[derive(Default)]
pub struct Groups {
    members: BTreeMap<String, LiveMember>,
    /// By group: when its members first changed since it was last balanced.
    unsettled: HashMap<String, f64>,
    /// By group: how many records `consume` steps have counted.
    counted: HashMap<String, usize>,
}

struct LiveMember {
    handle: ClientHandle,
    /// The member's index in the history.
    index: usize,
    group: String,
    commits_each_poll: bool,
    /// How many of the member's deliveries `consume` steps have taken.
    consumed: usize,
    /// The member's last `consume` named a number, so later deliveries are not processed yet.
    counting: bool,
    frozen: bool,
    stalled_until: Option<Instant>,
}

impl Groups {
    pub fn handles(&self) -> impl Iterator<Item = &ClientHandle> {
        self.members.values().map(|member| &member.handle)
    }

    /// The members that can be told to close.
    pub fn awake(&self) -> Vec<String> {
        self.members.iter().filter(|(_, member)| !member.frozen).map(|(name, _)| name.clone()).collect()
    }

    pub fn group_of(&mut self, name: &str) -> Result<String> {
        Ok(self.member(name)?.group.clone())
    }

    pub fn set_aside(&self, history: &mut History) {
        self.members.values().for_each(|member| member.set_aside(history));
    }

    fn member(&mut self, name: &str) -> Result<&mut LiveMember> {
        self.members.get_mut(name).with_context(|| format!("The scenario names member {name}, which is not running."))
    }

    fn members_of<'s>(&'s self, group: &'s str) -> impl Iterator<Item = &'s LiveMember> + Clone {
        self.members.values().filter(move |member| member.group == group && !member.frozen)
    }

    /// Notes that a member is leaving or being killed, and returns it.
    fn remove(&mut self, recorder: &Recorder, name: &str) -> Result<LiveMember> {
        let (group, now) = (self.group_of(name)?, recorder.now_ms());
        self.unsettled.entry(group).or_insert(now);
        let member = self.members.remove(name).context("the member is gone")?;
        recorder.state().history.members[member.index].left_ms = Some(now);
        Ok(member)
    }

    fn disturb(&mut self, recorder: &Recorder, name: &str, what: String) -> Result<()> {
        let member = self.member(name)?;
        let (index, group) = (member.index, member.group.clone());
        self.unsettled.entry(group).or_insert(recorder.now_ms());
        recorder.state().history.members[index].disturbed = true;
        recorder.fault(what);
        Ok(())
    }
}

impl LiveMember {
    /// Marks what the member was given beyond the number that it was told to consume.
    fn set_aside(&self, history: &mut History) {
        if self.counting {
            let own = history.deliveries.iter_mut().filter(|delivery| delivery.member == self.index);
            own.skip(self.consumed).for_each(|delivery| delivery.set_aside = true);
        }
    }
}

/// What keeps the group from being balanced, by the broker's account and then by each library's.
fn imbalance<'a>(
    state: &GroupState,
    members: impl Iterator<Item = &'a LiveMember> + Clone,
    history: &History,
    ids_known: bool,
) -> Option<String> {
    let mut owned = BTreeSet::new();
    for member in members.clone() {
        let name = &member.handle.name;
        if member.stalled_until.is_some_and(|until| Instant::now() < until) {
            return Some(format!("member {name} was still stalled"));
        }
        if ids_known && !state.members.iter().any(|listed| listed.client_id == member.handle.client_id) {
            return Some(format!("member {name} had not joined its group"));
        }
    }
    if state.state != "Stable" && (state.members.len(), members.clone().count()) != (0, 0) {
        return Some(format!("the group was still in the state {}", state.state));
    }
    if state.members.len() != members.clone().count() {
        return Some(format!("the group had {} members where {} were running", state.members.len(), members.count()));
    }
    if let Some(place) = state.members.iter().flat_map(|listed| &listed.partitions).find(|place| !owned.insert(*place))
    {
        return Some(format!("{} was assigned to two members", label(place)));
    }
    for member in members {
        let known = &history.members[member.index];
        if let Some(place) = history.partitions_of(&known.topics).find(|place| !owned.contains(place)) {
            return Some(format!("{} was assigned to no member", label(&place)));
        }
        let listed = state.members.iter().filter(|listed| listed.client_id == known.client_id);
        let assigned: BTreeSet<_> = listed.flat_map(|listed| &listed.partitions).collect();
        let believed: BTreeSet<_> = known.assignments.last().into_iter().flat_map(|(_, owned)| owned).collect();
        if member.handle.driver.hello().has(Feature::Assignment) && believed != assigned {
            return Some(format!("member {} had not taken up the partitions that it was assigned", known.name));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::history::fixture::{deliver, join, place, written};
    use crate::run::steps::fixture;
    use crate::wire::observer::GroupMember;

    /// Makes `a` the only member, of a topic with one partition.
    async fn one_member(history: &mut History) -> Groups {
        history.members.clear();
        history.topics.values_mut().for_each(|topic| topic.partitions = 1);
        let member = LiveMember {
            handle: fixture::client("a", "").await,
            index: join(history, "a"),
            group: "group".into(),
            commits_each_poll: false,
            consumed: 2,
            counting: true,
            frozen: false,
            stalled_until: None,
        };
        Groups { members: [("a".into(), member)].into(), ..Groups::default() }
    }

    #[tokio::test]
    async fn a_group_is_balanced_once_the_broker_and_the_library_agree() {
        let mut history = written();
        let groups = one_member(&mut history).await;
        let problem = |state: &GroupState, history: &History| {
            imbalance(state, groups.members_of("group"), history, true).unwrap_or_default()
        };
        let mut state = GroupState { state: "PreparingRebalance".into(), ..GroupState::default() };
        assert_eq!(problem(&state, &history), "member a had not joined its group");
        state.members.push(GroupMember { client_id: "a".into(), ..GroupMember::default() });
        assert_eq!(problem(&state, &history), "the group was still in the state PreparingRebalance");
        state.state = "Stable".into();
        assert!(problem(&state, &history).ends_with("was assigned to no member"));
        state.members[0].partitions.push(place());
        assert!(problem(&state, &history).contains("had not taken up"));
        history.members[0].assignments.push((1.0, [place()].into()));
        assert_eq!(problem(&state, &history), "");
    }

    #[tokio::test]
    async fn records_beyond_a_count_are_set_aside() {
        let mut history = written();
        let groups = one_member(&mut history).await;
        deliver(&mut history, 0, 0..3);
        groups.set_aside(&mut history);
        assert_eq!(Vec::from_iter(history.deliveries.iter().map(|delivery| delivery.set_aside)), [false, false, true]);
    }

    #[tokio::test]
    async fn a_member_that_leaves_unsettles_its_group_and_is_gone() {
        let (recorder, mut history) = (fixture::recorder(), written());
        let mut groups = one_member(&mut history).await;
        recorder.state().history = history;
        groups.remove(&recorder, "a").unwrap();
        assert_eq!(recorder.state().history.members[0].left_ms, Some(groups.unsettled["group"]));
        assert!(groups.group_of("a").is_err());
    }
}
