//! What every format says of the measured cells.

use indexmap::IndexSet;
use serde::Serialize;

use super::compared::Compared;
use crate::base::group;
use crate::model::report::cost::{MeasureChange, MeasureStanding, typical};
use crate::model::report::measure::{Measure, number};
use crate::model::report::{CellReport, Report};

/// One scenario's measures: old beside new, or in a run all the cells that played it.
#[derive(Serialize)]
pub struct CostCard<'a> {
    title: String,
    situation: &'a str,
    plots: Vec<Plot<'a>>,
    notes: IndexSet<String>,
}

#[derive(Serialize)]
struct Plot<'a> {
    label: String,
    strips: Vec<Strip<'a>>,
    standing: Option<MeasureStanding>,
    /// The ratio with its interval.
    ratio: Option<String>,
}

/// One cell's samples of one measure.
#[derive(Serialize)]
struct Strip<'a> {
    cell: &'a str,
    name: String,
    /// Each with its text.
    samples: Vec<(f64, String)>,
    median: (f64, String),
}

/// Such as `3.3 times as bad (2.9 to 3.6)`. Nothing where a side has next to none of it.
fn ratio(change: &MeasureChange) -> Option<String> {
    let ratio = change.ratio;
    let ([estimate, low, high], how) = match ratio.estimate {
        1.0.. => ([ratio.estimate, ratio.low, ratio.high], "bad"),
        _ => ([ratio.estimate, ratio.high, ratio.low].map(f64::recip), "good"),
    };
    let times =
        if estimate < 1.05 { "about the same".to_owned() } else { format!("{} times as {how}", number(estimate)) };
    (!change.near_zero).then(|| format!("{times} ({} to {})", number(low), number(high)))
}

/// The sentence, and what it rests on.
pub fn with_evidence(change: &MeasureChange) -> String {
    let processes = if change.processes == 1 { "1 process".into() } else { format!("{} processes", change.processes) };
    let opening = ratio(change).map_or("Seen".to_owned(), |ratio| format!("That is {ratio},"));
    format!("{} {opening} in {processes} on each side.", change.sentence)
}

/// The changes of this standing, without a total that the requests of one API account for.
pub fn having(changes: &[MeasureChange], standing: MeasureStanding) -> Vec<&MeasureChange> {
    let mut all = Vec::from_iter(changes.iter().filter(|change| change.standing == standing));
    let by_api = all.iter().any(|change| !change.api.is_empty());
    all.retain(|change| !(by_api && change.measure == Measure::IdleRequests && change.api.is_empty()));
    all
}

/// A line for each change of this standing.
pub fn lines(compared: &Compared<'_>, standing: MeasureStanding) -> Vec<String> {
    let lines = compared.pairs.iter().flat_map(|sides| {
        let place = format!("{} on {}, {}", sides.subject.client, sides.subject.broker, sides.subject.case_label());
        having(&sides.pair.measures, standing).into_iter().map(move |it| format!("{place}: {}", with_evidence(it)))
    });
    lines.collect()
}

/// For a run: a line for each measured cell, with those of one scenario together.
pub fn figures(report: &Report) -> Vec<String> {
    let line = |cell: &CellReport| {
        let (_, first) = cell.measurements().next()?;
        let shown = first.series.iter().filter(|series| series.api.is_empty()).filter_map(|series| {
            let (measure, value) = (series.measure, series.measure.of(&cell.detail)?);
            (value > 0.0 || !measure.is_growth()).then(|| format!("{} {}", measure.label(), measure.show(value)))
        });
        let all = Vec::from_iter(shown.chain(first.unmeasured.iter().map(|what| format!("not measured: {what}"))));
        Some(format!("{}, {}: {}", cell.case_label(), cell.pairing_label(), all.join("; ")))
    };
    group(&report.cells, |cell| &cell.scenario).into_values().flatten().filter_map(line).collect()
}

pub fn cards(report: &Report) -> Vec<CostCard<'_>> {
    let Some(compared) = Compared::of(report) else {
        let axes: [fn(&CellReport) -> &String; 3] = [|it| &it.broker, |it| &it.config, |it| &it.security];
        let varied = axes.map(|axis| report.cells.iter().any(|it| axis(it) != axis(&report.cells[0])).then_some(axis));
        let named = |cell: &CellReport| {
            varied.iter().flatten().fold(cell.client_label(), |name, axis| format!("{name}, {}", axis(cell)))
        };
        let scenarios = group(&report.cells, |cell| &cell.scenario).into_iter();
        let cards = scenarios.flat_map(|(scenario, cells)| {
            cards_of(scenario, &Vec::from_iter(cells.into_iter().map(|cell| (named(cell), cell))), &[])
        });
        return cards.collect();
    };
    let cards = compared.pairs.iter().flat_map(|sides| {
        let cells = [("old", sides.old), ("new", sides.new)]
            .into_iter()
            .filter_map(|(side, cell)| Some((format!("{} ({side})", compared.comparison.vary.label(cell?)), cell?)));
        let title = format!("{} on {}", sides.subject.case_label(), sides.subject.broker);
        cards_of(&title, &Vec::from_iter(cells), &sides.pair.measures)
    });
    cards.collect()
}

/// A card for each variant.
fn cards_of<'a>(title: &str, cells: &[(String, &'a CellReport)], changes: &[MeasureChange]) -> Vec<CostCard<'a>> {
    let variants = group(cells.iter().flat_map(|(_, cell)| cell.measurements()), |(variant, _)| *variant);
    let cards = variants.into_iter().map(|(variant, all)| {
        let series: IndexSet<_> = all.iter().flat_map(|(_, it)| &it.series).map(|it| (it.measure, &*it.api)).collect();
        let plots = series.into_iter().map(|(measure, api)| {
            let change = changes.iter().find(|it| (&*it.variant, it.measure, &*it.api) == (variant, measure, api));
            let strip = |(side, (name, cell)): (usize, &(String, &'a CellReport))| {
                let samples = cell.samples(variant, measure, api);
                let shown = |value: f64| (value, measure.show(value));
                // As in the sentence, where it may be the median of the processes.
                let median = change.map_or_else(|| typical(measure, &samples), |change| [change.old, change.new][side]);
                let (median, samples) = (shown(median), Vec::from_iter(samples.into_iter().map(shown)));
                (!samples.is_empty()).then(|| Strip { cell: &cell.id, name: name.clone(), samples, median })
            };
            Plot {
                label: format!("{api} {}", measure.label()).trim().to_owned(),
                strips: cells.iter().enumerate().filter_map(strip).collect(),
                standing: change.map(|change| change.standing),
                ratio: change.and_then(ratio),
            }
        });
        let drivers = all.iter().filter_map(|(_, process)| process.driver_percent).reduce(f64::max).map(|percent| {
            format!("The driver's messages took up to {}% of the processor time, which is taken off.", number(percent))
        });
        let unmeasured = all.iter().flat_map(|(_, it)| &it.unmeasured).map(|what| format!("Not measured: {what}."));
        CostCard {
            title: if variant.is_empty() { title.to_owned() } else { format!("{title} ({variant})") },
            situation: &all[0].1.situation,
            plots: plots.collect(),
            notes: unmeasured.chain(drivers).collect(),
        }
    });
    cards.collect()
}
