//! The node selector and the required node affinity.

use crate::kubernetes::facts::Requirement;
use crate::kubernetes::scheduling_spec::SchedulingSpec;
use crate::simulate::rehearsal::machines::SimulatedNode;

pub(in crate::simulate::rehearsal) fn admits(scheduling: &SchedulingSpec, machine: &SimulatedNode) -> bool {
    meets(&scheduling.node_terms, machine)
}

pub(super) fn meets(terms: &[Vec<Requirement>], machine: &SimulatedNode) -> bool {
    terms.is_empty() || terms.iter().any(|term| term.iter().all(|need| need.is_met_by(&machine.labels)))
}
