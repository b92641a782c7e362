//! The words for the rehearsal as a whole.

mod blocked;
mod stranded;

pub use blocked::drain_blocked;
pub use stranded::pods_unschedulable;

use super::phrases::title;
use crate::finding::{AffectedWorkload, RehearsalLists, RehearsalReport};
use crate::rules::PoolChange;
use crate::simulate::WorkloadName;
use crate::simulate::rehearsal::{Autoscaler, FreeCapacity, Likelihood, Rehearsal, Unknown, Unrehearsed};
use crate::util::text::{counted, listed};

const COLLECT: &str = "Use --kube-context, a new snapshot, or kubectl get nodes,pods,pv,pvc,pdb -A -o json.";

pub fn report(played: Result<&Rehearsal<'_>, Unrehearsed>, outcomes: &[PoolChange<'_>]) -> RehearsalReport {
    let rehearsal = match played {
        Ok(rehearsal) => rehearsal,
        Err(cause) => {
            let lack = match cause {
                Unrehearsed::NoAllocatable => "the evidence does not say how large the nodes are",
                Unrehearsed::NoPods => "the evidence does not say what the pods need",
            };
            let matters =
                outcomes.iter().any(|outcome| !outcome.impact.losses.is_empty() && outcome.empty_reason().is_none());
            return RehearsalReport {
                note: matters.then(|| format!("No rehearsal was made, since {lack}. {COLLECT}")),
                ..RehearsalReport::default()
            };
        }
    };
    let names = |hit: &[(WorkloadName<'_>, Likelihood)]| sorted(hit.iter().map(|(workload, _)| id(workload)));
    let lists = RehearsalLists {
        unschedulable: sorted(rehearsal.stranded.iter().map(|stranding| id(&stranding.workload))),
        drain_blocked_by: sorted(rehearsal.blocked.iter().map(|blockage| blocked::name(blockage.budget))),
        all_replicas_down: names(&rehearsal.all_replicas_down),
        gone_for_good: names(&rehearsal.gone_for_good),
    };
    RehearsalReport {
        lists: Some(lists),
        hit: hit(rehearsal),
        line: Some(line(rehearsal, outcomes)),
        note: rehearsal.lacks_budgets.then(|| format!("The dump holds no disruption budget, so the rehearsal took every drain to be free. If there are any: {COLLECT}")),
    }
}

fn sorted(names: impl Iterator<Item = String>) -> Vec<String> {
    names.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

fn id(workload: &WorkloadName<'_>) -> String {
    format!("{}/{}/{}", workload.namespace, workload.kind, workload.name)
}

fn will(likelihood: Likelihood) -> &'static str {
    if likelihood == Likelihood::Will { "will" } else { "may" }
}

/// One row for each workload, with the worst that happens to it.
fn hit(rehearsal: &Rehearsal<'_>) -> Vec<AffectedWorkload> {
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

fn line(rehearsal: &Rehearsal<'_>, outcomes: &[PoolChange<'_>]) -> String {
    let unknowns = listed(rehearsal.unknowns.iter().map(|one| unknown(*one, outcomes)));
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
    if outcomes.iter().any(|outcome| outcome.pool.hides_numbers()) {
        return format!("Rehearsal: {verdict}.");
    }
    format!("Rehearsal: {verdict}. Before: {}. After: {}.", room(rehearsal.before), room(rehearsal.after))
}

fn room(room: FreeCapacity) -> String {
    let nodes = counted(room.nodes, "node");
    match room.free_millicores.zip(room.free_bytes) {
        Some((cpu, memory)) => {
            format!("{nodes}, {:.1} CPU and {:.1}Gi free", cpu as f64 / 1000.0, memory as f64 / f64::from(1 << 30))
        }
        None => nodes,
    }
}

fn unknown(unknown: Unknown, outcomes: &[PoolChange<'_>]) -> String {
    let pool = |position: usize| title(outcomes[position].pool);
    match unknown {
        Unknown::MachineSize(of) => {
            format!("the size of the new nodes of {}, whose machine type no node has yet", pool(of))
        }
        Unknown::NodeCount(of) => format!("how many nodes {} has after apply", pool(of)),
        Unknown::Zones(of) => format!("the zones of the new nodes of {}", pool(of)),
        Unknown::LabelsOrTaints(of) => format!("the labels and taints that {} has after apply", pool(of)),
        Unknown::WhetherItRolls(of) => format!("which nodes of {} are really rebuilt", pool(of)),
        Unknown::Nodes(of) => format!("what runs on {}, whose nodes the evidence does not show", pool(of)),
        Unknown::OtherScheduler => "a scheduler other than the default".to_owned(),
        Unknown::ResourceClaim => "a pod's resource claim".to_owned(),
        Unknown::NamespaceLabels => "the labels of namespaces, which an affinity selects".to_owned(),
    }
}

fn autoscaler(autoscaler: Autoscaler<'_>, outcomes: &[PoolChange<'_>]) -> String {
    match autoscaler {
        Autoscaler::Group(position) => {
            format!("An autoscaler could make room in {}, which is under its maximum.", title(outcomes[position].pool))
        }
        Autoscaler::Provisioner { name, pool } => {
            format!("{name} could make room, if its pool {pool} allows such a node.")
        }
    }
}
