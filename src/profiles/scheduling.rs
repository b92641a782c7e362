//! What is known of labels, taints and the usual add-ons, from `rules/scheduling.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

pub static SCHEDULING: LazyLock<SchedulingFacts> =
    LazyLock::new(|| toml::from_str(include_str!("../../rules/scheduling.toml")).expect("every rehearsal parses it"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct SchedulingFacts {
    pub machine_type_labels: Vec<String>,
    pub machine_labels: Vec<String>,
    pub cluster_labels: Vec<String>,
    pub state_taints: Vec<String>,
    pub startup_taints: Vec<StartupTaint>,
    pub per_node_owners: Vec<String>,
    pub serverless_labels: BTreeMap<String, String>,
    pub autoscaler: AutoscalerPod,
    #[serde(rename = "provisioner")]
    pub provisioners: Vec<Provisioner>,
    #[serde(rename = "lifted-budget")]
    pub lifted_budgets: Vec<LiftedBudget>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StartupTaint {
    pub key: String,
    /// Part of the name of the DaemonSet that takes it off.
    pub agent: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AutoscalerPod {
    /// Part of the name of its workload, or of the value of one of `labels`.
    pub name: String,
    pub labels: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Provisioner {
    pub name: String,
    pub label: String,
    /// Part of the name of its controller's workload.
    pub workload: String,
    chooses: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct LiftedBudget {
    pub by: String,
    pub key: String,
    pub value: String,
    /// Another key that the selector must have.
    pub beside: Option<String>,
    pub needs: LiftCondition,
    /// A clause on why the operator cannot lift it, and a sentence on what to do then.
    pub cannot: String,
    pub fix: String,
    /// The same clause for a node whose replicas have nowhere to go. Set only for the system whose room is known.
    pub cannot_without_room: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LiftCondition {
    /// A ready pod that the budget would cover, if it selected this value.
    Standby(String),
    StorageSystem(String),
}

impl AutoscalerPod {
    pub fn has_label(&self, key: &str, value: &str) -> bool {
        self.labels.iter().any(|own| own == key) && value.contains(&self.name)
    }
}

impl SchedulingFacts {
    pub fn is_serverless(&self, labels: &BTreeMap<String, String>) -> bool {
        self.serverless_labels.iter().any(|(key, value)| labels.get(key) == Some(value))
    }

    /// Whether a provisioner gives a new node whichever value of the label its pod asks for.
    pub fn is_chosen_on_demand(&self, key: &str) -> bool {
        self.provisioners.iter().flat_map(|provisioner| &provisioner.chooses).any(|start| key.starts_with(start))
    }
}
