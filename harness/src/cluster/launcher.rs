//! Chooses a runtime, and starts clusters on it.

use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::archive::{Archive, Backlog};
use super::jvm_setup::JvmSetup;
use super::realm::{self, Realm};
use super::runtime::JvmRuntime;
use super::{Cluster, ClusterSpec, Metadata, RuntimeChoice, recipe};
use crate::base::Version;
use crate::machine::Machine;

const ATTEMPTS_AT_PORTS: u32 = 3;

/// Starts clusters on one runtime.
pub struct Launcher {
    /// Kafka's stock JVM flags and default settings: the benchmark's baseline.
    pub stock: bool,
    /// Without it, clients reach the brokers through a tap that only forwards.
    pub trace: bool,
    machine: Arc<Machine>,
    runtime: JvmRuntime,
    reason: String,
    realm: Arc<Realm>,
    archives: Backlog,
}

impl Launcher {
    /// `auto` takes containers where an engine answers and has or can pull the image, and otherwise the host's Java.
    pub async fn choose(machine: Arc<Machine>, choice: RuntimeChoice) -> Result<Self> {
        let containers = || JvmRuntime::containers(machine.clone());
        let processes = || JvmRuntime::processes(machine.clone());
        let (runtime, why) = match choice {
            RuntimeChoice::Container => (containers().await.context("--runtime container")?, "as asked".to_owned()),
            RuntimeChoice::Process => (processes().await.context("--runtime process")?, "as asked".to_owned()),
            RuntimeChoice::Auto => match containers().await {
                Ok(runtime) => (runtime, "a container engine answers".to_owned()),
                Err(no_engine) => match processes().await {
                    Ok(runtime) => (runtime, no_engine.to_string()),
                    Err(no_java) => bail!("brokers need Docker or Java 17: {no_engine:#}, and {no_java:#}"),
                },
            },
        };
        let reason = format!("{why}; using {}", runtime.java());
        Ok(Self {
            stock: false,
            trace: true,
            machine,
            runtime,
            reason,
            realm: Arc::default(),
            archives: Backlog::default(),
        })
    }

    /// `container` or `process`.
    pub fn runtime(&self) -> &'static str {
        self.runtime.name()
    }

    /// Why this runtime, in a few words.
    pub fn reason(&self) -> &str {
        &self.reason
    }

    /// Gets all that this release needs to start offline.
    pub async fn fetch(&self, version: &Version) -> Result<()> {
        let (setup, spec) = (self.setup(), ClusterSpec::of(version.clone()));
        setup.class_path(version).await?;
        if spec.metadata == Metadata::Kraft && !self.stock {
            setup.format(&spec, &[]).await?;
        }
        Ok(())
    }

    /// Makes the release's class-data archive now, which takes a start and about as long again. Without this, the
    /// archive is made when a run has processor time to spare.
    pub async fn warm_up(&self, version: &Version, metadata: Metadata) -> Result<()> {
        if !self.stock && Archive::of(&self.setup(), version, metadata).await?.file().is_none() {
            let setup = JvmSetup { archives: Backlog::awaited(), ..self.setup() };
            let spec = ClusterSpec { metadata, ..ClusterSpec::of(version.clone()) };
            self.start_in(&setup, &spec).await?.shut_down().await;
            setup.archives.finish().await;
        }
        Ok(())
    }

    /// Returns once a write and a coordinator look-up succeed. Dropping the future stops what it started.
    pub async fn start(&self, spec: &ClusterSpec) -> Result<Cluster> {
        self.start_in(&self.setup(), spec).await
    }

    async fn start_in(&self, setup: &JvmSetup, spec: &ClusterSpec) -> Result<Cluster> {
        recipe::check(spec)?;
        let mut attempt = 1;
        loop {
            match Cluster::start(setup.clone(), spec, self.trace).await {
                Err(error) if attempt < ATTEMPTS_AT_PORTS && lost_a_port(&error) => attempt += 1,
                result => return result,
            }
        }
    }

    /// Gets what these clusters need to start offline, apart from their releases.
    pub async fn fetch_for<'a>(&self, specs: impl IntoIterator<Item = &'a ClusterSpec>) -> Result<()> {
        if specs.into_iter().any(ClusterSpec::uses_kerberos) {
            realm::kdc_class_path(&self.machine).await?;
        }
        Ok(())
    }

    /// The passwords and tokens that were made for its clusters.
    pub fn secrets(&self) -> Vec<String> {
        self.realm.secrets()
    }

    fn setup(&self) -> JvmSetup {
        JvmSetup {
            machine: self.machine.clone(),
            runtime: self.runtime.clone(),
            stock: self.stock,
            realm: self.realm.clone(),
            archives: self.archives.clone(),
        }
    }
}

/// Another program took a port between our choosing it and its use.
fn lost_a_port(error: &anyhow::Error) -> bool {
    let text = format!("{error:#}").to_lowercase();
    text.contains("address already in use") || text.contains("port is already allocated")
}
