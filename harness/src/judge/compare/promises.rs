//! The defaults under which a producer promises less than it could.

use std::collections::BTreeSet;

use crate::model::report::CellReport;

pub struct Promise {
    pub setting: &'static str,
    /// The fact that shows it, and its values for this promise and the weaker ones.
    pub fact: (&'static str, &'static [&'static str]),
    /// A config that changes one of these has asked for the difference.
    asked_by: &'static [&'static str],
    pub sentence: &'static str,
}

static WEAK: [Promise; 3] = [
    Promise {
        setting: "acks",
        fact: ("acks", &["0"]),
        asked_by: &["acks"],
        sentence: "The producer now sends with acks=0, so a record that the broker refuses is lost unseen.",
    },
    Promise {
        setting: "acks",
        fact: ("acks", &["1", "0"]),
        asked_by: &["acks", "enable.idempotence"],
        sentence: "The producer now sends with acks=1 in place of all, so a record that was acknowledged can be lost with its leader.",
    },
    Promise {
        setting: "enable.idempotence",
        fact: ("idempotence", &["false"]),
        asked_by: &["acks", "enable.idempotence", "retries", "max.in.flight.requests.per.connection"],
        sentence: "The producer is no longer idempotent, so a retry can store a record twice or out of order.",
    },
];

/// The promises that neither config decides. A setting that is asked for and not kept fails a check of its own.
pub fn left_to_the_library(old: &CellReport, new: &CellReport) -> Vec<&'static Promise> {
    let asked = |cell: &CellReport, name: &str| -> BTreeSet<String> {
        cell.detail.settings.values().filter_map(|resolved| resolved.properties.get(name).cloned()).collect()
    };
    let is_left = |promise: &&Promise| {
        asked(new, promise.setting).is_empty()
            && promise.asked_by.iter().all(|name| asked(old, name) == asked(new, name))
    };
    // With roles, the producer may be another client.
    WEAK.iter().filter(is_left).filter(|_| new.roles.is_empty()).collect()
}
