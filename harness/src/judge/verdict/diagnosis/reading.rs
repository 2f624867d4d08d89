//! The broker answers well, and the client delivers nothing.

use super::case::{Case, grouped};
use super::{Explained, logs};
use crate::judge::history::dropped::codec_feature;
use crate::judge::history::{StartReason, label};
use crate::judge::verdict::evidence::quoted;
use crate::model::kafka::names::api;
use crate::model::kafka::trace::Exchange;

pub fn codec_lacking(case: &Case<'_>) -> Option<Explained> {
    let history = &case.evidence.history;
    // An application's features say only what its config has a place for.
    let members =
        history.members.iter().filter(|member| case.concerns(&member.client_id) && !case.evidence.application);
    let (member, codec) = members.filter(|member| member.left_ms.is_none()).find_map(|member| {
        let logs = history.logs.iter().filter(|(place, _)| member.topics.contains(&place.topic));
        let mut codecs = logs.flat_map(|(_, log)| &log.records).filter_map(|stored| codec_feature(stored.codec));
        Some((member, codecs.find(|codec| !member.features.contains(&codec.to_string()))?))
    })?;
    let mut own = case.exchanges().filter(|exchange| case.may_be(&exchange.client_id, &member.client_id));
    let fetched = own.find(|exchange| exchange.key == api::FETCH && exchange.facts.batch.is_some())?;
    let summary = format!(
        "The topic's records are compressed with {codec}, and this client has no {codec} codec, so it cannot read them."
    );
    let remedy = format!(
        "If the library has a package for {codec}, install it (in a matrix, name it under `with`). Otherwise have the topic and its producers use gzip."
    );
    Some(
        Explained::new("codec-lacking", format!("The client has no {codec} codec"), summary, remedy)
            .shown_by_request(fetched),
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
    let mut own = case.exchanges().filter(|exchange| case.is_behind(&exchange.client_id, stranded.member));
    let asked = own.find(|exchange| exchange.key == api::LIST_OFFSETS && case.long_ago(exchange.at_ms))?;
    let summary = format!(
        "The group's committed offset lies outside {}, and the client stays there and reads nothing, instead of starting where auto.offset.reset says.",
        label(&stranded.place)
    );
    let remedy =
        "After a topic is created anew or truncated, reset the group's offsets yourself, or use a library that does.";
    Some(
        Explained::new("offset-out-of-range", "The client does not reset an offset outside the log", summary, remedy)
            .shown_by_request(asked)
            .definite_if(case.kept_running(asked)),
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
    let remedy =
        case.assumed_release().and_then(|assumed| assumed.lower()).unwrap_or(case.another_version().to_owned());
    Some(
        Explained::new("no-start-offset", "The client never finds where to start reading", summary, remedy)
            .shown_by([format!("Wire: {} requests of {request}, and no Fetch.", grouped(asked.count))])
            .about(vec![asked.client_id.clone()]),
    )
}

pub fn for_the_old_format(case: &Case<'_>) -> String {
    let has_newer = case.accepts(api::PRODUCE).is_some_and(|(_, highest)| highest >= 3);
    let or = if has_newer { " Or raise message.format.version, and let the old records expire." } else { "" };
    format!("{}{or}", case.another_version())
}

pub fn fetched_but_not_delivered(case: &Case<'_>) -> Option<Explained> {
    let history = &case.evidence.history;
    let last_read_ms = |exchange: &Exchange| {
        let last = history.deliveries.iter().rfind(|delivery| case.is_behind(&exchange.client_id, delivery.member));
        last.map(|delivery| delivery.at_ms)
    };
    let (exchange, batch) = case.exchanges().filter(|exchange| exchange.key == api::FETCH).find_map(|exchange| {
        let batch = exchange.facts.batch.as_ref().filter(|batch| !batch.truncated && exchange.errors.is_empty())?;
        // An application may read topics of its own, even one that only writes records.
        let for_member = history.members.iter().enumerate().any(|(index, member)| {
            let subscribed = exchange.facts.topic.as_ref().is_none_or(|topic| member.topics.contains(topic));
            subscribed && case.is_behind(&exchange.client_id, index)
        });
        (for_member && last_read_ms(exchange).is_none_or(|at_ms| at_ms < exchange.at_ms)).then_some((exchange, batch))
    })?;
    // An ordinary batch does not explain an error, or a member that has read others before it.
    let has_read = last_read_ms(exchange).is_some();
    if batch.magic >= 2 && (has_read || (case.error().is_some() && codec_feature(batch.codec).is_none())) {
        return None;
    }
    let codec = codec_feature(batch.codec).map_or(String::new(), |codec| format!(" {codec}"));
    let (format, remedy) = match batch.magic {
        ..2 => (" in the message format of 0.10", for_the_old_format(case)),
        _ => ("", case.another_version().to_owned()),
    };
    let told = case.error().map_or(format!("and no error{}", logs::client_words(case)), |error| {
        format!("only the error {}", quoted(&error.to_string()))
    });
    let summary = match case.evidence.application {
        true => {
            format!("The broker sent the application a{codec} batch{format}, but it put out no line for it, {told}.")
        }
        false => format!(
            "The broker sent the client a{codec} batch{format}, but the application was given no record from it, {told}."
        ),
    };
    let title = format!("The client does not deliver a{codec} batch{format}");
    let explained = Explained::new("fetched-but-not-delivered", title, summary, remedy).shown_by_request(exchange);
    // A batch in today's format may hold only markers or aborted records, or have been dropped in a rebalance.
    Some(explained.definite_if(batch.magic < 2 && case.kept_running(exchange)))
}
