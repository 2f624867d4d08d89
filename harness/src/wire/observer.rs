//! A small client of our own, which reads what a cluster really holds and seeds its topics.
//!
//! Every call retries what is retriable, such as a change of leader or a node that is down, up to a deadline.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::ops::Range;

use anyhow::Result;

use super::records::{Record, StoredRecord};
use super::trace::ApiVersions;
use crate::cluster::NodeId;
use crate::feature::Feature;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct TopicPartition {
    pub topic: String,
    pub partition: i32,
}

#[derive(Clone, Debug)]
pub struct TopicSpec {
    pub name: String,
    pub partitions: i32,
    pub replicas: i16,
    pub config: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PartitionState {
    pub partition: i32,
    pub leader: Option<NodeId>,
    pub replicas: Vec<NodeId>,
    pub in_sync: Vec<NodeId>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GroupState {
    /// The broker's word, such as `Stable`, `PreparingRebalance`, `Reconciling`, `Empty` or `Dead`.
    pub state: String,
    pub assignor: String,
    /// The group uses the protocol of KIP-848.
    pub consumer_protocol: bool,
    pub members: Vec<GroupMember>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GroupMember {
    pub member_id: String,
    pub client_id: String,
    pub instance_id: Option<String>,
    pub partitions: Vec<TopicPartition>,
}

/// Cheap to clone, and safe to use from many cells at once.
#[derive(Clone)]
pub struct Observer {}

impl Observer {
    /// An observer that knows no node yet.
    pub fn new() -> Self {
        todo!()
    }

    /// Where a node's plaintext listener really is, past the tap; `None` while it is down or paused.
    pub fn route(&self, _node: NodeId, _address: Option<SocketAddr>) {
        todo!()
    }

    /// One attempt, without retries: the nodes that this node lists as alive.
    pub async fn probe(&self, _node: NodeId) -> Result<Vec<NodeId>> {
        todo!()
    }

    pub async fn api_versions(&self) -> Result<ApiVersions> {
        todo!()
    }

    /// Which of these the cluster lacks, from its API versions and from the format in which it stores `probe_topic`.
    pub async fn lacks(&self, _features: &BTreeSet<Feature>, _probe_topic: &str) -> Result<BTreeSet<Feature>> {
        todo!()
    }

    /// By CreateTopics, which 0.10.0 lacks.
    pub async fn create_topics(&self, _topics: &[TopicSpec]) -> Result<()> {
        todo!()
    }

    /// Waits until every running node knows this many partitions, and each leader takes requests.
    pub async fn await_topic(&self, _topic: &str, _partitions: i32) -> Result<()> {
        todo!()
    }

    pub async fn partitions(&self, _topic: &str) -> Result<Vec<PartitionState>> {
        todo!()
    }

    pub async fn add_partitions(&self, _topic: &str, _total: i32) -> Result<()> {
        todo!()
    }

    /// Changes these settings of a live topic, and keeps its others.
    pub async fn alter_topic(&self, _topic: &str, _config: &BTreeMap<String, String>) -> Result<()> {
        todo!()
    }

    /// The value in force, or `None` where the broker cannot be asked.
    pub async fn topic_setting(&self, _topic: &str, _name: &str) -> Result<Option<String>> {
        todo!()
    }

    pub async fn delete_records(&self, _at: &TopicPartition, _before: i64) -> Result<()> {
        todo!()
    }

    /// Appends with `acks=all`, in batches that fit the default limit, and returns each record's offset.
    pub async fn append(&self, _to: &TopicPartition, _records: &[Record]) -> Result<Vec<i64>> {
        todo!()
    }

    /// Appends in one transaction, commits or aborts it, and waits for its markers. Returns the offsets.
    pub async fn transact(
        &self,
        _id: &str,
        _writes: &[(TopicPartition, Vec<Record>)],
        _commit: bool,
    ) -> Result<Vec<Vec<i64>>> {
        todo!()
    }

    /// From the log's start to its high watermark.
    pub async fn offsets(&self, _of: &TopicPartition) -> Result<Range<i64>> {
        todo!()
    }

    /// All that the log holds from this offset (or its start, if later) to the high watermark, markers included.
    pub async fn read(&self, _of: &TopicPartition, _from: i64) -> Result<Vec<StoredRecord>> {
        todo!()
    }

    /// The group's coordinator, once it has loaded and answers for the group.
    pub async fn coordinator(&self, _group: &str) -> Result<NodeId> {
        todo!()
    }

    /// A classic group or one of KIP-848. One that does not exist is `Dead`.
    pub async fn group(&self, _group: &str) -> Result<GroupState> {
        todo!()
    }

    /// Partitions with no commit are left out.
    pub async fn committed(&self, _group: &str, _of: &[TopicPartition]) -> Result<BTreeMap<TopicPartition, i64>> {
        todo!()
    }

    /// Commits for a group that has no members.
    pub async fn commit(&self, _group: &str, _offsets: &BTreeMap<TopicPartition, i64>) -> Result<()> {
        todo!()
    }

    /// Removes a static member, as the admin API does.
    pub async fn remove_member(&self, _group: &str, _instance_id: &str) -> Result<()> {
        todo!()
    }
}
