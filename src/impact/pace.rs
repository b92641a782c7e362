//! In what manner a roll takes its nodes.

use super::Manner;
use crate::inventory::Pool;
use crate::inventory::live_nodes::NodeCount;
use crate::profiles::profile::RollFact;
use crate::profiles::{Attribute, AttributeOwner, Condition, Scope, Setting, Truth};

/// `scope` is that of `fact`, and `owner` is whose settings are its own.
pub(super) fn manner(
    pool: &Pool<'_>,
    live: NodeCount,
    fact: &RollFact,
    scope: &Scope<'_>,
    owner: &AttributeOwner,
) -> Manner {
    let placed = |setting: Setting| match (&setting.owner, owner) {
        (AttributeOwner::Own, AttributeOwner::Own) => Setting { path: pool.base.join(&setting.path), ..setting },
        (AttributeOwner::Own, other) => Setting { owner: other.clone(), ..setting },
        _ => setting,
    };
    let force = fact.forced_by.iter().find(|condition| condition.holds(scope) != Truth::No);
    match (force, takes_all_at_once(pool, live)) {
        (Some(force), _) => Manner::Forced(force.setting(scope).map(placed)),
        _ if !fact.drained && scope.any(&fact.drained_when) != Truth::Yes => Manner::Forced(None),
        (None, Some(setting)) => Manner::Together(Some(Setting { path: pool.base.join(&setting.path), ..setting })),
        (None, None) => Manner::Drained,
    }
}

pub(super) fn surges(pool: &Pool<'_>) -> bool {
    let pace = &pool.profile.pace;
    let object = if pace.applies_later { pool.values.before } else { pool.values.after };
    let mut amounts = pace.surge.0.iter().filter_map(|attribute| attribute.first(object).exposed_text());
    !pool.profile.is_one_machine()
        && !amounts.any(|amount| amount.trim_end_matches('%') == "0")
        && pool.scope().any(&pace.no_surge_when) != Truth::Yes
}

pub(super) fn of_shrinking(pool: &Pool<'_>) -> Manner {
    if pool.profile.size.drains { Manner::Drained } else { Manner::Together(None) }
}

/// The setting that lets every node be unavailable together. One node has no other way to go.
fn takes_all_at_once(pool: &Pool<'_>, live: NodeCount) -> Option<Setting> {
    let (pace, scope) = (&pool.profile.pace, pool.scope());
    let object = if pace.applies_later { pool.values.before } else { pool.values.after };
    let amount = |attribute: &Attribute| attribute.first(object).exposed_text();
    let is_all_percent = |text: &str| text.parse::<u64>().is_ok_and(|percent| percent >= 100);
    let is_all = |attribute: &&Attribute| {
        amount(attribute).is_some_and(|text| match text.strip_suffix('%') {
            Some(percent) => is_all_percent(percent),
            None => text.parse::<u64>().ok().zip(live.all()).is_some_and(|(nodes, all)| nodes >= all),
        })
    };
    let by_percent =
        pace.unavailable_percent.0.iter().find(|attribute| amount(attribute).is_some_and(|text| is_all_percent(&text)));
    let by_amount = pace.unavailable.0.iter().find(is_all).or(by_percent);
    let setting = by_amount.map(|attribute| Setting {
        owner: AttributeOwner::Own,
        path: attribute.path(),
        value: attribute.first(object).clone(),
    });
    let holds = |condition: &&Condition| condition.holds(&scope) == Truth::Yes;
    setting
        .or_else(|| pace.together_when.iter().find(holds)?.setting(&scope))
        .filter(|_| live.may_exceed(1) || live.all().is_none())
}
