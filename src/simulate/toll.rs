//! The nodes whose disks the whole plan takes, or may take.

use std::collections::HashMap;

use super::Stake;
use crate::impact::{Cause, Extent, Loss, Manner};
use crate::kubernetes::NodeId;
use crate::profiles::Truth;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Risk {
    Certain,
    /// It may go, and so may all the others.
    Possible,
    /// The service picks up to `most` of this pool's nodes.
    Drawn {
        pool: usize,
        most: u64,
    },
}

#[derive(Clone, Copy)]
pub struct NodeToll {
    pub risk: Risk,
    /// Whether it goes only in a roll that waits for each drain.
    pub is_in_turn: bool,
}

pub struct Toll(pub HashMap<NodeId, NodeToll>);

impl Toll {
    pub fn new(stakes: &[Stake<'_>]) -> Toll {
        let mut toll: HashMap<NodeId, NodeToll> = HashMap::new();
        for (position, stake) in stakes.iter().enumerate() {
            let losses: Vec<&Loss<'_>> = stake.impact.losses.iter().filter(|loss| loss.takes_disks()).collect();
            let is_in_turn =
                losses.iter().all(|loss| matches!((&loss.cause, &loss.manner), (Cause::Roll(_), Manner::Drained)));
            for (id, node) in stake.live_nodes.nodes() {
                let risk_by = |loss: &&Loss<'_>| match (loss.reaches(node), &loss.extent, loss.most) {
                    (Truth::No, ..) => None,
                    (Truth::Yes, ..) => Some(Risk::Certain),
                    (Truth::Maybe, Extent::Any { .. }, Some(most)) => Some(Risk::Drawn { pool: position, most }),
                    (Truth::Maybe, ..) => Some(Risk::Possible),
                };
                // Two pools claim one node where they match it by name alone.
                let earlier = toll.get(id).copied();
                let Some(risk) = losses.iter().filter_map(risk_by).chain(earlier.map(|toll| toll.risk)).reduce(worse)
                else {
                    continue;
                };
                toll.insert(
                    *id,
                    NodeToll { risk, is_in_turn: is_in_turn && earlier.is_none_or(|toll| toll.is_in_turn) },
                );
            }
        }
        Toll(toll)
    }
}

fn worse(a: Risk, b: Risk) -> Risk {
    match (a, b) {
        (Risk::Certain, _) | (_, Risk::Certain) => Risk::Certain,
        (Risk::Drawn { pool, most }, Risk::Drawn { pool: other, most: more }) if pool == other => {
            Risk::Drawn { pool, most: most.max(more) }
        }
        _ => Risk::Possible,
    }
}

/// The pool's nodes that any of its losses may reach.
pub fn reach(stake: &Stake<'_>) -> Vec<NodeId> {
    let is_reached = |node| stake.impact.losses.iter().any(|loss| loss.reaches(node) != Truth::No);
    stake.live_nodes.nodes().iter().filter(|(_, node)| is_reached(node)).map(|(id, _)| *id).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_holds_only_within_one_pool() {
        let drawn = |pool, most| Risk::Drawn { pool, most };
        assert_eq!(worse(drawn(0, 1), drawn(0, 2)), drawn(0, 2));
        assert_eq!(worse(drawn(0, 1), drawn(1, 1)), Risk::Possible);
        assert_eq!(worse(Risk::Possible, Risk::Certain), Risk::Certain);
    }
}
