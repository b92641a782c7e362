//! `apply-rejected`: the plan succeeds, but the provider or the service will refuse the update or the new pool.

use super::messages::machines;
use super::messages::phrases::title;
use super::messages::{phrases, procedure};
use super::repairs::{Choice, NoPatch, RepairRequest, second_pool};
use super::{
    Check, Definition, Detail, Message, PoolChange, Remedy, Role, RootCauses, Rule, Severity, Supersedes, Violation,
};
use crate::impact::ApplyRefusal;
use crate::terraform::plan::{Change, Path, Value, diff};
use crate::util::text::listed;

pub(super) const RULE: Definition = Definition {
    role: Role::Cause,
    supersedes: Supersedes::WhileOn(&[Rule::ScalingBounds]),
    checks: &[Check::Pool(check)],
};

struct ApplyRejected<'a> {
    pool_change: &'a PoolChange<'a>,
    refusal: &'a ApplyRefusal<'a>,
}

fn check<'a>(pool_change: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    let refusal = pool_change.impact.refusals.first()?;
    Some(Violation::new(Rule::ApplyRejected, Severity::Error, ApplyRejected { pool_change, refusal }))
}

impl Detail for ApplyRejected<'_> {
    fn message(&self, _: &Violation<'_>, causes: &RootCauses<'_>) -> Message {
        let ApplyRejected { pool_change, refusal } = *self;
        let pool = pool_change.pool;
        let (reason, source, fix) = match refusal {
            ApplyRefusal::Rejected { fact, .. } => (fact.reason.clone(), &fact.source, vec![Remedy::say(&fact.fix)]),
            ApplyRefusal::Unprepared { fact, needed, .. } if fact.keeps_disks => {
                let allow = Remedy::say(format!("Set {needed} to let apply run. {}", fact.effect));
                let reason = format!("This edit stops the machine, which the provider refuses to do without {needed}.");
                (reason, &fact.source, [vec![allow], machines::restart_in_turn(pool_change)].concat())
            }
            ApplyRefusal::Unprepared { fact, needed, .. } => {
                let allow =
                    Remedy::say(format!("Setting {needed} lets apply run, and then every node goes. {}", fact.effect));
                let reason =
                    format!("This edit recreates the pool, which the provider refuses to do without {needed}.");
                (reason, &fact.source, [vec![allow], procedure::migrate(pool_change, causes)].concat())
            }
        };
        Message {
            summary: match pool.exists() {
                true => format!(
                    "the plan succeeds, but apply will refuse to change {} on {}",
                    listed(refusal.paths()),
                    title(pool)
                ),
                false => format!(
                    "the plan succeeds, but apply will refuse to create {} with this {}",
                    title(pool),
                    listed(refusal.paths())
                ),
            },
            highlights: phrases::highlights(pool, refusal.paths(), "refused at apply"),
            effect: format!("{reason} Apply stops there, and other changes in the plan may already be made."),
            reason: Some(reason),
            evidence: vec![format!("Source: {source}")],
            fix,
            at_risk: Some("a half-applied plan"),
            ..Message::default()
        }
    }

    fn repair<'s>(&'s self, request: RepairRequest<'s>) -> Choice<'s> {
        match self.refusal {
            ApplyRefusal::Unprepared { fact, .. } if !fact.keeps_disks => {
                second_pool::choose(self.pool_change, request.context)
            }
            _ => Err(NoPatch::NeedsDecision),
        }
    }

    fn triggers(&self) -> Option<Vec<Change>> {
        let (pool, paths) = (self.pool_change.pool, self.refusal.paths());
        let as_created = |path: &Path| diff(path, &Value::Null, pool.resource.after.at(path));
        Some(if pool.exists() {
            self.pool_change.changes_at(paths)
        } else {
            paths.iter().flat_map(as_created).collect()
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::*;

    #[test]
    fn a_resize_is_refused_until_the_pool_may_be_rotated() {
        let pool = json!({ "name": "a", "node_count": 2, "vm_size": "Standard_D2s_v5" });
        let resized = || {
            resource("azurerm_kubernetes_cluster_node_pool", "a", pool.clone())
                .after("vm_size", json!("Standard_D4s_v5"))
        };
        assert_eq!(resized().finds(Rule::ApplyRejected), [(Severity::Error, None)]);
        assert_eq!(resized().after("temporary_name_for_rotation", json!("spare")).finds(Rule::ApplyRejected), []);
    }
}
