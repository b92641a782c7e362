//! An attribute that a finding points at.

use crate::terraform::plan::{Change, Path, Value};
use crate::util::text;

#[derive(Clone, Debug, Default)]
pub struct Mark {
    /// The address of the resource that has the attribute, where that is not the finding's.
    pub elsewhere: Option<String>,
    /// Empty for the resource as a whole.
    pub path: Path,
    pub shown: Shown,
    pub label: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Shown {
    #[default]
    Nothing,
    Value(String),
    Change {
        before: String,
        after: String,
    },
}

impl Shown {
    /// The value, or `old -> new`, in about `limit` characters.
    pub fn within(&self, limit: usize) -> String {
        match self {
            Shown::Nothing => String::new(),
            Shown::Value(value) => text::shortened(value, limit).into_owned(),
            Shown::Change { before, after } => text::shortened_change(before, after, limit),
        }
    }
}

impl Mark {
    /// No report points at more, and each costs a search of the changes.
    pub const MOST: usize = 50;

    pub fn change(change: &Change, label: &str) -> Mark {
        let shown = Shown::Change { before: change.before.to_string(), after: change.after.to_string() };
        Mark { elsewhere: None, path: change.path.clone(), shown, label: label.to_owned() }
    }

    pub fn is_change(&self) -> bool {
        matches!(self.shown, Shown::Change { .. })
    }

    /// Marks each change under `path`, or else the `value` that stands there.
    pub fn all_at(path: &Path, value: &Value, changes: &[Change], label: &str) -> Vec<Mark> {
        let changed = changes.iter().filter(|change| change.path.overlaps(path));
        let marks: Vec<Mark> = changed.map(|change| Mark::change(change, label)).collect();
        if marks.is_empty() {
            vec![Mark { path: path.clone(), shown: Shown::Value(value.to_string()), ..Mark::resource(label) }]
        } else {
            marks
        }
    }

    pub fn resource(label: &str) -> Mark {
        Mark { label: label.to_owned(), ..Mark::default() }
    }

    /// The path, after its resource's address where that is another one.
    pub fn name(&self) -> String {
        self.elsewhere.as_ref().map_or(self.path.to_string(), |address| format!("{address}.{}", self.path))
    }
}
