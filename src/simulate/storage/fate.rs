//! What a disruption leaves of all that is stored.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::backups::Backup;
use super::layout::{LocationId, OFF_NODE, Remains, Threats, VolumeFate};
use super::placement::{DataHolder, DataKind, LayoutId, Peers, Placement, StorageOwner, Stored, StoredId, Unlocated};
use crate::kubernetes::{Index, NodeId};
use crate::simulate::node_risk::{NodeRisk, NodesAtRisk, Risk};

#[derive(Clone, Debug)]
pub struct VolumeOutcome<'f> {
    pub name: &'f str,
    pub kind: DataKind,
    pub size: Option<&'f str>,
    pub owner: StorageOwner<'f>,
    /// The application that keeps copies of its own of the data.
    pub application: Option<&'f str>,
    pub copies_now: u64,
    /// At worst, where the service chooses the nodes.
    pub copies_after: u64,
    /// Whether one of those may be on a node that is down already.
    pub counts_on_down_node: bool,
    /// More than one where the copies are erasure-coded chunks.
    pub copies_needed: u64,
    pub fate: VolumeFate,
    pub backup: Option<Backup<'f>>,
}

/// Where all copies are, with what threatens each of those locations.
pub struct StorageOutcome<'f> {
    placement: &'f Placement<'f>,
    threats: Threats,
    /// Of the threatened layouts. Thousands of volumes may share one.
    remains: HashMap<LayoutId, Remains>,
    /// The systems with volumes in unknown places, all of whose nodes go.
    emptied_systems: Vec<&'f (&'f str, Vec<NodeId>)>,
}

impl<'f> Placement<'f> {
    pub(in crate::simulate) fn under(&'f self, at_risk: &NodesAtRisk) -> StorageOutcome<'f> {
        // It is not known which of a location's nodes holds the copy, so a risk that they do not share is only possible.
        let risk_of = |location: LocationId| {
            let risks: Vec<Option<&NodeRisk>> =
                self.locations[location].nodes.iter().map(|node| at_risk.disks.get(node)).collect();
            let shared =
                risks[0].filter(|first| risks.iter().all(|other| other.is_some_and(|other| other.risk == first.risk)));
            let is_in_turn = risks.iter().all(|risk| risk.is_some_and(|risk| risk.is_in_turn));
            (location, NodeRisk { risk: shared.map_or(Risk::Possible, |shared| shared.risk), is_in_turn })
        };
        let is_down =
            |location: &LocationId| self.locations[*location].nodes.iter().all(|node| self.down.contains(node));
        let threats = Threats {
            disks: self.locations_on(at_risk.disks.keys()).into_iter().map(risk_of).collect(),
            disconnected: self.locations_on(&at_risk.disconnected),
            down: self.locations_on(&self.down).into_iter().filter(is_down).collect(),
        };
        let goes = |node: &NodeId| at_risk.disks.get(node).is_some_and(|own| !matches!(own.risk, Risk::Chosen { .. }));
        let emptied_systems = self.possible_holders.iter().filter(|(_, nodes)| nodes.iter().all(goes)).collect();
        let mut storage = StorageOutcome { placement: self, threats, remains: HashMap::new(), emptied_systems };
        let threatened = self.layouts_on(at_risk.disks.keys().chain(&at_risk.disconnected));
        storage.remains = threatened.into_iter().map(|layout| (layout, storage.of_layout(layout))).collect();
        storage
    }

    /// What is lost or out of service with the nodes that are down or gone already.
    pub(in crate::simulate) fn broken_now(&'f self, index: &Index<'f>) -> Vec<VolumeOutcome<'f>> {
        let storage = self.under(&NodesAtRisk { disconnected: self.down.clone(), ..NodesAtRisk::default() });
        let released = index.facts.volumes.iter().filter(|volume| volume.is_released);
        let released: HashSet<&str> = released.map(|volume| self.name_of(volume)).collect();
        let is_in_use = |stored: &&Stored<'f>| {
            !released.contains(stored.name.as_str()) && !self.unwritten.contains(stored.name.as_str())
        };
        let broken = |stored: &'f Stored<'f>| {
            let outcome = storage.outcome(stored);
            let fate = match outcome.fate {
                // A service with no member is one that the cluster does not run.
                VolumeFate::NoHealthyCopy if stored.kind == DataKind::Service => return None,
                VolumeFate::NoHealthyCopy if stored.peers.is_some() => VolumeFate::OutOfService,
                VolumeFate::NoHealthyCopy if self.has_remains(stored) || index.has_unlisted_nodes => {
                    VolumeFate::MayBeLost
                }
                VolumeFate::NoHealthyCopy => VolumeFate::Lost,
                fate => fate,
            };
            (fate >= VolumeFate::MayBeOutOfService).then_some(VolumeOutcome { fate, ..outcome })
        };
        self.stored.iter().filter(is_in_use).filter_map(broken).collect()
    }

    /// Whether a copy that has failed is on a node that is still there, where it may be salvaged.
    fn has_remains(&self, stored: &Stored<'f>) -> bool {
        let mut failed = stored.layouts.iter().flat_map(|layout| &self.layouts[*layout].0.failed);
        failed.any(|location| !self.locations[*location].nodes.is_empty())
    }

    fn locations_on<'n>(&self, nodes: impl IntoIterator<Item = &'n NodeId>) -> BTreeSet<LocationId> {
        nodes.into_iter().filter_map(|node| self.locations_of_node.get(node)).flatten().copied().collect()
    }

    fn layouts_on<'n>(&self, nodes: impl IntoIterator<Item = &'n NodeId>) -> BTreeSet<LayoutId> {
        self.locations_on(nodes).into_iter().flat_map(|location| &self.locations[location].layouts).copied().collect()
    }

    /// None for a volume that is not on nodes.
    pub fn copies_of(&self, name: &str) -> Option<u64> {
        let layouts = self.stored[self.stored_claim(name)?].layouts.iter().map(|layout| &self.layouts[*layout].0);
        layouts.map(|layout| layout.pieces.min(layout.domains.len() as u64)).min()
    }
}

