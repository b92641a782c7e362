//! The words for the rehearsal as a whole.

use super::{AffectedWorkload, RehearsalLists, RehearsalReport};
use crate::impact::NodeFate;
use crate::kubernetes::{Facts, dump_command};
use crate::rules::PoolChange;
use crate::rules::messages::rehearsal::{budget_name, unknown, will};
use crate::simulate::WorkloadName;
use crate::simulate::rehearsal::{FreeCapacity, Likelihood, Rehearsal, Unknown, Unrehearsed};
use crate::util::text::{counted, listed};

pub fn report(
    played: Result<&Rehearsal<'_>, Unrehearsed>,
    pool_changes: &[PoolChange<'_>],
    facts: &Facts,
) -> RehearsalReport {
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
        |workloads: &[(WorkloadName<'_>, Likelihood)]| sorted(workloads.iter().map(|(workload, _)| id(workload)));
    let lists = RehearsalLists {
        unschedulable: sorted(rehearsal.stranded.iter().map(|one| id(&one.workload))),
        drain_blocked_by: sorted(rehearsal.blocked.iter().map(|drain| budget_name(drain.budget))),
        all_replicas_down: names(&rehearsal.all_replicas_down),
        gone_for_good: names(&rehearsal.gone_for_good),
    };
    RehearsalReport {
        lists: Some(lists),
        affected: affected(rehearsal),
        line: Some(line(rehearsal, pool_changes)),
        note: rehearsal.lacks_budgets.then(|| format!("The dump holds no disruption budget, so the rehearsal took every drain to be free. If there are any: {}", how_to_collect())),
    }
}

fn sorted(names: impl Iterator<Item = String>) -> Vec<String> {
    names.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

fn id(workload: &WorkloadName<'_>) -> String {
    format!("{}/{}/{}", workload.namespace, workload.kind, workload.name)
}

/// One row for each workload, with the worst that happens to it.
fn affected(rehearsal: &Rehearsal<'_>) -> Vec<AffectedWorkload> {
    let row = |workload: &WorkloadName<'_>, fate: String| AffectedWorkload { workload: id(workload), fate };
    let stranded = rehearsal.stranded.iter().map(|one| {
        row(&one.workload, format!("{} {} have nowhere to run", counted(one.pods, "pod"), will(one.likelihood)))
    });
    let gone = rehearsal
        .gone_for_good
        .iter()
        .map(|(pod, likelihood)| row(pod, format!("{} be deleted, and nothing makes it again", will(*likelihood))));
    let is_placed =
        |workload: &WorkloadName<'_>| rehearsal.stranded.binary_search_by_key(workload, |one| one.workload).is_err();
    let down = rehearsal.all_replicas_down.iter().filter(|(workload, _)| is_placed(workload));
    stranded
        .chain(gone)
        .chain(down.map(|(workload, likelihood)| {
            row(workload, format!("{} lose every replica for a while", will(*likelihood)))
        }))
        .collect()
}

fn line(rehearsal: &Rehearsal<'_>, pool_changes: &[PoolChange<'_>]) -> String {
    let unknowns = listed(rehearsal.unknowns.iter().map(|one| unknown(*one, pool_changes)));
    let is_clean = rehearsal.stranded.is_empty() && rehearsal.blocked.is_empty();
    let hides_pods = rehearsal
        .unknowns
        .iter()
        .any(|one| matches!(one, Unknown::Nodes(_) | Unknown::NodeCount(_) | Unknown::LabelsOrTaints(_)));
    let pods = counted(rehearsal.pods_moved, "pod");
    let verdict = match () {
        _ if rehearsal.stranded.is_empty() && !is_clean => format!("apply moves {pods}, and meets a blocked drain"),
        _ if !is_clean => format!("apply moves {pods}, and not all fit"),
        _ if rehearsal.pods_moved == 0 && !hides_pods => "apply moves no pod".to_owned(),
        _ if !unknowns.is_empty() => format!("apply moves {pods}, and whether all fit depends on {unknowns}"),
        _ => format!("apply moves {pods}, and all fit"),
    };
    let restarts =
        |pool_change: &PoolChange<'_>| pool_change.impact.losses.iter().any(|loss| loss.fate == NodeFate::Restarted);
    let verdict = if pool_changes.iter().any(restarts) {
        format!("{verdict}; the pods of a node that restarts are down until it is back")
    } else {
        verdict
    };
    if pool_changes.iter().any(|pool_change| pool_change.pool.hides_numbers()) {
        return format!("Rehearsal: {verdict}.");
    }
    format!("Rehearsal: {verdict}. Before: {}. After: {}.", capacity(rehearsal.before), capacity(rehearsal.after))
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
