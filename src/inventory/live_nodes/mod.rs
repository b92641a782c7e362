//! Which of the cluster's nodes each pool holds now, how many, and how far that can be trusted.

mod count;
pub mod doubts;
mod identity;
mod members;
mod object_doubts;

pub use count::{CountSource, NodeCount};
pub use doubts::EvidenceDoubt;
use identity::EvidenceClusters;
pub use identity::{ClusterIdFlag, ShownClusters};
use jiff::{SignedDuration, Timestamp};
pub use object_doubts::ObjectDoubts;

use crate::inventory::{Inventory, NodeMatch, Pool};
use crate::kubernetes::facts::Node;
use crate::kubernetes::{Index, NodeId};

/// The cluster's facts, with what the user says about them.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub index: &'a Index<'a>,
    pub cluster_id: ClusterIdFlag<'a>,
    pub max_age: SignedDuration,
    pub now: Timestamp,
}

pub struct LiveNodes<'a> {
    pub count: NodeCount,
    /// None without cluster evidence.
    pub observed: Option<ObservedNodes<'a>>,
}

/// A pool as the evidence shows it.
pub struct ObservedNodes<'a> {
    pub nodes: Vec<(NodeId, &'a Node)>,
    /// Why the nodes cannot settle the pool's size.
    pub count_doubts: Vec<EvidenceDoubt<'a>>,
    /// Why, beyond that, what is on them may not be all.
    pub content_doubts: Vec<EvidenceDoubt<'a>>,
}

impl<'a> LiveNodes<'a> {
    pub fn nodes(&self) -> &[(NodeId, &'a Node)] {
        self.observed.as_ref().map_or(&[], |observed| &observed.nodes)
    }

    pub fn ids(&self) -> Vec<NodeId> {
        self.nodes().iter().map(|(id, _)| *id).collect()
    }

    /// Whether the evidence is good enough to lower a severity.
    pub fn is_trusted(&self) -> bool {
        self.observed
            .as_ref()
            .is_some_and(|observed| observed.count_doubts.is_empty() && observed.content_doubts.is_empty())
    }
}

/// One for each pool of `inventory`. `stated` gives a pool's `--live-count`.
pub fn find<'a>(
    inventory: &Inventory<'_>,
    evidence: Option<Evidence<'a>>,
    stated: impl Fn(&Pool<'_>) -> Option<u64>,
) -> Vec<LiveNodes<'a>> {
    let pools = inventory.pools.iter();
    let Some(evidence) = evidence else {
        return pools
            .map(|pool| LiveNodes { count: NodeCount::of(pool, stated(pool), None, 0), observed: None })
            .collect();
    };
    let by_id: Vec<Vec<NodeId>> = pools.clone().map(|pool| members::by_id(pool, evidence.index)).collect();
    let identity = EvidenceClusters::new(inventory, &by_id, evidence.cluster_id);
    let live_nodes = |(pool, by_id): (&Pool<'_>, Vec<NodeId>)| {
        let observed = observe(pool, by_id, stated(pool), &identity, evidence);
        let observed_count = observed.nodes.len() as u64;
        let live = NodeCount::of(
            pool,
            stated(pool),
            observed.count_doubts.is_empty().then_some(observed_count),
            observed_count,
        );
        LiveNodes { count: live, observed: Some(observed) }
    };
    pools.zip(by_id).map(live_nodes).collect()
}

fn observe<'a>(
    pool: &Pool<'_>,
    mut nodes: Vec<NodeId>,
    stated: Option<u64>,
    identity: &EvidenceClusters<'_>,
    evidence: Evidence<'a>,
) -> ObservedNodes<'a> {
    let index = evidence.index;
    let is_own_cluster = !nodes.is_empty() || identity.includes(pool);
    if !identity.rules_out(pool) {
        nodes.extend(members::by_name(pool, index));
    }
    nodes.sort_unstable();
    nodes.dedup();
    let content_doubts = doubts::of_contents(pool, &nodes, stated, index);
    let mut count_doubts = doubts::of_evidence(evidence);
    // Where the plan allows no nodes and the label is seen to work, finding none is an answer.
    let is_seen_empty = is_own_cluster
        && content_doubts.is_empty()
        && NodeCount::of(pool, stated, None, 0).low == 0
        && members::are_labelled(pool, index);
    if let Some(machine) = &pool.machine {
        count_doubts.extend(match machine.found {
            NodeMatch::Certain(_) => None,
            NodeMatch::Absent if content_doubts.is_empty() => None,
            NodeMatch::Absent | NodeMatch::None => Some(EvidenceDoubt::NoNodes),
            NodeMatch::Doubtful(_) => Some(EvidenceDoubt::NameOrAddressAlone),
        });
    } else if nodes.is_empty() && !is_seen_empty {
        count_doubts.push(EvidenceDoubt::NoNodes);
    } else if !is_own_cluster {
        count_doubts.push(if evidence.cluster_id.is_ambiguous {
            EvidenceDoubt::AmbiguousCluster
        } else {
            EvidenceDoubt::NameAlone
        });
    }
    ObservedNodes {
        nodes: nodes.into_iter().map(|node| (node, index.node(node))).collect(),
        count_doubts,
        content_doubts,
    }
}
