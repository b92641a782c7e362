//! What becomes of a pool's nodes, as marks to draw and in words. Both are read from the pool's steps.

use super::{NodeMark, NodeRow};
use crate::disruption::{Certainty, Eviction, GroupScope, NodeAction, Phase, Step};
use crate::rules::PoolChange;
use crate::rules::messages::phrases;
use crate::terraform::plan::Action;
use crate::util::text;

/// None for a pool that keeps every node and pod.
pub(super) fn of(pool_change: &PoolChange<'_>) -> Option<NodeRow> {
    let (pool, group) = (pool_change.pool, pool_change.group);
    group.harmful_steps().next().filter(|_| group.scope != GroupScope::UpdateRefused)?;
    let all = pool_change.live_nodes.count.all();
    let (removed, added) = (group.nodes_removed(), group.nodes_added());
    let keeps_none =
        pool_change.impact.losses.iter().any(|loss| loss.ends_pool()) || pool_change.impact.scales_to_zero();
    let others =
        group.harmful_steps().filter(|_| !keeps_none).filter(|step| !matches!(step.action, NodeAction::Remove { .. }));
    let disturbed = others.max_by_key(|step| (step.phase, step.certainty));
    let removal = (removed != Some(0)).then(|| match keeps_none {
        true if pool.profile.single_node => "destroyed".to_owned(),
        true => format!("{} destroyed together", count(pool_change, all)),
        false if pool_change.live_nodes.count.known().is_some() => {
            format!("{} of {} removed", count(pool_change, removed), count(pool_change, all))
        }
        false => format!("{} removed", removed.map_or("some".to_owned(), |_| count(pool_change, removed))),
    });
    let rest = match () {
        _ if pool.profile.single_node => String::new(),
        _ if removal.is_some() => "the rest ".to_owned(),
        _ => count(pool_change, all) + " ",
    };
    let parts = [removal, disturbed.map(|step| rest + disturbance(step)), arrival(pool_change, added)];
    let left = all.zip(removed).map(|(all, removed)| all.saturating_sub(removed));
    let marks = [
        (NodeMark::Destroyed, removed),
        (if disturbed.is_some() { NodeMark::Disturbed } else { NodeMark::Kept }, left),
        (NodeMark::New, added.or(Some(0))),
    ];
    let marks: Option<Vec<_>> = marks.into_iter().map(|(mark, count)| Some((mark, count?))).collect();
    Some(NodeRow {
        handle: pool.handle() + pool.resource.deposed.as_deref().unwrap_or_default(),
        name: pool
            .name()
            .public_text()
            .map_or_else(|| phrases::title(pool), |name| text::shortened(&name, 40).into_owned()),
        zones: pool
            .old
            .size
            .zones
            .known()
            .filter(|zones| zones.len() == 1 && !pool.old.size.zones_are_sensitive)
            .map(text::listed)
            .unwrap_or_default(),
        marks: marks.filter(|_| !pool.hides_numbers()).unwrap_or_default(),
        words: Vec::from_iter(parts.into_iter().flatten()).join(", "),
    })
}

/// `3` where the live count is known, and else `up to 3`.
fn count(pool_change: &PoolChange<'_>, most: Option<u64>) -> String {
    match most.filter(|_| !pool_change.pool.hides_numbers()) {
        Some(count) if pool_change.live_nodes.count.known().is_some() => count.to_string(),
        Some(count) => format!("up to {count}"),
        None => "all".to_owned(),
    }
}

fn disturbance(step: &Step) -> &'static str {
    match (&step.action, step.certainty) {
        (NodeAction::Replace { eviction: Eviction::None, .. }, Certainty::Certain) => "rebuilt with no drain",
        (NodeAction::Replace { .. }, Certainty::Certain) => "rebuilt in turn",
        (NodeAction::Replace { .. }, _) => "may be rebuilt",
        (NodeAction::Restart { .. }, Certainty::Certain) => "restarted",
        (NodeAction::Restart { .. }, _) => "may be restarted",
        (NodeAction::Disconnect { .. }, _) => "cut off",
        _ => "emptied of the pods that have no toleration",
    }
}

fn arrival(pool_change: &PoolChange<'_>, added: Option<u64>) -> Option<String> {
    let is_resized = pool_change.pool.action == Action::Update && pool_change.group.nodes_removed() != Some(0);
    let step = pool_change.group.steps.iter().find(|step| matches!(step.action, NodeAction::Add { .. }))?;
    let new = match added.filter(|_| !pool_change.pool.hides_numbers()) {
        Some(count) => format!("{count} new"),
        None => "new ones".to_owned(),
    };
    Some(match step.phase {
        Phase::Recreation => format!("then {new}"),
        // A pool of unknown size shrinks or grows, and not both.
        _ if is_resized && added.is_some() && pool_change.live_nodes.count.known().is_none() => {
            format!("or up to {new}")
        }
        _ => new,
    })
}
