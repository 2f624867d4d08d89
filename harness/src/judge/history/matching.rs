//! Which stored record came from which send.

use std::collections::HashMap;

use super::{History, Stored};
use crate::model::kafka::{TopicPartition, TransactionState};

pub type Copy<'a> = (&'a TopicPartition, &'a Stored);

pub struct Matching<'a> {
    /// For each send, its copies in the log.
    pub copies: Vec<Vec<Copy<'a>>>,
    /// Stored records that nobody sent.
    pub strangers: Vec<Copy<'a>>,
}

impl<'a> Matching<'a> {
    pub fn of(history: &'a History) -> Self {
        let mut senders: HashMap<(&str, u64), Vec<usize>> = HashMap::new();
        for (index, send) in history.sends.iter().enumerate() {
            senders.entry((&send.topic, send.content.identity)).or_default().push(index);
        }
        let mut matching = Self { copies: vec![Vec::new(); history.sends.len()], strangers: Vec::new() };
        for (place, log) in &history.logs {
            for stored in log.records.iter().filter(|stored| stored.standing != TransactionState::Marker) {
                let Some(candidates) = senders.get(&(place.topic.as_str(), stored.content.identity)) else {
                    matching.strangers.push((place, stored));
                    continue;
                };
                // Records with the same key and value are told apart by partition, then by order.
                let best = candidates.iter().min_by_key(|&&index| {
                    let elsewhere = history.sends[index].partition.is_some_and(|wanted| wanted != place.partition);
                    (elsewhere, matching.copies[index].len())
                });
                if let Some(&index) = best {
                    matching.copies[index].push((place, stored));
                }
            }
        }
        matching
    }
}
