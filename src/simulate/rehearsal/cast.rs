//! The cluster's pods, arranged once for all trials.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::constraints::{resources, selector, taints};
use super::machines::{Machine, MachineId};
use crate::kubernetes::demands::{Demands, Neighbours};
use crate::kubernetes::facts::{Budget, Pod, Volume};
use crate::kubernetes::{Index, NodeId};
use crate::simulate::WorkloadName;
use crate::util::grouping::grouped;

pub(super) type ShapeId = usize;
pub(super) type GroupId = usize;

/// What becomes of a pod that leaves its node.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Life {
    Replaced,
    /// No controller makes it again.
    Bare,
    /// It belongs to its node, and a drain evicts it.
    OfNode,
    /// It belongs to its node, and a drain leaves it.
    Daemon,
}

/// Pods that the scheduler cannot tell apart.
pub(super) struct Shape<'a> {
    pub demands: &'a Demands,
    pub workload: usize,
    pub life: Life,
    /// By the cast's resources.
    pub requests: Vec<u64>,
    /// Those that only some nodes can attach.
    pub volumes: Vec<&'a Volume>,
    pub budgets: Vec<usize>,
    /// The groups of neighbours that it is in, and those that its own terms name, in their order.
    pub member_of: Vec<GroupId>,
    pub attracted_by: Vec<GroupId>,
    pub repelled_by: Vec<GroupId>,
    pub spread_among: Vec<GroupId>,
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
pub(super) struct Replica {
    pub shape: ShapeId,
    pub health: Health,
    pub machine: Option<MachineId>,
}

/// A DaemonSet, as its pods show it.
pub(super) struct Daemon {
    pub shape: ShapeId,
    nodes: BTreeSet<NodeId>,
    /// Whether it skips nodes that it could run on, by an affinity that its pods do not show.
    is_choosy: bool,
}

#[derive(Default)]
pub(super) struct Cast<'a> {
    /// Today's nodes are the first so many machines.
    pub nodes: usize,
    pub resources: Vec<&'a str>,
    /// For each machine; None where its size is unknown.
    pub capacity: Vec<Option<Vec<u64>>>,
    pub shapes: Vec<Shape<'a>>,
    pub replicas: Vec<Replica>,
    pub workloads: Vec<WorkloadName<'a>>,
    pub groups: Vec<&'a Neighbours>,
    pub budgets: Vec<&'a Budget>,
    pub daemons: Vec<Daemon>,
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
struct Casting<'a> {
    cast: Cast<'a>,
    shapes: HashMap<(*const Demands, &'a str, Vec<*const Volume>), ShapeId>,
    workloads: HashMap<WorkloadName<'a>, usize>,
    groups: HashMap<&'a Neighbours, GroupId>,
    budgets: HashMap<*const Budget, usize>,
}

