//! The steps of the safe procedures, with the plan's own names filled in.

use super::evacuation;
use super::phrases::{self, forcing_paths};
use crate::finding::{Act, Remedy};
use crate::outcome::Outcome;
use crate::pool::{ClusterRef, Forcing, Pool};
use crate::provider::Truth;
use crate::text::{self, shell_word};
use crate::tfplan::{Action, Reason, Resource};

/// Beyond this many nodes a label selector reads better than their names.
const MOST_NAMED_NODES: usize = 12;

/// How to back out of a replacement or deletion that nobody meant.
pub fn undo(resource: &Resource, forcing: &[Forcing]) -> Option<Remedy> {
    let address = shell_word(&resource.address);
    Some(match resource.reason {
        _ if resource.deposed.is_some() => return None,
        Reason::Tainted => {
            Remedy::run("If it is healthy, lift the mark and plan again:", [format!("terraform untaint {address}")])
        }
        Reason::Requested => Remedy::say("If this was not meant, plan again without -replace."),
        Reason::Triggered => Remedy::say("If this was not meant, undo the change that replace_triggered_by watches."),
        _ if resource.action == Action::Delete => Remedy::run(
            "If this was not meant, restore the configuration. To keep it running outside Terraform, take it out of state:",
            [format!("terraform state rm {address}")],
        ),
        _ if forcing.is_empty() => return None,
        _ if forcing.iter().all(|forcing| forcing.has_drifted) => Remedy::say(format!(
            "To keep what runs now, set {} in the configuration to what refresh found, or add it to ignore_changes.",
            forcing_paths(forcing)
        )),
        _ => Remedy::say(format!("If this was not meant, put {} back.", forcing_paths(forcing))),
    })
}

/// The `ignore_changes` line for what forces the replacement, or `otherwise` where the user cannot add one.
pub fn ignore_changes(pool: &Pool<'_>, lead: &str, otherwise: &str) -> Remedy {
    if let Some(note) = installed_module(pool) {
        return Remedy::say(format!("{note} {otherwise}"));
    }
    Remedy {
        text: lead.to_owned(),
        act: Act::IgnoreChanges(pool.forcing.iter().map(|forcing| forcing.path.clone()).collect()),
    }
}

pub fn installed_module(pool: &Pool<'_>) -> Option<String> {
    let module = pool.resource.declared.installed_module.as_ref()?;
    Some(format!(
        "The pool is inside the installed module {}, whose lifecycle block you cannot edit.",
        text::quoted(module)
    ))
}

/// Moves everything to a second pool, and removes this one once it is drained.
pub fn migrate(outcome: &Outcome<'_>) -> Vec<Remedy> {
    let pool = outcome.pool;
    let (noun, labels) = (phrases::noun(pool), &pool.profile.nodes);
    let route = if pool.resource.declared.installed_module.is_some() {
        " Use the module's inputs or a second call of it; the installed module needs no edit."
    } else {
        ""
    };
    let first = match (pool.action, &pool.profile.advice.second_pool) {
        (Action::Delete, _) => {
            format!("Before the {noun} goes, see that the rest of the cluster has room for its pods.")
        }
        (_, Some(advice)) => format!("To make the change, first leave this {noun} as it is. {advice}{route}"),
        _ => format!(
            "To make the change, leave this {noun} as it is, add a second one under a new name with the new settings, and apply.{route}"
        ),
    };
    // A pool inside a cluster resource cannot be removed on its own.
    let last = if pool.is_inline {
        "Then plan this change again".to_owned()
    } else {
        format!("Remove the old {noun} in an apply of its own")
    };
    let naming = if labels.id_label.is_some() || labels.id_annotation.is_some() {
        String::new()
    } else {
        format!(" and {}", cluster_id_flag(pool))
    };
    let is_in_doubt = outcome.contents.as_ref().is_some_and(|contents| !contents.unlocated.is_empty());
    let proviso = if is_in_doubt {
        " and the evidence shows where all data is. If it cannot, the plan needs a waiver"
    } else {
        ""
    };
    let last = format!(
        "{last}. Checked with --kube-context or --cluster{naming}, that plan passes once the {noun} is drained{proviso}."
    );
    let last = if !labels.tell_the_pool() {
        format!("Once the old {noun} is drained, remove it in an apply of its own, with a waiver.")
    } else {
        last
    };
    [Remedy::say(first)].into_iter().chain(evacuate(outcome)).chain([Remedy::say(last)]).collect()
}

pub fn cluster_id_flag(pool: &Pool<'_>) -> String {
    format!(
        "--cluster-id {}",
        pool.old.cluster.as_ref().and_then(ClusterRef::public).map_or("ID".to_owned(), shell_word)
    )
}

/// Cordon, move the data, drain.
pub fn evacuate(outcome: &Outcome<'_>) -> Vec<Remedy> {
    let nodes = target(outcome);
    let cordon = format!("kubectl cordon {nodes}");
    let drain = format!("kubectl drain {nodes} --ignore-daemonsets --delete-emptydir-data");
    match move_data(outcome) {
        steps if steps.is_empty() => {
            vec![Remedy::run("Cordon the old nodes, move any data off them, and drain them:", [cordon, drain])]
        }
        steps => {
            [vec![Remedy::run("Cordon the old nodes:", [cordon])], steps, vec![Remedy::run("Drain them:", [drain])]]
                .concat()
        }
    }
}

fn named_nodes<'a>(outcome: &Outcome<'a>) -> Option<Vec<&'a str>> {
    let pool = outcome.pool;
    // A node's name may spell out its pool's.
    let is_hidden = pool.name().is_sensitive() || pool.profile.nodes.node_name.first(pool.values.before).is_sensitive();
    let nodes = if is_hidden { &[] } else { outcome.census.nodes() };
    (1..=MOST_NAMED_NODES).contains(&nodes.len()).then(|| nodes.iter().map(|(_, node)| node.name.as_str()).collect())
}

/// The arguments that make kubectl act on the pool's nodes.
fn target(outcome: &Outcome<'_>) -> String {
    let pool = outcome.pool;
    let labels = &pool.profile.nodes;
    let node = |name: &str| shell_word(&format!("node/{name}"));
    // A deposed pool shares its name with the one that took its place.
    let by_id = labels.id_label.as_ref().zip(pool.node_id().filter(|(_, is_public)| *is_public).map(|(id, _)| id));
    let by_name = labels.name_label.as_ref().zip(pool.old_name().public_text());
    let selector = if pool.resource.deposed.is_some() { by_id.or(by_name) } else { by_name.or(by_id) };
    let is_named_so = pool.scope().as_it_is().any(&labels.named_otherwise) == Truth::No;
    match (
        named_nodes(outcome),
        selector,
        labels.node_name.first(pool.values.before).public_text().filter(|_| is_named_so),
    ) {
        (Some(names), ..) => names.into_iter().map(node).collect::<Vec<_>>().join(" "),
        (_, Some((label, value)), _) => format!("-l {}", shell_word(&format!("{label}={value}"))),
        (.., Some(name)) => node(&name),
        _ => "NODE...".to_owned(),
    }
}

pub fn move_data(outcome: &Outcome<'_>) -> Vec<Remedy> {
    evacuation::steps(outcome, &named_nodes(outcome).unwrap_or(vec!["NODE"]))
}

/// `undo`, then `migrate`.
pub fn undo_or_migrate(outcome: &Outcome<'_>) -> Vec<Remedy> {
    undo(outcome.pool.resource, &outcome.pool.forcing).into_iter().chain(migrate(outcome)).collect()
}
