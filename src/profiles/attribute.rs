//! How a profile names a value: `scaling_config.0.min_size`, `instance_types.*`, `node_pool.name=web`.

use std::fmt;

use serde::Deserialize;

use crate::terraform::plan::{Path, Step, Value};

#[derive(Clone, Debug)]
enum Part {
    Step(Step),
    Each,
    /// The block whose attribute has this value.
    Where(String, String),
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Attribute(Vec<Part>);

/// A scalar stands where the profile expects a block or a list.
#[derive(Debug)]
pub struct Misshapen;

#[derive(Debug, thiserror::Error)]
pub enum Misspelt {
    #[error("write an attribute with dots alone, as in scaling_config.0.min_size")]
    Path,
    #[error("an attribute's name starts with a lower-case letter, and has only letters, digits and underscores")]
    Name,
}

/// The value itself, where a pool is one item of a list of names.
const ITSELF: &str = "@";

impl TryFrom<String> for Attribute {
    type Error = Misspelt;

    fn try_from(text: String) -> Result<Attribute, Misspelt> {
        let name = text.split('.').next().unwrap_or_default();
        let is_name =
            !name.starts_with(char::is_uppercase) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        match text.as_str() {
            ITSELF => Ok(Attribute::whole()),
            _ if text.split('.').any(|part| part.is_empty() || part.contains(['[', ']', ' '])) => Err(Misspelt::Path),
            _ if !is_name && name != "*" => Err(Misspelt::Name),
            _ => Ok(Attribute::unchecked(&text)),
        }
    }
}

impl Attribute {
    /// The object itself.
    pub fn whole() -> Attribute {
        Attribute(Vec::new())
    }

    pub fn unchecked(text: &str) -> Attribute {
        let part = |part: &str| match (part.parse(), part.split_once('=')) {
            _ if part == "*" => Part::Each,
            (Ok(index), _) => Part::Step(Step::Index(index)),
            (_, Some((key, value))) => Part::Where(key.to_owned(), value.to_owned()),
            _ => Part::Step(Step::Key(part.to_owned())),
        };
        Attribute(text.split('.').map(part).collect())
    }

    /// The value that this names, or the list of them all if it has a `*`.
    pub fn gathered(&self, object: &Value) -> Value {
        if !self.0.iter().any(|part| matches!(part, Part::Each)) {
            return self.first(object).clone();
        }
        Value::List(self.select(object).unwrap_or_default().into_iter().map(|(_, value)| value.clone()).collect())
    }

    /// The texts that this names in `object`, but for empty ones.
    pub fn exposed_texts(&self, object: &Value) -> Vec<String> {
        let found = self.select(object).unwrap_or_default().into_iter();
        found.filter_map(|(_, value)| value.exposed_text()).filter(|text| !text.is_empty()).collect()
    }

    /// Every value that this names in `object`, with its path. An absent attribute yields none.
    pub fn select<'v>(&self, object: &'v Value) -> Result<Vec<(Path, &'v Value)>, Misshapen> {
        let mut found = vec![(Path::default(), object)];
        for part in &self.0 {
            let mut next = Vec::new();
            for (path, value) in found {
                let items = value.parts().enumerate().map(|(index, item)| (path.child(Step::Index(index)), item));
                match (part, value.exposed()) {
                    (_, Value::Null) => {}
                    (Part::Step(step @ Step::Index(_)), Value::List(_) | Value::Unknown)
                    | (Part::Step(step @ Step::Key(_)), Value::Map(_) | Value::Unknown) => {
                        next.extend(value.child(step).map(|child| (path.child(step.clone()), child)));
                    }
                    (_, Value::Unknown) => next.push((path.clone(), value)),
                    (Part::Each, Value::List(_)) => next.extend(items),
                    (Part::Where(key, wanted), Value::List(_)) => {
                        next.extend(
                            items.filter(|(_, item)| item.at(&Path::key(key)).exposed_text().as_ref() == Some(wanted)),
                        );
                    }
                    _ => return Err(Misshapen),
                }
            }
            found = next;
        }
        Ok(found)
    }

    /// The first value that this names, null where there is none.
    pub fn first<'v>(&self, object: &'v Value) -> &'v Value {
        self.select(object).ok().and_then(|found| found.first().map(|(_, value)| *value)).unwrap_or(&Value::Null)
    }

    /// None if it has a wildcard.
    pub fn exact_path(&self) -> Option<Path> {
        Some(self.path()).filter(|path| path.0.len() == self.0.len())
    }

    /// The path up to the first wildcard.
    pub fn path(&self) -> Path {
        let step = |part: &Part| match part {
            Part::Step(step) => Some(step.clone()),
            _ => None,
        };
        Path(self.0.iter().map_while(step).collect())
    }
}

impl fmt::Display for Attribute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path().fmt(f)
    }
}

/// One fact under the names that it has in different provider versions.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "OneOrMany")]
pub struct Names(pub Vec<Attribute>);

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected a lower-case attribute such as \"scaling_config.0.min_size\", or a list of them"
)]
enum OneOrMany {
    One(Attribute),
    Many(Vec<Attribute>),
}

impl From<OneOrMany> for Names {
    fn from(names: OneOrMany) -> Names {
        match names {
            OneOrMany::One(name) => Names(vec![name]),
            OneOrMany::Many(names) => Names(names),
        }
    }
}

impl Names {
    /// The first name that has a value in `object`, else the first.
    pub fn pick(&self, object: &Value) -> Option<&Attribute> {
        self.0.iter().find(|name| !name.first(object).is_empty()).or(self.0.first())
    }

    pub fn first<'v>(&self, object: &'v Value) -> &'v Value {
        self.pick(object).map_or(&Value::Null, |name| name.first(object))
    }

    pub fn exposed_texts(&self, object: &Value) -> Vec<String> {
        self.0.iter().flat_map(|name| name.exposed_texts(object)).collect()
    }

    /// Whether `path` is one of these attributes, lies inside one or holds one.
    pub fn cover(&self, path: &Path) -> bool {
        self.0.iter().any(|name| name.path().overlaps(path))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// An attribute's text, or one part of it, as an account is one part of an ARN.
#[derive(Clone, Debug, Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected an attribute, or a table of attribute and either after, or split and part"
)]
pub enum Fragment {
    Whole(Attribute),
    /// Parts are counted from 0.
    Part {
        attribute: Attribute,
        split: String,
        part: usize,
    },
    /// What follows one of these prefixes, in the first value that has one.
    Rest {
        attribute: Names,
        after: Vec<String>,
    },
}

impl Fragment {
    pub fn is_sensitive(&self, object: &Value) -> bool {
        match self {
            Fragment::Whole(attribute) | Fragment::Part { attribute, .. } => attribute.first(object).is_sensitive(),
            Fragment::Rest { attribute, .. } => attribute
                .0
                .iter()
                .flat_map(|name| name.select(object).unwrap_or_default())
                .any(|(_, value)| value.is_sensitive()),
        }
    }

    /// None if it is empty or unknown.
    pub fn exposed_text(&self, object: &Value) -> Option<String> {
        let text = match self {
            Fragment::Whole(attribute) => attribute.first(object).exposed_text()?,
            Fragment::Part { attribute, split, part } => {
                attribute.first(object).exposed_text()?.split(split).nth(*part)?.to_owned()
            }
            Fragment::Rest { attribute, after } => {
                let rest = |text: String| after.iter().find_map(|prefix| text.strip_prefix(prefix).map(str::to_owned));
                attribute.exposed_texts(object).into_iter().find_map(rest)?
            }
        };
        Some(text).filter(|text| !text.is_empty())
    }
}
