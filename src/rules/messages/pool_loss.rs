//! The words for clusters and pools that lose all their nodes.

use super::phrases::{forcing_paths, title};
use super::{contents, machines, phrases};
use crate::impact::{ArrivalOrder, Cause, Confidence, Extent, Loss, Manner};
use crate::inventory::live_nodes::CountSource;
use crate::inventory::{DeclaredIn, Forcing, Pool};
use crate::profiles::AttributeOwner;
use crate::rules::{Message, PoolChange, RootCauses, Violation};
use crate::terraform::highlight::Highlight;
use crate::terraform::plan::{Action, Path, Reason, Resource, diff};

const UNSEEN_DATA: &str = "The plan shows no sign of data on the nodes, but it cannot rule that out: a storage system's replicas, local volumes and hostPath files would be lost. --kube-context or --cluster tells.";

/// The highlights, effect and evidence of a loss of the whole pool.
pub fn of_all_nodes(pool_change: &PoolChange<'_>, violation: &Violation<'_>, causes: &RootCauses<'_>) -> Message {
    let (pool, losses) = (pool_change.pool, &violation.losses);
    let mut evidence: Vec<String> = losses.iter().flat_map(|loss| basis(loss)).collect();
    evidence.dedup();
    if losses.iter().any(|loss| matches!(loss.cause, Cause::Replaced | Cause::Deleted { .. })) {
        evidence.extend(shortfall(pool_change, causes));
    }
    evidence.extend(pool.delete_remarks.iter().filter(|_| pool.action.destroys()).map(phrases::remark));
    evidence.extend(
        (pool_change.live_nodes.count.basis == CountSource::UnprovenZero).then(|| phrases::live_count(pool_change)),
    );
    evidence.extend(machines::ground(pool));
    evidence.extend(contents::occupants(pool_change));
    if pool_change.data().is_none() && violation.takes_disks() {
        evidence.extend(contents::grounds(pool_change));
        evidence.extend(
            (pool_change.declared_stateful.is_none() && pool_change.contents.is_none()).then(|| UNSEEN_DATA.to_owned()),
        );
    }
    let label = match losses[0].cause {
        Cause::WithCluster => "destroyed with its cluster".to_owned(),
        _ if pool.declared_in == DeclaredIn::Request => "orders the removal".to_owned(),
        _ => why(pool.resource, &[], causes),
    };
    let mut effects: Vec<String> = losses.iter().map(|loss| effect(pool_change, loss)).collect();
    effects.dedup();
    Message {
        highlights: or_whole_resource(losses.iter().flat_map(|loss| highlights(pool, loss)).collect(), &label),
        effect: phrases::sentences(effects),
        reason: reason(pool_change, losses[0]),
        evidence,
        ..Message::default()
    }
}

fn highlights(pool: &Pool<'_>, loss: &Loss<'_>) -> Vec<Highlight> {
    let label = match loss.cause {
        Cause::Roll(_) if loss.edit.is_some() => "reaches the pool's nodes",
        Cause::Roll(_) => "shown as an update in place",
        _ if pool.resource.action == Action::Update => "replaces the pool, though the plan shows an update in place",
        _ => "forces replacement",
    };
    let force = match &loss.manner {
        Manner::Forced(Some(setting)) if setting.owner == AttributeOwner::Own => {
            phrases::highlights(pool, [&setting.path], "overrides disruption budgets")
        }
        Manner::Together(Some(setting)) => phrases::highlights(pool, [&setting.path], "lets all nodes go at once"),
        _ => Vec::new(),
    };
    let deleting = pool.deleting_changes().iter().map(|change| Highlight::change(change, "deletes the pool")).collect();
    [phrases::loss_highlights(pool, loss, label), deleting, force].concat()
}

/// What a roll rests on.
fn basis(loss: &Loss<'_>) -> Vec<String> {
    let Cause::Roll(fact) = loss.cause else { return Vec::new() };
    let hedge = if loss.confidence == Confidence::Unverified { "Not verified; inferred from" } else { "Source:" };
    let force = match &loss.manner {
        Manner::Forced(Some(setting)) => {
            Some(format!("With {}, disruption budgets do not hold the roll back.", phrases::setting(setting)))
        }
        Manner::Together(Some(setting)) => {
            Some(format!("With {}, every node may be unavailable at the same time.", phrases::setting(setting)))
        }
        _ => None,
    };
    force.into_iter().chain([format!("{hedge} {}", fact.source)]).collect()
}

