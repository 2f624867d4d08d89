//! Steps that change a group's members, or wait for the group to settle.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::actors::{Actor, Casting};
use super::{Done, Stage};
use crate::driver::protocol::Request;
use crate::feature::Feature;
use crate::history::{Held, History, Member, Start, StartReason, label};
use crate::settings::{Properties, Role};
use crate::spec::scenario::{Join, Leave, LogEnd, Step};
use crate::wire::names::api::JOIN_GROUP;
use crate::wire::observer::GroupState;

/// The longest default of any library, and the broker's own under KIP-848.
const USUAL_SESSION: Duration = Duration::from_secs(45);

pub struct LiveMember {
    pub actor: Actor,
    /// In the history.
    pub index: usize,
    pub group: String,
    pub commits_each_poll: bool,
    /// How many of its deliveries `consume` steps have taken.
    pub consumed: usize,
    /// Its last `consume` named a number, so later deliveries are not processed yet.
    pub counting: bool,
    pub frozen: bool,
    pub stalled_until: Option<Instant>,
}

impl Stage<'_> {
    pub(super) fn member(&mut self, name: &str) -> Result<&mut LiveMember> {
        self.members.get_mut(name).with_context(|| format!("The scenario names member {name}, which is not running."))
    }

    pub(super) fn members_of<'s>(&'s self, group: &'s str) -> impl Iterator<Item = &'s LiveMember> + Clone {
        self.members.values().filter(move |member| member.group == group && !member.frozen)
    }

    /// What a member's steps depend on, whether or not the scenario spells it out.
    fn member_settings(&self, join: &Join, name: &str) -> Properties {
        let mut settings = Properties::from([("auto.offset.reset".to_owned(), "earliest".to_owned())]);
        let commits_itself = self.script.steps.iter().any(|step| match step {
            Step::Commit(commit) => commit.member == name,
            Step::Consume(consume) => consume.member.as_deref() == Some(name) && consume.records.is_some(),
            _ => false,
        });
        if commits_itself || join.commit_each_poll {
            settings.insert("enable.auto.commit".to_owned(), "false".to_owned());
        }
        settings.extend(self.script.settings.consumer.clone().into_iter().chain(join.settings.clone()));
        if let Some(end) = join.starts_at {
            settings.insert(
                "auto.offset.reset".to_owned(),
                if end == LogEnd::End { "latest" } else { "earliest" }.to_owned(),
            );
        }
        settings
    }

    pub(super) async fn join(&mut self, join: &Join) -> Done {
        let group = self.group(join.group.as_deref());
        let topics = if join.topics.is_empty() {
            self.all_topics()
        } else {
            join.topics.iter().map(|topic| self.named(topic)).collect()
        };
        for name in join.names() {
            let settings = self.member_settings(join, name);
            if !self.members.values().any(|member| member.group == group) {
                self.note_starts(&group, &topics, settings["auto.offset.reset"] == "latest").await?;
            }
            let joined_ms = self.board.now_ms();
            self.unsettled.entry(group.clone()).or_insert(joined_ms);
            let member = Member {
                name: name.clone(),
                client_id: self.named(name),
                group: group.clone(),
                topics: topics.clone(),
                joined_ms,
                ..Member::default()
            };
            let index = {
                let members = &mut self.board.state().history.members;
                members.push(member);
                members.len() - 1
            };
            let casting = Casting {
                name,
                role: join.role.as_deref(),
                kind: Role::Consumer,
                settings,
                member: Some(index),
                access: None,
            };
            let commit_each_poll = join.commit_each_poll;
            let subscribe = |connection| Request::Consumer {
                connection,
                group: group.clone(),
                topics: topics.clone(),
                commit_each_poll,
            };
            let (actor, properties) = self.cast(casting, subscribe).await?;
            {
                let known = &mut self.board.state().history.members[index];
                (known.properties, known.features) = (properties, actor.driver.hello().features.clone());
            }
            let member = LiveMember {
                actor,
                index,
                group: group.clone(),
                commits_each_poll: commit_each_poll,
                consumed: 0,
                counting: false,
                frozen: false,
                stalled_until: None,
            };
            self.members.insert(name.clone(), member);
        }
        Ok(())
    }

    /// Asks the broker where the next member of an empty group has to begin.
    async fn note_starts(&self, group: &str, topics: &[String], from_end: bool) -> Result<()> {
        self.board.await_harness();
        let places = self.partitions(topics);
        let committed = self.observer().committed(group, &places).await?;
        let member = self.board.state().history.members.len();
        for place in places {
            let commit = committed.get(&place).copied();
            let log = if from_end || commit.is_some() { self.observer().offsets(&place).await? } else { 0..0 };
            let (offset, reason) = match commit.filter(|offset| (log.start..=log.end).contains(offset)) {
                Some(offset) => (offset, StartReason::Committed),
                None if from_end => (log.end, StartReason::LogEnd),
                None => (log.start, StartReason::LogStart),
            };
            self.board.state().history.starts.push(Start { group: group.to_owned(), member, place, offset, reason });
        }
        Ok(())
    }

    pub(super) async fn note_held(&self, group: &str) -> Result<()> {
        let offsets = self.observer().committed(group, &self.partitions(&self.all_topics())).await?;
        self.board.state().history.held.push(Held { group: group.to_owned(), offsets });
        Ok(())
    }

    pub(super) fn note_joins(&self) {
        let joins = self.watch.trace().exchanges.into_iter().filter(|exchange| exchange.key == JOIN_GROUP);
        self.board.state().history.joins = joins.map(|join| (join.at_ms, join.client_id)).collect();
    }

    pub(super) async fn balanced(&mut self, group: &str) -> Done {
        loop {
            let state = self.observer().group(group).await?;
            let members = self.members_of(group);
            let Some(problem) = imbalance(&state, members.clone(), &self.board.state().history, !self.is_application())
            else {
                break;
            };
            self.board.await_clients(members.map(|member| &member.actor), problem);
            tokio::time::sleep(Duration::from_millis(40)).await;
        }
        self.board.await_harness();
        // A member that stalled within its timeouts caused no rebalance.
        if let Some(since) = self.unsettled.remove(group)
            && !self.board.state().history.stood_still(group, since)
        {
            let now = self.board.now_ms();
            self.board.state().history.rebalances.push((since, now));
        }
        Ok(self.note_held(group).await?)
    }

    /// Takes a member off the stage, and returns it.
    pub(super) fn retire(&mut self, name: &str) -> Result<LiveMember> {
        let group = self.member(name)?.group.clone();
        let now = self.board.now_ms();
        self.unsettled.entry(group).or_insert(now);
        let member = self.members.remove(name).context("the member is gone")?;
        self.board.state().history.members[member.index].left_ms = Some(now);
        Ok(member)
    }

    pub(super) async fn leave(&mut self, leave: &Leave) -> Done {
        let member = self.retire(&leave.member)?;
        self.board.await_clients([&member.actor], format!("member {} had not closed", leave.member));
        let closed = member.actor.call("Closing the consumer", Request::Close).await;
        self.see_off(&member);
        closed?;
        self.board.await_harness();
        let state = self.observer().group(&member.group).await?;
        match state
            .members
            .iter()
            .find(|listed| listed.client_id == member.actor.client_id)
            .map(|listed| &listed.instance_id)
        {
            Some(Some(instance)) if leave.remove => self.observer().remove_member(&member.group, instance).await?,
            Some(_) => self.allow_session(&member),
            None if self.is_application() && state.members.len() > self.members_of(&member.group).count() => {
                self.allow_session(&member);
            }
            None => {}
        }
        Ok(self.note_held(&member.group).await?)
    }

    pub(super) fn see_off(&mut self, member: &LiveMember) {
        member.actor.driver.forget(&member.actor.client_id);
        self.open.retain(|open| open.client_id != member.actor.client_id);
        member.set_aside(&mut self.board.state().history);
    }

    /// The broker keeps a silent member's partitions for a whole session, which is no fault of the others.
    pub(super) fn allow_session(&self, member: &LiveMember) {
        let trace = self.watch.trace();
        let own = trace.exchanges.iter().filter(|exchange| exchange.client_id == member.actor.client_id);
        let on_wire = own.filter_map(|exchange| u64::try_from(exchange.facts.session_timeout_ms?).ok()).next_back();
        let configured = self.board.state().history.members[member.index]
            .properties
            .get("session.timeout.ms")
            .and_then(|ms| ms.parse().ok());
        self.board.allow(on_wire.or(configured).map_or(USUAL_SESSION, Duration::from_millis));
    }
}

impl LiveMember {
    /// Marks what it was given beyond the number that it was told to consume.
    pub fn set_aside(&self, history: &mut History) {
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
        let name = &member.actor.name;
        if member.stalled_until.is_some_and(|until| Instant::now() < until) {
            return Some(format!("member {name} was still stalled"));
        }
        if ids_known && !state.members.iter().any(|listed| listed.client_id == member.actor.client_id) {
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
        if member.actor.driver.hello().has(Feature::Assignment) && believed != assigned {
            return Some(format!("member {} had not taken up the partitions that it was assigned", known.name));
        }
    }
    None
}
