//! Jars, resolved by Maven.

use std::path::PathBuf;

use anyhow::Result;

use crate::machine::Machine;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dependency {
    pub group: String,
    pub artifact: String,
    pub version: String,
    /// `group:artifact` of transitive dependencies to leave out.
    pub exclusions: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Jar {
    /// `group:artifact`.
    pub name: String,
    pub version: String,
    /// Inside the cache.
    pub path: PathBuf,
}

/// The run-time class path of these dependencies, cached under a name that starts with `label`.
pub async fn resolve(_machine: &Machine, _label: &str, _dependencies: &[Dependency]) -> Result<Vec<Jar>> {
    todo!()
}

/// The versions that the user's repositories list for an artifact.
pub async fn versions(_machine: &Machine, _group: &str, _artifact: &str) -> Result<Vec<String>> {
    todo!()
}
