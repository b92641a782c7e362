//! The words for a count that an update sends unseen.

use super::phrases::nodes;
use super::{phrases, procedure};
use crate::inventory::live_nodes::CountSource;
use crate::inventory::{Field, Pool};
use crate::profiles::profile::{CountOnUpdate, Sent};
use crate::profiles::{VersionOrigin, short_name};
use crate::rules::{Message, PoolChange, Remedy, RootCauses};
use crate::util::text::{listed, shell_word};

pub fn sent(pool: &Pool<'_>) -> String {
    pool.new.size.sent_total().map_or("a count that is unknown until apply".to_owned(), |count| nodes(pool, count))
}

pub fn is_in_diff(pool: &Pool<'_>) -> bool {
    pool.new.size.count.path.as_ref().is_some_and(|count| pool.is_changed(count))
}

/// For a pool whose minimum is raised above a count that its block ignores.
pub fn grow_by_count(pool: &Pool<'_>) -> Remedy {
    let (count, min) = (listed(&pool.new.size.count.path), listed(&pool.new.size.min.path));
    Remedy::say(match procedure::installed_module(pool) {
        Some(note) => format!(
            "The block has {count} in ignore_changes, so a new count is not sent. {note} Put {min} back, and add the nodes in the cloud's console."
        ),
        None => format!(
            "The block has {count} in ignore_changes, so a new count is not sent. To add nodes, put {min} back, and raise only {count}, with that entry taken out for one apply."
        ),
    })
}

/// The highlight, effect, evidence and fix of a count that is sent unseen.
pub fn message(pool_change: &PoolChange<'_>, fact: &CountOnUpdate, causes: &RootCauses<'_>) -> Message {
    let (pool, size) = (pool_change.pool, &pool_change.pool.new.size);
    let label = match size.count.value {
        Field::Null => "null in state, so every update sends 0",
        _ if is_in_diff(pool) => "sent, whatever the pool holds now",
        _ => "sent with every update; ignore_changes does not stop it",
    };
    let result = match pool_change.impact.resets().first() {
        Some(_) => {
            let verb = if pool_change.group.nodes_removed().is_some() { "removes" } else { "may remove" };
            let removes = format!("{verb} {}.", phrases::some_nodes(pool_change, pool_change.group.nodes_removed()));
            phrases::sentences([&removes].into_iter().chain(&pool.profile.size.shrink))
        }
        None => format!("adds {} and removes none.", phrases::some_nodes(pool_change, pool_change.group.nodes_added())),
    };
    let upgrade = fact.fixed_in.iter().map(|fixed_in| {
        let is_reported = pool.profile.count_on_update.iter().any(|later| later.sent == Sent::ReportedOnChange);
        let hedge = if is_reported { " That this stops the reset rests on its maintainers' word." } else { "" };
        Remedy::say(format!("Upgrade the provider to {fixed_in} or later, and plan again.{hedge}"))
    });
    let version = fact.fixed_in.iter().map(|_| provider_version(pool));
    Message {
        highlights: phrases::highlights(pool, &size.count.path, label),
        effect: format!("Apply sets the pool to {}, which {result}", sent(pool)),
        evidence: [phrases::live_count(pool_change), fact.basis.clone()].into_iter().chain(version).collect(),
        reason: Some(fact.basis.clone()),
        fix: upgrade
            .chain([set_live_count(pool_change, if fact.fixed_in.is_some() { "Or set" } else { "Set" }, causes)])
            .collect(),
        ..Message::default()
    }
}

fn provider_version(pool: &Pool<'_>) -> String {
    match pool.version.as_ref().map(|version| (&version.number, version.origin)) {
        Some((number, VersionOrigin::Flag)) => format!("The provider is {number}, by --provider-version."),
        Some((number, VersionOrigin::LockFile)) => format!("The provider is {number}, by the lock file."),
        None => format!(
            "The provider's version is not in the plan, so it counts as affected. To tell, point --root at the lock file, or pass --provider-version {}=VERSION.",
            short_name(&pool.resource.provider)
        ),
    }
}

fn set_live_count(pool_change: &PoolChange<'_>, lead: &str, causes: &RootCauses<'_>) -> Remedy {
    let pool = pool_change.pool;
    let attribute = listed(&pool.new.size.count.path);
    let live = pool_change.live_nodes.count.known().map(|count| phrases::number(pool, count));
    let target = live.as_ref().map_or("the live count".to_owned(), |count| format!("the live count, {count}"));
    let route = match (procedure::installed_module(pool), causes.context.ignores_count(pool)) {
        (Some(note), Some(true)) => {
            return Remedy::say(format!(
                "{note} It ignores {attribute}, so make this edit in the cloud's console, and plan again."
            ));
        }
        (_, Some(false)) => String::new(),
        (Some(note), None) => format!(
            " {note} If the module ignores the count, make this edit in the cloud's console instead, so that the plan is empty."
        ),
        (None, Some(true)) => " Take it out of ignore_changes for this apply.".to_owned(),
        (None, None) => " If the block has it in ignore_changes, take it out for this apply.".to_owned(),
    };
    let lead = match live {
        None if is_in_diff(pool) => format!("{lead} {attribute} to the live count, if it is not that already.{route}"),
        _ => format!("{lead} {attribute} to {target}.{route}"),
    };
    if pool_change.live_nodes.count.basis == CountSource::Cluster {
        return Remedy::say(format!("{lead} Check again, and apply before the pool is resized."));
    }
    let flag = shell_word(&format!("{}={}", pool.handle(), live.as_deref().unwrap_or("N")));
    Remedy::run(
        format!(
            "{lead} Check with --kube-context, --cluster or the count, and apply before the pool is resized again:"
        ),
        [format!("poolguard check {} --live-count {flag}", shell_word(causes.context.commands.plan))],
    )
}
