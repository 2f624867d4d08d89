//! A started JVM, and the task that waits for its end.

use std::time::Duration;

use anyhow::{Result, anyhow};
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::cluster::log::NodeLog;
use crate::machine::Machine;
use crate::machine::running::{Control, Network, Running};
use crate::machine::toolchain::Launch;

/// How long output may follow a JVM's end. On macOS, a child that was started at the same instant can hold the pipe open.
const OUTPUT_DEADLINE: Duration = Duration::from_secs(5);

#[derive(Clone, Debug)]
pub struct JvmExit {
    pub success: bool,
    pub how: String,
}

/// Dropping a `Jvm` kills it.
pub struct Jvm {
    pub control: Control,
    /// Set once the JVM is gone and all its output is in the log.
    ended: watch::Receiver<Option<JvmExit>>,
    kill: DropGuard,
}

impl Jvm {
    pub(super) async fn start(machine: &Machine, launch: &Launch, network: Network<'_>, log: NodeLog) -> Result<Self> {
        let (mut running, logged) =
            Running::start_logged(machine, launch, network, move |text| log.write(text)).await?;
        let (kill, (report, ended)) = (CancellationToken::new(), watch::channel(None));
        let jvm = Self { control: running.control(), ended, kill: kill.clone().drop_guard() };
        tokio::spawn(async move {
            let status = kill.run_until_cancelled(running.wait()).await;
            running.kill().await;
            let _ = tokio::time::timeout(OUTPUT_DEADLINE, logged.cancelled()).await;
            report.send_replace(Some(match status.unwrap_or_else(|| Err(anyhow!("killed"))) {
                Ok(status) => JvmExit { success: status.success(), how: status.to_string() },
                Err(error) => JvmExit { success: false, how: error.to_string() },
            }));
        });
        Ok(jvm)
    }

    pub fn ended(&self) -> Option<JvmExit> {
        self.ended.borrow().clone()
    }

    pub async fn wait(&self) -> JvmExit {
        let ended = self.ended.clone().wait_for(Option::is_some).await.ok().and_then(|ended| ended.clone());
        ended.unwrap_or(JvmExit { success: false, how: "lost".into() })
    }

    /// Kills the JVM, paused or not, and waits until it is gone.
    pub async fn kill(&self) {
        self.kill.token().cancel();
        self.wait().await;
    }

    pub async fn peak_mib(&self) -> Option<u64> {
        if self.ended().is_some() { None } else { self.control.peak_mib().await }
    }
}
