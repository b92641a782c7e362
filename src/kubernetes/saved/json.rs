//! Reads JSON lists one item at a time, so that memory follows the facts and not the file.

use std::fmt;
use std::io::Read;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::error::Category;
use serde_json::value::RawValue;

use super::collector::{Collector, Fields, Relevance, SNAPSHOT_KEY, Shape};
use crate::kubernetes::DumpError;
use crate::util::input::{InputError, Position};

/// One top-level value. Its items go to the collector, and its other fields are kept as text.
struct Document<'c> {
    /// None until it is seen to be an object or an array.
    shape: Option<Shape>,
    fields: Fields,
    collector: &'c mut Collector,
    /// serde passes on only a message, so the cause waits here.
    refusal: Option<DumpError>,
}

struct Items<'d, 'c>(&'d mut Document<'c>);

pub(super) fn collect(stream: impl Read, collector: &mut Collector) -> Result<(), DumpError> {
    let mut json = serde_json::Deserializer::from_reader(stream);
    while json.end().is_err() {
        let mut document = Document { shape: None, fields: Fields::new(), collector, refusal: None };
        let shape = match json.deserialize_any(&mut document) {
            Ok(shape) => shape,
            Err(error) => return Err(document.refusal.unwrap_or_else(|| unparsed(error, document.shape))),
        };
        document.collector.end_document(shape, &document.fields)?;
    }
    Ok(())
}

fn unparsed(error: serde_json::Error, shape: Option<Shape>) -> DumpError {
    match error.classify() {
        Category::Io => InputError::Io(error.into()).into(),
        _ if shape.is_none() => DumpError::TextAfterList(Position::of(&error)),
        Category::Eof => DumpError::Truncated(Position::of(&error)),
        Category::Data => DumpError::Misshapen(Position::of(&error)),
        Category::Syntax => DumpError::Syntax(Position::of(&error)),
    }
}

impl<'de> Visitor<'de> for &mut Document<'_> {
    type Value = Shape;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Shape, A::Error> {
        self.shape = Some(Shape::List);
        Items(self).visit_seq(items).map(|()| Shape::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Shape, A::Error> {
        self.shape = Some(Shape::Object);
        while let Some(key) = map.next_key::<String>()? {
            if key == SNAPSHOT_KEY {
                self.collector.note(Relevance::KindsThatAreRead);
            }
            let is_repeated = match key.as_str() {
                "items" => {
                    self.collector.begin_list(&self.fields);
                    map.next_value_seed(Items(self))?;
                    self.shape.replace(Shape::List) == Some(Shape::List)
                }
                _ => self.fields.insert(key, map.next_value()?).is_some(),
            };
            if is_repeated {
                return Err(de::Error::custom("a repeated key"));
            }
        }
        Ok(self.shape.unwrap_or(Shape::Object))
    }
}

impl<'de> DeserializeSeed<'de> for Items<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Items<'_, '_> {
    type Value = ();

    /// Go writes an empty list so.
    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        Ok(())
    }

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
