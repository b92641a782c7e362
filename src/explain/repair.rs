//! Chooses what a finding asks of the user's files. Where no patch is certain, it says why.

use super::story::{Spring, Story, has_drifted};
use super::{procedure, rename, resize};
use crate::cause::{Hitch, Renaming};
use crate::fix::{Count, CountOwner, Naming, Repair, SecondPool};
use crate::grouping::distinct_by;
use crate::impact::{Cause, Loss};
use crate::mark::Mark;
use crate::outcome::Outcome;
use crate::pool::{Cluster, Forcing, Ground, Pool};
use crate::provider::Truth;
use crate::rules::{Breach, Subject};
use crate::severity::Severity;
use crate::tfplan::{Action, Change, Path, PathSet, Reason, Resource, Value};
use crate::triage::Ruling;

/// Why a finding asks for no patch.
#[derive(Clone, Debug)]
pub enum Doubt {
    /// No edit of the files is the answer, or only the user can choose it.
    NeedsDecision,
    Deletion,
    NotByAnEdit,
    /// The cause is outside the pool, or may be no edit at all.
    Cause,
    Shifted,
    Rename(Hitch),
    /// These would replace it at its new address.
    AlsoReplaced(Vec<Path>),
    CountUnknown,
    UnevenZones,
    /// It is a node, a part of a cluster resource, or a Kubernetes object.
    NoOwnBlock,
    WithCluster,
}

type Choice<'a> = Result<Repair<'a>, Doubt>;

pub fn choose<'a>(ruling: &Ruling<'a>, story: &Story<'a>) -> Choice<'a> {
    match (ruling.subject, &ruling.violation.breach) {
        (_, Breach::NoProfile | Breach::WeakEvidence(_) | Breach::ScalingBounds(_) | Breach::EvictingTaint) => {
            Err(Doubt::NeedsDecision)
        }
        (_, Breach::ApplyRejected(_) | Breach::NodeAccessLost(_)) => Err(Doubt::NeedsDecision),
        (Subject::Pool(outcome), _) => of_pool(outcome, ruling, story),
        (Subject::Cluster { cluster, .. }, _) => of_cluster(cluster, story),
        (Subject::Other { resource, .. }, Breach::StorageDestroy(fallout)) => match fallout.disposal.successor {
            Some(successor) => moving(resource, successor, story, Vec::new()),
            None => Err(Doubt::NeedsDecision),
        },
        (Subject::Other { .. }, _) => Err(Doubt::NeedsDecision),
    }
}

fn of_cluster<'a>(cluster: &Cluster<'a>, story: &Story<'a>) -> Choice<'a> {
    match rename::successor_of(cluster, story) {
        Some(successor) => {
            let forced =
                rename::differences(&cluster.resource.before, &successor.resource.after, &cluster.profile.forced_by);
            moving(cluster.resource, successor.resource, story, forced)
        }
        None if cluster.action == Action::Delete => Err(Doubt::Deletion),
        None => ignoring(cluster.resource, &cluster.forcing, &cluster.changes).ok_or(Doubt::NeedsDecision),
    }
}

