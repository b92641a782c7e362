//! The nodes whose disks a disruption takes, or may take.

use std::collections::{HashMap, HashSet};

use crate::disruption::{Certainty, Disruption, NodeAction, Step};
use crate::kubernetes::NodeId;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Risk {
    Certain,
    /// It may go, and so may all the others.
    Possible,
    /// It is among the nodes of which one step removes up to `most`. The service chooses which.
    Chosen {
        step: usize,
        most: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NodeRisk {
    pub risk: Risk,
    /// Whether it goes only in a roll that waits for each drain.
    pub is_in_turn: bool,
}

#[derive(Default)]
pub struct NodesAtRisk {
    pub disks: HashMap<NodeId, NodeRisk>,
    /// These keep their disks, but serve nothing from them.
    pub disconnected: HashSet<NodeId>,
}

impl NodesAtRisk {
    pub fn of(disruption: &Disruption) -> NodesAtRisk {
        let mut all = NodesAtRisk::default();
        for (number, step) in disruption.groups.iter().flat_map(|group| &group.steps).enumerate() {
            all.add(number, step);
        }
        all
    }

    /// The evidence does not say which of a node's disks holds a copy, so each of these nodes may lose all of its own.
    pub fn of_deleted_disks(disruption: &Disruption) -> NodesAtRisk {
        let mut all = NodesAtRisk::of(disruption);
        for node in disruption.deleted.iter().flat_map(|object| &object.used_by) {
            all.disks.entry(*node).or_insert(NodeRisk { risk: Risk::Possible, is_in_turn: false });
        }
        all
    }

    fn add(&mut self, number: usize, step: &Step) {
        let of_all = if step.certainty == Certainty::Certain { Risk::Certain } else { Risk::Possible };
        let (nodes, risk, is_in_turn) = match &step.action {
            NodeAction::Remove { among, fewest, .. } if *fewest == among.len() => (among, of_all, false),
            NodeAction::Remove { among, most, .. } => (among, Risk::Chosen { step: number, most: *most }, false),
            NodeAction::Replace { nodes, eviction, .. } => (nodes, of_all, eviction.waits()),
            NodeAction::Disconnect { nodes } => return self.disconnected.extend(nodes),
            NodeAction::Add { .. } | NodeAction::Relabel { .. } | NodeAction::Restart { .. } => return,
        };
        let own = NodeRisk { risk, is_in_turn };
        for node in nodes {
            self.disks.entry(*node).and_modify(|earlier| *earlier = earlier.with(own)).or_insert(own);
        }
    }
}

impl NodeRisk {
    /// The risk of a node that two steps reach. The limit of one does not bound the other.
    fn with(self, other: NodeRisk) -> NodeRisk {
        let is_certain = self.risk == Risk::Certain || other.risk == Risk::Certain;
        NodeRisk {
            risk: if is_certain { Risk::Certain } else { Risk::Possible },
            is_in_turn: self.is_in_turn && other.is_in_turn,
        }
    }
}
