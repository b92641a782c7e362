//! Finds the plan's secrets, in every part that marks or names one.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet, HashSetExt};
use memchr::memmem::Finder;
use serde_json::value::RawValue;

use super::configuration::Module;
use super::document::{Document, Entry, EntryChange, StateModule};
use super::path::Path;
use super::secret_names::{Named, may_name_credential};
use super::tree::{self, Raw, TreeError};
use super::value::Value;

/// Under a credential's name, these are switches and not secrets.
const SWITCHES: &[&str] = &["true", "false", "enabled", "disabled", "required", "optional", "none", "null", "default"];

/// A shorter value under a credential's name is hidden there, and is too common to look for.
const SHORTEST_NAMED: usize = 4;

#[derive(Default)]
pub(super) struct SecretScan<'a> {
    pub values: BTreeSet<String>,
    /// The keys of sensitive maps.
    pub keys: BTreeSet<String>,
    /// The attributes that each mask marks. The resources of one type share their mask.
    marked: HashMap<&'a str, Vec<Marked<'a>>>,
}

/// An attribute that a mask marks, with its part of the mask and a searcher for its name.
#[derive(Clone)]
struct Marked<'a> {
    name: String,
    mask: &'a RawValue,
    searcher: Finder<'static>,
}

type ScanResult = Result<(), TreeError>;

