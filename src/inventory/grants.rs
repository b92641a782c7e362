//! The resources by which a role's nodes may join their cluster.

use std::collections::BTreeSet;

use crate::profiles::profile::AccessProfile;
use crate::profiles::{Scope, Sides, Truth};
use crate::terraform::plan::{Action, Resource, Value, parse_yaml};

pub struct Grant<'a> {
    pub resource: &'a Resource,
    pub profile: &'a AccessProfile,
    /// The roles' names.
    pub before: BTreeSet<String>,
    /// None if they are unknown until apply.
    pub after: Option<BTreeSet<String>>,
}

impl<'a> Grant<'a> {
    pub(super) fn read(resource: &'a Resource, profile: &'a AccessProfile) -> Grant<'a> {
        let after = if resource.action == Action::Forget { &resource.before } else { &resource.after };
        Grant {
            resource,
            profile,
            before: roles(&resource.before, profile).unwrap_or_default(),
            after: roles(after, profile),
        }
    }

    /// Whether it may be for the cluster of this name.
    pub fn is_for(&self, cluster: Option<&str>) -> bool {
        let own = self.profile.cluster.first(Sides::of(Some(self.resource)).existing()).exposed_text();
        own.zip(cluster).is_none_or(|(own, cluster)| own == cluster)
    }
}

/// An ARN may give a role with its path or without, so roles are compared by their name.
pub fn role_name(role: &str) -> &str {
    role.rsplit('/').next().unwrap_or(role)
}

fn roles(object: &Value, profile: &AccessProfile) -> Option<BTreeSet<String>> {
    let meets =
        |object: &Value, conditions| Scope::of(Sides { before: object, after: object }).all(conditions) != Truth::No;
    if *object == Value::Null || !meets(object, &profile.when) {
        return Some(BTreeSet::new());
    }
    let list = match profile.list.as_ref().map(|list| list.first(object).exposed()) {
        None => Value::List(vec![object.clone()]),
        Some(Value::Unknown) => return None,
        // The cluster cannot read a list that does not parse either, so that grants nothing.
        Some(text) => text.exposed_text().and_then(|yaml| parse_yaml(&yaml)).unwrap_or_default(),
    };
    let named = list.parts().filter(|item| meets(item, &profile.item_when)).map(|item| profile.role.first(item));
    named.filter(|role| !role.is_empty()).map(|role| Some(role_name(&role.exposed_text()?).to_owned())).collect()
}
