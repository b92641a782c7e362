//! What happens to a cluster's nodes and objects, whatever causes it.
//!
//! A plan is one way to make a [`Disruption`]. The simulation sees nothing else, and every number of nodes
//! that a finding gives is read from its steps.

mod deleted;
mod host;
mod step;
mod template;

use std::collections::HashSet;

pub use deleted::{DeletedObject, ObjectKind, Uninstall};
pub use host::{HostPlace, NodeRole, PlannedHost};
pub use step::{Certainty, Eviction, NodeAction, Phase, Step, Zones};
pub use template::{MachineType, NodeEdit, NodeTemplate, PlannedNodeTaint};

use crate::kubernetes::NodeId;

/// A position in [`Disruption::groups`].
pub type GroupId = usize;

#[derive(Debug, Default)]
pub struct Disruption {
    pub groups: Vec<NodeGroup>,
    pub hosts: Vec<PlannedHost>,
    pub deleted: Vec<DeletedObject>,
    /// The volumes whose reclaim policy stops being Retain, perhaps before their claim is deleted.
    pub unretained_volumes: HashSet<String>,
}

/// Nodes that are made alike and changed together, such as a pool's.
#[derive(Debug, Default)]
pub struct NodeGroup {
    /// The nodes that the evidence lists. There may be more.
    pub nodes: Vec<NodeId>,
    pub steps: Vec<Step>,
    pub scope: GroupScope,
    /// What its new nodes are like. None if they do not join the cluster that the evidence shows.
    pub template: Option<NodeTemplate>,
    /// Where it may have nodes afterwards.
    pub zones: Zones,
    /// Whether it keeps nodes although the evidence lists none of them.
    pub keeps_unlisted_nodes: bool,
    /// Set if an autoscaler may add nodes to it afterwards.
    pub autoscaler: Option<Autoscaling>,
    /// Whether a controller takes each of its nodes out of etcd before it goes, one at a time.
    pub leaves_etcd_first: bool,
    /// The handles of volumes whose disks are destroyed with its nodes.
    pub inline_volumes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Autoscaling {
    /// The service runs the autoscaler, so the group's setting is the proof.
    ByService(Certainty),
    /// The group only has limits. It grows for a Pending pod if the cluster runs an autoscaler.
    ByPod,
}

/// Whether a group's steps say anything about where the cluster's pods run afterwards.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum GroupScope {
    #[default]
    InCluster,
    /// Neither its old nodes nor its new ones are in the cluster that the evidence shows.
    InOtherCluster,
    /// Its disks are lost, and there is no cluster left to run a pod.
    ClusterDestroyed,
    /// The service refuses the change, so no pod moves. Its disks still count as at risk.
    UpdateRefused,
}

impl Disruption {
    /// The namespaces whose pods and claims are gone for good.
    pub fn ended_namespaces(&self) -> HashSet<&str> {
        let namespaces = self.deleted.iter().filter(|object| object.kind == ObjectKind::Namespace);
        namespaces.filter(|object| object.is_gone_for_good).map(|object| object.name.as_str()).collect()
    }
}

impl NodeGroup {
    /// The most nodes that it loses and does not get back. None if nothing bounds that.
    pub fn nodes_removed(&self) -> Option<u64> {
        self.total(|action| matches!(action, NodeAction::Remove { .. }))
    }

    pub fn loses_every_node(&self) -> bool {
        self.steps
            .iter()
            .any(|step| matches!(step.action, NodeAction::Remove { fewest, .. } if fewest == self.nodes.len()))
    }

    /// The most nodes that it gains. None if that is not known.
    pub fn nodes_added(&self) -> Option<u64> {
        self.total(|action| matches!(action, NodeAction::Add { .. }))
    }

    /// The most nodes that give way to new ones. Two rolls reach the same nodes, so they do not add up.
    pub fn nodes_replaced(&self) -> Option<u64> {
        let mut rolls = self.steps.iter().filter(|step| matches!(step.action, NodeAction::Replace { .. }));
        rolls.try_fold(0, |most, step| Some(step.size?.max(most)))
    }

    fn total(&self, is_counted: fn(&NodeAction) -> bool) -> Option<u64> {
        let mut steps = self.steps.iter().filter(|step| is_counted(&step.action));
        steps.try_fold(0u64, |sum, step| Some(sum.saturating_add(step.size?)))
    }

    /// The steps that may take pods or disks from its nodes.
    pub fn harmful_steps(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| step.action.nodes_at_risk().is_some())
    }

    /// The listed nodes that may lose pods or disks, each once.
    pub fn nodes_at_risk(&self) -> Vec<NodeId> {
        let all = self.steps.iter().filter_map(|step| step.action.nodes_at_risk());
        let mut nodes: Vec<NodeId> = all.flatten().copied().collect();
        nodes.sort_unstable();
        nodes.dedup();
        nodes
    }
}
