//! An attribute that a finding points at.

use crate::tfplan::{Action, Change, Path, Resource};

#[derive(Clone, Debug)]
pub struct Mark {
    /// Empty for the resource as a whole.
    pub path: Path,
    /// The value, or `old -> new`.
    pub shown: String,
    pub is_change: bool,
    pub label: String,
}

impl Mark {
    /// No report points at more, and each costs a search of the changes.
    pub const MOST: usize = 50;

    pub fn change(change: &Change, label: &str) -> Mark {
        let shown = format!("{} -> {}", change.before, change.after);
        Mark { path: change.path.clone(), shown, is_change: true, label: label.to_owned() }
    }

    /// Marks each change under `path`, or else the value that stands there.
    pub fn all_at(path: &Path, resource: &Resource, changes: &[Change], label: &str) -> Vec<Mark> {
        let marks: Vec<Mark> = changes
            .iter()
            .filter(|change| change.path.overlaps(path))
            .map(|change| Mark::change(change, label))
            .collect();
        if !marks.is_empty() {
            return marks;
        }
        let object = if resource.action == Action::Create { &resource.after } else { &resource.before };
        vec![Mark { path: path.clone(), shown: object.at(path).to_string(), is_change: false, label: label.to_owned() }]
    }

    pub fn resource(label: &str) -> Mark {
        Mark { path: Path::default(), shown: String::new(), is_change: false, label: label.to_owned() }
    }
}
