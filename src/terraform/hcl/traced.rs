//! A value that remembers where it was written, and each place that passed it on.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use hcl_edit::Span as _;
use hcl_edit::expr::Expression;
use hcl_edit::structure::Attribute;

use super::file::File;
use crate::terraform::plan::{Key, Step, Value};

/// Values may share parts, so a small file can describe a huge one. Past these it is unknown.
const MOST_PARTS: usize = 4_000_000;
const DEEPEST: usize = 200;
const LONGEST_TRAIL: usize = 48;

#[derive(Clone, Default)]
pub enum TracedValue {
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
    pub shape: TracedValue,
    /// From where it is written to where it is used.
    pub trail: Rc<[TracePlace]>,
    /// What it was computed from.
    pub operands: Rc<[Traced]>,
    parts: usize,
    depth: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PlaceRole {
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
    /// `terraform.workspace`, or a root variable whose value only the plan has. Another run may give another.
    Outside,
    /// The variable or local that chose the value among others.
    Selector,
    /// A call that reads the file whose path is the place's name.
    FileRead,
}

/// One place on a value's way.
#[derive(Clone)]
pub struct TracePlace {
    pub file: Rc<File>,
    /// From its name to the end of its value.
    pub range: Range<usize>,
    pub name: Rc<str>,
    /// None for a block.
    pub value: Option<WrittenValue>,
    pub role: PlaceRole,
    /// False where the place holds a collection, of which the value is one part.
    pub is_whole: bool,
}

/// Where an expression stands, and what a patch has to know of it. It does not borrow the file's syntax tree, so
/// that the tree can be freed.
#[derive(Clone)]
pub struct WrittenValue {
    pub range: Range<usize>,
    pub form: WrittenForm,
}

#[derive(Clone, Copy, PartialEq)]
pub enum WrittenForm {
    Quoted,
    ObjectOrCall,
    List { end_of_last: Option<usize> },
    Other,
}

impl WrittenValue {
    pub fn of(expression: &Expression) -> Option<WrittenValue> {
        let form = match expression {
            Expression::String(_) | Expression::StringTemplate(_) => WrittenForm::Quoted,
            Expression::Object(_) | Expression::FuncCall(_) => WrittenForm::ObjectOrCall,
            Expression::Array(list) => {
                let last = list.len().checked_sub(1).and_then(|last| list.get(last)?.span());
                WrittenForm::List { end_of_last: last.map(|last| last.end) }
            }
            _ => WrittenForm::Other,
        };
        Some(WrittenValue { range: expression.span()?, form })
    }
}

impl TracePlace {
    pub fn of(file: &Rc<File>, attribute: &Attribute, role: PlaceRole) -> TracePlace {
        let range = attribute.key.span().unwrap_or_default().start..attribute.value.span().unwrap_or_default().end;
        TracePlace::new(file, range, &attribute.key, Some(&attribute.value), role)
    }

    pub fn new(
        file: &Rc<File>,
        range: Range<usize>,
        name: &str,
        value: Option<&Expression>,
        role: PlaceRole,
    ) -> TracePlace {
        TracePlace {
            file: file.clone(),
            range,
            name: name.into(),
            value: value.and_then(WrittenValue::of),
            role,
            is_whole: true,
        }
    }

    /// Its value, parsed again. The brackets let it span lines. None also for a block.
    pub fn expression(&self) -> Option<Expression> {
        let text = &self.file.text()[self.value.as_ref()?.range.clone()];
        hcl_edit::parser::parse_expr(&format!("({text}\n)")).ok()
    }

    pub fn holds(&self, other: &TracePlace) -> bool {
        other.is_within(&self.file, &self.range)
    }

    pub fn is_within(&self, file: &File, range: &Range<usize>) -> bool {
        std::ptr::eq(&*self.file, file) && range.start <= self.range.start && self.range.end <= range.end
    }

    pub fn is_at(&self, other: &TracePlace) -> bool {
        self.holds(other) && other.holds(self)
    }
}

impl From<TracedValue> for Traced {
    fn from(shape: TracedValue) -> Traced {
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
            Value::Null => TracedValue::Null,
            Value::Bool(flag) => TracedValue::Bool(*flag),
            Value::Number(number) => number.as_f64().map_or(TracedValue::Unknown, TracedValue::Number),
            Value::String(text) => TracedValue::Text(text.as_str().into()),
            Value::List(items) => TracedValue::List(items.iter().map(Traced::from).collect()),
            Value::Map(map) => return Traced::map(map.iter().map(|(key, item)| (key.clone(), item.into()))),
            Value::Unknown | Value::Sensitive(_) => TracedValue::Unknown,
        })
    }
}

impl Traced {
    pub fn text_of(text: &str) -> Traced {
        TracedValue::Text(text.into()).into()
    }

    pub fn list(items: impl IntoIterator<Item = Traced>) -> Traced {
        TracedValue::List(items.into_iter().collect()).into()
    }

