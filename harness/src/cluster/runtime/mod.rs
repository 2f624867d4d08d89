//! The two ways to run a JVM: as a process on the host, or in a container.

pub mod container;
pub mod process;

use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

use anyhow::Result;
use async_trait::async_trait;
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::log::Log;

/// Keeps the C library from giving each of a broker's many threads memory of its own.
const SMALL_MALLOC: (&str, &str) = ("MALLOC_ARENA_MAX", "2");

/// One `java` command. Its paths lie in the cache, and mean the same on both runtimes.
pub struct Java {
    pub args: Vec<String>,
    pub dir: PathBuf,
    pub small: bool,
    /// Takes only the processor time that nothing else wants.
    pub background: bool,
}

/// By which `kmatrix clean` knows a JVM of this run.
pub fn marker(scratch: &Path) -> String {
    format!("-Dkmatrix.run={}", scratch.file_name().unwrap_or_default().display())
}

#[async_trait]
pub trait Runtime: Send + Sync {
    fn name(&self) -> &'static str;

    /// Names the exact JVM.
    fn java(&self) -> &str;

    /// Whether JVMs have a network of their own, in which the host's ports are free and from which ports are published.
    fn isolated(&self) -> bool;

    /// A place for one cluster's JVMs, which will listen on the `published` and the `private` ports.
    async fn site(&self, published: &[u16], private: &[u16]) -> Result<Box<dyn Site>>;
}

/// JVMs that reach one another on 127.0.0.1.
#[async_trait]
pub trait Site: Send + Sync {
    /// Where the host reaches a published port.
    fn address(&self, port: u16) -> SocketAddr {
        (Ipv4Addr::LOCALHOST, port).into()
    }

    async fn spawn(&self, java: Java, log: Log) -> Result<Jvm>;

    /// Gives back what the site itself holds.
    async fn close(&self) {}
}

#[async_trait]
trait Control: Send + Sync {
    async fn terminate(&self) -> Result<()>;
    async fn set_paused(&self, paused: bool) -> Result<()>;
    /// The JVM's `/proc/PID/status`, where there is one.
    async fn status(&self) -> Option<String>;
}

/// How a JVM ended.
#[derive(Clone, Debug)]
pub struct Ended {
    pub success: bool,
    pub how: String,
}

/// A started JVM, which a task of its runtime watches. Dropping it kills it.
pub struct Jvm {
    control: Box<dyn Control>,
    /// Set once the JVM is gone and all its output is in the log.
    ended: watch::Receiver<Option<Ended>>,
    kill: CancellationToken,
    _kill_on_drop: DropGuard,
}

impl Jvm {
    fn new(control: impl Control + 'static, kill: CancellationToken, ended: watch::Receiver<Option<Ended>>) -> Self {
        Self { control: Box::new(control), ended, _kill_on_drop: kill.clone().drop_guard(), kill }
    }

    pub fn ended(&self) -> Option<Ended> {
        self.ended.borrow().clone()
    }

    pub async fn wait(&self) -> Ended {
        let ended = self.ended.clone().wait_for(Option::is_some).await.ok().and_then(|ended| ended.clone());
        ended.unwrap_or(Ended { success: false, how: "lost".into() })
    }

    /// Kills it, paused or not, and waits until it is gone.
    pub async fn kill(&self) {
        self.kill.cancel();
        self.wait().await;
    }

    /// Sends SIGTERM.
    pub async fn terminate(&self) -> Result<()> {
        self.control.terminate().await
    }

    pub async fn set_paused(&self, paused: bool) -> Result<()> {
        self.control.set_paused(paused).await
    }

    pub async fn peak_mib(&self) -> Option<u64> {
        if self.ended().is_some() {
            return None;
        }
        let status = self.control.status().await?;
        let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?;
        Some(kib.parse::<u64>().ok()?.div_ceil(1024))
    }
}
