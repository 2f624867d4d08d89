//! The cache: folders that are either whole or absent, shared by concurrent runs.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::reaper::remove_folder;
use crate::base::fingerprint;

const COMPLETE: &str = ".complete";

pub struct Cache {
    root: PathBuf,
    offline: bool,
}

impl Cache {
    /// The cache in `KMATRIX_CACHE`, or in the user's cache folder.
    pub fn for_user(offline: bool) -> Result<Self> {
        let root = match std::env::var_os("KMATRIX_CACHE").filter(|root| !root.is_empty()) {
            Some(root) => PathBuf::from(root),
            None => dirs::cache_dir().context("this user has no cache folder: set KMATRIX_CACHE")?.join("kmatrix"),
        };
        Self::at(&root, offline)
    }

    pub fn at(root: &Path, offline: bool) -> Result<Self> {
        fs::create_dir_all(root).with_context(|| format!("cannot create the cache {}", root.display()))?;
        Ok(Self { root: root.canonicalize()?, offline })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn offline(&self) -> bool {
        self.offline
    }

    /// The folder `key`, which `download` fills first if it is not there. Offline, that is an error.
    pub async fn fetched<F>(&self, key: &str, download: impl FnOnce(PathBuf) -> F) -> Result<PathBuf>
    where
        F: Future<Output = Result<()>>,
    {
        if self.offline && self.existing(key).is_none() {
            bail!("{key} is not in the cache, and --offline forbids fetching it: run `kmatrix fetch` first");
        }
        self.built(key, download).await
    }

    /// The folder `key`, which `build` fills first if it is not there.
    ///
    /// It is built in place, as virtual environments cannot be moved, and counts only once it is marked complete.
    pub async fn built<F>(&self, key: &str, build: impl FnOnce(PathBuf) -> F) -> Result<PathBuf>
    where
        F: Future<Output = Result<()>>,
    {
        if let Some(dir) = self.existing(key) {
            return Ok(dir);
        }
        let _lock = self.lock(key).await?;
        if let Some(dir) = self.existing(key) {
            return Ok(dir);
        }
        let dir = self.root.join(key);
        let unwritable = || format!("cannot write to {}", dir.display());
        // The tools of a run that was just killed may still be writing there.
        remove_folder(&dir)?;
        fs::create_dir_all(&dir).with_context(unwritable)?;
        // Half an entry is of no use, and may be what fills the disk.
        build(dir.clone()).await.inspect_err(|_| _ = fs::remove_dir_all(&dir))?;
        File::create(dir.join(COMPLETE)).with_context(unwritable)?;
        Ok(dir)
    }

    pub fn existing(&self, key: &str) -> Option<PathBuf> {
        let dir = self.root.join(key);
        dir.join(COMPLETE).exists().then_some(dir)
    }

    /// Keeps other tasks and other runs out of `key` until the file is dropped.
    pub async fn lock(&self, key: &str) -> Result<File> {
        let locks = self.root.join("locks");
        fs::create_dir_all(&locks)?;
        let file = File::create(locks.join(fingerprint([key])))?;
        loop {
            // Polled, so that a wait can be cancelled.
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(fs::TryLockError::WouldBlock) => tokio::time::sleep(std::time::Duration::from_millis(50)).await,
                Err(fs::TryLockError::Error(error)) => return Err(error.into()),
            }
        }
    }
}

/// A short name for the files of a checkout, but for those in hidden folders and `node_modules`.
pub fn folder_fingerprint(folder: &Path) -> Result<String> {
    let mut parts = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
        let entry = entry?;
        let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
        if path.is_file() {
            let contents = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            parts.push(fingerprint([name.as_bytes(), &contents]));
        } else if entry.file_type()?.is_dir() && !name.starts_with('.') && name != "node_modules" {
            parts.push(fingerprint([name, folder_fingerprint(&path)?]));
        }
    }
    parts.sort();
    Ok(fingerprint(parts))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_broken_download_leaves_nothing_for_the_next() {
        let root = tempfile::tempdir().unwrap();
        let cache = Cache::at(root.path(), false).unwrap();
        let broken = cache.fetched("jars/a", |dir| async move {
            fs::write(dir.join("half.jar"), "")?;
            bail!("connection reset")
        });
        assert!(broken.await.is_err() && !root.path().join("jars/a").exists());
        // As a killed run leaves it.
        fs::create_dir(root.path().join("jars/a")).unwrap();
        fs::write(root.path().join("jars/a/half.jar"), "").unwrap();
        let dir =
            cache.fetched("jars/a", |dir| async move { Ok(fs::write(dir.join("whole.jar"), "")?) }).await.unwrap();
        assert!(dir.join("whole.jar").exists() && !dir.join("half.jar").exists());
    }

    #[tokio::test]
    async fn two_users_at_once_build_once() {
        let root = tempfile::tempdir().unwrap();
        let builds = std::sync::atomic::AtomicU32::new(0);
        let user = || async {
            let build = |_| async {
                builds.fetch_add(1, std::sync::atomic::Ordering::SeqCst);
                tokio::task::yield_now().await;
                Ok(())
            };
            Cache::at(root.path(), false).unwrap().built("a", build).await.unwrap()
        };
        tokio::join!(user(), user());
        assert_eq!(builds.into_inner(), 1);
    }

    #[test]
    fn a_checkout_changes_with_its_files_and_not_with_its_history() {
        let root = tempfile::tempdir().unwrap();
        let after_writing = |file: &str, text: &str| {
            let file = root.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, text).unwrap();
            folder_fingerprint(root.path()).unwrap()
        };
        let first = after_writing("pkg/a.go", "one");
        assert_eq!(after_writing(".git/HEAD", "main"), first);
        assert_ne!(after_writing("pkg/a.go", "two"), first);
    }

    #[tokio::test]
    async fn offline_names_what_is_missing() {
        let root = tempfile::tempdir().unwrap();
        let cache = Cache::at(root.path(), true).unwrap();
        let error = cache.fetched("jars/a", |_| async { Ok(()) }).await.unwrap_err();
        assert!(error.to_string().contains("jars/a is not in the cache"));
    }
}
