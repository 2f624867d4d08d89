//! What a scenario can require, and what a broker or a library can have.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Feature {
    Produce,
    Consume,
    Gzip,
    Snappy,
    Lz4,
    Zstd,
    Headers,
    Timestamps,
    Idempotence,
    Transactions,
    ReadCommitted,
    StaticMembership,
    Cooperative,
    ConsumerProtocol,
    Assignment,
    Seek,
    Stall,
    Pause,
    /// The broker can store a topic in the message format of 0.10.
    OldMessageFormat,
    /// The broker can be told to move the start of a log.
    DeleteRecords,
    /// The broker can be told to add partitions to a topic.
    AddPartitions,
    Tls,
    Mtls,
    EncryptedKey,
    SaslPlain,
    #[serde(rename = "sasl-scram-256")]
    SaslScram256,
    #[serde(rename = "sasl-scram-512")]
    SaslScram512,
    SaslOauthbearer,
    SaslGssapi,
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
