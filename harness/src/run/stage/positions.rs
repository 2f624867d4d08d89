//! Steps that commit a member's position or move it, or that set a group's offsets.

use super::actors::Actor;
use super::{Done, Stage};
use crate::driver::protocol::{ErrorKind, Position, Request};
use crate::history::{Commit, Jump, Offsets};
use crate::spec::scenario::{self, CopyMethod, CopyOffsets, Rewind, Seek, SetOffsets};
use crate::verdict::{Cause, Stop};
use crate::wire::observer::TopicPartition;

impl Stage<'_> {
    /// Calls a member's library, and notes the error that the application gets.
    async fn ask(&self, actor: &Actor, doing: &str, request: Request) -> Done {
        let asked = actor.call(doing, request).await;
        if let Err(Stop { cause: Cause::ClientError { error, .. }, .. }) = &asked
            && error.kind == ErrorKind::Client
        {
            self.board.handed(&actor.name, error.clone(), false);
        }
        asked.map(drop)
    }

    pub(super) async fn commit(&mut self, step: &scenario::Commit) -> Done {
        let name = &step.member;
        let member = self.member(name)?;
        let (actor, index, group, each_poll) =
            (member.actor.clone(), member.index, member.group.clone(), member.commits_each_poll);
        let processed = if member.counting { member.consumed } else { usize::MAX };
        let state = self.observer().group(&group).await?;
        let others: Vec<_> = state
            .members
            .iter()
            .filter(|listed| listed.client_id != actor.client_id)
            .flat_map(|listed| &listed.partitions)
            .collect();
        let asked: Offsets = {
            let history = &self.board.state().history;
            let own = history.deliveries.iter().filter(|delivery| delivery.member == index).take(processed);
            own.map(|delivery| (delivery.place(), delivery.record.offset + 1))
                .filter(|(place, _)| !others.contains(&place))
                .collect()
        };
        if asked.is_empty() {
            return Err(Cause::Harness(format!(
                "The scenario has member {name} commit before it has consumed anything."
            ))
            .into());
        }
        let offsets: Vec<_> = asked
            .iter()
            .map(|(place, offset)| Position { topic: place.topic.clone(), partition: place.partition, offset: *offset })
            .collect();
        self.board.await_clients([&actor], format!("the commit of member {name} had not returned"));
        let request =
            if step.from_another_thread { Request::CommitAside { offsets } } else { Request::Commit { offsets } };
        for retries_left in (0..=step.retries).rev() {
            match self.ask(&actor, "Committing", request.clone()).await {
                Err(Stop { cause: Cause::ClientError { error, .. }, .. })
                    if retries_left > 0 && error.kind == ErrorKind::Client => {}
                Err(stop) => return Err(stop),
                Ok(()) => break,
            }
        }
        self.board.await_harness();
        let mut held = self.observer().committed(&group, &asked.keys().cloned().collect::<Vec<_>>()).await?;
        if each_poll {
            // Its own commits may already have gone further.
            held.iter_mut()
                .for_each(|(place, offset)| *offset = asked.get(place).map_or(*offset, |asked| *asked.min(offset)));
        }
        let at_ms = self.board.now_ms();
        self.board.state().history.commits.push(Commit { member: index, at_ms, asked, held });
        Ok(())
    }

    pub(super) async fn wake_up(&mut self, name: &str) -> Done {
        let actor = self.member(name)?.actor.clone();
        self.board.fault(format!("member {name} woken up by another thread"));
        self.board.await_clients([&actor], format!("the poll of member {name} had not returned"));
        self.ask(&actor, "Waking up", Request::Wakeup).await
    }

    pub(super) async fn seek(&mut self, seek: &Seek) -> Done {
        let place = TopicPartition { topic: self.topic(seek.topic.as_deref()), partition: seek.partition.into() };
        self.jump(&seek.member, place, seek.offset.into()).await
    }

    pub(super) async fn rewind(&mut self, rewind: &Rewind) -> Done {
        let index = self.member(&rewind.member)?.index;
        let last: Offsets = {
            let history = &self.board.state().history;
            let owned = history.members[index].assignments.last().map(|(_, owned)| owned);
            let own = history.deliveries.iter().filter(|delivery| delivery.member == index);
            own.map(|delivery| (delivery.place(), delivery.record.offset))
                .filter(|(place, _)| !rewind.only_assigned || owned.is_some_and(|owned| owned.contains(place)))
                .collect()
        };
        if last.is_empty() {
            let problem = format!("The scenario has member {} rewind with no record to go back to.", rewind.member);
            return Err(Cause::Harness(problem).into());
        }
        for (place, offset) in last {
            self.jump(&rewind.member, place, offset).await?;
        }
        Ok(())
    }

    async fn jump(&mut self, name: &str, place: TopicPartition, to: i64) -> Done {
        let member = self.member(name)?;
        let (actor, index, group) = (member.actor.clone(), member.index, member.group.clone());
        let position = Position { topic: place.topic.clone(), partition: place.partition, offset: to };
        {
            let history = &mut self.board.state().history;
            history.jumps.push(Jump { group, member: Some(index), place, to, after: history.deliveries.len() });
        }
        self.board.await_clients([&actor], format!("the seek of member {name} had not returned"));
        self.ask(&actor, "Seeking", Request::Seek(position)).await
    }

    pub(super) async fn set_offsets(&mut self, set: &SetOffsets) -> Done {
        let group = self.group(set.group.as_deref());
        let places = self.partitions(&[self.topic(set.topic.as_deref())]);
        let offsets: Offsets = places.into_iter().map(|place| (place, set.offset.into())).collect();
        self.observer().commit(&group, &offsets).await?;
        for (place, offset) in offsets {
            let log = self.observer().offsets(&place).await?;
            let to = if offset > log.end { log.start } else { offset };
            let history = &mut self.board.state().history;
            history.jumps.push(Jump { group: group.clone(), member: None, place, to, after: history.deliveries.len() });
        }
        Ok(())
    }

    pub(super) async fn copy_offsets(&mut self, copy: &CopyOffsets) -> Done {
        let (old, new) = (self.group(copy.from.as_deref()), self.named(&copy.to));
        let mut offsets = self.observer().committed(&old, &self.partitions(&self.all_topics())).await?;
        if offsets.is_empty() {
            return Err(Cause::Harness(format!("The scenario copies the offsets of {old}, which has none.")).into());
        }
        for (place, offset) in offsets.iter_mut().filter(|_| copy.by == CopyMethod::ResetThenShift) {
            let log = self.observer().offsets(place).await?;
            *offset = log.end.min(log.start + *offset);
        }
        self.observer().commit(&new, &offsets).await?;
        self.board.fault(format!("offsets of {old} copied to {new}"));
        let history = &mut self.board.state().history;
        history.heirs.insert(new, history.reader(&old).to_owned());
        Ok(())
    }
}
