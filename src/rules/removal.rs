//! Clusters and pools that are replaced or deleted.

use super::PoolChange;
use super::{Breach, Room, Violation};
use crate::impact::{Arrival, ArrivalOrder, Cause, Loss, PlacementObstacle};
use crate::inventory::live_nodes::NodeCount;
use crate::inventory::{Cluster, ForcingReason};
use crate::severity::Severity;
use crate::simulate::Occupancy;
use crate::terraform::plan::Reason;

pub fn cluster_destroy<'a>(cluster: &Cluster<'_>, members: &[&'a PoolChange<'a>]) -> Option<Violation<'a>> {
    let losses: Vec<&Loss<'_>> = members.iter().flat_map(|member| &member.impact.losses).collect();
    let nodes_removed_max =
        members.iter().map(|member| member.group.nodes_removed()).reduce(|a, b| Some(a?.saturating_add(b?))).flatten();
    let violation = Violation { breach: Breach::ClusterDestroy, severity: Severity::Error, losses, nodes_removed_max };
    cluster.action.destroys().then_some(violation)
}

pub fn import_empty<'a>(outcome: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    Violation::of(outcome, replaced_only_for(ForcingReason::Unread, outcome)?, Breach::ImportEmpty, Severity::Error)
}

pub fn tag_replace<'a>(outcome: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    Violation::of(outcome, replaced_only_for(ForcingReason::Tag, outcome)?, Breach::TagReplace, Severity::Error)
}

pub fn pool_rename<'a>(outcome: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    outcome.impact.losses.iter().find_map(|loss| match loss.cause {
        Cause::Deleted { successor } => {
            Violation::of(outcome, vec![loss], Breach::PoolRename { successor: successor? }, Severity::Error)
        }
        _ => None,
    })
}

pub fn pool_replace<'a>(outcome: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    let is_stateless = outcome.proven() == Some(Occupancy::Stateless) && outcome.data().is_none();
    let may_select = |label: &String| outcome.contents.is_none_or(|contents| contents.may_select(label));
    let room_in = |arrival: &Arrival| {
        let matters = |obstacle: &PlacementObstacle| {
            *obstacle != PlacementObstacle::LostLabel || arrival.lost_labels.iter().any(may_select)
        };
        room(arrival, arrival.obstacle.filter(matters), outcome.live_nodes.count)
    };
    let room = outcome.impact.arrival.as_ref().filter(|_| is_stateless).map(room_in);
    Violation::of(
        outcome,
        replaced(outcome),
        Breach::PoolReplace { room },
        Severity::error_if(room != Some(Room::Enough)),
    )
}

pub fn pool_delete<'a>(outcome: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    let losses = outcome.impact.losses_by(|cause| matches!(cause, Cause::Deleted { .. }));
    Violation::of(outcome, losses, Breach::PoolDelete, Severity::Error)
}

fn replaced<'a>(outcome: &PoolChange<'a>) -> Vec<&'a Loss<'a>> {
    outcome.impact.losses_by(|cause| matches!(cause, Cause::Replaced))
}

fn replaced_only_for<'a>(reason: ForcingReason, outcome: &PoolChange<'a>) -> Option<Vec<&'a Loss<'a>>> {
    let pool = outcome.pool;
    let has_other_reason = matches!(pool.resource.reason, Reason::Tainted | Reason::Requested | Reason::Triggered);
    let is_only_ground = !pool.forcing.is_empty() && pool.forcing.iter().all(|forcing| forcing.reason == reason);
    (is_only_ground && !has_other_reason).then(|| replaced(outcome))
}

fn room(arrival: &Arrival, obstacle: Option<PlacementObstacle>, live: NodeCount) -> Room {
    match (obstacle, arrival.fewest_nodes) {
        _ if arrival.order != ArrivalOrder::BeforeTheOldGo => Room::ComesLater,
        (Some(obstacle), _) => Room::Barred(obstacle),
        (None, Some(count)) if !live.may_exceed(count) => Room::Enough,
        (None, count) => Room::StartsWith(count),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::inventory::live_nodes::CountSource;

    #[test]
    fn a_replacement_is_room_only_if_it_comes_first_is_as_large_and_takes_the_pods() {
        let three = NodeCount { low: 3, high: Some(3), basis: CountSource::Cluster };
        let first = |fewest_nodes| Arrival {
            fewest_nodes,
            order: ArrivalOrder::BeforeTheOldGo,
            obstacle: None,
            lost_labels: Vec::new(),
        };
        assert_eq!(room(&first(Some(3)), None, three), Room::Enough);
        assert_eq!(room(&first(Some(2)), None, three), Room::StartsWith(Some(2)));
        assert_eq!(room(&first(None), None, three), Room::StartsWith(None));
        assert_eq!(
            room(&first(Some(3)), Some(PlacementObstacle::NewTaint), three),
            Room::Barred(PlacementObstacle::NewTaint)
        );
        assert_eq!(
            room(&Arrival { order: ArrivalOrder::AfterTheOldGo, ..first(Some(3)) }, None, three),
            Room::ComesLater
        );
    }
}
