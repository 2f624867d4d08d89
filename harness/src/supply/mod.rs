//! Brokers' jars and client libraries, fetched by each ecosystem's own tool and cached.

pub mod cache;
pub mod cargo;
pub mod gem;
pub mod go;
pub mod java;
pub mod librdkafka;
pub mod maven;
pub mod npm;
pub mod pip;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

use crate::machine::Machine;
use crate::machine::toolchain::{Launch, RuntimeWish};

/// Which client library to get.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ClientRequest {
    pub library: String,
    pub source: Source,
    /// Pins for what lies underneath: package name to version.
    pub with: BTreeMap<String, String>,
    pub features: Vec<String>,
    pub runtime: RuntimeWish,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Source {
    /// The rdkafka that is compiled into kmatrix.
    #[default]
    BuiltIn,
    /// From the ecosystem's registry: an exact version, a prefix or `latest`.
    Release(String),
    Path(PathBuf),
    Git {
        url: String,
        rev: String,
    },
    /// The user's own driver, and the folder to start it in.
    Command {
        argv: Vec<String>,
        dir: PathBuf,
    },
}

/// What an ecosystem is asked to install: a wish for a release is already exact, and a git revision is checked out.
#[derive(Clone, Copy, Debug)]
pub enum Origin<'a> {
    Release(&'a str),
    Path(&'a std::path::Path),
}

/// A library with its driver, ready to start.
#[derive(Clone, Debug)]
pub struct Installed {
    pub launch: Launch,
    /// The version that the driver must report, where it is known.
    pub version: Option<String>,
    /// Every package that was resolved: name to version.
    pub packages: BTreeMap<String, String>,
}

/// One way of getting libraries and building their driver.
#[async_trait::async_trait]
pub trait Ecosystem: Sync {
    /// Asks the registry for the library's releases, in any order. The caller caches the answer.
    async fn releases(&self, machine: &Machine, request: &ClientRequest) -> Result<Vec<String>>;

    /// With a warm cache this starts no process, or nearly none, and works offline.
    async fn install(&self, machine: &Machine, request: &ClientRequest, origin: Origin<'_>) -> Result<Installed>;
}

/// Resolves the version, and gets the library and its driver.
pub async fn install(_machine: &Machine, _request: &ClientRequest) -> Result<Installed> {
    todo!()
}

/// The library's final releases, oldest first.
pub async fn releases(_machine: &Machine, _request: &ClientRequest) -> Result<Vec<crate::version::Version>> {
    todo!()
}
