//! Longhorn, whose replica objects name the node that holds each copy.

use std::collections::{BTreeMap, HashMap};

use super::{Located, Placement, Unlocated};
use crate::cluster::Index;
use crate::cluster::facts::{Kind, Replica, Volume};
use crate::grouping::grouped;

const SYSTEM: &str = "Longhorn";
const REPLICAS: &str = "replicas.longhorn.io";

pub(super) fn place<'f>(placement: &mut Placement<'f>, index: &Index<'f>) {
    let facts = index.facts;
    let replicas: BTreeMap<_, _> =
        grouped(facts.replicas.iter().map(|replica| (replica.volume.as_str(), replica))).into_iter().collect();
    let volumes: HashMap<&str, &Volume> =
        facts.volumes.iter().filter_map(|volume| Some((volume.longhorn_name.as_deref()?, volume))).collect();
    if volumes.keys().any(|name| !replicas.contains_key(name)) {
        placement.unlocated.insert(match facts.has(Kind::Replicas) {
            true => Unlocated::EntriesMissing { system: SYSTEM, kind: REPLICAS },
            false => Unlocated::KindMissing { system: SYSTEM, kind: REPLICAS },
        });
    }
    for (name, replicas) in replicas {
        let volume = volumes.get(name).copied();
        let claim =
            volume.and_then(|volume| placement.claim_of(volume)).or(placement.claims_by_volume.get(name).copied());
        let mut sites = |healthy: bool| -> Vec<_> {
            let of_health = replicas.iter().filter(|replica: &&&Replica| replica.healthy == healthy);
            of_health.map(|replica| placement.site(index.nodes_named(&replica.node))).collect()
        };
        let (copies, failed) = (sites(true), sites(false));
        let located = Located {
            name: claim.unwrap_or(name),
            is_in_use: true,
            size: volume.and_then(|volume| volume.size.as_deref()),
            system: SYSTEM,
            namespace: replicas.first().map(|replica| replica.namespace.as_str()),
            copies,
        };
        placement.add(located, &failed);
    }
}
