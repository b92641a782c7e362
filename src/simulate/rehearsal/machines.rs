//! Today's nodes, and what the plan makes of them.

use std::collections::BTreeSet;

use super::Unknown;
use crate::impact::planned_taints;
use crate::inventory::{self, Field, Pool, is_zone};
use crate::kubernetes::facts::{Labels, Node, Requirement, is_zone_key};
use crate::kubernetes::scheduling_spec::{Amounts, Taint};
use crate::kubernetes::{Index, NodeId};
use crate::profiles::scheduling::SCHEDULING;
use crate::profiles::{Names, Truth};
use crate::terraform::plan::Value;

/// A position among the script's machines. Today's nodes keep their own.
pub(super) type MachineId = usize;

/// The field that a node affinity may match, kept among the labels.
const NAME: &str = "metadata.name";

#[derive(Clone, Default)]
pub(super) struct SimulatedNode {
    pub labels: Labels,
    /// Only those that keep pods away, each with whether the plan hides it.
    pub taints: Vec<(Taint, bool)>,
    /// None if it is unknown.
    pub allocatable: Option<Amounts>,
    pub is_cordoned: bool,
    /// The present node that it is, or is made like.
    pub model: Option<NodeId>,
    /// The pool that makes it, if it is new.
    pub made_by: Option<usize>,
}

impl SimulatedNode {
    pub fn of(id: NodeId, node: &Node) -> SimulatedNode {
        let mut labels = node.labels.clone();
        labels.insert(NAME.to_owned(), node.name.clone());
        let repelling = node.taints.iter().filter(|taint| taint.effect != "PreferNoSchedule");
        SimulatedNode {
            labels,
            taints: repelling.map(|taint| (taint.clone(), false)).collect(),
            allocatable: Some(node.allocatable.clone()),
            is_cordoned: node.cordoned,
            model: Some(id),
            made_by: None,
        }
    }
}

/// Makes one pool's nodes as they are after apply.
pub(super) struct NodeBuilder<'w, 'a> {
    pub position: usize,
    pub pool: &'a Pool<'a>,
    pub index: &'a Index<'a>,
    pub unknowns: &'w mut BTreeSet<Unknown>,
}

impl NodeBuilder<'_, '_> {
    /// A running node, with the planned labels and taints.
    pub fn relabelled(&mut self, node: NodeId) -> SimulatedNode {
        let mut machine = SimulatedNode::of(node, self.index.node(node));
        self.set_labels(&mut machine);
        if self.pool.scope().any(&self.pool.profile.taints_spare_running_nodes) != Truth::Yes {
            self.set_taints(&mut machine);
        }
        machine
    }

    /// The pool's new node of that `number`, like `model` if the pool has nodes now.
    pub fn new_node(&mut self, model: Option<NodeId>, number: usize) -> SimulatedNode {
        let mut machine = model.map_or_else(|| self.blank(), |node| SimulatedNode::of(node, self.index.node(node)));
        machine.is_cordoned = false;
        machine.made_by = Some(self.position);
        // These tell of the old node's state.
        machine.taints.retain(|(taint, _)| !taint.key.starts_with("node.kubernetes.io/"));
        self.set_identity(&mut machine, number);
        self.set_size(&mut machine);
        self.set_zone(&mut machine, number);
        self.set_labels(&mut machine);
        self.set_taints(&mut machine);
        self.set_additions(&mut machine);
        machine
    }

    fn blank(&self) -> SimulatedNode {
        let is_shared =
            |key: &String| SCHEDULING.cluster_labels.contains(key) || is_zone_key(key) || key.ends_with("/hostname");
        let labels = self.index.facts.nodes.iter().take(1).flat_map(|node| node.labels.clone());
        SimulatedNode { labels: labels.filter(|(key, _)| is_shared(key)).collect(), ..SimulatedNode::default() }
    }

    fn set_identity(&self, machine: &mut SimulatedNode, number: usize) {
        let name = format!("(new node {number} of pool {})", self.position);
        machine.labels.insert(NAME.to_owned(), String::new());
        for (_, value) in machine.labels.iter_mut().filter(|(key, _)| Requirement::is_node_key(key)) {
            value.clone_from(&name);
        }
        if self.pool.action.creates() {
            let labels = &self.pool.profile.nodes;
            let generated = || format!("(new pool {})", self.position);
            machine.labels.extend(labels.id_label.clone().map(|key| (key, generated())));
            machine.labels.extend(
                labels
                    .name_label
                    .clone()
                    .map(|key| (key, self.pool.new_name().exposed_text().unwrap_or_else(generated))),
            );
        }
    }

