//! What the steps, the background traffic and the drivers' events all write to.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use tokio::sync::Notify;

use super::super::locked;
use super::actors::Actor;
use crate::application::Envelope;
use crate::cluster::NodeId;
use crate::driver::process::Driver;
use crate::driver::protocol::{ClientError, Event};
use crate::feature::Feature;
use crate::history::{Delivery, HandedError, History};
use crate::report::model::LogLine;
use crate::verdict::{Cause, Stop, Upgrade};

const MOST_LOG_LINES: usize = 400;
const LONGEST_LOG_LINE: usize = 2000;
const MOST_ERRORS: usize = 2000;
/// A client that delivers the same records for ever must not fill the memory.
const MOST_REDELIVERIES: usize = 2_000_000;

pub struct Board {
    pub began: Instant,
    state: Mutex<State>,
    changed: Notify,
}

pub struct State {
    pub history: History,
    /// What the client has yet to do. Absent while the harness itself is working.
    pub awaited: Option<Awaited>,
    /// Something went wrong in the background.
    pub alarm: Option<Stop>,
    /// No deadline runs before this: the broker is waiting out a session, or a member is stalled on purpose.
    pub grace: Instant,
    /// The processes that the scenario needs alive, and whether other cells use them too.
    pub processes: Vec<(Arc<Driver>, bool)>,
    pub log: VecDeque<LogLine>,
    pub upgrades: Vec<Upgrade>,
    pub rng: fastrand::Rng,
    /// The steps are over, and later events do not count.
    pub sealed: bool,
    /// The client is an application: records are plain text, and have this around them in a topic.
    pub envelope: Option<Envelope>,
}

#[derive(Clone, Debug)]
pub struct Awaited {
    pub state: String,
    /// The members or the producer in question.
    pub names: Vec<String>,
    pub clients: Vec<String>,
    pub uses: Vec<Feature>,
}

impl Awaited {
    pub fn in_vain(self, cause: impl FnOnce(String) -> Cause) -> Stop {
        Stop { cause: cause(self.state), uses: self.uses, clients: self.clients }
    }
}

/// The client that an event is from.
pub struct Speaker {
    pub name: String,
    pub client_id: String,
    pub uses: Vec<Feature>,
    /// Its index in the history, for a member.
    pub member: Option<usize>,
}

impl Board {
    pub fn new(began: Instant, seed: u64) -> Self {
        let state = State {
            history: History::default(),
            awaited: None,
            alarm: None,
            grace: began,
            processes: Vec::new(),
            log: VecDeque::new(),
            upgrades: Vec::new(),
            rng: fastrand::Rng::with_seed(seed),
            sealed: false,
            envelope: None,
        };
        Self { began, state: Mutex::new(state), changed: Notify::new() }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }

    pub fn now_ms(&self) -> f64 {
        self.ms(Instant::now())
    }

    pub fn ms(&self, at: Instant) -> f64 {
        at.saturating_duration_since(self.began).as_secs_f64() * 1e3
    }

    /// From now on, a missed deadline is the fault of these clients.
    pub fn await_clients<'a>(&self, actors: impl IntoIterator<Item = &'a Actor>, state: String) {
        let mut awaited = Awaited { state, names: Vec::new(), clients: Vec::new(), uses: Vec::new() };
        for actor in actors {
            awaited.names.push(actor.name.clone());
            awaited.clients.push(actor.client_id.clone());
            awaited.uses.extend(&actor.uses);
        }
        self.state().awaited = Some(awaited);
    }

    pub fn await_harness(&self) {
        self.state().awaited = None;
    }

    /// Returns when a driver has reported something, or soon anyway.
    pub async fn news(&self) {
        let _ = tokio::time::timeout(Duration::from_millis(100), self.changed.notified()).await;
    }

    pub fn raise(&self, stop: Stop) {
        self.state().alarm.get_or_insert(stop);
    }

    pub fn allow(&self, time: Duration) {
        let mut state = self.state();
        state.grace = state.grace.max(Instant::now() + time);
    }

    pub fn fault(&self, what: String) {
        let now = self.now_ms();
        self.state().history.faults.push((now, what));
    }

    /// Notes that from now on this node runs another release.
    pub fn upgrade(&self, node: NodeId) {
        let upgrade = Upgrade { node, at_ms: self.now_ms(), api_versions: None };
        self.state().upgrades.push(upgrade);
    }

    pub fn handed(&self, client: &str, error: ClientError, fatal: bool) {
        let handed = HandedError { at_ms: self.now_ms(), client: client.to_owned(), error, fatal };
        let history = &mut self.state().history;
        history.errors_left_out += usize::from(history.errors.len() == MOST_ERRORS);
        history.errors.truncate(MOST_ERRORS - 1);
        history.errors.push(handed);
    }

    pub fn hear(&self, speaker: &Speaker, event: Event) {
        let (name, member) = (speaker.name.as_str(), speaker.member);
        let at_ms = self.now_ms();
        let mut state = self.state();
        if state.sealed {
            return;
        }
        match (event, member) {
            (Event::Records { records }, Some(member)) => {
                let State { history, envelope, .. } = &mut *state;
                if history.deliveries.len() + history.unlocated.len()
                    > history.sends.len() * history.members.len() + MOST_REDELIVERIES
                {
                    let sentence = format!("Member {name} keeps delivering records, far more than were written.");
                    let clients = vec![speaker.client_id.clone()];
                    state.alarm.get_or_insert(Stop { clients, ..Cause::Wrong(sentence).into() });
                    return;
                }
                let given = records.into_iter().map(|record| Delivery { member, at_ms, record, set_aside: false });
                if envelope.is_some() { history.unlocated.extend(given) } else { history.deliveries.extend(given) }
            }
            (Event::Assignment { partitions }, Some(member)) => {
                state.history.members[member].assignments.push((at_ms, partitions.into_iter().collect()));
            }
            (Event::Error { error, fatal }, _) => {
                let leaving = member.is_some_and(|member| state.history.members[member].left_ms.is_some());
                if fatal && !leaving {
                    let doing = if member.is_some() { format!("Member {name}") } else { "The producer".to_owned() };
                    let cause = Cause::ClientError { doing, error: error.clone() };
                    state.alarm.get_or_insert(Stop {
                        cause,
                        uses: speaker.uses.clone(),
                        clients: vec![speaker.client_id.clone()],
                    });
                }
                drop(state);
                self.handed(name, error, fatal);
            }
            (Event::Log { level, mut message }, _) => {
                message.truncate(message.floor_char_boundary(LONGEST_LOG_LINE));
                // The first lines hold the cause, and the last ones what it led to.
                if state.log.len() == MOST_LOG_LINES {
                    state.log.remove(MOST_LOG_LINES / 2);
                }
                let text = format!("{level} {message}").trim().to_owned();
                state.log.push_back(LogLine { at_ms: at_ms.round(), source: name.to_owned(), text, own: true });
                return;
            }
            (Event::Records { .. } | Event::Assignment { .. }, None) => return,
        }
        self.changed.notify_one();
    }
}
