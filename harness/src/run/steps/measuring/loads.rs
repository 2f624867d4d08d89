//! One round of each load.

use std::time::{Duration, Instant};

use super::meter::Meter;
use super::subject::MeasuredClients;
use crate::base::text::count;
use crate::judge::verdict::Stop;
use crate::model::client::protocol::Request;
use crate::model::kafka::names::api;
use crate::model::report::measure::{Measure, number};
use crate::model::scenario::{Load, LoadClass, MeasureStep};
use crate::run::steps::clients::ClientHandle;
use crate::run::steps::{Done, poll_until};
use crate::wire::tap::Effect;

/// Longer than the poll of an idle member, so that whatever a poll does is in every round.
const IDLE_ROUND: Duration = Duration::from_millis(1100);
const IDLE_WARM_UP: Duration = Duration::from_millis(500);
/// A round of single operations ends at either.
const SINGLY_FOR: Duration = Duration::from_millis(100);
const MOST_OPERATIONS: usize = 100;
/// The records of a round should take this much processor time. Wall time would make their number depend on a linger.
const BULK_CPU: Duration = Duration::from_millis(80);
/// A round of the warm-up is so much larger, as a JVM compiles what it does for each request only after hundreds.
const WARMING_TIMES: usize = 3;
const MOST_BYTES: usize = 8_000_000;
const MOST_WRITTEN: usize = 48_000;
const MOST_READ: usize = 20_000;
/// Records come in multiples of this, which fills the batches of a library that counts records and then lingers.
const RECORDS_STEP: usize = 400;
const CLIENTS_A_ROUND: usize = 2;
const RETRY_AFTER: Duration = Duration::from_millis(20);
const MEMBER: &str = "member";

/// What a round did.
#[derive(Default)]
pub struct Work {
    /// Records, or else operations.
    pub units: usize,
    /// The requests and events that the driver had to read or write for it.
    pub messages: usize,
    /// Each single time that was taken.
    pub times: Vec<(Measure, Duration)>,
}

pub struct Workload<'a> {
    subject: MeasuredClients<'a>,
    load: Load,
    bytes: usize,
    /// The client that stays open from round to round.
    client: Option<ClientHandle>,
    /// In the next round of `write` or `read`, and the most that a round may have.
    records: (usize, usize),
    /// The offset that ends the backlog, or the records that the log holds.
    reached: i64,
    /// Of the last round.
    units: usize,
}

impl<'a> Workload<'a> {
    pub async fn start(mut subject: MeasuredClients<'a>, step: &MeasureStep) -> Result<Self, Stop> {
        use Load::*;
        let client = match step.load {
            IdleProducer | Write | WriteSingly | Transact => Some(subject.open_producer().await?),
            IdleMember | Read | ReadSingly | Commit => Some(subject.open_member(MEMBER).await?),
            ReopenProducer | RecoverProducer | ReopenMember | RecoverMember | Rebalance => None,
        };
        match (step.load, &client) {
            (IdleProducer, Some(producer)) => subject.send_one(producer).await?,
            (IdleMember | Read | ReadSingly | Commit, Some(member)) => subject.reach_everywhere(&[member]).await?,
            (ReopenMember, _) => drop(subject.append(&subject.places[0], 0).await?),
            _ => {}
        }
        let most = if step.load == Read { MOST_READ } else { MOST_WRITTEN }.min(MOST_BYTES / step.bytes().max(1));
        let records = ((most / 4).clamp(1, RECORDS_STEP), most.max(1));
        Ok(Self { subject, load: step.load, bytes: step.bytes(), client, records, reached: 0, units: 0 })
    }

    /// The usual number of rounds, and the time after which fewer do.
    pub fn extent(&self) -> (u16, Duration) {
        match (self.load, self.load.class()) {
            (Load::ReopenProducer | Load::ReopenMember, _) => (6, Duration::from_secs(3)),
            (_, LoadClass::Lifecycle) => (3, Duration::MAX),
            (_, LoadClass::Idle) => (4, Duration::MAX),
            (_, LoadClass::Steady) => (6, Duration::from_millis(1500)),
        }
    }

