//! What a profile says that apply does to a pool.

use serde::Deserialize;

use crate::profiles::{Attribute, AttributeOwner, Condition, Names};

/// How many nodes a roll takes at a time.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Pace {
    /// A number of nodes, or a percentage with its sign.
    pub unavailable: Names,
    pub unavailable_percent: Names,
    /// The provider applies a new pace only after the roll.
    pub applies_later: bool,
    /// Any one of these takes all nodes at once.
    pub together_when: Vec<Condition>,
    /// How many nodes a roll adds before it drains any. It adds one unless this is 0.
    pub surge: Names,
    /// Any one of these means that it adds none.
    pub no_surge_when: Vec<Condition>,
    /// Whether a drain gives up on a budget in the end, and takes the node.
    pub overrides_budgets: bool,
    /// What the service does when a budget blocks a drain.
    pub when_blocked: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct SizeFacts {
    pub per_zone: bool,
    pub max_enforced: bool,
    /// Whether the nodes that a lower count takes are drained.
    pub drains: bool,
    pub always_autoscaled: bool,
    /// The service runs no autoscaler, so the pool grows for a pod only if the cluster runs one.
    pub needs_autoscaler_pod: bool,
    /// The service moves a count that is outside the limits into them.
    pub count_follows_limits: bool,
    pub null_count_means_imported: bool,
    /// A null count is left out of the request, and not sent as 0.
    pub null_count_is_unset: bool,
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
    /// The provider replaces the pool for these, though the plan shows an update.
    pub unannounced: Names,
    pub tags: Names,
    pub always_set: Names,
    pub never_read: Names,
    pub in_place: Vec<InPlace>,
}

/// Attributes that force a replacement only in providers older than `since`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InPlace {
    pub attributes: Names,
    pub since: semver::Version,
    /// It rests on the maintainers' word, and not on code that was read or run.
    #[serde(default)]
    pub reported: bool,
    /// What the update still does to the nodes.
    pub remark: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct DeleteFacts {
    pub effect: Option<String>,
    /// Any one of these tells the provider to leave the object running.
    pub skipped_by: Vec<Condition>,
    /// When all of these hold, an update of the cluster deletes the pool.
    pub caused_by: Vec<Condition>,
    pub remarks: Vec<DeleteRemark>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DeleteRemark {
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
    /// Whose `attributes` they are.
    #[serde(default)]
    pub of: AttributeOwner,
    /// Any update at all, if this and `attributes-in` are empty.
    #[serde(default)]
    pub attributes: Names,
    /// A list in the resource that names more attributes.
    pub attributes_in: Option<Attribute>,
    #[serde(default)]
    pub except: Names,
    #[serde(default)]
    pub when: Vec<Condition>,
    /// When all of these hold, the edit probably leaves the nodes as they are.
    #[serde(default)]
    pub idle_when: Vec<Condition>,
    /// Whether a list in another order counts as the same.
    #[serde(default)]
    pub ignores_order: bool,
    /// Without this attribute the provider refuses the update.
    pub needs: Option<Attribute>,
    #[serde(default)]
    pub reach: RollReach,
    /// The nodes only restart, so no data is lost.
    #[serde(default)]
    pub keeps_disks: bool,
    pub drained: bool,
    /// Any one of these gives a drain to a roll that has none of its own.
    #[serde(default)]
    pub drained_when: Vec<Condition>,
    #[serde(default)]
    pub drain_unverified: bool,
    /// Any one of these overrides the drain.
    #[serde(default)]
    pub forced_by: Vec<Condition>,
    #[serde(default)]
    pub unverified: bool,
    pub effect: String,
    /// What to do about this roll, beyond the usual.
    pub fix: Option<String>,
    pub source: String,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum RollReach {
    #[default]
    All,
    /// Those that no longer fit, which may be all.
    Some,
    /// A few, over time. It merits only a note.
    Few,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Rejection {
    /// Whether a new pool that meets `when` is refused too.
    #[serde(default)]
    pub on_create: bool,
    pub attributes: Names,
    #[serde(default)]
    pub when: Vec<Condition>,
    pub reason: String,
    pub fix: String,
    pub source: String,
}
