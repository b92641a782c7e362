//! Facts about storage systems, from `rules/storage.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

pub static STORAGE: LazyLock<Storage> =
    LazyLock::new(|| toml::from_str(include_str!("../rules/storage.toml")).expect("every corpus test parses it"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Storage {
    pub plan: PlanWords,
    pub cluster: ClusterStorage,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct PlanWords {
    pub storage_systems: Vec<String>,
    pub data_words: Vec<String>,
    pub denials: Vec<String>,
    pub negations: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ClusterStorage {
    pub system_paths: Vec<String>,
    systems: Vec<System>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct System {
    pub name: String,
    pub keeps: Keeps,
    drivers: Vec<String>,
}

/// Where a system keeps a volume's data.
#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Keeps {
    LonghornReplicas,
    UnlocatedReplicas,
    OneNode,
}

impl ClusterStorage {
    /// None for a driver that keeps its data off the nodes.
    pub fn system_of(&self, driver: &str) -> Option<&System> {
        let fits = |name: &String| driver == name || name.contains('.') && driver.ends_with(&format!(".{name}"));
        self.systems.iter().find(|system| system.drivers.iter().any(fits))
    }
}
