//! A client's settings while it is being created: only the loaded release can tell which options it has.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Layers;
use super::resolve::{Lack, resolve_without};
use crate::model::client::protocol::{ClientError, ErrorKind};
use crate::model::settings::{Native, Properties, Resolved, Role};

/// The settings to offer a driver, less what it has turned down so far.
pub struct Offer<'a> {
    library: &'a str,
    role: Role,
    layers: Layers<'a>,
    /// By the library's own option names.
    lacks: BTreeMap<String, Lack>,
}

static NO_PREFERENCES: Properties = Properties::new();

impl<'a> Offer<'a> {
    pub fn new(library: &'a str, role: Role, layers: Layers<'a>) -> Self {
        Self { library, role, layers, lacks: BTreeMap::new() }
    }

    pub fn resolved(&self) -> Resolved {
        resolve_without(self.library, self.role, &self.layers, &self.lacks)
    }

    /// Notes the options that the driver accepted and that have no effect, each with the driver's reason.
    pub fn note_ignored(&mut self, options: BTreeMap<String, String>) {
        self.lacks.extend(options.into_iter().map(|(option, why)| (option, Lack { why, accepted: true })));
    }

    /// Takes out what the creation of the client failed over. False if nothing can be taken out, and the error stands.
    pub fn withdraw(&mut self, error: &ClientError) -> bool {
        let mut options = self.resolved().native;
        options.retain(|option, _| !self.lacks.contains_key(option));
        let bare = Layers { preferred: &NO_PREFERENCES, ..self.layers };
        let named = match error.kind {
            ErrorKind::Unsupported => {
                named_in(&error.message, &options).or_else(|| valued_in(&error.message, &options))
            }
            // An error over the user's value would stop their application. Only the scenario's preferences give way.
            ErrorKind::Client => {
                let wanted = resolve_without(self.library, self.role, &bare, &self.lacks).native;
                options.retain(|option, _| !wanted.contains_key(option));
                named_in(&error.message, &options)
            }
            ErrorKind::Driver => None,
        };
        match named {
            Some(option) => drop(self.lacks.insert(option, Lack { why: error.message.clone(), accepted: false })),
            // A user's own driver need not say which option it lacks.
            None if error.kind == ErrorKind::Unsupported && !self.layers.preferred.is_empty() => self.layers = bare,
            None => return false,
        }
        true
    }
}

fn words(message: &str) -> impl Iterator<Item = &str> {
    message.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c)).map(|word| word.trim_end_matches('.'))
}

fn named_in(message: &str, options: &Native) -> Option<String> {
    words(message).find(|word| options.contains_key(*word)).map(str::to_owned)
}

