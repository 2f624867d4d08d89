//! The scenario's topics: creating and changing them, and reading what they hold.

use std::time::Duration;

use anyhow::Result;
use futures::future::try_join_all;

use super::records::Source;
use super::writing::append;
use super::{Done, Stage};
use crate::history::{Offsets, Outcome, Stored, TopicFacts};
use crate::spec::scenario::{AddPartitions, AlterTopic, DeleteRecords, TopicStep, Write};
use crate::wire::observer::{TopicPartition, TopicSpec};
use crate::wire::records::{Standing, StoredRecord};

impl Stage<'_> {
    pub(super) async fn create_topics(&mut self) -> Done {
        let spec = &self.site.spec;
        let mut topics = Vec::new();
        for (name, topic) in &self.script.topics {
            let topic = TopicSpec {
                name: self.named(name),
                partitions: topic.partitions.unwrap_or(1).into(),
                replicas: topic.replicas.unwrap_or(spec.nodes.min(3)).into(),
                config: topic.config.clone(),
            };
            let setting = |own: &str, broker: &str| topic.config.get(own).or(spec.properties.get(broker));
            let facts = TopicFacts {
                partitions: topic.partitions,
                compacted: setting("cleanup.policy", "log.cleanup.policy")
                    .is_some_and(|policy| policy.contains("compact")),
                recompressed: setting("compression.type", "compression.type").is_some_and(|codec| codec != "producer"),
                trimmed: false,
            };
            self.board.state().history.topics.insert(topic.name.clone(), facts);
            topics.push(topic);
        }
        Ok(self.site.cluster.create_topics(&topics).await?)
    }

    pub(super) fn all_topics(&self) -> Vec<String> {
        self.script.topics.keys().map(|name| self.named(name)).collect()
    }

    pub(super) fn partitions(&self, topics: &[String]) -> Vec<TopicPartition> {
        self.board.state().history.partitions_of(topics).collect()
    }

    /// Each partition's high watermark.
    pub(super) async fn ends(&self, topics: &[String]) -> Result<Offsets> {
        let places = self.partitions(topics);
        let held = self.observer().offsets_of_each(&places).await?;
        Ok(places.into_iter().zip(held.into_iter().map(|offsets| offsets.end)).collect())
    }

    /// Brings the history's logs up to date, reading again only what may have changed.
    pub(super) async fn read_logs(&self, topics: &[String]) -> Result<()> {
        let (board, observer) = (&self.board, self.observer());
        let places = self.partitions(topics);
        let held = observer.offsets_of_each(&places).await?;
        let reads = places.into_iter().zip(held).map(|(place, held)| async move {
            let from = {
                let history = &mut board.state().history;
                let sheds = history.sheds_records(&place.topic);
                let records = &history.logs.entry(place.clone()).or_default().records;
                let settled = records.iter().take_while(|stored| !sheds && stored.standing != Standing::Open);
                settled.last().map_or(0, |stored| stored.offset + 1)
            };
            let envelope = board.state().envelope.clone();
            let seen = |stored: StoredRecord| match envelope.as_ref().map(|it| it.content(&stored.record)) {
                Some(content) => Stored { content, ..stored.into() },
                None => stored.into(),
            };
            let read: Vec<_> = observer.read_within(&place, from, held).await?.into_iter().map(seen).collect();
            let history = &mut board.state().history;
            let records = &mut history.logs.entry(place).or_default().records;
            records.truncate(records.partition_point(|stored| stored.offset < from));
            records.extend(read);
            anyhow::Ok(())
        });
        try_join_all(reads).await.map(drop)
    }

    pub(super) async fn has_open_transaction(&self, topic: &str) -> Result<bool> {
        self.read_logs(&[topic.to_owned()]).await?;
        let history = &self.board.state().history;
        let mut logs = history.logs.iter().filter(|(place, _)| place.topic == topic);
        Ok(logs.any(|(_, log)| log.records.iter().any(|stored| stored.standing == Standing::Open)))
    }

    /// Gives replication a moment to catch up with what was acknowledged. Whether all of it did is for `no-loss` to say.
    pub(super) async fn await_acknowledged(&self) -> Done {
        self.board.await_harness();
        let acknowledged = self
            .board
            .state()
            .history
            .sends
            .iter()
            .filter(|send| matches!(send.outcome, Outcome::Acknowledged { .. }))
            .count();
        for _ in 0..50 * self.conditions.room {
            if self.ends(&self.all_topics()).await?.values().sum::<i64>() >= acknowledged as i64 {
                break;
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        Ok(())
    }

    fn change_facts(&self, topic: &str, change: impl FnOnce(&mut TopicFacts)) {
        change(self.board.state().history.topics.entry(topic.to_owned()).or_default());
    }

    pub(super) async fn add_partitions(&mut self, add: &AddPartitions) -> Done {
        let topic = self.topic(add.topic.as_deref());
        self.observer().add_partitions(&topic, add.total.into()).await?;
        self.observer().await_topic(&topic, add.total.into()).await?;
        self.change_facts(&topic, |facts| facts.partitions = add.total.into());
        Ok(())
    }

    pub(super) async fn alter_topic(&mut self, alter: &AlterTopic) -> Done {
        let topic = self.topic(alter.topic.as_deref());
        self.change_facts(&topic, |facts| {
            facts.compacted |= alter.config.get("cleanup.policy").is_some_and(|policy| policy.contains("compact"));
            facts.recompressed |= alter.config.get("compression.type").is_some_and(|codec| codec != "producer");
        });
        Ok(self.observer().alter_topic(&topic, &alter.config).await?)
    }

    pub(super) async fn delete_records(&mut self, delete: &DeleteRecords) -> Done {
        let topic = self.topic(delete.topic.as_deref());
        self.change_facts(&topic, |facts| facts.trimmed = true);
        for place in self.partitions(&[topic]) {
            self.observer().delete_records(&place, delete.before.into()).await?;
        }
        Ok(())
    }

    pub(super) async fn await_compaction(&mut self, step: &TopicStep) -> Done {
        let topics = [self.topic(step.topic.as_deref())];
        let mut filler = Source::new(Write::default(), &topics[0], None);
        loop {
            // The cleaner leaves the newest segment alone, and only a write starts a new one.
            tokio::time::sleep(Duration::from_millis(200)).await;
            append(&self.board, self.observer(), &mut filler, self.partitions(&topics).len()).await?;
            self.read_logs(&topics).await?;
            let history = &self.board.state().history;
            let mut logs = history.logs.iter().filter(|(place, _)| place.topic == topics[0]);
            if logs.any(|(_, log)| log.records.last().is_some_and(|last| last.offset >= log.records.len() as i64)) {
                return Ok(());
            }
        }
    }
}
