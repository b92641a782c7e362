//! `hidden-rescale`: an update also resets the pool's size, and the plan does not show it.

use super::messages::phrases::title;
use super::messages::{contents, count_reset, phrases};
use super::repairs::{Choice, RepairRequest};
use super::{
    Check, Definition, Detail, Message, PoolChange, Role, RootCauses, Rule, Severity, Supersedes, Violation, repairs,
};
use crate::impact::SentCount;
use crate::inventory::live_nodes::CountSource;
use crate::profiles::profile::{CountOnUpdate, Sent};
use crate::terraform::highlight::Highlight;
use crate::terraform::plan::Change;
use crate::util::text::listed;

pub(super) const RULE: Definition =
    Definition { role: Role::Cause, supersedes: Supersedes::Nothing, checks: &[Check::Pool(check)] };

#[derive(Clone, Copy, Debug, PartialEq)]
enum Rescale {
    Reset,
    /// The pass rests on the pool holding its old count.
    AssumedHarmless,
    /// The pass rests on upstream's word.
    ReportedFixed,
}

struct HiddenRescale<'a> {
    pool_change: &'a PoolChange<'a>,
    count: SentCount<'a>,
    rescale: Rescale,
}

fn check<'a>(pool_change: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    let (count, resets) = (pool_change.impact.count?, pool_change.impact.resets());
    let is_count_assumed =
        matches!(pool_change.live_nodes.count.basis, CountSource::Assumed | CountSource::UnprovenZero);
    let (rescale, severity) = match count.fact.sent {
        _ if count.is_reset() => (Rescale::Reset, Severity::error_if(!resets.is_empty())),
        Sent::Always if is_count_assumed => (Rescale::AssumedHarmless, Severity::Note),
        Sent::ReportedOnChange if count.may_be_off_plan && pool_change.pool.version.is_some() => {
            (Rescale::ReportedFixed, Severity::Note)
        }
        _ => return None,
    };
    Some(Violation {
        nodes_removed_max: if resets.is_empty() {
            count.is_reset().then_some(0)
        } else {
            pool_change.nodes_taken(&resets)
        },
        losses: resets,
        ..Violation::new(Rule::HiddenRescale, severity, HiddenRescale { pool_change, count, rescale })
    })
}

impl Detail for HiddenRescale<'_> {
    fn message(&self, _: &Violation<'_>, causes: &RootCauses<'_>) -> Message {
        let HiddenRescale { pool_change, count, rescale } = *self;
        let pool = pool_change.pool;
        let note = |summary, evidence| {
            let highlights = phrases::highlights(pool, &pool.new.size.count.path, "the count in state");
            Message { summary, highlights, evidence: vec![evidence], ..Message::default() }
        };
        match rescale {
            Rescale::Reset => hidden_reset(pool_change, count.fact, causes),
            Rescale::AssumedHarmless => note(
                format!("this update also sets {} to {}", title(pool), count_reset::sent(pool)),
                format!(
                    "{} If it was resized outside Terraform, apply undoes that; --live-count or --cluster tells.",
                    phrases::live_count(pool_change)
                ),
            ),
            Rescale::ReportedFixed => {
                let version = listed(pool.version.iter().map(|version| &version.number));
                let summary =
                    format!("provider {version} is reported to leave the size of {} alone in this update", title(pool));
                note(summary, count.fact.basis.clone())
            }
        }
    }

    fn repair<'s>(&'s self, request: RepairRequest<'s>) -> Choice<'s> {
        repairs::of_pool(self.pool_change, request)
    }

    /// Any update at all sends the count.
    fn triggers(&self) -> Option<Vec<Change>> {
        Some(self.pool_change.pool.changes.clone())
    }
}

fn hidden_reset(pool_change: &PoolChange<'_>, fact: &CountOnUpdate, causes: &RootCauses<'_>) -> Message {
    let pool = pool_change.pool;
    let mut message = count_reset::message(pool_change, fact, causes);
    let label =
        if pool.changes.len() == 1 { "the only change that the plan shows" } else { "a change that the plan shows" };
    let others = pool.changes.iter().filter(|change| pool.new.size.count.path.as_ref() != Some(&change.path));
    message.highlights.extend(others.map(|change| Highlight::change(change, label)));
    if !pool_change.impact.resets().is_empty() {
        message.evidence.extend([contents::grounds(pool_change), contents::occupants(pool_change)].concat());
    }
    let (pool_name, sent) = (title(pool), count_reset::sent(pool));
    Message {
        summary: match count_reset::is_in_diff(pool) {
            true => format!("this update sets {pool_name} to {sent}, whatever it holds now"),
            false => format!("this update also resets {pool_name} to {sent}, and the plan does not show it"),
        },
        ..message
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::*;

    #[test]
    fn the_live_count_decides_what_a_harmless_edit_does() {
        let labelled = || {
            cce_pool("a", 3)
                .both("scale_enable", json!(true))
                .both("min_node_count", json!(2))
                .both("max_node_count", json!(9))
                .after("k8s_tags", json!({ "tier": "web" }))
        };
        assert_eq!(labelled().finds(Rule::HiddenRescale), [(Severity::Error, Some(6))]);
        assert_eq!(labelled().live(5).finds(Rule::HiddenRescale), [(Severity::Error, Some(2))]);
        assert_eq!(labelled().live(2).finds(Rule::HiddenRescale), [(Severity::Warning, Some(0))]);
        assert_eq!(labelled().live(3).finds(Rule::HiddenRescale), []);
        assert_eq!(labelled().both("scale_enable", json!(false)).finds(Rule::HiddenRescale), [(Severity::Note, None)]);
    }
}
