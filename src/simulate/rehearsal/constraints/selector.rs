//! The node selector and the required node affinity.

use crate::kubernetes::demands::Demands;
use crate::kubernetes::facts::Requirement;
use crate::simulate::rehearsal::machines::Machine;

pub(in crate::simulate::rehearsal) fn admits(demands: &Demands, machine: &Machine) -> bool {
    meets(&demands.node_terms, machine)
}

pub(super) fn meets(terms: &[Vec<Requirement>], machine: &Machine) -> bool {
    terms.is_empty() || terms.iter().any(|term| term.iter().all(|need| need.is_met_by(&machine.labels)))
}
