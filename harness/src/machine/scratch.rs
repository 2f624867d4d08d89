//! Each run's private folder. It lies in the cache, because an engine in a virtual machine may mount only the home
//! folder. A run holds a lock on its folder, which is how others know that it is alive.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::cache::Cache;

/// Marks a folder that held nothing before it became the cache, and so may be emptied. Backup tools skip it too.
pub const CACHE_TAG: &str = "CACHEDIR.TAG";

/// The folder of all runs, locked: no run can start while this is held.
pub struct RunsFolder {
    dir: PathBuf,
    _lock: File,
}

pub struct Scratch {
    pub path: PathBuf,
    _alive: File,
}

impl RunsFolder {
    pub fn lock(cache: &Cache) -> Result<Self> {
        if fs::read_dir(cache.root())?.next().is_none() {
            fs::write(cache.root().join(CACHE_TAG), "Signature: 8a477f597d28d172789f06886806bc55\n")
                .with_context(|| format!("cannot write to the cache {}", cache.root().display()))?;
        }
        let dir = cache.root().join("runs");
        fs::create_dir_all(&dir).with_context(|| format!("cannot create {}", dir.display()))?;
        let lock = File::open(&dir)?;
        lock.lock()?;
        Ok(Self { dir, _lock: lock })
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub(super) fn fresh_path(&self) -> PathBuf {
        self.dir.join(format!("{:012x}", fastrand::u64(..1 << 48)))
    }

    pub(super) fn begin_at(&self, path: PathBuf) -> Result<Scratch> {
        DirBuilder::new().mode(0o700).create(&path).with_context(|| format!("cannot create {}", path.display()))?;
        let alive = File::open(&path)?;
        alive.lock()?;
        Ok(Scratch { path, _alive: alive })
    }

    /// The folder of every run, alive or not.
    pub fn all(&self) -> Result<Vec<PathBuf>> {
        let paths = fs::read_dir(&self.dir)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        Ok(paths.into_iter().filter(|path| path.is_dir()).collect())
    }

    /// Whether this is the folder of one of this cache's runs that has ended. The folder itself may be gone.
    pub fn has_ended(&self, scratch: &Path) -> bool {
        scratch.parent() == Some(&self.dir)
            && match File::open(scratch) {
                Ok(folder) => !matches!(folder.try_lock(), Err(TryLockError::WouldBlock | TryLockError::Error(_))),
                Err(error) => error.kind() == std::io::ErrorKind::NotFound,
            }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_folder_of_this_cache_that_nobody_holds_has_ended() {
        let root = tempfile::tempdir().unwrap();
        let runs = RunsFolder::lock(&Cache::at(root.path(), false).unwrap()).unwrap();
        let alive = runs.begin_at(runs.fresh_path()).unwrap();
        let abandoned = runs.dir().join("abandoned");
        fs::create_dir(&abandoned).unwrap();
        assert!(!runs.has_ended(&alive.path));
        assert!(runs.has_ended(&abandoned) && runs.has_ended(&runs.dir().join("removed")));
        assert!(!runs.has_ended(Path::new("/another/cache/runs/removed")));
    }
}
