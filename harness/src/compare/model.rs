//! The `comparison` of a `report.json`. It names the report's cells by their ids.

use std::collections::{HashMap, HashSet};
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::report::model::{CellReport, Verdict};
use crate::report::text::some_of;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Comparison {
    pub vary: Axis,
    /// What the old side has on the varied axis and the new side does not, such as `confluent-kafka 2.5.3`.
    pub old: Vec<String>,
    pub new: Vec<String>,
    pub pairs: Vec<Pair>,
    /// Cells in which the old and the new version ran together.
    pub together: Vec<Together>,
    /// What the client does differently, whether or not anything failed.
    pub changes: Vec<Change>,
}

/// What differs between the two sides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Axis {
    #[default]
    Client,
    Broker,
}

impl Axis {
    pub fn label(self, cell: &CellReport) -> String {
        match self {
            Self::Client => cell.client_label(),
            Self::Broker => cell.broker_label(),
        }
    }

    pub fn other(self) -> Self {
        match self {
            Self::Client => Self::Broker,
            Self::Broker => Self::Client,
        }
    }
}

impl fmt::Display for Axis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Pair {
    pub old: Option<String>,
    pub new: Option<String>,
    pub outcome: Outcome,
    /// Of the new cell, where it was run again to confirm a regression.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub second_run: Option<SecondRun>,
}

/// What became of a cell. The first three are reasons for a non-zero exit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "PairOutcome")]
pub enum Outcome {
    /// One side is `error`.
    NoAnswer,
    /// It passed, and no longer does.
    Regressed,
    Vanished,
    /// It regressed, but passed when it ran again.
    Unconfirmed,
    Fixed,
    /// It passes on neither side.
    AlreadyBroken,
    Added,
    StillPassing,
}

impl Outcome {
    pub fn blocks(self) -> bool {
        matches!(self, Self::NoAnswer | Self::Regressed | Self::Vanished)
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::NoAnswer => "without an answer",
            Self::Regressed => "regressed",
            Self::Vanished => "vanished",
            Self::Unconfirmed => "not confirmed",
            Self::Fixed => "fixed",
            Self::AlreadyBroken => "already broken",
            Self::Added => "new",
            Self::StillPassing => "still passing",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SecondRun {
    pub verdict: Verdict,
    pub summary: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Together {
    pub cell: String,
    pub blocks: bool,
    /// A sentence on why it blocks or does not.
    pub why: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    /// The client's name.
    pub client: String,
    /// Such as `Fetch`, `acks` or `lowest broker that works`.
    pub what: String,
    pub old: String,
    pub new: String,
    /// The brokers on which it was seen.
    pub brokers: Vec<String>,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}: {} → {}", self.client, self.what, self.old, self.new)?;
        if self.brokers.is_empty() { Ok(()) } else { write!(f, " (on {})", some_of(&self.brokers, 6)) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Old,
    New,
    Together,
}

impl Comparison {
    pub fn sides(&self) -> HashMap<&str, Side> {
        let paired = self.pairs.iter().flat_map(|pair| [(&pair.old, Side::Old), (&pair.new, Side::New)]);
        let paired = paired.filter_map(|(id, side)| Some((id.as_deref()?, side)));
        paired.chain(self.together.iter().map(|entry| (entry.cell.as_str(), Side::Together))).collect()
    }

    pub fn cell_ids(&self) -> impl Iterator<Item = &str> {
        self.sides().into_keys()
    }

    /// Such as `from java 3.9.1 to java 4.0.0`.
    pub fn step(&self) -> String {
        if self.old.is_empty() || self.new.is_empty() {
            return "from the old run to the new".into();
        }
        let kind = if self.vary == Axis::Broker { "broker " } else { "" };
        format!("from {kind}{} to {}", some_of(&self.old, 3), some_of(&self.new, 3))
    }

    pub fn nothing_passed(&self, cells: &[CellReport]) -> bool {
        let sides = self.sides();
        let paired = |cell: &CellReport| sides.get(cell.id.as_str()).is_some_and(|&side| side != Side::Together);
        !cells.iter().any(|cell| cell.verdict == Verdict::Pass && paired(cell))
    }

    /// Sets `expected` by what got worse. `expect` entries have no say.
    pub(crate) fn settle(&self, cells: &mut [CellReport]) {
        let nothing_passed = self.nothing_passed(cells);
        let pairs = self.pairs.iter().filter(|pair| match pair.outcome {
            // The side that is `error` is the reason, unless it was the second run.
            Outcome::NoAnswer => pair.second_run.is_some(),
            outcome => outcome.blocks() || nothing_passed,
        });
        let together = self.together.iter().filter(|entry| entry.blocks).map(|entry| &entry.cell);
        let blocking: HashSet<_> =
            pairs.filter_map(|pair| pair.new.as_ref().or(pair.old.as_ref())).chain(together).collect();
        for cell in cells {
            cell.expected = cell.verdict != Verdict::Error && !blocking.contains(&cell.id);
        }
    }
}
