//! Portworx, whose StorageNodes show which nodes have drives, but not whose replicas are on them.

use super::layout::Layout;
use super::{DataHolder, Placement, SystemReader, SystemVolumes, Unlocated, pinned};
use crate::kubernetes::facts::Object;

pub(super) const SYSTEM: SystemReader = SystemReader { name: "Portworx", place };

const NODES: &str = "storagenodes.core.libopenstorage.org";

fn place<'f>(placement: &mut Placement<'f>, found: &SystemVolumes<'f>) {
    let index = found.index;
    let with = |test: fn(&Object) -> bool| -> Vec<&'f Object> {
        index.objects(NODES).iter().copied().filter(|node| test(node)).collect()
    };
    // A node that does not say what it has may have drives.
    let storing = with(|node| node.field("status.nodeAttributes.storage") != Some("false"));
    let voting = with(|node| node.is_on("status.nodeAttributes.kvdb"));
    let Some(first) = storing.first() else {
        return pinned::place_unlocated(placement, found, &found.volumes, found.lacks(NODES));
    };
    let clusters = index.objects("storageclusters.core.libopenstorage.org");
    if clusters.iter().any(|cluster| cluster.is_on("spec.cloudStorage")) {
        let nodes = storing.iter().chain(&voting).flat_map(|node| index.nodes_named(&node.name));
        return placement
            .unlocated_on
            .extend(nodes.map(|node| (*node, Unlocated::CloudDrives { system: SYSTEM.name })));
    }
    let (namespace, owner) = (&first.namespace, found.owner(Some(&first.namespace)));
    let mut locations = |nodes: Vec<&'f Object>| -> Vec<Vec<_>> {
        let location = |node: &'f Object| {
            let location = vec![placement.location(index.nodes_named(&node.name))];
            placement.hold(&location, DataHolder { owner, kind: "StorageNode", name: &node.name });
            location
        };
        nodes.into_iter().map(location).collect()
    };
    let (drives, voters) = (locations(storing), locations(voting));
    // A volume's number of replicas can be changed unseen, so it may have only one.
    let layout = placement.layout(Layout {
        pieces: 1,
        rebuilds: true,
        is_partial: clusters.is_empty(),
        ..Layout::in_each(drives)
    });
    found.volumes.iter().for_each(|volume| placement.add_volume(volume, owner, vec![layout]));
    // That a majority must stay is not verified.
    let quorum = placement.layout(Layout { is_partial: true, ..Layout::quorum(voters) });
    placement.add_service(format!("the quorum of {namespace}/kvdb"), owner, vec![quorum]);
}
