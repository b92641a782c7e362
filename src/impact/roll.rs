//! Updates in place that rebuild or restart every node, and those that apply refuses.

use super::current_size::CurrentSize;
use super::{Cause, Confidence, Effect, Extent, Loss, NodeFate, declarations, pace};
use crate::inventory::{OutsideEdit, Pool};
use crate::profiles::profile::{Rejection, RollFact, RollReach};
use crate::profiles::{Attribute, AttributeOwner, Names, Scope, Sides, Truth};
use crate::terraform::plan::{Action, Change, Path, Resource, Step, Value, diff};

pub(super) const ROLL: Effect = Effect {
    name: "roll",
    needs_update: false,
    is_described_by: |pool, cluster| !pool.roll.is_empty() || cluster.is_some_and(|cluster| !cluster.roll.is_empty()),
    losses,
};

pub enum ApplyRefusal<'a> {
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

impl ApplyRefusal<'_> {
    pub fn paths(&self) -> &[Path] {
        let (ApplyRefusal::Rejected { paths, .. } | ApplyRefusal::Unprepared { paths, .. }) = self;
        paths
    }
}

/// A roll that the plan may start.
struct Asked<'a> {
    fact: &'a RollFact,
    /// What the fact's conditions look at, and whose settings are their own.
    scope: (Scope<'a>, AttributeOwner),
    pool: &'a Pool<'a>,
    paths: Vec<Path>,
    edit: Option<OutsideEdit<'a>>,
}

fn losses<'a>(pool: &'a Pool<'a>, size: &CurrentSize) -> Vec<Loss<'a>> {
    let own = declarations(pool).flat_map(by_own_update).filter(|asked| lacking(asked).is_none());
    let loss = |Asked { fact, scope: (scope, owner), pool, paths, edit }: Asked<'a>| Loss {
        cause: Cause::Roll(fact),
        paths,
        edit,
        extent: if fact.reach == RollReach::All { Extent::All } else { Extent::Any { kept: None } },
        fate: if fact.keeps_disks { NodeFate::Restarted } else { NodeFate::Reimaged },
        manner: pace::manner(pool, size.count, fact, &scope, &owner),
        confidence: match fact.unverified {
            _ if !fact.idle_when.is_empty() && scope.all(&fact.idle_when) == Truth::Yes => Confidence::Unlikely,
            true => Confidence::Unverified,
            false => Confidence::Certain,
        },
    };
    let is_held = pool.scope().any(&pool.profile.roll_held_by) == Truth::Yes;
    own.chain(by_other_edits(pool)).filter(|_| !is_held).map(loss).collect()
}

pub(super) fn refusals<'a>(pool: &'a Pool<'a>) -> Vec<ApplyRefusal<'a>> {
    let rejected = pool.profile.rejected.iter().filter_map(|fact| {
        let named = paths_of(&fact.attributes, &pool.base);
        let known = pool.changes.iter().filter(|change| change.after != Value::Unknown).map(|change| &change.path);
        let paths: Vec<Path> = known.filter(|path| overlaps(&named, path)).cloned().collect();
        (!paths.is_empty() && pool.scope().all(&fact.when) == Truth::Yes)
            .then_some(ApplyRefusal::Rejected { paths, fact })
    });
    let unprepared = by_own_update(pool).filter_map(|asked| {
        Some(ApplyRefusal::Unprepared { needed: lacking(&asked)?, paths: asked.paths, fact: asked.fact })
    });
    rejected.chain(unprepared).collect()
}

pub(super) fn refusals_of_creation<'a>(pool: &'a Pool<'a>) -> Vec<ApplyRefusal<'a>> {
    let scope = pool.scope();
    let refusal = |fact: &'a Rejection| {
        let settings = fact.when.iter().filter_map(|condition| condition.setting(&scope));
        ApplyRefusal::Rejected { paths: settings.map(|setting| pool.base.join(&setting.path)).collect(), fact }
    };
    pool.profile
        .rejected
        .iter()
        .filter(|fact| fact.on_create && scope.all(&fact.when) == Truth::Yes)
        .map(refusal)
        .collect()
}

fn by_own_update<'a>(pool: &'a Pool<'a>) -> impl Iterator<Item = Asked<'a>> {
    let facts =
        pool.profile.roll.iter().filter(|fact| {
            pool.is_updated && fact.of == AttributeOwner::Own && pool.scope().all(&fact.when) != Truth::No
        });
    facts.filter_map(|fact| {
        let paths: Vec<Path> =
            starting(fact, &pool.changes, &pool.base, pool.values).map(|change| change.path.clone()).collect();
        let is_any_update = fact.attributes.is_empty() && fact.attributes_in.is_none();
        (is_any_update || !paths.is_empty()).then(|| Asked {
            fact,
            scope: (pool.scope(), AttributeOwner::Own),
            pool,
            paths,
            edit: None,
        })
    })
}

