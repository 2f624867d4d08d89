//! One cell: its variants and repeats, and the attempts of each.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use futures::future::join_all;
use tokio::sync::SemaphorePermit;

use super::Runner;
use super::attempt::{self, Played};
use super::crashes::{Crashes, Tie, Witness};
use super::results::Results;
use super::retry::{Conditions, Move, next_move};
use super::site::{self, Site};
use crate::driver::process::Crash;
use crate::lock::locked;
use crate::plan::{Cell, ClusterPlan};
use crate::report::model::{Attempt, CellDetail, Repeats, Verdict};
use crate::report::observations::Observations;
use crate::spec::scenario::{Step, Variant};
use crate::verdict::{self, Cause, Evidence};

/// Records a second.
const HEAVY_RATE: u32 = 5_000;

#[derive(Default)]
pub struct Outcome {
    pub verdict: Verdict,
    pub summary: String,
    pub seconds: f64,
    pub retried: bool,
    pub repeats: Option<Repeats>,
    pub detail: CellDetail,
    /// Of a single attempt. A cell's are in `detail.attempts`.
    pub observations: Option<Observations>,
}

impl Outcome {
    /// The harness or the machine failed. The first line of `cause` is the summary.
    pub fn no_answer(cause: &str) -> Self {
        let (summary, diagnosis) = verdict::no_answer(cause);
        Self {
            verdict: Verdict::Error,
            summary,
            detail: CellDetail { diagnosis: Some(diagnosis), ..CellDetail::default() },
            ..Self::default()
        }
    }

    /// The cluster cannot do what the scenario asks, which is known before it starts.
    fn broker_lacks(sentence: String) -> Self {
        let judged =
            verdict::judge(&Evidence { stop: Some(Cause::BrokerLacks(sentence).into()), ..Evidence::default() });
        let detail = CellDetail { diagnosis: judged.diagnosis, ..CellDetail::default() };
        Self { verdict: judged.verdict, summary: judged.summary, detail, ..Self::default() }
    }
}

/// Each variant of each repeat of a cell, played to its end.
pub struct Runs(Vec<Vec<Ran>>);

struct Ran {
    outcome: Outcome,
    /// An attempt that a shared process's crash ended, where the variant did not crash again alone.
    crashed: Option<Crashed>,
}

struct Crashed {
    crash: Crash,
    tie: Tie,
    outcome: Outcome,
    /// Its place among the variant's attempts.
    attempt: usize,
}

impl From<Outcome> for Runs {
    fn from(outcome: Outcome) -> Self {
        Self(vec![vec![Ran { outcome, crashed: None }]])
    }
}

impl Runs {
    /// Whether `conclude` has to wait for other cells, which may first need this cell's cluster to end.
    pub fn shared_a_crash(&self) -> bool {
        self.0.iter().flatten().any(|ran| ran.crashed.is_some())
    }

    pub async fn conclude(self, crashes: &Crashes) -> Outcome {
        let runs = self.0.into_iter().map(|run| join_all(run.into_iter().map(|ran| ran.conclude(crashes))));
        super::fold::fold(join_all(runs).await)
    }
}

impl Ran {
    async fn conclude(self, crashes: &Crashes) -> Outcome {
        let mut later = self.outcome;
        let Some(Crashed { crash, tie, mut outcome, attempt }) = self.crashed else { return later };
        if !crashes.falls_to(&crash, tie).await {
            return later;
        }
        let when = if tie == Tie::InCall { "was in the middle of a call" } else { "was running in it" };
        outcome.summary += &format!(" This cell's client {when}. No cell that it served crashed again when run alone.");
        let counted = &mut later.detail.attempts[attempt];
        (counted.set_aside, counted.summary) = (None, outcome.summary.clone());
        if later.verdict == Verdict::Fail {
            return later;
        }
        outcome.detail.attempts = later.detail.attempts;
        Outcome { seconds: later.seconds, retried: later.retried, ..outcome }
    }
}

struct Job<'a> {
    runner: &'a Arc<Runner>,
    cell: &'a Cell,
    plan: &'a ClusterPlan,
    shared: Option<&'a Site>,
    results: &'a Results,
    turn: Mutex<Option<SemaphorePermit<'a>>>,
}

/// Its figures would be those of its neighbours, and theirs its own, so it runs alone.
pub fn is_heavy(cell: &Cell) -> bool {
    let mut steps = cell.scenario.variants.iter().flat_map(|variant| &variant.script.steps);
    steps.any(|step| matches!(step, Step::Traffic(traffic) if traffic.rate >= Some(HEAVY_RATE)))
}

