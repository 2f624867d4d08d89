//! Lays the scenario's settings over the user's, and those over the scenario's preferences.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Layers;
use super::catalogue::{self, canonical, is_harness_own};
use super::clash::clash;
use super::table::{self, Table, Translation};
use crate::model::settings::{Native, Properties, Resolved, Role, hide_in, shown};

/// What a driver has said against one of the library's options.
#[derive(Clone)]
pub(super) struct Lack {
    pub why: String,
    /// The client was created with it, but it has no effect.
    pub accepted: bool,
}

/// The settings of one client of `library`. A library that is not built in gets the properties as they are.
pub fn resolve(library: &str, role: Role, layers: &Layers<'_>) -> Resolved {
    resolve_without(library, role, layers, &BTreeMap::new())
}

/// The same for a release that lacks some of the options in its library's table.
pub(super) fn resolve_without(
    library: &str,
    role: Role,
    layers: &Layers<'_>,
    lacks: &BTreeMap<String, Lack>,
) -> Resolved {
    let mut work = Work {
        table: table::of(library),
        role,
        layers,
        lacks,
        spellings: BTreeMap::new(),
        resolved: Resolved::default(),
        also: Native::new(),
    };
    let config = layers.config;
    let own = if role == Role::Producer { &config.producer } else { &config.consumer };

    let scenario = work.canonical(layers.scenario, false);
    let mut user = work.canonical(&config.common, true);
    user.extend(work.canonical(own, true));
    work.fit_to_scenario(&mut user, &scenario);
    for (name, value) in &scenario {
        work.apply(name, value, true);
    }
    let mut in_force = scenario.clone();
    in_force.extend(work.pass_through(config.native.get(library), &scenario));
    for (name, value) in user {
        if work.gives_way(&name, &name, &value, &scenario) {
            if work.resolved.properties.get(&name) == Some(&value) {
                work.note_applied(&name);
            }
            continue;
        }
        match in_force.get(&name).filter(|other| **other != value) {
            Some(_) => work.overrode(&name, &value, "the library's own option under `native` wins"),
            None => {
                if work.apply(&name, &value, false) {
                    work.note_applied(&name);
                }
                in_force.insert(name, value);
            }
        }
    }
    for (name, value) in work.canonical(layers.preferred, false) {
        let value = work.table.and_then(|table| table.harmless(&name, &value, role)).unwrap_or(value);
        work.prefer(&name, &value, &in_force);
    }
    let Work { mut resolved, mut also, .. } = work;
    also.append(&mut resolved.native);
    Resolved { native: also, ..resolved }
}

/// Stronger settings are applied first, and an option keeps the first value that it gets.
struct Work<'a> {
    table: Option<&'static Table>,
    role: Role,
    layers: &'a Layers<'a>,
    lacks: &'a BTreeMap<String, Lack>,
    /// The user's name for each of their properties, by its main name.
    spellings: BTreeMap<String, String>,
    resolved: Resolved,
    also: Native,
}

