//! The volumes that a fingerprint of the first kind counts as lost. It knew only Longhorn's replicas and
//! node affinities, and took no account of how certain a loss was.

use std::collections::{HashMap, HashSet};

use crate::kubernetes::facts::{Object, Volume};
use crate::kubernetes::{Index, NodeId};
use crate::profiles::storage::{Keeps, STORAGE};
use crate::util::grouping::grouped;

/// The claims, or names, of the volumes that have every copy on the `doomed` nodes.
pub(super) fn lost<'f>(index: &Index<'f>, doomed: &HashSet<NodeId>) -> HashSet<&'f str> {
    let all_go = |nodes: &[NodeId]| !nodes.is_empty() && nodes.iter().all(|node| doomed.contains(node));
    let claims: HashMap<&str, &str> =
        index.facts.claims.iter().map(|claim| (claim.volume.as_str(), claim.name.as_str())).collect();
    let claim_of = |volume: &'f Volume| volume.claim.as_deref().or_else(|| claims.get(volume.name.as_str()).copied());
    let (mut lost, mut claims_by_handle) = (HashSet::new(), claims.clone());
    for volume in &index.facts.volumes {
        let pinned_to = match STORAGE.system_of(&volume.driver) {
            Some(system) if system.name == "Longhorn" => {
                let handle = volume.handle.as_deref().unwrap_or(&volume.name);
                claims_by_handle.extend(claim_of(volume).map(|claim| (handle, claim)));
                continue;
            }
            Some(system) if system.keeps == Keeps::OneNode => index.nodes_of_local_volume(&volume.affinity),
            _ => index.nodes_pinned_by(&volume.affinity),
        };
        lost.extend(claim_of(volume).filter(|_| pinned_to.is_some_and(|nodes| all_go(&nodes))));
    }
    let healthy = index.objects("replicas.longhorn.io").iter().copied().filter(|replica| is_healthy(replica));
    for (handle, replicas) in grouped(healthy.filter_map(|replica| Some((replica.field("spec.volumeName")?, replica))))
    {
        if replicas.iter().all(|replica| all_go(index.nodes_named(replica.field("spec.nodeID").unwrap_or_default()))) {
            lost.insert(claims_by_handle.get(handle).copied().unwrap_or(handle));
        }
    }
    lost
}

fn is_healthy(replica: &Object) -> bool {
    let has_failed = replica.field("spec.failedAt").is_some() || replica.is_deleting;
    replica.field("spec.healthyAt").is_some() && replica.is_on("spec.active") && !has_failed
}
