//! New taints that reach running nodes.

use super::{Cause, Certainty, Effect, Extent, Loss, Manner, NodeFate, declarations};
use crate::inventory::live_nodes::LiveNodes;
use crate::inventory::{PlannedTaint, Pool};
use crate::profiles::Truth;

pub(super) const TAINT: Effect = Effect {
    needs_update: true,
    name: "new taint",
    is_described_by: |profile, _| !profile.attributes.taints.is_empty(),
    losses,
};

fn losses<'a>(pool: &'a Pool<'a>, live_nodes: &LiveNodes<'_>) -> Vec<Loss<'a>> {
    let loss = |taint: &'a PlannedTaint| Loss {
        cause: Cause::Taint(taint),
        paths: vec![taint.path.clone()],
        edit: None,
        extent: Extent::All,
        most: live_nodes.count.all(),
        fate: NodeFate::Evicted,
        manner: Manner::Together(None),
        certainty: if taint.evicts() == Truth::Yes { Certainty::Certain } else { Certainty::Undecided },
    };
    declarations(pool).flat_map(evicting).map(loss).collect()
}

fn evicting<'a>(pool: &'a Pool<'a>) -> Vec<&'a PlannedTaint> {
    let scope = pool.scope();
    if scope.any(&pool.profile.taints_spare_running_nodes) == Truth::Yes {
        return Vec::new();
    }
    let was_there = |taint: &PlannedTaint| {
        pool.old.taints.iter().any(|old| old.evicts() == Truth::Yes && old.is_tolerated_like(taint))
    };
    planned(pool).filter(|taint| taint.evicts() != Truth::No && !was_there(taint)).collect()
}

/// Names after the profile's first list what the service adds, which a plan may leave unknown.
pub fn planned<'a>(pool: &'a Pool<'_>) -> impl Iterator<Item = &'a PlannedTaint> {
    let own = pool.profile.attributes.taints.0.first().map(|name| pool.base.join(&name.path()));
    pool.new.taints.iter().filter(move |taint| own.as_ref().is_some_and(|own| own.overlaps(&taint.path)))
}
