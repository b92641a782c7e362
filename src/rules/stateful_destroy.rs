//! `stateful-destroy`: the nodes of a pool with node-local data are destroyed.

use super::messages::phrases::title;
use super::messages::{contents, phrases, pool_loss, procedure, rename, room, volumes};
use super::repairs::{Choice, RepairRequest};
use super::{
    Check, Data, Definition, Detail, Message, PoolChange, Remedy, Role, RootCauses, Rule, Severity, Supersedes,
    Violation, repairs,
};
use crate::impact::Cause;
use crate::simulate::storage::VolumeFate;

pub(super) const RULE: Definition = Definition {
    role: Role::Consequence,
    supersedes: Supersedes::WhileOn(&[Rule::PoolReplace, Rule::PoolDelete, Rule::NodeRoll]),
    checks: &[Check::Pool(check)],
};

struct StatefulDestroy<'a> {
    pool_change: &'a PoolChange<'a>,
    data: Data,
}

fn check<'a>(pool_change: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    let losses = pool_change.impact.losses.iter().filter(|loss| loss.is_of_whole_pool()).collect();
    let detail = StatefulDestroy { pool_change, data: pool_change.data()? };
    Violation::of_losses(Rule::StatefulDestroy, Severity::Error, detail, pool_change, losses)
}

impl Detail for StatefulDestroy<'_> {
    fn message(&self, violation: &Violation<'_>, causes: &RootCauses<'_>) -> Message {
        let StatefulDestroy { pool_change, data } = *self;
        let (pool, cause) = (pool_change.pool, &violation.losses[0].cause);
        let event = match cause {
            Cause::WithCluster => format!("{} is destroyed with its cluster", title(pool)),
            Cause::Roll(_) => pool_loss::roll_clause(pool, &violation.losses, causes),
            Cause::Deleted { .. } => format!("{} is deleted", title(pool)),
            _ => format!("{} is replaced", title(pool)),
        };
        let found = volumes::gravest(pool_change.contents.iter().flat_map(|contents| &contents.volumes));
        let loss = found.as_deref().unwrap_or(match data {
            Data::Signs => "the data that it appears to hold goes with it",
            Data::Found if only_loses_redundancy(pool_change) => "the data on it loses redundancy",
            Data::Found | Data::Declared => "the data on it goes too",
        });
        let signs = pool.signs.iter().filter(|_| data == Data::Signs).filter_map(|sign| sign.path.as_ref());
        let waits = if matches!(cause, Cause::Roll(_)) { "A drain moves pods, and no data." } else { "" };
        let keep_cluster = "Keep the cluster (see its cluster-destroy finding), or back the data up and restore it elsewhere before apply.";
        let message = pool_loss::of_all_nodes(pool_change, violation, causes);
        let unplaced = pool_change.contents.map_or(&[][..], |contents| &contents.unplaced);
        Message {
            summary: format!("{event}, and {loss}"),
            highlights: [message.highlights, phrases::highlights(pool, signs, "a sign of node-local data")].concat(),
            effect: phrases::sentences([&message.effect, waits]),
            reason: room::sentence(unplaced).or(if waits.is_empty() { message.reason } else { Some(waits.to_owned()) }),
            next: room::obstacle(unplaced)
                .map(room::remedy)
                .map(Remedy::say)
                .or(procedure::next_of_removal(pool_change)),
            evidence: [contents::grounds(pool_change), message.evidence].concat(),
            fix: match cause {
                Cause::WithCluster => vec![Remedy::say(keep_cluster)],
                Cause::Deleted { successor: Some(successor) } => rename::of_pool(pool, successor, causes),
                _ => procedure::undo_or_migrate(pool_change, causes),
            },
            ..Message::default()
        }
    }

    fn repair<'s>(&'s self, request: RepairRequest<'s>) -> Choice<'s> {
        repairs::of_pool(self.pool_change, request)
    }
}

fn only_loses_redundancy(pool_change: &PoolChange<'_>) -> bool {
    pool_change.contents.is_some_and(|contents| {
        let worst = contents.volumes.iter().map(|volume| volume.fate).max();
        worst == Some(VolumeFate::LosesRedundancy) && contents.data_paths.is_empty() && contents.empty_dirs.is_empty()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn the_evidence_overrules_the_name_either_way() {
        assert_eq!(cce_pool("postgres", 1).deleted().finds(Rule::StatefulDestroy), [(Severity::Error, Some(1))]);
        assert_eq!(
            cce_pool("postgres", 1)
                .deleted()
                .on([node("postgres", "1", "b"), pod("web", "postgres1", 1)])
                .finds(Rule::StatefulDestroy),
            []
        );
        assert_eq!(cce_pool("a", 1).deleted().finds(Rule::StatefulDestroy), []);
        assert_eq!(
            cce_pool("a", 1)
                .deleted()
                .on([node("a", "1", "b"), local_volume("data", "a1")])
                .finds(Rule::StatefulDestroy),
            [(Severity::Error, Some(1))]
        );
    }
}
