//! The steps of the safe procedures, with the plan's own names filled in.

use super::{evacuation, machines, phrases, progress, rename};
use crate::impact::Cause;
use crate::inventory::{ClusterRef, Forcing, Pool};
use crate::profiles::{Truth, short_name};
use crate::rules::{Data, PoolChange, Remedy, RootCauses, repairs};
use crate::simulate::Occupancy;
use crate::terraform::plan::{Action, Path, Reason, Resource};
use crate::util::text;
use crate::util::text::{listed, shell_word};

/// Beyond this many nodes a label selector reads better than their names.
const MOST_NAMED_NODES: usize = 12;

/// How to back out of a replacement or deletion that nobody meant.
pub fn undo(resource: &Resource, causes: &RootCauses<'_>) -> Vec<Remedy> {
    vec![match resource.reason {
        _ if resource.deposed.is_some() => return Vec::new(),
        Reason::Tainted => {
            let untaint = format!("terraform untaint {}", shell_word(&resource.address));
            Remedy::run("If it is healthy, lift the mark and plan again:", [untaint])
        }
        Reason::Requested => Remedy::say("If this was not meant, plan again without -replace.").backing_out(),
        Reason::Triggered => {
            Remedy::say("If this was not meant, undo the change that replace_triggered_by watches.").backing_out()
        }
        _ if resource.action == Action::Delete => forget(resource, causes).backing_out(),
        _ => return causes.undo(),
    }]
}

/// What goes with a resource may be what it runs on, such as its nodes' role.
fn forget(resource: &Resource, causes: &RootCauses<'_>) -> Remedy {
    let causes = causes.context.causes;
    let lead = "If this was not meant, restore the configuration.";
    let (step, address) = match (causes.module_ended_with(resource), causes.deleted_beside(resource)) {
        (Some(module), _) => ("take its whole module out of state, since it may need the rest".to_owned(), module),
        (None, others) if others.is_empty() => ("take it out of state".to_owned(), resource.address.clone()),
        (None, others) => (
            format!("take it out of state, and also {}, which it seems to use", listed(others)),
            resource.address.clone(),
        ),
    };
    Remedy::run(
        format!("{lead} To keep it running outside Terraform, {step}:"),
        [format!("terraform state rm {}", shell_word(&address))],
    )
}

/// The newer provider that makes every forcing change in place.
pub fn upgrade(pool: &Pool<'_>) -> Option<Remedy> {
    let is_ahead = |since: &semver::Version| pool.version.as_ref().is_none_or(|version| version.number < *since);
    let fact_for = |forcing: &Forcing| {
        let inside = Path(forcing.path.0.get(pool.base.0.len()..)?.to_vec());
        let names = |fact: &&crate::profiles::profile::InPlace| {
            fact.attributes.0.iter().any(|name| inside.starts_with(&name.path()))
        };
        pool.profile.replace.in_place.iter().filter(|fact| is_ahead(&fact.since)).find(names)
    };
    let facts: Vec<_> = pool.forcing.iter().map(fact_for).collect::<Option<_>>()?;
    let since = facts.iter().map(|fact| &fact.since).max()?;
    let hedge = if facts.iter().any(|fact| fact.reported) { ", by its maintainers' word," } else { "" };
    let mut remarks: Vec<&String> = facts.iter().flat_map(|fact| &fact.remark).collect();
    remarks.dedup();
    let step = format!(
        "From {since} on, the {} provider{hedge} changes {} without a replacement. Upgrade it, and check the new plan.",
        short_name(&pool.resource.provider),
        phrases::forcing_paths(&pool.forcing)
    );
    Some(Remedy::say(phrases::sentences([&step].into_iter().chain(remarks))))
}

/// The `ignore_changes` line for what forces the replacement, or `otherwise` where the user cannot add one.
pub fn ignore_changes(pool: &Pool<'_>, lead: &str, otherwise: &str) -> Remedy {
    match installed_module(pool) {
        Some(note) => Remedy::say(format!("{note} {otherwise}")),
        None => Remedy::ignore(lead, repairs::ignored_paths(&pool.forcing)),
    }
}

pub fn installed_module(pool: &Pool<'_>) -> Option<String> {
    let module = pool.resource.declared.installed_module.as_ref()?;
    Some(format!(
        "The {} is inside the installed module {}, whose lifecycle block you cannot edit.",
        phrases::noun(pool),
        text::quoted(module)
    ))
}

