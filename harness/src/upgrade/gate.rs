//! Runs the old and the new side of an upgrade on the same clusters, and finds what got worse.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use super::{client_from, parts, with_clients};
use crate::compare::model::Axis;
use crate::compare::{add_together, compare, confirm, regressions};
use crate::machine::Machine;
use crate::plan::{self, Cell, ClientEntry, Filters, Matrix, Plan, ScenarioUse};
use crate::project::Tree;
use crate::report::model::{CellReport, Report, Verdict};
use crate::run::Runner;
use crate::spec::{InputError, built_in};

/// The built-in scenarios in this suite show what a rolling deploy does.
const ROLLING_DEPLOY: &str = "rolling-deploy";
const AGAIN: &str = "again~";
const ALL_OLD: &str = "all-old~";

/// One client entry, before and after.
pub struct Move {
    pub old: ClientEntry,
    pub new: ClientEntry,
}

pub struct Gate {
    vary: Axis,
    old: Plan,
    new: Plan,
    /// Cells in which old and new take different roles.
    mixed: Plan,
    /// The same cells with the old version in every role, under the same ids.
    all_old: Plan,
}

/// The entries whose lock files differ between a git revision and the working tree, and a line on each that does not.
pub async fn moves_since(
    machine: &Machine,
    matrix: &Matrix,
    filters: &Filters,
    base: &str,
) -> Result<(Vec<Move>, Vec<String>)> {
    let cells = plan::expand(matrix, filters)?.cells;
    let (mut moves, mut notes) = (Vec::new(), Vec::new());
    for entry in matrix.clients.iter().filter(|entry| cells.iter().any(|cell| cell.client == entry.client)) {
        let (client, Some(from)) = (&entry.client, &entry.client.from) else { continue };
        let old = from.request_in(machine, &Tree::at(base, &from.file)?, &client.request).await?;
        let new = from.request_in(machine, &Tree::Working, &client.request).await?;
        match (old, new) {
            (_, None) => {
                return Err(
                    InputError::new(format!("{} has no {}", from.file.display(), client.request.library)).into()
                );
            }
            (None, _) => {
                notes.push(format!("{} is new since {base}, so it has nothing to be compared with.", client.name))
            }
            (Some(old), Some(new)) if old == new => notes.push(format!("{} is the same as in {base}.", client.name)),
            (Some(old), Some(new)) => moves.push(Move { old: client_from(entry, old), new: client_from(entry, new) }),
        }
    }
    if moves.is_empty() && notes.is_empty() {
        let what =
            format!("no selected client of {} has `from:`, so --base has no version to read", matrix.file.display());
        return Err(InputError::new(what).hint("let the entry name its lock file, or give --from and --to").into());
    }
    Ok((moves, notes))
}

impl Gate {
    pub fn for_broker(old: &Matrix, new: &Matrix, filters: &Filters) -> Result<Self, InputError> {
        let filters = Filters { broker: Vec::new(), ..filters.clone() };
        Ok(Self::apart(Axis::Broker, plan::expand(old, &filters)?, plan::expand(new, &filters)?))
    }

    pub fn for_clients(matrix: &Matrix, moves: &[Move], filters: &Filters) -> Result<Self, InputError> {
        let filters = Filters { client: Vec::new(), ..filters.clone() };
        let side = |pick: fn(&Move) -> &ClientEntry| {
            let plan = plan::expand(&with_clients(matrix, moves.iter().map(pick).cloned()), &filters)?;
            Ok::<_, InputError>(plan.only(|cell| moves.iter().any(|moved| pick(moved).client == cell.client)))
        };
        let mut gate = Self::apart(Axis::Client, side(|moved| &moved.old)?, side(|moved| &moved.new)?);
        let scenarios: Vec<_> = built_in::scenarios()?
            .into_iter()
            .filter(|scenario| scenario.variants[0].script.suites.iter().any(|suite| suite == ROLLING_DEPLOY))
            .collect();
        for Move { old, new } in moves {
            for (tag, client, peer) in [("new-with-old~", new, old), ("old-with-new~", old, new)] {
                let uses = scenarios.iter().map(|scenario| {
                    let roles = scenario.variants[0]
                        .script
                        .roles
                        .iter()
                        .map(|role| (role.clone(), vec![peer.client.clone()]))
                        .collect();
                    ScenarioUse { roles, ..scenario.clone().into() }
                });
                let entry = ClientEntry { scenarios: Some(uses.collect()), ..client.clone() };
                // The filters passed for each side, so this can fail only by selecting no cell.
                let Ok(plan) = plan::expand(&Matrix { clients: vec![entry], ..matrix.clone() }, &filters) else {
                    continue;
                };
                let mixed = parts::tagged(&plan, tag);
                gate.all_old = parts::merged([&gate.all_old, &recast(&mixed, old)]);
                gate.mixed = parts::merged([&gate.mixed, &mixed]);
            }
        }
        Ok(gate)
    }

    fn apart(vary: Axis, old: Plan, new: Plan) -> Self {
        let none = new.only(|_| false);
        Self { vary, old: parts::tagged(&old, "old~"), new, mixed: none.clone(), all_old: none }
    }

