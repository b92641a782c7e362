//! Writes a change's old value into the block or entry that is copied, in the place of whatever gives the new one.

use super::PatchError;
use super::copy_target::CopyTarget;
use super::edit::Edit;
use crate::terraform::hcl::{Fit, PlaceRole, TracePlace, Traced, TracedValue};
use crate::terraform::plan::{Change, Resource, Value};
use crate::util::text;

pub fn edits(
    target: &CopyTarget,
    resource: &Resource,
    settings: &Traced,
    change: &Change,
) -> Result<Vec<Edit>, PatchError> {
    if change.before.holds_sensitive() {
        return Err(PatchError::Secret);
    }
    let way = settings.along(&change.path, &resource.after);
    let mut outward = way.iter().enumerate().skip(1).rev().filter(|(_, value)| !value.is_missing());
    let pinned = outward.find_map(|(steps, value)| pin(target, value, resource.before.at(&change.path.prefix(steps))));
    pinned.ok_or_else(|| PatchError::NotWritten(change.path.clone()))
}

fn pin(target: &CopyTarget, value: &Traced, old: &Value) -> Option<Vec<Edit>> {
    let own_place = |value: &Traced| -> Option<TracePlace> {
        value.places().find(|place| place.is_whole && target.holds(place)).cloned()
    };
    if *old == Value::Null {
        // A dynamic block is there because its element is.
        let place = own_place(value)
            .or_else(|| value.operands.first().and_then(own_place).filter(|place| place.role != PlaceRole::Setting))?;
        return Some(vec![Edit::remove(&place.file, place.range)]);
    }
    let is_plain = !old.holds_sensitive() && old.parts().all(|part| part.exposed_text().is_some());
    match (own_place(value).filter(|_| is_plain), &value.shape, old) {
        (Some(place), ..) => {
            let text = text::without_templates(&old.to_string());
            Some(vec![Edit::replace(&place.file, place.value?.range, text)])
        }
        // A module may put the user's one value into a list.
        (None, TracedValue::List(items), Value::List(olds)) if is_plain && items.len() == olds.len() => {
            let differing = items.iter().zip(olds).filter(|(item, old)| item.fit(old) != Fit::Same);
            let edits: Option<Vec<Vec<Edit>>> = differing.map(|(item, old)| pin(target, item, old)).collect();
            Some(edits?.concat())
        }
        _ => None,
    }
}
