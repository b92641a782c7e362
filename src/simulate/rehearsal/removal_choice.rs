//! Which nodes go in one trial, where the service chooses them.

use fastrand::Rng;

use super::timeline::{Event, Timeline};
use crate::kubernetes::NodeId;

/// It has no part in how the pods are placed, and that has none in it.
pub(super) enum RemovalChoice {
    /// One of all the ways to choose, by its number.
    Numbered(u64),
    /// For when there are too many ways to try each.
    Random(Rng),
}

/// The ways to take `count` of `among` things, or the most that a u64 holds.
fn ways(among: usize, count: usize) -> u64 {
    let fewer = count.min(among.saturating_sub(count)) as u64;
    let product = (0..fewer).try_fold(1u64, |ways, taken| Some(ways.checked_mul(among as u64 - taken)? / (taken + 1)));
    if count > among { 0 } else { product.unwrap_or(u64::MAX) }
}

/// The ways in which the service can choose the nodes that go.
pub(super) fn count(timeline: &Timeline<'_>) -> u64 {
    timeline.events.iter().fold(1, |all, timed| match &timed.event {
        Event::Remove { among, count, .. } => all.saturating_mul(ways(among.len(), *count)),
        _ => all,
    })
}

impl RemovalChoice {
    pub fn choose(&mut self, among: &[NodeId], count: usize) -> Vec<NodeId> {
        let number = match self {
            RemovalChoice::Random(random) => return random.choose_multiple(among.iter().copied(), count),
            RemovalChoice::Numbered(number) => number,
        };
        let all = ways(among.len(), count).max(1);
        let (mut rank, mut chosen) = (*number % all, Vec::new());
        *number /= all;
        for (position, node) in among.iter().enumerate() {
            let Some(still_wanted) = (count - chosen.len()).checked_sub(1) else { break };
            match rank.checked_sub(ways(among.len() - position - 1, still_wanted)) {
                Some(rest) => rank = rest,
                None => chosen.push(*node),
            }
        }
        chosen
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_ways_to_choose_are_counted_without_overflow() {
        assert_eq!([ways(5, 2), ways(5, 5), ways(5, 0), ways(2, 3), ways(1000, 500)], [10, 1, 1, 0, u64::MAX]);
    }

    #[test]
    fn the_numbers_give_every_choice_in_two_zones_once() {
        let choose = |number| {
            let mut choice = RemovalChoice::Numbered(number);
            (choice.choose(&[0, 1, 2, 3], 2), choice.choose(&[4, 5, 6], 1))
        };
        assert_eq!((0..6 * 3).map(choose).collect::<BTreeSet<_>>().len(), 6 * 3);
    }
}