    /// The planned value, if it is not the one that the pool's nodes have.
    fn edited<'p>(&'p self, names: &Names, machine: &SimulatedNode) -> Option<&'p Value> {
        let (old, new) = (names.first(self.pool.values.before), names.first(self.pool.values.after));
        (machine.model.is_none() || !old.same_as(new)).then_some(new)
    }

    fn set_size(&mut self, machine: &mut SimulatedNode) {
        let names = &self.pool.profile.attributes;
        let planned_type = self.edited(&names.machine_type, machine).map(Value::exposed_text);
        if let Some(planned) = &planned_type {
            let of_type = |key: &String| self.index.nodes_labelled(key, Some(planned.as_deref()?)).first().copied();
            let like = SCHEDULING.machine_type_labels.iter().find_map(of_type).map(|node| self.index.node(node));
            machine.allocatable = like.map(|node| node.allocatable.clone());
            let copied =
                SCHEDULING.machine_labels.iter().filter_map(|key| Some((key.clone(), like?.labels.get(key)?.clone())));
            machine.labels.extend(copied.chain(
                SCHEDULING.machine_type_labels.iter().map(|key| (key.clone(), planned.clone().unwrap_or_default())),
            ));
        }
        let slots = if planned_type.is_some() {
            Some(names.max_pods.first(self.pool.values.after))
        } else {
            self.edited(&names.max_pods, machine)
        };
        let slots = slots.and_then(|slots| slots.exposed_text()?.parse::<u64>().ok()).filter(|slots| *slots > 0);
        match &mut machine.allocatable {
            Some(allocatable) => allocatable.extend(slots.map(|slots| ("pods".to_owned(), slots))),
            None => _ = self.unknowns.insert(Unknown::MachineSize(self.position)),
        }
    }

    fn set_zone(&mut self, machine: &mut SimulatedNode, number: usize) {
        let (old, new) = (&self.pool.old.size.zones, &self.pool.new.size.zones);
        match new {
            _ if machine.model.is_some() && old == new => {}
            Field::Known(zones) if !zones.is_empty() => {
                let planned = &zones[number % zones.len()];
                let mut labels = self.index.facts.nodes.iter().filter_map(Node::zone);
                let label = labels.find(|label| is_zone(planned, label)).unwrap_or(planned);
                machine
                    .labels
                    .iter_mut()
                    .filter(|(key, _)| is_zone_key(key))
                    .for_each(|(_, zone)| label.clone_into(zone));
            }
            _ => _ = self.unknowns.insert(Unknown::Zones(self.position)),
        }
    }

    fn set_labels(&mut self, machine: &mut SimulatedNode) {
        let (old, new) = (&self.pool.old.labels, &self.pool.new.labels);
        let is_unknown = self.pool.profile.attributes.labels.first(self.pool.values.after).holds_unknown();
        // A provider also leaves the labels unknown where none are configured.
        if is_unknown && !old.is_empty() {
            self.unknowns.insert(Unknown::LabelsOrTaints(self.position));
        } else {
            old.iter().for_each(|label| _ = machine.labels.remove(&label.key));
        }
        machine.labels.extend(new.iter().filter_map(|label| Some((label.key.clone(), label.value.exposed_text()?))));
    }

    fn set_taints(&mut self, machine: &mut SimulatedNode) {
        let planned: Vec<&inventory::PlannedTaint> = planned_taints(self.pool).filter(|taint| taint.repels()).collect();
        if planned.iter().any(|taint| as_on_node(taint).is_none()) {
            self.unknowns.insert(Unknown::LabelsOrTaints(self.position));
            return;
        }
        let old: Vec<Taint> = self.pool.old.taints.iter().filter_map(as_on_node).collect();
        machine.taints.retain(|(taint, _)| !old.contains(taint));
        machine.taints.extend(planned.into_iter().filter_map(|taint| Some((as_on_node(taint)?, taint.is_sensitive))));
    }

    /// What the service itself puts on some nodes.
    fn set_additions(&self, machine: &mut SimulatedNode) {
        for addition in &self.pool.profile.nodes.added {
            machine.labels.remove(&addition.key);
            machine.taints.retain(|(taint, _)| taint.key != addition.key);
            if self.pool.scope().all(&addition.when) == Truth::Yes {
                let (key, value) = (addition.key.clone(), addition.value.clone());
                machine.labels.insert(key.clone(), value.clone());
                machine.taints.extend(addition.taint.clone().map(|effect| (Taint { key, value, effect }, false)));
            }
        }
    }
}

/// None if a part is unknown until apply.
fn as_on_node(taint: &inventory::PlannedTaint) -> Option<Taint> {
    let effect = match taint.evicts() {
        Truth::Yes => "NoExecute",
        Truth::No => "NoSchedule",
        Truth::Maybe => return None,
    };
    Some(Taint { key: taint.key.clone()?, value: taint.value.clone()?, effect: effect.to_owned() })
}
