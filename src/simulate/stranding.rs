//! Zonal volumes that no node can attach after apply.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use super::{NodeContents, Stake};
use crate::impact::Cause;
use crate::inventory::ClusterRef;
use crate::kubernetes::{Index, NodeId};
use crate::profiles::Truth;
use crate::terraform::plan::Action;

pub struct Stranded<'f> {
    pub claim: String,
    pub zones: Vec<&'f str>,
}

pub(super) struct Zones<'s, 'a> {
    stakes: &'s [Stake<'a>],
    /// The zones of today's nodes that outlast the plan.
    left: HashSet<&'a str>,
    /// Whether a planned pool may have nodes in a cluster's zone.
    supplied: RefCell<HashMap<(Option<&'a ClusterRef>, &'a str), bool>>,
}

impl<'s, 'a> Zones<'s, 'a> {
    pub fn new(stakes: &'s [Stake<'a>], index: &Index<'a>) -> Zones<'s, 'a> {
        let leaving = stakes.iter().flat_map(|stake| {
            let nodes = stake.live_nodes.nodes().iter();
            nodes.filter(|(_, node)| node.zone().is_some_and(|zone| stake.impact.vacates(stake.pool, zone)))
        });
        let leaving: HashSet<NodeId> = leaving.map(|(id, _)| *id).collect();
        let staying = index.facts.nodes.iter().enumerate().filter(|(id, _)| !leaving.contains(id));
        Zones { stakes, left: staying.filter_map(|(_, node)| node.zone()).collect(), supplied: RefCell::default() }
    }

    /// The claims of the pool's pods that are left behind. A cluster that goes leaves none.
    pub fn stranded(&self, stake: &Stake<'a>, contents: &NodeContents<'a>) -> Vec<Stranded<'a>> {
        if !stake.impact.losses_by(|cause| matches!(cause, Cause::WithCluster)).is_empty() {
            return Vec::new();
        }
        let empties = |zone: &&'a str| {
            stake.impact.vacates(stake.pool, zone)
                && !self.left.contains(zone)
                && !self.is_supplied(stake.pool.old.cluster.as_ref(), zone)
        };
        let claims = contents.network_claims.iter().filter(|(_, zones)| !zones.is_empty() && zones.iter().all(empties));
        claims.map(|(claim, zones)| Stranded { claim: claim.clone(), zones: zones.clone() }).collect()
    }

    fn is_supplied(&self, cluster: Option<&'a ClusterRef>, zone: &'a str) -> bool {
        let is_sibling = |other: &&Stake<'_>| match (cluster, &other.pool.new.cluster) {
            (Some(own), Some(other)) => own.is_same(other),
            (own, other) => own.is_none() && other.is_none(),
        };
        let search = || self.stakes.iter().filter(is_sibling).any(|other| may_supply(other, zone));
        *self.supplied.borrow_mut().entry((cluster, zone)).or_insert_with(search)
    }
}

/// A new pool whose zones the plan does not give may land anywhere.
fn may_supply(stake: &Stake<'_>, zone: &str) -> bool {
    let size = &stake.pool.new.size;
    let has_nodes = size.start_total() != Some(0) && !stake.impact.scales_to_zero() || size.autoscaled == Truth::Yes;
    let is_planned = !matches!(stake.pool.action, Action::Delete | Action::Forget);
    is_planned && has_nodes && size.covers(zone).unwrap_or(stake.impact.arrival.is_some())
}
