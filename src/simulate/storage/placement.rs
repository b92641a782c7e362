//! All that is stored on nodes, whatever the plan.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::Timestamp;

use super::backups::Backup;
use super::layout::{Layout, LocationId, OFF_NODE};
use super::longhorn::{LonghornDisks, UnplacedReplica};
use crate::disruption::Disruption;
use crate::kubernetes::facts::Volume;
use crate::kubernetes::{Index, NodeId};

/// Positions in [`Placement::layouts`] and [`Placement::stored`].
pub(super) type LayoutId = usize;
pub(super) type StoredId = usize;

/// The storage system or application that keeps something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct StorageOwner<'f> {
    pub name: &'f str,
    /// Where it runs, if its objects show that.
    pub namespace: Option<&'f str>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DataKind {
    Volume,
    /// A local volume that nothing has claimed yet.
    SpareVolume,
    /// What no claim stands for: a quorum, a bucket store, a Ceph pool.
    Service,
}

pub(super) struct Stored<'f> {
    /// A volume's claim as `namespace/name`, or its own name if it has none.
    pub name: String,
    pub kind: DataKind,
    pub size: Option<&'f str>,
    pub owner: StorageOwner<'f>,
    /// It needs all of these.
    pub layouts: Vec<LayoutId>,
    pub peers: Option<Peers<'f>>,
}

/// The other members of an application, which may hold the same data.
pub(super) struct Peers<'f> {
    pub application: &'f str,
    /// What each keeps on nodes. A member with nothing there outlasts any pool.
    pub members: Vec<Vec<StoredId>>,
    /// Whether one of them is known to have all of it.
    pub have_all: bool,
}

/// An object that keeps a system's data on a node, such as an OSD's Deployment.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DataHolder<'f> {
    pub owner: StorageOwner<'f>,
    pub kind: &'static str,
    pub name: &'f str,
}

/// Where one copy is: on one of these nodes. There are none if the evidence does not list its node.
#[derive(Default)]
pub(super) struct CopyLocation {
    pub nodes: Vec<NodeId>,
    /// The layouts that have a copy here, whether healthy or failed.
    pub layouts: Vec<LayoutId>,
}

/// What would have to be known to rule data out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unlocated<'f> {
    /// The evidence lacks the kind that says where the system's data is.
    KindMissing {
        system: &'f str,
        kind: &'f str,
    },
    Forbidden {
        system: &'f str,
        kind: &'f str,
    },
    EntriesMissing {
        system: &'f str,
        kind: &'f str,
    },
    NotRecorded {
        system: &'f str,
    },
    Unpinned {
        system: &'f str,
    },
    Unhealthy {
        system: &'f str,
    },
    /// The node's drives are the cloud's, and another node may take them over.
    CloudDrives {
        system: &'f str,
    },
    UnknownDriver(&'f str),
}

impl<'f> Unlocated<'f> {
    pub fn system(self) -> Option<&'f str> {
        match self {
            Unlocated::KindMissing { system, .. }
            | Unlocated::Forbidden { system, .. }
            | Unlocated::EntriesMissing { system, .. }
            | Unlocated::NotRecorded { system }
            | Unlocated::Unpinned { system }
            | Unlocated::Unhealthy { system }
            | Unlocated::CloudDrives { system } => Some(system),
            Unlocated::UnknownDriver(_) => None,
        }
    }
}

