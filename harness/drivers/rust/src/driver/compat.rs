//! Everything in which the crate's releases differ. The harness turns on the `before-*` features that apply.
#![allow(unexpected_cfgs, reason = "kmatrix itself has none of these features")]

use rdkafka::TopicPartitionList;
use rdkafka::admin::AdminClient;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::{ConsumerContext, Rebalance};
use rdkafka::error::{KafkaError, KafkaResult};
use rdkafka::message::{BorrowedHeaders, Headers, OwnedHeaders};
use rdkafka::producer::future_producer::OwnedDeliveryResult;
use rdkafka::producer::{FutureProducer, Producer};
use rdkafka::util::Timeout;

use super::context::Context;
use super::protocol::{Digest, Failure, digest};

pub const TOKEN_CALLBACK: bool = cfg!(not(feature = "before-0-29"));
pub const DELETE_RECORDS: bool = cfg!(not(feature = "before-0-37"));

impl rdkafka::ClientContext for Context {
    #[cfg(not(feature = "before-0-29"))]
    const ENABLE_REFRESH_OAUTH_TOKEN: bool = true;

    #[cfg(not(feature = "before-0-29"))]
    fn generate_oauth_token(&self, _: Option<&str>) -> Result<rdkafka::client::OAuthToken, Box<dyn std::error::Error>> {
        let sasl = self.sasl.clone().ok_or("the driver was given no credentials")?;
        Ok(rdkafka::client::OAuthToken {
            token: sasl.token.ok_or("the driver was given no token")?,
            principal_name: sasl.username.unwrap_or_default(),
            lifetime_ms: sasl.token_expires_ms.ok_or("the driver was given no expiry for the token")?,
        })
    }

    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        self.logged(level, facility, message);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        self.called_back_with(error, reason);
    }
}

#[cfg(not(feature = "before-0-37"))]
impl ConsumerContext for Context {
    fn pre_rebalance(&self, _: &rdkafka::consumer::BaseConsumer<Self>, rebalance: &Rebalance<'_>) {
        self.rebalancing(rebalance);
    }

    fn commit_callback(&self, result: KafkaResult<()>, _: &TopicPartitionList) {
        self.committed(result);
    }
}

#[cfg(feature = "before-0-37")]
impl ConsumerContext for Context {
    fn pre_rebalance(&self, rebalance: &Rebalance<'_>) {
        self.rebalancing(rebalance);
    }

    fn commit_callback(&self, result: KafkaResult<()>, _: &TopicPartitionList) {
        self.committed(result);
    }
}

#[cfg(not(feature = "before-0-29"))]
pub fn with_header(headers: OwnedHeaders, key: &str, value: Option<&[u8]>) -> Result<OwnedHeaders, Failure> {
    Ok(headers.insert(rdkafka::message::Header { key, value }))
}

#[cfg(feature = "before-0-29")]
pub fn with_header(headers: OwnedHeaders, key: &str, value: Option<&[u8]>) -> Result<OwnedHeaders, Failure> {
    let value = value.ok_or_else(|| Failure::unsupported("this release of rdkafka cannot send a null header"))?;
    Ok(headers.add(key, value))
}

#[cfg(not(feature = "before-0-29"))]
pub fn digests(headers: &BorrowedHeaders) -> Vec<(String, Digest)> {
    headers.iter().map(|header| (header.key.to_owned(), digest(header.value))).collect()
}

#[cfg(feature = "before-0-29")]
pub fn digests(headers: &BorrowedHeaders) -> Vec<(String, Digest)> {
    let all = (0..headers.count()).filter_map(|index| headers.get(index));
    all.map(|(key, value)| (key.to_owned(), digest(Some(value)))).collect()
}

/// The partition and offset of a delivered record.
pub fn placement(delivery: OwnedDeliveryResult) -> Result<(i32, i64), KafkaError> {
    #[cfg(not(feature = "before-0-38"))]
    let delivery = delivery.map(|delivery| (delivery.partition, delivery.offset));
    delivery.map_err(|(error, _)| error)
}

/// The returned list holds the error of each partition.
#[cfg(not(feature = "before-0-37"))]
pub async fn delete_records(
    admin: &AdminClient<Context>,
    starts: &TopicPartitionList,
) -> Result<TopicPartitionList, Failure> {
    Ok(admin.delete_records(starts, &rdkafka::admin::AdminOptions::new()).await?)
}

#[cfg(feature = "before-0-37")]
pub async fn delete_records(_: &AdminClient<Context>, _: &TopicPartitionList) -> Result<TopicPartitionList, Failure> {
    Err(Failure::unsupported("this release of rdkafka cannot delete records"))
}

#[cfg(not(feature = "before-0-29"))]
pub fn flush(producer: &FutureProducer<Context>) -> KafkaResult<()> {
    producer.flush(Timeout::Never)
}

#[cfg(feature = "before-0-29")]
pub fn flush(producer: &FutureProducer<Context>) -> KafkaResult<()> {
    producer.flush(Timeout::Never);
    Ok(())
}
