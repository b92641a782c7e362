//! Reads a value's trail: which of the user's lines supplies it, and what it is called there.

use super::file::FileOwner;
use super::fit::Fit;
use super::traced::{PlaceRole, TracePlace, Traced, TracedValue};
use crate::terraform::plan::{Change, Path, Step, Value};

impl Traced {
    /// The places that gave the value, without those that only bear on it.
    pub fn places(&self) -> impl Iterator<Item = &TracePlace> {
        self.trail.iter().filter(|place| {
            !matches!(place.role, PlaceRole::Overruled | PlaceRole::Outside | PlaceRole::Selector | PlaceRole::FileRead)
        })
    }

    /// The value whose trail starts at the user's own line. Where an installed module computes this
    /// value from just one of the user's, that one is behind it.
    pub fn supplier(&self) -> Option<&Traced> {
        if self.places().next().is_some_and(|place| place.file.owner == FileOwner::User) {
            return Some(self);
        }
        let mut suppliers = self.operands.iter().filter_map(Traced::supplier);
        let first = suppliers.next()?;
        suppliers
            .all(|other| other.places().zip(first.places()).next().is_some_and(|(a, b)| a.is_at(b)))
            .then_some(first)
    }

    /// The collection as the user lists it, where this one is only made from that.
    pub fn written_collection(&self) -> &Traced {
        let mut sources =
            self.operands.iter().filter(|operand| operand.is_collection() && operand.supplier().is_some());
        match (sources.next(), sources.next()) {
            (Some(only), None) => only.written_collection(),
            _ => self,
        }
    }

    /// This value or one that was merged into it, whichever is written as the entry `key`.
    pub fn written_under(&self, key: &str) -> Option<&Traced> {
        let is_entry = self
            .places()
            .next()
            .is_some_and(|place| place.is_whole && place.role == PlaceRole::Entry && &*place.name == key);
        is_entry.then_some(self).or_else(|| self.operands.iter().find_map(|operand| operand.written_under(key)))
    }

    /// The innermost line of the outermost module argument that the value came through.
    pub fn caller(&self) -> Option<&TracePlace> {
        match self.places().find(|place| place.role == PlaceRole::Argument) {
            Some(argument) => self.places().find(|place| argument.holds(place)),
            None => self.operands.iter().find_map(Traced::caller),
        }
    }

    /// `pools.web.disk`: the names around the first place. None for a resource's own argument.
    pub fn name_at_source(&self) -> Option<String> {
        let first = self.places().next()?;
        let mut around: Vec<&TracePlace> = self.places().take_while(|place| place.holds(first)).collect();
        around.dedup_by(|a, b| a.is_at(b));
        let outermost = around.last()?;
        if matches!(outermost.role, PlaceRole::Setting | PlaceRole::Block) {
            return None;
        }
        let step = |place: &&TracePlace| match place.role {
            PlaceRole::Element(index) => Some(Step::Index(index)),
            _ => Some(Step::Key(place.name.to_string())).filter(|_| !place.name.is_empty()),
        };
        let path = Path(around.iter().rev().map(step).collect::<Option<_>>()?);
        Some(if outermost.role == PlaceRole::Local { format!("local.{path}") } else { path.to_string() })
    }

    /// The name of what chose the value among others.
    pub fn selector(&self) -> Option<&str> {
        self.trail.iter().find(|place| place.role == PlaceRole::Selector).map(|place| &*place.name)
    }

    /// Whether any place that bears on the value meets `test`.
    pub fn rests_on(&self, test: &dyn Fn(&TracePlace) -> bool) -> bool {
        self.trail.iter().any(test) || self.operands.iter().chain(self.children()).any(|part| part.rests_on(test))
    }

    /// The value in these settings that makes `change`. None where the files do not show one, or show another.
    pub fn making(&self, change: &Change, planned: &Value) -> Option<Traced> {
        let mut way = self.along(&change.path, planned);
        let reached = way.pop().filter(|_| way.len() == change.path.0.len())?;
        if reached.fit(&change.after) == Fit::Differs {
            return None;
        }
        if reached.is_missing() {
            // What was taken out is written nowhere, but the collection that had it is.
            let holder = way.into_iter().skip(1).rfind(|holder| !holder.is_missing())?;
            return (change.after == Value::Null).then_some(holder);
        }
        let switch = way.iter().chain([&reached]).find_map(|value| value.switch().filter(|_| change.before.is_empty()));
        if let Some(switch) = switch {
            return Some(switch);
        }
        Some(reached.added_element(&change.before).unwrap_or(reached))
    }

    /// For a `dynamic` block that repeats over `condition ? [...] : []`, the variable or local in that condition.
    fn switch(&self) -> Option<Traced> {
        let [collection] = &*self.operands else { return None };
        let is_dynamic = matches!(self.shape, TracedValue::List(_))
            && collection.places().any(|place| place.role == PlaceRole::Setting && &*place.name == "for_each");
        let selector = collection.trail.iter().rfind(|place| is_dynamic && place.role == PlaceRole::Selector)?;
        Some(Traced::default().through(TracePlace { role: PlaceRole::Variable, ..selector.clone() }))
    }

    fn added_element(&self, before: &Value) -> Option<Traced> {
        let (TracedValue::List(items) | TracedValue::Set(items)) = &self.shape else { return None };
        let old: std::collections::HashSet<String> = before.parts().filter_map(Value::exposed_text).collect();
        let mut added = items.iter().filter(|item| item.text().is_none_or(|text| !old.contains(&text)));
        added.next().filter(|_| added.next().is_none()).map(|item| self.part(item))
    }
}
