//! Longhorn, whose replicas and shards name the node that holds each piece.

mod disks;
mod room;
mod settings;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

pub(super) use disks::LonghornDisks;
pub use room::{Obstacle, UnplacedReplica};
use settings::{LonghornSettings, is_strict_local};

use super::layout::{Layout, LocationId};
use super::placement::Stored;
use super::{Backup, DataKind, Placement, SystemReader, SystemVolumes};
use crate::kubernetes::Index;
use crate::kubernetes::facts::{Object, Pod, Volume};
use crate::util::grouping::grouped;

pub(super) const SYSTEM: SystemReader = SystemReader { name: "Longhorn", place };

const REPLICAS: &str = "replicas.longhorn.io";

/// A volume's replicas, or its shards with the number that keep the data.
struct Pieces<'f> {
    objects: Vec<&'f Object>,
    data_chunks: Option<u64>,
}

fn place<'f>(placement: &mut Placement<'f>, found: &SystemVolumes<'f>) {
    let index = found.index;
    let pieces = pieces_by_volume(index);
    let handled = |volume: &&'f Volume| (volume.handle.as_deref().unwrap_or(&volume.name), *volume);
    let volumes: HashMap<&str, &Volume> = found.volumes.iter().map(handled).collect();
    if volumes.keys().any(|name| !pieces.contains_key(name)) {
        placement.unlocated.insert(found.lacks(REPLICAS));
    }
    let states: HashMap<&str, &Object> =
        index.objects("volumes.longhorn.io").iter().map(|one| (one.name.as_str(), *one)).collect();
    let ephemeral: HashSet<&str> = index
        .facts
        .volumes
        .iter()
        .filter(|volume| placement.is_ephemeral(volume))
        .map(|volume| handled(&volume).0)
        .collect();
    let (settings, mounted) = (LonghornSettings::of(index), mounted_claims(index));
    let mut disks = LonghornDisks::of(index, &settings);
    for (handle, pieces) in pieces.into_iter().filter(|(handle, _)| !ephemeral.contains(handle)) {
        let (volume, state) = (volumes.get(handle).copied(), states.get(handle).copied());
        let name =
            volume.and_then(|volume| placement.claim_of(volume)).or(placement.claim_bound_to(handle)).unwrap_or(handle);
        let layout = pieces.layout(placement, index);
        let rebuilds = settings.can_move(state, mounted.contains(name), layout.pieces > layout.keeps_with);
        placement.immovable.extend(is_strict_local(state).then_some(name));
        placement.unwritten.extend(pieces.were_never_written().then_some(name));
        if let Some(disks) = disks.as_mut().filter(|_| pieces.data_chunks.is_none() && !is_strict_local(state)) {
            let (healthy, others): (Vec<&Object>, Vec<&Object>) =
                pieces.objects.iter().partition(|piece| pieces.is_healthy(piece));
            disks.add_volume(
                name,
                state,
                &healthy,
                others.into_iter().filter(|replica| is_rebuilding(replica)).count(),
                rebuilds,
            );
        }
        let holders: BTreeSet<LocationId> = layout.domains.iter().flatten().copied().collect();
        if holders.len() == 1 && !rebuilds && settings.protects_last_replica {
            let nodes = holders.iter().flat_map(|location| &placement.locations[*location].nodes);
            placement.undrainable.extend(nodes.map(|node| (SYSTEM.name, *node)));
        }
        let layout = placement.layout(Layout { rebuilds, ..layout });
        placement.add(Stored {
            name: name.to_owned(),
            kind: DataKind::Volume,
            size: volume.and_then(|volume| volume.size.as_deref()),
            owner: found.owner(pieces.objects.first().map(|piece| piece.namespace.as_str())),
            layouts: vec![layout],
            peers: None,
        });
        if let Some(backup) = placement.backup(SYSTEM.name, state.and_then(|state| state.field("status.lastBackupAt")))
        {
            placement.add_backup(name, Backup { is_unreachable: settings.has_no_backup_target, ..backup });
        }
    }
    placement.longhorn_disks = disks;
}

fn pieces_by_volume<'f>(index: &Index<'f>) -> BTreeMap<&'f str, Pieces<'f>> {
    let by = |resource: &str, field: &str| {
        grouped(index.objects(resource).iter().filter_map(|object| Some((object.field(field)?, *object))))
    };
    let replicas = by(REPLICAS, "spec.volumeName").into_iter();
    let mut shards = by("shards.longhorn.io", "spec.shardGroupName");
    let sharded = index.objects("shardgroups.longhorn.io").iter().filter_map(|group| {
        let pieces = Pieces {
            objects: shards.remove(group.name.as_str())?,
            data_chunks: Some(group.number("spec.dataChunks")?),
        };
        Some((group.field("spec.volumeName")?, pieces))
    });
    replicas.map(|(volume, objects)| (volume, Pieces { objects, data_chunks: None })).chain(sharded).collect()
}

impl Pieces<'_> {
    fn is_healthy(&self, piece: &Object) -> bool {
        let works = match self.data_chunks {
            Some(_) => piece.field("status.state") == Some("normal"),
            None => {
                piece.field("spec.healthyAt").is_some()
                    && piece.field("spec.failedAt").is_none()
                    && piece.is_on("spec.active")
            }
        };
        works && !piece.is_deleting
    }

    /// A replica is first marked as healthy when its volume is first attached.
    fn were_never_written(&self) -> bool {
        let has_history = |piece: &&Object| piece.field("spec.healthyAt").or(piece.field("spec.failedAt")).is_some();
        self.data_chunks.is_none() && !self.objects.iter().any(has_history)
    }

    fn layout(&self, placement: &mut Placement<'_>, index: &Index<'_>) -> Layout {
        let (healthy, failed): (Vec<&Object>, Vec<&Object>) =
            self.objects.iter().partition(|piece| self.is_healthy(piece));
        let mut locations = |pieces: Vec<&Object>| -> Vec<_> {
            pieces
                .iter()
                .map(|piece| placement.location(index.nodes_named(piece.field("spec.nodeID").unwrap_or_default())))
                .collect()
        };
        let needed = self.data_chunks.unwrap_or(1);
        Layout {
            keeps_with: needed,
            serves_with: needed,
            failed: locations(failed),
            ..Layout::copies(locations(healthy))
        }
    }
}

fn is_rebuilding(replica: &Object) -> bool {
    let has = |path: &str| replica.field(path).is_some();
    has("spec.nodeID") && !has("spec.healthyAt") && !has("spec.failedAt") && !replica.is_deleting
}

fn mounted_claims(index: &Index<'_>) -> HashSet<String> {
    index.facts.pods.iter().filter(|pod| pod.node.is_some()).flat_map(Pod::claims).collect()
}
