//! After the last step: collects what the brokers hold, and the logs.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::{Context, Result};

use super::watchdog::Watchdog;
use super::{HARNESS_DEADLINE, Performance, Stage};
use crate::feature::Feature;
use crate::history::dropped::asked_for;
use crate::machine::trouble::unloadable_codec;
use crate::report::model::StepReport;
use crate::run::{Held, locked};
use crate::spec::scenario::Step;
use crate::verdict::{Cause, Evidence, Stop, Upgrade};

impl Stage<'_> {
    pub(super) async fn gather(
        mut self,
        mut stop: Option<Stop>,
        steps: Vec<StepReport>,
        watchdog: Watchdog,
    ) -> Performance {
        self.traffic.shutdown().await;
        self.board.state().sealed = true;
        let end_ms = self.board.now_ms();
        let holds = self.runner.options.hold;
        if !holds {
            self.watch.heal();
        }
        for member in self.members.values() {
            member.set_aside(&mut self.board.state().history);
        }
        let trace = self.watch.trace();
        let shared_trouble = self.shared_trouble(stop.is_some()).await;
        let client_log = self.client_log();
        let participants = self.participants(steps.len());
        if let Some(stop) = stop.as_mut().filter(|stop| stop.clients.is_empty()) {
            stop.clients = self.suspects(stop, &participants, steps.len());
        }
        if holds {
            self.hold();
        } else {
            self.dismiss(matches!(stop, Some(Stop { cause: Cause::Deadline { .. } | Cause::Repeating { .. }, .. })));
        }

        let mut evidence = Evidence {
            script: self.script.clone(),
            api_versions: self.site.api_versions.clone(),
            release: Some(self.site.spec.version.clone()),
            participants,
            has_roles: !self.cell.roles.is_empty(),
            client_log,
            application: self.is_application(),
            security: Some(self.cell.security),
            awaited_refusal: matches!(self.script.steps.get(steps.len().wrapping_sub(1)), Some(Step::Refused(_))),
            met_brokers_tls: steps.len() > self.script.steps.len(),
            ..Evidence::default()
        };
        let mut problem = self.site.cluster.died().await;
        if problem.is_none() && !steps.is_empty() {
            let read = tokio::time::timeout(
                HARNESS_DEADLINE * self.conditions.room,
                self.read_back(&mut evidence, stop.is_some()),
            )
            .await;
            let read = read.context("it did not answer in time").flatten();
            problem =
                self.site.cluster.died().await.or(read
                    .err()
                    .map(|error| format!("The cluster could not be read after the last step: {error:#}")));
            evidence.logs_read = problem.is_none();
        }
        evidence.upgrades = self.upgrades().await;
        evidence.broker_log = self.broker_log(&trace);
        if let Some(stop) = &stop {
            let logs = evidence.broker_log.iter().chain(&evidence.client_log).filter(|line| line.own);
            let codec = unloadable_codec(logs.map(|line| &*line.text).chain([&*stop.cause.to_string()]));
            problem = self.site.cluster.machine().lost_engine().await.or(problem).or(codec);
        }
        // Whatever the client did, a cluster that is dead or deaf leaves no answer.
        if let Some(problem) = problem {
            stop = Some(Cause::Harness(problem).into());
        }
        evidence.last_step_ms = (steps.last().map_or(0.0, |step| step.at_ms), end_ms);
        (evidence.stop, evidence.trace) = (stop, trace);
        evidence.history = std::mem::take(&mut self.board.state().history);
        Performance {
            evidence,
            steps,
            settings: self.settings,
            end_ms,
            shared_trouble,
            shared_spinning: watchdog.shared_spinning,
        }
    }

    /// Leaves its clients running and its faults armed, for as long as the runner lives.
    fn hold(&self) {
        let state = self.board.state();
        let groups: BTreeSet<_> = state.history.members.iter().map(|member| member.group.clone()).collect();
        *locked(&self.runner.held) = Some(Held {
            cluster: self.site.cluster.clone(),
            topics: self.all_topics(),
            groups: groups.into_iter().collect(),
            _drivers: state.processes.iter().map(|(driver, _)| driver.clone()).collect(),
            _faults: self.watch.clone(),
        });
    }

    async fn shared_trouble(&self, stopped: bool) -> Option<String> {
        let processes = self.board.state().processes.clone();
        for (driver, _) in processes.iter().filter(|(_, shared)| *shared && stopped) {
            // Another cell's client may have hung the process so lately that it is not yet retired.
            if let Err(retired) = driver.alive().await {
                return Some(format!("It shared a process with other cells, and {retired}."));
            }
        }
        None
    }

    async fn read_back(&mut self, evidence: &mut Evidence, stopped: bool) -> Result<()> {
        let spec = &self.site.spec;
        let down = self.stopped_nodes.len() + self.paused_nodes.len();
        let replicas =
            self.script.topics.values().map(|topic| topic.replicas.unwrap_or(spec.nodes.min(3))).min().unwrap_or(1);
        if down > 0 && 2 * down >= usize::from(replicas) {
            self.restore_nodes().await.map_err(|stop| anyhow::anyhow!("{}", stop.cause))?;
        }
        let topics = self.all_topics();
        if self.script.harms_cluster() {
            // A record that was read earlier may not have survived.
            self.board.state().history.logs.clear();
        }
        // A new leader's high watermark can lag behind what the old one served.
        for _ in 0..if spec.nodes > 1 { 30 } else { 1 } {
            self.read_logs(&topics).await?;
            let behind = {
                let history = &self.board.state().history;
                let end = |place| {
                    history.logs.get(&place).and_then(|log| log.records.last()).map_or(0, |last| last.offset + 1)
                };
                history.deliveries.iter().any(|delivery| delivery.record.offset >= end(delivery.place()))
            };
            if !behind {
                break;
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        self.locate_last_deliveries().await?;
        let (groups, asked): (BTreeSet<_>, Vec<_>) = {
            let history = &self.board.state().history;
            let properties = history.producers.values().chain(history.members.iter().map(|member| &member.properties));
            (history.held.iter().map(|held| held.group.clone()).collect(), properties.flat_map(asked_for).collect())
        };
        for group in groups {
            self.note_held(&group).await?;
        }
        let asked =
            asked.into_iter().chain(self.settings.values().flat_map(|resolved| asked_for(&resolved.properties)));
        let headers = self
            .board
            .state()
            .history
            .sends
            .iter()
            .any(|send| !send.content.headers.is_empty())
            .then_some(Feature::Headers);
        evidence.broker_lacks =
            self.site.lacks(asked.chain(headers).chain(self.broker_lacks.clone()).collect::<Vec<_>>()).await?;
        if stopped {
            evidence.size_limits = self.size_limits().await;
        }
        Ok(())
    }

    async fn size_limits(&self) -> BTreeMap<String, u64> {
        let mut limits = BTreeMap::new();
        for (name, topic) in &self.script.topics {
            let name = self.named(name);
            let asked = self.observer().topic_setting(&name, "max.message.bytes").await.ok().flatten();
            let set = topic.config.get("max.message.bytes").or(self.site.spec.properties.get("message.max.bytes"));
            limits.extend(asked.as_ref().or(set).and_then(|limit| limit.parse().ok()).map(|limit| (name, limit)));
        }
        limits
    }

    /// Asks each upgraded node what it accepts now. What it accepted between two upgrades stays unknown.
    async fn upgrades(&self) -> Vec<Upgrade> {
        let mut upgrades = std::mem::take(&mut self.board.state().upgrades);
        let mut asked = BTreeSet::new();
        for upgrade in upgrades.iter_mut().rev().filter(|upgrade| asked.insert(upgrade.node)) {
            upgrade.api_versions = self.observer().api_versions_of(upgrade.node).await.ok();
        }
        upgrades
    }
}
