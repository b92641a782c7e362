//! The words for replicas that have nowhere to go.

use std::collections::BTreeSet;

use crate::simulate::storage::{Obstacle, UnplacedReplica};
use crate::util::text::listed;

/// The obstacle that is nearest to being overcome. None if every replica has a place.
pub fn obstacle(unplaced: &[UnplacedReplica<'_>]) -> Option<Obstacle> {
    unplaced.iter().map(|replica| replica.obstacle).max()
}

pub fn sentence(unplaced: &[UnplacedReplica<'_>]) -> Option<String> {
    let obstacle = obstacle(unplaced)?;
    let volumes = unplaced.iter().filter(|replica| replica.obstacle == obstacle).map(|replica| replica.volume);
    let volumes = listed(volumes.collect::<BTreeSet<_>>());
    Some(format!("Longhorn has nowhere to put a replica of {volumes}, since {}.", reason(obstacle)))
}

pub fn reason(obstacle: Obstacle) -> &'static str {
    match obstacle {
        Obstacle::NoOpenDisk => "no other disk is open to new replicas",
        Obstacle::Tags => "no other disk has the tags or the type that the volume needs",
        Obstacle::NodeHasReplica => "every node that is left has one already",
        Obstacle::ZoneHasReplica => "every zone that is left has one already",
        Obstacle::Space => "the disks that may take it are too full",
    }
}

pub fn remedy(obstacle: Obstacle) -> &'static str {
    match obstacle {
        Obstacle::NoOpenDisk => "First add nodes that Longhorn may use, or allow scheduling on the disks that stay.",
        Obstacle::Tags => "First add a disk of the right type, with the tags that the volume selects.",
        Obstacle::NodeHasReplica => "First add a node that Longhorn may use, or lower the volume's number of replicas.",
        Obstacle::ZoneHasReplica => {
            "First add a node in a zone that has no replica, or allow two replicas in one zone."
        }
        Obstacle::Space => {
            "First make room for Longhorn: add a disk or a node, or delete snapshots and unused volumes."
        }
    }
}
