//! The node selector and the required node affinity.

use crate::kubernetes::facts::Requirement;
use crate::kubernetes::scheduling_spec::SchedulingSpec;
use crate::simulate::rehearsal::nodes::SimulatedNode;

pub(in crate::simulate::rehearsal) fn admits(scheduling: &SchedulingSpec, node: &SimulatedNode) -> bool {
    meets(&scheduling.node_terms, node)
}

pub(super) fn meets(terms: &[Vec<Requirement>], node: &SimulatedNode) -> bool {
    terms.is_empty() || terms.iter().any(|term| term.iter().all(|need| need.is_met_by(&node.labels)))
}
