//! Whether the replicas that have to leave a node have somewhere to go.
//!
//! A new node has the disks and tags of the one that it follows, and a replica tries the successor of its own disk
//! first. Otherwise the largest go first, each onto the first disk that takes it.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::disks::{Bytes, Disk, DiskId, LonghornDisks, ReplicaId, ReplicatedVolume};
use crate::disruption::{Certainty, Disruption, GroupScope, NodeAction, NodeGroup, Zones};
use crate::kubernetes::NodeId;

/// More new nodes than this change no answer.
const MOST_NEW_NODES: u64 = 1000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UnplacedReplica<'f> {
    pub volume: &'f str,
    /// The node that it has to leave.
    pub node: NodeId,
    pub obstacle: Obstacle,
    /// Whether Longhorn keeps the node from being drained until the replica has moved.
    pub blocks_drain: bool,
}

/// Why a disk does not take a replica, from the furthest from fitting to the nearest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Obstacle {
    NoOpenDisk,
    Tags,
    NodeHasReplica,
    ZoneHasReplica,
    Space,
}

/// What is known of a new node's disks.
#[derive(Clone, Copy)]
enum NewDisks {
    Like(NodeId),
    Unknown,
}

/// The changes to today's disks, so that a small disruption costs little.
struct Moves<'d, 'f> {
    today: &'d LonghornDisks<'f>,
    /// Their ids follow those of today's.
    new_disks: Vec<Disk<'f>>,
    new_nodes: usize,
    /// A node of which nothing is known takes one replica of any volume.
    unknown_nodes: usize,
    closed: HashSet<NodeId>,
    room: HashMap<DiskId, Bytes>,
    moved: HashMap<ReplicaId, Place>,
    /// The replicas that each node has gained, which move again if it is rolled.
    arrived: HashMap<NodeId, Vec<ReplicaId>>,
    unplaced: Vec<(ReplicaId, UnplacedReplica<'f>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Disk(DiskId),
    UnknownNode,
    Nowhere,
}

impl<'f> LonghornDisks<'f> {
    /// In a roll that waits for its drains, and in the eviction that has to precede the deletion of a group.
    pub fn unplaced_in(&self, disruption: &Disruption) -> Vec<UnplacedReplica<'f>> {
        let groups = disruption.groups.iter().filter(|group| group.scope == GroupScope::InCluster);
        let steps = groups.flat_map(|group| group.steps.iter().map(move |step| (group, step)));
        let (mut moves, mut deleted, mut rolls) = (Moves::new(self), Vec::new(), Vec::new());
        for (group, step) in steps.filter(|(_, step)| step.certainty != Certainty::Possible) {
            match &step.action {
                NodeAction::Add { count, zones } if group.template.is_some() => {
                    let disks = NewDisks::of(group, group.nodes.first().copied(), zones);
                    (0..*count.min(&MOST_NEW_NODES)).for_each(|_| moves.add_node(disks));
                }
                NodeAction::Remove { among, .. } if group.loses_every_node() => {
                    moves.closed.extend(among);
                    // The data of a pool that is replaced goes to a second pool, which brings its own room.
                    deleted.extend(among.iter().filter(|_| group.nodes_added() == Some(0)));
                }
                NodeAction::Replace { nodes, zones, eviction, surges } if eviction.waits() => {
                    rolls.extend(nodes.iter().map(|node| (*node, NewDisks::of(group, Some(*node), zones), *surges)));
                }
                _ => {}
            }
        }
        moves.evict(deleted.iter().flat_map(|node| self.replicas_on(*node)));
        rolls.sort_by_cached_key(|(node, ..)| Reverse(self.scheduled_on(*node)));
        rolls.into_iter().for_each(|(node, disks, surges)| moves.roll(node, disks, surges));
        moves.into_unplaced()
    }

    /// In the evictions that somebody has asked for already.
    pub fn unplaced_now(&self) -> Vec<UnplacedReplica<'f>> {
        let mut moves = Moves::new(self);
        moves.evict((0..self.replicas.len()).filter(|replica| self.disks[self.replicas[*replica].disk].is_evicting));
        moves.into_unplaced()
    }

    fn replicas_on(&self, node: NodeId) -> impl Iterator<Item = ReplicaId> {
        self.replicas_by_node.get(&node).into_iter().flatten().copied()
    }

    fn volume_of(&self, replica: ReplicaId) -> &ReplicatedVolume<'f> {
        &self.volumes[self.replicas[replica].volume]
    }

    fn scheduled_on(&self, node: NodeId) -> i64 {
        self.replicas_on(node).map(|replica| self.volume_of(replica).bytes.scheduled).fold(0, i64::saturating_add)
    }

    fn largest_first(&self, replicas: impl Iterator<Item = ReplicaId>) -> Vec<ReplicaId> {
        let mut replicas: Vec<ReplicaId> = replicas.collect();
        replicas.sort_by_key(|replica| Reverse(self.volume_of(*replica).bytes));
        replicas
    }
}

