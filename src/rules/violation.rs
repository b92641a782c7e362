//! What a rule returns: facts, with no words.

use super::{Data, ObjectDeletion, PoolChange};
use crate::impact::{AccessLoss, ApplyRefusal, Loss, PlacementObstacle, SentCount};
use crate::inventory::live_nodes::EvidenceDoubt;
use crate::inventory::{Cluster, Number, Pool};
use crate::registry::Rule;
use crate::severity::Severity;
use crate::simulate::rehearsal::{BlockedDrain, UnschedulableWorkload};
use crate::terraform::plan::Resource;

pub enum Subject<'a> {
    Pool(&'a PoolChange<'a>),
    /// `members` go with it, whatever the plan shows for them.
    Cluster {
        position: usize,
        cluster: &'a Cluster<'a>,
        members: Vec<&'a PoolChange<'a>>,
    },
    /// A resource that is neither, with the pools that depend on it.
    Other {
        resource: &'a Resource,
        members: Vec<&'a PoolChange<'a>>,
    },
}

pub struct Violation<'a> {
    pub breach: Breach<'a>,
    pub severity: Severity,
    /// The part of the impact that it is about.
    pub losses: Vec<&'a Loss<'a>>,
    pub nodes_removed_max: Option<u64>,
}

pub enum Breach<'a> {
    ClusterDestroy,
    ImportEmpty,
    TagReplace,
    PoolRename {
        successor: &'a Pool<'a>,
    },
    /// `room` is set where only stateless pods need it.
    PoolReplace {
        room: Option<Room>,
    },
    PoolDelete,
    ApplyRejected(&'a ApplyRefusal<'a>),
    NodeRoll {
        is_drained: bool,
    },
    MinCountRoll,
    HiddenRescale(SentCount<'a>, Rescale),
    ScaleDown,
    StatefulDestroy(Data),
    VolumeStranded,
    StorageDestroy(&'a ObjectDeletion<'a>),
    NodeAccessLost(&'a AccessLoss<'a>),
    EvictingTaint,
    PodsUnschedulable(Vec<&'a UnschedulableWorkload<'a>>),
    DrainBlocked(Vec<&'a BlockedDrain<'a>>),
    ScalingBounds(Bounds<'a>),
    NoProfile,
    WeakEvidence(Vec<EvidenceDoubt<'a>>),
}

/// Whether a replacement can take the old pool's pods.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Room {
    Enough,
    ComesLater,
    Barred(PlacementObstacle),
    /// None where the plan does not say.
    StartsWith(Option<u64>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rescale {
    Reset,
    /// The pass rests on the pool holding its old count.
    AssumedHarmless,
    /// The pass rests on upstream's word.
    ReportedFixed,
}

/// Two sizes that are the wrong way round, each with its total.
#[derive(Clone, Copy)]
pub enum Bounds<'a> {
    MinimumAboveMaximum([(&'a Number, u64); 2]),
    MinimumAboveCount([(&'a Number, u64); 2]),
    CountAboveMaximum([(&'a Number, u64); 2]),
}

impl<'a> Subject<'a> {
    pub fn resource(&self) -> &'a Resource {
        match self {
            Subject::Pool(outcome) => outcome.pool.resource,
            Subject::Cluster { cluster, .. } => cluster.resource,
            Subject::Other { resource, .. } => resource,
        }
    }

    /// The pools whose nodes it is about.
    pub fn outcomes(&self) -> &[&'a PoolChange<'a>] {
        match self {
            Subject::Pool(outcome) => std::slice::from_ref(outcome),
            Subject::Cluster { members, .. } | Subject::Other { members, .. } => members,
        }
    }
}

impl<'a> Violation<'a> {
    pub(super) fn new(breach: Breach<'a>, severity: Severity) -> Violation<'a> {
        Violation { breach, severity, losses: Vec::new(), nodes_removed_max: None }
    }

    /// None if there are no `losses`.
    pub(super) fn of(
        change: &PoolChange<'_>,
        losses: Vec<&'a Loss<'a>>,
        breach: Breach<'a>,
        severity: Severity,
    ) -> Option<Violation<'a>> {
        let nodes_removed_max = change.nodes_taken(&losses);
        (!losses.is_empty()).then_some(Violation { breach, severity, losses, nodes_removed_max })
    }

    /// Whether the data on the subject's nodes is part of it.
    pub fn takes_disks(&self) -> bool {
        self.losses.iter().any(|loss| loss.takes_disks())
    }

    pub fn rule(&self) -> Rule {
        match self.breach {
            Breach::ClusterDestroy => Rule::ClusterDestroy,
            Breach::ImportEmpty => Rule::ImportEmpty,
            Breach::TagReplace => Rule::TagReplace,
            Breach::PoolRename { .. } => Rule::PoolRename,
            Breach::PoolReplace { .. } => Rule::PoolReplace,
            Breach::PoolDelete => Rule::PoolDelete,
            Breach::ApplyRejected(_) => Rule::ApplyRejected,
            Breach::NodeRoll { .. } => Rule::NodeRoll,
            Breach::MinCountRoll => Rule::MinCountRoll,
            Breach::HiddenRescale(..) => Rule::HiddenRescale,
            Breach::ScaleDown => Rule::ScaleDown,
            Breach::StatefulDestroy(_) => Rule::StatefulDestroy,
            Breach::VolumeStranded => Rule::VolumeStranded,
            Breach::StorageDestroy(_) => Rule::StorageDestroy,
            Breach::NodeAccessLost(_) => Rule::NodeAccessLost,
            Breach::EvictingTaint => Rule::EvictingTaint,
            Breach::PodsUnschedulable(_) => Rule::PodsUnschedulable,
            Breach::DrainBlocked(_) => Rule::DrainBlocked,
            Breach::ScalingBounds(_) => Rule::ScalingBounds,
            Breach::NoProfile => Rule::NoProfile,
            Breach::WeakEvidence(_) => Rule::WeakEvidence,
        }
    }
}
