//! The nodes that Talos' and RKE's resources name by their addresses.

use std::collections::HashMap;

use super::description::{Description, Whereabouts};
use crate::profiles::Sides;
use crate::profiles::machines::{MACHINES, NodeRole};
use crate::terraform::plan::{Resource, Value};

#[derive(Clone)]
pub(super) struct ListedNode<'a> {
    pub by: &'a Resource,
    /// The name or address under which it is listed first.
    pub identity: String,
    pub role: Option<NodeRole>,
    pub cluster: Option<String>,
}

/// By each of their names and addresses.
pub(super) struct ListedNodes<'a>(HashMap<String, ListedNode<'a>>);

impl<'a> ListedNodes<'a> {
    pub fn of(resources: impl Iterator<Item = &'a Resource>) -> ListedNodes<'a> {
        let mut all: HashMap<String, ListedNode<'a>> = HashMap::new();
        for (by, list) in resources.filter_map(|resource| Some((resource, MACHINES.node_list(&resource.kind)?))) {
            let object = Sides::of(Some(by)).existing();
            let blocks = list.list.as_ref().map(|blocks| blocks.select(object).unwrap_or_default());
            let blocks: Vec<&Value> =
                blocks.map_or(vec![object], |found| found.into_iter().map(|(_, block)| block).collect());
            for block in blocks {
                let whereabouts = Whereabouts::of(list.addresses.exposed_texts(block));
                let Some(identity) = whereabouts.all().next() else { continue };
                let said =
                    Description::of_listed_node(list.roles.exposed_texts(block), list.scripts.exposed_texts(block));
                let cluster = list.cluster.first(object).exposed_text();
                let node = ListedNode { by, identity, role: list.role.or_else(|| said.role()), cluster };
                for place in whereabouts.all() {
                    let known = all.entry(place).or_insert_with(|| node.clone());
                    known.role = known.role.max(node.role);
                }
            }
        }
        ListedNodes(all)
    }

    pub fn at(&self, whereabouts: &Whereabouts) -> Option<&ListedNode<'a>> {
        whereabouts.all().find_map(|place| self.0.get(&place))
    }
}
