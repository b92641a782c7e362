//! The subject's part of the plan, as `terraform plan` would word it.

use super::ChangedAttribute;
use crate::inventory::Forcing;
use crate::rules::{Subject, Violation};
use crate::terraform::plan::{Action, Change, Path, PathSet, Resource, diff};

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

/// The subject's own changes, then those in other resources that reach it.
pub fn changes(subject: &Subject<'_>, violation: &Violation<'_>) -> Vec<ChangedAttribute> {
    let resource = subject.resource();
    let (own, forcing): (&[Change], &[Forcing]) = match subject {
        Subject::Pool(pool_change) if pool_change.pool.action == Action::Delete => {
            (&pool_change.pool.deleting_changes(), &[])
        }
        Subject::Pool(pool_change) => (&pool_change.pool.changes, &pool_change.pool.forcing),
        Subject::Cluster { cluster, .. } => (&cluster.changes, &cluster.forcing),
        Subject::Deletion(_) | Subject::Other { .. } if resource.action == Action::Update => {
            (&diff(&Path::default(), &resource.before, &resource.after), &[])
        }
        // The rest may be a release's values or an object's whole text.
        Subject::Deletion(_) | Subject::Other { .. } if resource.action.creates() => {
            let at = |path: &Path| diff(path, resource.before.at(path), resource.after.at(path));
            (&resource.replace_paths.iter().flat_map(at).collect::<Vec<_>>(), &Forcing::all_of(resource))
        }
        Subject::Deletion(_) | Subject::Other { .. } => (&[], &[]),
    };
    let forcing: PathSet<'_> = forcing.iter().map(|forcing| &forcing.path).collect();
    let changed = |change: &Change, path: String, forces_replacement: bool| ChangedAttribute {
        path,
        before: change.before.to_string(),
        after: change.after.to_string(),
        forces_replacement,
    };
    let mut changes: Vec<_> =
        own.iter().map(|change| changed(change, change.path.to_string(), forcing.overlaps(&change.path))).collect();
    for edit in violation.losses.iter().flat_map(|loss| &loss.edit) {
        let prefix = if edit.resource.address == resource.address {
            String::new()
        } else {
            format!("{}.", edit.resource.address)
        };
        changes.extend(
            edit.changes
                .iter()
                .filter(|change| !prefix.is_empty() || own.iter().all(|known| known.path != change.path))
                .map(|change| changed(change, format!("{prefix}{}", change.path), false)),
        );
    }
    changes
}
