//! Records, as clients send them and as brokers store them.

use bytes::Bytes;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Codec {
    #[default]
    None,
    Gzip,
    Snappy,
    Lz4,
    Zstd,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record {
    pub key: Option<Bytes>,
    pub value: Option<Bytes>,
    /// In order; names may repeat.
    pub headers: Vec<(String, Option<Bytes>)>,
    /// Absent where the format has none, or it is -1.
    pub timestamp: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StoredRecord {
    pub offset: i64,
    pub record: Record,
    pub magic: i8,
    pub codec: Codec,
    pub log_append_time: bool,
    pub producer_id: Option<i64>,
    pub standing: TransactionState,
}

/// Where a stored record stands with respect to transactions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TransactionState {
    /// Written outside any transaction.
    #[default]
    Plain,
    Committed,
    Aborted,
    /// The record's transaction has no marker yet.
    Open,
    /// A commit or abort marker, which no application should see.
    Marker,
}
