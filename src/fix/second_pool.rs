//! The first step of a migration: the old pool with its old values, and a copy with the new ones.

use std::collections::HashSet;
use std::rc::Rc;

use super::copy_target::CopyTarget;
use super::edit::Edit;
use super::lifecycle::Lifecycle;
use super::verifier::{Draft, EditEffect, PatchVerifier};
use super::{Patch, PatchError, SecondPool, address_of, pin};
use crate::terraform::hcl::{Fit, Traced};
use crate::terraform::plan::{Address, Change, Path, Resource, Value, diff};
use crate::util::grouping::distinct;

const MOST_UNITS: usize = 4;
/// The second serves a pool that was migrated before.
const VERSIONS: [&str; 2] = ["v2", "v3"];

pub fn patch(verifier: &PatchVerifier<'_>, pool: &SecondPool<'_>) -> Result<Rc<Patch>, PatchError> {
    let settings = verifier.settings(pool.resource, [])?;
    let with_settings = |(resource, change): &(&'_ Resource, Change)| verifier.settings(resource, [change]);
    let required: Vec<Traced> = pool.required.iter().map(with_settings).collect::<Result<_, _>>()?;
    let ((edited, change), written) = pool.required.first().zip(required.first()).ok_or(PatchError::NoCopy)?;
    let way = written.along(&change.path, &edited.after);
    let reached = way.iter().rfind(|value| !value.is_missing()).ok_or(PatchError::NoCopy)?;
    let mut obstacles = Vec::new();
    for target in CopyTarget::around(reached, &address_of(pool.resource)?).iter().take(MOST_UNITS) {
        let attempt = Attempt { verifier, pool, settings: &settings, target };
        match verifier.writable_for_this_root(&target.file).and_then(|()| attempt.draft(&required)) {
            Ok(draft) => return verifier.finish(draft, pool.resource, &settings),
            Err(error) => obstacles.push(error),
        }
    }
    // That a module is installed says least, since its inputs may have done.
    obstacles.sort_by_key(|error| *error == PatchError::Installed);
    Err(obstacles.into_iter().next().unwrap_or(PatchError::NotWritten(change.path.clone())))
}

struct Attempt<'a> {
    verifier: &'a PatchVerifier<'a>,
    pool: &'a SecondPool<'a>,
    settings: &'a Traced,
    target: &'a CopyTarget,
}

