//! The eviction API's rules. A budget's own `disruptionsAllowed` is true only of today.

use super::Lift;
use super::pod_set::{Health, PodKind, PodSet};
use super::state::{ClusterState, PodId};
use crate::kubernetes::facts::DisruptionBudget;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EvictionRefusal {
    /// The API evicts no pod that two budgets cover.
    Overlaps,
    /// It sets no limit, or counts the replicas of a controller that does not state any.
    Uncountable,
    /// It allows no disruption even with every pod healthy.
    AllowsNone { pods: u32 },
    /// Its allowance is used up by pods that are unready, or that have nowhere to run.
    Spent { healthy: u32, needed: u32, unplaced: u32 },
}

/// What each of the pod set's budgets asks for.
pub(super) struct Quotas {
    /// None where its controller cannot work that out.
    quotas: Vec<Option<Quota>>,
    pub lifts: Vec<Option<Lift>>,
}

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
    pub fn of(pod_set: &PodSet<'_>, lifts: Vec<Option<Lift>>) -> Quotas {
        let mut covered = vec![Covered::default(); pod_set.budgets.len()];
        for class in pod_set.pods.iter().map(|pod| &pod_set.classes[pod.class]) {
            for budget in &class.budgets {
                covered[*budget].all += 1;
                covered[*budget].managed += u32::from(class.kind != PodKind::Bare);
                covered[*budget].has_unscalable |= matches!(class.scheduling.owner.0.as_str(), "Job" | "DaemonSet");
            }
        }
        let quota = |(budget, covered): (&&DisruptionBudget, Covered)| {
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
        Quotas { quotas: pod_set.budgets.iter().zip(covered).map(quota).collect(), lifts }
    }

    /// Why the API refuses to evict the pod now. Every budget that covers it has a part in that.
    pub fn refusal(&self, pod: PodId, state: &ClusterState<'_, '_>) -> Option<EvictionRefusal> {
        let health = state.pods[pod].health;
        let budget = match state.class(pod).budgets[..] {
            _ if health == Health::NeverStarted => return None,
            [] => return None,
            [budget] => budget,
            _ => return Some(EvictionRefusal::Overlaps),
        };
        if health == Health::Unready && state.pod_set.budgets[budget].evicts_unready {
            return None;
        }
        let (Some(Quota { pods, needed }), healthy) = (self.quotas[budget], state.healthy[budget]) else {
            return Some(EvictionRefusal::Uncountable);
        };
        let is_met_without_it = health == Health::Unready && healthy >= needed && needed > 0;
        let unplaced = || state.pending.count(|class| state.pod_set.classes[class].budgets.contains(&budget));
        match () {
            _ if healthy > needed || is_met_without_it => None,
            _ if pods <= needed => Some(EvictionRefusal::AllowsNone { pods }),
            _ => Some(EvictionRefusal::Spent { healthy, needed, unplaced: unplaced() }),
        }
    }
}
