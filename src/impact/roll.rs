//! Updates in place that rebuild every node, and those that apply refuses.

use super::{Cause, Certainty, Effect, Fate, Loss, Manner, Which, declarations};
use crate::census::Census;
use crate::pool::Pool;
use crate::provider::profile::{Rejection, RollFact};
use crate::provider::{Attribute, Names, Owner, Setting, Truth};
use crate::tfplan::Path;

pub(super) const ROLL: Effect = Effect { name: "roll", is_described_by: |profile| !profile.roll.is_empty(), losses };

pub enum Refusal<'a> {
    Rejected {
        paths: Vec<Path>,
        fact: &'a Rejection,
    },
    /// The provider would roll the pool, but not without `needed`.
    Unprepared {
        paths: Vec<Path>,
        fact: &'a RollFact,
        needed: &'a Attribute,
    },
}

impl Refusal<'_> {
    pub fn paths(&self) -> &[Path] {
        let (Refusal::Rejected { paths, .. } | Refusal::Unprepared { paths, .. }) = self;
        paths
    }
}

fn losses<'a>(pool: &'a Pool<'a>, census: &Census<'_>) -> Vec<Loss<'a>> {
    let of_declaration = |pool: &'a Pool<'a>| {
        asked_for(pool).filter(|(fact, _)| lacking(pool, fact).is_none()).map(|(fact, paths)| Loss {
            cause: Cause::Roll(fact),
            paths,
            which: Which::All,
            most: census.live.all(),
            fate: Fate::Reimaged,
            manner: manner(pool, fact),
            certainty: if fact.unverified { Certainty::Unverified } else { Certainty::Certain },
        })
    };
    declarations(pool).flat_map(of_declaration).collect()
}

pub(super) fn refusals<'a>(pool: &'a Pool<'a>) -> Vec<Refusal<'a>> {
    let rejected = pool.profile.rejected.iter().filter_map(|fact| {
        let paths = changed(pool, &fact.attributes);
        (!paths.is_empty() && pool.scope().all(&fact.when) == Truth::Yes).then_some(Refusal::Rejected { paths, fact })
    });
    let unprepared = asked_for(pool)
        .filter_map(|(fact, paths)| Some(Refusal::Unprepared { paths, fact, needed: lacking(pool, fact)? }));
    rejected.chain(unprepared).collect()
}

/// The profile's rolls that this update may start, each with the attributes that do.
fn asked_for<'a>(pool: &'a Pool<'a>) -> impl Iterator<Item = (&'a RollFact, Vec<Path>)> {
    let possible = pool.profile.roll.iter().filter(|fact| pool.scope().all(&fact.when) != Truth::No);
    let with_paths = possible.map(|fact| (fact, changed(pool, &fact.attributes)));
    with_paths.filter(|(fact, paths)| !paths.is_empty() || fact.attributes.is_empty())
}

fn lacking<'a>(pool: &Pool<'_>, fact: &'a RollFact) -> Option<&'a Attribute> {
    fact.needs.as_ref().filter(|needed| needed.first(pool.values.after).is_empty())
}

fn manner(pool: &Pool<'_>, fact: &RollFact) -> Manner {
    let scope = pool.scope();
    let from_resource = |setting: Setting| match setting.owner {
        Owner::Own => Setting { path: pool.base.join(&setting.path), ..setting },
        _ => setting,
    };
    match fact.forced_by.iter().find(|condition| condition.holds(&scope) != Truth::No) {
        Some(force) => Manner::Forced(force.setting(&scope).map(from_resource)),
        None if fact.drained => Manner::Drained,
        None => Manner::Forced(None),
    }
}

/// The changed paths under `names`; all of them if there are no names.
fn changed(pool: &Pool<'_>, names: &Names) -> Vec<Path> {
    let named: Vec<Path> = names.0.iter().map(|name| pool.base.join(&name.path())).collect();
    let is_named = |path: &&Path| named.is_empty() || named.iter().any(|name| name.overlaps(path));
    pool.changes.iter().map(|change| &change.path).filter(is_named).cloned().collect()
}
