//! A pool that is deleted, replaced, or destroyed with its cluster.

use super::{Cause, Confidence, Extent, Loss, Manner, NodeFate, Renames};
use crate::inventory::Pool;
use crate::terraform::plan::Action;

pub(super) fn loss<'a>(pool: &Pool<'_>, renames: &Renames<'a>) -> Option<Loss<'a>> {
    let cause = match pool.action {
        _ if pool.exists() && pool.cluster.is_some_and(|cluster| cluster.action.destroys()) => Cause::WithCluster,
        Action::Delete => Cause::Deleted { successor: renames.successor_of_pool(pool) },
        Action::Replace { .. } => Cause::Replaced,
        _ => return None,
    };
    Some(Loss {
        cause,
        paths: pool.forcing.iter().map(|forcing| forcing.path.clone()).collect(),
        edit: None,
        extent: Extent::All,
        fate: NodeFate::Destroyed,
        manner: Manner::Together(None),
        confidence: Confidence::Certain,
    })
}