    pub async fn run(&self, runner: &Arc<Runner>, interrupt: &CancellationToken) -> Report {
        let began = std::time::Instant::now();
        let [old, mixed, new] = parts::run(runner, [&self.old, &self.mixed, &self.new], interrupt).await;
        let mut report = compare(&old, &new, self.vary);

        let troubled = mixed.cells.iter().filter(|cell| !matches!(cell.verdict, Verdict::Pass | Verdict::Error));
        let suspects: HashSet<_> =
            regressions(&report).into_iter().chain(troubled).map(|cell| cell.id.clone()).collect();
        let second = |plan: &Plan, tag| parts::tagged(&plan.only(|cell| suspects.contains(&cell.id)), tag);
        let again = second(&parts::merged([&self.mixed, &self.new]), AGAIN);
        let [again, all_old] = parts::run(runner, [&again, &second(&self.all_old, ALL_OLD)], interrupt).await;
        report.run.interrupted |= interrupt.is_cancelled();
        let (again, all_old) = (untagged(again, AGAIN), untagged(all_old, ALL_OLD));
        confirm(&mut report, &again);

        for mut cell in mixed.cells {
            let same = |others: &[CellReport]| {
                others.iter().find(|other| other.id == cell.id).map(|other| (other.verdict, other.summary.clone()))
            };
            let (again, all_old) = (same(&again), same(&all_old));
            let (blocks, why) =
                judge_together(cell.verdict, again.as_ref().map(|run| run.0), all_old.as_ref().map(|run| run.0));
            if let Some((_, summary)) = [again, all_old].into_iter().flatten().find(|run| run.0 == Verdict::Error) {
                (cell.verdict, cell.summary) =
                    (Verdict::Error, format!("It did not pass, and a run to confirm that had no answer: {summary}"));
            }
            add_together(&mut report, cell, blocks, why);
        }
        let unlisted: Vec<_> =
            mixed.clusters.into_iter().filter(|cluster| !report.clusters.contains(cluster)).collect();
        report.clusters.extend(unlisted);
        report.run.seconds = began.elapsed().as_secs_f64();
        report
    }
}

/// The plan with one client in every role.
fn recast(plan: &Plan, entry: &ClientEntry) -> Plan {
    parts::mapped(plan, |cell| {
        let roles = cell.roles.keys().map(|role| (role.clone(), entry.client.clone())).collect();
        Cell { client: entry.client.clone(), roles, ..cell.clone() }
    })
}

fn untagged(report: Report, tag: &str) -> Vec<CellReport> {
    report.cells.into_iter().map(|cell| CellReport { id: cell.id.trim_start_matches(tag).to_owned(), ..cell }).collect()
}

/// Whether a cell of old and new together blocks, and why.
fn judge_together(mixed: Verdict, again: Option<Verdict>, all_old: Option<Verdict>) -> (bool, &'static str) {
    use Verdict::{Error, Pass};
    match (mixed, again, all_old) {
        (Pass, ..) => (false, "Old and new work together."),
        (Error, ..) | (_, Some(Error) | None, _) | (.., Some(Error) | None) => (false, "It has no answer."),
        (_, Some(Pass), _) => (false, "It passed when it ran again."),
        (.., Some(Pass)) => {
            (true, "It passes with the old version in every role, and twice did not with the new one in one.")
        }
        _ => (false, "It does not pass with the old version in every role either."),
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::upgrade::{client_at, sole_client};

    #[test]
    fn together_blocks_only_what_the_old_version_alone_can_do_and_a_second_run_confirms() {
        use Verdict::{Degraded, Error, Fail, Pass};
        let blocks = |mixed, again, all_old| judge_together(mixed, Some(again), Some(all_old)).0;
        assert!(blocks(Fail, Fail, Pass) && blocks(Degraded, Degraded, Pass));
        assert!(!blocks(Fail, Fail, Fail) && !blocks(Fail, Pass, Pass) && !blocks(Fail, Error, Pass));
        assert!(!judge_together(Pass, None, None).0);
    }

    #[test]
    fn a_client_gate_runs_only_that_client_and_both_ways_together() {
        let text = "{ brokers: [2.6.3], clients: [confluent-kafka@2.5.3, java], scenarios: [commit] }";
        let matrix = Matrix::parse(Path::new("m.yaml"), text).unwrap();
        assert!(sole_client(&matrix, &Filters::default()).is_err());
        let filters = Filters { client: vec!["confluent-kafka".into()], ..Filters::default() };
        let old = sole_client(&matrix, &filters).unwrap().clone();
        let new = client_at(&old, "--to", "2.6.0").unwrap();
        let gate = Gate::for_clients(&matrix, &[Move { old, new }], &filters).unwrap();
        let labels = |plan: &Plan| plan.cells.iter().map(|cell| cell.client.label()).collect::<Vec<_>>();
        assert_eq!(labels(&gate.old), ["confluent-kafka@2.5.3"]);
        assert_eq!(labels(&gate.new), ["confluent-kafka@2.6.0"]);
        assert_eq!(gate.mixed.cells.len(), 8);
        assert_eq!(gate.mixed.clusters.len(), 1);
        assert!(gate.mixed.cells.iter().all(|cell| cell.roles["peer"] != cell.client));
        assert!(
            gate.all_old
                .cells
                .iter()
                .all(|cell| cell.roles["peer"] == cell.client && cell.client.requested() == "2.5.3")
        );
    }
}
