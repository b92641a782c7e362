//! JSON text to a [`Value`], within the nesting limit.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Number;
use serde_json::value::RawValue;

use super::value::Value;

/// JSON that is not parsed yet.
pub type Raw<'a> = Option<&'a RawValue>;

/// Every walk of a tree recurses, so its depth is bounded. This is under serde_json's own 128.
pub const DEPTH_LIMIT: usize = 120;

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum TreeError {
    #[error("a value that is over the nesting limit of {DEPTH_LIMIT} levels")]
    TooDeep,
    #[error("a repeated key, a broken string or a number out of range")]
    Broken,
}

/// Null where there is no JSON.
pub fn of(raw: Raw<'_>) -> Result<Value, TreeError> {
    raw.map_or(Ok(Value::Null), |raw| parse(raw.get()))
}

/// The first document of `yaml`. None if it does not parse; the parser's message may quote a secret.
/// Of a key that is there twice the last counts, as in Kubernetes' own YAML library.
pub fn parse_yaml(yaml: &str) -> Option<Value> {
    let options = serde_saphyr::options! { duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins };
    let documents: Vec<serde_json::Value> = serde_saphyr::from_str_multiple_with_options(yaml, options).ok()?;
    Value::deserialize(documents.into_iter().next().unwrap_or_default()).ok()
}

fn parse(json: &str) -> Result<Value, TreeError> {
    let failure = Cell::new(TreeError::Broken);
    Builder { depth: 0, failure: &failure }
        .deserialize(&mut serde_json::Deserializer::from_str(json))
        .map_err(|_| failure.get())
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
        Builder { depth: 0, failure: &Cell::new(TreeError::Broken) }.deserialize(deserializer)
    }
}

#[derive(Clone, Copy)]
struct Builder<'f> {
    depth: usize,
    /// serde carries an error only as text.
    failure: &'f Cell<TreeError>,
}

impl Builder<'_> {
    fn deeper<E: de::Error>(self) -> Result<Self, E> {
        if self.depth == DEPTH_LIMIT {
            self.failure.set(TreeError::TooDeep);
            return Err(E::custom(TreeError::TooDeep));
        }
        Ok(Builder { depth: self.depth + 1, ..self })
    }
}

impl<'de> DeserializeSeed<'de> for Builder<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Builder<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(Value::Bool(flag))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(Value::Number(number.into()))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(Value::Number(number.into()))
    }

    /// Terraform has one number type: 3.0 is 3.
    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Value, E> {
        let whole = number as i64;
        if whole as f64 == number {
            return self.visit_i64(whole);
        }
        Number::from_f64(number).map(Value::Number).ok_or_else(|| E::custom("not a finite number"))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(Value::String(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let inner = self.deeper()?;
        let mut list = Vec::new();
        while let Some(item) = items.next_element_seed(inner)? {
            list.push(item);
        }
        Ok(Value::List(list))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let inner = self.deeper()?;
        let mut map = BTreeMap::new();
        while let Some(key) = entries.next_key()? {
            if map.insert(key, entries.next_value_seed(inner)?).is_some() {
                return Err(de::Error::custom("duplicate key"));
            }
        }
        Ok(Value::Map(map))
    }
}
