//! Typed reads of a pool's attributes. A value of the wrong type is recorded, never guessed at.

use std::cell::RefCell;

use super::taint::PlannedTaint;
use crate::profiles::profile::{Attributes, OtherCount};
use crate::profiles::{Attribute, Names, Truth};
use crate::terraform::plan::{Path, Step, Value};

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

#[derive(Clone, Debug)]
pub struct Label {
    pub key: String,
    pub value: Value,
    /// None where even the key is sensitive.
    pub path: Option<Path>,
}

/// An attribute of the wrong type.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{path} is not {expected}")]
pub struct WrongType {
    pub path: Path,
    pub expected: &'static str,
}

/// Reads one side of a pool.
pub struct Reader<'a, 'f> {
    pub object: &'a Value,
    pub base: &'f Path,
    pub faults: &'f RefCell<Vec<WrongType>>,
    /// Some providers keep a count in a string, which is empty when it is not set.
    pub may_leave_numbers_blank: bool,
}

impl<'a> Reader<'a, '_> {
    pub fn fault(&self, path: &Path, expected: &'static str) {
        self.faults.borrow_mut().push(WrongType { path: path.clone(), expected });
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
            (Value::String(text), _) if text.is_empty() && self.may_leave_numbers_blank => Field::Null,
            (Value::Unknown, _) => Field::Unknown,
            _ => {
                self.fault(&path, "a whole number of nodes");
                Field::Unknown
            }
        };
        Number { value, path: Some(path), is_sensitive: found.is_sensitive() }
    }

    /// For the whole pool.
    pub fn other_count(&self, other: &OtherCount) -> Number {
        let (path, found) = self.find(&other.attribute);
        let mut number = match found.exposed() {
            Value::List(machines) => Number {
                value: Field::Known(machines.len() as u64),
                path: Some(path),
                is_sensitive: found.is_sensitive(),
            },
            _ => self.number(&Names(vec![other.attribute.clone()])),
        };
        if let (Field::Known(count), Some(per)) = (&mut number.value, &other.per) {
            *count = count.saturating_mul(self.find(per).1.parts().count().max(1) as u64);
        }
        number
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
        let Some(attribute) = names.pick(self.object) else { return Field::Null };
        let (path, found) = (self.find(attribute).0, &attribute.gathered(self.object));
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

    /// From a map, or from blocks of `key` and `value`.
    pub fn labels(&self, names: &Attributes) -> Vec<Label> {
        let mut labels = Vec::new();
        for (path, found) in names.labels.0.iter().map(|attribute| self.find(attribute)) {
            let label = |key: &str, value: &Value, step: Step, is_hidden: bool| {
                let key = key.strip_prefix(&names.label_prefix)?.to_owned();
                Some(Label { key, value: value.clone(), path: (!is_hidden).then(|| path.child(step)) })
            };
            match found.exposed() {
                Value::Map(map) => {
                    labels
                        .extend(map.iter().filter_map(|(key, value)| {
                            label(key, value, Step::Key(key.clone()), found.is_sensitive())
                        }));
                }
                _ => labels.extend(found.parts().enumerate().filter_map(|(index, block)| {
                    let [key, value] = ["key", "value"].map(|part| block.at(&Path::key(part)));
                    label(&key.exposed_text()?, value, Step::Index(index), key.is_sensitive())
                })),
            }
        }
        labels
    }

    /// From a list of blocks or strings, or from a map of keys to `value:Effect`.
    pub fn taints(&self, names: &Attributes) -> Vec<PlannedTaint> {
        let mut taints = Vec::new();
        for (path, found) in names.taints.0.iter().map(|attribute| self.find(attribute)) {
            let read: Vec<(Path, Option<PlannedTaint>)> = match found.exposed() {
                Value::Null => Vec::new(),
                Value::Unknown => vec![(path.clone(), PlannedTaint::read(path, found, names))],
                Value::List(items) => {
                    let paths = (0..).map(|index| path.child(Step::Index(index)));
                    paths.zip(items).map(|(path, item)| (path.clone(), PlannedTaint::read(path, item, names))).collect()
                }
                Value::Map(map) => {
                    let step = if found.is_sensitive() { Step::HiddenKey } else { Step::Key };
                    map.iter()
                        .map(|(key, item)| {
                            (path.clone(), PlannedTaint::of_entry(path.child(step(key.clone())), key, item))
                        })
                        .collect()
                }
                _ => vec![(path, None)],
            };
            for (path, taint) in read {
                match taint {
                    Some(taint) => taints.push(taint),
                    None => self.fault(&path, "a taint with a key and an effect, or a list of them"),
                }
            }
        }
        taints
    }
}
