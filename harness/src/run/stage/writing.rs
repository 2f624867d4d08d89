//! Steps that write: the client's, the harness's, and traffic in the background.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use futures::future::try_join_all;

use super::actors::{Actor, Casting};
use super::board::Board;
use super::records::{Batch, Source};
use super::{Done, Stage};
use crate::driver::protocol::{ErrorKind, Request, SendResult};
use crate::feature::Feature;
use crate::history::Outcome;
use crate::history::checks::java_partition;
use crate::settings::{Properties, Role};
use crate::spec::scenario::{DEFAULT_PRODUCER, Expect, Traffic, TransactionEnd, Write};
use crate::verdict::{Cause, Stop};
use crate::wire::observer::{Observer, TopicPartition};
use crate::wire::records::Record;

const DEFAULT_RATE: u32 = 200;
/// Between two rounds of writes. Each round costs a write, a fetch and perhaps a commit for every partition.
const SHORTEST_TICK: Duration = Duration::from_millis(50);
const LONGEST_TICK: Duration = Duration::from_millis(250);
const TICK_A_PARTITION: Duration = Duration::from_millis(10);

impl Stage<'_> {
    async fn producer(&mut self, name: Option<&str>, role: Option<&str>, own: &Properties) -> Result<Actor, Stop> {
        let name = name.or(role).unwrap_or(DEFAULT_PRODUCER);
        if let Some(producer) = self.producers.get(name) {
            return Ok(producer.clone());
        }
        let settings = self.script.settings.producer.clone().into_iter().chain(own.clone()).collect();
        let (producer, properties) = self
            .cast(Casting { name, role, kind: Role::Producer, settings, member: None, access: None }, Request::Producer)
            .await?;
        self.board.state().history.producers.insert(name.to_owned(), properties);
        self.producers.insert(name.to_owned(), producer.clone());
        Ok(producer)
    }

    pub(super) async fn produce(&mut self, write: &Write) -> Done {
        let topic = self.topic(write.topic.as_deref());
        let before: i64 = match self.unconfirmed.remove(&topic) {
            Some(due) => due,
            None => self.ends(std::slice::from_ref(&topic)).await?.values().sum(),
        };
        let mut settings = write.settings.clone();
        if write.transaction.is_some() && !self.script.settings.producer.contains_key("transactional.id") {
            settings.entry("transactional.id".to_owned()).or_insert_with(|| "{cell}{member}".to_owned());
        }
        let mut producer = self.producer(write.producer.as_deref(), write.role.as_deref(), &settings).await?;
        producer.uses.extend((!write.headers.is_empty()).then_some(Feature::Headers));
        producer.uses.extend(write.age.map(|_| Feature::Timestamps));

        if write.transaction.is_some() {
            self.board.await_clients([&producer], "the transaction had not begun".to_owned());
            producer.call("Beginning a transaction", Request::Begin).await?;
        }
        let mut source = Source::new(write.clone(), &topic, Some(&producer.name));
        let mut accepted = 0;
        for count in source.batches() {
            let open = source.total() - source.made();
            self.board.await_clients(
                [&producer],
                format!("the producer had reported no outcome for {open} of {} records", source.total()),
            );
            accepted += send(&self.board, &producer, &mut source, count).await?;
        }
        if let Some(end) = write.transaction {
            self.board.await_clients([&producer], "the transaction had not ended".to_owned());
            producer.call("Ending a transaction", Request::End { commit: end == TransactionEnd::Commit }).await?;
        }

        if write.unconfirmed {
            self.unconfirmed.insert(topic, before + accepted);
            return Ok(());
        }
        // With `acks=0`, or a producer that works in the background, its word comes before the write.
        loop {
            let stored = self.ends(std::slice::from_ref(&topic)).await?.values().sum::<i64>() - before;
            if stored >= accepted {
                break;
            }
            let state = format!(
                "{} of {} records that the producer reported as sent were not in the log",
                accepted - stored,
                accepted - stored.min(0)
            );
            self.board.await_clients([&producer], state);
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
        self.await_stored().await?;
        if write.transaction.is_some() {
            self.board.await_clients(
                [&producer],
                "the transaction that the producer reported as ended was still open".to_owned(),
            );
            while self.has_open_transaction(&topic).await? {
                tokio::time::sleep(Duration::from_millis(25)).await;
            }
        }
        Ok(())
    }

    pub(super) async fn seed(&mut self, write: &Write) -> Done {
        let needs =
            [(!write.headers.is_empty()).then_some(Feature::Headers), write.transaction.map(|_| Feature::Transactions)];
        if let Some(feature) = self.site.lacks(needs.into_iter().flatten()).await?.first() {
            return Err(Cause::BrokerLacks(format!(
                "This broker has no {}, which the scenario needs.",
                feature.in_words()
            ))
            .into());
        }
        let mut source = Source::new(write.clone(), &self.topic(write.topic.as_deref()), None);
        let Some(end) = write.transaction else {
            for count in source.batches() {
                append(&self.board, self.observer(), &mut source, count).await?;
            }
            return Ok(());
        };
        let batch = source.next(source.total(), &self.board);
        let (sends, writes): (Vec<_>, Vec<_>) = by_partition(&self.board, &source, batch).into_iter().unzip();
        let offsets = self.observer().transact(&self.named("seeder"), &writes, end == TransactionEnd::Commit).await?;
        for (sends, offsets) in sends.iter().zip(offsets) {
            acknowledge(&self.board, sends, offsets);
        }
        Ok(())
    }

    pub(super) async fn start_traffic(&mut self, traffic: &Traffic) -> Done {
        let producer = match (&traffic.producer, &traffic.role) {
            (None, None) => None,
            (name, role) => Some(self.producer(name.as_deref(), role.as_deref(), &traffic.settings).await?),
        };
        let write = Write { size: traffic.size, expect: traffic.expect, ..Write::default() };
        let mut source = Source::new(
            write,
            &self.topic(traffic.topic.as_deref()),
            producer.as_ref().map(|producer| producer.name.as_str()),
        );
        source.background = true;
        self.busy_topics.insert(source.topic.to_string());
        let rate = f64::from(traffic.rate.unwrap_or(DEFAULT_RATE));
        let (board, observer, ends) = (self.board.clone(), self.observer().clone(), self.traffic_ends.clone());
        self.traffic.spawn(async move {
            if let Err(stop) = flow(&board, &observer, producer, source, rate, ends).await {
                board.raise(stop);
            }
        });
        Ok(())
    }

    pub(super) async fn stop_traffic(&mut self) -> Done {
        std::mem::take(&mut self.traffic_ends).cancel();
        self.busy_topics.clear();
        if !self.producers.is_empty() {
            self.board.await_clients(
                self.producers.values(),
                "the producer had reported no outcome for its last records".to_owned(),
            );
        }
        while self.traffic.join_next().await.is_some() {}
        self.await_stored().await?;
        self.await_acknowledged().await
    }
}

