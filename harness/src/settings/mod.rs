//! One config for every library: Kafka's property names, translated by tables of data.

mod catalogue;
mod clash;
pub mod names;
mod offer;
mod resolve;
mod secrets;
mod table;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use catalogue::{canonical, is_harness_own, read_properties};
pub(crate) use clash::clash;
pub use offer::Offer;
pub use resolve::resolve;
pub use secrets::{HIDDEN, hide_secrets, is_secret};

/// Property names, as the Java client has them where it has them, to their values as text.
pub type Properties = BTreeMap<String, String>;

/// A library's own options.
pub type Native = BTreeMap<String, serde_json::Value>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Producer,
    Consumer,
}

impl Role {
    pub const BOTH: [Self; 2] = [Self::Producer, Self::Consumer];
}

impl std::fmt::Display for Role {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// A named config of a matrix.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config {
    pub name: String,
    pub common: Properties,
    pub producer: Properties,
    pub consumer: Properties,
    /// By library.
    pub native: BTreeMap<String, Native>,
}

/// All that has a say in one client's settings. Later fields win.
#[derive(Clone, Copy)]
pub struct Layers<'a> {
    /// What the scenario would like, for speed. Left out without a word where it cannot be had, or would clash with the config.
    pub preferred: &'a Properties,
    pub config: &'a Config,
    /// What the scenario depends on.
    pub scenario: &'a Properties,
    /// Replaces `{member}` in values.
    pub member: &'a str,
    /// Replaces `{cell}` in values, and keeps transactional ids of different cells apart.
    pub cell: &'a str,
}

/// What one client gets, and what became of the rest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Resolved {
    /// What was asked of it and applied, by Kafka's names.
    pub properties: Properties,
    /// What its driver is given. Secrets are hidden only when a report is made.
    pub native: Native,
    /// A sentence for each of the user's settings that the scenario or the harness overrode.
    pub overrides: Vec<String>,
    /// Settings that the client ran without, as `name=value`: tuning that the library cannot express, and `ignored`.
    pub not_applied: Vec<String>,
    /// Settings that matter and that the library cannot express, as `name=value`. They make the cell `unsupported`.
    pub inexpressible: Vec<String>,
    /// Those of `not_applied` that the release accepts, though they have no effect.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignored: Vec<String>,
    /// Why, for each entry of `not_applied` and `inexpressible`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub reasons: BTreeMap<String, String>,
    /// The names of the user's own settings that were applied, as the config spells them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub applied: Vec<String>,
}

#[cfg(test)]
mod tests;
