//! What producers said, against what the log holds.

use std::collections::HashMap;

use super::{Damage, Finding, found};
use crate::history::{History, Matching, Outcome, Send, label};
use crate::spec::scenario::TransactionEnd;
use crate::wire::records::Standing;

pub fn intact(history: &History, matching: &Matching<'_>) -> Finding {
    if let Some((place, stored)) = matching.strangers.first() {
        let (key, value) = (describe(stored.content.key), describe(stored.content.value));
        let at = format!("{} at offset {}", label(place), stored.offset);
        return found(
            Damage::AlteredWrite,
            format!("The broker holds a record that was never sent: {at}, key {key}, value {value}."),
        );
    }
    for (send, copies) in history.sends.iter().zip(&matching.copies) {
        let Some(&(place, stored)) = copies.first() else { continue };
        let at = || format!("{} at offset {}", label(place), stored.offset);
        if let Some(wanted) = send.partition.filter(|wanted| *wanted != place.partition) {
            return found(Damage::Misplaced, format!("A record for partition {wanted} was stored in {}.", at()));
        }
        // Headers or a timestamp that are simply gone make the cell degraded, not wrong.
        if !stored.content.headers.is_empty() && stored.content.headers != send.content.headers {
            return found(
                Damage::AlteredWrite,
                format!("The headers stored in {} are not those that were sent.", at()),
            );
        }
        match send.outcome {
            Outcome::Failed => {
                return found(
                    Damage::WrongOutcome,
                    format!("The client reported a write as refused, yet the broker holds it in {}.", at()),
                );
            }
            Outcome::Acknowledged { partition, offset: Some(offset) } => {
                let there = |(place, stored): &(&crate::wire::observer::TopicPartition, &crate::history::Stored)| {
                    stored.offset == offset && partition.is_none_or(|partition| partition == place.partition)
                };
                if !copies.iter().any(there) && !history.sheds_records(&send.topic) {
                    return found(
                        Damage::WrongOutcome,
                        format!("The client reported offset {offset} for a record that the broker holds in {}.", at()),
                    );
                }
            }
            Outcome::Acknowledged { .. } | Outcome::Unknown => {}
        }
        let ended = match (send.transaction, stored.standing) {
            (Some(TransactionEnd::Commit), Standing::Aborted) => Some(("committed", "aborted")),
            (Some(TransactionEnd::Abort), Standing::Committed) => Some(("aborted", "committed")),
            (Some(TransactionEnd::Abort), Standing::Plain) => Some(("aborted", "an ordinary write")),
            _ => None,
        };
        if let Some((told, held)) = ended {
            return found(
                Damage::WrongOutcome,
                format!("A transaction was {told}, yet the broker holds its record in {} as {held}.", at()),
            );
        }
    }
    Ok(())
}

pub fn describe(digest: Option<crate::driver::protocol::Digest>) -> String {
    digest.map_or("null".to_owned(), |digest| format!("of {} bytes", digest.0))
}

pub fn none_lost(history: &History, matching: &Matching<'_>) -> Finding {
    let promised = |send: &Send| {
        matches!(send.outcome, Outcome::Acknowledged { .. }) && send.transaction != Some(TransactionEnd::Abort)
    };
    let last_of_key: HashMap<_, _> = (history.sends.iter().enumerate())
        .filter(|(_, send)| history.sheds_records(&send.topic))
        .map(|(index, send)| ((&send.topic, send.content.key), index))
        .collect();
    let may_be_gone = |index: usize, send: &Send| match history.topics.get(&*send.topic) {
        Some(topic) if topic.trimmed => true,
        Some(topic) if topic.compacted => {
            send.content.value.is_none() || last_of_key[&(&send.topic, send.content.key)] != index
        }
        _ => false,
    };
    let sends = history.sends.iter().enumerate().filter(|(_, send)| promised(send));
    let lost =
        sends.clone().filter(|&(index, send)| matching.copies[index].is_empty() && !may_be_gone(index, send)).count();
    if lost > 0 {
        return found(
            Damage::LostWrite,
            format!("{lost} of {} records that were reported as sent are not in the log.", sends.count()),
        );
    }
    Ok(())
}

pub fn stored_once(matching: &Matching<'_>) -> Finding {
    let mut repeated = matching.copies.iter().filter(|copies| copies.len() > 1);
    let Some(copies) = repeated.next() else { return Ok(()) };
    let (count, (place, first), (_, second)) = (1 + repeated.count(), copies[0], copies[1]);
    let example = format!("offsets {} and {} of {}", first.offset, second.offset, label(place));
    found(
        Damage::DuplicatedWrite,
        format!("The log holds {count} of the records more than once, such as at {example}."),
    )
}

pub fn in_order(history: &History, matching: &Matching<'_>) -> Finding {
    let mut last = HashMap::new();
    for (send, copies) in history.sends.iter().zip(&matching.copies) {
        // A write of unknown outcome may land at any time.
        let (Some(producer), Outcome::Acknowledged { .. }, Some((place, stored))) =
            (&send.producer, send.outcome, copies.first())
        else {
            continue;
        };
        if let Some(earlier) = last.insert((producer, *place), stored.offset).filter(|earlier| *earlier > stored.offset)
        {
            let sentence = format!(
                "In {}, the record at offset {} was sent after the one at offset {earlier}.",
                label(place),
                stored.offset
            );
            return found(Damage::Reordered, sentence);
        }
    }
    Ok(())
}
