//! Rules for a driver's producers.

use std::time::Instant;

use anyhow::Result;
use bytes::Bytes;

use super::trial::{Breach, RuleTrial, require, same};
use crate::model::client::protocol::{Blob, Digest, ErrorKind, RecordRecipe, Request};
use crate::model::kafka::{Codec, Feature, TransactionState};
use crate::model::settings::Role;

fn record(value: Blob) -> RecordRecipe {
    RecordRecipe { partition: Some(0), value: Some(value), ..RecordRecipe::default() }
}

fn sized(text: &str, size: usize, seed: Option<usize>) -> Blob {
    Blob { text: text.into(), size: Some(size), seed }
}

pub async fn recipes(trial: &RuleTrial<'_>) -> Result<()> {
    let blobs = [
        ("text", Some(Blob::text("grüß \"dich\"\n"))),
        ("empty", Some(Blob::text(""))),
        ("null", None),
        ("repeated text", Some(sized("äb", 1000, None))),
        ("noise", Some(sized("v:", 20_000, Some(4711)))),
    ];
    let recipe = |(_, blob): &(_, Option<Blob>)| RecordRecipe {
        partition: Some(1),
        key: blob.clone(),
        value: blob.clone(),
        ..RecordRecipe::default()
    };
    let results = trial.send(&trial.producer(&[]).await?, blobs.iter().map(recipe).collect()).await?;
    for (((kind, blob), result), stored) in blobs.iter().zip(results).zip(trial.stored(1, blobs.len()).await?) {
        let expected = blob.as_ref().map(|blob| Digest::of(&blob.bytes()));
        same(&format!("the {kind} key"), stored.record.key.as_deref().map(Digest::of), expected)?;
        same(&format!("the {kind} value"), stored.record.value.as_deref().map(Digest::of), expected)?;
        same("a result's partition", result.partition.unwrap_or(1), 1)?;
        same("a result's offset", result.offset.unwrap_or(stored.offset), stored.offset)?;
    }
    Ok(())
}

pub async fn client_id(trial: &RuleTrial<'_>) -> Result<()> {
    let watch = trial.cluster.tap().watch(&trial.name, Instant::now());
    let client = trial.producer(&[]).await?;
    trial.send(&client, vec![record(Blob::text("a"))]).await?;
    let wrote = watch.trace().apis.iter().any(|used| used.key == 0 && used.client_id == client);
    require(wrote, format!("the broker got no Produce request from `{client}`"))
}

pub async fn in_order(trial: &RuleTrial<'_>) -> Result<()> {
    let client = trial.producer(&[]).await?;
    // The longer a value, the sooner it is asked for and the longer it takes to make.
    let sizes = [400_000, 40_000, 400, 4];
    let send = |size| Request::send(trial.name.clone(), vec![record(sized("", size, Some(0)))]);
    // So few futures are first polled in order, and a request is queued on its first poll.
    let sends = futures::future::join_all(sizes.map(|size| trial.driver.call(&client, send(size))));
    for reply in trial.within("no reply to \"send\"", sends).await? {
        reply.map_err(|error| Breach(error.to_string()))?;
    }
    let stored = trial.stored(0, sizes.len()).await?;
    same(
        "the values' sizes",
        stored.iter().map(|s| s.record.value.as_ref().map_or(0, Bytes::len)).collect(),
        sizes.to_vec(),
    )
}

pub async fn side_by_side(trial: &RuleTrial<'_>) -> Result<()> {
    let silent = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let mut connection = trial.connection(Role::Producer, &[("acks", "all")]);
    connection.bootstrap = silent.local_addr()?.to_string();
    trial.driver.reach(&connection.bootstrap).await?;
    let stuck = async {
        let send = Request::send(trial.name.clone(), vec![record(Blob::text("a"))]);
        trial.driver.call("stuck", Request::Producer(connection)).await?;
        trial.driver.call("stuck", send).await
    };
    let other = async {
        let _unanswered = trial.within("the first client did not connect", silent.accept()).await??;
        trial.send(&trial.producer(&[]).await?, vec![record(Blob::text("b"))]).await.map(drop)
    };
    let outcome = tokio::select! {
        biased;
        first = stuck => require(false, match first {
            Ok(_) => "the other was served only when the first had given up on a silent broker".to_owned(),
            Err(error) => format!("the first, whose broker is silent, ended before the other was served: {error}"),
        }),
        outcome = other => outcome,
    };
    // The first client may never come to its `close`.
    trial.driver.kill().await;
    outcome
}

