//! `pool-delete`: a pool is deleted, with all its nodes.

use super::messages::phrases::title;
use super::messages::{pool_loss, procedure};
use super::repairs::{Choice, RepairRequest};
use super::{
    Check, Definition, Detail, Message, PoolChange, Role, RootCauses, Rule, Severity, Supersedes, Violation, repairs,
};
use crate::impact::Cause;
use crate::inventory::DeclaredIn;

pub(super) const RULE: Definition =
    Definition { role: Role::Cause, supersedes: Supersedes::Nothing, checks: &[Check::Pool(check)] };

struct PoolDelete<'a> {
    pool_change: &'a PoolChange<'a>,
}

fn check<'a>(pool_change: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    let losses = pool_change.impact.losses_by(|cause| matches!(cause, Cause::Deleted { .. }));
    Violation::of_losses(Rule::PoolDelete, Severity::Error, PoolDelete { pool_change }, pool_change, losses)
}

impl Detail for PoolDelete<'_> {
    fn message(&self, violation: &Violation<'_>, causes: &RootCauses<'_>) -> Message {
        let PoolDelete { pool_change } = *self;
        Message {
            summary: match pool_change.pool.declared_in {
                DeclaredIn::Request => format!("this resource deletes {}", title(pool_change.pool)),
                _ => format!(
                    "{} is deleted: {}",
                    title(pool_change.pool),
                    pool_loss::why(pool_change.pool.resource, &[], causes)
                ),
            },
            next: procedure::next_of_removal(pool_change),
            fix: procedure::undo_or_migrate(pool_change, causes),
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
    fn it_takes_the_nodes_of_every_zone_unless_the_pool_is_abandoned() {
        let pool = || gke_pool("a", &["b", "c"], 2);
        assert_eq!(pool().deleted().finds(Rule::PoolDelete), [(Severity::Error, Some(4))]);
        assert_eq!(pool().before("deletion_policy", json!("ABANDON")).deleted().finds(Rule::PoolDelete), []);
    }
}
