//! Ends a process that has no process group of its own, with all that it started.

use std::collections::BTreeSet;
use std::process::Command;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

/// Each process is stopped before its children are looked for, so that none starts another unseen.
pub fn kill_with_descendants(root: Pid) {
    let (mut family, mut found) = (BTreeSet::new(), vec![root]);
    while !found.is_empty() {
        family.extend(found.into_iter().filter(|&pid| kill(pid, Signal::SIGSTOP).is_ok()));
        let is_new = |(pid, parent): &(Pid, Pid)| family.contains(parent) && !family.contains(pid);
        // A child that belongs to another user takes no signal.
        found =
            parents().into_iter().filter(is_new).map(|(pid, _)| pid).filter(|&pid| kill(pid, None).is_ok()).collect();
    }
    for pid in family {
        let _ = kill(pid, Signal::SIGKILL);
    }
}

/// Every process with its parent.
fn parents() -> Vec<(Pid, Pid)> {
    let listing = Command::new("ps").args(["-A", "-o", "pid=", "-o", "ppid="]).output();
    let listing = listing.map(|output| output.stdout).unwrap_or_default();
    let pair = |line: &str| {
        let mut ids = line.split_whitespace().map(|id| id.parse().ok().map(Pid::from_raw));
        ids.next()?.zip(ids.next()?)
    };
    String::from_utf8_lossy(&listing).lines().filter_map(pair).collect()
}
