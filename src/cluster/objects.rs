//! The fields of Kubernetes objects that matter here, and the facts that they amount to.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

use super::facts::{self, Labels, Requirement, is_zone_key};
use crate::storage_facts::{Keeps, STORAGE};

/// In-tree sources of a volume that is held off the node.
const NETWORK_SOURCES: &[&str] = &[
    "nfs",
    "iscsi",
    "fc",
    "rbd",
    "cephfs",
    "glusterfs",
    "cinder",
    "awsElasticBlockStore",
    "gcePersistentDisk",
    "azureDisk",
    "azureFile",
    "portworxVolume",
    "vsphereVolume",
    "flexVolume",
];

fn null_as_default<'de, D: Deserializer<'de>, T: Default + Deserialize<'de>>(deserializer: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub name: String,
    namespace: String,
    #[serde(deserialize_with = "null_as_default")]
    labels: Labels,
    #[serde(deserialize_with = "null_as_default")]
    owner_references: Vec<Owner>,
    #[serde(deserialize_with = "null_as_default")]
    annotations: Labels,
    deletion_timestamp: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Owner {
    api_version: String,
    kind: String,
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    phase: Option<String>,
    disruptions_allowed: Option<i64>,
    addresses: Option<Vec<Address>>,
}

#[derive(Deserialize)]
struct Address {
    #[serde(rename = "type")]
    kind: String,
    address: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct NodeSpec {
    unschedulable: Option<bool>,
}

impl NodeSpec {
    pub fn into_fact(self, mut metadata: Metadata, status: Status) -> facts::Node {
        // Other annotations may hold anything.
        metadata.annotations.retain(|key, _| key.ends_with("pool-id") || key.ends_with("group-id"));
        let internal = status.addresses.into_iter().flatten().filter(|address| address.kind == "InternalIP");
        facts::Node {
            name: metadata.name,
            labels: metadata.labels,
            cordoned: self.unschedulable == Some(true),
            annotations: metadata.annotations,
            addresses: internal.map(|internal| internal.address).collect(),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodSpec {
    node_name: Option<String>,
    volumes: Option<Vec<PodVolume>>,
    containers: Option<Vec<Container>>,
    init_containers: Option<Vec<Container>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodVolume {
    name: String,
    host_path: Option<HostPath>,
    persistent_volume_claim: Option<ClaimSource>,
    #[serde(flatten)]
    other: BTreeMap<String, IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ClaimSource {
    claim_name: String,
}

#[derive(Deserialize)]
struct HostPath {
    path: String,
    #[serde(rename = "type")]
    kind: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Container {
    volume_mounts: Option<Vec<Mount>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Mount {
    name: String,
    read_only: Option<bool>,
}

impl HostPath {
    fn may_hold_data(&self) -> bool {
        let is_under = |system: &String| {
            self.path.strip_prefix(system).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let is_system =
            self.path == "/" || STORAGE.cluster.system_paths.iter().any(is_under) && !self.path.contains("..");
        match self.kind.as_deref() {
            Some("Socket" | "CharDevice") => false,
            Some("BlockDevice") => true,
            _ => !is_system && !self.path.ends_with(".sock"),
        }
    }
}

impl PodSpec {
    pub fn into_fact(self, metadata: Metadata, status: &Status) -> facts::Pod {
        let owners = &metadata.owner_references;
        // Longhorn runs no StatefulSet, but its backup target may be one, in its namespace.
        let is_longhorn = metadata.namespace == "longhorn-system"
            && !owners.iter().any(|owner| owner.kind == "StatefulSet")
            || owners.iter().any(|owner| owner.api_version.starts_with("longhorn.io/"))
            || metadata.labels.contains_key("longhorn.io/managed-by");
        let belongs_to_node = metadata.annotations.contains_key("kubernetes.io/config.mirror")
            || owners.iter().any(|owner| matches!(owner.kind.as_str(), "DaemonSet" | "Node"));
        let is_finished = matches!(status.phase.as_deref(), Some("Succeeded" | "Failed"));
        let namespace = metadata.namespace.clone();
        let workload = (!is_longhorn && !belongs_to_node && !is_finished).then(|| self.workload(metadata));
        facts::Pod { namespace, node: self.node_name, workload }
    }

    fn workload(&self, metadata: Metadata) -> facts::Workload {
        let volumes = || self.volumes.iter().flatten();
        let is_read_only = |volume: &PodVolume| {
            let containers = self.containers.iter().chain(&self.init_containers).flatten();
            let mut mounts = containers
                .flat_map(|container| container.volume_mounts.iter().flatten())
                .filter(|mount| mount.name == volume.name)
                .peekable();
            mounts.peek().is_some() && mounts.all(|mount| mount.read_only == Some(true))
        };
        let data_paths = volumes().filter_map(|volume| {
            volume.host_path.as_ref().filter(|host| host.may_hold_data() && !is_read_only(volume))
        });
        let claim = |volume: &PodVolume| match &volume.persistent_volume_claim {
            Some(source) => Some(source.claim_name.clone()),
            // Kubernetes names an ephemeral volume's claim after the pod and the volume.
            None => volume.other.contains_key("ephemeral").then(|| format!("{}-{}", metadata.name, volume.name)),
        };
        let deployment = |owner: &Owner| {
            Some(owner.name.strip_suffix(metadata.labels.get("pod-template-hash")?)?.strip_suffix('-')?.to_owned())
        };
        let (kind, name) = match metadata.owner_references.first() {
            Some(owner) => match deployment(owner).filter(|_| owner.kind == "ReplicaSet") {
                Some(name) => ("Deployment".to_owned(), name),
                None => (owner.kind.clone(), owner.name.clone()),
            },
            None => ("Pod".to_owned(), metadata.name.clone()),
        };
        facts::Workload {
            kind,
            name,
            claims: volumes().filter_map(claim).collect(),
            has_inline_volume: volumes()
                .any(|volume| NETWORK_SOURCES.iter().any(|source| volume.other.contains_key(*source))),
            data_paths: data_paths.map(|host| host.path.clone()).collect(),
            labels: metadata.labels,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct VolumeSpec {
    claim_ref: Option<ClaimRef>,
    capacity: Option<Capacity>,
    csi: Option<Csi>,
    node_affinity: Option<NodeAffinity>,
    #[serde(flatten)]
    other: BTreeMap<String, IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ClaimRef {
    namespace: String,
    name: String,
}

#[derive(Deserialize)]
struct Capacity {
    storage: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Csi {
    driver: String,
    volume_handle: Option<String>,
}

#[derive(Deserialize)]
struct NodeAffinity {
    required: Option<NodeSelector>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NodeSelector {
    node_selector_terms: Vec<Selector>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Selector {
    match_labels: Option<Labels>,
    match_expressions: Option<Vec<Requirement>>,
    match_fields: Option<Vec<Requirement>>,
}

impl Selector {
    fn requirements(self) -> Vec<Requirement> {
        let labels = self.match_labels.into_iter().flatten();
        let labels = labels.map(|(key, value)| Requirement { key, operator: "In".to_owned(), values: vec![value] });
        labels.chain(self.match_expressions.into_iter().chain(self.match_fields).flatten()).collect()
    }
}

impl VolumeSpec {
    pub fn into_fact(self, metadata: Metadata, status: &Status) -> facts::Volume {
        let terms =
            self.node_affinity.and_then(|affinity| affinity.required).map(|selector| selector.node_selector_terms);
        let affinity: Vec<Vec<Requirement>> = terms.into_iter().flatten().map(Selector::requirements).collect();
        let by_affinity = affinity
            .iter()
            .flatten()
            .filter(|need| is_zone_key(&need.key) && need.operator == "In")
            .flat_map(|need| &need.values);
        // A disk in two zones has both in one label, joined by "__".
        let by_label = metadata.labels.iter().filter(|(key, _)| is_zone_key(key)).map(|(_, zones)| zones);
        let mut zones: Vec<String> = by_affinity
            .chain(by_label)
            .flat_map(|zones| zones.split("__"))
            .filter(|zone| !zone.is_empty())
            .map(str::to_owned)
            .collect();
        zones.sort();
        zones.dedup();
        let in_tree =
            ["local", "hostPath"].iter().chain(NETWORK_SOURCES).find(|source| self.other.contains_key(**source));
        let (driver, handle) = match self.csi {
            Some(csi) => (csi.driver, csi.volume_handle),
            None => (in_tree.unwrap_or(&"other").to_string(), None),
        };
        let is_longhorn =
            STORAGE.cluster.system_of(&driver).is_some_and(|system| system.keeps == Keeps::LonghornReplicas);
        facts::Volume {
            longhorn_name: is_longhorn.then(|| handle.unwrap_or_else(|| metadata.name.clone())),
            name: metadata.name,
            claim: self.claim_ref.map(|claim| format!("{}/{}", claim.namespace, claim.name)),
            is_released: status.phase.as_deref() == Some("Released"),
            size: self.capacity.and_then(|capacity| capacity.storage),
            driver,
            zones,
            affinity,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClaimSpec {
    volume_name: Option<String>,
}

impl ClaimSpec {
    pub fn into_fact(self, metadata: &Metadata) -> Option<facts::Claim> {
        Some(facts::Claim { name: format!("{}/{}", metadata.namespace, metadata.name), volume: self.volume_name? })
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct BudgetSpec {
    selector: Option<Selector>,
}

impl BudgetSpec {
    /// None without a selector, when the budget covers no pod.
    pub fn into_fact(self, metadata: Metadata, status: &Status) -> Option<facts::Budget> {
        let selector = self.selector?.requirements();
        Some(facts::Budget {
            namespace: metadata.namespace,
            name: metadata.name,
            selector,
            disruptions_allowed: status.disruptions_allowed,
        })
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ReplicaSpec {
    volume_name: String,
    #[serde(rename = "nodeID")]
    node_id: Option<String>,
    healthy_at: Option<String>,
    failed_at: Option<String>,
    active: Option<bool>,
}

impl ReplicaSpec {
    pub fn into_fact(self, metadata: Metadata) -> facts::Replica {
        let is_set = |time: &Option<String>| time.as_ref().is_some_and(|time| !time.is_empty());
        facts::Replica {
            healthy: is_set(&self.healthy_at)
                && !is_set(&self.failed_at)
                && self.active == Some(true)
                && metadata.deletion_timestamp.is_none(),
            name: metadata.name,
            namespace: metadata.namespace,
            volume: self.volume_name,
            node: self.node_id.unwrap_or_default(),
        }
    }
}
