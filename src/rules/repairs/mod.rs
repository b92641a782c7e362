//! The choices of repair that rules share. Where no patch is certain, the choice says why.

pub mod second_pool;

use super::{PlanContext, PoolChange, has_drifted};
use crate::fix::{self, Count, CountOwner, Repair};
use crate::impact::{Cause, Loss};
use crate::inventory::{Cluster, DeclaredIn, Forcing, ForcingReason, Pool};
use crate::profiles::{Names, Truth};
use crate::terraform::highlight::Highlight;
use crate::terraform::plan::{Action, Change, Path, Reason, Resource};
use crate::terraform::references::{MoveProblem, Renaming};
use crate::util::grouping::distinct;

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
    /// The minimum was raised to add nodes, past a count that the block ignores.
    CountIgnored,
    UnevenZones,
    /// It is a node, a part of a cluster resource, or a Kubernetes object.
    NoOwnBlock,
    WithCluster,
}

#[derive(Clone, Copy)]
pub struct RepairRequest<'a> {
    pub context: &'a PlanContext<'a>,
    /// Whether the finding is an error, or blocks the plan as a warning.
    pub is_grave: bool,
}

pub type Choice<'a> = Result<Repair<'a>, NoPatch>;

pub fn of_cluster<'a>(cluster: &Cluster<'a>, context: &PlanContext<'a>) -> Choice<'a> {
    match context.renames.successor_of_cluster(cluster) {
        Some(successor) => moving(cluster.resource, successor.resource, &cluster.profile.forced_by, context),
        None if cluster.action == Action::Delete => Err(NoPatch::Deletion),
        None => ignoring(cluster.resource, &cluster.forcing, &cluster.changes).ok_or(NoPatch::NeedsDecision),
    }
}

/// It answers what happens to the pool, and not one rule, so that all findings on a pool ask for the same patch.
pub fn of_pool<'a>(pool_change: &'a PoolChange<'a>, request: RepairRequest<'a>) -> Choice<'a> {
    let (pool, context) = (pool_change.pool, request.context);
    // A second pool is too much for what passes anyway.
    let migrate = || match request.is_grave {
        _ if pool.profile.is_one_machine() => holding_machine(pool_change),
        true => second_pool::choose(pool_change, context),
        false => Err(NoPatch::NeedsDecision),
    };
    match pool_change.impact.losses.first().map(|loss| &loss.cause) {
        Some(Cause::WithCluster) => {
            let cluster = pool.cluster.map(|cluster| &context.clusters[cluster.position]);
            cluster.and_then(|cluster| of_cluster(cluster, context).ok()).ok_or(NoPatch::WithCluster)
        }
        Some(Cause::Deleted { successor: None }) => Err(NoPatch::Deletion),
        Some(Cause::Deleted { successor: Some(successor) }) if successor.exists() => Err(NoPatch::Shifted),
        Some(Cause::Deleted { successor: Some(successor) }) => {
            moving(pool.resource, successor.resource, &pool.profile.replace.forced_by, context)
        }
        Some(Cause::Replaced) => of_replacement(pool, context).unwrap_or_else(migrate),
        _ if context.is_grown_in_vain(pool) => Err(NoPatch::CountIgnored),
        _ if is_rebuilt(pool_change) => migrate(),
        _ => of_resize(pool_change),
    }
}

/// What `ignore_changes` has to list, so that apply neither replaces nor wipes a machine.
pub fn machine_paths(pool_change: &PoolChange<'_>) -> Vec<Path> {
    let wipes = pool_change.impact.losses.iter().filter(|loss| loss.takes_disks());
    distinct(wipes.flat_map(|loss| &loss.paths).map(Path::argument))
}

/// A machine that is then replaced on request gets the new values.
fn holding_machine<'a>(pool_change: &PoolChange<'a>) -> Choice<'a> {
    let (pool, paths) = (pool_change.pool, machine_paths(pool_change));

    let changes = pool_change.changes_at(&paths);
    (!pool.profile.only_configures() && !paths.is_empty())
        .then_some(Repair::Ignore { resource: pool.resource, paths, changes })
        .ok_or(NoPatch::NeedsDecision)
}

/// None for a replacement that is meant.
fn of_replacement<'a>(pool: &Pool<'a>, context: &PlanContext<'_>) -> Option<Choice<'a>> {
    if context.renames.is_shifted(pool) {
        return Some(Err(NoPatch::Shifted));
    }
    if pool.resource.reason != Reason::Unstated {
        return Some(Err(NoPatch::NotByAnEdit));
    }
    let start_count = only_start_count_forces(pool).then(|| Repair::Ignore {
        resource: pool.resource,
        paths: ignored_paths(&pool.forcing),
        changes: pool.changes.iter().filter(|change| change.path == pool.forcing[0].path).cloned().collect(),
    });
    start_count.or_else(|| ignoring(pool.resource, &pool.forcing, &pool.changes)).map(Ok)
}

