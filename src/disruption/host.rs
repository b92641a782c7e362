//! The machines and disks of clusters that run their own control plane.

use super::GroupId;
pub use crate::profiles::machines::NodeRole;

/// Something that runs a node or a member of etcd, whether or not the evidence lists it as a Node.
#[derive(Clone, Debug)]
pub struct PlannedHost {
    pub place: HostPlace,
    pub role: NodeRole,
    /// How many machines it stands for.
    pub count: u64,
    /// The hosts of one cluster share this, and two entries for one machine share `identity`.
    pub cluster: String,
    pub identity: String,
    /// The machines that are made alike share this.
    pub made_by: Option<String>,
    /// Whether the evidence is good enough to say what it is.
    pub is_observed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum HostPlace {
    Group(GroupId),
    /// With its position among the deleted objects, if it is deleted.
    Disk(Option<usize>),
}
