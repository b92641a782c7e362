//! Pod affinity and anti-affinity.

use foldhash::HashMap;

use crate::kubernetes::NodeId;
use crate::simulate::rehearsal::pod_set::{PodClass, TermId};
use crate::simulate::rehearsal::state::ClusterState;

fn is_any_beside(counts: &HashMap<&str, u32>, term: TermId, node: NodeId, state: &ClusterState<'_, '_>) -> bool {
    let domain = state.domain(node, &state.pod_set.terms[term].topology_key);
    domain.and_then(|domain| counts.get(domain)).is_some_and(|count| *count > 0)
}

/// An affinity term that the node does not meet. The first pod that matches its own terms may start anywhere.
pub(super) fn missing(class: &PodClass<'_>, node: NodeId, state: &ClusterState<'_, '_>) -> Option<TermId> {
    let is_first = |term: &TermId| {
        class.member_of.contains(term)
            && state.terms[*term].members == 0
            && state.domain(node, &state.pod_set.terms[*term].topology_key).is_some()
    };
    let absent = class
        .attracted_by
        .iter()
        .find(|term| !is_any_beside(&state.terms[**term].members_by_domain, **term, node, state));
    absent.copied().filter(|_| !class.attracted_by.iter().all(is_first))
}

/// An anti-affinity term that keeps the pod off the node: its own, or that of a pod in the same domain.
pub(super) fn repelling(class: &PodClass<'_>, node: NodeId, state: &ClusterState<'_, '_>) -> Option<TermId> {
    let refused = class
        .repelled_by
        .iter()
        .find(|term| is_any_beside(&state.terms[**term].members_by_domain, **term, node, state));
    refused
        .or_else(|| {
            class
                .member_of
                .iter()
                .find(|term| is_any_beside(&state.terms[**term].repelling_by_domain, **term, node, state))
        })
        .copied()
}