/// The rolls that an edit of the cluster or of a linked resource starts.
fn by_other_edits<'a>(pool: &'a Pool<'a>) -> Vec<Asked<'a>> {
    let cluster = pool.cluster.map(|cluster| cluster.resource);
    let of_cluster = pool.cluster.iter().flat_map(|cluster| &cluster.profile.roll);
    let as_cluster = Scope { own: Sides::of(cluster), ..pool.scope() };
    let mut candidates: Vec<_> =
        of_cluster.filter_map(|fact| Some((fact, cluster?, (as_cluster, AttributeOwner::Cluster)))).collect();
    for fact in &pool.profile.roll {
        let linked = pool
            .links
            .iter()
            .filter(|link| matches!(&fact.of, AttributeOwner::Link(name) if name == link.name))
            .map(|link| link.resource);
        let resources = linked.chain(cluster.filter(|_| fact.of == AttributeOwner::Cluster));
        candidates.extend(resources.map(|resource| (fact, resource, (pool.scope(), AttributeOwner::Own))));
    }
    let asked = |(fact, resource, scope): (&'a RollFact, &'a Resource, (Scope<'a>, AttributeOwner))| {
        let is_edited =
            matches!(resource.action, Action::Update | Action::Replace { .. }) && scope.0.all(&fact.when) != Truth::No;
        let changes = edited_attributes(resource, fact).filter(|_| is_edited);
        let changes: Vec<Change> =
            starting(fact, &changes?, &Path::default(), Sides::of(Some(resource))).cloned().collect();
        (!changes.is_empty()).then(|| Asked {
            fact,
            scope,
            pool,
            paths: Vec::new(),
            edit: Some(OutsideEdit { resource, changes }),
        })
    };
    candidates.into_iter().filter_map(asked).collect()
}

/// Only the top-level attributes that `fact` names, since a cluster may list thousands of pools.
fn edited_attributes(resource: &Resource, fact: &RollFact) -> Option<Vec<Change>> {
    let mut tops: Vec<Path> = fact.attributes.0.iter().map(|name| name.path().attribute()).collect();
    tops.sort();
    tops.dedup();
    if tops.is_empty() {
        tops.push(Path::default());
    }
    let only = |side: &Value, top: &Path| match top.0.first().and_then(|step| step.key()) {
        Some(key) => Value::Map([(key.to_owned(), side.at(top).clone())].into()),
        None => side.clone(),
    };
    let changes = |top: &Path| diff(&Path::default(), &only(&resource.before, top), &only(&resource.after, top));
    (resource.action != Action::Keep).then(|| tops.iter().flat_map(changes).collect())
}

/// The changes that start the roll. Dropping a block that holds only zero values changes nothing.
fn starting<'c>(
    fact: &RollFact,
    changes: &'c [Change],
    base: &Path,
    sides: Sides<'c>,
) -> impl Iterator<Item = &'c Change> + use<'c> {
    let listed = fact
        .attributes_in
        .iter()
        .flat_map(|list| list.exposed_texts(sides.after))
        .map(|name| base.join(&Path::key(&name)));
    let named: Vec<Path> = paths_of(&fact.attributes, base).into_iter().chain(listed).collect();
    let (is_any, excepted) = (fact.attributes.is_empty() && fact.attributes_in.is_none(), paths_of(&fact.except, base));
    let (ignores_order, depth) = (fact.ignores_order, base.0.len());
    changes.iter().filter(move |change| {
        let is_idle =
            matches!(change.before.exposed(), Value::Map(_)) && change.before.is_empty() && change.after == Value::Null;
        let is_reordered = ignores_order && is_in_reordered_list(change.path.0.get(depth..).unwrap_or_default(), sides);
        !is_idle
            && !is_reordered
            && (is_any || overlaps(&named, &change.path))
            && !excepted.iter().any(|path| change.path.starts_with(path))
    })
}

fn is_in_reordered_list(steps: &[Step], sides: Sides<'_>) -> bool {
    let holds_all = |one: &Value, other: &Value| other.parts().all(|item| one.parts().any(|own| own.same_as(item)));
    (0..=steps.len()).map(|end| Path(steps[..end].to_vec())).any(|path| {
        let (old, new) = (sides.before.at(&path), sides.after.at(&path));
        [old, new].iter().all(|side| matches!(side.exposed(), Value::List(_)))
            && holds_all(old, new)
            && holds_all(new, old)
    })
}

fn paths_of(names: &Names, base: &Path) -> Vec<Path> {
    names.0.iter().map(|name| base.join(&name.path())).collect()
}

fn overlaps(named: &[Path], path: &Path) -> bool {
    named.iter().any(|name| name.overlaps(path))
}

fn lacking<'a>(asked: &Asked<'a>) -> Option<&'a Attribute> {
    asked.fact.needs.as_ref().filter(|needed| needed.first(asked.pool.values.after).is_empty())
}
