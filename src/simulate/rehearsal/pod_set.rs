//! The cluster's pods, arranged once for all trials.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::constraints::{resources, selector, taints};
use super::machines::{MachineId, SimulatedNode};
use crate::kubernetes::facts::{DisruptionBudget, Pod, Volume};
use crate::kubernetes::scheduling_spec::{PodAffinityTerm, SchedulingSpec};
use crate::kubernetes::{Index, NodeId};
use crate::simulate::WorkloadName;
use crate::util::grouping::grouped;

pub(super) type ClassId = usize;
pub(super) type TermId = usize;

/// What becomes of a pod that leaves its node.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum PodKind {
    Replaced,
    /// No controller makes it again.
    Bare,
    /// It belongs to its node, and a drain evicts it.
    OfNode,
    /// It belongs to its node, and a drain leaves it.
    DaemonSet,
}

/// Pods that the scheduler cannot tell apart.
pub(super) struct PodClass<'a> {
    pub scheduling: &'a SchedulingSpec,
    pub workload: usize,
    pub kind: PodKind,
    /// By the cast's resources.
    pub requests: Vec<u64>,
    /// Those that only some nodes can attach.
    pub volumes: Vec<&'a Volume>,
    pub budgets: Vec<usize>,
    /// The groups of neighbours that it is in, and those that its own terms name, in their order.
    pub member_of: Vec<TermId>,
    pub attracted_by: Vec<TermId>,
    pub repelled_by: Vec<TermId>,
    pub spread_among: Vec<TermId>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Health {
    Ready,
    Unready,
    /// In phase Pending, though it has a node.
    NeverStarted,
}

/// A pod's place in its workload. Its replacement is taken to be as healthy as it is.
#[derive(Clone, Copy)]
pub(super) struct SimulatedPod {
    pub class: ClassId,
    pub health: Health,
    pub machine: Option<MachineId>,
}

/// A DaemonSet, as its pods show it.
pub(super) struct DaemonSet {
    pub class: ClassId,
    nodes: BTreeSet<NodeId>,
    /// Whether it skips nodes that it could run on, by an affinity that its pods do not show.
    is_choosy: bool,
}

#[derive(Default)]
pub(super) struct PodSet<'a> {
    /// Today's nodes are the first so many machines.
    pub nodes: usize,
    pub resources: Vec<&'a str>,
    /// For each machine; None where its size is unknown.
    pub capacity: Vec<Option<Vec<u64>>>,
    pub classes: Vec<PodClass<'a>>,
    pub replicas: Vec<SimulatedPod>,
    pub workloads: Vec<WorkloadName<'a>>,
    pub groups: Vec<&'a PodAffinityTerm>,
    pub budgets: Vec<&'a DisruptionBudget>,
    pub daemons: Vec<DaemonSet>,
}

/// Gives each distinct thing its position in `all`.
fn position_of<K: std::hash::Hash + Eq, T>(
    key: K,
    positions: &mut HashMap<K, usize>,
    all: &mut Vec<T>,
    thing: T,
) -> usize {
    *positions.entry(key).or_insert_with(|| {
        all.push(thing);
        all.len() - 1
    })
}

#[derive(Default)]
struct PodSetBuilder<'a> {
    pod_set: PodSet<'a>,
    classes: HashMap<(*const SchedulingSpec, &'a str, Vec<*const Volume>), ClassId>,
    workloads: HashMap<WorkloadName<'a>, usize>,
    groups: HashMap<&'a PodAffinityTerm, TermId>,
    budgets: HashMap<*const DisruptionBudget, usize>,
}

