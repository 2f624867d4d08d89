//! A consuming application: its loop, and the requests that it carries out between two polls.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use rdkafka::consumer::{CommitMode, Consumer};
use rdkafka::error::{KafkaError, KafkaResult};
use rdkafka::util::Timeout;
use rdkafka::{Offset, TopicPartitionList};
use serde_json::json;
use tokio::time::{Instant, sleep, sleep_until};

use super::handle::{Handle, Polled, either};
use super::protocol::{Failure, Outcome, done, locked, reply};
use super::request::{Op, Position, Style, Subscription};
use super::{Requests, Subject, native, offsets};

/// A blocking poll cannot be interrupted, so this is also the longest that a request waits.
const POLL: Duration = Duration::from_millis(25);
/// The sleep after a poll with a timeout of 0 that gave nothing.
const IDLE: Duration = Duration::from_millis(10);
/// The most records in a batch. Without a style, single records that are ready together count as one.
const BATCH: usize = 500;
const PACED_BATCH: usize = 10;

struct Member {
    handle: Arc<Handle>,
    style: Option<Style>,
    /// How long the application works on each record.
    pace: Option<Duration>,
    gave_up: bool,
    stalled_until: Option<Instant>,
    paused_until: Option<Instant>,
    /// Each list that was paused. librdkafka remembers a pause even while the partition is revoked.
    paused: Vec<TopicPartitionList>,
}

/// Answers request `id` and those after it until `close`, unless the consumer cannot be created.
pub async fn serve(
    id: u64,
    name: &str,
    subscription: &Subscription,
    subject: Subject,
    requests: &mut Requests,
) -> Result<(), Failure> {
    let mut member = Member {
        handle: Handle::open(name, subscription, subject)?,
        style: subscription.style,
        pace: subscription.pace_ms.map(Duration::from_millis),
        gave_up: false,
        stalled_until: None,
        paused_until: None,
        paused: Vec::new(),
    };
    reply(id, Ok(json!({})));
    loop {
        let request = tokio::select! {
            biased;
            request = requests.recv() => request,
            () = member.work() => {
                tokio::task::yield_now().await;
                continue;
            }
        };
        let Some(request) = request else { return Ok(()) };
        // The harness sends another request only once it has given up on the callback.
        if let Some(id) = locked(&member.handle.context().awaited_commit).take() {
            reply(id, Err(Failure::client(format_args!("CommitCallback"), "the commit callback has not run")));
        }
        match request.op {
            Op::Close => {
                drop(member);
                reply(request.id, Ok(json!({})));
                return Ok(());
            }
            Op::CommitAsync => member.commit_async(request.id),
            op => reply(request.id, member.carry_out(op)),
        }
    }
}

impl Member {
    /// One round of the application's loop. It can be dropped at any await without losing a record.
    async fn work(&mut self) {
        if self.gave_up {
            return std::future::pending().await;
        }
        if let Some(until) = self.stalled_until {
            sleep_until(until).await;
            self.stalled_until = None;
        }
        if let Err(error) = self.keep_pause() {
            self.handle.context().failed(error.into(), false);
        }
        let handle = Arc::clone(&self.handle);
        if self.style == Some(Style::Batch) {
            let client = either!(&*handle, consumer => consumer.client());
            let most = if self.pace.is_some() { PACED_BATCH } else { BATCH };
            return self.process(native::consume_batch(client, POLL, most));
        }
        let first = match (self.style, self.paused_until) {
            (Some(Style::ZeroTimeout), _) => handle.ready(),
            (_, Some(_)) => tokio::time::timeout(POLL, handle.wait(POLL)).await.ok().flatten(),
            (_, None) => handle.wait(POLL).await,
        };
        match first {
            Some(first) if first.is_err() || self.pace.is_some() || self.style == Some(Style::Iterator) => {
                self.process([first]);
            }
            Some(first) => {
                let mut failed = false;
                let next = || if failed { None } else { handle.ready().inspect(|polled| failed = polled.is_err()) };
                self.process(std::iter::once(first).chain(std::iter::from_fn(next)).take(BATCH));
            }
            None if self.style == Some(Style::ZeroTimeout) => sleep(IDLE).await,
            None => {}
        }
    }

    /// Reports what one poll gave, and works on each record.
    fn process(&mut self, batch: impl IntoIterator<Item = Polled>) {
        for polled in batch {
            match polled {
                Ok(None) => {}
                Ok(Some(record)) => {
                    self.handle.context().received(record);
                    if let Some(pace) = self.pace {
                        self.handle.context().finish_batch();
                        std::thread::sleep(pace);
                    }
                }
                Err(error) => self.poll_failed(error),
            }
        }
        self.handle.context().finish_batch();
    }

    fn poll_failed(&mut self, error: KafkaError) {
        let context = self.handle.context();
        context.finish_batch();
        context.polled_error(error);
        if let Some((code, reason)) = either!(&*self.handle, consumer => consumer.client().fatal_error()) {
            context.failed(Failure::client(code, reason), true);
            self.gave_up = true;
        }
    }

    /// Extends a pause to partitions that have come since, and ends it when its time is up.
    fn keep_pause(&mut self) -> KafkaResult<()> {
        let Some(until) = self.paused_until else { return Ok(()) };
        if Instant::now() >= until {
            self.paused_until = None;
            return self.paused.drain(..).try_for_each(|list| either!(&*self.handle, it => it.resume(&list)));
        }
        if self.handle.context().gained_partitions.swap(false, Ordering::Relaxed) { self.pause() } else { Ok(()) }
    }

    fn pause(&mut self) -> KafkaResult<()> {
        let owned = either!(&*self.handle, consumer => consumer.assignment())?;
        either!(&*self.handle, consumer => consumer.pause(&owned))?;
        self.paused.push(owned);
        Ok(())
    }

    /// Starts a commit, whose callback answers request `id`.
    fn commit_async(&mut self, id: u64) {
        // One poll serves the callbacks of earlier commits, which cannot be told from that of this one.
        let polled = self.handle.ready();
        self.process(polled);
        let context = self.handle.context();
        *locked(&context.awaited_commit) = Some(id);
        if let Err(error) = either!(&*self.handle, consumer => consumer.commit_consumer_state(CommitMode::Async)) {
            context.committed(Err(error));
        }
    }

    fn carry_out(&mut self, op: Op) -> Outcome {
        let handle = &*self.handle;
        match op {
            Op::Commit { offsets } => done(handle.commit(&offsets)),
            Op::CommitPosition => {
                offsets::commit_outcome(either!(handle, consumer => consumer.commit_consumer_state(CommitMode::Sync)))
            }
            // Every record is reported in the round that took it.
            Op::Settle => Ok(json!({})),
            Op::ReportOffsets { partitions } => either!(handle, consumer => offsets::report(consumer, &partitions)),
            Op::Seek(Position { topic, partition, offset }) => {
                done(either!(handle, it => it.seek(&topic, partition, Offset::Offset(offset), Timeout::Never)))
            }
            Op::SeekByTime { topic, partition, timestamp } => {
                done(either!(handle, consumer => offsets::seek_by_time(consumer, &topic, partition, timestamp)))
            }
            Op::Stall { ms, pause: false } => {
                self.stalled_until = Some(Instant::now() + Duration::from_millis(ms));
                Ok(json!({}))
            }
            Op::Stall { ms, pause: true } => {
                self.paused_until = Some(Instant::now() + Duration::from_millis(ms));
                done(self.pause())
            }
            _ => Err(Failure::unsupported("a consumer has no such verb")),
        }
    }
}
