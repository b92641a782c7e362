//! Why a pod has nowhere to run, by the node that comes nearest.

use super::constraints::{Constraints, FailedFilter, taints};
use super::machines::MachineId;
use super::pod_set::PodClass;
use super::state::ClusterState;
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

pub(super) fn of<'w, 'a>(class: &'w PodClass<'a>, state: &ClusterState<'w, 'a>) -> PendingReason<'a> {
    let constraints = Constraints::of(class, state);
    let failures: Vec<(FailedFilter, MachineId)> = state
        .present
        .iter()
        .map(|machine| (constraints.failed_filter(*machine, state).unwrap_or(FailedFilter::Resources), *machine))
        .collect();
    let Some((failed_filter, machine)) = failures.iter().max().copied() else { return PendingReason::NoNode };
    let nearest: Vec<MachineId> =
        failures.iter().filter(|(other, _)| *other == failed_filter).map(|(_, machine)| *machine).collect();
    match failed_filter {
        FailedFilter::Cordon => PendingReason::NoNode,
        FailedFilter::Selector => unmet(class, &nearest, state).map_or(PendingReason::NoNode, PendingReason::Label),
        FailedFilter::Volume(volume) => PendingReason::Volume(class.volumes[volume]),
        FailedFilter::Taint => {
            let taint = taints::untolerated(class.scheduling, &state.machines[machine]);
            PendingReason::Taint(taint.filter(|(_, is_hidden)| !is_hidden).map(|(taint, _)| taint.clone()))
        }
        FailedFilter::Port(port) => PendingReason::Port(port),
        FailedFilter::Spread(group) => PendingReason::Spread(state.pod_set.groups[group]),
        FailedFilter::Affinity(group) => PendingReason::Affinity(state.pod_set.groups[group]),
        FailedFilter::AntiAffinity(group) => PendingReason::AntiAffinity(state.pod_set.groups[group]),
        FailedFilter::Resources => room(class, &nearest, state),
    }
}

/// The requirement that the fewest nodes meet.
fn unmet<'a>(class: &PodClass<'a>, machines: &[MachineId], state: &ClusterState<'_, 'a>) -> Option<&'a Requirement> {
    let meeting = |need: &&Requirement| {
        machines.iter().filter(|machine| need.is_met_by(&state.machines[**machine].labels)).count()
    };
    class.scheduling.node_terms.first()?.iter().min_by_key(meeting)
}

fn room<'a>(class: &PodClass<'a>, machines: &[MachineId], state: &ClusterState<'_, 'a>) -> PendingReason<'a> {
    let lack = |(resource, needed): (usize, &u64)| {
        let most_free = machines.iter().filter_map(|machine| state.free(*machine, resource)).max()?;
        (most_free < *needed).then_some(InsufficientResource {
            resource: state.pod_set.resources[resource],
            needed: *needed,
            most_free,
        })
    };
    let per_node = machines.iter().map(|machine| held_by_new(class, *machine, state)).max().unwrap_or(0);
    PendingReason::Room { lack: class.requests.iter().enumerate().find_map(lack), per_node }
}

/// How many such pods fit on a machine like this one that runs only its DaemonSets.
pub(super) fn held_by_new(class: &PodClass<'_>, machine: MachineId, state: &ClusterState<'_, '_>) -> u64 {
    let Some(mut free) = state.pod_set.capacity[machine].clone() else { return u64::MAX };
    for daemon in state.pod_set.daemons_for(&state.machines[machine]) {
        free.iter_mut()
            .zip(&state.pod_set.classes[daemon].requests)
            .for_each(|(free, request)| *free = free.saturating_sub(*request));
    }
    free.iter().zip(&class.requests).filter_map(|(free, request)| free.checked_div(*request)).min().unwrap_or(0)
}