async fn flow(
    board: &Arc<Board>,
    observer: &Observer,
    producer: Option<Actor>,
    mut source: Source,
    rate: f64,
    ends: tokio_util::sync::CancellationToken,
) -> Done {
    let partitions = board.state().history.topics.get(&*source.topic).map_or(1, |topic| topic.partitions);
    let tick = (TICK_A_PARTITION * partitions.unsigned_abs()).clamp(SHORTEST_TICK, LONGEST_TICK);
    let (mut last, mut due) = (Instant::now(), 1.0_f64);
    while !ends.is_cancelled() {
        let count = due as usize;
        due = due.fract();
        match &producer {
            _ if count == 0 => {}
            Some(producer) => drop(send(board, producer, &mut source, count).await?),
            None => match append(board, observer, &mut source, count).await {
                // While a fault is in force the outcome stays unknown, and traffic goes on.
                Err(error) if board.state().history.faults.is_empty() => return Err(error.into()),
                Ok(()) | Err(_) => {}
            },
        }
        ends.run_until_cancelled(tokio::time::sleep_until((last + tick).into())).await;
        // After an outage it catches up on one second at most.
        due += rate * std::mem::replace(&mut last, Instant::now()).elapsed().as_secs_f64().min(1.0);
    }
    Ok(())
}

