//! Rook's OSDs and mons, and where each keeps its data.

use std::collections::BTreeMap;

use crate::kubernetes::facts::{Labels, Requirement};
use crate::kubernetes::{Index, NodeId};
use crate::simulate::storage::Placement;
use crate::simulate::storage::layout::LocationId;

pub(super) const DEPLOYMENTS: &str = "deployments.apps";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum CephRole {
    Osd,
    Mon,
}

pub(super) struct CephDaemon<'f> {
    pub namespace: &'f str,
    pub name: &'f str,
    pub role: CephRole,
    pub locations: Vec<LocationId>,
    labels: &'f Labels,
}

impl<'f> CephDaemon<'f> {
    pub fn label(&self, key: &str) -> Option<&'f str> {
        self.labels.get(key).map(String::as_str)
    }
}

/// A drained daemon's pod has no node, and a scaled-down one has no pod, so Deployments count before pods.
pub(super) fn all<'f>(placement: &mut Placement<'f>, index: &Index<'f>) -> Vec<CephDaemon<'f>> {
    let mut found: BTreeMap<(&str, &str), (&Labels, Vec<NodeId>)> = BTreeMap::new();
    for pod in &index.facts.pods {
        let Some(workload) = pod.workload.as_ref().filter(|workload| role(&workload.labels).is_some()) else {
            continue;
        };
        let nodes = match &pod.node {
            Some(node) => index.nodes_named(node).to_vec(),
            None => pod.node_terms().iter().flat_map(|term| index.nodes_meeting(term)).collect(),
        };
        found.entry((&pod.namespace, &workload.name)).or_insert((&workload.labels, Vec::new())).1.extend(nodes);
    }
    for deployment in index.objects(DEPLOYMENTS) {
        let selector = deployment.under("spec.template.spec.nodeSelector");
        let selector: Vec<Requirement> =
            selector.map(|(key, value)| Requirement::equal(key.to_owned(), value.to_owned())).collect();
        let entry = found.entry((&deployment.namespace, &deployment.name)).or_insert((&deployment.labels, Vec::new()));
        entry.0 = &deployment.labels;
        if !selector.is_empty() {
            entry.1 = index.nodes_meeting(&selector);
        }
    }
    let daemon = |((namespace, name), (labels, nodes)): ((&'f str, &'f str), (&'f Labels, Vec<NodeId>))| {
        let locations = match labels.get("ceph.rook.io/pvc").or(labels.get("pvc_name")) {
            Some(claim) => placement.locations_of_claim(&format!("{namespace}/{claim}"), index),
            None => vec![placement.location(&nodes)],
        };
        Some(CephDaemon { namespace, name, role: role(labels)?, locations, labels })
    };
    found.into_iter().filter_map(daemon).collect()
}

fn role(labels: &Labels) -> Option<CephRole> {
    match labels.get("app")?.as_str() {
        "rook-ceph-osd" => Some(CephRole::Osd),
        "rook-ceph-mon" if !labels.contains_key("mon_canary") => Some(CephRole::Mon),
        _ => None,
    }
}
