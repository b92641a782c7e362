//! An attribute that a finding points at.

use crate::terraform::plan::{Change, Path, Value};
use crate::util::text;

#[derive(Clone, Debug, Default)]
pub struct Highlight {
    /// The address of the resource that has the attribute, where that is not the finding's.
    pub elsewhere: Option<String>,
    /// Empty for the resource as a whole.
    pub path: Path,
    pub shown: ShownValue,
    pub label: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum ShownValue {
    #[default]
    Nothing,
    Value(String),
    Change {
        before: String,
        after: String,
    },
}

impl ShownValue {
    /// The value, or `old -> new`, in about `limit` characters.
    pub fn within(&self, limit: usize) -> String {
        match self {
            ShownValue::Nothing => String::new(),
            ShownValue::Value(value) => text::shortened(value, limit).into_owned(),
            ShownValue::Change { before, after } => text::shortened_change(before, after, limit),
        }
    }
}

impl Highlight {
    /// No report points at more, and each costs a search of the changes.
    pub const MOST: usize = 50;

    pub fn change(change: &Change, label: &str) -> Highlight {
        let shown = ShownValue::Change { before: change.before.to_string(), after: change.after.to_string() };
        Highlight { elsewhere: None, path: change.path.clone(), shown, label: label.to_owned() }
    }

    pub fn is_change(&self) -> bool {
        matches!(self.shown, ShownValue::Change { .. })
    }

    /// Marks each change under `path`, or else the `value` that stands there.
    pub fn all_at(path: &Path, value: &Value, changes: &[Change], label: &str) -> Vec<Highlight> {
        let changed = changes.iter().filter(|change| change.path.overlaps(path));
        let highlights: Vec<Highlight> = changed.map(|change| Highlight::change(change, label)).collect();
        if highlights.is_empty() {
            vec![Highlight {
                path: path.clone(),
                shown: ShownValue::Value(value.to_string()),
                ..Highlight::resource(label)
            }]
        } else {
            highlights
        }
    }

    pub fn resource(label: &str) -> Highlight {
        Highlight { label: label.to_owned(), ..Highlight::default() }
    }

    /// The path, after its resource's address where that is another one.
    pub fn name(&self) -> String {
        self.elsewhere.as_ref().map_or(self.path.to_string(), |address| format!("{address}.{}", self.path))
    }
}
