//! Attribute values, with null, unknown and sensitive kept apart.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Number;

use super::path::{Path, Step};
use crate::util::text::{self, HIDDEN};

#[derive(Clone, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    /// Known only after apply.
    Unknown,
    Bool(bool),
    Number(Number),
    String(String),
    List(Vec<Value>),
    Map(BTreeMap<String, Value>),
    /// Never shown. Each part of it is wrapped too, so no lookup loses the mark.
    Sensitive(Box<Value>),
}

impl Value {
    /// The value behind any mark: for deciding, never for showing.
    pub fn exposed(&self) -> &Value {
        match self {
            Value::Sensitive(inner) => inner,
            plain => plain,
        }
    }

    pub fn is_sensitive(&self) -> bool {
        matches!(self, Value::Sensitive(_))
    }

    pub fn holds_sensitive(&self) -> bool {
        self.is_sensitive() || self.parts().any(Value::holds_sensitive)
    }

    pub fn holds_unknown(&self) -> bool {
        *self == Value::Unknown || self.parts().any(Value::holds_unknown)
    }

    /// Null or its type's zero, which providers do not tell apart.
    pub fn is_empty(&self) -> bool {
        match self.exposed() {
            Value::Null => true,
            Value::Bool(flag) => !flag,
            Value::Number(number) => number.as_f64() == Some(0.0),
            Value::String(text) => text.is_empty(),
            Value::List(_) | Value::Map(_) => self.parts().all(Value::is_empty),
            Value::Unknown | Value::Sensitive(_) => false,
        }
    }

    /// A string, number or boolean as text, whether or not it is sensitive.
    pub fn exposed_text(&self) -> Option<String> {
        match self.exposed() {
            Value::String(text) => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            Value::Bool(flag) => Some(flag.to_string()),
            _ => None,
        }
    }

    /// A scalar as text, if it is not empty and may be shown.
    pub fn public_text(&self) -> Option<String> {
        self.exposed_text().filter(|text| !text.is_empty() && !self.is_sensitive())
    }

    /// The name and text of `name=text`, of a taint `name=text:Effect`, or of a block with a key and a value.
    pub(super) fn as_pair(&self) -> Option<(&str, &str)> {
        match self {
            Value::String(pair) => {
                let (name, text) = pair.split_once('=').filter(|(name, _)| !name.contains(char::is_whitespace))?;
                let effects = [":NoSchedule", ":PreferNoSchedule", ":NoExecute"];
                Some((name, effects.iter().find_map(|effect| text.strip_suffix(effect)).unwrap_or(text)))
            }
            Value::Map(block) => match (block.get("key").or(block.get("name"))?, block.get("value")?) {
                (Value::String(name), Value::String(text)) => Some((name, text)),
                _ => None,
            },
            _ => None,
        }
    }

    /// The elements of a list or the values of a map.
    pub fn parts(&self) -> impl Iterator<Item = &Value> {
        let (list, map) = match self.exposed() {
            Value::List(list) => (Some(list), None),
            Value::Map(map) => (None, Some(map)),
            _ => (None, None),
        };
        list.into_iter().flatten().chain(map.into_iter().flat_map(BTreeMap::values))
    }

    pub(super) fn parts_mut(&mut self) -> Vec<&mut Value> {
        match self {
            Value::List(list) => list.iter_mut().collect(),
            Value::Map(map) => map.values_mut().collect(),
            _ => Vec::new(),
        }
    }

    /// One step down. Everything inside an unknown value is unknown.
    pub fn child(&self, step: &Step) -> Option<&Value> {
        match (self.exposed(), step) {
            (Value::Unknown, _) => Some(self),
            (Value::List(list), Step::Index(index)) => list.get(*index),
            (Value::Map(map), step) => map.get(step.key()?),
            _ => None,
        }
    }

    /// The value at `path`, null where there is none.
    pub fn at(&self, path: &Path) -> &Value {
        path.0.iter().try_fold(self, Value::child).unwrap_or(&Value::Null)
    }

