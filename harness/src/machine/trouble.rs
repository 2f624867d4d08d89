//! What can go wrong with the machine and look like a client's fault.

use std::path::Path;
use std::time::Duration;

use super::Machine;

/// With less than this free, a write has just failed or is about to.
const LEAST_ROOM_MIB: u64 = 16;
const ENGINE_PATIENCE: Duration = Duration::from_secs(20);

/// How a JVM says that a codec's native code cannot be loaded, the first time and each time after.
const NO_NATIVE_CODE: [&str; 4] = [
    "UnsatisfiedLinkError",
    "FAILED_TO_LOAD_NATIVE_LIBRARY",
    "Could not initialize class org.xerial.snappy",
    "Could not initialize class com.github.luben.zstd",
];

impl Machine {
    /// A broker can outlive a full disk, and then refuses writes as if the client had made a mistake.
    pub fn full_disk(&self) -> Option<String> {
        let scratch = self.reaper.scratch();
        (free_mib(scratch).ok()? < LEAST_ROOM_MIB).then(|| {
            let folder = scratch.parent().unwrap_or(scratch).display();
            format!("The disk of {folder} is full: it has less than {LEAST_ROOM_MIB} MiB free")
        })
    }

    /// An engine that stops or hangs takes its drivers with it, which looks like a crash or a hang of theirs.
    pub async fn lost_engine(&self) -> Option<String> {
        let engine = self.engine.get()?.as_ref().ok()?;
        let answered = tokio::time::timeout(ENGINE_PATIENCE, engine.docker.ping()).await;
        (!matches!(answered, Ok(Ok(_)))).then(|| "The container engine has stopped answering".to_owned())
    }
}

pub fn free_mib(folder: &Path) -> nix::Result<u64> {
    let disk = nix::sys::statvfs::statvfs(folder)?;
    // Some network and virtual file systems tell no size at all.
    let bytes = u128::from(disk.blocks_available()) * u128::from(disk.fragment_size());
    Ok(if disk.blocks() == 0 { u64::MAX } else { u64::try_from(bytes >> 20).unwrap_or(u64::MAX) })
}

/// Old releases of snappy and zstd have no build for Arm, and none can be loaded from a disk that is `noexec`.
pub fn unloadable_codec<'a>(texts: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let mut lines = texts.into_iter().flat_map(str::lines);
    let line = lines.find(|line| NO_NATIVE_CODE.iter().any(|words| line.contains(words)))?;
    Some(format!("A codec's native code cannot be loaded on this machine: {}", line.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_native_code_that_does_not_load_is_the_machines_fault() {
        let entry = "ERROR append to km1-orders-0\norg.xerial.snappy.SnappyError: [FAILED_TO_LOAD_NATIVE_LIBRARY] Mac";
        assert!(unloadable_codec(["INFO fine", entry]).unwrap().ends_with("[FAILED_TO_LOAD_NATIVE_LIBRARY] Mac"));
        assert_eq!(unloadable_codec(["org.xerial.snappy.SnappyIOException: FAILED_TO_UNCOMPRESS(5)"]), None);
    }
}
