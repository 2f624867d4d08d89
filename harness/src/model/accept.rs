//! Changes that a team has accepted in its matrix.

use super::report::comparison::{Difference, Subject};
use super::report::measure::Measure;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Acceptance {
    pub scope: Scope,
    pub reason: String,
    /// `file:line`.
    pub place: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    Cell,
    /// A check, or the check that bounds a measure.
    Check(String),
    Measure(Measure),
    Setting(String),
    Untested(String),
}

impl Acceptance {
    /// An entry for a cell may outlive its change, so damage to data and a lost setting each need an entry of their own.
    pub fn covers(&self, difference: &Difference) -> bool {
        match (&self.scope, difference.subject) {
            (Scope::Cell, Subject::Verdict | Subject::Step | Subject::Check) => !difference.damage,
            (Scope::Check(name), Subject::Check) | (Scope::Setting(name), Subject::Setting) => {
                name.eq_ignore_ascii_case(&difference.name)
            }
            _ => false,
        }
    }

    /// An entry for a cell does not cover what the cell costs, as a later leak would pass unseen.
    pub fn covers_measure(&self, measure: Measure) -> bool {
        self.scope == Scope::Measure(measure)
    }

    pub fn covers_untested(&self, client: &str) -> bool {
        matches!(&self.scope, Scope::Untested(name) if name.eq_ignore_ascii_case(client))
    }

    /// Such as `kmatrix.yaml:12: we send no large records`.
    pub fn note(&self) -> String {
        format!("{}: {}", self.place, self.reason.trim())
    }
}
