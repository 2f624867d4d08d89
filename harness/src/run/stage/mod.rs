//! Plays a scenario's steps against a cluster, and records what happens.

mod actors;
mod application;
mod board;
mod faults;
mod gather;
mod groups;
mod logs;
mod participants;
mod positions;
mod reading;
mod records;
mod security;
mod topics;
mod watchdog;
mod writing;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::Runner;
use super::retry::Conditions;
use super::site::Site;
use crate::cluster::{NodeAction, NodeId};
use crate::driver::process::{Crash, Driver};
use crate::feature::Feature;
use crate::plan::Cell;
use crate::report::model::StepReport;
use crate::settings::{Properties, Resolved, Role};
use crate::spec::scenario::{DEFAULT_GROUP, Script, Step};
use crate::spec::units::Span;
use crate::supply::ClientRequest;
use crate::verdict::{Cause, Evidence, Stop};
use crate::wire::observer::Observer;
use crate::wire::tap::{Armed, Effect, Watch};
use actors::Actor;
use board::Board;
use groups::LiveMember;
use watchdog::Watchdog;

/// For a step that waits on the client, unless the scenario says otherwise.
const CLIENT_DEADLINE: Duration = Duration::from_secs(20);
/// For a step that the harness carries out. Missing it is the machine's fault.
const HARNESS_DEADLINE: Duration = Duration::from_secs(90);

type Done = Result<(), Stop>;

pub struct Stage<'a> {
    runner: &'a Arc<Runner>,
    cell: &'a Cell,
    script: &'a Script,
    site: &'a Site,
    conditions: Conditions,
    /// Begins every topic, group and client id, and so keeps this attempt apart from all others.
    prefix: String,
    board: Arc<Board>,
    watch: Arc<Watch>,
    drivers: HashMap<ClientRequest, Arc<Driver>>,
    /// Every client that was asked for and has not closed.
    open: Vec<Actor>,
    producers: HashMap<String, Actor>,
    members: BTreeMap<String, LiveMember>,
    /// By group: when its members first changed since it was last balanced.
    unsettled: HashMap<String, f64>,
    /// By group: how many records `consume` steps have counted.
    counted: HashMap<String, usize>,
    /// By topic: how many records its log has yet to reach, after writes that did not wait for it.
    unconfirmed: HashMap<String, i64>,
    traffic: JoinSet<()>,
    traffic_ends: CancellationToken,
    /// The topics that have traffic.
    busy_topics: BTreeSet<String>,
    armed: Vec<(String, Armed)>,
    stopped_nodes: BTreeSet<NodeId>,
    paused_nodes: BTreeSet<NodeId>,
    settings: BTreeMap<String, Resolved>,
    broker_lacks: BTreeSet<Feature>,
    /// What the scenario set for the cell's first producer and first consumer, and the properties that they got.
    first_of_each_kind: BTreeMap<Role, (Properties, Properties)>,
    intruders: u32,
}

pub struct Performance {
    pub evidence: Evidence,
    pub steps: Vec<StepReport>,
    pub settings: BTreeMap<String, Resolved>,
    pub end_ms: f64,
    /// What became of a process that it shared with other cells, if that was retired.
    pub shared_trouble: Option<String>,
    pub shared_spinning: bool,
}

impl<'a> Stage<'a> {
    pub fn new(
        runner: &'a Arc<Runner>,
        cell: &'a Cell,
        script: &'a Script,
        site: &'a Site,
        conditions: Conditions,
        prefix: &str,
    ) -> Self {
        let began = Instant::now();
        let traced = if cell.client.application().is_some() { "" } else { prefix };
        Self {
            runner,
            cell,
            script,
            site,
            conditions,
            board: Arc::new(Board::new(began, runner.options.seed)),
            watch: Arc::new(site.cluster.tap().watch(traced, began)),
            prefix: prefix.to_owned(),
            drivers: HashMap::new(),
            open: Vec::new(),
            producers: HashMap::new(),
            members: BTreeMap::new(),
            unsettled: HashMap::new(),
            counted: HashMap::new(),
            unconfirmed: HashMap::new(),
            traffic: JoinSet::new(),
            traffic_ends: CancellationToken::new(),
            busy_topics: BTreeSet::new(),
            armed: Vec::new(),
            stopped_nodes: BTreeSet::new(),
            paused_nodes: BTreeSet::new(),
            settings: BTreeMap::new(),
            broker_lacks: BTreeSet::new(),
            first_of_each_kind: BTreeMap::new(),
            intruders: 0,
        }
    }

