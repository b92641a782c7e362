//! New taints that reach running nodes.

use super::current_size::CurrentSize;
use super::{Cause, Confidence, Effect, Extent, Loss, Manner, NodeFate, declarations};
use crate::inventory::{PlannedTaint, Pool};
use crate::profiles::Truth;

pub(super) const TAINT: Effect = Effect {
    needs_update: true,
    name: "new taint",
    is_described_by: |profile, _| !profile.attributes.taints.is_empty(),
    losses,
};

fn losses<'a>(pool: &'a Pool<'a>, _: &CurrentSize) -> Vec<Loss<'a>> {
    let loss = |taint: &'a PlannedTaint| Loss {
        cause: Cause::Taint(taint),
        paths: vec![taint.path.clone()],
        edit: None,
        extent: Extent::All,
        fate: NodeFate::Evicted,
        manner: Manner::Together(None),
        confidence: if taint.evicts() == Truth::Yes { Confidence::Certain } else { Confidence::Undecided },
    };
    declarations(pool).flat_map(evicting).map(loss).collect()
}

pub(super) fn reach_running_nodes(pool: &Pool<'_>) -> bool {
    pool.scope().any(&pool.profile.taints_spare_running_nodes) != Truth::Yes
}

fn evicting<'a>(pool: &'a Pool<'a>) -> Vec<&'a PlannedTaint> {
    if !reach_running_nodes(pool) {
        return Vec::new();
    }
    let was_there = |taint: &PlannedTaint| {
        pool.old.taints.iter().any(|old| old.evicts() == Truth::Yes && old.is_tolerated_like(taint))
    };
    planned(pool).filter(|taint| taint.evicts() != Truth::No && !was_there(taint)).collect()
}

/// The taints that the user configures. A profile's further attributes list what the service adds, which a plan
/// may leave unknown.
pub(super) fn planned<'a>(pool: &'a Pool<'_>) -> impl Iterator<Item = &'a PlannedTaint> {
    let own = pool.profile.attributes.taints.0.first().map(|name| pool.base.join(&name.path()));
    pool.new.taints.iter().filter(move |taint| own.as_ref().is_some_and(|own| own.overlaps(&taint.path)))
}
