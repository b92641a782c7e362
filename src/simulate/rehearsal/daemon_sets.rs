//! The pods that each node carries: those of DaemonSets, and of the owners that act like one.

use std::collections::BTreeMap;

use super::constraints::{selector, taints};
use super::nodes::SimulatedNode;
use super::pod_set::{ClassId, PodClass, PodSet};
use crate::kubernetes::NodeId;
use crate::profiles::scheduling::SCHEDULING;

/// A DaemonSet or the like, as its pods show it.
pub(super) struct DaemonSet {
    classes: BTreeMap<NodeId, ClassId>,
    /// That of its pod with the smallest requests, for a node that is like none of its own.
    smallest: ClassId,
    /// Whether it skips nodes that it could run on, by a rule that its pods do not show.
    skips_nodes: bool,
}

/// What the pods of one set have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum SetKey<'a> {
    DaemonSet {
        namespace: &'a str,
        name: &'a str,
    },
    /// Each node has an owner of its own, and may have several such pods, which `number` counts.
    PerNode {
        namespace: &'a str,
        owner_kind: &'a str,
        number: usize,
    },
}

impl DaemonSet {
    pub fn all_of(pod_set: &PodSet<'_>, present: &[SimulatedNode]) -> Vec<DaemonSet> {
        let mut found: BTreeMap<SetKey<'_>, BTreeMap<NodeId, ClassId>> = BTreeMap::new();
        let mut counts: BTreeMap<(NodeId, &str, &str), usize> = BTreeMap::new();
        for (node, class) in pod_set.pods.iter().filter_map(|pod| Some((pod.node?, pod.class))) {
            let workload = pod_set.workloads[pod_set.classes[class].workload];
            let key = match (workload.namespace, workload.kind) {
                (namespace, "DaemonSet") => SetKey::DaemonSet { namespace, name: workload.name },
                (namespace, owner_kind) if SCHEDULING.per_node_owners.iter().any(|known| known == owner_kind) => {
                    let count = counts.entry((node, namespace, owner_kind)).or_default();
                    *count += 1;
                    SetKey::PerNode { namespace, owner_kind, number: *count }
                }
                _ => continue,
            };
            found.entry(key).or_default().insert(node, class);
        }
        found.into_values().filter_map(|classes| DaemonSet::of(classes, &pod_set.classes, present)).collect()
    }

    fn of(classes: BTreeMap<NodeId, ClassId>, all: &[PodClass<'_>], present: &[SimulatedNode]) -> Option<DaemonSet> {
        let smallest = classes.values().copied().min_by_key(|class| &all[*class].requests)?;
        let mut others = present.iter().enumerate().filter(|(id, _)| !classes.contains_key(id));
        Some(DaemonSet { skips_nodes: others.any(|(_, node)| may_run(&all[smallest], node)), smallest, classes })
    }

    /// The pod that it starts on a new node, if any.
    pub fn class_on(&self, node: &SimulatedNode, all: &[PodClass<'_>]) -> Option<ClassId> {
        let like_its_model = node.model.and_then(|model| self.classes.get(&model).copied());
        like_its_model.or((!self.skips_nodes).then_some(self.smallest)).filter(|class| may_run(&all[*class], node))
    }
}

fn may_run(class: &PodClass<'_>, node: &SimulatedNode) -> bool {
    selector::admits(class.scheduling, node) && taints::untolerated(class.scheduling, node).is_none()
}
