//! Describes the storage objects that the plan destroys as deleted objects of the disruption.

use super::Renames;
use crate::disruption::{DeletedObject, Uninstall};
use crate::inventory::StorageDeletion;
use crate::inventory::live_nodes::LiveNodes;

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
