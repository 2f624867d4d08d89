//! Brokers' jars and client libraries, fetched by each ecosystem's own tool and cached.

pub mod cache;
pub mod cargo;
mod embedded;
pub mod gem;
pub mod git;
pub mod go;
pub mod java;
pub mod librdkafka;
pub mod maven;
pub mod npm;
pub mod pip;
mod versions;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::driver::libraries;
use crate::machine::toolchain::{Launch, RuntimeWish};
use crate::machine::{Machine, relay};
use crate::project::FromFile;
use crate::version::Version;

/// Which client library to get.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ClientRequest {
    pub library: String,
    pub source: Source,
    /// Pins for what lies underneath: package name to version.
    pub with: BTreeMap<String, String>,
    pub features: Vec<String>,
    pub runtime: RuntimeWish,
    /// Set where a project's lock file decides which codecs are installed.
    pub locked: Option<Locked>,
}

/// What a lock file says of a library's companion packages. One that is not under `with` is absent from the project.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Locked {
    /// The packages under `with` that come from the lock file, and not from the matrix.
    pub names: BTreeSet<String>,
    /// The pip extras that the project asks for.
    pub extras: BTreeSet<String>,
}

impl ClientRequest {
    /// Whether the project's lock file has this companion package.
    pub fn locks(&self, package: &str) -> bool {
        self.locked.as_ref().is_some_and(|locked| locked.names.contains(package))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Source {
    /// The rdkafka that is compiled into kmatrix.
    #[default]
    BuiltIn,
    /// From the ecosystem's registry: an exact version, a prefix or `latest`.
    Release(String),
    /// The release that Maven resolves this pom to, when the library is installed.
    Pom(PathBuf),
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
    /// A whole program, which holds its library.
    Application(std::sync::Arc<crate::application::Application>),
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
pub async fn install(machine: &Machine, request: &ClientRequest) -> Result<Installed> {
    let installed = install_from_source(machine, request).await?;
    if installed.launch.image.is_some() {
        relay::prepare(machine).await?;
    }
    Ok(installed)
}

async fn install_from_source(machine: &Machine, request: &ClientRequest) -> Result<Installed> {
    match &request.source {
        Source::BuiltIn => Ok(cargo::built_in(machine)),
        Source::Command { argv, dir } => own_driver(argv, dir, &request.runtime),
        Source::Application(application) => crate::application::install(machine, request, application).await,
        Source::Release(wish) => versions::install(machine, ecosystem(request)?, request, wish).await,
        Source::Pom(file) => {
            let from = FromFile { file: file.clone(), with: request.with.clone() };
            let resolved = from.resolve(machine, request).await?;
            let resolved = resolved.with_context(|| format!("{} does not depend on kafka-clients", file.display()))?;
            Box::pin(install_from_source(machine, &resolved)).await
        }
        Source::Path(path) => {
            let path = path.canonicalize().with_context(|| format!("cannot read {}", path.display()))?;
            ecosystem(request)?.install(machine, request, Origin::Path(&path)).await
        }
        Source::Git { url, rev } => {
            let checkout = git::checkout(machine, url, rev).await?;
            let mut installed = ecosystem(request)?.install(machine, request, Origin::Path(&checkout.dir)).await?;
            installed.packages.insert(format!("{} (git)", request.library), checkout.commit);
            Ok(installed)
        }
    }
}

/// The library's final releases, oldest first.
pub async fn releases(machine: &Machine, request: &ClientRequest) -> Result<Vec<Version>> {
    let listed = versions::listed(machine, ecosystem(request)?, request).await?;
    let mut finals: Vec<_> = versions::finals(&listed).into_iter().map(|(version, _)| version).collect();
    finals.dedup();
    Ok(finals)
}

fn ecosystem(request: &ClientRequest) -> Result<&'static dyn Ecosystem> {
    Ok(libraries::get(&request.library)?.ecosystem)
}

fn own_driver(argv: &[String], dir: &std::path::Path, runtime: &RuntimeWish) -> Result<Installed> {
    let (program, args) = argv.split_first().context("the driver's command is empty")?;
    let dir = std::path::absolute(dir.join("."))?;
    // Systems differ on whether a relative program is looked for before or after the change of folder.
    let program =
        if program.contains('/') { dir.join(program).to_string_lossy().into_owned() } else { program.clone() };
    let launch = Launch { program, image: runtime.image.clone(), ..Launch::default() }.args(args).mount(&dir).dir(dir);
    Ok(Installed { launch, version: None, packages: BTreeMap::new() })
}
