//! The format of a provider profile. `docs/profiles.md` describes each key.

mod effects;
mod machine;
mod others;

use std::collections::BTreeMap;

pub use effects::*;
pub use machine::*;
pub use others::*;

use serde::Deserialize;
use toml::Spanned;

use super::attribute::{Attribute, Fragment, Names};
use super::condition::{Condition, Operand};
use super::scope::AttributeOwner;
use crate::terraform::plan::Path;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProfileFile {
    pub format: Spanned<u32>,
    #[serde(default)]
    pub pool: BTreeMap<Spanned<String>, PoolProfile>,
    #[serde(default)]
    pub cluster: BTreeMap<Spanned<String>, ClusterProfile>,
    #[serde(default)]
    pub access: BTreeMap<Spanned<String>, AccessProfile>,
    #[serde(default, rename = "manifest")]
    _manifest: BTreeMap<String, ManifestProfile>,
}

/// Everything that is known of one resource type. A table's `when` says which resources it is for.
#[derive(Debug, Default)]
pub struct TypeProfile {
    pub clusters: Vec<ClusterProfile>,
    /// The resource itself as a pool, or the pools that a cluster resource declares.
    pub pools: Vec<PoolProfile>,
    pub access: Vec<AccessProfile>,
    pub manifest: Option<ManifestProfile>,
}

impl TypeProfile {
    /// Where a cluster resource lists pools.
    pub fn pool_blocks(&self) -> Vec<Path> {
        self.pools.iter().filter_map(|pool| pool.block.clone()).collect()
    }

