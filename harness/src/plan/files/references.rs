//! Checks that a scenario's steps make sense together, before anything starts.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::units::Size;
use crate::base::yaml::Node;
use crate::base::{InputError, Place, Problem, limits};
use crate::model::kafka::names;
use crate::model::scenario::{CopyOffsets, DEFAULT_GROUP, Join, NodeStep, Script, Step, WireFault, Write};
use crate::model::settings::Role;
use crate::settings;

type Checked = Result<(), InputError>;

/// `root` is the tree that `script` was read from.
pub fn check(script: &Script, root: &Node) -> Checked {
    super::matrix::check_name(&script.name, root.at("name"))?;
    if script.steps.is_empty() {
        return Err(root.key("steps").error("a scenario with no `steps` proves nothing").hint("add a step"));
    }
    if !crate::model::security::SecurityMode::all().any(|mode| script.applies_to(mode)) {
        let hint = "give each kind of refusal a scenario of its own";
        return Err(root.key("steps").error("no one security mode allows all of these `steps`").hint(hint));
    }
    let nodes = script.cluster.nodes.unwrap_or(1);
    in_range(nodes, 1, limits::NODES, "nodes", root.at("cluster"))?;
    let mut walk = Walk {
        script,
        nodes,
        partitions: BTreeMap::new(),
        groups: BTreeMap::new(),
        gone: BTreeMap::new(),
        frozen: BTreeSet::new(),
        unconfirmed: BTreeMap::new(),
    };
    for (name, topic) in &script.topics {
        let node = root.at("topics").at(name);
        if name.is_empty() || !name.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-".contains(letter)) {
            let problem =
                Problem::new(format!("Kafka allows no topic `{name}`"), "use letters, digits, `.`, `_` and `-`");
            return Err(root.at("topics").key(name).refuse(problem));
        }
        let partitions = topic.partitions.unwrap_or(1);
        in_range(partitions, 1, limits::PARTITIONS, "partitions", node)?;
        walk.on_nodes(topic.replicas.unwrap_or(1).into(), "replicas", node)?;
        walk.partitions.insert(name, partitions);
    }
    for section in ["settings", "prefer"].iter().filter_map(|key| root.get(key)) {
        check_settings(section, "producer", Role::Producer)?;
        check_settings(section, "consumer", Role::Consumer)?;
    }
    script.steps.iter().enumerate().try_for_each(|(index, step)| {
        let node = root.at("steps").item(index);
        walk.step(step, node.entries().first().map_or(node, |(_, fields)| fields))
    })?;
    walk.unconfirmed.values().next().map_or(Ok(()), |place| {
        Err(place.error("nothing waits for these records").hint("follow it with a `produce` to the same topic"))
    })
}

fn check_settings(parent: &Node, key: &str, role: Role) -> Checked {
    parent.get(key).map_or(Ok(()), |node| settings::read_properties(node, Some(role)).map(drop))
}

fn in_range<N: PartialOrd + std::fmt::Display>(number: N, least: N, most: N, key: &str, parent: &Node) -> Checked {
    if number < least || number > most {
        let problem =
            Problem::new(format!("`{key}` cannot be {number}"), format!("it goes from {least} to a limit of {most}"));
        return Err(parent.at(key).refuse(problem));
    }
    Ok(())
}

/// What is so at one step.
struct Walk<'a> {
    script: &'a Script,
    nodes: u8,
    partitions: BTreeMap<&'a str, u16>,
    /// Of each member that has joined.
    groups: BTreeMap<&'a str, &'a str>,
    /// The line on which a member left or was killed.
    gone: BTreeMap<&'a str, usize>,
    frozen: BTreeSet<&'a str>,
    /// By topic: where a write went on without waiting for the log.
    unconfirmed: BTreeMap<&'a str, Place>,
}

