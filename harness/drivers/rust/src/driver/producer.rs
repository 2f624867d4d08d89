//! A `FutureProducer`.

use std::time::Duration;

use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::message::OwnedHeaders;
use rdkafka::producer::{DeliveryFuture, FutureProducer, FutureRecord, Producer};
use rdkafka::util::Timeout;
use serde_json::{Value, json};

use super::context::Context;
use super::protocol::{Blob, Connection, Failure, Op, Outcome, Recipe, done, reply};
use super::{Requests, compat, config};

const FULL_QUEUE_WAIT: Duration = Duration::from_millis(10);

/// Answers request `id` and those after it until `close`, unless the producer cannot be created.
pub async fn serve(id: u64, name: &str, connection: &Connection, requests: &mut Requests) -> Result<(), Failure> {
    let producer: FutureProducer<Context> =
        config::for_client(name, connection)?.create_with_context(Context::new(name, connection))?;
    reply(id, Ok(json!({})));
    let mut initialised = false;
    while let Some(request) = requests.recv().await {
        let outcome = match request.op {
            Op::Send { topic, records } => send(&producer, &topic, &records).await,
            Op::Begin if initialised => done(producer.begin_transaction()),
            Op::Begin => done(producer.init_transactions(Timeout::Never).and_then(|()| {
                initialised = true;
                producer.begin_transaction()
            })),
            Op::End { commit: true } => done(producer.commit_transaction(Timeout::Never)),
            Op::End { commit: false } => done(producer.abort_transaction(Timeout::Never)),
            Op::Close => {
                // Each send has been waited for, so there is nothing to flush.
                drop(producer);
                reply(request.id, Ok(json!({})));
                break;
            }
            _ => Err(Failure::unsupported("a producer has no such verb")),
        };
        reply(request.id, outcome);
    }
    Ok(())
}

async fn send(producer: &FutureProducer<Context>, topic: &str, recipes: &[Recipe]) -> Outcome {
    let headers = recipes.iter().map(headers).collect::<Result<Vec<_>, _>>()?;
    let mut pending = Vec::new();
    for (recipe, headers) in recipes.iter().zip(headers) {
        let (key, value) = (recipe.key.as_ref().map(Blob::bytes), recipe.value.as_ref().map(Blob::bytes));
        let (key, payload) = (key.as_deref(), value.as_deref());
        let Recipe { partition, timestamp, .. } = *recipe;
        pending.push(enqueue(producer, FutureRecord { topic, partition, key, payload, timestamp, headers }).await);
    }
    let mut results = Vec::new();
    for delivery in pending {
        results.push(match outcome(delivery).await {
            Ok(placement) => placement,
            Err(error) => json!({ "error": explained(producer, error) }),
        });
    }
    Ok(json!({ "results": results }))
}

fn headers(recipe: &Recipe) -> Result<Option<OwnedHeaders>, Failure> {
    if recipe.headers.is_empty() {
        return Ok(None);
    }
    let add = |headers, (key, value): &(String, Option<Blob>)| {
        compat::with_header(headers, key, value.as_ref().map(Blob::bytes).as_deref())
    };
    recipe.headers.iter().try_fold(OwnedHeaders::new(), add).map(Some)
}

async fn enqueue(
    producer: &FutureProducer<Context>,
    mut record: FutureRecord<'_, [u8], [u8]>,
) -> Result<DeliveryFuture, KafkaError> {
    loop {
        match producer.send_result(record) {
            Ok(delivery) => return Ok(delivery),
            // A record that is larger than the whole queue never finds room.
            Err((KafkaError::MessageProduction(RDKafkaErrorCode::QueueFull), refused))
                if producer.in_flight_count() > 0 =>
            {
                record = refused;
                tokio::time::sleep(FULL_QUEUE_WAIT).await;
            }
            Err((KafkaError::MessageProduction(RDKafkaErrorCode::QueueFull), refused)) => {
                return producer.send_result(refused).map_err(|(error, _)| error);
            }
            Err((error, _)) => return Err(error),
        }
    }
}

async fn outcome(delivery: Result<DeliveryFuture, KafkaError>) -> Result<Value, KafkaError> {
    let (partition, offset) = compat::placement(delivery?.await.map_err(|_| KafkaError::Canceled)?)?;
    // With acks=0 the offset is a negative placeholder.
    Ok(if offset < 0 { json!({ "partition": partition }) } else { json!({ "partition": partition, "offset": offset }) })
}

/// After a fatal error, records fail with a code that says nothing of the cause.
fn explained(producer: &FutureProducer<Context>, error: KafkaError) -> Failure {
    let mut failure = Failure::from(error);
    if let Some((code, reason)) = producer.client().fatal_error() {
        failure.message = format!("{}, after the fatal error {code}: {reason}", failure.message);
    }
    failure
}
