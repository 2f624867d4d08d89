//! A program that was launched, on the host or in an image.

mod container;

use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::process::{Child, Command};

pub use self::container::{Container, Network};
use super::Machine;
use super::toolchain::Launch;

pub type Input = Box<dyn AsyncWrite + Send + Unpin>;
pub type Output = Box<dyn AsyncRead + Send + Unpin>;

pub struct Pipes {
    /// Dropping it closes the program's input.
    pub stdin: Input,
    pub stdout: Output,
    pub stderr: Output,
}

/// Dropping it kills the program and its children.
pub enum Running {
    Process(Child, Pid),
    Container(Container),
}

/// Acts on a program that another task waits for.
#[derive(Clone)]
pub enum Control {
    Group(Pid),
    Container(Container),
}

impl Running {
    /// `network` matters only in an image.
    pub async fn start(machine: &Machine, launch: &Launch, network: Network<'_>) -> Result<(Self, Pipes)> {
        let Some(image) = &launch.image else { return Self::spawn(machine, launch) };
        let start = async {
            let container = Container::create(machine, image, launch, network).await?;
            let running = Self::Container(container.clone());
            anyhow::Ok((running, container.start().await?))
        };
        start.await.with_context(|| format!("cannot start {} in the image {image}", launch.program))
    }

    fn spawn(machine: &Machine, launch: &Launch) -> Result<(Self, Pipes)> {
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
        let pipes = Pipes { stdin: Box::new(stdin), stdout: Box::new(stdout), stderr: Box::new(stderr) };
        Ok((Self::Process(child, Pid::from_raw(id.cast_signed())), pipes))
    }

    pub fn control(&self) -> Control {
        match self {
            Self::Process(_, group) => Control::Group(*group),
            Self::Container(container) => Control::Container(container.clone()),
        }
    }

    pub async fn wait(&mut self) -> Result<ExitStatus> {
        match self {
            Self::Process(child, _) => Ok(child.wait().await?),
            Self::Container(container) => container.wait().await,
        }
    }

    /// Also ends the children of a program that has just ended itself.
    pub async fn kill(&mut self) {
        match self {
            Self::Process(child, group) => {
                let _ = killpg(*group, Signal::SIGKILL);
                let _ = child.wait().await;
            }
            Self::Container(container) => container.remove().await,
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        match self {
            Self::Process(child, group) if child.id().is_some() => drop(killpg(*group, Signal::SIGKILL)),
            Self::Process(..) => {}
            // Where it is too late for this, the reaper does it.
            Self::Container(container) => {
                let (container, runtime) = (container.clone(), tokio::runtime::Handle::try_current());
                drop(runtime.map(|runtime| runtime.spawn(async move { container.remove().await })));
            }
        }
    }
}

impl Control {
    pub async fn freeze(&self, frozen: bool) -> Result<()> {
        match self {
            Self::Group(group) => Ok(killpg(*group, if frozen { Signal::SIGSTOP } else { Signal::SIGCONT })?),
            Self::Container(container) => container.freeze(frozen).await,
        }
    }

    /// Sends SIGTERM.
    pub async fn terminate(&self) -> Result<()> {
        match self {
            Self::Group(group) => Ok(killpg(*group, Signal::SIGTERM)?),
            Self::Container(container) => container.terminate().await,
        }
    }

    /// Known only for a process on a Linux host.
    pub fn cpu_time(&self) -> Option<Duration> {
        let Self::Group(leader) = self else { return None };
        let stat = std::fs::read_to_string(format!("/proc/{leader}/stat")).ok()?;
        // utime and stime, in hundredths of a second; the name before them may hold spaces.
        let ticks = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
        Some(Duration::from_millis(10 * ticks.map(|ticks| ticks.parse::<u64>().ok()).sum::<Option<u64>>()?))
    }
}
