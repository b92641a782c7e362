//! Plays a [`Disruption`] on the cluster's facts. It knows nothing of Terraform, providers or plans.

mod autoscaling;
mod availability;
mod contents;
mod deleted_volumes;
mod node_risk;
pub mod rehearsal;
pub mod storage;
mod stranding;
#[cfg(test)]
mod tests;

use std::cell::{LazyCell, OnceCell};
use std::collections::{BTreeSet, HashSet};

use autoscaling::RunningAutoscalers;
use availability::ShownMembers;
pub use availability::{Availability, LostQuorum, MemberSource, RestartReach, availability};
pub use contents::{NodeContents, Occupancy, WorkloadName};
use deleted_volumes::VolumeIndex;
pub use deleted_volumes::{AffectedVolume, Caveat, DeletedVolumes};
use jiff::Timestamp;
use node_risk::NodesAtRisk;
use rehearsal::{Rehearsal, Setup, Unrehearsed, UnschedulableWorkload};
use storage::{Placement, Unlocated, UnplacedReplica, VolumeOutcome};
pub use stranding::StrandedClaim;
use stranding::ZonesAfterwards;

use crate::disruption::{DeletedObject, Disruption, NodeGroup};
use crate::kubernetes::facts::Node;
use crate::kubernetes::{Index, NodeId};

/// The facts, with what follows from them whatever the disruption.
pub struct ClusterModel<'f> {
    pub index: &'f Index<'f>,
    placement: Placement<'f>,
    autoscalers: RunningAutoscalers<'f>,
    etcd_members: OnceCell<ShownMembers>,
}

pub struct Outcome<'f> {
    /// One for each group of the disruption. None for a group whose nodes come to no harm.
    pub groups: Vec<Option<GroupOutcome<'f>>>,
    /// One for each deleted object of the disruption.
    pub deleted: Vec<DeletedVolumes<'f>>,
    /// None for a disruption with no group.
    pub rehearsal: Option<Result<Rehearsal<'f>, Unrehearsed>>,
}

/// What is broken before anything is played.
pub struct PresentDamage<'f> {
    pub volumes: Vec<VolumeOutcome<'f>>,
    /// In the evictions that have been asked for.
    pub unplaced: Vec<UnplacedReplica<'f>>,
    pub pending: Vec<UnschedulableWorkload<'f>>,
}

pub struct GroupOutcome<'f> {
    /// What is on the nodes that are at risk.
    pub contents: NodeContents<'f>,
    pub stranded: Vec<StrandedClaim<'f>>,
    /// Each of its nodes, if all of them go and one is cordoned already.
    pub progress: Vec<NodeProgress<'f>>,
}

/// What is left on one node of a group that is being emptied.
pub struct NodeProgress<'f> {
    pub node: &'f Node,
    pub contents: NodeContents<'f>,
}

impl Outcome<'_> {
    /// Those that hold a replica which has to move before a drain ends, and has nowhere to go.
    fn undrainable_nodes(&self) -> HashSet<NodeId> {
        let unplaced = self.groups.iter().flatten().flat_map(|group| &group.contents.unplaced);
        unplaced.filter(|replica| replica.blocks_drain).map(|replica| replica.node).collect()
    }
}

