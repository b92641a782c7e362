//! `pool-rename`: a pool is destroyed and made again because its address changed.

use super::messages::phrases::{self, title};
use super::messages::{pool_loss, rename};
use super::repairs::{Choice, RepairRequest};
use super::{
    Check, Definition, Detail, Message, PoolChange, Role, RootCauses, Rule, Severity, Supersedes, Violation, repairs,
};
use crate::impact::Cause;
use crate::inventory::Pool;
use crate::terraform::plan::Action;

pub(super) const RULE: Definition = Definition {
    role: Role::Cause,
    supersedes: Supersedes::AsSpecialCase(&[Rule::PoolDelete]),
    checks: &[Check::Pool(check)],
};

struct PoolRename<'a> {
    pool_change: &'a PoolChange<'a>,
    successor: &'a Pool<'a>,
}

fn check<'a>(pool_change: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    let loss = pool_change.impact.losses.first()?;
    let Cause::Deleted { successor: Some(successor) } = loss.cause else { return None };
    Violation::of_losses(
        Rule::PoolRename,
        Severity::Error,
        PoolRename { pool_change, successor },
        pool_change,
        vec![loss],
    )
}

impl Detail for PoolRename<'_> {
    fn message(&self, violation: &Violation<'_>, causes: &RootCauses<'_>) -> Message {
        let PoolRename { pool_change, successor } = *self;
        let pool = pool_change.pool;
        let to = &successor.resource.address;
        let message = pool_loss::of_all_nodes(pool_change, violation, causes);
        let (summary, namesake) = match successor.action {
            Action::Update => (
                format!("the list has shifted, so {} is deleted in the place of {}", title(pool), title(successor)),
                format!("{to} is only renamed, and keeps its disks and its Node."),
            ),
            _ => (
                format!("{} is destroyed and made again, because its address changed", title(pool)),
                format!("{to} creates a {} of the same name.", phrases::noun(pool)),
            ),
        };
        Message {
            summary,
            evidence: [vec![namesake], message.evidence].concat(),
            fix: rename::of_pool(pool, successor, causes),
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
    fn the_new_pool_needs_the_same_name_and_cluster() {
        let with_new = |key, value| {
            cce_pool("a", 3).deleted().and(cce_pool("b", 3).created().after("name", json!("a")).after(key, value))
        };
        assert_eq!(with_new("flavor", json!("huge")).finds(Rule::PoolRename), [(Severity::Error, Some(3))]);
        assert_eq!(with_new("name", json!("b")).finds(Rule::PoolRename), []);
        assert_eq!(with_new("cluster_id", json!("other")).finds(Rule::PoolRename), []);
    }
}
