//! What changes in a resource, what forces its replacement, and whether a delete destroys it.

use crate::profiles::profile::{DeleteFacts, ReplaceFacts};
use crate::profiles::{Names, Scope, Setting, Sides, Truth};
use crate::terraform::plan::{Action, Change, Path, Reason, Resource, Value, diff};

/// Why an attribute differs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ForcingReason {
    /// The old value is empty only because it was not read.
    Unread,
    Tag,
    Other,
}

#[derive(Clone, Debug)]
pub struct Forcing {
    pub path: Path,
    pub reason: ForcingReason,
}

impl Forcing {
    /// As the plan gives them, for a resource that has no profile to add any.
    pub fn all_of(resource: &Resource) -> Vec<Forcing> {
        resource.replace_paths.iter().map(|path| Forcing { path: path.clone(), reason: ForcingReason::Other }).collect()
    }

    pub(super) fn classify(path: Path, facts: &ReplaceFacts, resource: &Resource, is_imported: bool) -> Forcing {
        let was_not_read = facts.always_set.cover(&path) || is_imported && facts.never_read.cover(&path);
        let reason = if was_not_read && resource.before.at(&path.attribute()).is_empty() {
            ForcingReason::Unread
        } else if facts.tags.0.iter().any(|tags| path.starts_with(&tags.path())) {
            ForcingReason::Tag
        } else {
            ForcingReason::Other
        };
        Forcing { path, reason }
    }
}

/// What the profile says of a deletion, given this setting.
pub struct Remark<'a> {
    pub setting: Option<Setting>,
    pub says: &'a str,
}

/// The action once a skipped delete is allowed for, and the profile's remarks on the delete.
pub(super) fn deletion<'a>(action: Action, facts: &'a DeleteFacts, scope: &Scope<'_>) -> (Action, Vec<Remark<'a>>) {
    // A delete runs on the old values.
    let scope = scope.as_it_is();
    let is_skipped = facts.skipped_by.iter().any(|condition| condition.holds(&scope) == Truth::Yes);
    match action {
        Action::Delete if is_skipped => (Action::Forget, Vec::new()),
        Action::Replace { .. } if is_skipped => (Action::CreateAndForget, Vec::new()),
        _ => {
            let remarks = facts.remarks.iter().filter(|remark| remark.when.holds(&scope) == Truth::Yes);
            (
                action,
                remarks.map(|remark| Remark { setting: remark.when.setting(&scope), says: &remark.says }).collect(),
            )
        }
    }
}

/// A new object's computed attributes are all unknown, so those count only where they force it.
pub(super) fn changes(action: Action, resource: &Resource, base: &Path, sides: Sides<'_>) -> Vec<Change> {
    let is_forcing = |change: &Change| resource.replace_paths.iter().any(|path| path.starts_with(&change.path));
    match action {
        Action::Update => diff(base, sides.before, sides.after),
        Action::Replace { .. } => {
            let all = diff(base, sides.before, sides.after).into_iter();
            all.filter(|change| change.after != Value::Unknown || is_forcing(change)).collect()
        }
        _ => Vec::new(),
    }
}

/// The plan's `replace_paths`. The profile fills in where the plan gives neither them nor a reason.
pub(super) fn forced_paths(action: Action, resource: &Resource, forced_by: &Names, changes: &[Change]) -> Vec<Path> {
    let mut paths = match action {
        Action::Replace { .. } if resource.replace_paths.is_empty() && resource.reason == Reason::Unstated => {
            changes.iter().map(|change| change.path.clone()).filter(|path| forced_by.cover(path)).collect()
        }
        Action::Replace { .. } => resource.replace_paths.clone(),
        _ => Vec::new(),
    };
    // Sorted, a path comes right before those inside it, which add nothing.
    paths.sort();
    paths.dedup_by(|inner, outer| inner.starts_with(outer));
    paths
}
