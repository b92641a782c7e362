//! What pools, machines and clusters cannot do without, from `rules/dependencies.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::{Condition, Names};

pub static DEPENDENCIES: LazyLock<DependencyFacts> = LazyLock::new(|| {
    toml::from_str(include_str!("../../rules/dependencies.toml")).expect("every dependency's test parses it")
});

static ANY_TYPE: LazyLock<HeldType> = LazyLock::new(HeldType::default);

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct DependencyFacts {
    pub ids: Names,
    pub names: Names,
    pub unsearched: Vec<String>,
    pub inert_types: TypePatterns,
    pub attachment_types: TypePatterns,
    pub parts_of_pools: TypePatterns,
    pub kept_by: Vec<Condition>,
    pub refused_by: Vec<Condition>,
    pub classes: TypePatterns,
    pub repeats_pools: BTreeMap<String, Vec<String>>,
    held: Vec<HeldType>,
    #[serde(rename = "installer")]
    installers: Vec<Installer>,
    #[serde(rename = "essential")]
    pub essentials: Vec<Essential>,
}

/// Each may start or end with `*`.
#[derive(Default, Deserialize)]
pub struct TypePatterns(Vec<String>);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct HeldType {
    types: TypePatterns,
    pub is: HeldAs,
    pub noun: Option<String>,
    /// Beyond those of every type.
    pub ids: Names,
    /// The attributes of a holder in which it is an identity, and in which its plain `name` stands for it.
    pub held_in: Vec<String>,
    pub name: Names,
    /// Whoever holds it also holds what it holds.
    pub holds_more: bool,
    pub switched_off_when: Vec<Condition>,
    pub effect: Option<String>,
    pub grace: Option<Grace>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum HeldAs {
    /// Disks keep their key when what made them gets another.
    Key,
    Identity,
    #[default]
    Other,
}

/// How long a deletion can be taken back.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Grace {
    pub attribute: Names,
    pub default: String,
    /// The attribute's value takes the place of `{}`.
    pub says: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Installer {
    types: TypePatterns,
    pub sorts: Vec<String>,
    pub noun: String,
    /// Where these are empty, the object's metadata has them.
    pub name: Names,
    pub namespace: Names,
    /// What it installs: an add-on, a chart or a kind.
    pub product: Names,
    pub cluster: Names,
    /// Any one of these leaves what it installed as it is.
    pub kept_by: Vec<Condition>,
    /// How to bring that about.
    pub keep: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Essential {
    pub sorts: Vec<String>,
    /// Any, if this is empty.
    #[serde(default)]
    pub products: Vec<String>,
    #[serde(default)]
    pub unless: Vec<Condition>,
    pub level: EssentialLevel,
    /// To follow "the cluster loses".
    pub loses: String,
    pub effect: String,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum EssentialLevel {
    Note,
    Warning,
    /// Making it again shows that nobody meant the loss. Otherwise it is a warning.
    ErrorIfMadeAgain,
    Error,
}

impl TypePatterns {
    pub fn cover(&self, kind: &str) -> bool {
        self.0.iter().any(|pattern| match pattern.split_once('*') {
            Some((start, end)) => kind.starts_with(start) && kind.ends_with(end),
            None => pattern == kind,
        })
    }
}

impl DependencyFacts {
    pub fn held(&self, kind: &str) -> &HeldType {
        self.held.iter().find(|held| held.types.cover(kind)).unwrap_or(&ANY_TYPE)
    }

    pub fn installer(&self, kind: &str) -> Option<&Installer> {
        self.installers.iter().find(|installer| installer.types.cover(kind))
    }

    /// Whether a resource of the type matters even where the plan does not destroy it.
    pub fn is_watched(&self, kind: &str) -> bool {
        let held = self.held(kind);
        self.classes.cover(kind) || held.holds_more || !held.switched_off_when.is_empty()
    }
}
