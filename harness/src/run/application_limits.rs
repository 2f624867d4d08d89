//! What a scenario may ask of a library, but not of an application.

use crate::model::scenario::{Script, Step, Topic};

/// Completes "An application cannot ...", for the first thing in the scenario that is so.
pub fn beyond(script: &Script) -> Option<&'static str> {
    if !script.roles.is_empty() {
        return Some("share a scenario with another client");
    }
    let compacts = |topic: &Topic| topic.config.get("cleanup.policy").is_some_and(|policy| policy.contains("compact"));
    if script.topics.values().any(compacts) {
        return Some("carry the keys of a compacted topic");
    }
    script.steps.iter().find_map(Step::beyond_application)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_suite_is_within_reach_and_a_library_scenario_is_not() {
        let scenarios = crate::plan::files::built_in::scenarios().unwrap();
        let scripts = || scenarios.iter().map(|scenario| &scenario.variants[0].script);
        let suite: Vec<_> = scripts().filter(|script| script.suites.iter().any(|it| it == "applications")).collect();
        assert!(!suite.is_empty() && suite.iter().all(|script| beyond(script).is_none()));
        for name in ["produce-consume", "commit", "headers", "transactions", "interop-group"] {
            assert!(beyond(scripts().find(|script| script.name == name).unwrap()).is_some(), "{name}");
        }
    }
}
