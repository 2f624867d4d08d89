//! A broker or a ZooKeeper, through all its restarts.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::log::Log;
use super::runtime::{Java, Jvm, Site};
use crate::lock::locked;
use crate::version::Version;

/// An error that is older than this when a JVM ends is unlikely to be the reason.
const RECENT: Duration = Duration::from_secs(60);

pub struct Member {
    /// Such as `node 2`.
    pub name: String,
    pub dir: PathBuf,
    pub log: Log,
    state: Mutex<State>,
}

#[derive(Clone)]
pub struct State {
    pub release: Version,
    pub started: Instant,
    pub paused: bool,
    /// Absent from the moment that the JVM is asked to end.
    pub jvm: Option<Arc<Jvm>>,
    peak_mib: Option<u64>,
}

impl Member {
    pub fn new(name: String, dir: PathBuf, release: Version) -> Self {
        let state = State { release, started: Instant::now(), paused: false, jvm: None, peak_mib: None };
        Self { name, dir, log: Log::default(), state: Mutex::new(state) }
    }

    fn locked(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }

    pub fn state(&self) -> State {
        self.locked().clone()
    }

    /// Started, and neither paused nor asked to end.
    pub fn is_up(&self) -> bool {
        let state = self.locked();
        state.jvm.is_some() && !state.paused
    }

    pub async fn start(&self, site: &dyn Site, java: Java, release: &Version) -> Result<()> {
        let started = Instant::now();
        let jvm = Some(Arc::new(site.spawn(java, self.log.clone()).await?));
        let mut state = self.locked();
        *state = State { release: release.clone(), started, paused: false, jvm, peak_mib: state.peak_mib };
        Ok(())
    }

    pub async fn set_paused(&self, paused: bool) -> Result<()> {
        let state = self.state();
        let jvm = state.jvm.with_context(|| format!("{} is not running", self.name))?;
        if state.paused != paused {
            jvm.set_paused(paused).await?;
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
        let State { jvm, started, release, .. } = self.state();
        let ended = jvm?.ended()?;
        let recently = Instant::now().checked_sub(RECENT).unwrap_or(started).max(started);
        let cause = self.log.cause(recently).unwrap_or_else(|| match self.log.since(started).pop() {
            Some((_, last)) => format!("it logged no error; its last words: {}", last.lines().next().unwrap_or("")),
            None => "it logged nothing".to_owned(),
        });
        Some(format!("{} of Kafka {release} ended ({}): {cause}", self.name, ended.how))
    }
}
