//! Finds the ids and names of some resources among the values of another.

use std::collections::HashMap;

use crate::profiles::dependencies::{DEPENDENCIES, HeldType};
use crate::terraform::plan::{Path, Resource, Step, Value};

/// The resources that may be held, by each spelling under which they may be.
pub(super) struct HeldIds<T> {
    by_text: HashMap<String, Vec<Entry<T>>>,
}

struct Entry<T> {
    item: T,
    /// For a plain name, the attributes in which it stands for the resource.
    only_in: Option<&'static [String]>,
}

pub(super) struct Found<T> {
    pub item: T,
    pub path: Path,
    /// In lower case.
    pub text: String,
}

impl<T: Copy> HeldIds<T> {
    pub fn new<'r>(all: impl Iterator<Item = (T, &'r Resource, &'static HeldType)>) -> HeldIds<T> {
        let mut by_text: HashMap<String, Vec<Entry<T>>> = HashMap::new();
        for (item, resource, held) in all {
            let ids = [&DEPENDENCIES.ids, &held.ids].into_iter().flat_map(|ids| ids.exposed_texts(&resource.before));
            let ids = ids.map(|id| comparable(&id)).filter(|id| is_shaped_like_an_id(id)).map(|id| (id, None));
            let names = held.name.exposed_texts(&resource.before).into_iter();
            for (text, only_in) in ids.chain(names.map(|name| (name.to_lowercase(), Some(held.held_in.as_slice())))) {
                by_text.entry(text).or_default().push(Entry { item, only_in });
            }
        }
        HeldIds { by_text }
    }

    /// Nothing is looked for under the `skipped` paths, and nor among the object's own ids.
    pub fn found_in(&self, object: &Value, skipped: &[Path]) -> Vec<Found<T>> {
        let own_ids = DEPENDENCIES.ids.0.iter().map(|id| id.path());
        let mut found = Vec::new();
        self.search(object, &mut Path::default(), &Vec::from_iter(own_ids.chain(skipped.iter().cloned())), &mut found);
        found
    }

    fn search(&self, value: &Value, path: &mut Path, skipped: &[Path], found: &mut Vec<Found<T>>) {
        let mut descend = |step: Step, part: &Value| {
            path.0.push(step);
            if !skipped.contains(path) {
                self.search(part, path, skipped, found);
            }
            path.0.pop();
        };
        match value.exposed() {
            Value::List(items) => items.iter().enumerate().for_each(|(index, item)| descend(Step::Index(index), item)),
            Value::Map(map) => {
                let step = if value.is_sensitive() { Step::HiddenKey } else { Step::Key };
                let searched =
                    map.iter().filter(|(key, part)| !part.is_empty() && !DEPENDENCIES.unsearched.contains(key));
                searched.for_each(|(key, part)| descend(step(key.clone()), part));
            }
            Value::String(text) => {
                let text = comparable(text);
                let entries = self.by_text.get(&text).into_iter().flatten();
                let fitting = entries.filter(|entry| entry.only_in.is_none_or(|attributes| is_in(path, attributes)));
                found.extend(fitting.map(|entry| Found { item: entry.item, path: path.clone(), text: text.clone() }));
            }
            _ => {}
        }
    }
}

pub(super) fn is_in(path: &Path, attributes: &[String]) -> bool {
    path.0.iter().filter_map(Step::key).any(|key| attributes.iter().any(|own| own == key))
}

/// In lower case, and a self link without its host and version.
fn comparable(id: &str) -> String {
    let start = id.find("/projects/").filter(|_| id.starts_with("https://")).map_or(0, |slash| slash + 1);
    id[start..].to_lowercase()
}

/// An ARN, an OCID, a UUID, a prefix with hexadecimal digits, a path or an email address. A plain word may be the name
/// of anything.
fn is_shaped_like_an_id(id: &str) -> bool {
    let is_hexadecimal = |part: &str| part.len() >= 8 && part.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_prefixed = id.split_once('-').is_some_and(|(_, rest)| is_hexadecimal(rest));
    let is_uuid = id.len() == 36 && is_hexadecimal(&id.replace('-', ""));
    id.starts_with("arn:")
        || id.starts_with("ocid1.")
        || is_prefixed
        || is_uuid
        || id.contains('@')
        || id.matches('/').count() >= 2
}
