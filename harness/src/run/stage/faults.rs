//! Steps that harm a node, a member or a connection.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::{Done, Stage};
use crate::cluster::{NodeAction, NodeId};
use crate::driver::protocol::Request;
use crate::plan::upgrades;
use crate::spec::scenario::{NodeStep, Stall, Step, WireFault};
use crate::verdict::Cause;
use crate::version::Version;
use crate::wire::names;
use crate::wire::tap::{Effect, Fault};

const OFFSETS_TOPIC: &str = "__consumer_offsets";
/// A client that is going to send a request at all does so well within this.
const TIME_TO_FIRE: Duration = Duration::from_secs(15);

pub fn error_reply(fault: &WireFault) -> Result<Effect> {
    let name = fault.error.as_deref().context("reply-error needs an `error`")?;
    name.parse()
        .ok()
        .or_else(|| names::error_code(name))
        .map(Effect::ErrorCode)
        .with_context(|| format!("unknown error `{name}`"))
}

impl Stage<'_> {
    pub(super) async fn upgrade(&mut self, to: Option<&str>) -> Done {
        let target = upgrades::target(&self.site.spec, to).map_err(anyhow::Error::msg)?;
        self.roll(Some(target)).await
    }

    async fn node(&mut self, target: &NodeStep) -> Result<NodeId> {
        if let Some(topic) = &target.leader_of {
            let partitions = self.observer().partitions(&self.named(topic)).await?;
            return partitions
                .iter()
                .find(|state| state.partition == 0)
                .and_then(|state| state.leader)
                .context("The topic has no leader.");
        }
        if let Some(member) = &target.coordinator_of {
            let group = self.member(member)?.group.clone();
            return self.observer().coordinator(&group).await;
        }
        target.node.context("The step names no node.")
    }

    async fn act(&mut self, node: NodeId, action: NodeAction) -> Result<()> {
        let what = match &action {
            NodeAction::Stop => "stopped".to_owned(),
            NodeAction::Kill => "killed".to_owned(),
            NodeAction::Pause => "paused".to_owned(),
            NodeAction::Resume => "resumed".to_owned(),
            NodeAction::Start => "started".to_owned(),
            NodeAction::StartAs(version) => format!("started as {version}"),
        };
        self.board.fault(format!("node {node} {what}"));
        if matches!(action, NodeAction::StartAs(_)) {
            self.board.upgrade(node);
        }
        match action {
            NodeAction::Stop | NodeAction::Kill => self.stopped_nodes.insert(node),
            NodeAction::Start | NodeAction::StartAs(_) => self.stopped_nodes.remove(&node),
            NodeAction::Pause => self.paused_nodes.insert(node),
            NodeAction::Resume => self.paused_nodes.remove(&node),
        };
        self.site.cluster.act(node, action).await
    }

    pub(super) async fn harm_node(&mut self, target: &NodeStep, action: NodeAction) -> Done {
        let node = self.node(target).await?;
        Ok(self.act(node, action).await?)
    }

    pub(super) async fn restart_node(&mut self, target: &NodeStep) -> Done {
        let node = self.node(target).await?;
        Ok(self.bounce(node, NodeAction::Start).await?)
    }

    async fn bounce(&mut self, node: NodeId, start: NodeAction) -> Result<()> {
        self.act(node, NodeAction::Stop).await?;
        self.act(node, start).await?;
        self.await_replicas().await
    }

    pub(super) async fn roll(&mut self, to: Option<Version>) -> Done {
        for node in 1..=NodeId::from(self.site.spec.nodes) {
            self.bounce(node, to.clone().map_or(NodeAction::Start, NodeAction::StartAs)).await?;
        }
        Ok(())
    }

    pub(super) async fn restore_nodes(&mut self) -> Done {
        for node in self.paused_nodes.clone() {
            self.act(node, NodeAction::Resume).await?;
        }
        // Together, since a node may need its peers for a quorum before it answers.
        let nodes = std::mem::take(&mut self.stopped_nodes);
        nodes.iter().for_each(|node| self.board.fault(format!("node {node} started")));
        futures::future::try_join_all(nodes.into_iter().map(|node| self.site.cluster.act(node, NodeAction::Start)))
            .await?;
        Ok(self.await_replicas().await?)
    }

    /// Waits until every running replica is in sync, so that the next fault cannot take the only copy.
    async fn await_replicas(&self) -> Result<()> {
        let running = |node: &&NodeId| !self.stopped_nodes.contains(node) && !self.paused_nodes.contains(node);
        for topic in self.all_topics().iter().map(String::as_str).chain([OFFSETS_TOPIC]) {
            loop {
                let partitions = self.observer().partitions(topic).await?;
                if partitions.iter().all(|state| {
                    state.leader.is_some()
                        && state.replicas.iter().filter(running).all(|node| state.in_sync.contains(node))
                }) {
                    break;
                }
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
        Ok(())
    }

    pub(super) async fn kill_member(&mut self, name: &str) -> Done {
        let member = self.retire(name)?;
        self.board.state().processes.retain(|(driver, _)| !Arc::ptr_eq(driver, &member.actor.driver));
        self.board.fault(format!("member {name} killed"));
        member.actor.driver.kill().await;
        self.see_off(&member);
        self.allow_session(&member);
        Ok(())
    }

    pub(super) async fn freeze_member(&mut self, name: &str, frozen: bool) -> Done {
        self.disturb(name, format!("member {name} {}", if frozen { "frozen" } else { "thawed" }))?;
        let member = self.member(name)?;
        member.frozen = frozen;
        member.actor.driver.clone().freeze(frozen).await?;
        if frozen {
            self.allow_session(&self.members[name]);
        }
        Ok(())
    }

    pub(super) async fn stall_member(&mut self, stall: &Stall) -> Done {
        let (name, time) = (&stall.member, stall.duration.0);
        self.disturb(name, format!("member {name} {} for {time:?}", if stall.pause { "paused" } else { "stalled" }))?;
        let actor = self.member(name)?.actor.clone();
        self.board.await_clients([&actor], format!("the poll of member {name} had not returned"));
        actor.call("Stalling", Request::Stall { ms: time.as_millis() as u64, pause: stall.pause }).await?;
        self.member(name)?.stalled_until = Some(Instant::now() + time);
        self.board.allow(time);
        Ok(())
    }

    fn disturb(&mut self, name: &str, what: String) -> Result<()> {
        let member = self.member(name)?;
        let (index, group) = (member.index, member.group.clone());
        self.unsettled.entry(group).or_insert(self.board.now_ms());
        self.board.state().history.members[index].disturbed = true;
        self.board.fault(what);
        Ok(())
    }

    pub(super) fn arm(&mut self, step: &Step, fault: &WireFault, effect: Effect) -> Done {
        let api = fault
            .api
            .as_ref()
            .map(|name| names::api_key(name).with_context(|| format!("unknown API `{name}`")))
            .transpose()?;
        let client_id = fault.client.as_ref().map(|name| self.named(name));
        self.armed.push((step.to_string(), self.watch.arm(Fault { effect, api, client_id, times: fault.times })?));
        self.board.fault(step.to_string());
        Ok(())
    }

    pub(super) async fn heal(&mut self) -> Done {
        let began = Instant::now();
        while self.all_faults_fired().is_err() && began.elapsed() < TIME_TO_FIRE * self.conditions.room {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        self.all_faults_fired()?;
        self.watch.heal();
        self.board.fault("heal".to_owned());
        Ok(())
    }

    pub(super) fn all_faults_fired(&self) -> Done {
        match self.armed.iter().find(|(_, armed)| armed.fired() == 0) {
            Some((fault, _)) => {
                Err(Cause::Harness(format!("The fault `{fault}` never fired, so it tested nothing.")).into())
            }
            None => Ok(()),
        }
    }
}