    /// Also returns the crash of one of its clients' processes.
    pub async fn perform(mut self) -> (Performance, Option<Crash>) {
        let mut watchdog = Watchdog::new(self.board.clone(), self.watch.clone());
        let mut steps = Vec::new();
        let cluster = &self.site.cluster;
        let stop = tokio::select! {
            biased;
            cause = cluster.death() => Some(Cause::Harness(cause).into()),
            done = self.play(&mut watchdog, &mut steps) => done.err(),
        };
        self.note_joins();
        let crash = self.board.state().processes.iter().find_map(|(driver, _)| driver.crash());
        (self.gather(stop, steps, watchdog).await, crash)
    }

    async fn play(&mut self, watchdog: &mut Watchdog, reports: &mut Vec<StepReport>) -> Done {
        watchdog.guard(HARNESS_DEADLINE * self.conditions.room, self.set_scene()).await?;
        // A client may yet give up with an error, which such a scenario must wait to see.
        watchdog.may_end_early = self.broker_lacks.is_empty() && self.script.flaws().next().is_none();
        for step in &self.script.steps {
            let at_ms = self.board.now_ms();
            let done = watchdog.guard(self.deadline(step) * self.conditions.room, self.step(step)).await;
            reports.push(self.step_report(step.to_string(), at_ms, &done));
            done?;
        }
        self.all_faults_fired()?;
        if !self.cell.security.is_encrypted() || !self.stopped_nodes.is_empty() || !self.paused_nodes.is_empty() {
            return Ok(());
        }
        let at_ms = self.board.now_ms();
        let done = watchdog.guard(2 * CLIENT_DEADLINE * self.conditions.room, self.meet_the_brokers_tls()).await;
        reports.push(self.step_report("shake hands with the broker's own TLS stack".to_owned(), at_ms, &done));
        done
    }

    fn step_report(&self, step: String, at_ms: f64, done: &Done) -> StepReport {
        let problem = done.as_ref().err().map(|stop| stop.cause.to_string());
        StepReport { step, at_ms: at_ms.round(), ms: (self.board.now_ms() - at_ms).round(), problem }
    }

    async fn set_scene(&mut self) -> Done {
        self.check_security()?;
        let script = self.script;
        self.broker_lacks = self.site.lacks(script.requires.union(&script.requires_of_broker).copied()).await?;
        if let Some(feature) = script.requires_of_broker.intersection(&self.broker_lacks).next() {
            return Err(Cause::BrokerLacks(format!(
                "This broker has no {}, which the scenario needs.",
                feature.in_words()
            ))
            .into());
        }
        self.fit_application()?;
        self.check_libraries().await?;
        self.create_topics().await
    }

