//! A program that was launched.

use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};

use super::Machine;
use super::toolchain::Launch;

pub struct Pipes {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

/// Dropping it kills the program and its children.
pub struct Running {
    child: Child,
    control: Control,
}

/// Acts on a program that another task waits for.
#[derive(Clone)]
pub struct Control {
    group: Pid,
}

impl Running {
    pub async fn start(machine: &Machine, launch: &Launch) -> Result<(Self, Pipes)> {
        let mut command = Command::new(&launch.program);
        command.args(&launch.args).envs(launch.env.iter().cloned());
        if let Some(dir) = &launch.dir {
            command.current_dir(dir);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child =
            machine.reaper.spawn(&mut command).with_context(|| format!("cannot start {}", launch.program))?;
        let (Some(id), Some(stdin), Some(stdout), Some(stderr)) =
            (child.id(), child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("a child that nobody has waited for has its id and its pipes")
        };
        let control = Control { group: Pid::from_raw(id.cast_signed()) };
        Ok((Self { child, control }, Pipes { stdin, stdout, stderr }))
    }

    pub fn control(&self) -> Control {
        self.control.clone()
    }

    pub async fn wait(&mut self) -> Result<ExitStatus> {
        Ok(self.child.wait().await?)
    }

    /// Also ends the children of a program that has just ended itself.
    pub async fn kill(&mut self) {
        let _ = killpg(self.control.group, Signal::SIGKILL);
        let _ = self.child.wait().await;
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.child.id().is_some() {
            let _ = killpg(self.control.group, Signal::SIGKILL);
        }
    }
}

impl Control {
    pub async fn freeze(&self, frozen: bool) -> Result<()> {
        Ok(killpg(self.group, if frozen { Signal::SIGSTOP } else { Signal::SIGCONT })?)
    }

    /// Known on Linux only.
    pub fn cpu_time(&self) -> Option<Duration> {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.group)).ok()?;
        // utime and stime, in hundredths of a second; the name before them may hold spaces.
        let ticks = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
        Some(Duration::from_millis(10 * ticks.map(|ticks| ticks.parse::<u64>().ok()).sum::<Option<u64>>()?))
    }
}
