//! The scheduler's hard constraints, one in each file.

mod pod_affinity;
mod ports;
pub mod resources;
pub mod selector;
pub mod spread;
pub mod taints;
mod volumes;

use super::nodes::SimulatedNode;
use super::pod_set::PodClass;
use super::state::ClusterState;
use crate::kubernetes::NodeId;
use crate::kubernetes::facts::Requirement;

/// Why a pod cannot run on a node, from the furthest from fitting to the nearest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum FailedFilter {
    Cordon,
    Selector,
    /// A position among the pod's volumes.
    Volume(usize),
    Taint,
    Port(u16),
    /// Positions among the pod set's terms.
    Spread(usize),
    Affinity(usize),
    AntiAffinity(usize),
    Resources,
}

/// The filters that look at the node alone, and at no other pod.
pub(super) fn failed_node_filter(class: &PodClass<'_>, node: &SimulatedNode) -> Option<FailedFilter> {
    if !selector::admits(class.scheduling, node) {
        return Some(FailedFilter::Selector);
    }
    volumes::unreachable(class, node)
        .map(FailedFilter::Volume)
        .or_else(|| taints::untolerated(class.scheduling, node).map(|_| FailedFilter::Taint))
}

/// The cheapest test comes first.
pub(super) fn admits(class: &PodClass<'_>, node: NodeId, state: &ClusterState<'_, '_>) -> bool {
    resources::fit(class, node, state) && failed_filter(class, node, state).is_none()
}

pub(super) fn failed_filter(class: &PodClass<'_>, node: NodeId, state: &ClusterState<'_, '_>) -> Option<FailedFilter> {
    let own = &state.node_states[node];
    if !own.is_present || own.is_cordoned && !taints::tolerates_cordon(class.scheduling) {
        return Some(FailedFilter::Cordon);
    }
    failed_node_filter(class, &state.nodes[node])
        .or_else(|| ports::taken(class, node, state).map(FailedFilter::Port))
        .or_else(|| state.spread.exceeded(class, node).map(FailedFilter::Spread))
        .or_else(|| pod_affinity::missing(class, node, state).map(FailedFilter::Affinity))
        .or_else(|| pod_affinity::repelling(class, node, state).map(FailedFilter::AntiAffinity))
        .or_else(|| (!resources::fit(class, node, state)).then_some(FailedFilter::Resources))
}

/// Whether the node may come to take the pod through what happens on other nodes.
pub(super) fn depends_on_other_nodes(class: &PodClass<'_>, node: NodeId, state: &ClusterState<'_, '_>) -> bool {
    match failed_filter(class, node, state) {
        Some(FailedFilter::AntiAffinity(term)) => !Requirement::is_node_key(&state.pod_set.terms[term].topology_key),
        Some(FailedFilter::Spread(_) | FailedFilter::Affinity(_)) => true,
        _ => false,
    }
}
