//! What apply does to each pool. No other stage works out which nodes go, how, or what arrives.

mod access;
mod arrival;
#[cfg(test)]
mod coverage;
mod draw;
mod loss;
mod pace;
mod removal;
mod resize;
mod roll;
mod taints;

pub use access::{AccessLoss, lost_access};
pub use arrival::{Arrival, ArrivalOrder, PlacementObstacle};
pub use draw::Draw;
pub use loss::{Cause, Certainty, Extent, Loss, Manner, NodeFate, most_removed};
pub use resize::SentCount;
pub use roll::ApplyRefusal;
pub use taints::planned as planned_taints;

use crate::inventory::live_nodes::LiveNodes;
use crate::inventory::{Pool, Unreadable};
use crate::profiles::profile::{ClusterProfile, PoolProfile, TypeProfile};
use crate::terraform::plan::Action;

#[derive(Default)]
pub struct Impact<'a> {
    pub losses: Vec<Loss<'a>>,
    pub arrival: Option<Arrival>,
    /// What an update does with the count, where the profile knows.
    pub count: Option<SentCount<'a>>,
    pub refusals: Vec<ApplyRefusal<'a>>,
    /// The count that an update sets, where it sets one.
    pub resized_to: Option<u64>,
    /// Whether a roll adds each new node before it drains an old one.
    pub surges: bool,
}

/// One thing that an update in place may do.
pub struct Effect {
    pub name: &'static str,
    /// Whether a profile says enough for it. Nothing else decides whether `losses` is asked.
    is_described_by: fn(&PoolProfile, Option<&ClusterProfile>) -> bool,
    /// False where an edit of another resource may do it.
    needs_update: bool,
    losses: for<'a> fn(&'a Pool<'a>, &LiveNodes<'_>) -> Vec<Loss<'a>>,
}

impl Effect {
    fn applies_to(&self, pool: &Pool<'_>) -> bool {
        (self.is_described_by)(pool.profile, pool.cluster.map(|cluster| cluster.profile))
            && (pool.is_updated || !self.needs_update)
    }

    pub fn is_known_for(&self, profile: &TypeProfile) -> bool {
        let no_pool = [PoolProfile::default()];
        let pools = if profile.pools.is_empty() { &no_pool } else { profile.pools.as_slice() };
        pools.iter().any(|pool| (self.is_described_by)(pool, profile.clusters.first()))
    }
}

pub const EFFECTS: &[Effect] =
    &[roll::ROLL, resize::MINIMUM, resize::RESET, resize::COUNT, resize::ZONES, resize::MAXIMUM, taints::TAINT];

/// One for each pool, which has the census of the same position.
pub fn of<'a>(pools: &'a [Pool<'a>], all_live_nodes: &[LiveNodes<'_>]) -> Result<Vec<Impact<'a>>, Unreadable> {
    let successors = removal::Successors::new(pools);
    let impact = |(pool, live_nodes): (&'a Pool<'a>, &LiveNodes<'_>)| {
        let impact = match removal::loss(pool, live_nodes, &successors) {
            Some(loss) => Impact { losses: vec![loss], ..Impact::default() },
            None if matches!(pool.action, Action::Keep | Action::Update) => of_update(pool, live_nodes),
            None => Impact::default(),
        };
        if pool.is_updated || !impact.losses.is_empty() {
            pool.readable()?;
        }
        Ok(Impact { arrival: Arrival::of(pool), ..impact })
    };
    pools.iter().zip(all_live_nodes).map(impact).collect()
}

fn of_update<'a>(pool: &'a Pool<'a>, live_nodes: &LiveNodes<'_>) -> Impact<'a> {
    let effects = EFFECTS.iter().filter(|effect| effect.applies_to(pool));
    let count = SentCount::of(pool, live_nodes.count).filter(|_| pool.is_updated);
    let sets_count = pool.old.size.total() != pool.new.size.total() || count.is_some_and(|count| count.is_reset());
    Impact {
        resized_to: pool.new.size.total().filter(|_| sets_count),
        surges: pace::surges(pool),
        losses: effects.flat_map(|effect| (effect.losses)(pool, live_nodes)).collect(),
        arrival: None,
        count,
        refusals: if pool.is_updated { roll::refusals(pool) } else { Vec::new() },
    }
}

/// The pool and its twin, each with a profile of its own.
fn declarations<'a>(pool: &'a Pool<'a>) -> impl Iterator<Item = &'a Pool<'a>> {
    [pool].into_iter().chain(pool.twin.as_deref())
}

impl<'a> Impact<'a> {
    pub fn losses_by(&self, is_wanted: impl Fn(&Cause<'_>) -> bool) -> Vec<&Loss<'a>> {
        self.losses.iter().filter(|loss| is_wanted(&loss.cause)).collect()
    }

    /// Whether none of the pool's present nodes in `zone` has a like in its place after apply.
    pub fn vacates(&self, pool: &Pool<'_>, zone: &str) -> bool {
        let is_left = pool.old.size.zones != pool.new.size.zones && pool.new.size.covers(zone) == Some(false);
        self.losses.iter().any(|loss| match loss.fate {
            NodeFate::Destroyed if loss.extent == Extent::All => true,
            NodeFate::Destroyed | NodeFate::Reimaged => is_left,
            NodeFate::Evicted => false,
        })
    }

    /// Whether a count of 0 takes every node of a pool that stays.
    pub fn scales_to_zero(&self) -> bool {
        let is_count = |loss: &&Loss<'_>| matches!(loss.cause, Cause::CountReset | Cause::CountLowered { .. });
        self.losses.iter().filter(is_count).any(|loss| loss.extent == Extent::All)
    }
}
