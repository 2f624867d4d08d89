//! Runs several plans as one, so that they share clusters, and gives each its own report.

use std::collections::HashSet;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::Runner;
use crate::model::report::Report;
use crate::plan::{Cell, ClusterPlan, Plan};

pub fn mapped(plan: &Plan, change: impl Fn(&Cell) -> Cell) -> Plan {
    let mut plan = plan.clone();
    let cells = plan.cells.iter_mut().chain(plan.clusters.iter_mut().flat_map(|cluster| &mut cluster.cells));
    cells.for_each(|cell| *cell = Arc::new(change(cell)));
    plan
}

/// The plan with `tag` before each id, so that its cells and their evidence can stand beside another's.
pub fn tagged(plan: &Plan, tag: &str) -> Plan {
    mapped(plan, |cell| Cell { id: format!("{tag}{}", cell.id), ..cell.clone() })
}

/// Several plans as one. Their cells must have different ids.
pub fn merged<const N: usize>(plans: [&Plan; N]) -> Plan {
    let mut all = plans[N - 1].only(|_| false);
    for plan in plans {
        all.cells.extend(plan.cells.iter().cloned());
        for cluster in &plan.clusters {
            if all.clusters.iter_mut().any(|shared| shared.absorb(cluster)) {
                continue;
            }
            let taken = all.clusters.iter().any(|other| other.name == cluster.name);
            let name =
                if taken { format!("{} #{}", cluster.name, all.clusters.len() + 1) } else { cluster.name.clone() };
            all.clusters.push(ClusterPlan { name, ..cluster.clone() });
        }
    }
    all
}

pub async fn run<const N: usize>(
    runner: &Arc<Runner>,
    plans: [&Plan; N],
    interrupt: &CancellationToken,
) -> [Report; N] {
    let mut whole = runner.run(&merged(plans), interrupt).await;
    let mut cells = std::mem::take(&mut whole.cells);
    plans.map(|plan| {
        let ids: HashSet<_> = plan.cells.iter().map(|cell| &cell.id).collect();
        let mut part = Report { cells: cells.extract_if(.., |cell| ids.contains(&cell.id)).collect(), ..whole.clone() };
        part.clusters.retain(|cluster| part.cells.iter().any(|cell| cell.cluster == cluster.name));
        part
    })
}
