//! The nearest built-in scenario, its parameters, and how far its timeouts can be scaled down.

use super::Remedy;
use super::broker::BrokerDraft;
use super::page::{Page, Warning};
use super::settings::Settings;
use super::symptom::SymptomDraft;
use crate::base::limits;
use crate::import::facts::{PasteFacts, Quantity, Sign};
use crate::model::kafka::names::api;
use crate::model::settings::Role::{Consumer, Producer};
use crate::plan::files::built_in;

const MOST_MEMBERS: u32 = 20;
/// The shortest session that a broker takes by default.
const SESSION_MS: u64 = 6000;
/// The least that each timeout may be scaled down to, for a healthy client to keep within it.
const FLOORS_MS: [(&str, u64); 3] =
    [("max.poll.interval.ms", SESSION_MS), ("request.timeout.ms", 2000), ("default.api.timeout.ms", 4000)];

pub struct ScenarioDraft {
    pub name: &'static str,
    why: String,
    /// Each with where it came from.
    with: Vec<(&'static str, String, String)>,
}

pub fn choose(page: &mut Page<'_>, symptom: &SymptomDraft, settings: &Settings) -> ScenarioDraft {
    let facts = page.facts;
    let (name, why) = by_symptom(facts, symptom, settings).unwrap_or_else(|| by_settings(facts, settings));
    let mut with = Vec::new();
    if let Some(partitions) = page.count(Quantity::Partitions, "partitions") {
        let (most, takes_partitions) = (u32::from(limits::PARTITIONS), has_parameter(name, "partitions"));
        if takes_partitions {
            with.push(("partitions", partitions.value.min(most).to_string(), facts.place(partitions.at)));
        }
        if !takes_partitions || partitions.value > most {
            let real = page.each_with_place([(partitions.value, partitions.at)]);
            page.warn(Warning::Note, format!("the partitions are {real}, which `{name}` cannot be given."));
        }
    }
    if name == "autoscale"
        && let Some((fewest, most)) = page
            .count(Quantity::FewestMembers, "members at least")
            .zip(page.count(Quantity::MostMembers, "members at most"))
    {
        let members = fewest.value.clamp(2, MOST_MEMBERS - 1);
        let added = most.value.clamp(members + 1, MOST_MEMBERS) - members;
        let source = format!("{}; from {} to {} members", facts.place(fewest.at), fewest.value, most.value);
        with.extend([("members", members.to_string(), source), ("added", added.to_string(), String::new())]);
    }
    if let Some(interval) = settings.number(Consumer, "max.poll.interval.ms").filter(|_| name == "slow-consumer") {
        // A static member keeps its partitions until its session has run out too.
        let session = settings.get(Consumer, "group.instance.id").and(settings.number(Consumer, "session.timeout.ms"));
        let seconds = interval.saturating_add(session.unwrap_or(0)) / 750 + 1;
        with.push(("stall", format!("{}s", seconds.min(86_400)), "a third longer than the group waits".to_owned()));
    }
    ScenarioDraft { name, why, with }
}

fn has_parameter(scenario: &str, name: &str) -> bool {
    let template = built_in::templates().unwrap_or_default().iter().find(|template| template.name == scenario);
    template.and_then(|template| template.root().get("params")?.get(name)).is_some()
}

fn by_symptom(facts: &PasteFacts, symptom: &SymptomDraft, settings: &Settings) -> Option<(&'static str, String)> {
    if let Some(refused) = &symptom.refused {
        let name = match refused.value.0 {
            api::PRODUCE | api::METADATA | api::API_VERSIONS | api::SASL_HANDSHAKE | api::SASL_AUTHENTICATE => {
                "produce-consume"
            }
            api::OFFSET_COMMIT | api::OFFSET_FETCH | api::LEAVE_GROUP => "commit",
            api::INIT_PRODUCER_ID => "idempotence",
            api::ADD_PARTITIONS_TO_TXN | api::END_TXN => "transactions",
            _ => "group-join",
        };
        return Some((name, format!("the nearest to the request at {}", facts.place(refused.at))));
    }
    if let Some((name, at)) = symptom.error.and_then(|(error, _, at)| Some((error.scenario.as_deref()?, at))) {
        return Some((name, format!("the nearest to the error at {}", facts.place(at))));
    }
    let name = if settings.get(Consumer, "group.instance.id").is_some() { "autoscale" } else { "rebalance" };
    symptom.rebalancing.map(|at| (name, format!("{} speaks of rebalances", facts.place(at))))
}

/// Scenarios that declare a feature are avoided: they excuse a broker that lacks it, and the application does not.
fn by_settings(facts: &PasteFacts, settings: &Settings) -> (&'static str, String) {
    if let Some(id) = settings.get(Producer, "transactional.id") {
        return ("transactions", format!("{} has a transactional producer", facts.place(id.at)));
    }
    match (facts.has(Sign::Role(Producer)), facts.has(Sign::Role(Consumer))) {
        (None, Some(at)) => ("commit", format!("{} has a consumer, and no line a producer", facts.place(at))),
        (Some(at), _) => ("produce-consume", format!("{} has a producer", facts.place(at))),
        (None, None) => ("produce-consume", "nothing points to another".to_owned()),
    }
}

impl ScenarioDraft {
    /// Only where the scenario waits a timeout out.
    fn time_scale(&self, settings: &Settings, broker: &BrokerDraft) -> Option<u64> {
        let session = settings
            .number(Consumer, "session.timeout.ms")
            .filter(|_| ["autoscale", "slow-consumer"].contains(&self.name))?;
        let shortest = broker.number("group.min.session.timeout.ms").unwrap_or(0).max(SESSION_MS);
        let others = FLOORS_MS.iter().filter_map(|(name, floor)| Some(settings.number(Consumer, name)? / floor));
        others.chain([session / shortest]).min().filter(|scale| *scale > 1)
    }

    pub fn write(&self, page: &mut Page<'_>, settings: &Settings, broker: &BrokerDraft) {
        if let Some(scale) = self.time_scale(settings, broker) {
            page.entry(0, "time-scale", &scale.to_string(), "divides the timeouts; `repro --real-time` does not");
        }
        if self.with.is_empty() {
            return page.entry(0, "scenario", self.name, &self.why);
        }
        page.entry(0, "scenario", "", "");
        page.entry(1, "use", self.name, &self.why);
        page.entry(1, "with", "", "");
        self.with.iter().for_each(|(name, value, source)| page.entry(2, name, value, source));
    }

    pub fn remedy(&self, facts: &PasteFacts, settings: &Settings) -> Option<Remedy> {
        let id = settings.get(Consumer, "group.instance.id").filter(|_| self.name == "autoscale")?;
        Some(Remedy {
            name: "dynamic members".to_owned(),
            change: "settings: { consumer: { group.instance.id: null } }".to_owned(),
            source: format!("{}; a static member that closes keeps a rebalance open", facts.place(id.at)),
            effect: Some("{ at-most: { rebalance: 50% } }"),
        })
    }
}
