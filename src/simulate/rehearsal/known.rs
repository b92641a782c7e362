//! What is known of labels, from `rules/scheduling.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::kubernetes::facts::Budget;

pub(super) static KNOWN: LazyLock<Known> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../rules/scheduling.toml")).expect("every rehearsal parses it")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Known {
    pub machine_type_labels: Vec<String>,
    pub machine_labels: Vec<String>,
    pub cluster_labels: Vec<String>,
    pub provisioners: Vec<Provisioner>,
    lifted_budgets: Vec<LiftedBudget>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Provisioner {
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

impl Known {
    pub fn lifter_of(&self, budget: &Budget) -> Option<&str> {
        let selects = |key: &String, value: Option<&String>| {
            budget.selector.iter().any(|need| {
                need.key == *key && need.operator == "In" && value.is_none_or(|value| need.values.contains(value))
            })
        };
        let fits = |known: &&LiftedBudget| {
            selects(&known.key, Some(&known.value)) && known.beside.iter().all(|key| selects(key, None))
        };
        self.lifted_budgets.iter().find(fits).map(|known| known.by.as_str())
    }
}
