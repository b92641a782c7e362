//! What tells a node from any other machine, and a member of etcd from any other node, from `rules/machines.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::{Attribute, Names};

pub static MACHINES: LazyLock<MachineFacts> = LazyLock::new(|| {
    toml::from_str(include_str!("../../rules/machines.toml")).expect("every machine's test parses it")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct MachineFacts {
    pub role_keys: Vec<String>,
    pub cluster_keys: Vec<String>,
    pub cluster_key_prefix: String,
    pub evidence: NodeFacts,
    /// By the names that a [`Mention`] gives them.
    pub phrases: BTreeMap<String, Vec<String>>,
    #[serde(rename = "sign")]
    pub signs: Vec<NodeSign>,
    #[serde(rename = "role")]
    pub roles: Vec<RoleSign>,
    #[serde(rename = "node-list")]
    pub node_lists: Vec<NodeList>,
}

/// How a Node shows what it is.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct NodeFacts {
    /// Of a providerID that holds only the Node's name.
    pub cloudless_schemes: Vec<String>,
    pub control_plane_labels: Vec<String>,
    pub etcd_label: String,
    pub etcd_namespace: String,
    pub etcd_pod_prefix: String,
    /// Parts of an `osImage` on which every control-plane node runs etcd, with no pod.
    pub systems_with_etcd: Vec<String>,
    /// Parts of a `kubeletVersion` with which every member has the label.
    pub labelling_kubelets: Vec<String>,
}

/// Ordered by how much it says about etcd.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "kebab-case")]
pub enum NodeRole {
    #[default]
    Worker,
    ControlPlaneWithoutEtcd,
    /// It is taken to run etcd, unless its cluster has machines that are said to.
    ControlPlane,
    Etcd,
}

/// It holds if one of these places has one of the named phrases.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mention {
    #[serde(rename = "in")]
    pub places: Vec<TextPlace>,
    pub has: Vec<String>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum TextPlace {
    Name,
    Tags,
    TagKeys,
    /// The values of the tags that give a role, and the tags that have no value.
    RoleTags,
    Script,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NodeSign {
    /// To follow "It is taken for a node because".
    pub says: String,
    #[serde(default)]
    pub weight: SignWeight,
    pub needs: Vec<Mention>,
    #[serde(default)]
    pub unless: Vec<Mention>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum SignWeight {
    #[default]
    Firm,
    /// It counts only if another machine with the same cluster tag is a node.
    BesideNodes,
    /// It gives a warning at most.
    Weak,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RoleSign {
    pub is: NodeRole,
    pub needs: Vec<Mention>,
    #[serde(default)]
    pub unless: Vec<Mention>,
}

/// A resource that names machines as nodes, by their addresses.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NodeList {
    pub types: Vec<String>,
    /// Its blocks, one for each node. Without this, the resource names one node.
    pub list: Option<Attribute>,
    pub addresses: Names,
    pub roles: Names,
    pub scripts: Names,
    /// The role of every node that it names.
    pub role: Option<NodeRole>,
    /// A value of the resource that all resources of one cluster share.
    pub cluster: Names,
}

impl MachineFacts {
    pub fn node_list(&self, kind: &str) -> Option<&NodeList> {
        self.node_lists.iter().find(|list| list.types.iter().any(|own| own == kind))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_list_of_phrases_is_defined_and_used() {
        let of_signs = MACHINES.signs.iter().flat_map(|sign| sign.needs.iter().chain(&sign.unless));
        let of_roles = MACHINES.roles.iter().flat_map(|role| role.needs.iter().chain(&role.unless));
        let used: std::collections::BTreeSet<_> = of_signs.chain(of_roles).flat_map(|mention| &mention.has).collect();
        assert_eq!(used, MACHINES.phrases.keys().collect());
    }
}
