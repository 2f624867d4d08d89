//! From what a run observed to its verdict, and the reason. Nothing here does I/O.

mod behaviour;
mod diagnosis;
mod evidence;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use diagnosis::{hopeless, is_denial, is_login, is_refused_login, no_answer};
pub use evidence::{Cause, Evidence, Stop};

use crate::driver::protocol::ErrorKind;
use crate::feature::Feature;
use crate::history::Matching;
use crate::history::checks::{self, Damage, Violation};
use crate::history::dropped::{self, Dropped};
use crate::history::figures::Figures;
use crate::report::model::{CheckReport, Diagnosis, Verdict};

#[derive(Clone, Debug)]
pub struct Judgement {
    pub verdict: Verdict,
    pub summary: String,
    pub diagnosis: Option<Diagnosis>,
    pub checks: Vec<CheckReport>,
    pub figures: Figures,
    /// What the client chose to do, such as its `acks`.
    pub behaviour: BTreeMap<String, String>,
    /// It failed only by taking too long, and the evidence shows no cause. A busy machine could do that.
    pub only_late: bool,
}

/// What went wrong, as the application would see it.
#[derive(Clone, Debug)]
pub enum Symptom<'a> {
    Stopped(&'a Stop),
    Damaged(Violation),
    Dropped(Dropped),
}

pub fn judge(evidence: &Evidence) -> Judgement {
    let Evidence { history, script, .. } = evidence;
    let matching = Matching::of(history);
    let figures = Figures::of(history, &matching);
    let behaviour = behaviour::of(evidence, &matching);
    let timestamps = script.requires.contains(&Feature::Timestamps);

    let mut findings = Vec::new();
    if evidence.logs_read {
        findings.push(("intact", checks::intact(history, &matching, timestamps)));
    }
    // The other checks assume that every step ran.
    if evidence.stop.is_none() {
        findings.extend(
            script.checks.iter().map(|check| (checks::name(*check), checks::run(*check, history, &matching, &figures))),
        );
    }

    // Of equally bad symptoms the last wins, and wrong data says more than the step that it held up.
    let mut symptoms: Vec<_> = dropped::find(history, &matching, &evidence.trace, timestamps)
        .into_iter()
        .rev()
        .map(Symptom::Dropped)
        .collect();
    symptoms.extend(evidence.stop.iter().map(Symptom::Stopped));
    symptoms.extend(findings.iter().rev().filter_map(|(_, finding)| finding.clone().err()).map(Symptom::Damaged));
    let worst = symptoms
        .into_iter()
        .map(|symptom| (verdict_for(&symptom, evidence), symptom))
        .max_by_key(|(verdict, _)| *verdict);

    let checks = (findings.into_iter())
        .map(|(check, finding)| CheckReport {
            check: check.to_owned(),
            problem: finding.err().map(|violation| violation.sentence),
        })
        .collect();
    let Some((verdict, symptom)) = worst else {
        let summary = "Every step and check held.".to_owned();
        return Judgement {
            verdict: Verdict::Pass,
            summary,
            diagnosis: None,
            checks,
            figures,
            behaviour,
            only_late: false,
        };
    };
    let explained = diagnosis::explain(evidence, &symptom);
    let late = match &symptom {
        Symptom::Stopped(Stop { cause: Cause::ClientError { error, .. }, .. }) => {
            // The library's own deadline.
            let words = error.to_string().to_lowercase().replace([' ', '_'], "");
            ["timeout", "timedout", "deadline"].iter().any(|word| words.contains(word))
        }
        Symptom::Stopped(stop) => matches!(stop.cause, Cause::Deadline { .. }),
        Symptom::Damaged(violation) => violation.damage == Damage::TooSlow,
        Symptom::Dropped(_) => false,
    };
    let only_late = verdict == Verdict::Fail && late && !explained.definite;
    Judgement {
        verdict,
        summary: explained.summary,
        diagnosis: Some(explained.diagnosis),
        checks,
        figures,
        behaviour,
        only_late,
    }
}

fn verdict_for(symptom: &Symptom<'_>, evidence: &Evidence) -> Verdict {
    let stop = match symptom {
        Symptom::Dropped(_) => return Verdict::Degraded,
        Symptom::Damaged(violation) if violation.damage == Damage::Unmeasured => return Verdict::Error,
        Symptom::Damaged(_) => return Verdict::Fail,
        Symptom::Stopped(stop) => stop,
    };
    // Only a feature that the scenario declares excuses an error: one from the user's config would stop their application.
    let excused = stop
        .uses
        .iter()
        .any(|feature| evidence.script.requires.contains(feature) && evidence.broker_lacks.contains(feature));
    match &stop.cause {
        Cause::Harness(_) => Verdict::Error,
        Cause::LibraryLacks(_) | Cause::BrokerLacks(_) => Verdict::Unsupported,
        Cause::ClientError { error, .. } => match error.kind {
            ErrorKind::Driver => Verdict::Error,
            ErrorKind::Unsupported => Verdict::Unsupported,
            ErrorKind::Client if excused => Verdict::Unsupported,
            ErrorKind::Client => Verdict::Fail,
        },
        Cause::Deadline { last_error: Some(_), .. } if excused => Verdict::Unsupported,
        Cause::Deadline { .. } | Cause::Repeating { .. } | Cause::Crash(_) | Cause::GotIn(_) | Cause::Wrong(_) => {
            Verdict::Fail
        }
    }
}
