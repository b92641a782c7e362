//! Mayastor, whose DiskPools show which nodes hold replicas, but not whose.

use std::collections::{BTreeSet, HashMap};

use super::layout::Layout;
use super::{DataHolder, Placement, SystemReader, SystemVolumes, pinned};
use crate::kubernetes::facts::Object;

pub(super) const SYSTEM: SystemReader = SystemReader { name: "Mayastor", place };

const DISK_POOLS: &str = "diskpools.openebs.io";

/// A pool that is not online reports no use, whatever it holds.
fn is_empty(pool: &Object) -> bool {
    pool.field("status.pool_status") == Some("Online") && pool.number("status.used") == Some(0)
}

fn place<'f>(placement: &mut Placement<'f>, found: &SystemVolumes<'f>) {
    let used: Vec<&Object> = found.index.objects(DISK_POOLS).iter().copied().filter(|pool| !is_empty(pool)).collect();
    let Some(first) = used.first() else {
        return pinned::place_unlocated(placement, found, &found.volumes, found.lacks(DISK_POOLS));
    };
    let owner = found.owner(Some(&first.namespace));
    let mut locations = BTreeSet::new();
    for pool in used {
        let location = placement.location(found.index.nodes_named(pool.field("spec.node").unwrap_or_default()));
        placement.hold(&[location], DataHolder { owner, kind: "DiskPool", name: &pool.name });
        locations.insert(location);
    }
    let mut layouts = HashMap::new();
    for volume in &found.volumes {
        let pieces = volume.attributes.get("repl").and_then(|count| count.parse().ok()).unwrap_or(1);
        let spread =
            || placement.layout(Layout { pieces, rebuilds: pieces > 1, ..Layout::copies(locations.iter().copied()) });
        let layout = *layouts.entry(pieces).or_insert_with(spread);
        placement.add_volume(volume, owner, vec![layout]);
    }
}
