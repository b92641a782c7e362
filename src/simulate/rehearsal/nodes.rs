//! Today's nodes, and the nodes that a template makes of them.

use std::collections::{BTreeMap, BTreeSet};

use super::Unknown;
use super::order::NodeOrder;
use crate::disruption::{GroupId, MachineType, NodeEdit, NodeTemplate, PlannedNodeTaint, Zones};
use crate::kubernetes::facts::{Labels, Node, Requirement, is_zone, is_zone_key, marks_outage, zone_of};
use crate::kubernetes::scheduling_spec::{Amounts, Taint};
use crate::kubernetes::{Index, NodeId};
use crate::profiles::scheduling::{SCHEDULING, StartupTaint};

/// The field that a node affinity may match, kept among the labels.
const NAME: &str = "metadata.name";

#[derive(Clone, Default)]
pub(super) struct SimulatedNode {
    pub labels: Labels,
    /// Only those that keep pods away.
    pub taints: Vec<PlannedNodeTaint>,
    /// None if it is unknown.
    pub allocatable: Option<Amounts>,
    pub is_cordoned: bool,
    /// The present node that it is, or is made like.
    pub model: Option<NodeId>,
    /// The group that makes it, if it is new.
    pub made_by: Option<GroupId>,
}

impl SimulatedNode {
    pub fn of(id: NodeId, node: &Node) -> SimulatedNode {
        let mut labels = node.labels.clone();
        labels.insert(NAME.to_owned(), node.name.clone());
        let repelling = node.taints.iter().filter(|taint| taint.effect != "PreferNoSchedule");
        SimulatedNode {
            labels,
            taints: repelling.map(|taint| PlannedNodeTaint { taint: taint.clone(), is_sensitive: false }).collect(),
            allocatable: Some(node.allocatable.clone()),
            is_cordoned: node.cordoned,
            model: Some(id),
            made_by: None,
        }
    }

    pub fn edited(mut self, edit: &NodeEdit) -> SimulatedNode {
        edit.removed_labels.iter().for_each(|key| _ = self.labels.remove(key));
        self.labels.extend(edit.labels.clone());
        // Kubernetes tells taints apart by their key and effect.
        let is_removed =
            |own: &Taint| edit.removed_taints.iter().any(|old| old.key == own.key && old.effect == own.effect);
        self.taints.retain(|own| !is_removed(&own.taint) && edit.taints.iter().all(|new| new.taint != own.taint));
        self.taints.extend(edit.taints.iter().cloned());
        self
    }

    /// Without the cordon and the taints that tell of a running node's state.
    pub fn without_state(mut self) -> SimulatedNode {
        self.taints.retain(|own| !SCHEDULING.state_taints.iter().any(|start| own.taint.key.starts_with(start)));
        SimulatedNode { is_cordoned: false, ..self }
    }

    pub fn is_down(&self) -> bool {
        self.taints.iter().any(|own| marks_outage(&own.taint))
    }

    /// With the taints that the control plane gives a node that does not answer.
    pub fn unreachable(mut self) -> SimulatedNode {
        for effect in ["NoSchedule", "NoExecute"] {
            let taint = Taint {
                key: "node.kubernetes.io/unreachable".to_owned(),
                value: String::new(),
                effect: effect.to_owned(),
            };
            self.taints.push(PlannedNodeTaint { taint, is_sensitive: false });
        }
        self
    }
}

/// Where a new node lands, and the present node that it is like.
#[derive(Clone, Copy)]
pub(super) struct Slot<'z> {
    pub model: Option<NodeId>,
    /// None for the zone of its model.
    pub zone: Option<&'z str>,
}

pub(super) struct NodeBuilder<'a> {
    index: &'a Index<'a>,
    order: &'a NodeOrder,
    /// What a node of a group with no node yet starts from.
    typical: SimulatedNode,
    zone_labels: BTreeSet<&'a str>,
    /// The keys of the taints that an agent of this cluster takes off.
    startup_taints: Vec<&'static str>,
    made: usize,
}

