//! What is on a set of nodes.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::storage::{Storage, Unlocated, VolumeOutcome};
use crate::cluster::facts::Budget;
use crate::cluster::{Index, NodeId};

/// The rows of the evidence table, in the order in which they are tried.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Occupancy {
    Data,
    PerhapsData,
    NetworkVolumes,
    Stateless,
    Drained,
    /// No workload, but pods may still be scheduled there.
    Uncordoned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct WorkloadName<'f> {
    pub kind: &'f str,
    pub namespace: &'f str,
    pub name: &'f str,
}

#[derive(Default)]
pub struct Contents<'f> {
    /// The worst off first.
    pub volumes: Vec<VolumeOutcome<'f>>,
    pub data_paths: BTreeSet<(&'f str, WorkloadName<'f>)>,
    pub unlocated: Vec<Unlocated<'f>>,
    /// Claims of volumes that are held off these nodes, with their zones if they have any.
    pub network_claims: BTreeMap<String, Vec<&'f str>>,
    pub workloads: BTreeSet<WorkloadName<'f>>,
    pub budgets: BTreeSet<&'f Budget>,
    has_stateful_pods: bool,
    are_cordoned: bool,
}

impl<'f> Contents<'f> {
    pub(super) fn of(nodes: &[NodeId], storage: &Storage<'_, 'f>, index: &Index<'f>) -> Contents<'f> {
        let mut contents = Contents {
            volumes: storage.volumes_on(nodes),
            unlocated: storage.unlocated(),
            are_cordoned: nodes.iter().all(|node| index.node(*node).cordoned),
            ..Contents::default()
        };
        contents.add_workloads(nodes, index);
        contents
    }

    fn add_workloads(&mut self, nodes: &[NodeId], index: &Index<'f>) {
        let local: HashSet<&str> = self.volumes.iter().map(|volume| volume.name).collect();
        let pods = nodes.iter().flat_map(|node| index.pods_on(*node));
        let workloads: BTreeSet<_> =
            pods.filter_map(|pod| Some((pod.namespace.as_str(), pod.workload.as_ref()?))).collect();
        for (namespace, workload) in workloads {
            let name = WorkloadName { kind: &workload.kind, namespace, name: &workload.name };
            self.has_stateful_pods |=
                workload.kind == "StatefulSet" || workload.has_inline_volume || !workload.claims.is_empty();
            self.data_paths.extend(workload.data_paths.iter().map(|path| (path.as_str(), name)));
            self.workloads.insert(name);
            self.budgets.extend(index.budgets_covering(namespace, &workload.labels));
            let claims = workload.claims.iter().map(|claim| format!("{namespace}/{claim}"));
            for claim in claims.filter(|claim| !local.contains(claim.as_str())) {
                let zones =
                    index.volumes_of(&claim).iter().flat_map(|volume| &volume.zones).map(String::as_str).collect();
                self.network_claims.insert(claim, zones);
            }
        }
    }

    pub fn occupancy(&self) -> Occupancy {
        if !self.volumes.is_empty() || !self.data_paths.is_empty() {
            Occupancy::Data
        } else if !self.unlocated.is_empty() {
            Occupancy::PerhapsData
        } else if self.has_stateful_pods {
            Occupancy::NetworkVolumes
        } else if !self.workloads.is_empty() {
            Occupancy::Stateless
        } else if self.are_cordoned {
            Occupancy::Drained
        } else {
            Occupancy::Uncordoned
        }
    }
}
