//! The words for clusters and pools that lose all their nodes.

use super::causes::RootCauses;
use super::phrases::{self, forcing_paths, title};
use super::{advice, contents, procedure, rename};
use crate::finding::{Act, Message, Remedy};
use crate::impact::{ArrivalOrder, Cause, Confidence, Loss, Manner, PlacementObstacle};
use crate::inventory::live_nodes::CountSource;
use crate::inventory::{Cluster, DeclaredIn, Forcing, Pool};
use crate::profiles::AttributeOwner;
use crate::rules::PoolChange;
use crate::rules::{Room, Violation};
use crate::terraform::highlight::Highlight;
use crate::terraform::plan::{Action, Reason, Resource};
use crate::util::text::{listed, quoted};

const UNSEEN_DATA: &str = "The plan shows no sign of data on the nodes, but it cannot rule that out: a storage system's replicas, local volumes and hostPath files would be lost. --kube-context or --cluster tells.";

pub fn cluster_destroy(cluster: &Cluster<'_>, members: &[&PoolChange<'_>], causes: &RootCauses<'_>) -> Message {
    let resource = cluster.resource;
    let name =
        cluster.name().public_text().map_or("this cluster".to_owned(), |name| format!("cluster {}", quoted(&name)));
    let is_deleted = cluster.action == Action::Delete;
    let why = why(resource, &cluster.forcing, causes);
    let highlights = cluster.forcing.iter().take(Highlight::MOST).flat_map(|forcing| {
        Highlight::all_at(&forcing.path, resource.before.at(&forcing.path), &cluster.changes, "forces replacement")
    });
    let pools =
        listed(members.iter().map(|member| format!("{} ({})", title(member.pool), member.pool.resource.address)));
    let includes = if pools.is_empty() { String::new() } else { format!(" That includes {pools}.") };
    let leave = "To leave this cluster, build the new one under another address, move the workloads and their data, and delete this one last.";
    let fix = match causes.context.renames.successor_of_cluster(cluster) {
        Some(successor) => rename::steps(resource, successor.resource, &cluster.profile.forced_by, causes),
        None if causes.is_only_deferred() => causes.undo(),
        None => {
            let own = advice(&cluster.profile.advice).filter(|_| !is_deleted);
            procedure::undo(resource, causes).into_iter().chain(own).chain([Remedy::say(leave)]).collect()
        }
    };
    Message {
        summary: format!("{name} is {}: {why}", if is_deleted { "deleted" } else { "replaced" }),
        highlights: or_whole_resource(highlights.collect(), &why),
        effect: format!("Apply destroys the cluster with every node and every Kubernetes object in it.{includes}"),
        cause: Vec::new(),
        evidence: cluster.delete_remarks.iter().map(phrases::remark).collect(),
        fix,
        at_risk: Some("the whole cluster"),
    }
}

pub fn import_empty(outcome: &PoolChange<'_>, violation: &Violation<'_>, causes: &RootCauses<'_>) -> Message {
    let pool = outcome.pool;
    let reader = if pool.is_imported { "the import" } else { "refresh" };
    let unread = "The provider did not read the old value, so the plan shows no real difference: the running nodes may already match.";
    let ignore = procedure::ignore_changes(
        pool,
        "Check in the console that the running values are the ones you want. Then have Terraform overlook them, which also hides later edits of them.",
        "Add a new pool through its inputs, drain this one, and then take it out of the inputs.",
    );
    let lasting = Remedy::say("The lasting fix is a new pool, made by Terraform beside this one.");
    let fix = [Some(ignore), advice(&pool.profile.advice.import).filter(|_| pool.is_imported), Some(lasting)];
    let words = of_all_nodes(outcome, violation, causes);
    Message {
        summary: format!(
            "{} is replaced only because {reader} left {} empty",
            title(pool),
            forcing_paths(&pool.forcing)
        ),
        highlights: phrases::highlights(
            pool,
            violation.losses.iter().flat_map(|loss| &loss.paths),
            "was not read, and forces replacement",
        ),
        evidence: [vec![unread.to_owned()], words.evidence].concat(),
        fix: fix.into_iter().flatten().chain(procedure::evacuate(outcome)).collect(),
        ..words
    }
}

pub fn tag_replace(outcome: &PoolChange<'_>, violation: &Violation<'_>, causes: &RootCauses<'_>) -> Message {
    let pool = outcome.pool;
    let ignore = procedure::ignore_changes(pool, "Or keep the edit for new pools, and leave this one as it is.", "");
    let ignore = Some(ignore).filter(|step| !matches!(step.act, Act::Advice) && causes.hold().is_empty());
    let of_provider = [procedure::upgrade(pool), advice(&pool.profile.advice.tags)].into_iter().flatten();
    Message {
        summary: format!(
            "{} is replaced only because {} changed",
            title(pool),
            causes.edits().unwrap_or_else(|| forcing_paths(&pool.forcing))
        ),
        fix: of_provider.chain(causes.undo()).chain(ignore).collect(),
        ..of_all_nodes(outcome, violation, causes)
    }
}

