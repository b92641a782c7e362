//! Which of the plan's clusters the evidence is of.

use std::collections::HashSet;

use crate::cluster::NodeId;
use crate::pool::{ClusterRef, Inventory, Pool};

/// `--cluster-id`, held against every plan of the run.
#[derive(Clone, Copy, Default)]
pub struct Naming<'a> {
    id: Option<&'a str>,
    /// Whether it fits two clusters, as a name that two accounts or regions share does. Then it names neither.
    pub is_ambiguous: bool,
}

impl<'a> Naming<'a> {
    pub fn new<'p>(id: Option<&'a str>, plans: impl Iterator<Item = &'p Inventory<'p>>) -> Naming<'a> {
        let naming = Naming { id, is_ambiguous: false };
        let named: HashSet<&ClusterRef> = plans.flat_map(|inventory| naming.clusters_in(inventory)).collect();
        Naming { is_ambiguous: named.iter().any(|one| named.iter().any(|other| !one.is_same(other))), ..naming }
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

pub(super) struct Identity<'p>(HashSet<&'p ClusterRef>);

impl<'p> Identity<'p> {
    /// `by_id` has, for each pool, the nodes that carry its id.
    pub fn new(inventory: &'p Inventory<'_>, by_id: &[Vec<NodeId>], naming: Naming<'_>) -> Identity<'p> {
        let matched = inventory.pools.iter().zip(by_id).filter(|(_, nodes)| !nodes.is_empty());
        let matched = matched.filter_map(|(pool, _)| pool.old.cluster.as_ref());
        Identity(matched.chain(naming.clusters_in(inventory)).collect())
    }

    pub fn includes(&self, pool: &Pool<'_>) -> bool {
        pool.old.cluster.as_ref().is_some_and(|own| self.0.iter().any(|cluster| cluster.is_same(own)))
    }

    pub fn rules_out(&self, pool: &Pool<'_>) -> bool {
        !self.0.is_empty() && pool.old.cluster.is_some() && !self.includes(pool)
    }
}
