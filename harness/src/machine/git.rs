//! A library's source at a git revision, through the user's own git and so with their credentials.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use super::Machine;
use super::toolchain::Launch;
use crate::base::fingerprint;

#[derive(Debug)]
pub struct Checkout {
    pub dir: PathBuf,
    pub commit: String,
}

/// `rev` is a branch, a tag or a commit. A name is looked up afresh unless the run is offline.
pub async fn checkout(machine: &Machine, url: &str, rev: &str) -> Result<Checkout> {
    let authority =
        url.strip_prefix("https://").or(url.strip_prefix("http://")).and_then(|rest| rest.split('/').next());
    ensure!(
        !authority.is_some_and(|authority| authority.contains('@')),
        "a git address must not hold a user or a token, as reports show it: use git's credential helper"
    );
    which::which("git").map_err(|_| anyhow!("install git"))?;
    fetch_and_check_out(machine, url, rev).await.with_context(|| format!("cannot get {url} at `{rev}`"))
}

async fn fetch_and_check_out(machine: &Machine, url: &str, rev: &str) -> Result<Checkout> {
    let key = format!("git/{}", fingerprint([url]));
    let known = machine.cache.existing(&key).is_some();
    let clone = async |dir: PathBuf| {
        git().args(["clone", "--quiet", "--mirror", "--", url]).arg(dir.join("git")).output(machine).await.map(drop)
    };
    let mirror = machine.cache.fetched(&key, clone).await?.join("git");
    let _lock = machine.cache.lock(&key).await?;
    let mut commit = find(machine, &mirror, rev).await;
    let cannot_move = rev.len() >= 7 && commit.as_ref().is_some_and(|commit| commit.starts_with(rev));
    if known && !cannot_move && !machine.cache.offline() {
        remove_locks(&mirror)?;
        // Housekeeping would detach itself, and outlive the run.
        git_in(&mirror)
            .args(["-c", "gc.auto=0", "-c", "maintenance.auto=false", "fetch", "--quiet", "--prune"])
            .output(machine)
            .await?;
        commit = find(machine, &mirror, rev).await;
    }
    let commit = commit.context(if machine.cache.offline() {
        "it is not in the cache, and --offline forbids fetching it: run `kmatrix fetch` first"
    } else {
        "the repository has no such branch, tag or commit"
    })?;
    let unpack = async |dir: PathBuf| {
        std::fs::create_dir(dir.join("source"))?;
        let git = git_in(&mirror).env("GIT_INDEX_FILE", dir.join("index")).arg("--work-tree").arg(dir.join("source"));
        git.args(["read-tree", "--reset", "-u", &commit]).output(machine).await.map(drop)
    };
    let dir = machine.cache.built(&format!("{key}-{commit}"), unpack).await?.join("source");
    Ok(Checkout { dir, commit })
}

/// A git that was killed leaves its locks, and every later one would give up. The caller keeps live ones out.
fn remove_locks(folder: &Path) -> std::io::Result<()> {
    for entry in std::fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            remove_locks(&entry.path())?;
        } else if entry.path().extension().is_some_and(|extension| extension == "lock") {
            std::fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

async fn find(machine: &Machine, mirror: &Path, rev: &str) -> Option<String> {
    let find = git_in(mirror).args(["rev-parse", "--verify", "--end-of-options", &format!("{rev}^{{commit}}")]);
    Some(find.output(machine).await.ok()?.trim().to_owned())
}

fn git() -> Launch {
    Launch { program: "git".into(), ..Launch::default() }.env("GIT_TERMINAL_PROMPT", "0")
}

fn git_in(mirror: &Path) -> Launch {
    git().arg("--git-dir").arg(mirror)
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn commit(machine: &Machine, repository: &Path, text: &str) {
        std::fs::write(repository.join("file"), text).unwrap();
        let script = "git init -qb main && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a";
        let shell = Launch { program: "sh".into(), ..Launch::default() }.args(["-c", script]).dir(repository);
        shell.output(machine).await.unwrap();
    }

    #[tokio::test]
    async fn a_branch_is_followed_and_a_commit_stays() {
        let (cache, repository) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let (online, offline) = (Machine::for_tests(cache.path(), false), Machine::for_tests(cache.path(), true));
        let url = repository.path().to_str().unwrap();
        let read = async |machine, rev| {
            std::fs::read_to_string(checkout(machine, url, rev).await.unwrap().dir.join("file")).unwrap()
        };
        commit(&online, repository.path(), "one").await;
        let first = checkout(&online, url, "HEAD").await.unwrap().commit;
        commit(&online, repository.path(), "two").await;
        assert_eq!(read(&offline, "main").await, "one");
        let left_by_a_kill = format!("git/{}/git/refs/heads/main.lock", fingerprint([url]));
        std::fs::write(cache.path().join(left_by_a_kill), "").unwrap();
        assert_eq!(read(&online, "main").await, "two");
        assert_eq!(read(&online, &first[..8]).await, "one");

        for (url, rev, cause) in [
            (url, "nothing", "no such branch"),
            (url, "--all", "no such branch"),
            ("--bare", "main", "repository '--bare' does not exist"),
            ("http://alice:hunter2@127.0.0.1/a", "main", "credential helper"),
        ] {
            let error = format!("{:#}", checkout(&online, url, rev).await.unwrap_err());
            assert!(error.contains(cause) && !error.contains("hunter2"), "{error}");
        }
    }
}