/// Moves everything to a second pool, and removes this one once it is drained.
pub fn migrate(pool_change: &PoolChange<'_>, causes: &RootCauses<'_>) -> Vec<Remedy> {
    let (pool, noun) = (pool_change.pool, phrases::noun(pool_change.pool));
    if pool.profile.is_one_machine() {
        return machines::replace_in_turn(pool_change);
    }
    if pool_change.is_rebuilt_by_cluster() {
        let step = "The setting reaches every pool of the cluster, a second one too. Back the data up, or have its application keep copies on several nodes, and then apply with a waiver.";
        return vec![Remedy::say(step)];
    }
    let route = match pool.resource.declared.installed_module {
        Some(_) if causes.context.shares_module_with_cluster(pool) => {
            " If no input of the module adds one, make it a plain resource of the root."
        }
        Some(_) => " Add it through the module's inputs, or call the module once more.",
        None => "",
    };
    let first = match (pool.action, &pool.profile.advice.second_pool) {
        // The rehearsal has looked for room, or nothing needs any.
        (Action::Delete, _) if pool_change.rehearsal.is_some() || runs_no_pod(pool_change) => {
            return retire(pool_change);
        }
        (Action::Delete, _) => {
            format!("Before the {noun} goes, see that the rest of the cluster has room for its pods.")
        }
        (_, Some(advice)) => format!("To make the change, first leave this {noun} as it is. {advice}{route}"),
        _ => format!(
            "To make the change, leave this {noun} as it is, add a second one under a new name with the new settings, and apply.{route}"
        ),
    };
    [vec![Remedy::say(first)], retire(pool_change)].concat()
}

fn runs_no_pod(pool_change: &PoolChange<'_>) -> bool {
    pool_change.live_nodes.is_trusted() && pool_change.contents.is_some_and(|contents| contents.workloads.is_empty())
}

/// The next step for a pool that is deleted, where the first of its steps would not say what matters most.
pub fn next_of_removal(pool_change: &PoolChange<'_>) -> Option<Remedy> {
    let (pool, noun) = (pool_change.pool, phrases::noun(pool_change.pool));
    pool_change.impact.losses.iter().find(|loss| matches!(loss.cause, Cause::Deleted { successor: None }))?;
    if pool_change.live_nodes.observed.is_none() {
        let step = format!(
            "Move any data off the {noun} and drain it. Checked with --kube-context or --cluster, a drained {noun} passes."
        );
        return pool.profile.can_find_nodes().then(|| Remedy::say(step));
    }
    let has_data = pool_change.data() == Some(Data::Found);
    has_data.then(|| {
        Remedy::say(format!("Move the data off the {noun} first. --verbose has the commands that are still needed."))
    })
}

/// What is left of a migration once the second pool runs.
pub fn retire(pool_change: &PoolChange<'_>) -> Vec<Remedy> {
    let pool = pool_change.pool;
    let (noun, labels) = (phrases::noun(pool), &pool.profile.nodes);
    // A pool inside a cluster resource cannot be removed on its own.
    let last = if pool.declared_in.is_cluster_resource() {
        "Then plan this change again".to_owned()
    } else {
        format!("Remove the old {noun} in an apply of its own")
    };
    let naming = if pool.machine.is_some() || labels.id_label.is_some() || labels.id_annotation.is_some() {
        String::new()
    } else {
        format!(" and {}", cluster_id_flag(pool))
    };
    let is_in_doubt = pool_change.contents.is_some_and(|contents| !contents.unlocated.is_empty());
    let proviso = if is_in_doubt {
        " and the evidence shows where all data is. If it cannot, the plan needs a waiver"
    } else {
        ""
    };
    let last = format!(
        "{last}. Checked with --kube-context or --cluster{naming}, that plan passes once the {noun} is drained{proviso}."
    );
    let last = if pool.action == Action::Delete && pool_change.live_nodes.is_trusted() && !is_in_doubt {
        format!("Check this plan again. It passes once the {noun} is drained.")
    } else if !pool.profile.can_find_nodes() {
        format!("Once the old {noun} is drained, remove it in an apply of its own, with a waiver.")
    } else {
        last
    };
    [evacuate(pool_change), vec![Remedy::say(last)]].concat()
}

pub fn cluster_id_flag(pool: &Pool<'_>) -> String {
    format!(
        "--cluster-id {}",
        pool.old.cluster.as_ref().and_then(ClusterRef::public).map_or("ID".to_owned(), shell_word)
    )
}

