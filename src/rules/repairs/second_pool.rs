//! What a second pool has to spare the first, and how it may be named.

use super::{Choice, NoPatch};
use crate::fix::{PoolNaming, Repair, SecondPool};
use crate::inventory::{DeclaredIn, Pool};
use crate::profiles::Truth;
use crate::rules::{CauseKind, PlanContext, PoolChange, RootCause, RootCauses};
use crate::terraform::plan::{Action, Change, Path, PathSet};
use crate::util::grouping::distinct_by;

/// A pool's name becomes the value of a node label.
const LONGEST_LABEL: usize = 63;

pub fn choose<'a>(pool_change: &'a PoolChange<'a>, context: &'a PlanContext<'a>) -> Choice<'a> {
    let pool = pool_change.pool;
    if pool.declared_in != DeclaredIn::Resource || pool.profile.single_node {
        return Err(NoPatch::NoOwnBlock);
    }
    if pool_change.is_rebuilt_by_cluster() {
        return Err(NoPatch::Cause);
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
    let refused = pool_change.impact.refusals.iter().flat_map(|refusal| refusal.paths());
    let asking: PathSet<'_> = pool_change.impact.losses.iter().flat_map(|loss| &loss.paths).chain(refused).collect();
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
    let is_following = |change: &&Change| {
        change.after.holds_unknown() && !context.causes.behind(pool.resource, &change.path).is_empty()
    };
    let (names, naming) = (&pool.profile.attributes, naming(pool));
    let placement = [&names.labels, &names.taints].into_iter().flat_map(|names| &names.0).map(|name| name.path());
    Ok(Repair::SecondPool(SecondPool {
        resource: pool.resource,
        required,
        others,
        tags,
        generated_name: names
            .name
            .pick(pool.values.before)
            .filter(|_| naming.is_none())
            .and_then(|name| name.exact_path()),
        naming,
        placement: placement.collect(),
        count: count(pool_change),
        following: pool.changes.iter().filter(is_following).map(|change| change.path.clone()).collect(),
    }))
}

fn count(pool_change: &PoolChange<'_>) -> Option<(Path, Option<u64>)> {
    let (pool, size) = (pool_change.pool, &pool_change.pool.new.size);
    let live = pool_change.live_nodes.count.known().filter(|_| !pool.hides_numbers());
    let allowed =
        live.map(|live| size.total_max().filter(|_| size.autoscaled == Truth::Yes).map_or(live, |max| live.min(max)));
    // A count that the same edit lowers is meant.
    let is_lowered = size.total() < pool.old.size.total() && pool.refreshed.is_none();
    let needed = allowed.filter(|live| size.total().is_some_and(|planned| planned < *live) && !is_lowered);
    Some((size.count.path.clone()?, needed.map(|live| live.div_ceil(size.zone_factor().max(1)))))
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
