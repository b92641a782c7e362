//! Volumes whose node affinity says where their data is.

use std::collections::{BTreeSet, HashMap};

use super::{Located, Placement, SiteId, Unlocated};
use crate::cluster::facts::{Requirement, is_zone_key};
use crate::cluster::{Index, NodeId};
use crate::storage_facts::{Keeps, STORAGE};

pub(super) fn place<'f>(placement: &mut Placement<'f>, index: &Index<'f>) {
    // Thousands of volumes may share one affinity, which thousands of nodes meet.
    let mut known: HashMap<_, Option<Vec<SiteId>>> = HashMap::new();
    for volume in index.facts.volumes.iter().filter(|volume| volume.longhorn_name.is_none()) {
        let system = STORAGE.cluster.system_of(&volume.driver);
        let (keeps, system) =
            system.map_or((None, volume.driver.as_str()), |system| (Some(system.keeps), &system.name));
        let sites = || {
            let pins = pinned_to(&volume.affinity, keeps, index)?;
            let nodes_per_copy = if keeps == Some(Keeps::UnlocatedReplicas) { 1 } else { pins.len().max(1) };
            Some(pins.chunks(nodes_per_copy).map(|nodes| placement.site(nodes)).collect())
        };
        let copies = known.entry((&volume.driver, &volume.affinity)).or_insert_with(sites).clone();
        placement.unlocated.extend(match keeps {
            Some(Keeps::UnlocatedReplicas) => Some(Unlocated::NotRecorded { system }),
            Some(Keeps::OneNode) if copies.is_none() => Some(Unlocated::Unpinned { system }),
            _ => None,
        });
        let Some(copies) = copies else { continue };
        let claim = placement.claim_of(volume);
        let (name, size) = (claim.unwrap_or(&volume.name), volume.size.as_deref());
        placement.add(Located { name, is_in_use: claim.is_some(), size, system, namespace: None, copies }, &[]);
    }
}

/// The nodes that a volume is tied to. None if its affinity names only zones, or nothing.
fn pinned_to(affinity: &[Vec<Requirement>], keeps: Option<Keeps>, index: &Index<'_>) -> Option<Vec<NodeId>> {
    let mut pins: Option<BTreeSet<NodeId>> = None;
    for term in affinity {
        let is_place = |need: &Requirement| is_zone_key(&need.key) || need.key.ends_with("/region");
        if let Some(need) = term.iter().find(|need| need.operator == "In" && names_one_node(&need.key)) {
            let found = need
                .values
                .iter()
                .flat_map(|value| [index.nodes_labelled(&need.key, Some(value)), index.nodes_named(value)]);
            pins.get_or_insert_default().extend(found.flatten());
        } else if keeps == Some(Keeps::OneNode) && !term.iter().all(is_place) {
            pins.get_or_insert_default().extend(index.nodes_meeting(term));
        }
    }
    pins.map(Vec::from_iter)
}

fn names_one_node(key: &str) -> bool {
    key == "metadata.name" || ["/hostname", "/node", "/nodename", "/nodeid"].iter().any(|ending| key.ends_with(ending))
}
