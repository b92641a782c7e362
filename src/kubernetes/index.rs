//! The facts, arranged once so that each pool costs only as much as what is on it.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::facts::{DisruptionBudget, Facts, Labels, Node, Object, Pod, Requirement, Volume, is_zone_key};
use crate::util::grouping::grouped;

/// A position in [`Facts::nodes`].
pub type NodeId = usize;

/// A label that a selector needs: its key, and its value unless any will do.
type Needed<'f> = (&'f str, Option<&'f str>);

pub struct Index<'f> {
    pub facts: &'f Facts,
    nodes_by_name: HashMap<&'f str, Vec<NodeId>>,
    nodes_by_address: HashMap<&'f str, Vec<NodeId>>,
    /// And by the annotations that may name a pool.
    nodes_by_label: HashMap<Needed<'f>, Vec<NodeId>>,
    pods_by_node: HashMap<&'f str, Vec<&'f Pod>>,
    /// Those that are Pending, and pinned to that node.
    waiting_by_node: HashMap<NodeId, Vec<&'f Pod>>,
    /// By namespace, and the rarest label that the selector needs.
    budgets: HashMap<(&'f str, Option<Needed<'f>>), Vec<&'f DisruptionBudget>>,
    volumes_by_claim: HashMap<&'f str, Vec<&'f Volume>>,
    objects: HashMap<&'f str, Vec<&'f Object>>,
    /// The nodes of each zone.
    pub zones: HashMap<&'f str, Vec<NodeId>>,
    pub pod_namespaces: usize,
    /// Whether a pod runs on a node that the facts do not list.
    pub has_unlisted_nodes: bool,
}

impl<'f> Index<'f> {
    pub fn new(facts: &'f Facts) -> Index<'f> {
        let nodes = || facts.nodes.iter().enumerate();
        let nodes_by_name = grouped(nodes().map(|(id, node)| (node.name.as_str(), id)));
        let pods_by_node = grouped(facts.pods.iter().filter_map(|pod| Some((pod.node.as_deref()?, pod))));
        let mut index = Index {
            facts,
            waiting_by_node: HashMap::new(),
            nodes_by_label: grouped(nodes().flat_map(|(id, node)| {
                offered(&node.labels).chain(offered(&node.annotations)).map(move |label| (label, id))
            })),
            nodes_by_address: grouped(
                nodes().flat_map(|(id, node)| node.addresses.iter().map(move |address| (address.as_str(), id))),
            ),
            budgets: budgets_by_label(&facts.budgets),
            volumes_by_claim: grouped(
                facts.volumes.iter().filter_map(|volume| Some((volume.claim.as_deref()?, volume))),
            ),
            objects: grouped(facts.objects.iter().map(|object| (object.resource.as_str(), object))),
            zones: grouped(nodes().filter_map(|(id, node)| Some((node.zone()?, id)))),
            pod_namespaces: facts.pods.iter().map(|pod| &pod.namespace).collect::<HashSet<_>>().len(),
            has_unlisted_nodes: pods_by_node.keys().any(|node| !nodes_by_name.contains_key(node)),
            nodes_by_name,
            pods_by_node,
        };
        let pending = facts.pods.iter().filter(|pod| pod.node.is_none());
        let pins =
            |pod: &'f Pod| index.nodes_pinned_by(pod.node_terms()).into_iter().flatten().map(move |node| (node, pod));
        index.waiting_by_node = grouped(pending.flat_map(pins));
        index
    }

    pub fn node(&self, node: NodeId) -> &'f Node {
        &self.facts.nodes[node]
    }

