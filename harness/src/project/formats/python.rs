//! pip's requirements files, and the locks of Poetry, uv and PDM.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::{Package, toml_packages};
use crate::project::{Tree, wrong_at};
use crate::spec::InputError;
use crate::supply::Source;

const MOST_INCLUDES: usize = 100;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

pub fn requirements(tree: &Tree, file: &Path, text: &str) -> Result<Vec<Package>, InputError> {
    let mut reader = Requirements { tree, required: Vec::new(), constraints: Vec::new(), includes: 0 };
    reader.read(file, text, false)?;
    let Requirements { mut required, mut constraints, .. } = reader;
    // A constraint alone installs nothing.
    constraints.retain(|constraint| required.iter().any(|package| package.name == constraint.name));
    required.append(&mut constraints);
    Ok(required)
}

struct Requirements<'a> {
    tree: &'a Tree,
    required: Vec<Package>,
    constraints: Vec<Package>,
    includes: usize,
}

impl Requirements<'_> {
    fn read(&mut self, file: &Path, text: &str, constrains: bool) -> Result<(), InputError> {
        static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^|\s)#.*"));
        static INCLUDE: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^(?:--?([rc])(?:equirement|onstraint)?)[\s=]*(.+)"));
        let mut joined = String::new();
        for (index, line) in text.lines().chain([""]).enumerate() {
            joined += COMMENT.replace(line, "").trim_end();
            if joined.ends_with('\\') {
                joined.pop();
                continue;
            }
            let line = std::mem::take(&mut joined);
            let Some(include) = INCLUDE.captures(line.trim()).filter(|_| !line.contains("--require-")) else {
                let list = if constrains { &mut self.constraints } else { &mut self.required };
                list.extend(requirement(line.trim()));
                continue;
            };
            if include[2].contains("://") {
                continue;
            }
            self.includes += 1;
            if self.includes > MOST_INCLUDES {
                return Err(wrong_at(file, index + 1, "the files include each other"));
            }
            let other = file.with_file_name(&include[2]);
            let missing = || wrong_at(file, index + 1, format!("there is no {}", other.display()));
            self.read(&other, &self.tree.read(&other)?.ok_or_else(missing)?, constrains || &include[1] == "c")?;
        }
        Ok(())
    }
}

fn requirement(line: &str) -> Option<Package> {
    static EGG: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:-e\s*|--editable[\s=]*)?(\S+)#egg=([\w.-]+)"));
    static NAMED: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\w[\w.-]*)\s*(?:\[.*?\])?\s*(.*?)\s*(?:;|\s--|$)"));
    static EXACT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^|[,(])\s*===?\s*v?([\w.+*]+)"));
    if let Some(egg) = EGG.captures(line) {
        return Some(from_address(&normal(&egg[2]), &egg[1]));
    }
    let named = NAMED.captures(line)?;
    let (name, wish) = (normal(&named[1]), &named[2]);
    if let Some(address) = wish.strip_prefix('@') {
        return Some(from_address(&name, address.trim()));
    }
    let Some(exact) = EXACT.captures(wish) else {
        return Some(Package { name, source: Err("is not pinned to one version: pin it with `==`".to_owned()) });
    };
    Some(match exact[1].strip_suffix(".*") {
        Some(prefix) => Package::release(&name, prefix),
        None => Package::release(&name, &whole(&exact[1])),
    })
}

/// To Python 2.5 is 2.5.0, and to kmatrix the newest 2.5.x.
fn whole(version: &str) -> String {
    version.to_owned() + &".0".repeat(2_usize.saturating_sub(version.matches('.').count()))
}

fn from_address(name: &str, address: &str) -> Package {
    match address.split('#').next().unwrap_or_default().rsplit_once('@') {
        _ if !address.starts_with("git+") => Package::not_a_release(name),
        // The at sign of `ssh://git@host/path` is not that of a revision.
        Some((url, rev)) if url.matches('/').count() > 2 => Package::git(name, url, rev),
        _ => Package::git(name, address, "HEAD"),
    }
}

fn normal(name: &str) -> String {
    name.to_lowercase().replace(['_', '.'], "-")
}

pub fn lock(file: &Path, text: &str) -> Result<Vec<Package>, InputError> {
    #[derive(Deserialize)]
    struct Locked {
        name: String,
        version: Option<String>,
        #[serde(flatten)]
        rest: toml::Table,
    }
    let package = |Locked { name, version, rest }| {
        let name = normal(&name);
        // PDM has these beside the name, and the others under `source`.
        let source = rest.get("source").and_then(toml::Value::as_table).unwrap_or(&rest);
        let text = |key| source.get(key).and_then(toml::Value::as_str);
        if let Some(url) = text("git").or(text("url").filter(|_| text("type") == Some("git"))) {
            let commit = text("resolved_reference").or(text("revision")).or(url.split_once('#').map(|(_, end)| end));
            return Package::git(&name, url, commit.unwrap_or("HEAD"));
        }
        let poetry_folder = text("url").filter(|_| text("type") == Some("directory"));
        if let Some(folder) = text("directory").or(text("editable")).or(poetry_folder) {
            return Package::path(&name, file, folder);
        }
        match version {
            Some(version) if text("type") == Some("legacy") || text("url").or(text("path")).is_none() => {
                Package::from(&name, Source::Release(whole(&version)))
            }
            _ => Package::not_a_release(&name),
        }
    };
    Ok(toml_packages(file, text)?.into_iter().map(package).collect())
}