impl Work<'_> {
    fn fill(&self, value: &str) -> String {
        value.replace("{member}", self.layers.member).replace("{cell}", self.layers.cell)
    }

    fn overrode(&mut self, name: &str, value: &str, why: &str) {
        self.resolved.overrides.push(format!("{name}={} is overridden: {why}.", shown(name, value)));
    }

    /// The value is left out, as it may be a secret or a private address.
    fn harness_overrode(&mut self, name: &str) {
        let sentence = format!("{name} is overridden: the harness sets addresses, ids, credentials and classes.");
        if !self.resolved.overrides.contains(&sentence) {
            self.resolved.overrides.push(sentence);
        }
    }

    /// This role's share of `properties`, by main names.
    fn canonical(&mut self, properties: &Properties, users: bool) -> Properties {
        let mut settings = Properties::new();
        for (name, written) in properties {
            if is_harness_own(name) {
                if users {
                    self.harness_overrode(name);
                }
                continue;
            }
            if let Some((main, _)) = catalogue::find(name, self.role).filter(|_| users) {
                self.spellings.insert(main.to_owned(), name.clone());
            }
            match canonical(name, &self.fill(written), self.role) {
                Some(Ok((name @ "transactional.id", id))) if !written.contains("{cell}") => {
                    settings.insert(name.to_owned(), format!("{}-{id}", self.layers.cell));
                }
                Some(Ok((name @ "group.instance.id", id))) if users && !written.contains("{member}") => {
                    self.overrode(name, &id, "each member needs an id of its own, so its name is added");
                    settings.insert(name.to_owned(), format!("{id}-{}", self.layers.member));
                }
                Some(Ok((name, value))) => {
                    settings.insert(name.to_owned(), value);
                }
                None if Role::BOTH.iter().any(|role| catalogue::find(name, *role).is_some()) => {}
                // Files are checked as they are read, so this was built in code.
                Some(Err(_)) | None => self.resolved.inexpressible.push(format!("{name}={}", shown(name, written))),
            }
        }
        settings
    }

    /// A transactional producer cannot send outside a transaction, so only a scenario that has them can use one.
    fn fit_to_scenario(&mut self, user: &mut Properties, scenario: &Properties) {
        const ID: &str = "transactional.id";
        if let Some(id) = user.remove(ID) {
            let why = if scenario.contains_key(ID) {
                "the scenario sets its own"
            } else {
                "this producer writes no transactions"
            };
            self.overrode(ID, &id, why);
        }
    }

    /// Whether a user's setting of the property `name`, `written` so, must give way to the scenario's.
    fn gives_way(&mut self, written: &str, name: &str, value: &str, scenario: &Properties) -> bool {
        let winner = scenario.iter().find(|(other, other_value)| {
            if *other == name { *other_value != value } else { clash((name, value), (other, other_value)) }
        });
        if let Some((other, other_value)) = winner {
            self.overrode(written, value, &format!("the scenario needs {other}={}", shown(other, other_value)));
        }
        winner.is_some() || scenario.contains_key(name)
    }

    /// Applies the library's own options, and returns those that stand for a property as that property.
    fn pass_through(&mut self, native: Option<&Native>, scenario: &Properties) -> Properties {
        let mut meanings = Properties::new();
        for (option, value) in self.options_of_role(native) {
            let value = match value {
                Value::String(text) => self.fill(&text).into(),
                other => other,
            };
            if is_harness_own(&option.replace('_', ".")) {
                self.harness_overrode(&option);
                continue;
            }
            let mut tuning = false;
            if let Some((name, meant)) = self.table.and_then(|table| table.meaning(&option, &value, self.role)) {
                tuning = self.is_tuning(name);
                if self.gives_way(&option, name, &meant, scenario) {
                    continue;
                }
                meanings.insert(name.to_owned(), meant);
            }
            let value = self.table.map_or(value.clone(), |table| table.finish(value));
            self.apply_option(option, value, tuning);
        }
        meanings
    }

    fn apply_option(&mut self, option: String, value: Value, tuning: bool) {
        let mut visible = value.clone();
        hide_in(&option, &mut visible);
        let visible = table::text(&visible);
        if self.resolved.native.get(&option).is_some_and(|other| *other != value) {
            return self.overrode(&option, &visible, "the scenario needs another value");
        }
        let lack = self.lacks.get(&option);
        match lack {
            // The user wrote this very name, so their application starts only if the library overlooks it.
            Some(lack) => {
                let runs = lack.accepted || (tuning && self.table.is_some_and(|table| table.ignores_unknown));
                self.leave_out(&option, &visible, lack.clone(), runs);
            }
            None => self.resolved.applied.push(option.clone()),
        }
        if lack.is_none_or(|lack| lack.accepted) {
            self.resolved.native.insert(option, value);
        }
    }

    /// Leaves out what is under the other role's key, and what the table knows as the other role's alone.
    fn options_of_role(&self, native: Option<&Native>) -> Native {
        let (mut options, mut own) = (Native::new(), Native::new());
        for (option, value) in native.into_iter().flatten() {
            let known = |role| self.table.is_some_and(|table| table.meaning(option, value, role).is_some());
            match (Role::BOTH.into_iter().find(|role| role.to_string() == *option), value) {
                (Some(role), Value::Object(fields)) if role == self.role => own.extend(fields.clone()),
                (Some(_), Value::Object(_)) => {}
                _ if !known(self.role) && Role::BOTH.into_iter().any(known) => {}
                _ => drop(options.insert(option.clone(), value.clone())),
            }
        }
        options.append(&mut own);
        options
    }

    fn translate(&self, name: &str, value: &str) -> Option<Translation> {
        match self.table {
            Some(table) => table.translate(name, value, self.role),
            None => Some(Translation { options: Native::from([(name.to_owned(), value.into())]), also: Native::new() }),
        }
    }

    fn is_tuning(&self, name: &str) -> bool {
        catalogue::find(name, self.role).is_some_and(|(_, property)| property.tuning)
    }

    /// Whether the property was applied. The scenario depends on a `needed` one.
    fn apply(&mut self, name: &str, value: &str, needed: bool) -> bool {
        let tuning = self.is_tuning(name);
        let Some(translation) = self.translate(name, value) else {
            let lack = Lack { why: "the library has no option that takes it".to_owned(), accepted: false };
            self.leave_out(name, shown(name, value), lack, tuning);
            return false;
        };
        if self.is_shut_out(&translation) {
            self.overrode(name, value, "the library has one option for it and for another setting");
            return false;
        }
        let Some(lack) = translation.options.keys().find_map(|option| self.lacks.get(option)) else {
            self.add(name, value, translation);
            return true;
        };
        self.leave_out(name, shown(name, value), lack.clone(), tuning && (lack.accepted || !needed));
        if lack.accepted {
            self.give(translation);
        }
        false
    }

    fn note_applied(&mut self, name: &str) {
        self.resolved.applied.extend(self.spellings.get(name).cloned());
    }

    /// Records a setting that does not reach the library. Unless the client `runs` without it, the cell is unsupported.
    fn leave_out(&mut self, name: &str, value: &str, Lack { mut why, accepted }: Lack, runs: bool) {
        if let Some(spelling) = self.spellings.get(name).filter(|spelling| *spelling != name) {
            why += &format!(" (written as {spelling})");
        }
        let entry = format!("{name}={value}");
        if self.resolved.reasons.insert(entry.clone(), why).is_some() {
            return;
        }
        if runs && accepted {
            self.resolved.ignored.push(entry.clone());
        }
        if runs { self.resolved.not_applied.push(entry) } else { self.resolved.inexpressible.push(entry) }
    }

    fn is_shut_out(&self, translation: &Translation) -> bool {
        let taken = |(option, value)| self.resolved.native.get(option).is_some_and(|other| other != value);
        !translation.options.is_empty() && translation.options.iter().all(taken)
    }

    fn prefer(&mut self, name: &str, value: &str, in_force: &Properties) {
        let clashes =
            in_force.iter().any(|(other, other_value)| other == name || clash((name, value), (other, other_value)));
        let free = |option: &String| {
            !(self.resolved.native.contains_key(option)
                || self.also.contains_key(option)
                || self.lacks.contains_key(option))
        };
        if let Some(translation) =
            self.translate(name, value).filter(|found| !clashes && found.options.keys().all(free))
        {
            self.add(name, value, translation);
        }
    }

    fn add(&mut self, name: &str, value: &str, translation: Translation) {
        self.resolved.properties.insert(name.to_owned(), value.to_owned());
        self.give(translation);
    }

    fn give(&mut self, translation: Translation) {
        for (option, value) in translation.options {
            self.resolved.native.entry(option).or_insert(value);
        }
        for (option, value) in translation.also {
            self.also.entry(option).or_insert(value);
        }
    }
}
