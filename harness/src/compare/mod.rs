//! Compares two runs: what got worse, what was fixed, and what merely changed. No I/O.

mod changes;
pub mod model;
mod pairing;

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;

use crate::report::model::{CellReport, ClusterReport, FORMAT, Report, RunFacts, Verdict};
use model::{Axis, Comparison, Outcome, Pair, SecondRun, Together};

/// A settled report with the cells of `old`, then those of `new`, and their comparison.
///
/// New cells keep their ids; an old cell whose id is taken gets the prefix `old~`. The facts of the run are `new`'s.
pub fn compare(old: &Report, new: &Report, vary: Axis) -> Report {
    let mut old = old.clone();
    set_apart(&mut old, new);
    let sides = pairing::pair(&old.cells, &new.cells, vary);

    let labels = |report: &Report| report.cells.iter().map(|cell| vary.label(cell)).collect::<IndexSet<_>>();
    let (old_labels, new_labels) = (labels(&old), labels(new));
    let comparison = Comparison {
        vary,
        old: old_labels.difference(&new_labels).cloned().collect(),
        new: new_labels.difference(&old_labels).cloned().collect(),
        pairs: sides.iter().map(|&(old, new)| judge(old, new)).collect(),
        together: Vec::new(),
        changes: changes::changes(&sides, vary),
    };

    let mut warnings: IndexSet<_> = old.run.warnings.iter().chain(&new.run.warnings).cloned().collect();
    let any_whole = |sides: &[pairing::Sides<'_>]| sides.iter().any(|(old, new)| old.is_some() && new.is_some());
    if !any_whole(&sides) && any_whole(&pairing::pair(&old.cells, &new.cells, vary.other())) {
        warnings.insert(format!("No cell is in both runs, as the {0} differs: try --vary {0}.", vary.other()));
    }
    let interrupted = old.run.interrupted || new.run.interrupted;
    old.clients.retain(|client| !new.clients.contains(client));
    let mut report = Report {
        format: FORMAT,
        run: RunFacts { interrupted, warnings: warnings.into_iter().collect(), shard: None, ..new.run.clone() },
        clusters: [old.clusters, new.clusters.clone()].concat(),
        clients: [old.clients, new.clients.clone()].concat(),
        cells: [old.cells, new.cells.clone()].concat(),
        comparison: Some(comparison),
        incident: None,
    };
    report.settle();
    report
}

/// The new cells that regressed, which a gate runs again before it blocks.
pub fn regressions(report: &Report) -> Vec<&CellReport> {
    let pairs = report.comparison.iter().flat_map(|comparison| &comparison.pairs);
    let ids: HashSet<_> = pairs.filter(|pair| pair.outcome == Outcome::Regressed).flat_map(|pair| &pair.new).collect();
    report.cells.iter().filter(|cell| ids.contains(&cell.id)).collect()
}

/// Takes in a second run of regressed cells, by id. One that passes no longer blocks; one that is `error` has no answer.
pub fn confirm(report: &mut Report, second_run: &[CellReport]) {
    let again: HashMap<_, _> = second_run.iter().map(|cell| (&cell.id, cell)).collect();
    let Some(comparison) = &mut report.comparison else { return };
    for pair in comparison.pairs.iter_mut().filter(|pair| pair.outcome == Outcome::Regressed) {
        let Some(cell) = pair.new.as_ref().and_then(|id| again.get(id)) else { continue };
        pair.second_run = Some(SecondRun { verdict: cell.verdict, summary: cell.summary.clone() });
        pair.outcome = match cell.verdict {
            Verdict::Pass => Outcome::Unconfirmed,
            Verdict::Error => Outcome::NoAnswer,
            _ => Outcome::Regressed,
        };
    }
    // A flake must not move the lowest broker that works.
    let passed_again = second_run.iter().filter(|cell| cell.verdict == Verdict::Pass);
    let cells: HashMap<_, _> = report.cells.iter().chain(passed_again).map(|cell| (&cell.id, cell)).collect();
    let find = |id: &Option<String>| cells.get(id.as_ref()?).copied();
    let sides: Vec<_> = comparison.pairs.iter().map(|pair| (find(&pair.old), find(&pair.new))).collect();
    comparison.changes = changes::changes(&sides, comparison.vary);
    report.settle();
}

/// Adds a cell in which old and new ran together, with a sentence on why it blocks or does not.
pub fn add_together(report: &mut Report, cell: CellReport, blocks: bool, why: &str) {
    let entry = Together { cell: cell.id.clone(), blocks, why: why.to_owned() };
    report.comparison.get_or_insert_default().together.push(entry);
    report.cells.push(cell);
    report.settle();
}

fn judge(old: Option<&CellReport>, new: Option<&CellReport>) -> Pair {
    use Verdict::{Error, Pass};
    let outcome = match (old.map(|cell| cell.verdict), new.map(|cell| cell.verdict)) {
        (Some(Error), _) | (_, Some(Error)) => Outcome::NoAnswer,
        (None, _) => Outcome::Added,
        (_, None) => Outcome::Vanished,
        (Some(Pass), Some(Pass)) => Outcome::StillPassing,
        (Some(Pass), _) => Outcome::Regressed,
        (_, Some(Pass)) => Outcome::Fixed,
        _ => Outcome::AlreadyBroken,
    };
    Pair { old: old.map(|cell| cell.id.clone()), new: new.map(|cell| cell.id.clone()), outcome, second_run: None }
}

/// Renames the cells and clusters of `old` that could not stand beside those of `new`, and drops clusters that both share.
fn set_apart(old: &mut Report, new: &Report) {
    let new_ids: HashSet<_> = new.cells.iter().map(|cell| &cell.id).collect();
    let old_ids: HashSet<_> = old.cells.iter().map(|cell| cell.id.clone()).collect();
    for cell in old.cells.iter_mut().filter(|cell| new_ids.contains(&cell.id)) {
        while new_ids.contains(&cell.id) || old_ids.contains(&cell.id) {
            cell.id.insert_str(0, "old~");
        }
    }

    old.clusters.retain(|cluster| !new.clusters.contains(cluster));
    let taken = |cluster: &&mut ClusterReport| new.clusters.iter().any(|other| other.name == cluster.name);
    for cluster in old.clusters.iter_mut().filter(taken) {
        let name = format!("{} (old run)", cluster.name);
        old.cells.iter_mut().filter(|cell| cell.cluster == cluster.name).for_each(|cell| cell.cluster = name.clone());
        cluster.name = name;
    }
}

#[cfg(test)]
mod tests {
    use super::Verdict::*;
    use super::*;
    use crate::report::fixture::{cell, expecting, report};
    use crate::report::model::Exit;

    /// One cell passes on both sides, and the other is as given.
    fn upgrade(old: Option<Verdict>, new: Option<Verdict>) -> Report {
        let side = |client, verdict: Option<Verdict>| {
            let subject = verdict.map(|verdict| cell("2.6.3", client, "commit", verdict));
            report(subject.into_iter().chain([cell("2.6.3", client, "seek", Pass)]))
        };
        compare(&side("py@1", old), &side("py@2", new), Axis::Client)
    }

    #[test]
    fn only_what_got_worse_blocks() {
        let answers = [Pass, Unsupported, Degraded, Fail];
        for (old, new) in answers.iter().flat_map(|&old| answers.map(|new| (old, new))) {
            let exit = if old == Pass && new != Pass { Exit::Incompatible } else { Exit::Success };
            assert_eq!(upgrade(Some(old), Some(new)).exit(), exit, "{old} to {new}");
        }
        for verdict in answers.map(Some) {
            assert_eq!(upgrade(verdict, None).exit(), Exit::Incompatible, "{verdict:?} vanished");
            assert_eq!(upgrade(None, verdict).exit(), Exit::Success, "{verdict:?} added");
            assert_eq!(upgrade(verdict, Some(Error)).exit(), Exit::NoAnswer);
            assert_eq!(upgrade(Some(Error), verdict).exit(), Exit::NoAnswer);
        }
    }

    #[test]
    fn expect_entries_neither_block_nor_excuse() {
        let run = |client, verdict| report([expecting(cell("2.6.3", client, "commit", verdict), Fail)]);
        assert_eq!(compare(&run("py@1", Fail), &run("py@2", Pass), Axis::Client).exit(), Exit::Success);
        assert_eq!(compare(&run("py@1", Pass), &run("py@2", Fail), Axis::Client).exit(), Exit::Incompatible);
    }

    #[test]
    fn nothing_passing_on_either_side_is_no_success() {
        let run = |client| report([cell("2.6.3", client, "commit", Fail)]);
        assert_eq!(compare(&run("py@1"), &run("py@2"), Axis::Client).exit(), Exit::Incompatible);
    }

    #[test]
    fn two_runs_of_the_same_cells_keep_their_verdicts_apart() {
        let run = |verdict| report([cell("2.6.3", "py@1", "commit", verdict)]);
        let compared = compare(&run(Pass), &run(Fail), Axis::Client);
        assert_eq!(compared.cells[0].id, format!("old~{}", compared.cells[1].id));
        assert_eq!(compared.cells.iter().map(|cell| cell.expected).collect::<Vec<_>>(), [true, false]);
    }

    #[test]
    fn the_wrong_axis_draws_a_hint() {
        let run = |broker| report([cell(broker, "py@1", "commit", Pass)]);
        let wrong = compare(&run("2.8.2"), &run("4.0.0"), Axis::Client);
        assert!(wrong.exit() == Exit::Incompatible && wrong.run.warnings[0].ends_with("try --vary broker."));
        assert_eq!(compare(&run("2.8.2"), &run("4.0.0"), Axis::Broker).exit(), Exit::Success);
    }

    #[test]
    fn a_second_run_decides_a_regression() {
        for (second, exit) in [(Fail, Exit::Incompatible), (Pass, Exit::Success), (Error, Exit::NoAnswer)] {
            let mut gate = upgrade(Some(Pass), Some(Fail));
            let again = CellReport { verdict: second, ..regressions(&gate)[0].clone() };
            confirm(&mut gate, &[again]);
            assert_eq!(gate.exit(), exit, "{second}");
        }
    }

    #[test]
    fn old_and_new_together_block_only_where_told() {
        for (blocks, exit) in [(true, Exit::Incompatible), (false, Exit::Success)] {
            let mut gate = upgrade(Some(Pass), Some(Pass));
            add_together(&mut gate, cell("2.6.3", "py@2", "mixed-group", Fail), blocks, "");
            assert_eq!(gate.exit(), exit);
        }
    }
}
