//! The eviction API's rules. A budget's own `disruptionsAllowed` is true only of today.

use super::cast::{Cast, Health, Life};
use super::world::{ReplicaId, World};
use crate::kubernetes::facts::Budget;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    /// The API evicts no pod that two budgets cover.
    Overlaps,
    /// It sets no limit, or counts the replicas of a controller that does not state any.
    Uncountable,
    /// It allows no disruption even with every pod healthy.
    AllowsNone { pods: u32 },
    /// Its allowance is used up by pods that are unready, or that have nowhere to run.
    Spent { healthy: u32, needed: u32, unplaced: u32 },
}

/// What each of the cast's budgets asks for. None where its controller cannot work that out.
pub(super) struct Quotas(Vec<Option<Quota>>);

#[derive(Clone, Copy)]
struct Quota {
    pods: u32,
    needed: u32,
}

#[derive(Clone, Copy, Default)]
struct Covered {
    all: u32,
    managed: u32,
    has_unscalable: bool,
}

/// Both kinds of percentage round up.
fn amount(limit: &str, of: u32) -> Option<u32> {
    match limit.strip_suffix('%') {
        Some(percent) => Some(percent.parse::<u32>().ok()?.saturating_mul(of).div_ceil(100)),
        None => limit.parse().ok(),
    }
}

impl Quotas {
    pub fn of(cast: &Cast<'_>) -> Quotas {
        let mut covered = vec![Covered::default(); cast.budgets.len()];
        for shape in cast.replicas.iter().map(|replica| &cast.shapes[replica.shape]) {
            for budget in &shape.budgets {
                covered[*budget].all += 1;
                covered[*budget].managed += u32::from(shape.life != Life::Bare);
                covered[*budget].has_unscalable |= matches!(shape.demands.owner.0.as_str(), "Job" | "DaemonSet");
            }
        }
        let quota = |(budget, covered): (&&Budget, Covered)| {
            let scale = budget.expected_pods.unwrap_or(0).max(covered.managed);
            let scale = Some(scale).filter(|scale| *scale > 0 && !covered.has_unscalable && !budget.has_failed);
            match (&budget.max_unavailable, &budget.min_available) {
                (Some(most), _) => Some(Quota { pods: scale?, needed: scale?.saturating_sub(amount(most, scale?)?) }),
                (_, Some(least)) if least.ends_with('%') => {
                    Some(Quota { pods: scale?, needed: amount(least, scale?)? })
                }
                (_, Some(least)) => Some(Quota { pods: covered.all, needed: amount(least, 0)? }),
                (None, None) => None,
            }
        };
        Quotas(cast.budgets.iter().zip(covered).map(quota).collect())
    }

    /// Why the API refuses to evict the pod now. Every budget that covers it has a part in that.
    pub fn refusal(&self, replica: ReplicaId, world: &World<'_, '_>) -> Option<Refusal> {
        let health = world.replicas[replica].health;
        let budget = match world.shape(replica).budgets[..] {
            _ if health == Health::NeverStarted => return None,
            [] => return None,
            [budget] => budget,
            _ => return Some(Refusal::Overlaps),
        };
        if health == Health::Unready && world.cast.budgets[budget].evicts_unready {
            return None;
        }
        let (Some(Quota { pods, needed }), healthy) = (self.0[budget], world.healthy[budget]) else {
            return Some(Refusal::Uncountable);
        };
        let is_met_without_it = health == Health::Unready && healthy >= needed && needed > 0;
        let unplaced =
            || world.pending.iter().filter(|other| world.shape(**other).budgets.contains(&budget)).count() as u32;
        match () {
            _ if healthy > needed || is_met_without_it => None,
            _ if pods <= needed => Some(Refusal::AllowsNone { pods }),
            _ => Some(Refusal::Spent { healthy, needed, unplaced: unplaced() }),
        }
    }
}
