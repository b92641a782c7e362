//! What the plan's copy of the configuration says of one resource.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use foldhash::HashMap;
use serde::de::IgnoredAny;

use super::address::Address;
use super::configuration::{Configuration, ConfiguredResource, Module};
use super::{Path, Step};

#[derive(Default)]
pub struct Declared {
    /// The name of the outermost installed module around the resource. Its source may hold credentials.
    pub installed_module: Option<String>,
    /// None where the plan does not hold the resource's block.
    pub arguments: Option<BTreeSet<String>>,
    /// The block's expressions as JSON, with their constants. For comparing, never for showing.
    pub expressions: Option<Rc<str>>,
}

impl Declared {
    /// Whether the block gives the attribute a literal value. None where the plan does not hold the block.
    pub fn sets_literally(&self, path: &Path) -> Option<bool> {
        let block: serde_json::Value = serde_json::from_str(self.expressions.as_ref()?).ok()?;
        let expression = path.0.iter().try_fold(&block, |part, step| match step {
            Step::Index(index) => part.get(index),
            Step::Key(key) | Step::HiddenKey(key) => part.get(key),
        });
        Some(expression.and_then(|expression| expression.get("constant_value")).is_some_and(|value| !value.is_null()))
    }
}

/// Each module's resources are indexed once, since one may have thousands.
pub(super) struct Declarations<'p, 'a> {
    root: Option<&'p Module<'a>>,
    resources: HashMap<*const Module<'a>, HashMap<&'p str, &'p ConfiguredResource<'a>>>,
    expressions: HashMap<*const u8, Rc<str>>,
}

impl<'p, 'a> Declarations<'p, 'a> {
    pub fn new(configuration: Option<&'p Configuration<'a>>) -> Declarations<'p, 'a> {
        Declarations {
            root: configuration.map(|configuration| &configuration.root_module),
            resources: HashMap::default(),
            expressions: HashMap::default(),
        }
    }

    pub fn of(&mut self, address: &Address) -> Declared {
        let mut declared = Declared::default();
        let Some(mut module) = self.root else { return declared };
        for instance in &address.modules {
            let Some(call) = module.module_calls.get(&instance.name) else { return declared };
            if !call.source.is_empty() && !is_local_source(&call.source) {
                declared.installed_module.get_or_insert_with(|| instance.name.clone());
            }
            module = &call.module;
        }
        let by_address = || module.resources.iter().map(|resource| (&*resource.address, resource)).collect();
        let block = self
            .resources
            .entry(module)
            .or_insert_with(by_address)
            .get(&*format!("{}.{}", address.kind, address.resource.name));
        let Some(text) = block.and_then(|block| block.expressions).map(|raw| raw.get()) else { return declared };
        let arguments = serde_json::from_str::<BTreeMap<String, IgnoredAny>>(text).ok();
        Declared {
            arguments: arguments.map(|arguments| arguments.into_keys().collect()),
            expressions: Some(self.expressions.entry(text.as_ptr()).or_insert_with(|| text.into()).clone()),
            ..declared
        }
    }
}

/// Whether a module's `source` is a folder beside its caller, not something that `init` installs.
pub fn is_local_source(source: &str) -> bool {
    ["./", "../", ".\\", "..\\"].iter().any(|start| source.starts_with(start))
}
