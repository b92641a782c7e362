//! The profiles of resources that are no pools: clusters, grants of access, and manifests.

use serde::Deserialize;
use toml::Spanned;

use super::{DeleteFacts, RollFact};
use crate::profiles::attribute::Fragment;
use crate::profiles::{Attribute, Condition, Names};
use crate::terraform::plan::{Path, Value};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ClusterProfile {
    pub like: Option<Spanned<String>>,
    #[serde(rename = "extend")]
    pub _extend: Vec<String>,
    #[serde(rename = "type")]
    pub _kind: Option<String>,
    pub when: Vec<Condition>,
    /// Edits of the cluster that rebuild all its pools.
    pub roll: Vec<RollFact>,
    #[serde(skip)]
    pub is_guess: bool,
    pub recorded: bool,
    pub sources: Vec<String>,
    pub id: Names,
    /// An id that no namesake shares, where `id` is made of the name.
    pub unique_id: Names,
    pub name: Names,
    pub scope: Vec<Fragment>,
    /// Zones that the cluster imposes on all its pools.
    pub zones: Names,
    pub forced_by: Names,
    pub delete: DeleteFacts,
    pub advice: Option<String>,
}

impl ClusterProfile {
    /// All that tells the cluster in `object` from a namesake. A profile that names no id gets the resource's own.
    pub fn full_id(&self, object: &Value) -> Vec<String> {
        let id = if self.id.is_empty() { object.at(&Path::key("id")) } else { self.id.first(object) };
        let ids = [id, self.unique_id.first(object)].into_iter().filter_map(Value::exposed_text);
        let is_its_name = id.same_as(self.name.first(object));
        let scope = self.scope.iter().filter(|_| is_its_name).filter_map(|part| part.exposed_text(object));
        ids.chain(scope).filter(|part| !part.is_empty()).collect()
    }
}

/// A resource without which a role's nodes cannot join their cluster.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct AccessProfile {
    #[serde(rename = "like")]
    pub _like: Option<String>,
    #[serde(rename = "type")]
    pub _kind: Option<String>,
    pub when: Vec<Condition>,
    /// What it gives the role. Another resource that gives the same makes up for its loss.
    pub gives: String,
    /// A YAML list in the resource, in whose items `role` is found.
    pub list: Option<Attribute>,
    /// Only the items that meet all of these count.
    pub item_when: Vec<Condition>,
    pub role: Names,
    /// The cluster's name, where the grant is for one cluster.
    pub cluster: Names,
    /// Any one of these, asked of the pool, means that it does not need this resource.
    pub unless: Vec<Condition>,
    /// It only edits an object that another resource makes, and gives nothing once that is destroyed.
    pub patches: bool,
    pub unverified: bool,
    pub fix: String,
    pub source: String,
}

/// A resource that holds a Kubernetes object, which is judged by the profile of its kind.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ManifestProfile {
    /// The attribute that holds the object, as a value or as YAML.
    pub object: String,
    /// A copy of the YAML with its secrets taken out. Only what that has too is shown.
    pub public_copy: Option<String>,
    /// Attributes that repeat the object's kind and namespace.
    pub kind: Option<Attribute>,
    pub api_version: Option<Attribute>,
    #[serde(default)]
    pub id: Names,
    /// An attribute that, if set, leaves the object in the cluster when the resource is deleted.
    #[serde(default)]
    pub kept_by: Names,
}
