//! The machine that a run borrows: its processes, its container engine and its toolchains.

pub mod reaper;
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
}