impl<'a> Walk<'a> {
    fn step(&mut self, step: &'a Step, node: &Node) -> Checked {
        match step {
            Step::Produce(write) => {
                let topic = self.topic(write.topic.as_deref(), node)?;
                match write.unconfirmed {
                    true => self.unconfirmed.insert(topic, node.key("unconfirmed").place.clone()),
                    false => self.unconfirmed.remove(topic),
                };
                self.write(write, node)
            }
            Step::Seed(write) => self.write(write, node),
            Step::Traffic(traffic) => {
                self.topic(traffic.topic.as_deref(), node)?;
                self.role(traffic.role.as_deref(), node)?;
                in_range(traffic.rate.unwrap_or(1), 1, limits::RECORDS_A_SECOND, "rate", node)?;
                in_range(bytes(traffic.size), 0, limits::RECORD_BYTES, "size", node)?;
                check_settings(node, "settings", Role::Producer)
            }
            Step::Join(join) => self.join(join, node),
            Step::Balanced(balanced) => self.group(balanced.group.as_deref(), node),
            Step::Consume(consume) => {
                in_range(consume.records.unwrap_or(1), 0, limits::RECORDS, "records", node)?;
                if consume.records.is_some() && consume.until.is_some() {
                    return Err(node
                        .key("until")
                        .error("`records` and `until` both say when to stop")
                        .hint("keep one"));
                }
                match &consume.member {
                    Some(member) => self.member(member, node),
                    None => self.group(consume.group.as_deref(), node),
                }
            }
            Step::Commit(step) => self.member(&step.member, node),
            Step::Rewind(rewind) => self.member(&rewind.member, node),
            Step::WakeUp(step) => self.member(&step.member, node),
            Step::CopyOffsets(copy) => self.copy(copy, node),
            Step::StallMember(stall) => self.member(&stall.member, node),
            Step::Seek(seek) => {
                self.member(&seek.member, node)?;
                self.partition(self.topic(seek.topic.as_deref(), node)?, seek.partition, node)
            }
            Step::Leave(step) => self.depart(&step.member, node),
            Step::KillMember(step) => self.depart(&step.member, node),
            Step::FreezeMember(step) => {
                self.frozen.insert(&step.member);
                self.member(&step.member, node)
            }
            Step::ThawMember(step) => {
                self.member(&step.member, node)?;
                if self.frozen.remove(step.member.as_str()) {
                    return Ok(());
                }
                Err(node
                    .at("member")
                    .error(format!("`{}` is not frozen", step.member))
                    .hint("`freeze-member` comes first"))
            }
            Step::AddPartitions(add) => {
                let topic = self.topic(add.topic.as_deref(), node)?;
                let before = self.partitions.insert(topic, add.total).unwrap_or(1);
                in_range(add.total, before + 1, limits::PARTITIONS, "total", node)
            }
            Step::AlterTopic(step) => self.topic(step.topic.as_deref(), node).map(drop),
            Step::DeleteRecords(step) => self.topic(step.topic.as_deref(), node).map(drop),
            Step::Compacted(step) => self.topic(step.topic.as_deref(), node).map(drop),
            Step::SetOffsets(step) => self.topic(step.topic.as_deref(), node).map(drop),
            Step::StopNode(step) | Step::KillNode(step) | Step::PauseNode(step) | Step::RestartNode(step) => {
                self.node(step, node)
            }
            Step::RollingUpgrade(upgrade) => upgrade.to.iter().try_for_each(|to| {
                crate::plan::release::one(to).map(drop).map_err(|problem| node.at("to").refuse(problem))
            }),
            Step::Delay(fault) => self.fault(fault, Some("by"), node),
            Step::ReplyError(fault) => self.fault(fault, Some("error"), node),
            Step::Cut(fault) | Step::BlackHole(fault) | Step::LoseReply(fault) => self.fault(fault, None, node),
            Step::StopTraffic(_) | Step::RestoreNodes(_) | Step::RollingRestart(_) | Step::Heal(_) => Ok(()),
            Step::Refused(_) | Step::Reauthenticated(_) => Ok(()),
        }
    }

