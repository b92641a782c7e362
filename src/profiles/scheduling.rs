//! What is known of labels, taints and the usual add-ons, from `rules/scheduling.toml`.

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
    pub startup_taints: Vec<StartupTaint>,
    pub per_node_owners: Vec<String>,
    pub provisioners: Vec<Provisioner>,
    lifted_budgets: Vec<LiftedBudget>,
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
pub struct Provisioner {
    pub name: String,
    pub label: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LiftedBudget {
    by: String,
    key: String,
    value: String,
    /// Another key that the selector must have.
    beside: Option<String>,
}

impl SchedulingFacts {
    /// The operator that lifts a budget. `selects` tells whether the budget selects a key, with that value if one is given.
    pub fn lifter(&self, selects: impl Fn(&String, Option<&String>) -> bool) -> Option<&str> {
        let fits = |known: &&LiftedBudget| {
            selects(&known.key, Some(&known.value)) && known.beside.iter().all(|key| selects(key, None))
        };
        self.lifted_budgets.iter().find(fits).map(|known| known.by.as_str())
    }
}
