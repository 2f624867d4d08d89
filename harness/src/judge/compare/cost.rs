//! Holds each measure of the new side against the old, and says how many processes it takes to tell.

mod sentence;

use indexmap::IndexSet;

use super::ratio::ratio;
use crate::base::group;
use crate::model::report::CellReport;
use crate::model::report::cost::{
    Limit, Limits, MeasureChange, MeasureStanding, Measurements, Ratio, median, quantile, typical,
};
use crate::model::report::measure::{Measure, rounded};

/// Samples of one process share its luck, such as where its memory lies. From this many on, each process is one sample.
const ENOUGH_PROCESSES: u32 = 4;
const MOST_PROCESSES: u32 = 8;
/// A change within the limit is worth confirming and listing from this ratio on, if the interval is clear of the next.
const NOTABLE: f64 = 1.5;
const CLEAR_OF: f64 = 1.25;
/// The share of its floor below which a value or a change is as good as none.
const NEGLIGIBLE: f64 = 0.1;

#[derive(Default)]
pub struct Costs {
    /// Each with the processes that it wants of each side.
    pub changes: Vec<(MeasureChange, u32)>,
    pub not_compared: IndexSet<String>,
}

pub fn between(old: &CellReport, new: &CellReport, limits: &Limits, can_repeat: bool) -> Costs {
    let mut costs = Costs::default();
    let olds = group(old.measurements(), |(variant, _)| *variant);
    for (variant, news) in group(new.measurements(), |(variant, _)| *variant) {
        let Some(olds) = olds.get(variant) else { continue };
        let [olds, news] = [olds, &news].map(|side| Vec::from_iter(side.iter().map(|(_, process)| *process)));
        let both = || news.iter().chain(&olds);
        costs.not_compared.extend(both().flat_map(|process| process.unmeasured.clone()));
        let series: IndexSet<_> = both().flat_map(|it| &it.series).map(|it| (it.measure, &*it.api)).collect();
        for (measure, api) in series {
            let of = |side: &[&Measurements]| Vec::from_iter(side.iter().filter_map(|it| it.samples(measure, api)));
            let sides = [of(&olds), of(&news)];
            let Some(limit) = limits.of(measure).filter(|_| sides.iter().all(|side| !side.is_empty())) else {
                continue;
            };
            let weighing = Weighing::of(measure, limit, &sides);
            let (standing, wanted) = weighing.standing(can_repeat);
            let [old_typical, new_typical] = weighing.typical.map(|cost| rounded(badness(measure, cost), 3));
            let mut change = MeasureChange {
                variant: variant.to_owned(),
                measure,
                api: api.to_owned(),
                old: old_typical,
                new: new_typical,
                ratio: weighing.ratio,
                near_zero: weighing.typical.iter().any(|cost| *cost <= limit.floor * NEGLIGIBLE),
                processes: weighing.processes,
                standing,
                sentence: String::new(),
                accepted: None,
            };
            change.sentence = sentence::of(&change, news[0], [old, new]);
            costs.changes.push((change, wanted));
        }
    }
    costs
}

/// A value of which more is worse. For a rate that is the milliseconds for each one, and the reverse.
fn badness(measure: Measure, value: f64) -> f64 {
    if measure.is_rate() { 1e3 / value.max(f64::MIN_POSITIVE) } else { value }
}

/// One measure's samples on both sides, summed up.
struct Weighing {
    limit: Limit,
    processes: u32,
    typical: [f64; 2],
    /// From the old side's lower quartile to the new side's upper one.
    spread: f64,
    ratio: Ratio,
}

impl Weighing {
    /// Each side has the samples of each of its processes.
    fn of(measure: Measure, limit: Limit, sides: &[Vec<Vec<f64>>; 2]) -> Self {
        let processes = sides[0].len().min(sides[1].len()) as u32;
        let [(old, old_typical), (new, new_typical)] = sides.each_ref().map(|side| {
            let by_process = processes >= ENOUGH_PROCESSES;
            let samples =
                if by_process { side.iter().map(|own| typical(measure, own)).collect() } else { side.concat() };
            let summary = if by_process { median(&samples) } else { typical(measure, &samples) };
            (Vec::from_iter(samples.iter().map(|&sample| badness(measure, sample))), badness(measure, summary))
        });
        let least = (limit.floor * NEGLIGIBLE).max(1e-9);
        let raised = |samples: &[f64]| Vec::from_iter(samples.iter().map(|sample| sample.max(least)));
        Self {
            limit,
            processes,
            typical: [old_typical, new_typical],
            spread: quantile(&new, 0.75) - quantile(&old, 0.25),
            ratio: ratio(&raised(&old), &raised(&new)),
        }
    }

