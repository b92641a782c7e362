//! A pod and its owner.

use std::sync::Arc;

use serde::Deserialize;

use super::pod_volumes::{ContainerMounts, EmptyDirs, PodVolume, PodVolumes};
use super::scheduling::RawSchedulingSpec;
use super::{Metadata, OwnerReference, Status};
use crate::kubernetes::facts;
use crate::profiles::storage::{STORAGE, System};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodSpec {
    node_name: Option<String>,
    volumes: Option<Vec<PodVolume>>,
    containers: Option<Vec<ContainerMounts>>,
    init_containers: Option<Vec<ContainerMounts>>,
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

    fn workload(&self, metadata: &Metadata) -> facts::Workload {
        let (kind, name) = owner_of(metadata);
        let containers = self.containers.iter().chain(&self.init_containers).flatten();
        let volumes = PodVolumes::of(self.volumes.as_deref().unwrap_or_default(), containers);
        let EmptyDirs { with_data, suspect } = volumes.empty_dirs(&kind, &name, &metadata.labels);
        facts::Workload {
            labels: metadata.labels.clone(),
            claims: volumes.claims(),
            // Kubernetes names such a claim after the pod and the volume.
            ephemeral_claims: volumes.ephemeral().map(|volume| format!("{}-{volume}", metadata.name)).collect(),
            has_inline_volume: volumes.has_network_source(),
            data_paths: volumes.host_paths_with_data(&name, &metadata.labels),
            empty_data_dirs: with_data,
            suspect_dirs: suspect,
            kind,
            name,
        }
    }
}