impl<'a> PodSet<'a> {
    pub fn of(index: &'a Index<'a>, machines: &[SimulatedNode]) -> PodSet<'a> {
        let facts = index.facts;
        // A pod that is being deleted has its replacement already.
        let pods =
            || facts.pods.iter().filter(|pod| !pod.is_deleting).filter_map(|pod| Some((pod, pod.scheduling.as_ref()?)));
        let resources = resources::names(pods().map(|(_, scheduling)| &scheduling.requests));
        let capacity = machines
            .iter()
            .map(|machine| Some(resources::capacity(&resources, machine.allocatable.as_ref()?)))
            .collect();
        let mut builder = PodSetBuilder {
            pod_set: PodSet { nodes: facts.nodes.len(), resources, capacity, ..PodSet::default() },
            ..PodSetBuilder::default()
        };
        pods().for_each(|(pod, scheduling)| builder.add(pod, scheduling, index));
        let mut pod_set = builder.pod_set;
        pod_set.join_groups();
        pod_set.daemons = pod_set.find_daemons(machines);
        pod_set
    }

    pub fn namespace_of(&self, class: &PodClass<'a>) -> &'a str {
        self.workloads[class.workload].namespace
    }

    /// Each group is looked for only among the pods that have one label that it needs.
    fn join_groups(&mut self) {
        let needed = |group: &'a PodAffinityTerm| -> Vec<Option<(&'a str, &'a str)>> {
            let need = group.selector.iter().find(|need| need.operator == "In");
            need.map_or(vec![None], |need| {
                need.values.iter().map(|value| Some((need.key.as_str(), value.as_str()))).collect()
            })
        };
        let by_label = grouped(
            self.groups
                .iter()
                .enumerate()
                .flat_map(|(id, group)| needed(group).into_iter().map(move |label| (label, id))),
        );
        for class in 0..self.classes.len() {
            let (labels, namespace) = (&self.classes[class].scheduling.labels, self.namespace_of(&self.classes[class]));
            let own = labels.iter().map(|(key, value)| Some((key.as_str(), value.as_str()))).chain([None]);
            let holds = |group: &PodAffinityTerm| {
                group.namespaces.as_ref().is_none_or(|names| names.iter().any(|name| name == namespace))
                    && group.selector.iter().all(|need| need.is_met_by(labels))
            };
            let candidates: BTreeSet<TermId> =
                own.filter_map(|label| by_label.get(&label)).flatten().copied().collect();
            self.classes[class].member_of = candidates.into_iter().filter(|group| holds(self.groups[*group])).collect();
        }
    }

    fn find_daemons(&self, machines: &[SimulatedNode]) -> Vec<DaemonSet> {
        let mut daemons: BTreeMap<usize, DaemonSet> = BTreeMap::new();
        for replica in
            self.replicas.iter().filter(|replica| self.classes[replica.class].scheduling.owner.0 == "DaemonSet")
        {
            let daemon = DaemonSet { class: replica.class, nodes: BTreeSet::new(), is_choosy: false };
            daemons.entry(self.classes[replica.class].workload).or_insert(daemon).nodes.extend(replica.machine);
        }
        let is_skipped =
            |daemon: &DaemonSet, node: NodeId| !daemon.nodes.contains(&node) && self.may_run(daemon, &machines[node]);
        daemons
            .into_values()
            .map(|daemon| DaemonSet { is_choosy: (0..self.nodes).any(|node| is_skipped(&daemon, node)), ..daemon })
            .collect()
    }

    fn may_run(&self, daemon: &DaemonSet, machine: &SimulatedNode) -> bool {
        let scheduling = self.classes[daemon.class].scheduling;
        selector::admits(scheduling, machine) && taints::untolerated(scheduling, machine).is_none()
    }

    /// The DaemonSets that start a pod on a new node.
    pub fn daemons_for(&self, machine: &SimulatedNode) -> impl Iterator<Item = ClassId> {
        let follows = move |daemon: &DaemonSet| {
            !daemon.is_choosy || machine.model.is_some_and(|model| daemon.nodes.contains(&model))
        };
        self.daemons
            .iter()
            .filter(move |daemon| follows(daemon) && self.may_run(daemon, machine))
            .map(|daemon| daemon.class)
    }
}

impl<'a> PodSetBuilder<'a> {
    fn add(&mut self, pod: &'a Pod, scheduling: &'a Arc<SchedulingSpec>, index: &'a Index<'a>) {
        let machine = pod.node.as_ref().and_then(|node| index.nodes_named(node).first().copied());
        let waits_for_a_node = pod.node.is_none() && pod.workload.is_some();
        if machine.is_none() && !waits_for_a_node {
            return;
        }
        let claims = pod.workload.iter().flat_map(|workload| &workload.claims);
        let volumes = claims.flat_map(|claim| index.volumes_of(&format!("{}/{claim}", pod.namespace)).to_vec());
        let volumes: Vec<&Volume> =
            volumes.filter(|volume| !volume.affinity.is_empty() || !volume.zones.is_empty()).collect();
        let key = (
            Arc::as_ptr(scheduling),
            pod.namespace.as_str(),
            volumes.iter().map(|volume| std::ptr::from_ref(*volume)).collect(),
        );
        let class = self.classes.get(&key).copied().unwrap_or_else(|| {
            let class = self.class(pod, scheduling, volumes, index);
            position_of(key, &mut self.classes, &mut self.pod_set.classes, class)
        });
        let health = match () {
            _ if pod.is_ready || waits_for_a_node => Health::Ready,
            _ if pod.has_started => Health::Unready,
            _ => Health::NeverStarted,
        };
        self.pod_set.replicas.push(SimulatedPod { class, health, machine });
    }

    fn class(
        &mut self,
        pod: &'a Pod,
        scheduling: &'a SchedulingSpec,
        volumes: Vec<&'a Volume>,
        index: &'a Index<'a>,
    ) -> PodClass<'a> {
        let name = WorkloadName { kind: &scheduling.owner.0, namespace: &pod.namespace, name: &scheduling.owner.1 };
        let pod_set = &mut self.pod_set;
        let mut group = |group: &'a PodAffinityTerm| position_of(group, &mut self.groups, &mut pod_set.groups, group);
        let budgets = index.budgets_covering(&pod.namespace, &scheduling.labels);
        PodClass {
            scheduling,
            kind: match (&pod.workload, name.kind) {
                _ if scheduling.is_daemon() => PodKind::DaemonSet,
                (None, _) => PodKind::OfNode,
                (_, "Pod") => PodKind::Bare,
                _ => PodKind::Replaced,
            },
            volumes,
            member_of: Vec::new(),
            attracted_by: scheduling.attracted_by.iter().map(&mut group).collect(),
            repelled_by: scheduling.repelled_by.iter().map(&mut group).collect(),
            spread_among: scheduling.spreads.iter().map(|spread| group(&spread.among)).collect(),
            requests: resources::requests(&pod_set.resources, &scheduling.requests),
            workload: position_of(name, &mut self.workloads, &mut pod_set.workloads, name),
            budgets: budgets
                .map(|budget| position_of(std::ptr::from_ref(budget), &mut self.budgets, &mut pod_set.budgets, budget))
                .collect(),
        }
    }
}
