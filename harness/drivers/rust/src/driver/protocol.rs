//! The messages, and the bytes that a recipe stands for.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rdkafka::error::KafkaError;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::Digest as _;

#[derive(Deserialize)]
pub struct Request {
    pub id: u64,
    #[serde(default)]
    pub client: String,
    #[serde(flatten)]
    pub op: Op,
}

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub enum Op {
    Producer(Box<Connection>),
    Send {
        topic: String,
        records: Vec<Recipe>,
    },
    Begin,
    End {
        commit: bool,
    },
    Consumer(Box<Subscription>),
    Commit {
        offsets: Vec<Position>,
    },
    Seek(Position),
    Stall {
        ms: u64,
        #[serde(default)]
        pause: bool,
    },
    Close,
    Ping,
    #[serde(other)]
    Unknown,
}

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
    pub topics: Vec<String>,
    #[serde(default)]
    pub commit_each_poll: bool,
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

/// A length and a CRC-32, or null.
pub type Digest = Option<(usize, u32)>;

pub fn digest(bytes: Option<&[u8]>) -> Digest {
    bytes.map(|bytes| (bytes.len(), crc32fast::hash(bytes)))
}

#[derive(Serialize)]
pub struct Record {
    pub topic: String,
    pub partition: i32,
    pub offset: i64,
    pub key: Digest,
    pub value: Digest,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timestamp: Option<i64>,
    pub headers: Vec<(String, Digest)>,
}

#[derive(Serialize)]
pub struct Failure {
    kind: &'static str,
    class: String,
    pub message: String,
}

impl Failure {
    pub fn client(class: impl std::fmt::Debug, message: impl Into<String>) -> Self {
        Self { kind: "client", class: format!("{class:?}"), message: message.into() }
    }

    pub fn unsupported(message: impl Into<String>) -> Self {
        Self { kind: "unsupported", class: String::new(), message: message.into() }
    }

    pub fn driver(message: impl Into<String>) -> Self {
        Self { kind: "driver", class: String::new(), message: message.into() }
    }
}

impl From<KafkaError> for Failure {
    fn from(error: KafkaError) -> Self {
        match &error {
            // Its own text ends with the value, which may be a secret.
            KafkaError::ClientConfig(_, reason, ..) if lacks_the_property(reason) => Self::unsupported(reason),
            KafkaError::ClientConfig(code, reason, ..) => Self::client(code, reason),
            KafkaError::Transaction(cause) => Self::client(cause.code(), error.to_string()),
            _ => match error.rdkafka_error_code() {
                Some(code) => Self::client(code, error.to_string()),
                None => Self::client(format_args!("KafkaError"), error.to_string()),
            },
        }
    }
}

/// Whether librdkafka refused a property as such. A refused value is the application's error.
fn lacks_the_property(reason: &str) -> bool {
    reason.contains("No such configuration property") || reason.contains("not supported in this build")
}

pub type Outcome = Result<Value, Failure>;

pub fn done<T>(result: Result<T, KafkaError>) -> Outcome {
    result.map(|_| json!({})).map_err(Failure::from)
}

pub fn reply(id: u64, outcome: Outcome) {
    emit(&match outcome {
        Ok(body) => json!({ "id": id, "ok": body }),
        Err(failure) => json!({ "id": id, "error": failure }),
    });
}

pub fn emit(message: &impl Serialize) {
    let written = serde_json::to_vec(message).map_err(std::io::Error::from).and_then(|mut line| {
        line.push(b'\n');
        std::io::stdout().lock().write_all(&line)
    });
    if written.is_err() {
        super::exit(1);
    }
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
