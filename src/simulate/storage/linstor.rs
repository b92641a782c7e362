//! LINSTOR, whose database rows name the node that holds each copy.

use std::collections::HashMap;

use super::layout::Layout;
use super::{Placement, SystemReader, SystemVolumes, pinned};
use crate::kubernetes::NodeId;
use crate::kubernetes::facts::Object;
use crate::util::grouping::grouped;

pub(super) const SYSTEM: SystemReader = SystemReader { name: "LINSTOR", place };

const RESOURCES: &str = "resources.internal.linstor.linbit.com";

const DELETING: u64 = 2;
const DISKLESS: u64 = 4;
const GAINING_A_DISK: u64 = 8 | 16;
const EVICTED: u64 = 16384;

fn place<'f>(placement: &mut Placement<'f>, found: &SystemVolumes<'f>) {
    let index = found.index;
    // LINSTOR stores every name in upper case.
    let nodes: HashMap<String, Vec<NodeId>> =
        grouped(index.facts.nodes.iter().enumerate().map(|(id, node)| (node.name.to_uppercase(), id)));
    let rows = index.objects(RESOURCES).iter().filter(|row| row.field("spec.snapshot_name").is_none());
    let rows = grouped(rows.filter_map(|row| Some((row.field("spec.resource_name")?, *row))));
    for volume in &found.volumes {
        let Some(rows) = rows.get(volume.handle.as_ref().unwrap_or(&volume.name).to_uppercase().as_str()) else {
            pinned::place_unlocated(placement, found, &[volume], found.lacks(RESOURCES));
            continue;
        };
        let flags = |row: &Object| row.number("spec.resource_flags").unwrap_or(0);
        let with_disk = rows.iter().filter(|row| flags(row) & DISKLESS == 0);
        let (copies, others): (Vec<&Object>, Vec<&Object>) =
            with_disk.partition(|row| flags(row) & (DELETING | GAINING_A_DISK | EVICTED) == 0);
        let mut locations = |rows: Vec<&Object>| -> Vec<_> {
            let nodes_of = |row: &Object| nodes.get(row.field("spec.node_name")?).map(Vec::as_slice);
            rows.into_iter().map(|row| placement.location(nodes_of(row).unwrap_or_default())).collect()
        };
        let layout = Layout { failed: locations(others), ..Layout::copies(locations(copies)) };
        let layout = placement.layout(layout);
        placement.add_volume(volume, found.owner(None), vec![layout]);
    }
}
