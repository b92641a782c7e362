//! Chooses what a finding asks of the user's files. Where no patch is certain, it says why.

use super::story::{Story, has_drifted};
use super::{migration, procedure, rename, resize};
use crate::fix::{Count, CountOwner, Repair};
use crate::impact::{Cause, Loss};
use crate::inventory::{Cluster, Forcing, Ground, Pool};
use crate::policy::Ruling;
use crate::profiles::{Names, Truth};
use crate::rules::{Breach, Subject};
use crate::severity::Severity;
use crate::simulate::Outcome;
use crate::terraform::highlight::Mark;
use crate::terraform::plan::{Action, Change, Path, Reason, Resource};
use crate::terraform::references::Hitch;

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

pub type Choice<'a> = Result<Repair<'a>, Doubt>;

pub fn choose<'a>(ruling: &Ruling<'a>, story: &Story<'a>) -> Choice<'a> {
    match (ruling.subject, &ruling.violation.breach) {
        (_, Breach::NoProfile | Breach::WeakEvidence(_) | Breach::ScalingBounds(_) | Breach::EvictingTaint) => {
            Err(Doubt::NeedsDecision)
        }
        (_, Breach::ApplyRejected(_) | Breach::NodeAccessLost(_)) => Err(Doubt::NeedsDecision),
        (Subject::Pool(outcome), _) => of_pool(outcome, ruling, story),
        (Subject::Cluster { cluster, .. }, _) => of_cluster(cluster, story),
        (Subject::Other { resource, .. }, Breach::StorageDestroy(fallout)) => match fallout.disposal.successor {
            Some(successor) => moving(resource, successor, &Names::default(), story),
            None => Err(Doubt::NeedsDecision),
        },
        (Subject::Other { .. }, _) => Err(Doubt::NeedsDecision),
    }
}

fn of_cluster<'a>(cluster: &Cluster<'a>, story: &Story<'a>) -> Choice<'a> {
    match rename::successor_of(cluster, story) {
        Some(successor) => moving(cluster.resource, successor.resource, &cluster.profile.forced_by, story),
        None if cluster.action == Action::Delete => Err(Doubt::Deletion),
        None => ignoring(cluster.resource, &cluster.forcing, &cluster.changes).ok_or(Doubt::NeedsDecision),
    }
}

fn of_pool<'a>(outcome: &'a Outcome<'a>, ruling: &Ruling<'a>, story: &Story<'a>) -> Choice<'a> {
    let pool = outcome.pool;
    // A second pool is too much for what passes anyway.
    let migrate = || match ruling.is_blocking || ruling.severity == Severity::Error {
        true => migration::second_pool(outcome, story.scene),
        false => Err(Doubt::NeedsDecision),
    };
    match outcome.impact.losses.first().map(|loss| &loss.cause) {
        Some(Cause::WithCluster) => {
            let cluster = pool.cluster.map(|cluster| &story.scene.clusters[cluster.position]);
            cluster.and_then(|cluster| of_cluster(cluster, story).ok()).ok_or(Doubt::WithCluster)
        }
        Some(Cause::Deleted { successor: None }) => Err(Doubt::Deletion),
        Some(Cause::Deleted { successor: Some(successor) }) if successor.exists() => Err(Doubt::Shifted),
        Some(Cause::Deleted { successor: Some(successor) }) => {
            moving(pool.resource, successor.resource, &pool.profile.replace.forced_by, story)
        }
        Some(Cause::Replaced) => of_replacement(pool, story).unwrap_or_else(migrate),
        _ if is_rebuilt(outcome) => migrate(),
        _ => of_resize(outcome),
    }
}

/// None for a replacement that is meant.
fn of_replacement<'a>(pool: &Pool<'a>, story: &Story<'_>) -> Option<Choice<'a>> {
    if story.scene.is_shifted_onto(pool) {
        return Some(Err(Doubt::Shifted));
    }
    if pool.resource.reason != Reason::Unstated {
        return Some(Err(Doubt::NotByAnEdit));
    }
    let start_count = procedure::only_start_count_forces(pool).then(|| Repair::Ignore {
        resource: pool.resource,
        paths: procedure::ignored_paths(&pool.forcing),
        changes: pool.changes.iter().filter(|change| change.path == pool.forcing[0].path).cloned().collect(),
    });
    start_count.or_else(|| ignoring(pool.resource, &pool.forcing, &pool.changes)).map(Ok)
}

/// A new minimum is only reported to rebuild nodes, so it counts only where they hold data.
fn is_rebuilt(outcome: &Outcome<'_>) -> bool {
    outcome.impact.losses.iter().any(|loss| match loss.cause {
        Cause::MinimumChanged { .. } => outcome.data().is_some(),
        _ => loss.is_of_whole_pool(),
    })
}

fn of_resize<'a>(outcome: &Outcome<'a>) -> Choice<'a> {
    let (pool, losses) = (outcome.pool, &outcome.impact.losses);
    if losses.iter().any(|loss| matches!(loss.cause, Cause::ZonesDropped | Cause::MaximumLowered { .. })) {
        return Err(Doubt::NeedsDecision);
    }
    let lowered = losses.iter().find(|loss| matches!(loss.cause, Cause::CountLowered { .. }));
    let is_autoscalers = pool.new.size.count.path.as_ref().is_some_and(|path| resize::autoscaler_owns(pool, path));
    match lowered.map(Loss::grown_from) {
        _ if outcome.impact.count.is_some_and(|count| count.is_reset()) => counting(outcome, CountOwner::Configuration),
        Some(_) if is_autoscalers => counting(outcome, CountOwner::Autoscaler),
        Some(Some(before)) if Some(before) == pool.new.size.total() => counting(outcome, CountOwner::Configuration),
        _ => Err(Doubt::NeedsDecision),
    }
}

fn moving<'a>(old: &'a Resource, new: &'a Resource, forced_by: &Names, story: &Story<'_>) -> Choice<'a> {
    let renaming = story.scene.causes.renaming(old, new).ok_or(Doubt::NeedsDecision)?;
    let forced = rename::still_forcing(&renaming, (old, new), forced_by, story);
    match renaming.hitch {
        Some(hitch) => Err(Doubt::Rename(hitch)),
        None if !forced.is_empty() => Err(Doubt::AlsoReplaced(forced)),
        None => Ok(Repair::Move { old, new, moves: renaming.moves }),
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
