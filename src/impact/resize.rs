//! Updates of a pool's count, limits and zones, whether or not the plan shows them.

use super::current_size::CurrentSize;
use super::{Cause, Confidence, Effect, Extent, Loss, Manner, NodeFate, pace};
use crate::inventory::live_nodes::NodeCount;
use crate::inventory::{Field, Pool};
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
    is_described_by: |profile, _| !profile.attributes.count.is_empty() || !profile.attributes.other_counts.is_empty(),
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
            may_be_off_plan: live.may_differ_from([pool.old.size.total(), pool.new.size.sent_total()]),
        })
    }

    /// Whether apply may resize the pool in a way that the plan does not show.
    pub fn is_reset(&self) -> bool {
        self.fact.sent == Sent::Always && self.may_be_off_plan
    }
}

/// `kept` is for each zone, where the pool counts that way. None if it is unknown until apply.
fn shrink<'a>(
    pool: &Pool<'_>,
    size: &CurrentSize,
    cause: Cause<'a>,
    path: Option<Path>,
    kept: Option<u64>,
) -> Vec<Loss<'a>> {
    let loss = Loss {
        cause,
        paths: path.into_iter().collect(),
        edit: None,
        extent: Extent::down_to(kept.map(|kept| kept.saturating_mul(pool.old.size.zone_factor()))),
        fate: NodeFate::Destroyed,
        manner: pace::of_shrinking(pool),
        confidence: if kept.is_some() { Confidence::Certain } else { Confidence::Undecided },
    };
    Vec::from_iter(size.may_exceed(kept.unwrap_or(0)).then_some(loss))
}

fn is_reset(pool: &Pool<'_>, live: NodeCount) -> bool {
    SentCount::of(pool, live).is_some_and(|count| count.is_reset())
}

/// Whether the plan shows a new count, and the provider sends it.
fn is_count_edited(pool: &Pool<'_>, live: NodeCount) -> bool {
    let is_ignored = SentCount::of(pool, live).is_some_and(|count| count.fact.sent == Sent::Never);
    !is_ignored && !pool.new.size.has_no_count() && pool.old.size.count.value != pool.new.size.count.value
}

/// Whether an update sets the pool to its planned count.
pub(super) fn sets_count(pool: &Pool<'_>, live: NodeCount) -> bool {
    pool.is_updated && (is_count_edited(pool, live) || is_reset(pool, live))
}

/// A null count is sent as 0.
fn sent_count(pool: &Pool<'_>) -> Option<u64> {
    match pool.new.size.count.value {
        Field::Known(count) => Some(count),
        Field::Null => Some(0),
        Field::Unknown => None,
    }
}

fn reset<'a>(pool: &'a Pool<'a>, size: &CurrentSize) -> Vec<Loss<'a>> {
    if !is_reset(pool, size.count) {
        return Vec::new();
    }
    shrink(pool, size, Cause::CountReset, pool.new.size.count.path.clone(), sent_count(pool))
}

fn changed_minimum<'a>(pool: &'a Pool<'a>, size: &CurrentSize) -> Vec<Loss<'a>> {
    let reports = pool.profile.size.min_change_rolls.as_deref();
    let is_autoscaled = pool.old.size.autoscaled != Truth::No && pool.new.size.autoscaled != Truth::No;
    let may_roll = is_autoscaled && (reports.is_some() || is_reset(pool, size.count));
    let changed = pool.new.size.min.path.iter().filter(|path| may_roll && pool.is_changed(path));
    let loss = |path: &Path| Loss {
        cause: Cause::MinimumChanged { reports },
        paths: vec![path.clone()],
        edit: None,
        extent: Extent::All,
        fate: NodeFate::Reimaged,
        manner: Manner::Together(None),
        confidence: Confidence::Unverified,
    };
    changed.map(loss).collect()
}

fn lower_count<'a>(pool: &'a Pool<'a>, size: &CurrentSize) -> Vec<Loss<'a>> {
    if !is_count_edited(pool, size.count) {
        return Vec::new();
    }
    let cause = Cause::CountLowered { grown_from: grown_from(pool) };
    shrink(pool, size, cause, pool.new.size.count.path.clone(), sent_count(pool))
}

fn fewer_zones<'a>(pool: &'a Pool<'a>, size: &CurrentSize) -> Vec<Loss<'a>> {
    // A zone with no node is no loss. An empty pool gets the note that says so.
    let with_nodes =
        size.zones.iter().filter(|zone| zone.is_dropped && (zone.most != Some(0) || size.count.is_empty()));
    let dropped: Vec<String> = with_nodes.filter_map(|zone| zone.name.clone()).collect();
    if dropped.is_empty() {
        return Vec::new();
    }
    // If the pool's own zones are as they were, those of its cluster change, and that change is listed last.
    let path = pool
        .changed_zones()
        .or_else(|| Some(pool.changes.last().filter(|_| pool.declared_in.is_cluster_resource())?.path.clone()));
    vec![Loss {
        cause: Cause::ZonesDropped,
        paths: path.into_iter().collect(),
        edit: pool.imposed_zones.clone(),
        extent: Extent::Zones(dropped),
        fate: NodeFate::Destroyed,
        manner: Manner::Together(None),
        confidence: if pool.new.size.zones.known().is_some() { Confidence::Certain } else { Confidence::Undecided },
    }]
}

fn lower_maximum<'a>(pool: &'a Pool<'a>, size: &CurrentSize) -> Vec<Loss<'a>> {
    let new = &pool.new.size;
    let Some(path) = new.max.path.clone().filter(|path| pool.is_changed(path)) else { return Vec::new() };
    // A maximum that is unknown until apply is no less than the minimum.
    let (total, confidence) = match new.total_max() {
        Some(max) => (max, Confidence::Certain),
        None if new.max.value == Field::Unknown => (new.total_min().unwrap_or(0).max(1), Confidence::Undecided),
        None => return Vec::new(),
    };
    let cause = Cause::MaximumLowered { grown_from: grown_from(pool) };
    let losses = shrink(pool, size, cause, Some(path), Some(total.div_ceil(new.zone_factor())));
    losses.into_iter().map(|loss| Loss { confidence, ..loss }).collect()
}

/// The count that state had, where refresh found a higher one.
fn grown_from(pool: &Pool<'_>) -> Option<u64> {
    pool.refreshed.and_then(|refreshed| refreshed.drifted_from.filter(|state| *state < refreshed.count))
}
