//! Gives a pool its live count, and has `ignore_changes` hold or release it.

use std::rc::Rc;

use super::edit::Edit;
use super::lifecycle::Lifecycle;
use super::verifier::PatchVerifier;
use super::{Count, CountOwner, Patch, PatchError, address_of};
use crate::terraform::hcl::{Fit, Traced};
use crate::terraform::plan::{Address, Value, diff};

/// How many of the places on a value's way are tried.
const MOST_PLACES: usize = 3;

pub fn patch(verifier: &PatchVerifier<'_>, wish: &Count<'_>) -> Result<Rc<Patch>, PatchError> {
    let Count { resource, path, owner, .. } = wish;
    let address = address_of(resource)?;
    let changes = diff(&Default::default(), &resource.before, &resource.after);
    let own: Vec<_> = changes.iter().filter(|change| change.path == *path).collect();
    let settings = verifier.settings(resource, own)?;
    let lifecycle = Lifecycle::of(verifier.evaluation, &address)?;
    let (file, is_ignored) = (&lifecycle.block.file, lifecycle.ignores(path));
    let written = settings.at(path, &resource.after);
    let stale = || PatchError::Stale(written.places().next().map_or(file, |place| &place.file).path().to_owned());
    // A count that is not ignored is in the plan as it is written, and one that is does not change.
    let is_planned = match is_ignored {
        true => !changes.iter().any(|change| change.path == *path),
        false => !written.is_literal() || written.fit(resource.after.at(path)) != Fit::Differs,
    };
    if !is_planned {
        return Err(stale());
    }
    let count = set(verifier, wish, &written);
    let edits = match owner {
        CountOwner::Configuration => {
            let release = lifecycle.remove(path)?;
            if release.is_some() {
                verifier.writable_for_this_root(file)?;
                // Their live counts are not known, and their next apply would send the written one.
                let others = verifier.evaluation.other_stages();
                if others.exist() {
                    return Err(PatchError::OtherStages(others.names()));
                }
                spares_siblings(verifier, wish, &address)?;
            }
            count?.into_iter().chain(release).collect()
        }
        CountOwner::Autoscaler => {
            match verifier.writable(file).and_then(|()| lifecycle.add(std::slice::from_ref(path))) {
                Ok(hold) => count.unwrap_or_default().into_iter().chain([hold]).collect(),
                Err(_) => Vec::from_iter(count?),
            }
        }
    };
    if edits.is_empty() {
        return Err(stale());
    }
    let edits_lifecycle = is_ignored == (*owner == CountOwner::Configuration) && verifier.writable(file).is_ok();
    let others = || verifier.sharing_block(&address, |other| verifier.counts.contains_key(other));
    verifier.finish_with(edits.into(), resource, &settings, || if edits_lifecycle { others() } else { Vec::new() })
}

/// The edit that makes `written` the live count, and changes nothing else. None if it is that already.
fn set(verifier: &PatchVerifier<'_>, wish: &Count<'_>, written: &Traced) -> Result<Option<Edit>, PatchError> {
    if written.number() == Some(wish.count as f64) {
        return Ok(None);
    }
    let mut error = PatchError::NotWritten(wish.path.clone());
    for place in written.places().filter(|place| place.is_whole).take(MOST_PLACES) {
        let Some(range) = place.value.as_ref().map(|value| value.range.clone()) else { continue };
        let edit = Edit::replace(&place.file, range, wish.count.to_string());
        let is_own = verifier
            .writable_for_this_root(&place.file)
            .and_then(|()| verifier.may_fix(written, &wish.path, &place.file));
        match is_own.and_then(|()| sets_only_counts(verifier, wish, &edit)) {
            Ok(()) => return Ok(Some(edit)),
            Err(PatchError::Installed) if !matches!(error, PatchError::NotWritten(_)) => {}
            Err(found) => error = found,
        }
    }
    Err(error)
}

fn sets_only_counts(verifier: &PatchVerifier<'_>, wish: &Count<'_>, edit: &Edit) -> Result<(), PatchError> {
    let trial = verifier.trial(std::slice::from_ref(edit))?;
    let is_wanted = |address: &Address, new: &Traced| {
        let resource = verifier.planned.resources.get(&*address.to_string())?;
        let old = verifier.present().ok()?.get(address)?;
        let is_count =
            new.at(&wish.path, &resource.after).number()? == *verifier.counts.get(&*resource.address)? as f64;
        Some(is_count && old.is_like_but_for(new, &wish.path.0))
    };
    let mut others =
        trial.changed.iter().filter(|(address, new)| is_wanted(address, new) != Some(true)).chain(&trial.added);
    match others.next() {
        Some((address, _)) => Err(PatchError::Reaches(address.to_string())),
        None if trial.changed.contains_key(&address_of(wish.resource)?) => Ok(()),
        None => Err(PatchError::NotWritten(wish.path.clone())),
    }
}

/// Released, the written count applies to every instance of the block.
fn spares_siblings(verifier: &PatchVerifier<'_>, wish: &Count<'_>, address: &Address) -> Result<(), PatchError> {
    let own = Lifecycle::of(verifier.evaluation, address)?.block;
    let is_sibling = |other: &Address| {
        other.labels() == address.labels()
            && verifier.evaluation.block(other).is_some_and(|block| std::ptr::eq(block.item(), own.item()))
    };
    let is_resized = |other: &Address, settings: &Traced| {
        let resource = verifier.planned.resources.get(&*other.to_string()).filter(|other| other.before != Value::Null);
        resource.is_some_and(|resource| {
            !verifier.counts.contains_key(&*resource.address)
                && settings.at(&wish.path, &resource.after).fit(resource.before.at(&wish.path)) != Fit::Same
        })
    };
    let resized = verifier.present()?.iter().find(|(other, settings)| is_sibling(other) && is_resized(other, settings));
    resized.map_or(Ok(()), |(other, _)| Err(PatchError::Reaches(other.to_string())))
}
