//! Small reports for tests.

use crate::judge::compare::{ALL_OLD, Comparer};
use crate::model::report::comparison::Axis;
use crate::model::report::fixture::{cell, expecting, report};
use crate::model::report::observations::Observations;
use crate::model::report::{Attempt, CellReport, Diagnosis, ExpectationReport, Report, Verdict};

/// The cell with an attempt that observed this.
pub fn observing(mut cell: CellReport, variant: &str, verdict: Verdict, observations: Observations) -> CellReport {
    let summary = if verdict == cell.verdict { cell.summary.clone() } else { format!("It is {verdict}.") };
    let observations = Some(observations).filter(|_| verdict != Verdict::Error);
    cell.detail.attempts.push(Attempt {
        variant: variant.into(),
        verdict,
        summary,
        observations,
        ..Attempt::default()
    });
    cell
}

/// Every verdict, an expected failure and a stale entry.
pub fn mixed() -> Report {
    report([
        cell("0.10.2.2", "java@3.9.1", "commit", Verdict::Pass),
        cell("0.10.2.2", "java@3.9.1", "headers", Verdict::Unsupported),
        expecting(cell("0.10.2.2", "sarama@1.45.0", "commit", Verdict::Fail), Verdict::Fail),
        cell("0.10.2.2", "sarama@1.45.0", "headers", Verdict::Degraded),
        cell("2.6.3", "java@3.9.1", "commit", Verdict::Pass),
        expecting(cell("2.6.3", "java@3.9.1", "headers", Verdict::Pass), Verdict::Fail),
        cell("2.6.3", "sarama@1.45.0", "commit", Verdict::Fail),
        cell("2.6.3", "sarama@1.45.0", "headers", Verdict::Fail),
        cell("4.0.0", "java@3.9.1", "commit", Verdict::Error),
    ])
}

/// A gate with one of nearly everything.
pub fn upgrade() -> Report {
    use Verdict::{Fail, Pass};
    let ran = |broker: &str, client: &str, scenario: &str, verdict| {
        let acks = if client == "py@2.5.3" { "1" } else { "all" };
        let seen = Observations { facts: [("acks".into(), acks.into())].into(), ..Observations::default() };
        observing(cell(broker, client, scenario, verdict), "", verdict, seen)
    };
    let side = |client: &str, cells: &[(&str, &str, Verdict)]| {
        report(cells.iter().map(|&(broker, scenario, verdict)| ran(broker, client, scenario, verdict)))
    };
    let (low, high) = ("2.6.3", "3.9.1");
    let old = [(low, "commit", Pass), (low, "zstd", Fail), (low, "lz4", Fail), (low, "seek", Pass)];
    let new = [(low, "commit", Fail), (low, "zstd", Fail), (low, "lz4", Pass)];
    let old = side("py@2.5.3", &[&old[..], &[(high, "commit", Pass), (high, "seek", Pass)]].concat());
    let new = side("py@2.6.0", &[&new[..], &[(high, "commit", Fail), (high, "seek", Pass)]].concat());
    let mut mixed = ran(high, "py@2.6.0", "same-keys", Fail);
    mixed.roles.insert("peer".into(), "py@2.5.3".into());

    let (flake, all_old) = (new.cells[3].id.clone(), format!("{ALL_OLD}{}", mixed.id));
    let mut again: Vec<_> =
        old.cells.iter().chain(&new.cells).chain([&mixed]).filter(|it| it.id != flake).cloned().collect();
    again.push(ran(high, "py@2.6.0", "commit", Pass));
    again.push(CellReport { id: all_old, ..ran(high, "py@2.5.3", "same-keys", Pass) });
    let mut gate = Comparer::new(old, new, Axis::Client, None).with_repeats();
    gate.add_together(report([mixed]));
    repeat(gate, |id| again.iter().find(|cell| cell.id == id).unwrap().clone())
}

/// Gives a gate every run that it asks for, in up to six rounds.
pub fn repeat(mut gate: Comparer, mut run: impl FnMut(&str) -> CellReport) -> Report {
    for _ in 0..6 {
        for (id, runs) in gate.wanted() {
            (0..runs).for_each(|_| gate.absorb(&id, run(&id)));
        }
    }
    gate.conclude()
}

pub const HOSTILE: &str = "</script><img src=x>]]>|\x1b[2J\0\u{ffff}\n::error::x";

/// A failure with markup and control characters wherever a user or a broker has a say.
pub fn hostile() -> Report {
    let mut cell = expecting(cell(HOSTILE, &format!("{HOSTILE}@{HOSTILE}"), HOSTILE, Verdict::Fail), Verdict::Degraded);
    cell.summary = HOSTILE.into();
    cell.config = HOSTILE.into();
    let text = || HOSTILE.to_owned();
    cell.expectation = Some(ExpectationReport { verdict: Verdict::Degraded, reason: text(), place: text() });
    cell.detail.diagnosis = Some(Diagnosis { cause: text(), title: text(), evidence: vec![text()], remedy: text() });
    let mut report = report([cell]);
    report.run.name = text();
    report.run.warnings = vec![text()];
    report
}
