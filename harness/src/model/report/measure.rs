//! The figures that a symptom or an effect can put a bound on.

use serde::Deserialize;

use super::CellDetail;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Measure {
    Rebalance,
    Stall,
    Latency,
    LatencyP99,
    LatencyP50,
    Rate,
    UnpromptedMoves,
    Errors,
    Accepted,
    Stored,
}

impl Measure {
    pub const ALL: [Self; 10] = [
        Self::Rebalance,
        Self::Stall,
        Self::Latency,
        Self::LatencyP99,
        Self::LatencyP50,
        Self::Rate,
        Self::UnpromptedMoves,
        Self::Errors,
        Self::Accepted,
        Self::Stored,
    ];

    /// The measure's name among a cell's figures, and for people.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Rebalance => ("max_rebalance_ms", "longest rebalance"),
            Self::Stall => ("max_stall_ms", "longest stall"),
            Self::Latency => ("max_latency_ms", "worst latency"),
            Self::LatencyP99 => ("latency_p99_ms", "latency, p99"),
            Self::LatencyP50 => ("latency_p50_ms", "latency, median"),
            Self::Rate => ("records_per_second", "records a second"),
            Self::UnpromptedMoves => ("unprompted_moves", "partitions moved without scaling"),
            Self::Errors => ("errors", "errors raised"),
            Self::Accepted => ("records_accepted", "records accepted"),
            Self::Stored => ("records_stored", "records stored"),
        }
    }

    pub fn figure(self) -> &'static str {
        self.names().0
    }

    pub fn label(self) -> &'static str {
        self.names().1
    }

    pub fn is_time(self) -> bool {
        self.figure().ends_with("_ms")
    }

    /// A time is in milliseconds. Nothing where the run did not measure it.
    pub fn of(self, detail: &CellDetail) -> Option<f64> {
        let left_out_at_zero = matches!(self, Self::Errors | Self::UnpromptedMoves) && !detail.steps.is_empty();
        detail.figures.get(self.figure()).copied().or(left_out_at_zero.then_some(0.0))
    }

    pub fn show(self, value: f64) -> String {
        match self.is_time() {
            true if value < 1000.0 => format!("{value:.0} ms"),
            true => format!("{:.1} s", value / 1e3),
            false => indicatif::HumanCount(value.round() as u64).to_string(),
        }
    }
}
