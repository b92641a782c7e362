//! The differences between a resource's old and planned values.

use std::collections::BTreeSet;

use super::path::{Path, Step};
use super::resource::Resource;
use super::value::Value;

#[derive(Clone, Debug)]
pub struct Change {
    pub path: Path,
    pub before: Value,
    pub after: Value,
}

impl Change {
    /// The coming or going of the whole block, if that is what this change of `resource` is part of.
    pub fn of_whole_block(&self, resource: &Resource) -> Change {
        let blocks = (1..self.path.0.len()).filter(|steps| matches!(self.path.0[steps - 1], Step::Index(_)));
        let whole = blocks.map(|steps| self.path.prefix(steps)).find_map(|path| {
            let [before, after] = [&resource.before, &resource.after].map(|side| side.at(&path));
            (*before == Value::Null || *after == Value::Null).then(|| Change {
                before: before.clone(),
                after: after.clone(),
                path,
            })
        });
        whole.unwrap_or_else(|| self.clone())
    }
}

/// Every differing leaf, in path order. A list of scalars is one leaf, and an
/// attribute that goes from null to its zero value has not changed.
pub fn diff(base: &Path, before: &Value, after: &Value) -> Vec<Change> {
    let mut changes = Vec::new();
    collect(base.clone(), before, after, &mut changes);
    changes
}

fn collect(path: Path, before: &Value, after: &Value, changes: &mut Vec<Change>) {
    let steps = steps_into(before, after);
    if steps.is_empty() {
        let (mut before, mut after) = (before.clone(), after.clone());
        // A value that is secret on one side gives the other away.
        if before.is_sensitive() || after.is_sensitive() {
            before.conceal();
            after.conceal();
        }
        if !before.same_as(&after) {
            changes.push(Change { path, before, after });
        }
        return;
    }
    for step in steps {
        let (old, new) = (before.child(&step), after.child(&step));
        // A label is there or not, even when its value is "".
        let is_entry = matches!(path.0.last(), Some(Step::Key(_))) && step.key().is_some();
        let comes_or_goes =
            is_entry && old.or(new).is_some_and(|item| item.exposed_text().is_some()) && old.xor(new).is_some();
        let is_whole_block = matches!(step, Step::Index(_)) && old.xor(new).is_some();
        let (old, new) = (old.unwrap_or(&Value::Null), new.unwrap_or(&Value::Null));
        if comes_or_goes || is_whole_block || !(old.same_as(new) || is_blank(old) && is_blank(new)) {
            let (path, found) = (path.child(step), changes.len());
            collect(path.clone(), old, new, changes);
            // A block is there or not, even when it holds only zero values.
            if is_whole_block && changes.len() == found {
                changes.push(Change { path, before: old.clone(), after: new.clone() });
            }
        }
    }
}

fn is_blank(value: &Value) -> bool {
    value.is_empty() && value.parts().all(|part| *part == Value::Null)
}

fn steps_into(before: &Value, after: &Value) -> Vec<Step> {
    let sides = [before.exposed(), after.exposed()];
    if sides.iter().all(|side| matches!(side, Value::Map(_) | Value::Null)) {
        let step = if before.is_sensitive() || after.is_sensitive() { Step::HiddenKey } else { Step::Key };
        let mut keys: BTreeSet<&String> = BTreeSet::new();
        for side in sides {
            if let Value::Map(map) = side {
                keys.extend(map.keys());
            }
        }
        return keys.into_iter().cloned().map(step).collect();
    }
    let are_lists = sides.iter().all(|side| matches!(side, Value::List(_) | Value::Null));
    if are_lists && before.parts().chain(after.parts()).any(|item| matches!(item.exposed(), Value::Map(_))) {
        return (0..before.parts().count().max(after.parts().count())).map(Step::Index).collect();
    }
    Vec::new()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changes(before: &str, after: &str, mask: &str) -> Vec<String> {
        let [before, mut after, mask] = [before, after, mask].map(|json| serde_json::from_str::<Value>(json).unwrap());
        after.mark_sensitive(&mask);
        let changes = diff(&Path::default(), &before, &after);
        changes.iter().map(|c| format!("{} {} {}", c.path, c.before, c.after)).collect()
    }

    #[test]
    fn zero_values_equal_null_but_an_empty_label_is_a_label() {
        let found =
            changes(r#"{"a":"","b":[{"c":0}],"l":{}}"#, r#"{"a":null,"b":[{"c":null}],"l":{"k":"","j":"1"}}"#, "{}");
        assert_eq!(found, [r#"l.j null "1""#, r#"l.k null """#]);
    }

    #[test]
    fn a_block_or_a_label_of_zero_values_is_still_added() {
        let found =
            changes(r#"{"b":[],"l":{},"t":null}"#, r#"{"b":[{"c":false}],"l":{"k":""},"t":{"create":null}}"#, "{}");
        assert_eq!(found, [r#"b[0] null { "c" = false }"#, r#"l.k null """#]);
    }

    #[test]
    fn a_mark_on_one_side_hides_both_values_and_the_keys() {
        let found = changes(r#"{"l":{"k":"a"}}"#, r#"{"l":{"k":"b"}}"#, r#"{"l":true}"#);
        assert_eq!(found, ["l[(sensitive)] (sensitive) (sensitive)"]);
    }
}