impl Attempt<'_> {
    /// `required` has the settings of each required change's resource.
    fn draft(&self, required: &[Traced]) -> Result<Draft, PatchError> {
        let (pins, resize) = (self.pins(required)?, self.resize()?);
        let mut error = PatchError::NoName;
        for version in VERSIONS {
            let (copy, is_renamed) = self.copy(version, resize.clone());
            let edits: Vec<Edit> = pins.iter().cloned().chain([copy]).collect();
            let tried = self.verifier.trial(&edits);
            match tried.and_then(|trial| Ok((self.names_added(&trial, is_renamed)?, self.companions(&trial)?))) {
                Ok((added, companions)) => {
                    return Ok(Draft { edits, copied: Some(self.target.clone()), added, companions, spare: None });
                }
                Err(found) if version == VERSIONS[0] => error = found,
                Err(_) => {}
            }
        }
        Err(error)
    }

    fn pins(&self, required: &[Traced]) -> Result<Vec<Edit>, PatchError> {
        let (pool, mut pins) = (self.pool, Vec::new());
        for ((resource, change), settings) in pool.required.iter().zip(required) {
            pins.extend(self.pin(resource, settings, change)?);
        }
        let lifecycle = Lifecycle::of(self.verifier.evaluation, &address_of(pool.resource)?)?;
        let is_made = |change: &&Change| {
            !self.settings.at(&change.path, &pool.resource.after).is_unset() && !lifecycle.ignores(&change.path)
        };
        for change in pool.others.iter().filter(is_made) {
            pins.extend(self.pin(pool.resource, self.settings, change)?);
        }
        let tags =
            pool.tags.iter().filter(is_made).filter_map(|change| self.pin(pool.resource, self.settings, change).ok());
        pins.extend(tags.flatten());
        let holds =
            |outer: &Edit, inner: &Edit| outer.range.start <= inner.range.start && inner.range.end <= outer.range.end;
        pins.sort_by_key(|pin| (pin.range.start, std::cmp::Reverse(pin.range.end)));
        pins.dedup_by(|inner, outer| holds(outer, inner));
        Ok(pins)
    }

    fn pin(&self, resource: &Resource, settings: &Traced, change: &Change) -> Result<Vec<Edit>, PatchError> {
        let edits = pin::edits(self.target, resource, settings, change)?;
        let way = settings.along(&change.path, &resource.after);
        way.iter()
            .rfind(|value| !value.is_missing())
            .map_or(Ok(()), |value| self.verifier.may_fix(value, &change.path, &self.target.file))?;
        Ok(edits)
    }

    /// Gives the copy as many nodes as run now. The pools that share a written count get that of the largest.
    fn resize(&self) -> Result<Option<Edit>, PatchError> {
        let Some((path, _)) = &self.pool.count else { return Ok(None) };
        let place_of = |resource: &Resource| {
            let settings = self.verifier.evaluation.settings(&address_of(resource).ok()?)?;
            settings
                .at(path, &resource.after)
                .places()
                .find(|place| place.is_whole && self.target.holds(place))
                .cloned()
        };
        let Some(place) = place_of(self.pool.resource) else {
            return self.pool.needed_count().map_or(Ok(None), |_| Err(PatchError::NotWritten(path.clone())));
        };
        let sharing =
            self.verifier.grown.iter().filter(|(other, _)| place_of(other).is_some_and(|own| own.is_at(&place)));
        let count = sharing.map(|(_, count)| count).max();
        Ok(count
            .zip(place.value.as_ref())
            .map(|(count, value)| Edit::replace(&place.file, value.range.clone(), count.to_string())))
    }

    /// The types of what the copy makes beside pools, if all of that belongs to a pool.
    fn companions(&self, trial: &EditEffect) -> Result<Vec<String>, PatchError> {
        let others = trial.added.keys().filter(|address| address.kind != self.pool.resource.kind);
        match others.clone().find(|address| !(self.verifier.planned.is_part_of_pool)(&address.kind)) {
            Some(foreign) => Err(PatchError::Doubles(foreign.kind.clone())),
            None => Ok(distinct(others.map(|address| address.kind.clone()))),
        }
    }

    /// Whether each new pool has the labels and taints of one of the old ones.
    fn takes_the_same_pods(&self, trial: &EditEffect) -> Result<bool, PatchError> {
        let is_pool = |address: &&Address| address.kind == self.pool.resource.kind;
        let (present, own) = (self.verifier.present()?, address_of(self.pool.resource)?);
        let olds = Vec::from_iter(
            trial.changed.keys().chain([&own]).filter(is_pool).filter_map(|address| present.get(address)),
        );
        let is_alike = |old: &Traced, new: &Traced| {
            self.pool
                .placement
                .iter()
                .all(|path| old.at(path, &self.pool.resource.after).is_like(&new.at(path, &self.pool.resource.after)))
        };
        Ok(trial
            .added
            .iter()
            .filter(|(address, _)| is_pool(address))
            .all(|(_, new)| olds.iter().any(|old| is_alike(old, new))))
    }

    /// The copy, and whether it was given a name of its own.
    fn copy(&self, version: &str, resize: Option<Edit>) -> (Edit, bool) {
        let resource = self.pool.resource;
        let naming = self.pool.naming.as_ref();
        let joiner = naming.map_or("-", |naming| naming.joiner);
        let kept = naming.filter(|naming| resource.before.at(&naming.path).same_as(resource.after.at(&naming.path)));
        let name = kept.map(|naming| self.settings.at(&naming.path, &resource.after));
        let renaming = name.and_then(|name| self.target.renaming(&name, &format!("{joiner}{version}")));
        let is_renamed = renaming.is_some();
        (self.target.copy(joiner, version, &Vec::from_iter(renaming.into_iter().chain(resize))), is_renamed)
    }

    /// The names of the new pools, if the old ones are as they run and each has one new pool beside it.
    fn names_added(&self, trial: &EditEffect, is_renamed: bool) -> Result<Vec<String>, PatchError> {
        for (resource, change) in &self.pool.required {
            let restored = trial.changed.get(&address_of(resource)?).map(|new| new.at(&change.path, &resource.before));
            if restored.is_none_or(|value| !is_old(&value, &change.before)) {
                return Err(PatchError::NotWritten(change.path.clone()));
            }
        }
        if let Some((other, _)) = trial.changed.iter().find(|(address, new)| !self.only_goes_back(address, new)) {
            return Err(PatchError::Reaches(other.to_string()));
        }
        let kind = &self.pool.resource.kind;
        let [kept, added] =
            [&trial.changed, &trial.added].map(|all| all.keys().filter(|address| address.kind == *kind).count());
        if added != kept.max(1) {
            return Err(PatchError::NoCopy);
        }
        if !self.takes_the_same_pods(trial)? {
            return Err(PatchError::OtherLabels);
        }
        self.unique_names(trial, is_renamed)
    }

    /// Whether the settings of a resource change only where the plan changes it, and back to what runs.
    fn only_goes_back(&self, address: &Address, new: &Traced) -> bool {
        let required = self.pool.required.iter().map(|(resource, _)| *resource);
        let text = address.to_string();
        let known = required.into_iter().find(|resource| resource.address == text);
        let resource = known.or_else(|| self.verifier.planned.resources.get(&*text).copied());
        let old = self.verifier.present().ok().and_then(|present| present.get(address));
        resource.zip(old).is_some_and(|(resource, old)| {
            let changes = diff(&Path::default(), &resource.before, &resource.after);
            let differs = |change: &&Change| {
                !old.at(&change.path, &resource.after).is_like(&new.at(&change.path, &resource.before))
            };
            let mut touched = changes.iter().filter(differs).peekable();
            touched.peek().is_some()
                && touched.all(|change| is_old(&new.at(&change.path, &resource.before), &change.before))
        })
    }

    fn unique_names(&self, trial: &EditEffect, is_renamed: bool) -> Result<Vec<String>, PatchError> {
        let (pool, default) = (self.pool, Path::key("name"));
        let naming = |address: &Address| pool.naming.as_ref().filter(|_| address.kind == pool.resource.kind);
        let name = |address: &Address, settings: &Traced| {
            settings.at(naming(address).map_or(&default, |naming| &naming.path), &Value::Unknown).text()
        };
        let running =
            self.verifier.present()?.iter().map(|(address, old)| (address, trial.changed.get(address).unwrap_or(old)));
        let taken = running.filter_map(|(address, settings)| Some((&*address.kind, name(address, settings)?)));
        let in_state = self.verifier.planned.resources.values().filter(|other| other.kind == pool.resource.kind);
        let in_state = in_state
            .filter_map(|other| Some((&*other.kind, other.before.at(&pool.naming.as_ref()?.path).exposed_text()?)));
        let taken: HashSet<(&str, String)> = taken.chain(in_state).collect();
        let mut names = Vec::new();
        for (address, settings) in &trial.added {
            match (name(address, settings), naming(address)) {
                (Some(name), _) if taken.contains(&(&*address.kind, name.clone())) => return Err(PatchError::NoName),
                (Some(name), Some(naming)) if name.len() > naming.longest => return Err(PatchError::NoName),
                (Some(name), Some(_)) => names.push(name),
                (None, Some(_)) if !is_renamed => return Err(PatchError::NoName),
                _ => {}
            }
        }
        names.retain(|_| {
            pool.naming.as_ref().is_some_and(|naming| !pool.resource.after.at(&naming.path).is_sensitive())
        });
        Ok(names)
    }
}

/// A block has more in a plan than is written, so for one it is enough that nothing differs.
fn is_old(written: &Traced, old: &Value) -> bool {
    match written.fit(old) {
        Fit::Same => true,
        Fit::Open => written.children().next().is_some() && !written.children().any(Traced::is_unknown),
        Fit::Differs => false,
    }
}
