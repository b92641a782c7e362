//! Chooses what a finding asks of the user's files. Where no patch is certain, it says why.

use super::causes::{RootCauses, has_drifted};
use super::{migration, procedure, rename, resize};
use crate::fix::{Count, CountOwner, Repair};
use crate::impact::{Cause, Loss};
use crate::inventory::{Cluster, DeclaredIn, Forcing, ForcingReason, Pool};
use crate::policy::Decision;
use crate::profiles::{Names, Truth};
use crate::rules::PoolChange;
use crate::rules::{Breach, Subject};
use crate::severity::Severity;
use crate::terraform::highlight::Highlight;
use crate::terraform::plan::{Action, Change, Path, Reason, Resource};
use crate::terraform::references::MoveProblem;

/// Why a finding asks for no patch.
#[derive(Clone, Debug)]
pub enum NoPatch {
    /// No edit of the files is the answer, or only the user can choose it.
    NeedsDecision,
    Deletion,
    NotByAnEdit,
    /// The cause is outside the pool, or may be no edit at all.
    Cause,
    Shifted,
    Rename(MoveProblem),
    /// These would replace it at its new address.
    AlsoReplaced(Vec<Path>),
    CountUnknown,
    UnevenZones,
    /// It is a node, a part of a cluster resource, or a Kubernetes object.
    NoOwnBlock,
    WithCluster,
}

pub type Choice<'a> = Result<Repair<'a>, NoPatch>;

pub fn choose<'a>(decision: &Decision<'a>, causes: &RootCauses<'a>) -> Choice<'a> {
    match (decision.subject, &decision.violation.breach) {
        (_, Breach::NoProfile | Breach::WeakEvidence(_) | Breach::ScalingBounds(_) | Breach::EvictingTaint) => {
            Err(NoPatch::NeedsDecision)
        }
        (_, Breach::ApplyRejected(_) | Breach::NodeAccessLost(_)) => Err(NoPatch::NeedsDecision),
        (Subject::Pool(outcome), _) => of_pool(outcome, decision, causes),
        (Subject::Cluster { cluster, .. }, _) => of_cluster(cluster, causes),
        (Subject::Other { resource, .. }, Breach::StorageDestroy(deleted_volumes)) => match deleted_volumes.successor {
            Some(successor) => moving(resource, successor, &Names::default(), causes),
            None => Err(NoPatch::NeedsDecision),
        },
        (Subject::Other { .. }, _) => Err(NoPatch::NeedsDecision),
    }
}

fn of_cluster<'a>(cluster: &Cluster<'a>, causes: &RootCauses<'a>) -> Choice<'a> {
    match causes.context.renames.successor_of_cluster(cluster) {
        Some(successor) => moving(cluster.resource, successor.resource, &cluster.profile.forced_by, causes),
        None if cluster.action == Action::Delete => Err(NoPatch::Deletion),
        None => ignoring(cluster.resource, &cluster.forcing, &cluster.changes).ok_or(NoPatch::NeedsDecision),
    }
}

fn of_pool<'a>(outcome: &'a PoolChange<'a>, decision: &Decision<'a>, causes: &RootCauses<'a>) -> Choice<'a> {
    let pool = outcome.pool;
    // A second pool is too much for what passes anyway.
    let migrate = || match decision.is_blocking || decision.severity == Severity::Error {
        true => migration::second_pool(outcome, causes.context),
        false => Err(NoPatch::NeedsDecision),
    };
    match outcome.impact.losses.first().map(|loss| &loss.cause) {
        Some(Cause::WithCluster) => {
            let cluster = pool.cluster.map(|cluster| &causes.context.clusters[cluster.position]);
            cluster.and_then(|cluster| of_cluster(cluster, causes).ok()).ok_or(NoPatch::WithCluster)
        }
        Some(Cause::Deleted { successor: None }) => Err(NoPatch::Deletion),
        Some(Cause::Deleted { successor: Some(successor) }) if successor.exists() => Err(NoPatch::Shifted),
        Some(Cause::Deleted { successor: Some(successor) }) => {
            moving(pool.resource, successor.resource, &pool.profile.replace.forced_by, causes)
        }
        Some(Cause::Replaced) => of_replacement(pool, causes).unwrap_or_else(migrate),
        _ if is_rebuilt(outcome) => migrate(),
        _ => of_resize(outcome),
    }
}

