//! The words for updates in place that rebuild the nodes, evict their pods, or fail.

use super::causes::RootCauses;
use super::phrases::{self, title};
use super::{advice, contents, procedure, removal};
use crate::finding::{Message, Remedy};
use crate::impact::{ApplyRefusal, Cause, Confidence, Extent, Loss, Manner};
use crate::inventory::Pool;
use crate::profiles::Truth;
use crate::rules::PoolChange;
use crate::rules::Violation;
use crate::terraform::highlight::Highlight;
use crate::terraform::plan::{Change, Path, Value};
use crate::util::text::listed;

pub fn apply_rejected(outcome: &PoolChange<'_>, refusal: &ApplyRefusal<'_>, causes: &RootCauses<'_>) -> Message {
    let pool = outcome.pool;
    let (reason, source, fix) = match refusal {
        ApplyRefusal::Rejected { fact, .. } => (fact.reason.clone(), &fact.source, vec![Remedy::say(&fact.fix)]),
        ApplyRefusal::Unprepared { fact, needed, .. } => {
            let allow =
                Remedy::say(format!("Setting {needed} lets apply run, and then every node goes. {}", fact.effect));
            let reason = format!("This edit recreates the pool, which the provider refuses to do without {needed}.");
            (reason, &fact.source, [vec![allow], procedure::migrate(outcome, causes)].concat())
        }
    };
    Message {
        summary: format!(
            "the plan succeeds, but apply will refuse to change {} on {}",
            listed(refusal.paths()),
            title(pool)
        ),
        highlights: phrases::highlights(pool, refusal.paths(), "refused at apply"),
        effect: format!("{reason} Apply stops there, and other changes in the plan may already be made."),
        evidence: vec![format!("Source: {source}")],
        fix,
        at_risk: Some("a half-applied plan"),
        ..Message::default()
    }
}

/// What the rolls do, as a clause: `changing version rebuilds every node of pool "web"`.
pub fn roll_clause(pool: &Pool<'_>, rolls: &[&Loss<'_>], causes: &RootCauses<'_>) -> String {
    let paths = causes.edits().unwrap_or_else(|| phrases::asking_attributes(pool, rolls));
    let cause = if paths.is_empty() { "this update".to_owned() } else { format!("changing {paths}") };
    let of_all = || rolls.iter().filter(|roll| roll.extent == Extent::All && roll.is_of_whole_pool());
    let (verb, nodes) =
        match of_all().map(|roll| roll.confidence).min_by_key(|confidence| *confidence != Confidence::Certain) {
            Some(Confidence::Certain) => ("rebuilds", "every node of "),
            Some(_) => ("may rebuild", "every node of "),
            None => ("may rebuild", "nodes of "),
        };
    format!("{cause} {verb} {}{}", if pool.profile.single_node { "" } else { nodes }, title(pool))
}

pub fn node_roll(
    outcome: &PoolChange<'_>,
    violation: &Violation<'_>,
    is_drained: bool,
    causes: &RootCauses<'_>,
) -> Message {
    let (pool, rolls) = (outcome.pool, &violation.losses);
    let facts = || rolls.iter().filter_map(|roll| if let Cause::Roll(fact) = roll.cause { Some(fact) } else { None });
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
        fix.extend(procedure::migrate(outcome, causes));
    } else if rolls.iter().any(|roll| roll.is_of_whole_pool()) {
        let check = "See that each workload has a disruption budget that allows an eviction, and that the cluster has room for a node's pods:";
        fix.push(Remedy::run(check, ["kubectl get poddisruptionbudgets --all-namespaces".to_owned()]));
        fix.extend(
            advice(&pool.profile.advice.roll)
                .filter(|_| pool.scope().any(&pool.profile.advice.roll_unless) == Truth::No),
        );
    } else if rolls.iter().any(|roll| roll.confidence == Confidence::Unlikely) {
        fix.push(Remedy::say("To be sure that nothing rolls, write the old value, so that the plan shows no change."));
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
        summary: format!("{}, {manner}", roll_clause(pool, rolls, causes)),
        fix,
        ..removal::of_all_nodes(outcome, violation, causes)
    }
}

pub fn evicting_taint(outcome: &PoolChange<'_>, violation: &Violation<'_>) -> Message {
    let (pool, losses) = (outcome.pool, &violation.losses);
    let taints = losses.iter().filter_map(|loss| if let Cause::Taint(taint) = loss.cause { Some(taint) } else { None });
    let (summary, effect) = match losses.iter().any(|loss| loss.confidence == Confidence::Certain) {
        true => {
            (format!("the new taint {} evicts pods from {}", listed(taints.clone()), title(pool)), "The taint reaches")
        }
        false => (
            format!("the taints of {} are unknown until apply, and may evict its pods", title(pool)),
            "If one is NoExecute, it reaches",
        ),
    };
    // One line for the taint, rather than one each for its key, value and effect.
    let mark = |path: &Path| {
        let [before, after] = [&pool.resource.before, &pool.resource.after].map(|side| side.at(path).clone());
        Highlight::change(&Change { path: path.clone(), before, after }, "reaches the running nodes")
    };
    let has_constants = taints.clone().any(|taint| spells_constant(pool.resource.after.at(&taint.path)));
    let gentler = if has_constants { "NO_SCHEDULE" } else { "NoSchedule" };
    let workloads = outcome.contents.map(contents::workloads).filter(|workloads| !workloads.is_empty());
    Message {
        summary,
        highlights: taints.map(|taint| mark(&taint.path)).collect(),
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
            Remedy::say(format!(
                "Or use the effect {gentler}, and move the other pods with kubectl drain, one node at a time."
            )),
        ],
        at_risk: Some("pods without a toleration"),
        ..Message::default()
    }
}

/// Some providers spell the effects as constants.
fn spells_constant(taint: &Value) -> bool {
    taint.exposed_text().is_some_and(|text| text.ends_with("NO_EXECUTE")) || taint.parts().any(spells_constant)
}
