//! The faults that are armed for one cell, and which request each takes.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use anyhow::{Result, ensure};
use tokio_util::sync::CancellationToken;

use crate::model::kafka::names::{api_name, code};
use crate::wire::Shared;
use crate::wire::message::{WireRequest, can_refuse, refusal};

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
    /// Hold the request, and so those behind it, for this long.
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
pub struct Armed(Arc<State>);

struct State {
    fault: Fault,
    claimed: AtomicU32,
    fired: AtomicU32,
    healed: CancellationToken,
}

impl Armed {
    pub fn fired(&self) -> u32 {
        self.0.fired.load(Ordering::SeqCst)
    }

    fn has_turns(&self) -> bool {
        self.0.fault.times.is_none_or(|times| self.0.claimed.load(Ordering::SeqCst) < times)
    }

    fn claim(&self, request: &WireRequest, client_id: &str) -> Option<Claim> {
        let fault = &self.0.fault;
        let matches = fault.api.is_none_or(|key| key == request.header.key)
            && fault.client_id.as_ref().is_none_or(|wanted| wanted == client_id);
        if !matches || !self.has_turns() {
            return None;
        }
        let (effect, reply) = match fault.effect {
            // A broker refuses a write with `acks=0` by closing the connection.
            Effect::ErrorCode(_) if !request.expects_reply() => (Effect::Cut, Vec::new()),
            Effect::ErrorCode(error) => (fault.effect, refusal(request, error)?),
            Effect::LoseReply if !request.expects_reply() => return None,
            effect => (effect, Vec::new()),
        };
        self.0.claimed.fetch_add(1, Ordering::SeqCst);
        Some(Claim { effect, reply, state: self.0.clone(), fired: false })
    }
}

/// One of a fault's turns. It is given back unless it fires, as when a reply that was to be lost never comes.
pub struct Claim {
    pub effect: Effect,
    /// The frame to answer with, for an error code.
    pub reply: Vec<u8>,
    state: Arc<State>,
    fired: bool,
}

impl Claim {
    /// Counts the fault as fired, and returns what tells of its healing.
    pub fn fire(mut self) -> CancellationToken {
        self.fired = true;
        self.state.fired.fetch_add(1, Ordering::SeqCst);
        self.state.healed.clone()
    }

    pub fn is_healed(&self) -> bool {
        self.state.healed.is_cancelled()
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if !self.fired {
            self.state.claimed.fetch_sub(1, Ordering::SeqCst);
        }
    }
}

#[derive(Default)]
pub struct Faults(Shared<Vec<Armed>>);

impl Faults {
    pub fn arm(&self, fault: Fault) -> Result<Armed> {
        if let Effect::ErrorCode(error) = fault.effect {
            ensure!(error != code::NONE, "0 is not an error code");
            if let Some(key) = fault.api {
                ensure!(can_refuse(key), "the tap cannot answer {} with an error code", api_name(key));
            }
        }
        let armed =
            Armed(Arc::new(State { fault, claimed: 0.into(), fired: 0.into(), healed: CancellationToken::new() }));
        self.0.lock().push(armed.clone());
        Ok(armed)
    }

    pub fn heal(&self) {
        self.0.lock().drain(..).for_each(|armed| armed.0.healed.cancel());
    }

    pub fn any(&self) -> bool {
        self.0.lock().iter().any(Armed::has_turns)
    }

    /// The first fault, in the order of arming, that takes this request.
    pub fn claim(&self, request: &WireRequest, client_id: &str) -> Option<Claim> {
        self.0.lock().iter().find_map(|armed| armed.claim(request, client_id))
    }
}
