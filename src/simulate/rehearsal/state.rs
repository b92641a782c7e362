//! The cluster at one moment of a trial.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::FreeCapacity;
use super::constraints::resources::{CPU, MEMORY};
use super::constraints::spread::SpreadCounts;
use super::nodes::SimulatedNode;
use super::pending::{PendingKey, PendingPods, PendingSince};
use super::pod_set::{ClassId, Health, PodClass, PodKind, PodSet, SimulatedPod, WorkloadId};
use crate::disruption::GroupId;
use crate::kubernetes::NodeId;

/// A position in [`ClusterState::pods`].
pub(super) type PodId = usize;

#[derive(Clone, Default)]
pub(super) struct NodeState {
    pub is_present: bool,
    pub is_cordoned: bool,
    pub used: Vec<u64>,
    pub pods: Vec<PodId>,
}

/// Where the pods of one affinity term are.
#[derive(Clone, Default)]
pub(super) struct TermCounts<'w> {
    /// The pods that the term selects.
    pub members: u32,
    pub members_by_domain: HashMap<&'w str, u32>,
    /// The pods that have it as an anti-affinity.
    pub repelling_by_domain: HashMap<&'w str, u32>,
    /// How often any of those pods has come or gone.
    moves: u64,
}

#[derive(Clone)]
pub(super) struct ClusterState<'w, 'a> {
    pub pod_set: &'w PodSet<'a>,
    pub nodes: &'w [SimulatedNode],
    pub node_states: Vec<NodeState>,
    pub present: Vec<NodeId>,
    pub pods: Vec<SimulatedPod>,
    pub pending: PendingPods,
    pub terms: Vec<TermCounts<'w>>,
    pub spread: SpreadCounts<'w>,
    /// The ready pods of each workload, and under each budget.
    pub ready: Vec<u32>,
    pub healthy: Vec<u32>,
    /// How many pods that can be preempted run at each priority.
    pub priorities: BTreeMap<i64, u32>,
    /// Each node that arrived or gained room, in order.
    pub openings: Vec<NodeId>,
    /// The group whose change moved a pod.
    pub moved_by: HashMap<PodId, GroupId>,
    /// The group whose event is being played.
    pub acting_group: GroupId,
    /// The workloads that were left with no ready pod.
    pub went_down: BTreeSet<WorkloadId>,
    pub gone: BTreeSet<WorkloadId>,
    /// If set, the displaced pods of every other workload vanish, which is the best case for this one.
    pub only_workload: Option<WorkloadId>,
    /// What has been touched since the start, some of it more than once.
    changed_pods: Vec<PodId>,
    changed_nodes: Vec<NodeId>,
}

impl<'w, 'a> ClusterState<'w, 'a> {
    /// `present` are today's nodes.
    pub fn new(pod_set: &'w PodSet<'a>, nodes: &'w [SimulatedNode], present: &[NodeId]) -> ClusterState<'w, 'a> {
        let absent = |node: &SimulatedNode| NodeState {
            is_cordoned: node.is_cordoned,
            used: vec![0; pod_set.resources.len()],
            ..NodeState::default()
        };
        let mut state = ClusterState {
            pod_set,
            nodes,
            node_states: nodes.iter().map(absent).collect(),
            present: Vec::new(),
            pods: pod_set.pods.clone(),
            pending: PendingPods::default(),
            terms: vec![TermCounts::default(); pod_set.terms.len()],
            spread: SpreadCounts::new(&pod_set.spread),
            ready: vec![0; pod_set.workloads.len()],
            healthy: vec![0; pod_set.budgets.len()],
            priorities: BTreeMap::new(),
            openings: Vec::new(),
            moved_by: HashMap::default(),
            acting_group: 0,
            went_down: BTreeSet::new(),
            gone: BTreeSet::new(),
            only_workload: None,
            changed_pods: Vec::new(),
            changed_nodes: Vec::new(),
        };
        present.iter().for_each(|node| state.open(*node));
        state.openings.clear();
        for (id, pod) in pod_set.pods.iter().enumerate() {
            match pod.node {
                Some(node) => state.bind(id, node),
                None => state.enqueue(id),
            }
        }
        ClusterState { changed_pods: Vec::new(), changed_nodes: Vec::new(), ..state }
    }

