//! One cell: its variants and repeats, and the rules for running one of them again.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use futures::future::join_all;
use tokio::sync::SemaphorePermit;

use super::Runner;
use super::attempt::{self, Conditions, Doubt, Played};
use super::results::Results;
use super::site::Site;
use crate::lock::locked;
use crate::plan::{Cell, ClusterPlan};
use crate::report::model::{Attempt, CellDetail, Repeats, Verdict};
use crate::report::observations::Observations;
use crate::spec::scenario::{Step, Variant};

/// How much longer deadlines are in a second attempt.
const ROOM: u32 = 3;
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
        let (summary, diagnosis) = crate::verdict::no_answer(cause);
        Self {
            verdict: Verdict::Error,
            summary,
            detail: CellDetail { diagnosis: Some(diagnosis), ..CellDetail::default() },
            ..Self::default()
        }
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
) -> Outcome {
    for client in std::iter::once(&cell.client).chain(cell.roles.values()) {
        if let Err(error) = runner.clients.shared(client).await {
            return Outcome::no_answer(&format!("{error:#}"));
        }
    }
    let job = Job { runner, cell, plan, shared, results, turn: Mutex::default() };
    let mut runs = Vec::new();
    for _ in 0..runner.options.repeat {
        job.take_turn().await;
        runs.push(join_all(cell.scenario.variants.iter().map(|variant| job.variant(variant))).await);
    }
    super::fold::fold(runs)
}

impl Job<'_> {
    /// A cell with a cluster of its own is held back by the memory budget instead.
    async fn take_turn(&self) {
        if self.shared.is_some() && locked(&self.turn).is_none() {
            let turns = if is_heavy(self.cell) { self.runner.options.jobs as u32 } else { 1 };
            let turn = self.runner.jobs.acquire_many(turns).await.ok();
            *locked(&self.turn) = turn;
        }
    }

    async fn variant(&self, variant: &Variant) -> Outcome {
        let mut conditions =
            Conditions { alone: self.cell.client.application().is_some(), room: 1, undisturbed: false };
        let mut attempts: Vec<Attempt> = Vec::new();
        loop {
            let Played { mut outcome, doubt } = self.attempt(variant, conditions).await;
            let again = match next_move(doubt, conditions) {
                Move::Stand => None,
                Move::Again(why, conditions) => Some((why, conditions)),
                Move::GiveUp(why) => {
                    let (summary, mut diagnosis) = crate::verdict::no_answer(&why);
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
                outcome.retried = conditions.room > 1;
                outcome.detail.attempts = attempts;
                return outcome;
            };
            conditions = next;
        }
    }

    async fn attempt(&self, variant: &Variant, conditions: Conditions) -> Played {
        let play = async |site: &Site| {
            // Only once it has its cluster: the memory for that may be held by cells that wait for a turn.
            let mut _every_turn = None;
            if conditions.undisturbed {
                // Or two such cells would wait for each other's turn.
                locked(&self.turn).take();
                _every_turn = self.runner.jobs.acquire_many(self.runner.options.jobs as u32).await.ok();
            }
            let began = Instant::now();
            let mut played = attempt::play(self.runner, self.cell, &variant.script, site, conditions).await;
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
            Err(error) => Played { outcome: Outcome::no_answer(&format!("{error:#}")), doubt: None },
        }
    }
}

enum Move {
    Stand,
    Again(String, Conditions),
    /// Even the room that it was given was too little to tell a hang from a busy machine.
    GiveUp(String),
}

fn next_move(doubt: Option<Doubt>, now: Conditions) -> Move {
    let starved =
        |slowdown: f64| format!("The machine was starved: work took {slowdown:.1} times as long as it should.");
    match doubt {
        Some(Doubt::SharedProcess(why)) if !now.alone => Move::Again(why, Conditions { alone: true, ..now }),
        Some(Doubt::Starved { slowdown, spinning }) if now.room == 1 => {
            Move::Again(starved(slowdown), Conditions { alone: now.alone || spinning, room: ROOM, ..now })
        }
        // It had less than half the processor time that its deadlines mean on an idle machine.
        Some(Doubt::Starved { slowdown, .. }) if slowdown > f64::from(2 * ROOM) => match now.undisturbed {
            // The run's own cells may be what starves it.
            false => Move::Again(starved(slowdown), Conditions { undisturbed: true, ..now }),
            true => Move::GiveUp(starved(slowdown)),
        },
        _ => Move::Stand,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST: Conditions = Conditions { alone: false, room: 1, undisturbed: false };
    const SECOND: Conditions = Conditions { alone: true, room: ROOM, ..FIRST };
    const LAST: Conditions = Conditions { undisturbed: true, ..SECOND };

    fn starved(slowdown: f64) -> Option<Doubt> {
        Some(Doubt::Starved { slowdown, spinning: false })
    }

    #[test]
    fn a_starved_cell_runs_again_and_is_never_blamed_for_the_machine() {
        assert!(matches!(next_move(None, FIRST), Move::Stand));
        assert!(matches!(next_move(starved(2.5), FIRST), Move::Again(_, Conditions { alone: false, room: ROOM, .. })));
        assert!(matches!(next_move(starved(2.5), SECOND), Move::Stand));
        assert!(matches!(next_move(starved(8.0), SECOND), Move::Again(_, Conditions { undisturbed: true, .. })));
        assert!(matches!(next_move(starved(2.5), LAST), Move::Stand));
        assert!(matches!(next_move(starved(40.0), LAST), Move::GiveUp(_)));
    }

    #[test]
    fn a_spoilt_shared_process_earns_one_run_alone() {
        let spoilt = || Some(Doubt::SharedProcess(String::new()));
        assert!(matches!(next_move(spoilt(), FIRST), Move::Again(_, Conditions { alone: true, room: 1, .. })));
        assert!(matches!(next_move(spoilt(), SECOND), Move::Stand));
    }
}
