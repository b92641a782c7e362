//! The functions that configurations use to pass values on. Any other gives an unknown result.

use std::collections::{BTreeMap, HashSet};

use super::fit::Fit;
use super::traced::{Traced, TracedValue};
use crate::terraform::plan::Step;

/// No function builds more elements or bytes.
const LARGEST: usize = 200_000;

/// The functions whose result does not depend on the order of a set.
const ORDER_BLIND: &[&str] = &["try", "can", "coalesce", "contains", "lookup", "toset", "sensitive", "nonsensitive"];

pub fn call(name: &str, arguments: &[Traced]) -> Traced {
    if is_error(name, arguments) {
        return TracedValue::Missing.into();
    }
    if !ORDER_BLIND.contains(&name) && arguments.iter().any(Traced::has_unknown_order) {
        return Traced::default().computed_from(arguments);
    }
    passed_on(name, arguments).unwrap_or_else(|| {
        let built = collection(name, arguments).or_else(|| scalar(name, arguments).map(Traced::from));
        built.unwrap_or_default().computed_from(arguments)
    })
}

/// Whether Terraform fails on the call, so that `try` passes over it.
fn is_error(name: &str, arguments: &[Traced]) -> bool {
    let is_list = |value: &Traced| matches!(value.shape, TracedValue::List(_));
    match (name, arguments) {
        ("try" | "can", _) => false,
        _ if arguments.iter().any(Traced::is_missing) => true,
        ("one", [list]) => is_list(list) && list.size() > 1,
        ("lookup", [map, ..]) => map.is_unset(),
        ("zipmap", [keys, values]) => is_list(keys) && is_list(values) && keys.size() != values.size(),
        ("keys" | "values" | "merge", _) => arguments.iter().any(is_list),
        _ => false,
    }
}

/// A collection fails with any of its items.
fn fails(value: &Traced) -> bool {
    value.is_missing() || value.children().any(Traced::is_missing)
}

/// `collection[key]`
pub fn index(collection: &Traced, key: &Traced) -> Traced {
    match (&collection.shape, key.text()) {
        _ if collection.is_missing() || key.is_missing() => TracedValue::Missing.into(),
        (TracedValue::List(_), Some(key)) => {
            key.parse().map_or(TracedValue::Missing.into(), |at| collection.get(&Step::Index(at)))
        }
        (_, Some(key)) => collection.key(&key),
        (_, None) => Traced::default().computed_from(&[collection.clone(), key.clone()]),
    }
}

pub fn equality(left: &Traced, right: &Traced) -> Fit {
    match (&left.shape, &right.shape) {
        (TracedValue::Unknown, _) | (_, TracedValue::Unknown) => Fit::Open,
        (TracedValue::Null, TracedValue::Null) => Fit::Same,
        (TracedValue::Null, _) | (_, TracedValue::Null) => Fit::Differs,
        (a, b) if left.text().is_some() && std::mem::discriminant(a) == std::mem::discriminant(b) => {
            if left.text() == right.text() { Fit::Same } else { Fit::Differs }
        }
        // The rest depends on types, which are not worked out.
        _ => Fit::Open,
    }
}

pub fn to_set(list: &Traced) -> Option<Traced> {
    let texts: Option<BTreeMap<String, Traced>> =
        list.children().map(|item| Some((item.text()?, item.clone()))).collect();
    let items = texts.map_or_else(|| list.children().cloned().collect(), |texts| texts.into_values().collect());
    matches!(list.shape, TracedValue::List(_) | TracedValue::Set(_))
        .then(|| list.reshaped(TracedValue::Set(items).into()))
}