pub async fn refusal(trial: &RuleTrial<'_>) -> Result<()> {
    let records = vec![record(sized("", 3 << 20, Some(0))), record(Blob::text("small"))];
    let results = trial.try_send(&trial.producer(&[]).await?, records).await?;
    let errors: Vec<_> = results.into_iter().map(|result| result.error).collect();
    match &errors[..] {
        [None, ..] => return require(false, "a record of 3 MiB, which the broker does not take, has no error"),
        [_, Some(error)] => return require(false, format!("the small record was refused too: {error}")),
        [Some(error), ..] => {
            same("the error's kind", error.kind, ErrorKind::Client)?;
            require(!error.class.is_empty() && !error.message.is_empty(), "the error lacks `class` or `message`")?;
        }
        [] => {}
    }
    trial.stored(0, 1).await.map(drop)
}

pub async fn headers(trial: &RuleTrial<'_>) -> Result<()> {
    let headers = [("trace", "abc"), ("user", "zoë")];
    let recipes = headers.map(|(name, value)| (name.to_owned(), Some(Blob::text(value)))).into();
    let with_headers = RecordRecipe { headers: recipes, ..record(Blob::text("a")) };
    trial.send(&trial.producer(&[]).await?, vec![with_headers]).await?;
    let expected = headers.map(|(name, value)| (name.to_owned(), Some(Bytes::from(value))));
    same("the stored headers", &trial.stored(0, 1).await?[0].record.headers[..], &expected[..])
}

pub async fn timestamps(trial: &RuleTrial<'_>) -> Result<()> {
    let timestamp = Some(recent_timestamp()?);
    trial.send(&trial.producer(&[]).await?, vec![RecordRecipe { timestamp, ..record(Blob::text("a")) }]).await?;
    same("the stored timestamp", trial.stored(0, 1).await?[0].record.timestamp, timestamp)
}

/// An hour ago, which no client would choose itself and no retention removes.
pub fn recent_timestamp() -> Result<i64> {
    Ok(i64::try_from(std::time::UNIX_EPOCH.elapsed()?.as_secs())? * 1000 - 3_600_123)
}

pub async fn codecs(trial: &RuleTrial<'_>) -> Result<()> {
    let all = [
        (Feature::Gzip, Codec::Gzip),
        (Feature::Snappy, Codec::Snappy),
        (Feature::Lz4, Codec::Lz4),
        (Feature::Zstd, Codec::Zstd),
    ];
    for (index, (feature, codec)) in all.into_iter().filter(|(has, _)| trial.driver.hello().has(*has)).enumerate() {
        let client = trial.producer(&[("compression.type", &feature.to_string())]).await?;
        trial.send(&client, vec![record(sized("again ", 10_000, None))]).await?;
        same("the stored codec", trial.stored(0, index + 1).await?[index].codec, codec)?;
    }
    Ok(())
}

pub async fn transactions(trial: &RuleTrial<'_>) -> Result<()> {
    let client = trial.producer(&[("transactional.id", &trial.name), ("enable.idempotence", "true")]).await?;
    for commit in [true, false] {
        trial.call(&client, Request::Begin).await?;
        trial.send(&client, vec![record(Blob::text("a"))]).await?;
        trial.call(&client, Request::End { commit }).await?;
    }
    let standings = async || {
        let stored = trial.cluster.observer().read(&trial.partition(0), 0).await?;
        anyhow::Ok(stored.iter().map(|s| s.standing).filter(|s| *s != TransactionState::Marker).collect::<Vec<_>>())
    };
    trial
        .until("a transaction did not end", async || Ok(!standings().await?.contains(&TransactionState::Open)))
        .await?;
    same("the records", standings().await?, vec![TransactionState::Committed, TransactionState::Aborted])
}
