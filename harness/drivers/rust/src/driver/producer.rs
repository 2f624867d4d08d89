//! A `FutureProducer`.

use std::time::Duration;

use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode};
use rdkafka::message::OwnedHeaders;
use rdkafka::producer::{DeliveryFuture, FutureProducer, FutureRecord, Producer};
use rdkafka::util::Timeout;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::context::Context;
use super::protocol::{Failure, Outcome, done, reply};
use super::request::{Blob, Connection, Op, Position, Recipe};
use super::{Requests, compat, config, handle, offsets, runtime};

const FULL_QUEUE_WAIT: Duration = Duration::from_millis(10);
/// How long a delivery callback that is due after a flush may take to run.
const CALLBACK_GRACE: Duration = Duration::from_millis(100);

/// A record's coming report, or why the producer did not take it.
type Delivery = KafkaResult<DeliveryFuture>;

/// Answers request `id` and those after it until `close`, unless the producer cannot be created.
pub async fn serve(id: u64, name: &str, connection: &Connection, requests: &mut Requests) -> Result<(), Failure> {
    let producer: FutureProducer<Context> =
        config::for_client(name, connection)?.create_with_context(Context::new(name, connection))?;
    reply(id, Ok(json!({})));
    let mut initialised = false;
    let mut enqueued = Vec::new();
    while let Some(request) = requests.recv().await {
        let outcome = match request.op {
            Op::Send { topic, records, threads } => {
                let results = match threads {
                    Some(threads) => send_from_threads(&producer, &topic, &records, threads.get()),
                    None => send(&producer, &topic, &Vec::from_iter(&records)).await,
                };
                results.map(|results| json!({ "results": results }))
            }
            Op::SendMany { topic, key, value, count } => {
                let key = key.as_ref().map(Blob::bytes);
                send_many(&producer, &topic, key.as_deref(), &value.bytes(), count).await
            }
            Op::Enqueue { topic, records } => {
                let deliveries = hand_over(&producer, &topic, &Vec::from_iter(&records)).await;
                deliveries.map(|deliveries| enqueued.extend(deliveries)).map(|()| json!({}))
            }
            Op::Flush => flush(&producer, std::mem::take(&mut enqueued)).await,
            Op::SendOffsets { consumer, offsets } => send_offsets(&producer, &consumer, &offsets),
            Op::Begin if initialised => done(producer.begin_transaction()),
            Op::Begin => done(producer.init_transactions(Timeout::Never).and_then(|()| {
                initialised = true;
                producer.begin_transaction()
            })),
            Op::End { commit: true } => done(producer.commit_transaction(Timeout::Never)),
            Op::End { commit: false } => done(producer.abort_transaction(Timeout::Never)),
            Op::Close => {
                // Dropping a producer discards what it still holds.
                let outcome = flush(&producer, enqueued).await;
                drop(producer);
                reply(request.id, outcome);
                break;
            }
            _ => Err(Failure::unsupported("a producer has no such verb")),
        };
        reply(request.id, outcome);
    }
    Ok(())
}

async fn send(producer: &FutureProducer<Context>, topic: &str, recipes: &[&Recipe]) -> Result<Vec<Value>, Failure> {
    let mut results = Vec::new();
    for delivery in hand_over(producer, topic, recipes).await? {
        let placement = match delivery {
            Ok(delivery) => delivery.await.map_err(|_| KafkaError::Canceled).and_then(compat::placement),
            Err(error) => Err(error),
        };
        results.push(result(producer, placement));
    }
    Ok(results)
}

async fn send_many(
    producer: &FutureProducer<Context>,
    topic: &str,
    key: Option<&[u8]>,
    value: &[u8],
    count: usize,
) -> Outcome {
    let mut deliveries = Vec::with_capacity(count);
    for _ in 0..count {
        deliveries.push(enqueue(producer, FutureRecord { key, ..FutureRecord::to(topic).payload(value) }).await?);
    }
    for delivery in deliveries {
        let placement = delivery.await.map_err(|_| KafkaError::Canceled).and_then(compat::placement);
        placement.map_err(|error| explained(producer, error))?;
    }
    Ok(json!({}))
}

