//! Cargo.lock.

use std::path::Path;

use serde::Deserialize;

use super::{Package, toml_packages};
use crate::base::InputError;
use crate::project::text;

#[derive(Deserialize)]
pub struct LockedCrate {
    pub name: String,
    pub version: String,
    /// Absent for a crate in a folder.
    source: Option<String>,
    /// Each `name`, or `name version` where the lock has several.
    #[serde(default)]
    dependencies: Vec<String>,
}

pub fn locked_crates(file: &Path, text: &str) -> Result<Vec<LockedCrate>, InputError> {
    toml_packages(file, text)
}

pub fn packages(file: &Path, text: &str) -> Result<Vec<Package>, InputError> {
    let crates = locked_crates(file, text)?;
    let own = crates.iter().filter(|each| each.source.is_none());
    let direct: Vec<Vec<_>> = own.flat_map(|each| &each.dependencies).map(|line| line.split(' ').collect()).collect();
    let manifest = text::toml(&file.with_file_name("Cargo.toml")).map(toml::Value::Table);
    let package = |LockedCrate { name, version, source, .. }: &LockedCrate| {
        let package = match source.as_deref().map(|source| source.split_once('#')) {
            None => match manifest.as_ref().and_then(|manifest| folder_of(name, manifest)) {
                Some(folder) => Package::path(name, file, folder),
                None => Package::not_a_release(name, ""),
            },
            Some(Some((url, commit))) if url.starts_with("git+") => Package::git(name, url, commit),
            // rdkafka-sys names its librdkafka after a plus, which is no part of what Cargo is asked for.
            Some(_) => Package::release(name, version.split('+').next().unwrap_or_default()),
        };
        let names_it = |words: &Vec<&str>| words[0] == name && words.get(1).is_none_or(|only| only == version);
        Package { indirect: !direct.iter().any(names_it), ..package }
    };
    Ok(crates.iter().map(package).collect())
}

/// The lock does not say where a local crate is. The manifest does, under `dependencies` or `patch`.
fn folder_of<'a>(name: &str, table: &'a toml::Value) -> Option<&'a str> {
    let here = table.get(name).and_then(|dependency| dependency.get("path")?.as_str());
    here.or_else(|| table.as_table()?.values().find_map(|inner| folder_of(name, inner)))
}
