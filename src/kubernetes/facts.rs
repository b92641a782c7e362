//! The cluster facts that a check uses.

use std::collections::{BTreeMap, BTreeSet};

use std::sync::Arc;

use jiff::Timestamp;
use serde::Deserialize;

use super::scheduling_spec::{Amounts, SchedulingSpec, Taint};

use crate::profiles::machines::MACHINES;

pub type Labels = BTreeMap<String, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Nodes,
    Pods,
    Volumes,
    Claims,
    Budgets,
}

#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// None for a raw dump.
    pub taken_at: Option<Timestamp>,
    /// Whether any part comes from a raw dump, whose age nobody knows.
    pub has_undated_part: bool,
    /// The kinds that were listed in full, across all namespaces.
    pub asked: BTreeSet<Kind>,
    /// Whether the files that were joined contradict one another.
    pub has_conflict: bool,
    /// Whether any part is from a snapshot that did not record who owns a claim.
    pub lacks_claim_owners: bool,
    pub nodes: Vec<Node>,
    pub pods: Vec<Pod>,
    pub volumes: Vec<Volume>,
    pub claims: Vec<Claim>,
    pub budgets: Vec<DisruptionBudget>,
    pub objects: Vec<Object>,
    /// The resources of `rules/storage.toml` that a live query listed, or of which a dump held one.
    pub listed: BTreeSet<String>,
    /// The resources that a live query was not allowed to list.
    pub forbidden: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Node {
    pub name: String,
    pub labels: Labels,
    pub cordoned: bool,
    /// They may hold anything, so see [`Facts::keep_node_annotations`] before they are stored or compared.
    pub annotations: Labels,
    /// Its internal IP addresses.
    pub addresses: Vec<String>,
    pub taints: Vec<Taint>,
    /// Empty if the evidence does not say.
    pub allocatable: Amounts,
    /// None where a snapshot did not record it.
    pub host: Option<Host>,
}

/// The machine behind a Node.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Host {
    pub provider_id: Option<String>,
    /// None if the Node has no Ready condition.
    pub is_ready: Option<bool>,
    pub kubelet_version: Option<String>,
    pub os_image: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pod {
    pub namespace: String,
    pub name: String,
    pub node: Option<String>,
    pub is_ready: bool,
    pub is_deleting: bool,
    /// Whether it has left the phase Pending.
    pub has_started: bool,
    /// None for a pod that has finished, and where a snapshot did not record it.
    pub scheduling: Option<Arc<SchedulingSpec>>,
    /// None for a DaemonSet's, static or finished pod, and for a storage system's own.
    pub workload: Option<Arc<Workload>>,
}

impl Pod {
    /// Each as `namespace/name`.
    pub fn claims(&self) -> impl Iterator<Item = String> {
        let claims = self.workload.iter().flat_map(|workload| &workload.claims);
        claims.map(|claim| format!("{}/{claim}", self.namespace))
    }

