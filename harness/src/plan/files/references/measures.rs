//! Checks a `measure` step against the scenario around it.

use super::{Checked, Walk, in_range};
use crate::base::limits;
use crate::base::yaml::Node;
use crate::model::scenario::{Load, MeasureStep};

const ROUNDS: (u16, u16) = (3, 1000);

impl Walk<'_> {
    pub(super) fn measure(&self, step: &MeasureStep, node: &Node) -> Checked {
        if self.script.steps.len() > 1 || !self.script.checks.is_empty() || self.script.topics.len() != 1 {
            let what = "a scenario that measures has one topic, no other step and no checks";
            return Err(node.error(what).hint("give this step a scenario of its own"));
        }
        in_range(step.bytes(), 0, limits::RECORD_BYTES, "size", node)?;
        in_range(step.rounds.unwrap_or(ROUNDS.0), ROUNDS.0, ROUNDS.1, "rounds", node)?;
        if step.keyed && step.load != Load::Write {
            return Err(node.key("keyed").error("only the load `write` takes `keyed`").hint("remove it"));
        }
        let topic = &self.script.topics[0];
        let needed = match (step.load, topic.partitions.unwrap_or(1)) {
            _ if topic.absent => "a topic that is not `absent`",
            (Load::Read | Load::RecoverMember, 2..) => "a topic of one partition",
            (Load::Rebalance, 1) => "a topic of two partitions or more",
            _ => return Ok(()),
        };
        Err(node.at("load").error(format!("the load `{}` needs {needed}", step.load)))
    }
}
