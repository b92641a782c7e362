//! Tells the machines that are nodes from all others: by the settings, by the evidence, or by the plan's signs.

mod candidate;
mod description;
mod node_finder;
mod node_lists;

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

pub(super) use candidate::Candidate;
pub(super) use description::{tagged_cluster, tags};
use node_finder::NodeFinder;
pub use node_finder::NodeMatch;
use node_lists::ListedNodes;

use super::Label;
use super::links::Links;
use super::select::Typed;
use crate::kubernetes::{Index, NodeId};
use crate::profiles::machines::{MACHINES, NodeSign, SignWeight};
use crate::profiles::profile::PoolProfile;
use crate::terraform::plan::{Action, Resource};

/// Stands for a machine whose type has no profile.
static ANY_MACHINE: LazyLock<PoolProfile> = LazyLock::new(|| {
    let profile = "single-node = true\nmachine = {}\nattributes = { id = 'id', name = ['name', 'hostname', 'label'] }";
    toml::from_str(profile).expect("a test has a machine of an unknown type")
});

/// What is known beside the plan of which machines are nodes.
#[derive(Clone, Copy)]
pub struct NodeClues<'c> {
    pub index: Option<&'c Index<'c>>,
    /// What the settings say of an address.
    pub setting: &'c dyn Fn(&str) -> NodeSetting<'c>,
}

impl NodeClues<'_> {
    pub const NONE: Self = NodeClues { index: None, setting: &|_| NodeSetting::default() };
}

#[derive(Clone, Copy, Default)]
pub struct NodeSetting<'c> {
    /// With the address pattern that says so.
    pub is_node: Option<(bool, &'c str)>,
    pub is_control_plane: Option<bool>,
}

/// A machine that is a node, or a group of them.
pub struct Machine<'a> {
    pub ground: NodeGround<'a>,
    pub found: NodeMatch,
    pub tags: Vec<Label>,
    /// What the machines of one cluster share. For comparing, never for showing.
    pub cluster: String,
    /// What two resources that stand for one machine share.
    pub identity: String,
    /// The address of its block.
    pub block: String,
}

/// Why a machine is taken for a node.
#[derive(Clone, Copy)]
pub enum NodeGround<'a> {
    Setting,
    Evidence,
    ListedBy(&'a Resource),
    Sign(&'static NodeSign),
    /// It is new, and has the name or the block of a node.
    Likeness,
}

impl Machine<'_> {
    /// Whether nothing but its name says that it is a node.
    pub fn is_guess(&self) -> bool {
        matches!(self.ground, NodeGround::Sign(sign) if sign.weight == SignWeight::Weak)
    }
}

/// Every machine among `resources`, each with why it is a node if it is one.
pub(super) fn recognise<'a>(
    resources: impl Iterator<Item = &'a Typed> + Clone,
    links: &Links<'a>,
    clues: NodeClues<'_>,
) -> Vec<Candidate<'a>> {
    let mut all: Vec<Candidate<'a>> = resources
        .clone()
        .filter_map(|typed| Some(Candidate::read(&typed.resource, typed.machine_profile()?, links)))
        .collect();
    let unprofiled: Vec<&Resource> =
        resources.clone().filter(|typed| typed.is_destroyed_without_profile()).map(|typed| &typed.resource).collect();
    if all.is_empty() && unprofiled.is_empty() {
        return all;
    }
    let finder = clues.index.map(NodeFinder::new);
    finder.iter().for_each(|finder| find_nodes(&mut all, finder));
    let taken = certain_nodes(&all);
    for resource in unprofiled {
        let node = finder
            .as_ref()
            .and_then(|finder| finder.find_by_identity(&resource.before))
            .filter(|node| !taken.contains(node));
        // A wildcard over a module also matches all that is no machine there.
        let is_named =
            (clues.setting)(&resource.address).is_node.is_some_and(|(_, pattern)| pattern.contains(&resource.kind));
        if node.is_some() || is_named {
            let found = node.map_or(NodeMatch::None, |node| NodeMatch::Certain(vec![node]));
            all.push(Candidate { found, ..Candidate::read(resource, &ANY_MACHINE, links) });
        }
    }
    if all.is_empty() {
        return all;
    }
    let listing =
        resources.map(|typed| &typed.resource).filter(|resource| MACHINES.node_list(&resource.kind).is_some());
    let listed = ListedNodes::of(listing);
    all.iter_mut().for_each(|candidate| candidate.decide((clues.setting)(&candidate.resource.address), &listed));
    follow_other_nodes(&mut all);
    join_lone_modules(&mut all);
    mark_absent(&mut all);
    without_idle_configurations(all)
}

