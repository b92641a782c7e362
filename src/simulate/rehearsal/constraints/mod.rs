//! The scheduler's hard constraints, one in each file.

mod pod_affinity;
mod ports;
pub mod resources;
pub mod selector;
mod spread;
pub mod taints;
mod volumes;

use spread::Skews;

use super::machines::{MachineId, SimulatedNode};
use super::pod_set::PodClass;
use super::state::ClusterState;

/// Why a pod cannot run on a node, from the furthest from fitting to the nearest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum FailedFilter {
    Cordon,
    Selector,
    /// A position among the pod's volumes.
    Volume(usize),
    Taint,
    Port(u16),
    /// Positions among the pod's terms, or the cast's groups.
    Spread(usize),
    Affinity(usize),
    AntiAffinity(usize),
    Resources,
}

/// One pod's constraints, with what they need to know of the whole cluster as it is now.
pub(super) struct Constraints<'w, 'a> {
    class: &'w PodClass<'a>,
    skews: Skews<'w>,
}

/// What no other pod has a part in.
pub(super) fn failed_node_filter(class: &PodClass<'_>, machine: &SimulatedNode) -> Option<FailedFilter> {
    if !selector::admits(class.scheduling, machine) {
        return Some(FailedFilter::Selector);
    }
    volumes::unreachable(class, machine)
        .map(FailedFilter::Volume)
        .or_else(|| taints::untolerated(class.scheduling, machine).map(|_| FailedFilter::Taint))
}

impl<'w, 'a> Constraints<'w, 'a> {
    pub fn of(class: &'w PodClass<'a>, state: &ClusterState<'w, 'a>) -> Constraints<'w, 'a> {
        Constraints { class, skews: Skews::of(class, state) }
    }

    /// The cheapest test comes first.
    pub fn admit(&self, machine: MachineId, state: &ClusterState<'w, 'a>) -> bool {
        resources::fit(self.class, machine, state) && self.failed_filter(machine, state).is_none()
    }

    pub fn failed_filter(&self, machine: MachineId, state: &ClusterState<'w, 'a>) -> Option<FailedFilter> {
        let (class, host) = (self.class, &state.nodes[machine]);
        if !host.is_present || host.is_cordoned && !taints::tolerates_cordon(class.scheduling) {
            return Some(FailedFilter::Cordon);
        }
        failed_node_filter(class, &state.machines[machine])
            .or_else(|| ports::taken(class, machine, state).map(FailedFilter::Port))
            .or_else(|| self.skews.exceeded(class, machine, state).map(FailedFilter::Spread))
            .or_else(|| pod_affinity::missing(class, machine, state).map(FailedFilter::Affinity))
            .or_else(|| pod_affinity::repelling(class, machine, state).map(FailedFilter::AntiAffinity))
            .or_else(|| (!resources::fit(class, machine, state)).then_some(FailedFilter::Resources))
    }
}
