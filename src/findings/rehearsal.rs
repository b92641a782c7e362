//! The words for the rehearsal as a whole.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{AffectedWorkload, RehearsalLists, RehearsalReport};
use crate::disruption::{Certainty, GroupScope, NodeAction};
use crate::kubernetes::{Facts, dump_command};
use crate::rules::messages::rehearsal::{budget_name, unknown, will};
use crate::rules::{Analysis, PoolChange};
use crate::simulate::WorkloadName;
use crate::simulate::rehearsal::{FreeCapacity, Likelihood, Rehearsal, Unknown, Unrehearsed};
use crate::simulate::storage::VolumeFate;
use crate::util::text::{counted, listed};

pub fn report(played: Result<&Rehearsal<'_>, Unrehearsed>, analysis: &Analysis<'_>, facts: &Facts) -> RehearsalReport {
    let pool_changes = &analysis.pools;
    let how_to_collect = || format!("Use --kube-context, a new snapshot, or {}.", dump_command::for_cluster(facts));
    let rehearsal = match played {
        Ok(rehearsal) => rehearsal,
        Err(cause) => {
            let lack = match cause {
                Unrehearsed::NoAllocatable => "the evidence does not say how large the nodes are",
                Unrehearsed::NoPods => "the evidence does not say what the pods need",
            };
            let matters = pool_changes
                .iter()
                .any(|pool_change| !pool_change.impact.losses.is_empty() && pool_change.empty_reason().is_none());
            return RehearsalReport {
                note: matters.then(|| format!("No rehearsal was made, since {lack}. {}", how_to_collect())),
                ..RehearsalReport::default()
            };
        }
    };
    let names =
        |workloads: &[(WorkloadName<'_>, Likelihood)]| sorted(workloads.iter().map(|(workload, _)| workload.id()));
    let lists = RehearsalLists {
        unschedulable: sorted(rehearsal.stranded.iter().map(|one| one.workload.id())),
        drain_blocked_by: sorted(rehearsal.blocked.iter().map(|drain| budget_name(drain.budget))),
        all_replicas_down: names(&rehearsal.all_replicas_down),
        gone_for_good: names(&rehearsal.gone_for_good),
    };
    let without_data = workloads_without_data(analysis, facts);
    let hides_numbers = pool_changes.iter().any(|pool_change| pool_change.pool.hides_numbers());
    RehearsalReport {
        lists: Some(lists),
        line: verdict(rehearsal, pool_changes, without_data.len()).map(|verdict| format!("Rehearsal: {verdict}.")),
        capacity: (!hides_numbers).then(|| format!("Before: {}. After: {}.", capacity(rehearsal.before), capacity(rehearsal.after))),
        affected: affected(rehearsal, without_data),
        note: rehearsal.lacks_budgets.then(|| format!("The dump holds no disruption budget, so the rehearsal took every drain to be free. If there are any: {}", how_to_collect())),
    }
}

fn sorted(names: impl Iterator<Item = String>) -> Vec<String> {
    names.collect::<BTreeSet<_>>().into_iter().collect()
}

/// The workloads that have a volume which is lost, or may be, each with the worst off of those.
fn workloads_without_data<'a>(
    analysis: &Analysis<'a>,
    facts: &'a Facts,
) -> BTreeMap<WorkloadName<'a>, (VolumeFate, String)> {
    let takes_disks = |pool_change: &&PoolChange<'_>| pool_change.impact.losses.iter().any(|loss| loss.takes_disks());
    let on_nodes = analysis.pools.iter().filter(takes_disks).flat_map(|pool_change| pool_change.contents);
    let deleted = analysis.deletions.iter().flat_map(|deletion| deletion.volumes()).map(|volume| &volume.outcome);
    let volumes = on_nodes.flat_map(|contents| &contents.volumes).chain(deleted);
    let lost: HashMap<&str, VolumeFate> = volumes
        .filter(|volume| volume.fate >= VolumeFate::MayBeLost)
        .map(|volume| (volume.name, volume.fate))
        .collect();
    let mut workloads = BTreeMap::new();
    for (pod, workload) in
        facts.pods.iter().take_while(|_| !lost.is_empty()).filter_map(|pod| Some((pod, pod.workload.as_ref()?)))
    {
        for own in pod.claims().filter_map(|claim| Some((*lost.get(claim.as_str())?, claim))) {
            let worst = workloads.entry(WorkloadName::of(pod, workload)).or_insert(own.clone());
            *worst = own.max(worst.clone());
        }
    }
    workloads
}

