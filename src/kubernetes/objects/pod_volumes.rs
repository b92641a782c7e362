//! Tells which of a pod's host paths and emptyDirs hold data, and which are scratch space.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::volume::NETWORK_SOURCES;
use crate::kubernetes::facts::Labels;
use crate::profiles::storage::{Application, DirectoryContent, STORAGE, is_under};
use crate::util::grouping::distinct;
use crate::util::text;

const COMPONENT: &str = "app.kubernetes.io/component";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct PodVolume {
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
pub(super) struct ContainerMounts {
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

/// Each volume with its mounts in all containers.
pub(super) struct PodVolumes<'p>(Vec<(&'p PodVolume, Vec<&'p Mount>)>);

#[derive(Default)]
pub(super) struct EmptyDirs {
    pub with_data: Vec<String>,
    /// The paths of those that may hold data, or hold a monitoring system's.
    pub suspect: Vec<String>,
}

impl PodVolume {
    fn is_network_source(&self) -> bool {
        NETWORK_SOURCES.iter().any(|source| self.other.contains_key(*source))
    }

    fn outlives_its_pod(&self) -> bool {
        self.persistent_volume_claim.is_some() || self.host_path.is_some() || self.is_network_source()
    }
}

impl HostPath {
    fn is_under_any(&self, folders: &[String]) -> bool {
        folders.iter().any(|folder| is_under(&self.path, folder)) && !self.path.contains("..")
    }

    fn may_hold_data(&self, is_a_databases: bool) -> bool {
        let is_system = self.path == "/" || self.is_under_any(&STORAGE.cluster.system_paths);
        let is_scratch = self.is_under_any(&STORAGE.cluster.scratch_paths) && !is_a_databases;
        match self.kind.as_deref() {
            Some("Socket" | "CharDevice") => false,
            Some("BlockDevice") => true,
            _ => !is_system && !is_scratch && !self.path.ends_with(".sock"),
        }
    }
}

impl<'p> PodVolumes<'p> {
    pub fn of(volumes: &'p [PodVolume], containers: impl Iterator<Item = &'p ContainerMounts>) -> PodVolumes<'p> {
        let mounts: Vec<&Mount> = containers.flat_map(|container| container.volume_mounts.iter().flatten()).collect();
        let of_volume = |volume: &PodVolume| mounts.iter().copied().filter(|mount| mount.name == volume.name).collect();
        PodVolumes(volumes.iter().map(|volume| (volume, of_volume(volume))).collect())
    }

    pub fn claims(&self) -> Vec<String> {
        self.0
            .iter()
            .flat_map(|(volume, _)| &volume.persistent_volume_claim)
            .map(|claim| claim.claim_name.clone())
            .collect()
    }

    /// The names of the generic ephemeral volumes.
    pub fn ephemeral(&self) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter(|(volume, _)| volume.other.contains_key("ephemeral"))
            .map(|(volume, _)| volume.name.as_str())
    }

    pub fn has_network_source(&self) -> bool {
        self.0.iter().any(|(volume, _)| volume.is_network_source())
    }

    pub fn host_paths_with_data(&self, workload: &str, labels: &Labels) -> Vec<String> {
        let mut daemons = STORAGE.systems.iter().flat_map(|system| &system.daemons);
        if labels.get("app").is_some_and(|app| daemons.any(|daemon| daemon == app)) {
            return Vec::new();
        }
        let with_data = |(volume, mounts): &(&PodVolume, Vec<&Mount>)| {
            let host = volume.host_path.as_ref()?;
            let is_read_only = !mounts.is_empty() && mounts.iter().all(|mount| mount.read_only == Some(true));
            let mut directories = mounts.iter().filter_map(|mount| STORAGE.data_directory(&mount.mount_path, workload));
            let is_a_databases = directories.any(|(_, holds)| holds == DirectoryContent::Database);
            (!is_read_only && host.may_hold_data(is_a_databases)).then(|| host.path.clone())
        };
        self.0.iter().filter_map(with_data).collect()
    }

    pub fn empty_dirs(&self, kind: &str, workload: &str, labels: &Labels) -> EmptyDirs {
        let mut found = EmptyDirs::default();
        let application = STORAGE.applications.iter().find(|known| labels.contains_key(&known.cluster_label));
        if application.is_some_and(|application| has_no_data_role(application, labels)) {
            return found;
        }
        // A job's database is made for that run, and a pod with a claim may keep its data there.
        let has_no_other_disk = !matches!(kind, "Job" | "Pod") && self.claims().is_empty();
        for (volume, mounts) in self.0.iter().filter(|(volume, _)| volume.other.contains_key("emptyDir")) {
            if application.is_some_and(|application| is_data_volume(application, &volume.name)) {
                found.with_data.push(volume.name.clone());
                continue;
            }
            for path in distinct(mounts.iter().map(|mount| &mount.mount_path)) {
                match self.unbacked_directory(path, workload).filter(|_| !has_scratch_role(workload, labels)) {
                    Some(DirectoryContent::Database) if has_no_other_disk => found.with_data.push(path.clone()),
                    Some(DirectoryContent::Cache) | None => {}
                    Some(_) => found.suspect.push(path.clone()),
                }
            }
        }
        found
    }

    /// What the data directory around `path` holds, unless a lasting volume is mounted in it or above it. The emptyDir
    /// then holds only a cookie, a socket or temporary files.
    fn unbacked_directory(&self, path: &str, workload: &str) -> Option<DirectoryContent> {
        let (directory, holds) = STORAGE.data_directory(path, workload)?;
        let mut lasting = self.0.iter().filter(|(volume, _)| volume.outlives_its_pod()).flat_map(|(_, mounts)| mounts);
        let is_backed =
            lasting.any(|mount| is_under(&mount.mount_path, directory) || is_under(path, &mount.mount_path));
        (!is_backed).then_some(holds)
    }
}

