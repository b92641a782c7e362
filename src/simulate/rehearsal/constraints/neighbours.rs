//! Pod affinity and anti-affinity.

use foldhash::HashMap;

use crate::simulate::rehearsal::cast::{GroupId, Shape};
use crate::simulate::rehearsal::machines::MachineId;
use crate::simulate::rehearsal::world::World;

fn is_any_beside(counts: &HashMap<&str, u32>, group: GroupId, machine: MachineId, world: &World<'_, '_>) -> bool {
    let domain = world.domain(machine, &world.cast.groups[group].topology_key);
    domain.and_then(|domain| counts.get(domain)).is_some_and(|count| *count > 0)
}

/// A group that the pod must be near, and is not. The first pod of its own group may start anywhere.
pub(super) fn missing(shape: &Shape<'_>, machine: MachineId, world: &World<'_, '_>) -> Option<GroupId> {
    let is_first = |group: &GroupId| {
        shape.member_of.contains(group)
            && world.groups[*group].members_by_domain.values().all(|count| *count == 0)
            && world.domain(machine, &world.cast.groups[*group].topology_key).is_some()
    };
    let absent = shape
        .attracted_by
        .iter()
        .find(|group| !is_any_beside(&world.groups[**group].members_by_domain, **group, machine, world));
    absent.copied().filter(|_| !shape.attracted_by.iter().all(is_first))
}

/// A group that the pod refuses to be near, or one of its own that a pod there refuses.
pub(super) fn repelling(shape: &Shape<'_>, machine: MachineId, world: &World<'_, '_>) -> Option<GroupId> {
    let refused = shape
        .repelled_by
        .iter()
        .find(|group| is_any_beside(&world.groups[**group].members_by_domain, **group, machine, world));
    refused
        .or_else(|| {
            shape
                .member_of
                .iter()
                .find(|group| is_any_beside(&world.groups[**group].foes_by_domain, **group, machine, world))
        })
        .copied()
}