impl<'f> ClusterModel<'f> {
    pub fn new(index: &'f Index<'f>, now: Timestamp) -> ClusterModel<'f> {
        ClusterModel {
            index,
            placement: storage::place(index, now),
            autoscalers: RunningAutoscalers::of(index),
            etcd_members: OnceCell::new(),
        }
    }

    pub fn runs_autoscaler(&self) -> bool {
        !self.autoscalers.0.is_empty()
    }

    /// By the evidence alone, for a disruption that names no hosts.
    pub fn lost_quorum(&self, disruption: &Disruption) -> Option<LostQuorum<'f>> {
        let members = self.etcd_members.get_or_init(|| ShownMembers::of(self.index));
        availability::quorum_by_evidence(disruption, self.index, members)
    }

    /// Of `growth`, only what an autoscaler could add is used.
    pub fn present_damage(&'f self, growth: &Disruption) -> PresentDamage<'f> {
        let has_pending_pods = self.index.facts.pods.iter().any(|pod| pod.node.is_none() && pod.workload.is_some());
        let setup = has_pending_pods.then(|| Setup::of(&[growth], self).ok()).flatten();
        PresentDamage {
            volumes: self.placement.broken_now(self.index),
            unplaced: self.placement.unplaced_now(),
            pending: setup.map(|setup| setup.rehearser(self).pending_now()).unwrap_or_default(),
        }
    }

    /// What would have to be known to say where all data is.
    pub fn unlocated(&self) -> BTreeSet<Unlocated<'f>> {
        self.placement.all_unlocated()
    }

    /// `network_drivers` are those that the user says keep their data off the nodes.
    pub fn play(&'f self, disruption: &Disruption, network_drivers: &[String]) -> Outcome<'f> {
        let outcome = self.play_on_storage(disruption, network_drivers);
        let rehearse = || Ok(Setup::of(&[disruption], self)?.rehearser(self).rehearse(0, &outcome.undrainable_nodes()));
        Outcome { rehearsal: (!disruption.groups.is_empty()).then(rehearse), ..outcome }
    }

    /// Plays each disruption by itself on today's cluster, and hands its outcome to `take` with its position.
    pub fn play_each(
        &'f self,
        disruptions: &[&Disruption],
        network_drivers: &[String],
        mut take: impl FnMut(usize, Outcome<'f>),
    ) {
        let setup = Setup::of(disruptions, self);
        let rehearser = setup.as_ref().map(|setup| setup.rehearser(self));
        for (position, disruption) in disruptions.iter().enumerate() {
            let outcome = self.play_on_storage(disruption, network_drivers);
            let rehearsal =
                rehearser.as_ref().map(|rehearser| rehearser.rehearse(position, &outcome.undrainable_nodes()));
            take(position, Outcome { rehearsal: Some(rehearsal.map_err(|cause| **cause)), ..outcome });
        }
    }

    fn play_on_storage(&'f self, disruption: &Disruption, network_drivers: &[String]) -> Outcome<'f> {
        let storage = self.placement.under(&NodesAtRisk::of(disruption));
        let unplaced = self.placement.unplaced_in(disruption);
        let zones = ZonesAfterwards::of(disruption, self);
        let volumes = LazyCell::new(|| VolumeIndex::new(self));
        let of_group = |group: &NodeGroup| {
            group.harmful_steps().next()?;
            let inline = group.inline_volumes.iter().flat_map(|handle| volumes.lost_with_disk(handle));
            let inline = inline.map(|volume| volume.outcome).collect();
            let nodes = group.nodes_at_risk();
            let mut contents = NodeContents::of(&nodes, inline, &storage, self.index, network_drivers);
            contents.unplaced.extend(unplaced.iter().filter(|replica| nodes.binary_search(&replica.node).is_ok()));
            let is_being_emptied =
                group.loses_every_node() && group.nodes.iter().any(|node| self.index.node(*node).cordoned);
            let progress = group.nodes.iter().filter(|_| is_being_emptied).map(|node| NodeProgress {
                node: self.index.node(*node),
                contents: NodeContents::of(&[*node], Vec::new(), &storage, self.index, network_drivers),
            });
            Some(GroupOutcome {
                stranded: zones.stranded_claims(group, &contents),
                contents,
                progress: progress.collect(),
            })
        };
        let without_disks = LazyCell::new(|| self.placement.under(&NodesAtRisk::of_deleted_disks(disruption)));
        let of_deleted = |object: &DeletedObject| {
            let on_nodes = (!object.used_by.is_empty())
                .then(|| NodeContents::of(&object.used_by, Vec::new(), &without_disks, self.index, network_drivers));
            volumes.deleted_with(object, on_nodes, &disruption.unretained_volumes)
        };
        Outcome {
            groups: disruption.groups.iter().map(of_group).collect(),
            deleted: disruption.deleted.iter().map(of_deleted).collect(),
            rehearsal: None,
        }
    }
}
