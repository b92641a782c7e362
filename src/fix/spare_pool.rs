//! Where no block can be copied: a spare pool in a new file of the root, as a plain resource with the planned values.

use std::rc::Rc;

use super::edit::Edit;
use super::lifecycle::Lifecycle;
use super::planned_block::{PlannedBlock, aligned, block_lines};
use super::verifier::{Draft, PatchVerifier};
use super::{Patch, PatchError, SecondPool, Spare, address_of, provider};
use crate::terraform::plan::{Address, Change, Key, Path, Resource, Value};

const SUFFIX: &str = "spare";

/// `obstacle` is why there is no copy. It stands unless a spare pool can be written, or is written already.
pub fn patch(
    verifier: &PatchVerifier<'_>,
    pool: &SecondPool<'_>,
    obstacle: PatchError,
) -> Result<Rc<Patch>, PatchError> {
    if matches!(obstacle, PatchError::Stale(_) | PatchError::NoSource | PatchError::TooMuch) {
        return Err(obstacle);
    }
    let made = draft(verifier, pool, obstacle.clone())
        .and_then(|draft| verifier.finish(draft, pool.resource, &Default::default()));
    made.map_err(
        |error| if matches!(error, PatchError::SpareWritten(_) | PatchError::TooMuch) { error } else { obstacle },
    )
}

fn draft(verifier: &PatchVerifier<'_>, pool: &SecondPool<'_>, obstacle: PatchError) -> Result<Draft, PatchError> {
    let (evaluation, resource) = (verifier.evaluation, pool.resource);
    let (address, settings) = (address_of(resource)?, verifier.settings(resource, [])?);
    let root = evaluation.module_instance(&[]).ok_or(PatchError::NoSource)?;
    let file = verifier.root_file_of(&root.module, &address)?;
    let label = label(&address);
    let spare = Spare { address: format!("{}.{label}", resource.kind), obstacle };
    if !root.module.all(&["resource", &resource.kind, &label]).is_empty() {
        return Err(PatchError::SpareWritten(spare.address));
    }

    verifier.allows_spare().then_some(()).ok_or(PatchError::TooMuch)?;
    let lifecycle = Lifecycle::of(evaluation, &address)?;
    // No plan shows what a provisioner does to the nodes.
    if lifecycle.block.item().body.has_blocks("provisioner") {
        return Err(PatchError::Secret);
    }
    let name = name(verifier, pool)?;
    let renamed = name.iter().map(|(path, name)| (path.clone(), Value::String(name.clone())));
    let resized = pool.needed_count().map(|(path, count)| (path.clone(), Value::Number(count.into())));
    let unnamed = pool.generated_name.iter().map(|path| (path.clone(), Value::Null));
    let overrides = renamed.chain(resized).chain(unnamed).collect();
    let block = PlannedBlock { evaluation, resource, settings, overrides, following: &pool.following };
    let provider = provider::in_root(verifier, resource, &address, file)?;
    let meta = [("count", stage_count(verifier, pool)?), ("provider", provider.reference)];
    let meta = aligned(meta.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect());
    let ignored = pool.count.iter().filter(|(path, _)| lifecycle.ignores(path));
    let ignored = ignored.flat_map(|(path, _)| {
        ["lifecycle {".to_owned(), format!("  ignore_changes = [{}]", path.hcl()), "}".to_owned()]
    });

    let mut parts = vec![meta, block.lines(lifecycle.block.item())?, ignored.collect()];
    parts.retain(|part| !part.is_empty());
    let lines = block_lines(&format!("resource \"{}\" \"{label}\"", resource.kind), parts.join(&String::new()));
    let own_file = Edit::new_file(file, &format!("{label}.tf"), &lines).ok_or(PatchError::NoName)?;
    let edits = provider.requirement.into_iter().chain([own_file]).collect();
    Ok(Draft { edits, added: Vec::from_iter(name.map(|(_, name)| name)), spare: Some(spare), ..Draft::default() })
}

/// The outermost name and every key, which together tell it from the other pools of its type.
fn label(address: &Address) -> String {
    let names = address.levels().enumerate().flat_map(|(depth, (_, instance))| {
        let is_own_name = depth == 0 || instance.key.is_none() && instance.name != "this";
        let key = match &instance.key {
            Some(Key::Name(name)) => Some(name.clone()),
            Some(Key::Index(index)) => (*index > 0).then(|| index.to_string()),
            None => None,
        };
        is_own_name.then(|| instance.name.clone()).into_iter().chain(key)
    });
    let label = Vec::from_iter([SUFFIX.to_owned()].into_iter().chain(names)).join("_");
    label.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

/// None where the service generates it.
fn name(verifier: &PatchVerifier<'_>, pool: &SecondPool<'_>) -> Result<Option<(Path, String)>, PatchError> {
    let Some(naming) = &pool.naming else { return Ok(None) };
    let own = pool.resource.before.at(&naming.path).public_text().ok_or(PatchError::Secret)?;
    let name = format!("{own}{}{SUFFIX}", naming.joiner);
    let name = if name.len() <= naming.longest { name } else { format!("{own}{}s", naming.joiner) };
    let has_it = |side: &Value| side.at(&naming.path).exposed_text().as_ref() == Some(&name);
    let is_taken = verifier.planned.resources.values().any(|other| has_it(&other.before) || has_it(&other.after));
    if is_taken || name.len() > naming.longest {
        Err(PatchError::NoName)
    } else {
        Ok(Some((naming.path.clone(), name)))
    }
}

/// Keeps the pool out of the other stages, if there are any.
fn stage_count(verifier: &PatchVerifier<'_>, pool: &SecondPool<'_>) -> Result<Option<String>, PatchError> {
    let (evaluation, others) = (verifier.evaluation, verifier.evaluation.other_stages());
    // An edited value that comes from outside shows that there may be stages which no file names.
    let varies = |(resource, change): &(&Resource, Change)| {
        verifier
            .settings(resource, [])
            .is_ok_and(|settings| evaluation.varies_by_stage(&settings.at(&change.path, &resource.after)))
    };
    if !others.exist() && !pool.required.iter().any(varies) {
        return Ok(None);
    }
    let condition = evaluation.stage_condition().ok_or_else(|| PatchError::OtherStages(others.names()))?;
    Ok(Some(format!("{condition} ? 1 : 0")))
}
