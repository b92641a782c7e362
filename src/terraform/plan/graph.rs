//! What refers to what in a plan, and what is pending there. Each index is built on first use.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use serde_json::value::RawValue;

use super::Plan;
use super::address::{Address, Instance, Mode, Reference};
use super::configuration::{ConfiguredResource, Module, ModuleCall};
use super::document::{Entry, ResourceMode, StateModule};
use super::path::{Path, Step};
use super::resource::Resource;
use super::secrets::Secrets;
use super::tree::{self, Raw};
use super::value::Value;
use crate::util::grouping::grouped;

/// A block that can repeat, and wait for others.
#[derive(Clone, Copy)]
pub enum ReferenceHolder<'h> {
    Resource(&'h Address),
    /// The last of these calls.
    Call(&'h [Instance]),
}

pub struct Graph<'p, 'a> {
    plan: &'p Plan<'a>,
    secrets: &'p Secrets,
    blocks: RefCell<HashMap<*const Module<'a>, HashMap<&'p str, &'p ConfiguredResource<'a>>>>,
    /// Thousands of instances may share one expression.
    trees: RefCell<HashMap<*const u8, Rc<Value>>>,
    pending: OnceCell<ByAddress<&'p Entry<'a>>>,
    lookups: OnceCell<ByAddress<Raw<'a>>>,
    resources: RefCell<HashMap<Address, Option<Rc<Resource>>>>,
}

struct ByAddress<T> {
    items: BTreeMap<Address, T>,
    by_block: HashMap<Address, Vec<Address>>,
}

impl<T> ByAddress<T> {
    fn new(items: BTreeMap<Address, T>) -> ByAddress<T> {
        ByAddress { by_block: grouped(items.keys().map(|address| (address.block(), address.clone()))), items }
    }

    fn included_in(&self, pattern: &Address) -> impl Iterator<Item = &Address> {
        let in_module = self.in_module(&pattern.modules, pattern.mode, &pattern.kind, pattern.resource.clone());
        let mut in_module = in_module.take_while(|address| pattern.includes(address)).peekable();
        // A call without its key stands for every instance of the module.
        let of_block = self.by_block.get(&pattern.block()).filter(|_| in_module.peek().is_none());
        let elsewhere = of_block.into_iter().flatten().take(MOST_SEARCHED).filter(|address| pattern.includes(address));
        in_module.chain(elsewhere)
    }

    /// The addresses of one mode in one module instance, from the given one on.
    fn in_module(
        &self,
        modules: &[Instance],
        mode: Mode,
        kind: &str,
        resource: Instance,
    ) -> impl Iterator<Item = &Address> {
        let start = Address { modules: modules.to_vec(), mode, kind: kind.to_owned(), resource };
        let rest = self.items.range(start..).map(|(address, _)| address);
        rest.take_while(move |address| address.modules == modules && address.mode == mode)
    }
}

const MOST_SEARCHED: usize = 256;
/// Resources come sorted by address, so the trees that are needed again are the recent ones.
const MOST_TREES: usize = 24;

impl<'p, 'a> Graph<'p, 'a> {
    pub fn new(plan: &'p Plan<'a>, secrets: &'p Secrets) -> Graph<'p, 'a> {
        Graph {
            plan,
            secrets,
            blocks: RefCell::default(),
            trees: RefCell::default(),
            pending: OnceCell::new(),
            lookups: OnceCell::new(),
            resources: RefCell::default(),
        }
    }

    fn module(&self, calls: &[Instance]) -> Option<&'p Module<'a>> {
        let root = &self.plan.document.configuration.as_ref()?.root_module;
        calls.iter().try_fold(root, |module, call| Some(&module.module_calls.get(&call.name)?.module))
    }

    fn call(&self, calls: &[Instance]) -> Option<&'p ModuleCall<'a>> {
        let (call, outer) = calls.split_last()?;
        Some(self.module(outer)?.module_calls.get(&call.name)?)
    }

    fn block(&self, address: &Address) -> Option<&'p ConfiguredResource<'a>> {
        let module = self.module(&address.modules)?;
        let by_address = || module.resources.iter().map(|resource| (&*resource.address, resource)).collect();
        let inside = Address { modules: Vec::new(), ..address.block() }.to_string();
        self.blocks.borrow_mut().entry(module).or_insert_with(by_address).get(&*inside).copied()
    }

    fn tree(&self, raw: Raw<'_>) -> Rc<Value> {
        let place = raw.map_or(std::ptr::null(), |raw| raw.get().as_ptr());
        let mut trees = self.trees.borrow_mut();
        if trees.len() > MOST_TREES {
            trees.clear();
        }
        trees.entry(place).or_insert_with(|| Rc::new(tree::of(raw).unwrap_or_default())).clone()
    }

    /// What the argument at `path` refers to. None where the plan does not have it, as in a dynamic block.
    pub fn references(&self, address: &Address, path: &Path) -> Option<Vec<Reference>> {
        let (name, steps) = path.0.split_first()?;
        let arguments: HashMap<&str, &RawValue> = serde_json::from_str(self.block(address)?.expressions?.get()).ok()?;
        let expression = self.tree(Some(arguments.get(name.key()?)?));
        let mut here = &*expression;
        for step in steps {
            if ["references", "constant_value"].iter().any(|key| here.child(&Step::Key((*key).to_owned())).is_some()) {
                break;
            }
            here = here.child(step)?;
        }
        Some(references_in(here))
    }

    /// What the argument of the last of `calls` refers to, in the module that makes the call.
    pub fn argument(&self, calls: &[Instance], name: &str) -> Vec<Reference> {
        references_in(&self.tree(self.call(calls).and_then(|call| call.expressions.get(name).copied())))
    }

    pub fn output(&self, calls: &[Instance], name: Option<&str>) -> Vec<Reference> {
        let outputs = self.module(calls).into_iter().flat_map(|module| module.outputs.iter());
        let mut wanted: Vec<_> = outputs.filter(|(own, _)| name.is_none_or(|name| name == *own)).collect();
        wanted.sort_by_key(|(name, _)| *name);
        wanted.into_iter().flat_map(|(_, output)| references_in(&self.tree(output.expression))).collect()
    }

    /// What its `count` or `for_each` refers to.
    pub fn repetition(&self, holder: ReferenceHolder<'_>) -> Vec<Reference> {
        let raw = match holder {
            ReferenceHolder::Resource(address) => self.block(address).and_then(|own| own.repetition),
            ReferenceHolder::Call(calls) => self.call(calls).and_then(|own| own.repetition),
        };
        references_in(&self.tree(raw))
    }

    pub fn depends_on(&self, holder: ReferenceHolder<'_>) -> Vec<String> {
        let raw = match holder {
            ReferenceHolder::Resource(address) => self.block(address).and_then(|own| own.depends_on),
            ReferenceHolder::Call(calls) => self.call(calls).and_then(|own| own.depends_on),
        };
        self.tree(raw).parts().filter_map(Value::exposed_text).collect()
    }

    fn pending_index(&self) -> &ByAddress<&'p Entry<'a>> {
        self.pending.get_or_init(|| {
            let is_idle = |entry: &Entry<'_>| entry.change.actions.is_some_and(|verbs| verbs.get().contains("no-op"));
            let entries = self.plan.document.changes().filter(|entry| !is_idle(entry) && entry.deposed.is_none());
            ByAddress::new(entries.filter_map(|entry| Some((Address::parse(&entry.address)?, entry))).collect())
        })
    }

    /// The resources that apply changes and the data sources that it reads, of those that `pattern` includes.
    pub fn pending<'s>(&'s self, pattern: &'s Address) -> impl Iterator<Item = Rc<Resource>> {
        self.pending_index().included_in(pattern).filter_map(|address| self.resource(address))
    }

    pub fn pending_in<'s>(&'s self, modules: &'s [Instance], mode: Mode) -> impl Iterator<Item = Rc<Resource>> {
        self.pending_index()
            .in_module(modules, mode, "", Instance::named(""))
            .filter_map(|address| self.resource(address))
    }

    fn resource(&self, address: &Address) -> Option<Rc<Resource>> {
        let read = || Resource::read(self.pending_index().items.get(address)?, None, self.secrets).ok().map(Rc::new);
        self.resources.borrow_mut().entry(address.clone()).or_insert_with(read).clone()
    }

    fn lookup_index(&self) -> &ByAddress<Raw<'a>> {
        fn gather<'a>(module: &StateModule<'a>, found: &mut BTreeMap<Address, Raw<'a>>) {
            let data = module.resources.iter().filter(|resource| resource.mode == ResourceMode::Data);
            found.extend(data.filter_map(|data| Some((Address::parse(&data.address)?, data.values))));
            module.child_modules.iter().for_each(|child| gather(child, found));
        }
        self.lookups.get_or_init(|| {
            let mut found = BTreeMap::new();
            let state = self.plan.document.prior_state.as_ref().and_then(|state| state.values.as_ref());
            state.into_iter().for_each(|state| gather(&state.root_module, &mut found));
            ByAddress::new(found)
        })
    }

    /// The data sources that planning read, with their results. Those are for comparing, never for showing.
    pub fn lookups<'s>(&'s self, pattern: &'s Address) -> impl Iterator<Item = (&'s Address, Rc<Value>)> {
        self.lookup_index().included_in(pattern).map(|address| (address, self.tree(self.lookup_index().items[address])))
    }

    pub fn lookups_in<'s>(&'s self, modules: &'s [Instance]) -> impl Iterator<Item = (&'s Address, Rc<Value>)> {
        let found = self.lookup_index().in_module(modules, Mode::Data, "", Instance::named(""));
        found.map(|address| (address, self.tree(self.lookup_index().items[address])))
    }
}

/// Terraform follows each reference with its own prefixes, which say less.
fn references_in(expression: &Value) -> Vec<Reference> {
    let Some(listed) = expression.child(&Step::Key("references".to_owned())) else {
        let is_constant = expression.child(&Step::Key("constant_value".to_owned())).is_some();
        return expression.parts().filter(|_| !is_constant).flat_map(references_in).collect();
    };
    let mut texts: Vec<String> = listed.parts().filter_map(Value::exposed_text).collect();
    texts.dedup_by(|later, earlier| {
        earlier.strip_prefix(later.as_str()).is_some_and(|rest| rest.starts_with(['.', '[']))
    });
    texts.iter().filter_map(|text| Reference::parse(text)).collect()
}
