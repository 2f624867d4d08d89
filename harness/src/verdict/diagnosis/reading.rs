//! The broker answers well, and the client delivers nothing.

use super::Explained;
use super::case::{Case, grouped, on_the_wire};
use crate::history::dropped::codec_feature;
use crate::history::{StartReason, label};
use crate::wire::names::api;

pub fn codec_lacking(case: &Case<'_>) -> Option<Explained> {
    let history = &case.evidence.history;
    let codec = history.members.iter().filter(|member| case.concerns(&member.client_id)).find_map(|member| {
        let logs = history.logs.iter().filter(|(place, _)| member.topics.contains(&place.topic));
        let mut codecs = logs.flat_map(|(_, log)| &log.records).filter_map(|stored| codec_feature(stored.codec));
        codecs.find(|codec| !member.features.contains(&codec.to_string()))
    })?;
    let fetched = case.exchanges().find(|exchange| exchange.key == api::FETCH && exchange.facts.batch.is_some())?;
    let summary = format!(
        "The topic's records are compressed with {codec}, and this client has no {codec} codec, so it cannot read them."
    );
    let remedy = format!(
        "Install the library's package for {codec} (in a matrix, name it under `with`), or have the topic and its producers use gzip."
    );
    Some(
        Explained::new("codec-lacking", format!("The client has no {codec} codec"), summary, remedy)
            .shown_by([on_the_wire(fetched)]),
    )
}

pub fn waits_outside_the_log(case: &Case<'_>) -> Option<Explained> {
    let history = &case.evidence.history;
    let stranded = history.starts.iter().find(|start| {
        let was_set = history.jumps_in(&start.group, &start.place).any(|jump| jump.member.is_none());
        let concerned = history.members.get(start.member).is_some_and(|member| case.concerns(&member.client_id));
        let read = history.deliveries.iter().any(|delivery| delivery.member == start.member);
        was_set && start.reason != StartReason::Committed && concerned && !read
    })?;
    let asked = case.exchanges().find(|exchange| exchange.key == api::LIST_OFFSETS && case.long_ago(exchange.at_ms))?;
    let summary = format!(
        "The group's committed offset lies outside {}, and the client stays there and reads nothing, instead of starting where auto.offset.reset says.",
        label(&stranded.place)
    );
    let remedy =
        "After a topic is created anew or truncated, reset the group's offsets yourself, or use a library that does.";
    Some(
        Explained::new("offset-out-of-range", "The client does not reset an offset outside the log", summary, remedy)
            .shown_by([on_the_wire(asked)]),
    )
}

pub fn finds_no_start(case: &Case<'_>) -> Option<Explained> {
    let history = &case.evidence.history;
    let asked = case.apis().filter(|used| used.key == api::LIST_OFFSETS && used.errors.is_empty()).find(|used| {
        let member = history.members.iter().find(|member| member.client_id == used.client_id);
        let fetched = case.apis().any(|other| other.key == api::FETCH && other.client_id == used.client_id);
        // Finding both ends of each partition after each of a few rebalances takes fewer.
        let too_often =
            member.is_some_and(|member| used.count > 10 * history.partitions_of(&member.topics).count().max(2) as u64);
        too_often && !fetched && case.long_ago(used.first_ms)
    })?;
    let request = format!("ListOffsets v{}", asked.version);
    let summary = format!(
        "The broker answers {request} without an error, but the client asks again and again where to start, and never fetches."
    );
    let remedy = "The library cannot use this broker's answer. Set it to the broker's version if it has such a setting, or try another version of it.";
    Some(
        Explained::new("no-start-offset", "The client never finds where to start reading", summary, remedy)
            .shown_by([format!("Wire: {} requests of {request}, and no Fetch.", grouped(asked.count))]),
    )
}

pub fn fetched_but_not_delivered(case: &Case<'_>) -> Option<Explained> {
    let history = &case.evidence.history;
    let (exchange, batch) = case.exchanges().filter(|exchange| exchange.key == api::FETCH).find_map(|exchange| {
        let batch = exchange.facts.batch.as_ref().filter(|batch| !batch.truncated)?;
        let own = |member: usize| history.members[member].client_id == exchange.client_id;
        let delivered =
            history.deliveries.iter().any(|delivery| own(delivery.member) && delivery.at_ms >= exchange.at_ms);
        (!delivered && exchange.errors.is_empty()).then_some((exchange, batch))
    })?;
    // An ordinary batch does not explain an error, or a member that has read others before it.
    let has_read =
        history.deliveries.iter().any(|delivery| history.members[delivery.member].client_id == exchange.client_id);
    if batch.magic >= 2 && (has_read || (case.error().is_some() && codec_feature(batch.codec).is_none())) {
        return None;
    }
    let codec = codec_feature(batch.codec).map_or(String::new(), |codec| format!(" {codec}"));
    let (format, remedy) = match batch.magic {
        ..2 => (
            " in the message format of 0.10",
            "This version of the library misreads the old message format. Use another version (`kmatrix bisect` finds the nearest), or raise message.format.version and let the old records expire.",
        ),
        _ => (
            "",
            "The fault is in the library's reading of this batch. Try another version of it, and read the client's log.",
        ),
    };
    let told = case.error().map_or("and no error".to_owned(), |error| {
        format!("only the error {}", crate::verdict::evidence::quoted(&error.to_string()))
    });
    let summary = format!(
        "The broker sent the client a{codec} batch{format}, but the application was given no record from it, {told}."
    );
    let explained = Explained::new(
        "fetched-but-not-delivered",
        format!("The client does not deliver a{codec} batch{format}"),
        summary,
        remedy,
    )
    .shown_by([on_the_wire(exchange)]);
    let received_ms = exchange.at_ms + exchange.latency_ms.unwrap_or(0.0);
    // A batch in today's format may hold only markers or aborted records, or have been dropped in a rebalance.
    Some(if case.long_ago(received_ms) && batch.magic < 2 { explained } else { explained.tentative() })
}
