//! Why evidence may raise a severity but not lower one.

use jiff::{SignedDuration, Timestamp};

use super::Evidence;
use crate::inventory::Pool;
use crate::kubernetes::facts::Kind;
use crate::kubernetes::{Index, NodeId};

/// Clocks differ a little between the job that takes a snapshot and the job that reads it.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(5);

#[derive(Clone, Debug, PartialEq)]
pub enum EvidenceDoubt<'a> {
    Stale {
        taken_at: Timestamp,
        max_age: SignedDuration,
    },
    FromTheFuture(Timestamp),
    UnlistedNodes,
    FilesDisagree,
    NoNodes,
    /// It has no node of any pool in the plan.
    OtherNodes,
    /// It lacks the volume that state has.
    OtherVolume,
    /// The role may not list the kind that says where a system's data is.
    Forbidden {
        system: &'a str,
        kind: &'a str,
    },
    NameAlone,
    /// A machine has only its name or only its address in common with a Node.
    NameOrAddressAlone,
    /// Nothing says that it is of the cluster in which an object is deleted.
    UnnamedCluster,
    AmbiguousCluster,
    Lacks(Vec<Kind>),
    FewerThanRefreshed,
    FewerThanStated,
    OneNamespace,
    NodesWithoutPods(Vec<&'a str>),
}

pub(super) fn of_evidence(evidence: Evidence<'_>) -> Vec<EvidenceDoubt<'static>> {
    let facts = evidence.index.facts;
    let by_age = |taken_at| match evidence.now.duration_since(taken_at) {
        age if age > evidence.max_age => Some(EvidenceDoubt::Stale { taken_at, max_age: evidence.max_age }),
        age if age < -CLOCK_SKEW => Some(EvidenceDoubt::FromTheFuture(taken_at)),
        _ => None,
    };
    facts.taken_at.and_then(by_age).into_iter().chain(of_consistency(evidence.index)).collect()
}

/// Why the evidence cannot be all of one cluster at one moment.
pub fn of_consistency(index: &Index<'_>) -> Vec<EvidenceDoubt<'static>> {
    let facts = index.facts;
    let lacks_nodes = index.has_unlisted_nodes && !facts.nodes.is_empty() && !facts.asked.contains(&Kind::Nodes);
    let doubts = [
        lacks_nodes.then_some(EvidenceDoubt::UnlistedNodes),
        facts.has_conflict.then_some(EvidenceDoubt::FilesDisagree),
    ];
    doubts.into_iter().flatten().collect()
}

/// Why the evidence may leave out some of the cluster's nodes, pods or volumes.
pub fn of_wholeness(index: &Index<'_>) -> Vec<EvidenceDoubt<'static>> {
    let missing: Vec<Kind> =
        [Kind::Nodes, Kind::Pods, Kind::Volumes].into_iter().filter(|kind| !index.facts.has(*kind)).collect();
    let is_of_one_namespace = index.pod_namespaces == 1 && !index.facts.asked.contains(&Kind::Pods);
    let lacks = (!missing.is_empty()).then_some(EvidenceDoubt::Lacks(missing));
    lacks.into_iter().chain(is_of_one_namespace.then_some(EvidenceDoubt::OneNamespace)).collect()
}

pub(super) fn of_contents<'a>(
    pool: &Pool<'_>,
    nodes: &[NodeId],
    stated: Option<u64>,
    index: &Index<'a>,
) -> Vec<EvidenceDoubt<'a>> {
    let facts = index.facts;
    let mut doubts = of_wholeness(index);
    let is_more = |count: Option<u64>| !nodes.is_empty() && count > Some(nodes.len() as u64);
    // Against a live query, refresh's count is merely older.
    if is_more(pool.refreshed.map(|refreshed| refreshed.count)) && !facts.asked.contains(&Kind::Nodes) {
        doubts.push(EvidenceDoubt::FewerThanRefreshed);
    }
    if is_more(stated) {
        doubts.push(EvidenceDoubt::FewerThanStated);
    }
    if index.pod_namespaces > 1 && !facts.asked.contains(&Kind::Pods) {
        let bare = nodes.iter().filter(|node| index.pods_on(**node).is_empty());
        let bare: Vec<&str> = bare.map(|node| index.node(*node).name.as_str()).collect();
        doubts.extend((!bare.is_empty()).then_some(EvidenceDoubt::NodesWithoutPods(bare)));
    }
    doubts
}
