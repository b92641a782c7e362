//! The words for updates in place that rebuild the nodes, evict their pods, or fail.

use super::phrases::{self, title};
use super::{advice, contents, procedure, removal};
use crate::finding::{Remedy, Words};
use crate::impact::{Cause, Certainty, Loss, Manner, Refusal};
use crate::mark::Mark;
use crate::outcome::Outcome;
use crate::pool::Pool;
use crate::rules::Violation;
use crate::text::listed;

pub fn apply_rejected(outcome: &Outcome<'_>, refusal: &Refusal<'_>) -> Words {
    let pool = outcome.pool;
    let (reason, source, fix) = match refusal {
        Refusal::Rejected { fact, .. } => (fact.reason.clone(), &fact.source, vec![Remedy::say(&fact.fix)]),
        Refusal::Unprepared { fact, needed, .. } => {
            let allow =
                Remedy::say(format!("Setting {needed} lets apply run, and then every node goes. {}", fact.effect));
            let reason = format!("This edit recreates the pool, which the provider refuses to do without {needed}.");
            (reason, &fact.source, [vec![allow], procedure::migrate(outcome)].concat())
        }
    };
    Words {
        summary: format!(
            "the plan succeeds, but apply will refuse to change {} on {}",
            listed(refusal.paths()),
            title(pool)
        ),
        marks: phrases::marks(pool, refusal.paths(), "refused at apply"),
        effect: format!("{reason} Apply stops there, and other changes in the plan may already be made."),
        evidence: vec![format!("Source: {source}")],
        fix,
        at_risk: Some("a half-applied plan"),
    }
}

/// What the rolls do, as a clause: `changing version rebuilds every node of pool "web"`.
pub fn roll_clause(pool: &Pool<'_>, rolls: &[&Loss<'_>]) -> String {
    let paths = listed(rolls.iter().flat_map(|roll| &roll.paths));
    let cause = if paths.is_empty() { "this update".to_owned() } else { format!("changing {paths}") };
    let verb = if rolls.iter().any(|roll| roll.certainty == Certainty::Certain) { "rebuilds" } else { "may rebuild" };
    let nodes = if pool.profile.single_node { "" } else { "every node of " };
    format!("{cause} {verb} {nodes}{}", title(pool))
}

pub fn node_roll(outcome: &Outcome<'_>, violation: &Violation<'_>, is_drained: bool) -> Words {
    let (pool, rolls) = (outcome.pool, &violation.losses);
    let unforce = |roll: &&Loss<'_>| match &roll.manner {
        Manner::Forced(Some(setting)) => {
            Some(Remedy::say(format!("Turn off {}, so that disruption budgets hold.", phrases::setting(setting))))
        }
        _ => None,
    };
    let mut fix: Vec<Remedy> = rolls.iter().filter_map(unforce).collect();
    if rolls.iter().all(|roll| matches!(roll.cause, Cause::Roll(fact) if fact.drained)) {
        let check = "See that each workload has a disruption budget that allows an eviction, and that the cluster has room for a node's pods:";
        fix.push(Remedy::run(check, ["kubectl get poddisruptionbudgets --all-namespaces".to_owned()]));
        fix.extend(advice(&pool.profile.advice.roll));
    } else {
        fix.extend(procedure::migrate(outcome));
    }
    let manner = if is_drained { "draining them in turn" } else { "with no orderly drain" };
    Words {
        summary: format!("{}, {manner}", roll_clause(pool, rolls)),
        fix,
        ..removal::of_all_nodes(outcome, violation)
    }
}

pub fn evicting_taint(outcome: &Outcome<'_>, violation: &Violation<'_>) -> Words {
    let (pool, losses) = (outcome.pool, &violation.losses);
    let taints = losses.iter().filter_map(|loss| if let Cause::Taint(taint) = loss.cause { Some(taint) } else { None });
    let (summary, effect) = match losses.iter().any(|loss| loss.certainty == Certainty::Certain) {
        true => {
            (format!("the new taint {} evicts pods from {}", listed(taints.clone()), title(pool)), "The taint reaches")
        }
        false => (
            format!("the taints of {} are unknown until apply, and may evict its pods", title(pool)),
            "If one is NoExecute, it reaches",
        ),
    };
    // One line for the taint, rather than one each for its key, value and effect.
    let mark = |path: &crate::tfplan::Path| Mark {
        path: path.clone(),
        shown: format!("{} -> {}", pool.resource.before.at(path), pool.resource.after.at(path)),
        is_change: true,
        label: "reaches the running nodes".to_owned(),
    };
    let workloads = outcome.contents.as_ref().map(contents::workloads).filter(|workloads| !workloads.is_empty());
    Words {
        summary,
        marks: taints.map(|taint| mark(&taint.path)).collect(),
        effect: format!(
            "{effect} {} at once. Every pod without a toleration is evicted, whatever its disruption budget says.",
            phrases::all_nodes(outcome)
        ),
        evidence: workloads
            .map(|workloads| format!("Workloads on these nodes: {}.", listed(workloads)))
            .into_iter()
            .collect(),
        fix: vec![
            Remedy::say(
                "Roll out the toleration to the pods that should stay, storage DaemonSets included, before the taint.",
            ),
            Remedy::say(
                "Or use the effect NoSchedule, and move the other pods with kubectl drain, one node at a time.",
            ),
        ],
        at_risk: Some("pods without a toleration"),
    }
}