pub struct Placement<'f> {
    pub(super) now: Timestamp,
    pub(super) stored: Vec<Stored<'f>>,
    /// Each with what is stored in it.
    pub(super) layouts: Vec<(Layout, Vec<StoredId>)>,
    pub(super) locations: Vec<CopyLocation>,
    pub(super) locations_of_node: HashMap<NodeId, Vec<LocationId>>,
    pub(super) holders: HashMap<NodeId, Vec<DataHolder<'f>>>,
    /// Doubts about every node, and about one.
    pub(super) unlocated: BTreeSet<Unlocated<'f>>,
    pub(super) unlocated_on: HashMap<NodeId, Unlocated<'f>>,
    /// The newest of each volume, by the name that reports give the volume.
    pub(super) backups: HashMap<String, Backup<'f>>,
    pub(super) down: HashSet<NodeId>,
    /// The nodes that a system keeps from being drained, since they hold a last copy.
    pub(super) undrainable: HashSet<(&'f str, NodeId)>,
    /// For each system that has volumes in unknown places, the nodes that they must be on.
    pub(super) possible_holders: Vec<(&'f str, Vec<NodeId>)>,
    /// The volumes that their system's usual procedure does not move.
    pub(super) immovable: HashSet<&'f str>,
    /// The volumes that have no healthy copy only because nothing has used them yet.
    pub(super) unwritten: HashSet<&'f str>,
    pub(super) longhorn_disks: Option<LonghornDisks<'f>>,
    location_ids: HashMap<Vec<NodeId>, LocationId>,
    volume_ids: HashMap<String, StoredId>,
    claims_by_volume: HashMap<&'f str, &'f str>,
    ephemeral_claims: HashSet<String>,
}

impl<'f> Placement<'f> {
    pub(super) fn new(index: &Index<'f>, now: Timestamp) -> Placement<'f> {
        let claims = index.facts.claims.iter().map(|claim| (claim.volume.as_str(), claim.name.as_str()));
        let ephemeral = index.facts.pods.iter().flat_map(|pod| {
            let claims = pod.workload.iter().flat_map(|workload| &workload.ephemeral_claims);
            claims.map(|claim| format!("{}/{claim}", pod.namespace))
        });
        Placement {
            now,
            stored: Vec::new(),
            layouts: Vec::new(),
            locations: (0..=OFF_NODE).map(|_| CopyLocation::default()).collect(),
            locations_of_node: HashMap::new(),
            holders: HashMap::new(),
            unlocated: BTreeSet::new(),
            unlocated_on: HashMap::new(),
            backups: HashMap::new(),
            down: (0..index.facts.nodes.len()).filter(|node| index.node(*node).is_down()).collect(),
            undrainable: HashSet::new(),
            possible_holders: Vec::new(),
            immovable: HashSet::new(),
            unwritten: HashSet::new(),
            longhorn_disks: None,
            location_ids: HashMap::new(),
            volume_ids: HashMap::new(),
            claims_by_volume: claims.collect(),
            ephemeral_claims: ephemeral.collect(),
        }
    }

    pub fn claim_of(&self, volume: &'f Volume) -> Option<&'f str> {
        volume.claim.as_deref().or_else(|| self.claim_bound_to(&volume.name))
    }

    pub(super) fn claim_bound_to(&self, volume: &str) -> Option<&'f str> {
        self.claims_by_volume.get(volume).copied()
    }

    pub fn name_of(&self, volume: &'f Volume) -> &'f str {
        self.claim_of(volume).unwrap_or(&volume.name)
    }

    /// Whether it goes with its pod anyway.
    pub fn is_ephemeral(&self, volume: &'f Volume) -> bool {
        self.claim_of(volume).is_some_and(|claim| self.ephemeral_claims.contains(claim))
    }

    pub fn refuses_drain(&self, system: &'f str, node: NodeId) -> bool {
        self.undrainable.contains(&(system, node))
    }

    /// The replicas that the disruption would have to move, and that have nowhere to go.
    pub fn unplaced_in(&self, disruption: &Disruption) -> Vec<UnplacedReplica<'f>> {
        self.longhorn_disks.iter().flat_map(|disks| disks.unplaced_in(disruption)).collect()
    }

    pub fn unplaced_now(&self) -> Vec<UnplacedReplica<'f>> {
        self.longhorn_disks.iter().flat_map(LonghornDisks::unplaced_now).collect()
    }

    pub fn all_unlocated(&self) -> BTreeSet<Unlocated<'f>> {
        self.unlocated.iter().chain(self.unlocated_on.values()).copied().collect()
    }

    /// Whether the evidence leaves it open where the system's data is, or whether it is sound.
    pub fn is_in_doubt(&self, system: &str) -> bool {
        self.unlocated.iter().any(|doubt| doubt.system() == Some(system))
    }

    /// The storage systems that have objects in the namespace.
    pub fn owners_in(&self, namespace: &str) -> BTreeSet<&'f str> {
        let owners = self.stored.iter().map(|stored| stored.owner);
        owners.filter(|owner| owner.namespace == Some(namespace)).map(|owner| owner.name).collect()
    }

    pub(super) fn location(&mut self, nodes: &[NodeId]) -> LocationId {
        if let Some(known) = self.location_ids.get(nodes) {
            return *known;
        }
        let location = self.locations.len();
        self.locations.push(CopyLocation { nodes: nodes.to_vec(), layouts: Vec::new() });
        self.location_ids.insert(nodes.to_vec(), location);
        nodes.iter().for_each(|node| self.locations_of_node.entry(*node).or_default().push(location));
        location
    }

    pub(super) fn stored_claim(&self, claim: &str) -> Option<StoredId> {
        self.volume_ids.get(claim).copied()
    }

    /// Where a claim's data is, for a system that keeps its own copies on claims.
    pub(super) fn locations_of_claim(&mut self, claim: &str, index: &Index<'f>) -> Vec<LocationId> {
        match self.stored_claim(claim) {
            Some(stored) => {
                let layouts = self.stored[stored].layouts.iter().map(|layout| &self.layouts[*layout].0);
                layouts.flat_map(|layout| layout.domains.concat()).collect()
            }
            None if index.volumes_of(claim).is_empty() => vec![self.location(&[])],
            None => vec![OFF_NODE],
        }
    }

    pub(super) fn layout(&mut self, layout: Layout) -> LayoutId {
        let id = self.layouts.len();
        layout
            .domains
            .iter()
            .flatten()
            .chain(&layout.failed)
            .for_each(|location| self.locations[*location].layouts.push(id));
        self.layouts.push((layout, Vec::new()));
        id
    }

    pub(super) fn hold(&mut self, locations: &[LocationId], holder: DataHolder<'f>) {
        for node in locations.iter().flat_map(|location| &self.locations[*location].nodes) {
            self.holders.entry(*node).or_default().push(holder.clone());
        }
    }

    pub(super) fn add_volume(&mut self, volume: &'f Volume, owner: StorageOwner<'f>, layouts: Vec<LayoutId>) {
        let (name, size) = (self.name_of(volume).to_owned(), volume.size.as_deref());
        self.add(Stored { name, kind: DataKind::Volume, size, owner, layouts, peers: None });
    }

    pub(super) fn add_service(&mut self, name: String, owner: StorageOwner<'f>, layouts: Vec<LayoutId>) {
        self.add(Stored { name, kind: DataKind::Service, size: None, owner, layouts, peers: None });
    }

    pub(super) fn add(&mut self, stored: Stored<'f>) {
        let id = self.stored.len();
        stored.layouts.iter().for_each(|layout| self.layouts[*layout].1.push(id));
        self.volume_ids.insert(stored.name.clone(), id);
        self.stored.push(stored);
    }
}
