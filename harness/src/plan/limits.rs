//! Reads the `limits` of a matrix: when a measure blocks a gate.

use indexmap::IndexMap;

use super::files::matrix::LimitItem;
use crate::base::units::{HumanDuration, Size};
use crate::base::yaml::Node;
use crate::base::{InputError, Problem};
use crate::model::report::cost::{Limit, Limits};
use crate::model::report::measure::{Measure, Unit};

pub fn read(items: &IndexMap<String, LimitItem>, node: &Node) -> Result<Limits, InputError> {
    let mut limits = Limits::default();
    for (name, item) in items {
        let known = Measure::named(name).and_then(|it| Some((it, limits.of(it)?)));
        let (measure, usual) =
            known.ok_or_else(|| node.key(name).refuse(Problem::unknown("measure", name, Limits::names())))?;
        let node = node.at(name);
        if item.times.is_none() && item.floor.is_none() {
            return Err(node.error("this entry changes nothing").hint("give `times`, `floor` or both"));
        }
        if let Some(times) = item.times.filter(|times| !(times.is_finite() && *times > 1.0)) {
            return Err(node.at("times").error(format!("`times` cannot be {times}")).hint("give a number above 1"));
        }
        let floor = item.floor.as_ref().map(|text| floor(measure, text).map_err(|what| node.at("floor").error(what)));
        let floor = floor.transpose()?.unwrap_or(usual.floor);
        limits.0.insert(measure, Limit { times: item.times.or(usual.times), floor });
    }
    Ok(limits)
}

fn floor(measure: Measure, text: &str) -> Result<f64, String> {
    let number = |text: &str| text.trim().parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0);
    match if measure.is_rate() { Unit::Milliseconds } else { measure.unit() } {
        Unit::Milliseconds => HumanDuration::try_from(text.to_owned()).map(|time| time.0.as_secs_f64() * 1e3),
        Unit::Bytes => Size::try_from(text.to_owned()).map(|size| size.0 as f64),
        Unit::PercentOfACore => (text.strip_suffix('%').and_then(number))
            .ok_or_else(|| format!("`{text}` is not a share of a core: write it as 3%")),
        Unit::Number => number(text).ok_or_else(|| format!("`{text}` is not a number: write it as 10 or 0.5")),
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::plan::Matrix;

    fn limits(entry: &str) -> Result<Limits, String> {
        let text = format!("brokers: [3.9]\nclients: [java]\nlimits:\n  {entry}\n");
        Matrix::parse(Path::new("m.yaml"), &text).map(|matrix| matrix.limits).map_err(|error| error.to_string())
    }

    #[test]
    fn a_floor_is_written_in_the_unit_of_its_measure() {
        for (entry, measure, times, floor) in [
            ("latency-p99: { times: 3 }", Measure::LatencyP99, 3.0, 20.0),
            ("rate: { times: 1.5, floor: 5us }", Measure::Rate, 1.5, 0.005),
            ("idle-cpu: { floor: 0.5% }", Measure::IdleCpu, 2.0, 0.5),
            ("memory-growth: { floor: 1MB }", Measure::MemoryGrowth, 2.0, 1e6),
            ("idle-requests: { floor: 0 }", Measure::IdleRequests, 2.0, 0.0),
        ] {
            assert_eq!(limits(entry).unwrap().of(measure), Some(Limit { times: Some(times), floor }), "{entry}");
        }
        for (entry, cause) in [
            ("idle-cpus: { times: 3 }", "idle-cpu"),
            ("stored: { times: 3 }", "stored"),
            ("start: { times: 1 }", "above 1"),
            ("start: { floor: 5 }", "with a unit"),
            ("idle-cpu: { floor: 3 }", "3%"),
            ("thread-growth: { floor: -1 }", "not a number"),
            ("start: {}", "changes nothing"),
        ] {
            let error = limits(entry).unwrap_err();
            assert!(error.contains("m.yaml:4") && error.contains(cause), "{error}");
        }
    }
}
