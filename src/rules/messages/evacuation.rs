//! How to move each storage system's data off a pool's nodes.

use std::collections::{BTreeMap, BTreeSet};

use super::room;
use crate::profiles::storage::{STORAGE, System};
use crate::rules::{Data, PoolChange, Remedy};
use crate::simulate::NodeContents;
use crate::util::text::{listed, shell_word};

const ANY_DATA: &str = "Move the data, by the application's own replication or by backup and restore, and check the copy. Then delete the local volumes that are left.";
const EMPTY_DIRS: &str = "A drain erases an emptyDir, so move that data before you drain.";

/// Empty if the nodes are not taken to hold data.
pub fn steps(pool_change: &PoolChange<'_>, nodes: &[&str]) -> Vec<Remedy> {
    match (pool_change.data(), pool_change.contents) {
        (None, _) => Vec::new(),
        (Some(Data::Found), Some(contents)) => of_contents(contents, nodes),
        _ => {
            let is_signalled = |system: &&System| {
                pool_change.pool.signs.iter().flat_map(|sign| &sign.system).any(|word| system.words.contains(word))
            };
            let known = STORAGE.systems.iter().find(is_signalled).and_then(|system| of_system(system, None, nodes));
            vec![known.unwrap_or_else(|| Remedy::say(ANY_DATA))]
        }
    }
}

fn of_contents(contents: &NodeContents<'_>, nodes: &[&str]) -> Vec<Remedy> {
    let applications: BTreeSet<&str> =
        contents.volumes.iter().flat_map(|volume| volume.application.into_iter().chain([volume.owner.name])).collect();
    let owners = contents.volumes.iter().filter(|volume| volume.application.is_none()).map(|volume| volume.owner);
    let owners: BTreeSet<_> = owners.chain(contents.holders.iter().map(|holder| holder.owner)).collect();
    let emptied = contents.emptied_systems.iter().map(|system| (*system, None));
    let systems: BTreeMap<&str, Option<&str>> =
        emptied.chain(owners.into_iter().map(|owner| (owner.name, owner.namespace))).collect();
    let of_applications = STORAGE.applications.iter().filter(|known| applications.contains(known.name.as_str()));
    let mut steps = Vec::from_iter(room::obstacle(&contents.unplaced).map(room::remedy).map(Remedy::say));
    steps.extend(of_applications.map(|application| Remedy::say(&application.evacuate)));
    let mut has_other_data = !contents.data_paths.is_empty();
    for (name, namespace) in
        systems.into_iter().filter(|(name, _)| STORAGE.applications.iter().all(|known| known.name != *name))
    {
        let step = STORAGE.system_named(name).and_then(|system| of_system(system, namespace, nodes));
        has_other_data |= step.is_none();
        let first = STORAGE
            .system_named(name)
            .and_then(|system| system.immovable.as_ref())
            .filter(|_| !contents.immovable.is_empty());
        steps.extend(first.map(|advice| Remedy::say(format!("{advice}: {}.", listed(&contents.immovable)))));
        steps.extend(step);
    }
    steps.extend((has_other_data || steps.is_empty()).then(|| Remedy::say(ANY_DATA)));
    steps.extend((!contents.empty_dirs.is_empty()).then(|| Remedy::say(EMPTY_DIRS)));
    steps
}

fn of_system(system: &System, namespace: Option<&str>, nodes: &[&str]) -> Option<Remedy> {
    let namespace = namespace.unwrap_or(&system.namespace);
    let fill = |command: &String, node: &str| {
        let word = |word: &str| match word {
            "{namespace}" => shell_word(namespace),
            _ if word.contains("{node}") => shell_word(&word.replace("{node}", node)),
            _ => word.to_owned(),
        };
        command.split(' ').map(word).collect::<Vec<_>>().join(" ")
    };
    let on_each = nodes.iter().flat_map(|node| system.on_each_node.iter().map(|command| fill(command, node)));
    Some(Remedy::run(system.evacuate.as_ref()?, on_each.chain(system.then.iter().map(|command| fill(command, "")))))
}
