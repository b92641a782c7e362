//! Zonal volumes that no node can attach after a disruption.

use std::collections::{BTreeSet, HashSet};

use super::{ClusterModel, NodeContents};
use crate::disruption::{Certainty, Disruption, GroupScope, NodeAction, NodeGroup, Step, Zones};
use crate::kubernetes::facts::namespace_of;
use crate::kubernetes::{Index, NodeId};
use crate::util::grouping::grouped;

#[derive(Debug, PartialEq)]
pub struct StrandedClaim<'f> {
    pub claim: String,
    pub zones: Vec<&'f str>,
}

pub(super) struct ZonesAfterwards<'d, 'f> {
    index: &'f Index<'f>,
    /// The zones that have a node now, and none afterwards.
    emptied: HashSet<&'f str>,
    ended_namespaces: HashSet<&'d str>,
}

impl<'d, 'f> ZonesAfterwards<'d, 'f> {
    pub fn of(disruption: &'d Disruption, model: &ClusterModel<'f>) -> ZonesAfterwards<'d, 'f> {
        let index = model.index;
        let leaving: HashSet<NodeId> = disruption.groups.iter().flat_map(|group| leaving_nodes(group, index)).collect();
        let by_zone = grouped(leaving.into_iter().filter_map(|node| Some((index.node(node).zone()?, node))));
        let is_supplied = |zone: &str| disruption.groups.iter().any(|group| supplies(group, zone, model));
        let left_by_all = by_zone.into_iter().filter(|(zone, nodes)| nodes.len() == index.zones[zone].len());
        let emptied = left_by_all.map(|(zone, _)| zone).filter(|zone| !is_supplied(zone)).collect();
        ZonesAfterwards { index, emptied, ended_namespaces: disruption.ended_namespaces() }
    }

    /// The claims of the group's pods that are left behind. A cluster or a namespace that goes leaves none.
    pub fn stranded_claims(&self, group: &NodeGroup, contents: &NodeContents<'f>) -> Vec<StrandedClaim<'f>> {
        if group.scope == GroupScope::ClusterDestroyed {
            return Vec::new();
        }
        let vacated: BTreeSet<&str> =
            leaving_nodes(group, self.index).filter_map(|node| self.index.node(node).zone()).collect();
        let is_stranded = |(claim, zones): &(&String, &Vec<&'f str>)| {
            zones.iter().any(|zone| vacated.contains(zone))
                && zones.iter().all(|zone| self.emptied.contains(zone))
                && !self.ended_namespaces.contains(namespace_of(claim))
        };
        let claims = contents.network_claims.iter().filter(is_stranded);
        claims.map(|(claim, zones)| StrandedClaim { claim: claim.clone(), zones: zones.clone() }).collect()
    }
}

/// The nodes that go with no successor in their own zone.
fn leaving_nodes<'g>(group: &'g NodeGroup, index: &'g Index<'_>) -> impl Iterator<Item = NodeId> + 'g {
    group.steps.iter().flat_map(|step| match &step.action {
        NodeAction::Remove { among, fewest, .. } if *fewest == among.len() && step.certainty == Certainty::Certain => {
            among.clone()
        }
        NodeAction::Replace { nodes, zones, .. } => {
            let moves = |node: &NodeId| index.node(*node).zone().is_some_and(|zone| zones.cover(zone) == Some(false));
            nodes.iter().copied().filter(moves).collect()
        }
        _ => Vec::new(),
    })
}

/// Whether the group may have a node in `zone` that is not one of today's listed nodes.
fn supplies(group: &NodeGroup, zone: &str, model: &ClusterModel<'_>) -> bool {
    let index = model.index;
    let may_be_in = |zones: &Zones| match zones {
        Zones::Unchanged => group.nodes.iter().any(|node| index.node(*node).zone() == Some(zone)),
        Zones::Planned(_) => zones.cover(zone) == Some(true),
        Zones::Unknown => true,
    };
    let brings_one = |step: &Step| match &step.action {
        NodeAction::Add { count, zones } => (*count > 0 || step.size.is_none()) && may_be_in(zones),
        NodeAction::Replace { nodes, zones, .. } => !nodes.is_empty() && zones.cover(zone) == Some(true),
        _ => false,
    };
    let has_more = group.keeps_unlisted_nodes || model.autoscalers.grow(group) == Some(Certainty::Certain);
    group.template.is_some() && (group.steps.iter().any(brings_one) || has_more && may_be_in(&group.zones))
}
