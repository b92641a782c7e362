//! The fields of Kubernetes objects that matter here, and the facts that they amount to.

mod pod;
mod pod_volumes;
mod quantity;
mod scheduling;
mod volume;

pub use pod::PodSpec;
use quantity::Quantities;
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
pub use volume::{ClaimSpec, VolumeSpec};

use super::facts::{self, Labels, Requirement};
use super::scheduling_spec::Taint;
use crate::profiles::storage::STORAGE;

fn null_as_default<'de, D: Deserializer<'de>, T: Default + Deserialize<'de>>(deserializer: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub name: String,
    pub namespace: String,
    uid: Option<String>,
    #[serde(deserialize_with = "null_as_default")]
    pub labels: Labels,
    #[serde(deserialize_with = "null_as_default")]
    owner_references: Vec<OwnerReference>,
    #[serde(deserialize_with = "null_as_default")]
    annotations: Labels,
    pub deletion_timestamp: Option<IgnoredAny>,
}

impl Metadata {
    /// The Helm release that made it, as `namespace/name`.
    pub fn release(&self) -> Option<String> {
        let annotated = |key: &str| self.annotations.get(key);
        Some(format!(
            "{}/{}",
            annotated("meta.helm.sh/release-namespace").unwrap_or(&self.namespace),
            annotated("meta.helm.sh/release-name")?
        ))
    }

    pub fn storage_labels(&self) -> Labels {
        let read = self.labels.iter().filter(|(key, value)| STORAGE.reads_label(key, value));
        read.map(|(key, value)| (key.clone(), value.clone())).collect()
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct OwnerReference {
    api_version: String,
    kind: String,
    name: String,
}

impl OwnerReference {
    fn group(&self) -> &str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    phase: Option<String>,
    disruptions_allowed: Option<i64>,
    expected_pods: Option<u32>,
    addresses: Option<Vec<NodeAddress>>,
    allocatable: Option<Quantities>,
    conditions: Option<Vec<StatusCondition>>,
    node_info: Option<NodeInfo>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct NodeInfo {
    kubelet_version: Option<String>,
    os_image: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StatusCondition {
    #[serde(rename = "type")]
    kind: String,
    status: String,
    reason: Option<String>,
}

impl Status {
    fn has(&self, kind: &str, test: fn(&StatusCondition) -> bool) -> bool {
        self.conditions.iter().flatten().any(|condition| condition.kind == kind && test(condition))
    }
}

#[derive(Deserialize)]
struct NodeAddress {
    #[serde(rename = "type")]
    kind: String,
    address: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct NodeSpec {
    unschedulable: Option<bool>,
    taints: Option<Vec<NodeTaint>>,
    #[serde(rename = "providerID")]
    provider_id: Option<String>,
}

#[derive(Deserialize)]
struct NodeTaint {
    key: String,
    value: Option<String>,
    effect: String,
}

impl NodeSpec {
    pub fn into_fact(self, metadata: Metadata, status: Status) -> facts::Node {
        let is_ready = status.has("Ready", |_| true).then(|| status.has("Ready", |ready| ready.status == "True"));
        let NodeInfo { kubelet_version, os_image } = status.node_info.unwrap_or_default();
        let internal = status.addresses.into_iter().flatten().filter(|address| address.kind == "InternalIP");
        facts::Node {
            name: metadata.name,
            labels: metadata.labels,
            cordoned: self.unschedulable == Some(true),
            annotations: metadata.annotations,
            taints: self
                .taints
                .into_iter()
                .flatten()
                .map(|NodeTaint { key, value, effect }| Taint { key, value: value.unwrap_or_default(), effect })
                .collect(),
            allocatable: status.allocatable.unwrap_or_default().0,
            addresses: internal.map(|internal| internal.address).collect(),
            host: Some(facts::Host { provider_id: self.provider_id, is_ready, kubelet_version, os_image }),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NodeSelector {
    node_selector_terms: Vec<Selector>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Selector {
    match_labels: Option<Labels>,
    match_expressions: Option<Vec<Requirement>>,
    match_fields: Option<Vec<Requirement>>,
}

impl NodeSelector {
    fn terms(self) -> Vec<Vec<Requirement>> {
        self.node_selector_terms.into_iter().map(Selector::requirements).collect()
    }
}

impl Selector {
    fn requirements(self) -> Vec<Requirement> {
        let expressions = self.match_expressions.into_iter().chain(self.match_fields).flatten();
        equal_to(self.match_labels).into_iter().chain(expressions).collect()
    }
}

fn equal_to(labels: Option<Labels>) -> Vec<Requirement> {
    labels.into_iter().flatten().map(|(key, value)| Requirement::equal(key, value)).collect()
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct BudgetSpec {
    selector: Option<Selector>,
    min_available: Option<IntOrPercent>,
    max_unavailable: Option<IntOrPercent>,
    unhealthy_pod_eviction_policy: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum IntOrPercent {
    Pods(u32),
    Percentage(String),
}

impl IntOrPercent {
    fn text(self) -> String {
        match self {
            IntOrPercent::Pods(count) => count.to_string(),
            IntOrPercent::Percentage(text) => text,
        }
    }
}

impl BudgetSpec {
    /// None without a selector, when the budget covers no pod.
    pub fn into_fact(self, metadata: Metadata, status: &Status) -> Option<facts::DisruptionBudget> {
        let selector = self.selector?.requirements();
        Some(facts::DisruptionBudget {
            namespace: metadata.namespace,
            name: metadata.name,
            selector,
            disruptions_allowed: status.disruptions_allowed,
            min_available: self.min_available.map(IntOrPercent::text),
            max_unavailable: self.max_unavailable.map(IntOrPercent::text),
            evicts_unready: self.unhealthy_pod_eviction_policy.as_deref() == Some("AlwaysAllow"),
            expected_pods: status.expected_pods,
            has_failed: status.has("DisruptionAllowed", |condition| condition.reason.as_deref() == Some("SyncFailed")),
        })
    }
}
