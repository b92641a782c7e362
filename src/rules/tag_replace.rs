//! `tag-replace`: a pool is replaced only because its tags or labels changed.

use super::messages::phrases::{forcing_paths, title};
use super::messages::procedure::advice;
use super::messages::{pool_loss, procedure};
use super::repairs::{Choice, RepairRequest};
use super::{
    Act, Check, Definition, Detail, Message, PoolChange, Role, RootCauses, Rule, Severity, Supersedes, Violation,
    repairs,
};
use crate::inventory::ForcingReason;

pub(super) const RULE: Definition = Definition {
    role: Role::Cause,
    supersedes: Supersedes::AsSpecialCase(&[Rule::PoolReplace]),
    checks: &[Check::Pool(check)],
};

struct TagReplace<'a> {
    pool_change: &'a PoolChange<'a>,
}

fn check<'a>(pool_change: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    let losses = pool_change.replaced_only_for(ForcingReason::Tag)?;
    Violation::of_losses(Rule::TagReplace, Severity::Error, TagReplace { pool_change }, pool_change, losses)
}

impl Detail for TagReplace<'_> {
    fn message(&self, violation: &Violation<'_>, causes: &RootCauses<'_>) -> Message {
        let TagReplace { pool_change } = *self;
        let pool = pool_change.pool;
        let ignore =
            procedure::ignore_changes(pool, "Or keep the edit for new pools, and leave this one as it is.", "");
        let ignore = Some(ignore).filter(|step| !matches!(step.act, Act::Advice) && causes.hold().is_empty());
        let of_provider = [procedure::upgrade(pool), advice(&pool.profile.advice.tags)].into_iter().flatten();
        Message {
            summary: format!(
                "{} is replaced only because {} changed",
                title(pool),
                causes.edits().unwrap_or_else(|| forcing_paths(&pool.forcing))
            ),
            fix: of_provider.chain(causes.undo()).chain(ignore).collect(),
            ..pool_loss::of_all_nodes(pool_change, violation, causes)
        }
    }

    fn repair<'s>(&'s self, request: RepairRequest<'s>) -> Choice<'s> {
        repairs::of_pool(self.pool_change, request)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::*;

    #[test]
    fn tags_have_to_be_the_only_reason() {
        let tagged = || cce_pool("a", 3).after("user_tags", json!({ "team": "shop" }));
        assert_eq!(tagged().replaced_for(&["user_tags"]).finds(Rule::TagReplace), [(Severity::Error, Some(3))]);
        assert_eq!(
            tagged().after("flavor", json!("huge")).replaced_for(&["user_tags", "flavor"]).finds(Rule::TagReplace),
            []
        );
    }
}
