//! How far a pool has been emptied, and the steps that are left.

use super::{contents, evacuation, procedure};
use crate::rules::{PoolChange, Remedy};
use crate::simulate::{NodeProgress, Occupancy};
use crate::util::text::{counted, listed, shell_word};

/// Empty unless somebody has started to empty the pool, and the evidence is good enough to show how far that is.
fn nodes<'a>(pool_change: &PoolChange<'a>) -> &'a [NodeProgress<'a>] {
    let is_shown = pool_change.live_nodes.is_trusted() && !procedure::hides_node_names(pool_change.pool);
    if is_shown && !pool_change.pool.hides_numbers() { pool_change.progress } else { &[] }
}

fn holds_data(one: &NodeProgress<'_>) -> bool {
    matches!(one.contents.occupancy(), Occupancy::Data | Occupancy::PerhapsData)
}

/// A line for each node that is not done, and one for all that are.
pub fn lines(pool_change: &PoolChange<'_>) -> Vec<String> {
    let (done, left): (Vec<_>, Vec<_>) =
        nodes(pool_change).iter().partition(|one| one.contents.occupancy() == Occupancy::Drained);
    let line = |one: &NodeProgress<'_>| {
        let volumes = listed(one.contents.volumes.iter().map(|volume| volume.name));
        let parts = [
            (!one.node.cordoned).then(|| "is not cordoned".to_owned()),
            (!volumes.is_empty()).then(|| format!("holds {volumes}")),
            (volumes.is_empty() && holds_data(one)).then(|| "may hold data".to_owned()),
            (!one.contents.workloads.is_empty())
                .then(|| format!("runs {}", listed(contents::workloads(&one.contents)))),
        ];
        format!("{} {}", one.node.name, parts.into_iter().flatten().collect::<Vec<_>>().join("; "))
    };
    let done =
        (!done.is_empty()).then(|| format!("{} of {} drained", done.len(), counted(done.len() + left.len(), "node")));
    done.into_iter().chain(left.into_iter().map(line)).collect()
}

/// None unless the pool is being emptied. Each step names only the nodes that still need it.
pub(super) fn steps_left(pool_change: &PoolChange<'_>) -> Option<Vec<Remedy>> {
    let all = Some(nodes(pool_change)).filter(|all| !all.is_empty())?;
    let names = |needs: fn(&NodeProgress<'_>) -> bool| {
        Vec::from_iter(all.iter().filter(|one| needs(one)).map(|one| one.node.name.as_str()))
    };
    let arguments = |names: Vec<&str>| {
        (!names.is_empty())
            .then(|| Vec::from_iter(names.iter().map(|name| shell_word(&format!("node/{name}")))).join(" "))
    };
    let cordon = arguments(names(|one| !one.node.cordoned))
        .map(|nodes| Remedy::run("Cordon what is not cordoned yet:", [format!("kubectl cordon {nodes}")]));
    let moves =
        Some(names(holds_data)).filter(|names| !names.is_empty()).map(|names| evacuation::steps(pool_change, &names));
    let drain = arguments(names(|one| !one.contents.workloads.is_empty()))
        .map(|nodes| Remedy::run("Drain what still runs pods:", [procedure::drain(&nodes)]));
    Some(cordon.into_iter().chain(moves.into_iter().flatten()).chain(drain).collect())
}
