//! Several records from one call.

use std::ptr::{null, null_mut};
use std::time::Duration;

use rdkafka::client::Client;
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::types::{RDKafkaMessage, RDKafkaRespErr};

use super::super::context::Context;
use super::super::handle::Polled;
use super::super::protocol::{Digest, Record, digest};
use super::functions::*;
use super::{Owned, slice, text};

const NO_ERROR: RDKafkaRespErr = RDKafkaRespErr::RD_KAFKA_RESP_ERR_NO_ERROR;

pub fn consume_batch(consumer: &Client<Context>, timeout: Duration, most: usize) -> Vec<Polled> {
    let mut messages = vec![null_mut(); most];
    // SAFETY: a consumer with a group has a queue, `messages` has room for `most`, and each is read before it is freed.
    unsafe {
        let queue = Owned(rd_kafka_queue_get_consumer(consumer.native_ptr().cast()), rd_kafka_queue_destroy);
        let count = rd_kafka_consume_batch_queue(queue.0, timeout.as_millis() as i32, messages.as_mut_ptr(), most);
        let Ok(count) = usize::try_from(count) else {
            return vec![Err(KafkaError::MessageConsumption(RDKafkaErrorCode::Fail))];
        };
        let owned = messages[..count].iter().map(|&message| Owned(message, rd_kafka_message_destroy));
        owned.map(|message| read(message.0.cast())).collect()
    }
}

unsafe fn read(pointer: *const RDKafkaMessage) -> Polled {
    unsafe {
        let message = &*pointer;
        match message.err {
            NO_ERROR => Ok(Some(Record {
                topic: text(rd_kafka_topic_name(message.rkt.cast())).unwrap_or_default(),
                partition: message.partition,
                offset: message.offset,
                key: digest(slice(message.key.cast(), message.key_len)),
                value: digest(slice(message.payload.cast(), message.len)),
                timestamp: Some(rd_kafka_message_timestamp(pointer, &mut 0)).filter(|&time| time != -1),
                headers: headers(pointer),
            })),
            RDKafkaRespErr::RD_KAFKA_RESP_ERR__PARTITION_EOF => Err(KafkaError::PartitionEOF(message.partition)),
            code => Err(KafkaError::MessageConsumption(code.into())),
        }
    }
}

unsafe fn headers(message: *const RDKafkaMessage) -> Vec<(String, Digest)> {
    let mut digests = Vec::new();
    let (mut headers, mut name, mut value, mut size) = (null_mut(), null(), null(), 0);
    unsafe {
        if rd_kafka_message_headers(message, &mut headers) == NO_ERROR {
            while rd_kafka_header_get_all(headers, digests.len(), &mut name, &mut value, &mut size) == NO_ERROR {
                digests.push((text(name).unwrap_or_default(), digest(slice(value, size))));
            }
        }
    }
    digests
}
