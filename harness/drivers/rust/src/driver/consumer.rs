//! A `StreamConsumer` or a `BaseConsumer`.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::FutureExt;
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer, StreamConsumer};
use rdkafka::error::KafkaResult;
use rdkafka::message::BorrowedMessage;
use rdkafka::util::Timeout;
use rdkafka::{Message, Offset, TopicPartitionList};
use serde_json::json;
use tokio::time::{Instant, sleep_until};

use super::context::Context;
use super::protocol::{Failure, Op, Outcome, Position, Record, Subscription, digest, done, reply};
use super::{Requests, Subject, compat, config};

/// A blocking poll cannot be interrupted, so this is also the longest that a request waits.
const POLL: Duration = Duration::from_millis(25);
/// The library gives one record at a time. Those that are ready together count as one poll, up to this many.
const BATCH: usize = 500;

pub enum Handle {
    Stream(StreamConsumer<Context>),
    Poll(BaseConsumer<Context>),
}

/// `Consumer` cannot be a trait object.
macro_rules! either {
    ($handle:expr, $consumer:ident => $call:expr) => {
        match $handle {
            Handle::Stream($consumer) => $call,
            Handle::Poll($consumer) => $call,
        }
    };
}

type Polled<'a> = Option<KafkaResult<BorrowedMessage<'a>>>;

impl Handle {
    fn context(&self) -> &Context {
        either!(self, consumer => consumer.client().context())
    }

    async fn wait(&self) -> Polled<'_> {
        match self {
            Self::Stream(consumer) => Some(consumer.recv().await),
            Self::Poll(consumer) => consumer.poll(POLL),
        }
    }

    fn ready(&self) -> Polled<'_> {
        match self {
            Self::Stream(consumer) => consumer.recv().now_or_never(),
            Self::Poll(consumer) => consumer.poll(Duration::ZERO),
        }
    }

    pub fn commit(&self, offsets: &[Position]) -> KafkaResult<()> {
        let mut list = TopicPartitionList::new();
        for position in offsets {
            list.add_partition_offset(&position.topic, position.partition, Offset::Offset(position.offset))?;
        }
        either!(self, consumer => consumer.commit(&list, CommitMode::Sync))
    }
}

struct Member {
    handle: Arc<Handle>,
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
    let handle = subscribe(name, subscription, subject)?;
    reply(id, Ok(json!({})));
    let mut member = Member { handle, gave_up: false, stalled_until: None, paused_until: None, paused: Vec::new() };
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
        if matches!(request.op, Op::Close) {
            drop(member);
            reply(request.id, Ok(json!({})));
            return Ok(());
        }
        reply(request.id, member.carry_out(request.op));
    }
}

fn subscribe(name: &str, subscription: &Subscription, subject: Subject) -> Result<Arc<Handle>, Failure> {
    let connection = &subscription.connection;
    let mut config = config::for_client(name, connection)?;
    config.set("group.id", &subscription.group);
    let context = Context::new(name, connection);
    let handle = Arc::new(match (connection.api.as_deref(), subject) {
        (Some("stream"), _) | (None, Subject::Crate(_)) => Handle::Stream(config.create_with_context(context)?),
        (Some("poll"), _) | (None, Subject::Librdkafka) => Handle::Poll(config.create_with_context(context)?),
        (Some(other), _) => return Err(Failure::unsupported(format!("rdkafka has no api `{other}`"))),
    });
    if subscription.commit_each_poll {
        handle.context().committer.get_or_init(|| Arc::downgrade(&handle));
    }
    let topics: Vec<_> = subscription.topics.iter().map(String::as_str).collect();
    either!(&*handle, consumer => consumer.subscribe(&topics))?;
    Ok(handle)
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
        let (handle, context) = (&*self.handle, self.handle.context());
        let first = match self.paused_until {
            Some(_) => tokio::time::timeout(POLL, handle.wait()).await.ok().flatten(),
            None => handle.wait().await,
        };
        let Some(first) = first else { return };
        for polled in std::iter::once(first).chain(std::iter::from_fn(|| handle.ready())).take(BATCH) {
            match polled {
                Ok(message) => context.received(record(&message)),
                Err(error) => {
                    context.finish_batch();
                    context.polled_error(error);
                    if let Some((code, reason)) = either!(handle, consumer => consumer.client().fatal_error()) {
                        context.failed(Failure::client(code, reason), true);
                        self.gave_up = true;
                    }
                    return;
                }
            }
        }
        context.finish_batch();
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

    fn carry_out(&mut self, op: Op) -> Outcome {
        match op {
            Op::Commit { offsets } => done(self.handle.commit(&offsets)),
            Op::Seek(Position { topic, partition, offset }) => {
                done(either!(&*self.handle, it => it.seek(&topic, partition, Offset::Offset(offset), Timeout::Never)))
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

fn record(message: &BorrowedMessage<'_>) -> Record {
    Record {
        topic: message.topic().to_owned(),
        partition: message.partition(),
        offset: message.offset(),
        key: digest(message.key()),
        value: digest(message.payload()),
        timestamp: message.timestamp().to_millis(),
        headers: message.headers().map(compat::digests).unwrap_or_default(),
    }
}
