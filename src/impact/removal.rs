//! A pool that is deleted, replaced, or destroyed with its cluster.

use std::collections::HashMap;

use super::{Cause, Certainty, Extent, Loss, Manner, NodeFate};
use crate::inventory::live_nodes::LiveNodes;
use crate::inventory::{ByCluster, Pool};
use crate::terraform::plan::{Action, Value};
use crate::util::grouping::grouped;

pub(super) fn loss<'a>(pool: &Pool<'_>, live_nodes: &LiveNodes<'_>, successors: &Successors<'a>) -> Option<Loss<'a>> {
    let cause = match pool.action {
        _ if pool.exists() && pool.cluster.is_some_and(|cluster| cluster.action.destroys()) => Cause::WithCluster,
        Action::Delete => Cause::Deleted { successor: successors.of(pool) },
        Action::Replace { .. } => Cause::Replaced,
        _ => return None,
    };
    Some(Loss {
        cause,
        paths: pool.forcing.iter().map(|forcing| forcing.path.clone()).collect(),
        edit: None,
        extent: Extent::All,
        most: live_nodes.count.all(),
        fate: NodeFate::Destroyed,
        manner: Manner::Together(None),
        certainty: Certainty::Certain,
    })
}

/// The pools that apply creates, by their name.
pub(super) struct Successors<'a> {
    in_clusters: HashMap<String, ByCluster<&'a Pool<'a>>>,
    /// Kubernetes objects name no cluster.
    in_none: HashMap<String, Vec<&'a Pool<'a>>>,
}

impl<'a> Successors<'a> {
    pub fn new(pools: &'a [Pool<'a>]) -> Successors<'a> {
        let created = pools.iter().filter(|pool| pool.action.creates() && !pool.is_inline);
        let named = created.filter_map(|pool| Some((stem(pool, pool.values.after)?, pool)));
        let by_name = grouped(named.clone().filter_map(|(name, pool)| Some((name, (pool.new.cluster.clone()?, pool)))));
        Successors {
            in_clusters: by_name.into_iter().map(|(name, pools)| (name, pools.into_iter().collect())).collect(),
            in_none: grouped(named.filter(|(_, pool)| pool.resource.held_in.is_some())),
        }
    }

    fn of(&self, pool: &Pool<'_>) -> Option<&'a Pool<'a>> {
        // Neither a deposed object nor a block can be moved.
        let name = stem(pool, pool.values.before).filter(|_| pool.resource.deposed.is_none() && !pool.is_inline)?;
        let is_elsewhere = |other: &&Pool<'_>| other.resource.address != pool.resource.address;
        match &pool.old.cluster {
            Some(cluster) => self.in_clusters.get(&name)?.in_cluster(cluster).copied().find(is_elsewhere),
            None => self
                .in_none
                .get(&name)?
                .iter()
                .copied()
                .filter(|other| other.resource.kind == pool.resource.kind)
                .find(is_elsewhere),
        }
    }
}

/// The name, or what it is generated from.
fn stem(pool: &Pool<'_>, object: &Value) -> Option<String> {
    let names = &pool.profile.attributes;
    [&names.name_prefix, &names.name]
        .into_iter()
        .find_map(|name| name.first(object).exposed_text().filter(|text| !text.is_empty()))
}
