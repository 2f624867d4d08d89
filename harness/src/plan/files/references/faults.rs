//! Checks the steps that harm a node or a connection.

use super::{Checked, Walk, in_range};
use crate::base::yaml::Node;
use crate::base::{Problem, limits};
use crate::model::kafka::names;
use crate::model::scenario::{NodeStep, Step, WireFault};

pub fn api(name: &str, step: &Node) -> Checked {
    let unknown = || step.at("api").refuse(Problem::unknown("API", name, (0..100).map(names::api_name)));
    names::api_key(name).map(drop).ok_or_else(unknown)
}

impl Walk<'_> {
    pub(super) fn movable(&self, topic: &str, step: &Node) -> Checked {
        if self.script.topics[topic].replicas.is_some_and(|replicas| replicas < self.nodes) {
            return Ok(());
        }
        let hint = "give it `replicas: 1`, and the scenario `cluster: { nodes: 2 }`";
        Err(step.error(format!("`{topic}` has no node to move to")).hint(hint))
    }

    pub(super) fn node(&self, step: &NodeStep, node: &Node) -> Checked {
        match (step.node, &step.leader_of, &step.coordinator_of) {
            (Some(number), None, None) => self.on_nodes(number, "node", node),
            (None, Some(topic), None) => self.named_topic(topic, node.at("leader-of")).map(drop),
            (None, None, Some(member)) => self.joined(member, node.at("coordinator-of")),
            _ => Err(node
                .error("this step must name one node")
                .hint("give one of `node`, `leader-of` and `coordinator-of`")),
        }
    }

    /// `needs` is the field that only this kind of fault has.
    pub(super) fn fault(&self, fault: &WireFault, needs: Option<&str>, node: &Node) -> Checked {
        for (key, given, example) in
            [("by", fault.by.is_some(), "500ms"), ("error", fault.error.is_some(), "NOT_COORDINATOR")]
        {
            if given && needs != Some(key) {
                return Err(node.key(key).error(format!("this kind of fault has no `{key}`")).hint("remove it"));
            } else if !given && needs == Some(key) {
                return Err(node
                    .error(format!("the key `{key}` is missing"))
                    .hint(format!("add `{key}: {example}`, say")));
            }
        }
        if needs == Some("error") && fault.api.is_none() {
            return Err(node
                .error("the key `api` is missing")
                .hint("name the requests to answer, as in `api: Produce`"));
        }
        if fault.applied && needs != Some("error") {
            return Err(node.key("applied").error("this kind of fault has no `applied`").hint("remove it"));
        }
        fault.api.iter().try_for_each(|name| api(name, node))?;
        let unknown = |error: &&String| error.parse::<i16>().is_err() && names::error_code(error).is_none();
        if let Some(error) = fault.error.as_ref().filter(unknown) {
            return Err(node.at("error").refuse(Problem::unknown("error", error, (1..140).map(names::error_name))));
        }
        in_range(fault.times.unwrap_or(1), 1, limits::RECORDS, "times", node)?;
        // A fault may be armed before its client starts.
        let clients: Vec<_> = self.script.steps.iter().flat_map(Step::clients).map(|(name, _)| name).collect();
        match &fault.client {
            Some(client) if !clients.contains(&client.as_str()) => {
                Err(node.at("client").refuse(Problem::unknown("member or producer", client, clients)))
            }
            _ => Ok(()),
        }
    }
}
