//! What the findings of one plan have in common.

use std::collections::{HashMap, HashSet};

use crate::impact::{ArrivalOrder, Cause};
use crate::inventory::{Cluster, Pool};
use crate::simulate::Outcome;
use crate::terraform::hcl::Locator;
use crate::terraform::plan::{Resource, Value};
use crate::terraform::references::Causes;

type ClusterKey = (String, Vec<Option<String>>);

pub struct PlanContext<'a> {
    pub outcomes: &'a [Outcome<'a>],
    pub clusters: &'a [Cluster<'a>],
    pub causes: &'a Causes,
    /// None where the plan's files are not at hand.
    pub locator: Option<Locator<'a>>,
    /// What a command calls the plan.
    pub plan: &'a str,
    /// How many pools each cluster loses, if none of its pools is there throughout. Else None.
    losses: HashMap<ClusterKey, Option<usize>>,
    /// The addresses that take over a pool from another address, or hand theirs on.
    heirs: HashSet<&'a str>,
}

impl<'a> PlanContext<'a> {
    pub fn new(
        outcomes: &'a [Outcome<'a>],
        clusters: &'a [Cluster<'a>],
        causes: &'a Causes,
        locator: Option<Locator<'a>>,
        plan: &'a str,
    ) -> PlanContext<'a> {
        let (mut losses, mut heirs) = (HashMap::new(), HashSet::new());
        for outcome in outcomes {
            let comes_first =
                outcome.impact.arrival.as_ref().is_some_and(|new| new.order == ArrivalOrder::BeforeTheOldGo);
            let leaves_a_gap = outcome.impact.losses.iter().any(|loss| loss.ends_pool()) && !comes_first;
            if let Some(cluster) = cluster_key(outcome.pool).filter(|_| outcome.pool.exists()) {
                let count: &mut Option<usize> = losses.entry(cluster).or_insert(Some(0));
                *count = count.filter(|_| leaves_a_gap).map(|count| count + 1);
            }
            heirs.extend(outcome.impact.losses.iter().filter_map(|loss| match loss.cause {
                Cause::Deleted { successor } => Some(successor?.resource.address.as_str()),
                _ => None,
            }));
        }
        heirs.extend(shifted(outcomes));
        PlanContext { outcomes, clusters, causes, locator, plan, losses, heirs }
    }

    /// How many pools go together, if those are all that the plan has in this pool's cluster.
    pub fn pools_lost_with(&self, pool: &Pool<'_>) -> Option<usize> {
        self.losses.get(&cluster_key(pool)?).copied()?.filter(|count| *count > 1)
    }

    /// Whether another pool slides into this one's address, as in a list that lost an element.
    pub fn is_shifted_onto(&self, pool: &Pool<'_>) -> bool {
        self.heirs.contains(pool.resource.address.as_str())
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

/// The replaced pools whose new name was another's, or whose old name goes to another.
fn shifted<'a>(outcomes: &[Outcome<'a>]) -> Vec<&'a str> {
    let name =
        |pool: &Pool<'_>, name: &Value| Some((cluster_key(pool), pool.resource.kind.clone(), name.exposed_text()?));
    let pools = outcomes.iter().map(|outcome| outcome.pool).filter(|pool| pool.action.destroys() && !pool.is_inline);
    let renamed: Vec<&Pool<'a>> = pools.filter(|pool| !pool.old_name().same_as(pool.new_name())).collect();
    let old: HashSet<_> = renamed.iter().filter_map(|pool| name(pool, pool.old_name())).collect();
    let new: HashSet<_> = renamed.iter().filter_map(|pool| name(pool, pool.new_name())).collect();
    let is_shifted = |pool: &&&Pool<'a>| {
        name(pool, pool.new_name()).is_some_and(|name| old.contains(&name))
            || name(pool, pool.old_name()).is_some_and(|name| new.contains(&name))
    };
    renamed.iter().filter(is_shifted).map(|pool| pool.resource.address.as_str()).collect()
}

fn cluster_key(pool: &Pool<'_>) -> Option<ClusterKey> {
    pool.old.cluster.as_ref().map(|cluster| (cluster.short().to_lowercase(), cluster.distinctions()))
}
