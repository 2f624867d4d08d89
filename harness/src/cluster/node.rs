//! A broker or a ZooKeeper, through all its restarts.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::log::NodeLog;
use super::runtime::{JavaCommand, Jvm, JvmNetwork};
use crate::base::{Version, locked};

/// An error that is older than this when a JVM ends is unlikely to be the reason.
const RECENT: Duration = Duration::from_secs(60);

pub struct ClusterNode {
    /// Such as `node 2`.
    pub name: String,
    pub dir: PathBuf,
    pub log: NodeLog,
    state: Mutex<NodeState>,
}

#[derive(Clone)]
pub struct NodeState {
    pub release: Version,
    pub started: Instant,
    pub paused: bool,
    /// Absent from the moment that the JVM is asked to end.
    pub jvm: Option<Arc<Jvm>>,
    peak_mib: Option<u64>,
}

impl ClusterNode {
    pub fn new(name: String, dir: PathBuf, release: Version) -> Self {
        let state = NodeState { release, started: Instant::now(), paused: false, jvm: None, peak_mib: None };
        Self { name, dir, log: NodeLog::default(), state: Mutex::new(state) }
    }

    fn locked(&self) -> MutexGuard<'_, NodeState> {
        locked(&self.state)
    }

    pub fn state(&self) -> NodeState {
        self.locked().clone()
    }

    /// Started, and neither paused nor asked to end.
    pub fn is_up(&self) -> bool {
        let state = self.locked();
        state.jvm.is_some() && !state.paused
    }

    pub async fn start(&self, network: &JvmNetwork, java: JavaCommand, release: &Version) -> Result<()> {
        let started = Instant::now();
        let jvm = Some(Arc::new(network.spawn(java, self.log.clone()).await?));
        let mut state = self.locked();
        *state = NodeState { release: release.clone(), started, paused: false, jvm, peak_mib: state.peak_mib };
        Ok(())
    }

    pub async fn set_paused(&self, paused: bool) -> Result<()> {
        let state = self.state();
        let jvm = state.jvm.with_context(|| format!("{} is not running", self.name))?;
        if state.paused != paused {
            jvm.control.freeze(paused).await?;
            self.locked().paused = paused;
        }
        Ok(())
    }

    /// Hands over the JVM, whose end is then no surprise.
    pub fn retire(&self) -> Option<Arc<Jvm>> {
        self.locked().jvm.take()
    }

    /// The most memory that any of its JVMs has had, as far as that was measured.
    pub async fn measure(&self) -> Option<u64> {
        let now = match self.state().jvm {
            Some(jvm) => jvm.peak_mib().await,
            None => None,
        };
        let mut state = self.locked();
        state.peak_mib = state.peak_mib.max(now);
        state.peak_mib
    }

    /// The cause, if it has ended without being asked to.
    pub fn died(&self) -> Option<String> {
        let NodeState { jvm, started, release, .. } = self.state();
        let ended = jvm?.ended()?;
        let recently = Instant::now().checked_sub(RECENT).unwrap_or(started).max(started);
        let cause = self.log.cause(recently).unwrap_or_else(|| match self.log.since(started).pop() {
            Some((_, last)) => format!("it logged no error; its last words: {}", last.lines().next().unwrap_or("")),
            None => "it logged nothing".to_owned(),
        });
        Some(format!("{} of Kafka {release} ended ({}): {cause}", self.name, ended.how))
    }
}
