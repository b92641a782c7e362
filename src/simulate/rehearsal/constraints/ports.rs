//! Host ports.

use crate::kubernetes::NodeId;
use crate::kubernetes::scheduling_spec::HostPort;
use crate::simulate::rehearsal::pod_set::PodClass;
use crate::simulate::rehearsal::state::ClusterState;

fn clash(a: &HostPort, b: &HostPort) -> bool {
    a.port == b.port
        && a.protocol == b.protocol
        && a.address.as_ref().zip(b.address.as_ref()).is_none_or(|(a, b)| a == b)
}

pub(super) fn taken(class: &PodClass<'_>, node: NodeId, state: &ClusterState<'_, '_>) -> Option<u16> {
    let in_use = || state.node_states[node].pods.iter().flat_map(|pod| &state.class(*pod).scheduling.host_ports);
    class.scheduling.host_ports.iter().find(|wanted| in_use().any(|used| clash(wanted, used))).map(|wanted| wanted.port)
}
