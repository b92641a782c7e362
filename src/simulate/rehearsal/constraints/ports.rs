//! Host ports.

use crate::kubernetes::demands::HostPort;
use crate::simulate::rehearsal::cast::Shape;
use crate::simulate::rehearsal::machines::MachineId;
use crate::simulate::rehearsal::world::World;

fn clash(a: &HostPort, b: &HostPort) -> bool {
    a.port == b.port
        && a.protocol == b.protocol
        && a.address.as_ref().zip(b.address.as_ref()).is_none_or(|(a, b)| a == b)
}

pub(super) fn taken(shape: &Shape<'_>, machine: MachineId, world: &World<'_, '_>) -> Option<u16> {
    let in_use = || world.hosts[machine].replicas.iter().flat_map(|replica| &world.shape(*replica).demands.host_ports);
    shape.demands.host_ports.iter().find(|wanted| in_use().any(|used| clash(wanted, used))).map(|wanted| wanted.port)
}
