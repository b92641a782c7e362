//! What a pod asks of the scheduler. The pods of one workload share it.

use std::collections::BTreeMap;

use super::facts::{Labels, Requirement};

/// CPU in thousandths, and every other resource in its own units.
pub type Amounts = BTreeMap<String, u64>;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SchedulingSpec {
    pub labels: Labels,
    /// The kind and name of its controller, or "Pod" and its own name.
    pub owner: (String, String),
    pub requests: Amounts,
    /// It may run on a node that meets every requirement of one term, or on any if there is no term.
    pub node_terms: Vec<Vec<Requirement>>,
    pub tolerations: Vec<Toleration>,
    pub attracted_by: Vec<PodAffinityTerm>,
    pub repelled_by: Vec<PodAffinityTerm>,
    pub spreads: Vec<Spread>,
    pub host_ports: Vec<HostPort>,
    pub priority: i64,
    pub may_preempt: bool,
    pub has_other_scheduler: bool,
    pub has_resource_claim: bool,
    /// Whether it picks namespaces by their labels, which no evidence holds.
    pub selects_namespaces: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Taint {
    pub key: String,
    pub value: String,
    pub effect: String,
}

/// An empty key or effect stands for any.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Toleration {
    pub key: String,
    /// None for any.
    pub value: Option<String>,
    pub effect: String,
    pub is_timed: bool,
}

/// The pods that a selector matches, counted by the value of one node label.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PodAffinityTerm {
    /// None for all.
    pub namespaces: Option<Vec<String>>,
    pub topology_key: String,
    pub selector: Vec<Requirement>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Spread {
    pub max_skew: u32,
    pub min_domains: u32,
    /// Whether nodes that the pod's affinity, or its tolerations, rule out are left out of the count.
    pub honours_affinity: bool,
    pub honours_taints: bool,
    pub among: PodAffinityTerm,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HostPort {
    pub port: u16,
    pub protocol: String,
    /// None for every address.
    pub address: Option<String>,
}

impl SchedulingSpec {
    pub fn is_daemon(&self) -> bool {
        matches!(self.owner.0.as_str(), "DaemonSet" | "Node")
    }

    /// Such a pod only holds room, and is there to be pushed out. It has to have no volume too.
    pub fn may_be_placeholder(&self) -> bool {
        self.priority < 0 && matches!(self.owner.0.as_str(), "Deployment" | "ReplicaSet")
    }

    /// Those that select other pods.
    pub fn pod_terms(&self) -> impl Iterator<Item = &PodAffinityTerm> {
        self.attracted_by.iter().chain(&self.repelled_by).chain(self.spreads.iter().map(|spread| &spread.among))
    }
}
