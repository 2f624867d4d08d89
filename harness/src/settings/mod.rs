//! One config for every library: Kafka's property names, translated by tables of data.

mod catalogue;
mod clash;
pub mod names;
mod offer;
mod resolve;
mod table;

pub use catalogue::{canonical, is_harness_own, read_properties};
pub(crate) use clash::clash;
pub use offer::Offer;
pub use resolve::resolve;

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

#[cfg(test)]
mod tests;

use crate::model::settings::{Config, Properties};
