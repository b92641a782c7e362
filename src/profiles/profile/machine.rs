//! What a profile says of plain machines, and of pools that run etcd.

use serde::Deserialize;

use crate::profiles::{Attribute, Condition, Fragment, Names};

/// Where a machine, or a group of them, has what tells whether it is a node, and which.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct MachineProfile {
    pub provider_id: Option<ProviderId>,
    /// What its Node may be called, beside the machine's name. For a group, what those names start with.
    pub hostnames: Names,
    pub addresses: Names,
    /// Maps or lists. A group's are also read from the resources that it links to, as its scripts are.
    pub tags: Names,
    /// They hold join tokens, so they are never shown.
    pub scripts: Names,
    /// The ids of the separate disks that are attached to it.
    pub attached_disks: Names,
    pub inline_disks: Option<InlineDisks>,
    /// The resource only configures a machine, which may have a resource of its own too.
    pub configures: bool,
}

/// How the cloud's controller spells a Node's `spec.providerID`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ProviderId {
    pub scheme: String,
    /// The parts of the id that stand for the machine, in their order.
    pub parts: Vec<Fragment>,
    /// Other machines may have the same id, so it proves nothing without a name or an address.
    #[serde(default)]
    pub is_ambiguous: bool,
}

/// The disks that are destroyed with the machine, though a storage driver may have attached them.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct InlineDisks {
    pub list: Attribute,
    /// What a PersistentVolume calls the disk.
    pub handle: Attribute,
    pub kept_by: Vec<Condition>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct EtcdProfile {
    pub when: Vec<Condition>,
    /// How many members the pool has.
    pub members: Names,
    /// A controller takes each member out of etcd before its machine goes, one at a time.
    pub paced: bool,
}
