//! Holds what the files say against what the plan says.

use super::traced::{Traced, TracedValue};
use crate::terraform::plan::{Path, Step, Value};

/// Longer lists are compared in their order only.
const MOST_UNORDERED: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Differs,
    /// Something is unknown, or is left to the provider.
    Open,
    Same,
}

impl Traced {
    pub fn fit(&self, value: &Value) -> Fit {
        let verdict = |is_same| if is_same { Fit::Same } else { Fit::Differs };
        match (&self.shape, value.exposed()) {
            (TracedValue::Unknown, _) | (_, Value::Unknown) => Fit::Open,
            (TracedValue::Null | TracedValue::Missing, _) if value.is_empty() => Fit::Same,
            (TracedValue::Null | TracedValue::Missing, _) => Fit::Open,
            (TracedValue::Map(map), Value::Map(_) | Value::Null) => {
                let own = map.iter().map(|(key, part)| part.fit(value.at(&Path::key(key))));
                let has_more = matches!(value.exposed(), Value::Map(all)
                    if all.iter().any(|(key, part)| !part.is_empty() && !map.contains_key(key)));
                own.chain(has_more.then_some(Fit::Open)).min().unwrap_or(Fit::Same)
            }
            // A plan has a block that cannot repeat as an object.
            (TracedValue::List(items), Value::Map(_)) if items.len() == 1 => items[0].fit(value),
            (TracedValue::List(items) | TracedValue::Set(items), Value::List(_) | Value::Null) => fit_all(items, value),
            (_, Value::Null) => verdict(matches!(self.text().as_deref(), Some("" | "0" | "false"))),
            (TracedValue::Text(written), Value::String(planned)) if is_spelt_out(written, planned) => Fit::Open,
            _ => verdict(self.text().is_some() && self.text() == value.exposed_text()),
        }
    }

    /// How many of its values differ from the plan's.
    pub fn differences(&self, value: &Value) -> usize {
        match (&self.shape, value.exposed()) {
            (TracedValue::Map(map), Value::Map(_)) => {
                map.iter().map(|(key, part)| part.differences(value.at(&Path::key(key)))).sum()
            }
            (TracedValue::List(items), Value::List(planned)) if items.len() == 1 && planned.len() == 1 => {
                items[0].differences(&planned[0])
            }
            _ => usize::from(self.fit(value) == Fit::Differs),
        }
    }

    /// Whether two evaluations gave the same, down to what their unknown parts come from.
    pub fn is_like(&self, other: &Traced) -> bool {
        let all = |a: &[Traced], b: &[Traced]| a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is_like(b));
        match (&self.shape, &other.shape) {
            (TracedValue::Unknown, TracedValue::Unknown) => all(&self.operands, &other.operands),
            (TracedValue::List(a), TracedValue::List(b)) | (TracedValue::Set(a), TracedValue::Set(b)) => all(a, b),
            (TracedValue::Map(a), TracedValue::Map(b)) => {
                a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| a.is_like(b))
            }
            _ if self.is_unset() => other.is_unset(),
            _ => self.text().is_some() && self.text() == other.text(),
        }
    }

    /// Like [`Traced::is_like`], but whatever is at the end of `steps`.
    pub fn is_like_but_for(&self, other: &Traced, steps: &[Step]) -> bool {
        let Some((step, rest)) = steps.split_first() else { return true };
        let alike =
            |is_on_way: bool, a: &Traced, b: &Traced| if is_on_way { a.is_like_but_for(b, rest) } else { a.is_like(b) };
        match (&self.shape, &other.shape) {
            (TracedValue::Map(a), TracedValue::Map(b)) if a.keys().eq(b.keys()) => {
                a.iter().zip(b.values()).all(|((key, a), b)| alike(step.key() == Some(key), a, b))
            }
            (TracedValue::List(a), TracedValue::List(b)) if a.len() == b.len() => {
                a.iter().zip(b.iter()).enumerate().all(|(index, (a, b))| alike(*step == Step::Index(index), a, b))
            }
            _ => self.is_like(other),
        }
    }

    /// The values on the way to `path`, itself first, as far as the way is certain. `planned` is the
    /// plan's value of the whole, which tells apart the blocks whose order a plan does not keep.
    pub fn along(&self, path: &Path, planned: &Value) -> Vec<Traced> {
        let (mut way, mut planned) = (vec![self.clone()], planned);
        for step in &path.0 {
            let (here, value) = (&way[way.len() - 1], planned.child(step).unwrap_or(&Value::Null));
            let next = match (&here.shape, step) {
                (TracedValue::List(_) | TracedValue::Set(_), Step::Index(index)) => here.element(*index, value),
                (TracedValue::List(only), _) if only.len() == 1 => Some(here.part(&only[0]).get(step)),
                _ => Some(here.get(step)),
            };
            let Some(next) = next else { break };
            way.push(next);
            planned = value;
        }
        way
    }

    /// The value at `path`. Unknown where the way is not certain.
    pub fn at(&self, path: &Path, planned: &Value) -> Traced {
        self.along(path, planned).into_iter().nth(path.0.len()).unwrap_or_default()
    }

    fn element(&self, index: usize, planned: &Value) -> Option<Traced> {
        let all: Vec<&Traced> = self.children().collect();
        let fitting: Vec<usize> = match all.len() {
            _ if *planned == Value::Null => return (index >= all.len()).then(|| TracedValue::Missing.into()),
            0 => return Some(TracedValue::Missing.into()),
            1 => vec![0],
            count => (0..count).filter(|position| all[*position].fit(planned) > Fit::Differs).collect(),
        };
        match fitting.as_slice() {
            [only] => Some(self.part(all[*only])),
            several => several.contains(&index).then(|| self.part(all[index])),
        }
    }
}

/// A provider may change the case of a value, or plan a short name as the path that ends in it.
fn is_spelt_out(written: &str, planned: &str) -> bool {
    let is_its_end = planned.strip_suffix(written).is_some_and(|start| start.ends_with('/')) && !written.is_empty();
    written != planned && (is_its_end || written.eq_ignore_ascii_case(planned))
}

fn fit_all(items: &[Traced], value: &Value) -> Fit {
    let planned: Vec<&Value> = value.parts().collect();
    if items.len() != planned.len() {
        return if items.is_empty() { Fit::Open } else { Fit::Differs };
    }
    let best = |(position, item): (usize, &Traced)| match item.fit(planned[position]) {
        Fit::Differs if items.len() <= MOST_UNORDERED => {
            planned.iter().map(|other| item.fit(other)).max().unwrap_or(Fit::Differs)
        }
        fit => fit,
    };
    items.iter().enumerate().map(best).min().unwrap_or(Fit::Same)
}
