//! Finds a pool's nodes by the labels that its profile names.

use crate::cluster::{Index, NodeId};
use crate::pool::Pool;

pub fn by_id(pool: &Pool<'_>, index: &Index<'_>) -> Vec<NodeId> {
    let id = pool.id().exposed_text().filter(|id| !id.is_empty());
    let label = pool.profile.nodes.id_label.as_ref();
    label.zip(id).map(|(label, id)| index.nodes_labelled(label, Some(&id)).to_vec()).unwrap_or_default()
}

/// A node that carries an id belongs to that pool, whatever its name label says.
pub fn by_name(pool: &Pool<'_>, index: &Index<'_>) -> Vec<NodeId> {
    let labels = &pool.profile.nodes;
    if let Some(name) = labels.node_name.first(pool.values.before).exposed_text() {
        return index.nodes_named(&name).to_vec();
    }
    let Some((label, name)) = labels.name_label.as_ref().zip(pool.old_name().exposed_text()) else { return Vec::new() };
    let id_of = |node: NodeId| index.node(node).labels.get(labels.id_label.as_ref()?).filter(|id| !id.is_empty());
    index.nodes_labelled(label, Some(&name)).iter().copied().filter(|node| id_of(*node).is_none()).collect()
}

/// Whether any node has a label that would show it to be in such a pool.
pub fn are_labelled(pool: &Pool<'_>, index: &Index<'_>) -> bool {
    let labels = &pool.profile.nodes;
    let ways = [(&labels.id_label, pool.id()), (&labels.name_label, pool.old_name())];
    let mut usable = ways.into_iter().filter(|(_, value)| !value.is_empty()).filter_map(|(label, _)| label.as_ref());
    usable.any(|label| !index.nodes_labelled(label, None).is_empty())
}
