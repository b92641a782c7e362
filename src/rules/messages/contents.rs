//! What the cluster and the plan show on a pool's nodes.

use std::collections::{BTreeSet, HashSet};

use super::{phrases, room, volumes};
use crate::inventory::{Sign, SignKind};
use crate::kubernetes::facts::DisruptionBudget;
use crate::rules::{Data, PoolChange};
use crate::simulate::storage::DataKind;
use crate::simulate::{NodeContents, Occupancy, WorkloadName};
use crate::util::text::{HIDDEN, counted, listed};

pub fn workloads(contents: &NodeContents<'_>) -> Vec<String> {
    contents.workloads.iter().map(workload).collect()
}

pub fn workload(workload: &WorkloadName<'_>) -> String {
    format!("{} {}/{}", workload.kind, workload.namespace, workload.name)
}

pub fn budget(budget: &DisruptionBudget) -> String {
    let allowance = budget.disruptions_allowed.map(|allowed| format!(" (allows {allowed} now)")).unwrap_or_default();
    format!("{}/{}{allowance}", budget.namespace, budget.name)
}

/// What else runs on the nodes, a sentence for each kind.
pub fn occupants(pool_change: &PoolChange<'_>) -> Vec<String> {
    let Some(contents) = pool_change.contents.filter(|_| !pool_change.live_nodes.nodes().is_empty()) else {
        return Vec::new();
    };
    let lists = [
        ("Workloads on these nodes", listed(contents.workloads.iter().map(workload))),
        ("Disruption budgets that cover them", listed(contents.budgets.iter().map(|one| budget(one)))),
        ("Their other claims, which are unavailable while the pods move", listed(contents.network_claims.keys())),
    ];
    let mut lines = labelled(lists);
    if contents.occupancy() == Occupancy::PerhapsData {
        lines.extend(contents.unlocated.iter().map(volumes::unlocated));
        lines.extend(labelled([(
            "An emptyDir is mounted where a database keeps its files",
            with_owners(&contents.suspect_dirs),
        )]));
    }
    let monitoring = "Monitoring data, such as metrics or dashboards, is in an emptyDir and goes with its pod";
    lines.extend(labelled([(monitoring, with_owners(&contents.monitoring_dirs))]));
    if pool_change.proven() == Some(Occupancy::Uncordoned) {
        lines.push("No workload runs on the nodes, but they are not all cordoned, so one still can.".to_owned());
    }
    lines
}

fn labelled<const N: usize>(lists: [(&str, String); N]) -> Vec<String> {
    lists.into_iter().filter(|(_, items)| !items.is_empty()).map(|(what, items)| format!("{what}: {items}.")).collect()
}

fn with_owners(paths: &BTreeSet<(&str, WorkloadName<'_>)>) -> String {
    listed(paths.iter().map(|(path, owner)| format!("{path} ({})", workload(owner))))
}

/// Why the nodes are taken to hold data, or not to, a sentence for each ground.
pub fn grounds(pool_change: &PoolChange<'_>) -> Vec<String> {
    let mut seen = HashSet::new();
    // A service may list a taint twice.
    let signs = listed(pool_change.pool.signs.iter().map(sign).filter(|sign| seen.insert(sign.clone())));
    match (pool_change.data(), pool_change.contents) {
        (Some(Data::Found), Some(contents)) => {
            let count = contents.volumes.iter().filter(|volume| volume.kind != DataKind::Service).count();
            let volumes = (count > 0)
                .then(|| format!("The cluster shows {} with data on these nodes.", counted(count, "volume")));
            let holders = contents
                .holders
                .iter()
                .map(|holder| format!("{}'s {} {}", holder.owner.name, holder.kind, holder.name));
            let others = labelled([
                ("These keep their data there", listed(holders)),
                ("Pods write to host paths there", with_owners(&contents.data_paths)),
                ("Pods keep their data in an emptyDir there", with_owners(&contents.empty_dirs)),
            ]);
            let emptied =
                contents.emptied_systems.iter().map(|system| format!("Every node that can hold {system}'s data goes."));
            let doubts = contents
                .unlocated
                .iter()
                .filter(|doubt| doubt.system().is_some_and(|system| contents.emptied_systems.contains(&system)));
            volumes
                .into_iter()
                .chain(room::sentence(&contents.unplaced))
                .chain(others)
                .chain(emptied)
                .chain(doubts.map(volumes::unlocated))
                .collect()
        }
        (Some(Data::Declared), _) => vec!["The configuration file says that the pool is stateful.".to_owned()],
        (Some(_), _) => vec![format!(
            "Signs of node-local data: {signs}. If they mislead, set stateful = false for this pool in the configuration file."
        )],
        (None, _) if pool_change.declared_stateful == Some(false) => {
            labelled([("The configuration file says that the pool holds no data, in spite of these signs", signs)])
        }
        (None, _) => Vec::new(),
    }
}

pub fn sign(sign: &Sign) -> String {
    match &sign.kind {
        SignKind::Label { key, value } => format!("the label {key} = {value}"),
        SignKind::HiddenLabel => format!("the label {HIDDEN}"),
        SignKind::Taint(taint) => format!("the taint {taint}"),
        SignKind::Name(name) => format!("the name {name}"),
        SignKind::LocalDisks(setting) => format!("local disks ({})", phrases::setting(setting)),
        SignKind::Release(address) => format!("the storage system that {address} installs, which may use every node"),
    }
}
