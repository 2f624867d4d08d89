//! An incident: one cell, the symptom that it should show, and remedies. `docs/incidents.md` is its manual.

pub mod built_in;
pub mod look;
pub mod measure;
pub mod model;
mod overlay;
mod read;
pub mod replay;
pub mod save;
mod scale;
pub mod symptom;
pub mod trust;

use std::path::Path;

pub use read::Reading;
use symptom::{Effect, Symptom};
use trust::Risk;

use crate::plan::Plan;
use crate::spec::InputError;
use crate::spec::yaml;

#[derive(Clone, Debug)]
pub struct Incident {
    pub name: String,
    pub story: String,
    pub parts: Vec<Part>,
    /// For a machine on which the reported client cannot be had.
    pub stand_in: Option<StandIn>,
}

#[derive(Clone, Debug)]
pub struct StandIn {
    pub about: String,
    pub parts: Vec<Part>,
}

/// One symptom. An incident with no `parts` is a single one, without a name.
#[derive(Clone, Debug)]
pub struct Part {
    pub name: String,
    pub about: String,
    pub symptom: Option<Symptom>,
    pub reported: Trial,
    pub remedies: Vec<(Trial, Effect)>,
}

/// One way to run it.
#[derive(Clone, Debug)]
pub struct Trial {
    pub name: String,
    pub about: String,
    /// How it differs from the reported one, as its file says.
    pub changes: Vec<String>,
    pub time_scale: u32,
    /// Each timeout that was scaled, with both values.
    pub scaled: Vec<String>,
    /// Of one cell.
    pub plan: Plan,
}

impl Incident {
    /// `name` is what errors call the text. Whatever it asks for that is not `allowed` is refused.
    pub fn parse(name: &str, text: &str, allowed: &[Risk]) -> Result<Self, InputError> {
        Reading { allowed, ..Reading::default() }.incident(Path::new(name), &yaml::parse(name, text)?)
    }
}

impl Part {
    pub fn trials(&self) -> impl Iterator<Item = &Trial> {
        std::iter::once(&self.reported).chain(self.remedies.iter().map(|(trial, _)| trial))
    }
}

#[cfg(test)]
mod tests;
