//! Sending without waiting, and the flush or the close that has the outcome.

use std::ops::Range;
use std::sync::Arc;

use super::{Writers, await_log, note_outcomes};
use crate::base::group;
use crate::judge::verdict::{Cause, Stop};
use crate::model::client::protocol::{Request, SendResult};
use crate::model::scenario::Expect;
use crate::run::steps::clients::{ClientHandle, OpenClients};
use crate::run::steps::records::{Batch, RecordSource};
use crate::run::steps::{Ctx, Done};

pub struct Enqueued {
    topic: Arc<str>,
    /// How many records the topic held.
    before: i64,
    sends: Range<usize>,
    expect: Expect,
}

pub(super) async fn enqueue(
    ctx: Ctx<'_>,
    writers: &mut Writers,
    producer: &ClientHandle,
    mut source: RecordSource,
    before: i64,
) -> Done {
    for count in source.batches() {
        ctx.recorder.await_clients([producer], "the producer had not taken all of its records");
        let (Batch { sends, recipes, .. }, topic) = (source.next(count, &ctx.recorder), source.topic.clone());
        producer.call("Sending", Request::Enqueue { topic: topic.to_string(), records: recipes }).await?;
        let taken = Enqueued { topic, before, sends, expect: source.write.expect };
        writers.enqueued.entry(producer.name.clone()).or_default().push(taken);
    }
    Ok(())
}

pub async fn flush(ctx: Ctx<'_>, writers: &mut Writers, name: Option<&str>) -> Done {
    let producer = writers.open(name)?;
    ctx.recorder.await_clients([&producer], "the producer's flush had not returned");
    let results = producer.call("Flushing", Request::Flush).await?.results;
    conclude(ctx, writers, &producer, "flush", results).await
}

pub async fn close(ctx: Ctx<'_>, clients: &mut OpenClients, writers: &mut Writers, name: &str) -> Done {
    let producer = writers.open(Some(name))?;
    writers.producers.remove(name);
    writers.in_transaction.remove(name);
    ctx.recorder.await_clients([&producer], "the producer's close had not returned");
    let closed = producer.call("Closing the producer", Request::Close).await;
    clients.forget(&producer);
    conclude(ctx, writers, &producer, "close", closed?.results).await
}

/// `call` is what gave the results.
async fn conclude(
    ctx: Ctx<'_>,
    writers: &mut Writers,
    producer: &ClientHandle,
    call: &str,
    results: Vec<SendResult>,
) -> Done {
    let enqueued = writers.enqueued.remove(&producer.name).unwrap_or_default();
    let count: usize = enqueued.iter().map(|taken| taken.sends.len()).sum();
    if results.len() != count {
        return Err(Cause::Harness(format!("The driver gave {} results for {count} records.", results.len())).into());
    }
    reported_once(&results, call)
        .map_err(|cause| Stop { clients: vec![producer.client_id.clone()], ..cause.into() })?;
    let (mut results, mut accepted) = (results.into_iter(), Vec::new());
    let doing = format!("Sending what the producer held at its {call}");
    for Enqueued { topic, before, sends, expect } in enqueued {
        let own = results.by_ref().take(sends.len()).collect();
        accepted.push((topic, before, note_outcomes(&ctx.recorder, producer, &doing, (sends, expect), own)?));
    }
    for (topic, batches) in group(accepted, |(topic, ..)| topic.clone()) {
        await_log(ctx, producer, &topic, batches[0].1, batches.iter().map(|(.., accepted)| accepted).sum()).await?;
    }
    Ok(())
}

fn reported_once(results: &[SendResult], call: &str) -> Result<(), Cause> {
    let having = |test: fn(u32) -> bool| results.iter().filter(|result| result.reports.is_some_and(test)).count();
    let (all, what) = (results.len(), "what became of a write");
    let sentence = match (having(|reports| reports == 0), having(|reports| reports > 1)) {
        (0, 0) => return Ok(()),
        (0, twice) => format!("The delivery callback ran more than once for {twice} of {all} records."),
        (never, _) => format!("The producer's {call} returned while {never} of {all} records had no outcome."),
    };
    Err(Cause::Misreported { what, sentence })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_record_needs_exactly_one_report() {
        let said = |reports: [Option<u32>; 2]| {
            let results = reports.map(|reports| SendResult { reports, ..SendResult::default() });
            reported_once(&results, "flush").err().map(|cause| cause.to_string()).unwrap_or_default()
        };
        assert_eq!(said([None, Some(1)]), "");
        assert_eq!(said([None, Some(0)]), "The producer's flush returned while 1 of 2 records had no outcome.");
        assert_eq!(said([Some(2), None]), "The delivery callback ran more than once for 1 of 2 records.");
    }
}