    /// Undoes a trial at the cost of what it changed. A copy of `start` would cost as much as the whole cluster.
    pub fn rewind(&mut self, start: &ClusterState<'w, 'a>) {
        let pods = take_distinct(&mut self.changed_pods);
        pods.iter().for_each(|pod| self.unbind(*pod));
        let nodes = take_distinct(&mut self.changed_nodes);
        nodes.iter().for_each(|node| self.rewind_node(*node, &start.node_states[*node]));
        self.pods.truncate(start.pods.len());
        for pod in pods.into_iter().filter(|pod| *pod < start.pods.len()) {
            self.pods[pod] = start.pods[pod];
            start.pods[pod].node.into_iter().for_each(|node| self.count(pod, node, 1));
        }
        nodes.into_iter().for_each(|node| self.node_states[node].clone_from(&start.node_states[node]));
        self.present.clone_from(&start.present);
        self.pending.clone_from(&start.pending);
        (self.openings, self.moved_by, self.went_down, self.gone) = Default::default();
        (self.changed_pods, self.changed_nodes) = Default::default();
    }

    fn rewind_node(&mut self, node: NodeId, start: &NodeState) {
        let NodeState { is_present, is_cordoned, .. } = self.node_states[node];
        if is_present {
            self.count_for_spread(node, is_cordoned, -1);
        }
        self.node_states[node].is_cordoned = start.is_cordoned;
        if start.is_present {
            self.count_for_spread(node, start.is_cordoned, 1);
        }
    }

    pub fn class(&self, pod: PodId) -> &'w PodClass<'a> {
        &self.pod_set.classes[self.pods[pod].class]
    }

    pub fn pending_key(&self, pod: PodId) -> PendingKey {
        let since = if self.moved_by.contains_key(&pod) { PendingSince::Displacement } else { PendingSince::Before };
        (self.pods[pod].class, since)
    }

    pub fn enqueue(&mut self, pod: PodId) {
        self.pending.push(self.pending_key(pod), pod);
    }