fn send_from_threads(
    producer: &FutureProducer<Context>,
    topic: &str,
    recipes: &[Recipe],
    threads: usize,
) -> Result<Vec<Value>, Failure> {
    let send_share = |first| {
        let share: Vec<_> = recipes.iter().skip(first).step_by(threads).collect();
        let runtime = runtime().map_err(|error| Failure::driver(format!("cannot start a runtime: {error}")))?;
        runtime.block_on(send(producer, topic, &share))
    };
    let mut shares = std::thread::scope(|scope| {
        let senders: Vec<_> = (0..threads).map(|first| scope.spawn(move || send_share(first))).collect();
        let joined = senders.into_iter().map(|it| it.join().map_err(|_| Failure::driver("a sender panicked"))?);
        joined.collect::<Result<Vec<_>, _>>()
    })?;
    Ok((0..recipes.len()).map(|index| shares[index % threads][index / threads].take()).collect())
}

async fn hand_over(
    producer: &FutureProducer<Context>,
    topic: &str,
    recipes: &[&Recipe],
) -> Result<Vec<Delivery>, Failure> {
    let headers = recipes.iter().copied().map(headers).collect::<Result<Vec<_>, _>>()?;
    let mut deliveries = Vec::new();
    for (&recipe, headers) in recipes.iter().zip(headers) {
        let (key, value) = (recipe.key.as_ref().map(Blob::bytes), recipe.value.as_ref().map(Blob::bytes));
        let (key, payload) = (key.as_deref(), value.as_deref());
        let Recipe { partition, timestamp, .. } = *recipe;
        deliveries.push(enqueue(producer, FutureRecord { topic, partition, key, payload, timestamp, headers }).await);
    }
    Ok(deliveries)
}

/// Flushes, and tells what the delivery callback has then reported of each record.
async fn flush(producer: &FutureProducer<Context>, enqueued: Vec<Delivery>) -> Outcome {
    compat::flush(producer)?;
    let deadline = Instant::now() + CALLBACK_GRACE;
    let mut results = Vec::new();
    for delivery in enqueued {
        results.push(match delivery {
            Ok(delivery) => match timeout_at(deadline, delivery).await {
                Ok(Ok(report)) => result(producer, compat::placement(report)),
                _ => json!({ "reports": 0 }),
            },
            Err(error) => result(producer, Err(error)),
        });
    }
    Ok(json!({ "results": results }))
}

fn send_offsets(producer: &FutureProducer<Context>, consumer: &str, positions: &[Position]) -> Outcome {
    let group = handle::group_metadata(consumer)?;
    done(producer.send_offsets_to_transaction(&offsets::list(positions)?, &group, Timeout::Never))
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

async fn enqueue(producer: &FutureProducer<Context>, mut record: FutureRecord<'_, [u8], [u8]>) -> Delivery {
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

fn result(producer: &FutureProducer<Context>, placement: KafkaResult<(i32, i64)>) -> Value {
    match placement {
        // With acks=0 the offset is a negative placeholder.
        Ok((partition, ..0)) => json!({ "partition": partition }),
        Ok((partition, offset)) => json!({ "partition": partition, "offset": offset }),
        Err(error) => json!({ "error": explained(producer, error) }),
    }
}

/// After a fatal error, records fail with a code that says nothing of the cause.
fn explained(producer: &FutureProducer<Context>, error: KafkaError) -> Failure {
    let mut failure = Failure::from(error);
    if let Some((code, reason)) = producer.client().fatal_error() {
        failure.message = format!("{}, after the fatal error {code}: {reason}", failure.message);
    }
    failure
}