    pub fn nodes_named(&self, name: &str) -> &[NodeId] {
        self.nodes_by_name.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn nodes_at(&self, address: &str) -> &[NodeId] {
        self.nodes_by_address.get(address).map_or(&[], Vec::as_slice)
    }

    /// With `value`, or with any.
    pub fn nodes_labelled<'s>(&'s self, key: &'s str, value: Option<&'s str>) -> &'s [NodeId] {
        let by_label: &HashMap<Needed<'s>, _> = &self.nodes_by_label;
        by_label.get(&(key, value)).map_or(&[], Vec::as_slice)
    }

    pub fn nodes_meeting(&self, selector: &[Requirement]) -> Vec<NodeId> {
        let labelled = |need| -> Option<Vec<&[NodeId]>> {
            Some(needed(need)?.into_iter().map(|(key, value)| self.nodes_labelled(key, value)).collect())
        };
        let fewest =
            selector.iter().filter_map(labelled).min_by_key(|lists| lists.iter().map(|list| list.len()).sum::<usize>());
        let mut nodes = fewest.map_or_else(|| (0..self.facts.nodes.len()).collect(), |lists| lists.concat());
        nodes.retain(|node| selector.iter().all(|need| need.is_met_by(&self.node(*node).labels)));
        nodes
    }

    /// The nodes that `terms` name one by one. None if they name none.
    pub fn nodes_pinned_by(&self, terms: &[Vec<Requirement>]) -> Option<Vec<NodeId>> {
        let pins: Vec<&Requirement> =
            terms.iter().filter_map(|term| term.iter().find(|need| need.names_one_node())).collect();
        let named = |need: &Requirement| -> Vec<NodeId> {
            let found = need
                .values
                .iter()
                .flat_map(|value| [self.nodes_labelled(&need.key, Some(value)), self.nodes_named(value)]);
            found.flatten().copied().collect()
        };
        let nodes: BTreeSet<NodeId> = pins.iter().flat_map(|need| named(need)).collect();
        (!pins.is_empty()).then(|| Vec::from_iter(nodes))
    }

    /// A local volume may be pinned by any label. None if its affinity names only zones, or nothing.
    pub fn nodes_of_local_volume(&self, affinity: &[Vec<Requirement>]) -> Option<Vec<NodeId>> {
        let is_place = |need: &Requirement| is_zone_key(&need.key) || need.key.ends_with("/region");
        let of_term = |term: &Vec<Requirement>| {
            let by_any_label = || (!term.iter().all(is_place)).then(|| self.nodes_meeting(term));
            self.nodes_pinned_by(std::slice::from_ref(term)).or_else(by_any_label)
        };
        let pins: Vec<Vec<NodeId>> = affinity.iter().filter_map(of_term).collect();
        (!pins.is_empty()).then(|| BTreeSet::from_iter(pins.concat()).into_iter().collect())
    }

    pub fn objects(&self, resource: &str) -> &[&'f Object] {
        self.objects.get(resource).map_or(&[], Vec::as_slice)
    }

    pub fn pods_on(&self, node: NodeId) -> &[&'f Pod] {
        self.pods_by_node.get(self.node(node).name.as_str()).map_or(&[], Vec::as_slice)
    }

    pub fn pods_waiting_for(&self, node: NodeId) -> &[&'f Pod] {
        self.waiting_by_node.get(&node).map_or(&[], Vec::as_slice)
    }

    pub fn volumes_of(&self, claim: &str) -> &[&'f Volume] {
        self.volumes_by_claim.get(claim).map_or(&[], Vec::as_slice)
    }

    pub fn budgets_covering(
        &self,
        namespace: &'f str,
        labels: &'f Labels,
    ) -> impl Iterator<Item = &'f DisruptionBudget> {
        let keys = offered(labels).map(Some).chain([None]);
        let candidates = keys.filter_map(move |label| self.budgets.get(&(namespace, label))).flatten().copied();
        candidates.filter(|budget| budget.selector.iter().all(|need| need.is_met_by(labels)))
    }
}

fn offered(labels: &Labels) -> impl Iterator<Item = Needed<'_>> {
    labels.iter().flat_map(|(key, value)| [(key.as_str(), Some(value.as_str())), (key.as_str(), None)])
}

/// The labels of which an object must have one. None if it may have none.
fn needed(need: &Requirement) -> Option<Vec<Needed<'_>>> {
    match need.operator.as_str() {
        "In" => Some(need.values.iter().map(|value| (need.key.as_str(), Some(value.as_str()))).collect()),
        "Exists" => Some(vec![(need.key.as_str(), None)]),
        _ => None,
    }
}

fn budgets_by_label(budgets: &[DisruptionBudget]) -> HashMap<(&str, Option<Needed<'_>>), Vec<&DisruptionBudget>> {
    let all_needs = budgets.iter().flat_map(|budget| &budget.selector).filter_map(needed).flatten();
    let uses = grouped(all_needs.map(|label| (label, ())));
    grouped(budgets.iter().flat_map(|budget| {
        let commonness = |labels: &Vec<Needed<'_>>| labels.iter().map(|label| uses[label].len()).sum::<usize>();
        let rarest = budget.selector.iter().filter_map(needed).min_by_key(commonness);
        let keys = rarest.map_or(vec![None], |labels| labels.into_iter().map(Some).collect());
        keys.into_iter().map(move |label| ((budget.namespace.as_str(), label), budget))
    }))
}
