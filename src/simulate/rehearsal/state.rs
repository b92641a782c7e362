//! The cluster at one moment of a trial.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::FreeCapacity;
use super::constraints::resources::{CPU, MEMORY};
use super::machines::{MachineId, SimulatedNode};
use super::pod_set::{ClassId, Health, PodClass, PodKind, PodSet, SimulatedPod};
use crate::kubernetes::facts::marks_outage;

/// A position in [`ClusterState::replicas`].
pub(super) type PodId = usize;

/// Why a pod has no node. One that was Pending all along is ahead in the queue.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum PendingSince {
    PendingBefore,
    Displaced,
}

#[derive(Clone, Default)]
pub(super) struct NodeState {
    pub is_present: bool,
    pub is_cordoned: bool,
    pub used: Vec<u64>,
    pub replicas: Vec<PodId>,
}

/// Where the pods of one group of neighbours are.
#[derive(Clone, Default)]
pub(super) struct TermCounts<'w> {
    pub members_by_machine: HashMap<MachineId, u32>,
    pub members_by_domain: HashMap<&'w str, u32>,
    /// The pods that refuse to share a domain with a member.
    pub repelling_by_domain: HashMap<&'w str, u32>,
}

#[derive(Clone)]
pub(super) struct ClusterState<'w, 'a> {
    pub pod_set: &'w PodSet<'a>,
    pub machines: &'w [SimulatedNode],
    pub nodes: Vec<NodeState>,
    pub present: Vec<MachineId>,
    pub replicas: Vec<SimulatedPod>,
    pub pending: Vec<PodId>,
    pub groups: Vec<TermCounts<'w>>,
    /// The ready pods of each workload, and under each budget.
    pub ready: Vec<u32>,
    pub healthy: Vec<u32>,
    /// How many pods that can be preempted run at each priority.
    pub priorities: BTreeMap<i64, u32>,
    /// Each machine that gained room, in order. A pod that fitted nowhere need only try those.
    pub openings: Vec<MachineId>,
    /// How many openings there were when a pod of that shape and origin last fitted nowhere.
    pub failed_at: HashMap<(ClassId, PendingSince), usize>,
    /// The pool whose change moved a pod.
    pub moved_by: HashMap<PodId, usize>,
    /// The pool whose step is being played.
    pub acting_pool: usize,
    /// The workloads that were left with no ready pod.
    pub went_down: BTreeSet<usize>,
    pub gone: BTreeSet<usize>,
    /// If set, the displaced pods of every other workload vanish, which is the best case for this one.
    pub only_workload: Option<usize>,
}

impl<'w, 'a> ClusterState<'w, 'a> {
    pub fn new(pod_set: &'w PodSet<'a>, machines: &'w [SimulatedNode]) -> ClusterState<'w, 'a> {
        let host = |(id, machine): (MachineId, &SimulatedNode)| NodeState {
            is_present: id < pod_set.nodes,
            is_cordoned: machine.is_cordoned,
            used: vec![0; pod_set.resources.len()],
            replicas: Vec::new(),
        };
        let mut state = ClusterState {
            pod_set,
            machines,
            nodes: machines.iter().enumerate().map(host).collect(),
            present: (0..pod_set.nodes).collect(),
            replicas: pod_set.replicas.clone(),
            pending: Vec::new(),
            groups: vec![TermCounts::default(); pod_set.groups.len()],
            ready: vec![0; pod_set.workloads.len()],
            healthy: vec![0; pod_set.budgets.len()],
            priorities: BTreeMap::new(),
            openings: Vec::new(),
            failed_at: HashMap::default(),
            moved_by: HashMap::default(),
            acting_pool: 0,
            went_down: BTreeSet::new(),
            gone: BTreeSet::new(),
            only_workload: None,
        };
        for (id, replica) in pod_set.replicas.iter().enumerate() {
            match replica.machine {
                Some(machine) => state.bind(id, machine),
                None => state.pending.push(id),
            }
        }
        state
    }

    pub fn class(&self, replica: PodId) -> &'w PodClass<'a> {
        &self.pod_set.classes[self.replicas[replica].class]
    }

    pub fn origin(&self, replica: PodId) -> PendingSince {
        if self.moved_by.contains_key(&replica) { PendingSince::Displaced } else { PendingSince::PendingBefore }
    }

