//! The choice of an admin call, and the calls about a topic's config and offsets.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::ptr::null;

use rdkafka::Offset;
use rdkafka::client::Client;
use rdkafka::error::RDKafkaErrorCode;
use serde_json::json;

use super::super::context::Context;
use super::super::offsets;
use super::super::protocol::{Failure, Outcome};
use super::super::request::{Op, Partition, Position, TopicConfig};
use super::call::{DEFAULT_OPTIONS, TOPIC, call, check_code, check_error, position, positions};
use super::functions::*;
use super::{Owned, acls, c_text, groups, items, text};

/// `RD_KAFKA_ALTER_CONFIG_OP_TYPE_SET`.
const SET: c_int = 0;

/// Carries out a request, unless the crate's call is the one that a C program would make with this release.
pub fn administer(client: &Client<Context>, op: &Op) -> Option<Outcome> {
    let client = client.native_ptr().cast();
    let has_groups = has("rd_kafka_ListConsumerGroups");
    let has_acls = has("rd_kafka_CreateAcls");
    // SAFETY: the client is open. Each call keeps its arguments and its result alive for as long as it uses them.
    unsafe {
        // The crate never polls an admin client, so its token callback would not run.
        rd_kafka_poll(client, 0);
        Some(match op {
            // The crate's calls for configs drop the topic's error.
            Op::DescribeConfig { topic } => describe_config(client, topic),
            Op::AlterConfig { topic, config } => alter_config(client, topic, config),
            Op::ListOffsets { partitions } if has("rd_kafka_ListOffsets") => list_offsets(client, partitions),
            Op::DeleteRecords { offsets } if has("rd_kafka_DeleteRecords") => delete_records(client, offsets),
            Op::ListGroups if has_groups => groups::list(client),
            Op::DescribeGroup { group } if has_groups => groups::describe(client, group),
            Op::ListGroupOffsets { group, partitions } if has_groups => groups::list_offsets(client, group, partitions),
            Op::AlterGroupOffsets { group, offsets } if has_groups => groups::alter_offsets(client, group, offsets),
            Op::CreateAcl { topic, principal } if has_acls => acls::create(client, topic, principal),
            Op::DescribeAcls { topic } if has_acls => acls::describe(client, topic),
            Op::DeleteAcl { topic, principal } if has_acls => acls::delete(client, topic, principal),
            _ => return None,
        })
    }
}

unsafe fn new_resource(topic: &str) -> Result<Owned, Failure> {
    let topic = c_text(topic)?;
    Ok(Owned(unsafe { rd_kafka_ConfigResource_new(TOPIC, topic.as_ptr()) }, rd_kafka_ConfigResource_destroy))
}

unsafe fn check_resources(resources: &[Pointer]) -> Result<(), Failure> {
    resources.iter().try_for_each(|&resource| unsafe {
        check_code(rd_kafka_ConfigResource_error(resource), rd_kafka_ConfigResource_error_string(resource))
    })
}

unsafe fn describe_config(client: Pointer, topic: &str) -> Outcome {
    unsafe {
        let resource = new_resource(topic)?;
        let result = call(client, |queue| rd_kafka_DescribeConfigs(client, &resource.0, 1, DEFAULT_OPTIONS, queue))?;
        let described = items(rd_kafka_DescribeConfigs_result_resources, result.0);
        check_resources(&described)?;
        let mut config = BTreeMap::new();
        for entry in described.into_iter().flat_map(|resource| items(rd_kafka_ConfigResource_configs, resource)) {
            let name = text(rd_kafka_ConfigEntry_name(entry)).unwrap_or_default();
            config.insert(name, text(rd_kafka_ConfigEntry_value(entry)));
        }
        Ok(json!({ "config": config }))
    }
}

unsafe fn alter_config(client: Pointer, topic: &str, config: &TopicConfig) -> Outcome {
    unsafe {
        if has("rd_kafka_IncrementalAlterConfigs") {
            match alter_incrementally(client, topic, config) {
                // The broker is older than 2.3.
                Err(failure) if failure.is(RDKafkaErrorCode::UnsupportedFeature) => {}
                outcome => return outcome,
            }
        }
        let resource = new_resource(topic)?;
        for (name, value) in config {
            let (name, value) = (c_text(name)?, c_text(value)?);
            check_code(rd_kafka_ConfigResource_set_config(resource.0, name.as_ptr(), value.as_ptr()), null())?;
        }
        let result = call(client, |queue| rd_kafka_AlterConfigs(client, &resource.0, 1, DEFAULT_OPTIONS, queue))?;
        check_resources(&items(rd_kafka_AlterConfigs_result_resources, result.0))?;
        Ok(json!({}))
    }
}

unsafe fn alter_incrementally(client: Pointer, topic: &str, config: &TopicConfig) -> Outcome {
    unsafe {
        let resource = new_resource(topic)?;
        for (name, value) in config {
            let (name, value) = (c_text(name)?, c_text(value)?);
            let error = rd_kafka_ConfigResource_add_incremental_config(resource.0, name.as_ptr(), SET, value.as_ptr());
            let error = Owned(error, rd_kafka_error_destroy);
            check_error(error.0)?;
        }
        let result =
            call(client, |queue| rd_kafka_IncrementalAlterConfigs(client, &resource.0, 1, DEFAULT_OPTIONS, queue))?;
        check_resources(&items(rd_kafka_IncrementalAlterConfigs_result_resources, result.0))?;
        Ok(json!({ "incremental": true }))
    }
}

unsafe fn list_offsets(client: Pointer, partitions: &[Partition]) -> Outcome {
    let mut entries = BTreeMap::new();
    // These two offsets have the numbers of librdkafka's specs for the earliest and the latest.
    for (field, spec) in [("start", Offset::Beginning), ("end", Offset::End)] {
        let list = offsets::list_at(partitions, spec)?;
        unsafe {
            let result = call(client, |queue| rd_kafka_ListOffsets(client, list.ptr(), DEFAULT_OPTIONS, queue))?;
            for info in items(rd_kafka_ListOffsets_result_infos, result.0) {
                let Position { topic, partition, offset } =
                    position(rd_kafka_ListOffsetsResultInfo_topic_partition(info))?;
                let entry = json!({ "topic": topic, "partition": partition });
                entries.entry((topic, partition)).or_insert(entry)[field] = offset.into();
            }
        }
    }
    Ok(json!({ "offsets": Vec::from_iter(entries.values()) }))
}

unsafe fn delete_records(client: Pointer, starts: &[Position]) -> Outcome {
    let starts = offsets::list(starts)?;
    unsafe {
        let deletion = Owned(rd_kafka_DeleteRecords_new(starts.ptr()), rd_kafka_DeleteRecords_destroy);
        let result = call(client, |queue| rd_kafka_DeleteRecords(client, &deletion.0, 1, DEFAULT_OPTIONS, queue))?;
        positions(rd_kafka_DeleteRecords_result_offsets(result.0))?;
    }
    Ok(json!({}))
}
