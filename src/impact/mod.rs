//! Resolves a plan into a [`Disruption`]. No other stage works out which nodes go, how, or what arrives.

mod access;
mod arrival;
mod current_size;
mod deleted;
mod dependencies;
mod group;
mod held_ids;
mod hosts;
mod loss;
mod pace;
#[cfg(test)]
mod provider_table;
mod removal;
mod renames;
mod resize;
mod resize_steps;
mod roll;
mod startup_taints;
mod steps;
mod subnet_zones;
mod taints;
mod template;
#[cfg(test)]
mod tests;

pub use access::AccessLoss;
pub use arrival::{Arrival, ArrivalOrder, PlacementObstacle};
use current_size::CurrentSize;
pub use dependencies::{Holding, LostDependency};
pub use loss::{Cause, Confidence, Extent, Loss, Manner, NodeFate};
pub use renames::Renames;
pub use resize::SentCount;
pub use roll::ApplyRefusal;

use crate::disruption::{Disruption, GroupScope};
use crate::inventory::live_nodes::LiveNodes;
use crate::inventory::{Inventory, Pool, Unreadable};
use crate::profiles::profile::{ClusterProfile, PoolProfile, TypeProfile};
use crate::terraform::plan::Action;

/// What apply does, and which edits ask for it.
pub struct Impact<'a> {
    /// It has a group for each pool, and an object for each storage deletion, in the inventory's order.
    /// An object for each lost dependency follows those.
    pub disruption: Disruption,
    /// In the inventory's order.
    pub pools: Vec<PoolImpact<'a>>,
    pub lost_access: Vec<AccessLoss<'a>>,
    pub lost_dependencies: Vec<LostDependency<'a>>,
    pub renames: Renames<'a>,
}

/// The reasons behind the steps of one pool.
#[derive(Default)]
pub struct PoolImpact<'a> {
    pub losses: Vec<Loss<'a>>,
    pub arrival: Option<Arrival>,
    /// What an update does with the count, where the profile knows.
    pub count: Option<SentCount<'a>>,
    pub refusals: Vec<ApplyRefusal<'a>>,
}

/// One thing that an update in place may do.
pub struct Effect {
    pub name: &'static str,
    /// Whether a profile says enough for it. Nothing else decides whether `losses` is asked.
    is_described_by: fn(&PoolProfile, Option<&ClusterProfile>) -> bool,
    /// False where an edit of another resource may do it.
    needs_update: bool,
    losses: for<'a> fn(&'a Pool<'a>, &CurrentSize) -> Vec<Loss<'a>>,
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

/// `live_nodes` has an entry for each pool of the inventory, in its order.
pub fn of<'a>(inventory: &'a Inventory<'a>, live_nodes: &[LiveNodes<'_>]) -> Result<Impact<'a>, Unreadable> {
    let renames = Renames::of(inventory);
    let observed = group::Observed::of(&inventory.pools, live_nodes);
    let (mut pools, mut groups) = (Vec::new(), Vec::new());
    for (pool, live_nodes) in inventory.pools.iter().zip(live_nodes) {
        let size = CurrentSize::of(pool, live_nodes);
        let impact = PoolImpact::of(pool, &size, &renames)?;
        groups.push(group::of(pool, &impact, live_nodes, &size, &observed));
        pools.push(impact);
    }
    let lost_access = access::lost_access(&inventory.pools, &pools, &inventory.grants);
    for (position, _) in lost_access.iter().flat_map(|loss| &loss.pools) {
        group::disconnect(&mut groups[*position], &live_nodes[*position]);
    }
    let has_one_cluster = groups.iter().all(|group| group.scope != GroupScope::InOtherCluster);
    let deletions = inventory.storage.deletions.iter();
    let deleted = deletions.map(|deletion| deleted::object(deletion, &renames, live_nodes, has_one_cluster));
    let lost_dependencies = dependencies::lost(inventory, &pools, &lost_access);
    let deleted = deleted.chain(lost_dependencies.iter().map(|lost| deleted::dependency(lost, live_nodes))).collect();
    let disruption = Disruption {
        groups,
        deleted,
        hosts: hosts::of(inventory, live_nodes),
        unretained_volumes: inventory.storage.unretained_volumes.clone(),
    };
    Ok(Impact { disruption, pools, lost_access, lost_dependencies, renames })
}

/// The pool, and its other declaration if it has one. Each has a profile of its own.
fn declarations<'a>(pool: &'a Pool<'a>) -> impl Iterator<Item = &'a Pool<'a>> {
    [pool].into_iter().chain(pool.also_declared_as.as_deref())
}

impl<'a> PoolImpact<'a> {
    fn of(pool: &'a Pool<'a>, size: &CurrentSize, renames: &Renames<'a>) -> Result<PoolImpact<'a>, Unreadable> {
        let impact = match removal::loss(pool, renames) {
            Some(loss) => PoolImpact { losses: vec![loss], ..PoolImpact::default() },
            None if matches!(pool.action, Action::Keep | Action::Update) => PoolImpact::of_update(pool, size),
            None if pool.action == Action::Create => {
                PoolImpact { refusals: roll::refusals_of_creation(pool), ..PoolImpact::default() }
            }
            None => PoolImpact::default(),
        };
        if pool.is_updated || !impact.losses.is_empty() {
            pool.readable()?;
        }
        Ok(PoolImpact { arrival: Arrival::of(pool), ..impact })
    }

    fn of_update(pool: &'a Pool<'a>, size: &CurrentSize) -> PoolImpact<'a> {
        let effects = EFFECTS.iter().filter(|effect| effect.applies_to(pool));
        PoolImpact {
            losses: effects.flat_map(|effect| (effect.losses)(pool, size)).collect(),
            arrival: None,
            count: SentCount::of(pool, size.count).filter(|_| pool.is_updated),
            refusals: if pool.is_updated { roll::refusals(pool) } else { Vec::new() },
        }
    }

    pub fn losses_by(&self, is_wanted: impl Fn(&Cause<'_>) -> bool) -> Vec<&Loss<'a>> {
        self.losses.iter().filter(|loss| is_wanted(&loss.cause)).collect()
    }

    /// The losses that come of a count which the plan does not show as sent.
    pub fn resets(&self) -> Vec<&Loss<'a>> {
        self.losses_by(|cause| matches!(cause, Cause::CountReset))
    }

    /// Whether a count of 0 takes every node of a pool that stays.
    pub fn scales_to_zero(&self) -> bool {
        let is_count = |loss: &&Loss<'_>| matches!(loss.cause, Cause::CountReset | Cause::CountLowered { .. });
        self.losses.iter().filter(is_count).any(|loss| loss.extent == Extent::All)
    }
}
