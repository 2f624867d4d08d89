//! YAML files as typed values, with errors that point at the user's line.

pub mod scenario;
pub mod units;

/// Bad input. The command exits 2.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct InputError {
    pub message: String,
}

impl InputError {
    /// Bad input that has no place in a file, such as a flag.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into() }
    }
}
