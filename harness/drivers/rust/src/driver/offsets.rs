//! Lists of partitions with offsets, and what a consumer can find out about offsets.

use rdkafka::consumer::Consumer;
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode};
use rdkafka::topic_partition_list::TopicPartitionListElem;
use rdkafka::util::Timeout;
use rdkafka::{Offset, TopicPartitionList};
use serde_json::json;

use super::context::Context;
use super::protocol::{Outcome, done};
use super::request::{Partition, Position};

pub fn list(positions: &[Position]) -> KafkaResult<TopicPartitionList> {
    let mut list = TopicPartitionList::new();
    for position in positions {
        list.add_partition_offset(&position.topic, position.partition, Offset::Offset(position.offset))?;
    }
    Ok(list)
}

pub fn list_at(partitions: &[Partition], offset: Offset) -> KafkaResult<TopicPartitionList> {
    let mut list = TopicPartitionList::new();
    for Partition { topic, partition } in partitions {
        list.add_partition_offset(topic, *partition, offset)?;
    }
    Ok(list)
}

/// Older releases make a slice from a null pointer when the list is empty.
pub fn elements(list: &TopicPartitionList) -> Vec<TopicPartitionListElem<'_>> {
    if list.count() > 0 { list.elements() } else { Vec::new() }
}

/// The first error that the list holds for a partition.
pub fn check(list: &TopicPartitionList) -> KafkaResult<()> {
    elements(list).iter().try_for_each(TopicPartitionListElem::error)
}

/// librdkafka's manual says that having nothing new to commit is not an error.
pub fn commit_outcome(result: KafkaResult<()>) -> Outcome {
    match result {
        Err(KafkaError::ConsumerCommit(RDKafkaErrorCode::NoOffset)) => Ok(json!({})),
        other => done(other),
    }
}

pub fn seek_by_time(consumer: &impl Consumer<Context>, topic: &str, partition: i32, time: i64) -> KafkaResult<()> {
    let times = list(&[Position { topic: topic.to_owned(), partition, offset: time }])?;
    let found = consumer.offsets_for_times(times, Timeout::Never)?;
    check(&found)?;
    elements(&found).iter().try_for_each(|element| consumer.seek(topic, partition, element.offset(), Timeout::Never))
}

pub fn report(consumer: &impl Consumer<Context>, partitions: &[Partition]) -> Outcome {
    let positions = consumer.position()?;
    let committed = consumer.committed_offsets(list_at(partitions, Offset::Invalid)?, Timeout::Never)?;
    check(&committed)?;
    let mut offsets = Vec::new();
    for Partition { topic, partition } in partitions {
        let offset_in = |list: &TopicPartitionList| match list.find_partition(topic, *partition)?.offset() {
            Offset::Offset(offset) => Some(offset),
            _ => None,
        };
        let (start, end) = consumer.fetch_watermarks(topic, *partition, Timeout::Never)?;
        let committed = offset_in(&committed).unwrap_or(-1);
        let mut entry =
            json!({ "topic": topic, "partition": partition, "committed": committed, "start": start, "end": end });
        // librdkafka has a position only once it has delivered a record.
        if let Some(position) = offset_in(&positions) {
            entry["position"] = position.into();
        }
        offsets.push(entry);
    }
    Ok(json!({ "offsets": offsets }))
}
