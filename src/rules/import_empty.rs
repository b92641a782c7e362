//! `import-empty`: a pool is replaced only because the provider did not read an attribute.

use super::messages::phrases::{forcing_paths, title};
use super::messages::procedure::advice;
use super::messages::{phrases, pool_loss, procedure};
use super::repairs::{Choice, RepairRequest};
use super::{
    Check, Definition, Detail, Message, PoolChange, Remedy, Role, RootCauses, Rule, Severity, Supersedes, Violation,
    repairs,
};
use crate::inventory::ForcingReason;

pub(super) const RULE: Definition = Definition {
    role: Role::Cause,
    supersedes: Supersedes::AsSpecialCase(&[Rule::PoolReplace]),
    checks: &[Check::Pool(check)],
};

struct ImportEmpty<'a> {
    pool_change: &'a PoolChange<'a>,
}

fn check<'a>(pool_change: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    let losses = pool_change.replaced_only_for(ForcingReason::Unread)?;
    Violation::of_losses(Rule::ImportEmpty, Severity::Error, ImportEmpty { pool_change }, pool_change, losses)
}

impl Detail for ImportEmpty<'_> {
    fn message(&self, violation: &Violation<'_>, causes: &RootCauses<'_>) -> Message {
        let ImportEmpty { pool_change } = *self;
        let pool = pool_change.pool;
        let reader = if pool.is_imported { "the import" } else { "refresh" };
        let unread = "The provider did not read the old value, so the plan shows no real difference: the running nodes may already match.";
        let ignore = procedure::ignore_changes(
            pool,
            "Check in the console that the running values are the ones you want. Then have Terraform overlook them, which also hides later edits of them.",
            "Add a new pool through its inputs, drain this one, and then take it out of the inputs.",
        );
        let lasting = Remedy::say("The lasting fix is a new pool, made by Terraform beside this one.");
        let fix = [Some(ignore), advice(&pool.profile.advice.import).filter(|_| pool.is_imported), Some(lasting)];
        let message = pool_loss::of_all_nodes(pool_change, violation, causes);
        Message {
            summary: format!(
                "{} is replaced only because {reader} left {} empty",
                title(pool),
                forcing_paths(&pool.forcing)
            ),
            highlights: phrases::highlights(
                pool,
                violation.losses.iter().flat_map(|loss| &loss.paths),
                "was not read, and forces replacement",
            ),
            evidence: [vec![unread.to_owned()], message.evidence].concat(),
            reason: Some(unread.to_owned()),
            fix: fix.into_iter().flatten().chain(procedure::evacuate(pool_change)).collect(),
            ..message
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
    fn only_an_old_value_that_was_not_read_counts() {
        let from = |old| cce_pool("a", 3).before("flavor", old).replaced_for(&["flavor"]);
        assert_eq!(from(json!("")).finds(Rule::ImportEmpty), [(Severity::Error, Some(3))]);
        assert_eq!(from(json!("small")).finds(Rule::ImportEmpty), []);
    }
}