impl<'a> SecretScan<'a> {
    pub fn of(document: &Document<'a>) -> Result<SecretScan<'a>, TreeError> {
        let mut scan = SecretScan::of_changes(document)?;
        let deferred = document.deferred_changes.iter().flatten().filter_map(|late| late.resource_change.as_ref());
        for entry in deferred.clone() {
            scan.change(&entry.change)?;
        }
        let mut searched = HashSet::with_capacity(document.entries().count());
        for entry in document.entries().chain(deferred) {
            let (before, after) = (entry.change.before.map(RawValue::get), entry.change.after.map(RawValue::get));
            scan.named_in(entry.change.before)?;
            scan.named_in(entry.change.after.filter(|_| before != after))?;
            searched.insert(&*entry.address);
        }
        for (name, output) in document.output_changes.iter().flatten() {
            scan.declared(name, false, output.before)?;
            scan.declared(name, false, output.after)?;
        }
        let deferred_actions =
            document.deferred_action_invocations.iter().flatten().flat_map(|late| &late.action_invocation);
        for action in document.action_invocations.iter().flatten().chain(deferred_actions) {
            scan.marked_in(action.config_values, action.config_sensitive)?;
            scan.named_in(action.config_values)?;
        }
        let prior = document.prior_state.as_ref().and_then(|state| state.values.as_ref());
        for state in prior.into_iter().chain(&document.planned_values) {
            for (name, output) in state.outputs.iter().flatten() {
                scan.declared(name, output.sensitive == Some(true), output.value)?;
            }
            scan.state_module(&state.root_module, &searched)?;
        }
        for (name, variable) in document.variables.iter().flatten() {
            scan.declared(name, false, variable.value)?;
        }
        if let Some(configuration) = &document.configuration {
            for (name, value) in configuration.provider_config.values().flat_map(|provider| provider.expressions.iter())
            {
                scan.expression(name, false, Some(value))?;
            }
            scan.configured_module(&configuration.root_module)?;
        }
        Ok(scan)
    }

    /// What is marked, and the attribute `always_marked` of those `entries` that have no marks at all.
    pub fn of_marked(
        document: &Document<'a>,
        entries: &[&Entry<'a>],
        always_marked: &str,
    ) -> Result<SecretScan<'a>, TreeError> {
        let mut scan = SecretScan::of_changes(document)?;
        let unmarked = entries.iter().map(|entry| &entry.change).filter(|change| change.before_sensitive.is_none());
        for side in unmarked.flat_map(|change| [change.before, change.after]) {
            scan.scalars(tree::of(side)?.at(&Path::key(always_marked)));
        }
        Ok(scan)
    }

    /// What the changes and the root variables mark. Stored fingerprints depend on this staying as it is.
    fn of_changes(document: &Document<'a>) -> Result<SecretScan<'a>, TreeError> {
        let mut scan = SecretScan::default();
        let outputs = document.output_changes.iter().flat_map(|outputs| outputs.values());
        for change in document.entries().map(|entry| &entry.change).chain(outputs) {
            scan.change(change)?;
        }
        let declared = document.configuration.as_ref().map(|configuration| &configuration.root_module.variables);
        for (name, variable) in document.variables.iter().flatten() {
            if declared.and_then(|declared| declared.get(name)).is_some_and(|declaration| declaration.sensitive) {
                scan.scalars(&tree::of(variable.value)?);
            }
        }
        Ok(scan)
    }

    fn change(&mut self, change: &EntryChange<'a>) -> ScanResult {
        self.marked_in(change.before, change.before_sensitive)?;
        self.marked_in(change.after, change.after_sensitive)
    }

    /// `searched` are the addresses whose values were searched for names already.
    fn state_module(&mut self, module: &StateModule<'a>, searched: &HashSet<&str>) -> ScanResult {
        for resource in &module.resources {
            self.marked_in(resource.values, resource.sensitive_values)?;
            self.named_in(resource.values.filter(|_| !searched.contains(&*resource.address)))?;
        }
        module.child_modules.iter().try_for_each(|child| self.state_module(child, searched))
    }

    fn configured_module(&mut self, module: &Module<'a>) -> ScanResult {
        for (name, variable) in module.variables.iter() {
            self.declared(name, variable.sensitive, variable.default)?;
        }
        for (name, output) in module.outputs.iter() {
            self.expression(name, output.sensitive, output.expression)?;
        }
        for (_, call) in module.module_calls.iter() {
            for (name, argument) in call.expressions.iter() {
                let is_marked = call.module.variables.get(name).is_some_and(|variable| variable.sensitive);
                self.expression(name, is_marked, Some(argument))?;
            }
            self.configured_module(&call.module)?;
        }
        Ok(())
    }

    /// The value of a variable or an output.
    fn declared(&mut self, name: &str, is_marked: bool, value: Raw<'_>) -> ScanResult {
        if is_marked {
            self.scalars(&tree::of(value)?);
        } else if may_be_named(name, value) {
            self.named(name, &tree::of(value)?);
        }
        Ok(())
    }

    /// An expression of the configuration holds its value only where that is a constant.
    fn expression(&mut self, name: &str, is_marked: bool, expression: Raw<'_>) -> ScanResult {
        if is_marked || may_be_named(name, expression) {
            let value = constants(tree::of(expression)?);
            if is_marked { self.scalars(&value) } else { self.named(name, &value) }
        }
        Ok(())
    }

    /// Parses only the attributes that are marked and set.
    fn marked_in(&mut self, value: Raw<'_>, mask: Raw<'a>) -> ScanResult {
        let (Some(value), Some(mask)) = (value, mask.filter(|mask| has_mark(mask))) else { return Ok(()) };
        if !mask.get().starts_with('{') || !value.get().starts_with('{') {
            return self.marked(value, mask);
        }
        let marked_attributes = || {
            let marked = attributes(mask).into_iter().filter(|(_, mask)| has_mark(mask));
            marked.map(|(name, mask)| Marked { searcher: Finder::new(&name).into_owned(), name, mask }).collect()
        };
        let marked = self.marked.entry(mask.get()).or_insert_with(marked_attributes);
        let set: Vec<Marked<'a>> = marked.iter().filter(|marked| marked.may_be_set_in(value.get())).cloned().collect();
        let values = if set.is_empty() { BTreeMap::new() } else { attributes(value) };
        set.iter().try_for_each(|own| values.get(&own.name).map_or(Ok(()), |value| self.marked(value, own.mask)))
    }

    fn marked(&mut self, value: &RawValue, mask: &RawValue) -> ScanResult {
        let mut value = tree::of(Some(value))?;
        value.mark_sensitive(&tree::of(Some(mask))?);
        self.sensitive_parts(&value);
        Ok(())
    }

    fn sensitive_parts(&mut self, value: &Value) {
        if !value.is_sensitive() {
            return value.parts().for_each(|part| self.sensitive_parts(part));
        }
        if let Value::Map(map) = value.exposed() {
            self.keys.extend(map.keys().cloned());
        }
        self.scalars(value);
    }

    fn scalars(&mut self, value: &Value) {
        let text = match value.exposed() {
            Value::String(text) => Some(text.trim().to_owned()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        };
        self.values.extend(text.filter(|text| !text.is_empty()));
        value.parts().for_each(|part| self.scalars(part));
    }

    /// Parses only the attributes in which a credential's name may stand.
    fn named_in(&mut self, object: Raw<'_>) -> ScanResult {
        let Some(object) = object.filter(|object| may_name_credential(object.get())) else { return Ok(()) };
        attributes(object).into_iter().try_for_each(|(name, value)| self.declared(&name, false, Some(value)))
    }

    fn named(&mut self, name: &str, value: &Value) {
        if Named::of(name) == Named::Credential {
            let texts = [value].into_iter().chain(value.parts()).filter(|part| matches!(part, Value::String(_)));
            texts.filter_map(Value::exposed_text).for_each(|text| self.credential(&text));
        }
        if let Some((_, text)) = value.as_pair().filter(|(name, _)| Named::of(name) == Named::Credential) {
            self.credential(text);
        }
        match value {
            Value::Map(map) => map.iter().for_each(|(name, item)| self.named(name, item)),
            _ => value.parts().for_each(|item| self.named("", item)),
        }
    }

    fn credential(&mut self, text: &str) {
        let text = text.trim();
        if text.len() >= SHORTEST_NAMED && !SWITCHES.iter().any(|switch| switch.eq_ignore_ascii_case(text)) {
            self.values.insert(text.to_owned());
        }
    }
}

fn may_be_named(name: &str, value: Raw<'_>) -> bool {
    value.is_some_and(|value| Named::of(name) == Named::Credential || may_name_credential(value.get()))
}

fn has_mark(mask: &RawValue) -> bool {
    mask.get().contains("true")
}

fn attributes(object: &RawValue) -> BTreeMap<String, &RawValue> {
    serde_json::from_str(object.get()).unwrap_or_default()
}

impl Marked<'_> {
    /// False only if `object` spells the name out, and null follows it each time.
    fn may_be_set_in(&self, object: &str) -> bool {
        let mut places = self.searcher.find_iter(object.as_bytes()).peekable();
        places.peek().is_none() || places.any(|start| !object[start + self.name.len()..].starts_with("\":null"))
    }
}

/// Puts each constant in the place of its expression, and drops the references.
fn constants(expression: Value) -> Value {
    match expression {
        Value::Map(mut parts) => match parts.remove("constant_value") {
            Some(constant) => constant,
            None if parts.contains_key("references") => Value::Null,
            None => Value::Map(parts.into_iter().map(|(name, part)| (name, constants(part))).collect()),
        },
        Value::List(blocks) => Value::List(blocks.into_iter().map(constants).collect()),
        _ => Value::Null,
    }
}
