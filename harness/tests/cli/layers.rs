//! The layout of `harness/src`: imports go down the layers that docs/architecture.md shows, and type names are unique.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use regex::Regex;

/// Modules that hold only data and functions.
const PURE: [&str; 2] = ["model", "judge"];

/// A file's path under `harness/src`, and its code without comments.
type Source = (String, String);

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn sources(folder: &Path) -> Vec<Source> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: std::path::PathBuf| match path.extension() {
        None => sources(&path),
        Some(extension) if extension == "rs" => {
            let text = fs::read_to_string(&path).unwrap();
            let code: Vec<_> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
            vec![(path.strip_prefix(root().join("harness/src")).unwrap().display().to_string(), code.join("\n"))]
        }
        Some(_) => Vec::new(),
    };
    entries.flat_map(read).filter(|(path, _)| !["lib.rs", "main.rs"].contains(&path.as_str())).collect()
}

/// Each module's layer, from the rows such as "| 3 | `machine` | ..." of the manual.
fn layers() -> BTreeMap<String, u32> {
    let manual = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let row = Regex::new(r"(?m)^\| (\d+) \| `(\w+)` \|").unwrap();
    row.captures_iter(&manual).map(|row| (row[2].to_owned(), row[1].parse().unwrap())).collect()
}

fn violations((path, code): &Source) -> Vec<String> {
    let layers = layers();
    let own = path.split(['/', '.']).next().unwrap();
    let Some(layer) = layers.get(own) else {
        return vec![format!("{path}: docs/architecture.md has no row for `{own}`")];
    };
    let named = Regex::new(r"\bcrate::(\w+|\{)").unwrap();
    let named = named.captures_iter(code).map(|found| found[1].to_owned());
    let mut found: Vec<_> = named
        .filter(|other| other != own && layers.get(other).is_none_or(|other| other >= layer))
        .map(|other| format!("{path}: `crate::{other}` is not a module below `{own}`"))
        .collect();

    let depth = path.trim_end_matches("/mod.rs").split('/').count();
    let (outside_tests, tests) = code.split_once("\nmod tests {").unwrap_or((code, ""));
    if outside_tests.contains(&"super::".repeat(depth)) || tests.contains(&"super::".repeat(depth + 1)) {
        found.push(format!("{path}: a `super::` path leaves `{own}`"));
    }
    let io = Regex::new(r"\btokio\b|\bstd::(\{[^}]*)?\b(fs|process|net|env)\b").unwrap();
    if let Some(name) = io.find(code).filter(|_| PURE.contains(&own)) {
        found.push(format!("{path}: `{own}` does no I/O, but names `{}`", name.as_str()));
    }
    found
}

fn namesakes(sources: &[Source]) -> Vec<String> {
    let public = Regex::new(r"(?m)^pub(?:\(.*?\))? (?:struct|enum|trait|type) (\w+)").unwrap();
    let mut files = BTreeMap::<_, Vec<_>>::new();
    for (path, code) in sources {
        public.captures_iter(code).for_each(|found| files.entry(found[1].to_owned()).or_default().push(path));
    }
    files.into_iter().filter(|(_, files)| files.len() > 1).map(|(name, files)| format!("{name}: {files:?}")).collect()
}

#[test]
fn imports_go_down_the_layers() {
    let sources = sources(&root().join("harness/src"));
    assert_eq!(sources.iter().flat_map(violations).collect::<Vec<_>>(), [""; 0]);
    for module in layers().keys() {
        assert!(sources.iter().any(|(path, _)| path.starts_with(&format!("{module}/"))), "there is no `{module}`");
    }
}

#[test]
fn no_two_public_types_share_a_name() {
    assert_eq!(namesakes(&sources(&root().join("harness/src"))), [""; 0]);
}

#[test]
fn each_planted_fault_of_the_layout_is_found() {
    for (path, code, faults) in [
        ("report/a.rs", "use crate::model::Verdict; use crate::report::b; use super::c;", 0),
        ("report/a.rs", "use crate::run::Runner;", 1),
        ("report/a.rs", "fn f() { crate::wire::g() }", 1),
        ("report/a.rs", "use crate::{base, run};", 1),
        ("report/a.rs", "use super::super::run;", 1),
        ("report/mod.rs", "use super::run;", 1),
        ("judge/a.rs", "use std::{fmt, fs};", 1),
        ("model/a.rs", "async fn f() { tokio::spawn(g()); }", 1),
        ("unlisted.rs", "", 1),
    ] {
        assert_eq!(violations(&(path.into(), code.into())).len(), faults, "{path}: {code}");
    }
    let twice = [("a.rs".into(), "pub struct Log;".into()), ("b.rs".into(), "pub(super) enum Log {}".into())];
    assert_eq!(namesakes(&twice).len(), 1);
}
