//! Longhorn's disks, the room that each has left, and the replicas on them.
//!
//! The limits are those of `scheduler/replica_scheduler.go` in longhorn-manager.

use std::collections::HashMap;

use super::settings::{LonghornSettings, own_choice};
use crate::kubernetes::facts::Object;
use crate::kubernetes::{Index, NodeId};

const NODES: &str = "nodes.longhorn.io";

/// Positions in the lists of [`LonghornDisks`].
pub(super) type DiskId = usize;
pub(super) type ReplicaId = usize;

/// A disk has to have room in both senses.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Bytes {
    /// The sizes of volumes, however little is written to them.
    pub scheduled: i64,
    pub actual: i64,
}

#[derive(Clone)]
pub(super) struct Disk<'f> {
    pub node: NodeId,
    pub zone: Option<&'f str>,
    pub node_tags: Vec<&'f str>,
    pub tags: Vec<&'f str>,
    pub is_block: bool,
    /// Whether it and its node are ready and open to new replicas.
    pub is_open: bool,
    pub is_evicting: bool,
    pub room: Bytes,
    /// Without Longhorn's replicas, but with whatever else is on it.
    pub room_when_empty: Bytes,
}

pub(super) struct ReplicatedVolume<'f> {
    pub name: &'f str,
    pub bytes: Bytes,
    pub node_selector: Vec<&'f str>,
    pub disk_selector: Vec<&'f str>,
    pub needs_block_disk: bool,
    pub shares_nodes: bool,
    pub shares_zones: bool,
    /// Whether a drained roll gets it onto new nodes. An eviction moves the others too.
    pub rebuilds: bool,
    /// How many replicas have their place already, and are still being filled.
    pub rebuilding: usize,
    /// The healthy ones.
    pub replicas: Vec<ReplicaId>,
}

pub(super) struct Replica {
    pub volume: usize,
    pub disk: DiskId,
}

pub(in crate::simulate::storage) struct LonghornDisks<'f> {
    pub(super) disks: Vec<Disk<'f>>,
    pub(super) volumes: Vec<ReplicatedVolume<'f>>,
    pub(super) replicas: Vec<Replica>,
    pub(super) disks_by_node: HashMap<NodeId, Vec<DiskId>>,
    pub(super) replicas_by_node: HashMap<NodeId, Vec<ReplicaId>>,
    pub(super) settings: LonghornSettings<'f>,
    index: &'f Index<'f>,
    /// The disk and the size of each replica, by its name.
    listed_replicas: HashMap<&'f str, (DiskId, i64)>,
}

