//! A pool that is deleted, replaced, or destroyed with its cluster.

use std::collections::HashMap;

use super::{Cause, Certainty, Fate, Loss, Manner, Which};
use crate::census::Census;
use crate::grouping::grouped;
use crate::pool::{ClusterRef, Pool};
use crate::tfplan::{Action, Value};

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

/// The pools that apply creates, by their name and their cluster's.
pub(super) struct Successors<'a>(HashMap<(String, String), Vec<&'a Pool<'a>>>);

impl<'a> Successors<'a> {
    pub fn new(pools: &'a [Pool<'a>]) -> Successors<'a> {
        let created = pools.iter().filter(|pool| pool.action.creates());
        Successors(grouped(created.filter_map(|pool| Some((key(pool.new_name(), pool.new.cluster.as_ref()?)?, pool)))))
    }

    fn of(&self, pool: &Pool<'_>) -> Option<&'a Pool<'a>> {
        // A deposed object cannot be moved.
        let cluster = pool.old.cluster.as_ref().filter(|_| pool.resource.deposed.is_none())?;
        let is_successor = |other: &&Pool<'_>| {
            other.resource.address != pool.resource.address
                && other.new.cluster.as_ref().is_some_and(|other| other.is_same(cluster))
        };
        self.0.get(&key(pool.old_name(), cluster)?)?.iter().copied().find(is_successor)
    }
}

fn key(name: &Value, cluster: &ClusterRef) -> Option<(String, String)> {
    Some((name.exposed_text()?, cluster.short().to_lowercase()))
}
