//! What a client cost in one process, and how that compares between two sides.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::CellReport;
use super::measure::{Measure, rounded};

/// What the step `measure` found in one attempt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Measurements {
    /// Opens a sentence, such as `Idle`.
    pub situation: String,
    /// The work between two samples, such as `20,000 records`.
    pub round: String,
    pub series: Vec<Series>,
    /// The percentage of the processor time that went into the driver's messages. The series are without it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub driver_percent: Option<f64>,
    /// What could not be measured, and why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unmeasured: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Series {
    pub measure: Measure,
    /// Where only the requests of one API are counted.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub api: String,
    pub samples: Vec<f64>,
}

impl Measurements {
    pub fn samples(&self, measure: Measure, api: &str) -> Option<Vec<f64>> {
        let find = |api: &str| self.series.iter().find(|series| series.measure == measure && series.api == api);
        // An API that has no series was never sent.
        let never_sent = || find("").map(|total| vec![0.0; total.samples.len()]);
        find(api).map(|series| series.samples.clone()).or_else(never_sent).filter(|samples| !samples.is_empty())
    }

    /// The typical value of each series, by its name among a cell's figures.
    pub fn figures(&self) -> impl Iterator<Item = (String, f64)> {
        let totals = self.series.iter().filter(|series| series.api.is_empty() && !series.samples.is_empty());
        totals.map(|series| (series.measure.figure().to_owned(), rounded(typical(series.measure, &series.samples), 3)))
    }
}

impl CellReport {
    /// What each process measured, with its variant.
    pub fn measurements(&self) -> impl Iterator<Item = (&str, &Measurements)> {
        let attempts = self.detail.attempts.iter().filter(|attempt| attempt.counts());
        attempts.filter_map(|attempt| Some((&*attempt.variant, attempt.observations.as_ref()?.cost.as_ref()?)))
    }

    /// The samples of all the processes of one variant.
    pub fn samples(&self, variant: &str, measure: Measure, api: &str) -> Vec<f64> {
        let own = self.measurements().filter(|(own, _)| *own == variant);
        own.filter_map(|(_, process)| process.samples(measure, api)).flatten().collect()
    }
}

/// The value that this share of the samples does not exceed. 0 where there are none.
pub fn quantile(samples: &[f64], share: f64) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = (share * sorted.len() as f64).ceil() as usize;
    sorted.get(rank.saturating_sub(1)).copied().unwrap_or_default()
}

pub fn median(samples: &[f64]) -> f64 {
    quantile(samples, 0.5).midpoint(quantile(samples, 0.5 + 1e-9))
}

/// The median, or for a rate that of all the work together, as a stall in one round of six is no outlier.
pub fn typical(measure: Measure, samples: &[f64]) -> f64 {
    match measure.is_rate() && !samples.is_empty() {
        true => samples.len() as f64 / samples.iter().map(|rate| rate.recip()).sum::<f64>(),
        false => median(samples),
    }
}

/// One measure, old against new.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MeasureChange {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub variant: String,
    pub measure: Measure,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub api: String,
    /// The median, or the overall rate.
    pub old: f64,
    pub new: f64,
    pub ratio: Ratio,
    /// A side is below a tenth of the floor, and counts as that much in the ratio.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub near_zero: bool,
    /// How many each side had, at least.
    pub processes: u32,
    pub standing: MeasureStanding,
    pub sentence: String,
    /// The place and the reason of the entry that accepts it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted: Option<String>,
}

/// How many times as bad the new side is, with a 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Ratio {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum MeasureStanding {
    /// Past its limit, which blocks.
    Worse,
    /// It looks past its limit, and too few fresh processes had an answer.
    Unsettled,
    Accepted,
    /// It may be on either side of its limit.
    TooNoisy,
    /// Certainly worse, and within its limit.
    SomewhatWorse,
    Better,
    WithinLimit,
}

/// When a measure blocks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limit {
    /// It must be so many times as bad. Without it, the measure is only listed.
    pub times: Option<f64>,
    /// And worse by more than this.
    pub floor: f64,
}

/// The limits that a matrix has changed.
#[derive(Clone, Debug, Default)]
pub struct Limits(pub BTreeMap<Measure, Limit>);

impl Limits {
    /// `None` for a measure that the step `measure` does not take.
    pub fn of(&self, measure: Measure) -> Option<Limit> {
        use Measure::*;
        let floor = match measure {
            Stall | Latency | UnpromptedMoves | Errors | Accepted | Stored => return None,
            IdleCpu => 3.0,
            IdleRequests => 10.0,
            Rate | CpuPerRecord => 0.001,
            RequestsPerRecord => 0.1,
            LatencyP50 | LatencyP99 | OperationRate => 20.0,
            CpuPerOperation => 1.0,
            IdleConnections | RequestsPerOperation | ThreadGrowth | DescriptorGrowth | ConnectionGrowth => 0.5,
            MemoryGrowth => 250e3,
            Start | Rebalance | Recovery | Close => 5000.0,
        };
        let usual = Limit { times: (measure != LatencyP99).then_some(2.0), floor };
        Some(self.0.get(&measure).copied().unwrap_or(usual))
    }

    /// The names of the measures that have a limit.
    pub fn names() -> Vec<String> {
        Measure::all().filter(|&measure| Self::default().of(measure).is_some()).map(|it| it.to_string()).collect()
    }
}
