//! Steps that wait for records.

use anyhow::Result;

use super::{Done, Stage};
use crate::history::{History, Offsets, label};
use crate::spec::scenario::{Consume, Until};
use crate::wire::observer::TopicPartition;

impl Stage<'_> {
    pub(super) async fn consume(&mut self, step: &Consume) -> Done {
        let group = match &step.member {
            Some(name) => self.member(name)?.group.clone(),
            None => self.group(step.group.as_deref()),
        };
        let who = step.member.as_ref().map_or("the group".to_owned(), |name| format!("member {name}"));
        match (step.records, &step.member) {
            (Some(records), Some(name)) => {
                let member = self.member(name)?;
                let (index, before) = (member.index, member.consumed);
                (member.consumed, member.counting) = (before + records as usize, true);
                self.await_count(&group, &who, before, records as usize, |_, member| member == index).await?;
            }
            (Some(records), None) => {
                let counted = self.counted.entry(group.clone()).or_default();
                let before = std::mem::replace(counted, *counted + records as usize);
                self.await_count(&group, &who, before, records as usize, |history, member| {
                    history.members[member].group == group
                })
                .await?;
            }
            (None, _) => self.await_goals(&group, &who, step.until.unwrap_or(Until::End)).await?,
        }
        Ok(())
    }

    async fn await_count(
        &self,
        group: &str,
        who: &str,
        before: usize,
        wanted: usize,
        counts: impl Fn(&History, usize) -> bool,
    ) -> Result<()> {
        let (mut seen, mut read) = (0, 0_usize);
        loop {
            {
                let history = &self.board.state().history;
                read += history.deliveries[seen..].iter().filter(|delivery| counts(history, delivery.member)).count();
                seen = history.deliveries.len();
            }
            if read >= before + wanted {
                return Ok(());
            }
            let state = format!("{who} had read {} of {wanted} records", read.saturating_sub(before));
            self.board.await_clients(self.members_of(group).map(|member| &member.actor), state);
            self.news().await?;
        }
    }

    /// For each partition that has one, the offset at or past which the group must be given a record.
    async fn goals(&self, group: &str, until: Until) -> Result<Offsets> {
        let mut topics: Vec<_> = {
            let history = &self.board.state().history;
            self.members_of(group).flat_map(|member| history.members[member.index].topics.clone()).collect()
        };
        anyhow::ensure!(!topics.is_empty(), "The scenario consumes from a group that has no running member.");
        topics.sort();
        topics.dedup();
        if until == Until::Fresh {
            let mut ends = self.ends(&topics).await?;
            ends.retain(|place, _| self.busy_topics.contains(&place.topic));
            anyhow::ensure!(!ends.is_empty(), "The scenario waits for fresh records on topics that have no traffic.");
            return Ok(ends);
        }
        self.read_logs(&topics).await?;
        let history = &self.board.state().history;
        let last = |place: TopicPartition| {
            let sought =
                history.jumps_in(group, &place).filter(|jump| jump.member.is_some()).last().map(|jump| jump.to);
            let from = sought.or(history.starts_in(group, &place).last().map(|start| start.offset)).unwrap_or(0);
            let last = history.logs.get(&place)?.readable_from(from).next_back()?.offset;
            Some((place, last))
        };
        Ok(history.partitions_of(&topics).filter_map(last).collect())
    }

    async fn await_goals(&mut self, group: &str, who: &str, until: Until) -> Result<()> {
        let mut goals = self.goals(group, until).await?;
        let mut seen = 0;
        loop {
            {
                let history = &self.board.state().history;
                for (index, delivery) in history.deliveries.iter().enumerate().skip(seen) {
                    let place = delivery.place();
                    let reached = goals.get(&place).is_some_and(|goal| delivery.record.offset >= *goal);
                    // What was read before the group last started afresh or moved has to be read again.
                    if reached
                        && history.members[delivery.member].group == group
                        && history.starts_in(group, &place).all(|start| start.member <= delivery.member)
                        && history.jumps_in(group, &place).all(|jump| jump.after <= index)
                    {
                        goals.remove(&place);
                    }
                }
                seen = history.deliveries.len();
            }
            let Some(place) = goals.keys().next() else { break };
            let state = {
                let history = &self.board.state().history;
                let live = |index| self.members_of(group).any(|member| member.index == index);
                match until {
                    _ if !history.deliveries.iter().any(|delivery| live(delivery.member)) => {
                        format!("{who} had read nothing")
                    }
                    Until::End => format!("{who} had not read {} to its end", label(place)),
                    Until::Fresh => format!("{who} had read nothing new from {}", label(place)),
                }
            };
            let writers = self.producers.values().filter(|_| until == Until::Fresh);
            self.board.await_clients(self.members_of(group).map(|member| &member.actor).chain(writers), state);
            self.news().await?;
        }
        let history = &self.board.state().history;
        for member in self.members.values_mut().filter(|member| member.group == group) {
            member.consumed = history.deliveries.iter().filter(|delivery| delivery.member == member.index).count();
            member.counting = false;
        }
        Ok(())
    }
}
