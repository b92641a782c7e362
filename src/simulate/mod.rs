//! Plays a [`Disruption`] on the cluster's facts. It knows nothing of Terraform, providers or plans.

mod autoscaling;
mod contents;
mod deleted_volumes;
mod node_risk;
pub mod rehearsal;
pub mod storage;
mod stranding;
#[cfg(test)]
mod tests;

use autoscaling::RunningAutoscalers;
pub use contents::{NodeContents, Occupancy, WorkloadName};
use deleted_volumes::VolumeIndex;
pub use deleted_volumes::{AffectedVolume, Caveat, DeletedVolumes};
use jiff::Timestamp;
use node_risk::NodesAtRisk;
use rehearsal::{Rehearsal, Unrehearsed};
use storage::Placement;
pub use stranding::StrandedClaim;
use stranding::ZonesAfterwards;

use crate::disruption::{Disruption, NodeGroup};
use crate::kubernetes::Index;

/// The facts, with what follows from them whatever the disruption.
pub struct ClusterModel<'f> {
    pub index: &'f Index<'f>,
    placement: Placement<'f>,
    autoscalers: RunningAutoscalers<'f>,
}

pub struct Outcome<'f> {
    /// One for each group of the disruption. None for a group whose nodes come to no harm.
    pub groups: Vec<Option<GroupOutcome<'f>>>,
    /// One for each deleted object of the disruption.
    pub deleted: Vec<DeletedVolumes<'f>>,
    /// None for a disruption with no group.
    pub rehearsal: Option<Result<Rehearsal<'f>, Unrehearsed>>,
}

pub struct GroupOutcome<'f> {
    /// What is on the nodes that are at risk.
    pub contents: NodeContents<'f>,
    pub stranded: Vec<StrandedClaim<'f>>,
}

impl<'f> ClusterModel<'f> {
    pub fn new(index: &'f Index<'f>, now: Timestamp) -> ClusterModel<'f> {
        ClusterModel { index, placement: storage::place(index, now), autoscalers: RunningAutoscalers::of(index) }
    }

    /// `network_drivers` are those that the user says keep their data off the nodes.
    pub fn play(&'f self, disruption: &Disruption, network_drivers: &[String]) -> Outcome<'f> {
        let storage = self.placement.under(&NodesAtRisk::of(disruption));
        let zones = ZonesAfterwards::of(disruption, self);
        let of_group = |group: &NodeGroup| {
            group.harmful_steps().next()?;
            let contents = NodeContents::of(&group.nodes_at_risk(), &storage, self.index, network_drivers);
            Some(GroupOutcome { stranded: zones.stranded_claims(group, &contents), contents })
        };
        Outcome {
            groups: disruption.groups.iter().map(of_group).collect(),
            deleted: self.deleted_volumes(disruption),
            rehearsal: (!disruption.groups.is_empty()).then(|| rehearsal::rehearse(disruption, self)),
        }
    }

    fn deleted_volumes(&'f self, disruption: &Disruption) -> Vec<DeletedVolumes<'f>> {
        if disruption.deleted.is_empty() {
            return Vec::new();
        }
        let volumes = VolumeIndex::new(self);
        disruption.deleted.iter().map(|object| volumes.deleted_with(object, &disruption.unretained_volumes)).collect()
    }
}