    fn is_notably_worse(&self) -> bool {
        let is_felt = self.typical[1] - self.typical[0] > self.limit.floor * NEGLIGIBLE;
        is_felt && self.ratio.estimate >= NOTABLE && self.ratio.low >= CLEAR_OF
    }

    fn is_notably_better(&self) -> bool {
        let is_felt = self.typical[0] - self.typical[1] > self.limit.floor * NEGLIGIBLE;
        is_felt && self.ratio.estimate <= 1.0 / NOTABLE && self.ratio.high <= 1.0 / CLEAR_OF
    }

    /// The standing so far, and the processes that each side should have.
    fn standing(&self, can_repeat: bool) -> (MeasureStanding, u32) {
        use MeasureStanding::*;
        let (Limit { times, floor }, Ratio { estimate, low, high }) = (self.limit, self.ratio);
        let is_above_the_floor = self.typical[1] - self.typical[0] > floor;
        let is_past = times.is_some_and(|times| low >= times && is_above_the_floor);
        // Ranks pass over a rare stall, which a rate does not.
        let is_stalling = |times: f64| is_above_the_floor && self.typical[1] >= times * self.typical[0];
        let is_within = times.is_none_or(|times| (high < times || self.spread <= floor) && !is_stalling(times));
        let is_tentative = can_repeat && self.processes < ENOUGH_PROCESSES;
        let next = if self.processes < 2 { 2 } else { ENOUGH_PROCESSES };
        if is_past {
            return if is_tentative { (Unsettled, ENOUGH_PROCESSES) } else { (Worse, 0) };
        }
        if !is_within {
            let is_close = can_repeat && self.processes < MOST_PROCESSES && estimate >= NOTABLE;
            return (TooNoisy, if is_tentative { next } else { u32::from(is_close) * MOST_PROCESSES });
        }
        // The slowest few operations say little, so a measure that never blocks is followed up only above its floor.
        let is_worse = self.is_notably_worse() && (times.is_some() || is_above_the_floor);
        match (is_worse, self.is_notably_better() && times.is_some()) {
            (true, _) if is_tentative => (WithinLimit, next),
            (true, _) => (SomewhatWorse, 0),
            // A gain is worth one more look, and no more.
            (_, true) if is_tentative && self.processes < 2 => (WithinLimit, 2),
            (_, true) => (Better, 0),
            _ => (WithinLimit, 0),
        }
    }
}

/// The measure that moved most between two releases, by which a bisection tells each further one.
pub struct Shift {
    change: MeasureChange,
    pub size: f64,
}

impl Shift {
    pub fn between(old: &CellReport, new: &CellReport) -> Option<Self> {
        let limits = Limits::default();
        let moved = |(change, _): (MeasureChange, u32)| {
            let Ratio { estimate, low, high } = change.ratio;
            let [old, new] = [change.old, change.new].map(|value| badness(change.measure, value));
            let limit = limits.of(change.measure).filter(|limit| limit.times.is_some())?;
            let is_clear = (low >= NOTABLE || high <= 1.0 / NOTABLE) && (new - old).abs() > limit.floor * NEGLIGIBLE;
            // A change that could block comes before any that could not.
            let size = estimate.ln().abs() + if (new - old).abs() > limit.floor { 100.0 } else { 0.0 };
            is_clear.then_some(Self { change, size })
        };
        let shifts = between(old, new, &limits, false).changes.into_iter().filter_map(moved);
        shifts.max_by(|one, other| one.size.total_cmp(&other.size))
    }

    /// Whether the cell is nearer to the later end. `None` where it lacks the measure.
    pub fn has_reached(&self, cell: &CellReport) -> Option<bool> {
        let MeasureChange { variant, measure, api, old, new, .. } = &self.change;
        let samples = cell.samples(variant, *measure, api);
        let least = Limits::default().of(*measure)?.floor * NEGLIGIBLE;
        let place = |value: f64| badness(*measure, value).max(least).ln();
        let here = place(typical(*measure, &samples));
        (!samples.is_empty()).then(|| (here - place(*new)).abs() < (here - place(*old)).abs())
    }
}
