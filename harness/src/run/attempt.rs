//! One attempt at one variant of a cell: play it, judge it, and say whether the verdict can be trusted.

use std::sync::Arc;

use super::Runner;
use super::cell::Outcome;
use super::observe;
use super::site::Site;
use super::stage::{Performance, Stage};
use super::starvation::{self, STARVED};
use crate::driver::protocol::ErrorKind;
use crate::history::{HandedError, timeline};
use crate::plan::Cell;
use crate::report::model::{CellDetail, Verdict};
use crate::report::observations::Observations;
use crate::spec::scenario::Script;
use crate::verdict::{self, Cause, Evidence, Stop};

#[derive(Clone, Copy, Debug)]
pub struct Conditions {
    /// Its clients get a process that no other cell uses.
    pub alone: bool,
    /// Multiplies every deadline.
    pub room: u32,
    /// No other cell runs on a shared cluster meanwhile.
    pub undisturbed: bool,
}

/// Why something other than the pairing may have caused a bad verdict.
pub enum Doubt {
    /// The process that it shared with other cells was retired, or was spinning.
    SharedProcess(String),
    /// Work took this many times as long as it should. Perhaps its shared process was spinning too.
    Starved { slowdown: f64, spinning: bool },
}

pub struct Played {
    pub outcome: Outcome,
    pub doubt: Option<Doubt>,
}

pub async fn play(runner: &Arc<Runner>, cell: &Cell, script: &Script, site: &Site, conditions: Conditions) -> Played {
    let stage = Stage::new(runner, cell, script, site, conditions);
    let Performance { mut evidence, prefix, steps, settings, end_ms, mut slowdowns, shared_trouble, shared_spinning } =
        stage.perform().await;
    note_last_error(&mut evidence, end_ms);
    let judged = verdict::judge(&evidence);

    let mut doubt = shared_trouble.filter(|_| judged.verdict != Verdict::Pass).map(Doubt::SharedProcess);
    if judged.starvation_could_explain && doubt.is_none() {
        slowdowns.push(starvation::slowdown().await);
        let slowdown = slowdowns.iter().sum::<f64>() / slowdowns.len() as f64;
        if slowdown >= STARVED {
            doubt = Some(Doubt::Starved { slowdown, spinning: shared_spinning });
        } else if shared_spinning {
            doubt = Some(Doubt::SharedProcess(
                "Some client was spinning in the process that it shared with other cells.".to_owned(),
            ));
        }
    }

    let observations = observe::observations(&cell.config, &evidence, &judged, &steps, &settings);
    // Damaged data is a fact, whatever else went wrong meanwhile.
    doubt.take_if(|_| observations.as_ref().is_some_and(Observations::shows_damage));

    let detail = CellDetail {
        diagnosis: judged.diagnosis,
        steps,
        checks: judged.checks,
        figures: judged.figures.named(),
        behaviour: judged.behaviour,
        settings,
        timeline: timeline::moments(&evidence.history, &judged.figures, end_ms),
        wire: evidence.trace,
        broker_log: evidence.broker_log,
        client_log: evidence.client_log,
        ..CellDetail::default()
    };
    let outcome =
        Outcome { verdict: judged.verdict, summary: judged.summary, detail, observations, ..Outcome::default() };
    Played { outcome: without_prefix(outcome, &prefix), doubt }
}

/// An error that ends a step belongs on the timeline with the others.
fn note_last_error(evidence: &mut Evidence, at_ms: f64) {
    let Some(Stop { cause: Cause::ClientError { error, .. }, clients, .. }) = &evidence.stop else { return };
    let errors = &mut evidence.history.errors;
    if error.kind == ErrorKind::Client && errors.iter().all(|handed| handed.error != *error) {
        let client = clients.first().cloned().unwrap_or_default();
        errors.push(HandedError { at_ms, client, error: error.clone(), fatal: true });
    }
}

/// Sentences use the scenario's own names, so that they read the same in every run. Logs and the wire keep the real ones.
fn without_prefix(mut outcome: Outcome, prefix: &str) -> Outcome {
    let detail = &mut outcome.detail;
    let diagnosis = detail.diagnosis.iter_mut().flat_map(|diagnosis| [&mut diagnosis.title, &mut diagnosis.remedy]);
    let texts = std::iter::once(&mut outcome.summary)
        .chain(diagnosis)
        .chain(outcome.observations.iter_mut().flat_map(Observations::problems_mut).map(|found| &mut found.sentence))
        .chain(detail.steps.iter_mut().filter_map(|step| step.problem.as_mut()))
        .chain(detail.checks.iter_mut().filter_map(|check| check.problem.as_mut()))
        .chain(detail.timeline.iter_mut().flat_map(|moment| [&mut moment.lane, &mut moment.text]));
    for text in texts {
        *text = text.replace(prefix, "");
    }
    outcome
}
