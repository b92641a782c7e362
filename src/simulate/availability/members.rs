//! Which Nodes the evidence shows to be members of etcd.

use crate::kubernetes::{Index, NodeId};
use crate::profiles::machines::MACHINES;

pub(in crate::simulate) enum ShownMembers {
    /// By their label, their static pod or their operating system.
    Marked(Vec<NodeId>),
    /// The distribution marks its members and there are none, so one server has a database on its own disk, or
    /// the servers use one outside.
    WithoutEtcd { servers: Vec<NodeId> },
    /// etcd may run beside the kubelet on the control plane, or on other machines.
    Unmarked { control_plane: Vec<NodeId> },
}

impl ShownMembers {
    pub fn of(index: &Index<'_>) -> ShownMembers {
        let known = &MACHINES.evidence;
        let has_any = |text: Option<&String>, parts: &[String]| {
            text.is_some_and(|text| parts.iter().any(|part| text.contains(part)))
        };
        let is_marked = |id: &NodeId| {
            let node = index.node(*id);
            let is_its_etcd = |name: &str| name.strip_prefix(&known.etcd_pod_prefix) == Some(&node.name);
            node.labels.contains_key(&known.etcd_label)
                || index.pods_on(*id).iter().any(|pod| pod.namespace == known.etcd_namespace && is_its_etcd(&pod.name))
                || node.is_control_plane()
                    && has_any(node.host.as_ref().and_then(|host| host.os_image.as_ref()), &known.systems_with_etcd)
        };
        let would_be_marked = |id: &NodeId| {
            has_any(
                index.node(*id).host.as_ref().and_then(|host| host.kubelet_version.as_ref()),
                &known.labelling_kubelets,
            )
        };
        let all = || 0..index.facts.nodes.len();
        let control_plane: Vec<NodeId> = all().filter(|id| index.node(*id).is_control_plane()).collect();
        match Vec::from_iter(all().filter(is_marked)) {
            marked if !marked.is_empty() => ShownMembers::Marked(marked),
            _ if control_plane.iter().any(would_be_marked) => ShownMembers::WithoutEtcd { servers: control_plane },
            _ => ShownMembers::Unmarked { control_plane },
        }
    }
}
