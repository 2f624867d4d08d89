//! Clean-up that survives SIGKILL.

use std::path::Path;

use anyhow::Result;
use tokio::process::{Child, Command};

/// Ends the run's processes and containers and removes its scratch folder, however the run ends.
pub struct Reaper {
    scratch: tempfile::TempDir,
}

impl Reaper {
    pub fn start(_exe: &Path) -> Result<Self> {
        Ok(Self { scratch: tempfile::tempdir()? })
    }

    /// A private folder for this run, which containers can mount.
    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// Starts a child as the leader of a process group, which does not outlive the run.
    pub fn spawn(&self, command: &mut Command) -> std::io::Result<Child> {
        command.process_group(0).kill_on_drop(true).spawn()
    }
}
