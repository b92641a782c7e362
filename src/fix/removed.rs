//! Adds a `removed` block to the root module, so that Terraform forgets a resource and leaves it running.

use std::rc::Rc;

use hcl_edit::Span as _;

use super::edit::Edit;
use super::verifier::PatchVerifier;
use super::{Patch, PatchError, address_of};
use crate::terraform::hcl::Traced;
use crate::terraform::plan::{Address, Resource};

/// It takes no instance key, so it is for every instance of the block.
pub fn block(address: &Address) -> Vec<String> {
    let from = format!("  from = {}", address.block());
    ["removed {", &from, "", "  lifecycle {", "    destroy = false", "  }", "}"].map(str::to_owned).to_vec()
}

pub fn patch(verifier: &PatchVerifier<'_>, resource: &Resource, beside: &Resource) -> Result<Rc<Patch>, PatchError> {
    let (gone, neighbour) = (address_of(resource)?, address_of(beside)?);
    let root = verifier.evaluation.module_instance(&[]).ok_or(PatchError::NoSource)?;
    let file = verifier.root_file_of(&root.module, &neighbour)?;
    if verifier.evaluation.declares(&gone) == Some(true) {
        return Err(PatchError::Stale(file.path().to_owned()));
    }
    for present in root.module.all(&["removed"]) {
        let from = present.item().body.get_attribute("from").and_then(|from| from.value.span());
        if from
            .is_some_and(|from| format!("{}.", gone.block()).starts_with(&format!("{}.", &present.file.text()[from])))
        {
            return Err(PatchError::RemovalWritten);
        }
    }
    let edit = Edit::insert_lines(file, file.text().len(), &[vec![String::new()], block(&gone)].concat());
    verifier.finish(vec![edit].into(), beside, &Traced::default())
}
