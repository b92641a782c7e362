//! What one scenario does to one volume, workload or budget.

use crate::rules::messages::rehearsal::budget_name;
use crate::simulate::rehearsal::{BlockedDrain, Likelihood, PendingReason, UnschedulableWorkload};
use crate::simulate::storage::{DataKind, Obstacle, UnplacedReplica, VolumeFate, VolumeOutcome};
use crate::simulate::{LostQuorum, WorkloadName};

pub enum Damage<'f> {
    Volume(VolumeOutcome<'f>),
    Directory {
        path: &'f str,
        owner: WorkloadName<'f>,
        kind: DirectoryKind,
    },
    /// Every node goes that can hold the data of this storage system.
    System {
        name: &'f str,
        is_in_turn: bool,
    },
    NodeDown(&'f str),
    /// No controller makes it again.
    BarePod(WorkloadName<'f>),
    Quorum(LostQuorum<'f>),
    Stranded(UnschedulableWorkload<'f>),
    /// No node is left in the zone of its claim, which is known without a rehearsal.
    CutOff {
        workload: WorkloadName<'f>,
        claim: String,
    },
    /// With why the drained nodes' replicas have nowhere to go, if they have not.
    Blocked(BlockedDrain<'f>, Option<Obstacle>),
    Unplaced(UnplacedReplica<'f>),
    AllReplicasDown {
        workload: WorkloadName<'f>,
        replicas: usize,
        likelihood: Likelihood,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DirectoryKind {
    HostPath,
    EmptyDir,
    /// An emptyDir that may be only a cache.
    Suspect,
    Monitoring,
}

/// From the least grave to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effect {
    MonitoringLost,
    AllReplicasDown,
    PodGone,
    NodeDown,
    SuspectLost,
    NoRoom,
    DrainBlocked,
    Stranded,
    MayBeOutOfService,
    OutOfService,
    MayBeLost,
    QuorumLost,
    Lost,
}

impl Damage<'_> {
    pub fn effect(&self) -> Effect {
        match self {
            Damage::Volume(volume) => match volume.fate {
                VolumeFate::Lost => Effect::Lost,
                VolumeFate::MayBeLost => Effect::MayBeLost,
                VolumeFate::OutOfService => Effect::OutOfService,
                _ => Effect::MayBeOutOfService,
            },
            Damage::Directory { kind: DirectoryKind::Monitoring, .. } => Effect::MonitoringLost,
            Damage::Directory { kind: DirectoryKind::Suspect, .. } => Effect::SuspectLost,
            Damage::System { is_in_turn: true, .. } => Effect::MayBeLost,
            Damage::Directory { .. } | Damage::System { .. } => Effect::Lost,
            Damage::NodeDown(_) => Effect::NodeDown,
            Damage::BarePod(_) => Effect::PodGone,
            Damage::Quorum(_) => Effect::QuorumLost,
            Damage::Stranded(_) | Damage::CutOff { .. } => Effect::Stranded,
            Damage::Blocked(..) => Effect::DrainBlocked,
            Damage::Unplaced(_) => Effect::NoRoom,
            Damage::AllReplicasDown { .. } => Effect::AllReplicasDown,
        }
    }

    /// What JSON lists, and `audit-ignore` matches.
    pub fn name(&self) -> String {
        match self {
            Damage::Volume(volume) => volume.name.to_owned(),
            Damage::Directory { owner: workload, .. }
            | Damage::Stranded(UnschedulableWorkload { workload, .. })
            | Damage::BarePod(workload)
            | Damage::CutOff { workload, .. }
            | Damage::AllReplicasDown { workload, .. } => workload.id(),
            Damage::System { name, .. } => format!("the data of {name}"),
            Damage::NodeDown(name) => (*name).to_owned(),
            Damage::Quorum(_) => "etcd".to_owned(),
            Damage::Blocked(drain, _) => budget_name(drain.budget),
            Damage::Unplaced(replica) => replica.volume.to_owned(),
        }
    }

    /// What kind of thing its name stands for.
    pub fn noun(&self) -> &'static str {
        match self {
            Damage::Volume(volume) if volume.kind == DataKind::Service => "service",
            Damage::System { .. } | Damage::Quorum(_) => "service",
            Damage::NodeDown(_) => "node",
            Damage::BarePod(_) => "pod",
            Damage::Volume(_) | Damage::Unplaced(_) => "volume",
            Damage::Blocked(..) => "budget",
            _ => "workload",
        }
    }

    /// Whether it happens to this very thing, however the scheduler chooses.
    pub fn likelihood(&self) -> Likelihood {
        match self {
            Damage::Stranded(UnschedulableWorkload { likelihood, .. })
            | Damage::Blocked(BlockedDrain { likelihood, .. }, _)
            | Damage::AllReplicasDown { likelihood, .. } => *likelihood,
            _ => Likelihood::Will,
        }
    }

    /// The claim that keeps a workload from running anywhere else.
    pub fn binding_claim(&self) -> Option<&str> {
        match self {
            Damage::Stranded(UnschedulableWorkload { reason: PendingReason::Volume(volume), .. }) => {
                Some(volume.claim.as_ref().unwrap_or(&volume.name))
            }
            Damage::CutOff { claim, .. } => Some(claim),
            _ => None,
        }
    }
}
