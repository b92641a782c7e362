//! What the rehearsals of one cluster share, so that each costs only as much as it moves.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::eviction::Quotas;
use super::nodes::SimulatedNode;
use super::order::NodeOrder;
use super::pod_set::{PodSet, WorkloadId};
use super::state::{ClusterState, PodId};
use super::timeline::{Timeline, TimelineWriter};
use super::{FreeCapacity, Unrehearsed, operators};
use crate::disruption::Disruption;
use crate::kubernetes::facts::Kind;
use crate::simulate::ClusterModel;

/// The pods, and every node that any of the disruptions may bring.
pub(in crate::simulate) struct Setup<'a> {
    /// One for each disruption.
    pub(super) timelines: Vec<Timeline<'a>>,
    order: NodeOrder,
    nodes: Vec<SimulatedNode>,
    pods: PodSet<'a>,
}

/// Today's cluster, and the one copy of it on which the trials run in turn.
pub(in crate::simulate) struct Rehearser<'w, 'a> {
    pub(super) model: &'w ClusterModel<'a>,
    pub(super) timelines: &'w [Timeline<'a>],
    pub(super) start: ClusterState<'w, 'a>,
    pub(super) working: RefCell<ClusterState<'w, 'a>>,
    pub(super) quotas: Quotas,
    pub(super) pending_before: BTreeMap<WorkloadId, Vec<PodId>>,
    pub(super) free_before: FreeCapacity,
}

impl Unrehearsed {
    /// None if the evidence is good enough for a rehearsal.
    pub fn of(model: &ClusterModel<'_>) -> Option<Unrehearsed> {
        let facts = model.index.facts;
        let lacks_specs = || facts.pods.iter().any(|pod| pod.workload.is_some() && pod.scheduling.is_none());
        match () {
            _ if facts.nodes.iter().all(|node| node.allocatable.is_empty()) => Some(Unrehearsed::NoAllocatable),
            _ if !facts.has(Kind::Pods) || lacks_specs() => Some(Unrehearsed::NoPods),
            _ => None,
        }
    }
}

impl<'a> Setup<'a> {
    pub fn of(disruptions: &[&Disruption], model: &ClusterModel<'a>) -> Result<Setup<'a>, Unrehearsed> {
        Unrehearsed::of(model).map_or(Ok(()), Err)?;
        let order = NodeOrder::of(model.index);
        let mut writer = TimelineWriter::new(model, &order);
        let timelines = disruptions.iter().map(|disruption| writer.write(disruption)).collect();
        let nodes = writer.nodes;
        // The pods are shared, so they leave out only the namespaces that every disruption ends.
        let ended = disruptions.iter().map(|disruption| disruption.ended_namespaces()).reduce(|all, own| &all & &own);
        let pods = PodSet::of(model.index, &order, &nodes, &ended.unwrap_or_default());
        Ok(Setup { timelines, order, nodes, pods })
    }

    pub fn rehearser<'w>(&'w self, model: &'w ClusterModel<'a>) -> Rehearser<'w, 'a> {
        let start = ClusterState::new(&self.pods, &self.nodes, &self.order.nodes);
        Rehearser {
            model,
            timelines: &self.timelines,
            working: RefCell::new(start.clone()),
            quotas: Quotas::of(&self.pods, operators::lifts(&self.pods, model)),
            pending_before: start.pending_by_workload(),
            free_before: start.free_capacity(),
            start,
        }
    }
}
