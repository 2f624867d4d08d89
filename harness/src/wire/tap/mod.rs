//! The tap between clients and brokers. It forwards bytes untouched unless a fault is armed.

mod port;

use std::time::{Duration, Instant};

use anyhow::Result;

pub use port::TapPort;

use super::trace::Trace;
use crate::cluster::NodeId;

/// One cluster's tap.
#[derive(Clone)]
pub struct Tap {}

impl Tap {
    /// Without `trace` it only copies bytes.
    pub fn new(_trace: bool) -> Self {
        Self {}
    }

    /// Takes a loopback port for one listener of a node, and keeps it until the result is dropped.
    pub fn bind(&self, _node: NodeId) -> Result<TapPort> {
        TapPort::bind()
    }

    /// Traces the clients whose ids start with `prefix`, with times since `began`, until the result is dropped.
    pub fn watch(&self, _prefix: &str, _began: Instant) -> Watch {
        Watch {}
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub effect: Effect,
    /// Only requests of this API.
    pub api: Option<i16>,
    /// Only this client.
    pub client_id: Option<String>,
    /// Disarm after firing this often.
    pub times: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Delay(Duration),
    /// Close the connection in place of forwarding the request.
    Cut,
    /// Forward nothing more on the connection, and leave it open until the fault is healed.
    BlackHole,
    /// Answer with this error code; the broker does not apply the request.
    ErrorCode(i16),
    /// Let the broker apply the request, then close the connection in place of its reply.
    LoseReply,
}

/// A handle on an armed fault.
#[derive(Clone)]
pub struct Armed {}

impl Armed {
    pub fn fired(&self) -> u32 {
        0
    }
}

pub struct Watch {}

impl Watch {
    pub fn trace(&self) -> Trace {
        Trace::default()
    }

    /// Only `Trace::apis`: cheap enough to poll.
    pub fn totals(&self) -> Vec<super::trace::ApiUse> {
        Vec::new()
    }

    /// Fails for an error code on an API whose replies the tap cannot write.
    pub fn arm(&self, _fault: Fault) -> Result<Armed> {
        anyhow::bail!("the tap cannot inject faults yet")
    }

    /// Disarms every fault.
    pub fn heal(&self) {}
}
