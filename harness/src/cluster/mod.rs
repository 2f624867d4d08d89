//! Real brokers: one recipe for every release, started on either runtime.

pub mod releases;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;

use crate::machine::Machine;
use crate::security::SecurityMode;
use crate::version::Version;
use crate::wire::observer::{Observer, TopicSpec};
use crate::wire::tap::Tap;

/// Nodes are numbered from 1.
pub type NodeId = i32;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ClusterSpec {
    pub version: Version,
    pub nodes: u8,
    pub metadata: Metadata,
    /// The user's broker settings, which win over the recipe's.
    pub properties: BTreeMap<String, String>,
    /// One listener for each.
    pub security: BTreeSet<SecurityMode>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize, schemars::JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Metadata {
    Zookeeper,
    Kraft,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum RuntimeChoice {
    #[default]
    Auto,
    Container,
    Process,
}

/// Starts clusters on one runtime.
pub struct Launcher {
    /// Kafka's stock JVM flags and default settings: the benchmark's baseline.
    pub stock: bool,
    /// Without it, clients reach the brokers through a tap that only forwards, or directly where they can.
    pub trace: bool,
}

impl Launcher {
    pub async fn choose(_machine: Arc<Machine>, _choice: RuntimeChoice) -> Result<Self> {
        todo!()
    }

    /// `container` or `process`.
    pub fn runtime(&self) -> &'static str {
        todo!()
    }

    /// Why this runtime, in a few words.
    pub fn reason(&self) -> &str {
        todo!()
    }

    /// Gets all that this release needs to start offline.
    pub async fn fetch(&self, _version: &Version) -> Result<()> {
        todo!()
    }

    /// Returns once a write and a coordinator look-up succeed. Dropping the future stops what it started.
    pub async fn start(&self, _spec: &ClusterSpec) -> Result<Cluster> {
        todo!()
    }
}

/// What a started cluster turned out to be.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct ClusterFacts {
    /// The version that the running broker said it was.
    pub reported_version: String,
    /// Broker settings that were changed from Kafka's defaults for speed or size, and that the user did not set.
    pub tuned: BTreeMap<String, String>,
    pub jvm_flags: Vec<String>,
    pub start_seconds: f64,
    /// The most resident memory of one broker so far, where it can be measured.
    pub peak_node_mib: Option<u64>,
}

/// One entry of a node's log, with the lines of its stack trace.
#[derive(Clone, Debug)]
pub struct LogEntry {
    pub node: NodeId,
    pub at: Instant,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NodeAction {
    /// SIGTERM, and wait for the exit.
    Stop,
    Kill,
    Pause,
    Resume,
    /// Start again with its data and its address, and wait until it answers.
    Start,
    /// The same, as another release.
    StartAs(Version),
}

/// A running cluster. Dropping it kills its nodes.
pub struct Cluster {}

impl Cluster {
    /// The addresses that clients are given, comma-separated.
    pub fn bootstrap(&self, _mode: SecurityMode) -> String {
        todo!()
    }

    pub fn observer(&self) -> &Observer {
        todo!()
    }

    pub fn tap(&self) -> &Tap {
        todo!()
    }

    pub async fn facts(&self) -> ClusterFacts {
        todo!()
    }

    /// Creates topics by whichever way the release has, and waits until every partition takes requests.
    pub async fn create_topics(&self, _topics: &[TopicSpec]) -> Result<()> {
        todo!()
    }

    pub async fn act(&self, _node: NodeId, _action: NodeAction) -> Result<()> {
        todo!()
    }

    /// What the nodes have logged since then. The logs are capped.
    pub fn log_since(&self, _since: Instant) -> Vec<LogEntry> {
        todo!()
    }

    /// The cause, if a node has ended without being asked to.
    pub async fn died(&self) -> Option<String> {
        todo!()
    }

    /// Kills the nodes, waits until they are gone, and removes their data.
    pub async fn shut_down(&self) {
        todo!()
    }
}
