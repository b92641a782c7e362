//! The nodes that apply creates, and whether they can take the pods of those that go.

use std::collections::HashMap;

use crate::inventory::{PlannedTaint, Pool};
use crate::terraform::plan::Action;

pub struct Arrival {
    /// The nodes that it is certain to start with. None where the plan does not say.
    pub fewest_nodes: Option<u64>,
    pub order: ArrivalOrder,
    pub obstacle: Option<PlacementObstacle>,
    /// The keys of the labels that the old nodes have and the new ones lack.
    pub lost_labels: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ArrivalOrder {
    BeforeTheOldGo,
    AfterTheOldGo,
    /// It takes no pool's place.
    Unordered,
}

/// Why the old nodes' pods may not be able to run on the new ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PlacementObstacle {
    OtherCluster,
    NewTaint,
    LostLabel,
}

impl Arrival {
    pub(super) fn of(pool: &Pool<'_>) -> Option<Arrival> {
        let (order, obstacle) = match pool.action {
            _ if pool.profile.only_configures() => return None,
            Action::Replace { create_first: true } => (ArrivalOrder::BeforeTheOldGo, obstacle(pool)),
            Action::Replace { create_first: false } => (ArrivalOrder::AfterTheOldGo, obstacle(pool)),
            Action::Create | Action::CreateAndForget => (ArrivalOrder::Unordered, None),
            _ => return None,
        };
        Some(Arrival {
            fewest_nodes: initial_count(pool).map(|count| count.saturating_mul(pool.new.size.zone_factor())),
            order,
            obstacle,
            lost_labels: lost_labels(pool),
        })
    }
}

/// In each zone, where the pool counts that way.
pub(super) fn initial_count(pool: &Pool<'_>) -> Option<u64> {
    if pool.profile.single_node { Some(1) } else { pool.new.size.initial_count() }
}

fn obstacle(pool: &Pool<'_>) -> Option<PlacementObstacle> {
    let stays_in_cluster = match (&pool.old.cluster, &pool.new.cluster) {
        (Some(old), new) => new.as_ref().is_some_and(|new| new.is_same(old)),
        (None, new) => new.is_none(),
    };
    let was_tolerated =
        |taint: &PlannedTaint| pool.old.taints.iter().any(|old| old.repels() && old.is_tolerated_like(taint));
    if !stays_in_cluster {
        Some(PlacementObstacle::OtherCluster)
    } else if super::taints::planned(pool).any(|taint| taint.repels() && !was_tolerated(taint)) {
        Some(PlacementObstacle::NewTaint)
    } else {
        (!lost_labels(pool).is_empty()).then_some(PlacementObstacle::LostLabel)
    }
}

fn lost_labels(pool: &Pool<'_>) -> Vec<String> {
    let new: HashMap<&String, _> = pool.new.labels.iter().map(|label| (&label.key, &label.value)).collect();
    let lost = pool.old.labels.iter().filter(|old| !new.get(&old.key).is_some_and(|value| value.same_as(&old.value)));
    lost.map(|old| old.key.clone()).collect()
}
