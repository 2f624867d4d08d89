//! Ends a step that is overdue, or that can no longer succeed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Done;
use super::clients::retirement;
use super::recorder::Recorder;
use crate::judge::verdict::{self, Cause, Stop};
use crate::machine::load;
use crate::run::starvation;
use crate::wire::tap::Watch;

const TICK: Duration = Duration::from_millis(50);
/// A step that has waited this long is worth a look at the wire and the shared processes, and again after as long.
const LOOK_EVERY: Duration = Duration::from_secs(2);

pub struct Watchdog {
    recorder: Arc<Recorder>,
    watch: Arc<Watch>,
    pub may_end_early: bool,
    /// Deadlines grow while the machine is busy. In a second attempt they are longer from the start.
    pub allows_for_load: bool,
    /// A process shared with other cells kept most of a core busy while a step was overdue.
    pub shared_spinning: bool,
}

impl Watchdog {
    pub fn new(recorder: Arc<Recorder>, watch: Arc<Watch>) -> Self {
        Self { recorder, watch, may_end_early: false, allows_for_load: false, shared_spinning: false }
    }

    pub async fn guard(&mut self, deadline: Duration, step: impl Future<Output = Done>) -> Done {
        self.recorder.await_harness();
        tokio::select! {
            biased;
            done = step => done?,
            stop = self.trouble(deadline) => return Err(stop),
        }
        self.alarm().map_or(Ok(()), Err)
    }

    fn alarm(&self) -> Option<Stop> {
        let state = self.recorder.state();
        state.alarm.clone().or_else(|| state.processes.iter().find_map(|(driver, _)| driver.retired()).map(retirement))
    }

    fn shared_cpu_time(&self) -> Duration {
        let processes = &self.recorder.state().processes;
        processes.iter().filter(|(_, shared)| *shared).filter_map(|(driver, _)| driver.cpu_time()).sum()
    }

    async fn trouble(&mut self, deadline: Duration) -> Stop {
        let began = Instant::now();
        let (mut looked, mut cpu_time, mut lost) = (began, None, Duration::ZERO);
        loop {
            let ticked = Instant::now();
            tokio::time::sleep(TICK).await;
            if let Some(stop) = self.alarm() {
                return stop;
            }
            let grace = self.recorder.state().grace.unwrap_or(began);
            if self.allows_for_load && ticked >= grace {
                lost += starvation::time_lost(ticked.elapsed(), load::slowdown());
            }
            if Instant::now() >= began.max(grace) + deadline + lost {
                return self.overdue(began, deadline);
            }
            if looked.elapsed() < LOOK_EVERY {
                continue;
            }
            if let Some(stop) = self.hopeless() {
                return stop;
            }
            let used = self.shared_cpu_time();
            self.shared_spinning =
                cpu_time.replace(used).is_some_and(|before| used.saturating_sub(before) > looked.elapsed() / 2);
            looked = Instant::now();
        }
    }

    fn hopeless(&self) -> Option<Stop> {
        let awaited = {
            let state = self.recorder.state();
            state.awaited.clone().filter(|_| self.may_end_early && state.history.faults.is_empty())?
        };
        verdict::hopeless(&self.watch.totals(), &awaited.clients)
            .then(|| awaited.in_vain(|state| Cause::Repeating { state }))
    }

    fn overdue(&self, began: Instant, deadline: Duration) -> Stop {
        let state = self.recorder.state();
        let Some(awaited) = state.awaited.clone() else {
            return Cause::Harness(format!("The harness could not carry out a step of its own within {deadline:?}."))
                .into();
        };
        let last = state.history.errors.iter().rfind(|handed| awaited.names.contains(&handed.client));
        let last_error = last.map(|handed| handed.error.clone());
        let waited = deadline + state.grace.unwrap_or(began).saturating_duration_since(began);
        awaited.in_vain(|state| Cause::Deadline { waited, state, last_error })
    }
}
