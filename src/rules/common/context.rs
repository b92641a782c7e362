//! What the findings of one plan have in common.

use std::collections::HashMap;

use crate::fix;
use crate::impact::{ArrivalOrder, Renames};
use crate::inventory::{Cluster, Pool};
use crate::rules::{Analysis, PoolChange};
use crate::terraform::hcl::Locator;
use crate::terraform::plan::{Action, Resource};
use crate::terraform::references::Causes;

const MOST_UNCHANGED: usize = 8;

type ClusterKey = (String, Vec<Option<String>>);

/// What the commands in a finding call the plan and the cluster.
#[derive(Clone, Copy)]
pub struct CommandWords<'a> {
    pub plan: &'a str,
    pub kube_context: Option<&'a str>,
}

pub struct PlanContext<'a> {
    pub pool_changes: &'a [PoolChange<'a>],
    pub clusters: &'a [Cluster<'a>],
    pub causes: &'a Causes,
    /// None where the plan's files are not at hand.
    pub locator: Option<Locator<'a>>,
    pub commands: CommandWords<'a>,
    /// How many pools each cluster loses, if none of its pools is there throughout. Else None.
    losses: HashMap<ClusterKey, Option<usize>>,
    pub renames: &'a Renames<'a>,
    /// Some pools of each type that stay as they are.
    unchanged: HashMap<&'a str, Vec<&'a Resource>>,
}

impl<'a> PlanContext<'a> {
    pub fn new(
        analysis: &'a Analysis<'a>,
        causes: &'a Causes,
        locator: Option<Locator<'a>>,
        commands: CommandWords<'a>,
    ) -> PlanContext<'a> {
        let Analysis { pools: pool_changes, clusters, renames, .. } = analysis;
        let mut losses = HashMap::new();
        for pool_change in pool_changes {
            let comes_first =
                pool_change.impact.arrival.as_ref().is_some_and(|new| new.order == ArrivalOrder::BeforeTheOldGo);
            let leaves_a_gap = pool_change.impact.losses.iter().any(|loss| loss.ends_pool()) && !comes_first;
            if let Some(cluster) = cluster_key(pool_change.pool).filter(|_| pool_change.pool.exists()) {
                let count: &mut Option<usize> = losses.entry(cluster).or_insert(Some(0));
                *count = count.filter(|_| leaves_a_gap).map(|count| count + 1);
            }
        }
        let mut unchanged: HashMap<&str, Vec<&Resource>> = HashMap::new();
        for resource in pool_changes.iter().map(|own| own.pool.resource).filter(|own| own.action == Action::Keep) {
            let alike = unchanged.entry(&resource.kind).or_default();
            alike.extend((alike.len() < MOST_UNCHANGED).then_some(resource));
        }
        PlanContext { pool_changes, clusters, causes, locator, commands, losses, renames, unchanged }
    }

    pub fn unchanged_like(&self, resource: &Resource) -> &[&'a Resource] {
        self.unchanged.get(resource.kind.as_str()).map_or(&[], Vec::as_slice)
    }

    /// Whether the pool's block ignores its count. None where neither the files nor the plan show that.
    pub fn ignores_count(&self, pool: &Pool<'_>) -> Option<bool> {
        let count = pool.new.size.count.path.as_ref()?;
        if pool.is_changed(count) {
            return Some(false);
        }
        fix::is_ignored(self.locator?.evaluation, pool.resource, count)
    }

    /// Whether the minimum is raised above a count that the block ignores, as when somebody means to add nodes.
    pub fn is_grown_in_vain(&self, pool: &Pool<'_>) -> bool {
        let (old, new) = (&pool.old.size, &pool.new.size);
        let is_raised =
            new.total_min() > old.total_min() && new.total().is_some_and(|count| Some(count) < new.total_min());
        pool.is_updated && is_raised && self.ignores_count(pool) == Some(true)
    }

    /// How many pools go together, if those are all that the plan has in this pool's cluster.
    pub fn pools_lost_with(&self, pool: &Pool<'_>) -> Option<usize> {
        self.losses.get(&cluster_key(pool)?).copied()?.filter(|count| *count > 1)
    }

    /// Whether the installed module around the pool also makes a cluster.
    pub fn shares_module_with_cluster(&self, pool: &Pool<'_>) -> bool {
        let module = &pool.resource.declared.installed_module;
        let is_in_it = |cluster: &Resource| cluster.declared.installed_module == *module;
        match pool.cluster {
            Some(cluster) => is_in_it(cluster.resource),
            None => self.clusters.iter().any(|cluster| is_in_it(cluster.resource)),
        }
    }
}

fn cluster_key(pool: &Pool<'_>) -> Option<ClusterKey> {
    pool.old.cluster.as_ref().map(|cluster| (cluster.short().to_lowercase(), cluster.distinctions()))
}
