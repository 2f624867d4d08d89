//! go.mod, which since Go 1.17 also lists what is needed indirectly.

use std::path::Path;

use super::{Format, Package};
use crate::project::wrong_at;
use crate::spec::InputError;

struct Replacement<'a> {
    module: &'a str,
    /// Where set, only this version is replaced.
    version: Option<&'a str>,
    with: Package,
}

pub fn packages(file: &Path, text: &str) -> Result<Vec<Package>, InputError> {
    let (mut required, mut replacements, mut block) = (Vec::new(), Vec::new(), None);
    for (index, line) in text.lines().enumerate() {
        let code = line.split("//").next().unwrap_or_default().trim();
        if let Some(verb) = code.strip_suffix('(') {
            block = Some(verb.trim());
            continue;
        }
        let words = code.split_whitespace().map(|word| word.trim_matches(['"', '`']));
        match block.into_iter().chain(words).collect::<Vec<_>>()[..] {
            _ if code.is_empty() => {}
            [_, ")"] => block = None,
            [_, "()"] => {}
            ["require", module, version] => required.push((module, version)),
            ["replace", module, "=>", ref target @ ..] => {
                replacements.push(Replacement { module, version: None, with: replaced(file, module, target) });
            }
            ["replace", module, version, "=>", ref target @ ..] => {
                // One that names the version wins, wherever it stands.
                let with = replaced(file, module, target);
                replacements.insert(0, Replacement { module, version: Some(version), with });
            }
            [verb @ ("require" | "replace"), ..] => {
                return Err(wrong_at(file, index + 1, format!("`{code}` is not a whole `{verb}` directive")));
            }
            _ => {}
        }
    }
    let resolve = |(module, version)| {
        let applies = |rule: &&Replacement| rule.module == module && rule.version.is_none_or(|only| only == version);
        replacements.iter().find(applies).map_or_else(|| Package::release(module, version), |rule| rule.with.clone())
    };
    Ok(required.into_iter().map(resolve).collect())
}

fn replaced(file: &Path, module: &str, target: &[&str]) -> Package {
    let library = |module| Format::GoMod.clients().iter().find(|client| client.package == module).map(|c| c.library);
    match *target {
        [folder] => Package::path(module, file, folder),
        [other, version] if library(other) == library(module) => Package::release(module, version),
        // A fork. Its version is a tag, or ends in a commit: v0.0.0-20200101000000-0123456789ab.
        [fork, version] => {
            let version = version.trim_end_matches("+incompatible");
            let commit = version.rsplit('-').next().filter(|end| end.len() == 12 && hex::decode(end).is_ok());
            Package::git(module, &format!("https://{fork}"), commit.unwrap_or(version))
        }
        _ => Package::not_a_release(module),
    }
}
