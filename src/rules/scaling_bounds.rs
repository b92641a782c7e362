//! `scaling-bounds`: an autoscaled pool's minimum, count and maximum contradict one another.

use super::messages::count_reset;
use super::messages::phrases;
use super::messages::phrases::{number, title};
use super::repairs::{Choice, NoPatch, RepairRequest};
use super::{
    Check, Definition, Detail, Message, PoolChange, Remedy, Role, RootCauses, Rule, Severity, Supersedes, Violation,
};
use crate::inventory::{Number, Pool};
use crate::profiles::Truth;
use crate::terraform::plan::{Change, Path};
use crate::util::text::listed;

pub(super) const RULE: Definition =
    Definition { role: Role::Consequence, supersedes: Supersedes::Nothing, checks: &[Check::Pool(check)] };

const NO_SIZE: &str = "No size meets both limits. The service may refuse them, or the autoscaler cannot act on them.";

const OUTSIDE: &str =
    "The pool is outside its own limits after apply. The service may refuse that, or resize the pool later.";

/// Two sizes that are the wrong way round, each with its total.
#[derive(Clone, Copy)]
enum Bounds<'a> {
    MinimumAboveMaximum([(&'a Number, u64); 2]),
    MinimumAboveCount([(&'a Number, u64); 2]),
    CountAboveMaximum([(&'a Number, u64); 2]),
}

struct ScalingBounds<'a> {
    pool_change: &'a PoolChange<'a>,
    bounds: Bounds<'a>,
}

fn check<'a>(pool_change: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    let (pool, size) = (pool_change.pool, &pool_change.pool.new.size);
    if size.autoscaled != Truth::Yes || !(pool.action.creates() || pool.is_updated) {
        return None;
    }
    let count = size.total().filter(|_| size.count_compares_with_limits() && !pool.profile.size.count_follows_limits);
    let (bounds, severity) = match (size.total_min(), count, size.total_max()) {
        (Some(min), _, Some(max)) if min > max => {
            (Bounds::MinimumAboveMaximum([(&size.min, min), (&size.max, max)]), Severity::Error)
        }
        (Some(min), Some(count), _) if min > count && !is_only_live_count(pool) => {
            (Bounds::MinimumAboveCount([(&size.min, min), (&size.count, count)]), Severity::Warning)
        }
        (_, Some(count), Some(max)) if count > max => {
            (Bounds::CountAboveMaximum([(&size.count, count), (&size.max, max)]), Severity::Warning)
        }
        _ => return None,
    };
    Some(Violation::new(Rule::ScalingBounds, severity, ScalingBounds { pool_change, bounds }))
}

/// Whether the count is what refresh found and no line asks for, so that the autoscaler is free to raise it.
fn is_only_live_count(pool: &Pool<'_>) -> bool {
    let is_unasked =
        |count: &Path| !pool.is_changed(count) && pool.resource.declared.sets_literally(count) == Some(false);
    let names = &pool.profile.attributes;
    let is_filled_by_refresh = pool.refreshed.is_some()
        && names.count.0.iter().any(|count| names.live_count.0.iter().any(|live| live.path() == count.path()));
    pool.is_updated && is_filled_by_refresh && pool.new.size.count.path.as_ref().is_some_and(is_unasked)
}

impl Detail for ScalingBounds<'_> {
    fn message(&self, _: &Violation<'_>, causes: &RootCauses<'_>) -> Message {
        let ScalingBounds { pool_change, bounds } = *self;
        let (pool, pair) = (pool_change.pool, bounds.pair());
        let [greater, lesser] = pair.map(|(_, total)| number(pool, total));
        let (fault, effect) = match bounds {
            Bounds::MinimumAboveMaximum(_) => {
                (format!("a minimum of {greater} above its maximum of {lesser}"), NO_SIZE)
            }
            Bounds::MinimumAboveCount(_) => (format!("a count of {lesser} under its minimum of {greater}"), OUTSIDE),
            Bounds::CountAboveMaximum(_) => (format!("a count of {greater} above its maximum of {lesser}"), OUTSIDE),
        };
        let [low, high] = pair.map(|(size, _)| &size.path);
        let [low_name, high_name] = [low, high].map(listed);
        Message {
            summary: format!("{} has {fault}", title(pool)),
            highlights: [
                phrases::highlights(pool, low, &format!("above {high_name}")),
                phrases::highlights(pool, high, &format!("under {low_name}")),
            ]
            .concat(),
            effect: effect.to_owned(),
            evidence: vec!["Autoscaling is on for the pool after apply.".to_owned()],
            fix: vec![match bounds {
                Bounds::MinimumAboveCount(_) if causes.context.is_grown_in_vain(pool) => {
                    count_reset::grow_by_count(pool)
                }
                _ => Remedy::say(format!("Make {low_name} no greater than {high_name}.")),
            }],
            at_risk: Some("autoscaling"),
            ..Message::default()
        }
    }

    fn repair<'s>(&'s self, _: RepairRequest<'s>) -> Choice<'s> {
        Err(NoPatch::NeedsDecision)
    }

    fn triggers(&self) -> Option<Vec<Change>> {
        Some(self.pool_change.changes_at(self.bounds.pair().iter().flat_map(|(number, _)| &number.path)))
    }
}

impl<'a> Bounds<'a> {
    fn pair(self) -> [(&'a Number, u64); 2] {
        let (Bounds::MinimumAboveMaximum(pair) | Bounds::MinimumAboveCount(pair) | Bounds::CountAboveMaximum(pair)) =
            self;
        pair
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::*;

    #[test]
    fn limits_that_no_size_meets_are_an_error() {
        let with = |key, value| {
            cce_pool("a", 3)
                .both("scale_enable", json!(true))
                .both("min_node_count", json!(2))
                .both("max_node_count", json!(9))
                .after(key, json!(value))
        };
        assert_eq!(with("min_node_count", 10).finds(Rule::ScalingBounds), [(Severity::Error, None)]);
        assert_eq!(with("min_node_count", 4).finds(Rule::ScalingBounds), [(Severity::Warning, None)]);
        assert_eq!(with("max_node_count", 2).finds(Rule::ScalingBounds), [(Severity::Warning, None)]);
        assert_eq!(with("max_node_count", 3).finds(Rule::ScalingBounds), []);
    }
}
