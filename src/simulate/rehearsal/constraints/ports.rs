//! Host ports.

use crate::kubernetes::scheduling_spec::HostPort;
use crate::simulate::rehearsal::machines::MachineId;
use crate::simulate::rehearsal::pod_set::PodClass;
use crate::simulate::rehearsal::state::ClusterState;

fn clash(a: &HostPort, b: &HostPort) -> bool {
    a.port == b.port
        && a.protocol == b.protocol
        && a.address.as_ref().zip(b.address.as_ref()).is_none_or(|(a, b)| a == b)
}

pub(super) fn taken(class: &PodClass<'_>, machine: MachineId, state: &ClusterState<'_, '_>) -> Option<u16> {
    let in_use =
        || state.nodes[machine].replicas.iter().flat_map(|replica| &state.class(*replica).scheduling.host_ports);
    class.scheduling.host_ports.iter().find(|wanted| in_use().any(|used| clash(wanted, used))).map(|wanted| wanted.port)
}