/// The functions whose result is one of their arguments, or a part of one.
fn passed_on(name: &str, arguments: &[Traced]) -> Option<Traced> {
    let first = |is_wanted: fn(&Traced) -> bool| {
        let found = arguments.iter().find(|argument| is_wanted(argument));
        found.cloned().or(Some(TracedValue::Missing.into())).filter(|found| !found.is_unknown())
    };
    match (name, arguments) {
        ("try", _) => first(|argument| !fails(argument)),
        ("coalesce", _) => first(|argument| !argument.is_unset() && argument.text().as_deref() != Some("")),
        ("coalescelist", _) => first(|argument| argument.is_unknown() || argument.size() > 0),
        ("lookup", [map, key, default @ ..]) => match (index(map, key), default) {
            (found, [default]) if found.is_missing() => Some(default.clone()),
            (found, _) => Some(found).filter(|found| !found.is_unknown()),
        },
        ("element", [list, at]) => Some(list.get(&Step::Index(whole_number(at)?.checked_rem(list.size())?))),
        ("one", [list]) => Some(list.values()?.pop().unwrap_or(TracedValue::Null.into())),
        ("sensitive" | "nonsensitive" | "tomap", [value]) => Some(value.clone()),
        ("tostring" | "tonumber" | "tobool" | "tolist" | "toset", [value]) if value.is_unset() => Some(value.clone()),
        ("tostring", [value]) => Some(value.reshaped(Traced::text_of(&value.text()?))),
        ("tonumber", [value]) => Some(value.reshaped(TracedValue::Number(value.number()?).into())),
        ("tobool", [value]) => Some(value.reshaped(TracedValue::Bool(value.flag()?).into())),
        ("tolist", [list]) if !list.is_unknown() => Some(list.reshaped(Traced::list(list.children().cloned()))),
        ("toset", [list]) => to_set(list),
        _ => None,
    }
}

/// The functions that arrange their arguments' parts anew.
fn collection(name: &str, arguments: &[Traced]) -> Option<Traced> {
    let lists = || arguments.iter().map(Traced::values).collect::<Option<Vec<_>>>();
    let keyed = |(key, value): (Traced, Traced)| Some((key.text()?, value));
    Some(match (name, arguments) {
        ("merge", _) => {
            let maps: Option<Vec<_>> = arguments.iter().filter(|map| !map.is_unset()).map(Traced::items).collect();
            Traced::map(maps?.into_iter().flatten().filter_map(keyed))
        }
        ("zipmap", [keys, values]) => {
            Traced::map(keys.values()?.into_iter().zip(values.values()?).map(keyed).collect::<Option<Vec<_>>>()?)
        }
        ("concat" | "values", _) => Traced::list(lists()?.into_iter().flatten()),
        ("keys", [map]) => Traced::list(map.items()?.into_iter().map(|(key, _)| key)),
        ("flatten", [list]) => Traced::list(flattened(list)?),
        ("compact", [list]) if !list.children().any(Traced::is_unknown) => {
            Traced::list(list.values()?.into_iter().filter(|item| item.text().is_some_and(|text| !text.is_empty())))
        }
        ("distinct", [list]) if list.children().all(|item| item.text().is_some()) => {
            let mut seen = HashSet::new();
            Traced::list(list.values()?.into_iter().filter(|item| seen.insert(item.text())))
        }
        ("sort", [list]) => {
            let mut items: Vec<_> =
                list.values()?.into_iter().map(|item| keyed((item.clone(), item))).collect::<Option<_>>()?;
            items.sort_by(|a, b| a.0.cmp(&b.0));
            Traced::list(items.into_iter().map(|(_, item)| item))
        }
        ("slice", [list, start, end]) => {
            Traced::list(list.values()?.get(whole_number(start)?..whole_number(end)?)?.iter().cloned())
        }
        ("setproduct", _) => Traced::list(product(&lists()?)?.into_iter().map(Traced::list)),
        ("range", [end]) => {
            Traced::list((0..whole_number(end)?).map(|number| TracedValue::Number(number as f64).into()))
        }
        ("split", [separator, text]) => {
            let separator = separator.text().filter(|separator| !separator.is_empty())?;
            Traced::list(text.text()?.split(&separator).map(Traced::text_of))
        }
        _ => return None,
    })
}