/// A new minimum is only reported to rebuild nodes, so it counts only where they hold data.
fn is_rebuilt(pool_change: &PoolChange<'_>) -> bool {
    pool_change.impact.losses.iter().any(|loss| match loss.cause {
        Cause::MinimumChanged { .. } => pool_change.data().is_some(),
        _ => loss.is_of_whole_pool(),
    })
}

fn of_resize<'a>(pool_change: &PoolChange<'a>) -> Choice<'a> {
    let (pool, losses) = (pool_change.pool, &pool_change.impact.losses);
    if losses.iter().any(|loss| matches!(loss.cause, Cause::ZonesDropped | Cause::MaximumLowered { .. })) {
        return Err(NoPatch::NeedsDecision);
    }
    let lowered = losses.iter().find(|loss| matches!(loss.cause, Cause::CountLowered { .. }));
    let is_autoscalers = pool.new.size.count.path.as_ref().is_some_and(|path| autoscaler_owns(pool, path));
    match lowered.map(Loss::grown_from) {
        _ if pool_change.impact.count.is_some_and(|count| count.is_reset()) => {
            counting(pool_change, CountOwner::Configuration)
        }
        Some(_) if is_autoscalers => counting(pool_change, CountOwner::Autoscaler),
        Some(Some(before)) if Some(before) == pool.new.size.total() => counting(pool_change, CountOwner::Configuration),
        _ => Err(NoPatch::NeedsDecision),
    }
}

pub fn moving<'a>(old: &'a Resource, new: &'a Resource, forced_by: &Names, context: &PlanContext<'_>) -> Choice<'a> {
    let renaming = context.causes.renaming(old, new).ok_or(NoPatch::NeedsDecision)?;
    let forced = still_forcing(&renaming, (old, new), forced_by, context);
    match renaming.problem {
        Some(problem) => Err(NoPatch::Rename(problem)),
        None if !forced.is_empty() => Err(NoPatch::AlsoReplaced(forced)),
        None => Ok(Repair::Move { old, new, moves: renaming.moves }),
    }
}

pub fn removed_block(resource: &Resource) -> Option<Vec<String>> {
    resource.parsed_address.as_ref().map(fix::removed_block)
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
        Repair::Ignore { resource, paths: ignored_paths(forcing), changes: forcing.iter().flat_map(forced).collect() }
    })
}

fn counting<'a>(pool_change: &PoolChange<'a>, owner: CountOwner) -> Choice<'a> {
    let (pool, size) = (pool_change.pool, &pool_change.pool.new.size);
    let live = pool_change.live_nodes.count.known().filter(|_| !pool.hides_numbers()).ok_or(NoPatch::CountUnknown)?;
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

/// Whether `path` is the count of a pool that an autoscaler sizes.
pub fn autoscaler_owns(pool: &Pool<'_>, path: &Path) -> bool {
    let size = &pool.new.size;
    size.autoscaled == Truth::Yes
        && pool.refreshed.is_some_and(|live| size.total_max().is_none_or(|max| live.count <= max))
        && size.count.path.as_ref() == Some(path)
}

/// What `ignore_changes` has to list, so that nothing forces the replacement.
pub fn ignored_paths(forcing: &[Forcing]) -> Vec<Path> {
    let path = |forcing: &Forcing| {
        if forcing.reason == ForcingReason::Unread { forcing.path.attribute() } else { forcing.path.argument() }
    };
    let mut paths: Vec<Path> = forcing.iter().map(path).collect();
    paths.dedup();
    paths
}

pub fn only_start_count_forces(pool: &Pool<'_>) -> bool {
    let start = pool.new.size.start_count.path.as_ref().filter(|path| pool.new.size.count.path.as_ref() != Some(path));
    matches!(pool.forcing.as_slice(), [only] if Some(&only.path) == start) && pool.resource.reason == Reason::Unstated
}

/// The differences that would replace a resource at its new address.
pub fn still_forcing(
    renaming: &Renaming,
    (old, new): (&Resource, &Resource),
    forced_by: &Names,
    context: &PlanContext<'_>,
) -> Vec<Path> {
    context.causes.left_after(renaming, old, new).into_iter().filter(|path| forced_by.cover(path)).collect()
}