    /// What a resource of the type is, in a few words.
    pub fn role(&self) -> &'static str {
        match (self.clusters.first(), self.pools.first()) {
            (Some(cluster), Some(_)) if !cluster.when.is_empty() => "cluster or node pool",
            (Some(_), Some(_)) => "cluster, with the pools inside it",
            (Some(_), None) => "cluster",
            (None, Some(pool)) if pool.order.is_some() => "order to a pool",
            (None, Some(pool)) if pool.is_one_machine() => "machine",
            (None, Some(pool)) if pool.machine.is_some() => "group of machines",
            (None, Some(pool)) if pool.single_node => "standalone node",
            (None, Some(_)) => "node pool",
            (None, None) if self.manifest.is_some() => "Kubernetes object",
            (None, None) => "nodes' access",
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct PoolProfile {
    /// Another pool type, whose keys this one starts from.
    pub like: Option<Spanned<String>>,
    #[serde(rename = "extend")]
    pub _extend: Vec<String>,
    #[serde(rename = "type")]
    pub _kind: Option<String>,
    /// The table is for the resources of its type that meet all of these.
    pub when: Vec<Condition>,
    /// What a sentence calls a pool that has no name.
    pub called: Option<String>,
    /// How the blocks of a list are told to be the same pool before and after.
    pub pairing: Pairing,
    /// Set for a resource that is no pool, but orders something done to one.
    pub order: Option<PoolRequest>,
    pub links: BTreeMap<String, Link>,
    pub pace: Pace,
    /// Any one of these keeps every roll from starting.
    pub roll_held_by: Vec<Condition>,
    /// Attributes that may hold their value as a JSON string.
    pub decoded: Vec<String>,
    /// Whether the facts were seen in a recorded plan, and not only read.
    pub recorded: bool,
    pub sources: Vec<String>,
    pub single_node: bool,
    /// Set for plain machines, which are judged only if something says that they are nodes.
    pub machine: Option<MachineProfile>,
    /// Set for a pool whose nodes may be members of etcd.
    pub etcd: Option<EtcdProfile>,
    pub attributes: Attributes,
    pub nodes: NodeLabels,
    pub template: Option<Template>,
    pub size: SizeFacts,
    pub replace: ReplaceFacts,
    pub delete: DeleteFacts,
    /// The first entry whose conditions hold applies.
    pub count_on_update: Vec<CountOnUpdate>,
    pub roll: Vec<RollFact>,
    pub rejected: Vec<Rejection>,
    /// Any one of these means that the machines have disks of their own.
    pub local_disks: Vec<Condition>,
    pub taints_spare_running_nodes: Vec<Condition>,
    pub labels_spare_running_nodes: bool,
    pub advice: Advice,
    /// The first entry whose conditions may hold applies.
    pub naming: Vec<NamingRule>,
    /// The block of a cluster resource that declares the pool, from the table's name.
    #[serde(skip)]
    pub block: Option<Path>,
    /// Set for a type that is known as a pool only by its name.
    #[serde(skip)]
    pub is_guess: bool,
    /// Whether the table is the user's own.
    #[serde(skip)]
    pub is_custom: bool,
}

impl PoolProfile {
    pub fn is_one_machine(&self) -> bool {
        self.single_node && self.machine.is_some()
    }

    /// Whether it stands for a machine that something else makes.
    pub fn only_configures(&self) -> bool {
        self.machine.as_ref().is_some_and(|machine| machine.configures)
    }

    /// Whether cluster evidence can find the pool's nodes.
    pub fn can_find_nodes(&self) -> bool {
        self.machine.is_some() || self.nodes.tell_the_pool()
    }

    /// `template` is format 1's one link.
    pub fn all_links(&self) -> impl Iterator<Item = (&str, &Link)> {
        let template = self.template.iter().map(|template| ("template", &template.0));
        template.chain(self.links.iter().map(|(name, link)| (name.as_str(), link)))
    }

    pub(super) fn conditions(&self) -> impl Iterator<Item = &Condition> {
        let of_rolls =
            self.roll.iter().flat_map(|roll| [&roll.when, &roll.forced_by, &roll.drained_when, &roll.idle_when]);
        let of_rest = [
            &self.local_disks,
            &self.taints_spare_running_nodes,
            &self.size.live_when,
            &self.delete.skipped_by,
            &self.delete.caused_by,
        ];
        let of_facts =
            self.rejected.iter().map(|fact| &fact.when).chain(self.count_on_update.iter().map(|fact| &fact.when));
        of_rolls.chain(of_rest).chain(of_facts).flatten()
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Pairing {
    /// By name, and a block that keeps its place under a new name is still that pool.
    #[default]
    NameOrPosition,
    Name,
    Position,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PoolRequest {
    pub does: Requested,
    /// The link to the pool, whose values fill in what the order leaves out.
    pub to: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Requested {
    Resize,
    Delete,
}

/// Other resources, found where one of `own` has the value of one of their `other`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Link {
    pub types: Vec<String>,
    /// Whose attributes `own` are: the pool's, or those of a link whose name sorts earlier.
    #[serde(default)]
    pub from: AttributeOwner,
    pub own: Names,
    pub other: Names,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Attributes {
    pub id: Names,
    pub name: Names,
    /// What a generated name starts with.
    pub name_prefix: Names,
    pub cluster: Names,
    /// Where the cluster's name is only part of a value.
    pub cluster_from: Option<Fragment>,
    /// The role by which the nodes join the cluster. The first that has a value counts.
    pub role: Vec<Operand>,
    /// What tells apart clusters of one name, in the order of the cluster's own `scope`.
    pub cluster_scope: Vec<Fragment>,
    pub count: Names,
    /// More ways to size the pool. One counts in an update that changes it and leaves `count` alone.
    pub other_counts: Vec<OtherCount>,
    pub start_count: Names,
    pub live_count: Names,
    pub autoscaling: Names,
    pub min: Names,
    pub max: Names,
    pub total_min: Names,
    pub total_max: Names,
    pub zones: Names,
    /// What a pool names in the place of zones.
    pub subnets: Names,
    pub machine_type: Names,
    pub max_pods: Names,
    pub labels: Names,
    /// Only the keys that start so are node labels.
    pub label_prefix: String,
    pub taints: Names,
    /// What a taint's block calls its effect, if not `effect`.
    pub taint_effect: Option<String>,
    /// The effect of a taint that gives none. Without this, such a taint is an error.
    pub default_taint_effect: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OtherCount {
    /// A number, or a list of machines.
    pub attribute: Attribute,
    /// A list, for each of whose items the count applies.
    pub per: Option<Attribute>,
}

/// How a Kubernetes node shows which pool it is in.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct NodeLabels {
    pub id_label: Option<String>,
    pub id_annotation: Option<String>,
    /// What the label or annotation holds, where that is not the pool's `id`.
    pub id_from: Option<Fragment>,
    pub name_label: Option<String>,
    /// More labels that hold the name, on some versions or drivers of the service.
    pub other_name_labels: Vec<String>,
    /// A label with the name of the node's machine, which is `CLUSTER-POOL` and two generated parts.
    pub machine_name_label: Option<String>,
    /// An annotation with the name of what owns the node's machine: `POOL`, or that and one generated part.
    pub owner_annotation: Option<String>,
    /// The attribute that holds a standalone node's Kubernetes name.
    pub node_name: Names,
    /// Any one of these means that `node-name` holds only the node's address.
    pub named_otherwise: Vec<Condition>,
    pub added: Vec<Addition>,
}

/// A label that the service itself puts on some nodes.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Addition {
    pub when: Vec<Condition>,
    pub key: String,
    pub value: String,
    /// The effect of a taint of the same key and value, if it adds that too.
    pub taint: Option<String>,
}

impl NodeLabels {
    pub fn name_labels(&self) -> impl Iterator<Item = &String> {
        self.name_label.iter().chain(&self.other_name_labels)
    }

    fn tell_the_pool(&self) -> bool {
        [&self.id_label, &self.id_annotation, &self.name_label, &self.machine_name_label, &self.owner_annotation]
            .iter()
            .any(|key| key.is_some())
            || !self.node_name.is_empty()
    }
}

/// A link to one type by its `id`.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "WrittenTemplate")]
pub struct Template(Link);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenTemplate {
    #[serde(rename = "type")]
    kind: String,
    id: Attribute,
}

impl From<WrittenTemplate> for Template {
    fn from(WrittenTemplate { kind, id }: WrittenTemplate) -> Template {
        Template(Link {
            types: vec![kind],
            from: AttributeOwner::Own,
            own: Names(vec![id]),
            other: Names(vec![Attribute::unchecked("id")]),
        })
    }
}

/// What the service accepts as the name of a second pool.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NamingRule {
    #[serde(default)]
    pub when: Vec<Condition>,
    /// What stands between the old name and `v2`.
    pub joiner: String,
    pub longest: usize,
}

/// The cloud's own part of each safe procedure.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Advice {
    pub second_pool: Option<String>,
    pub tags: Option<String>,
    pub import: Option<String>,
    pub roll: Option<String>,
    /// Any one of these means that the advice on rolls does not apply.
    pub roll_unless: Vec<Condition>,
    pub shrink: Option<String>,
}
