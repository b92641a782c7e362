//! Which of the cluster's nodes each pool holds now, how many, and how far that can be trusted.

mod doubts;
mod identity;
mod live;
mod members;

pub use doubts::Doubt;
use identity::Identity;
pub use identity::Naming;
use jiff::{SignedDuration, Timestamp};
pub use live::{Basis, Live};

use crate::inventory::{Inventory, Pool};
use crate::kubernetes::facts::Node;
use crate::kubernetes::{Index, NodeId};

/// The cluster's facts, with what the user says about them.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub index: &'a Index<'a>,
    pub naming: Naming<'a>,
    pub max_age: SignedDuration,
    pub now: Timestamp,
}

pub struct Census<'a> {
    pub live: Live,
    /// None without cluster evidence.
    pub sighting: Option<Sighting<'a>>,
}

/// A pool as the evidence shows it.
pub struct Sighting<'a> {
    pub nodes: Vec<(NodeId, &'a Node)>,
    /// Why the nodes cannot settle the pool's size.
    pub count_doubts: Vec<Doubt<'a>>,
    /// Why, beyond that, what is on them may not be all.
    pub content_doubts: Vec<Doubt<'a>>,
}

impl Sighting<'_> {
    /// Whether it is good enough to lower a severity.
    pub fn is_trusted(&self) -> bool {
        self.count_doubts.is_empty() && self.content_doubts.is_empty()
    }
}

impl<'a> Census<'a> {
    pub fn nodes(&self) -> &[(NodeId, &'a Node)] {
        self.sighting.as_ref().map_or(&[], |sighting| &sighting.nodes)
    }
}

/// How far the evidence can be trusted on resources that do not name their cluster.
pub struct Standing<'a> {
    pub doubts: Vec<Doubt<'a>>,
}

pub fn standing<'a>(inventory: &Inventory<'_>, censuses: &[Census<'_>], evidence: Evidence<'a>) -> Standing<'a> {
    let can_be_found = |(pool, census): &(&Pool<'_>, &Census<'_>)| {
        pool.exists() && pool.profile.nodes.tell_the_pool() && census.live.low > 0
    };
    let mut findable = inventory.pools.iter().zip(censuses).filter(can_be_found).peekable();
    let is_other_cluster = findable.peek().is_some() && findable.all(|(_, census)| census.nodes().is_empty());
    let own = [
        is_other_cluster.then_some(Doubt::OtherNodes),
        evidence.naming.is_ambiguous.then_some(Doubt::AmbiguousCluster),
    ];
    Standing { doubts: doubts::of_evidence(evidence).into_iter().chain(own.into_iter().flatten()).collect() }
}

/// One for each pool of `inventory`. `stated` gives a pool's `--live-count`.
pub fn take<'a>(
    inventory: &Inventory<'_>,
    evidence: Option<Evidence<'a>>,
    stated: impl Fn(&Pool<'_>) -> Option<u64>,
) -> Vec<Census<'a>> {
    let pools = inventory.pools.iter();
    let Some(evidence) = evidence else {
        return pools.map(|pool| Census { live: Live::of(pool, stated(pool), None, 0), sighting: None }).collect();
    };
    let by_id: Vec<Vec<NodeId>> = pools.clone().map(|pool| members::by_id(pool, evidence.index)).collect();
    let identity = Identity::new(inventory, &by_id, evidence.naming);
    let census = |(pool, by_id): (&Pool<'_>, Vec<NodeId>)| {
        let sighting = sight(pool, by_id, stated(pool), &identity, evidence);
        let sighted = sighting.nodes.len() as u64;
        let live = Live::of(pool, stated(pool), sighting.count_doubts.is_empty().then_some(sighted), sighted);
        Census { live, sighting: Some(sighting) }
    };
    pools.zip(by_id).map(census).collect()
}

fn sight<'a>(
    pool: &Pool<'_>,
    mut nodes: Vec<NodeId>,
    stated: Option<u64>,
    identity: &Identity<'_>,
    evidence: Evidence<'a>,
) -> Sighting<'a> {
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
        && Live::of(pool, stated, None, 0).low == 0
        && members::are_labelled(pool, index);
    if nodes.is_empty() && !is_seen_empty {
        count_doubts.push(Doubt::NoNodes);
    } else if !is_own_cluster {
        count_doubts.push(if evidence.naming.is_ambiguous { Doubt::AmbiguousCluster } else { Doubt::NameAlone });
    }
    Sighting { nodes: nodes.into_iter().map(|node| (node, index.node(node))).collect(), count_doubts, content_doubts }
}