impl<'f> LonghornDisks<'f> {
    /// None if the evidence lacks Longhorn's nodes.
    pub(super) fn of(index: &'f Index<'f>, settings: &LonghornSettings<'f>) -> Option<LonghornDisks<'f>> {
        let (disks, volumes, replicas, disks_by_node, replicas_by_node, listed_replicas) = Default::default();
        let settings = *settings;
        let mut all = LonghornDisks {
            disks,
            volumes,
            replicas,
            disks_by_node,
            replicas_by_node,
            settings,
            index,
            listed_replicas,
        };
        for object in index.objects(NODES) {
            let Some(node) = index.nodes_named(&object.name).first() else { continue };
            let names = object.under("status.diskStatus").filter_map(|(path, _)| path.strip_suffix(".storageMaximum"));
            names.for_each(|name| all.add_disk(object, *node, name));
        }
        (!all.disks.is_empty()).then_some(all)
    }

    fn add_disk(&mut self, object: &'f Object, node: NodeId, name: &str) {
        let (id, spec, status) = (self.disks.len(), format!("spec.disks.{name}"), format!("status.diskStatus.{name}"));
        let bytes = |part: &str, field: &str| bytes(object.field(&format!("{part}.{field}"))).unwrap_or(0);
        let maximum = bytes(&status, "storageMaximum");
        let limit = percent(maximum.saturating_sub(bytes(&spec, "storageReserved")), self.settings.over_provisioning);
        let kept_free = percent(maximum, self.settings.minimal_available);
        let room = Bytes {
            scheduled: limit.saturating_sub(bytes(&status, "storageScheduled")),
            actual: bytes(&status, "storageAvailable").saturating_sub(kept_free),
        };
        let is_evicting = object.is_on("spec.evictionRequested") || object.is_on(&format!("{spec}.evictionRequested"));
        let is_allowed = object.is_on("spec.allowScheduling") && object.is_on(&format!("{spec}.allowScheduling"));
        let is_ready = !has_failed(object, "status.conditions") && !has_failed(object, &format!("{status}.conditions"));
        self.disks.push(Disk {
            node,
            zone: self.index.node(node).zone(),
            node_tags: list(Some(object), "spec.tags"),
            tags: list(Some(object), &format!("{spec}.tags")),
            is_block: object.field(&format!("{spec}.diskType")) == Some("block"),
            is_open: is_allowed && is_ready && !is_evicting && !object.is_deleting,
            is_evicting,
            room,
            room_when_empty: Bytes { scheduled: limit, ..room },
        });
        self.disks_by_node.entry(node).or_default().push(id);
        let scheduled = format!("{status}.scheduledReplica");
        self.listed_replicas
            .extend(object.under(&scheduled).map(|(replica, size)| (replica, (id, size.parse().unwrap_or(0)))));
    }

    /// `state` is its Volume object. Without that, nothing is taken to be written to it.
    pub(super) fn add_volume(
        &mut self,
        name: &'f str,
        state: Option<&'f Object>,
        healthy: &[&'f Object],
        rebuilding: usize,
        rebuilds: bool,
    ) {
        let field = |path: &str| state.and_then(|state| state.field(path));
        let places: Vec<(DiskId, i64)> = healthy.iter().filter_map(|replica| self.place_of(replica)).collect();
        let scheduled = bytes(field("spec.size")).or(places.iter().map(|(_, size)| *size).max()).unwrap_or(0);
        let actual = bytes(field("status.actualSize")).unwrap_or(0);
        let first = self.replicas.len();
        for (id, _) in places {
            let disk = &mut self.disks[id];
            disk.room_when_empty.actual = disk.room_when_empty.actual.saturating_add(actual);
            self.replicas_by_node.entry(disk.node).or_default().push(self.replicas.len());
            self.replicas.push(Replica { volume: self.volumes.len(), disk: id });
        }
        let overridden = |path: &str, setting: bool| own_choice(field(path)).unwrap_or(setting);
        self.volumes.push(ReplicatedVolume {
            name,
            bytes: Bytes { scheduled, actual },
            node_selector: list(state, "spec.nodeSelector"),
            disk_selector: list(state, "spec.diskSelector"),
            needs_block_disk: field("spec.dataEngine") == Some("v2"),
            shares_nodes: overridden("spec.replicaSoftAntiAffinity", self.settings.shares_nodes),
            shares_zones: overridden("spec.replicaZoneSoftAntiAffinity", self.settings.shares_zones),
            rebuilds,
            rebuilding,
            replicas: (first..self.replicas.len()).collect(),
        });
    }

    /// A replica that no disk lists yet counts on the first disk of its node.
    fn place_of(&self, replica: &Object) -> Option<(DiskId, i64)> {
        self.listed_replicas.get(replica.name.as_str()).copied().or_else(|| {
            let node = self.index.nodes_named(replica.field("spec.nodeID")?).first()?;
            Some((*self.disks_by_node.get(node)?.first()?, 0))
        })
    }
}

fn bytes(text: Option<&str>) -> Option<i64> {
    text?.parse().ok()
}

fn percent(bytes: i64, percent: i64) -> i64 {
    (bytes as f64 * percent as f64 / 100.0) as i64
}

fn list<'f>(object: Option<&'f Object>, path: &str) -> Vec<&'f str> {
    object.into_iter().flat_map(|object| object.under(path)).map(|(_, item)| item).collect()
}

/// Whether one of these conditions says that it is not ready or not schedulable.
fn has_failed(object: &Object, conditions: &str) -> bool {
    let deciding = object.under(conditions).filter(|(_, kind)| ["Ready", "Schedulable"].contains(kind));
    let mut entries = deciding.filter_map(|(path, _)| path.strip_suffix(".type"));
    entries.any(|entry| object.field(&format!("{conditions}.{entry}.status")) != Some("True"))
}
