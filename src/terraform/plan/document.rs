//! The JSON as Terraform writes it. Values stay unparsed slices until someone needs them.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::Deserialize;

use super::configuration::Configuration;
use super::tree::Raw;

/// Each is boxed, since a list leaves its old room behind whenever it grows.
pub type Entries<'a> = Vec<Box<Entry<'a>>>;

#[derive(Deserialize)]
pub struct Document<'a> {
    #[serde(borrow)]
    pub format_version: Raw<'a>,
    pub planned_values: Option<StateValues<'a>>,
    pub prior_state: Option<State<'a>>,
    pub resource_changes: Option<Entries<'a>>,
    pub resource_drift: Option<Entries<'a>>,
    pub deferred_changes: Option<Vec<DeferredChange<'a>>>,
    pub action_invocations: Option<Vec<Invocation<'a>>>,
    pub deferred_action_invocations: Option<Vec<DeferredInvocation<'a>>>,
    pub output_changes: Option<HashMap<String, EntryChange<'a>>>,
    pub variables: Option<HashMap<String, Variable<'a>>>,
    pub configuration: Option<Configuration<'a>>,
    pub checks: Option<Vec<Check>>,
    pub errored: Option<bool>,
    pub complete: Option<bool>,
}

impl<'a> Document<'a> {
    /// The planned changes, then those that refresh found.
    pub fn entries(&self) -> impl Iterator<Item = &Entry<'a>> {
        self.changes().chain(self.drifts())
    }

    pub fn changes(&self) -> impl Iterator<Item = &Entry<'a>> {
        self.resource_changes.iter().flatten().map(Box::as_ref)
    }

    pub fn drifts(&self) -> impl Iterator<Item = &Entry<'a>> {
        self.resource_drift.iter().flatten().map(Box::as_ref)
    }
}

#[derive(Deserialize)]
pub struct Entry<'a> {
    #[serde(borrow)]
    pub address: Cow<'a, str>,
    pub mode: ResourceMode,
    #[serde(borrow, rename = "type")]
    pub kind: Cow<'a, str>,
    #[serde(borrow, default)]
    pub provider_name: Cow<'a, str>,
    pub deposed: Option<Box<str>>,
    pub action_reason: Option<Box<str>>,
    pub change: EntryChange<'a>,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(field_identifier, rename_all = "lowercase")]
pub enum ResourceMode {
    Managed,
    Data,
    Ephemeral,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct EntryChange<'a> {
    #[serde(borrow)]
    pub actions: Raw<'a>,
    pub before: Raw<'a>,
    pub after: Raw<'a>,
    pub after_unknown: Raw<'a>,
    pub before_sensitive: Raw<'a>,
    pub after_sensitive: Raw<'a>,
    pub replace_paths: Raw<'a>,
    pub importing: Raw<'a>,
}

#[derive(Deserialize)]
pub struct Variable<'a> {
    #[serde(borrow)]
    pub value: Raw<'a>,
}

#[derive(Deserialize)]
pub struct DeferredChange<'a> {
    #[serde(borrow)]
    pub resource_change: Option<Entry<'a>>,
}

#[derive(Deserialize)]
pub struct Invocation<'a> {
    #[serde(borrow)]
    pub config_values: Raw<'a>,
    pub config_sensitive: Raw<'a>,
}

#[derive(Deserialize)]
pub struct DeferredInvocation<'a> {
    #[serde(borrow)]
    pub action_invocation: Option<Invocation<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Check {
    pub address: CheckAddress,
    pub status: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CheckAddress {
    pub kind: String,
}

#[derive(Deserialize)]
pub struct State<'a> {
    #[serde(borrow)]
    pub values: Option<StateValues<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct StateValues<'a> {
    #[serde(borrow)]
    pub outputs: Option<HashMap<String, StateOutput<'a>>>,
    pub root_module: StateModule<'a>,
}

#[derive(Deserialize)]
pub struct StateOutput<'a> {
    pub sensitive: Option<bool>,
    #[serde(borrow)]
    pub value: Raw<'a>,
}

/// Boxed slices hold no spare room, which adds up over thousands of modules.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct StateModule<'a> {
    #[serde(borrow)]
    pub resources: Box<[StateResource<'a>]>,
    pub child_modules: Box<[StateModule<'a>]>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct StateResource<'a> {
    #[serde(borrow)]
    pub address: Cow<'a, str>,
    pub mode: ResourceMode,
    #[serde(borrow, rename = "type")]
    pub kind: Cow<'a, str>,
    pub values: Raw<'a>,
    pub sensitive_values: Raw<'a>,
}

impl StateModule<'_> {
    pub fn has_managed_resources(&self) -> bool {
        self.resources.iter().any(|resource| resource.mode == ResourceMode::Managed)
            || self.child_modules.iter().any(StateModule::has_managed_resources)
    }
}

impl Check {
    /// A `check` block only warns; any other failed condition stops the planning.
    pub fn stopped_planning(&self) -> bool {
        self.address.kind != "check" && matches!(self.status.as_str(), "fail" | "error")
    }
}
