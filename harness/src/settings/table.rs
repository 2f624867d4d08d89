//! How each library spells Kafka's properties, from `harness/drivers/libraries`. `docs/settings.md` gives the format.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use include_dir::{Dir, include_dir};
use serde::Deserialize;
use serde_json::Value;

use super::catalogue::{self, Family, Property, ValueKind};
use crate::base::yaml;
use crate::model::client::libraries::{self, LIBRARIES};
use crate::model::settings::{Native, Role};

static FOLDER: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/harness/drivers/libraries");

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Table {
    passthrough: Option<Family>,
    text: bool,
    #[serde(rename = "ignores-unknown")]
    pub ignores_unknown: bool,
    pub settings: BTreeMap<String, Vec<Rule>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Rule {
    role: Option<Role>,
    pub to: Vec<String>,
    values: Option<BTreeMap<String, Value>>,
    unit: Option<Unit>,
    range: Option<Range>,
    also: BTreeMap<String, Native>,
    fixed: Vec<String>,
    #[serde(rename = "least-preferred")]
    least_preferred: Option<u32>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Unit {
    Duration,
    Seconds,
    Kib,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Range {
    min: Option<f64>,
    max: Option<f64>,
}

/// One setting in a library's own words.
#[derive(Debug, Default)]
pub struct Translation {
    pub options: Native,
    /// What it needs besides, unless that is set otherwise.
    pub also: Native,
}

/// `None` for a library that is not built in.
pub fn of(library: &str) -> Option<&'static Table> {
    static TABLES: LazyLock<BTreeMap<&str, OnceLock<Table>>> =
        LazyLock::new(|| LIBRARIES.iter().map(|library| (library.settings, OnceLock::new())).collect());
    let name = libraries::find(library)?.settings;
    let file = FOLDER.get_file(format!("{name}.yaml"))?;
    Some(TABLES.get(name)?.get_or_init(|| {
        yaml::parse(&file.path().display().to_string(), &String::from_utf8_lossy(file.contents()))
            .and_then(|root| root.to())
            .unwrap_or_else(|error| panic!("an embedded table is broken: {error}"))
    }))
}

impl Table {
    fn rule(&self, name: &str, role: Role) -> Option<&Rule> {
        self.settings.get(name)?.iter().find(|rule| rule.role.is_none_or(|only| only == role))
    }

    /// `None` where the library cannot express it.
    pub fn translate(&self, name: &str, value: &str, role: Role) -> Option<Translation> {
        let (_, property) = catalogue::find(name, role)?;
        let (options, also) = match self.rule(name, role) {
            Some(rule) => (rule.options(property, value)?, rule.also.get(value).cloned().unwrap_or_default()),
            None if self.passthrough.is_some_and(|family| property.only.is_none_or(|only| only == family)) => {
                (Native::from([(name.to_owned(), typed(property, value))]), Native::new())
            }
            None => return None,
        };
        let finish = |options: Native| options.into_iter().map(|(name, value)| (name, self.finish(value))).collect();
        Some(Translation { options: finish(options), also: finish(also) })
    }

    /// A scenario's wish for speed, raised to where it does this library no harm.
    pub fn harmless(&self, name: &str, value: &str, role: Role) -> Option<String> {
        let least = self.rule(name, role)?.least_preferred?;
        Some(value.parse::<u32>().ok()?.max(least).to_string())
    }

    /// A value as the driver takes it.
    pub fn finish(&self, value: Value) -> Value {
        if self.text { text(&value).into() } else { value }
    }

    /// The property that one of the library's options stands for, and the option's value as that property's.
    pub fn meaning(&self, option: &str, value: &Value, role: Role) -> Option<(&'static str, String)> {
        let value = text(value);
        let by_rule = self.settings.keys().find_map(|name| {
            let rule = self.rule(name, role).filter(|rule| rule.to.iter().any(|to| to == option))?;
            Some((catalogue::find(name, role)?.0, rule.read_back(&value)))
        });
        by_rule.or_else(|| self.passthrough.and_then(|_| catalogue::canonical(option, &value, role)?.ok()))
    }
}

impl Rule {
    fn options(&self, property: &Property, value: &str) -> Option<Native> {
        if self.fixed.iter().any(|fixed| fixed == value) {
            return Some(Native::new());
        } else if self.to.is_empty() {
            return self.also.contains_key(value).then(Native::new);
        }
        if let Some(Range { min, max }) = self.range {
            value.parse().ok().filter(|number| (min.unwrap_or(f64::MIN)..=max.unwrap_or(f64::MAX)).contains(number))?;
        }
        let translated = match (&self.values, self.unit) {
            (Some(values), _) if property.kind == ValueKind::List => {
                value.split(',').map(|item| values.get(item).map(text)).collect::<Option<Vec<_>>>()?.join(",").into()
            }
            (Some(values), _) => values.get(value)?.clone(),
            (None, Some(unit)) => {
                // Java's -1 means "none" or "the system's", which is no amount.
                let amount = value.parse().ok().filter(|amount: &f64| *amount >= 0.0)?;
                match unit {
                    Unit::Duration => format!("{value}ms").into(),
                    Unit::Seconds => number(amount / 1000.0),
                    Unit::Kib => number((amount / 1024.0).ceil()),
                }
            }
            (None, None) => typed(property, value),
        };
        Some(self.to.iter().map(|option| (option.clone(), translated.clone())).collect())
    }

    fn read_back(&self, native: &str) -> String {
        let listed = self.values.iter().flatten().find(|(_, value)| text(value) == native);
        let scaled = self.unit.and_then(|unit| match unit {
            Unit::Duration => humantime::parse_duration(native).ok().map(|span| span.as_secs_f64() * 1000.0),
            Unit::Seconds => native.parse().ok().map(|seconds: f64| seconds * 1000.0),
            Unit::Kib => native.parse().ok().map(|kib: f64| kib * 1024.0),
        });
        listed.map(|(value, _)| value.clone()).or(scaled.map(|amount| amount.to_string())).unwrap_or(native.to_owned())
    }
}

fn typed(property: &Property, value: &str) -> Value {
    let typed = match property.kind {
        ValueKind::Integer => value.parse::<i64>().ok().map(Value::from),
        ValueKind::Decimal => value.parse().ok().map(number),
        ValueKind::Boolean => Some(Value::Bool(value == "true")),
        ValueKind::Text | ValueKind::List => None,
    };
    typed.unwrap_or_else(|| value.into())
}

fn number(amount: f64) -> Value {
    if amount.fract() == 0.0 { (amount as i64).into() } else { amount.into() }
}

pub fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}