/// Returns how many the producer reported as sent.
async fn send(board: &Board, producer: &Actor, source: &mut Source, count: usize) -> Result<i64, Stop> {
    let Batch { sends, recipes, .. } = source.next(count, board);
    let expect = source.write.expect;
    let results =
        match producer.call("Sending", Request::Send { topic: source.topic.to_string(), records: recipes }).await {
            Ok(reply) => reply.results,
            Err(Stop { cause: Cause::ClientError { error, .. }, .. }) => {
                vec![SendResult { error: Some(error), ..SendResult::default() }; count]
            }
            Err(stop) => return Err(stop),
        };
    if results.len() != count {
        return Err(Cause::Harness(format!("The driver gave {} results for {count} records.", results.len())).into());
    }
    {
        let history = &mut board.state().history;
        let unacknowledged = history
            .producers
            .get(&producer.name)
            .and_then(|properties| properties.get("acks"))
            .is_some_and(|acks| acks == "0");
        for (send, result) in history.sends[sends].iter_mut().zip(&results) {
            send.outcome = match result.error {
                // Other errors, such as a timeout, leave open whether the broker applied the write.
                Some(_) if expect == Expect::Refused => Outcome::Failed,
                Some(_) => Outcome::Unknown,
                None if unacknowledged => Outcome::Unknown,
                None => Outcome::Acknowledged {
                    partition: result.partition.filter(|partition| *partition >= 0),
                    offset: result.offset.filter(|offset| *offset >= 0),
                },
            };
        }
    }
    let errors: Vec<_> = results.into_iter().filter_map(|result| result.error).collect();
    let accepted = count - errors.len();
    if let Some(error) = errors.into_iter().next() {
        board.handed(&producer.name, error.clone(), false);
        if expect == Expect::Accepted || error.kind != ErrorKind::Client {
            return Err(producer.failed("Sending", error));
        }
    }
    if expect == Expect::Refused && accepted > 0 {
        return Err(Cause::Wrong("The client reported a record as sent that had to be refused.".to_owned()).into());
    }
    Ok(accepted as i64)
}

type Share = (Vec<usize>, (TopicPartition, Vec<Record>));

fn by_partition(board: &Board, source: &Source, batch: Batch) -> Vec<Share> {
    let partitions = board.state().history.topics.get(&*source.topic).map_or(1, |topic| topic.partitions);
    let mut shares: BTreeMap<i32, Share> = BTreeMap::new();
    for ((send, recipe), record) in batch.sends.zip(batch.recipes).zip(batch.records) {
        let partition =
            recipe.partition.unwrap_or_else(|| java_partition(record.key.as_deref().unwrap_or_default(), partitions));
        let place = || TopicPartition { topic: source.topic.to_string(), partition };
        let (sends, (_, records)) = shares.entry(partition).or_insert_with(|| (Vec::new(), (place(), Vec::new())));
        sends.push(send);
        records.push(record);
    }
    shares.into_values().collect()
}

fn acknowledge(board: &Board, sends: &[usize], offsets: Vec<i64>) {
    let history = &mut board.state().history;
    for (send, offset) in sends.iter().zip(offsets) {
        history.sends[*send].outcome = Outcome::Acknowledged { partition: None, offset: Some(offset) };
    }
}

pub(super) async fn append(board: &Board, observer: &Observer, source: &mut Source, count: usize) -> Result<()> {
    let batch = source.next(count, board);
    let appends = by_partition(board, source, batch).into_iter().map(|(sends, (place, records))| async move {
        acknowledge(board, &sends, observer.append(&place, &records).await?);
        anyhow::Ok(())
    });
    try_join_all(appends).await.map(drop)
}
