//! A value that remembers where it was written, and each place that passed it on.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use hcl_edit::Span as _;
use hcl_edit::expr::Expression;
use hcl_edit::structure::Attribute;

use super::file::File;
use super::module::Found;
use crate::terraform::plan::{Key, Step, Value};

/// Values may share parts, so a small file can describe a huge one. Past these it is unknown.
const MOST_PARTS: usize = 4_000_000;
const DEEPEST: usize = 200;
const LONGEST_TRAIL: usize = 48;

#[derive(Clone, Default)]
pub enum Shape {
    #[default]
    Unknown,
    /// A lookup that fails, which `try` can catch.
    Missing,
    Null,
    Bool(bool),
    Number(f64),
    Text(Rc<str>),
    List(Rc<[Traced]>),
    Set(Rc<[Traced]>),
    Map(Rc<BTreeMap<String, Traced>>),
}

#[derive(Clone, Default)]
pub struct Traced {
    pub shape: Shape,
    /// From where it is written to where it is used.
    pub trail: Rc<[Hop]>,
    /// What it was computed from.
    pub operands: Rc<[Traced]>,
    parts: usize,
    depth: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// An argument of a resource.
    Setting,
    Block,
    Entry,
    Element(usize),
    /// An argument of a module call.
    Argument,
    Local,
    /// A variable's default, or its value in a file.
    Variable,
    /// A file sets the variable, but the plan was made with another value.
    Overruled,
    /// The declaration of a root variable whose value only the plan has. Another run may give another.
    Outside,
    /// The variable or local that chose the value among others.
    Selector,
}

/// One place on a value's way.
#[derive(Clone)]
pub struct Hop {
    pub file: &'static File,
    /// From its name to the end of its value.
    pub range: Range<usize>,
    pub name: &'static str,
    /// None for a block.
    pub value: Option<&'static Expression>,
    pub role: Role,
    /// False where the place holds a collection, of which the value is one part.
    pub is_whole: bool,
}

impl Hop {
    pub fn of(Found { file, item }: Found<Attribute>, role: Role) -> Hop {
        let range = item.key.span().unwrap_or_default().start..item.value.span().unwrap_or_default().end;
        Hop { file, range, name: item.key.as_str(), value: Some(&item.value), role, is_whole: true }
    }

    pub fn holds(&self, other: &Hop) -> bool {
        other.is_within(self.file, &self.range)
    }

    pub fn is_within(&self, file: &File, range: &Range<usize>) -> bool {
        std::ptr::eq(self.file, file) && range.start <= self.range.start && self.range.end <= range.end
    }

    pub fn is_at(&self, other: &Hop) -> bool {
        self.holds(other) && other.holds(self)
    }
}

impl From<Shape> for Traced {
    fn from(shape: Shape) -> Traced {
        let mut traced = Traced { shape, ..Traced::default() };
        let (parts, depth) = extent(traced.children());
        (traced.parts, traced.depth) = (parts, depth);
        if parts > MOST_PARTS || depth > DEEPEST { Traced::default() } else { traced }
    }
}

fn extent<'t>(values: impl Iterator<Item = &'t Traced>) -> (usize, usize) {
    values.fold((0, 0), |(parts, depth), value| (parts + value.parts + 1, depth.max(value.depth + 1)))
}

impl From<&Value> for Traced {
    fn from(value: &Value) -> Traced {
        Traced::from(match value.exposed() {
            Value::Null => Shape::Null,
            Value::Bool(flag) => Shape::Bool(*flag),
            Value::Number(number) => number.as_f64().map_or(Shape::Unknown, Shape::Number),
            Value::String(text) => Shape::Text(text.as_str().into()),
            Value::List(items) => Shape::List(items.iter().map(Traced::from).collect()),
            Value::Map(map) => return Traced::map(map.iter().map(|(key, item)| (key.clone(), item.into()))),
            Value::Unknown | Value::Sensitive(_) => Shape::Unknown,
        })
    }
}

impl Traced {
    pub fn text_of(text: &str) -> Traced {
        Shape::Text(text.into()).into()
    }

    pub fn list(items: impl IntoIterator<Item = Traced>) -> Traced {
        Shape::List(items.into_iter().collect()).into()
    }

    pub fn map(entries: impl IntoIterator<Item = (String, Traced)>) -> Traced {
        Shape::Map(Rc::new(entries.into_iter().collect())).into()
    }

    pub fn computed_from(self, operands: &[Traced]) -> Traced {
        let (parts, depth) = extent(operands.iter());
        let (parts, depth) = (self.parts + parts, self.depth.max(depth));
        if parts > MOST_PARTS || depth > DEEPEST {
            return self;
        }
        Traced { operands: operands.into(), parts, depth, ..self }
    }

    /// The same value in another form, as after a conversion.
    pub fn reshaped(&self, other: Traced) -> Traced {
        Traced { trail: self.trail.clone(), ..other.computed_from(&self.operands) }
    }

