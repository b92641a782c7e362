//! Adds `moved` blocks to the root module, in the file that declares the new address.

use std::rc::Rc;

use hcl_edit::Span as _;

use super::edit::Edit;
use super::verifier::PatchVerifier;
use super::{Patch, PatchError, address_of};
use crate::terraform::hcl::Traced;
use crate::terraform::plan::{Instance, ModuleAddress, Reference, Resource};
use crate::terraform::references::Move;

pub fn patch(
    verifier: &PatchVerifier<'_>,
    old: &Resource,
    new: &Resource,
    moves: &[Move],
) -> Result<Rc<Patch>, PatchError> {
    let (from, to) = (address_of(old)?, address_of(new)?);
    let root = verifier.evaluation.module_instance(&[]).ok_or(PatchError::NoSource)?;
    let file = verifier.root_file_of(&root.module, &to)?;
    if verifier.evaluation.declares(&from) == Some(true) || verifier.evaluation.declares(&to) == Some(false) {
        return Err(PatchError::Stale(file.path().to_owned()));
    }
    for depth in 0..=to.modules.len() {
        refuse_clash(verifier, &to.modules[..depth], moves)?;
    }
    // Each block is an edit of its own, since two findings may share some of theirs.
    let block =
        |own: &Move| Edit::insert_lines(file, file.text().len(), &[&[String::new()], own.block().as_slice()].concat());
    verifier.finish(moves.iter().map(block).collect::<Vec<_>>().into(), new, &Traced::default())
}

/// Terraform refuses two blocks from one address, or to one, also where a module on the way has the other.
fn refuse_clash(verifier: &PatchVerifier<'_>, module: &[Instance], moves: &[Move]) -> Result<(), PatchError> {
    let Some(instance) = verifier.evaluation.module_instance(module) else { return Ok(()) };
    let prefix = if module.is_empty() { String::new() } else { format!("{}.", ModuleAddress(module)) };
    for present in instance.module.all(&["moved"]) {
        let has = |side: &str, address: &str| {
            let range = present.item().body.get_attribute(side).and_then(|side| side.value.span());
            let both = range.zip(address.strip_prefix(&prefix));
            both.is_some_and(|(range, own)| Reference::parse(&present.file.text()[range]) == Reference::parse(own))
        };
        if moves.iter().any(|own| has("from", &own.from)) {
            return Err(PatchError::Stale(present.file.path().to_owned()));
        }
        if moves.iter().any(|own| has("to", &own.to)) {
            return Err(PatchError::MoveTaken);
        }
    }
    Ok(())
}
