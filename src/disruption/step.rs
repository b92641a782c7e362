//! One thing that happens to some nodes of a group.

use super::NodeEdit;
use crate::kubernetes::NodeId;
use crate::kubernetes::facts::is_zone;

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub phase: Phase,
    pub certainty: Certainty,
    /// The most nodes that it adds or reaches, whether or not the evidence lists them. None if nothing bounds that.
    pub size: Option<u64>,
    pub action: NodeAction,
}

/// The order of events. The steps of one phase happen together, before the scheduler places any pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Creation,
    Edit,
    Removal,
    Recreation,
    Roll,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// It puts disks at risk, but is too doubtful to move pods for.
    Possible,
    /// It is expected, though it may turn out smaller or larger.
    Likely,
    Certain,
}

#[derive(Clone, Debug, PartialEq)]
pub enum NodeAction {
    /// So many nodes join, dealt evenly over the zones.
    Add { count: u64, zones: Zones },
    /// The service destroys between `fewest` and `most` of these nodes, and chooses which.
    Remove { among: Vec<NodeId>, fewest: usize, most: usize, eviction: Eviction },
    /// Each node gives way to a new one with empty disks. With `surges`, the new one arrives first.
    Replace { nodes: Vec<NodeId>, zones: Zones, eviction: Eviction, surges: bool },
    /// They go down together with no drain, and come back with their disks.
    Restart { nodes: Vec<NodeId> },
    /// Running nodes get other labels and taints.
    Relabel { nodes: Vec<NodeId>, edit: NodeEdit, may_evict: bool },
    /// The control plane no longer hears from these nodes. Their disks stay.
    Disconnect { nodes: Vec<NodeId> },
}

/// How pods leave a node that goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Eviction {
    /// All nodes go at once, with no drain.
    None,
    /// Each node is drained in turn, and a disruption budget can stop the operation.
    Drain,
    /// Each node is drained in turn, but the service waits for a budget only so long.
    DrainWithTimeout,
    /// Each node is drained in turn, and the user has told the service not to wait.
    ForcedDrain,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Zones {
    /// Those of the group's present nodes.
    #[default]
    Unchanged,
    /// As the cloud's API spells them, which a node's label may extend.
    Planned(Vec<String>),
    Unknown,
}

impl NodeAction {
    /// The listed nodes that may lose pods or disks. None for an action that harms no node.
    pub fn nodes_at_risk(&self) -> Option<&[NodeId]> {
        match self {
            NodeAction::Add { .. } | NodeAction::Relabel { may_evict: false, .. } => None,
            NodeAction::Remove { among: nodes, .. }
            | NodeAction::Replace { nodes, .. }
            | NodeAction::Relabel { nodes, .. }
            | NodeAction::Restart { nodes }
            | NodeAction::Disconnect { nodes } => Some(nodes),
        }
    }
}

impl Eviction {
    /// Whether a storage system has time to rebuild a node's data before the next node goes.
    pub fn waits(self) -> bool {
        matches!(self, Eviction::Drain | Eviction::DrainWithTimeout)
    }
}

impl Zones {
    /// Whether they hold the zone that a node's label names. None unless they are planned.
    pub fn cover(&self, label: &str) -> Option<bool> {
        let Zones::Planned(zones) = self else { return None };
        Some(zones.iter().any(|zone| is_zone(zone, label)))
    }
}