    async fn step(&mut self, step: &Step) -> Done {
        match step {
            Step::Produce(write) => self.produce(write).await,
            Step::Seed(write) => self.seed(write).await,
            Step::Traffic(traffic) => self.start_traffic(traffic).await,
            Step::StopTraffic(_) => self.stop_traffic().await,
            Step::Join(join) => self.join(join).await,
            Step::Balanced(balanced) => {
                if balanced.strict {
                    self.board.state().grace = Instant::now();
                }
                self.balanced(&self.group(balanced.group.as_deref())).await
            }
            Step::Consume(consume) => self.consume(consume).await,
            Step::Commit(commit) => self.commit(commit).await,
            Step::Rewind(rewind) => self.rewind(rewind).await,
            Step::WakeUp(step) => self.wake_up(&step.member).await,
            Step::CopyOffsets(copy) => self.copy_offsets(copy).await,
            Step::Seek(seek) => self.seek(seek).await,
            Step::Leave(leave) => self.leave(leave).await,
            Step::AddPartitions(add) => self.add_partitions(add).await,
            Step::AlterTopic(alter) => self.alter_topic(alter).await,
            Step::DeleteRecords(delete) => self.delete_records(delete).await,
            Step::Compacted(step) => self.await_compaction(step).await,
            Step::SetOffsets(set) => self.set_offsets(set).await,
            Step::StopNode(target) => self.harm_node(target, NodeAction::Stop).await,
            Step::KillNode(target) => self.harm_node(target, NodeAction::Kill).await,
            Step::PauseNode(target) => self.harm_node(target, NodeAction::Pause).await,
            Step::RestartNode(target) => self.restart_node(target).await,
            Step::RestoreNodes(_) => self.restore_nodes().await,
            Step::RollingRestart(_) => self.roll(None).await,
            Step::RollingUpgrade(upgrade) => self.upgrade(upgrade.to.as_deref()).await,
            Step::KillMember(step) => self.kill_member(&step.member).await,
            Step::FreezeMember(step) => self.freeze_member(&step.member, true).await,
            Step::ThawMember(step) => self.freeze_member(&step.member, false).await,
            Step::StallMember(stall) => self.stall_member(stall).await,
            Step::Delay(fault) => self.arm(step, fault, Effect::Delay(fault.by.map_or(Duration::ZERO, |by| by.0))),
            Step::Cut(fault) => self.arm(step, fault, Effect::Cut),
            Step::BlackHole(fault) => self.arm(step, fault, Effect::BlackHole),
            Step::ReplyError(fault) => self.arm(step, fault, faults::error_reply(fault)?),
            Step::LoseReply(fault) => self.arm(step, fault, Effect::LoseReply),
            Step::Heal(_) => self.heal().await,
            Step::Refused(refused) => self.refused(refused.because).await,
            Step::Reauthenticated(_) => self.reauthenticated().await,
        }
    }

    fn deadline(&self, step: &Step) -> Duration {
        let on_client = |within: Option<Span>| within.or(self.script.within).map_or(CLIENT_DEADLINE, |span| span.0);
        let on_harness =
            |within: Option<Span>, times: u8| within.map_or(HARNESS_DEADLINE * times.into(), |span| span.0);
        match step {
            Step::Produce(write) => on_client(write.within),
            Step::Join(join) => on_client(join.within),
            Step::Balanced(balanced) => on_client(balanced.within),
            Step::Consume(consume) => on_client(consume.within),
            Step::Commit(step) => on_client(step.within),
            Step::Seek(seek) => on_client(seek.within),
            Step::Rewind(rewind) => on_client(rewind.within),
            Step::WakeUp(step) => on_client(step.within),
            Step::Leave(leave) => on_client(leave.within),
            Step::Refused(refused) => on_client(refused.within),
            Step::StopTraffic(wait) | Step::Reauthenticated(wait) => on_client(wait.within),
            Step::Heal(wait) => on_harness(wait.within, 1),
            Step::Traffic(_) | Step::StallMember(_) => on_client(None),
            Step::Seed(write) => on_harness(write.within, 1),
            Step::Compacted(step) => on_harness(step.within, 1),
            Step::StopNode(target) | Step::KillNode(target) | Step::PauseNode(target) | Step::RestartNode(target) => {
                on_harness(target.within, 1)
            }
            Step::RestoreNodes(wait) | Step::RollingRestart(wait) => on_harness(wait.within, self.site.spec.nodes),
            Step::RollingUpgrade(upgrade) => on_harness(upgrade.within, self.site.spec.nodes),
            _ => HARNESS_DEADLINE,
        }
    }

    fn observer(&self) -> &'a Observer {
        self.site.cluster.observer()
    }

    fn named(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    fn topic(&self, name: Option<&str>) -> String {
        self.named(name.or(self.script.topics.keys().next().map(String::as_str)).unwrap_or_default())
    }

    fn group(&self, name: Option<&str>) -> String {
        self.named(name.unwrap_or(DEFAULT_GROUP))
    }
}