fn certain_nodes(all: &[Candidate<'_>]) -> HashSet<NodeId> {
    let certain = all.iter().filter(|one| matches!(one.found, NodeMatch::Certain(_)));
    certain.flat_map(|one| one.found.nodes()).copied().collect()
}

/// A Node that is certain to be one machine is not doubtfully another.
fn find_nodes(all: &mut [Candidate<'_>], finder: &NodeFinder<'_>) {
    for one in all.iter_mut().filter(|one| one.resource.action != Action::Create) {
        one.found = finder.find(one.profile, &one.resource.before, &one.whereabouts);
    }
    let taken = certain_nodes(all);
    for one in all.iter_mut().filter(|one| !one.profile.only_configures()) {
        if matches!(&one.found, NodeMatch::Doubtful(nodes) if nodes.iter().all(|node| taken.contains(node))) {
            one.found = NodeMatch::None;
        }
    }
}

/// Some machines are nodes only by what they share with others that are.
fn follow_other_nodes(all: &mut [Candidate<'_>]) {
    let nodes = || all.iter().filter(|one| one.ground.is_some());
    let clusters: HashSet<String> = nodes().filter_map(|one| tagged_cluster(&one.tags)).collect();
    let likenesses: HashSet<String> = nodes().flat_map(Candidate::likenesses).collect();
    for one in all.iter_mut().filter(|one| one.ground.is_none() && !one.is_denied) {
        let is_beside_nodes = tagged_cluster(&one.tags).is_some_and(|cluster| clusters.contains(&cluster));
        let is_new_node =
            one.resource.action == Action::Create && one.likenesses().any(|own| likenesses.contains(&own));
        let sign = one.signs.iter().find(|sign| sign.weight == SignWeight::Weak || is_beside_nodes);
        one.ground = sign.map(|sign| NodeGround::Sign(sign)).or(is_new_node.then_some(NodeGround::Likeness));
    }
}

/// A module that makes one machine is called once for each, so their cluster is the module around it.
fn join_lone_modules(all: &mut [Candidate<'_>]) {
    let mut sizes: HashMap<String, usize> = HashMap::new();
    all.iter()
        .filter(|one| !one.profile.only_configures())
        .for_each(|one| *sizes.entry(one.module()).or_default() += 1);
    for one in all.iter_mut().filter(|one| one.cluster.is_none()) {
        let is_alone = sizes.get(&one.module()).is_some_and(|machines| *machines == 1);
        one.cluster = Some(if is_alone { one.outer_module() } else { one.module() });
    }
}

/// Machines of one block and cluster get their Nodes in the same way. A member of etcd needs no Node.
fn mark_absent(all: &mut [Candidate<'_>]) {
    let kind = |one: &Candidate<'_>| (one.cluster.clone(), one.block());
    let found: HashSet<_> = all.iter().filter(|one| matches!(one.found, NodeMatch::Certain(_))).map(kind).collect();
    for one in all.iter_mut().filter(|one| one.found == NodeMatch::None && one.may_have_left()) {
        if found.contains(&kind(one)) {
            one.found = NodeMatch::Absent;
        }
    }
}

/// A resource that only configures a machine has that machine's Node, and stands beside it only if it acts on it.
fn without_idle_configurations(mut all: Vec<Candidate<'_>>) -> Vec<Candidate<'_>> {
    let machines = all.iter().filter(|one| !one.profile.only_configures());
    let machines: HashMap<String, NodeMatch> = machines.map(|one| (one.identity.clone(), one.found.clone())).collect();
    all.retain_mut(|one| match machines.get(&one.identity).filter(|_| one.profile.only_configures()) {
        Some(found) => {
            one.found = found.clone();
            one.resource.action != Action::Keep
        }
        None => true,
    });
    all
}