/// Cordon, move the data, drain. Where that is under way, only what is left of it.
pub fn evacuate(pool_change: &PoolChange<'_>) -> Vec<Remedy> {
    if let Some(steps) = progress::steps_left(pool_change) {
        return steps;
    }
    let nodes = target(pool_change);
    let (cordon, drain) = (format!("kubectl cordon {nodes}"), drain(&nodes));
    match move_data(pool_change) {
        steps if steps.is_empty() => {
            let has_no_data = pool_change.proven().is_some_and(|found| found != Occupancy::PerhapsData);
            let text = if has_no_data {
                "Cordon the old nodes, and drain them:"
            } else {
                "Cordon the old nodes, move any data off them, and drain them:"
            };
            vec![Remedy::run(text, [cordon, drain])]
        }
        steps => {
            [vec![Remedy::run("Cordon the old nodes:", [cordon])], steps, vec![Remedy::run("Drain them:", [drain])]]
                .concat()
        }
    }
}

pub(super) fn drain(nodes: &str) -> String {
    format!("kubectl drain {nodes} --ignore-daemonsets --delete-emptydir-data")
}

/// A node's name may spell out its pool's.
pub(super) fn hides_node_names(pool: &Pool<'_>) -> bool {
    pool.name().is_sensitive() || pool.profile.nodes.node_name.first(pool.values.before).is_sensitive()
}

pub(super) fn named_nodes<'a>(pool_change: &PoolChange<'a>) -> Option<Vec<&'a str>> {
    let pool = pool_change.pool;
    let nodes = if hides_node_names(pool) { &[] } else { pool_change.live_nodes.nodes() };
    (1..=MOST_NAMED_NODES).contains(&nodes.len()).then(|| nodes.iter().map(|(_, node)| node.name.as_str()).collect())
}

/// The arguments that make kubectl act on the pool's nodes.
pub(super) fn target(pool_change: &PoolChange<'_>) -> String {
    let pool = pool_change.pool;
    let labels = &pool.profile.nodes;
    let node = |name: &str| shell_word(&format!("node/{name}"));
    // A deposed pool shares its name with the one that took its place.
    let by_id = labels.id_label.as_ref().zip(pool.node_id().filter(|(_, is_public)| *is_public).map(|(id, _)| id));
    let by_name = labels.name_label.as_ref().zip(pool.old_name().public_text());
    let selector = if pool.resource.deposed.is_some() { by_id.or(by_name) } else { by_name.or(by_id) };
    let is_named_so = pool.scope().as_it_is().any(&labels.named_otherwise) == Truth::No;
    match (
        named_nodes(pool_change),
        selector,
        labels.node_name.first(pool.values.before).public_text().filter(|_| is_named_so),
    ) {
        (Some(names), ..) => names.into_iter().map(node).collect::<Vec<_>>().join(" "),
        (_, Some((label, value)), _) => format!("-l {}", shell_word(&format!("{label}={value}"))),
        (.., Some(name)) => node(&name),
        _ if pool.profile.single_node => "NODE".to_owned(),
        _ => "NODE...".to_owned(),
    }
}

pub fn move_data(pool_change: &PoolChange<'_>) -> Vec<Remedy> {
    evacuation::steps(pool_change, &named_nodes(pool_change).unwrap_or(vec!["NODE"]))
}

/// `undo`, then `migrate` if there is a change to make.
pub fn undo_or_migrate(pool_change: &PoolChange<'_>, causes: &RootCauses<'_>) -> Vec<Remedy> {
    let pool = pool_change.pool;
    if causes.context.renames.is_shifted(pool) {
        return vec![Remedy::say(format!(
            "The {}s have shifted from one address to the next. {}",
            phrases::noun(pool),
            rename::SHIFTED
        ))];
    }
    if repairs::only_start_count_forces(pool) {
        let lead = "That count matters only while a pool is being made, so have Terraform overlook it.";
        return vec![ignore_changes(pool, lead, "Pass it the count that state has.")];
    }
    let migration = if causes.is_only_deferred() { Vec::new() } else { migrate(pool_change, causes) };
    [Vec::from_iter(upgrade(pool)), undo(pool.resource, causes), migration].concat()
}

/// A profile's own advice, if it has any.
pub fn advice(text: &Option<String>) -> Option<Remedy> {
    text.as_ref().map(Remedy::say)
}
