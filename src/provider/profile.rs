//! The format of a provider profile. `docs/profiles.md` describes each key.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::attribute::{Attribute, Fragment, Names};
use super::condition::Condition;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProfileFile {
    pub format: toml::Spanned<u32>,
    #[serde(default)]
    pub pool: BTreeMap<String, PoolProfile>,
    #[serde(default)]
    pub cluster: BTreeMap<String, ClusterProfile>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct PoolProfile {
    /// Another pool type, whose keys this one starts from.
    pub like: Option<toml::Spanned<String>>,
    /// Whether the facts were seen in a recorded plan, and not only read.
    pub recorded: bool,
    pub sources: Vec<String>,
    pub single_node: bool,
    pub attributes: Attributes,
    pub nodes: NodeLabels,
    pub template: Option<Template>,
    pub size: SizeFacts,
    pub replace: ReplaceFacts,
    pub delete: DeleteFacts,
    /// The first entry whose conditions hold applies.
    pub count_on_update: Vec<CountOnUpdate>,
    pub roll: Vec<RollFact>,
    pub rejected: Vec<Rejection>,
    /// Any one of these means that the machines have disks of their own.
    pub local_disks: Vec<Condition>,
    pub taints_spare_running_nodes: Vec<Condition>,
    pub advice: Advice,
    /// The block of a cluster resource that declares the pool, from the table's name.
    #[serde(skip)]
    pub block: Option<String>,
    /// Set for a type that is known as a pool only by its name.
    #[serde(skip)]
    pub is_guess: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Attributes {
    pub id: Names,
    pub name: Names,
    pub cluster: Names,
    /// What tells apart clusters of one name, in the order of the cluster's own `scope`.
    pub cluster_scope: Vec<Fragment>,
    pub count: Names,
    pub start_count: Names,
    pub live_count: Names,
    pub autoscaling: Names,
    pub min: Names,
    pub max: Names,
    pub total_min: Names,
    pub total_max: Names,
    pub zones: Names,
    pub labels: Names,
    pub taints: Names,
}

/// How a Kubernetes node shows which pool it is in.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct NodeLabels {
    pub id_label: Option<String>,
    pub name_label: Option<String>,
    /// The attribute that holds a standalone node's Kubernetes name.
    pub node_name: Names,
}

/// Another resource that holds part of the pool's settings.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Template {
    #[serde(rename = "type")]
    pub kind: String,
    pub id: Attribute,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct SizeFacts {
    pub per_zone: bool,
    pub max_enforced: bool,
    pub null_count_means_imported: bool,
    /// When refresh fills `live-count`; always, if empty.
    pub live_when: Vec<Condition>,
    /// Zone values that leave the choice to the service.
    pub any_zone: Vec<String>,
    /// What is known of nodes being replaced when the minimum changes.
    pub min_change_rolls: Option<String>,
    /// What the service does to the nodes that a lower count takes.
    pub shrink: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ReplaceFacts {
    pub forced_by: Names,
    pub tags: Names,
    pub always_set: Names,
    pub never_read: Names,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct DeleteFacts {
    pub effect: Option<String>,
    /// Any one of these tells the provider to leave the object running.
    pub skipped_by: Vec<Condition>,
    /// When all of these hold, an update of the cluster deletes the pool.
    pub caused_by: Vec<Condition>,
    pub remarks: Vec<Remark>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Remark {
    pub when: Condition,
    pub says: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CountOnUpdate {
    #[serde(default)]
    pub when: Vec<Condition>,
    pub sent: Sent,
    pub basis: String,
    /// The first provider version that no longer does this.
    #[serde(rename = "fixed-in")]
    pub fixed_in: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Sent {
    Always,
    OnChange,
    /// Like `on-change`, on the word of an upstream report that is worth a note.
    ReportedOnChange,
    Never,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct RollFact {
    /// Any update at all, if empty.
    #[serde(default)]
    pub attributes: Names,
    #[serde(default)]
    pub when: Vec<Condition>,
    /// Without this attribute the provider refuses the update.
    pub needs: Option<Attribute>,
    pub drained: bool,
    /// Any one of these overrides the drain.
    #[serde(default)]
    pub forced_by: Vec<Condition>,
    #[serde(default)]
    pub unverified: bool,
    pub effect: String,
    pub source: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rejection {
    pub attributes: Names,
    #[serde(default)]
    pub when: Vec<Condition>,
    pub reason: String,
    pub fix: String,
    pub source: String,
}

/// The cloud's own part of each safe procedure.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Advice {
    pub second_pool: Option<String>,
    pub tags: Option<String>,
    pub import: Option<String>,
    pub roll: Option<String>,
    pub shrink: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ClusterProfile {
    pub like: Option<toml::Spanned<String>>,
    pub recorded: bool,
    pub sources: Vec<String>,
    pub id: Names,
    pub name: Names,
    pub scope: Vec<Fragment>,
    /// Zones that the cluster imposes on all its pools.
    pub zones: Names,
    pub forced_by: Names,
    pub delete: DeleteFacts,
    pub advice: Option<String>,
}
