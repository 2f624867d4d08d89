//! Collects what one attempt observed, for later comparison.

use std::collections::{BTreeMap, BTreeSet};

use crate::report::model::{StepReport, Verdict};
use crate::report::observations::{Observations, Stopped, setting_name};
use crate::settings::{self, Config, Resolved, Role};
use crate::verdict::{Evidence, Judgement};

/// `None` where the harness or the machine failed, as nothing that was seen then can be trusted.
pub fn observations(
    config: &Config,
    evidence: &Evidence,
    judged: &Judgement,
    steps: &[StepReport],
    settings: &BTreeMap<String, Resolved>,
) -> Option<Observations> {
    let stopped = evidence.stop.as_ref().map(|_| {
        let failed = steps.iter().find(|step| step.problem.is_some());
        let after = steps.iter().take_while(|step| step.problem.is_none()).count();
        Stopped { after, step: failed.map(|failed| failed.step.clone()).unwrap_or_default() }
    });
    let (applied, not_applied) = fate_of_settings(config, settings);
    (judged.verdict != Verdict::Error).then(|| Observations {
        stopped,
        checks: judged.problems.clone(),
        facts: judged.behaviour.clone(),
        applied,
        not_applied,
    })
}

/// The names of the user's settings that every client which should have got them did get, and of those that one did not.
fn fate_of_settings(config: &Config, clients: &BTreeMap<String, Resolved>) -> (BTreeSet<String>, BTreeSet<String>) {
    let left_out = clients.values().flat_map(|resolved| resolved.not_applied.iter().chain(&resolved.inexpressible));
    let left_out: BTreeSet<_> = left_out.map(|setting| setting_name(setting)).collect();
    let given: BTreeSet<_> =
        clients.values().flat_map(|resolved| resolved.properties.keys().chain(resolved.native.keys())).collect();

    let (mut applied, mut not_applied) = (BTreeSet::new(), BTreeSet::new());
    let mut note = |written: &str, names: &[&str]| {
        if names.iter().any(|name| left_out.contains(name)) {
            not_applied.insert(written.to_owned());
        } else if given.iter().any(|given| names.contains(&given.as_str())) {
            applied.insert(written.to_owned());
        }
    };
    for (written, value) in [&config.common, &config.producer, &config.consumer].into_iter().flatten() {
        let mains = Role::BOTH.into_iter().filter_map(|role| Some(settings::canonical(written, value, role)?.ok()?.0));
        note(written, &mains.chain([written.as_str()]).collect::<Vec<&str>>());
    }
    for (option, value) in config.native.values().flatten() {
        let of_role = value.as_object().filter(|_| Role::BOTH.iter().any(|role| role.to_string() == *option));
        let options = of_role.map_or(vec![option], |options| options.keys().collect());
        options.into_iter().for_each(|option| note(option, &[option]));
    }
    (applied, not_applied)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_users_settings_are_followed_and_by_the_users_names() {
        let properties = |names: &[&str]| names.iter().map(|name| (name.to_string(), "5".to_owned())).collect();
        let config = Config {
            producer: properties(&["queue.buffering.max.ms", "buffer.memory"]),
            consumer: properties(&["max.poll.records"]),
            ..Config::default()
        };
        let producer = Resolved {
            properties: properties(&["linger.ms", "retries"]),
            not_applied: vec!["buffer.memory=5".into(), "batch.size=5".into()],
            ..Resolved::default()
        };
        let (applied, not_applied) = fate_of_settings(&config, &[("producer".into(), producer)].into());
        assert_eq!(Vec::from_iter(applied), ["queue.buffering.max.ms"]);
        assert_eq!(Vec::from_iter(not_applied), ["buffer.memory"]);
    }
}
