//! Follows a disk that the plan destroys or detaches to the machine that has it.

use std::collections::{HashMap, HashSet};

use super::storage_deletion::StorageChanges;
use super::{Pool, StorageDeletion};
use crate::profiles::storage::ObjectKind;

pub(super) fn link(storage: &mut StorageChanges<'_>, pools: &[Pool<'_>]) {
    let machines = || pools.iter().enumerate().filter(|(_, pool)| pool.machine.is_some() && pool.exists());
    let by_id: HashMap<String, usize> =
        machines().filter_map(|(position, pool)| Some((short(&pool.id().exposed_text()?), position))).collect();
    let attached =
        storage.attachments.iter().filter_map(|(disk, machine)| Some((short(disk), *by_id.get(&short(machine))?)));
    let listed = machines().flat_map(|(position, pool)| {
        let disks =
            pool.profile.machine.iter().flat_map(|machine| machine.attached_disks.exposed_texts(pool.values.before));
        disks.map(move |disk| (short(&disk), position))
    });
    let by_disk: HashMap<String, usize> = attached.chain(listed).collect();
    let disk_of = |deletion: &StorageDeletion<'_>| short(&deletion.name.exposed_text().unwrap_or_default());
    let disks = storage.deletions.iter().filter(|deletion| deletion.object_kind == ObjectKind::Disk);
    let destroyed: HashSet<String> = disks.map(disk_of).collect();
    for deletion in &mut storage.deletions {
        let disk = disk_of(deletion);
        deletion.machine = by_disk.get(&disk).copied().filter(|machine| match deletion.object_kind {
            ObjectKind::Disk => true,
            // The finding on the disk or on the machine says it all.
            ObjectKind::Attachment => !destroyed.contains(&disk) && !pools[*machine].action.destroys(),
            _ => false,
        });
        let has_signs = |machine: usize| deletion.names_data || !pools[machine].signs.is_empty();
        deletion.shows_data |= deletion.machine.is_some_and(has_signs);
    }
}

/// An attachment may name a disk or a machine by its link, its id or its name, which all end alike.
fn short(id: &str) -> String {
    id.rsplit('/').next().unwrap_or(id).to_lowercase()
}
