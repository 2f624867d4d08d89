//! Finds the first release of a client or a broker at which a cell observes something else.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use tokio_util::sync::CancellationToken;

use super::search::Search;
use super::{broker_pattern, client_at, sole_client, with_broker, with_clients};
use crate::base::{InputError, Version};
use crate::client::install;
use crate::cluster::releases;
use crate::judge::compare::{self, Shift, compare};
use crate::machine::Machine;
use crate::model::report::comparison::Axis;
use crate::model::report::{CellReport, Report, Verdict};
use crate::plan::{self, Cell, Filters, Matrix, Plan};
use crate::run::{Runner, batch};

pub struct Bisection<'a> {
    pub matrix: &'a Matrix,
    pub filters: &'a Filters,
    pub vary: Axis,
    pub from: &'a str,
    pub to: &'a str,
}

pub enum BisectResult {
    Interrupted,
    /// No cell differs between the two ends, whose comparison this is.
    NoChange(Report),
    Change {
        before: Version,
        changed: Version,
        /// Releases between those two that could not be tried. The change may be in any of them.
        untried: Vec<Version>,
        /// How many releases were run, and how many there are from end to end.
        runs: (usize, usize),
        /// The comparison of the two neighbours, in the cells that changed.
        neighbours: Report,
    },
}

/// One release's run.
struct Probe {
    report: Report,
    /// The place of each cell in the report, by what stays the same in it from release to release.
    cases: HashMap<String, usize>,
}

/// What tells a release before the change from one after it.
enum Criterion {
    Differs(fn(&CellReport, &CellReport) -> bool),
    /// Noise would set any two releases apart, so each is held against both ends.
    Measure(Shift),
}

impl Criterion {
    /// With the cases that show it. What the client merely chose otherwise is sought only where nothing graver differs.
    fn between(before: &Probe, changed: &Probe) -> Option<(Self, Vec<String>)> {
        let differing = |differ| {
            let cases = Self::Differs(differ).moved(before, changed).filter(|cases| !cases.is_empty())?;
            Some((Self::Differs(differ), cases))
        };
        let shifts = before.beside(changed).filter_map(|(case, old, new)| Some((Shift::between(old, new)?, case)));
        let greatest = shifts.max_by(|(one, _), (other, _)| one.size.total_cmp(&other.size));
        differing(compare::differ)
            .or(greatest.map(|(shift, case)| (Self::Measure(shift), vec![case.clone()])))
            .or_else(|| differing(compare::behave_differently))
    }

    /// The cases in which `probe` has changed. `None` where it cannot tell.
    fn moved(&self, before: &Probe, probe: &Probe) -> Option<Vec<String>> {
        let mut moved = Vec::new();
        for (case, old, new) in before.beside(probe) {
            let has_moved = match self {
                Self::Differs(differ) => differ(old, new),
                Self::Measure(shift) => shift.has_reached(new)?,
            };
            moved.extend(has_moved.then(|| case.clone()));
        }
        Some(moved)
    }
}

impl Probe {
    /// The cells of each case that both ran.
    fn beside<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (&'a String, &'a CellReport, &'a CellReport)> {
        self.cases.iter().filter_map(|(case, &at)| {
            Some((case, &self.report.cells[at], &other.report.cells[*other.cases.get(case)?]))
        })
    }
}

