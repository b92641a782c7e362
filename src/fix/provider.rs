//! What a new resource of the root needs, so that it gets the same provider as a pool.

use hcl_edit::Span as _;
use hcl_edit::expr::{Expression, ObjectKey};

use super::edit::Edit;
use super::verifier::PatchVerifier;
use super::{PatchError, lifecycle};
use crate::terraform::hcl::File;
use crate::terraform::plan::{Address, Resource};
use crate::util::text::quoted;

pub struct RootProvider {
    /// The value of its `provider` argument, if it needs one.
    pub reference: Option<String>,
    /// The root's entry in `required_providers`, if it lacks one.
    pub requirement: Option<Edit>,
}

/// A new `terraform` block gets a file beside `file`.
pub fn in_root(
    verifier: &PatchVerifier<'_>,
    resource: &Resource,
    address: &Address,
    file: &File,
) -> Result<RootProvider, PatchError> {
    let name = resource.kind.split('_').next().unwrap_or_default();
    let reference = reference(verifier, address, name).ok_or(PatchError::NoCopy)?;
    let is_needed = !address.modules.is_empty() && reference.is_none();
    let requirement = if is_needed { requirement(verifier, name, &resource.provider, file)? } else { None };
    Ok(RootProvider { reference, requirement })
}

/// Follows the pool's provider outward through each module call. None if it is configured inside a module.
fn reference(verifier: &PatchVerifier<'_>, address: &Address, default: &str) -> Option<Option<String>> {
    let block = verifier.evaluation.block(address)?;
    let spelt = |file: &File, value: &Expression| Some(file.text()[value.span()?].to_owned());
    let mut name = match block.item().body.get_attribute("provider") {
        Some(own) => spelt(&block.file, &own.value)?,
        None => default.to_owned(),
    };
    for (depth, call) in address.modules.iter().enumerate().rev() {
        let inner = verifier.evaluation.module_instance(&address.modules[..=depth])?;
        inner.module.all(&["provider", name.split('.').next()?]).is_empty().then_some(())?;
        let caller = verifier.evaluation.module_instance(&address.modules[..depth])?;
        let Some(passed) = caller.module.attribute(&["module", &call.name], "providers") else { continue };
        let is_it = |key: &ObjectKey| key.span().is_some_and(|span| passed.file().text()[span] == name);
        if let Some((_, outer)) = passed.item().value.as_object()?.iter().find(|(key, _)| is_it(key)) {
            name = spelt(passed.file(), outer.expr())?;
        }
    }
    // With an index, it is one of several that OpenTofu picks for each instance.
    (!name.contains('[')).then(|| Some(name).filter(|name| name != default))
}

/// Without an entry, Terraform would look for the provider among HashiCorp's own.
fn requirement(
    verifier: &PatchVerifier<'_>,
    name: &str,
    source: &str,
    file: &File,
) -> Result<Option<Edit>, PatchError> {
    let source =
        source.split_once('/').filter(|(host, _)| host.starts_with("registry.")).map_or(source, |(_, short)| short);
    let root = verifier.evaluation.module_instance(&[]).ok_or(PatchError::NoSource)?;
    let mut lists =
        root.module.all(&["terraform"]).iter().flat_map(|settings| {
            settings.item().body.get_blocks("required_providers").map(move |list| (settings, list))
        });
    let entry = [format!("{name} = {{"), format!("  source = {}", quoted(source)), "}".to_owned()];
    match lists.next() {
        _ if source.starts_with("hashicorp/") || source.contains("/builtin/") || !source.contains('/') => Ok(None),
        Some((_, list)) if list.body.has_attribute(name) => Ok(None),
        Some((settings, list)) => {
            verifier.writable_for_this_root(&settings.file)?;
            let step = lifecycle::indent_step(&settings.file, settings.item());
            lifecycle::append(&settings.file, list, step, &entry).map(Some).ok_or(PatchError::NoSource)
        }
        // A module may have only one such list.
        None if let Some(json) = verifier.evaluation.json_file_with("required_providers") => {
            Err(PatchError::Unwritable(json))
        }
        None => {
            let opening = ["terraform {", "  required_providers {"].map(str::to_owned);
            let lines =
                [&opening[..], &entry.map(|line| format!("    {line}")), &["  }", "}"].map(str::to_owned)].concat();
            Edit::new_file(file, "spare_provider.tf", &lines).map(Some).ok_or(PatchError::NoName)
        }
    }
}
