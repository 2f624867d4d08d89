//! What the checks keep of a record.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::records::Record;
use crate::model::client::protocol::Digest;

pub type Headers = Vec<(String, Option<Digest>)>;

/// A record without its payload.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RecordContent {
    /// Of key and value together. Wider than the digests, which would collide among a million records.
    pub identity: u64,
    pub key: Option<Digest>,
    pub value: Option<Digest>,
    pub headers: Headers,
    pub timestamp: Option<i64>,
}

impl RecordContent {
    pub fn of(record: &Record) -> Self {
        let digest = |bytes: &Option<bytes::Bytes>| bytes.as_deref().map(Digest::of);
        let (key, value) = (digest(&record.key), digest(&record.value));
        let mut identity = DefaultHasher::new();
        // Records differ in their first bytes; the digests cover the rest.
        let heads =
            [&record.key, &record.value].map(|bytes| bytes.as_deref().map(|bytes| &bytes[..bytes.len().min(64)]));
        (key, value, heads).hash(&mut identity);
        let headers = record.headers.iter().map(|(name, value)| (name.clone(), digest(value))).collect();
        Self { identity: identity.finish(), key, value, headers, timestamp: record.timestamp }
    }
}
