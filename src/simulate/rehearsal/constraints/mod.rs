//! The scheduler's hard constraints, one in each file.

mod neighbours;
mod ports;
pub mod resources;
pub mod selector;
mod spread;
pub mod taints;
mod volumes;

use spread::Skews;

use super::cast::Shape;
use super::machines::{Machine, MachineId};
use super::world::World;

/// Why a pod cannot run on a node, from the furthest from fitting to the nearest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Bar {
    Cordon,
    Selector,
    /// A position among the pod's volumes.
    Volume(usize),
    Taint,
    Port(u16),
    /// Positions among the pod's terms, or the cast's groups.
    Spread(usize),
    Affinity(usize),
    AntiAffinity(usize),
    Resources,
}

/// One pod's constraints, with what they need to know of the whole cluster as it is now.
pub(super) struct Constraints<'w, 'a> {
    shape: &'w Shape<'a>,
    skews: Skews<'w>,
}

/// What no other pod has a part in.
pub(super) fn bar_of_machine(shape: &Shape<'_>, machine: &Machine) -> Option<Bar> {
    if !selector::admits(shape.demands, machine) {
        return Some(Bar::Selector);
    }
    volumes::unreachable(shape, machine)
        .map(Bar::Volume)
        .or_else(|| taints::untolerated(shape.demands, machine).map(|_| Bar::Taint))
}

impl<'w, 'a> Constraints<'w, 'a> {
    pub fn of(shape: &'w Shape<'a>, world: &World<'w, 'a>) -> Constraints<'w, 'a> {
        Constraints { shape, skews: Skews::of(shape, world) }
    }

    /// The cheapest test comes first.
    pub fn admit(&self, machine: MachineId, world: &World<'w, 'a>) -> bool {
        resources::fit(self.shape, machine, world) && self.bar(machine, world).is_none()
    }

    pub fn bar(&self, machine: MachineId, world: &World<'w, 'a>) -> Option<Bar> {
        let (shape, host) = (self.shape, &world.hosts[machine]);
        if !host.is_present || host.is_cordoned && !taints::tolerates_cordon(shape.demands) {
            return Some(Bar::Cordon);
        }
        bar_of_machine(shape, &world.machines[machine])
            .or_else(|| ports::taken(shape, machine, world).map(Bar::Port))
            .or_else(|| self.skews.exceeded(shape, machine, world).map(Bar::Spread))
            .or_else(|| neighbours::missing(shape, machine, world).map(Bar::Affinity))
            .or_else(|| neighbours::repelling(shape, machine, world).map(Bar::AntiAffinity))
            .or_else(|| (!resources::fit(shape, machine, world)).then_some(Bar::Resources))
    }
}