fn has_scratch_role(workload: &str, labels: &Labels) -> bool {
    let names = [workload].into_iter().chain(labels.get(COMPONENT).map(String::as_str));
    names.flat_map(text::words).any(|word| STORAGE.cluster.scratch_roles.contains(&word))
}

/// Whether its labels state its roles, and none of those holds data or votes.
fn has_no_data_role(application: &Application, labels: &Labels) -> bool {
    let roles = application.members.iter().chain(&application.voters).filter_map(|role| role.split_once('='));
    let stated: Vec<bool> = roles.filter_map(|(key, value)| Some(labels.get(key)? == value)).collect();
    !stated.is_empty() && !stated.contains(&true)
}

fn is_data_volume(application: &Application, name: &str) -> bool {
    let stem = name.rsplit_once('-').filter(|(_, id)| id.parse::<u32>().is_ok()).map_or(name, |(stem, _)| stem);
    application.empty_dirs.iter().any(|known| known == stem)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::testing::facts;

    /// Each mount is a volume's source and its path. Gives the paths with data, and those that are only suspect.
    fn judged(kind: &str, name: &str, mounts: &[(Value, &str)]) -> (String, String) {
        let volume = |(number, (source, _)): (usize, &(Value, &str))| {
            let mut volume = source.clone();
            volume["name"] = json!(number.to_string());
            volume
        };
        let volumes: Vec<Value> = mounts.iter().enumerate().map(volume).collect();
        let mounts: Vec<Value> = (0..)
            .zip(mounts)
            .map(|(number, (_, path))| json!({ "name": format!("{number}"), "mountPath": path }))
            .collect();
        let metadata = json!({ "name": "a", "ownerReferences": [{ "kind": kind, "name": name }] });
        let spec = json!({ "volumes": volumes, "containers": [{ "volumeMounts": mounts }] });
        let workload =
            facts(&[json!({ "kind": "Pod", "metadata": metadata, "spec": spec })]).pods[0].workload.clone().unwrap();
        (
            [workload.data_paths.clone(), workload.empty_data_dirs.clone()].concat().join(" "),
            workload.suspect_dirs.join(" "),
        )
    }

    #[test]
    fn a_database_is_data_and_what_stands_beside_it_is_not() {
        let empty = |path| (json!({ "emptyDir": {} }), path);
        let claim = |path| (json!({ "persistentVolumeClaim": { "claimName": "c" } }), path);
        let host = |folder: &str, path| (json!({ "hostPath": { "path": folder } }), path);
        for (kind, name, mounts, data, suspect) in [
            ("StatefulSet", "db", vec![empty("/bitnami/cassandra")], "/bitnami/cassandra", ""),
            ("ReplicaSet", "files-minio", vec![empty("/data")], "/data", ""),
            ("ReplicaSet", "web", vec![empty("/data")], "", ""),
            ("StatefulSet", "redis-master", vec![empty("/data")], "", "/data"),
            ("StatefulSet", "redis-cache", vec![empty("/data")], "", ""),
            ("StatefulSet", "db-arbiter", vec![empty("/bitnami/mongodb")], "", ""),
            ("Job", "test", vec![empty("/var/lib/mysql")], "", "/var/lib/mysql"),
            ("StatefulSet", "db", vec![empty("/var/lib/mysql"), claim("/backup")], "", "/var/lib/mysql"),
            ("StatefulSet", "db", vec![empty("/var/lib/mysql/tmp"), claim("/var/lib/mysql")], "", ""),
            ("StatefulSet", "db", vec![empty("/var/lib/rabbitmq/"), claim("/var/lib/rabbitmq/mnesia/")], "", ""),
            ("Job", "build", vec![host("/var/cache/ci", "/cache"), host("/tmpfiles", "/x")], "/tmpfiles", ""),
            ("StatefulSet", "db", vec![host("/tmp/pg", "/var/lib/postgresql/data")], "/tmp/pg", ""),
        ] {
            assert_eq!(judged(kind, name, &mounts), (data.to_owned(), suspect.to_owned()), "{name} {mounts:?}");
        }
    }
}
