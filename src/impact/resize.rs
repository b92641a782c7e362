//! Updates of a pool's count, limits and zones, whether or not the plan shows them.

use super::{Cause, Certainty, Effect, Extent, Loss, Manner, NodeFate, pace};
use crate::inventory::live_nodes::{LiveNodes, NodeCount};
use crate::inventory::{Field, Pool, is_zone};
use crate::profiles::Truth;
use crate::profiles::profile::{CountOnUpdate, PoolProfile, Sent};
use crate::terraform::plan::Path;

pub(super) const RESET: Effect = Effect {
    needs_update: true,
    name: "count reset",
    is_described_by: |profile, _| may_resend_count(profile),
    losses: reset,
};

pub(super) const MINIMUM: Effect = Effect {
    needs_update: true,
    name: "roll on a new minimum",
    is_described_by: |profile, _| profile.size.min_change_rolls.is_some() || may_resend_count(profile),
    losses: changed_minimum,
};

pub(super) const COUNT: Effect = Effect {
    needs_update: true,
    name: "lower count",
    is_described_by: |profile, _| !profile.attributes.count.is_empty(),
    losses: lower_count,
};

pub(super) const ZONES: Effect = Effect {
    needs_update: false,
    name: "dropped zone",
    is_described_by: |profile, _| profile.size.per_zone,
    losses: fewer_zones,
};

pub(super) const MAXIMUM: Effect = Effect {
    needs_update: true,
    name: "lower maximum",
    is_described_by: |profile, _| profile.size.max_enforced,
    losses: lower_maximum,
};

fn may_resend_count(profile: &PoolProfile) -> bool {
    profile.count_on_update.iter().any(|fact| fact.sent == Sent::Always)
}

/// What the provider does with the count in this update.
#[derive(Clone, Copy)]
pub struct SentCount<'a> {
    pub fact: &'a CountOnUpdate,
    /// Whether the live count may be neither the old nor the new one in the plan.
    pub may_be_off_plan: bool,
    /// The most nodes that it adds.
    pub adds: u64,
}

impl<'a> SentCount<'a> {
    pub(super) fn of(pool: &Pool<'a>, live: NodeCount) -> Option<SentCount<'a>> {
        // A doubt never selects the harmless behaviour.
        let fact =
            pool.profile.count_on_update.iter().filter(|_| !pool.new.size.has_no_count()).find(|fact| {
                match pool.scope().all(&fact.when) {
                    Truth::Maybe => fact.sent == Sent::Always,
                    truth => truth == Truth::Yes,
                }
            })?;
        Some(SentCount {
            fact,
            adds: pool.new.size.sent_total().unwrap_or(0).saturating_sub(live.low),
            may_be_off_plan: live.may_differ_from([pool.old.size.total(), pool.new.size.sent_total()]),
        })
    }

    /// Whether apply may resize the pool in a way that the plan does not show.
    pub fn is_reset(&self) -> bool {
        self.fact.sent == Sent::Always && self.may_be_off_plan
    }
}

fn shrink<'a>(pool: &Pool<'_>, cause: Cause<'a>, path: Option<Path>, kept: Option<u64>, most: Option<u64>) -> Loss<'a> {
    Loss {
        cause,
        paths: path.into_iter().collect(),
        edit: None,
        extent: Extent::down_to(kept),
        most,
        fate: NodeFate::Destroyed,
        manner: pace::of_shrinking(pool),
        certainty: if kept.is_some() { Certainty::Certain } else { Certainty::Undecided },
    }
}

fn is_reset(pool: &Pool<'_>, live: NodeCount) -> bool {
    SentCount::of(pool, live).is_some_and(|count| count.is_reset())
}

fn reset<'a>(pool: &'a Pool<'a>, &LiveNodes { count: live, .. }: &LiveNodes<'_>) -> Vec<Loss<'a>> {
    let kept = pool.new.size.sent_total();
    if !is_reset(pool, live) || !live.may_exceed(kept.unwrap_or(0)) {
        return Vec::new();
    }
    vec![shrink(pool, Cause::CountReset, pool.new.size.count.path.clone(), kept, live.above(kept.unwrap_or(0)))]
}

