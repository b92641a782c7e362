//! Describes the storage objects and keys that the plan destroys as deleted objects of the disruption.

use super::{LostDependency, Renames};
use crate::disruption::ObjectKind;
use crate::disruption::{DeletedObject, Uninstall};
use crate::inventory::StorageDeletion;
use crate::inventory::live_nodes::LiveNodes;
use crate::profiles::dependencies::HeldAs;

/// A Kubernetes object does not name its cluster, so it is known to be in this one only if the plan `has_one_cluster`.
pub(super) fn object(
    deletion: &StorageDeletion<'_>,
    renames: &Renames<'_>,
    live_nodes: &[LiveNodes<'_>],
    has_one_cluster: bool,
) -> DeletedObject {
    let is_made_again = deletion.resource.action.creates() || renames.successor_of_object(deletion).is_some();
    DeletedObject {
        kind: deletion.object_kind,
        name: deletion.name.exposed_text().unwrap_or_default(),
        namespace: deletion.namespace.exposed_text().filter(|namespace| !namespace.is_empty()),
        group_kind: deletion.kind.clone(),
        volume: deletion.volume.clone(),
        uninstall: deletion.uninstall.map(|uninstall| Uninstall {
            system: &uninstall.facts.system,
            only_by: &uninstall.facts.only_by,
            keeps_data: uninstall.facts.keeps_data,
            is_certain: uninstall.is_certain,
            certain_with: uninstall.facts.certain_if_setting.as_ref().filter(|_| !uninstall.skips_hooks),
        }),
        used_by: deletion.machine.map(|machine| live_nodes[machine].ids()).unwrap_or_default(),
        is_gone_for_good: has_one_cluster && !is_made_again,
    }
}

/// Only a key takes data with it: that on the disks of the nodes that hold it.
pub(super) fn dependency(lost: &LostDependency<'_>, live_nodes: &[LiveNodes<'_>]) -> DeletedObject {
    let pools = lost.pools.iter().filter(|_| lost.removal.held.is == HeldAs::Key);
    DeletedObject {
        kind: if lost.removal.resource.action.destroys() { ObjectKind::Disk } else { ObjectKind::Attachment },
        used_by: pools.flat_map(|pool| live_nodes[*pool].ids()).collect(),
        ..DeletedObject::default()
    }
}
