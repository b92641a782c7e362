//! Turns what apply does to one pool into the steps of its node group.

use super::current_size::CurrentSize;
use super::{
    ArrivalOrder, Cause, Confidence, Extent, Loss, Manner, NodeFate, PoolImpact, arrival, pace, resize_steps, template,
};
use crate::disruption::{Certainty, Eviction, NodeAction, Phase, Step, Zones};
use crate::inventory::Pool;
use crate::kubernetes::NodeId;
use crate::terraform::plan::Action;

/// `nodes` are all of the pool's that the evidence lists.
pub(super) fn of(pool: &Pool<'_>, impact: &PoolImpact<'_>, size: &CurrentSize, nodes: &[NodeId]) -> Vec<Step> {
    let mut steps = impact.arrival.as_ref().map(|new| creation(pool, size, new.order, nodes)).unwrap_or_default();
    if impact.losses.iter().any(Loss::ends_pool) {
        let (among, all) = (nodes.to_vec(), nodes.len());
        let action = NodeAction::Remove { among, fewest: all, most: all, eviction: Eviction::None };
        steps.push(Step { phase: Phase::Removal, certainty: Certainty::Certain, size: size.count.all(), action });
    } else if matches!(pool.action, Action::Keep | Action::Update) {
        steps.extend(pool.is_updated.then(|| relabelling(pool, impact, size, nodes)));
        steps.extend(resize_steps::of(pool, size, &impact.losses));
        steps.extend(rolls(pool, impact, size, nodes));
        steps.extend(restart(impact, size, nodes));
    }
    steps
}

/// The nodes of a new pool or a replacement.
fn creation(pool: &Pool<'_>, size: &CurrentSize, order: ArrivalOrder, nodes: &[NodeId]) -> Vec<Step> {
    let count = arrival::initial_count(pool);
    let (old_zones, new_zones) = (pool.old.size.counted_zones(), pool.new.size.counted_zones());
    let has_unknown_zones = pool.profile.size.per_zone && new_zones.is_empty();
    // A provisioner makes as many nodes as the pods need, so it makes those that run now again.
    let is_certain = !has_unknown_zones && (count.is_some() || pool.profile.size.always_autoscaled);
    let step = |zones: Zones, present: u64| Step {
        phase: if order == ArrivalOrder::AfterTheOldGo { Phase::Recreation } else { Phase::Creation },
        certainty: if is_certain { Certainty::Certain } else { Certainty::Likely },
        size: count,
        action: NodeAction::Add { count: count.unwrap_or(present), zones },
    };
    // Until a replacement's zones are known, it is taken to have the old ones.
    let zones = if has_unknown_zones { old_zones } else { new_zones };
    let in_zone = |zone: &String| step(Zones::Planned(vec![zone.clone()]), nodes.len().div_ceil(zones.len()) as u64);
    match zones {
        [] => vec![step(zones_of_new_nodes(pool, size), nodes.len() as u64)],
        _ => zones.iter().map(in_zone).collect(),
    }
}

fn relabelling(pool: &Pool<'_>, impact: &PoolImpact<'_>, size: &CurrentSize, nodes: &[NodeId]) -> Step {
    let may_evict = impact.losses.iter().any(|loss| loss.fate == NodeFate::Evicted);
    let action = NodeAction::Relabel { nodes: nodes.to_vec(), edit: template::of_running_nodes(pool), may_evict };
    Step { phase: Phase::Edit, certainty: Certainty::Certain, size: size.count.all(), action }
}

/// One update rolls its nodes once, so only the surest and roughest of its rolls moves pods.
fn rolls(pool: &Pool<'_>, impact: &PoolImpact<'_>, size: &CurrentSize, nodes: &[NodeId]) -> Vec<Step> {
    let rolls = || impact.losses.iter().filter(|loss| loss.fate == NodeFate::Reimaged);
    let weight = |roll: &&Loss<'_>| (certainty_of_roll(roll), !matches!(roll.manner, Manner::Drained));
    let main = rolls().max_by_key(weight);
    let step = |roll: &Loss<'_>| {
        let is_main = main.is_some_and(|main| std::ptr::eq(main, roll));
        // A pool that counts per zone rebuilds each node in its own zone.
        let zones = if pool.profile.size.per_zone { Zones::Unchanged } else { zones_of_new_nodes(pool, size) };
        let eviction = eviction(pool, &roll.manner);
        Step {
            phase: Phase::Roll,
            certainty: if is_main { certainty_of_roll(roll) } else { Certainty::Possible },
            size: size.count.all(),
            action: NodeAction::Replace { nodes: nodes.to_vec(), zones, eviction, surges: pace::surges(pool) },
        }
    };
    rolls().map(step).collect()
}

fn restart(impact: &PoolImpact<'_>, size: &CurrentSize, nodes: &[NodeId]) -> Option<Step> {
    let certainty = |restart: &Loss<'_>| match restart.extent {
        Extent::All if restart.confidence == Confidence::Certain => Certainty::Certain,
        Extent::All => Certainty::Likely,
        _ => Certainty::Possible,
    };
    let certainty = impact.losses.iter().filter(|loss| loss.fate == NodeFate::Restarted).map(certainty).max()?;
    Some(Step {
        phase: Phase::Roll,
        certainty,
        size: size.count.all(),
        action: NodeAction::Restart { nodes: nodes.to_vec() },
    })
}

fn certainty_of_roll(roll: &Loss<'_>) -> Certainty {
    match roll.cause {
        Cause::Roll(_) if roll.confidence == Confidence::Certain && roll.extent == Extent::All => Certainty::Certain,
        Cause::Roll(_) if roll.is_of_whole_pool() => Certainty::Likely,
        _ => Certainty::Possible,
    }
}

pub(super) fn eviction(pool: &Pool<'_>, manner: &Manner) -> Eviction {
    match manner {
        Manner::Drained if pool.profile.pace.overrides_budgets => Eviction::DrainWithTimeout,
        Manner::Drained => Eviction::Drain,
        Manner::Forced(Some(_)) => Eviction::ForcedDrain,
        Manner::Forced(None) | Manner::Together(_) => Eviction::None,
    }
}

/// For a pool whose count is not per zone.
pub(super) fn zones_of_new_nodes(pool: &Pool<'_>, size: &CurrentSize) -> Zones {
    match pool.new.size.zones.known() {
        _ if size.is_listed() && pool.old.size.zones == pool.new.size.zones => Zones::Unchanged,
        Some(zones) => Zones::Planned(zones.clone()),
        None => Zones::Unknown,
    }
}
