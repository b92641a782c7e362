//! The subject's part of the plan, as `terraform plan` would word it.

use crate::finding::ChangedAttribute;
use crate::rules::Subject;
use crate::tfplan::{Action, Change, PathSet, Resource};

pub fn headline(resource: &Resource) -> String {
    let (sign, fate) = match resource.action {
        Action::Keep => ("", "shows no change"),
        Action::Create | Action::CreateAndForget => ("+ ", "will be created"),
        Action::Update => ("~ ", "will be updated in-place"),
        Action::Replace { create_first: true } => ("+/- ", "must be replaced"),
        Action::Replace { create_first: false } => ("-/+ ", "must be replaced"),
        Action::Delete => ("- ", "will be destroyed"),
        Action::Forget => (". ", "will be forgotten"),
    };
    let deposed = resource.deposed.as_ref().map(|key| format!(" (deposed object {key})")).unwrap_or_default();
    format!("{sign}{}{deposed} {fate}", resource.address)
}

pub fn changes(subject: &Subject<'_>) -> Vec<ChangedAttribute> {
    let (changes, forcing) = match subject {
        Subject::Pool(outcome) => (&outcome.pool.changes, &outcome.pool.forcing),
        Subject::Cluster { cluster, .. } => (&cluster.changes, &cluster.forcing),
    };
    let forcing: PathSet<'_> = forcing.iter().map(|forcing| &forcing.path).collect();
    let changed = |change: &Change| ChangedAttribute {
        path: change.path.to_string(),
        before: change.before.to_string(),
        after: change.after.to_string(),
        forces_replacement: forcing.overlaps(&change.path),
    };
    changes.iter().map(changed).collect()
}