    fn named_topic(&self, name: &str, node: &Node) -> Result<&'a str, InputError> {
        let found = self.partitions.get_key_value(name).map(|(name, _)| *name);
        found.ok_or_else(|| node.refuse(Problem::unknown("topic", name, self.script.topics.keys())))
    }

    fn topic(&self, name: Option<&str>, step: &Node) -> Result<&'a str, InputError> {
        let topics: Vec<_> = self.script.topics.keys().map(String::as_str).collect();
        match (name, topics.as_slice()) {
            (Some(name), _) => self.named_topic(name, step.at("topic")),
            (None, [only]) => Ok(only),
            (None, []) => Err(step.error("this step needs a topic").hint("declare one under `topics`")),
            (None, _) => Err(step.error("`topic` is missing").hint(format!("name one of {}", topics.join(", ")))),
        }
    }

    fn partition(&self, topic: &str, partition: u16, step: &Node) -> Checked {
        let count = self.partitions.get(topic).copied().unwrap_or(1);
        if partition >= count {
            let what = format!("`{topic}` has no partition {partition}");
            return Err(step.at("partition").error(what).hint(format!("it has {count}, numbered from 0")));
        }
        Ok(())
    }

    fn role(&self, role: Option<&str>, step: &Node) -> Checked {
        match role {
            Some(role) if !self.script.roles.iter().any(|known| known == role) => {
                let mut problem = Problem::unknown("role", role, &self.script.roles);
                if self.script.roles.is_empty() {
                    problem.hint = format!("declare it with `roles: [{role}]`");
                }
                Err(step.at("as").refuse(problem))
            }
            _ => Ok(()),
        }
    }

    fn joined(&self, name: &str, node: &Node) -> Checked {
        if self.groups.contains_key(name) {
            return Ok(());
        }
        let hint = if self.groups.is_empty() {
            "`join` comes first".to_owned()
        } else {
            crate::base::suggest(name, self.groups.keys())
        };
        Err(node.error(format!("no member `{name}` has joined")).hint(hint))
    }

    fn member(&self, name: &str, step: &Node) -> Checked {
        self.joined(name, step.at("member"))?;
        self.gone.get(name).map_or(Ok(()), |line| {
            Err(step
                .at("member")
                .error(format!("`{name}` is gone since line {line}"))
                .hint("let it `join` again first"))
        })
    }

    fn depart(&mut self, name: &'a str, step: &Node) -> Checked {
        self.member(name, step)?;
        self.gone.insert(name, step.place.line);
        self.frozen.remove(name);
        Ok(())
    }

    fn group(&self, name: Option<&str>, step: &Node) -> Checked {
        let name = name.unwrap_or(DEFAULT_GROUP);
        let live =
            || self.groups.iter().filter(|(member, _)| !self.gone.contains_key(*member)).map(|(_, group)| *group);
        if live().any(|group| group == name) {
            return Ok(());
        }
        let hint =
            if live().next().is_none() { "`join` comes first".to_owned() } else { crate::base::suggest(name, live()) };
        Err(step.at("group").error(format!("the group `{name}` has no member at this step")).hint(hint))
    }

    fn copy(&self, copy: &CopyOffsets, step: &Node) -> Checked {
        let from = copy.from.as_deref().unwrap_or(DEFAULT_GROUP);
        if !self.groups.values().any(|group| *group == from) {
            return Err(step.at("from").refuse(Problem::unknown("group", from, self.groups.values())));
        } else if self.groups.values().any(|group| *group == copy.to) {
            let what = format!("the group `{}` has had members", copy.to);
            return Err(step.at("to").error(what).hint("copy to a new group"));
        }
        Ok(())
    }

    fn write(&self, write: &Write, node: &Node) -> Checked {
        let topic = self.topic(write.topic.as_deref(), node)?;
        self.role(write.role.as_deref(), node)?;
        self.partition(topic, write.partition.unwrap_or(0), node)?;
        if write.partition.is_some() && write.by_key {
            return Err(node.key("by-key").error("`partition` and `by-key` both place the records").hint("keep one"));
        }
        let records = write.records.unwrap_or(1);
        in_range(records, 1, limits::RECORDS, "records", node)?;
        in_range(bytes(write.size), 0, limits::RECORD_BYTES, "size", node)?;
        if bytes(write.size).saturating_mul(records as usize) > limits::STEP_BYTES {
            let what = format!("these records together pass the limit of {} GiB a step", limits::STEP_BYTES >> 30);
            return Err(node.at("records").error(what).hint("write fewer or smaller ones"));
        }
        check_settings(node, "settings", Role::Producer)
    }

    fn join(&mut self, join: &'a Join, node: &Node) -> Checked {
        self.role(join.role.as_deref(), node)?;
        for topic in &join.topics {
            self.named_topic(topic, node.at("topics").word(topic))?;
        }
        if self.script.topics.is_empty() {
            self.topic(None, node)?;
        }
        if join.names().next().is_none() {
            return Err(node.error("this `join` names nobody").hint("add `member:` or `members:`"));
        }
        for name in join.names() {
            let rejoins = self.gone.remove(name.as_str()).is_some();
            if self.groups.insert(name, join.group.as_deref().unwrap_or(DEFAULT_GROUP)).is_some() && !rejoins {
                let word = node.get("member").unwrap_or(node.at("members")).word(name);
                return Err(word.error(format!("`{name}` has already joined")).hint("give this member another name"));
            }
        }
        check_settings(node, "settings", Role::Consumer)
    }

    /// A number that cannot be more than the nodes that the scenario asks for.
    fn on_nodes(&self, number: i32, key: &str, parent: &Node) -> Checked {
        in_range(number, 1, limits::NODES.into(), key, parent)?;
        if number > self.nodes.into() {
            let what = format!("`{key}: {number}` needs more nodes than the {} that the scenario asks for", self.nodes);
            return Err(parent.at(key).error(what).hint(format!("add `cluster: {{ nodes: {number} }}`")));
        }
        Ok(())
    }

    fn node(&self, step: &NodeStep, node: &Node) -> Checked {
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
    fn fault(&self, fault: &WireFault, needs: Option<&str>, node: &Node) -> Checked {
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
        if let Some(api) = fault.api.as_ref().filter(|api| names::api_key(api).is_none()) {
            return Err(node.at("api").refuse(Problem::unknown("API", api, (0..100).map(names::api_name))));
        }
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

fn bytes(size: Option<Size>) -> usize {
    size.map_or(0, |size| size.0)
}
