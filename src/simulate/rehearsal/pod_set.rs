//! The cluster's pods, arranged once for all trials.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashSet};
use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashMap;

use super::constraints::resources;
use super::constraints::spread::SpreadIndex;
use super::daemon_sets::DaemonSet;
use super::nodes::SimulatedNode;
use super::order::{NodeOrder, sorted_pods};
use crate::kubernetes::facts::{DisruptionBudget, Pod, Volume};
use crate::kubernetes::scheduling_spec::{PodAffinityTerm, SchedulingSpec};
use crate::kubernetes::{Index, NodeId};
use crate::simulate::WorkloadName;
use crate::util::grouping::grouped;

/// Positions in the lists of a [`PodSet`].
pub(super) type ClassId = usize;
pub(super) type TermId = usize;
pub(super) type WorkloadId = usize;
pub(super) type BudgetId = usize;

/// What becomes of a pod that leaves its node.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum PodKind {
    /// Its controller makes another.
    Replaced,
    /// It only holds room for other pods, so nobody misses it.
    Placeholder,
    /// No controller makes it again.
    Bare,
    /// It belongs to its node, and a drain evicts it.
    OfNode,
    /// It belongs to its node, and a drain leaves it.
    DaemonSet,
}

impl PodKind {
    pub fn can_be_preempted(self) -> bool {
        matches!(self, PodKind::Replaced | PodKind::Placeholder | PodKind::Bare)
    }
}

/// Pods that the scheduler cannot tell apart.
pub(super) struct PodClass<'a> {
    pub scheduling: &'a SchedulingSpec,
    pub workload: WorkloadId,
    pub kind: PodKind,
    /// In the order of [`PodSet::resources`].
    pub requests: Vec<u64>,
    /// Those that only some nodes can attach.
    pub volumes: Vec<&'a Volume>,
    pub budgets: Vec<BudgetId>,
    /// The terms, of any pod, that select it.
    pub member_of: Vec<TermId>,
    /// Its own terms, in the order of its spec.
    pub attracted_by: Vec<TermId>,
    pub repelled_by: Vec<TermId>,
    pub spread_among: Vec<TermId>,
    pub spread_counters: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Health {
    Ready,
    Unready,
    /// In phase Pending, though it has a node.
    NeverStarted,
    /// Evicted from a node that cannot confirm its end. It counts for affinities, but not for spread constraints.
    Terminating,
}

/// A pod and all its replacements, which are taken to be as healthy as it is.
#[derive(Clone, Copy)]
pub(super) struct SimulatedPod {
    pub class: ClassId,
    pub health: Health,
    pub node: Option<NodeId>,
}

pub(super) struct PodSet<'a> {
    pub resources: Vec<&'a str>,
    /// For each node of the timeline; None where its size is unknown.
    pub capacity: Vec<Option<Vec<u64>>>,
    /// Only a Pending pod asks for these.
    free_when_new: Vec<OnceCell<Option<Vec<u64>>>>,
    pub classes: Vec<PodClass<'a>>,
    pub pods: Vec<SimulatedPod>,
    pub workloads: Vec<WorkloadName<'a>>,
    pub terms: Vec<&'a PodAffinityTerm>,
    pub budgets: Vec<&'a DisruptionBudget>,
    pub spread: SpreadIndex,
    daemon_sets: Vec<DaemonSet>,
}

/// Gives each distinct key a position in `items`.
pub(super) struct Interner<K, T> {
    positions: HashMap<K, usize>,
    pub items: Vec<T>,
}

impl<K, T> Default for Interner<K, T> {
    fn default() -> Interner<K, T> {
        Interner { positions: HashMap::default(), items: Vec::new() }
    }
}

impl<K: Hash + Eq, T> Interner<K, T> {
    pub fn position(&mut self, key: K, make: impl FnOnce() -> T) -> usize {
        *self.positions.entry(key).or_insert_with(|| {
            self.items.push(make());
            self.items.len() - 1
        })
    }
}

