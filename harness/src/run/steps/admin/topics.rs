//! Admin calls on topics, their configs and their records.

use std::collections::BTreeSet;

use super::{Call, Checked};
use crate::judge::history::{Offsets, label};
use crate::model::client::protocol::{AdminRequest, Position};
use crate::model::scenario::Expect;
use crate::model::settings::Properties;
use crate::run::steps::groups::offsets::wrong_offset;
use crate::run::steps::topics::{change_facts, retire, spec_of};

impl Call<'_> {
    pub(super) async fn create_topic(&self) -> Checked {
        let spec = spec_of(self.ctx, self.step.topic.as_deref());
        let (topic, config) = (self.topic.clone(), spec.config.clone());
        self.ask(AdminRequest::CreateTopic { topic, partitions: spec.partitions, replicas: spec.replicas, config })
            .await?;
        self.has_partitions(spec.partitions).await?;
        let states = self.ctx.observer().partitions(&self.topic).await?;
        if let Some(state) = states.iter().find(|state| state.replicas.len() != spec.replicas as usize) {
            let (asked, got) = (spec.replicas, state.replicas.len());
            return Err(self.wrong(format!("The admin client was asked for {asked} replicas, and created {got}.")));
        }
        self.has_config(&spec.config).await
    }

    pub(super) async fn add_partitions(&self) -> Checked {
        let total = self.step.total.unwrap_or_default().into();
        self.ask(AdminRequest::AddPartitions { topic: self.topic.clone(), total }).await?;
        self.has_partitions(total).await
    }

    pub(super) async fn delete_topic(&self) -> Checked {
        if self.step.expect != Expect::Refused {
            retire(self.ctx, &self.topic).await?;
        }
        self.ask(AdminRequest::DeleteTopic { topic: self.topic.clone() }).await?;
        self.has_partitions(0).await
    }

    async fn has_partitions(&self, total: i32) -> Checked {
        let (observer, topic) = (self.ctx.observer(), &self.topic);
        self.takes_effect(|| async {
            Ok(match observer.partition_count(topic).await? {
                found if found == total => None,
                0 => Some(format!("the topic {topic} did not exist")),
                _ if total == 0 => Some(format!("the topic {topic} still existed")),
                found => Some(format!("the topic {topic} had {found} partitions and not {total}")),
            })
        })
        .await?;
        if total > 0 {
            observer.await_topic(topic, total).await?;
        }
        change_facts(self.ctx, topic, |facts| facts.partitions = total);
        Ok(())
    }

    pub(super) async fn list_topics(&self) -> Checked {
        let names = self.ask(AdminRequest::ListTopics).await?.names;
        let mut held = BTreeSet::new();
        for topic in self.ctx.names.all_topics() {
            held.extend((self.ctx.observer().partition_count(&topic).await? > 0).then_some(topic));
        }
        let told = names.into_iter().filter(|name| name.starts_with(self.ctx.names.prefix)).collect();
        self.same("the scenario's topics", told, held)
    }

    pub(super) async fn describe_topic(&self) -> Checked {
        let mut told = self.ask(AdminRequest::DescribeTopic { topic: self.topic.clone() }).await?.partitions;
        told.sort_by_key(|told| told.partition);
        let held = self.ctx.observer().partitions(&self.topic).await?;
        let numbers =
            (told.iter().map(|it| it.partition).collect::<Vec<_>>(), held.iter().map(|it| it.partition).collect());
        self.same(&format!("the partitions of {}", self.topic), numbers.0, numbers.1)?;
        told.into_iter().zip(held).try_for_each(|(told, held)| {
            let place = format!("{}/{}", self.topic, held.partition);
            self.same(&format!("the leader of {place}"), told.leader, held.leader.unwrap_or(-1))?;
            self.same(
                &format!("the replicas of {place}"),
                BTreeSet::from_iter(told.replicas),
                BTreeSet::from_iter(held.replicas),
            )
        })
    }

    pub(super) async fn describe_config(&self) -> Checked {
        let told = self.ask(AdminRequest::DescribeConfig { topic: self.topic.clone() }).await?.config;
        // A library may leave out what is at its default, but not what the scenario set.
        let set = spec_of(self.ctx, self.step.topic.as_deref()).config;
        let held = self.ctx.observer().topic_config(&self.topic).await?.unwrap_or_default();
        let value = |value: Option<&Option<String>>| value.cloned().flatten().unwrap_or_default();
        told.keys().chain(set.keys()).try_for_each(|name| {
            self.same(&format!("{name} of {}", self.topic), value(told.get(name)), value(held.get(name)))
        })
    }

    pub(super) async fn alter_config(&self) -> Checked {
        let before = self.ctx.observer().topic_config(&self.topic).await?.unwrap_or_default();
        let request = AdminRequest::AlterConfig { topic: self.topic.clone(), config: self.step.config.clone() };
        let keeps_others = self.ask(request).await?.incremental;
        let others = spec_of(self.ctx, self.step.topic.as_deref()).config.into_keys().filter(|_| keeps_others);
        let kept = others.filter_map(|name| Some((name.clone(), before.get(&name)?.clone()?)));
        self.has_config(&kept.chain(self.step.config.clone()).collect()).await
    }

    /// Brokers before 0.11 cannot be asked.
    async fn has_config(&self, wanted: &Properties) -> Checked {
        self.takes_effect(|| async {
            let Some(held) = self.ctx.observer().topic_config(&self.topic).await? else { return Ok(None) };
            Ok(wanted.iter().find_map(|(name, wanted)| {
                let held = held.get(name).cloned().flatten().unwrap_or_default();
                (held != *wanted).then(|| format!("{name} of {} was {held} and not {wanted}", self.topic))
            }))
        })
        .await
    }

    pub(super) async fn list_offsets(&self) -> Checked {
        let partitions = self.ctx.recorder.partitions(std::slice::from_ref(&self.topic));
        let told = self.ask(AdminRequest::ListOffsets { partitions: partitions.clone() }).await?.offsets;
        let complete: Vec<_> = told.into_iter().filter(|told| told.start.and(told.end).is_some()).collect();
        let wrong = wrong_offset(self.ctx, &self.group(), &partitions, &complete).await?;
        wrong.map_or(Ok(()), |sentence| Err(self.wrong(sentence)))
    }

    /// The step's `offset` in each partition of its topic.
    pub(super) fn offsets(&self) -> Offsets {
        let places = self.ctx.recorder.partitions(std::slice::from_ref(&self.topic));
        places.into_iter().map(|place| (place, self.step.offset.unwrap_or_default().into())).collect()
    }

    pub(super) async fn delete_records(&self) -> Checked {
        let offsets = self.offsets();
        change_facts(self.ctx, &self.topic, |facts| facts.trimmed = true);
        self.ask(AdminRequest::DeleteRecords { offsets: Position::all(&offsets) }).await?;
        self.takes_effect(|| async {
            for (place, wanted) in &offsets {
                let start = self.ctx.observer().offsets(place).await?.start;
                if start != *wanted {
                    return Ok(Some(format!("{} started at offset {start} and not {wanted}", label(place))));
                }
            }
            Ok(None)
        })
        .await
    }
}
