//! Works out, once and zone by zone, how many nodes an update removes from a pool and adds to it.

use super::current_size::{CurrentSize, ZoneSize};
use super::steps::{eviction, zones_of_new_nodes};
use super::{Confidence, Extent, Loss, NodeFate, resize};
use crate::disruption::{Certainty, Eviction, NodeAction, Phase, Step, Zones};
use crate::inventory::Pool;
use crate::profiles::Truth;

/// How far the lower counts and maximums of an update take each zone down. They all take the same nodes.
#[derive(Clone, Copy)]
struct Cap {
    /// The fewest and the most nodes that a zone keeps. They differ where a count is unknown until apply.
    keeps_fewest: u64,
    keeps_most: u64,
    certainty: Certainty,
    eviction: Eviction,
}

pub(super) fn of(pool: &Pool<'_>, size: &CurrentSize, losses: &[Loss<'_>]) -> Vec<Step> {
    let cap = Cap::of(pool, losses);
    let drop = Cap {
        keeps_fewest: 0,
        keeps_most: 0,
        certainty: if pool.new.size.zones.known().is_some() { Certainty::Certain } else { Certainty::Likely },
        eviction: Eviction::None,
    };
    let mut steps = Vec::new();
    for zone in &size.zones {
        if zone.is_dropped {
            steps.extend(removal(zone, drop));
        } else {
            steps.extend(cap.and_then(|cap| removal(zone, cap)));
            steps.extend(growth(pool, size, zone, cap));
        }
    }
    steps.extend(removal_in_unknown_zone(size, &steps, cap));
    steps.extend(added_zones(pool));
    steps
}

impl Cap {
    /// None if no count or maximum takes a node.
    fn of(pool: &Pool<'_>, losses: &[Loss<'_>]) -> Option<Cap> {
        let is_cap = |loss: &&Loss<'_>| loss.fate == NodeFate::Destroyed && !matches!(loss.extent, Extent::Zones(_));
        let caps: Vec<&Loss<'_>> = losses.iter().filter(is_cap).collect();
        let kept = |loss: &&Loss<'_>| match loss.extent {
            Extent::Any { kept } => kept.map(|total| total / pool.old.size.zone_factor()),
            Extent::All | Extent::Zones(_) => Some(0),
        };
        let keeps_most = caps.iter().filter_map(kept).min().unwrap_or(u64::MAX);
        let is_certain = keeps_most == 0 || caps.iter().all(|loss| loss.confidence == Confidence::Certain);
        Some(Cap {
            keeps_fewest: caps.iter().map(|loss| kept(loss).unwrap_or(0)).min()?,
            keeps_most,
            certainty: if is_certain { Certainty::Certain } else { Certainty::Likely },
            eviction: eviction(pool, &caps.first()?.manner),
        })
    }
}

fn removal(zone: &ZoneSize, cap: Cap) -> Option<Step> {
    let size = zone.most.map(|most| most.saturating_sub(cap.keeps_fewest));
    let listed = zone.listed.len() as u64;
    let action = NodeAction::Remove {
        among: zone.listed.clone(),
        fewest: listed.saturating_sub(cap.keeps_most) as usize,
        most: size.map_or(listed, |size| size.min(listed)) as usize,
        eviction: cap.eviction,
    };
    (size != Some(0)).then_some(Step { phase: Phase::Removal, certainty: cap.certainty, size, action })
}

/// The zones' own steps have counted these nodes already, but cannot name them.
fn removal_in_unknown_zone(size: &CurrentSize, steps: &[Step], cap: Option<Cap>) -> Option<Step> {
    let among = size.in_unknown_zone.clone();
    let removes = steps.iter().any(|step| step.phase == Phase::Removal);
    let (certainty, fewest) = match cap {
        _ if among.is_empty() || !removes => return None,
        Some(cap) if cap.keeps_most == 0 => (Certainty::Certain, among.len()),
        _ => (Certainty::Likely, 0),
    };
    let eviction = cap.map_or(Eviction::None, |cap| cap.eviction);
    let action = NodeAction::Remove { most: among.len(), among, fewest, eviction };
    Some(Step { phase: Phase::Removal, certainty, size: Some(0), action })
}

/// A zone grows from the nodes that the evidence lists, or else from the old count.
fn growth(pool: &Pool<'_>, size: &CurrentSize, zone: &ZoneSize, cap: Option<Cap>) -> Option<Step> {
    let count = pool.new.size.count.value.known().filter(|_| resize::sets_count(pool, size.count))?;
    let planned = cap.map_or(*count, |cap| cap.keeps_most.min(*count));
    let present = match size.is_listed() {
        true => Some(zone.listed.len() as u64),
        false => pool.old.size.count.value.known().copied(),
    };
    let count = present.map_or(0, |present| planned.saturating_sub(present));
    let is_exact = size.is_listed() && size.count.known().is_some();
    let most = if is_exact { planned.saturating_sub(zone.most?) } else { planned.saturating_sub(zone.fewest) };
    let zones = zone.name.clone().map_or_else(|| zones_of_new_nodes(pool, size), |name| Zones::Planned(vec![name]));
    let action = NodeAction::Add { count, zones };
    (count > 0 || most > 0).then_some(Step {
        phase: Phase::Creation,
        certainty: Certainty::Certain,
        size: Some(most),
        action,
    })
}

/// A new zone gets the pool's count. An autoscaler may give it another.
fn added_zones(pool: &Pool<'_>) -> Vec<Step> {
    let (old, new) = (&pool.old.size, &pool.new.size);
    let count = new.initial_count();
    let is_certain = count.is_some() && new.autoscaled == Truth::No;
    let step = |zone: &String| Step {
        phase: Phase::Creation,
        certainty: if is_certain { Certainty::Certain } else { Certainty::Likely },
        size: count,
        action: NodeAction::Add { count: count.unwrap_or(0), zones: Zones::Planned(vec![zone.clone()]) },
    };
    new.counted_zones().iter().filter(|zone| old.covers(zone) == Some(false)).map(step).collect()
}
