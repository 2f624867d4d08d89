//! Writes one connection's requests into the ledger of their cell, which may be known only later.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};
use std::time::Instant;

use super::ledger::{Serial, milliseconds};
use super::{Cell, Link, Tap};
use crate::model::kafka::names::{api, api_name};
use crate::model::kafka::trace::{Exchange, ExchangeOutcome, Facts, Peer, SASL_TOKEN};
use crate::wire::message::{WireRequest, text};

/// The most requests that are remembered of a connection that is in no cell yet.
const BACKLOG: usize = 32;

/// Where a request was entered.
#[derive(Clone)]
pub struct Entry {
    serial: Serial,
    at: Instant,
    /// `None` for a request from before the connection joined a cell.
    cell: Option<Weak<Cell>>,
}

pub struct ConnectionJournal {
    tap: Tap,
    connection: u64,
    link: Link,
    /// The last id that was sent, which stands for requests that have none.
    client_id: String,
    /// A library may share a connection among clients, so each request that names a cell moves it there.
    cell: Option<Weak<Cell>>,
    first_cell: Option<Weak<Cell>>,
    backlog: BTreeMap<Serial, (Instant, Exchange)>,
    mechanism: Option<String>,
}

impl ConnectionJournal {
    pub fn new(tap: Tap, connection: u64, link: Link) -> Self {
        let (client_id, backlog) = Default::default();
        Self { tap, connection, link, client_id, cell: None, first_cell: None, backlog, mechanism: None }
    }

    pub fn client_id(&self) -> &str {
        &self.client_id
    }

    pub fn cell(&self) -> Option<Arc<Cell>> {
        self.cell.as_ref()?.upgrade()
    }

    /// Whether the next request could meet a fault.
    pub fn faces_faults(&self) -> bool {
        self.tap.has_faults()
    }

    pub fn request(&mut self, request: &WireRequest, bytes: usize) -> Entry {
        let header = request.header;
        if !header.client_id.is_empty() {
            self.client_id = text(header.client_id);
        }
        if let Some(cell) = self.tap.cell_of(request) {
            self.join(&cell);
        }
        let mut facts = request.facts.clone();
        match header.key {
            api::SASL_HANDSHAKE => self.mechanism.clone_from(&facts.mechanism),
            api::SASL_AUTHENTICATE => facts.mechanism.clone_from(&self.mechanism),
            _ => {}
        }
        self.open(api_name(header.key), header.key, header.version, bytes, facts)
    }

    pub fn token(&mut self, bytes: usize) -> Entry {
        let facts = Facts { mechanism: self.mechanism.clone(), ..Facts::default() };
        self.open(SASL_TOKEN.into(), api::SASL_HANDSHAKE, 0, bytes, facts)
    }

    pub fn settle(&mut self, entry: &Entry, outcome: ExchangeOutcome, details: impl FnOnce(&mut Exchange)) {
        let settle = |exchange: &mut Exchange| {
            exchange.outcome = outcome;
            if !matches!(outcome, ExchangeOutcome::NoReplyExpected | ExchangeOutcome::Unanswered) {
                exchange.latency_ms = Some(milliseconds(entry.at, Instant::now()));
            }
            details(exchange);
        };
        if let Some(cell) = self.cell_of(entry) {
            cell.ledger.lock().settle(entry.serial, settle);
        } else if let Some((_, exchange)) = self.backlog.get_mut(&entry.serial) {
            settle(exchange);
        }
    }

    pub fn closed_after(&self, entry: &Entry, side: Peer) {
        if let Some(cell) = self.cell_of(entry) {
            cell.ledger.lock().closed_after(entry.serial, side);
        }
    }

    fn cell_of(&self, entry: &Entry) -> Option<Arc<Cell>> {
        entry.cell.as_ref().or(self.first_cell.as_ref())?.upgrade()
    }

    fn join(&mut self, cell: &Arc<Cell>) {
        self.cell = Some(Arc::downgrade(cell));
        self.first_cell.get_or_insert_with(|| {
            cell.connections.fetch_add(1, Ordering::Relaxed);
            Arc::downgrade(cell)
        });
        for (serial, (at, exchange)) in std::mem::take(&mut self.backlog) {
            let (mut ledger, settled) = (cell.ledger.lock(), exchange.outcome != ExchangeOutcome::Unanswered);
            ledger.open(serial, at, exchange);
            if settled {
                ledger.settle(serial, |_| ());
            }
        }
    }

    fn open(&mut self, api: String, key: i16, version: i16, bytes: usize, facts: Facts) -> Entry {
        let (serial, at) = (self.tap.0.requests.fetch_add(1, Ordering::Relaxed), Instant::now());
        let exchange = Exchange {
            connection: self.connection,
            peer_port: self.link.peer_port,
            node: self.link.node,
            client_id: self.client_id.clone(),
            api,
            key,
            version,
            request_bytes: bytes as u64,
            facts,
            ..Exchange::default()
        };
        if let Some(cell) = self.cell() {
            cell.ledger.lock().open(serial, at, exchange);
        } else if self.cell.is_none() {
            self.backlog.insert(serial, (at, exchange));
            if self.backlog.len() > BACKLOG {
                self.backlog.pop_first();
            }
        }
        Entry { serial, at, cell: self.cell.clone() }
    }
}
