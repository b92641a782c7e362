//! How a group's nodes differ afterwards from those that it has now.

use crate::kubernetes::facts::Labels;
use crate::kubernetes::scheduling_spec::Taint;

/// A new node is like a present one of its group, with these changes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeTemplate {
    pub edit: NodeEdit,
    pub machine_type: MachineType,
    /// None to keep that of the machine type.
    pub max_pods: Option<u64>,
    /// Whether its disks may differ in size or number from those of the present nodes.
    pub may_have_other_disks: bool,
}

/// What is removed goes before what is set.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeEdit {
    pub removed_labels: Vec<String>,
    pub labels: Labels,
    pub removed_taints: Vec<Taint>,
    /// Only those that keep pods away.
    pub taints: Vec<PlannedNodeTaint>,
    /// Whether there are more changes, which are unknown until apply.
    pub is_incomplete: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PlannedNodeTaint {
    pub taint: Taint,
    /// A sensitive taint decides where pods run, but may not be shown.
    pub is_sensitive: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum MachineType {
    #[default]
    Unchanged,
    Planned(String),
    Unknown,
    /// A provisioner picks a type that fits each waiting pod.
    OnDemand,
}