fn changed_minimum<'a>(pool: &'a Pool<'a>, &LiveNodes { count: live, .. }: &LiveNodes<'_>) -> Vec<Loss<'a>> {
    let reports = pool.profile.size.min_change_rolls.as_deref();
    let is_autoscaled = pool.old.size.autoscaled != Truth::No && pool.new.size.autoscaled != Truth::No;
    let may_roll = is_autoscaled && (reports.is_some() || is_reset(pool, live));
    let changed = pool.new.size.min.path.iter().filter(|path| may_roll && pool.is_changed(path));
    let loss = |path: &Path| Loss {
        cause: Cause::MinimumChanged { reports },
        paths: vec![path.clone()],
        edit: None,
        extent: Extent::All,
        most: live.all(),
        fate: NodeFate::Reimaged,
        manner: Manner::Together(None),
        certainty: Certainty::Unverified,
    };
    changed.map(loss).collect()
}

fn lower_count<'a>(pool: &'a Pool<'a>, &LiveNodes { count: live, .. }: &LiveNodes<'_>) -> Vec<Loss<'a>> {
    let (old, new) = (&pool.old.size, &pool.new.size);
    let is_ignored = SentCount::of(pool, live).is_some_and(|count| count.fact.sent == Sent::Never);
    // Against the old zones: a zone that is added does not spare the nodes of the others.
    let kept = match new.count.value {
        Field::Known(count) => Some(count.saturating_mul(old.zone_factor())),
        Field::Null => Some(0),
        Field::Unknown => None,
    };
    let highest = live.known().or(live.high.map(|high| high.max(old.total().unwrap_or(0))));
    let most = highest.map(|highest| highest.saturating_sub(kept.unwrap_or(0)));
    if is_ignored || new.has_no_count() || old.count.value == new.count.value || most == Some(0) {
        return Vec::new();
    }
    vec![shrink(pool, Cause::CountLowered { grown_from: grown_from(pool) }, new.count.path.clone(), kept, most)]
}

fn fewer_zones<'a>(pool: &'a Pool<'a>, live_nodes: &LiveNodes<'_>) -> Vec<Loss<'a>> {
    let (old, new) = (&pool.old.size, &pool.new.size);
    let zones = old.zones.known().map_or(&[][..], Vec::as_slice);
    let dropped: Vec<String> = zones.iter().filter(|zone| new.covers(zone) != Some(true)).cloned().collect();
    if dropped.is_empty() {
        return Vec::new();
    }
    let is_dropped = |label: &str| dropped.iter().any(|zone| is_zone(zone, label));
    let seen = live_nodes.nodes().iter().filter(|(_, node)| node.zone().is_some_and(is_dropped)).count() as u64;
    let (all, lost) = (zones.len() as u64, dropped.len() as u64);
    let most = live_nodes.count.all().map(|high| {
        let in_dropped = seen.max(high.div_ceil(all).saturating_mul(lost)).min(high);
        // A count that is lowered too takes nodes from the zones that stay.
        let new_count = new.count.value.known().filter(|_| old.count.value != new.count.value);
        new_count.map_or(in_dropped, |count| in_dropped.max(high.saturating_sub(count.saturating_mul(all - lost))))
    });
    // Otherwise the cluster's own zones change, and that is listed last.
    let path = pool.changed_zones().or_else(|| Some(pool.changes.last().filter(|_| pool.is_inline)?.path.clone()));
    vec![Loss {
        cause: Cause::ZonesDropped,
        paths: path.into_iter().collect(),
        edit: pool.imposed_zones.clone(),
        extent: Extent::Zones(dropped),
        most,
        fate: NodeFate::Destroyed,
        manner: Manner::Together(None),
        certainty: if new.zones.known().is_some() { Certainty::Certain } else { Certainty::Undecided },
    }]
}

fn lower_maximum<'a>(pool: &'a Pool<'a>, &LiveNodes { count: live, .. }: &LiveNodes<'_>) -> Vec<Loss<'a>> {
    let size = &pool.new.size;
    let Some(path) = size.max.path.clone().filter(|path| pool.is_changed(path)) else { return Vec::new() };
    // A maximum that is unknown until apply is no less than the minimum.
    let (kept, certainty) = match size.total_max() {
        Some(max) => (max, Certainty::Certain),
        None if size.max.value == Field::Unknown => (size.total_min().unwrap_or(0).max(1), Certainty::Undecided),
        None => return Vec::new(),
    };
    let cause = Cause::MaximumLowered { grown_from: grown_from(pool) };
    let loss = Loss { certainty, ..shrink(pool, cause, Some(path), Some(kept), live.above(kept)) };
    live.may_exceed(kept).then_some(loss).into_iter().collect()
}

/// The count that state had, where refresh found a higher one.
fn grown_from(pool: &Pool<'_>) -> Option<u64> {
    pool.refreshed.and_then(|refreshed| refreshed.drifted_from.filter(|state| *state < refreshed.count))
}
