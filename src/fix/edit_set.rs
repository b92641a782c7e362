//! Keeps the edits of several patches apart.

use std::collections::BTreeMap;

use super::edit::{Edit, EditKey};

/// Edits that can all be made. The same edit counts once.
#[derive(Default)]
pub struct EditSet(BTreeMap<EditKey, Edit>);

impl EditSet {
    /// Takes all of `edits`, or none if one overlaps another.
    pub fn admit(&mut self, edits: &[Edit]) -> bool {
        let mut added = Vec::new();
        for edit in edits {
            let key = edit.key();
            if self.0.contains_key(&key) {
                continue;
            }
            if self.overlaps(edit) {
                added.iter().for_each(|key| _ = self.0.remove(key));
                return false;
            }
            self.0.insert(key.clone(), edit.clone());
            added.push(key);
        }
        true
    }

    /// The edits are sorted and apart, so only the neighbours can overlap a new one.
    fn overlaps(&self, edit: &Edit) -> bool {
        let neighbours = [self.0.range(..edit.key()).next_back(), self.0.range(edit.key()..).next()];
        neighbours.into_iter().flatten().any(|(_, other)| {
            other.file.path() == edit.file.path()
                && other.range.start < edit.range.end
                && edit.range.start < other.range.end
        })
    }

    pub fn edits(&self) -> Vec<Edit> {
        self.0.values().cloned().collect()
    }
}
