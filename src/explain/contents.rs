//! What the cluster and the plan show on a pool's nodes.

use std::collections::{BTreeSet, HashSet};

use super::phrases;
use crate::cluster::facts::Budget;
use crate::finding::{Stakes, VolumeRow};
use crate::outcome::storage::{Fate, Unlocated, VolumeOutcome};
use crate::outcome::{Contents, Data, Occupancy, Outcome, WorkloadName};
use crate::pool::{Sign, SignKind};
use crate::rules::{Breach, Subject, Violation};
use crate::text::{HIDDEN, counted, listed};

pub fn stakes(subject: &Subject<'_>, violation: &Violation<'_>) -> Stakes {
    let Subject::Pool(outcome) = subject else {
        return Stakes { data_lost: lost(subject.outcomes().iter().copied()), ..Stakes::default() };
    };
    match (&outcome.contents, &violation.breach) {
        (_, Breach::VolumeStranded) => Stakes {
            network_claims: outcome.stranded.iter().map(|stranded| stranded.claim.clone()).collect(),
            ..Stakes::default()
        },
        (Some(contents), Breach::EvictingTaint) => Stakes { workloads: workloads(contents), ..Stakes::default() },
        (Some(contents), _) if violation.takes_disks() => Stakes {
            data_lost: lost([*outcome]),
            volumes: contents.volumes.iter().map(row).collect(),
            workloads: workloads(contents),
            budgets: contents.budgets.iter().map(|one| budget(one)).collect(),
            network_claims: contents.network_claims.keys().cloned().collect(),
        },
        _ => Stakes::default(),
    }
}

pub fn lost<'o>(outcomes: impl IntoIterator<Item = &'o Outcome<'o>>) -> Vec<String> {
    let volumes = outcomes.into_iter().flat_map(|outcome| &outcome.contents).flat_map(|contents| &contents.volumes);
    let lost: BTreeSet<&str> = volumes.filter(|volume| volume.fate == Fate::Lost).map(|volume| volume.name).collect();
    lost.into_iter().map(str::to_owned).collect()
}

pub fn workloads(contents: &Contents<'_>) -> Vec<String> {
    contents.workloads.iter().map(workload).collect()
}

fn workload(workload: &WorkloadName<'_>) -> String {
    format!("{} {}/{}", workload.kind, workload.namespace, workload.name)
}

fn budget(budget: &Budget) -> String {
    let allowance = budget.disruptions_allowed.map(|allowed| format!(" (allows {allowed} now)")).unwrap_or_default();
    format!("{}/{}{allowance}", budget.namespace, budget.name)
}

fn row(volume: &VolumeOutcome<'_>) -> VolumeRow {
    let (outcome, outcome_in_words) = match volume.fate {
        Fate::Lost => ("lost", "lost"),
        Fate::MayBeLost => ("may-be-lost", "may be lost"),
        Fate::LosesRedundancy => ("loses-redundancy", "loses redundancy"),
        Fate::KeepsCopies => ("keeps-copies", "keeps its copies"),
        Fate::NoHealthyCopy => ("no-healthy-copy", "has no healthy copy"),
        Fate::Unclaimed => ("unclaimed", "unclaimed"),
    };
    VolumeRow {
        claim: volume.name.to_owned(),
        size: volume.size.map(str::to_owned),
        system: volume.system.to_owned(),
        copies_now: volume.copies_now,
        copies_after: volume.copies_after,
        outcome,
        outcome_in_words,
    }
}

/// What else runs on the nodes, a sentence for each kind.
pub fn occupants(outcome: &Outcome<'_>) -> Vec<String> {
    let Some(contents) = outcome.contents.as_ref().filter(|_| !outcome.census.nodes().is_empty()) else {
        return Vec::new();
    };
    let lists = [
        ("Workloads on these nodes", listed(contents.workloads.iter().map(workload))),
        ("Disruption budgets that cover them", listed(contents.budgets.iter().map(|one| budget(one)))),
        ("Their other claims, which are unavailable while the pods move", listed(contents.network_claims.keys())),
    ];
    let mut lines = labelled(lists);
    if contents.occupancy() == Occupancy::PerhapsData {
        lines.extend(contents.unlocated.iter().map(unlocated));
    }
    if outcome.proven() == Some(Occupancy::Uncordoned) {
        lines.push("No workload runs on the nodes, but they are not all cordoned, so one still can.".to_owned());
    }
    lines
}

fn labelled<const N: usize>(lists: [(&str, String); N]) -> Vec<String> {
    lists.into_iter().filter(|(_, items)| !items.is_empty()).map(|(what, items)| format!("{what}: {items}.")).collect()
}

fn unlocated(doubt: &Unlocated<'_>) -> String {
    match doubt {
        Unlocated::KindMissing { system, kind } => {
            format!("There are {system} volumes, and the evidence lacks {kind}, which says where their data is.")
        }
        Unlocated::EntriesMissing { system, kind } => {
            format!("There are {system} volumes, and some have no entry in {kind}, which says where their data is.")
        }
        Unlocated::NotRecorded { system } => {
            format!("There are {system} volumes, and Kubernetes does not record which nodes hold their data.")
        }
        Unlocated::Unpinned { system } => format!("There are {system} volumes that are pinned to no node."),
    }
}

/// Why the nodes are taken to hold data, or not to, a sentence for each ground.
pub fn grounds(outcome: &Outcome<'_>) -> Vec<String> {
    let mut seen = HashSet::new();
    // A service may list a taint twice.
    let signs = listed(outcome.pool.signs.iter().map(sign).filter(|sign| seen.insert(sign.clone())));
    match (outcome.data(), &outcome.contents) {
        (Some(Data::Found), Some(contents)) => {
            let volumes =
                format!("The cluster shows {} with data on these nodes.", counted(contents.volumes.len(), "volume"));
            let paths = listed(contents.data_paths.iter().map(|(path, owner)| format!("{path} ({})", workload(owner))));
            let paths = labelled([("Pods write to host paths there", paths)]);
            (!contents.volumes.is_empty()).then_some(volumes).into_iter().chain(paths).collect()
        }
        (Some(Data::Declared), _) => vec!["The configuration file says that the pool is stateful.".to_owned()],
        (Some(_), _) => labelled([("Signs of node-local data", signs)]),
        (None, _) if outcome.declared_stateful == Some(false) => {
            labelled([("The configuration file says that the pool holds no data, in spite of these signs", signs)])
        }
        (None, _) => Vec::new(),
    }
}

fn sign(sign: &Sign) -> String {
    match &sign.kind {
        SignKind::Label { key, value } => format!("the label {key} = {value}"),
        SignKind::HiddenLabel => format!("the label {HIDDEN}"),
        SignKind::Taint(taint) => format!("the taint {taint}"),
        SignKind::Name(name) => format!("the name {name}"),
        SignKind::LocalDisks(setting) => format!("local disks ({})", phrases::setting(setting)),
        SignKind::Release(address) => format!("the storage system that {address} installs, which may use every node"),
    }
}
