//! PersistentVolumes and their claims.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Metadata, NodeSelector, Status};
use crate::kubernetes::facts::{self, Labels, is_zone_key};
use crate::profiles::storage::STORAGE;

/// In-tree sources of a volume that is held off the node.
pub(super) const NETWORK_SOURCES: &[&str] = &[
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

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct VolumeSpec {
    claim_ref: Option<ClaimRef>,
    capacity: Option<Capacity>,
    csi: Option<Csi>,
    persistent_volume_reclaim_policy: Option<String>,
    node_affinity: Option<NodeAffinity>,
    vsphere_volume: Option<VsphereVolume>,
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
    volume_attributes: Option<Labels>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct VsphereVolume {
    /// `[DATASTORE] PATH`
    volume_path: Option<String>,
}

#[derive(Deserialize)]
struct NodeAffinity {
    required: Option<NodeSelector>,
}

impl VolumeSpec {
    pub fn into_fact(self, metadata: Metadata, status: &Status) -> facts::Volume {
        let affinity =
            self.node_affinity.and_then(|affinity| affinity.required).map(NodeSelector::terms).unwrap_or_default();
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
        let (driver, handle, attributes) = match (self.csi, self.vsphere_volume) {
            (Some(csi), _) => (csi.driver, csi.volume_handle, csi.volume_attributes),
            (None, Some(VsphereVolume { volume_path })) => {
                let path = volume_path.and_then(|path| Some(path.split_once(']')?.1.trim().to_owned()));
                ("vsphereVolume".to_owned(), path, None)
            }
            (None, None) => (in_tree.unwrap_or(&"other").to_string(), None, None),
        };
        let attributes = attributes.into_iter().flatten().chain(metadata.annotations);
        facts::Volume {
            handle,
            attributes: attributes.filter(|(key, _)| STORAGE.cluster.volume_attributes.contains(key)).collect(),
            reclaim_policy: self.persistent_volume_reclaim_policy,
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
        let owners = metadata.owner_references.iter();
        Some(facts::Claim {
            name: format!("{}/{}", metadata.namespace, metadata.name),
            volume: self.volume_name?,
            uid: metadata.uid.clone(),
            owners: owners.map(|owner| (format!("{}/{}", owner.group(), owner.kind), owner.name.clone())).collect(),
            release: metadata.release(),
            instance: metadata.labels.get("app.kubernetes.io/instance").cloned(),
            is_kept_by_helm: metadata.annotations.get("helm.sh/resource-policy").is_some_and(|policy| policy == "keep"),
        })
    }
}