    pub fn domain(&self, machine: MachineId, key: &str) -> Option<&'w str> {
        self.machines[machine].labels.get(key).map(String::as_str)
    }

    pub fn bind(&mut self, replica: PodId, machine: MachineId) {
        self.replicas[replica].machine = Some(machine);
        self.nodes[machine].replicas.push(replica);
        self.count(replica, machine, 1);
    }

    pub fn unbind(&mut self, replica: PodId) {
        let Some(machine) = self.replicas[replica].machine.take() else { return };
        self.nodes[machine].replicas.retain(|other| *other != replica);
        self.count(replica, machine, -1);
    }

    fn count(&mut self, replica: PodId, machine: MachineId, by: i32) {
        let (class, groups) = (self.class(replica), &self.pod_set.groups);
        let add = |count: &mut u32| *count = count.saturating_add_signed(by);
        for (used, request) in self.nodes[machine].used.iter_mut().zip(&class.requests) {
            *used = if by > 0 { used.saturating_add(*request) } else { used.saturating_sub(*request) };
        }
        for group in &class.member_of {
            let Some(domain) = self.domain(machine, &groups[*group].topology_key) else { continue };
            add(self.groups[*group].members_by_machine.entry(machine).or_default());
            add(self.groups[*group].members_by_domain.entry(domain).or_default());
        }
        for group in &class.repelled_by {
            let Some(domain) = self.domain(machine, &groups[*group].topology_key) else { continue };
            add(self.groups[*group].repelling_by_domain.entry(domain).or_default());
        }
        if self.replicas[replica].health == Health::Ready {
            add(&mut self.ready[class.workload]);
            class.budgets.iter().for_each(|budget| add(&mut self.healthy[*budget]));
        }
        if matches!(class.kind, PodKind::Replaced | PodKind::Bare) {
            add(self.priorities.entry(class.scheduling.priority).or_default());
        }
    }

    /// Takes a pod off its node, because of a change of `pool`. Its controller makes another.
    pub fn displace(&mut self, replica: PodId, pool: usize) {
        let class = self.class(replica);
        self.openings.extend(self.replicas[replica].machine.filter(|machine| !self.nodes[*machine].is_cordoned));
        self.unbind(replica);
        match class.kind {
            PodKind::Bare => _ = self.gone.insert(class.workload),
            PodKind::Replaced if self.only_workload.is_none_or(|only_workload| only_workload == class.workload) => {
                if self.replicas[replica].health == Health::Ready && self.ready[class.workload] == 0 {
                    self.went_down.insert(class.workload);
                }
                self.moved_by.insert(replica, pool);
                self.pending.push(replica);
            }
            _ => {}
        }
    }

    /// Its DaemonSets' pods come before any other.
    pub fn add(&mut self, machine: MachineId) {
        self.open(machine);
        for class in self.pod_set.daemons_for(&self.machines[machine]) {
            self.replicas.push(SimulatedPod { class, health: Health::Ready, machine: None });
            self.bind(self.replicas.len() - 1, machine);
        }
    }

    pub fn open(&mut self, machine: MachineId) {
        self.nodes[machine].is_present = true;
        self.present.push(machine);
        self.openings.push(machine);
    }

    pub fn remove(&mut self, machine: MachineId, pool: usize) {
        self.nodes[machine].is_cordoned = true;
        self.nodes[machine].replicas.clone().into_iter().for_each(|replica| self.displace(replica, pool));
        self.nodes[machine].is_present = false;
        self.present.retain(|other| *other != machine);
    }

    /// How many Pending pods each workload has.
    pub fn waiting(&self) -> BTreeMap<usize, Vec<PodId>> {
        let mut waiting: BTreeMap<usize, Vec<PodId>> = BTreeMap::new();
        self.pending
            .iter()
            .for_each(|replica| waiting.entry(self.class(*replica).workload).or_default().push(*replica));
        waiting
    }

    /// None if the machine's size is unknown.
    pub fn free(&self, machine: MachineId, resource: usize) -> Option<u64> {
        Some(self.pod_set.capacity[machine].as_ref()?[resource].saturating_sub(self.nodes[machine].used[resource]))
    }

    pub fn room(&self) -> FreeCapacity {
        let is_down = |machine: MachineId| self.machines[machine].taints.iter().any(|(taint, _)| marks_outage(taint));
        let open = || self.present.iter().filter(|machine| !self.nodes[**machine].is_cordoned && !is_down(**machine));
        let free =
            |resource| open().try_fold(0u64, |sum, machine| Some(sum.saturating_add(self.free(*machine, resource)?)));
        FreeCapacity { nodes: self.present.len(), free_millicores: free(CPU), free_bytes: free(MEMORY) }
    }
}
