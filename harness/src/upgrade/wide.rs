//! The wide part of a client's gate: the suites that it plays beyond the matrix's own scenarios, and where. Pure.

use crate::base::InputError;
use crate::model::scenario::Dependence;
use crate::plan::files::built_in::{self, WIDE};
use crate::plan::{Cell, Filters, Matrix, Plan, ScenarioUse, Selector};

/// The built-in scenarios in this suite show what a rolling deploy does.
pub const ROLLING_DEPLOY: &str = "rolling-deploy";

/// The wide suites. Where a broker lacks what one of their scenarios requires, no application can be relying on it, so
/// the scenario is `unsupported` at once.
pub fn scenarios() -> Result<Vec<ScenarioUse>, InputError> {
    let mut scenarios = built_in::in_suites(&WIDE)?;
    for script in scenarios.iter_mut().flat_map(|scenario| &mut scenario.variants).map(|variant| &mut variant.script) {
        script.requires_of_broker.extend(&script.requires);
    }
    Ok(scenarios.into_iter().map(Into::into).collect())
}

/// The matrix with the gate's scenarios that `--scenario` names and that it does not list. A word that fits one of
/// the matrix's own means only those, unless it is one of the wide suites.
pub fn with_named(matrix: &Matrix, filters: &Filters) -> Result<Matrix, InputError> {
    let selector = |words: Vec<String>| Selector::from(&Filters { scenario: words, ..Filters::default() });
    let words = filters.scenario.iter().flat_map(|list| list.split(',')).filter(|word| {
        let own = selector(vec![word.to_string()]);
        WIDE.contains(&&*word.to_lowercase()) || !matrix.scenario_uses().any(|used| own.names(&used.scenario))
    });
    let named = selector(words.map(str::to_owned).collect());
    let mut matrix = matrix.clone();
    if filters.scenario.is_empty() {
        return Ok(matrix);
    }
    let mut uses = scenarios()?;
    uses.extend(built_in::in_suites(&[ROLLING_DEPLOY])?.into_iter().map(ScenarioUse::from));
    uses.retain(|used| named.names(&used.scenario));
    let own_lists = matrix.clients.iter_mut().filter_map(|entry| entry.scenarios.as_mut());
    for list in own_lists.chain([&mut matrix.scenarios]) {
        let is_new = |used: &&ScenarioUse| list.iter().all(|listed| listed.scenario.name != used.scenario.name);
        list.extend(uses.iter().filter(is_new).cloned().collect::<Vec<_>>());
    }
    Ok(matrix)
}

/// Where the whole of the wide part runs: the newest broker, which lacks least, and there the first config and mode.
pub fn home(plan: &Plan) -> Option<&Cell> {
    plan.cells.iter().rev().max_by_key(|cell| &cell.broker.version).map(|cell| &**cell)
}

/// Whether the cell is at `home`, or differs from it in one thing on which its scenario depends.
pub fn is_wanted(cell: &Cell, home: &Cell) -> bool {
    let differences = [
        (Dependence::Broker, cell.broker.name != home.broker.name),
        (Dependence::Config, cell.config.name != home.config.name),
        (Dependence::Security, cell.security != home.security),
    ];
    let mut differing = differences.iter().filter(|(_, differs)| *differs).map(|(axis, _)| axis);
    match (differing.next(), differing.next()) {
        (None, _) => true,
        (Some(axis), None) => cell.scenario.variants[0].script.depends_on.contains(axis),
        _ => false,
    }
}
