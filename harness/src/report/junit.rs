//! `junit.xml`: a suite for each pairing, and a case for each cell.

use std::time::Duration;

use anyhow::Result;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::model::{CellReport, Report, Verdict};
use super::outline::group;
use super::text::{block, line};

pub fn render(report: &Report) -> Result<String> {
    let mut junit = quick_junit::Report::new(line(&report.run.name));
    junit.set_time(duration(report.run.seconds));
    for (pairing, cells) in group(&report.cells, |cell| line(&cell.pairing_label())) {
        let mut suite = TestSuite::new(&pairing);
        suite.set_time(duration(cells.iter().map(|cell| cell.seconds).sum()));
        for cell in cells {
            let mut case = TestCase::new(line(&cell.case_label()), status(cell));
            case.set_classname(&pairing).set_time(duration(cell.seconds));
            suite.add_test_case(case);
        }
        junit.add_test_suite(suite);
    }
    Ok(junit.to_string()?)
}

fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}

fn status(cell: &CellReport) -> TestCaseStatus {
    let mut status = match (cell.verdict, cell.expected) {
        (Verdict::Pass, true) => return TestCaseStatus::success(),
        (Verdict::Error, _) => TestCaseStatus::non_success(NonSuccessKind::Error),
        (_, false) => TestCaseStatus::non_success(NonSuccessKind::Failure),
        (_, true) => TestCaseStatus::skipped(),
    };
    let note = cell.staleness().or_else(|| {
        let entry = cell.expectation.as_ref().filter(|_| cell.expected)?;
        Some(format!("Expected by {}: {}", entry.place, entry.reason))
    });
    let message: Vec<_> =
        (cell.verdict != Verdict::Pass).then(|| cell.summary.clone()).into_iter().chain(note).collect();
    let message = message.join(" ");
    let description = block(&description(cell, &message));
    status.set_type(cell.verdict.to_string()).set_message(line(&message)).set_description(description);
    status
}

fn description(cell: &CellReport, message: &str) -> String {
    let mut lines = vec![message.to_owned()];
    lines.extend(cell.detail.diagnosis.iter().flat_map(|found| &found.evidence).map(|fact| format!("- {fact}")));
    lines.extend(cell.remedy().map(|remedy| format!("Remedy: {remedy}")));
    lines.extend(cell.repeats.map(|repeats| format!("Failed in {} of {} runs.", repeats.failed, repeats.runs)));
    lines.extend(cell.evidence.as_ref().map(|folder| format!("Evidence: {folder}")));
    lines.extend((!cell.rerun.is_empty()).then(|| format!("Run it again: {}", cell.rerun)));
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::super::fixture::{hostile, mixed};
    use super::*;

    fn outcomes(report: &Report) -> Vec<String> {
        let xml = render(report).unwrap();
        let document = roxmltree::Document::parse(&xml).unwrap();
        let cases = document.descendants().filter(|node| node.has_tag_name("testcase"));
        cases.map(|case| case.first_element_child().map_or("ok", |child| child.tag_name().name()).to_owned()).collect()
    }

    #[test]
    fn only_what_fails_the_run_fails_in_junit() {
        let expected = ["ok", "skipped", "skipped", "failure", "ok", "failure", "failure", "failure", "error"];
        assert_eq!(outcomes(&mixed()), expected);
    }

    #[test]
    fn is_well_formed_whatever_the_text() {
        assert_eq!(outcomes(&hostile()), ["failure"]);
    }
}
