//! What a running program uses, as Linux accounts for it.

use std::time::Duration;

use anyhow::{Result, ensure};
use nix::unistd::Pid;

/// A process and those that it had started when it was found, as a driver may be behind a shell.
pub struct ProcessFamily(Vec<Pid>);

#[derive(Clone, Copy, Debug, Default)]
pub struct Holdings {
    pub resident_bytes: u64,
    pub threads: u64,
    pub sockets: u64,
    /// The file descriptors that are not sockets.
    pub descriptors: u64,
}

#[cfg(target_os = "linux")]
impl ProcessFamily {
    pub fn of(root: Pid) -> Result<Self> {
        let parents: Vec<_> = procfs::process::all_processes()?
            .filter_map(|process| process.ok()?.stat().ok())
            .map(|stat| (Pid::from_raw(stat.pid), Pid::from_raw(stat.ppid)))
            .collect();
        let (mut family, mut searched) = (vec![root], 0);
        while let Some(&parent) = family.get(searched) {
            family.extend(parents.iter().filter(|(_, of)| *of == parent).map(|(child, _)| *child));
            searched += 1;
        }
        Ok(Self(family))
    }

    /// `pid` is the engine's word, which means another process here unless the engine shares our process ids.
    pub fn in_container(id: &str, pid: Pid) -> Result<Self> {
        let mounts = procfs::process::Process::new(pid.as_raw()).and_then(|process| process.mountinfo());
        let is_here = mounts.is_ok_and(|mounts| mounts.iter().any(|mount| mount.root.contains(id)));
        ensure!(is_here, "the container engine's processes cannot be seen from here");
        Self::of(pid)
    }

    /// To the nanosecond, which `/proc` does not offer for a whole process.
    pub fn cpu_time(&self) -> Result<Duration> {
        self.of_each(|pid| Ok(Duration::from(nix::time::clock_getcpuclockid(pid)?.now()?))).map(|all| all.iter().sum())
    }

    pub fn holdings(&self) -> Result<Holdings> {
        use procfs::process::{FDTarget, Process};
        let mut sum = Holdings::default();
        self.of_each(|pid| {
            let process = Process::new(pid.as_raw())?;
            let status = process.status()?;
            sum.resident_bytes += 1024 * status.rssanon.unwrap_or_default();
            sum.threads += status.threads;
            for descriptor in process.fd()?.flatten() {
                let is_socket = matches!(descriptor.target, FDTarget::Socket(_));
                *(if is_socket { &mut sum.sockets } else { &mut sum.descriptors }) += 1;
            }
            Ok(())
        })?;
        Ok(sum)
    }

    /// A child may have ended. The root must answer.
    fn of_each<T>(&self, mut read: impl FnMut(Pid) -> Result<T>) -> Result<Vec<T>> {
        let root = read(self.0[0])?;
        Ok(self.0[1..].iter().filter_map(|&pid| read(pid).ok()).chain([root]).collect())
    }
}

#[cfg(not(target_os = "linux"))]
impl ProcessFamily {
    pub fn of(root: Pid) -> Result<Self> {
        ensure!(cfg!(target_os = "linux"), "kmatrix can read that only on Linux");
        Ok(Self(vec![root]))
    }

    pub fn in_container(_: &str, pid: Pid) -> Result<Self> {
        Self::of(pid)
    }

    pub fn cpu_time(&self) -> Result<Duration> {
        anyhow::bail!("no account of process {:?}", self.0)
    }

    pub fn holdings(&self) -> Result<Holdings> {
        anyhow::bail!("no account of process {:?}", self.0)
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn a_program_behind_a_shell_is_counted() {
        let script = "sh -c 'exec 7</dev/null 8</dev/null; echo ready; read line'; true";
        let mut shell =
            Command::new("sh").args(["-c", script]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(shell.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        let root = Pid::from_raw(shell.id().cast_signed());
        let (family, alone) = (ProcessFamily::of(root).unwrap(), ProcessFamily(vec![root]));
        let (all, own) = (family.holdings().unwrap(), alone.holdings().unwrap());
        assert_eq!((all.threads, own.threads), (2, 1));
        assert!(all.descriptors >= own.descriptors + 4 && family.cpu_time().unwrap() > alone.cpu_time().unwrap());
        assert!(ProcessFamily::in_container("0123456789abcdef", root).is_err());
        shell.wait().unwrap();
    }
}