impl<'f> StorageOutcome<'f> {
    pub fn unlocated_on(&self, nodes: &[NodeId]) -> BTreeSet<Unlocated<'f>> {
        let local = nodes.iter().filter_map(|node| self.placement.unlocated_on.get(node));
        self.placement.unlocated.iter().chain(local).copied().collect()
    }

    /// The systems that lose some of these nodes, and all others that could hold their data.
    pub fn emptied_systems_on(&self, nodes: &[NodeId]) -> Vec<&'f str> {
        let has_any = |holders: &[NodeId]| nodes.iter().any(|node| holders.binary_search(node).is_ok());
        self.emptied_systems.iter().filter(|(_, holders)| has_any(holders)).map(|(system, _)| *system).collect()
    }

    pub fn is_immovable(&self, volume: &str) -> bool {
        self.placement.immovable.contains(volume)
    }

    pub fn holders_on(&self, nodes: &[NodeId]) -> BTreeSet<&'f DataHolder<'f>> {
        nodes.iter().filter_map(|node| self.placement.holders.get(node)).flatten().collect()
    }

    /// The worst off first.
    pub fn volumes_on(&self, nodes: &[NodeId]) -> Vec<VolumeOutcome<'f>> {
        let layouts = self.placement.layouts_on(nodes).into_iter();
        let here: BTreeSet<&StoredId> = layouts.flat_map(|layout| &self.placement.layouts[layout].1).collect();
        let mut volumes: Vec<_> =
            here.into_iter().map(|stored| self.outcome(&self.placement.stored[*stored])).collect();
        volumes.sort_by_key(|volume| {
            (volume.kind == DataKind::Service, volume.fate != VolumeFate::Lost, volume.copies_after, volume.name)
        });
        volumes
    }

    fn of_layout(&self, layout: LayoutId) -> Remains {
        let is_unseen = |location: LocationId| {
            location != OFF_NODE
                && self.placement.locations[location].nodes.iter().all(|node| self.placement.down.contains(node))
        };
        self.remains
            .get(&layout)
            .copied()
            .unwrap_or_else(|| self.placement.layouts[layout].0.under(&self.threats, is_unseen))
    }

    /// That of the layout that is worst off.
    fn of_stored(&self, stored: &Stored<'f>) -> Remains {
        let all = stored.layouts.iter().map(|layout| self.of_layout(*layout));
        all.max_by_key(|remains| remains.fate).expect("what is stored has a layout")
    }

    /// What the application's other members make of a volume that goes.
    fn with_peers(&self, own: Remains, peers: &Peers<'f>) -> Remains {
        let of_member = |member: &Vec<StoredId>| {
            let fates = member.iter().map(|stored| self.of_stored(&self.placement.stored[*stored]).fate);
            fates.max().unwrap_or(VolumeFate::KeepsCopies)
        };
        let fates: Vec<VolumeFate> = peers.members.iter().map(of_member).collect();
        let survivors = fates.iter().filter(|fate| **fate < VolumeFate::NoHealthyCopy).count() as u64;
        match own.fate {
            VolumeFate::Lost | VolumeFate::MayBeLost if survivors > 0 && peers.have_all => Remains {
                fate: VolumeFate::LosesRedundancy,
                now: own.now + fates.len() as u64,
                at_worst: survivors,
                ..own
            },
            VolumeFate::Lost if fates.iter().any(|fate| *fate != VolumeFate::Lost) => {
                Remains { fate: VolumeFate::MayBeLost, ..own }
            }
            _ => own,
        }
    }

    fn outcome(&self, stored: &'f Stored<'f>) -> VolumeOutcome<'f> {
        let own = self.of_stored(stored);
        let remains = stored.peers.as_ref().map_or(own, |peers| self.with_peers(own, peers));
        let is_spare = stored.kind == DataKind::SpareVolume;
        VolumeOutcome {
            name: &stored.name,
            kind: stored.kind,
            size: stored.size,
            owner: stored.owner,
            application: stored.peers.as_ref().map(|peers| peers.application),
            copies_now: remains.now,
            copies_after: remains.at_worst,
            counts_on_down_node: remains.counts_on_down_node,
            copies_needed: remains.needed,
            fate: if is_spare { VolumeFate::Unclaimed } else { remains.fate },
            backup: self.placement.backup_of(&stored.name),
        }
    }
}
