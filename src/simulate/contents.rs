//! What is on a set of nodes.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::storage::{DataHolder, StorageOutcome, Unlocated, UnplacedReplica, VolumeOutcome};
use crate::kubernetes::facts::{DisruptionBudget, Pod, Workload};
use crate::kubernetes::scheduling_spec::SchedulingSpec;
use crate::kubernetes::{Index, NodeId};
use crate::profiles::storage::{DirectoryContent, STORAGE};

/// The gravest thing that is on the nodes, from the gravest to the least.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WorkloadName<'f> {
    pub kind: &'f str,
    pub namespace: &'f str,
    pub name: &'f str,
}

impl<'f> WorkloadName<'f> {
    pub fn of(pod: &'f Pod, workload: &'f Workload) -> WorkloadName<'f> {
        WorkloadName { kind: &workload.kind, namespace: &pod.namespace, name: &workload.name }
    }

    /// `namespace/Kind/name`, as JSON and the settings spell it.
    pub fn id(&self) -> String {
        format!("{}/{}/{}", self.namespace, self.kind, self.name)
    }

    /// Also for a DaemonSet's pod and a storage system's own, which are no workload.
    pub fn of_owner(pod: &'f Pod, scheduling: &'f SchedulingSpec) -> WorkloadName<'f> {
        WorkloadName { kind: &scheduling.owner.0, namespace: &pod.namespace, name: &scheduling.owner.1 }
    }
}

#[derive(Default)]
pub struct NodeContents<'f> {
    /// The worst off first.
    pub volumes: Vec<VolumeOutcome<'f>>,
    pub holders: BTreeSet<&'f DataHolder<'f>>,
    /// The systems whose data is in unknown places, when every node that could hold it goes.
    pub emptied_systems: Vec<&'f str>,
    /// The volumes that their system's usual procedure does not move.
    pub immovable: Vec<&'f str>,
    /// The replicas that have to leave these nodes, and have nowhere to go.
    pub unplaced: Vec<UnplacedReplica<'f>>,
    pub data_paths: BTreeSet<(&'f str, WorkloadName<'f>)>,
    /// The emptyDirs that are known to hold an application's data, and those that look so.
    pub empty_dirs: BTreeSet<(&'f str, WorkloadName<'f>)>,
    pub suspect_dirs: BTreeSet<(&'f str, WorkloadName<'f>)>,
    /// What these hold is told of, but changes no verdict.
    pub monitoring_dirs: BTreeSet<(&'f str, WorkloadName<'f>)>,
    pub unlocated: BTreeSet<Unlocated<'f>>,
    /// Claims of volumes that are held off these nodes, with their zones if they have any.
    pub network_claims: BTreeMap<String, Vec<&'f str>>,
    /// Whether a pod here uses a claim whose volume the evidence lacks.
    pub has_unseen_volume: bool,
    pub workloads: BTreeSet<WorkloadName<'f>>,
    pub budgets: BTreeSet<&'f DisruptionBudget>,
    /// The node labels that the pods are placed by.
    selected_labels: HashSet<&'f str>,
    lacks_scheduling_specs: bool,
    has_stateful_pods: bool,
    are_cordoned: bool,
}

impl<'f> NodeContents<'f> {
    /// `inline` are the volumes whose disks go with the nodes, and `network_drivers` those that the user vouches for.
    pub(super) fn of(
        nodes: &[NodeId],
        inline: Vec<VolumeOutcome<'f>>,
        storage: &StorageOutcome<'f>,
        index: &Index<'f>,
        network_drivers: &[String],
    ) -> NodeContents<'f> {
        let mut contents = NodeContents {
            volumes: [inline, storage.volumes_on(nodes)].concat(),
            holders: storage.holders_on(nodes),
            emptied_systems: storage.emptied_systems_on(nodes),
            unlocated: storage.unlocated_on(nodes),
            are_cordoned: !nodes.is_empty() && nodes.iter().all(|node| index.node(*node).cordoned),
            ..NodeContents::default()
        };
        contents.immovable =
            contents.volumes.iter().map(|volume| volume.name).filter(|name| storage.is_immovable(name)).collect();
        let is_vouched_for = |driver: &str| network_drivers.iter().any(|name| name == driver);
        contents.unlocated.retain(|doubt| !matches!(doubt, Unlocated::UnknownDriver(driver) if is_vouched_for(driver)));
        let local: HashSet<&str> = contents.volumes.iter().map(|volume| volume.name).collect();
        for (pod, workload) in with_workloads(nodes.iter().flat_map(|node| index.pods_on(*node))) {
            contents.add_running(pod, workload, &local, index);
        }
        // A drain moves no file: a pod that is pinned to its node waits for it, and its data is still there.
        for (pod, workload) in with_workloads(nodes.iter().flat_map(|node| index.pods_waiting_for(*node))) {
            contents.data_paths.extend(owned(&workload.data_paths, WorkloadName::of(pod, workload)));
        }
        contents
    }

    fn add_running(&mut self, pod: &'f Pod, workload: &'f Workload, local: &HashSet<&str>, index: &Index<'f>) {
        let name = WorkloadName::of(pod, workload);
        self.has_stateful_pods |=
            workload.kind == "StatefulSet" || workload.has_inline_volume || !workload.claims.is_empty();
        self.data_paths.extend(owned(&workload.data_paths, name));
        self.empty_dirs.extend(owned(&workload.empty_data_dirs, name));
        for (path, name) in owned(&workload.suspect_dirs, name) {
            match STORAGE.data_directory(path, name.name) {
                Some((_, DirectoryContent::Monitoring)) => self.monitoring_dirs.insert((path, name)),
                Some((_, DirectoryContent::Cache)) => continue,
                _ => self.suspect_dirs.insert((path, name)),
            };
        }
        self.workloads.insert(name);
        self.lacks_scheduling_specs |= pod.scheduling.is_none();
        self.selected_labels.extend(pod.node_terms().iter().flatten().map(|need| need.key.as_str()));
        self.selected_labels.extend(
            pod.scheduling.iter().flat_map(|scheduling| scheduling.pod_terms()).map(|term| term.topology_key.as_str()),
        );
        self.budgets.extend(index.budgets_covering(&pod.namespace, &workload.labels));
        for claim in pod.claims().filter(|claim| !local.contains(claim.as_str())) {
            let volumes = index.volumes_of(&claim);
            self.has_unseen_volume |= volumes.is_empty();
            self.network_claims
                .insert(claim, volumes.iter().flat_map(|volume| &volume.zones).map(String::as_str).collect());
        }
    }

    pub fn may_select(&self, label: &str) -> bool {
        self.lacks_scheduling_specs || self.selected_labels.contains(label)
    }

    pub fn occupancy(&self) -> Occupancy {
        if !self.volumes.is_empty()
            || !self.holders.is_empty()
            || !self.emptied_systems.is_empty()
            || !self.data_paths.is_empty()
            || !self.empty_dirs.is_empty()
        {
            Occupancy::Data
        } else if !self.unlocated.is_empty() || !self.suspect_dirs.is_empty() {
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

fn with_workloads<'p, 'f: 'p>(
    pods: impl Iterator<Item = &'p &'f Pod>,
) -> impl Iterator<Item = (&'f Pod, &'f Workload)> {
    pods.filter_map(|pod| Some((*pod, pod.workload.as_deref()?)))
}

fn owned<'f>(paths: &'f [String], owner: WorkloadName<'f>) -> impl Iterator<Item = (&'f str, WorkloadName<'f>)> {
    paths.iter().map(move |path| (path.as_str(), owner))
}