    pub fn through(self, hop: Hop) -> Traced {
        Traced { trail: self.trail.iter().cloned().chain([hop]).take(LONGEST_TRAIL).collect(), ..self }
    }

    /// `part`, as it is taken out of this collection.
    pub fn part(&self, part: &Traced) -> Traced {
        let around = self.trail.iter().map(|hop| Hop { is_whole: false, ..hop.clone() });
        let trail = part.trail.iter().cloned().chain(around).take(LONGEST_TRAIL).collect();
        let is_bare = part.trail.is_empty() && part.operands.is_empty();
        Traced { trail, ..if is_bare { part.clone().computed_from(&self.operands) } else { part.clone() } }
    }

    pub fn children(&self) -> impl Iterator<Item = &Traced> {
        let (list, map) = match &self.shape {
            Shape::List(items) | Shape::Set(items) => (Some(items), None),
            Shape::Map(map) => (None, Some(map)),
            _ => (None, None),
        };
        list.into_iter().flat_map(|items| items.iter()).chain(map.into_iter().flat_map(|map| map.values()))
    }

    pub fn get(&self, step: &Step) -> Traced {
        let found = match (&self.shape, step) {
            (Shape::Unknown, _) => return self.part(&Traced::default()),
            (Shape::List(items), Step::Index(index)) => items.get(*index),
            (Shape::Map(map), Step::Index(index)) => map.get(&index.to_string()),
            (Shape::Map(map), Step::Key(key) | Step::HiddenKey(key)) => map.get(key),
            _ => None,
        };
        found.map_or(Shape::Missing.into(), |part| self.part(part))
    }

    pub fn key(&self, key: &str) -> Traced {
        self.get(&Step::Key(key.to_owned()))
    }

    /// The keys and values, as `for` sees them. None if it is no known collection.
    pub fn items(&self) -> Option<Vec<(Traced, Traced)>> {
        let parts = self.children().map(|part| self.part(part));
        Some(match &self.shape {
            Shape::List(_) => {
                parts.enumerate().map(|(index, part)| (Shape::Number(index as f64).into(), part)).collect()
            }
            Shape::Set(_) => parts.map(|part| (part.clone(), part)).collect(),
            Shape::Map(map) => map.keys().zip(parts).map(|(key, part)| (part.name(key), part)).collect(),
            _ => return None,
        })
    }

    /// The key under which this value stands. It is written where the value's entry is.
    fn name(&self, key: &str) -> Traced {
        let from_entry = self.trail.iter().skip_while(|hop| hop.role != Role::Entry || hop.name != key);
        Traced { trail: from_entry.map(|hop| Hop { is_whole: false, ..hop.clone() }).collect(), ..Traced::text_of(key) }
    }

    pub fn values(&self) -> Option<Vec<Traced>> {
        let is_collection = matches!(self.shape, Shape::List(_) | Shape::Set(_) | Shape::Map(_));
        is_collection.then(|| self.children().map(|part| self.part(part)).collect())
    }

    pub fn has_unknown_key(&self) -> bool {
        matches!(&self.shape, Shape::Set(items) if items.iter().any(Traced::is_unknown))
    }

    /// Whether this `for_each` or `count` is known not to make the instance.
    pub fn lacks(&self, key: &Key) -> bool {
        match (&self.shape, key) {
            (Shape::Number(count), Key::Index(index)) => *count <= *index as f64,
            (Shape::Map(map), Key::Name(name)) => !map.contains_key(name),
            (Shape::Set(items), Key::Name(name)) => {
                items.iter().all(|item| item.text().is_some_and(|text| text != *name))
            }
            (Shape::Number(_) | Shape::Map(_) | Shape::Set(_), _) => true,
            _ => false,
        }
    }

    pub fn text(&self) -> Option<String> {
        match &self.shape {
            Shape::Text(text) => Some(text.to_string()),
            Shape::Number(number) => Some(number.to_string()),
            Shape::Bool(flag) => Some(flag.to_string()),
            _ => None,
        }
    }

    pub fn number(&self) -> Option<f64> {
        self.text()?.parse().ok().filter(|number: &f64| number.is_finite())
    }

    pub fn flag(&self) -> Option<bool> {
        self.text()?.parse().ok()
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.shape, Shape::Unknown)
    }

    pub fn is_missing(&self) -> bool {
        matches!(self.shape, Shape::Missing)
    }

    pub fn is_unset(&self) -> bool {
        matches!(self.shape, Shape::Missing | Shape::Null)
    }

    /// How much work it takes to copy the top of it.
    pub fn size(&self) -> usize {
        match &self.shape {
            Shape::Text(text) => text.len() / 16,
            Shape::List(items) | Shape::Set(items) => items.len(),
            Shape::Map(map) => map.len(),
            _ => 0,
        }
    }
}
