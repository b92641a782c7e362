//! `min-count-roll`: changing an autoscaled pool's minimum can replace every node.

use super::messages::phrases::title;
use super::messages::{contents, count_reset, phrases, procedure};
use super::repairs::{Choice, RepairRequest};
use super::{
    Check, Definition, Detail, Message, PoolChange, Remedy, Role, RootCauses, Rule, Severity, Supersedes, Violation,
    repairs,
};
use crate::impact::{Cause, SentCount};
use crate::util::text::listed;

pub(super) const RULE: Definition =
    Definition { role: Role::Cause, supersedes: Supersedes::Nothing, checks: &[Check::Pool(check)] };

struct MinCountRoll<'a> {
    pool_change: &'a PoolChange<'a>,
}

fn check<'a>(pool_change: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    let losses = pool_change.impact.losses_by(|cause| matches!(cause, Cause::MinimumChanged { .. }));
    let is_error = !pool_change.impact.resets().is_empty() || pool_change.data().is_some();
    Violation::of_losses(
        Rule::MinCountRoll,
        Severity::error_if(is_error),
        MinCountRoll { pool_change },
        pool_change,
        losses,
    )
}

impl Detail for MinCountRoll<'_> {
    fn message(&self, violation: &Violation<'_>, causes: &RootCauses<'_>) -> Message {
        let MinCountRoll { pool_change } = *self;
        let (pool, loss) = (pool_change.pool, violation.losses[0]);
        let reports = match loss.cause {
            Cause::MinimumChanged { reports: Some(reports) } => reports,
            _ => {
                "On a provider that resets the count in the same way, users have seen such an edit replace every node."
            }
        };
        let reset = pool_change
            .impact
            .count
            .filter(SentCount::is_reset)
            .map(|count| count_reset::message(pool_change, count.fact, causes))
            .unwrap_or_default();
        let alone = "Apply it alone, at a time when the pool can turn over. Where it cannot, add a second pool with the new minimum and drain this one.";
        let fix = if causes.context.is_grown_in_vain(pool) {
            vec![count_reset::grow_by_count(pool)]
        } else if pool_change.data().is_some() {
            procedure::migrate(pool_change, causes)
        } else {
            vec![Remedy::say(alone)]
        };
        Message {
            summary: format!(
                "changing {} can replace every node of {}",
                causes.edits().unwrap_or_else(|| listed(&loss.paths)),
                title(pool)
            ),
            highlights: [phrases::highlights(pool, &loss.paths, "shown as an update in place"), reset.highlights]
                .concat(),
            effect: match pool_change.impact.resets().is_empty() {
                true => {
                    phrases::sentences([format!("Count on losing {}.", phrases::all_nodes(pool_change)), reset.effect])
                }
                false => format!("{} The nodes that are left may be replaced too.", reset.effect),
            },
            reason: Some(reports.to_owned()),
            evidence: [
                vec![reports.to_owned()],
                reset.evidence,
                contents::grounds(pool_change),
                contents::occupants(pool_change),
            ]
            .concat(),
            next: fix.first().cloned().filter(|_| causes.context.is_grown_in_vain(pool)),
            fix: [reset.fix, fix].concat(),
            ..Message::default()
        }
    }

    fn repair<'s>(&'s self, request: RepairRequest<'s>) -> Choice<'s> {
        repairs::of_pool(self.pool_change, request)
    }

    fn tells_of(&self, other: Rule) -> bool {
        other == Rule::HiddenRescale
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::*;

    #[test]
    fn it_is_an_error_where_the_same_update_removes_nodes() {
        let lowered = || {
            cce_pool("a", 3)
                .both("scale_enable", json!(true))
                .both("min_node_count", json!(2))
                .both("max_node_count", json!(9))
                .after("min_node_count", json!(1))
        };
        assert_eq!(lowered().live(5).finds(Rule::MinCountRoll), [(Severity::Error, Some(5))]);
        assert_eq!(lowered().live(3).finds(Rule::MinCountRoll), [(Severity::Warning, Some(3))]);
        assert_eq!(lowered().both("scale_enable", json!(false)).finds(Rule::MinCountRoll), []);
    }
}
