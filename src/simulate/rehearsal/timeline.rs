//! The disruption's steps in their order, with every node that may arrive built in advance.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use super::nodes::{self, NodeBuilder, SimulatedNode, Slot};
use super::order::NodeOrder;
use super::{Autoscaler, Unknown};
use crate::disruption::{
    Autoscaling, Certainty, Disruption, Eviction, GroupId, GroupScope, MachineType, NodeAction, NodeGroup,
    NodeTemplate, Phase, Step, Zones,
};
use crate::kubernetes::facts::zone_of;
use crate::kubernetes::{Index, NodeId};
use crate::profiles::scheduling::SCHEDULING;
use crate::simulate::ClusterModel;

/// More new nodes than Kubernetes supports change no answer.
const MOST_NEW_NODES: u64 = 5000;

/// An action on the timeline's nodes. Each pair is a present node and the node that takes its place.
pub(super) enum Event {
    Add(Vec<NodeId>),
    /// Each node keeps the pods that tolerate what it becomes.
    Relabel(Vec<(NodeId, NodeId)>),
    Remove {
        among: Vec<NodeId>,
        count: usize,
        eviction: Eviction,
    },
    Replace {
        pairs: Vec<(NodeId, NodeId)>,
        eviction: Eviction,
        surges: bool,
    },
}

pub(super) struct TimedEvent {
    pub phase: Phase,
    pub group: GroupId,
    pub event: Event,
}

#[derive(Default)]
pub(super) struct Timeline<'a> {
    /// Its own among the nodes that all timelines share.
    pub new_nodes: Range<NodeId>,
    pub events: Vec<TimedEvent>,
    pub unknowns: BTreeSet<Unknown>,
    pub autoscalers: Vec<NodeOffer<'a>>,
}

/// A node such as an autoscaler would add.
pub(super) struct NodeOffer<'a> {
    pub autoscaler: Autoscaler<'a>,
    pub node: NodeId,
    pub source: NodeSource,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum NodeSource {
    Service,
    AutoscalerPod,
    /// It picks the machine type and zone for each pod.
    Provisioner,
}

impl Timeline<'_> {
    pub fn drains(&self) -> bool {
        self.events.iter().any(|timed| match timed.event {
            Event::Remove { eviction, .. } | Event::Replace { eviction, .. } => eviction != Eviction::None,
            Event::Add(_) | Event::Relabel(_) => false,
        })
    }
}

/// Writes the timelines of any number of disruptions, which share one list of nodes.
pub(super) struct TimelineWriter<'w, 'a> {
    /// Today's nodes under their own ids, and then all that may arrive.
    pub nodes: Vec<SimulatedNode>,
    builder: NodeBuilder<'w>,
    order: &'w NodeOrder,
    model: &'w ClusterModel<'a>,
    /// The nodes that each provisioner's pools have now, and the new node that is like one of them.
    provisioned: BTreeMap<Autoscaler<'a>, Vec<NodeId>>,
    offered_like: HashMap<NodeId, NodeId>,
    /// The same for the groups whose new nodes are just like their present ones.
    unchanged_like: HashMap<NodeId, NodeId>,
}

impl<'w, 'a> TimelineWriter<'w, 'a> {
    pub fn new(model: &'w ClusterModel<'a>, order: &'w NodeOrder) -> TimelineWriter<'w, 'a> {
        let index = model.index;
        TimelineWriter {
            nodes: index.facts.nodes.iter().enumerate().map(|(id, node)| SimulatedNode::of(id, node)).collect(),
            builder: NodeBuilder::new(index, order),
            order,
            model,
            provisioned: provisioned_nodes(index),
            offered_like: HashMap::new(),
            unchanged_like: HashMap::new(),
        }
    }

    pub fn write(&mut self, disruption: &Disruption) -> Timeline<'a> {
        let (mut timeline, first_new) = (Timeline::default(), self.nodes.len());
        for (id, group) in
            disruption.groups.iter().enumerate().filter(|(_, group)| group.scope == GroupScope::InCluster)
        {
            GroupWriter { timeline: &mut timeline, shared: self, id, group }.write();
        }
        timeline.events.sort_by_key(|event| event.phase);
        timeline.autoscalers.extend(self.offers_of_provisioners(disruption));
        Timeline { new_nodes: first_new..self.nodes.len(), ..timeline }
    }

    /// Of those whose nodes are in no group.
    fn offers_of_provisioners(&mut self, disruption: &Disruption) -> Vec<NodeOffer<'a>> {
        let grouped: BTreeSet<NodeId> = disruption.groups.iter().flat_map(|group| &group.nodes).copied().collect();
        let mut offers = Vec::new();
        for (autoscaler, nodes) in &self.provisioned {
            let Some(like) = nodes.iter().rfind(|node| !grouped.contains(node)) else { continue };
            let node = *self.offered_like.entry(*like).or_insert_with(|| {
                self.nodes.push(self.nodes[*like].clone().without_state());
                self.nodes.len() - 1
            });
            offers.push(NodeOffer { autoscaler: *autoscaler, node, source: NodeSource::Provisioner });
        }
        offers
    }

    fn add_node(&mut self, node: SimulatedNode) -> NodeId {
        self.nodes.push(node);
        self.nodes.len() - 1
    }
}

fn provisioned_nodes<'a>(index: &Index<'a>) -> BTreeMap<Autoscaler<'a>, Vec<NodeId>> {
    let mut by_pool: BTreeMap<Autoscaler<'a>, Vec<NodeId>> = BTreeMap::new();
    for provisioner in &SCHEDULING.provisioners {
        for node in index.nodes_labelled(&provisioner.label, None) {
            let Some(pool) = index.node(*node).labels.get(&provisioner.label) else { continue };
            by_pool.entry(Autoscaler::Provisioner { name: &provisioner.name, pool }).or_default().push(*node);
        }
    }
    by_pool
}

