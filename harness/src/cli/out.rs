//! Keeps two commands from writing to one `--out` folder at once.

use std::fs::{self, File, TryLockError};
use std::path::Path;

use anyhow::{Context, Result};

use crate::base::InputError;

/// A lock on the folder itself, which leaves no file behind and ends with the process, even by SIGKILL.
pub struct OutLock {
    _folder: File,
}

impl OutLock {
    pub fn take(out: &Path) -> Result<Self> {
        let folder = fs::create_dir_all(out).and_then(|()| File::open(out));
        let folder = folder.with_context(|| format!("cannot write to {}", out.display()))?;
        match folder.try_lock() {
            Err(TryLockError::WouldBlock) => {
                let what = format!("another kmatrix is writing its report to {}", out.display());
                Err(InputError::new(what).hint("wait for it to end, or give another folder with --out").into())
            }
            // Some network file systems cannot lock a folder, which is no reason not to run.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(Self { _folder: folder }),
        }
    }
}
