//! What an audit plays, and the disruption that each scenario is.

use std::collections::BTreeMap;

use super::pools::Pools;
use crate::disruption::{
    Autoscaling, Certainty, Disruption, Eviction, MachineType, NodeAction, NodeGroup, NodeTemplate, Phase, Step, Zones,
};
use crate::kubernetes::{Index, NodeId};
use crate::profiles::scheduling::SCHEDULING;
use crate::simulate::ClusterModel;
use crate::util::grouping::distinct_by;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, clap::ValueEnum)]
pub enum ScenarioKind {
    /// Nothing happens: what is broken already
    Now,
    /// One node is destroyed with its disks, and not drained
    Node,
    /// Each node of a pool is drained and replaced in turn, the new one first
    Roll,
    /// All nodes of a pool are destroyed together, and none arrives
    Pool,
    /// The nodes of a zone cannot be reached, and their disks stay
    Zone,
}

pub struct Scenario<'f> {
    pub kind: ScenarioKind,
    /// The name of its node, pool or zone.
    pub target: &'f str,
    /// For `now`, those that are down already.
    pub nodes: Vec<NodeId>,
}

impl ScenarioKind {
    /// What its target is.
    pub fn place(self) -> &'static str {
        if self == ScenarioKind::Roll { ScenarioKind::Pool } else { self }.name()
    }

    /// Where something has to be to outlast it.
    pub fn elsewhere(self) -> &'static str {
        match self {
            ScenarioKind::Now | ScenarioKind::Node => "on a second node",
            ScenarioKind::Roll | ScenarioKind::Pool => "in a second node pool",
            ScenarioKind::Zone => "in a second zone",
        }
    }

    /// Why a cluster has no scenario of this kind.
    pub fn lack(self) -> &'static str {
        match self {
            ScenarioKind::Now | ScenarioKind::Node => "Every node is serverless",
            ScenarioKind::Roll | ScenarioKind::Pool => "No node is in a known pool",
            ScenarioKind::Zone => "No node is in a known zone",
        }
    }

    pub fn unplayed(self) -> String {
        format!("{}, so no {} was played.", self.lack(), self.name())
    }

    pub fn name(self) -> &'static str {
        match self {
            ScenarioKind::Now => "now",
            ScenarioKind::Node => "node",
            ScenarioKind::Roll => "roll",
            ScenarioKind::Pool => "pool",
            ScenarioKind::Zone => "zone",
        }
    }
}

impl<'f> Scenario<'f> {
    /// In the order of their kinds and names.
    pub fn all(index: &Index<'f>, pools: &Pools<'f>) -> Vec<Scenario<'f>> {
        let names = index.facts.nodes.iter().map(|node| node.name.as_str());
        let nodes: BTreeMap<&str, Vec<NodeId>> = names.map(|name| (name, index.nodes_named(name).to_vec())).collect();
        let down = (0..index.facts.nodes.len()).filter(|node| index.node(*node).is_down());
        let by_kind = [
            (ScenarioKind::Now, BTreeMap::from([("", Vec::from_iter(down))])),
            (ScenarioKind::Node, nodes),
            (ScenarioKind::Roll, pools.by_name.clone()),
            (ScenarioKind::Pool, pools.by_name.clone()),
            (ScenarioKind::Zone, index.zones.clone().into_iter().collect()),
        ];
        let mut all = Vec::new();
        for (kind, targets) in by_kind {
            for (target, mut nodes) in targets {
                nodes.retain(|node| !SCHEDULING.is_serverless(&index.node(*node).labels));
                if kind == ScenarioKind::Now || !nodes.is_empty() {
                    all.push(Scenario { kind, target, nodes });
                }
            }
        }
        all
    }

    pub fn name(&self) -> String {
        match self.kind {
            ScenarioKind::Now => self.kind.name().to_owned(),
            _ => format!("{}:{}", self.kind.name(), self.target),
        }
    }

    /// Its first group has the scenario's nodes. Any others have no steps, and only say what an autoscaler could add.
    pub fn disruption(&self, model: &ClusterModel<'_>, pools: &Pools<'_>) -> Disruption {
        let (nodes, all) = (self.nodes.clone(), self.nodes.len());
        let (phase, action) = match self.kind {
            // The pods of a node that is down need another place, as if it were gone.
            ScenarioKind::Now | ScenarioKind::Node | ScenarioKind::Pool => {
                (Phase::Removal, NodeAction::Remove { among: nodes, fewest: all, most: all, eviction: Eviction::None })
            }
            // It goes on past a blocked drain, so that one audit names every budget that blocks.
            ScenarioKind::Roll => {
                let eviction = Eviction::DrainWithTimeout;
                (Phase::Roll, NodeAction::Replace { nodes, zones: Zones::Unchanged, eviction, surges: true })
            }
            ScenarioKind::Zone => (Phase::Edit, NodeAction::Disconnect { nodes }),
        };
        let step = Step { phase, certainty: Certainty::Certain, size: Some(all as u64), action };
        let steps = Vec::from_iter((all > 0).then_some(step));
        // If no pool is known, an autoscaler that runs can only be one for nodes such as this.
        let may_be_autoscaled = |node: &NodeId| pools.names[*node].is_some() || pools.by_name.is_empty();
        let can_regrow =
            matches!(self.kind, ScenarioKind::Node | ScenarioKind::Roll) && self.nodes.iter().all(may_be_autoscaled);
        let groups = if can_regrow {
            vec![NodeGroup { steps, ..growing(&self.nodes, model.index) }]
        } else {
            let own = NodeGroup { nodes: self.nodes.clone(), steps, ..NodeGroup::default() };
            [own].into_iter().chain(self.other_growing_pools(model, pools)).collect()
        };
        Disruption { groups, ..Disruption::default() }
    }

    /// One node in each zone stands for a pool. The rehearsal finds a provisioner's pools by itself.
    fn other_growing_pools(&self, model: &ClusterModel<'_>, pools: &Pools<'_>) -> Vec<NodeGroup> {
        let index = model.index;
        let is_left = |node: &NodeId| self.nodes.binary_search(node).is_err() && !is_provisioned(*node, index);
        let group = |nodes: &Vec<NodeId>| {
            let samples = distinct_by(nodes.iter().copied().filter(is_left), |node| index.node(*node).zone());
            (!samples.is_empty()).then(|| growing(&samples, index))
        };
        pools.by_name.values().filter(|_| model.runs_autoscaler()).filter_map(group).collect()
    }
}

/// The cluster does not show a pool's maximum, so an autoscaler that runs there is taken to be able to add a node.
fn growing(nodes: &[NodeId], index: &Index<'_>) -> NodeGroup {
    let (autoscaler, machine_type) = match nodes.iter().all(|node| is_provisioned(*node, index)) {
        true => (Autoscaling::ByService(Certainty::Certain), MachineType::OnDemand),
        false => (Autoscaling::ByPod, MachineType::Unchanged),
    };
    NodeGroup {
        nodes: nodes.to_vec(),
        template: Some(NodeTemplate { machine_type, ..NodeTemplate::default() }),
        autoscaler: Some(autoscaler),
        ..NodeGroup::default()
    }
}

fn is_provisioned(node: NodeId, index: &Index<'_>) -> bool {
    SCHEDULING.provisioners.iter().any(|provisioner| index.node(node).labels.contains_key(&provisioner.label))
}
