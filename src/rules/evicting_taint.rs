//! `evicting-taint`: a new NoExecute taint reaches running nodes.

use super::messages::phrases::title;
use super::messages::{contents, phrases};
use super::repairs::{Choice, NoPatch, RepairRequest};
use super::{
    AtRisk, Check, Definition, Detail, Message, PoolChange, Remedy, Role, RootCauses, Rule, Severity, Supersedes,
    Violation,
};
use crate::impact::{Cause, Confidence};
use crate::terraform::highlight::Highlight;
use crate::terraform::plan::{Change, Path, Value};
use crate::util::text::listed;

pub(super) const RULE: Definition =
    Definition { role: Role::Consequence, supersedes: Supersedes::Nothing, checks: &[Check::Pool(check)] };

struct EvictingTaint<'a> {
    pool_change: &'a PoolChange<'a>,
}

fn check<'a>(pool_change: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    let taints = pool_change.impact.losses_by(|cause| matches!(cause, Cause::Taint(_)));
    let is_certain = taints.iter().any(|taint| taint.confidence == Confidence::Certain);
    Violation::of_losses(
        Rule::EvictingTaint,
        Severity::error_if(is_certain),
        EvictingTaint { pool_change },
        pool_change,
        taints,
    )
}

impl Detail for EvictingTaint<'_> {
    fn message(&self, violation: &Violation<'_>, _: &RootCauses<'_>) -> Message {
        let EvictingTaint { pool_change } = *self;
        let (pool, losses) = (pool_change.pool, &violation.losses);
        let taints =
            losses.iter().filter_map(|loss| if let Cause::Taint(taint) = loss.cause { Some(taint) } else { None });
        let (summary, effect) = match losses.iter().any(|loss| loss.confidence == Confidence::Certain) {
            true => (
                format!("the new taint {} evicts pods from {}", listed(taints.clone()), title(pool)),
                "The taint reaches",
            ),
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
        let workloads = pool_change.contents.map(contents::workloads).filter(|workloads| !workloads.is_empty());
        Message {
            summary,
            highlights: taints.map(|taint| mark(&taint.path)).collect(),
            effect: format!(
                "{effect} {} at once. Every pod without a toleration is evicted, whatever its disruption budget says.",
                phrases::all_nodes(pool_change)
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

    fn repair<'s>(&'s self, _: RepairRequest<'s>) -> Choice<'s> {
        Err(NoPatch::NeedsDecision)
    }

    fn at_risk(&self) -> Option<AtRisk> {
        Some(AtRisk { workloads: contents::workloads(self.pool_change.contents?), ..AtRisk::default() })
    }
}

/// Some providers spell the effects as constants.
fn spells_constant(taint: &Value) -> bool {
    taint.exposed_text().is_some_and(|text| text.ends_with("NO_EXECUTE")) || taint.parts().any(spells_constant)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::*;

    #[test]
    fn only_a_new_taint_that_evicts_counts() {
        let taints = |effect| json!([{ "key": "gpu", "value": "1", "effect": effect }]);
        assert_eq!(
            cce_pool("a", 3).after("taints", taints("NoExecute")).finds(Rule::EvictingTaint),
            [(Severity::Error, None)]
        );
        assert_eq!(cce_pool("a", 3).unknown("taints").finds(Rule::EvictingTaint), [(Severity::Warning, None)]);
        assert_eq!(cce_pool("a", 3).after("taints", taints("NoSchedule")).finds(Rule::EvictingTaint), []);
        assert_eq!(
            cce_pool("a", 3).both("taints", taints("NoExecute")).after("priority", json!(1)).finds(Rule::EvictingTaint),
            []
        );
    }
}