impl NewDisks {
    fn of(group: &NodeGroup, model: Option<NodeId>, zones: &Zones) -> NewDisks {
        let are_alike = group.template.as_ref().is_some_and(|template| !template.may_have_other_disks);
        model.filter(|_| are_alike && *zones == Zones::Unchanged).map_or(NewDisks::Unknown, NewDisks::Like)
    }
}

impl<'d, 'f> Moves<'d, 'f> {
    fn new(today: &'d LonghornDisks<'f>) -> Moves<'d, 'f> {
        let (new_disks, closed, room, moved, arrived, unplaced) = Default::default();
        Moves { today, new_disks, new_nodes: 0, unknown_nodes: 0, closed, room, moved, arrived, unplaced }
    }

    fn into_unplaced(self) -> Vec<UnplacedReplica<'f>> {
        self.unplaced.into_iter().map(|(_, unplaced)| unplaced).collect()
    }

    fn add_node(&mut self, disks: NewDisks) {
        let NewDisks::Like(model) = disks else { return self.unknown_nodes += 1 };
        self.new_nodes += 1;
        // Counted down, so that it is the id of no present node.
        let node = NodeId::MAX - self.new_nodes;
        let models = self.today.disks_by_node.get(&model).into_iter().flatten().map(|disk| &self.today.disks[*disk]);
        self.new_disks.extend(models.map(|disk| Disk {
            node,
            is_open: true,
            is_evicting: false,
            room: disk.room_when_empty,
            ..disk.clone()
        }));
    }

    /// A replica whose successor is being rebuilt has its place already.
    fn evict(&mut self, replicas: impl Iterator<Item = ReplicaId>) {
        let today = self.today;
        let mut replicas = today.largest_first(replicas);
        let mut seen: HashMap<usize, usize> = HashMap::new();
        replicas.retain(|replica| {
            let count = seen.entry(today.replicas[*replica].volume).or_default();
            *count += 1;
            *count > today.volume_of(*replica).rebuilding
        });
        let departures = Vec::from_iter(replicas.into_iter().map(|replica| self.depart(replica)));
        departures.into_iter().for_each(|departure| self.move_or_record(departure, None));
    }

    fn roll(&mut self, node: NodeId, disks: NewDisks, surges: bool) {
        let (today, first_new) = (self.today, self.disk_count());
        let arrived = self.arrived.remove(&node).unwrap_or_default();
        let here = today.replicas_on(node).filter(|replica| !self.moved.contains_key(replica)).chain(arrived);
        let here = today.largest_first(here.filter(|replica| today.volume_of(*replica).rebuilds));
        self.closed.insert(node);
        let mut departures = Vec::from_iter(here.into_iter().map(|replica| self.depart(replica)));
        if surges {
            self.add_node(disks);
        }
        // Once one replica of a volume has moved, its others are no longer the last.
        departures.retain(|departure| {
            let holds_up_drain = self.holds_up_drain(departure.replica);
            if holds_up_drain {
                self.move_or_record(Departure { blocks_drain: true, ..*departure }, Some(first_new));
            }
            !holds_up_drain
        });
        if !surges {
            self.add_node(disks);
        }
        let earlier = std::mem::take(&mut self.unplaced);
        departures.into_iter().for_each(|departure| self.move_or_record(departure, Some(first_new)));
        for (replica, unplaced) in earlier {
            if unplaced.blocks_drain || self.place(replica, first_new..self.disk_count()).is_err() {
                self.unplaced.push((replica, unplaced));
            }
        }
    }

    fn depart(&mut self, replica: ReplicaId) -> Departure {
        let disk = match self.moved.insert(replica, Place::Nowhere) {
            Some(Place::Disk(disk)) => disk,
            _ => self.today.replicas[replica].disk,
        };
        Departure { replica, disk, blocks_drain: false }
    }

    fn holds_up_drain(&self, replica: ReplicaId) -> bool {
        let settings = &self.today.settings;
        let is_last = || self.places_of_siblings(replica).all(|place| place == Place::Nowhere);
        settings.evicts_every_replica || settings.protects_last_replica && is_last()
    }

    /// `first_new` is the first disk of the node that follows the replica's own, if one does.
    fn move_or_record(&mut self, Departure { replica, disk, blocks_drain }: Departure, first_new: Option<DiskId>) {
        let node = self.disk(disk).node;
        let position = self.today.disks_by_node.get(&node).and_then(|disks| disks.iter().position(|own| *own == disk));
        let successor =
            first_new.zip(position).map(|(first, position)| first + position).filter(|id| *id < self.disk_count());
        let Err(obstacle) = self.place(replica, successor.into_iter().chain((0..self.disk_count()).rev())) else {
            return;
        };
        let volume = self.today.volume_of(replica).name;
        self.unplaced.push((replica, UnplacedReplica { volume, node, obstacle, blocks_drain }));
    }

    fn place(&mut self, replica: ReplicaId, disks: impl Iterator<Item = DiskId>) -> Result<(), Obstacle> {
        let volume = self.today.volume_of(replica);
        let siblings: Vec<Place> = self.places_of_siblings(replica).collect();
        let on_unknown_nodes = siblings.iter().filter(|place| **place == Place::UnknownNode).count();
        if on_unknown_nodes < self.unknown_nodes || volume.shares_nodes && self.unknown_nodes > 0 {
            self.moved.insert(replica, Place::UnknownNode);
            return Ok(());
        }
        let mut nearest = Obstacle::NoOpenDisk;
        for id in disks {
            let Some(obstacle) = self.obstacle(volume, id, &siblings) else {
                self.room.insert(id, self.room_on(id).less(volume.bytes));
                self.moved.insert(replica, Place::Disk(id));
                self.arrived.entry(self.disk(id).node).or_default().push(replica);
                return Ok(());
            };
            nearest = nearest.max(obstacle);
        }
        Err(nearest)
    }

    fn obstacle(&self, volume: &ReplicatedVolume<'_>, id: DiskId, siblings: &[Place]) -> Option<Obstacle> {
        let (disk, settings) = (self.disk(id), &self.today.settings);
        let used = || {
            siblings.iter().filter_map(|place| if let Place::Disk(id) = place { Some(self.disk(*id)) } else { None })
        };
        let has_tags = selects(&volume.node_selector, &disk.node_tags, settings.allows_any_node)
            && selects(&volume.disk_selector, &disk.tags, settings.allows_any_disk);
        // Longhorn closes a full disk itself, and that it is full is the better reason.
        let is_full = !self.room_on(id).holds(Bytes::default());
        Some(match () {
            _ if self.closed.contains(&disk.node) || disk.is_evicting || !disk.is_open && !is_full => {
                Obstacle::NoOpenDisk
            }
            _ if !has_tags || disk.is_block != volume.needs_block_disk => Obstacle::Tags,
            _ if !volume.shares_nodes && used().any(|other| other.node == disk.node) => Obstacle::NodeHasReplica,
            _ if !volume.shares_zones && used().any(|other| other.zone == disk.zone) => Obstacle::ZoneHasReplica,
            _ if !self.room_on(id).holds(volume.bytes) => Obstacle::Space,
            _ => return None,
        })
    }

    fn places_of_siblings(&self, replica: ReplicaId) -> impl Iterator<Item = Place> {
        let siblings = self.today.volume_of(replica).replicas.iter().filter(move |other| **other != replica);
        siblings.map(|other| self.moved.get(other).copied().unwrap_or(Place::Disk(self.today.replicas[*other].disk)))
    }

    fn disk_count(&self) -> usize {
        self.today.disks.len() + self.new_disks.len()
    }

    fn disk(&self, id: DiskId) -> &Disk<'f> {
        self.today.disks.get(id).unwrap_or_else(|| &self.new_disks[id - self.today.disks.len()])
    }

    fn room_on(&self, id: DiskId) -> Bytes {
        self.room.get(&id).copied().unwrap_or(self.disk(id).room)
    }
}

/// A replica that has to leave its disk.
#[derive(Clone, Copy)]
struct Departure {
    replica: ReplicaId,
    disk: DiskId,
    blocks_drain: bool,
}

impl Bytes {
    fn holds(self, replica: Bytes) -> bool {
        replica.scheduled <= self.scheduled && replica.actual < self.actual
    }

    fn less(self, replica: Bytes) -> Bytes {
        Bytes {
            scheduled: self.scheduled.saturating_sub(replica.scheduled),
            actual: self.actual.saturating_sub(replica.actual),
        }
    }
}

fn selects(selector: &[&str], tags: &[&str], allows_any: bool) -> bool {
    selector.iter().all(|tag| tags.contains(tag)) && (allows_any || !selector.is_empty() || tags.is_empty())
}
