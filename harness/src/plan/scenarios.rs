//! The entries under `scenarios`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;

use super::files::built_in;
use super::files::matrix::{ScenarioItem, check_name};
use super::files::template::Template;
use super::select::Pattern;
use super::{Client, ScenarioUse, clients};
use crate::base::yaml::{Node, WordOr};
use crate::base::{InputError, Problem};
use crate::model::scenario::Scenario;

/// What runs where a matrix names no scenario.
pub fn core() -> Result<Vec<ScenarioUse>, InputError> {
    Ok(built_in::in_suites(&["core"])?.into_iter().map(ScenarioUse::from).collect())
}

/// Each of `roles` must be a role in one of the scenarios.
pub fn check_roles<'a>(
    roles: impl IntoIterator<Item = &'a String>,
    map: &Node,
    uses: impl IntoIterator<Item = &'a ScenarioUse>,
) -> Result<(), InputError> {
    let known: Vec<_> = uses.into_iter().flat_map(|used| roles_of(&used.scenario)).collect();
    match roles.into_iter().find(|role| !known.contains(role)) {
        Some(role) => Err(map
            .key(role)
            .error(format!("no scenario here has a role `{role}`"))
            .hint(crate::base::suggest(role, known))),
        None => Ok(()),
    }
}

pub fn roles_of(scenario: &Scenario) -> std::collections::BTreeSet<&String> {
    scenario.variants.iter().flat_map(|variant| &variant.script.roles).collect()
}

/// Finds the scenarios of one matrix, and fills each in only once where nothing of it is changed.
pub struct Shelf<'a> {
    dir: &'a Path,
    clients: &'a [Arc<Client>],
    unchanged: HashMap<String, Vec<ScenarioUse>>,
}

impl<'a> Shelf<'a> {
    pub fn new(dir: &'a Path, clients: &'a [Arc<Client>]) -> Self {
        Self { dir, clients, unchanged: HashMap::new() }
    }

    /// A bare word may also name one of `outer`, the matrix's own.
    pub fn read(
        &mut self,
        items: &[WordOr<ScenarioItem>],
        list: &Node,
        outer: &[ScenarioUse],
    ) -> Result<Vec<ScenarioUse>, InputError> {
        // Each with the line that names it alone. That one takes the place of a suite's.
        let mut by_name: IndexMap<String, (ScenarioUse, Option<usize>)> = IndexMap::new();
        for (WordOr(item), node) in items.iter().zip(list.items()) {
            let uses = match outer.iter().find(|used| node.is_word(&used.scenario.name)) {
                Some(used) => vec![used.clone()],
                None => self.uses(item, node)?,
            };
            let alone = Some(node.place.line).filter(|_| uses.len() == 1);
            for used in uses {
                let name = used.scenario.name.clone();
                let first = by_name.entry(name.to_lowercase()).or_insert((used.clone(), alone));
                match (first.1, alone) {
                    (None, Some(_)) => *first = (used, alone),
                    (Some(_), None) => {}
                    _ if is_same(&first.0.scenario, &used.scenario) && first.0.roles == used.roles => {}
                    _ => {
                        let what = format!("another scenario in this list is also called `{name}`");
                        return Err(node
                            .error(what)
                            .hint("write it as `{ use: ..., name: ... }`, with a name of its own"));
                    }
                }
            }
        }
        Ok(by_name.into_values().map(|(used, _)| used).collect())
    }

    fn uses(&mut self, item: &ScenarioItem, node: &Node) -> Result<Vec<ScenarioUse>, InputError> {
        let is_bare = node.text().is_some();
        if let Some(uses) = self.unchanged.get(&item.uses).filter(|_| is_bare) {
            return Ok(uses.clone());
        }
        let templates = self.templates(&item.uses, node.at("use"))?;
        if let Some(name) = &item.name {
            check_name(name, node.at("name"))?;
            if templates.len() > 1 {
                let what = format!("`{}` means {} scenarios, which cannot share a name", item.uses, templates.len());
                return Err(node.at("name").error(what).hint("use one scenario here"));
            }
        }
        let roles = clients::players(&item.roles, node.at("roles"), self.clients)?;
        let fill = |template: &Template| {
            let mut scenario = template.fill(node.get("with"))?;
            scenario.name = item.name.clone().unwrap_or(scenario.name);
            Ok(ScenarioUse { scenario: Arc::new(scenario), roles: roles.clone() })
        };
        let uses = templates.iter().map(fill).collect::<Result<Vec<_>, InputError>>()?;
        check_roles(roles.keys(), node.at("roles"), &uses)?;
        if is_bare {
            self.unchanged.insert(item.uses.clone(), uses.clone());
        }
        Ok(uses)
    }

    fn templates(&self, word: &str, node: &Node) -> Result<Vec<Template>, InputError> {
        let lower = word.to_lowercase();
        if word.contains('/') || lower.ends_with(".yaml") || lower.ends_with(".yml") {
            return self.files(word, node)?.iter().map(|file| Template::read(file)).collect();
        }
        let pattern = Pattern::new(word);
        let built_ins = built_in::templates()?.iter();
        let found: Vec<_> = built_ins.filter(|each| pattern.is_scenario(&each.name, &each.suites)).cloned().collect();
        if found.is_empty() {
            return Err(node.refuse(Problem::unknown("scenario", word, built_in::words()?)));
        }
        Ok(found)
    }

    /// The last part of the path may be a glob.
    fn files(&self, word: &str, node: &Node) -> Result<Vec<PathBuf>, InputError> {
        let path: PathBuf = self.dir.join(word).components().collect();
        if path.is_file() {
            return Ok(vec![path]);
        }
        let pattern = Pattern::new(&path.file_name().unwrap_or_default().to_string_lossy());
        let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten().filter(|entry| entry.path().is_file());
        let mut files: Vec<_> = entries
            .filter(|entry| pattern.is(&entry.file_name().to_string_lossy()))
            .map(|entry| entry.path())
            .collect();
        files.sort();
        if files.is_empty() {
            let hint = format!("a path is relative to the matrix, so this one is {}", path.display());
            return Err(node.error(format!("there is no scenario file `{word}`")).hint(hint));
        }
        Ok(files)
    }
}

pub fn is_same(a: &Scenario, b: &Scenario) -> bool {
    let same_variants = a.variants.iter().map(|each| &each.label).eq(b.variants.iter().map(|each| &each.label));
    a.source == b.source && a.params == b.params && same_variants
}