    /// Does a round that does not count, and tells whether another should follow.
    pub async fn warm_up(&mut self, meter: &Meter<'_>, round: u32) -> Result<bool, Stop> {
        self.subject.ctx.recorder.allow(Duration::ZERO);
        match self.load {
            Load::IdleProducer | Load::IdleMember => tokio::time::sleep(IDLE_WARM_UP).await,
            Load::RecoverProducer | Load::RecoverMember | Load::Rebalance => {}
            Load::ReopenProducer | Load::ReopenMember => drop(self.round().await?),
            Load::WriteSingly | Load::ReadSingly | Load::Transact | Load::Commit => {
                return self.round().await.map(|_| round < 3);
            }
            Load::Write | Load::Read => {
                let (fitting, most) = self.records;
                self.records.0 = (fitting * if round == 1 { 1 } else { WARMING_TIMES }).min(most);
                self.prepare().await?;
                let before = meter.read();
                let done = self.round().await?.units as f64;
                let due = done * BULK_CPU.div_duration_f64(meter.read().effort_since(&before)).min(8.0);
                let step = (most / 4).clamp(1, RECORDS_STEP);
                self.records.0 = (due as usize / step * step).clamp(step, most);
                // A runtime that is still compiling gets through more in each round.
                return Ok(round < 4 || 4 * self.records.0 > 5 * fitting);
            }
        }
        Ok(false)
    }

    /// What comes before a round, and is not measured.
    pub async fn prepare(&mut self) -> Done {
        let (Load::Read, Some(member)) = (self.load, &self.client) else { return Ok(()) };
        let (subject, place) = (&self.subject, &self.subject.places[0]);
        // The tap holds the member's next Fetch back, or a library that fetches ahead would read the backlog as it grows.
        let held = subject.arm(Effect::Delay(Duration::from_secs(3600)), api::FETCH)?;
        subject.append(place, 0).await?;
        subject.await_firing(member, &held).await?;
        self.reached = subject.append(place, self.records.0 - 1).await?;
        Ok(())
    }

    pub async fn round(&mut self) -> Result<Work, Stop> {
        let work = match (self.load, self.client.clone()) {
            (Load::Write | Load::Read, Some(client)) => self.in_bulk(&client).await?,
            (Load::IdleProducer | Load::IdleMember, _) => {
                self.subject.ctx.recorder.await_harness();
                tokio::time::sleep(IDLE_ROUND).await;
                Work::default()
            }
            (_, Some(client)) => self.singly(&client).await?,
            (Load::RecoverProducer, None) => self.recover_producer().await?,
            (Load::RecoverMember, None) => self.recover_member().await?,
            (Load::Rebalance, None) => self.rebalance().await?,
            (_, None) => self.reopen().await?,
        };
        self.units = work.units;
        Ok(work)
    }

    async fn in_bulk(&mut self, client: &ClientHandle) -> Result<Work, Stop> {
        let (subject, units, began) = (&self.subject, self.records.0, Instant::now());
        let ended = if self.load == Load::Write {
            subject.send_many(client, units).await?;
            self.reached += units as i64;
            subject.await_stored(client, self.reached).await?
        } else {
            subject.ctx.watch.heal();
            subject.await_delivery(&[client], &subject.places[0], self.reached).await
        };
        Ok(Work { units, messages: 1, times: vec![(Measure::Rate, ended - began)] })
    }

    async fn singly(&mut self, client: &ClientHandle) -> Result<Work, Stop> {
        let (subject, round, mut times) = (&self.subject, Instant::now(), Vec::new());
        while times.is_empty() || (times.len() < MOST_OPERATIONS && round.elapsed() < SINGLY_FOR) {
            let began = Instant::now();
            let ended = match self.load {
                Load::WriteSingly => subject.send_one(client).await.map(|()| Instant::now())?,
                Load::Transact => {
                    subject.ask(client, "Beginning a transaction", Request::Begin).await?;
                    subject.send_one(client).await?;
                    subject.ask(client, "Committing a transaction", Request::End { commit: true }).await?;
                    Instant::now()
                }
                _ => {
                    let offset = subject.append(&subject.places[0], 0).await?;
                    subject.await_delivery(&[client], &subject.places[0], offset).await
                }
            };
            times.push((Measure::LatencyP50, ended - began));
        }
        if self.load == Load::WriteSingly {
            self.reached += times.len() as i64;
            subject.await_stored(client, self.reached).await?;
        }
        let messages = times.len() * if self.load == Load::Transact { 3 } else { 1 };
        Ok(Work { units: times.len(), messages, times })
    }

