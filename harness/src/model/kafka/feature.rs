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
    Enqueue,
    Flush,
    Threads,
    TransactionalOffsets,
    Iterator,
    Batch,
    Handler,
    ZeroTimeout,
    Pace,
    HandlerFailure,
    ManualAssignment,
    AssignedCommits,
    Pattern,
    PatternDiscovery,
    StartOffset,
    CommitPosition,
    CommitAsync,
    SeekByTime,
    ReportOffsets,
    SendMany,
    KeyedOnly,
    CollectGarbage,
    Admin,
    CreateTopic,
    ListTopics,
    DescribeTopic,
    DeleteTopic,
    DescribeConfig,
    AlterConfig,
    ListGroups,
    DescribeGroup,
    ListGroupOffsets,
    AlterGroupOffsets,
    ListOffsets,
    Acls,
    /// The broker creates a topic when a client first asks for it.
    AutoCreation,
    /// The broker can be told to move a partition to another node.
    Reassignment,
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
            Self::Enqueue => "way to send without waiting",
            Self::Flush => "flush",
            Self::Threads => "way to share a producer among threads",
            Self::TransactionalOffsets => "way to commit offsets in a transaction",
            Self::Iterator => "way to read one record at a time",
            Self::Batch => "way to read records in batches",
            Self::Handler => "way to read through a handler",
            Self::ZeroTimeout => "poll with a timeout of 0",
            Self::Pace => "way to read at a set pace",
            Self::HandlerFailure => "way for a handler to fail",
            Self::ManualAssignment => "way to read without a group",
            Self::AssignedCommits => "way to commit for a group without joining it",
            Self::Pattern => "pattern subscription",
            Self::PatternDiscovery => "way to find new topics that fit a pattern",
            Self::StartOffset => "way to seek before the first record",
            Self::CommitPosition => "commit without offsets",
            Self::CommitAsync => "asynchronous commit",
            Self::SeekByTime => "way to find an offset by time",
            Self::ReportOffsets => "way for a consumer to tell its offsets",
            Self::SendMany => "driver that sends in bulk",
            Self::KeyedOnly => "driver that reads without reporting each record",
            Self::CollectGarbage => "driver that collects its garbage when asked",
            Self::Admin => "admin client",
            Self::CreateTopic => "call to create a topic",
            Self::ListTopics => "call to list topics",
            Self::DescribeTopic => "call to describe a topic",
            Self::DeleteTopic => "call to delete a topic",
            Self::DescribeConfig => "call to describe a topic's config",
            Self::AlterConfig => "call to alter a topic's config",
            Self::ListGroups => "call to list groups",
            Self::DescribeGroup => "call to describe a group",
            Self::ListGroupOffsets => "call to list a group's offsets",
            Self::AlterGroupOffsets => "call to alter a group's offsets",
            Self::ListOffsets => "call to list a partition's offsets",
            Self::Acls => "calls for ACLs",
            Self::AutoCreation => "automatic creation of topics",
            Self::Reassignment => "API to move a partition",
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
