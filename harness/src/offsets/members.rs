//! Counts a group's members through librdkafka's admin API, which the rdkafka crate does not wrap.
//!
//! The crate's own listing of groups asks every broker, and misses groups of the consumer protocol.

use std::ffi::CString;
use std::time::Duration;

use anyhow::{Result, ensure};
use rdkafka::ClientContext;
use rdkafka::bindings as sys;
use rdkafka::client::Client;
use rdkafka::error::RDKafkaErrorCode;

pub fn count(client: &Client<impl ClientContext>, group: &str, timeout: Duration) -> Result<usize> {
    let name = CString::new(group)?;
    let milliseconds = i32::try_from(timeout.as_millis())?;
    // SAFETY: the client outlives the block, librdkafka copies the name, and the event is read before it is destroyed.
    unsafe {
        let queue = sys::rd_kafka_queue_new(client.native_ptr());
        sys::rd_kafka_DescribeConsumerGroups(client.native_ptr(), &mut name.as_ptr(), 1, std::ptr::null(), queue);
        let event = sys::rd_kafka_queue_poll(queue, milliseconds);
        let members = read(event);
        if !event.is_null() {
            sys::rd_kafka_event_destroy(event);
        }
        sys::rd_kafka_queue_destroy(queue);
        members
    }
}

/// # Safety
/// The event is null or alive.
unsafe fn read(event: *mut sys::rd_kafka_event_t) -> Result<usize> {
    ensure!(!event.is_null(), "its coordinator did not answer in time");
    // SAFETY: each pointer belongs to the event, and is checked before it is followed.
    unsafe {
        let code = RDKafkaErrorCode::from(sys::rd_kafka_event_error(event));
        let result = sys::rd_kafka_event_DescribeConsumerGroups_result(event);
        ensure!(code == RDKafkaErrorCode::NoError && !result.is_null(), "{code}");
        let mut described = 0;
        let groups = sys::rd_kafka_DescribeConsumerGroups_result_groups(result, &mut described);
        ensure!(described == 1, "the broker did not describe it");
        let error = sys::rd_kafka_ConsumerGroupDescription_error(*groups);
        if error.is_null() {
            return Ok(sys::rd_kafka_ConsumerGroupDescription_member_count(*groups));
        }
        let code = RDKafkaErrorCode::from(sys::rd_kafka_error_code(error));
        ensure!(code == RDKafkaErrorCode::GroupIdNotFound, "{code}");
        Ok(0)
    }
}
