//! What a rule works with: a topic of its own, and clients whose every wait has a deadline.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::DriverUnderTest;
use crate::base::locked;
use crate::client::driver::patience;
use crate::client::driver::process::{CallError, Driver};
use crate::cluster::Cluster;
use crate::model::client::protocol::{
    Connection, Delivered, Event, RecordRecipe, Reply, Request, SendResult, Subscription,
};
use crate::model::kafka::{StoredRecord, TopicPartition};
use crate::model::security::SecurityMode;
use crate::model::settings::{Config, Properties, Role};
use crate::settings::{self, Layers};
use crate::wire::observer::TopicSpec;

/// The driver's fault, as opposed to any other error.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Breach(pub String);

pub fn require(holds: bool, otherwise: impl Into<String>) -> Result<()> {
    if holds { Ok(()) } else { Err(Breach(otherwise.into()).into()) }
}

pub fn same<T: PartialEq + Debug>(what: &str, found: T, expected: T) -> Result<()> {
    require(found == expected, format!("{what}: expected {expected:?}, found {found:?}"))
}

pub struct RuleTrial<'a> {
    pub subject: &'a DriverUnderTest<'a>,
    pub driver: &'a Driver,
    pub cluster: &'a Cluster,
    /// Of its topic, which has two partitions, and of its group. Its clients' names start with it.
    pub name: String,
    open: RefCell<Vec<String>>,
    events: Arc<Mutex<Vec<Event>>>,
}

impl<'a> RuleTrial<'a> {
    pub async fn new(
        subject: &'a DriverUnderTest<'a>,
        driver: &'a Driver,
        cluster: &'a Cluster,
        name: String,
    ) -> Result<Self> {
        let topic = TopicSpec { name: name.clone(), partitions: 2, replicas: 1, config: BTreeMap::new() };
        cluster.create_topics(&[topic]).await?;
        Ok(Self { subject, driver, cluster, name, open: RefCell::default(), events: Arc::default() })
    }

    pub fn partition(&self, partition: i32) -> TopicPartition {
        TopicPartition { topic: self.name.clone(), partition }
    }

    pub fn connection(&self, role: Role, settings: &[(&str, &str)]) -> Connection {
        let scenario: Properties = settings.iter().map(|(name, value)| ((*name).into(), (*value).into())).collect();
        // For speed only, so a user's own driver need not know it.
        let hurried = role == Role::Consumer && !self.subject.library.is_empty();
        let preferred = [("fetch.max.wait.ms".into(), "100".into())].into_iter().filter(|_| hurried);
        let (preferred, config) = (&preferred.collect(), &Config::default());
        let layers = Layers { preferred, config, scenario: &scenario, member: "member", cell: &self.name };
        Connection {
            bootstrap: self.cluster.bootstrap(SecurityMode::PLAINTEXT),
            settings: settings::resolve(self.subject.library, role, &layers).native,
            security: None,
            api: self.subject.api.map(str::to_owned),
        }
    }

    pub async fn producer(&self, settings: &[(&str, &str)]) -> Result<String> {
        let settings = [settings, &[("acks", "all")]].concat();
        self.open(Request::Producer(self.connection(Role::Producer, &settings))).await
    }

    pub async fn consumer(&self, commit_each_poll: bool) -> Result<String> {
        let settings = [("auto.offset.reset", "earliest"), ("enable.auto.commit", "false")];
        let (connection, group) = (self.connection(Role::Consumer, &settings), self.name.clone());
        let subscription =
            Subscription { topics: vec![group.clone()], group, commit_each_poll, ..Subscription::default() };
        self.open(Request::Consumer { connection, subscription }).await
    }

    async fn open(&self, request: Request) -> Result<String> {
        let (client, events) = (format!("{}-{}", self.name, self.open.borrow().len()), self.events.clone());
        let sink = move |event| locked(&events).push(event);
        self.driver.listen(&client, Box::new(sink));
        self.open.borrow_mut().push(client.clone());
        self.call(&client, request).await?;
        Ok(client)
    }

    pub async fn close_all(&self) -> Result<()> {
        for client in self.open.take() {
            self.call(&client, Request::Close).await?;
        }
        Ok(())
    }

    pub async fn call(&self, client: &str, request: Request) -> Result<Reply> {
        let verb = serde_json::to_value(&request)?["op"].to_string();
        match self.within(&format!("no reply to {verb}"), self.driver.call(client, request)).await? {
            Ok(reply) => Ok(reply),
            Err(CallError::Refused(error)) => Err(Breach(format!("{verb} was refused: {error}")).into()),
            Err(CallError::Retired(reason)) => Err(self.breach(&reason.to_string())),
        }
    }

    pub async fn try_send(&self, client: &str, records: Vec<RecordRecipe>) -> Result<Vec<SendResult>> {
        Ok(self.call(client, Request::send(self.name.clone(), records)).await?.results)
    }

    pub async fn send(&self, client: &str, records: Vec<RecordRecipe>) -> Result<Vec<SendResult>> {
        let results = self.try_send(client, records).await?;
        match results.iter().find_map(|result| result.error.as_ref()) {
            Some(error) => Err(Breach(format!("a record was refused: {error}")).into()),
            None => Ok(results),
        }
    }

    /// What a partition holds, which must be this many records.
    pub async fn stored(&self, partition: i32, count: usize) -> Result<Vec<StoredRecord>> {
        let stored = self.cluster.observer().read(&self.partition(partition), 0).await?;
        same(&format!("records in partition {partition}"), stored.len(), count)?;
        Ok(stored)
    }

    pub fn events(&self) -> Vec<Event> {
        locked(&self.events).clone()
    }

    pub fn delivered(&self) -> Vec<Delivered> {
        let batches = self.events().into_iter().filter_map(|event| match event {
            Event::Records { records } => Some(records),
            _ => None,
        });
        batches.flatten().collect()
    }

    pub async fn await_records(&self, count: usize) -> Result<Vec<Delivered>> {
        self.until(&format!("fewer than {count} records came"), async || Ok(self.delivered().len() >= count)).await?;
        Ok(self.delivered())
    }

    pub async fn until(&self, otherwise: &str, holds: impl AsyncFn() -> Result<bool>) -> Result<()> {
        let poll = async {
            while !holds().await? {
                if let Some(reason) = self.driver.retired() {
                    return Err(self.breach(&reason.to_string()));
                }
                tokio::time::sleep(Duration::from_millis(25)).await;
            }
            Ok(())
        };
        self.within(otherwise, poll).await?
    }

    pub async fn within<T>(&self, otherwise: &str, work: impl Future<Output = T>) -> Result<T> {
        let deadline = self.subject.deadline;
        tokio::select! {
            outcome = work => Ok(outcome),
            () = patience::wait(deadline) => Err(self.breach(&format!("{otherwise} in {deadline:?}"))),
        }
    }

    /// With the driver's last word, which often says why.
    fn breach(&self, what: &str) -> anyhow::Error {
        let error = self.events().into_iter().rev().find_map(|event| match event {
            Event::Error { error, .. } => Some(error.to_string()),
            _ => None,
        });
        let lately = Instant::now().checked_sub(self.subject.deadline).unwrap_or_else(Instant::now);
        let last = error.or_else(|| self.driver.log_since(lately).pop().map(|(_, line)| line));
        Breach(last.map_or_else(|| what.to_owned(), |last| format!("{what}; it last said: {last}"))).into()
    }
}
