//! `node-roll`: an update in place recreates, reimages or restarts a pool's nodes.

use super::messages::machines;
use super::messages::procedure::advice;
use super::messages::{phrases, pool_loss, procedure};
use super::repairs::NoPatch;
use super::repairs::{Choice, RepairRequest};
use super::{
    Check, Definition, Detail, Message, PoolChange, Remedy, Role, RootCauses, Rule, Severity, Supersedes, Violation,
    repairs,
};
use crate::impact::{Cause, Confidence, Extent, Loss, Manner, NodeFate};
use crate::profiles::Truth;
use crate::profiles::profile::RollReach;
use crate::simulate::RestartReach;

pub(super) const RULE: Definition =
    Definition { role: Role::Cause, supersedes: Supersedes::Nothing, checks: &[Check::Pool(check)] };

struct NodeRoll<'a> {
    pool_change: &'a PoolChange<'a>,
    is_drained: bool,
}

struct Restart<'a> {
    pool_change: &'a PoolChange<'a>,
}

fn check<'a>(pool_change: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    let rolls = pool_change.impact.losses_by(|cause| matches!(cause, Cause::Roll(_)));
    let (restarts, rebuilds): (Vec<_>, Vec<_>) = rolls.into_iter().partition(|roll| roll.fate == NodeFate::Restarted);
    if rebuilds.is_empty() {
        let is_slight = restarts.iter().all(|restart| restart.extent != Extent::All);
        let severity = if is_slight { Severity::Note } else { Severity::error_if(pool_change.wide_restart.is_some()) };
        return Violation::of_losses(Rule::NodeRoll, severity, Restart { pool_change }, pool_change, restarts);
    }
    let rolls = rebuilds;
    let is_drained =
        rolls.iter().filter(|roll| roll.is_of_whole_pool()).all(|roll| matches!(roll.manner, Manner::Drained));
    let is_slight = rolls.iter().all(|roll| matches!(roll.cause, Cause::Roll(fact) if fact.reach == RollReach::Few));
    let severity = if is_slight { Severity::Note } else { Severity::error_if(!is_drained) };
    Violation::of_losses(Rule::NodeRoll, severity, NodeRoll { pool_change, is_drained }, pool_change, rolls)
}

impl Detail for NodeRoll<'_> {
    fn message(&self, violation: &Violation<'_>, causes: &RootCauses<'_>) -> Message {
        let NodeRoll { pool_change, is_drained } = *self;
        let (pool, rolls) = (pool_change.pool, &violation.losses);
        let facts = || rolls.iter().filter_map(|roll| roll.roll());
        let gentler = |roll: &&Loss<'_>| match &roll.manner {
            Manner::Forced(Some(setting)) => {
                Some(format!("Turn off {}, so that disruption budgets hold.", phrases::setting(setting)))
            }
            Manner::Together(Some(setting)) => Some(format!(
                "Lower {} in an earlier apply, so that the nodes go a few at a time.",
                phrases::setting(setting)
            )),
            _ => None,
        };
        let mut steps: Vec<String> =
            rolls.iter().filter_map(gentler).chain(facts().filter_map(|fact| fact.fix.clone())).collect();
        steps.dedup();
        let mut fix: Vec<Remedy> = causes.hold().into_iter().chain(steps.into_iter().map(Remedy::say)).collect();
        if rolls.iter().any(|roll| roll.is_of_whole_pool() && matches!(roll.manner, Manner::Forced(None))) {
            fix.extend(procedure::migrate(pool_change, causes));
        } else if rolls.iter().any(|roll| roll.is_of_whole_pool()) {
            let check = "See that each workload has a disruption budget that allows an eviction, and that the cluster has room for a node's pods:";
            match pool_change.rehearsal.filter(|played| !played.lacks_budgets && played.unknowns.is_empty()) {
                Some(played) if played.stranded.is_empty() && played.blocked.is_empty() => {
                    fix.push(Remedy::say("Apply when the nodes may turn over. In the rehearsal every drain ended, and every pod found room."));
                }
                Some(_) => fix.push(Remedy::say("First mend what the rehearsal found.")),
                None => fix.push(Remedy::run(check, ["kubectl get poddisruptionbudgets --all-namespaces".to_owned()])),
            }
            fix.extend(
                advice(&pool.profile.advice.roll)
                    .filter(|_| pool.scope().any(&pool.profile.advice.roll_unless) == Truth::No),
            );
        } else if rolls.iter().any(|roll| roll.confidence == Confidence::Unlikely) {
            fix.push(Remedy::say(
                "To be sure that nothing rolls, write the old value, so that the plan shows no change.",
            ));
        } else if fix.is_empty() {
            fix.push(Remedy::say("See that each workload can lose a pod at any time."));
        }
        let manner = match is_drained {
            _ if !rolls.iter().any(|roll| roll.is_of_whole_pool())
                && rolls.iter().any(|roll| roll.confidence == Confidence::Unlikely) =>
            {
                "though it probably changes nothing"
            }
            _ if !rolls.iter().any(|roll| roll.is_of_whole_pool()) => "a few at a time",
            true if facts().any(|fact| fact.drain_unverified) => "probably draining them in turn",
            true => "draining them in turn",
            false if rolls.iter().any(|roll| matches!(roll.manner, Manner::Together(_))) => "all at once",
            false => "with no orderly drain",
        };
        Message {
            summary: format!("{}, {manner}", pool_loss::roll_clause(pool, rolls, causes)),
            fix,
            ..pool_loss::of_all_nodes(pool_change, violation, causes)
        }
    }

    fn repair<'s>(&'s self, request: RepairRequest<'s>) -> Choice<'s> {
        repairs::of_pool(self.pool_change, request)
    }
}

impl Detail for Restart<'_> {
    fn message(&self, violation: &Violation<'_>, causes: &RootCauses<'_>) -> Message {
        let (pool_change, restarts) = (self.pool_change, &violation.losses);
        let edit = causes.edits().unwrap_or_else(|| phrases::asking_attributes(pool_change.pool, restarts));
        let is_certain =
            restarts.iter().any(|restart| restart.confidence == Confidence::Certain && restart.extent == Extent::All);
        let company = match pool_change.wide_restart {
            Some(RestartReach::ControlPlaneMajority) => ", and with it a majority of the control plane",
            Some(RestartReach::EveryWorker) => ", and with it every worker",
            Some(RestartReach::AllAlike) => ", and with it every machine of its resource",
            None => ", with no drain",
        };
        let verb = if is_certain { "restarts" } else { "may restart" };
        Message {
            summary: format!("changing {edit} {verb} {}{company}", phrases::title(pool_change.pool)),
            fix: machines::restart_in_turn(pool_change),
            at_risk: Some("the pods on the node"),
            ..pool_loss::of_all_nodes(pool_change, violation, causes)
        }
    }

    fn repair<'s>(&'s self, _: RepairRequest<'s>) -> Choice<'s> {
        Err(NoPatch::NeedsDecision)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::*;

    #[test]
    fn a_roll_is_an_error_unless_it_drains_in_turn() {
        let upgraded = || eks_pool("a", 3).after("version", json!("1.33"));
        assert_eq!(upgraded().finds(Rule::NodeRoll), [(Severity::Warning, Some(3))]);
        assert_eq!(
            upgraded().after("force_update_version", json!(true)).finds(Rule::NodeRoll),
            [(Severity::Error, Some(3))]
        );
        assert_eq!(eks_pool("a", 3).after("tags", json!({ "team": "shop" })).finds(Rule::NodeRoll), []);
    }
}
