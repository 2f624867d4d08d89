//! Takes a further run of a cell into its report.

use super::attempts::answers;
use crate::model::report::{Attempt, CellReport, Repeats, Verdict};

/// The cell keeps every attempt, and the sentence and evidence of its worst run that had an answer.
pub fn absorb(cell: &mut CellReport, mut run: CellReport) {
    let runs = |cell: &CellReport| {
        let failed = u32::from(cell.verdict > Verdict::Unsupported);
        let once = Repeats { runs: 1, failed };
        if cell.verdict == Verdict::Error { Repeats::default() } else { cell.repeats.unwrap_or(once) }
    };
    let gravity = |cell: &CellReport| {
        (cell.verdict != Verdict::Error).then(|| (cell.verdict, cell.detail.attempts.iter().any(Attempt::shows_damage)))
    };
    let (before, now, is_graver) = (runs(cell), runs(&run), gravity(&run) > gravity(cell));
    let mut attempts = std::mem::take(&mut cell.detail.attempts);
    attempts.append(&mut run.detail.attempts);
    cell.seconds += run.seconds;
    cell.retried |= run.retried;
    if is_graver {
        (cell.verdict, cell.summary, cell.evidence) = (run.verdict, run.summary, run.evidence);
        (cell.setup, cell.detail) = (run.setup, run.detail);
    }
    // A variant may have failed in a run that another variant left without an answer.
    let worst = attempts.iter().filter(|attempt| attempt.counts()).max_by_key(|attempt| attempt.verdict);
    if let Some(worst) = worst.filter(|worst| worst.verdict > cell.verdict) {
        (cell.verdict, cell.summary, cell.detail.diagnosis) = (worst.verdict, worst.summary.clone(), None);
    }
    cell.detail.attempts = attempts;
    let repeats = Repeats { runs: before.runs + now.runs, failed: before.failed + now.failed };
    cell.repeats = (answers(cell) > 1).then_some(repeats);
}
