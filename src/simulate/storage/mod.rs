//! Where each volume's copies are, and what the plan leaves of them.

mod applications;
mod backups;
mod ceph;
mod fate;
mod layout;
mod linstor;
mod longhorn;
mod mayastor;
mod pinned;
mod placement;
mod portworx;

pub use backups::Backup;
pub use fate::{StorageOutcome, VolumeOutcome};
use jiff::Timestamp;
pub use layout::VolumeFate;
pub use longhorn::{Obstacle, UnplacedReplica};
pub use placement::{DataHolder, DataKind, Placement, StorageOwner, Unlocated};

use crate::kubernetes::facts::Volume;
use crate::kubernetes::{Index, NodeId};
use crate::profiles::storage::{self, Keeps, STORAGE};
use crate::util::grouping::grouped;

/// A storage system whose objects show where its copies are. Its entry in `rules/storage.toml`
/// says which kinds to list, and how to move its data.
struct SystemReader {
    name: &'static str,
    place: for<'f> fn(&mut Placement<'f>, &SystemVolumes<'f>),
}

const SYSTEMS: [SystemReader; 5] =
    [longhorn::SYSTEM, ceph::SYSTEM, linstor::SYSTEM, mayastor::SYSTEM, portworx::SYSTEM];

/// What one system is given to place.
struct SystemVolumes<'f> {
    index: &'f Index<'f>,
    system: &'static storage::System,
    volumes: Vec<&'f Volume>,
}

impl<'f> SystemVolumes<'f> {
    fn owner(&self, namespace: Option<&'f str>) -> StorageOwner<'f> {
        StorageOwner { name: &self.system.name, namespace }
    }

    /// Why `resource` does not account for all of the system's data.
    fn lacks(&self, kind: &'static str) -> Unlocated<'f> {
        let (system, facts) = (self.system.name.as_str(), self.index.facts);
        if facts.listed.contains(kind) {
            Unlocated::EntriesMissing { system, kind }
        } else if facts.forbidden.contains(kind) {
            Unlocated::Forbidden { system, kind }
        } else {
            Unlocated::KindMissing { system, kind }
        }
    }
}

pub fn place<'f>(index: &'f Index<'f>, now: Timestamp) -> Placement<'f> {
    let mut placement = Placement::new(index, now);
    let lasting: Vec<&Volume> = index.facts.volumes.iter().filter(|volume| !placement.is_ephemeral(volume)).collect();
    let replicated_by = |volume: &Volume| {
        STORAGE
            .system_of(&volume.driver)
            .filter(|system| system.keeps == Keeps::Replicas)
            .map(|system| system.name.as_str())
    };
    let mut by_system = grouped(lasting.into_iter().map(|volume| (replicated_by(volume), volume)));
    // These come first, since a system may keep its own copies on them.
    pinned::place_single(&mut placement, index, &by_system.remove(&None).unwrap_or_default());
    for system in STORAGE.systems.iter().filter(|system| system.keeps == Keeps::Replicas) {
        let found = SystemVolumes { index, system, volumes: by_system.remove(&Some(&system.name)).unwrap_or_default() };
        match SYSTEMS.iter().find(|known| known.name == system.name) {
            Some(known) => (known.place)(&mut placement, &found),
            None => pinned::place_unlocated(
                &mut placement,
                &found,
                &found.volumes,
                Unlocated::NotRecorded { system: &system.name },
            ),
        }
        if let Some(holder) = system.holder.as_ref().filter(|_| placement.is_in_doubt(&system.name)) {
            placement.possible_holders.push((&system.name, nodes_with_pod_of(holder, index)));
        }
    }
    applications::place(&mut placement, index);
    backups::add_velero(&mut placement, index);
    placement
}

/// Every node, if the evidence has no such pod.
fn nodes_with_pod_of(owner_kind: &str, index: &Index<'_>) -> Vec<NodeId> {
    let all = 0..index.facts.nodes.len();
    let has_pod = |node: &NodeId| {
        index.pods_on(*node).iter().flat_map(|pod| &pod.scheduling).any(|spec| spec.owner.0 == owner_kind)
    };
    Some(Vec::from_iter(all.clone().filter(has_pod))).filter(|nodes| !nodes.is_empty()).unwrap_or_else(|| all.collect())
}