/// Writes one group's events.
struct GroupWriter<'w, 'a, 'b> {
    timeline: &'w mut Timeline<'a>,
    shared: &'w mut TimelineWriter<'b, 'a>,
    id: GroupId,
    group: &'w NodeGroup,
}

impl GroupWriter<'_, '_, '_> {
    fn write(&mut self) {
        let group = self.group;
        if group.nodes.is_empty() && group.harmful_steps().any(|step| step.size != Some(0)) {
            self.timeline.unknowns.insert(Unknown::Nodes(self.id));
            return;
        }
        for step in group.steps.iter().filter(|step| step.certainty != Certainty::Possible) {
            let Some(event) = self.event(step) else { continue };
            self.timeline.events.push(TimedEvent { phase: step.phase, group: self.id, event });
            let unknown = match step.action {
                NodeAction::Replace { .. } => Unknown::WhetherItRolls(self.id),
                _ => Unknown::NodeCount(self.id),
            };
            self.timeline.unknowns.extend((step.certainty != Certainty::Certain).then_some(unknown));
        }
        self.write_autoscaler();
    }

    /// None for a step that leaves each pod on its node.
    fn event(&mut self, step: &Step) -> Option<Event> {
        Some(match &step.action {
            NodeAction::Restart { .. } => return None,
            NodeAction::Add { count, zones } => {
                let slots = self.shared.builder.slots(&self.group.nodes, zones).into_iter().cycle();
                let slots = slots.take(*count.min(&MOST_NEW_NODES) as usize);
                Event::Add(slots.filter_map(|slot| self.new_node(slot, zones)).collect())
            }
            NodeAction::Remove { among, fewest, eviction, .. } => {
                Event::Remove { among: self.shared.order.sorted(among), count: *fewest, eviction: *eviction }
            }
            NodeAction::Replace { nodes, zones, eviction, surges } => {
                self.replacement(nodes, zones, *eviction, *surges)
            }
            NodeAction::Relabel { nodes, edit, .. } => {
                let is_open = edit.is_incomplete && !nodes.is_empty();
                self.timeline.unknowns.extend(is_open.then_some(Unknown::LabelsOrTaints(self.id)));
                self.relabelling(nodes, |node| node.edited(edit))
            }
            NodeAction::Disconnect { nodes } => self.relabelling(nodes, SimulatedNode::unreachable),
        })
    }

    fn replacement(&mut self, nodes: &[NodeId], zones: &Zones, eviction: Eviction, surges: bool) -> Event {
        let nodes = self.shared.order.sorted(nodes);
        let slots = self.shared.builder.slots(&nodes, zones).into_iter().cycle();
        let pair =
            |(old, slot): (&NodeId, Slot<'_>)| Some((*old, self.new_node(Slot { model: Some(*old), ..slot }, zones)?));
        match nodes.iter().zip(slots).map(pair).collect() {
            Some(pairs) => Event::Replace { pairs, eviction, surges },
            None => Event::Remove { count: nodes.len(), among: nodes, eviction },
        }
    }

    fn relabelling(&mut self, nodes: &[NodeId], edit: impl Fn(SimulatedNode) -> SimulatedNode) -> Event {
        let nodes = self.shared.order.sorted(nodes);
        let pair = |old: NodeId| (old, self.shared.add_node(edit(self.shared.nodes[old].clone())));
        Event::Relabel(nodes.into_iter().map(pair).collect())
    }

    /// None if the group's new nodes do not join the cluster.
    fn new_node(&mut self, slot: Slot<'_>, zones: &Zones) -> Option<NodeId> {
        let template = self.group.template.as_ref()?;
        let node = self.shared.builder.build(self.id, template, slot);
        self.timeline.unknowns.extend(nodes::unknowns(self.id, &node, template, zones));
        Some(self.shared.add_node(node))
    }

    /// It adds no node in the rehearsal, so what is unknown of its nodes decides nothing there.
    fn write_autoscaler(&mut self) {
        let can_grow = self.shared.model.autoscalers.grow(self.group).is_some();
        let Some(template) = self.group.template.as_ref().filter(|_| can_grow) else { return };
        let source = match self.group.autoscaler {
            Some(Autoscaling::ByPod) => NodeSource::AutoscalerPod,
            _ if template.machine_type == MachineType::OnDemand => NodeSource::Provisioner,
            _ => NodeSource::Service,
        };
        let mut zones_tried = BTreeSet::new();
        for slot in self.shared.builder.slots(&self.group.nodes, &self.group.zones) {
            let node = self.offered_node(template, slot);
            // The slots go through every zone before they come back to one.
            if !zones_tried.insert(zone_of(&self.shared.nodes[node].labels).map(str::to_owned)) {
                break;
            }
            self.timeline.autoscalers.push(NodeOffer { autoscaler: Autoscaler::Group(self.id), node, source });
        }
    }

    /// Many disruptions may offer a node of one pool, so they share it where they can.
    fn offered_node(&mut self, template: &NodeTemplate, slot: Slot<'_>) -> NodeId {
        let model = slot.model.filter(|_| slot.zone.is_none() && *template == NodeTemplate::default());
        if let Some(known) = model.and_then(|model| self.shared.unchanged_like.get(&model)) {
            return *known;
        }
        let node = self.shared.builder.build(self.id, template, slot);
        let node = self.shared.add_node(node);
        self.shared.unchanged_like.extend(model.map(|model| (model, node)));
        node
    }
}
