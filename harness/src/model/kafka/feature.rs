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

impl Feature {
    /// Completes "this broker has no ...".
    pub fn in_words(self) -> String {
        let words = match self {
            Self::Produce => "producer",
            Self::Consume => "group consumer",
            Self::Gzip | Self::Snappy | Self::Lz4 | Self::Zstd => return format!("{self} compression"),
            Self::Headers => "record headers",
            Self::Timestamps => "record timestamps",
            Self::Idempotence => "idempotent writes",
            Self::Transactions => "transactions",
            Self::ReadCommitted => "read-committed isolation",
            Self::StaticMembership => "static group membership",
            Self::Cooperative => "cooperative rebalancing",
            Self::ConsumerProtocol => "KIP-848 group protocol",
            Self::Assignment => "way to tell a member its partitions",
            Self::Seek => "way to seek in a group",
            Self::Stall => "way to stop polling",
            Self::Pause => "way to pause partitions",
            Self::OldMessageFormat => "way to store the message format of 0.10",
            Self::DeleteRecords => "way to delete records",
            Self::AddPartitions => "API to add partitions",
            Self::Tls => "TLS",
            Self::Mtls => "client certificates",
            Self::EncryptedKey => "way to read an encrypted key",
            Self::SaslPlain | Self::SaslScram256 | Self::SaslScram512 | Self::SaslOauthbearer | Self::SaslGssapi => {
                return format!("{self} login");
            }
        };
        words.to_owned()
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
