//! `pool-replace`: a pool is replaced, with all its nodes.

use super::messages::phrases::title;
use super::messages::{phrases, pool_loss, procedure};
use super::repairs::{Choice, RepairRequest};
use super::{
    Check, Definition, Detail, Message, PoolChange, Role, RootCauses, Rule, Severity, Supersedes, Violation, repairs,
};
use crate::impact::{Arrival, ArrivalOrder, Cause, PlacementObstacle};
use crate::simulate::Occupancy;

pub(super) const RULE: Definition =
    Definition { role: Role::Cause, supersedes: Supersedes::Nothing, checks: &[Check::Pool(check)] };

/// Whether a replacement can take the old pool's pods.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Room {
    Enough,
    ComesLater,
    Barred(PlacementObstacle),
    /// None where the plan does not say.
    StartsWith(Option<u64>),
}

struct PoolReplace<'a> {
    pool_change: &'a PoolChange<'a>,
    /// Set where only stateless pods need it.
    room: Option<Room>,
}

fn check<'a>(pool_change: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    let is_stateless = pool_change.proven() == Some(Occupancy::Stateless) && pool_change.data().is_none();
    let room = pool_change.impact.arrival.as_ref().filter(|_| is_stateless).map(|arrival| room(pool_change, arrival));
    let losses = pool_change.impact.losses_by(|cause| matches!(cause, Cause::Replaced));
    let severity = Severity::error_if(room != Some(Room::Enough));
    Violation::of_losses(Rule::PoolReplace, severity, PoolReplace { pool_change, room }, pool_change, losses)
}

fn room(pool_change: &PoolChange<'_>, arrival: &Arrival) -> Room {
    let may_select = |label: &String| pool_change.contents.is_none_or(|contents| contents.may_select(label));
    let matters = |obstacle: &PlacementObstacle| {
        *obstacle != PlacementObstacle::LostLabel || arrival.lost_labels.iter().any(may_select)
    };
    match (arrival.obstacle.filter(matters), arrival.fewest_nodes) {
        _ if arrival.order != ArrivalOrder::BeforeTheOldGo => Room::ComesLater,
        (Some(obstacle), _) => Room::Barred(obstacle),
        (None, Some(count)) if !pool_change.live_nodes.count.may_exceed(count) => Room::Enough,
        // There are more than the fewest where the count applies in zones that are not known yet.
        (None, count) => Room::StartsWith(count.filter(|_| count == pool_change.group.nodes_added())),
    }
}

impl Detail for PoolReplace<'_> {
    fn message(&self, violation: &Violation<'_>, causes: &RootCauses<'_>) -> Message {
        let PoolReplace { pool_change, room } = *self;
        let pool = pool_change.pool;
        let room = room.map(|room| match room {
            Room::Enough => "the new pool comes first, with as many nodes".to_owned(),
            Room::ComesLater => "they have no new pool to go to".to_owned(),
            Room::Barred(PlacementObstacle::OtherCluster) => {
                "the new pool is not known to be in the same cluster".to_owned()
            }
            Room::Barred(PlacementObstacle::NewTaint) => {
                "the new pool has a taint that they may not tolerate".to_owned()
            }
            Room::Barred(PlacementObstacle::LostLabel) => "the new pool lacks a label that they may select".to_owned(),
            Room::StartsWith(Some(count)) => format!("the new pool starts with only {}", phrases::nodes(pool, count)),
            Room::StartsWith(None) => "the plan does not say how many nodes the new pool starts with".to_owned(),
        });
        let message = pool_loss::of_all_nodes(pool_change, violation, causes);
        Message {
            summary: format!("{} is replaced: {}", title(pool), pool_loss::why(pool.resource, &pool.forcing, causes)),
            evidence: message
                .evidence
                .into_iter()
                .chain(room.map(|room| format!("Only stateless pods run there, and {room}.")))
                .collect(),
            fix: procedure::undo_or_migrate(pool_change, causes),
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

    fn room_in(plan: TestPlan) -> Room {
        let plan = plan.on([node("a", "1", "b"), node("a", "2", "b"), pod("web", "a1", 1)]);
        plan.analyse(|analysis| room(&analysis.pools[0], analysis.pools[0].impact.arrival.as_ref().unwrap()))
    }

    #[test]
    fn a_replacement_is_room_only_if_it_comes_first_is_as_large_and_takes_the_pods() {
        let first = || cce_pool("a", 2).replaced_for(&["flavor"]).created_first();
        let taint = json!([{ "key": "gpu", "value": "1", "effect": "NoSchedule" }]);
        assert_eq!(room_in(first()), Room::Enough);
        assert_eq!(room_in(first().after("initial_node_count", json!(1))), Room::StartsWith(Some(1)));
        assert_eq!(room_in(first().unknown("initial_node_count")), Room::StartsWith(None));
        assert_eq!(room_in(first().after("taints", taint)), Room::Barred(PlacementObstacle::NewTaint));
        assert_eq!(room_in(cce_pool("a", 2).replaced_for(&["flavor"])), Room::ComesLater);
    }

    #[test]
    fn only_evidence_of_stateless_pods_makes_it_a_warning() {
        let first = || cce_pool("a", 1).replaced_for(&["flavor"]).created_first();
        assert_eq!(first().finds(Rule::PoolReplace), [(Severity::Error, Some(1))]);
        assert_eq!(
            first().on([node("a", "1", "b"), pod("web", "a1", 1)]).finds(Rule::PoolReplace),
            [(Severity::Warning, Some(1))]
        );
    }
}
