//! Pod affinity and anti-affinity.

use foldhash::HashMap;

use crate::simulate::rehearsal::machines::MachineId;
use crate::simulate::rehearsal::pod_set::{PodClass, TermId};
use crate::simulate::rehearsal::state::ClusterState;

fn is_any_beside(counts: &HashMap<&str, u32>, group: TermId, machine: MachineId, state: &ClusterState<'_, '_>) -> bool {
    let domain = state.domain(machine, &state.pod_set.groups[group].topology_key);
    domain.and_then(|domain| counts.get(domain)).is_some_and(|count| *count > 0)
}

/// A group that the pod must be near, and is not. The first pod of its own group may start anywhere.
pub(super) fn missing(class: &PodClass<'_>, machine: MachineId, state: &ClusterState<'_, '_>) -> Option<TermId> {
    let is_first = |group: &TermId| {
        class.member_of.contains(group)
            && state.groups[*group].members_by_domain.values().all(|count| *count == 0)
            && state.domain(machine, &state.pod_set.groups[*group].topology_key).is_some()
    };
    let absent = class
        .attracted_by
        .iter()
        .find(|group| !is_any_beside(&state.groups[**group].members_by_domain, **group, machine, state));
    absent.copied().filter(|_| !class.attracted_by.iter().all(is_first))
}

/// A group that the pod refuses to be near, or one of its own that a pod there refuses.
pub(super) fn repelling(class: &PodClass<'_>, machine: MachineId, state: &ClusterState<'_, '_>) -> Option<TermId> {
    let refused = class
        .repelled_by
        .iter()
        .find(|group| is_any_beside(&state.groups[**group].members_by_domain, **group, machine, state));
    refused
        .or_else(|| {
            class
                .member_of
                .iter()
                .find(|group| is_any_beside(&state.groups[**group].repelling_by_domain, **group, machine, state))
        })
        .copied()
}
