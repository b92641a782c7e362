//! The words for drains that do not finish.

use super::{autoscaler, will};
use crate::explain::phrases::title;
use crate::finding::{Message, Remedy};
use crate::impact::Manner;
use crate::kubernetes::facts::DisruptionBudget;
use crate::rules::PoolChange;
use crate::simulate::rehearsal::{BlockedDrain, EvictionRefusal, Likelihood};
use crate::terraform::highlight::Highlight;
use crate::util::text::{counted, listed};

const MOST_EXPLAINED: usize = 10;

pub(super) fn name(budget: &DisruptionBudget) -> String {
    format!("{}/{}", budget.namespace, budget.name)
}

pub fn drain_blocked(outcome: &PoolChange<'_>, blocked: &[&BlockedDrain<'_>], outcomes: &[PoolChange<'_>]) -> Message {
    let likelihood = blocked.iter().map(|one| one.likelihood).min().unwrap_or(Likelihood::May);
    let is_forced = outcome.impact.losses.iter().any(|loss| matches!(loss.manner, Manner::Forced(Some(_))));
    let effect = match &outcome.pool.profile.pace.when_blocked {
        _ if is_forced => "The update is forced, so the node goes anyway, with the pods that the budget protects.",
        Some(effect) => effect,
        None => "The drain waits. Whether this service then fails the update or takes the node anyway is not known.",
    };
    let explained = &blocked[..blocked.len().min(MOST_EXPLAINED)];
    let lines = |one: &&BlockedDrain<'_>| {
        let lifted = one
            .lifted_by
            .map(|operator| format!("{operator} lifts this budget once it has moved what the node holds."));
        [Some(reason(one)), lifted, one.autoscaler.map(|can| autoscaler(can, outcomes))].into_iter().flatten()
    };
    let mut fix: Vec<String> = explained.iter().map(|one| remedy(one)).collect();
    fix.dedup();
    Message {
        summary: format!(
            "{} {} block the drain of {}",
            listed(blocked.iter().map(|one| name(one.budget))),
            will(likelihood),
            title(outcome.pool)
        ),
        highlights: vec![Highlight::resource("drains its nodes")],
        effect: effect.to_owned(),
        evidence: explained.iter().flat_map(lines).collect(),
        fix: fix.into_iter().map(Remedy::say).collect(),
        at_risk: Some("a drain that does not finish"),
        ..Message::default()
    }
}

fn reason(blockage: &BlockedDrain<'_>) -> String {
    let cause = match blockage.refusal {
        EvictionRefusal::Overlaps => {
            "covers a pod that another budget covers too, and the API evicts no such pod".to_owned()
        }
        EvictionRefusal::Uncountable => {
            "sets no limit, or one that needs a number of replicas that its pods' controller does not state".to_owned()
        }
        EvictionRefusal::AllowsNone { pods } => {
            format!("allows no disruption of its {}, even when all are healthy", counted(pods, "pod"))
        }
        EvictionRefusal::Spent { healthy, needed, unplaced } => format!(
            "needs {}, and has {healthy} with none to spare, because {}",
            counted(needed, "healthy pod"),
            if unplaced > 0 { "a pod has nowhere to run" } else { "other pods are not ready" }
        ),
    };
    format!("The disruption budget {} {cause}.", name(blockage.budget))
}

fn remedy(blockage: &BlockedDrain<'_>) -> String {
    let budget = name(blockage.budget);
    match (blockage.lifted_by, blockage.refusal) {
        (Some(operator), _) => format!("See that {operator} is healthy, and has another node to move to."),
        (_, EvictionRefusal::Overlaps) => "Narrow the selectors, so that one budget covers each pod.".to_owned(),
        (_, EvictionRefusal::Uncountable) => {
            format!("Give {budget} a minAvailable that is a whole number under its number of pods, or remove it.")
        }
        (_, EvictionRefusal::AllowsNone { pods }) if pods <= 1 => {
            format!("Run a second replica, or set maxUnavailable: 1 in {budget} and accept a short outage.")
        }
        (_, EvictionRefusal::AllowsNone { .. }) => {
            format!("Set maxUnavailable: 1 in {budget}, in the place of its present limit.")
        }
        (_, EvictionRefusal::Spent { unplaced: 0, .. }) => {
            format!("Mend the pods under {budget} that are not ready, or raise its allowance by as many.")
        }
        (_, EvictionRefusal::Spent { .. }) => {
            format!("Make room for the pods under {budget} first: add a node, or let the roll surge.")
        }
    }
}