impl<'a> Cast<'a> {
    pub fn of(index: &'a Index<'a>, machines: &[Machine]) -> Cast<'a> {
        let facts = index.facts;
        // A pod that is being deleted has its replacement already.
        let pods =
            || facts.pods.iter().filter(|pod| !pod.is_deleting).filter_map(|pod| Some((pod, pod.demands.as_ref()?)));
        let resources = resources::names(pods().map(|(_, demands)| &demands.requests));
        let capacity = machines
            .iter()
            .map(|machine| Some(resources::capacity(&resources, machine.allocatable.as_ref()?)))
            .collect();
        let mut casting = Casting {
            cast: Cast { nodes: facts.nodes.len(), resources, capacity, ..Cast::default() },
            ..Casting::default()
        };
        pods().for_each(|(pod, demands)| casting.add(pod, demands, index));
        let mut cast = casting.cast;
        cast.join_groups();
        cast.daemons = cast.find_daemons(machines);
        cast
    }

    pub fn namespace_of(&self, shape: &Shape<'a>) -> &'a str {
        self.workloads[shape.workload].namespace
    }

    /// Each group is looked for only among the pods that have one label that it needs.
    fn join_groups(&mut self) {
        let needed = |group: &'a Neighbours| -> Vec<Option<(&'a str, &'a str)>> {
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
        for shape in 0..self.shapes.len() {
            let (labels, namespace) = (&self.shapes[shape].demands.labels, self.namespace_of(&self.shapes[shape]));
            let own = labels.iter().map(|(key, value)| Some((key.as_str(), value.as_str()))).chain([None]);
            let holds = |group: &Neighbours| {
                group.namespaces.as_ref().is_none_or(|names| names.iter().any(|name| name == namespace))
                    && group.selector.iter().all(|need| need.is_met_by(labels))
            };
            let candidates: BTreeSet<GroupId> =
                own.filter_map(|label| by_label.get(&label)).flatten().copied().collect();
            self.shapes[shape].member_of = candidates.into_iter().filter(|group| holds(self.groups[*group])).collect();
        }
    }

    fn find_daemons(&self, machines: &[Machine]) -> Vec<Daemon> {
        let mut daemons: BTreeMap<usize, Daemon> = BTreeMap::new();
        for replica in self.replicas.iter().filter(|replica| self.shapes[replica.shape].demands.owner.0 == "DaemonSet")
        {
            let daemon = Daemon { shape: replica.shape, nodes: BTreeSet::new(), is_choosy: false };
            daemons.entry(self.shapes[replica.shape].workload).or_insert(daemon).nodes.extend(replica.machine);
        }
        let is_skipped =
            |daemon: &Daemon, node: NodeId| !daemon.nodes.contains(&node) && self.may_run(daemon, &machines[node]);
        daemons
            .into_values()
            .map(|daemon| Daemon { is_choosy: (0..self.nodes).any(|node| is_skipped(&daemon, node)), ..daemon })
            .collect()
    }

    fn may_run(&self, daemon: &Daemon, machine: &Machine) -> bool {
        let demands = self.shapes[daemon.shape].demands;
        selector::admits(demands, machine) && taints::untolerated(demands, machine).is_none()
    }

    /// The DaemonSets that start a pod on a new node.
    pub fn daemons_for(&self, machine: &Machine) -> impl Iterator<Item = ShapeId> {
        let follows = move |daemon: &Daemon| {
            !daemon.is_choosy || machine.model.is_some_and(|model| daemon.nodes.contains(&model))
        };
        self.daemons
            .iter()
            .filter(move |daemon| follows(daemon) && self.may_run(daemon, machine))
            .map(|daemon| daemon.shape)
    }
}

impl<'a> Casting<'a> {
    fn add(&mut self, pod: &'a Pod, demands: &'a Arc<Demands>, index: &'a Index<'a>) {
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
            Arc::as_ptr(demands),
            pod.namespace.as_str(),
            volumes.iter().map(|volume| std::ptr::from_ref(*volume)).collect(),
        );
        let shape = self.shapes.get(&key).copied().unwrap_or_else(|| {
            let shape = self.shape(pod, demands, volumes, index);
            position_of(key, &mut self.shapes, &mut self.cast.shapes, shape)
        });
        let health = match () {
            _ if pod.is_ready || waits_for_a_node => Health::Ready,
            _ if pod.has_started => Health::Unready,
            _ => Health::NeverStarted,
        };
        self.cast.replicas.push(Replica { shape, health, machine });
    }

    fn shape(
        &mut self,
        pod: &'a Pod,
        demands: &'a Demands,
        volumes: Vec<&'a Volume>,
        index: &'a Index<'a>,
    ) -> Shape<'a> {
        let name = WorkloadName { kind: &demands.owner.0, namespace: &pod.namespace, name: &demands.owner.1 };
        let cast = &mut self.cast;
        let mut group = |group: &'a Neighbours| position_of(group, &mut self.groups, &mut cast.groups, group);
        let budgets = index.budgets_covering(&pod.namespace, &demands.labels);
        Shape {
            demands,
            life: match (&pod.workload, name.kind) {
                _ if demands.is_daemon() => Life::Daemon,
                (None, _) => Life::OfNode,
                (_, "Pod") => Life::Bare,
                _ => Life::Replaced,
            },
            volumes,
            member_of: Vec::new(),
            attracted_by: demands.attracted_by.iter().map(&mut group).collect(),
            repelled_by: demands.repelled_by.iter().map(&mut group).collect(),
            spread_among: demands.spreads.iter().map(|spread| group(&spread.among)).collect(),
            requests: resources::requests(&cast.resources, &demands.requests),
            workload: position_of(name, &mut self.workloads, &mut cast.workloads, name),
            budgets: budgets
                .map(|budget| position_of(std::ptr::from_ref(budget), &mut self.budgets, &mut cast.budgets, budget))
                .collect(),
        }
    }
}