pub async fn run(
    runner: &Arc<Runner>,
    cell: &Cell,
    plan: &ClusterPlan,
    shared: Option<&Site>,
    results: &Results,
) -> Runs {
    if let Some(why) = site::impossible_upgrade(plan) {
        return Outcome::broker_lacks(why).into();
    }
    for client in std::iter::once(&cell.client).chain(cell.roles.values()) {
        if let Err(error) = runner.clients.shared(client).await {
            return Outcome::no_answer(&format!("{error:#}")).into();
        }
    }
    let job = Job { runner, cell, plan, shared, results, turn: Mutex::default() };
    let mut runs = Vec::new();
    for _ in 0..runner.options.repeat {
        job.take_turn().await;
        runs.push(join_all(cell.scenario.variants.iter().map(|variant| job.variant(variant))).await);
    }
    Runs(runs)
}

impl Job<'_> {
    /// A cell with a cluster of its own is held back by the memory budget instead.
    async fn take_turn(&self) {
        if self.shared.is_some() && locked(&self.turn).is_none() {
            let jobs = &self.runner.jobs;
            let turn = if is_heavy(self.cell) { jobs.alone().await } else { jobs.enter().await };
            *locked(&self.turn) = Some(turn);
        }
    }

    async fn variant(&self, variant: &Variant) -> Ran {
        let mut conditions = Conditions { alone: self.cell.client.application().is_some(), ..Conditions::FIRST };
        let (mut attempts, mut doubt_before) = (Vec::<Attempt>::new(), None);
        let mut shared_crash: Option<(Witness<'_>, Crash, Outcome, usize)> = None;
        loop {
            let witness = self.runner.crashes.begin_attempt();
            let Played { mut outcome, doubt, crash } = self.attempt(variant, conditions, &witness.prefix).await;
            if let Some((earlier, ..)) = shared_crash.take_if(|_| crash.is_some()) {
                earlier.crashed_alone();
            }
            let again = match next_move(doubt.as_ref(), doubt_before.as_ref(), conditions) {
                Move::Stand => None,
                Move::Again(why, conditions) => Some((why, conditions)),
                Move::GiveUp(why) => {
                    let (summary, mut diagnosis) = verdict::no_answer(&why);
                    diagnosis.evidence.push(std::mem::replace(&mut outcome.summary, summary));
                    (outcome.verdict, outcome.detail.diagnosis) = (Verdict::Error, Some(diagnosis));
                    None
                }
            };
            attempts.push(Attempt {
                variant: variant.label.clone(),
                verdict: outcome.verdict,
                summary: outcome.summary.clone(),
                seconds: outcome.seconds,
                set_aside: again.as_ref().map(|(why, _)| why.clone()),
                observations: outcome.observations.take().filter(|_| outcome.verdict != Verdict::Error),
            });
            let Some((_, next)) = again else {
                outcome.seconds = attempts.iter().map(|attempt| attempt.seconds).sum();
                outcome.retried = conditions.retried;
                outcome.detail.attempts = attempts;
                let crashed = shared_crash.and_then(|(witness, crash, outcome, attempt)| {
                    Some(Crashed { tie: witness.survived_alone(&crash)?, crash, outcome, attempt })
                });
                return Ran { outcome, crashed };
            };
            if let Some(crash) = crash.filter(|_| !conditions.alone) {
                shared_crash = Some((witness, crash, outcome, attempts.len() - 1));
            }
            (conditions, doubt_before) = (next, doubt);
        }
    }

    async fn attempt(&self, variant: &Variant, conditions: Conditions, prefix: &str) -> Played {
        let play = async |site: &Site| {
            // Only once it has its cluster: the memory for that may be held by cells that wait for a turn.
            let mut _every_turn = None;
            if conditions.undisturbed {
                // Or two such cells would wait for each other's turn.
                locked(&self.turn).take();
                _every_turn = Some((self.runner.jobs.alone().await, self.runner.starts.alone().await));
            }
            let began = Instant::now();
            let mut played = attempt::play(self.runner, self.cell, &variant.script, site, conditions, prefix).await;
            played.outcome.seconds = began.elapsed().as_secs_f64();
            played
        };
        if let Some(site) = self.shared {
            return play(site).await;
        }
        match Site::start(self.runner, self.plan).await {
            Ok(site) => {
                let played = play(&site).await;
                self.results.record_cluster(site.close(self.plan).await);
                played
            }
            Err(error) => Played { outcome: Outcome::no_answer(&format!("{error:#}")), doubt: None, crash: None },
        }
    }
}
