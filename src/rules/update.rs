//! Updates in place that rebuild the nodes, evict their pods, or fail.

use super::PoolChange;
use super::{Breach, Violation};
use crate::impact::{Cause, Confidence, Manner};
use crate::profiles::profile::RollReach;
use crate::severity::Severity;

pub fn apply_rejected<'a>(outcome: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    Some(Violation::new(Breach::ApplyRejected(outcome.impact.refusals.first()?), Severity::Error))
}

pub fn node_roll<'a>(outcome: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    let rolls = outcome.impact.losses_by(|cause| matches!(cause, Cause::Roll(_)));
    let is_drained =
        rolls.iter().filter(|roll| roll.is_of_whole_pool()).all(|roll| matches!(roll.manner, Manner::Drained));
    let is_slight = rolls.iter().all(|roll| matches!(roll.cause, Cause::Roll(fact) if fact.reach == RollReach::Few));
    Violation::of(
        outcome,
        rolls,
        Breach::NodeRoll { is_drained },
        if is_slight { Severity::Note } else { Severity::error_if(!is_drained) },
    )
}

pub fn evicting_taint<'a>(outcome: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    let taints = outcome.impact.losses_by(|cause| matches!(cause, Cause::Taint(_)));
    let is_certain = taints.iter().any(|taint| taint.confidence == Confidence::Certain);
    Violation::of(outcome, taints, Breach::EvictingTaint, Severity::error_if(is_certain))
}
