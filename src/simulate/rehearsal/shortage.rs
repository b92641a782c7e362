//! Why a pod has nowhere to run, by the node that comes nearest.

use super::cast::Shape;
use super::constraints::{Bar, Constraints, taints};
use super::machines::MachineId;
use super::world::World;
use crate::kubernetes::demands::{Neighbours, Taint};
use crate::kubernetes::facts::{Requirement, Volume};

#[derive(Clone, Copy)]
pub struct Lack<'a> {
    pub resource: &'a str,
    pub needed: u64,
    pub most_free: u64,
}

#[derive(Clone)]
pub enum Shortage<'a> {
    NoNode,
    Label(&'a Requirement),
    Volume(&'a Volume),
    /// None if the plan marks it as sensitive.
    Taint(Option<Taint>),
    Port(u16),
    Spread(&'a Neighbours),
    Affinity(&'a Neighbours),
    AntiAffinity(&'a Neighbours),
    Room {
        /// None where each resource is free somewhere, but not all on one node.
        lack: Option<Lack<'a>>,
        /// How many such pods one more node would hold, like the largest that the pod may use.
        per_node: u64,
    },
}

pub(super) fn of<'w, 'a>(shape: &'w Shape<'a>, world: &World<'w, 'a>) -> Shortage<'a> {
    let constraints = Constraints::of(shape, world);
    let bars: Vec<(Bar, MachineId)> = world
        .present
        .iter()
        .map(|machine| (constraints.bar(*machine, world).unwrap_or(Bar::Resources), *machine))
        .collect();
    let Some((bar, machine)) = bars.iter().max().copied() else { return Shortage::NoNode };
    let nearest: Vec<MachineId> = bars.iter().filter(|(other, _)| *other == bar).map(|(_, machine)| *machine).collect();
    match bar {
        Bar::Cordon => Shortage::NoNode,
        Bar::Selector => unmet(shape, &nearest, world).map_or(Shortage::NoNode, Shortage::Label),
        Bar::Volume(volume) => Shortage::Volume(shape.volumes[volume]),
        Bar::Taint => {
            let taint = taints::untolerated(shape.demands, &world.machines[machine]);
            Shortage::Taint(taint.filter(|(_, is_hidden)| !is_hidden).map(|(taint, _)| taint.clone()))
        }
        Bar::Port(port) => Shortage::Port(port),
        Bar::Spread(group) => Shortage::Spread(world.cast.groups[group]),
        Bar::Affinity(group) => Shortage::Affinity(world.cast.groups[group]),
        Bar::AntiAffinity(group) => Shortage::AntiAffinity(world.cast.groups[group]),
        Bar::Resources => room(shape, &nearest, world),
    }
}

/// The requirement that the fewest nodes meet.
fn unmet<'a>(shape: &Shape<'a>, machines: &[MachineId], world: &World<'_, 'a>) -> Option<&'a Requirement> {
    let meeting = |need: &&Requirement| {
        machines.iter().filter(|machine| need.is_met_by(&world.machines[**machine].labels)).count()
    };
    shape.demands.node_terms.first()?.iter().min_by_key(meeting)
}

fn room<'a>(shape: &Shape<'a>, machines: &[MachineId], world: &World<'_, 'a>) -> Shortage<'a> {
    let lack = |(resource, needed): (usize, &u64)| {
        let most_free = machines.iter().filter_map(|machine| world.free(*machine, resource)).max()?;
        (most_free < *needed).then_some(Lack { resource: world.cast.resources[resource], needed: *needed, most_free })
    };
    let per_node = machines.iter().map(|machine| held_by_new(shape, *machine, world)).max().unwrap_or(0);
    Shortage::Room { lack: shape.requests.iter().enumerate().find_map(lack), per_node }
}

/// How many such pods fit on a machine like this one that runs only its DaemonSets.
pub(super) fn held_by_new(shape: &Shape<'_>, machine: MachineId, world: &World<'_, '_>) -> u64 {
    let Some(mut free) = world.cast.capacity[machine].clone() else { return u64::MAX };
    for daemon in world.cast.daemons_for(&world.machines[machine]) {
        free.iter_mut()
            .zip(&world.cast.shapes[daemon].requests)
            .for_each(|(free, request)| *free = free.saturating_sub(*request));
    }
    free.iter().zip(&shape.requests).filter_map(|(free, request)| free.checked_div(*request)).min().unwrap_or(0)
}
