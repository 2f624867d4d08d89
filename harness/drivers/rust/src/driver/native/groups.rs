//! The admin calls about consumer groups.

use rdkafka::Offset;
use serde_json::{Value, json};

use super::super::offsets;
use super::super::protocol::{Failure, Outcome};
use super::super::request::{Partition, Position};
use super::call::{DEFAULT_OPTIONS, call, check_error, positions};
use super::functions::*;
use super::{Owned, c_text, items, text};

pub unsafe fn list(client: Pointer) -> Outcome {
    unsafe {
        let result = call(client, |queue| rd_kafka_ListConsumerGroups(client, DEFAULT_OPTIONS, queue))?;
        items(rd_kafka_ListConsumerGroups_result_errors, result.0).into_iter().try_for_each(|it| check_error(it))?;
        let listings = items(rd_kafka_ListConsumerGroups_result_valid, result.0).into_iter();
        let names: Vec<_> = listings.map(|listing| text(rd_kafka_ConsumerGroupListing_group_id(listing))).collect();
        Ok(json!({ "names": names }))
    }
}

pub unsafe fn describe(client: Pointer, name: &str) -> Outcome {
    let name = c_text(name)?;
    unsafe {
        let result =
            call(client, |queue| rd_kafka_DescribeConsumerGroups(client, &name.as_ptr(), 1, DEFAULT_OPTIONS, queue))?;
        let Some(&group) = items(rd_kafka_DescribeConsumerGroups_result_groups, result.0).first() else {
            return Ok(json!({ "members": [] }));
        };
        check_error(rd_kafka_ConsumerGroupDescription_error(group))?;
        let members = (0..rd_kafka_ConsumerGroupDescription_member_count(group))
            .map(|index| member(rd_kafka_ConsumerGroupDescription_member(group, index)))
            .collect::<Result<Vec<_>, _>>()?;
        let state = text(rd_kafka_consumer_group_state_name(rd_kafka_ConsumerGroupDescription_state(group)));
        Ok(json!({ "state": state, "members": members }))
    }
}

unsafe fn member(description: Pointer) -> Result<Value, Failure> {
    unsafe {
        let client_id = text(rd_kafka_MemberDescription_client_id(description));
        let owned =
            positions(rd_kafka_MemberAssignment_partitions(rd_kafka_MemberDescription_assignment(description)))?;
        let partitions: Vec<_> =
            owned.iter().map(|it| json!({ "topic": it.topic, "partition": it.partition })).collect();
        Ok(json!({ "client_id": client_id, "partitions": partitions }))
    }
}

pub unsafe fn list_offsets(client: Pointer, group: &str, partitions: &[Partition]) -> Outcome {
    let (group, list) = (c_text(group)?, offsets::list_at(partitions, Offset::Invalid)?);
    let committed = unsafe {
        let query = rd_kafka_ListConsumerGroupOffsets_new(group.as_ptr(), list.ptr());
        let query = Owned(query, rd_kafka_ListConsumerGroupOffsets_destroy);
        let result =
            call(client, |queue| rd_kafka_ListConsumerGroupOffsets(client, &query.0, 1, DEFAULT_OPTIONS, queue))?;
        positions_of(items(rd_kafka_ListConsumerGroupOffsets_result_groups, result.0))?
    };
    let entry = |it: &Position| json!({ "topic": it.topic, "partition": it.partition, "committed": it.offset.max(-1) });
    Ok(json!({ "offsets": Vec::from_iter(committed.iter().map(entry)) }))
}

pub unsafe fn alter_offsets(client: Pointer, group: &str, positions: &[Position]) -> Outcome {
    let (group, list) = (c_text(group)?, offsets::list(positions)?);
    unsafe {
        let change = rd_kafka_AlterConsumerGroupOffsets_new(group.as_ptr(), list.ptr());
        let change = Owned(change, rd_kafka_AlterConsumerGroupOffsets_destroy);
        let result =
            call(client, |queue| rd_kafka_AlterConsumerGroupOffsets(client, &change.0, 1, DEFAULT_OPTIONS, queue))?;
        positions_of(items(rd_kafka_AlterConsumerGroupOffsets_result_groups, result.0))?;
    }
    Ok(json!({}))
}

/// The positions in these results, or the first error of a group or partition.
unsafe fn positions_of(groups: Vec<Pointer>) -> Result<Vec<Position>, Failure> {
    let mut all = Vec::new();
    for group in groups {
        unsafe {
            check_error(rd_kafka_group_result_error(group))?;
            all.extend(positions(rd_kafka_group_result_partitions(group))?);
        }
    }
    Ok(all)
}
