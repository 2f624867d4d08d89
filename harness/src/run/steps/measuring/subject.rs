//! The single things that a measured client is made to do. Its records stay out of the history.

use std::time::{Duration, Instant};

use anyhow::Result;
use bytes::Bytes;

use crate::judge::verdict::Stop;
use crate::model::client::protocol::{Blob, RecordRecipe, Request, Subscription};
use crate::model::kafka::{Record, TopicPartition};
use crate::model::scenario::{DEFAULT_PRODUCER, Load, MeasureStep};
use crate::model::settings::Role;
use crate::run::steps::clients::{ClientHandle, ClientSpec, OpenClients};
use crate::run::steps::{Ctx, Done, poll_until};
use crate::wire::tap::{Armed, Effect, Fault};

const POLL: Duration = Duration::from_millis(2);

pub struct MeasuredClients<'a> {
    pub ctx: Ctx<'a>,
    clients: &'a mut OpenClients,
    load: Load,
    topic: String,
    pub places: Vec<TopicPartition>,
    key: Option<Blob>,
    recipe: Blob,
    value: Bytes,
    groups: u32,
}

impl<'a> MeasuredClients<'a> {
    pub fn new(ctx: Ctx<'a>, clients: &'a mut OpenClients, step: &MeasureStep) -> Self {
        let topic = ctx.names.topic(None);
        let places = ctx.recorder.partitions(std::slice::from_ref(&topic));
        // Otherwise every record would be read back and checked after the last step.
        ctx.recorder.state().history.topics.remove(&topic);
        let recipe = Blob { text: "v".to_owned(), size: Some(step.bytes()), seed: Some(0) };
        let key = step.keyed.then(|| Blob::text("customer-00004711"));
        Self { ctx, clients, load: step.load, topic, places, key, value: recipe.bytes().into(), recipe, groups: 0 }
    }

    pub async fn open_producer(&mut self) -> Result<ClientHandle, Stop> {
        let mut settings = self.ctx.script.settings.producer.clone();
        if self.load == Load::Transact {
            settings.entry("transactional.id".to_owned()).or_insert_with(|| "{cell}{member}".to_owned());
        }
        let (name, kind) = (DEFAULT_PRODUCER, Role::Producer);
        let spec = ClientSpec { name, role: None, kind, settings, member: None, probe: None };
        Ok(self.clients.open(self.ctx, spec, Request::Producer).await?.0)
    }

    /// Members that open from now on are in a new group, which has read nothing.
    pub fn next_group(&mut self) {
        self.groups += 1;
        self.ctx.recorder.state().furthest.clear();
    }

    pub fn group(&self) -> String {
        self.ctx.names.of(&format!("group{}", self.groups))
    }

    pub async fn open_member(&mut self, name: &str) -> Result<ClientHandle, Stop> {
        let (commit_each_poll, keyed_only) = (self.load == Load::Commit, self.load == Load::Read);
        let mut settings = self.ctx.script.settings.consumer.clone();
        settings.insert("auto.offset.reset".to_owned(), "earliest".to_owned());
        settings.extend(commit_each_poll.then(|| ("enable.auto.commit".to_owned(), "false".to_owned())));
        let (group, topics) = (self.group(), vec![self.topic.clone()]);
        let subscription = Subscription { group, topics, commit_each_poll, keyed_only, ..Subscription::default() };
        let spec = ClientSpec { name, role: None, kind: Role::Consumer, settings, member: None, probe: None };
        let subscribe = |connection| Request::Consumer { connection, subscription: subscription.clone() };
        Ok(self.clients.open(self.ctx, spec, subscribe).await?.0)
    }

    pub async fn close(&mut self, client: &ClientHandle) -> Done {
        self.ask(client, "Closing", Request::Close).await?;
        self.clients.forget(client);
        Ok(())
    }

    /// `doing` completes "... failed".
    pub async fn ask(&self, client: &ClientHandle, doing: &str, request: Request) -> Done {
        let state = format!("{} was not done with {}", client.name, doing.to_lowercase());
        self.ctx.recorder.await_clients([client], state);
        let refusal = client.call(doing, request).await?.results.into_iter().find_map(|result| result.error);
        refusal.map_or(Ok(()), |error| Err(client.failed(doing, error)))
    }

    pub async fn send_one(&self, producer: &ClientHandle) -> Done {
        let record = RecordRecipe { value: Some(self.recipe.clone()), ..RecordRecipe::default() };
        self.ask(producer, "Sending", Request::send(self.topic.clone(), vec![record])).await
    }

    pub async fn send_many(&self, producer: &ClientHandle, count: usize) -> Done {
        let request =
            Request::SendMany { topic: self.topic.clone(), key: self.key.clone(), value: self.recipe.clone(), count };
        self.ask(producer, "Sending", request).await
    }

    pub async fn stored(&self) -> Result<i64> {
        Ok(self.ctx.observer().offsets_of_each(&self.places).await?.iter().map(|offsets| offsets.end).sum())
    }

    /// When the log came to hold so many records. With `acks=0`, a producer's word comes before that.
    pub async fn await_stored(&self, producer: &ClientHandle, due: i64) -> Result<Instant> {
        loop {
            let (asked, missing) = (Instant::now(), due - self.stored().await?);
            let state = format!("{missing} records that the producer reported as sent were not in the log");
            if self.ctx.recorder.settled([producer], (missing > 0).then_some(state)) {
                return Ok(asked);
            }
            tokio::time::sleep(POLL).await;
        }
    }

    /// Appends so many records without a key, and then one that a member reports. Returns the offset of that one.
    pub async fn append(&self, place: &TopicPartition, keyless: usize) -> Result<i64> {
        self.ctx.recorder.await_harness();
        let mut records = vec![Record { value: Some(self.value.clone()), ..Record::default() }; keyless + 1];
        records[keyless].key = Some(Bytes::from_static(b"last"));
        Ok(self.ctx.observer().append(place, &records).await?[keyless])
    }

    /// When one of the members was given the record.
    pub async fn await_delivery(&self, members: &[&ClientHandle], place: &TopicPartition, offset: i64) -> Instant {
        let recorder = &self.ctx.recorder;
        let state = format!("no member had been given offset {offset} of partition {}", place.partition);
        recorder.await_clients(members.iter().copied(), state);
        loop {
            let furthest = recorder.state().furthest.get(&place.partition).copied();
            match furthest.filter(|(delivered, _)| *delivered >= offset) {
                Some((_, at)) => return at,
                None => recorder.news().await,
            }
        }
    }

    /// Appends a record to each partition, and waits until the members have been given them all.
    pub async fn reach_everywhere(&self, members: &[&ClientHandle]) -> Done {
        for place in &self.places {
            let offset = self.append(place, 0).await?;
            self.await_delivery(members, place, offset).await;
        }
        Ok(())
    }

    pub fn arm(&self, effect: Effect, api: i16) -> Result<Armed> {
        self.ctx.watch.arm(Fault { effect, api: Some(api), client_id: None, times: Some(1), where_possible: false })
    }

    pub async fn await_firing(&self, member: &ClientHandle, fault: &Armed) -> Result<()> {
        self.ctx.recorder.await_clients([member], "the member had not fetched again");
        poll_until(POLL, || async { Ok(fault.fired() > 0) }).await
    }
}
