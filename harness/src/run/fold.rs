//! One verdict and one sentence for a cell, from all its variants and repeats.

use super::cell::CellResult;
use crate::base::group;
use crate::model::report::{Attempt, Repeats, Verdict};

/// Past this many different sentences, the variants are only named.
const MOST_SENTENCES: usize = 4;

/// `runs` has a result for each variant of each repeat. The detail is the worst one's, and every attempt is kept.
pub fn fold(runs: Vec<Vec<CellResult>>) -> CellResult {
    let failed = runs.iter().filter(|run| run.iter().any(|result| result.verdict > Verdict::Unsupported)).count();
    let repeats = (runs.len() > 1).then_some(Repeats { runs: runs.len() as u32, failed: failed as u32 });
    let seconds = runs.iter().map(|run| run.iter().map(|result| result.seconds).fold(0.0, f64::max)).sum();
    let retried = runs.iter().flatten().any(|result| result.retried);

    let gravity = |result: &CellResult| (result.verdict, result.detail.attempts.iter().any(Attempt::shows_damage));
    let (mut attempts, mut worst) = (Vec::new(), None::<CellResult>);
    for result in runs.into_iter().flatten() {
        attempts.extend(result.detail.attempts.iter().cloned());
        if worst.as_ref().is_none_or(|worst| gravity(&result) > gravity(worst)) {
            worst = Some(result);
        }
    }
    let mut all = CellResult { seconds, retried, repeats, ..worst.unwrap_or_default() };
    all.summary = of_every_variant(&attempts).unwrap_or(all.summary);
    all.detail.attempts = attempts;
    all
}

/// Where several variants did not pass: each one's sentence, the worst first.
fn of_every_variant(attempts: &[Attempt]) -> Option<String> {
    let mut not_passed: Vec<_> =
        attempts.iter().filter(|attempt| attempt.set_aside.is_none() && attempt.verdict != Verdict::Pass).collect();
    not_passed.sort_by_key(|attempt| std::cmp::Reverse((attempt.verdict, attempt.shows_damage())));
    let worst: Vec<_> = group(not_passed, |attempt| &attempt.variant).into_values().map(|runs| runs[0]).collect();
    if worst.len() < 2 {
        return None;
    }
    let labels = |attempts: &[&Attempt]| attempts.iter().map(|it| &*it.variant).collect::<Vec<_>>().join("; ");
    let mut alike: Vec<_> = group(worst, |attempt| &attempt.summary).into_values().collect();
    let rest = alike.split_off(alike.len().min(MOST_SENTENCES)).concat();
    let sentences = alike.iter().map(|same| format!("{} ({}).", same[0].summary.trim_end_matches('.'), labels(same)));
    let rest = (!rest.is_empty()).then(|| format!("These did not pass either: {}.", labels(&rest)));
    Some(sentences.chain(rest).collect::<Vec<_>>().join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn variant(label: &str, verdict: Verdict, summary: &str) -> CellResult {
        let attempt = Attempt { variant: label.into(), verdict, summary: summary.into(), ..Attempt::default() };
        let mut result = CellResult { verdict, summary: summary.into(), ..CellResult::default() };
        result.detail.attempts.push(attempt);
        result
    }

    #[test]
    fn the_sentence_names_every_variant_that_did_not_pass() {
        let run = || {
            vec![
                variant("codec=gzip", Verdict::Pass, "It held."),
                variant("codec=snappy", Verdict::Unsupported, "It has no snappy."),
                variant("codec=lz4", Verdict::Fail, "It hung."),
                variant("codec=zstd", Verdict::Fail, "It hung."),
            ]
        };
        let cell = fold(vec![run(), run()]);
        assert_eq!(cell.summary, "It hung (codec=lz4; codec=zstd). It has no snappy (codec=snappy).");
        assert_eq!((cell.verdict, cell.repeats), (Verdict::Fail, Some(Repeats { runs: 2, failed: 2 })));
        assert_eq!(cell.detail.attempts.len(), 8);
    }

    #[test]
    fn a_later_pass_does_not_erase_a_failure() {
        let cell = fold(vec![vec![variant("", Verdict::Fail, "It lost one.")], vec![variant("", Verdict::Pass, "")]]);
        assert_eq!((cell.verdict, &*cell.summary), (Verdict::Fail, "It lost one."));
    }
}
