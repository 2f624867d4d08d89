//! The faults that are armed for one cell, and which request each takes.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use anyhow::{Result, ensure};
use tokio_util::sync::CancellationToken;

use crate::model::kafka::names::{api, api_name, code};
use crate::wire::Shared;
use crate::wire::message::{WireRequest, can_refuse, could_give, refusal, throttled, with_partition_error};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub effect: Effect,
    /// Only requests of this API.
    pub api: Option<i16>,
    /// Only this client.
    pub client_id: Option<String>,
    /// Disarm after firing this often.
    pub times: Option<u32>,
    /// Only requests that a real broker could treat so.
    pub where_possible: bool,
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
    /// Let the broker apply the request, then answer with this error code.
    ErrorOnceApplied(i16),
    /// Name this time in the reply, and hold the connection's next request until it is over.
    Throttle(Duration),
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
    pub fn fault(&self) -> &Fault {
        &self.0.fault
    }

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
            Effect::ErrorCode(error) | Effect::ErrorOnceApplied(error)
                if fault.where_possible && !could_give(request, error) =>
            {
                return None;
            }
            // Under `acks=1` a broker answers as soon as it has appended.
            Effect::ErrorOnceApplied(_) if fault.where_possible && request.facts.acks == Some(1) => return None,
            // A broker refuses a write with `acks=0` by closing the connection.
            Effect::ErrorCode(_) if !request.expects_reply() => (Effect::Cut, Vec::new()),
            Effect::ErrorCode(error) => (fault.effect, refusal(request, error)?),
            Effect::LoseReply | Effect::ErrorOnceApplied(_) | Effect::Throttle(_) if !request.expects_reply() => {
                return None;
            }
            Effect::ErrorOnceApplied(error) if !keeps_its_reply(request.header.key) => {
                (fault.effect, refusal(request, error)?)
            }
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

    /// What the client gets in place of the broker's reply. `None` where the fault cannot take this one.
    pub fn rewritten(&self, frame: &[u8], key: i16, version: i16) -> Option<Vec<u8>> {
        match self.effect {
            Effect::Throttle(time) => throttled(frame, key, version, time.as_millis().try_into().ok()?),
            Effect::ErrorOnceApplied(error) if keeps_its_reply(key) => with_partition_error(frame, key, version, error),
            _ => Some(self.reply.clone()),
        }
    }

    pub fn is_healed(&self) -> bool {
        self.state.healed.is_cancelled()
    }
}

/// Whether an error that comes after the request is applied leaves the rest of the reply as it is.
fn keeps_its_reply(key: i16) -> bool {
    matches!(key, api::PRODUCE | api::METADATA)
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
        if let Effect::ErrorCode(error) | Effect::ErrorOnceApplied(error) = fault.effect {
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