/// Collects what the classes refer to.
struct ClassBuilder<'a> {
    index: &'a Index<'a>,
    resources: Vec<&'a str>,
    workloads: Interner<WorkloadName<'a>, WorkloadName<'a>>,
    terms: Interner<&'a PodAffinityTerm, &'a PodAffinityTerm>,
    budgets: Interner<*const DisruptionBudget, &'a DisruptionBudget>,
}

impl<'a> PodSet<'a> {
    /// The pods of `ended_namespaces` are left out.
    pub fn of(
        index: &'a Index<'a>,
        order: &NodeOrder,
        nodes: &[SimulatedNode],
        ended_namespaces: &HashSet<&str>,
    ) -> PodSet<'a> {
        let mut all = pods_in_order(index, order);
        all.retain(|(pod, node)| !is_replaced(pod, *node, index) && !ended_namespaces.contains(pod.namespace.as_str()));
        let with_specs = || all.iter().filter_map(|&(pod, node)| Some((pod, pod.scheduling.as_ref()?, node)));
        let mut builder = ClassBuilder {
            index,
            resources: resources::names(with_specs().map(|(_, scheduling, _)| &scheduling.requests)),
            workloads: Interner::default(),
            terms: Interner::default(),
            budgets: Interner::default(),
        };
        let (mut classes, mut pods) = (Interner::default(), Vec::new());
        for (pod, scheduling, node) in with_specs() {
            let volumes = restricting_volumes(pod, index);
            let addresses: Vec<*const Volume> = volumes.iter().map(|volume| std::ptr::from_ref(*volume)).collect();
            let key = (Arc::as_ptr(scheduling), pod.namespace.as_str(), addresses);
            let class = classes.position(key, || builder.class(pod, scheduling, volumes));
            pods.push(SimulatedPod { class, health: health(pod), node });
        }
        let capacity = |node: &SimulatedNode| Some(resources::capacity(&builder.resources, node.allocatable.as_ref()?));
        let mut set = PodSet {
            capacity: nodes.iter().map(capacity).collect(),
            free_when_new: vec![OnceCell::new(); nodes.len()],
            resources: builder.resources,
            spread: SpreadIndex::of(&mut classes.items, nodes),
            classes: classes.items,
            pods,
            workloads: builder.workloads.items,
            terms: builder.terms.items,
            budgets: builder.budgets.items,
            daemon_sets: Vec::new(),
        };
        set.match_terms();
        set.daemon_sets = DaemonSet::all_of(&set, &nodes[..order.nodes.len()]);
        set
    }

    /// What is free on a node like this one that runs only its DaemonSets.
    pub fn free_when_new(&self, id: NodeId, node: &SimulatedNode) -> Option<&[u64]> {
        self.free_when_new[id].get_or_init(|| self.free_beside_daemons(id, node)).as_deref()
    }

    fn free_beside_daemons(&self, id: NodeId, node: &SimulatedNode) -> Option<Vec<u64>> {
        let mut free = self.capacity[id].clone()?;
        for daemon in self.daemons_for(node) {
            let requests = &self.classes[daemon].requests;
            free.iter_mut().zip(requests).for_each(|(free, request)| *free = free.saturating_sub(*request));
        }
        Some(free)
    }

    /// Each term is tried only on the pods that have one label that it needs.
    fn match_terms(&mut self) {
        let needed = |term: &'a PodAffinityTerm| -> Vec<Option<(&'a str, &'a str)>> {
            let need = term.selector.iter().find(|need| need.operator == "In");
            need.map_or(vec![None], |need| {
                need.values.iter().map(|value| Some((need.key.as_str(), value.as_str()))).collect()
            })
        };
        let terms = self.terms.iter().enumerate();
        let by_label = grouped(terms.flat_map(|(id, term)| needed(term).into_iter().map(move |label| (label, id))));
        for class in &mut self.classes {
            let (labels, namespace) = (&class.scheduling.labels, self.workloads[class.workload].namespace);
            let own = labels.iter().map(|(key, value)| Some((key.as_str(), value.as_str()))).chain([None]);
            let selects = |term: &PodAffinityTerm| {
                term.namespaces.as_ref().is_none_or(|names| names.iter().any(|name| name == namespace))
                    && term.selector.iter().all(|need| need.is_met_by(labels))
            };
            let candidates: BTreeSet<TermId> =
                own.filter_map(|label| by_label.get(&label)).flatten().copied().collect();
            class.member_of = candidates.into_iter().filter(|term| selects(self.terms[*term])).collect();
        }
    }

    /// The pods that a new node gets before any other.
    pub fn daemons_for(&self, node: &SimulatedNode) -> impl Iterator<Item = ClassId> {
        self.daemon_sets.iter().filter_map(move |set| set.class_on(node, &self.classes))
    }
}

