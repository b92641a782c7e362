//! The words for why a disruption budget blocks a drain, and what to do about it.

use super::{rehearsal, room};
use crate::simulate::rehearsal::{BlockedDrain, EvictionRefusal, Lift, LiftProspect};
use crate::simulate::storage::Obstacle;
use crate::util::text::counted;

pub fn reason(drain: &BlockedDrain<'_>) -> String {
    let cause = match drain.refusal {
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
    format!("The disruption budget {} {cause}.", rehearsal::budget_name(drain.budget))
}

pub fn of_operator(lift: Lift) -> String {
    let without_room = lift.operator.cannot_without_room.as_ref().filter(|_| lift.prospect == LiftProspect::LacksRoom);
    let (operator, obstacle) = (&lift.operator.by, without_room.unwrap_or(&lift.operator.cannot));
    match lift.may_succeed() {
        true => format!("{operator} lifts this budget unless {obstacle}, and the evidence does not rule that out."),
        false => format!("{operator} cannot lift this budget, since {obstacle}."),
    }
}

/// `obstacle` is why the replicas of the drained nodes have nowhere to go, if they have not.
pub fn remedy(drain: &BlockedDrain<'_>, obstacle: Option<Obstacle>) -> String {
    let budget = rehearsal::budget_name(drain.budget);
    match (drain.lift, drain.refusal) {
        (Some(lift), _) => {
            let obstacle = obstacle.filter(|_| lift.prospect == LiftProspect::LacksRoom);
            obstacle.map_or(lift.operator.fix.as_str(), |obstacle| room::remedy(obstacle)).to_owned()
        }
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
