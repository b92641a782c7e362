//! Volumes whose node affinity says where their data is.

use std::collections::HashMap;

use super::layout::Layout;
use super::placement::{LayoutId, Stored};
use super::{DataKind, Placement, StorageOwner, SystemVolumes, Unlocated};
use crate::kubernetes::facts::Volume;
use crate::kubernetes::{Index, NodeId};
use crate::profiles::storage::STORAGE;
use crate::util::grouping::grouped;

/// The volumes that no system replicates: on one node, on the network, or of an unknown driver.
pub(super) fn place_single<'f>(placement: &mut Placement<'f>, index: &Index<'f>, volumes: &[&'f Volume]) {
    // Thousands of volumes may share one affinity, which thousands of nodes meet.
    let mut known: HashMap<_, Option<LayoutId>> = HashMap::new();
    let users = nodes_by_claim(index);
    for volume in volumes {
        let system = STORAGE.system_of(&volume.driver);
        let named_node =
            system.and_then(|system| system.node_attributes.iter().find_map(|key| volume.attributes.get(key)));
        let locate = || {
            let by_affinity = match system {
                Some(_) => index.nodes_of_local_volume(&volume.affinity),
                None => index.nodes_pinned_by(&volume.affinity),
            };
            let nodes = by_affinity.or_else(|| Some(index.nodes_named(named_node?).to_vec()))?;
            let location = (!nodes.is_empty()).then(|| placement.location(&nodes));
            Some(placement.layout(Layout::copies(location)))
        };
        let mut layout = *known.entry((&volume.driver, &volume.affinity, named_node)).or_insert_with(locate);
        if let (None, Some(_), Some(claim)) = (layout, system, placement.claim_of(volume)) {
            layout = on_nodes_of_its_pods(placement, users.get(claim).map_or(&[], Vec::as_slice));
        }
        match (layout, system) {
            (Some(layout), _) => add(placement, volume, system.map_or(&volume.driver, |system| &system.name), layout),
            (None, Some(system)) => _ = placement.unlocated.insert(Unlocated::Unpinned { system: &system.name }),
            (None, None) if STORAGE.is_network_driver(&volume.driver) => {}
            (None, None) => _ = placement.unlocated.insert(Unlocated::UnknownDriver(&volume.driver)),
        }
    }
}

/// The nodes on which pods mount each claim.
fn nodes_by_claim(index: &Index<'_>) -> HashMap<String, Vec<NodeId>> {
    let pods = (0..index.facts.nodes.len()).flat_map(|node| index.pods_on(node).iter().map(move |pod| (*pod, node)));
    grouped(pods.flat_map(|(pod, node)| pod.claims().map(move |claim| (claim, node))))
}

/// A node-local volume with no affinity is a folder on whichever node its pod runs. On several nodes it is several
/// folders, none of which is a copy of another.
fn on_nodes_of_its_pods(placement: &mut Placement<'_>, nodes: &[NodeId]) -> Option<LayoutId> {
    let mut nodes = nodes.to_vec();
    nodes.dedup();
    let location = (!nodes.is_empty()).then(|| placement.location(&nodes))?;
    Some(placement.layout(Layout::copies([location])))
}

/// Volumes that their system could not place. An affinity that names nodes is the only hint.
pub(super) fn place_unlocated<'f>(
    placement: &mut Placement<'f>,
    found: &SystemVolumes<'f>,
    volumes: &[&'f Volume],
    doubt: Unlocated<'f>,
) {
    for volume in volumes {
        placement.unlocated.insert(doubt);
        let Some(nodes) = found.index.nodes_pinned_by(&volume.affinity) else { continue };
        let locations: Vec<_> = nodes.chunks(1).map(|node| placement.location(node)).collect();
        let layout = placement.layout(Layout::copies(locations));
        add(placement, volume, &found.system.name, layout);
    }
}

fn add<'f>(placement: &mut Placement<'f>, volume: &'f Volume, owner: &'f str, layout: LayoutId) {
    placement.add(Stored {
        name: placement.name_of(volume).to_owned(),
        kind: if placement.claim_of(volume).is_some() { DataKind::Volume } else { DataKind::SpareVolume },
        size: volume.size.as_deref(),
        owner: StorageOwner { name: owner, namespace: None },
        layouts: vec![layout],
        peers: None,
    });
}
