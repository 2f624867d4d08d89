//! What the library's callbacks need of one client, and the events that they become.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock, Weak};

use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::Rebalance;
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode};
use rdkafka::{Offset, TopicPartitionList};
use serde::Serialize;
use serde_json::json;

use super::handle::Handle;
use super::offsets;
use super::protocol::{Failure, Record, emit, locked, reply};
use super::request::{Connection, Position, Sasl};

#[derive(Default)]
pub struct Context {
    name: String,
    pub sasl: Option<Sasl>,
    pub keyed_only: bool,
    /// Set where each batch is to be committed.
    pub committer: OnceLock<Weak<Handle>>,
    /// Whether partitions were assigned since this was last cleared.
    pub gained_partitions: AtomicBool,
    /// Where to start in the partitions that have not been assigned yet.
    pub start_at: Mutex<Vec<Position>>,
    /// The `commit-async` request that the commit callback is to answer.
    pub awaited_commit: Mutex<Option<u64>>,
    owned: Mutex<BTreeSet<(String, i32)>>,
    batch: Mutex<Vec<Record>>,
    last_callback_error: Mutex<Option<RDKafkaErrorCode>>,
}

#[derive(Serialize)]
struct Records<'a> {
    event: &'static str,
    client: &'a str,
    records: &'a [Record],
}

impl Context {
    pub fn new(name: &str, connection: &Connection) -> Self {
        let sasl = connection.security.as_ref().and_then(|security| security.sasl.clone());
        Self { name: name.to_owned(), sasl, ..Self::default() }
    }

    pub fn logged(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        let level = match level {
            RDKafkaLogLevel::Debug | RDKafkaLogLevel::Info => "info",
            RDKafkaLogLevel::Notice | RDKafkaLogLevel::Warning => "warn",
            _ => "error",
        };
        let message = format!("{facility} {message}");
        emit(&json!({ "event": "log", "client": self.name, "level": level, "message": message }));
    }

    pub fn called_back_with(&self, error: KafkaError, reason: &str) {
        let code = error.rdkafka_error_code();
        *locked(&self.last_callback_error) = code;
        if code != Some(RDKafkaErrorCode::PartitionEOF) {
            let mut failure = Failure::from(error);
            failure.message = format!("{}: {reason}", failure.message);
            self.failed(failure, false);
        }
    }

    /// From 0.36 on, a poll returns the error that it has just passed, with more detail, to the callback.
    pub fn polled_error(&self, error: KafkaError) {
        let repeated = locked(&self.last_callback_error).take().is_some_and(|c| Some(c) == error.rdkafka_error_code());
        if !repeated && !matches!(error, KafkaError::PartitionEOF(_)) {
            self.failed(error.into(), false);
        }
    }

    pub fn failed(&self, failure: Failure, fatal: bool) {
        emit(&json!({ "event": "error", "client": self.name, "fatal": fatal, "error": failure }));
    }

    pub fn committed(&self, result: KafkaResult<()>) {
        if let Some(id) = locked(&self.awaited_commit).take() {
            reply(id, offsets::commit_outcome(result));
        }
    }

    pub fn received(&self, record: Record) {
        locked(&self.batch).push(record);
    }

    /// Reports the records received so far, and commits them if that was asked for.
    pub fn finish_batch(&self) {
        let records = std::mem::take(&mut *locked(&self.batch));
        if records.is_empty() {
            return;
        }
        emit(&Records { event: "records", client: &self.name, records: &records });
        let Some(consumer) = self.committer.get().and_then(Weak::upgrade) else { return };
        let next: BTreeMap<_, _> = records.iter().map(|it| ((&it.topic, it.partition), it.offset + 1)).collect();
        let offsets: Vec<_> = next
            .into_iter()
            .map(|((topic, partition), offset)| Position { topic: topic.clone(), partition, offset })
            .collect();
        if let Err(error) = consumer.commit(&offsets) {
            self.failed(error.into(), false);
        }
    }

    /// An eager rebalance revokes everything before it assigns, so one rule serves every group protocol.
    pub fn rebalancing(&self, rebalance: &Rebalance<'_>) {
        self.finish_batch();
        let (list, gained) = match rebalance {
            Rebalance::Assign(list) => (list, true),
            Rebalance::Revoke(list) => (list, false),
            Rebalance::Error(error) => {
                locked(&self.owned).clear();
                self.report_assignment();
                return self.failed(Failure::client(format_args!("Rebalance"), error.to_string()), false);
            }
        };
        if gained {
            self.set_start_offsets(list);
        }
        for element in offsets::elements(list) {
            let partition = (element.topic().to_owned(), element.partition());
            let mut owned = locked(&self.owned);
            if gained {
                owned.insert(partition);
            } else {
                owned.remove(&partition);
            }
        }
        self.gained_partitions.fetch_or(gained, Ordering::Relaxed);
        self.report_assignment();
    }

    /// librdkafka starts from the offsets that the list holds when it is assigned.
    pub fn set_start_offsets(&self, list: &TopicPartitionList) {
        locked(&self.start_at).retain(|start| {
            let Some(mut element) = list.find_partition(&start.topic, start.partition) else { return true };
            if let Err(error) = element.set_offset(Offset::Offset(start.offset)) {
                self.failed(error.into(), false);
            }
            false
        });
    }

    fn report_assignment(&self) {
        let owned = locked(&self.owned);
        let partitions: Vec<_> = owned.iter().map(|(topic, id)| json!({ "topic": topic, "partition": id })).collect();
        emit(&json!({ "event": "assignment", "client": self.name, "partitions": partitions }));
    }
}