    /// Equality that looks through sensitivity marks. An unknown value equals nothing.
    pub fn same_as(&self, other: &Value) -> bool {
        match (self.exposed(), other.exposed()) {
            (Value::Unknown, _) => false,
            (Value::List(a), Value::List(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.same_as(b)),
            (Value::Map(a), Value::Map(b)) => {
                a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| a.same_as(b))
            }
            (a, b) => a == b,
        }
    }

    /// Hides the value at `path`, if there is one.
    pub fn conceal_at(&mut self, path: &[Step]) {
        let Some((step, rest)) = path.split_first() else { return self.conceal() };
        let child = match (self, step) {
            (Value::List(list), Step::Index(index)) => list.get_mut(*index),
            (Value::Map(map), step) => step.key().and_then(|key| map.get_mut(key)),
            _ => None,
        };
        child.into_iter().for_each(|child| child.conceal_at(rest));
    }

    /// Hides every part that `public` does not have too.
    pub fn conceal_beyond(&mut self, public: &Value) {
        match (self, public) {
            (Value::Map(map), Value::Map(open)) => {
                map.iter_mut().for_each(|(key, item)| item.conceal_beyond(open.get(key).unwrap_or(&Value::Null)));
            }
            (Value::List(list), Value::List(open)) if list.len() == open.len() => {
                list.iter_mut().zip(open).for_each(|(item, open)| item.conceal_beyond(open));
            }
            (own, open) if own != open => own.conceal(),
            _ => {}
        }
    }

    pub fn conceal(&mut self) {
        if !matches!(self, Value::Null | Value::Unknown | Value::Sensitive(_)) {
            self.parts_mut().into_iter().for_each(Value::conceal);
            *self = Value::Sensitive(Box::new(std::mem::take(self)));
        }
    }

    /// Applies `after_unknown`, which also names the parts that `after` leaves out.
    pub(super) fn mark_unknown(&mut self, mask: &Value) {
        if !mask.marks_anything() {
            return;
        }
        match (self, mask) {
            (Value::Map(map), Value::Map(masks)) => {
                for (key, mask) in masks.iter().filter(|(_, mask)| mask.marks_anything()) {
                    map.entry(key.clone()).or_default().mark_unknown(mask);
                }
            }
            (Value::List(list), Value::List(masks)) => {
                list.resize(list.len().max(masks.len()), Value::Null);
                list.iter_mut().zip(masks).for_each(|(item, mask)| item.mark_unknown(mask));
            }
            (whole, _) => *whole = Value::Unknown,
        }
    }

    /// Applies `before_sensitive` or `after_sensitive`. A mask that does not fit hides it all.
    pub(super) fn mark_sensitive(&mut self, mask: &Value) {
        if !mask.marks_anything() {
            return;
        }
        match (self, mask) {
            (Value::Map(map), Value::Map(masks)) => {
                for (key, mask) in masks {
                    map.get_mut(key).into_iter().for_each(|item| item.mark_sensitive(mask));
                }
            }
            (Value::List(list), Value::List(masks)) => {
                list.iter_mut().zip(masks).for_each(|(item, mask)| item.mark_sensitive(mask));
            }
            (whole, _) => whole.conceal(),
        }
    }

    fn marks_anything(&self) -> bool {
        !self.is_empty()
    }
}

/// HCL on one line, without secrets.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Null => f.write_str("null"),
            Value::Unknown => f.write_str("(known after apply)"),
            Value::Sensitive(_) => f.write_str(HIDDEN),
            Value::Bool(flag) => write!(f, "{flag}"),
            Value::Number(number) => write!(f, "{number}"),
            Value::String(string) => f.write_str(&text::quoted(string)),
            Value::List(list) => {
                let items: Vec<String> = list.iter().map(Value::to_string).collect();
                write!(f, "[{}]", items.join(", "))
            }
            Value::Map(map) if map.is_empty() => f.write_str("{}"),
            Value::Map(map) => {
                let pairs: Vec<String> =
                    map.iter().map(|(key, item)| format!("{} = {item}", text::quoted(key))).collect();
                write!(f, "{{ {} }}", pairs.join(", "))
            }
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
