//! The plan's copy of the configuration.

use std::borrow::Cow;

use foldhash::HashMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::tree::Raw;

/// Each argument by its name.
pub type Expressions<'a> = HashMap<String, &'a RawValue>;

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
    pub module_calls: HashMap<String, Box<ModuleCall<'a>>>,
    pub resources: Box<[ConfiguredResource<'a>]>,
    pub variables: HashMap<String, Variable<'a>>,
    pub outputs: HashMap<String, Output<'a>>,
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
pub struct Variable<'a> {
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
