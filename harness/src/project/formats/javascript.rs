//! The locks of npm, Yarn and pnpm.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::Package;
use crate::project::wrong;
use crate::spec::InputError;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Installed {
    name: Option<String>,
    version: String,
    /// `false` in some old locks.
    resolved: serde_json::Value,
    dependencies: BTreeMap<String, serde_json::Value>,
}

pub fn npm(file: &Path, text: &str) -> Result<Vec<Package>, InputError> {
    #[derive(Deserialize)]
    struct Lock {
        packages: Option<BTreeMap<String, Installed>>,
        #[serde(default)]
        dependencies: BTreeMap<String, Installed>,
    }
    let lock: Lock = serde_json::from_str(text).map_err(|cause| wrong(file, cause))?;
    let package = |name: &str, entry: &Installed| {
        let resolved =
            entry.resolved.as_str().filter(|address| address.starts_with("git") || address.starts_with("file:"));
        located(entry.name.as_deref().unwrap_or(name), resolved.unwrap_or(&entry.version))
    };
    if let Some(packages) = &lock.packages {
        let named = packages.iter().filter_map(|(path, entry)| Some((path.rsplit_once("node_modules/")?.1, entry)));
        return Ok(named.map(|(name, entry)| package(name, entry)).collect());
    }
    // Version 1 nests as the folders do.
    let (mut packages, mut open) = (Vec::new(), Vec::from_iter(lock.dependencies));
    while let Some((name, entry)) = open.pop() {
        packages.push(package(&name, &entry));
        for (name, nested) in entry.dependencies {
            open.push((name, serde_json::from_value(nested).map_err(|cause| wrong(file, cause))?));
        }
    }
    Ok(packages)
}

/// Yarn 1 writes `version "2.2.4"` under each heading, and later ones `version: 2.2.4`.
pub fn yarn(text: &str) -> Vec<Package> {
    let (mut packages, mut heading) = (Vec::<Package>::new(), None);
    for line in text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')) {
        let Some(field) = line.strip_prefix("  ") else {
            heading = split_at_version(line.split(',').next().unwrap_or_default().trim_matches(['"', ':', ' ']));
            continue;
        };
        let (Some((name, range)), Some((key, value))) = (heading, field.split_once(' ')) else { continue };
        let value = value.trim_matches(['"', ' ']);
        // An alias is `other@npm:kafkajs@^2`.
        let (name, range) = range.strip_prefix("npm:").and_then(split_at_version).unwrap_or((name, range));
        let from_registry = !range.trim_start_matches("npm:").contains([':', '/']);
        match key.trim_end_matches(':') {
            "version" if from_registry => packages.push(Package::release(name, value)),
            "version" => packages.push(Package::not_a_release(name)),
            "resolved" | "resolution" if !from_registry && value.contains(".git#") => {
                packages.pop_if(|package| package.name == name);
                packages.push(located(name, value.strip_prefix(&format!("{name}@")).unwrap_or(value)));
            }
            _ => {}
        }
    }
    packages
}

/// The keys under `packages`: `/name/1.0.0` in version 5, `/name@1.0.0` in 6 and `name@1.0.0` in 9.
pub fn pnpm(text: &str) -> Vec<Package> {
    let (mut packages, mut inside) = (Vec::new(), false);
    for line in text.lines().map(str::trim_end).filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if !line.starts_with(' ') {
            inside = line == "packages:";
        } else if let Some(key) = line.strip_prefix("  ").filter(|key| inside && !key.starts_with(' ')) {
            let key = key.trim_matches(['\'', '"', ':', '/']);
            // Peers follow in brackets, or in version 5 after an underscore.
            let key = key.split('(').next().unwrap_or_default();
            let by_slash = key.rsplit_once('/').filter(|(name, version)| {
                split_at_version(name).is_none() && version.starts_with(|c: char| c.is_ascii_digit())
            });
            if let Some((name, version)) = by_slash.or(split_at_version(key)) {
                packages.push(located(name, version.split('_').next().unwrap_or_default()));
            }
        }
    }
    packages
}

/// A scoped name starts with an at sign of its own.
fn split_at_version(text: &str) -> Option<(&str, &str)> {
    let (at, _) = text.match_indices('@').find(|(at, _)| *at > 0)?;
    Some((&text[..at], &text[at + 1..]))
}

fn located(name: &str, place: &str) -> Package {
    match place.split_once('#') {
        Some((url, commit)) if url.contains("://") => Package::git(name, url, commit.trim_start_matches("commit=")),
        _ if place.starts_with(|c: char| c.is_ascii_digit()) => Package::release(name, place),
        _ => Package::not_a_release(name),
    }
}
