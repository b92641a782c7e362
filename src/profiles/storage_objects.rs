//! The resources whose deletion can destroy volumes, from `rules/storage-objects.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

use super::storage::{ClusterSetting, ObjectKind};
use super::{Condition, Names};

pub static STORAGE_OBJECTS: LazyLock<StorageObjects> = LazyLock::new(|| {
    toml::from_str(include_str!("../../rules/storage-objects.toml")).expect("every corpus test parses it")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StorageObjects {
    #[serde(rename = "resource")]
    resources: Vec<StorageObjectType>,
    #[serde(rename = "uninstall")]
    pub uninstalls: Vec<UninstallFacts>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct StorageObjectType {
    pub is: ObjectKind,
    types: Vec<String>,
    /// Where these are empty, the object's metadata has them.
    pub name: Names,
    pub namespace: Names,
    /// The `group/Kind` of a type that is no manifest.
    pub kind: Option<String>,
    /// A claim's volume, and a volume's disk.
    pub volume: Names,
    pub disk: Names,
    /// The name under which a disk is made again, since its id is new then.
    pub lasting_name: Names,
    /// The machine that a disk is attached to.
    pub machine: Names,
    /// A disk's tags, and the start of the key that marks it as a member of etcd.
    pub tags: Names,
    pub etcd_tag: Option<String>,
    pub reclaim_policy: Names,
    pub chart: Names,
    pub skips_hooks: Vec<Condition>,
    /// Any one of these makes the provider leave the object as it is.
    pub kept_by: Vec<Condition>,
    /// Any one of these means that the object takes claims with it.
    pub owns_claims: Vec<Condition>,
}

/// A way to take a storage system away, or a part of it.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct UninstallFacts {
    pub system: String,
    pub charts: Vec<String>,
    pub kinds: Vec<String>,
    pub definitions: Vec<String>,
    /// If not empty, it reaches only the volumes that have the object's name in one of these attributes.
    pub only_by: Vec<String>,
    /// Whether it holds data that no PersistentVolume stands for.
    pub holds_more: bool,
    pub keeps_data: bool,
    /// When all of these hold of the object, or the cluster has that setting, the loss is certain.
    pub certain_if: Vec<Condition>,
    pub certain_if_setting: Option<ClusterSetting>,
    pub effect: String,
}

impl StorageObjects {
    /// Whether volumes are known to go with some objects of the kind.
    pub fn may_hold_data(&self, kind: &str) -> bool {
        self.of(kind).is_some() || self.uninstalls.iter().flat_map(|uninstall| &uninstall.kinds).any(|own| own == kind)
    }

    pub fn of(&self, kind: &str) -> Option<&StorageObjectType> {
        self.resources.iter().find(|resource| resource.types.iter().any(|own| own == kind))
    }
}
