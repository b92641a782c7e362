//! Why a pod has nowhere to run, by the node that comes nearest of those that answer.

use super::constraints::{FailedFilter, failed_filter, taints};
use super::pod_set::PodClass;
use super::state::ClusterState;
use crate::kubernetes::NodeId;
use crate::kubernetes::facts::{Requirement, Volume};
use crate::kubernetes::scheduling_spec::{PodAffinityTerm, Taint};

#[derive(Clone, Copy)]
pub struct InsufficientResource<'a> {
    pub resource: &'a str,
    pub needed: u64,
    pub most_free: u64,
}

#[derive(Clone)]
pub enum PendingReason<'a> {
    NoNode,
    Label(&'a Requirement),
    Volume(&'a Volume),
    /// None if the plan marks it as sensitive.
    Taint(Option<Taint>),
    Port(u16),
    Spread(&'a PodAffinityTerm),
    Affinity(&'a PodAffinityTerm),
    AntiAffinity(&'a PodAffinityTerm),
    Room {
        /// None where each resource is free somewhere, but not all on one node.
        lack: Option<InsufficientResource<'a>>,
        /// How many such pods one more node would hold, like the largest that the pod may use.
        per_node: u64,
    },
}

impl PendingReason<'_> {
    /// Whether the pod might fit if other pods had gone elsewhere.
    pub(super) fn depends_on_other_pods(&self) -> bool {
        use PendingReason::*;
        !matches!(self, NoNode | Label(_) | Volume(_) | Taint(_) | Room { per_node: 0, .. })
    }
}

pub(super) fn of<'w, 'a>(class: &'w PodClass<'a>, state: &ClusterState<'w, 'a>) -> PendingReason<'a> {
    let failures: Vec<(FailedFilter, NodeId)> = state
        .present
        .iter()
        .filter(|node| !state.nodes[**node].is_down())
        .map(|node| (failed_filter(class, *node, state).unwrap_or(FailedFilter::Resources), *node))
        .collect();
    let Some(filter) = failures.iter().map(|(filter, _)| *filter).max() else { return PendingReason::NoNode };
    let nearest: Vec<NodeId> = failures.iter().filter(|(other, _)| *other == filter).map(|(_, node)| *node).collect();
    match filter {
        FailedFilter::Cordon => PendingReason::NoNode,
        FailedFilter::Selector => unmet(class, &nearest, state).map_or(PendingReason::NoNode, PendingReason::Label),
        FailedFilter::Volume(volume) => PendingReason::Volume(class.volumes[volume]),
        FailedFilter::Taint => {
            // The newest node is the one that was meant to take the pod.
            let taint = nearest.last().and_then(|node| taints::untolerated(class.scheduling, &state.nodes[*node]));
            PendingReason::Taint(taint.filter(|own| !own.is_sensitive).map(|own| own.taint.clone()))
        }
        FailedFilter::Port(port) => PendingReason::Port(port),
        FailedFilter::Spread(term) => PendingReason::Spread(state.pod_set.terms[term]),
        FailedFilter::Affinity(term) => PendingReason::Affinity(state.pod_set.terms[term]),
        FailedFilter::AntiAffinity(term) => PendingReason::AntiAffinity(state.pod_set.terms[term]),
        FailedFilter::Resources => room(class, &nearest, state),
    }
}

/// The requirement that the fewest nodes meet.
fn unmet<'a>(class: &PodClass<'a>, nodes: &[NodeId], state: &ClusterState<'_, 'a>) -> Option<&'a Requirement> {
    let meeting = |need: &&Requirement| nodes.iter().filter(|node| need.is_met_by(&state.nodes[**node].labels)).count();
    class.scheduling.node_terms.first()?.iter().min_by_key(meeting)
}

fn room<'a>(class: &PodClass<'a>, nodes: &[NodeId], state: &ClusterState<'_, 'a>) -> PendingReason<'a> {
    let lack = |(resource, needed): (usize, &u64)| {
        let most_free = nodes.iter().filter_map(|node| state.free(*node, resource)).max()?;
        (most_free < *needed).then_some(InsufficientResource {
            resource: state.pod_set.resources[resource],
            needed: *needed,
            most_free,
        })
    };
    let per_node = nodes.iter().map(|node| held_by_new(class, *node, state)).max().unwrap_or(0);
    PendingReason::Room { lack: class.requests.iter().enumerate().find_map(lack), per_node }
}

/// How many such pods fit on a node like this one that runs only its DaemonSets.
pub(super) fn held_by_new(class: &PodClass<'_>, node: NodeId, state: &ClusterState<'_, '_>) -> u64 {
    let Some(free) = state.pod_set.free_when_new(node, &state.nodes[node]) else { return u64::MAX };
    free.iter().zip(&class.requests).filter_map(|(free, request)| free.checked_div(*request)).min().unwrap_or(0)
}
