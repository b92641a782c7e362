//! Finds the resources that a pool refers to, or that refer to it.

use std::cell::RefCell;
use std::collections::HashMap;

use crate::profiles::profile::{Link, PoolProfile};
use crate::profiles::{Linked, Scope, Sides};
use crate::terraform::plan::Resource;
use crate::util::grouping::grouped;

type ByValue<'a> = HashMap<String, Vec<&'a Resource>>;

pub(super) struct Links<'a> {
    by_type: HashMap<&'a str, Vec<&'a Resource>>,
    /// For each link of a profile, its candidates by the values of their `other`.
    candidates: RefCell<HashMap<*const Link, ByValue<'a>>>,
}

impl<'a> Links<'a> {
    pub fn new(resources: impl Iterator<Item = &'a Resource>) -> Links<'a> {
        let running = resources.filter(|resource| resource.deposed.is_none());
        Links {
            by_type: grouped(running.map(|resource| (resource.kind.as_str(), resource))),
            candidates: RefCell::default(),
        }
    }

    pub fn of(&self, profile: &'a PoolProfile, values: Sides<'a>) -> Vec<Linked<'a>> {
        let mut found: Vec<Linked<'a>> = Vec::new();
        for (name, link) in profile.all_links() {
            let sources = Scope { links: &found, ..Scope::of(values) }.sides(&link.from);
            let keys: Vec<String> = sources.iter().flat_map(|sides| link.own.exposed_texts(sides.existing())).collect();
            let mut candidates = self.candidates.borrow_mut();
            let by_value = candidates.entry(link).or_insert_with(|| self.by_value(link));
            // The first key that finds any is the most telling: an id comes before a name.
            let resources = keys.iter().find_map(|key| by_value.get(key)).into_iter().flatten();
            found.extend(resources.map(|resource| Linked { name, resource }));
        }
        found
    }

    fn by_value(&self, link: &Link) -> ByValue<'a> {
        let resources = link.types.iter().filter_map(|kind| self.by_type.get(kind.as_str())).flatten();
        grouped(resources.flat_map(|resource| {
            let mut values = link.other.exposed_texts(Sides::of(Some(resource)).existing());
            values.dedup();
            values.into_iter().map(|value| (value, *resource))
        }))
    }
}
