//! Finds a pool's nodes by the labels that its profile names.

use crate::inventory::{NodeMatch, Pool};
use crate::kubernetes::{Index, NodeId};

pub fn by_id(pool: &Pool<'_>, index: &Index<'_>) -> Vec<NodeId> {
    if let Some(NodeMatch::Certain(nodes)) = pool.machine.as_ref().map(|machine| &machine.found) {
        return nodes.clone();
    }
    let found = id_key(pool).zip(pool.node_id()).map(|(key, (id, _))| index.nodes_labelled(key, Some(&id)).to_vec());
    found.unwrap_or_default()
}

fn id_key<'p>(pool: &Pool<'p>) -> Option<&'p String> {
    pool.profile.nodes.id_label.as_ref().or(pool.profile.nodes.id_annotation.as_ref())
}

/// A node that carries an id belongs to that pool, whatever its name label says.
pub fn by_name(pool: &Pool<'_>, index: &Index<'_>) -> Vec<NodeId> {
    if let Some(machine) = &pool.machine {
        return machine.found.nodes().to_vec();
    }
    let labels = &pool.profile.nodes;
    if let Some(name) = labels.node_name.first(pool.values.before).exposed_text() {
        return [index.nodes_named(&name), index.nodes_at(&name)].concat();
    }
    let Some(name) = pool.old_name().exposed_text() else { return Vec::new() };
    let id_of = |node: NodeId| index.node(node).labels.get(labels.id_label.as_ref()?).filter(|id| !id.is_empty());
    let named = labels.name_labels().flat_map(|label| index.nodes_labelled(label, Some(&name)).to_vec());
    named
        .filter(|node| id_of(*node).is_none())
        .chain(by_machine_name(pool, &name, index))
        .chain(by_owner(pool, &name, index))
        .collect()
}

/// Cluster API names a machine after its MachineSet, and that after its MachineDeployment.
fn by_machine_name(pool: &Pool<'_>, name: &str, index: &Index<'_>) -> Vec<NodeId> {
    let Some((label, cluster)) = pool.profile.nodes.machine_name_label.as_ref().zip(pool.old.cluster.as_ref()) else {
        return Vec::new();
    };
    let deployment = format!("{}-{name}", cluster.short());
    let is_its = |node: &NodeId| {
        index.node(*node).labels.get(label).and_then(|machine| machine.rsplitn(3, '-').nth(2)) == Some(&deployment)
    };
    index.nodes_labelled(label, None).iter().copied().filter(is_its).collect()
}

fn by_owner(pool: &Pool<'_>, name: &str, index: &Index<'_>) -> Vec<NodeId> {
    let Some(key) = &pool.profile.nodes.owner_annotation else { return Vec::new() };
    let is_its = |node: &NodeId| {
        let owner = index.node(*node).annotations.get(key).map_or("", String::as_str);
        owner == name || owner.rsplit_once('-').is_some_and(|(deployment, _)| deployment == name)
    };
    index.nodes_labelled(key, None).iter().copied().filter(is_its).collect()
}

/// Whether any node has a label that would show it to be in such a pool.
pub fn are_labelled(pool: &Pool<'_>, index: &Index<'_>) -> bool {
    let labels = &pool.profile.nodes;
    let ways = [(id_key(pool), pool.id()), (labels.name_label.as_ref(), pool.old_name())];
    let mut usable = ways.into_iter().filter(|(_, value)| !value.is_empty()).filter_map(|(label, _)| label);
    usable.any(|label| !index.nodes_labelled(label, None).is_empty())
}
