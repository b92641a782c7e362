//! A pool that is deleted, replaced, or destroyed with its cluster.

use std::collections::HashMap;

use super::{Cause, Certainty, Fate, Loss, Manner, Which};
use crate::census::Census;
use crate::grouping::grouped;
use crate::pool::{ByCluster, Pool};
use crate::tfplan::Action;

pub(super) fn loss<'a>(pool: &Pool<'_>, census: &Census<'_>, successors: &Successors<'a>) -> Option<Loss<'a>> {
    let cause = match pool.action {
        _ if pool.exists() && pool.cluster.is_some_and(|cluster| cluster.action.destroys()) => Cause::WithCluster,
        Action::Delete => Cause::Deleted { successor: successors.of(pool) },
        Action::Replace { .. } => Cause::Replaced,
        _ => return None,
    };
    Some(Loss {
        cause,
        paths: pool.forcing.iter().map(|forcing| forcing.path.clone()).collect(),
        which: Which::All,
        most: census.live.all(),
        fate: Fate::Destroyed,
        manner: Manner::Together,
        certainty: Certainty::Certain,
    })
}

/// The pools that apply creates, by their name and their cluster.
pub(super) struct Successors<'a>(HashMap<String, ByCluster<&'a Pool<'a>>>);

impl<'a> Successors<'a> {
    pub fn new(pools: &'a [Pool<'a>]) -> Successors<'a> {
        let created = pools.iter().filter(|pool| pool.action.creates());
        let by_name = grouped(
            created.filter_map(|pool| Some((pool.new_name().exposed_text()?, (pool.new.cluster.clone()?, pool)))),
        );
        Successors(by_name.into_iter().map(|(name, pools)| (name, pools.into_iter().collect())).collect())
    }

    fn of(&self, pool: &Pool<'_>) -> Option<&'a Pool<'a>> {
        // A deposed object cannot be moved.
        let cluster = pool.old.cluster.as_ref().filter(|_| pool.resource.deposed.is_none())?;
        let mut namesakes = self.0.get(&pool.old_name().exposed_text()?)?.in_cluster(cluster).copied();
        namesakes.find(|other| other.resource.address != pool.resource.address)
    }
}
