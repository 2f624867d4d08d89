use anyhow::Result;

use super::{ClientRequest, Ecosystem, Installed, Origin};
use crate::driver::built_in::{self, Subject};
use crate::machine::Machine;
use crate::machine::toolchain::Launch;

/// The rdkafka that is compiled into kmatrix. Cargo.toml pins both exactly, and a test compares them with the lock file.
pub const BUILT_IN_VERSION: &str = "0.40.0";
const BUILT_IN_SYS_VERSION: &str = "4.11.1+2.16.0";

/// kmatrix itself, as the driver of the rdkafka that is compiled into it.
pub fn built_in(machine: &Machine) -> Installed {
    let launch = Launch { program: machine.exe.to_string_lossy().into_owned(), ..Launch::default() }.arg("driver");
    let packages = [("rdkafka", BUILT_IN_VERSION), ("rdkafka-sys", BUILT_IN_SYS_VERSION)];
    let packages = packages.map(|(name, version)| (name.to_owned(), version.to_owned())).into();
    Installed { launch, version: Some(BUILT_IN_VERSION.to_owned()), packages }
}

/// The hidden command `kmatrix driver`.
pub fn run_built_in() -> ! {
    built_in::main(Subject::Crate(BUILT_IN_VERSION))
}

pub struct Cargo;

#[async_trait::async_trait]
impl Ecosystem for Cargo {
    async fn releases(&self, _: &Machine, _: &ClientRequest) -> Result<Vec<String>> {
        todo!()
    }

    async fn install(&self, _: &Machine, _: &ClientRequest, _: Origin<'_>) -> Result<Installed> {
        todo!()
    }
}
