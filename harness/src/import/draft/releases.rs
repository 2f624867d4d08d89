//! Which of the versions that the pastes give for one thing is the one that fails.

use super::page::{Page, Warning};
use crate::import::facts::{PasteFacts, PasteLine, Release, Versioned, Weight};

#[derive(Clone)]
pub struct Mention {
    pub release: Release,
    pub weight: Weight,
    pub at: PasteLine,
}

impl std::fmt::Display for Release {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", if self.confluent { "cp-" } else { "" }, self.version)
    }
}

/// The weightiest first. "2.8" beside "2.8.2" is the same mention, unless it is where things work.
pub fn mentions(facts: &PasteFacts, subject: Versioned) -> Vec<Mention> {
    let mut all: Vec<Mention> = Vec::new();
    for ((_, weight), seen) in facts.versions.iter().rev().filter(|((of, _), _)| *of == subject) {
        for fact in seen.all() {
            let new = Mention { release: fact.value.clone(), weight: *weight, at: fact.at };
            let covers = |short: &Release, long: &Release| {
                short.confluent == long.confluent && long.version.starts_with(&short.version)
            };
            let is_same = |old: &&mut Mention| {
                old.release == new.release
                    || new.weight != Weight::Works
                        && (covers(&old.release, &new.release) || covers(&new.release, &old.release))
            };
            match all.iter_mut().find(is_same) {
                // A list of packages, or a log of the good run, does not say that it fails.
                Some(old) if new.weight == Weight::Works && old.weight < Weight::Fails => {
                    if has_another(facts, subject, &new.release) {
                        *old = new;
                    }
                }
                Some(old) if old.release != new.release && covers(&old.release, &new.release) => {
                    (old.release, old.at) = (new.release, new.at);
                }
                Some(_) => {}
                None => all.push(new),
            }
        }
    }
    all.sort_by_key(|mention| std::cmp::Reverse(mention.weight));
    all
}

/// Whether the pastes have any other version of it.
fn has_another(facts: &PasteFacts, subject: Versioned, release: &Release) -> bool {
    let mut all = facts.versions.iter().filter(|((of, _), _)| *of == subject).flat_map(|(_, seen)| seen.all());
    all.any(|fact| fact.value != *release)
}

/// Whether the pastes tell of one version that works and one that does not.
pub fn varies(mentions: &[Mention]) -> bool {
    mentions.len() > 1 && mentions.iter().any(|mention| mention.weight == Weight::Works)
}

/// The one that fails. `other_varies` says that it works only beside another version of the other side.
pub fn failing(page: &mut Page<'_>, what: &str, mentions: &[Mention], other_varies: bool) -> Option<Mention> {
    let first = mentions.first()?;
    let listed = |page: &Page<'_>, least: Weight| {
        let rivals = mentions.iter().filter(|mention| mention.weight >= least);
        page.each_with_place(rivals.map(|mention| (&mention.release, mention.at)))
    };
    match mentions.get(1).map(|second| second.weight) {
        None if first.weight == Weight::Works && other_varies => {}
        _ if first.weight == Weight::Works => {
            page.warn(Warning::Note, format!("{what} is given only where it works: {}.", listed(page, Weight::Works)));
            return None;
        }
        Some(second) if second == first.weight => {
            page.warn(Warning::Conflict, format!("{what} is {}, and nothing says which fails.", listed(page, second)));
            return None;
        }
        Some(second) if second >= Weight::Stated => {
            let all = listed(page, Weight::Stated);
            page.warn(Warning::Conflict, format!("{what} is {all}. The first is the better attested."));
        }
        _ => {}
    }
    Some(first.clone())
}