    pub fn node_terms(&self) -> &[Vec<Requirement>] {
        self.scheduling.as_ref().map_or(&[], |scheduling| &scheduling.node_terms)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Workload {
    pub kind: String,
    pub name: String,
    pub labels: Labels,
    pub claims: Vec<String>,
    /// Those of generic ephemeral volumes, which go with the pod.
    pub ephemeral_claims: Vec<String>,
    /// Whether it names a network volume directly, with no claim.
    pub has_inline_volume: bool,
    /// The writable host paths that are neither sockets nor system paths.
    pub data_paths: Vec<String>,
    /// The emptyDirs that it is known to keep its data in, each by its name or its path.
    pub empty_data_dirs: Vec<String>,
    /// The paths of the emptyDirs that may hold data, or hold a monitoring system's.
    pub suspect_dirs: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Volume {
    pub name: String,
    /// `namespace/name`
    pub claim: Option<String>,
    /// Whether that claim was deleted.
    pub is_released: bool,
    pub size: Option<String>,
    /// The CSI driver, or the name of the in-tree volume source.
    pub driver: String,
    /// What its driver calls it.
    pub handle: Option<String>,
    /// Only those that say where its data is.
    pub attributes: Labels,
    pub reclaim_policy: Option<String>,
    pub zones: Vec<String>,
    /// A node may use the volume if it meets every requirement of one term.
    pub affinity: Vec<Vec<Requirement>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Claim {
    /// `namespace/name`
    pub name: String,
    pub volume: String,
    pub uid: Option<String>,
    /// Each as `group/Kind` and name.
    pub owners: Vec<(String, String)>,
    /// The Helm release that made it, as `namespace/name`.
    pub release: Option<String>,
    pub is_kept_by_helm: bool,
    /// Its `app.kubernetes.io/instance` label, which charts set to the name of their release.
    pub instance: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct DisruptionBudget {
    pub namespace: String,
    pub name: String,
    pub selector: Vec<Requirement>,
    pub disruptions_allowed: Option<i64>,
    /// A number, or a percentage with its sign.
    pub min_available: Option<String>,
    pub max_unavailable: Option<String>,
    pub evicts_unready: bool,
    /// How many replicas its controller counted, and whether it failed to.
    pub expected_pods: Option<u32>,
    pub has_failed: bool,
}

/// An object of one of the kinds in `rules/storage.toml`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Object {
    /// `plural.group`
    pub resource: String,
    pub namespace: String,
    pub name: String,
    pub labels: Labels,
    /// By their dotted paths.
    pub fields: Labels,
    pub release: Option<String>,
    pub is_deleting: bool,
}

impl Object {
    /// None also if it is empty.
    pub fn field(&self, path: &str) -> Option<&str> {
        self.fields.get(path).map(String::as_str).filter(|text| !text.is_empty())
    }

    pub fn number(&self, path: &str) -> Option<u64> {
        self.field(path)?.parse().ok()
    }

    pub fn is_on(&self, path: &str) -> bool {
        self.field(path) == Some("true")
    }

    /// The fields under `path`, each with the rest of its own path.
    pub fn under<'o, 'p>(&'o self, path: &'p str) -> impl Iterator<Item = (&'o str, &'o str)> + use<'o, 'p> {
        self.fields
            .iter()
            .filter_map(move |(key, value)| Some((key.strip_prefix(path)?.strip_prefix('.')?, value.as_str())))
    }

    pub(super) fn key(&self) -> [&str; 3] {
        [&self.resource, &self.namespace, &self.name]
    }
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Requirement {
    pub key: String,
    pub operator: String,
    #[serde(default)]
    pub values: Vec<String>,
}

impl Requirement {
    pub fn equal(key: String, value: String) -> Requirement {
        Requirement { key, operator: "In".to_owned(), values: vec![value] }
    }

    /// Whether each node has its own value for the label.
    pub fn is_node_key(key: &str) -> bool {
        key == "metadata.name"
            || ["/hostname", "/node", "/nodename", "/nodeid"].iter().any(|ending| key.ends_with(ending))
    }

    pub fn names_one_node(&self) -> bool {
        self.operator == "In" && Requirement::is_node_key(&self.key)
    }

    pub fn is_met_by(&self, labels: &Labels) -> bool {
        let value = labels.get(&self.key);
        let is_listed = value.is_some_and(|value| self.values.contains(value));
        match self.operator.as_str() {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "DoesNotExist" => value.is_none(),
            "Gt" | "Lt" => {
                let numbers = value
                    .zip(self.values.first())
                    .and_then(|(own, bound)| own.parse::<i64>().ok().zip(bound.parse::<i64>().ok()));
                numbers.is_some_and(|(own, bound)| if self.operator == "Gt" { own > bound } else { own < bound })
            }
            _ => value.is_some(),
        }
    }
}

/// Of a claim that is named `namespace/name`.
pub fn namespace_of(claim: &str) -> &str {
    claim.split_once('/').map_or("", |(namespace, _)| namespace)
}

/// `topology.kubernetes.io/zone`, its older name, and each disk driver's own.
pub fn is_zone_key(key: &str) -> bool {
    key.ends_with("/zone")
}

/// Whether a node's label names a planned zone. Azure's plans say `1` where its nodes say `westeurope-1`.
pub fn is_zone(planned: &str, label: &str) -> bool {
    label.strip_suffix(planned).is_some_and(|region| region.is_empty() || region.ends_with('-'))
}

pub fn zone_of(labels: &Labels) -> Option<&str> {
    let keys = ["topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"];
    let standard = keys.iter().find_map(|key| labels.get(*key));
    standard.or_else(|| labels.iter().find(|(key, _)| is_zone_key(key)).map(|(_, zone)| zone)).map(String::as_str)
}

/// Whether it says that its node does not answer.
pub fn marks_outage(taint: &Taint) -> bool {
    ["node.kubernetes.io/unreachable", "node.kubernetes.io/not-ready"].contains(&taint.key.as_str())
}

impl Node {
    pub fn zone(&self) -> Option<&str> {
        zone_of(&self.labels)
    }

    pub fn provider_id(&self) -> Option<&str> {
        self.host.as_ref()?.provider_id.as_deref().filter(|id| !id.is_empty())
    }

    pub fn is_control_plane(&self) -> bool {
        let known = &MACHINES.evidence;
        known.control_plane_labels.iter().chain([&known.etcd_label]).any(|label| self.labels.contains_key(label))
    }

    pub fn is_down(&self) -> bool {
        self.host.as_ref().is_some_and(|host| host.is_ready == Some(false)) || self.taints.iter().any(marks_outage)
    }
}

impl Facts {
    /// Keeps the annotations that may name a node's pool: the `named` ones, and any whose key ends as such keys do.
    pub fn keep_node_annotations(&mut self, named: &BTreeSet<String>) {
        let may_name_pool = |key: &String| {
            named.contains(key) || ["pool-id", "group-id", "/owner-name"].iter().any(|end| key.ends_with(end))
        };
        self.nodes.iter_mut().for_each(|node| node.annotations.retain(|key, _| may_name_pool(key)));
    }

    /// A raw dump proves that a kind was asked for only by holding one.
    pub fn has(&self, kind: Kind) -> bool {
        let held = match kind {
            Kind::Nodes => self.nodes.len(),
            Kind::Pods => self.pods.len(),
            Kind::Volumes => self.volumes.len(),
            Kind::Budgets => self.budgets.len(),
            Kind::Claims => self.claims.len(),
        };
        held > 0 || self.asked.contains(&kind)
    }
}
