//! A `StreamConsumer` or a `BaseConsumer`, behind one type.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use futures::FutureExt;
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer, ConsumerGroupMetadata, StreamConsumer};
use rdkafka::error::KafkaResult;
use rdkafka::message::BorrowedMessage;
use rdkafka::{Message, Offset};

use super::context::Context;
use super::protocol::{Failure, Record, digest, locked};
use super::request::{Position, Style, Subscription};
use super::{Subject, compat, config, offsets};

/// The open consumers by name, so that a producer can ask one for its group's metadata.
static OPEN: Mutex<BTreeMap<String, Weak<Handle>>> = Mutex::new(BTreeMap::new());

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
pub(super) use either;

/// `None` for a record that is not to be reported.
pub type Polled = KafkaResult<Option<Record>>;

impl Handle {
    pub fn open(name: &str, subscription: &Subscription, subject: Subject) -> Result<Arc<Self>, Failure> {
        let connection = &subscription.connection;
        let mut config = config::for_client(name, connection)?;
        // librdkafka demands a group even for `assign`.
        config.set("group.id", &subscription.group);
        let mut context = Context::new(name, connection);
        context.keyed_only = subscription.keyed_only;
        locked(&context.start_at).clone_from(&subscription.start_at);
        let handle = Arc::new(if is_stream(subscription, subject)? {
            Self::Stream(config.create_with_context(context)?)
        } else {
            Self::Poll(config.create_with_context(context)?)
        });
        if subscription.commit_each_poll {
            handle.context().committer.get_or_init(|| Arc::downgrade(&handle));
        }
        handle.subscribe(subscription)?;
        let mut open = locked(&OPEN);
        open.retain(|_, other| other.strong_count() > 0);
        open.insert(name.to_owned(), Arc::downgrade(&handle));
        Ok(handle)
    }

    fn subscribe(&self, subscription: &Subscription) -> KafkaResult<()> {
        if !subscription.assign.is_empty() {
            let list = offsets::list_at(&subscription.assign, Offset::Beginning)?;
            self.context().set_start_offsets(&list);
            return either!(self, consumer => consumer.assign(&list));
        }
        let topics = match &subscription.pattern {
            // The caret is what tells librdkafka a pattern from a name.
            Some(pattern) => &vec![format!("^{}", pattern.trim_start_matches('^'))],
            None => &subscription.topics,
        };
        let topics: Vec<_> = topics.iter().map(String::as_str).collect();
        either!(self, consumer => consumer.subscribe(&topics))
    }

    pub fn context(&self) -> &Context {
        either!(self, consumer => consumer.client().context())
    }

    /// The next record or error. Only a poll gives up after `timeout`: a stream's wait can be dropped instead.
    pub async fn wait(&self, timeout: Duration) -> Option<Polled> {
        let every = !self.context().keyed_only;
        let record = |message: BorrowedMessage<'_>| (every || message.key().is_some()).then(|| record(message));
        match self {
            Self::Stream(consumer) => Some(consumer.recv().await.map(record)),
            Self::Poll(consumer) => consumer.poll(timeout).map(|polled| polled.map(record)),
        }
    }

    pub fn ready(&self) -> Option<Polled> {
        self.wait(Duration::ZERO).now_or_never().flatten()
    }

    pub fn commit(&self, positions: &[Position]) -> KafkaResult<()> {
        either!(self, consumer => consumer.commit(&offsets::list(positions)?, CommitMode::Sync))
    }
}

fn is_stream(subscription: &Subscription, subject: Subject) -> Result<bool, Failure> {
    let is_crate = matches!(subject, Subject::Crate(_));
    match (subscription.style, subscription.connection.api.as_deref()) {
        (Some(Style::Iterator), _) | (None, None) => Ok(is_crate),
        (Some(Style::Batch), _) if !is_crate => Ok(false),
        (Some(Style::Batch | Style::Handler), _) => Err(Failure::unsupported("the library has no such style")),
        (Some(Style::ZeroTimeout), _) | (None, Some("poll")) => Ok(false),
        (None, Some("stream")) => Ok(true),
        (None, Some(other)) => Err(Failure::unsupported(format!("rdkafka has no api `{other}`"))),
    }
}

pub fn group_metadata(name: &str) -> Result<ConsumerGroupMetadata, Failure> {
    let handle = locked(&OPEN).get(name).and_then(Weak::upgrade);
    let handle = handle.ok_or_else(|| Failure::driver(format!("there is no consumer {name}")))?;
    either!(&*handle, consumer => consumer.group_metadata())
        .ok_or_else(|| Failure::client(format_args!("GroupMetadata"), "the consumer gave no metadata of its group"))
}

fn record(message: BorrowedMessage<'_>) -> Record {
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