fn scalar(name: &str, arguments: &[Traced]) -> Option<TracedValue> {
    let text = |text: String| TracedValue::Text(text.into());
    let numbers = || arguments.iter().map(Traced::number).collect::<Option<Vec<f64>>>();
    let texts = |list: &Traced| list.values()?.iter().map(Traced::text).collect::<Option<Vec<String>>>();
    let fits = |copies: usize, piece: &str| copies.saturating_mul(piece.len()) <= LARGEST;
    Some(match (name, arguments) {
        ("can", [value]) if !value.is_unknown() => TracedValue::Bool(!fails(value)),
        ("length", [value]) => {
            let letters = || ascii(value).map(|text| text.len());
            TracedValue::Number(value.values().map(|values| values.len()).or_else(letters)? as f64)
        }
        ("contains", [list, value]) => {
            let best = list.values()?.iter().map(|item| equality(item, value)).max().unwrap_or(Fit::Differs);
            (best != Fit::Open).then_some(TracedValue::Bool(best == Fit::Same))?
        }
        ("startswith", [whole, start]) => TracedValue::Bool(whole.text()?.starts_with(&start.text()?)),
        ("min", _) => TracedValue::Number(numbers()?.into_iter().reduce(f64::min)?),
        ("max", _) => TracedValue::Number(numbers()?.into_iter().reduce(f64::max)?),
        ("join", [separator, list]) => {
            text(texts(list)?.join(&separator.text().filter(|text| fits(list.size(), text))?))
        }
        ("lower", [value]) => text(ascii(value)?.to_lowercase()),
        ("upper", [value]) => text(ascii(value)?.to_uppercase()),
        ("trimspace", [value]) => text(value.text()?.trim().to_owned()),
        ("substr", [value, start, length]) => {
            text(ascii(value)?.chars().skip(whole_number(start)?).take(whole_number(length)?).collect())
        }
        ("replace", [value, from, to]) => {
            // Slashes make it a regular expression.
            let from = from.text().filter(|from| from.len() < 2 || !from.starts_with('/'))?;
            let value = value.text()?;
            text(value.replace(&from, &to.text().filter(|to| fits(value.len(), to))?))
        }
        ("format", [pattern, values @ ..]) => text(formatted(&pattern.text()?, values)?),
        _ => return None,
    })
}

/// Terraform counts and converts other letters by rules of its own.
fn ascii(value: &Traced) -> Option<String> {
    value.text().filter(|text| text.is_ascii())
}

fn whole_number(value: &Traced) -> Option<usize> {
    value.text()?.parse().ok().filter(|number| *number <= LARGEST)
}

fn flattened(list: &Traced) -> Option<Vec<Traced>> {
    let mut items = Vec::new();
    for item in list.values()? {
        match item.shape {
            _ if item.has_unknown_order() => return None,
            TracedValue::List(_) | TracedValue::Set(_) => items.extend(flattened(&item)?),
            TracedValue::Unknown => return None,
            _ => items.push(item),
        }
    }
    Some(items).filter(|items| items.len() <= LARGEST)
}

fn product(lists: &[Vec<Traced>]) -> Option<Vec<Vec<Traced>>> {
    let mut rows = vec![Vec::new()];
    for list in lists {
        if rows.len().saturating_mul(list.len()).saturating_mul(lists.len()) > LARGEST {
            return None;
        }
        let extended = |row: &Vec<Traced>, item: &Traced| row.iter().chain([item]).cloned().collect();
        rows = rows.iter().flat_map(|row| list.iter().map(move |item| extended(row, item))).collect();
    }
    Some(rows)
}

/// Only the plain verbs `%s`, `%d` and `%v`.
fn formatted(pattern: &str, values: &[Traced]) -> Option<String> {
    let mut pieces = pattern.split('%');
    let (mut text, mut values) = (pieces.next()?.to_owned(), values.iter());
    for piece in pieces {
        let value = values.next()?;
        let shown = match (piece.get(..1)?, &value.shape) {
            ("s", _) | ("v", TracedValue::Text(_)) => value.text()?,
            ("d" | "v", _) => whole_number(value)?.to_string(),
            _ => return None,
        };
        text += &(shown + &piece[1..]);
    }
    Some(text)
}