/// The option whose value the message names, such as an assignor that the release does not have.
fn valued_in(message: &str, options: &Native) -> Option<String> {
    let is_named = |item: &str| item.starts_with(char::is_alphabetic) && words(message).any(|word| word == item);
    let has_it = |value: &Value| value.as_str().is_some_and(|list| list.split(',').any(is_named));
    options.iter().find(|(_, value)| has_it(value)).map(|(option, _)| option.clone())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::tests::Given;

    fn error(kind: ErrorKind, message: &str) -> ClientError {
        ClientError { kind, message: message.to_owned(), ..ClientError::default() }
    }

    /// The settings after the driver has answered `unsupported` in these words.
    fn after(library: &str, role: Role, text: &str, refusal: &str) -> Resolved {
        let given = Given::new(library, text);
        let mut offer = Offer::new(library, role, given.layers());
        assert!(offer.withdraw(&error(ErrorKind::Unsupported, refusal)), "{refusal}");
        offer.resolved()
    }

    #[test]
    fn tuning_that_a_release_lacks_is_not_applied_and_says_why() {
        let (config, refusal) = ("common: { buffer.memory: 1000000, acks: 1 }", "it has no option buffer_memory");
        let rest = after("kafka-python", Role::Producer, config, refusal);
        assert_eq!(rest.not_applied, ["buffer.memory=1000000"]);
        assert_eq!(rest.reasons["buffer.memory=1000000"], refusal);
        assert_eq!(rest.applied, ["acks"]);
        assert!(!rest.properties.contains_key("buffer.memory") && !rest.native.contains_key("buffer_memory"));
    }

    #[test]
    fn tuning_is_not_applied_however_it_reached_the_driver() {
        for (library, config) in [
            ("java", "native: { max.poll.interval.ms: 9000 }"),
            ("java", "common: { max.poll.interval.ms: 9000 }, preferred: { max.poll.interval.ms: 5 }"),
            ("mine", "common: { max.poll.interval.ms: 9000 }"),
        ] {
            let rest = after(library, Role::Consumer, config, "unknown setting: max.poll.interval.ms.");
            assert_eq!(rest.not_applied, ["max.poll.interval.ms=9000"], "{config}");
            assert!(rest.inexpressible.is_empty() && rest.native.is_empty(), "{config}");
        }
    }

    #[test]
    fn what_matters_is_listed_as_inexpressible_and_no_longer_as_applied() {
        for (config, refusal, entry) in [
            ("common: { group.instance.id: '{member}' }", "no option group_instance_id", "group.instance.id=m1"),
            ("scenario: { max.poll.records: 5 }", "no option max_poll_records", "max.poll.records=5"),
            // The library raises an error for an option that it does not know, so the application would not start.
            ("native: { max_poll_records: 5 }", "no option max_poll_records", "max_poll_records=5"),
            ("native: { ssl_password: hunter2 }", "no option ssl_password", "ssl_password=[hidden]"),
            (
                "common: { partition.assignment.strategy: [range, sticky] }",
                "no assignor sticky",
                "partition.assignment.strategy=range,sticky",
            ),
        ] {
            let rest = after("kafka-python", Role::Consumer, config, refusal);
            assert_eq!(rest.inexpressible, [entry]);
            assert!(rest.properties.is_empty() && rest.applied.is_empty(), "{config}");
        }
    }

    #[test]
    fn an_option_that_is_accepted_without_effect_is_not_applied() {
        let given = Given::new("kafka-python", "common: { queue.buffering.max.kbytes: 2 }");
        let mut offer = Offer::new("kafka-python", Role::Producer, given.layers());
        assert_eq!(offer.resolved().applied, ["queue.buffering.max.kbytes"]);
        offer.note_ignored([("buffer_memory".into(), "it is deprecated".into())].into());
        let found = offer.resolved();
        assert_eq!(found.not_applied, ["buffer.memory=2048"]);
        assert_eq!(found.ignored, found.not_applied);
        assert_eq!(found.reasons["buffer.memory=2048"], "it is deprecated (written as queue.buffering.max.kbytes)");
        assert!(found.properties.is_empty() && found.native.contains_key("buffer_memory"));
    }

    #[test]
    fn an_error_over_a_value_stands_unless_the_value_is_a_preference() {
        let given = Given::new("java", "common: { batch.size: -1 }, preferred: { linger.ms: 0.5 }");
        let mut offer = Offer::new("java", Role::Producer, given.layers());
        let invalid = |name| error(ErrorKind::Client, &format!("Invalid value for configuration {name}: no"));
        assert!(offer.withdraw(&invalid("linger.ms")));
        assert!(!offer.withdraw(&invalid("batch.size")));
        let found = offer.resolved();
        assert_eq!(Vec::from_iter(found.native.keys()), ["batch.size"]);
        assert!(found.not_applied.is_empty());
    }

    #[test]
    fn a_refusal_that_names_nothing_costs_the_preferences_and_then_stands() {
        let given = Given::new("mine", "preferred: { linger.ms: 5 }");
        let mut offer = Offer::new("mine", Role::Producer, given.layers());
        assert!(offer.withdraw(&error(ErrorKind::Unsupported, "no")));
        assert!(offer.resolved().native.is_empty());
        assert!(!offer.withdraw(&error(ErrorKind::Unsupported, "no")));
    }
}
