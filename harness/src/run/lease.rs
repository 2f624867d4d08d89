//! A running cluster and its share of the memory budget, with what the run has learned of it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use tokio_util::task::TaskTracker;

use super::Runner;
use crate::base::Version;
use crate::cluster::{Cluster, ClusterSpec, READY_TOPIC};
use crate::model::kafka::Feature;
use crate::model::kafka::trace::ApiVersions;
use crate::model::report::ClusterReport;
use crate::plan::{ClusterPlan, upgrades};

pub struct ClusterLease {
    pub cluster: Arc<Cluster>,
    pub spec: ClusterSpec,
    pub api_versions: ApiVersions,
    /// Clients of finished cells that are still closing, and need the brokers for it.
    pub closing: TaskTracker,
    /// The clients, with their configs and modes, that have shaken hands with the broker's own TLS stack.
    pub met_tls: Mutex<HashSet<String>>,
    lacking: tokio::sync::Mutex<BTreeMap<Feature, bool>>,
    memory: Share,
}

/// A part of the run's memory budget.
struct Share(Arc<Runner>, u32);

impl Drop for Share {
    fn drop(&mut self) {
        self.0.nodes.add_permits(self.1 as usize);
    }
}

/// The releases that a cluster will run.
pub fn releases_of(plan: &ClusterPlan) -> Vec<Version> {
    std::iter::once(plan.spec.version.clone()).chain(upgrade_targets(plan).flatten()).collect()
}

/// Why the cluster cannot be upgraded as one of its cells asks. Such a cluster need not start.
pub fn impossible_upgrade(plan: &ClusterPlan) -> Option<String> {
    let why = upgrade_targets(plan).find_map(Result::err)?;
    Some(format!("This cluster of Kafka {} cannot be upgraded: {why}.", plan.spec.version))
}

fn upgrade_targets(plan: &ClusterPlan) -> impl Iterator<Item = Result<Version, String>> {
    let variants = plan.cells.iter().flat_map(|cell| &cell.scenario.variants);
    variants.flat_map(|variant| upgrades::wishes(&variant.script)).map(|to| upgrades::target(&plan.spec, to))
}

impl ClusterLease {
    pub async fn start(runner: &Arc<Runner>, plan: &ClusterPlan) -> Result<Self> {
        let spec = plan.spec.clone();
        let fetch = async {
            for version in releases_of(plan) {
                runner.fetch_broker(&version).await?;
            }
            Ok(())
        };
        tokio::pin!(fetch);
        // A cached release is there at once, and is not worth a line.
        match tokio::time::timeout(std::time::Duration::from_secs(1), &mut fetch).await {
            Ok(fetched) => fetched?,
            Err(_) => runner.prepare(&format!("Kafka {}", spec.version), fetch).await?,
        }

        let nodes = usize::from(spec.nodes).min(runner.options.node_budget()) as u32;
        runner.nodes.acquire_many(nodes).await?.forget();
        let memory = Share(runner.clone(), nodes);
        let _turn = runner.starts.enter().await;
        let started = runner.prepare(&format!("cluster {}", plan.name), runner.launcher.start(&spec)).await;
        let cluster = Arc::new(started.with_context(|| format!("Kafka {} did not start", spec.version))?);
        let api_versions = cluster.observer().api_versions().await?;
        Ok(Self {
            cluster,
            spec,
            api_versions,
            closing: TaskTracker::new(),
            met_tls: Mutex::default(),
            lacking: Default::default(),
            memory,
        })
    }

    /// Which of these features the cluster lacks. Each is probed once.
    pub async fn lacks(&self, features: impl IntoIterator<Item = Feature>) -> Result<BTreeSet<Feature>> {
        let features: BTreeSet<_> = features.into_iter().collect();
        if features.is_empty() {
            return Ok(features);
        }
        let mut known = self.lacking.lock().await;
        let unknown: BTreeSet<_> = features.iter().copied().filter(|feature| !known.contains_key(feature)).collect();
        if !unknown.is_empty() {
            // The write that proved the cluster ready shows its message format.
            let lacking = self.cluster.observer().lacks(&unknown, READY_TOPIC).await?;
            known.extend(unknown.into_iter().map(|feature| (feature, lacking.contains(&feature))));
        }
        Ok(features.into_iter().filter(|feature| known[feature]).collect())
    }

    pub async fn close(&self, plan: &ClusterPlan) -> ClusterReport {
        self.closing.close();
        self.closing.wait().await;
        let facts = self.cluster.facts().await;
        if !self.memory.0.options.hold {
            self.cluster.shut_down().await;
        }
        ClusterReport { facts, api_versions: self.api_versions.clone(), ..planned(plan) }
    }
}

/// What is known of a cluster before it starts.
pub fn planned(plan: &ClusterPlan) -> ClusterReport {
    ClusterReport {
        name: plan.name.clone(),
        version: plan.spec.version.to_string(),
        stands_in_for: plan.cells.first().and_then(|cell| cell.broker.stands_in_for.clone()),
        nodes: plan.spec.nodes,
        metadata: format!("{:?}", plan.spec.metadata).to_lowercase(),
        properties: crate::model::settings::hide_secrets(&plan.spec.properties),
        ..ClusterReport::default()
    }
}
