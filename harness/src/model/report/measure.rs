//! The figures that a run can measure, that a gate compares, and that an incident can put a bound on.

use clap::ValueEnum;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::CellDetail;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema, ValueEnum)]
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
    IdleCpu,
    IdleRequests,
    IdleConnections,
    CpuPerRecord,
    RequestsPerRecord,
    OperationRate,
    CpuPerOperation,
    RequestsPerOperation,
    MemoryGrowth,
    ThreadGrowth,
    DescriptorGrowth,
    ConnectionGrowth,
    Start,
    Recovery,
    Close,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Milliseconds,
    Bytes,
    PercentOfACore,
    Number,
}

impl std::fmt::Display for Measure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

impl Measure {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied()
    }

    /// The measure that a matrix means by this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|measure| measure.to_string() == name)
    }

    /// The measure's name among a cell's figures, which ends in its unit, and its name for people.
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
            Self::IdleCpu => ("idle_cpu_percent", "share of a core"),
            Self::IdleRequests => ("idle_requests_per_second", "requests a second"),
            Self::IdleConnections => ("idle_connections_per_second", "connections opened a second"),
            Self::CpuPerRecord => ("cpu_per_record_ms", "processor time for a record"),
            Self::RequestsPerRecord => ("requests_per_record", "requests for a record"),
            Self::OperationRate => ("operations_per_second", "operations a second"),
            Self::CpuPerOperation => ("cpu_per_operation_ms", "processor time for an operation"),
            Self::RequestsPerOperation => ("requests_per_operation", "requests for an operation"),
            Self::MemoryGrowth => ("memory_growth_bytes", "growth of memory"),
            Self::ThreadGrowth => ("thread_growth", "growth of threads"),
            Self::DescriptorGrowth => ("descriptor_growth", "growth of file descriptors"),
            Self::ConnectionGrowth => ("connection_growth", "growth of connections"),
            Self::Start => ("start_ms", "time to the first record"),
            Self::Recovery => ("recovery_ms", "time to recover"),
            Self::Close => ("close_ms", "time to close"),
        }
    }

    pub fn figure(self) -> &'static str {
        self.names().0
    }

    pub fn label(self) -> &'static str {
        self.names().1
    }

    pub fn unit(self) -> Unit {
        match self.figure().rsplit('_').next() {
            Some("ms") => Unit::Milliseconds,
            Some("bytes") => Unit::Bytes,
            Some("percent") => Unit::PercentOfACore,
            _ => Unit::Number,
        }
    }

    /// More of it is better, and its floor is a time for each record or operation.
    pub fn is_rate(self) -> bool {
        matches!(self, Self::Rate | Self::OperationRate)
    }

    pub fn is_growth(self) -> bool {
        self.figure().contains("_growth")
    }

    /// Nothing where the run did not measure it.
    pub fn of(self, detail: &CellDetail) -> Option<f64> {
        let left_out_at_zero = matches!(self, Self::Errors | Self::UnpromptedMoves) && !detail.steps.is_empty();
        detail.figures.get(self.figure()).copied().or(left_out_at_zero.then_some(0.0))
    }

    pub fn show(self, value: f64) -> String {
        match self.unit() {
            Unit::Milliseconds if value > 0.0 && value < 1.0 => format!("{} µs", number(value * 1e3)),
            Unit::Milliseconds if value < 1000.0 => format!("{} ms", number(value)),
            Unit::Milliseconds => format!("{:.1} s", value / 1e3),
            Unit::Bytes if value < 1e3 => format!("{value:.0} B"),
            Unit::Bytes if value < 1e6 => format!("{} KB", number(value / 1e3)),
            Unit::Bytes => format!("{} MB", number(value / 1e6)),
            Unit::PercentOfACore => format!("{}%", number(value)),
            Unit::Number => number(value),
        }
    }
}

/// A whole number from 10 on, and two digits below that.
pub fn number(value: f64) -> String {
    if value >= 10.0 { indicatif::HumanCount(value.round() as u64).to_string() } else { rounded(value, 2).to_string() }
}

/// To so many significant digits.
pub fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_figure_is_shown_in_the_unit_that_suits_its_size() {
        let shown = [
            (Measure::CpuPerRecord, 0.001_84, "1.8 µs"),
            (Measure::LatencyP50, 317.6, "318 ms"),
            (Measure::Close, 12_340.0, "12.3 s"),
            (Measure::MemoryGrowth, 1_003_520.0, "1 MB"),
            (Measure::IdleCpu, 0.314, "0.31%"),
            (Measure::Rate, 41_230.4, "41,230"),
            (Measure::IdleRequests, 0.0, "0"),
        ];
        for (measure, value, text) in shown {
            assert_eq!(measure.show(value), text);
        }
    }
}
