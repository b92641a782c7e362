//! Which of the plan's clusters the evidence is of.

use std::collections::HashSet;

use super::LiveNodes;
use crate::inventory::{ClusterRef, DeclaredIn, Inventory, Pool};
use crate::kubernetes::NodeId;

/// `--cluster-id`, held against every plan of the run.
#[derive(Clone, Copy, Default)]
pub struct ClusterIdFlag<'a> {
    id: Option<&'a str>,
    /// Whether it fits two clusters, as a name that two accounts or regions share does. Then it names neither.
    pub is_ambiguous: bool,
    /// Whether it was given, and the run has no other plan that it could be meant for.
    pub is_for_the_only_plan: bool,
}

impl<'a> ClusterIdFlag<'a> {
    pub fn new<'p>(id: Option<&'a str>, plans: impl Iterator<Item = &'p Inventory<'p>> + Clone) -> ClusterIdFlag<'a> {
        let is_for_the_only_plan = id.is_some() && plans.clone().count() == 1;
        let cluster_id = ClusterIdFlag { id, is_ambiguous: false, is_for_the_only_plan };
        let named: HashSet<&ClusterRef> =
            plans.clone().flat_map(|inventory| cluster_id.clusters_in(inventory)).collect();
        let with_objects = plans.filter(|inventory| inventory.pools.iter().any(is_in_any_cluster)).count();
        let fits_two = with_objects > 1 || named.iter().any(|one| named.iter().any(|other| !one.is_same(other)));
        ClusterIdFlag { is_ambiguous: id.is_some() && fits_two, ..cluster_id }
    }

    fn clusters_in<'p>(self, inventory: &'p Inventory<'_>) -> Vec<&'p ClusterRef> {
        let Some(id) = self.id.filter(|_| !self.is_ambiguous) else { return Vec::new() };
        let named = |pool: &'p Pool<'_>| {
            let is_resource_named =
                pool.cluster.is_some_and(|cluster| inventory.clusters[cluster.position].is_written(id));
            pool.old.cluster.as_ref().filter(|cluster| is_resource_named || cluster.is_written(id))
        };
        inventory.pools.iter().filter_map(named).collect()
    }
}

/// A Kubernetes object does not name its cluster, so any `--cluster-id` may be meant for it.
fn is_in_any_cluster(pool: &Pool<'_>) -> bool {
    pool.declared_in == DeclaredIn::Manifest
}

pub(super) struct EvidenceClusters<'p> {
    clusters: HashSet<&'p ClusterRef>,
    /// Whether the user named a cluster, and the plan has no other.
    includes_objects: bool,
}

impl<'p> EvidenceClusters<'p> {
    /// `by_id` has, for each pool, the nodes that carry its id.
    pub fn new(
        inventory: &'p Inventory<'_>,
        by_id: &[Vec<NodeId>],
        cluster_id: ClusterIdFlag<'_>,
    ) -> EvidenceClusters<'p> {
        let matched = inventory.pools.iter().zip(by_id).filter(|(_, nodes)| !nodes.is_empty());
        let matched = matched.filter_map(|(pool, _)| pool.old.cluster.as_ref());
        let identity = EvidenceClusters {
            clusters: matched.chain(cluster_id.clusters_in(inventory)).collect(),
            includes_objects: false,
        };
        let has_no_other = inventory.pools.iter().all(|pool| pool.old.cluster.is_none() || identity.includes(pool));
        EvidenceClusters {
            includes_objects: cluster_id.id.is_some() && !cluster_id.is_ambiguous && has_no_other,
            ..identity
        }
    }

    pub fn includes(&self, pool: &Pool<'_>) -> bool {
        match &pool.old.cluster {
            Some(own) => self.clusters.iter().any(|cluster| cluster.is_same(own)),
            None => self.includes_objects && is_in_any_cluster(pool),
        }
    }

    pub fn rules_out(&self, pool: &Pool<'_>) -> bool {
        !self.clusters.is_empty() && pool.old.cluster.is_some() && !self.includes(pool)
    }
}

/// The clusters of the pools whose nodes were found in the evidence.
pub struct ShownClusters<'p>(HashSet<&'p ClusterRef>);

impl<'p> ShownClusters<'p> {
    pub fn of(pools: &'p [Pool<'_>], live_nodes: &[LiveNodes<'_>]) -> ShownClusters<'p> {
        let found = pools.iter().zip(live_nodes).filter(|(_, live)| !live.nodes().is_empty());
        ShownClusters(found.filter_map(|(pool, _)| pool.old.cluster.as_ref()).collect())
    }

    /// Whether the evidence is known to be of another cluster.
    pub fn rule_out(&self, cluster: Option<&ClusterRef>) -> bool {
        !self.0.is_empty() && cluster.is_some_and(|cluster| !self.0.iter().any(|shown| shown.is_same(cluster)))
    }
}