    pub fn map(entries: impl IntoIterator<Item = (String, Traced)>) -> Traced {
        TracedValue::Map(Rc::new(entries.into_iter().collect())).into()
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

    pub fn through(self, place: TracePlace) -> Traced {
        Traced { trail: self.trail.iter().cloned().chain([place]).take(LONGEST_TRAIL).collect(), ..self }
    }

    /// `part`, as it is taken out of this collection.
    pub fn part(&self, part: &Traced) -> Traced {
        let around = self.trail.iter().map(|place| TracePlace { is_whole: false, ..place.clone() });
        let trail = part.trail.iter().cloned().chain(around).take(LONGEST_TRAIL).collect();
        let is_bare = part.trail.is_empty() && part.operands.is_empty();
        Traced { trail, ..if is_bare { part.clone().computed_from(&self.operands) } else { part.clone() } }
    }

    pub fn children(&self) -> impl Iterator<Item = &Traced> {
        let (list, map) = match &self.shape {
            TracedValue::List(items) | TracedValue::Set(items) => (Some(items), None),
            TracedValue::Map(map) => (None, Some(map)),
            _ => (None, None),
        };
        list.into_iter().flat_map(|items| items.iter()).chain(map.into_iter().flat_map(|map| map.values()))
    }

    pub fn get(&self, step: &Step) -> Traced {
        let found = match (&self.shape, step) {
            (TracedValue::Unknown, _) => return self.part(&Traced::default()),
            (TracedValue::List(items), Step::Index(index)) => items.get(*index),
            (TracedValue::Map(map), Step::Index(index)) => map.get(&index.to_string()),
            (TracedValue::Map(map), Step::Key(key) | Step::HiddenKey(key)) => map.get(key),
            _ => None,
        };
        found.map_or(TracedValue::Missing.into(), |part| self.part(part))
    }

    pub fn key(&self, key: &str) -> Traced {
        self.get(&Step::Key(key.to_owned()))
    }

    /// The keys and values, as `for` sees them. None if it is no known collection.
    pub fn items(&self) -> Option<Vec<(Traced, Traced)>> {
        let parts = self.children().map(|part| self.part(part));
        Some(match &self.shape {
            TracedValue::List(_) => {
                parts.enumerate().map(|(index, part)| (TracedValue::Number(index as f64).into(), part)).collect()
            }
            TracedValue::Set(_) => parts.map(|part| (part.clone(), part)).collect(),
            TracedValue::Map(map) => map.keys().zip(parts).map(|(key, part)| (part.name(key), part)).collect(),
            _ => return None,
        })
    }

    /// The key under which this value stands. It is written where the value's entry is.
    fn name(&self, key: &str) -> Traced {
        let from_entry = self.trail.iter().skip_while(|place| place.role != PlaceRole::Entry || &*place.name != key);
        Traced {
            trail: from_entry.map(|place| TracePlace { is_whole: false, ..place.clone() }).collect(),
            ..Traced::text_of(key)
        }
    }

    pub fn values(&self) -> Option<Vec<Traced>> {
        self.is_collection().then(|| self.children().map(|part| self.part(part)).collect())
    }

    pub fn is_collection(&self) -> bool {
        matches!(self.shape, TracedValue::List(_) | TracedValue::Set(_) | TracedValue::Map(_))
    }

    /// Terraform orders a set by its values, and that order is known here only for strings.
    pub fn has_unknown_order(&self) -> bool {
        let is_text = |item: &Traced| matches!(item.shape, TracedValue::Text(_));
        matches!(&self.shape, TracedValue::Set(items) if items.len() > 1 && !items.iter().all(is_text))
    }

    /// Whether it is spelt out as it is, and was at most handed on.
    pub fn is_literal(&self) -> bool {
        self.operands.is_empty() && self.children().all(Traced::is_literal)
    }

    pub fn has_unknown_key(&self) -> bool {
        matches!(&self.shape, TracedValue::Set(items) if items.iter().any(Traced::is_unknown))
    }

    /// Whether this `for_each` or `count` is known not to make the instance.
    pub fn lacks(&self, key: &Key) -> bool {
        match (&self.shape, key) {
            (TracedValue::Number(count), Key::Index(index)) => *count <= *index as f64,
            (TracedValue::Map(map), Key::Name(name)) => !map.contains_key(name),
            (TracedValue::Set(items), Key::Name(name)) => {
                items.iter().all(|item| item.text().is_some_and(|text| text != *name))
            }
            (TracedValue::Number(_) | TracedValue::Map(_) | TracedValue::Set(_), _) => true,
            _ => false,
        }
    }

    pub fn text(&self) -> Option<String> {
        match &self.shape {
            TracedValue::Text(text) => Some(text.to_string()),
            TracedValue::Number(number) => Some(number.to_string()),
            TracedValue::Bool(flag) => Some(flag.to_string()),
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
        matches!(self.shape, TracedValue::Unknown)
    }

    pub fn is_missing(&self) -> bool {
        matches!(self.shape, TracedValue::Missing)
    }

    pub fn is_unset(&self) -> bool {
        matches!(self.shape, TracedValue::Missing | TracedValue::Null)
    }

    /// How much work it takes to copy the top of it.
    pub fn size(&self) -> usize {
        match &self.shape {
            TracedValue::Text(text) => text.len() / 16,
            TracedValue::List(items) | TracedValue::Set(items) => items.len(),
            TracedValue::Map(map) => map.len(),
            _ => 0,
        }
    }
}
