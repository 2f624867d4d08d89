//! The driver for an application: `kmatrix application RECIPE`.
//!
//! It speaks the driver protocol, with one difference. An application does not say where a record came from, so
//! `records` events hold only values, and the runner finds them in the log.

mod client;
mod program;
mod rest;

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use crate::machine::Machine;
use crate::model::client::application::Recipe;
use crate::model::client::protocol::{Blob, ClientError, ErrorKind, Hello, PROTOCOL, Security};
use crate::model::kafka::Feature;
use client::ApplicationClient;

/// A request, whatever its verb.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Order {
    id: u64,
    op: String,
    client: String,
    bootstrap: String,
    settings: BTreeMap<String, Value>,
    security: Security,
    group: Option<String>,
    topics: Vec<String>,
    topic: String,
    records: Vec<Parcel>,
}

#[derive(Deserialize)]
struct Parcel {
    value: Blob,
}

pub async fn serve(machine: Arc<Machine>, recipe: &Path) -> Result<()> {
    let recipe: Arc<Recipe> = Arc::new(serde_json::from_slice(&std::fs::read(recipe)?)?);
    let mut hello = serde_json::to_value(hello(&recipe))?;
    hello["event"] = "hello".into();
    say(&hello);

    let (mut queues, mut clients) = (HashMap::new(), JoinSet::new());
    let mut requests = BufReader::new(tokio::io::stdin()).lines();
    while let Some(line) = requests.next_line().await? {
        let order: Order = serde_json::from_str(&line)?;
        if order.op == "ping" {
            say(&json!({ "id": order.id, "ok": {} }));
            continue;
        }
        let queue = queues.entry(order.client.clone()).or_insert_with(|| {
            let (queue, orders) = mpsc::unbounded_channel();
            clients.spawn(obey(ApplicationClient::new(machine.clone(), recipe.clone(), order.client.clone()), orders));
            queue
        });
        anyhow::ensure!(queue.send(order).is_ok(), "a client's task has ended");
    }
    clients.shutdown().await;
    Ok(())
}

fn hello(recipe: &Recipe) -> Hello {
    let sides =
        [recipe.producer.as_ref().map(|_| Feature::Produce), recipe.consumer.as_ref().map(|_| Feature::Consume)];
    let declared = recipe.can.iter().copied().filter(|feature| !matches!(feature, Feature::Produce | Feature::Consume));
    Hello {
        protocol: PROTOCOL,
        library: recipe.name.clone(),
        version: recipe.version.clone(),
        runtime: recipe.image.clone().unwrap_or_default(),
        underlying: recipe.underlying.clone(),
        features: sides.into_iter().flatten().chain(declared).map(|feature| feature.to_string()).collect(),
    }
}

async fn obey(mut client: ApplicationClient, mut orders: mpsc::UnboundedReceiver<Order>) {
    while let Some(order) = orders.recv().await {
        let id = order.id;
        say(&match client.obey(order).await {
            Ok(reply) => json!({ "id": id, "ok": reply }),
            Err(Refusal(error)) => json!({ "id": id, "error": error }),
        });
    }
}

fn say(message: &Value) {
    // If nobody listens, standard input is about to close.
    let _ = std::io::stdout().lock().write_all(format!("{message}\n").as_bytes());
}

/// Why a request was not carried out. Any ordinary error is the adapter's own fault.
struct Refusal(ClientError);

impl Refusal {
    fn new(kind: ErrorKind, message: String) -> Self {
        Self(ClientError { kind, class: String::new(), message })
    }
}

impl<E: Into<anyhow::Error>> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self::new(ErrorKind::Driver, format!("{:#}", error.into()))
    }
}
