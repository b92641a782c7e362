//! Clusters, and how a pool names the one that it is in.

use super::replacement::{self, Forcing, ForcingReason, Remark};
use crate::profiles::profile::ClusterProfile;
use crate::profiles::{Fragment, Scope, Sides};
use crate::terraform::plan::{Action, Change, Path, Resource, Value};

/// A cluster's id or name, with what tells it from others of that name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ClusterRef {
    family: String,
    given: String,
    is_sensitive: bool,
    scope: Vec<Option<String>>,
}

impl ClusterRef {
    pub(super) fn read(resource: &Resource, given: &Value, scope: &[Fragment], object: &Value) -> Option<ClusterRef> {
        let (is_sensitive, given) = (given.is_sensitive(), given.exposed_text().filter(|text| !text.is_empty())?);
        Some(ClusterRef {
            family: family(&resource.kind, &given).to_owned(),
            given,
            is_sensitive,
            scope: scope.iter().map(|fragment| fragment.exposed_text(object)).collect(),
        })
    }

    /// The last part of an id, which is the name where a cloud allows both.
    pub fn short(&self) -> &str {
        self.given.rsplit('/').next().unwrap_or(&self.given)
    }

    /// All that the plan says of it, sensitive or not.
    pub fn full_id(&self) -> Vec<String> {
        [&self.given].into_iter().chain(self.scope.iter().flatten()).cloned().collect()
    }

    /// What may tell it from a namesake: its id where that is a path, then its scope.
    pub fn distinctions(&self) -> Vec<Option<String>> {
        [self.given.contains('/').then(|| self.given.to_lowercase())]
            .into_iter()
            .chain(self.scope.iter().cloned())
            .collect()
    }

    pub fn is_same(&self, other: &ClusterRef) -> bool {
        let scopes_agree = || self.scope.iter().zip(&other.scope).all(|(a, b)| a.is_none() || b.is_none() || a == b);
        match self.given.contains('/') && other.given.contains('/') {
            _ if self.family != other.family => false,
            true => self.given.eq_ignore_ascii_case(&other.given),
            false => self.short() == other.short() && scopes_agree(),
        }
    }

    /// Whether `id` is the plan's own word for it, or a longer id that holds its name and its whole scope.
    pub fn is_written(&self, id: &str) -> bool {
        let is_in_id = |part: &String| id.split(['/', ':']).any(|segment| segment == part);
        let is_longer_id = id.rsplit_once('/').is_some_and(|(_, name)| name == self.given);
        self.given == id || is_longer_id && self.scope.iter().flatten().all(is_in_id)
    }

    /// As the plan writes it, unless that is sensitive.
    pub fn public(&self) -> Option<&str> {
        (!self.is_sensitive).then_some(&self.given)
    }
}

/// An id that is an absolute path names one cluster, whichever provider writes it.
fn family<'k>(kind: &'k str, given: &str) -> &'k str {
    if given.starts_with('/') { "" } else { kind.split('_').next().unwrap_or(kind) }
}

pub struct Cluster<'a> {
    pub resource: &'a Resource,
    pub profile: &'a ClusterProfile,
    pub action: Action,
    pub changes: Vec<Change>,
    pub forcing: Vec<Forcing>,
    pub delete_remarks: Vec<Remark<'a>>,
    /// Where its resource lists pools.
    pub pool_blocks: Vec<Path>,
}

impl<'a> Cluster<'a> {
    pub(super) fn read(resource: &'a Resource, profile: &'a ClusterProfile, pool_blocks: Vec<Path>) -> Cluster<'a> {
        let own = Sides { before: &resource.before, after: &resource.after };
        let scope = Scope { cluster: own, ..Scope::of(own) };
        let (action, delete_remarks) = replacement::deletion(resource.action, &profile.delete, &scope);
        let changes = replacement::changes(action, resource, &Default::default(), own);
        let paths = replacement::forced_paths(action, resource, &profile.forced_by, &changes);
        let forcing = paths.into_iter().map(|path| Forcing { path, reason: ForcingReason::Other }).collect();
        Cluster { resource, profile, action, changes, forcing, delete_remarks, pool_blocks }
    }

    pub fn reference(&self, object: &Value) -> Option<ClusterRef> {
        let by = |given| ClusterRef::read(self.resource, given, &self.profile.scope, object);
        by(self.profile.id.first(object)).or_else(|| by(self.profile.name.first(object)))
    }

    /// A cluster that does not exist yet has no id, so it can be compared with another only by its name.
    pub fn reference_by_name(&self, object: &Value) -> Option<ClusterRef> {
        ClusterRef::read(self.resource, self.profile.name.first(object), &self.profile.scope, object)
    }

    pub fn id(&self) -> &Value {
        self.profile.id.first(&self.resource.before)
    }

    pub fn name(&self) -> &Value {
        self.profile.name.first(&self.resource.before)
    }

    /// Whether `id` is this cluster's id or name in the plan.
    pub fn is_written(&self, id: &str) -> bool {
        [self.id(), self.name()].iter().any(|value| value.exposed_text().as_deref() == Some(id))
    }
}
