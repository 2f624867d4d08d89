//! What every format says of a comparison.

use std::collections::HashMap;

use super::model::{CellReport, Report, Verdict};
use super::outline::{Finding, Section, group, stale_entries};
use super::text::count;
use crate::compare::model::{Comparison, Outcome, Pair, Together};

/// A comparison, with its cells looked up.
pub struct Compared<'a> {
    report: &'a Report,
    pub comparison: &'a Comparison,
    pub pairs: Vec<Sides<'a>>,
    pub together: Vec<(&'a Together, &'a CellReport)>,
}

pub struct Sides<'a> {
    pub pair: &'a Pair,
    pub old: Option<&'a CellReport>,
    pub new: Option<&'a CellReport>,
    /// The new cell, or else the old.
    pub subject: &'a CellReport,
}

impl<'a> Sides<'a> {
    /// Such as `pass → fail`.
    pub fn heading(&self) -> String {
        let verdict = |cell: Option<&CellReport>| cell.map_or("absent".into(), |cell| cell.verdict.to_string());
        let (old, new) = (verdict(self.old), verdict(self.new));
        if old == new { new } else { format!("{old} → {new}") }
    }

    /// The cell that there is most to say about.
    fn telling(&self) -> &'a CellReport {
        self.old.filter(|old| old.verdict == Verdict::Error).unwrap_or(self.subject)
    }

    pub fn sentence(&self) -> String {
        let summary = &self.telling().summary;
        match (self.pair.outcome, &self.pair.second_run, self.old) {
            (Outcome::Vanished, ..) => "The new run has no such cell.".into(),
            (Outcome::Fixed, _, Some(old)) => format!("It was: {}", old.summary),
            (Outcome::Added, ..) if self.subject.verdict == Verdict::Pass => "The old run has no such cell.".into(),
            (Outcome::Unconfirmed, ..) => format!("{summary} A second run passed."),
            (Outcome::NoAnswer, Some(second), _) => format!("{summary} A second run had no answer: {}", second.summary),
            (Outcome::Regressed, Some(_), _) => format!("{summary} A second run confirmed it."),
            _ => summary.clone(),
        }
    }
}

impl<'a> Compared<'a> {
    pub fn of(report: &'a Report) -> Option<Self> {
        let comparison = report.comparison.as_ref()?;
        let cells: HashMap<_, _> = report.cells.iter().map(|cell| (cell.id.as_str(), cell)).collect();
        let find = |id: Option<&str>| cells.get(id?).copied();
        let sides = |pair: &'a Pair| {
            let (old, new) = (find(pair.old.as_deref()), find(pair.new.as_deref()));
            Some(Sides { pair, old, new, subject: new.or(old)? })
        };
        let pairs = comparison.pairs.iter().filter_map(sides).collect();
        let together = comparison.together.iter().filter_map(|entry| Some((entry, find(Some(&entry.cell))?))).collect();
        Some(Self { report, comparison, pairs, together })
    }

    fn having(&self, outcome: Outcome) -> impl Iterator<Item = &Sides<'a>> {
        self.pairs.iter().filter(move |sides| sides.pair.outcome == outcome)
    }

    pub fn answer(&self) -> String {
        let number = |outcome| self.having(outcome).count();
        let (step, all) = (self.comparison.step(), count(self.pairs.len(), "cell"));
        let together = |test: fn(&(&Together, &CellReport)) -> bool| self.together.iter().filter(|t| test(t)).count();
        let unanswered = number(Outcome::NoAnswer) + together(|(_, cell)| cell.verdict == Verdict::Error);
        let worse = [
            (number(Outcome::Regressed), "regressed"),
            (number(Outcome::Vanished), "vanished"),
            (together(|(entry, _)| entry.blocks), "did not work with old and new together"),
        ];
        let worse = worse.iter().filter(|(n, _)| *n > 0).map(|(n, what)| format!("{} {what}", count(*n, "cell")));
        let worse = worse.collect::<Vec<_>>().join(", ");

        if self.report.run.interrupted {
            format!("Interrupted: no answer {step}.")
        } else if unanswered > 0 {
            let also = if worse.is_empty() { worse } else { format!("; {worse}") };
            format!("No answer {step}: the harness or its machine failed in {}{also}.", count(unanswered, "cell"))
        } else if !worse.is_empty() {
            format!("Worse {step}: {worse}.")
        } else if self.comparison.nothing_passed(&self.report.cells) {
            format!("Nothing was shown to work {step}: no cell passed on either side.")
        } else {
            let passing = self.pairs.iter().filter(|sides| sides.subject.verdict == Verdict::Pass).count();
            format!("Nothing got worse {step}: {passing} of {all} passed.")
        }
    }

    pub fn tally(&self) -> Vec<String> {
        let mut outcomes = group(&self.pairs, |sides| sides.pair.outcome);
        outcomes.sort_keys();
        let pairs = outcomes.iter().map(|(outcome, pairs)| format!("{} {}", pairs.len(), outcome.words()));
        let together = self.together.len();
        pairs.chain((together > 0).then(|| format!("{together} with old and new together"))).collect()
    }

    pub fn sections(&self) -> Vec<Section<'a>> {
        let pairs = |title, outcome| {
            let groups = group(self.having(outcome), |sides| (sides.heading(), sides.sentence())).into_iter();
            let findings = groups.map(|((heading, sentence), pairs)| {
                let finding = Finding::new(heading, sentence, pairs.iter().map(|sides| sides.telling()).collect());
                Finding { remedy: finding.remedy.filter(|_| outcome != Outcome::Vanished), ..finding }
            });
            Section { title, findings: findings.collect() }
        };
        let together = |title, blocks| {
            let entries =
                self.together.iter().filter(|(entry, cell)| entry.blocks == blocks && cell.verdict != Verdict::Pass);
            let groups = group(entries, |(entry, cell)| (cell.verdict, format!("{} {}", cell.summary, entry.why)));
            let findings = groups.into_iter().map(|((verdict, sentence), entries)| {
                Finding::new(verdict.to_string(), sentence, entries.iter().map(|(_, cell)| *cell).collect())
            });
            Section { title, findings: findings.collect() }
        };
        let stale = stale_entries(self.pairs.iter().filter_map(|sides| sides.new));
        vec![
            pairs("No answer", Outcome::NoAnswer),
            pairs("Regressions", Outcome::Regressed),
            pairs("Vanished cells", Outcome::Vanished),
            together("Old and new do not work together", true),
            pairs("Not confirmed by a second run", Outcome::Unconfirmed),
            pairs("Fixes", Outcome::Fixed),
            pairs("Already broken", Outcome::AlreadyBroken),
            together("Old and new together, not held against the upgrade", false),
            pairs("New cells", Outcome::Added),
            Section { title: "Stale expect entries, which do not block", findings: stale },
        ]
    }
}
