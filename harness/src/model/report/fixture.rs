//! Cells and reports for tests.

use crate::model::report::{CellReport, Diagnosis, ExpectationReport, FORMAT, Report, RunFacts, Verdict};

/// `client` is `name@version`.
pub fn cell(broker: &str, client: &str, scenario: &str, verdict: Verdict) -> CellReport {
    let (name, version) = client.rsplit_once('@').unwrap();
    let mut cell = CellReport {
        id: format!("{broker}_{client}_{scenario}"),
        broker: broker.into(),
        broker_version: broker.into(),
        client: name.into(),
        library: name.into(),
        client_version: version.into(),
        config: "default".into(),
        security: "plaintext".into(),
        scenario: scenario.into(),
        verdict,
        seconds: 1.5,
        rerun: format!("kmatrix run m.yaml --broker {broker} --client {client} --scenario {scenario}"),
        ..CellReport::default()
    };
    if verdict != Verdict::Pass {
        cell.summary = format!("The sentence for {verdict}.");
        cell.detail.diagnosis =
            Some(Diagnosis { title: format!("Cause of {verdict}"), remedy: "Change it.".into(), ..Default::default() });
    }
    cell
}

pub fn expecting(cell: CellReport, verdict: Verdict) -> CellReport {
    let expectation = ExpectationReport { verdict, reason: "known".into(), place: "m.yaml:9".into() };
    CellReport { expectation: Some(expectation), ..cell }
}

/// A settled report.
pub fn report(cells: impl IntoIterator<Item = CellReport>) -> Report {
    let run = RunFacts { name: "shop".into(), seconds: 12.0, ..RunFacts::default() };
    let mut report = Report { format: FORMAT, run, cells: cells.into_iter().collect(), ..Report::default() };
    report.settle();
    report
}
