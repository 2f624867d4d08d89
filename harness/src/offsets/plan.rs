//! What a copy would write, and why it should not. No I/O.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::GroupOffsets;
use crate::model::kafka::TopicPartition;

/// What the cluster holds, and what is to be copied.
#[derive(Default)]
pub struct CopyPlan {
    pub source: GroupOffsets,
    /// `None` where the source group was not asked.
    pub source_members: Option<usize>,
    /// The target's commits on the source's partitions.
    pub target: GroupOffsets,
    pub target_members: usize,
    /// Every partition of the cluster.
    pub partitions: BTreeSet<TopicPartition>,
    pub logs: BTreeMap<TopicPartition, Range<i64>>,
}

impl CopyPlan {
    /// Nothing may be written unless this is empty.
    pub fn refusals(&self) -> Vec<String> {
        let mut refusals = Vec::new();
        if self.target_members > 0 {
            refusals.push(format!("the target group has members ({}); stop them first", self.target_members));
        }
        for (at, offset) in &self.source {
            if !self.partitions.contains(at) {
                refusals
                    .push(format!("{at} is not on this cluster, or may not be described; leave it out with --topic"));
            } else if let Some(own) = self.target.get(at).filter(|&own| own != offset) {
                refusals.push(format!("the target group would lose its commit of {own} on {at}; pick an unused group"));
            }
        }
        refusals
    }

    pub fn warnings(&self) -> Vec<String> {
        const RESET: &str = "auto.offset.reset will decide where the new group starts";
        let mut warnings = Vec::new();
        if let Some(members @ 1..) = self.source_members {
            warnings
                .push(format!("the source group has members ({members}); what they commit from now on is not copied"));
        }
        for (at, &offset) in &self.source {
            match self.logs.get(at) {
                Some(log) if offset < log.start => {
                    warnings.push(format!("{at}: {offset} is before the start of the log, {}; {RESET}", log.start));
                }
                Some(log) if offset > log.end => {
                    warnings.push(format!("{at}: {offset} is past the end of the log, {}; {RESET}", log.end));
                }
                _ => {}
            }
        }
        let topics: BTreeSet<_> = self.source.keys().map(|at| &at.topic).collect();
        let left = self.partitions.iter().filter(|at| topics.contains(&at.topic) && !self.source.contains_key(at));
        warnings.extend(left.map(|at| format!("{at} has no commit to copy; {RESET}")));
        warnings
    }

    /// With a header.
    pub fn rows(&self) -> Vec<Vec<String>> {
        let header = ["TOPIC", "PARTITION", "NEW-OFFSET", "TARGET-NOW", "LOG-START", "LOG-END"].map(String::from);
        let rows = self.source.iter().map(|(at, &offset)| {
            let log = self.logs.get(at);
            let numbers = [
                Some(at.partition.into()),
                Some(offset),
                self.target.get(at).copied(),
                log.map(|l| l.start),
                log.map(|l| l.end),
            ];
            [at.topic.clone()]
                .into_iter()
                .chain(numbers.map(|number| number.map_or("-".into(), |n| n.to_string())))
                .collect()
        });
        [header.to_vec()].into_iter().chain(rows).collect()
    }

    /// As `kafka-consumer-groups --reset-offsets --from-file` takes it. A topic's name never needs quoting.
    pub fn csv(&self) -> String {
        self.source.iter().map(|(at, offset)| format!("{},{},{offset}\n", at.topic, at.partition)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(partition: i32) -> TopicPartition {
        TopicPartition { topic: "carts".into(), partition }
    }

    fn plan(offsets: [i64; 2]) -> CopyPlan {
        CopyPlan {
            source: (0..).map(at).zip(offsets).collect(),
            partitions: [at(0), at(1)].into(),
            logs: [(at(0), 40..100), (at(1), 40..100)].into(),
            ..CopyPlan::default()
        }
    }

    #[test]
    fn both_ends_of_the_log_are_inside_it() {
        assert_eq!(plan([40, 100]).warnings(), [""; 0]);
        let outside = plan([39, 101]);
        assert!(outside.warnings()[0].contains("before the start") && outside.warnings()[1].contains("past the end"));
        assert_eq!((outside.refusals().len(), outside.csv().as_str()), (0, "carts,0,39\ncarts,1,101\n"));
    }

    #[test]
    fn a_target_in_use_is_refused_and_an_earlier_copy_is_not() {
        let refusals = |plan: CopyPlan| plan.refusals().join("\n");
        assert_eq!(refusals(CopyPlan { target: [(at(0), 50)].into(), ..plan([50, 60]) }), "");
        assert!(
            refusals(CopyPlan { target: [(at(0), 0)].into(), ..plan([50, 60]) })
                .contains("lose its commit of 0 on carts-0")
        );
        assert!(refusals(CopyPlan { target_members: 1, ..plan([50, 60]) }).contains("has members"));
        assert!(
            refusals(CopyPlan { partitions: [at(0)].into(), ..plan([50, 60]) })
                .contains("carts-1 is not on this cluster")
        );
    }

    #[test]
    fn what_is_left_behind_draws_a_warning() {
        let warnings =
            CopyPlan { source_members: Some(2), partitions: (0..3).map(at).collect(), ..plan([50, 60]) }.warnings();
        assert!(warnings[0].contains("source group has members") && warnings[1].starts_with("carts-2 has no commit"));
    }
}
