//! One machine of the plan, which may be a node.

use super::description::{self, Description, Whereabouts};
use super::node_lists::ListedNodes;
use super::{Machine, NodeGround, NodeMatch, NodeSetting};
use crate::inventory::Label;
use crate::inventory::links::Links;
use crate::profiles::Sides;
use crate::profiles::machines::{NodeRole, NodeSign, SignWeight};
use crate::profiles::profile::{MachineProfile, PoolProfile};
use crate::terraform::plan::{Action, Address, Instance, ModuleAddress, Resource, Value};

pub(in crate::inventory) struct Candidate<'a> {
    pub resource: &'a Resource,
    pub profile: &'a PoolProfile,
    pub role: NodeRole,
    /// None unless it is a node.
    pub(super) ground: Option<NodeGround<'a>>,
    /// Whether the settings say that it is no node.
    pub(super) is_denied: bool,
    pub(super) found: NodeMatch,
    pub(super) signs: Vec<&'static NodeSign>,
    pub(super) tags: Vec<Label>,
    pub(super) whereabouts: Whereabouts,
    pub(super) cluster: Option<String>,
    pub(super) identity: String,
    pub(super) name: String,
    pub(super) address: Option<Address>,
}

impl<'a> Candidate<'a> {
    pub(super) fn read(resource: &'a Resource, profile: &'a PoolProfile, links: &Links<'a>) -> Candidate<'a> {
        let (sides, none) = (Sides::of(Some(resource)), MachineProfile::default());
        let (object, machine) = (sides.existing(), profile.machine.as_ref().unwrap_or(&none));
        let templates = links.of(profile, sides).into_iter().map(|link| Sides::of(Some(link.resource)).existing());
        let objects: Vec<&Value> = [object].into_iter().chain(templates).collect();
        let name = profile.attributes.name.first(object).exposed_text().unwrap_or_default();
        let mut tags = description::tags(&machine.tags, object);
        let of_templates = objects[1..].iter().flat_map(|template| description::tags(&machine.tags, template));
        tags.extend(of_templates.map(|tag| Label { path: None, ..tag }));
        let said = Description::of_machine(&name, &tags, machine, &objects);
        let own_name = profile.single_node.then(|| name.clone());
        let places = [machine.hostnames.exposed_texts(object), machine.addresses.exposed_texts(object)];
        Candidate {
            resource,
            profile,
            role: said.role().unwrap_or_default(),
            ground: None,
            is_denied: false,
            found: NodeMatch::None,
            signs: said.signs().collect(),
            whereabouts: Whereabouts::of(places.into_iter().flatten().chain(own_name)),
            cluster: description::tagged_cluster(&tags).map(|cluster| format!("tag {cluster}")),
            identity: format!("{} {}", resource.address, resource.deposed.as_deref().unwrap_or_default()),
            address: resource.parsed_address.clone(),
            tags,
            name,
        }
    }

    /// By all that does not depend on other machines.
    pub(super) fn decide(&mut self, setting: NodeSetting<'_>, listed: &ListedNodes<'a>) {
        let listed = listed.at(&self.whereabouts);
        if let Some(listed) = listed {
            self.identity = listed.identity.clone();
            self.role = listed.role.unwrap_or(self.role);
            self.cluster = listed.cluster.clone().or(self.cluster.take());
        }
        self.role = setting.applied_to(self.role);
        let is_node = setting.is_node.map(|(is_node, _)| is_node).or(setting.is_control_plane.filter(|is_so| *is_so));
        let firm_sign = self.signs.iter().find(|sign| sign.weight == SignWeight::Firm);
        self.is_denied = is_node == Some(false);
        self.ground = match is_node {
            Some(is_node) => is_node.then_some(NodeGround::Setting),
            None if !self.found.nodes().is_empty() => Some(NodeGround::Evidence),
            None => {
                listed.map(|listed| NodeGround::ListedBy(listed.by)).or(firm_sign.map(|sign| NodeGround::Sign(sign)))
            }
        };
    }

    /// None unless it is a node.
    pub fn into_machine(self) -> Option<Machine<'a>> {
        Some(Machine {
            ground: self.ground?,
            block: self.block(),
            found: self.found,
            tags: self.tags,
            cluster: self.cluster.unwrap_or_default(),
            identity: self.identity,
        })
    }

    /// Whether having no Node would show that it holds nothing of the cluster.
    pub(super) fn may_have_left(&self) -> bool {
        self.resource.action != Action::Create && self.profile.single_node && self.role != NodeRole::Etcd
    }

    /// What a new machine shares with a node whose place or whose side it takes.
    pub(super) fn likenesses(&self) -> impl Iterator<Item = String> {
        let name = (!self.name.is_empty()).then(|| format!("{} {}", self.resource.kind, self.name));
        name.into_iter().chain([self.block()])
    }

    pub(super) fn block(&self) -> String {
        self.address.as_ref().map_or(self.resource.address.clone(), |address| address.block().to_string())
    }

    fn modules(&self) -> &[Instance] {
        self.address.as_ref().map_or(&[], |address| &address.modules)
    }

    pub(super) fn module(&self) -> String {
        ModuleAddress(self.modules()).to_string()
    }

    pub(super) fn outer_module(&self) -> String {
        ModuleAddress(self.modules().split_last().map_or(&[], |(_, outer)| outer)).to_string()
    }
}

impl NodeSetting<'_> {
    pub(in crate::inventory) fn applied_to(self, role: NodeRole) -> NodeRole {
        match self.is_control_plane {
            Some(true) => role.max(NodeRole::ControlPlane),
            Some(false) => NodeRole::Worker,
            None => role,
        }
    }
}
