//! What a second pool has to spare the first, and how it may be named.

use super::repair::{Choice, Doubt};
use super::scene::Scene;
use super::story::{Spring, Story, Thread};
use crate::fix::{Naming, Repair, SecondPool};
use crate::inventory::Pool;
use crate::profiles::Truth;
use crate::simulate::Outcome;
use crate::terraform::plan::{Action, Change, PathSet};
use crate::util::grouping::distinct_by;

/// A pool's name becomes the value of a node label.
const LONGEST_LABEL: usize = 63;

pub fn second_pool<'a>(outcome: &'a Outcome<'a>, scene: &'a Scene<'a>) -> Choice<'a> {
    let pool = outcome.pool;
    if pool.is_inline || pool.profile.single_node || pool.profile.order.is_some() || pool.resource.held_in.is_some() {
        return Err(Doubt::NoOwnBlock);
    }
    let story = Story::of_losses(outcome, scene);
    // A configuration that differs from what it imports may simply be wrong.
    if pool.is_imported || story.threads.is_empty() || !story.threads.iter().all(is_plain_edit) {
        return Err(Doubt::Cause);
    }
    let is_upstream =
        |thread: &&Thread<'_>| thread.edit().is_some_and(|(other, _)| other.address != pool.resource.address);
    let upstream: Vec<&Thread<'a>> = story.threads.iter().filter(is_upstream).collect();
    let only_follows = |change: &Change| {
        upstream
            .iter()
            .any(|thread| thread.asker.address == pool.resource.address && thread.asked.path.overlaps(&change.path))
    };
    // A story tells only the first few changes, and every one has to be spared.
    let asking: PathSet<'_> = outcome.impact.losses.iter().flat_map(|loss| &loss.paths).collect();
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
        upstream.iter().flat_map(|thread| thread.edit()).map(|(other, change)| (other, change.of_whole_block(other))),
    );
    let required = distinct_by(required, |(resource, change)| (&resource.address, change.path.clone()));
    Ok(Repair::SecondPool(SecondPool { resource: pool.resource, required, others, tags, naming: naming(pool) }))
}

/// Whether somebody wrote a known value, in the pool or in a resource that stays.
fn is_plain_edit(thread: &Thread<'_>) -> bool {
    match thread.spring {
        Spring::Own => !thread.asked.after.holds_unknown(),
        Spring::Upstream { resource, .. } => resource.action == Action::Update,
        _ => false,
    }
}

fn naming<'a>(pool: &Pool<'a>) -> Option<Naming<'a>> {
    let names = &pool.profile.attributes;
    let has_prefix = names.name_prefix.first(pool.values.after).exposed_text().is_some_and(|prefix| !prefix.is_empty());
    let path = names.name.pick(pool.values.before).filter(|_| !has_prefix)?.exact_path()?;
    let rule = pool.profile.naming.iter().find(|rule| pool.scope().all(&rule.when) != Truth::No);
    let (joiner, longest) = rule.map_or(("-", LONGEST_LABEL), |rule| (&rule.joiner, rule.longest));
    Some(Naming { path, joiner, longest })
}
