//! Every resource that a plan makes or deletes, so that a move can be told from a rebuild.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::Deserialize;

use super::address::{Address, Instance};
use super::document::ResourceMode;
use super::resource::Action;
use super::tree::Raw;
use super::{Plan, Value};

/// What a resource is called in its cloud. For comparing, never for showing.
type CloudName = Option<String>;

/// Resources in the order of their addresses, so that those of one module or block stand together.
#[derive(Default)]
pub struct CloudNames(BTreeMap<Address, CloudName>);

#[derive(Default)]
pub struct CreatedAndDeleted {
    pub deleted: CloudNames,
    pub created: CloudNames,
    /// The type and cloud name of each created resource that has one.
    created_names: HashSet<(String, String)>,
    /// The module instances that hold a resource which stays.
    inhabited: BTreeSet<Vec<Instance>>,
    /// The repeated resources of which an instance stays, without their key.
    kept: BTreeSet<Address>,
}

#[derive(Deserialize)]
struct NamedValues {
    name: Option<Value>,
    name_prefix: Option<Value>,
}

impl Plan<'_> {
    pub fn created_and_deleted(&self) -> CreatedAndDeleted {
        let mut created_and_deleted = CreatedAndDeleted::default();
        for entry in
            self.document.changes().filter(|entry| entry.mode == ResourceMode::Managed && entry.deposed.is_none())
        {
            let Some(address) = Address::parse(&entry.address) else { continue };
            match Action::of(entry) {
                Ok(Action::Delete) => _ = created_and_deleted.deleted.0.insert(address, name(entry.change.before)),
                Ok(Action::Create) => {
                    let name = name(entry.change.after);
                    created_and_deleted.created_names.extend(name.clone().map(|name| (address.kind.clone(), name)));
                    created_and_deleted.created.0.insert(address, name);
                }
                _ => {
                    created_and_deleted
                        .inhabited
                        .extend((1..=address.modules.len()).map(|depth| address.modules[..depth].to_vec()));
                    if address.resource.key.is_some() {
                        created_and_deleted.kept.insert(address.with_key(None));
                    }
                }
            }
        }
        created_and_deleted
    }
}

fn name(object: Raw<'_>) -> CloudName {
    let NamedValues { name, name_prefix } = serde_json::from_str(object?.get()).ok()?;
    [name_prefix, name].into_iter().flatten().find_map(|name| name.public_text())
}

impl CreatedAndDeleted {
    /// Whether the plan deletes all of this module instance.
    pub fn ends(&self, module: &[Instance]) -> bool {
        !self.inhabited.contains(module) && self.created.inside(module).next().is_none()
    }

    /// Whether all of this module instance is new.
    pub fn starts(&self, module: &[Instance]) -> bool {
        !self.inhabited.contains(module) && self.deleted.inside(module).next().is_none()
    }

    /// Whether an instance of the same resource stays.
    pub fn keeps_some_of(&self, address: &Address) -> bool {
        self.kept.contains(&address.with_key(None))
    }

    /// Whether a resource stays in any instance of the last call of `module`.
    pub fn keeps_call(&self, module: &[Instance]) -> bool {
        let Some((call, outer)) = module.split_last() else { return true };
        let first = [outer, &[Instance::named(&call.name)]].concat();
        self.inhabited.range(first..).next().is_some_and(|other| is_in_call(other, outer, &call.name))
    }

    /// Whether the plan makes a resource of the same type and cloud name, which may be this one at a new address.
    pub fn creates_namesake(&self, address: &Address, name: &CloudName) -> bool {
        name.as_ref().is_some_and(|name| self.created_names.contains(&(address.kind.clone(), name.clone())))
    }
}

impl CloudNames {
    pub fn get(&self, address: &Address) -> Option<&CloudName> {
        self.0.get(address)
    }

    pub fn has(&self, address: &Address) -> bool {
        self.0.contains_key(address)
    }

    pub fn inside<'t>(&'t self, module: &'t [Instance]) -> impl Iterator<Item = (&'t Address, &'t CloudName)> {
        self.0.range(first_in(module.to_vec())..).take_while(move |(address, _)| address.modules.starts_with(module))
    }

    /// Those in all instances of the call `name`, which stands in the module instance `outer`.
    pub fn in_call<'t>(&'t self, outer: &'t [Instance], name: &'t str) -> impl Iterator<Item = &'t Address> {
        let from_there = self.0.range(first_in([outer, &[Instance::named(name)]].concat())..);
        from_there.map(|(address, _)| address).take_while(|address| is_in_call(&address.modules, outer, name))
    }

    /// The instances of the same resource.
    pub fn instances_of(&self, address: &Address) -> impl Iterator<Item = &Address> {
        let resource = address.with_key(None);
        let from_there = self.0.range(&resource..).map(|(other, _)| other);
        from_there.take_while(move |other| other.with_key(None) == resource)
    }
}

/// An address that sorts before every resource of the module instance.
fn first_in(modules: Vec<Instance>) -> Address {
    Address { modules, mode: super::Mode::Managed, kind: String::new(), resource: Instance::named("") }
}

fn is_in_call(module: &[Instance], outer: &[Instance], name: &str) -> bool {
    module.starts_with(outer) && module.get(outer.len()).is_some_and(|call| call.name == name)
}