pub fn pool_rename(
    outcome: &PoolChange<'_>,
    violation: &Violation<'_>,
    successor: &Pool<'_>,
    causes: &RootCauses<'_>,
) -> Message {
    let pool = outcome.pool;
    let to = &successor.resource.address;
    let words = of_all_nodes(outcome, violation, causes);
    Message {
        summary: format!("{} is destroyed and made again, because its address changed", title(pool)),
        evidence: [vec![format!("{to} creates a pool of the same name in the same cluster.")], words.evidence].concat(),
        fix: rename::of_pool(pool, successor, causes),
        ..words
    }
}

pub fn pool_replace(
    outcome: &PoolChange<'_>,
    violation: &Violation<'_>,
    room: Option<Room>,
    causes: &RootCauses<'_>,
) -> Message {
    let pool = outcome.pool;
    let room = room.map(|room| match room {
        Room::Enough => "the new pool comes first, with as many nodes".to_owned(),
        Room::ComesLater => "they have no new pool to go to".to_owned(),
        Room::Barred(PlacementObstacle::OtherCluster) => {
            "the new pool is not known to be in the same cluster".to_owned()
        }
        Room::Barred(PlacementObstacle::NewTaint) => "the new pool has a taint that they may not tolerate".to_owned(),
        Room::Barred(PlacementObstacle::LostLabel) => "the new pool lacks a label that they may select".to_owned(),
        Room::StartsWith(Some(count)) => format!("the new pool starts with only {}", phrases::nodes(pool, count)),
        Room::StartsWith(None) => "the plan does not say how many nodes the new pool starts with".to_owned(),
    });
    let words = of_all_nodes(outcome, violation, causes);
    Message {
        summary: format!("{} is replaced: {}", title(pool), why(pool.resource, &pool.forcing, causes)),
        evidence: words
            .evidence
            .into_iter()
            .chain(room.map(|room| format!("Only stateless pods run there, and {room}.")))
            .collect(),
        fix: procedure::undo_or_migrate(outcome, causes),
        ..words
    }
}

pub fn pool_delete(outcome: &PoolChange<'_>, violation: &Violation<'_>, causes: &RootCauses<'_>) -> Message {
    Message {
        summary: match outcome.pool.declared_in {
            DeclaredIn::Request => format!("this resource deletes {}", title(outcome.pool)),
            _ => format!("{} is deleted: {}", title(outcome.pool), why(outcome.pool.resource, &[], causes)),
        },
        fix: procedure::undo_or_migrate(outcome, causes),
        ..of_all_nodes(outcome, violation, causes)
    }
}

/// The marks, effect and evidence of a loss of the whole pool.
pub fn of_all_nodes(outcome: &PoolChange<'_>, violation: &Violation<'_>, causes: &RootCauses<'_>) -> Message {
    let (pool, losses) = (outcome.pool, &violation.losses);
    let mut evidence: Vec<String> = losses.iter().flat_map(|loss| basis(loss)).collect();
    evidence.dedup();
    if losses.iter().any(|loss| matches!(loss.cause, Cause::Replaced | Cause::Deleted { .. })) {
        evidence.extend(shortfall(outcome, causes));
    }
    evidence.extend(pool.delete_remarks.iter().filter(|_| pool.action.destroys()).map(phrases::remark));
    evidence
        .extend((outcome.live_nodes.count.basis == CountSource::UnprovenZero).then(|| phrases::live_count(outcome)));
    evidence.extend(contents::occupants(outcome));
    if outcome.data().is_none() {
        evidence.extend(contents::grounds(outcome));
        evidence.extend(
            (outcome.declared_stateful.is_none() && outcome.contents.is_none()).then(|| UNSEEN_DATA.to_owned()),
        );
    }
    let label = match losses[0].cause {
        Cause::WithCluster => "destroyed with its cluster".to_owned(),
        _ if pool.declared_in == DeclaredIn::Request => "orders the removal".to_owned(),
        _ => why(pool.resource, &[], causes),
    };
    let mut effects: Vec<String> = losses.iter().map(|loss| effect(outcome, loss)).collect();
    effects.dedup();
    Message {
        highlights: or_whole_resource(losses.iter().flat_map(|loss| highlights(pool, loss)).collect(), &label),
        effect: phrases::sentences(effects),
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

fn effect(outcome: &PoolChange<'_>, loss: &Loss<'_>) -> String {
    let nodes = phrases::all_nodes(outcome);
    let lead = match (&loss.cause, outcome.impact.arrival.as_ref().map(|arrival| arrival.order)) {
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
    phrases::sentences([&lead].into_iter().chain(&outcome.pool.profile.delete.effect))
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
fn shortfall(outcome: &PoolChange<'_>, causes: &RootCauses<'_>) -> Vec<String> {
    let (pool, live) = (outcome.pool, outcome.live_nodes.count);
    let start = outcome.group.nodes_added().filter(|_| outcome.impact.arrival.is_some() && !pool.hides_numbers());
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
