//! Plans the old and the new side of an upgrade.

use super::base::Changes;
use super::with_clients;
use crate::base::InputError;
use crate::model::accept::Acceptance;
use crate::model::report::comparison::{Axis, ClientAccount};
use crate::plan::files::built_in;
use crate::plan::{self, Cell, ClientEntry, Filters, Matrix, Plan, ScenarioUse, Selector};
use crate::run::batch;

/// The built-in scenarios in this suite show what a rolling deploy does.
const ROLLING_DEPLOY: &str = "rolling-deploy";

/// One client entry, before and after.
pub struct ClientChange {
    pub old: ClientEntry,
    pub new: ClientEntry,
}

pub struct Gate {
    pub(super) vary: Axis,
    /// No id of these is also one of `new` or `mixed`.
    pub(super) old: Plan,
    pub(super) new: Plan,
    /// Cells in which old and new take different roles.
    pub(super) mixed: Plan,
    /// The same cells with the old version in every role, under the same ids.
    pub(super) all_old: Plan,
    /// The ids, in `old` and in `new`, of the cells to compare. Without it they are paired by their names.
    pub(super) pairs: Option<Vec<(String, String)>>,
    pub(super) clients: Vec<ClientAccount>,
    /// What only the old side's matrix has, such as `broker 2.6.3`.
    pub(super) removed: Vec<String>,
    pub(super) accept: Vec<(Selector, Acceptance)>,
}

impl Gate {
    pub fn for_broker(old: &Matrix, new: &Matrix, filters: &Filters) -> Result<Self, InputError> {
        let filters = Filters { broker: Vec::new(), ..filters.clone() };
        Ok(Self::apart(Axis::Broker, new, plan::expand(old, &filters)?, plan::expand(new, &filters)?))
    }

    pub fn for_clients(matrix: &Matrix, moves: &[ClientChange], filters: &Filters) -> Result<Self, InputError> {
        let filters = Filters { client: Vec::new(), ..filters.clone() };
        let side = |pick: fn(&ClientChange) -> &ClientEntry| {
            let plan = plan::expand(&with_clients(matrix, moves.iter().map(pick).cloned()), &filters)?;
            Ok::<_, InputError>(plan.only(|cell| moves.iter().any(|moved| pick(moved).client == cell.client)))
        };
        let gate = Self::apart(Axis::Client, matrix, side(|moved| &moved.old)?, side(|moved| &moved.new)?);
        gate.with_rolling_deploys(matrix, moves, &filters)
    }

    pub fn for_changes(matrix: &Matrix, changes: Changes, filters: &Filters) -> Result<Self, InputError> {
        let Changes { old, new, pairs, moves, clients, removed } = changes;
        let empty = Self::apart(Axis::Client, matrix, new.only(|_| false), new);
        let gate = Self { old, pairs: Some(pairs), clients, removed, ..empty };
        gate.with_rolling_deploys(matrix, &moves, &Filters { client: Vec::new(), ..filters.clone() })
    }

    /// Adds the cells in which each client's old and new version work together, each way round.
    fn with_rolling_deploys(
        mut self,
        matrix: &Matrix,
        moves: &[ClientChange],
        filters: &Filters,
    ) -> Result<Self, InputError> {
        let scenarios: Vec<_> = built_in::scenarios()?
            .into_iter()
            .filter(|scenario| scenario.variants[0].script.suites.iter().any(|suite| suite == ROLLING_DEPLOY))
            .collect();
        for ClientChange { old, new } in moves {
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
                let Ok(plan) = plan::expand(&Matrix { clients: vec![entry], ..matrix.clone() }, filters) else {
                    continue;
                };
                let mixed = batch::tagged(&plan, tag);
                self.all_old = batch::merged([&self.all_old, &recast(&mixed, old)]);
                self.mixed = batch::merged([&self.mixed, &mixed]);
            }
        }
        Ok(self)
    }

    /// `matrix` is today's.
    fn apart(vary: Axis, matrix: &Matrix, old: Plan, new: Plan) -> Self {
        let none = new.only(|_| false);
        Self {
            vary,
            old: batch::tagged(&old, "old~"),
            new,
            mixed: none.clone(),
            all_old: none,
            pairs: None,
            clients: Vec::new(),
            removed: Vec::new(),
            accept: matrix.accept.clone(),
        }
    }
}

/// The plan with one client in every role.
fn recast(plan: &Plan, entry: &ClientEntry) -> Plan {
    batch::mapped(plan, |cell| {
        let roles = cell.roles.keys().map(|role| (role.clone(), entry.client.clone())).collect();
        Cell { client: entry.client.clone(), roles, ..cell.clone() }
    })
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::upgrade::{client_at, sole_client};

    #[test]
    fn a_client_gate_runs_only_that_client_and_both_ways_together() {
        let text = "{ brokers: [2.6.3], clients: [confluent-kafka@2.5.3, java], scenarios: [commit] }";
        let matrix = Matrix::parse(Path::new("m.yaml"), text).unwrap();
        assert!(sole_client(&matrix, &Filters::default()).is_err());
        let filters = Filters { client: vec!["confluent-kafka".into()], ..Filters::default() };
        let old = sole_client(&matrix, &filters).unwrap().clone();
        let new = client_at(&old, "--to", "2.6.0").unwrap();
        let gate = Gate::for_clients(&matrix, &[ClientChange { old, new }], &filters).unwrap();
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
