//! How any admin call is made, and its result read.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use rdkafka::error::RDKafkaErrorCode;
use rdkafka::types::{RDKafkaRespErr, RDKafkaTopicPartitionList};

use super::super::protocol::Failure;
use super::super::request::Position;
use super::functions::*;
use super::{Owned, slice, text};

pub const DEFAULT_OPTIONS: Pointer = null_mut();
/// `RD_KAFKA_RESOURCE_TOPIC`.
pub const TOPIC: c_int = 2;

/// The public fields of `rd_kafka_topic_partition_t`, a type that not every release of the crate names.
#[repr(C)]
struct Element {
    topic: Text,
    partition: i32,
    offset: i64,
    metadata: *const c_void,
    metadata_size: usize,
    opaque: *const c_void,
    error: RDKafkaRespErr,
}

/// Lets `start` begin a call that answers on the given queue, and waits for the event that is its result.
pub unsafe fn call(client: Pointer, start: impl FnOnce(Pointer)) -> Result<Owned, Failure> {
    unsafe {
        let queue = Owned(rd_kafka_queue_new(client), rd_kafka_queue_destroy);
        start(queue.0);
        let mut event = null_mut::<c_void>();
        while event.is_null() {
            event = rd_kafka_queue_poll(queue.0, -1);
        }
        let event = Owned(event, rd_kafka_event_destroy);
        check_code(rd_kafka_event_error(event.0), rd_kafka_event_error_string(event.0))?;
        Ok(event)
    }
}

pub unsafe fn check_code(code: RDKafkaRespErr, reason: Text) -> Result<(), Failure> {
    match RDKafkaErrorCode::from(code) {
        RDKafkaErrorCode::NoError => Ok(()),
        code => Err(unsafe { text(reason) }.map_or_else(|| code.into(), |reason| Failure::client(code, reason))),
    }
}

/// Checks an `rd_kafka_error_t`, which is null on success.
pub unsafe fn check_error(error: Pointer) -> Result<(), Failure> {
    if error.is_null() {
        Ok(())
    } else {
        unsafe { check_code(rd_kafka_error_code(error), rd_kafka_error_string(error)) }
    }
}

/// Reads an `rd_kafka_topic_partition_t`, or its error.
pub unsafe fn position(element: *const c_void) -> Result<Position, Failure> {
    unsafe {
        let element = &*element.cast::<Element>();
        check_code(element.error, std::ptr::null())?;
        let topic = text(element.topic).unwrap_or_default();
        Ok(Position { topic, partition: element.partition, offset: element.offset })
    }
}

pub unsafe fn positions(list: *const RDKafkaTopicPartitionList) -> Result<Vec<Position>, Failure> {
    unsafe {
        let elements = list.as_ref().and_then(|list| slice(list.elems, list.cnt as usize)).unwrap_or_default();
        elements.iter().map(|element| position(std::ptr::from_ref(element).cast())).collect()
    }
}
