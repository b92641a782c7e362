//! Requests and pod slots.

use std::collections::BTreeSet;

use crate::kubernetes::NodeId;
use crate::kubernetes::scheduling_spec::Amounts;
use crate::simulate::rehearsal::pod_set::PodClass;
use crate::simulate::rehearsal::state::ClusterState;

const ALWAYS: [&str; 3] = ["cpu", "memory", "pods"];
pub const CPU: usize = 0;
pub const MEMORY: usize = 1;
const SLOTS: usize = 2;

/// Every resource that a pod asks for.
pub fn names<'a>(requests: impl Iterator<Item = &'a Amounts>) -> Vec<&'a str> {
    let others: BTreeSet<&str> =
        requests.flat_map(Amounts::keys).map(String::as_str).filter(|name| !ALWAYS.contains(name)).collect();
    ALWAYS.into_iter().chain(others).collect()
}

pub fn capacity(names: &[&str], allocatable: &Amounts) -> Vec<u64> {
    names.iter().map(|name| allocatable.get(*name).copied().unwrap_or(0)).collect()
}

pub fn requests(names: &[&str], requests: &Amounts) -> Vec<u64> {
    let mut amounts = capacity(names, requests);
    amounts[SLOTS] = 1;
    amounts
}

/// A node of unknown size is given the benefit of the doubt.
pub(in crate::simulate::rehearsal) fn fit(class: &PodClass<'_>, node: NodeId, state: &ClusterState<'_, '_>) -> bool {
    class
        .requests
        .iter()
        .enumerate()
        .all(|(resource, request)| state.free(node, resource).is_none_or(|free| *request <= free))
}
