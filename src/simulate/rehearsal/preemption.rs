//! Makes room for a pod by pushing out pods of a lower priority.

use std::cmp::Reverse;

use fastrand::Rng;

use super::cast::{Life, Shape};
use super::constraints::Constraints;
use super::machines::MachineId;
use super::world::{ReplicaId, World};

/// The nodes with victims that are compared.
const SAMPLE: usize = 20;

pub(super) fn may_help(shape: &Shape<'_>, world: &World<'_, '_>) -> bool {
    shape.demands.may_preempt && world.priorities.range(..shape.demands.priority).any(|(_, count)| *count > 0)
}

/// The machine on which the pod now fits.
pub(super) fn make_room(
    replica: ReplicaId,
    mut candidates: Vec<MachineId>,
    world: &mut World<'_, '_>,
    random: &mut Rng,
) -> Option<MachineId> {
    random.shuffle(&mut candidates);
    let options: Vec<_> = candidates
        .into_iter()
        .filter_map(|machine| Some((victims_on(machine, replica, world, random)?, machine)))
        .take(SAMPLE)
        .collect();
    let harm = |victims: &[ReplicaId]| {
        (victims.iter().map(|victim| world.shape(*victim).demands.priority).max(), victims.len())
    };
    let (victims, machine) = options.into_iter().min_by_key(|(victims, _)| harm(victims))?;
    // A pod that was Pending all along gets its chance from the latest change.
    let pool = world.moved_by.get(&replica).copied().unwrap_or(world.acting_pool);
    victims.into_iter().for_each(|victim| world.displace(victim, pool));
    Some(machine)
}

/// The pods that must go for it to fit there. Those of the highest priority are spared first.
fn victims_on(
    machine: MachineId,
    replica: ReplicaId,
    world: &mut World<'_, '_>,
    random: &mut Rng,
) -> Option<Vec<ReplicaId>> {
    let shape = world.shape(replica);
    let fits = |world: &World<'_, '_>| Constraints::of(world.shape(replica), world).admit(machine, world);
    let is_lower = |other: &ReplicaId| {
        let other = world.shape(*other);
        matches!(other.life, Life::Replaced | Life::Bare) && other.demands.priority < shape.demands.priority
    };
    let mut lower: Vec<ReplicaId> = world.hosts[machine].replicas.iter().copied().filter(is_lower).collect();
    // Among equals the scheduler spares the oldest, which luck decided.
    random.shuffle(&mut lower);
    lower.sort_by_key(|other| Reverse(world.shape(*other).demands.priority));
    lower.iter().for_each(|other| world.unbind(*other));
    let helps = !lower.is_empty() && fits(world);
    let mut victims = Vec::new();
    for other in lower {
        world.bind(other, machine);
        if helps && !fits(world) {
            world.unbind(other);
            victims.push(other);
        }
    }
    victims.iter().for_each(|victim| world.bind(*victim, machine));
    helps.then_some(victims)
}
