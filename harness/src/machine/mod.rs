//! The machine that a run borrows: its processes, its container engine and its toolchains.

pub mod reaper;
pub mod running;
pub mod toolchain;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use crate::supply::cache::Cache;
pub use reaper::Reaper;

pub struct Machine {
    pub cache: Cache,
    pub reaper: Reaper,
    /// The kmatrix binary, which is also the built-in driver and the reaper.
    pub exe: PathBuf,
}

impl Machine {
    pub fn new(exe: PathBuf, offline: bool) -> Result<Arc<Self>> {
        Ok(Arc::new(Self { cache: Cache::for_user(offline)?, reaper: Reaper::start(&exe)?, exe }))
    }

    /// With a cache of its own. Unit tests have no kmatrix binary, so `cat` stands in for the reaper.
    #[cfg(test)]
    pub fn for_tests(cache: &std::path::Path, offline: bool) -> Self {
        let exe = PathBuf::from("cat");
        Self { cache: Cache::at(cache, offline).unwrap(), reaper: Reaper::start(&exe).unwrap(), exe }
    }
}