/// None for a replacement that is meant.
fn of_replacement<'a>(pool: &Pool<'a>, causes: &RootCauses<'_>) -> Option<Choice<'a>> {
    if causes.context.renames.is_shifted(pool) {
        return Some(Err(NoPatch::Shifted));
    }
    if pool.resource.reason != Reason::Unstated {
        return Some(Err(NoPatch::NotByAnEdit));
    }
    let start_count = procedure::only_start_count_forces(pool).then(|| Repair::Ignore {
        resource: pool.resource,
        paths: procedure::ignored_paths(&pool.forcing),
        changes: pool.changes.iter().filter(|change| change.path == pool.forcing[0].path).cloned().collect(),
    });
    start_count.or_else(|| ignoring(pool.resource, &pool.forcing, &pool.changes)).map(Ok)
}

/// A new minimum is only reported to rebuild nodes, so it counts only where they hold data.
fn is_rebuilt(outcome: &PoolChange<'_>) -> bool {
    outcome.impact.losses.iter().any(|loss| match loss.cause {
        Cause::MinimumChanged { .. } => outcome.data().is_some(),
        _ => loss.is_of_whole_pool(),
    })
}

fn of_resize<'a>(outcome: &PoolChange<'a>) -> Choice<'a> {
    let (pool, losses) = (outcome.pool, &outcome.impact.losses);
    if losses.iter().any(|loss| matches!(loss.cause, Cause::ZonesDropped | Cause::MaximumLowered { .. })) {
        return Err(NoPatch::NeedsDecision);
    }
    let lowered = losses.iter().find(|loss| matches!(loss.cause, Cause::CountLowered { .. }));
    let is_autoscalers = pool.new.size.count.path.as_ref().is_some_and(|path| resize::autoscaler_owns(pool, path));
    match lowered.map(Loss::grown_from) {
        _ if outcome.impact.count.is_some_and(|count| count.is_reset()) => counting(outcome, CountOwner::Configuration),
        Some(_) if is_autoscalers => counting(outcome, CountOwner::Autoscaler),
        Some(Some(before)) if Some(before) == pool.new.size.total() => counting(outcome, CountOwner::Configuration),
        _ => Err(NoPatch::NeedsDecision),
    }
}

fn moving<'a>(old: &'a Resource, new: &'a Resource, forced_by: &Names, causes: &RootCauses<'_>) -> Choice<'a> {
    let renaming = causes.context.causes.renaming(old, new).ok_or(NoPatch::NeedsDecision)?;
    let forced = rename::still_forcing(&renaming, (old, new), forced_by, causes);
    match renaming.problem {
        Some(problem) => Err(NoPatch::Rename(problem)),
        None if !forced.is_empty() => Err(NoPatch::AlsoReplaced(forced)),
        None => Ok(Repair::Move { old, new, moves: renaming.moves }),
    }
}

/// None unless tags, an import or drift are all that force the replacement.
fn ignoring<'a>(resource: &'a Resource, forcing: &[Forcing], changes: &[Change]) -> Option<Repair<'a>> {
    let forced =
        |one: &Forcing| changes.iter().filter(|change| change.path.overlaps(&one.path)).cloned().collect::<Vec<_>>();
    let is_idle = |one: &Forcing| {
        let own = forced(one);
        one.reason != ForcingReason::Other || !own.is_empty() && own.iter().all(|change| has_drifted(resource, change))
    };
    let is_plain =
        resource.held_in.is_none() && resource.reason == Reason::Unstated && resource.action != Action::Update;
    (is_plain && (1..=Highlight::MOST).contains(&forcing.len()) && forcing.iter().all(is_idle)).then(|| {
        Repair::Ignore {
            resource,
            paths: procedure::ignored_paths(forcing),
            changes: forcing.iter().flat_map(forced).collect(),
        }
    })
}

fn counting<'a>(outcome: &PoolChange<'a>, owner: CountOwner) -> Choice<'a> {
    let (pool, size) = (outcome.pool, &outcome.pool.new.size);
    let live = outcome.live_nodes.count.known().filter(|_| !pool.hides_numbers()).ok_or(NoPatch::CountUnknown)?;
    let path =
        size.count.path.clone().filter(|_| pool.declared_in != DeclaredIn::Manifest).ok_or(NoPatch::NoOwnBlock)?;
    let zones = pool.old.size.zone_factor().max(1);
    let is_within_limits = size.autoscaled != Truth::Yes
        || size.total_min().is_none_or(|min| min <= live) && size.total_max().is_none_or(|max| live <= max);
    match live % zones {
        0 if is_within_limits => Ok(Repair::Count(Count { resource: pool.resource, path, count: live / zones, owner })),
        0 => Err(NoPatch::NeedsDecision),
        _ => Err(NoPatch::UnevenZones),
    }
}
