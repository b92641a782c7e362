//! A pod's owner and volumes.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::scheduling::RawSchedulingSpec;
use super::volume::NETWORK_SOURCES;
use super::{Metadata, OwnerReference, Status};
use crate::kubernetes::facts::{self, Labels};
use crate::profiles::storage::{STORAGE, System};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodSpec {
    node_name: Option<String>,
    volumes: Option<Vec<PodVolume>>,
    containers: Option<Vec<ContainerMounts>>,
    init_containers: Option<Vec<ContainerMounts>>,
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
struct ContainerMounts {
    volume_mounts: Option<Vec<Mount>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Mount {
    name: String,
    #[serde(default)]
    mount_path: String,
    read_only: Option<bool>,
}

fn is_under(path: &str, folders: &[String]) -> bool {
    folders.iter().any(|folder| path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')))
}

impl HostPath {
    fn may_hold_data(&self) -> bool {
        let is_system =
            self.path == "/" || is_under(&self.path, &STORAGE.cluster.system_paths) && !self.path.contains("..");
        match self.kind.as_deref() {
            Some("Socket" | "CharDevice") => false,
            Some("BlockDevice") => true,
            _ => !is_system && !self.path.ends_with(".sock"),
        }
    }
}

fn belongs_to(system: &System, metadata: &Metadata) -> bool {
    let (own, owners) = (&system.own_pods, &metadata.owner_references);
    own.in_namespace && metadata.namespace == system.namespace && owners.iter().all(|owner| owner.kind != "StatefulSet")
        || owners.iter().any(|owner| own.owners.iter().any(|group| group == owner.group()))
        || own.label.as_ref().is_some_and(|label| metadata.labels.contains_key(label))
}

/// Its owner's kind and name. A ReplicaSet stands for its Deployment.
fn owner_of(metadata: &Metadata) -> (String, String) {
    let deployment = |owner: &OwnerReference| {
        Some(owner.name.strip_suffix(metadata.labels.get("pod-template-hash")?)?.strip_suffix('-')?.to_owned())
    };
    match metadata.owner_references.first() {
        Some(owner) => match deployment(owner).filter(|_| owner.kind == "ReplicaSet") {
            Some(name) => ("Deployment".to_owned(), name),
            None => (owner.kind.clone(), owner.name.clone()),
        },
        None => ("Pod".to_owned(), metadata.name.clone()),
    }
}

impl PodSpec {
    pub fn into_fact(self, scheduling: RawSchedulingSpec, metadata: Metadata, status: &Status) -> facts::Pod {
        let belongs_to_node = metadata.annotations.contains_key("kubernetes.io/config.mirror")
            || metadata.owner_references.iter().any(|owner| matches!(owner.kind.as_str(), "DaemonSet" | "Node"))
            || STORAGE.systems.iter().any(|system| belongs_to(system, &metadata));
        let is_finished = matches!(status.phase.as_deref(), Some("Succeeded" | "Failed"));
        facts::Pod {
            workload: (!belongs_to_node && !is_finished).then(|| Arc::new(self.workload(&metadata))),
            scheduling: (!is_finished).then(|| Arc::new(scheduling.into_fact(&metadata, owner_of(&metadata)))),
            is_ready: status.has("Ready", |condition| condition.status == "True"),
            is_deleting: metadata.deletion_timestamp.is_some(),
            has_started: status.phase.as_deref() != Some("Pending"),
            namespace: metadata.namespace,
            name: metadata.name,
            node: self.node_name,
        }
    }

    fn volumes(&self) -> impl Iterator<Item = &PodVolume> {
        self.volumes.iter().flatten()
    }

    fn mounts<'s>(&'s self, volume: &'s PodVolume) -> impl Iterator<Item = &'s Mount> {
        let containers = self.containers.iter().chain(&self.init_containers).flatten();
        containers
            .flat_map(|container| container.volume_mounts.iter().flatten())
            .filter(|mount| mount.name == volume.name)
    }

    fn workload(&self, metadata: &Metadata) -> facts::Workload {
        let (kind, name) = owner_of(metadata);
        let claims = self.volumes().filter_map(|volume| volume.persistent_volume_claim.as_ref());
        let ephemeral = self.volumes().filter(|volume| volume.other.contains_key("ephemeral"));
        let empty_dirs = || self.volumes().filter(|volume| volume.other.contains_key("emptyDir"));
        let data_dirs = empty_dirs().filter(|volume| is_data_volume(&volume.name, &metadata.labels));
        let mounted = empty_dirs().flat_map(|volume| self.mounts(volume)).map(|mount| &mount.mount_path);
        facts::Workload {
            kind,
            name,
            labels: metadata.labels.clone(),
            claims: claims.map(|source| source.claim_name.clone()).collect(),
            // Kubernetes names such a claim after the pod and the volume.
            ephemeral_claims: ephemeral.map(|volume| format!("{}-{}", metadata.name, volume.name)).collect(),
            has_inline_volume: self
                .volumes()
                .any(|volume| NETWORK_SOURCES.iter().any(|source| volume.other.contains_key(*source))),
            data_paths: self.data_paths(&metadata.labels),
            empty_data_dirs: data_dirs.map(|volume| volume.name.clone()).collect(),
            suspect_dirs: mounted.filter(|path| is_under(path, &STORAGE.cluster.data_directories)).cloned().collect(),
        }
    }

    fn data_paths(&self, labels: &Labels) -> Vec<String> {
        let mut daemons = STORAGE.systems.iter().flat_map(|system| &system.daemons);
        if labels.get("app").is_some_and(|app| daemons.any(|daemon| daemon == app)) {
            return Vec::new();
        }
        let is_read_only = |volume: &PodVolume| {
            let mut mounts = self.mounts(volume).peekable();
            mounts.peek().is_some() && mounts.all(|mount| mount.read_only == Some(true))
        };
        let writable = self.volumes().filter(|volume| !is_read_only(volume)).flat_map(|volume| &volume.host_path);
        writable.filter(|host| host.may_hold_data()).map(|host| host.path.clone()).collect()
    }
}

fn is_data_volume(name: &str, labels: &Labels) -> bool {
    let stem = name.rsplit_once('-').filter(|(_, id)| id.parse::<u32>().is_ok()).map_or(name, |(stem, _)| stem);
    let mut applications = STORAGE.applications.iter().filter(|known| labels.contains_key(&known.cluster_label));
    applications.any(|application| application.empty_dirs.iter().any(|known| known == stem))
}
