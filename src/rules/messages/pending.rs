//! The words for why a pod has nowhere to run, and what to do about it.

use super::contents::workload;
use crate::kubernetes::facts::Requirement;
use crate::kubernetes::scheduling_spec::PodAffinityTerm;
use crate::simulate::rehearsal::{InsufficientResource, PendingReason, UnschedulableWorkload};
use crate::util::text::{HIDDEN, counted, listed};

fn amount(resource: &str, amount: u64) -> String {
    match resource {
        "cpu" => format!("{amount}m"),
        "memory" | "ephemeral-storage" => format!("{}Mi", amount >> 20),
        _ => amount.to_string(),
    }
}

fn requirement(need: &Requirement) -> String {
    match (need.operator.as_str(), &need.values[..]) {
        ("In", [value]) => format!("{}={value}", need.key),
        ("Exists", _) => need.key.clone(),
        ("DoesNotExist", _) => format!("!{}", need.key),
        (operator, values) => format!("{} {} ({})", need.key, operator.to_lowercase(), values.join(", ")),
    }
}

fn pods(group: &PodAffinityTerm) -> String {
    format!("a pod with {}", listed(group.selector.iter().map(requirement)))
}

/// To follow "Each".
pub fn reason(reason: &PendingReason<'_>) -> String {
    match reason {
        PendingReason::NoNode => "needs a node that takes pods, and none is left".to_owned(),
        PendingReason::Label(need) => format!("needs a node with {}, and none is left", requirement(need)),
        PendingReason::Volume(volume) => format!(
            "needs a node that can attach its volume, and none is left for {}",
            volume.claim.as_ref().unwrap_or(&volume.name)
        ),
        PendingReason::Taint(taint) => {
            let taint = taint
                .as_ref()
                .map_or(HIDDEN.to_owned(), |taint| format!("{}={}:{}", taint.key, taint.value, taint.effect));
            format!("finds only nodes with a taint that it does not tolerate, such as {taint}")
        }
        PendingReason::Port(port) => format!("needs host port {port}, which is taken on every node that it may use"),
        PendingReason::Spread(group) => {
            format!("must be spread over {}, and every node would skew that too far", group.topology_key)
        }
        PendingReason::Affinity(group) => {
            format!("must share its {} with {}, and no node that it may use does", group.topology_key, pods(group))
        }
        PendingReason::AntiAffinity(group) => {
            format!("is kept off every node by an anti-affinity to {}, by {}", pods(group), group.topology_key)
        }
        PendingReason::Room { lack: Some(InsufficientResource { resource: "pods", .. }), .. } => {
            "needs a pod slot, and every node that it may use is at its maximum".to_owned()
        }
        PendingReason::Room { lack: Some(InsufficientResource { resource, needed, most_free }), .. } => format!(
            "needs {} {}; the most that is free on a node is {}",
            amount(resource, *needed),
            if *resource == "cpu" { "CPU" } else { resource },
            amount(resource, *most_free)
        ),
        PendingReason::Room { lack: None, .. } => {
            "needs resources that are each free somewhere, but not on one node".to_owned()
        }
    }
}

/// Workloads may share a new node, so their shares add up before they are rounded.
pub fn lacking_nodes<'s>(stranded: impl Iterator<Item = &'s UnschedulableWorkload<'s>>) -> u64 {
    let share = |one: &UnschedulableWorkload<'_>| match one.reason {
        PendingReason::Room { per_node: per_node @ 1.., .. } => one.pods_in_worst_trial as f64 / per_node as f64,
        _ => 0.0,
    };
    stranded.map(share).sum::<f64>().ceil() as u64
}

pub fn more_nodes(stranded: &[&UnschedulableWorkload<'_>]) -> Option<String> {
    let nodes = lacking_nodes(stranded.iter().copied());
    (nodes > 0).then(|| {
        format!(
            "Add or keep {} like the largest that these pods may use, or lower their requests.",
            counted(nodes, "more node")
        )
    })
}

pub fn remedy(one: &UnschedulableWorkload<'_>) -> Option<String> {
    let (name, nodes) = (workload(&one.workload), counted(one.pods, "more node"));
    Some(match &one.reason {
        PendingReason::NoNode => "Add nodes, or uncordon some, before these go.".to_owned(),
        PendingReason::Label(need) => {
            format!("Keep nodes with {}, or change what {name} selects first.", requirement(need))
        }
        PendingReason::Volume(_) => {
            format!("Keep a node that can attach the volume of {name}, or move its data first.")
        }
        PendingReason::Taint(_) => format!("Give {name} a toleration first, or keep nodes without that taint."),
        PendingReason::Port(_) => format!("Add or keep {nodes} for {name}, since each pod needs one of its own."),
        PendingReason::Spread(group) => {
            format!("Keep nodes that {name} may use in each {}, or loosen its spread constraint.", group.topology_key)
        }
        PendingReason::Affinity(_) => format!("Make room for the pods that {name} must be near."),
        PendingReason::AntiAffinity(group) => format!(
            "Add or keep {nodes} for {name}, each with a {} of its own, or make the anti-affinity a preference.",
            group.topology_key
        ),
        PendingReason::Room { per_node: 0, .. } => {
            format!("Keep a machine type that is large enough for one pod of {name}, or lower its requests.")
        }
        PendingReason::Room { .. } => return None,
    })
}
