//! The client properties that Java and librdkafka know, from `harness/drivers/properties.yaml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use indexmap::{IndexMap, IndexSet};
use regex::Regex;
use serde::Deserialize;

use crate::base::yaml::{self, Node};
use crate::base::{InputError, Problem, suggest};
use crate::model::settings::{Properties, Role};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Catalogue {
    pub properties: IndexMap<String, Property>,
    pub harness: IndexSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Java,
    Librdkafka,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ValueKind {
    #[default]
    Text,
    Integer,
    Decimal,
    Boolean,
    /// Of `values`, or of class names.
    List,
}

/// The head of `properties.yaml` explains the fields.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub struct Property {
    pub role: Option<Role>,
    #[serde(rename = "type")]
    pub kind: ValueKind,
    pub only: Option<Family>,
    pub tuning: bool,
    pub values: Vec<String>,
    spellings: BTreeMap<String, String>,
    pattern: Option<String>,
    aliases: Vec<String>,
    alias_in_kib: Option<String>,
}

pub(super) static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    yaml::parse("properties.yaml", include_str!("../../drivers/properties.yaml"))
        .and_then(|root| root.to())
        .unwrap_or_else(|error| panic!("the embedded catalogue is broken: {error}"))
});

/// Addresses, ids, credentials and the application's own classes: the harness decides these.
pub fn is_harness_own(name: &str) -> bool {
    CATALOGUE.harness.contains(&name.to_ascii_lowercase())
}

/// The property that a role knows by this name or alias, with its main name.
pub fn find(name: &str, role: Role) -> Option<(&'static str, &'static Property)> {
    let name = name.to_ascii_lowercase();
    let has_role = |(_, property): &(&String, &Property)| property.role.is_none_or(|only| only == role);
    let by_alias = || {
        CATALOGUE
            .properties
            .iter()
            .filter(has_role)
            .find(|(_, property)| property.aliases().any(|alias| *alias == name))
    };
    let found = CATALOGUE.properties.get_key_value(&name).filter(has_role).or_else(by_alias);
    found.map(|(name, property)| (name.as_str(), property))
}

/// A setting by its main name, with its value in the one spelling that tables use. `None` where the role has no such property.
pub fn canonical(name: &str, value: &str, role: Role) -> Option<Result<(&'static str, String), Problem>> {
    let (main, property) = find(name, role)?;
    let factor =
        if property.alias_in_kib.as_ref().is_some_and(|alias| alias.eq_ignore_ascii_case(name)) { 1024 } else { 1 };
    let refused =
        |hint| Problem::new(format!("`{name}` cannot be `{}`", crate::model::settings::shown(name, value)), hint);
    Some(property.value(value.trim(), factor).map(|value| (main, value)).map_err(refused))
}

impl Property {
    pub fn aliases(&self) -> impl Iterator<Item = &String> {
        self.aliases.iter().chain(&self.alias_in_kib)
    }

    /// The error is a hint.
    fn value(&self, text: &str, factor: i64) -> Result<String, String> {
        match self.kind {
            ValueKind::Integer => {
                let number = text.replace('_', "").parse::<i64>().ok().filter(|number| *number >= -1);
                let number = number.and_then(|number| number.checked_mul(factor));
                number
                    .map(|number| number.to_string())
                    .ok_or_else(|| "it takes a whole number, with no unit".to_owned())
            }
            ValueKind::Decimal => {
                let number = text.parse::<f64>().ok().filter(|number| number.is_finite() && *number >= 0.0);
                number.map(|number| number.to_string()).ok_or_else(|| "it takes a number, with no unit".to_owned())
            }
            ValueKind::Boolean => match text.to_ascii_lowercase().as_str() {
                "true" | "yes" | "on" | "1" => Ok("true".to_owned()),
                "false" | "no" | "off" | "0" => Ok("false".to_owned()),
                _ => Err("it takes true or false".to_owned()),
            },
            ValueKind::Text if self.values.is_empty() => Ok(text.to_owned()),
            ValueKind::Text if self.fits_pattern(text) => Ok(text.to_owned()),
            ValueKind::Text => self.choice(text),
            ValueKind::List => {
                // Java's own dump of a config reads `[class a.B, class c.D]`.
                let items =
                    text.trim_matches(['[', ']']).split(',').map(|item| item.trim().trim_start_matches("class "));
                let foreign_class = |item: &str| item.contains('.') && !item.starts_with("org.apache.kafka.clients.");
                let item = |item: &str| if foreign_class(item) { Ok(item.to_owned()) } else { self.choice(item) };
                Ok(items.map(item).collect::<Result<Vec<_>, _>>()?.join(","))
            }
        }
    }

    fn fits_pattern(&self, text: &str) -> bool {
        self.pattern.as_ref().is_some_and(|pattern| Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(text)))
    }

    fn choice(&self, text: &str) -> Result<String, String> {
        let known = || self.values.iter().map(|value| (value, value)).chain(&self.spellings);
        let found = known().find(|(spelling, _)| spelling.eq_ignore_ascii_case(text));
        found.map(|(_, value)| value.clone()).ok_or_else(|| suggest(text, &self.values))
    }
}

/// Reads and checks a map of properties, for one role or for each that has them. Names stay as written.
pub fn read_properties(map: &Node, role: Option<Role>) -> Result<Properties, InputError> {
    let mut properties = Properties::new();
    let mut seen = BTreeMap::new();
    for (key, node) in map.entries() {
        let (name, value) = (key.text().unwrap_or_default(), node.to::<Vec<String>>()?.join(","));
        let mut known = is_harness_own(name);
        for role in Role::BOTH.into_iter().filter(|each| role.is_none_or(|role| role == *each)) {
            let Some(setting) = canonical(name, &value, role) else { continue };
            let (main, value) = setting.map_err(|problem| node.refuse(problem))?;
            if let Some((other, _)) = seen.insert((role, main), (name, value.clone())).filter(|(_, old)| *old != value)
            {
                let hint = "keep one, or give a library its own option under `native`";
                return Err(key.error(format!("`{name}` and `{other}` are one setting, with two values")).hint(hint));
            }
            known = true;
        }
        if !known {
            return Err(key.refuse(unknown(name)));
        }
        properties.insert(name.to_owned(), value);
    }
    Ok(properties)
}

fn unknown(name: &str) -> Problem {
    if let Some(role) = Role::BOTH.into_iter().find(|role| find(name, *role).is_some()) {
        return Problem::new(format!("only a {role} has `{name}`"), format!("move it to the {role}'s settings"));
    }
    let aliases = CATALOGUE.properties.values().flat_map(Property::aliases);
    let mut problem =
        Problem::unknown("property", name, CATALOGUE.properties.keys().chain(aliases).chain(&CATALOGUE.harness));
    if !problem.hint.ends_with('?') {
        problem.hint = "use Java's or librdkafka's name for it; a library's own options go under `native`".to_owned();
    }
    problem
}