impl<'a> NodeBuilder<'a> {
    pub fn new(index: &'a Index<'a>, order: &'a NodeOrder) -> NodeBuilder<'a> {
        let zone_labels = index.facts.nodes.iter().filter_map(Node::zone).collect();
        NodeBuilder {
            index,
            order,
            typical: typical_node(index),
            zone_labels,
            startup_taints: startup_taints(index),
            made: 0,
        }
    }

    /// The slots that new nodes take in turn, which deal them evenly over the zones. There is at least one.
    pub fn slots<'z>(&self, present: &[NodeId], zones: &'z Zones) -> Vec<Slot<'z>> {
        let present = self.order.sorted(present);
        if let Zones::Planned(zones) = zones {
            let is_in =
                |node: &&NodeId, zone: &str| self.index.node(**node).zone().is_some_and(|label| is_zone(zone, label));
            let model_for = |zone: &str| present.iter().find(|node| is_in(node, zone)).or(present.first()).copied();
            return zones.iter().map(|zone| Slot { model: model_for(zone), zone: Some(zone) }).collect();
        }
        let mut seen: BTreeMap<Option<&str>, usize> = BTreeMap::new();
        let mut place_in_zone =
            |node: NodeId| *seen.entry(self.index.node(node).zone()).and_modify(|count| *count += 1).or_default();
        let mut models: Vec<(usize, NodeId)> = present.into_iter().map(|node| (place_in_zone(node), node)).collect();
        models.sort_by_key(|(place, _)| *place);
        let slots: Vec<Slot<'z>> = models.into_iter().map(|(_, node)| Slot { model: Some(node), zone: None }).collect();
        if slots.is_empty() { vec![Slot { model: None, zone: None }] } else { slots }
    }

    pub fn build(&mut self, group: GroupId, template: &NodeTemplate, slot: Slot<'_>) -> SimulatedNode {
        let mut node =
            slot.model.map_or_else(|| self.typical.clone(), |model| SimulatedNode::of(model, self.index.node(model)));
        node = SimulatedNode { made_by: Some(group), ..node.without_state() };
        self.give_name(&mut node);
        self.give_size(&mut node, template);
        slot.zone.into_iter().for_each(|zone| self.put_in_zone(&mut node, zone));
        node = node.edited(&template.edit);
        node.taints.retain(|own| !self.startup_taints.contains(&own.taint.key.as_str()));
        node
    }

    fn give_name(&mut self, node: &mut SimulatedNode) {
        self.made += 1;
        node.labels.insert(NAME.to_owned(), String::new());
        for (_, value) in node.labels.iter_mut().filter(|(key, _)| Requirement::is_node_key(key)) {
            *value = format!("(new node {})", self.made);
        }
    }

    /// A new machine type has the size of the smallest present node of that type.
    fn give_size(&self, node: &mut SimulatedNode, template: &NodeTemplate) {
        let planned = match &template.machine_type {
            MachineType::Planned(name) => Some(name.as_str()),
            MachineType::Unknown => Some(""),
            MachineType::OnDemand if node.model.is_none() => Some(""),
            MachineType::Unchanged | MachineType::OnDemand => None,
        };
        if let Some(planned) = planned {
            let keys = SCHEDULING.machine_type_labels.iter().filter(|_| !planned.is_empty());
            let of_type = keys.flat_map(|key| self.index.nodes_labelled(key, Some(planned)));
            let like = of_type.map(|like| self.index.node(*like)).min_by_key(|like| &like.allocatable);
            node.allocatable = like.map(|like| like.allocatable.clone());
            let copied = |key: &String| Some((key.clone(), like?.labels.get(key)?.clone()));
            node.labels.extend(SCHEDULING.machine_labels.iter().filter_map(copied));
            node.labels.extend(SCHEDULING.machine_type_labels.iter().map(|key| (key.clone(), planned.to_owned())));
        }
        if let Some((allocatable, max_pods)) = node.allocatable.as_mut().zip(template.max_pods) {
            allocatable.insert("pods".to_owned(), max_pods);
        }
    }

    fn put_in_zone(&self, node: &mut SimulatedNode, planned: &str) {
        let label = self.zone_labels.iter().copied().find(|label| is_zone(planned, label)).unwrap_or(planned);
        if zone_of(&node.labels) != Some(label) {
            node.labels.iter_mut().filter(|(key, _)| is_zone_key(key)).for_each(|(_, zone)| label.clone_into(zone));
        }
    }
}

/// What is not known of such new nodes.
pub(super) fn unknowns(group: GroupId, node: &SimulatedNode, template: &NodeTemplate, zones: &Zones) -> Vec<Unknown> {
    let unknowns = [
        node.allocatable.is_none().then_some(Unknown::MachineSize(group)),
        template.edit.is_incomplete.then_some(Unknown::LabelsOrTaints(group)),
        (*zones == Zones::Unknown).then_some(Unknown::Zones(group)),
    ];
    unknowns.into_iter().flatten().collect()
}

fn startup_taints(index: &Index<'_>) -> Vec<&'static str> {
    let running = index.facts.pods.iter().filter(|pod| pod.is_ready).flat_map(|pod| &pod.scheduling);
    let daemon_sets: BTreeSet<&str> =
        running.filter(|spec| spec.is_daemon()).map(|spec| spec.owner.1.as_str()).collect();
    let has_agent = |taint: &&StartupTaint| daemon_sets.iter().any(|name| name.contains(&taint.agent));
    SCHEDULING.startup_taints.iter().filter(has_agent).map(|taint| taint.key.as_str()).collect()
}

/// It has the labels that a new pool shares with the cluster, as most nodes have them.
fn typical_node(index: &Index<'_>) -> SimulatedNode {
    let mut counts: BTreeMap<Vec<(&str, &str)>, usize> = BTreeMap::new();
    for node in &index.facts.nodes {
        let shared = node.labels.iter().filter_map(|(key, value)| match key {
            _ if key.ends_with("/hostname") => Some((key.as_str(), "")),
            _ if SCHEDULING.cluster_labels.contains(key) || is_zone_key(key) => Some((key.as_str(), value.as_str())),
            _ => None,
        });
        *counts.entry(shared.collect()).or_default() += 1;
    }
    let commonest = counts.into_iter().rev().max_by_key(|(_, count)| *count).into_iter().flat_map(|(labels, _)| labels);
    let labels = commonest.map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
    SimulatedNode { labels, ..SimulatedNode::default() }
}