fn of_pool<'a>(outcome: &'a Outcome<'a>, ruling: &Ruling<'a>, story: &Story<'a>) -> Choice<'a> {
    let (pool, losses) = (outcome.pool, &outcome.impact.losses);
    let has = |is_wanted: fn(&Cause<'_>) -> bool| losses.iter().any(|loss| is_wanted(&loss.cause));
    let rebuilds = |loss: &Loss<'_>| loss.is_of_whole_pool() || matches!(loss.cause, Cause::MinimumChanged { .. });
    let is_grave = ruling.is_blocking || ruling.severity == Severity::Error;
    match losses.first().map(|loss| &loss.cause) {
        Some(Cause::WithCluster) => {
            let cluster = pool.cluster.map(|cluster| &story.scene.clusters[cluster.position]);
            cluster.and_then(|cluster| of_cluster(cluster, story).ok()).ok_or(Doubt::WithCluster)
        }
        Some(Cause::Deleted { successor: None }) => Err(Doubt::Deletion),
        Some(Cause::Deleted { successor: Some(successor) }) if successor.exists() => Err(Doubt::Shifted),
        Some(Cause::Deleted { successor: Some(successor) }) => {
            let forced =
                rename::differences(pool.values.before, successor.values.after, &pool.profile.replace.forced_by);
            moving(pool.resource, successor.resource, story, forced)
        }
        Some(Cause::Replaced) if story.scene.is_shifted_onto(pool) => Err(Doubt::Shifted),
        Some(Cause::Replaced) if pool.resource.reason != Reason::Unstated => Err(Doubt::NotByAnEdit),
        Some(Cause::Replaced) if procedure::only_start_count_forces(pool) => Ok(Repair::Ignore {
            resource: pool.resource,
            paths: procedure::ignored_paths(&pool.forcing),
            changes: pool.changes.iter().filter(|change| change.path == pool.forcing[0].path).cloned().collect(),
        }),
        Some(Cause::Replaced) => match ignoring(pool.resource, &pool.forcing, &pool.changes) {
            Some(repair) => Ok(repair),
            None if is_grave => second_pool(outcome, story),
            None => Err(Doubt::NeedsDecision),
        },
        _ if losses.iter().any(rebuilds) && outcome.data().is_some() => second_pool(outcome, story),
        _ if has(|cause| matches!(cause, Cause::Roll(_))) && is_grave => second_pool(outcome, story),
        _ if has(|cause| matches!(cause, Cause::Roll(_) | Cause::ZonesDropped | Cause::MaximumLowered { .. })) => {
            Err(Doubt::NeedsDecision)
        }
        _ if outcome.impact.count.is_some_and(|count| count.is_reset()) => counting(outcome, CountOwner::Configuration),
        Some(Cause::CountLowered { grown_from }) => {
            let is_autoscalers =
                pool.new.size.count.path.as_ref().is_some_and(|path| resize::autoscaler_owns(pool, path));
            let is_put_back = grown_from.is_some() && *grown_from == pool.new.size.total();
            match is_autoscalers {
                true => counting(outcome, CountOwner::Autoscaler),
                false if is_put_back => counting(outcome, CountOwner::Configuration),
                false => Err(Doubt::NeedsDecision),
            }
        }
        _ => Err(Doubt::NeedsDecision),
    }
}

fn moving<'a>(old: &'a Resource, new: &'a Resource, story: &Story<'_>, forced: Vec<Path>) -> Choice<'a> {
    let Renaming { moves, hitch, has_company } = story.scene.causes.renaming(old, new).ok_or(Doubt::NeedsDecision)?;
    // An argument that is unknown comes from something new, unless that moves along.
    let arguments = new.declared.arguments.iter().flatten().filter(|_| !has_company && new.held_in.is_none());
    let unknown = arguments.map(|name| Path::key(name)).filter(|path| *new.after.at(path) == Value::Unknown);
    let forced: Vec<Path> = forced.into_iter().chain(unknown).collect();
    match hitch {
        Some(hitch) => Err(Doubt::Rename(hitch)),
        None if !forced.is_empty() => Err(Doubt::AlsoReplaced(forced)),
        None => Ok(Repair::Move { old, new, moves }),
    }
}

/// None unless tags, an import or drift are all that force the replacement.
fn ignoring<'a>(resource: &'a Resource, forcing: &[Forcing], changes: &[Change]) -> Option<Repair<'a>> {
    let forced =
        |one: &Forcing| changes.iter().filter(|change| change.path.overlaps(&one.path)).cloned().collect::<Vec<_>>();
    let is_idle = |one: &Forcing| {
        let own = forced(one);
        one.ground != Ground::Other || !own.is_empty() && own.iter().all(|change| has_drifted(resource, change))
    };
    let is_plain =
        resource.held_in.is_none() && resource.reason == Reason::Unstated && resource.action != Action::Update;
    (is_plain && (1..=Mark::MOST).contains(&forcing.len()) && forcing.iter().all(is_idle)).then(|| Repair::Ignore {
        resource,
        paths: procedure::ignored_paths(forcing),
        changes: forcing.iter().flat_map(forced).collect(),
    })
}

