//! Sorts the cluster's nodes into pools, by the labels that the profiles name.

use std::collections::{BTreeMap, HashMap};

use crate::kubernetes::facts::Node;
use crate::kubernetes::{Index, NodeId};
use crate::profiles::profile::NodeLabels;
use crate::profiles::scheduling::SCHEDULING;

/// Kubernetes generates the last part of a name from these.
const GENERATED: &str = "bcdfghjklmnpqrstvwxz2456789";
const SHORTEST_GENERATED: usize = 5;

pub struct Pools<'f> {
    pub by_name: BTreeMap<&'f str, Vec<NodeId>>,
    /// For each node.
    pub names: Vec<Option<&'f str>>,
    /// How many nodes are in none, without the serverless ones.
    pub unpooled: usize,
}

/// What a label or an annotation of a node holds, from the best name for its pool to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Mark {
    Name,
    MachineName,
    Owner,
    Id,
    /// A key with no prefix, such as `nodepool`, which anybody may use for something else.
    LooseName,
}

impl<'f> Pools<'f> {
    pub fn of(index: &Index<'f>, profiles: &[NodeLabels]) -> Pools<'f> {
        let mut keys: Vec<(Mark, &str)> = profiles.iter().flat_map(keys).collect();
        keys.retain(|(_, key)| !index.nodes_labelled(key, None).is_empty());
        keys.sort_by_key(|(mark, _)| *mark);
        let marks = |node: &'f Node| keys.iter().filter_map(move |(mark, key)| Some((*mark, read(node, *mark, key)?)));
        let id_and_name = |node: &'f Node| {
            let of = |wanted: Mark| marks(node).find(|(mark, _)| *mark == wanted).map(|(_, value)| value);
            of(Mark::Id).zip(of(Mark::Name))
        };
        // A service may label only its newer nodes with the name.
        let names_by_id: HashMap<&str, &str> = index.facts.nodes.iter().filter_map(id_and_name).collect();
        let name = |node: &'f Node| match marks(node).next()? {
            (Mark::Id, id) => Some(names_by_id.get(id).copied().unwrap_or(id)),
            (_, name) => Some(name),
        };
        let names: Vec<Option<&str>> = index.facts.nodes.iter().map(name).collect();
        let mut by_name: BTreeMap<&str, Vec<NodeId>> = BTreeMap::new();
        for (node, name) in names.iter().enumerate() {
            name.iter().for_each(|name| by_name.entry(name).or_default().push(node));
        }
        let is_unpooled =
            |(node, name): &(&Node, &Option<&str>)| name.is_none() && !SCHEDULING.is_serverless(&node.labels);
        let unpooled = index.facts.nodes.iter().zip(&names).filter(is_unpooled).count();
        Pools { by_name, names, unpooled }
    }
}

fn keys(labels: &NodeLabels) -> Vec<(Mark, &str)> {
    let names =
        labels.name_labels().map(|key| (if key.contains('/') { Mark::Name } else { Mark::LooseName }, Some(key)));
    let others = [
        (Mark::MachineName, labels.machine_name_label.as_ref()),
        (Mark::Owner, labels.owner_annotation.as_ref()),
        (Mark::Id, labels.id_label.as_ref()),
        (Mark::Id, labels.id_annotation.as_ref()),
    ];
    names.chain(others).filter_map(|(mark, key)| Some((mark, key?.as_str()))).collect()
}

fn read<'f>(node: &'f Node, mark: Mark, key: &str) -> Option<&'f str> {
    let value = node.labels.get(key).or(node.annotations.get(key)).filter(|value| !value.is_empty())?;
    Some(match mark {
        Mark::MachineName => without_generated_part(without_generated_part(value)),
        Mark::Owner => without_generated_part(value),
        Mark::Name | Mark::Id | Mark::LooseName => value,
    })
}

fn without_generated_part(name: &str) -> &str {
    let is_generated = |part: &str| part.len() >= SHORTEST_GENERATED && part.chars().all(|c| GENERATED.contains(c));
    name.rsplit_once('-').filter(|(_, last)| is_generated(last)).map_or(name, |(rest, _)| rest)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::profiles::Catalog;
    use crate::testing::facts;

    fn pools_of(metadata: &[Value]) -> Vec<Option<String>> {
        let node = |(number, metadata): (usize, &Value)| {
            let mut node = json!({ "kind": "Node", "metadata": metadata });
            node["metadata"]["name"] = json!(format!("n{number}"));
            node
        };
        let facts = facts(&Vec::from_iter(metadata.iter().enumerate().map(node)));
        let pools = Pools::of(&Index::new(&facts), &Catalog::default().pool_node_labels());
        pools.names.into_iter().map(|name| name.map(str::to_owned)).collect()
    }

    #[test]
    fn a_pool_goes_by_the_best_name_that_any_of_its_nodes_has() {
        let names = pools_of(&[
            json!({ "labels": { "cce.cloud.com/cce-nodepool-id": "7", "cce.cloud.com/cce-nodepool": "db" } }),
            json!({ "labels": { "cce.cloud.com/cce-nodepool-id": "7" } }),
            json!({ "labels": { "lke.linode.com/pool-id": "42" } }),
            json!({ "labels": { "eks.amazonaws.com/nodegroup": "web", "nodepool": "mine" } }),
            json!({ "annotations": { "cluster.x-k8s.io/owner-name": "md-0-x7k2p" } }),
            json!({ "annotations": { "cluster.x-k8s.io/owner-name": "shop-control-plane" } }),
            json!({ "labels": { "ibm-cloud.kubernetes.io/worker-id": "one" } }),
        ]);
        let expected =
            [Some("db"), Some("db"), Some("42"), Some("web"), Some("md-0"), Some("shop-control-plane"), None];
        assert_eq!(Vec::from_iter(names.iter().map(Option::as_deref)), expected);
    }
}
