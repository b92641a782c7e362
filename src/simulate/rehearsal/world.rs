//! The cluster at one moment of a trial.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::Room;
use super::cast::{Cast, Health, Life, Replica, Shape, ShapeId};
use super::constraints::resources::{CPU, MEMORY};
use super::machines::{Machine, MachineId};
use crate::kubernetes::facts::marks_outage;

/// A position in [`World::replicas`].
pub(super) type ReplicaId = usize;

/// Why a pod has no node. One that was Pending all along is ahead in the queue.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Origin {
    PendingBefore,
    Displaced,
}

#[derive(Clone, Default)]
pub(super) struct Host {
    pub is_present: bool,
    pub is_cordoned: bool,
    pub used: Vec<u64>,
    pub replicas: Vec<ReplicaId>,
}

/// Where the pods of one group of neighbours are.
#[derive(Clone, Default)]
pub(super) struct Whereabouts<'w> {
    pub members_by_machine: HashMap<MachineId, u32>,
    pub members_by_domain: HashMap<&'w str, u32>,
    /// The pods that refuse to share a domain with a member.
    pub foes_by_domain: HashMap<&'w str, u32>,
}

#[derive(Clone)]
pub(super) struct World<'w, 'a> {
    pub cast: &'w Cast<'a>,
    pub machines: &'w [Machine],
    pub hosts: Vec<Host>,
    pub present: Vec<MachineId>,
    pub replicas: Vec<Replica>,
    pub pending: Vec<ReplicaId>,
    pub groups: Vec<Whereabouts<'w>>,
    /// The ready pods of each workload, and under each budget.
    pub ready: Vec<u32>,
    pub healthy: Vec<u32>,
    /// How many pods that can be preempted run at each priority.
    pub priorities: BTreeMap<i64, u32>,
    /// Each machine that gained room, in order. A pod that fitted nowhere need only try those.
    pub openings: Vec<MachineId>,
    /// How many openings there were when a pod of that shape and origin last fitted nowhere.
    pub failed_at: HashMap<(ShapeId, Origin), usize>,
    /// The pool whose change moved a pod.
    pub moved_by: HashMap<ReplicaId, usize>,
    /// The pool whose step is being played.
    pub acting_pool: usize,
    /// The workloads that were left with no ready pod.
    pub went_down: BTreeSet<usize>,
    pub gone: BTreeSet<usize>,
    /// If set, the displaced pods of every other workload vanish, which is the best case for this one.
    pub favourite: Option<usize>,
}

impl<'w, 'a> World<'w, 'a> {
    pub fn new(cast: &'w Cast<'a>, machines: &'w [Machine]) -> World<'w, 'a> {
        let host = |(id, machine): (MachineId, &Machine)| Host {
            is_present: id < cast.nodes,
            is_cordoned: machine.is_cordoned,
            used: vec![0; cast.resources.len()],
            replicas: Vec::new(),
        };
        let mut world = World {
            cast,
            machines,
            hosts: machines.iter().enumerate().map(host).collect(),
            present: (0..cast.nodes).collect(),
            replicas: cast.replicas.clone(),
            pending: Vec::new(),
            groups: vec![Whereabouts::default(); cast.groups.len()],
            ready: vec![0; cast.workloads.len()],
            healthy: vec![0; cast.budgets.len()],
            priorities: BTreeMap::new(),
            openings: Vec::new(),
            failed_at: HashMap::default(),
            moved_by: HashMap::default(),
            acting_pool: 0,
            went_down: BTreeSet::new(),
            gone: BTreeSet::new(),
            favourite: None,
        };
        for (id, replica) in cast.replicas.iter().enumerate() {
            match replica.machine {
                Some(machine) => world.bind(id, machine),
                None => world.pending.push(id),
            }
        }
        world
    }

    pub fn shape(&self, replica: ReplicaId) -> &'w Shape<'a> {
        &self.cast.shapes[self.replicas[replica].shape]
    }

    pub fn origin(&self, replica: ReplicaId) -> Origin {
        if self.moved_by.contains_key(&replica) { Origin::Displaced } else { Origin::PendingBefore }
    }