impl Bisection<'_> {
    /// The selected cells at one release.
    pub fn plan_at(&self, flag: &str, release: &str) -> Result<Plan, InputError> {
        let Self { matrix, filters, .. } = self;
        let selected = plan::expand(matrix, filters)?;
        let plan = match self.vary {
            Axis::Client => {
                let entry = client_at(sole_client(matrix, filters)?, flag, release)?;
                let client = entry.client.clone();
                let unnamed = Filters { client: Vec::new(), cell: Vec::new(), ..(*filters).clone() };
                plan::expand(&with_clients(matrix, [entry]), &unnamed)?.only(|cell| cell.client == client)
            }
            Axis::Broker => {
                let matrix = with_broker(matrix, broker_pattern(matrix, filters, Some(self.from))?, flag, release)?;
                plan::expand(&matrix, &Filters { broker: Vec::new(), cell: Vec::new(), ..(*filters).clone() })?
            }
        };
        Ok(plan.only(|cell| {
            filters.cell.is_empty() || selected.cells.iter().any(|named| self.case(named) == self.case(cell))
        }))
    }

    fn case(&self, cell: &Cell) -> String {
        let fixed = if self.vary == Axis::Client { cell.broker.name.clone() } else { cell.client.label() };
        let roles: Vec<_> = cell
            .roles
            .values()
            .map(|player| if *player == cell.client { String::new() } else { player.label() })
            .collect();
        format!("{:?}", (fixed, &cell.config.name, cell.security, &cell.scenario.name, roles))
    }

    fn probe(&self, plan: &Plan, report: Report) -> Probe {
        let cases: HashMap<_, _> = plan.cells.iter().map(|cell| (&cell.id, self.case(cell))).collect();
        let cases = report.cells.iter().enumerate().map(|(at, cell)| (cases[&cell.id].clone(), at)).collect();
        Probe { report, cases }
    }

    fn release(&self, end: &Probe) -> Result<Version> {
        let cell = end.report.cells.first().context("no cell ran")?;
        if let Some(cell) = end.report.cells.iter().find(|cell| cell.verdict == Verdict::Error) {
            bail!("{} has no answer, so there is nothing to search between: {}", self.vary.label(cell), cell.summary);
        }
        let version = if self.vary == Axis::Client { &cell.client_version } else { &cell.broker_version };
        Ok(version
            .parse()
            .map_err(|error| InputError::new(format!("bisect needs final releases at both ends: {error}")))?)
    }

    /// From one end to the other, in either direction.
    async fn releases(&self, machine: &Machine, from: Version, to: Version) -> Result<Vec<Version>> {
        let mut all = match self.vary {
            Axis::Client => install::releases(machine, &sole_client(self.matrix, self.filters)?.client.request).await?,
            Axis::Broker => releases::all(),
        };
        all.retain(|release| release > (&from).min(&to) && release < (&from).max(&to));
        if from > to {
            all.reverse();
        }
        Ok([vec![from], all, vec![to]].concat())
    }

    pub async fn run(
        &self,
        machine: &Machine,
        runner: &Arc<Runner>,
        interrupt: &CancellationToken,
    ) -> Result<BisectResult> {
        let ends = [batch::tagged(&self.plan_at("--from", self.from)?, "from~"), self.plan_at("--to", self.to)?];
        let [first, last] = batch::run(runner, ends.each_ref(), interrupt).await;
        if interrupt.is_cancelled() {
            return Ok(BisectResult::Interrupted);
        }
        let (mut before, mut changed) = (self.probe(&ends[0], first), self.probe(&ends[1], last));
        let (from, to) = (self.release(&before)?, self.release(&changed)?);
        let Some((criterion, mut tracked)) = Criterion::between(&before, &changed) else {
            return Ok(BisectResult::NoChange(compare(before.report, changed.report, self.vary)));
        };

        let releases = self.releases(machine, from, to).await?;
        let (mut search, mut runs) = (Search::over(releases.len()), 2);
        while let Some(place) = search.next() {
            // A release that `exclude` leaves no cell of is stepped round, like one that cannot be had.
            let Ok(plan) = self.plan_at("--to", &releases[place].to_string()) else {
                search.learn(place, None);
                continue;
            };
            let plan = plan.only(|cell| tracked.contains(&self.case(cell)));
            let probe = self.probe(&plan, runner.run(&plan, interrupt).await);
            if interrupt.is_cancelled() {
                return Ok(BisectResult::Interrupted);
            }
            runs += 1;
            let answered = probe.cases.len() == tracked.len()
                && probe.report.cells.iter().all(|cell| cell.verdict != Verdict::Error);
            let moved = criterion.moved(&before, &probe).filter(|_| answered);
            search.learn(place, moved.as_ref().map(|moved| !moved.is_empty()));
            match moved {
                None => {}
                Some(moved) if moved.is_empty() => before = probe,
                // Cells that have not changed yet do so later, and cannot be the first.
                Some(moved) => (tracked, changed) = (moved, probe),
            }
        }
        let [before, changed] = [before, changed].map(|Probe { mut report, cases }| {
            let ids: Vec<_> = tracked.iter().map(|case| report.cells[cases[case]].id.clone()).collect();
            report.cells.retain(|cell| ids.contains(&cell.id));
            report
        });
        Ok(BisectResult::Change {
            neighbours: compare(before, changed, self.vary),
            before: releases[search.before].clone(),
            changed: releases[search.changed].clone(),
            untried: releases[search.between()].to_vec(),
            runs: (runs, releases.len()),
        })
    }
}
