//! Checks the steps that write, and follows what each producer has under way.

use super::{Checked, Walk, bytes, check_settings, in_range};
use crate::base::yaml::Node;
use crate::base::{Place, limits};
use crate::model::scenario::{EndTransaction, ProducerStep, TransactionEnd, Write};
use crate::model::settings::Role;

const MOST_THREADS: u8 = 32;

#[derive(Default)]
pub struct OpenProducer {
    /// Where it took records that nothing has waited for since.
    pub enqueued: Option<Place>,
    in_transaction: bool,
}

impl<'a> Walk<'a> {
    pub(super) fn produce(&mut self, write: &Write, producer: &'a str, node: &Node) -> Checked {
        let topic = self.topic(write.topic.as_deref(), node)?;
        match write.unconfirmed {
            true => self.unconfirmed.insert(topic, node.key("unconfirmed").place.clone()),
            false => self.unconfirmed.remove(topic),
        };
        in_range(write.threads.unwrap_or(1), 1, MOST_THREADS, "threads", node)?;
        let waits = [("threads", write.threads.is_some()), ("transaction", write.transaction.is_some())];
        if let Some((key, _)) = waits.into_iter().find(|(_, given)| *given && write.enqueue) {
            return Err(node.key(key).error(format!("`{key}` does not go with `enqueue`")).hint("keep one"));
        }
        if let Some(member) = &write.offsets_of {
            self.joined(member, node.at("offsets-of"))?;
            if !matches!(write.transaction, Some(TransactionEnd::Commit | TransactionEnd::Abort)) {
                let what = "offsets are sent in a transaction that the step ends";
                return Err(node.key("offsets-of").error(what).hint("add `transaction: commit`"));
            }
        }
        let open = self.producers.entry(producer).or_default();
        open.in_transaction = write.transaction == Some(TransactionEnd::Open);
        if write.enqueue {
            open.enqueued = Some(node.key("enqueue").place.clone());
        }
        self.write(write, node)
    }

    pub(super) fn seed(&self, write: &Write, node: &Node) -> Checked {
        let of_clients = [
            ("enqueue", write.enqueue),
            ("threads", write.threads.is_some()),
            ("offsets-of", write.offsets_of.is_some()),
            ("transaction", write.transaction == Some(TransactionEnd::Open)),
        ];
        match of_clients.into_iter().find(|(_, given)| *given) {
            Some((key, _)) => Err(node.key(key).error(format!("only `produce` takes this `{key}`")).hint("remove it")),
            None => self.write(write, node),
        }
    }

    pub(super) fn flush(&mut self, step: &ProducerStep, node: &Node) -> Checked {
        let name = self.producer(step.producer.as_deref(), node.at("producer"))?;
        self.producers.entry(name).or_default().enqueued = None;
        Ok(())
    }

    pub(super) fn close(&mut self, step: &ProducerStep, node: &Node) -> Checked {
        if step.producer.is_some() {
            self.producers.remove(self.producer(step.producer.as_deref(), node.at("producer"))?);
            return Ok(());
        }
        self.producers.clear();
        for member in self.groups.keys().filter(|member| !self.frozen.contains(*member)) {
            self.gone.entry(member).or_insert(node.place.line);
        }
        Ok(())
    }

    pub(super) fn end_transaction(&mut self, step: &EndTransaction, node: &Node) -> Checked {
        let name = self.producer(step.producer.as_deref(), node.at("producer"))?;
        if std::mem::take(&mut self.producers.entry(name).or_default().in_transaction) {
            return Ok(());
        }
        Err(node.error(format!("`{name}` has no open transaction")).hint("write with `transaction: open` first"))
    }

    fn write(&self, write: &Write, node: &Node) -> Checked {
        let topic = self.topic(write.topic.as_deref(), node)?;
        self.role(write.role.as_deref(), node)?;
        self.partition(topic, write.partition.unwrap_or(0), node)?;
        if write.partition.is_some() && write.by_key {
            return Err(node.key("by-key").error("`partition` and `by-key` both place the records").hint("keep one"));
        }
        if write.age.is_some() && !write.timestamps.is_empty() {
            return Err(node.key("age").error("`age` and `timestamps` both stamp the records").hint("keep one"));
        }
        let records = write.records.unwrap_or(1);
        // A transaction may hold nothing but offsets.
        in_range(records, u32::from(write.offsets_of.is_none()), limits::RECORDS, "records", node)?;
        in_range(bytes(write.size), 0, limits::RECORD_BYTES, "size", node)?;
        in_range(bytes(write.key_size), 0, limits::RECORD_BYTES, "key-size", node)?;
        if (bytes(write.size) + bytes(write.key_size)).saturating_mul(records as usize) > limits::STEP_BYTES {
            let what = format!("these records together pass the limit of {} GiB a step", limits::STEP_BYTES >> 30);
            return Err(node.at("records").error(what).hint("write fewer or smaller ones"));
        }
        check_settings(node, "settings", Role::Producer)
    }
}
