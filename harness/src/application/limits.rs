//! What a scenario may ask of a library, but not of an application.

use crate::spec::scenario::{Content, Expect, Script, Step, Topic, Write};

/// Completes "An application cannot ...", for the first thing in the scenario that is so.
pub fn beyond(script: &Script) -> Option<&'static str> {
    if !script.roles.is_empty() {
        return Some("share a scenario with another client");
    }
    let compacts = |topic: &Topic| topic.config.get("cleanup.policy").is_some_and(|policy| policy.contains("compact"));
    if script.topics.values().any(compacts) {
        return Some("carry the keys of a compacted topic");
    }
    script.steps.iter().find_map(|step| match step {
        Step::Produce(write) if write.partition.is_some() => Some("be told a record's partition"),
        Step::Produce(Write { expect: Expect::Refused, .. }) => Some("report that one record was refused"),
        Step::Produce(Write { transaction: Some(_), .. }) => Some("be told to begin a transaction"),
        Step::Produce(write) | Step::Seed(write) => shape(write),
        Step::Traffic(traffic) if traffic.expect == Expect::Refused => Some("report that one record was refused"),
        Step::Join(join) if join.commit_each_poll => Some("be told when to commit"),
        Step::Commit(_) => Some("be told when to commit"),
        Step::Rewind(_) | Step::WakeUp(_) => Some("be interrupted while it reads"),
        Step::Consume(consume) if consume.member.is_some() && consume.records.is_some() => {
            Some("be told to stop after a number of records")
        }
        Step::Refused(_) => Some("report that it was turned away"),
        Step::Reauthenticated(_) => Some("be told from other clients by its client id"),
        Step::FreezeMember(_) | Step::ThawMember(_) => Some("be frozen"),
        Step::Leave(leave) if leave.remove => Some("be told from other members by its client id"),
        Step::Delay(fault)
        | Step::Cut(fault)
        | Step::BlackHole(fault)
        | Step::ReplyError(fault)
        | Step::LoseReply(fault) => fault.client.as_ref().map(|_| "be told from other clients by its client id"),
        // Its records are found in the log by their content, so they have to stay there.
        Step::DeleteRecords(_) => Some("be followed through a topic whose records are deleted"),
        _ => None,
    })
}

fn shape(write: &Write) -> Option<&'static str> {
    if write.by_key || !write.keys.is_empty() || !matches!(write.key, Content::Unique | Content::Absent) {
        Some("carry a record's key")
    } else if matches!(write.value, Content::Empty | Content::Absent) {
        Some("carry an empty or null value")
    } else if !write.headers.is_empty() {
        Some("carry a record's headers")
    } else {
        write.age.map(|_| "carry a record's timestamp")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_suite_is_within_reach_and_a_library_scenario_is_not() {
        let scenarios = crate::spec::built_in::scenarios().unwrap();
        let scripts = || scenarios.iter().map(|scenario| &scenario.variants[0].script);
        let suite: Vec<_> = scripts().filter(|script| script.suites.iter().any(|it| it == "applications")).collect();
        assert!(!suite.is_empty() && suite.iter().all(|script| beyond(script).is_none()));
        for name in ["produce-consume", "commit", "headers", "transactions", "interop-group"] {
            assert!(beyond(scripts().find(|script| script.name == name).unwrap()).is_some(), "{name}");
        }
    }
}
