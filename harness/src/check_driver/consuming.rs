//! Rules for a driver's consumers. The harness writes what they read.

use std::time::{Duration, Instant};

use anyhow::Result;
use bytes::Bytes;

use super::producing::recent_timestamp;
use super::trial::{RuleTrial, require, same};
use crate::model::client::protocol::{Digest, Event, Position, Request};
use crate::model::kafka::Record;

const STALL: Duration = Duration::from_secs(2);

fn numbered(count: usize) -> Vec<Record> {
    (0..count).map(|number| Record { value: Some(number.to_string().into()), ..Record::default() }).collect()
}

async fn write(trial: &RuleTrial<'_>, records: &[Record]) -> Result<()> {
    trial.cluster.observer().append(&trial.partition(1), records).await.map(drop)
}

/// A member that has read these records.
async fn reader(trial: &RuleTrial<'_>, records: &[Record], commit_each_poll: bool) -> Result<String> {
    write(trial, records).await?;
    let client = trial.consumer(commit_each_poll).await?;
    trial.await_records(records.len()).await?;
    Ok(client)
}

fn position(trial: &RuleTrial<'_>, offset: i64) -> Position {
    Position { topic: trial.name.clone(), partition: 1, offset }
}

async fn committed(trial: &RuleTrial<'_>) -> Result<Option<i64>> {
    Ok(trial.cluster.observer().committed(&trial.name, &[trial.partition(1)]).await?.into_values().next())
}

pub async fn records(trial: &RuleTrial<'_>) -> Result<()> {
    let mut records = numbered(6000);
    // Bytes that are not UTF-8, and whose CRC does not fit a signed number.
    for (record, bytes) in records.iter_mut().zip([Some(Bytes::from_static(b"\xff\xff\xff\xff")), None]) {
        (record.key, record.value) = (bytes.clone(), bytes);
    }
    reader(trial, &records, false).await?;
    for ((offset, record), got) in (0..).zip(&records).zip(trial.delivered()) {
        same("a record's place", (&got.topic, got.partition, got.offset), (&trial.name, 1, offset))?;
        same(&format!("the key at offset {offset}"), got.key, record.key.as_deref().map(Digest::of))?;
        same(&format!("the value at offset {offset}"), got.value, record.value.as_deref().map(Digest::of))?;
    }
    let too_long = |event: &Event| matches!(event, Event::Records { records } if records.len() > 5000);
    require(!trial.events().iter().any(too_long), "one line holds more than 5,000 records")
}

pub async fn headers(trial: &RuleTrial<'_>) -> Result<()> {
    let headers = vec![("trace".to_owned(), Some(Bytes::from("abc")))];
    reader(trial, &[Record { headers, ..numbered(1).remove(0) }], false).await?;
    same("the headers", trial.delivered().remove(0).headers, Some(vec![("trace".into(), Some(Digest::of(b"abc")))]))
}

pub async fn timestamps(trial: &RuleTrial<'_>) -> Result<()> {
    let timestamp = Some(recent_timestamp()?);
    reader(trial, &[Record { timestamp, ..numbered(1).remove(0) }], false).await?;
    same("the timestamp", trial.delivered()[0].timestamp, timestamp)
}

pub async fn assignment(trial: &RuleTrial<'_>) -> Result<()> {
    trial.consumer(false).await?;
    let owned = || {
        trial.events().into_iter().find_map(|event| match event {
            Event::Assignment { partitions } if !partitions.is_empty() => Some(partitions),
            _ => None,
        })
    };
    trial.until("no assignment came", async || Ok(owned().is_some())).await?;
    let mut owned = owned().unwrap_or_default();
    owned.sort();
    same("the partitions", owned, vec![trial.partition(0), trial.partition(1)])
}

pub async fn commit(trial: &RuleTrial<'_>) -> Result<()> {
    let client = reader(trial, &numbered(10), false).await?;
    same("the offset before any commit", committed(trial).await?, None)?;
    trial.call(&client, Request::Commit { offsets: vec![position(trial, 4)] }).await?;
    same("the committed offset", committed(trial).await?, Some(4))
}

pub async fn commit_each_poll(trial: &RuleTrial<'_>) -> Result<()> {
    reader(trial, &numbered(10), true).await?;
    trial.until("offset 10 was not committed", async || Ok(committed(trial).await? == Some(10))).await
}

pub async fn seek(trial: &RuleTrial<'_>) -> Result<()> {
    let client = reader(trial, &numbered(10), false).await?;
    trial.call(&client, Request::Seek(position(trial, 7))).await?;
    let again = trial.await_records(13).await?.split_off(10);
    same("the offsets after it", again.iter().map(|record| record.offset).collect(), vec![7, 8, 9])
}

pub async fn stall(trial: &RuleTrial<'_>) -> Result<()> {
    hold_back(trial, false).await
}

pub async fn pause(trial: &RuleTrial<'_>) -> Result<()> {
    hold_back(trial, true).await
}

async fn hold_back(trial: &RuleTrial<'_>, pause: bool) -> Result<()> {
    let client = reader(trial, &numbered(1), false).await?;
    let began = Instant::now();
    trial.call(&client, Request::Stall { ms: STALL.as_millis().try_into()?, pause }).await?;
    write(trial, &numbered(1)).await?;
    trial.await_records(2).await?;
    // Timers may round down.
    require(began.elapsed() >= STALL.mul_f32(0.95), format!("a record came after {:.1?} of {STALL:?}", began.elapsed()))
}

pub async fn close(trial: &RuleTrial<'_>) -> Result<()> {
    let client = reader(trial, &numbered(1), false).await?;
    let members = async || anyhow::Ok(trial.cluster.observer().group(&trial.name).await?.members);
    same("the members' client ids", members().await?.into_iter().map(|m| m.client_id).collect(), vec![client])?;
    trial.close_all().await?;
    let events = trial.events().len();
    write(trial, &numbered(1)).await?;
    // Long enough for a late event, and far shorter than a session's timeout.
    tokio::time::sleep(Duration::from_millis(500)).await;
    require(members().await?.is_empty(), "it is still a member of the group")?;
    require(trial.events().len() == events, format!("after the reply came {:?}", trial.events().get(events)))
}
