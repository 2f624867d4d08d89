//! One cell's requests: totals of all, and a bounded choice of single ones.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::time::Instant;

use crate::model::kafka::Codec;
use crate::model::kafka::trace::{ApiUse, Exchange, ExchangeOutcome, Peer, Trace};

/// Every exchange is kept up to here.
const KEPT_IN_FULL: usize = 2_000;
/// After that, the first of each kind.
const FIRST_OF_A_KIND: usize = 3;
/// And the last, enough of them for a diagnosis to see a loop.
const LAST_OF_A_KIND: usize = 12;
const MOST_KINDS: usize = 2_000;
const MOST_TOTALS: usize = 2_000;

/// The order of a request among all that a tap has seen.
pub type Serial = u64;

pub struct Ledger {
    began: Instant,
    totals: BTreeMap<(String, i16, i16, String), Total>,
    exchanges: BTreeMap<Serial, Exchange>,
    kinds: HashMap<Kind, Kept>,
    settled: usize,
    omitted: u64,
}

#[derive(Default)]
struct Total {
    of: ApiUse,
    replies: u64,
}

/// Exchanges of one kind tell a diagnosis the same thing.
#[derive(PartialEq, Eq, Hash)]
struct Kind {
    client_id: String,
    api: (i16, i16),
    outcome: ExchangeOutcome,
    errors: Vec<i16>,
    injected: bool,
    queued: bool,
    /// Format, codec, whether it was cut short, and the size to a power of two.
    batch: Option<(i8, Codec, bool, Option<u32>)>,
}

#[derive(Default)]
struct Kept {
    seen: usize,
    last: VecDeque<Serial>,
}

impl Ledger {
    pub fn new(began: Instant) -> Self {
        let (totals, exchanges, kinds) = Default::default();
        Self { began, totals, exchanges, kinds, settled: 0, omitted: 0 }
    }

    /// Enters a request that is in flight.
    pub fn open(&mut self, serial: Serial, at: Instant, mut exchange: Exchange) {
        exchange.at_ms = milliseconds(self.began, at);
        let total = &mut self.total(&exchange).of;
        total.first_ms = if total.count == 0 { exchange.at_ms } else { total.first_ms.min(exchange.at_ms) };
        total.last_ms = total.last_ms.max(exchange.at_ms);
        total.count += 1;
        self.exchanges.insert(serial, exchange);
    }

    /// Gives an open request its outcome.
    pub fn settle(&mut self, serial: Serial, outcome: impl FnOnce(&mut Exchange)) {
        let Some(mut exchange) = self.exchanges.remove(&serial) else { return };
        outcome(&mut exchange);
        self.total(&exchange).add(&exchange);
        if self.makes_room(serial, &exchange) {
            self.exchanges.insert(serial, exchange);
        }
    }

    /// Notes that the connection closed after this request, which was already settled.
    pub fn closed_after(&mut self, serial: Serial, side: Peer) {
        let Some(mut exchange) = self.exchanges.remove(&serial) else { return };
        exchange.then_closed_by = Some(side);
        if side == Peer::Broker && exchange.outcome == ExchangeOutcome::NoReplyExpected {
            self.total(&exchange).of.closed_by_broker += 1;
        }
        self.exchanges.insert(serial, exchange);
    }

    pub fn totals(&self) -> Vec<ApiUse> {
        self.totals.values().map(|total| total.of.clone()).collect()
    }

    pub fn trace(&self) -> Trace {
        Trace { apis: self.totals(), exchanges: self.exchanges.values().cloned().collect(), omitted: self.omitted }
    }

    fn total(&mut self, exchange: &Exchange) -> &mut Total {
        let mut key = (exchange.client_id.clone(), exchange.key, exchange.version, exchange.api.clone());
        if self.totals.len() >= MOST_TOTALS && !self.totals.contains_key(&key) {
            key.0 = "(others)".into();
            if self.totals.len() >= 2 * MOST_TOTALS && !self.totals.contains_key(&key) {
                (key.1, key.2, key.3) = (-1, -1, "(others)".into());
            }
        }
        self.totals.entry(key).or_insert_with_key(|key| {
            let (client_id, key, version, api) = key.clone();
            Total { of: ApiUse { client_id, api, key, version, ..ApiUse::default() }, replies: 0 }
        })
    }

    /// Whether to keep this one. It may push out an earlier one of its kind.
    fn makes_room(&mut self, serial: Serial, exchange: &Exchange) -> bool {
        self.settled += 1;
        let kind = Kind {
            client_id: exchange.client_id.clone(),
            api: (exchange.key, exchange.version),
            outcome: exchange.outcome,
            errors: exchange.errors.clone(),
            injected: exchange.injected,
            queued: exchange.queued_behind > 0,
            batch: exchange.facts.batch.as_ref().map(|b| (b.magic, b.codec, b.truncated, b.bytes.checked_ilog2())),
        };
        if self.kinds.len() >= MOST_KINDS && !self.kinds.contains_key(&kind) {
            self.omitted += 1;
            return false;
        }
        let kept = self.kinds.entry(kind).or_default();
        kept.seen += 1;
        if self.settled > KEPT_IN_FULL && kept.seen > FIRST_OF_A_KIND {
            kept.last.push_back(serial);
            if kept.last.len() > LAST_OF_A_KIND {
                kept.last.pop_front().and_then(|oldest| self.exchanges.remove(&oldest));
                self.omitted += 1;
            }
        }
        true
    }
}

impl Total {
    fn add(&mut self, exchange: &Exchange) {
        let total = &mut self.of;
        match exchange.outcome {
            _ if exchange.injected => total.injected += 1,
            ExchangeOutcome::Answered => {
                let latency = exchange.latency_ms.unwrap_or_default();
                self.replies += 1;
                total.mean_latency_ms += (latency - total.mean_latency_ms) / self.replies as f64;
                total.max_latency_ms = total.max_latency_ms.max(latency);
                exchange.errors.iter().for_each(|&error| *total.errors.entry(error).or_default() += 1);
            }
            ExchangeOutcome::ClosedByBroker if exchange.queued_behind == 0 => total.closed_by_broker += 1,
            ExchangeOutcome::ClosedByClient if exchange.queued_behind == 0 => total.closed_by_client += 1,
            _ => {}
        }
    }
}

/// To the microsecond, which keeps reports short.
pub fn milliseconds(from: Instant, to: Instant) -> f64 {
    to.saturating_duration_since(from).as_micros() as f64 / 1000.0
}