/// The pods on listed nodes, and then those that wait for a node.
fn pods_in_order<'a>(index: &'a Index<'a>, order: &NodeOrder) -> Vec<(&'a Pod, Option<NodeId>)> {
    // Two files that disagree may list one node twice.
    let distinct = order.nodes.iter().copied().filter(|node| index.nodes_named(&index.node(*node).name)[0] == *node);
    let on =
        |node: NodeId| sorted_pods(index.pods_on(node).iter().copied()).into_iter().map(move |pod| (pod, Some(node)));
    let waiting = index.facts.pods.iter().filter(|pod| pod.node.is_none() && pod.workload.is_some());
    distinct.flat_map(on).chain(sorted_pods(waiting).into_iter().map(|pod| (pod, None))).collect()
}

fn restricting_volumes<'a>(pod: &Pod, index: &Index<'a>) -> Vec<&'a Volume> {
    let volumes = pod.claims().flat_map(|claim| index.volumes_of(&claim).to_vec());
    volumes.filter(|volume| !volume.affinity.is_empty() || !volume.zones.is_empty()).collect()
}

/// A pod that is being deleted has its replacement already. A StatefulSet waits until the pod has ended, which a
/// node that is down never confirms.
fn is_replaced(pod: &Pod, node: Option<NodeId>, index: &Index<'_>) -> bool {
    let is_stateful = pod.workload.as_ref().is_some_and(|workload| workload.kind == "StatefulSet");
    pod.is_deleting && !(is_stateful && node.is_some_and(|node| index.node(node).is_down()))
}

/// A pod that waits for a node is taken to be ready once it has one.
fn health(pod: &Pod) -> Health {
    match () {
        _ if pod.is_ready || pod.node.is_none() => Health::Ready,
        _ if pod.has_started => Health::Unready,
        _ => Health::NeverStarted,
    }
}

impl<'a> ClassBuilder<'a> {
    fn class(&mut self, pod: &'a Pod, scheduling: &'a SchedulingSpec, volumes: Vec<&'a Volume>) -> PodClass<'a> {
        let name = WorkloadName::of_owner(pod, scheduling);
        let mut term = |term: &'a PodAffinityTerm| self.terms.position(term, || term);
        let budgets = self.index.budgets_covering(&pod.namespace, &scheduling.labels);
        PodClass {
            scheduling,
            kind: match (&pod.workload, name.kind) {
                _ if scheduling.is_daemon() => PodKind::DaemonSet,
                (None, _) => PodKind::OfNode,
                (_, "Pod") => PodKind::Bare,
                (Some(workload), _) if scheduling.may_be_placeholder() && workload.claims.is_empty() => {
                    PodKind::Placeholder
                }
                _ => PodKind::Replaced,
            },
            volumes,
            member_of: Vec::new(),
            attracted_by: scheduling.attracted_by.iter().map(&mut term).collect(),
            repelled_by: scheduling.repelled_by.iter().map(&mut term).collect(),
            spread_among: scheduling.spreads.iter().map(|spread| term(&spread.among)).collect(),
            spread_counters: Vec::new(),
            requests: resources::requests(&self.resources, &scheduling.requests),
            workload: self.workloads.position(name, || name),
            budgets: budgets.map(|budget| self.budgets.position(std::ptr::from_ref(budget), || budget)).collect(),
        }
    }
}
