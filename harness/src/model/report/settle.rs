//! Which cells are a reason for a non-zero exit.

use super::{CellReport, Report, Verdict};

impl Report {
    /// Sets every cell's `expected`, from the verdicts, the expectations and `fail_on_unsupported`.
    ///
    /// In a comparison, only what got worse counts, and in an incident only what its file says should happen.
    pub fn settle(&mut self) {
        if let Some(comparison) = &self.comparison {
            return comparison.settle(&mut self.cells);
        }
        if let Some(replay) = &self.incident {
            return replay.settle(&mut self.cells);
        }
        let unsupported_fails = self.run.fail_on_unsupported || self.nothing_but_unsupported();
        for cell in &mut self.cells {
            cell.expected = match (cell.verdict, &cell.expectation) {
                (Verdict::Error, _) => false,
                (verdict, Some(expectation)) => verdict == expectation.verdict,
                (Verdict::Pass, None) => true,
                (Verdict::Unsupported, None) => !unsupported_fails,
                (Verdict::Degraded | Verdict::Fail, None) => false,
            };
        }
    }

    /// Never true of one shard of several, since the others may hold cells that pass.
    pub fn nothing_but_unsupported(&self) -> bool {
        self.run.shard.as_ref().is_none_or(|shard| shard.count == 1)
            && !self.cells.is_empty()
            && self.cells.iter().all(|cell| cell.verdict == Verdict::Unsupported)
    }
}

impl CellReport {
    /// An `expect` entry names another verdict than the one found. An `error` says nothing about the entry.
    pub fn is_stale(&self) -> bool {
        self.verdict != Verdict::Error && self.expectation.as_ref().is_some_and(|entry| entry.verdict != self.verdict)
    }
}

#[cfg(test)]
mod tests {
    use super::super::Verdict::*;
    use super::super::fixture::{cell, expecting, report};
    use super::super::{Exit, Shard};

    #[test]
    fn each_verdict_and_expectation_has_its_exit() {
        let cases = [
            (Pass, None, Exit::Success),
            (Unsupported, None, Exit::Success),
            (Degraded, None, Exit::Incompatible),
            (Fail, None, Exit::Incompatible),
            (Error, None, Exit::NoAnswer),
            (Fail, Some(Fail), Exit::Success),
            (Pass, Some(Fail), Exit::Incompatible),
            (Unsupported, Some(Fail), Exit::Incompatible),
            (Fail, Some(Degraded), Exit::Incompatible),
            (Error, Some(Error), Exit::NoAnswer),
        ];
        for (verdict, expect, exit) in cases {
            let mut subject = cell("2.8.2", "java@3.0.0", "headers", verdict);
            if let Some(expect) = expect {
                subject = expecting(subject, expect);
            }
            let report = report([cell("2.8.2", "java@3.0.0", "commit", Pass), subject]);
            assert_eq!(report.exit(), exit, "{verdict} where {expect:?} is expected");
        }
    }

    #[test]
    fn nothing_but_unsupported_fails_a_run_but_not_a_shard() {
        let mut report = report([cell("0.10.2.2", "java@3.0.0", "headers", Unsupported)]);
        assert_eq!(report.exit(), Exit::Incompatible);
        report.run.shard = Some(Shard { index: 1, count: 2, plan: "p".into() });
        report.settle();
        assert_eq!(report.exit(), Exit::Success);
        report.run.fail_on_unsupported = true;
        report.settle();
        assert_eq!(report.exit(), Exit::Incompatible);
    }

    #[test]
    fn an_expect_entry_excuses_unsupported_in_any_case() {
        let mut report = report([expecting(cell("0.10.2.2", "java@3.0.0", "headers", Unsupported), Unsupported)]);
        report.run.fail_on_unsupported = true;
        report.settle();
        assert_eq!(report.exit(), Exit::Success);
    }
}
