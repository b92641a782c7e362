//! What a second pool has to spare the first, and how it may be named.

use super::{Choice, NoPatch};
use crate::fix::{PoolNaming, Repair, SecondPool};
use crate::inventory::{DeclaredIn, Pool};
use crate::profiles::Truth;
use crate::rules::{CauseKind, PlanContext, PoolChange, RootCause, RootCauses};
use crate::terraform::plan::{Action, Change, PathSet};
use crate::util::grouping::distinct_by;

/// A pool's name becomes the value of a node label.
const LONGEST_LABEL: usize = 63;

pub(super) fn choose<'a>(pool_change: &'a PoolChange<'a>, context: &'a PlanContext<'a>) -> Choice<'a> {
    let pool = pool_change.pool;
    if pool.declared_in != DeclaredIn::Resource || pool.profile.single_node {
        return Err(NoPatch::NoOwnBlock);
    }
    let causes = RootCauses::of_losses(pool_change, context);
    // A configuration that differs from what it imports may simply be wrong.
    if pool.is_imported || causes.roots.is_empty() || !causes.roots.iter().all(is_plain_edit) {
        return Err(NoPatch::Cause);
    }
    let is_upstream =
        |root: &&RootCause<'_>| root.edit().is_some_and(|(other, _)| other.address != pool.resource.address);
    let upstream: Vec<&RootCause<'a>> = causes.roots.iter().filter(is_upstream).collect();
    let only_follows = |change: &Change| {
        upstream
            .iter()
            .any(|root| root.asker.address == pool.resource.address && root.asked.path.overlaps(&change.path))
    };
    // The root causes have only the first few changes, and every one has to be spared.
    let asking: PathSet<'_> = pool_change.impact.losses.iter().flat_map(|loss| &loss.paths).collect();
    let (mut required, mut others, mut tags) = (Vec::new(), Vec::new(), Vec::new());
    for change in pool.changes.iter().filter(|change| !only_follows(change)) {
        let whole = change.of_whole_block(pool.resource);
        match change {
            _ if change.after.holds_unknown() && !pool.resource.replace_paths.contains(&change.path) => {}
            _ if asking.overlaps(&change.path) => required.push((pool.resource, whole)),
            _ if pool.profile.replace.tags.cover(&change.path) => tags.push(whole),
            _ => others.push(whole),
        }
    }
    required.extend(
        upstream.iter().flat_map(|root| root.edit()).map(|(other, change)| (other, change.of_whole_block(other))),
    );
    let required = distinct_by(required, |(resource, change)| (&resource.address, change.path.clone()));
    Ok(Repair::SecondPool(SecondPool { resource: pool.resource, required, others, tags, naming: naming(pool) }))
}

/// Whether somebody wrote a known value, in the pool or in a resource that stays.
fn is_plain_edit(root: &RootCause<'_>) -> bool {
    match root.kind {
        CauseKind::Own => !root.asked.after.holds_unknown(),
        CauseKind::Upstream { resource, .. } => resource.action == Action::Update,
        _ => false,
    }
}

fn naming<'a>(pool: &Pool<'a>) -> Option<PoolNaming<'a>> {
    let names = &pool.profile.attributes;
    let has_prefix = names.name_prefix.first(pool.values.after).exposed_text().is_some_and(|prefix| !prefix.is_empty());
    let path = names.name.pick(pool.values.before).filter(|_| !has_prefix)?.exact_path()?;
    let rule = pool.profile.naming.iter().find(|rule| pool.scope().all(&rule.when) != Truth::No);
    let (joiner, longest) = rule.map_or(("-", LONGEST_LABEL), |rule| (&rule.joiner, rule.longest));
    Some(PoolNaming { path, joiner, longest })
}