/// One row for each workload, with the worst that happens to it.
fn affected<'a>(
    rehearsal: &Rehearsal<'a>,
    without_data: BTreeMap<WorkloadName<'a>, (VolumeFate, String)>,
) -> Vec<AffectedWorkload> {
    let row = |workload: &WorkloadName<'_>, fate: String| AffectedWorkload {
        workload: workload.id(),
        fate,
        is_told_by_finding: false,
    };
    let stranded = rehearsal.stranded.iter().map(|one| {
        row(&one.workload, format!("{} {} have nowhere to run", counted(one.pods, "pod"), will(one.likelihood)))
    });
    let gone = rehearsal
        .gone_for_good
        .iter()
        .map(|(pod, likelihood)| row(pod, format!("{} be deleted, and nothing makes it again", will(*likelihood))));
    let is_placed =
        |workload: &WorkloadName<'_>| rehearsal.stranded.binary_search_by_key(workload, |one| one.workload).is_err();
    let emptied = without_data.iter().filter(|(workload, _)| is_placed(workload)).map(|(workload, (fate, claim))| {
        let verb = if *fate == VolumeFate::Lost { "cannot" } else { "may not" };
        AffectedWorkload {
            is_told_by_finding: true,
            ..row(workload, format!("{verb} come back with its data, which is in {claim}"))
        }
    });
    let down = rehearsal
        .all_replicas_down
        .iter()
        .filter(|(workload, _)| is_placed(workload) && !without_data.contains_key(workload));
    let down = down
        .map(|(workload, likelihood)| row(workload, format!("{} lose every replica for a while", will(*likelihood))));
    stranded.chain(emptied).chain(gone).chain(down).collect()
}

/// None where the cluster goes, and nothing else moves a pod.
fn verdict(rehearsal: &Rehearsal<'_>, pool_changes: &[PoolChange<'_>], without_data: usize) -> Option<String> {
    let unknowns = listed(rehearsal.unknowns.iter().map(|one| unknown(*one, pool_changes)));
    let is_clean = rehearsal.stranded.is_empty() && rehearsal.blocked.is_empty();
    let hides_pods = rehearsal
        .unknowns
        .iter()
        .any(|one| matches!(one, Unknown::Nodes(_) | Unknown::NodeCount(_) | Unknown::LabelsOrTaints(_)));
    let moves_none = is_clean && rehearsal.pods_moved == 0 && !hides_pods;
    if moves_none && pool_changes.iter().any(|pool_change| pool_change.group.scope == GroupScope::ClusterDestroyed) {
        return None;
    }
    let pods = if rehearsal.pods_moved == 0 { "no pod".to_owned() } else { counted(rehearsal.pods_moved, "pod") };
    let unplayed = unplayed(pool_changes);
    let played = match () {
        _ if rehearsal.stranded.is_empty() && !is_clean => {
            Some(format!("apply moves {pods}, and meets a blocked drain"))
        }
        _ if !is_clean => Some(format!("apply moves {pods}, and not all fit")),
        _ if moves_none => unplayed.is_empty().then(|| "apply moves no pod".to_owned()),
        _ if !unknowns.is_empty() => Some(format!("apply moves {pods}, and whether all fit depends on {unknowns}")),
        _ if without_data > 0 => {
            Some(format!("apply moves {pods}, and leaves {} without data", counted(without_data, "workload")))
        }
        _ => Some(format!("apply moves {pods}, and all fit")),
    };
    Some(Vec::from_iter(played.into_iter().chain(unplayed.into_iter().map(str::to_owned))).join("; "))
}

/// What a finding tells of and no trial acts out.
fn unplayed(pool_changes: &[PoolChange<'_>]) -> BTreeSet<&'static str> {
    let with_pods = pool_changes.iter().filter(|pool_change| pool_change.empty_reason().is_none());
    let steps =
        with_pods.flat_map(|pool_change| pool_change.group.harmful_steps().map(|step| (pool_change.group.scope, step)));
    let words = steps.filter_map(|(scope, step)| match step.action {
        _ if scope == GroupScope::UpdateRefused => Some("the update that is refused was not simulated"),
        NodeAction::Restart { .. } => Some("the pods of a node that restarts are down until it is back"),
        NodeAction::Replace { .. } if step.certainty == Certainty::Possible => {
            Some("the possible roll was not simulated")
        }
        _ => None,
    });
    words.collect()
}

fn capacity(capacity: FreeCapacity) -> String {
    let nodes = counted(capacity.nodes, "node");
    match capacity.free_millicores.zip(capacity.free_bytes) {
        Some((cpu, memory)) => {
            format!("{nodes}, {:.1} CPU and {:.1}Gi free", cpu as f64 / 1000.0, memory as f64 / f64::from(1 << 30))
        }
        None => nodes,
    }
}
