//! The plan's copy of the configuration.

use std::borrow::Cow;

use foldhash::HashMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::tree::Raw;

/// Each argument by its name.
pub type Expressions<'a> = Table<&'a RawValue>;

/// A map that takes next to no room where it is absent, as most are in a plan of many small modules.
#[derive(Deserialize)]
pub struct Table<T>(Option<Box<HashMap<String, T>>>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Table(None)
    }
}

impl<T> Table<T> {
    pub fn get(&self, name: &str) -> Option<&T> {
        self.0.as_ref()?.get(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &T)> {
        self.0.iter().flat_map(|map| map.iter())
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Configuration<'a> {
    #[serde(borrow)]
    pub provider_config: HashMap<String, Provider<'a>>,
    pub root_module: Module<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Provider<'a> {
    #[serde(borrow)]
    pub expressions: Expressions<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Module<'a> {
    #[serde(borrow)]
    pub module_calls: Table<Box<ModuleCall<'a>>>,
    pub resources: Box<[ConfiguredResource<'a>]>,
    pub variables: Table<DeclaredVariable<'a>>,
    pub outputs: Table<Output<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ModuleCall<'a> {
    #[serde(borrow)]
    pub source: Cow<'a, str>,
    pub expressions: Expressions<'a>,
    #[serde(rename = "for_each_expression", alias = "count_expression")]
    pub repetition: Raw<'a>,
    pub depends_on: Raw<'a>,
    pub module: Module<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct DeclaredVariable<'a> {
    pub sensitive: bool,
    #[serde(borrow)]
    pub default: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Output<'a> {
    pub sensitive: bool,
    #[serde(borrow)]
    pub expression: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ConfiguredResource<'a> {
    /// Inside its module, and without an instance key.
    #[serde(borrow)]
    pub address: Cow<'a, str>,
    pub expressions: Raw<'a>,
    #[serde(rename = "for_each_expression", alias = "count_expression")]
    pub repetition: Raw<'a>,
    pub depends_on: Raw<'a>,
}
