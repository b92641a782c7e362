//! Cuts an object of a storage system down to the fields that `rules/storage.toml` names.

use serde_json::Value;

use super::facts::{Labels, Object};
use super::objects::Metadata;
use crate::profiles::storage::{ListedKind, STORAGE};

/// An item that gives no API version may be of any group.
pub(super) fn kind(group: Option<&str>, kind: &str) -> Option<&'static ListedKind> {
    STORAGE.kinds.iter().find(|listed| listed.kind == kind && group.is_none_or(|group| group == listed.group()))
}

pub(super) fn is_wanted(kind: &ListedKind, metadata: &Metadata) -> bool {
    (kind.names.is_empty() || kind.names.contains(&metadata.name))
        && (kind.apps.is_empty() || metadata.labels.get("app").is_some_and(|app| kind.apps.contains(app)))
}

/// None if it is damaged.
pub(super) fn object(kind: &ListedKind, metadata: Metadata, json: &str) -> Option<Object> {
    let whole: Value = serde_json::from_str(json).ok()?;
    let at =
        |field: &str| field.split('.').try_fold(&whole, |value, key| value.get(key)).filter(|value| !value.is_null());
    let mut fields = Labels::new();
    for field in kind.fields.iter().chain(&kind.later_fields) {
        keep("", &whole, &Vec::from_iter(field.split('.')), &mut fields);
    }
    fields.extend(kind.flags.iter().filter(|flag| at(flag).is_some()).map(|flag| (flag.clone(), "true".to_owned())));
    let is_whole = !metadata.name.is_empty() && kind.needs.iter().all(|field| at(field).is_some_and(Value::is_string));
    is_whole.then(|| Object {
        resource: kind.resource.clone(),
        release: metadata.release(),
        is_deleting: metadata.deletion_timestamp.is_some(),
        labels: metadata.storage_labels(),
        namespace: metadata.namespace,
        name: metadata.name,
        fields,
    })
}

/// Keeps each scalar at or under `wanted` in `value`, by its whole path.
fn keep(path: &str, value: &Value, wanted: &[&str], fields: &mut Labels) {
    let (next, rest) = wanted.split_first().map_or(("*", wanted), |(next, rest)| (*next, rest));
    let mut descend = |key: &str, part: &Value| {
        if next == "*" || next == key {
            keep(&if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") }, part, rest, fields);
        }
    };
    match value {
        Value::Object(map) => map.iter().for_each(|(key, part)| descend(key, part)),
        Value::Array(list) => list.iter().enumerate().for_each(|(position, part)| descend(&position.to_string(), part)),
        _ if value.is_null() || !wanted.is_empty() => {}
        Value::String(text) => _ = fields.insert(path.to_owned(), text.clone()),
        scalar => _ = fields.insert(path.to_owned(), scalar.to_string()),
    }
}
