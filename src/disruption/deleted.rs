//! An object or a disk that is deleted, and may take volumes or pods with it.

use crate::kubernetes::NodeId;
use crate::profiles::storage::ClusterSetting;
pub use crate::profiles::storage::ObjectKind;

#[derive(Clone, Debug, Default)]
pub struct DeletedObject {
    pub kind: ObjectKind,
    /// For a disk, its id in the cloud.
    pub name: String,
    pub namespace: Option<String>,
    /// The `group/Kind` of the objects that go: its own, or the one that a CRD defines.
    pub group_kind: Option<String>,
    /// For a claim, the volume that it is known to be bound to.
    pub volume: Option<String>,
    pub uninstall: Option<Uninstall>,
    /// The nodes that may keep data on it.
    pub used_by: Vec<NodeId>,
    /// Whether it is known to be in this cluster, and nothing makes it again.
    pub is_gone_for_good: bool,
}

/// How the deletion takes a storage system away, or a part of it.
#[derive(Clone, Copy, Debug)]
pub struct Uninstall {
    pub system: &'static str,
    /// If not empty, it reaches only the volumes that have the object's name in one of these attributes.
    pub only_by: &'static [String],
    pub keeps_data: bool,
    /// Whether the data is certain to be erased.
    pub is_certain: bool,
    /// The setting of the cluster that would make it certain.
    pub certain_with: Option<&'static ClusterSetting>,
}