    pub fn domain(&self, machine: MachineId, key: &str) -> Option<&'w str> {
        self.machines[machine].labels.get(key).map(String::as_str)
    }

    pub fn bind(&mut self, replica: ReplicaId, machine: MachineId) {
        self.replicas[replica].machine = Some(machine);
        self.hosts[machine].replicas.push(replica);
        self.count(replica, machine, 1);
    }

    pub fn unbind(&mut self, replica: ReplicaId) {
        let Some(machine) = self.replicas[replica].machine.take() else { return };
        self.hosts[machine].replicas.retain(|other| *other != replica);
        self.count(replica, machine, -1);
    }

    fn count(&mut self, replica: ReplicaId, machine: MachineId, by: i32) {
        let (shape, groups) = (self.shape(replica), &self.cast.groups);
        let add = |count: &mut u32| *count = count.saturating_add_signed(by);
        for (used, request) in self.hosts[machine].used.iter_mut().zip(&shape.requests) {
            *used = if by > 0 { used.saturating_add(*request) } else { used.saturating_sub(*request) };
        }
        for group in &shape.member_of {
            let Some(domain) = self.domain(machine, &groups[*group].topology_key) else { continue };
            add(self.groups[*group].members_by_machine.entry(machine).or_default());
            add(self.groups[*group].members_by_domain.entry(domain).or_default());
        }
        for group in &shape.repelled_by {
            let Some(domain) = self.domain(machine, &groups[*group].topology_key) else { continue };
            add(self.groups[*group].foes_by_domain.entry(domain).or_default());
        }
        if self.replicas[replica].health == Health::Ready {
            add(&mut self.ready[shape.workload]);
            shape.budgets.iter().for_each(|budget| add(&mut self.healthy[*budget]));
        }
        if matches!(shape.life, Life::Replaced | Life::Bare) {
            add(self.priorities.entry(shape.demands.priority).or_default());
        }
    }

    /// Takes a pod off its node, because of a change of `pool`. Its controller makes another.
    pub fn displace(&mut self, replica: ReplicaId, pool: usize) {
        let shape = self.shape(replica);
        self.openings.extend(self.replicas[replica].machine.filter(|machine| !self.hosts[*machine].is_cordoned));
        self.unbind(replica);
        match shape.life {
            Life::Bare => _ = self.gone.insert(shape.workload),
            Life::Replaced if self.favourite.is_none_or(|favourite| favourite == shape.workload) => {
                if self.replicas[replica].health == Health::Ready && self.ready[shape.workload] == 0 {
                    self.went_down.insert(shape.workload);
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
        for shape in self.cast.daemons_for(&self.machines[machine]) {
            self.replicas.push(Replica { shape, health: Health::Ready, machine: None });
            self.bind(self.replicas.len() - 1, machine);
        }
    }

    pub fn open(&mut self, machine: MachineId) {
        self.hosts[machine].is_present = true;
        self.present.push(machine);
        self.openings.push(machine);
    }

    pub fn remove(&mut self, machine: MachineId, pool: usize) {
        self.hosts[machine].is_cordoned = true;
        self.hosts[machine].replicas.clone().into_iter().for_each(|replica| self.displace(replica, pool));
        self.hosts[machine].is_present = false;
        self.present.retain(|other| *other != machine);
    }

    /// How many Pending pods each workload has.
    pub fn waiting(&self) -> BTreeMap<usize, Vec<ReplicaId>> {
        let mut waiting: BTreeMap<usize, Vec<ReplicaId>> = BTreeMap::new();
        self.pending
            .iter()
            .for_each(|replica| waiting.entry(self.shape(*replica).workload).or_default().push(*replica));
        waiting
    }

    /// None if the machine's size is unknown.
    pub fn free(&self, machine: MachineId, resource: usize) -> Option<u64> {
        Some(self.cast.capacity[machine].as_ref()?[resource].saturating_sub(self.hosts[machine].used[resource]))
    }

    pub fn room(&self) -> Room {
        let is_down = |machine: MachineId| self.machines[machine].taints.iter().any(|(taint, _)| marks_outage(taint));
        let open = || self.present.iter().filter(|machine| !self.hosts[**machine].is_cordoned && !is_down(**machine));
        let free =
            |resource| open().try_fold(0u64, |sum, machine| Some(sum.saturating_add(self.free(*machine, resource)?)));
        Room { nodes: self.present.len(), free_millicores: free(CPU), free_bytes: free(MEMORY) }
    }
}