fn effect(pool_change: &PoolChange<'_>, loss: &Loss<'_>) -> String {
    let nodes = phrases::all_nodes(pool_change);
    let lead = match (&loss.cause, pool_change.impact.arrival.as_ref().map(|arrival| arrival.order)) {
        (Cause::WithCluster, _) => return format!("The cluster is destroyed, and takes the pool and {nodes} with it."),
        (Cause::Roll(fact), _) => return fact.effect.clone(),
        (_, Some(ArrivalOrder::BeforeTheOldGo)) => {
            format!(
                "Apply creates the replacement, then destroys {nodes}. create_before_destroy waits for no pod and no data to move."
            )
        }
        (_, Some(ArrivalOrder::AfterTheOldGo)) => format!("Apply destroys {nodes} before the replacement exists."),
        _ => format!("Apply destroys {nodes}."),
    };
    phrases::sentences([&lead].into_iter().chain(&pool_change.pool.profile.delete.effect))
}

/// The picture of the nodes says how many go, so this says why nothing saves what is on them.
fn reason(pool_change: &PoolChange<'_>, loss: &Loss<'_>) -> Option<String> {
    let comes_first = pool_change.impact.arrival.as_ref().is_some_and(|new| new.order == ArrivalOrder::BeforeTheOldGo);
    match loss.cause {
        Cause::Roll(_) | Cause::WithCluster => None,
        _ if comes_first => Some("create_before_destroy waits for no pod and no data to move.".to_owned()),
        _ => Some(
            pool_change
                .pool
                .profile
                .delete
                .effect
                .clone()
                .unwrap_or("Apply waits for no pod and no data to move.".to_owned()),
        ),
    }
}

/// What forces the replacement of a resource that is no pool, or else why it goes.
pub fn of_forcing(resource: &Resource, causes: &RootCauses<'_>) -> Vec<Highlight> {
    let (forcing, changes) = (Forcing::all_of(resource), diff(&Path::default(), &resource.before, &resource.after));
    let marks = forcing.iter().take(Highlight::MOST).flat_map(|forcing| {
        Highlight::all_at(&forcing.path, resource.before.at(&forcing.path), &changes, "forces replacement")
    });
    or_whole_resource(marks.collect(), &why(resource, &forcing, causes))
}

pub fn or_whole_resource(highlights: Vec<Highlight>, label: &str) -> Vec<Highlight> {
    if highlights.is_empty() { vec![Highlight::resource(label)] } else { highlights }
}

/// Why the resource goes, to follow a colon.
pub fn why(resource: &Resource, forcing: &[Forcing], causes: &RootCauses<'_>) -> String {
    let reason = match resource.reason {
        _ if resource.deposed.is_some() => "an earlier replacement left this old object behind",
        Reason::Tainted => "it is marked as tainted",
        Reason::Requested => "the plan was made with -replace",
        Reason::Triggered => "replace_triggered_by fired",
        Reason::BlockRemoved => "its block is gone from the configuration",
        Reason::ModuleRemoved => "its module is gone from the configuration",
        Reason::InstanceRemoved => "count or for_each no longer includes it",
        _ if !forcing.is_empty() => return causes.forces(&forcing_paths(forcing)),
        _ if resource.action == Action::Delete => "the plan destroys it",
        _ if resource.action == Action::Update => "this update of its cluster removes it",
        _ => "the plan does not say which attribute forces it",
    };
    reason.to_owned()
}

/// What makes the gap worse than the loss of one pool.
fn shortfall(pool_change: &PoolChange<'_>, causes: &RootCauses<'_>) -> Vec<String> {
    let (pool, live) = (pool_change.pool, pool_change.live_nodes.count);
    let start =
        pool_change.group.nodes_added().filter(|_| pool_change.impact.arrival.is_some() && !pool.hides_numbers());
    let smaller = start.filter(|start| live.may_exceed(*start)).and_then(|start| {
        let holds = live.known().map(|count| format!("holds {count}"));
        let holds = holds.or(live.all().map(|high| format!("may hold up to {high}")))?;
        Some(format!("The replacement starts with {}, and the pool {holds} now.", phrases::nodes(pool, start)))
    });
    let together = causes.context.pools_lost_with(pool).map(|count| {
        format!("All {count} pools that the plan has in this cluster go in the same apply, so their pods may have nowhere to run.")
    });
    smaller.into_iter().chain(together).collect()
}

/// What the rolls do, as a clause: `changing version rebuilds every node of pool "web"`.
pub fn roll_clause(pool: &Pool<'_>, rolls: &[&Loss<'_>], causes: &RootCauses<'_>) -> String {
    let paths = causes.edits().unwrap_or_else(|| phrases::asking_attributes(pool, rolls));
    let cause = if paths.is_empty() { "this update".to_owned() } else { format!("changing {paths}") };
    let of_all = || rolls.iter().filter(|roll| roll.extent == Extent::All && roll.is_of_whole_pool());
    let (verb, nodes) =
        match of_all().map(|roll| roll.confidence).min_by_key(|confidence| *confidence != Confidence::Certain) {
            Some(Confidence::Certain) => ("rebuilds", "every node of "),
            Some(_) => ("may rebuild", "every node of "),
            None => ("may rebuild", "nodes of "),
        };
    format!("{cause} {verb} {}{}", if pool.profile.single_node { "" } else { nodes }, title(pool))
}
