//! Reads JSON lists one item at a time, so that memory follows the facts and not the file.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Read;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::error::Category;
use serde_json::value::RawValue;

use super::dump::Collector;
use super::error::DumpError;
use super::facts::Facts;
use crate::util::input::{InputError, Position};

/// One top-level object. Its `items` go to the collector, and its other fields are kept as text.
#[derive(Default)]
struct ListDocument {
    has_begun: bool,
    has_items: bool,
    fields: BTreeMap<String, Box<RawValue>>,
    collector: Collector,
    /// serde passes on only a message, so the cause waits here.
    refusal: Option<DumpError>,
}

struct Items<'d>(&'d mut ListDocument);

pub(super) fn read(stream: impl Read) -> Result<Facts, DumpError> {
    let mut json = serde_json::Deserializer::from_reader(stream);
    let mut parts = Vec::new();
    while json.end().is_err() {
        let mut document = ListDocument::default();
        if let Err(error) = json.deserialize_map(&mut document) {
            let is_an_object = document.has_begun || !parts.is_empty();
            return Err(document.refusal.unwrap_or_else(|| unparsed(error, is_an_object)));
        }
        parts.push(document.collector.finish(&document.fields, document.has_items)?);
    }
    if parts.is_empty() { Err(DumpError::Empty) } else { Ok(Facts::join(parts)) }
}

fn unparsed(error: serde_json::Error, is_an_object: bool) -> DumpError {
    match error.classify() {
        Category::Io => InputError::Io(error.into()).into(),
        _ if !is_an_object => DumpError::NotAnObject,
        Category::Eof => DumpError::Truncated(Position::of(&error)),
        Category::Data => DumpError::Misshapen(Position::of(&error)),
        Category::Syntax => DumpError::Syntax(Position::of(&error)),
    }
}

impl<'de> Visitor<'de> for &mut ListDocument {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        self.has_begun = true;
        while let Some(key) = map.next_key::<String>()? {
            let is_repeated = match key.as_str() {
                "items" => {
                    map.next_value_seed(Items(self))?;
                    std::mem::replace(&mut self.has_items, true)
                }
                _ => self.fields.insert(key, map.next_value()?).is_some(),
            };
            if is_repeated {
                return Err(de::Error::custom("a repeated key"));
            }
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Items<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Items<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let Items(document) = self;
        while let Some(item) = items.next_element::<Box<RawValue>>()? {
            if let Err(refusal) = document.collector.take(item, &document.fields) {
                document.refusal = Some(refusal);
                return Err(de::Error::custom("a refused item"));
            }
        }
        Ok(())
    }
}
