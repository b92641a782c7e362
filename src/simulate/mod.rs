//! The whole plan's impact, played on the cluster's facts.

mod contents;
mod deleted_volumes;
pub mod rehearsal;
pub mod storage;
mod stranding;
mod toll;

pub use contents::{NodeContents, Occupancy, WorkloadName};
use deleted_volumes::VolumeIndex;
pub use deleted_volumes::{AffectedVolume, Caveat, DeletedVolumes};
use jiff::Timestamp;
use storage::Placement;
pub use stranding::Stranded;
use stranding::Zones;
use toll::Toll;

use crate::impact::Impact;
use crate::inventory::live_nodes::{EvidenceDoubts, LiveNodes};
use crate::inventory::{Pool, StorageDeletion};
use crate::kubernetes::Index;

/// The facts, with what follows from them whatever the plan.
pub struct ClusterModel<'f> {
    pub index: &'f Index<'f>,
    placement: Placement<'f>,
}

impl<'f> ClusterModel<'f> {
    pub fn new(index: &'f Index<'f>, now: Timestamp) -> ClusterModel<'f> {
        ClusterModel { index, placement: storage::place(index, now) }
    }
}

/// One pool, what apply does to it, and what the user says of it.
#[derive(Clone, Copy)]
pub struct Stake<'a> {
    pub pool: &'a Pool<'a>,
    pub live_nodes: &'a LiveNodes<'a>,
    pub impact: &'a Impact<'a>,
    /// `stateful` in the configuration file.
    pub declared_stateful: Option<bool>,
}

/// All that is known of one pool.
pub struct Outcome<'a> {
    /// Among the plan's pools.
    pub position: usize,
    pub pool: &'a Pool<'a>,
    pub live_nodes: &'a LiveNodes<'a>,
    pub impact: &'a Impact<'a>,
    pub declared_stateful: Option<bool>,
    /// What is on the nodes that the impact reaches. None without evidence, or without a loss.
    pub contents: Option<NodeContents<'a>>,
    pub stranded: Vec<Stranded<'a>>,
}

/// How it is known that a pool's nodes hold data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Data {
    Found,
    Declared,
    Signs,
}

/// Why nothing is lost with the nodes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EmptyReason {
    Empty,
    Drained,
}

pub fn deleted_volumes<'a>(
    storage_deletions: &'a [StorageDeletion<'a>],
    cluster: Option<(&'a ClusterModel<'a>, EvidenceDoubts<'a>)>,
) -> Vec<DeletedVolumes<'a>> {
    let volume_index = cluster
        .filter(|_| !storage_deletions.is_empty())
        .map(|(model, evidence_doubts)| (VolumeIndex::new(model), evidence_doubts));
    let see = |deletion| {
        volume_index.as_ref().map(|(volume_index, evidence_doubts)| volume_index.see(deletion, evidence_doubts))
    };
    storage_deletions.iter().map(|deletion| DeletedVolumes { deletion, seen: see(deletion) }).collect()
}

/// `network_drivers` are those that the user says keep their data off the nodes.
pub fn play<'a>(
    stakes: &[Stake<'a>],
    model: Option<&'a ClusterModel<'a>>,
    network_drivers: &[String],
) -> Vec<Outcome<'a>> {
    let played = model.map(|model| {
        let toll = Toll::new(stakes);
        (model, model.placement.under(&toll), Zones::new(stakes, model.index))
    });
    let outcome = |(position, stake): (usize, &Stake<'a>)| {
        let Stake { pool, live_nodes, impact, declared_stateful } = *stake;
        let found = played.as_ref().filter(|_| !impact.losses.is_empty()).map(|(model, storage, zones)| {
            let contents = NodeContents::of(&toll::reach(stake), storage, model.index, network_drivers);
            (zones.stranded(stake, &contents), contents)
        });
        let (stranded, contents) = found.unzip();
        Outcome {
            position,
            pool,
            live_nodes,
            impact,
            declared_stateful,
            contents,
            stranded: stranded.unwrap_or_default(),
        }
    };
    stakes.iter().enumerate().map(outcome).collect()
}

impl Outcome<'_> {
    /// What is on the nodes, where the evidence is good enough to lower a severity.
    pub fn proven(&self) -> Option<Occupancy> {
        self.live_nodes.observed.as_ref().filter(|observed| observed.is_trusted())?;
        Some(self.contents.as_ref()?.occupancy())
    }

    pub fn empty_reason(&self) -> Option<EmptyReason> {
        match self.proven() {
            _ if self.live_nodes.count.is_empty() => Some(EmptyReason::Empty),
            Some(Occupancy::Drained) => Some(EmptyReason::Drained),
            _ => None,
        }
    }

    pub fn data(&self) -> Option<Data> {
        if self.contents.as_ref().is_some_and(|contents| contents.occupancy() == Occupancy::Data) {
            return Some(Data::Found);
        }
        match (self.proven(), self.declared_stateful) {
            _ if self.empty_reason().is_some() => None,
            (_, Some(true)) => Some(Data::Declared),
            (Some(Occupancy::Stateless | Occupancy::Uncordoned), _) | (_, Some(false)) => None,
            (Some(Occupancy::NetworkVolumes), _)
                if self.contents.iter().all(|contents| !contents.has_unseen_volume) =>
            {
                None
            }
            _ => (!self.pool.signs.is_empty()).then_some(Data::Signs),
        }
    }
}
