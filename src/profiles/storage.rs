//! Facts about storage systems, from `rules/storage.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::util::text;

pub static STORAGE: LazyLock<StorageFacts> =
    LazyLock::new(|| toml::from_str(include_str!("../../rules/storage.toml")).expect("every corpus test parses it"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StorageFacts {
    pub cluster: ClusterStorage,
    #[serde(rename = "data-directory")]
    data_directories: Vec<DataDirectories>,
    #[serde(rename = "system")]
    pub systems: Vec<System>,
    #[serde(rename = "application")]
    pub applications: Vec<Application>,
    #[serde(rename = "kind")]
    pub kinds: Vec<ListedKind>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ClusterStorage {
    pub disk_words: Vec<String>,
    pub system_paths: Vec<String>,
    pub scratch_paths: Vec<String>,
    pub scratch_roles: Vec<String>,
    pub volume_attributes: Vec<String>,
    network_drivers: Vec<String>,
    labels: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DataDirectories {
    holds: DirectoryContent,
    #[serde(default)]
    named: Vec<String>,
    paths: Vec<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum DirectoryContent {
    Database,
    DatabaseOrCache,
    /// Metrics, silences and dashboards, which people often choose not to keep.
    Monitoring,
    Cache,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct System {
    pub name: String,
    pub keeps: Keeps,
    drivers: Vec<String>,
    /// The signs in a plan that stand for it.
    pub words: Vec<String>,
    /// Where it is usually installed.
    pub namespace: String,
    pub own_pods: OwnPods,
    /// The `app` labels of pods whose host paths say nothing about data.
    pub daemons: Vec<String>,
    /// The attributes that name a volume's node, where it has no affinity. The first that is set counts.
    pub node_attributes: Vec<String>,
    /// Set where its data is always on this cluster's nodes: the kind that owns a pod on each node that may hold some.
    pub holder: Option<String>,
    /// What a dump needs beyond Kubernetes' own kinds to show where its data is.
    pub dump_kinds: Vec<String>,
    /// What to do with the volumes that `evacuate` does not move.
    pub immovable: Option<String>,
    /// Which of its volumes a drained roll loses for certain.
    pub not_rebuilt: Option<String>,
    /// How to move its data off some nodes, with the commands for each node and those that follow.
    pub evacuate: Option<String>,
    pub on_each_node: Vec<String>,
    pub then: Vec<String>,
}

/// Where a system keeps a volume's data.
#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Keeps {
    #[default]
    Replicas,
    OneNode,
}

/// The pods that belong to a system's nodes, and are no workload.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct OwnPods {
    /// All in its usual namespace, but those of a StatefulSet.
    pub in_namespace: bool,
    /// The API groups of their owners.
    pub owners: Vec<String>,
    pub label: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Application {
    pub name: String,
    pub cluster_label: String,
    /// `key=value` labels, any of which marks a pod that holds data.
    pub members: Vec<String>,
    /// The same for the pods of which a majority must stay.
    #[serde(default)]
    pub voters: Vec<String>,
    /// Set where each member holds all the data.
    pub whole_copies: Option<WholeCopies>,
    /// The names of its data volumes, which may end in a dash and a number.
    #[serde(default)]
    pub empty_dirs: Vec<String>,
    pub evacuate: String,
}

/// The object, and its fields, that name the primary and the healthy members.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WholeCopies {
    pub resource: String,
    pub primary: String,
    pub healthy: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ListedKind {
    /// `plural.group`
    pub resource: String,
    pub kind: String,
    /// A `*` stands for every key of a map, and every position in a list.
    pub fields: Vec<String>,
    /// More fields, which a snapshot of an earlier release lacks.
    #[serde(default, rename = "later-fields")]
    pub later_fields: Vec<String>,
    /// Fields of which only the presence is kept.
    #[serde(default)]
    pub flags: Vec<String>,
    /// A field without which the object is damaged.
    pub needs: Option<String>,
    /// If not empty, only the objects with one of these names, or `app` labels, are kept.
    #[serde(default)]
    pub names: Vec<String>,
    #[serde(default)]
    pub apps: Vec<String>,
    /// Whether a live query fails when it may not list the kind.
    #[serde(default)]
    pub required: bool,
    /// Whether a role that may not list it leaves no doubt, since it only adds to what is reported.
    #[serde(default)]
    pub extra: bool,
}

/// The kinds of thing whose deletion can destroy volumes.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq, Hash)]
#[serde(rename_all = "kebab-case")]
pub enum ObjectKind {
    Claim,
    Volume,
    Namespace,
    Release,
    #[serde(rename = "definition")]
    Crd,
    Disk,
    /// What ties a disk to a machine.
    Attachment,
    #[default]
    Object,
}

/// An object of a storage system, and the value that it has.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClusterSetting {
    pub resource: String,
    pub name: String,
    pub is: String,
}

pub fn is_driver(driver: &str, name: &str) -> bool {
    driver == name || name.contains('.') && driver.strip_suffix(name).is_some_and(|prefix| prefix.ends_with('.'))
}

/// Whether `path` is `folder`, or inside it.
pub fn is_under(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder.trim_end_matches('/')).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

impl StorageFacts {
    /// The data directory that a workload's mount is at or under, and what it holds.
    pub fn data_directory(&self, mount: &str, workload: &str) -> Option<(&str, DirectoryContent)> {
        let is_named = |known: &&DataDirectories| {
            known.named.is_empty() || text::words(workload).any(|word| known.named.contains(&word))
        };
        let mut all = self.data_directories.iter().flat_map(|known| known.paths.iter().map(move |path| (path, known)));
        all.find(|(path, known)| is_under(mount, path) && is_named(known))
            .map(|(path, known)| (path.as_str(), known.holds))
    }

    /// None for a driver that keeps its data off the nodes, and for an unknown one.
    pub fn system_of(&self, driver: &str) -> Option<&System> {
        self.systems.iter().find(|system| system.drivers.iter().any(|name| is_driver(driver, name)))
    }

    pub fn system_named(&self, name: &str) -> Option<&System> {
        self.systems.iter().find(|system| system.name == name)
    }

    pub fn is_network_driver(&self, driver: &str) -> bool {
        self.cluster.network_drivers.iter().any(|name| is_driver(driver, name))
    }

    pub fn reads_label(&self, key: &str, value: &str) -> bool {
        self.cluster.labels.iter().any(|start| match start.split_once('=') {
            Some((own_key, own_value)) => key == own_key && value.starts_with(own_value),
            None => key.starts_with(start),
        })
    }
}

impl ListedKind {
    pub fn group(&self) -> &str {
        self.resource.split_once('.').map_or("", |(_, group)| group)
    }
}
