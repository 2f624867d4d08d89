//! The harness's requests, and the bytes that a recipe stands for.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::Mutex;

use serde::Deserialize;
use serde_json::Value;
use sha2::Digest as _;

use super::protocol::locked;

#[derive(Deserialize)]
pub struct Request {
    pub id: u64,
    #[serde(default)]
    pub client: String,
    #[serde(flatten)]
    pub op: Op,
}

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "kebab-case")]
pub enum Op {
    Producer(Box<Connection>),
    Send {
        topic: String,
        records: Vec<Recipe>,
        threads: Option<NonZeroUsize>,
    },
    SendMany {
        topic: String,
        key: Option<Blob>,
        value: Blob,
        count: usize,
    },
    Enqueue {
        topic: String,
        records: Vec<Recipe>,
    },
    Flush,
    Begin,
    SendOffsets {
        consumer: String,
        offsets: Vec<Position>,
    },
    End {
        commit: bool,
    },
    Consumer(Box<Subscription>),
    Commit {
        offsets: Vec<Position>,
    },
    CommitPosition,
    CommitAsync,
    Settle,
    ReportOffsets {
        partitions: Vec<Partition>,
    },
    Seek(Position),
    SeekByTime {
        topic: String,
        partition: i32,
        timestamp: i64,
    },
    Stall {
        ms: u64,
        #[serde(default)]
        pause: bool,
    },
    Admin(Box<Connection>),
    CreateTopic {
        topic: String,
        partitions: i32,
        replicas: i32,
        #[serde(default)]
        config: TopicConfig,
    },
    ListTopics,
    DescribeTopic {
        topic: String,
    },
    AddPartitions {
        topic: String,
        total: usize,
    },
    DeleteTopic {
        topic: String,
    },
    DescribeConfig {
        topic: String,
    },
    AlterConfig {
        topic: String,
        config: TopicConfig,
    },
    ListGroups,
    DescribeGroup {
        group: String,
    },
    ListGroupOffsets {
        group: String,
        partitions: Vec<Partition>,
    },
    AlterGroupOffsets {
        group: String,
        offsets: Vec<Position>,
    },
    ListOffsets {
        partitions: Vec<Partition>,
    },
    DeleteRecords {
        offsets: Vec<Position>,
    },
    CreateAcl {
        topic: String,
        principal: String,
    },
    DescribeAcls {
        topic: String,
    },
    DeleteAcl {
        topic: String,
        principal: String,
    },
    Close,
    Ping,
    CollectGarbage,
    #[serde(other)]
    Unknown,
}

pub type TopicConfig = BTreeMap<String, String>;

#[derive(Deserialize)]
pub struct Connection {
    pub bootstrap: String,
    #[serde(default)]
    pub settings: BTreeMap<String, Value>,
    pub security: Option<Security>,
    pub api: Option<String>,
}

#[derive(Deserialize)]
pub struct Subscription {
    #[serde(flatten)]
    pub connection: Connection,
    pub group: String,
    #[serde(default)]
    pub topics: Vec<String>,
    #[serde(default)]
    pub commit_each_poll: bool,
    #[serde(default)]
    pub keyed_only: bool,
    pub style: Option<Style>,
    pub pace_ms: Option<u64>,
    #[serde(default)]
    pub assign: Vec<Partition>,
    pub pattern: Option<String>,
    #[serde(default)]
    pub start_at: Vec<Position>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Style {
    Iterator,
    Batch,
    Handler,
    ZeroTimeout,
}

#[derive(Deserialize)]
pub struct Security {
    pub tls: Option<Tls>,
    pub sasl: Option<Sasl>,
}

#[derive(Deserialize)]
pub struct Tls {
    pub ca: Option<String>,
    pub cert: Option<String>,
    pub key: Option<String>,
    pub key_password: Option<String>,
}

#[derive(Clone, Deserialize)]
pub struct Sasl {
    pub mechanism: String,
    pub username: Option<String>,
    pub password: Option<String>,
    pub token: Option<String>,
    pub token_expires_ms: Option<i64>,
    pub keytab: Option<String>,
    pub service: Option<String>,
}

#[derive(Deserialize)]
pub struct Partition {
    pub topic: String,
    pub partition: i32,
}

#[derive(Clone, Deserialize)]
pub struct Position {
    pub topic: String,
    pub partition: i32,
    pub offset: i64,
}

#[derive(Deserialize)]
pub struct Recipe {
    pub partition: Option<i32>,
    pub key: Option<Blob>,
    pub value: Option<Blob>,
    #[serde(default)]
    pub headers: Vec<(String, Option<Blob>)>,
    pub timestamp: Option<i64>,
}

#[derive(Deserialize)]
pub struct Blob {
    text: String,
    size: Option<usize>,
    seed: Option<usize>,
}

impl Blob {
    pub fn bytes(&self) -> Vec<u8> {
        static NOISE: Mutex<Vec<u8>> = Mutex::new(Vec::new());
        let mut bytes = self.text.clone().into_bytes();
        let size = self.size.unwrap_or(bytes.len());
        if let Some(seed) = self.seed {
            let mut noise = locked(&NOISE);
            for block in noise.len() / 32..(seed + size).div_ceil(32) {
                noise.extend_from_slice(&sha2::Sha256::digest(block.to_string()));
            }
            bytes.extend_from_slice(&noise[seed..seed + size]);
        } else if !bytes.is_empty() {
            bytes = bytes.repeat(size.div_ceil(bytes.len()));
        }
        bytes.truncate(size);
        bytes
    }
}
