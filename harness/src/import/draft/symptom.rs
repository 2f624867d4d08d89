//! What to look for: the most telling error, and a request that the broker refused.

use super::page::{Page, Warning, scalar};
use crate::import::facts::{Channel, Fact, PasteLine, Sign};
use crate::import::known::{KNOWN, KnownError};
use crate::model::kafka::names::api_name;

pub struct SymptomDraft {
    pub error: Option<(&'static KnownError, Channel, PasteLine)>,
    pub refused: Option<Fact<(i16, i16)>>,
    /// A person says that the group rebalances.
    pub rebalancing: Option<PasteLine>,
}

pub fn choose(page: &mut Page<'_>) -> SymptomDraft {
    let facts = page.facts;
    let refused = facts.refused.all().iter().min_by_key(|fact| fact.at).cloned();
    let mut errors: Vec<_> =
        facts.errors.iter().map(|(&(index, channel), &at)| (&KNOWN.errors[index], channel, at)).collect();
    // A refusal says more than whatever the logs make of it, unless the log is all that a library's user has.
    errors.retain(|(error, channel, _)| {
        refused.is_none() || *channel == Channel::Application || error.logged && error.library.is_some()
    });
    errors.sort_by_key(|(error, channel, _)| {
        (error.vague || error.text.starts_with("Kafka") && error.library.is_none(), *channel)
    });
    let error = errors.first().copied();

    let other_errors =
        errors.iter().skip(1).filter(|(other, ..)| error.is_some_and(|(first, ..)| !first.text.contains(&other.text)));
    let other_requests =
        facts.refused.all().iter().filter(|other| refused.as_ref().is_some_and(|first| first.value != other.value));
    let others: Vec<_> = other_errors
        .map(|(error, _, at)| (error.text.clone(), *at))
        .chain(other_requests.map(|fact| (format!("a refused {} v{}", api_name(fact.value.0), fact.value.1), fact.at)))
        .collect();
    if !others.is_empty() {
        page.warn(Warning::Note, format!("the symptom leaves out {}.", page.each_with_place(others)));
    }
    if error.is_none() && refused.is_none() {
        page.warn(
            Warning::Missing,
            "a symptom: the pastes have no error that kmatrix knows. Without one, repro only shows what happens.",
        );
    }
    SymptomDraft { error, refused, rebalancing: facts.has(Sign::Rebalancing) }
}

impl SymptomDraft {
    pub fn in_words(&self) -> String {
        let error = self.error.map(|(error, channel, _)| match channel {
            Channel::Application => format!("The application gets \"{}\".", error.text),
            Channel::BrokerLog => format!("The broker logs \"{}\".", error.text),
            Channel::ClientLog => format!("The client logs \"{}\".", error.text),
        });
        let refused = self
            .refused
            .as_ref()
            .map(|fact| format!("The broker refuses {} v{}.", api_name(fact.value.0), fact.value.1));
        let rebalancing = self.rebalancing.map(|_| "The group is said to rebalance.".to_owned());
        let sentences: Vec<_> = [rebalancing, error, refused].into_iter().flatten().collect();
        if sentences.is_empty() { "No error was given.".to_owned() } else { sentences.join(" ") }
    }

    pub fn write(&self, page: &mut Page<'_>) {
        if self.error.is_none() && self.refused.is_none() {
            return page.line(0, "# symptom: { error: TEXT }", "MISSING");
        }
        page.entry(0, "symptom", "", "");
        if let Some((error, channel, at)) = self.error {
            let key = match channel {
                Channel::Application => "error",
                Channel::BrokerLog => "broker-log",
                Channel::ClientLog => "client-log",
            };
            page.entry(1, key, &scalar(&error.text), &page.facts.place(at));
        }
        if let Some(Fact { value: (key, version), at }) = self.refused {
            let request = format!("{{ api: {}, version: {version} }}", api_name(key));
            page.entry(1, "refused", &request, &page.facts.place(at));
        }
    }
}
