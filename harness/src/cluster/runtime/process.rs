//! JVMs as processes of the host's Java.

use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;
use tokio::process::Command;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::{Control, Ended, Java, Jvm, Runtime, SMALL_MALLOC, Site, marker};
use crate::cluster::log::Log;
use crate::machine::Machine;

const OLDEST_JAVA: u32 = 17;
const LAST_WORDS: Duration = Duration::from_secs(5);

/// They would add to the recipe's flags behind the report's back, or clash with them.
const FLAG_VARIABLES: [&str; 3] = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"];

#[derive(Clone)]
pub struct Processes {
    machine: Arc<Machine>,
    program: PathBuf,
    description: String,
}

impl Processes {
    /// The Java in `JAVA_HOME`, or else on the `PATH`.
    pub async fn find(machine: Arc<Machine>) -> Result<Self> {
        let program = match std::env::var_os("JAVA_HOME").filter(|home| !home.is_empty()) {
            Some(home) => PathBuf::from(home).join("bin/java"),
            None => which::which("java").ok().context("there is no `java` on the PATH")?,
        };
        let shown = program.display();
        let mut ask = Command::new(&program);
        ask.arg("-version").stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        // In a group of its own, or Ctrl-C would make it look broken.
        let asked = machine.reaper.spawn(&mut ask).with_context(|| format!("cannot start {shown}"))?;
        let output = asked.wait_with_output().await?;
        let said = String::from_utf8_lossy(&output.stderr);
        let version = said.split_once(" version \"").and_then(|(_, rest)| rest.split('"').next());
        let version = version.with_context(|| format!("{shown} is no working Java: {}", said.trim()))?;
        let major = version.split(|c: char| !c.is_ascii_digit()).next().and_then(|major| major.parse().ok());
        ensure!(major >= Some(OLDEST_JAVA), "{shown} is Java {version}, and brokers need {OLDEST_JAVA} or later");
        Ok(Self { description: format!("Java {version} at {shown}"), machine, program })
    }
}

#[async_trait]
impl Runtime for Processes {
    fn name(&self) -> &'static str {
        "process"
    }

    fn java(&self) -> &str {
        &self.description
    }

    fn isolated(&self) -> bool {
        false
    }

    async fn site(&self, _published: &[u16], _private: &[u16]) -> Result<Box<dyn Site>> {
        Ok(Box::new(self.clone()))
    }
}

#[async_trait]
impl Site for Processes {
    async fn spawn(&self, java: Java, log: Log) -> Result<Jvm> {
        let (reader, writer) = std::io::pipe()?;
        let mut command = Command::new(&self.program);
        command.arg(marker(self.machine.reaper.scratch())).args(&java.args).current_dir(&java.dir);
        command
            .envs(java.small.then_some(SMALL_MALLOC))
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer);
        for name in FLAG_VARIABLES {
            command.env_remove(name);
        }
        if java.background {
            // SAFETY: `setpriority` is a bare system call. If it fails, the JVM merely takes its usual share.
            let yield_to_others = || {
                unsafe { libc::setpriority(libc::PRIO_PROCESS, 0, 19) };
                Ok(())
            };
            unsafe { command.pre_exec(yield_to_others) };
        }
        let mut child = self.machine.reaper.spawn(&mut command).context("cannot start Java")?;
        drop(command);
        let group = Pid::from_raw(child.id().context("Java has no process id")?.try_into()?);

        let mut output = Receiver::from_owned_fd(reader.into())?;
        let copy = tokio::spawn(async move {
            let mut buffer = vec![0; 16 << 10];
            while let Ok(length @ 1..) = output.read(&mut buffer).await {
                log.write(&buffer[..length]);
            }
        });
        let (kill, (report, ended)) = (CancellationToken::new(), watch::channel(None));
        let jvm = Jvm::new(Group(group), kill.clone(), ended);
        tokio::spawn(async move {
            if kill.run_until_cancelled(child.wait()).await.is_none() {
                let _ = killpg(group, Signal::SIGKILL);
            }
            let ended = match child.wait().await {
                Ok(status) => Ended { success: status.success(), how: status.to_string() },
                Err(error) => Ended { success: false, how: error.to_string() },
            };
            // On macOS, a child that was started at the same instant can hold the pipe open.
            let _ = tokio::time::timeout(LAST_WORDS, copy).await;
            report.send_replace(Some(ended));
        });
        Ok(jvm)
    }
}

struct Group(Pid);

#[async_trait]
impl Control for Group {
    async fn terminate(&self) -> Result<()> {
        Ok(killpg(self.0, Signal::SIGTERM)?)
    }

    async fn set_paused(&self, paused: bool) -> Result<()> {
        Ok(killpg(self.0, if paused { Signal::SIGSTOP } else { Signal::SIGCONT })?)
    }

    async fn status(&self) -> Option<String> {
        std::fs::read_to_string(format!("/proc/{}/status", self.0)).ok()
    }
}