fn counting<'a>(outcome: &Outcome<'a>, owner: CountOwner) -> Choice<'a> {
    let (pool, size) = (outcome.pool, &outcome.pool.new.size);
    let live = outcome.census.live.known().filter(|_| !pool.hides_numbers()).ok_or(Doubt::CountUnknown)?;
    let path = size.count.path.clone().filter(|_| pool.resource.held_in.is_none()).ok_or(Doubt::NoOwnBlock)?;
    let zones = pool.old.size.zone_factor().max(1);
    let is_within_limits = size.autoscaled != Truth::Yes
        || size.total_min().is_none_or(|min| min <= live) && size.total_max().is_none_or(|max| live <= max);
    match live % zones {
        0 if is_within_limits => Ok(Repair::Count(Count { resource: pool.resource, path, count: live / zones, owner })),
        0 => Err(Doubt::NeedsDecision),
        _ => Err(Doubt::UnevenZones),
    }
}

fn second_pool<'a>(outcome: &'a Outcome<'a>, story: &Story<'a>) -> Choice<'a> {
    let pool = outcome.pool;
    if pool.is_inline || pool.profile.single_node || pool.profile.order.is_some() || pool.resource.held_in.is_some() {
        return Err(Doubt::NoOwnBlock);
    }
    // A configuration that differs from what it imports may simply be wrong.
    if pool.is_imported {
        return Err(Doubt::Cause);
    }
    let story = &Story::of_losses(outcome, story.scene);
    let is_edit = |spring: &Spring<'_>| match spring {
        Spring::Upstream { resource, .. } => resource.action == Action::Update,
        other => matches!(other, Spring::Own),
    };
    if !story.is_all(is_edit)
        || story.threads.iter().flat_map(|thread| thread.edit()).any(|(_, edit)| edit.after.holds_unknown())
    {
        return Err(Doubt::Cause);
    }
    // A story tells only the first few, and every one has to be spared.
    let asking: PathSet<'_> = outcome.impact.losses.iter().flat_map(|loss| &loss.paths).collect();
    let own = pool.changes.iter().filter(|change| !change.after.holds_unknown());
    let (forced, others): (Vec<&Change>, Vec<&Change>) = own.partition(|change| asking.overlaps(&change.path));
    let whole = |change: &Change| change.of_whole_block(pool.resource);
    let upstream = story
        .threads
        .iter()
        .flat_map(|thread| thread.edit())
        .filter(|(other, _)| other.address != pool.resource.address);
    let upstream = upstream.map(|(other, change)| (other, change.of_whole_block(other)));
    let follows = |change: &&Change| !story.scene.causes.behind(pool.resource, &change.path).is_empty();
    let required = forced
        .into_iter()
        .filter(|change| !follows(change))
        .map(|change| (pool.resource, whole(change)))
        .chain(upstream);
    Ok(Repair::SecondPool(SecondPool {
        resource: pool.resource,
        required: distinct_by(required, |(resource, change)| (&resource.address, change.path.clone())),
        others: others.into_iter().map(whole).collect(),
        naming: naming(pool),
    }))
}

fn naming<'a>(pool: &Pool<'a>) -> Option<Naming<'a>> {
    let names = &pool.profile.attributes;
    let has_prefix = names.name_prefix.first(pool.values.after).exposed_text().is_some_and(|prefix| !prefix.is_empty());
    let path = names.name.pick(pool.values.before).filter(|_| !has_prefix)?.exact_path()?;
    let rule = pool.profile.naming.iter().find(|rule| pool.scope().all(&rule.when) != Truth::No);
    Some(Naming {
        path,
        joiner: rule.map_or("-", |rule| &rule.joiner),
        longest: rule.map_or(LONGEST_LABEL, |rule| rule.longest),
    })
}

/// A pool's name becomes the value of a node label.
const LONGEST_LABEL: usize = 63;
