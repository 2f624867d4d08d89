//! The driver's replies and events.

use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use serde::Serialize;
use serde_json::{Value, json};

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

    pub fn is(&self, code: RDKafkaErrorCode) -> bool {
        self.class == format!("{code:?}")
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

impl From<RDKafkaErrorCode> for Failure {
    fn from(code: RDKafkaErrorCode) -> Self {
        Self::client(code, code.to_string())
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
