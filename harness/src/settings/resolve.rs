//! Lays the scenario's settings over the user's, and those over the scenario's preferences.

use serde_json::Value;

use super::catalogue::{self, canonical, is_harness_own};
use super::clash::clash;
use super::secrets::shown;
use super::table::{self, Table, Translation};
use super::{Layers, Native, Properties, Resolved, Role};

/// The settings of one client of `library`. A library that is not built in gets the properties as they are.
pub fn resolve(library: &str, role: Role, layers: &Layers<'_>) -> Resolved {
    let mut work = Work { table: table::of(library), role, layers, resolved: Resolved::default(), also: Native::new() };
    let config = layers.config;
    let own = if role == Role::Producer { &config.producer } else { &config.consumer };

    let scenario = work.canonical(layers.scenario, false);
    let mut user = work.canonical(&config.common, true);
    user.extend(work.canonical(own, true));
    work.fit_to_scenario(&mut user, &scenario);
    for (name, value) in &scenario {
        work.apply(name, value);
    }
    let mut in_force = scenario.clone();
    in_force.extend(work.pass_through(config.native.get(library), &scenario));
    for (name, value) in user {
        if work.gives_way(&name, &name, &value, &scenario) {
            continue;
        }
        match in_force.get(&name).filter(|other| **other != value) {
            Some(_) => work.overrode(&name, &value, "the library's own option under `native` wins"),
            None => {
                work.apply(&name, &value);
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

/// Takes out the tuning whose option a version of the library has refused, in these words, unless it is `needed`.
pub fn without_refused_tuning(
    library: &str,
    role: Role,
    resolved: &Resolved,
    refusal: &str,
    needed: impl Fn(&str) -> bool,
) -> Option<Resolved> {
    let table = table::of(library)?;
    let is_named = |option: &String| refusal.split([' ', '`', '"', '\'']).any(|word| word == option);
    resolved.properties.iter().find_map(|(name, value)| {
        catalogue::find(name, role).filter(|(_, property)| property.tuning && !needed(name))?;
        let options = table.translate(name, value, role)?.options;
        options.keys().find(|option| is_named(option))?;
        let mut rest = resolved.clone();
        rest.properties.remove(name);
        rest.native.retain(|option, _| !options.contains_key(option));
        rest.not_applied.push(format!("{name}={}", shown(name, value)));
        Some(rest)
    })
}

/// Stronger settings are applied first, and an option keeps the first value that it gets.
struct Work<'a> {
    table: Option<&'static Table>,
    role: Role,
    layers: &'a Layers<'a>,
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
            if let Some((name, meant)) = self.table.and_then(|table| table.meaning(&option, &value, self.role)) {
                if self.gives_way(&option, name, &meant, scenario) {
                    continue;
                }
                meanings.insert(name.to_owned(), meant);
            }
            let value = self.table.map_or(value.clone(), |table| table.finish(value));
            self.resolved.native.entry(option).or_insert(value);
        }
        meanings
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

    fn apply(&mut self, name: &str, value: &str) {
        let tuning = catalogue::find(name, self.role).is_some_and(|(_, property)| property.tuning);
        let setting = format!("{name}={}", shown(name, value));
        match self.translate(name, value) {
            Some(translation) if self.is_shut_out(&translation) => {
                self.overrode(name, value, "the library has one option for it and for another setting");
            }
            Some(translation) => self.add(name, value, translation),
            None if tuning => self.resolved.not_applied.push(setting),
            None => self.resolved.inexpressible.push(setting),
        }
    }

    fn is_shut_out(&self, translation: &Translation) -> bool {
        let taken = |(option, value)| self.resolved.native.get(option).is_some_and(|other| other != value);
        !translation.options.is_empty() && translation.options.iter().all(taken)
    }

    fn prefer(&mut self, name: &str, value: &str, in_force: &Properties) {
        let clashes =
            in_force.iter().any(|(other, other_value)| other == name || clash((name, value), (other, other_value)));
        let free = |option: &String| !self.resolved.native.contains_key(option) && !self.also.contains_key(option);
        if let Some(translation) =
            self.translate(name, value).filter(|found| !clashes && found.options.keys().all(free))
        {
            self.add(name, value, translation);
        }
    }

    fn add(&mut self, name: &str, value: &str, translation: Translation) {
        self.resolved.properties.insert(name.to_owned(), value.to_owned());
        for (option, value) in translation.options {
            self.resolved.native.entry(option).or_insert(value);
        }
        for (option, value) in translation.also {
            self.also.entry(option).or_insert(value);
        }
    }
}
