//! Reads the `accept` entries of a matrix.

use super::Selector;
use super::files::built_in;
use super::files::matrix::{AcceptItem, RuleItem};
use crate::base::yaml::Node;
use crate::base::{InputError, Problem};
use crate::model::accept::{Acceptance, Scope};
use crate::model::report::cost::Limits;
use crate::model::report::measure::Measure;

const BOUNDS: [&str; 3] = ["max-stall", "max-rebalance", "max-latency"];

/// Names are not checked against the matrix: an entry that outlives its cells only draws a warning.
pub fn read(item: &AcceptItem, node: &Node) -> Result<(Selector, Acceptance), InputError> {
    let AcceptItem { broker, client, config, security, scenario, check, measure, setting, untested, reason } =
        item.clone();
    let axes = [
        ("broker", &broker),
        ("client", &client),
        ("config", &config),
        ("security", &security),
        ("scenario", &scenario),
    ];
    for (axis, words) in axes.into_iter().filter(|(axis, _)| node.get(axis).is_some()) {
        if untested.is_some() {
            return Err(node.key(axis).error(format!("an untested client has no cells, so it has no `{axis}`")));
        }
        let everything =
            |word: &String| word.trim().chars().all(|c| c == '*') || word.eq_ignore_ascii_case(built_in::ALL);
        if words.is_empty() || words.iter().any(everything) {
            return Err(node
                .key(axis)
                .error(format!("this `{axis}` picks every cell"))
                .hint("name the ones that change"));
        }
    }
    let known = [BOUNDS.map(str::to_owned).to_vec(), Limits::names()].concat();
    if let Some(measure) = measure.as_ref().filter(|measure| !known.contains(measure)) {
        return Err(node.at("measure").refuse(Problem::unknown("measure", measure, known)));
    }
    let names_cells = !scenario.is_empty() || !broker.is_empty();
    let scopes = [
        check.map(Scope::Check),
        measure.map(|name| Measure::named(&name).map_or(Scope::Check(name), Scope::Measure)),
        setting.map(Scope::Setting),
        untested.map(Scope::Untested),
    ];
    let scope = match &scopes.into_iter().flatten().collect::<Vec<_>>()[..] {
        [] | [Scope::Check(_) | Scope::Measure(_)] if !names_cells => {
            let hint = "give the `scenario` or the `broker` of the cells, a `setting`, or an `untested` client";
            return Err(node.error("this entry would accept too much").hint(hint));
        }
        [] => Scope::Cell,
        [scope] => scope.clone(),
        _ => {
            let what = "an entry has at most one of `check`, `measure`, `setting` and `untested`";
            return Err(node.error(what).hint("write an entry for each"));
        }
    };
    let Some(reason) = reason.filter(|reason| !reason.trim().is_empty()) else {
        return Err(node.error("the key `reason` is missing").hint("add `reason:` with why the change is intended"));
    };
    let selector = Selector::from(&RuleItem { broker, client, config, security, scenario, ..RuleItem::default() });
    Ok((selector, Acceptance { scope, reason, place: node.place.to_string() }))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::plan::Matrix;

    fn scope(entry: &str) -> Result<Scope, String> {
        let text = format!("brokers: [3.9]\nclients: [java]\naccept:\n  - {entry}\n");
        let matrix = Matrix::parse(Path::new("m.yaml"), &text).map_err(|error| error.to_string())?;
        Ok(matrix.accept[0].1.scope.clone())
    }

    #[test]
    fn an_entry_is_narrow_and_has_a_reason() {
        assert_eq!(scope("{ scenario: long-gone, reason: r }"), Ok(Scope::Cell));
        assert_eq!(scope("{ setting: buffer.memory, reason: r }"), Ok(Scope::Setting("buffer.memory".into())));
        assert_eq!(scope("{ scenario: a, measure: max-stall, reason: r }"), Ok(Scope::Check("max-stall".into())));
        assert_eq!(scope("{ scenario: cost, measure: rate, reason: r }"), Ok(Scope::Measure(Measure::Rate)));
        assert_eq!(scope("{ untested: pykafka, reason: r }"), Ok(Scope::Untested("pykafka".into())));
        for (entry, cause) in [
            ("{ scenario: commit }", "`reason` is missing"),
            ("{ client: java, reason: r }", "accept too much"),
            ("{ check: no-loss, reason: r }", "accept too much"),
            ("{ scenario: '*', reason: r }", "picks every cell"),
            ("{ scenario: all, reason: r }", "picks every cell"),
            ("{ scenario: [], setting: acks, reason: r }", "picks every cell"),
            ("{ scenario: a, measure: max-stal, reason: r }", "max-stall"),
            ("{ setting: acks, untested: a, reason: r }", "at most one"),
            ("{ untested: a, broker: 3.9, reason: r }", "has no cells"),
        ] {
            let error = scope(entry).unwrap_err();
            assert!(error.contains("m.yaml:4") && error.contains(cause), "{error}");
        }
    }
}
