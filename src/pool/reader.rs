//! Typed reads of a pool's attributes. A value of the wrong type is recorded, never guessed at.

use std::cell::RefCell;

use super::taint::Taint;
use crate::provider::{Attribute, Names, Truth};
use crate::tfplan::{Path, Step, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Field<T> {
    #[default]
    Null,
    Unknown,
    Known(T),
}

impl<T> Field<T> {
    pub fn known(&self) -> Option<&T> {
        match self {
            Field::Known(value) => Some(value),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Number {
    pub value: Field<u64>,
    /// None where the profile has no such attribute.
    pub path: Option<Path>,
    pub is_sensitive: bool,
}

/// An attribute of the wrong type.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{path} is not {expected}")]
pub struct Fault {
    pub path: Path,
    pub expected: &'static str,
}

/// Reads one side of a pool.
pub struct Reader<'a, 'f> {
    pub object: &'a Value,
    pub base: &'f Path,
    pub faults: &'f RefCell<Vec<Fault>>,
}

impl<'a> Reader<'a, '_> {
    pub fn fault(&self, path: &Path, expected: &'static str) {
        self.faults.borrow_mut().push(Fault { path: path.clone(), expected });
    }

    pub fn find(&self, attribute: &Attribute) -> (Path, &'a Value) {
        let named = self.base.join(&attribute.path());
        match attribute.select(self.object) {
            Ok(found) => found.first().map_or((named, &Value::Null), |(path, value)| (self.base.join(path), *value)),
            Err(_) => {
                self.fault(&named, "inside a block of the expected shape");
                (named, &Value::Unknown)
            }
        }
    }

    fn pick(&self, names: &Names) -> Option<(Path, &'a Value)> {
        names.pick(self.object).map(|attribute| self.find(attribute))
    }

    pub fn number(&self, names: &Names) -> Number {
        let Some((path, found)) = self.pick(names) else { return Number::default() };
        let value = match (found.exposed(), found.exposed_text().and_then(|text| text.parse().ok())) {
            (_, Some(number)) => Field::Known(number),
            (Value::Null, _) => Field::Null,
            (Value::Unknown, _) => Field::Unknown,
            _ => {
                self.fault(&path, "a whole number of nodes");
                Field::Unknown
            }
        };
        Number { value, path: Some(path), is_sensitive: found.is_sensitive() }
    }

    /// A boolean, or a block whose presence turns something on. None if it is null.
    pub fn switch(&self, names: &Names) -> Option<Truth> {
        let (path, found) = self.pick(names)?;
        match (found.exposed(), found.exposed_text().as_deref()) {
            (Value::Null, _) => None,
            (Value::Unknown, _) => Some(Truth::Maybe),
            (_, Some(word @ ("true" | "false"))) => Some((word == "true").into()),
            (Value::List(blocks), _)
                if blocks.iter().all(|block| matches!(block.exposed(), Value::Map(_) | Value::Unknown)) =>
            {
                Some((!found.is_empty()).into())
            }
            _ => {
                self.fault(&path, "a boolean or a block");
                Some(Truth::Maybe)
            }
        }
    }

    /// A string or a list of strings.
    pub fn strings(&self, names: &Names) -> Field<Vec<String>> {
        let Some((path, found)) = self.pick(names) else { return Field::Null };
        let strings = match found.exposed() {
            _ if found.holds_unknown() => return Field::Unknown,
            Value::Null => return Field::Null,
            Value::String(text) => Some(vec![text.clone()]),
            Value::List(items) => items.iter().map(Value::exposed_text).collect(),
            _ => None,
        };
        match strings {
            Some(strings) if strings.iter().all(String::is_empty) => Field::Null,
            Some(strings) => Field::Known(strings),
            None => {
                self.fault(&path, "a string or a list of strings");
                Field::Unknown
            }
        }
    }

    /// The taints under each of `names`.
    pub fn taints(&self, names: &Names) -> Vec<Taint> {
        let mut taints = Vec::new();
        for (path, list) in names.0.iter().map(|attribute| self.find(attribute)) {
            match list.exposed() {
                Value::Null => {}
                Value::Unknown => taints.extend(Taint::read(path, list)),
                Value::List(items) => {
                    for (index, item) in items.iter().enumerate() {
                        let path = path.child(Step::Index(index));
                        match Taint::read(path.clone(), item) {
                            Some(taint) => taints.push(taint),
                            None => self.fault(&path, "a taint with a key and an effect"),
                        }
                    }
                }
                _ => self.fault(&path, "a list of taints"),
            }
        }
        taints
    }
}