    async fn reopen(&mut self) -> Result<Work, Stop> {
        let (subject, mut times) = (&mut self.subject, Vec::new());
        for _ in 0..CLIENTS_A_ROUND {
            let began = Instant::now();
            let client = if self.load == Load::ReopenProducer {
                let producer = subject.open_producer().await?;
                subject.send_one(&producer).await?;
                producer
            } else {
                subject.next_group();
                let member = subject.open_member(MEMBER).await?;
                subject.await_delivery(&[&member], &subject.places[0], 0).await;
                member
            };
            let closing = Instant::now();
            subject.close(&client).await?;
            times.extend([(Measure::Start, closing - began), (Measure::Close, closing.elapsed())]);
        }
        Ok(Work { units: CLIENTS_A_ROUND, messages: 0, times })
    }

    /// Each round has a new client, as a library waits longer after each cut.
    async fn recover_producer(&mut self) -> Result<Work, Stop> {
        let producer = self.subject.open_producer().await?;
        let (subject, before) = (&self.subject, self.subject.stored().await?);
        subject.send_one(&producer).await?;
        subject.await_stored(&producer, before + 1).await?;
        let (cut, began) = (subject.arm(Effect::Cut, api::PRODUCE)?, Instant::now());
        loop {
            // A library that does not retry leaves that to the application.
            match subject.send_one(&producer).await {
                Err(stop) if stop.client_error().is_none() => return Err(stop),
                _ if cut.fired() > 0 && subject.stored().await? > before + 1 => break,
                _ => tokio::time::sleep(RETRY_AFTER).await,
            }
        }
        self.end_round(Measure::Recovery, began.elapsed(), &[&producer]).await
    }

    async fn recover_member(&mut self) -> Result<Work, Stop> {
        self.subject.next_group();
        let member = self.subject.open_member(MEMBER).await?;
        let (subject, place) = (&self.subject, &self.subject.places[0]);
        subject.reach_everywhere(&[&member]).await?;
        let cut = subject.arm(Effect::Cut, api::FETCH)?;
        // This ends the Fetch that is waiting at the broker.
        subject.append(place, 0).await?;
        subject.await_firing(&member, &cut).await?;
        let began = Instant::now();
        subject.reach_everywhere(&[&member]).await?;
        self.end_round(Measure::Recovery, began.elapsed(), &[&member]).await
    }

    async fn rebalance(&mut self) -> Result<Work, Stop> {
        self.subject.next_group();
        let first = self.subject.open_member("first").await?;
        self.subject.reach_everywhere(&[&first]).await?;
        let began = Instant::now();
        let second = self.subject.open_member("second").await?;
        let (subject, both) = (&self.subject, [&first, &second]);
        subject.ctx.recorder.await_clients(both, "the two members did not each have a partition");
        let is_shared = || async {
            let group = subject.ctx.observer().group(&subject.group()).await?;
            let owners = group.members.iter().filter(|member| !member.partitions.is_empty());
            Ok(group.state == "Stable" && owners.count() == both.len())
        };
        poll_until(RETRY_AFTER, is_shared).await?;
        subject.reach_everywhere(&both).await?;
        self.end_round(Measure::Rebalance, began.elapsed(), &both).await
    }

    async fn end_round(&mut self, measure: Measure, time: Duration, clients: &[&ClientHandle]) -> Result<Work, Stop> {
        for client in clients {
            self.subject.close(client).await?;
        }
        Ok(Work { units: clients.len(), messages: 0, times: vec![(measure, time)] })
    }

    /// The situation, and the work of a round.
    pub fn in_words(&self) -> (String, String) {
        use Load::*;
        let size = Measure::MemoryGrowth.show(self.bytes as f64);
        let situation = match self.load {
            IdleProducer | IdleMember => "Idle".to_owned(),
            Write => format!("Writing records of {size}"),
            Read => format!("Reading records of {size}"),
            WriteSingly => "Writing one record at a time".to_owned(),
            ReadSingly => "Reading one record at a time".to_owned(),
            Transact => "In transactions of one record".to_owned(),
            Commit => "With a commit after each record".to_owned(),
            ReopenProducer => "Opening and closing producers".to_owned(),
            ReopenMember => "Opening and closing members".to_owned(),
            RecoverProducer | RecoverMember => "After a cut connection".to_owned(),
            Rebalance => "When a second member joins".to_owned(),
        };
        let round = match self.load.class() {
            LoadClass::Idle => format!("{} s", IDLE_ROUND.as_secs_f64()),
            LoadClass::Lifecycle => count(self.units, "client"),
            LoadClass::Steady if self.units == 1 => "1 record".to_owned(),
            LoadClass::Steady => format!("{} records", number(self.units as f64)),
        };
        (situation, round)
    }
}
