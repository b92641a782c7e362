//! Whether the files are still those that the plan was made from.

use std::rc::Rc;

use crate::terraform::hcl::{File, Fit, PlaceRole, Traced, TracedValue};
use crate::terraform::plan::{Change, Path, Resource, Step, Value};

/// The file that no longer makes one of `changes`, or whose block differs from the plan's copy of it.
pub fn stale_file(
    resource: &Resource,
    settings: &Traced,
    changes: &[&Change],
    block_file: &Rc<File>,
) -> Option<Rc<File>> {
    let of_change = |change: &Change| {
        let value = settings.at(&change.path, &resource.after);
        // What poolguard computes may be wrong, so only a literal shows that the file has changed.
        let differs = value.is_literal() && differs(&value, change);
        overruled_in(&value)
            .or_else(|| differs.then(|| value.places().next().map_or(block_file.clone(), |place| place.file.clone())))
    };
    let copy: Option<Value> = resource.declared.expressions.as_ref().and_then(|json| serde_json::from_str(json).ok());
    let block_differs = || copy.as_ref().is_some_and(|copy| !is_copy_of(copy, settings));
    changes.iter().copied().find_map(of_change).or_else(|| block_differs().then(|| block_file.clone()))
}

pub fn differs(value: &Traced, change: &Change) -> bool {
    value.fit(&change.after) == Fit::Differs && !change.after.holds_sensitive()
}

fn overruled_in(value: &Traced) -> Option<Rc<File>> {
    let own = value.trail.iter().find(|place| place.role == PlaceRole::Overruled).map(|place| place.file.clone());
    own.or_else(|| value.operands.iter().find_map(overruled_in))
}

/// A plan's copy has each constant as it is written, before any provider has seen it.
fn is_copy_of(copy: &Value, written: &Traced) -> bool {
    let constant = copy.child(&Step::Key("constant_value".to_owned()));
    match (constant, copy, &written.shape) {
        (Some(constant), ..) => written.fit(constant) != Fit::Differs && (!written.is_missing() || constant.is_empty()),
        (None, Value::Map(_), _) if *copy.at(&Path::key("references")) != Value::Null => !written.is_missing(),
        (None, Value::Map(parts), TracedValue::Map(_)) => {
            parts.iter().all(|(name, part)| is_copy_of(part, &written.key(name)))
        }
        // The copy leaves dynamic blocks out.
        (None, Value::List(blocks), TracedValue::List(items)) if blocks.len() == items.len() => {
            blocks.iter().zip(items.iter()).all(|(block, item)| is_copy_of(block, item))
        }
        _ => true,
    }
}