    pub fn domain(&self, node: NodeId, key: &str) -> Option<&'w str> {
        self.nodes[node].labels.get(key).map(String::as_str)
    }

    /// A number that grows whenever a pod or a domain that bears on the class's terms comes or goes.
    pub fn moves_around(&self, class: &PodClass<'_>) -> u64 {
        let terms = [&class.member_of, &class.attracted_by, &class.repelled_by, &class.spread_among];
        let of_domains = if class.spread_among.is_empty() { 0 } else { self.spread.domain_changes };
        terms.into_iter().flatten().map(|term| self.terms[*term].moves).sum::<u64>() + of_domains
    }

    pub fn bind(&mut self, pod: PodId, node: NodeId) {
        self.pods[pod].node = Some(node);
        self.node_states[node].pods.push(pod);
        self.count(pod, node, 1);
    }

    pub fn unbind(&mut self, pod: PodId) {
        let Some(node) = self.pods[pod].node.take() else { return };
        self.node_states[node].pods.retain(|other| *other != pod);
        self.count(pod, node, -1);
    }

    fn count(&mut self, pod: PodId, node: NodeId, by: i32) {
        let (class, terms) = (self.class(pod), &self.pod_set.terms);
        self.changed_pods.push(pod);
        self.changed_nodes.push(node);
        let add = |count: &mut u32| *count = count.saturating_add_signed(by);
        for (used, request) in self.node_states[node].used.iter_mut().zip(&class.requests) {
            *used = if by > 0 { used.saturating_add(*request) } else { used.saturating_sub(*request) };
        }
        for term in &class.member_of {
            let Some(domain) = self.domain(node, &terms[*term].topology_key) else { continue };
            let counts = &mut self.terms[*term];
            add(&mut counts.members);
            add(counts.members_by_domain.entry(domain).or_default());
            counts.moves += 1;
        }
        for term in &class.repelled_by {
            let Some(domain) = self.domain(node, &terms[*term].topology_key) else { continue };
            add(self.terms[*term].repelling_by_domain.entry(domain).or_default());
            self.terms[*term].moves += 1;
        }
        self.count_pod_for_spread(pod, node, self.node_states[node].is_cordoned, by);
        if self.pods[pod].health == Health::Ready {
            add(&mut self.ready[class.workload]);
            class.budgets.iter().for_each(|budget| add(&mut self.healthy[*budget]));
        }
        if class.kind.can_be_preempted() {
            add(self.priorities.entry(class.scheduling.priority).or_default());
        }
    }

    /// Takes a pod off its node, because of a change of `group`. Its controller makes another.
    pub fn displace(&mut self, pod: PodId, group: GroupId) {
        let class = self.class(pod);
        self.openings.extend(self.pods[pod].node.filter(|node| !self.node_states[*node].is_cordoned));
        self.unbind(pod);
        match class.kind {
            _ if self.pods[pod].health == Health::Terminating => {}
            PodKind::Bare => _ = self.gone.insert(class.workload),
            PodKind::Replaced if self.only_workload.is_none_or(|only| only == class.workload) => {
                if self.pods[pod].health == Health::Ready && self.ready[class.workload] == 0 {
                    self.went_down.insert(class.workload);
                }
                self.moved_by.insert(pod, group);
                self.enqueue(pod);
            }
            _ => {}
        }
    }

    /// A pod that stays on a node that does not answer serves nobody, and nothing takes its place.
    pub fn make_unready(&mut self, pod: PodId) {
        let class = self.class(pod);
        let was_ready = std::mem::replace(&mut self.pods[pod].health, Health::Unready) == Health::Ready;
        if was_ready && class.kind == PodKind::Replaced && self.ready[class.workload] == 0 {
            self.went_down.insert(class.workload);
        }
    }

    /// Leaves on `node` what remains of a pod whose replacement is made elsewhere.
    pub fn leave_terminating(&mut self, pod: PodId, node: NodeId) {
        self.bind_new(self.pods[pod].class, Health::Terminating, node);
    }

    fn bind_new(&mut self, class: ClassId, health: Health, node: NodeId) {
        self.pods.push(SimulatedPod { class, health, node: None });
        self.bind(self.pods.len() - 1, node);
    }

    /// A new node joins, and its DaemonSets' pods come before any other.
    pub fn add(&mut self, node: NodeId) {
        self.open(node);
        for class in self.pod_set.daemons_for(&self.nodes[node]) {
            // A storage system gives each node's pod a budget of its own, so the new pod must not count under the old one.
            let health =
                if self.pod_set.classes[class].kind == PodKind::OfNode { Health::NeverStarted } else { Health::Ready };
            self.bind_new(class, health, node);
        }
    }

    pub fn open(&mut self, node: NodeId) {
        self.changed_nodes.push(node);
        self.node_states[node].is_present = true;
        self.spread.count_node(node, self.node_states[node].is_cordoned, 1);
        self.present.push(node);
        self.openings.push(node);
    }

    /// Some spread constraints leave a cordoned node and its pods out, so both are counted anew.
    pub fn cordon(&mut self, node: NodeId) {
        self.changed_nodes.push(node);
        if !std::mem::replace(&mut self.node_states[node].is_cordoned, true) {
            self.count_for_spread(node, true, 1);
            self.count_for_spread(node, false, -1);
        }
    }

    fn count_for_spread(&mut self, node: NodeId, is_cordoned: bool, by: i32) {
        self.spread.count_node(node, is_cordoned, by);
        for position in 0..self.node_states[node].pods.len() {
            self.count_pod_for_spread(self.node_states[node].pods[position], node, is_cordoned, by);
        }
    }

    /// The scheduler leaves Terminating pods out of a spread, though not out of an affinity.
    fn count_pod_for_spread(&mut self, pod: PodId, node: NodeId, is_cordoned: bool, by: i32) {
        if self.pods[pod].health != Health::Terminating {
            self.spread.count_pod(self.class(pod), node, is_cordoned, by);
        }
    }

    pub fn remove(&mut self, node: NodeId, group: GroupId) {
        self.cordon(node);
        self.node_states[node].pods.clone().into_iter().for_each(|pod| self.displace(pod, group));
        self.node_states[node].is_present = false;
        self.spread.count_node(node, true, -1);
        self.present.retain(|other| *other != node);
    }

    pub fn pending_by_workload(&self) -> BTreeMap<WorkloadId, Vec<PodId>> {
        let mut pending: BTreeMap<WorkloadId, Vec<PodId>> = BTreeMap::new();
        self.pending.pods().for_each(|pod| pending.entry(self.class(pod).workload).or_default().push(pod));
        pending
    }

    /// None if the node's size is unknown.
    pub fn free(&self, node: NodeId, resource: usize) -> Option<u64> {
        Some(self.pod_set.capacity[node].as_ref()?[resource].saturating_sub(self.node_states[node].used[resource]))
    }

    pub fn free_capacity(&self) -> FreeCapacity {
        let is_down = |node: NodeId| self.nodes[node].is_down();
        let open = || self.present.iter().filter(|node| !self.node_states[**node].is_cordoned && !is_down(**node));
        let free = |resource| open().try_fold(0u64, |sum, node| Some(sum.saturating_add(self.free(*node, resource)?)));
        FreeCapacity { nodes: self.present.len(), free_millicores: free(CPU), free_bytes: free(MEMORY) }
    }
}

fn take_distinct(ids: &mut Vec<usize>) -> Vec<usize> {
    ids.sort_unstable();
    ids.dedup();
    std::mem::take(ids)
}
