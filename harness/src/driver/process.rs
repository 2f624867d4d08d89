//! One driver process, which hosts the clients of many cells.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;

use super::protocol::{ClientError, Event, Hello, Reply, Request};
use crate::machine::Machine;
use crate::supply::Installed;

/// Why a driver can no longer be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Retired {
    #[error("the client's process ended ({0})")]
    Exited(String),
    #[error("the client's process stopped answering")]
    Unresponsive,
    #[error("the client's process flooded its output")]
    Flooded,
    /// The driver's fault, not the library's.
    #[error("the driver broke the protocol: {0}")]
    Protocol(String),
    #[error("the harness ended the client's process")]
    Killed,
}

#[derive(Clone, Debug)]
pub enum CallError {
    Refused(ClientError),
    Retired(Retired),
}

/// Dropping it kills the process.
pub struct Driver {}

impl Driver {
    /// Starts it with these further variables, reads its hello, and checks the version that it loaded.
    pub async fn start(
        _machine: &Arc<Machine>,
        _installed: &Installed,
        _env: &[(String, String)],
    ) -> Result<Arc<Self>> {
        todo!()
    }

    pub fn hello(&self) -> &Hello {
        todo!()
    }

    /// Makes the host's loopback ports in `bootstrap` reachable for a driver that runs in an image.
    pub async fn reach(&self, _bootstrap: &str) -> Result<()> {
        todo!()
    }

    /// Hands this client's events to `sink`, in order, each before any reply that the driver wrote after it.
    pub fn listen(&self, _client: &str, _sink: Box<dyn FnMut(Event) + Send>) {
        todo!()
    }

    pub fn forget(&self, _client: &str) {
        todo!()
    }

    /// Has no deadline of its own, and can be cancelled.
    pub async fn call(&self, _client: &str, _request: Request) -> Result<Reply, CallError> {
        todo!()
    }

    pub fn retired(&self) -> Option<Retired> {
        todo!()
    }

    /// Standard error, and log events that name no client, since then. Capped.
    pub fn log_since(&self, _since: Instant) -> Vec<(Instant, String)> {
        todo!()
    }

    /// The processor time that it has used, where that can be measured.
    pub fn cpu_time(&self) -> Option<std::time::Duration> {
        todo!()
    }

    pub async fn kill(&self) {
        todo!()
    }

    /// Stops or continues the whole process. While frozen it is not retired for silence.
    pub async fn freeze(&self, _frozen: bool) -> Result<()> {
        todo!()
    }
}
