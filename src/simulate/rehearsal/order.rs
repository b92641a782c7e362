//! Puts nodes and pods in an order that rests on what they are, so that no node's name decides a verdict.

use crate::kubernetes::facts::{Pod, Requirement};
use crate::kubernetes::scheduling_spec::Amounts;
use crate::kubernetes::{Index, NodeId};

pub(super) struct NodeOrder {
    pub nodes: Vec<NodeId>,
    /// Each node's position in `nodes`.
    ranks: Vec<usize>,
}

impl NodeOrder {
    pub fn of(index: &Index<'_>) -> NodeOrder {
        let traits = |id: &NodeId| {
            let node = index.node(*id);
            let is_shared = |(key, value): &(&String, &String)| !Requirement::is_node_key(key) && **value != node.name;
            let labels: Vec<(&String, &String)> = node.labels.iter().filter(is_shared).collect();
            let pods = sorted_pods(index.pods_on(*id).iter().copied()).into_iter().map(pod_traits);
            let (requests, owners): (Vec<_>, Vec<_>) = pods.unzip();
            (node.cordoned, &node.allocatable, &node.taints, node.zone(), requests, labels, owners)
        };
        let mut nodes: Vec<NodeId> = (0..index.facts.nodes.len()).collect();
        nodes.sort_by_cached_key(traits);
        let mut ranks = vec![0; nodes.len()];
        nodes.iter().enumerate().for_each(|(rank, node)| ranks[*node] = rank);
        NodeOrder { nodes, ranks }
    }

    pub fn sorted(&self, nodes: &[NodeId]) -> Vec<NodeId> {
        let mut nodes = nodes.to_vec();
        nodes.sort_by_key(|node| self.ranks[*node]);
        nodes
    }
}

pub(super) fn sorted_pods<'f>(pods: impl Iterator<Item = &'f Pod>) -> Vec<&'f Pod> {
    let mut pods: Vec<&Pod> = pods.collect();
    pods.sort_by_key(|pod| pod_traits(pod));
    pods
}

/// Its requests, and then its namespace and owner. A static pod's owner is its node, and is left out.
fn pod_traits(pod: &Pod) -> (Option<&Amounts>, (&str, Option<&str>)) {
    let scheduling = pod.scheduling.as_deref();
    let owner = scheduling.map(|scheduling| &scheduling.owner).filter(|(kind, _)| kind != "Node");
    (scheduling.map(|scheduling| &scheduling.requests), (&pod.namespace, owner.map(|(_, name)| name.as_str())))
}
