//! A resource change and its profile become one provider-neutral pool change.

mod assemble;
mod attached_disks;
mod build;
mod by_cluster;
mod cluster;
mod cluster_zones;
mod declaration;
mod dependencies;
mod grants;
mod hidden_sizes;
mod links;
pub mod live_nodes;
mod machines;
mod manifest;
mod reader;
mod replacement;
mod requests;
mod select;
mod signs;
mod size;
mod storage_deletion;
mod taint;

pub use assemble::{Inventory, Unreadable};
pub use by_cluster::ByCluster;
pub use cluster::{Cluster, ClusterRef};
pub use dependencies::{Installed, Removal};
pub use grants::{Grant, role_name};
pub use machines::{Machine, NodeClues, NodeGround, NodeMatch, NodeSetting};
pub use reader::{Field, Label, Number};
pub use replacement::{Forcing, ForcingReason, Remark};
pub use select::{Resources, is_judged};
pub use signs::{Sign, SignKind};
pub use size::Size;
pub use storage_deletion::{ObjectIdentity, StorageDeletion};
pub use taint::PlannedTaint;

use crate::profiles::machines::NodeRole;
use crate::profiles::profile::{ClusterProfile, PoolProfile};
use crate::profiles::{Linked, ProviderVersion, Scope, Sides};
use crate::terraform::plan::{Action, Change, Path, Resource, Value, diff};

/// One node pool, or one standalone node, as the plan declares it. Paths start at the resource.
pub struct Pool<'a> {
    pub resource: &'a Resource,
    pub profile: &'a PoolProfile,
    pub version: Option<ProviderVersion>,
    /// The resource's action, corrected for a delete that the provider is told to skip.
    pub action: Action,
    /// Whether an update in place reaches the provider.
    pub is_updated: bool,
    pub values: Sides<'a>,
    /// Where a cluster resource declares the pool; empty for a resource of its own.
    pub base: Path,
    pub declared_in: DeclaredIn,
    /// Set for a plain machine that is a node, or a group of them.
    pub machine: Option<Machine<'a>>,
    /// As far as the plan and the settings say.
    pub role: NodeRole,
    pub cluster: Option<ClusterLink<'a>>,
    pub links: Vec<Linked<'a>>,
    /// The edit of its cluster that takes zones from a pool with a resource of its own.
    pub imposed_zones: Option<OutsideEdit<'a>>,
    /// Set where the cluster's own settings and one of its blocks both edit this pool, as with GKE's default pool.
    pub also_declared_as: Option<Box<Pool<'a>>>,
    pub is_imported: bool,
    pub changes: Vec<Change>,
    pub old: Side,
    pub new: Side,
    pub refreshed: Option<Refreshed>,
    pub forcing: Vec<Forcing>,
    pub signs: Vec<Sign>,
    /// What else the profile knows of a deletion.
    pub delete_remarks: Vec<Remark<'a>>,
    /// The first attribute of the wrong type. It matters only if apply touches the pool.
    fault: Option<reader::WrongType>,
}

/// Where the configuration declares a pool.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DeclaredIn {
    /// A resource of its own.
    Resource,
    /// A block or the settings of its cluster's resource.
    ClusterBlock,
    /// A Kubernetes object that a resource holds.
    Manifest,
    /// Nowhere: the resource only asks the service to resize or delete a pool.
    Request,
    /// Outside this plan. It stands for the pools of a cluster that the plan edits.
    Elsewhere,
}

impl DeclaredIn {
    /// Whether the pool's resource is that of its cluster.
    pub fn is_cluster_resource(self) -> bool {
        matches!(self, DeclaredIn::ClusterBlock | DeclaredIn::Elsewhere)
    }
}

/// A pool before or after apply.
pub struct Side {
    pub size: Size,
    pub cluster: Option<ClusterRef>,
    pub labels: Vec<Label>,
    pub taints: Vec<PlannedTaint>,
}

/// The pool's cluster, where it is in the plan.
#[derive(Clone, Copy)]
pub struct ClusterLink<'a> {
    /// In [`Inventory::clusters`].
    pub position: usize,
    pub resource: &'a Resource,
    pub profile: &'a ClusterProfile,
    pub action: Action,
}

/// Changes outside a pool's own declaration.
#[derive(Clone)]
pub struct OutsideEdit<'a> {
    pub resource: &'a Resource,
    pub changes: Vec<Change>,
}

/// A count that refresh keeps in state.
#[derive(Clone, Copy)]
pub struct Refreshed {
    pub count: u64,
    /// What state had before. A plan shows that it was refreshed only where something drifted.
    pub drifted_from: Option<u64>,
}

impl Pool<'_> {
    pub fn exists(&self) -> bool {
        self.action != Action::Create
    }

    pub fn old_name(&self) -> &Value {
        self.profile.attributes.name.first(self.values.before)
    }

    pub fn new_name(&self) -> &Value {
        self.profile.attributes.name.first(self.values.after)
    }

    pub fn name(&self) -> &Value {
        if self.exists() { self.old_name() } else { self.new_name() }
    }

    pub fn id(&self) -> &Value {
        self.profile.attributes.id.first(self.values.before)
    }

    /// What the profile's conditions look at.
    pub fn scope(&self) -> Scope<'_> {
        Scope {
            own: self.values,
            cluster: Sides::of(self.cluster.map(|cluster| cluster.resource)),
            links: &self.links,
            arguments: self.resource.declared.arguments.as_ref().filter(|_| !self.declared_in.is_cluster_resource()),
            is_as_it_is: false,
            version: self.version.as_ref().map(|version| &version.number),
        }
    }

    /// Fails if a verdict could rest on an attribute of the wrong type.
    pub fn readable(&self) -> Result<(), Unreadable> {
        let fault = self.fault.clone().filter(|_| !self.profile.is_guess);
        fault.map_or(Ok(()), |fault| Err(Unreadable { address: self.resource.address.clone(), fault }))?;
        self.also_declared_as.as_deref().map_or(Ok(()), Pool::readable)
    }

    /// The id that its nodes carry, and whether that may be shown.
    pub fn node_id(&self) -> Option<(String, bool)> {
        match &self.profile.nodes.id_from {
            Some(part) => Some((part.exposed_text(self.values.before)?, !part.is_sensitive(self.values.before))),
            None => Some((self.id().exposed_text().filter(|id| !id.is_empty())?, !self.id().is_sensitive())),
        }
    }

    /// The value that stands at `path` now, or will in a new pool. A block may have moved in its list.
    pub fn value_at(&self, path: &Path) -> &Value {
        match path.starts_with(&self.base) && *self.values.existing() != Value::Null {
            true => self.values.existing().at(&Path(path.0[self.base.0.len()..].to_vec())),
            false => self.resource.before.at(path),
        }
    }

    /// Where the plan changes the pool's zones, if it does so on the pool itself.
    pub fn changed_zones(&self) -> Option<Path> {
        self.profile
            .attributes
            .zones
            .0
            .iter()
            .map(|zones| self.base.join(&zones.path()))
            .find(|path| self.is_changed(path))
    }

    /// The changes of its cluster that delete a pool which the plan does not show as deleted.
    pub fn deleting_changes(&self) -> Vec<Change> {
        let is_implied = self.action == Action::Delete && self.resource.action == Action::Update;
        let settings = self.profile.delete.caused_by.iter().filter_map(|condition| condition.setting(&self.scope()));
        let changes = |path: Path| diff(&path, self.resource.before.at(&path), self.resource.after.at(&path));
        settings.filter(|_| is_implied).take(1).flat_map(|setting| changes(setting.path)).collect()
    }

    /// What a setting may call the pool.
    pub fn names(&self) -> Vec<String> {
        let mut names = vec![self.handle(), self.resource.address.clone()];
        names.dedup();
        names
    }

    /// What `--live-count` calls the pool.
    pub fn handle(&self) -> String {
        match self.name().public_text().filter(|_| self.declared_in.is_cluster_resource()) {
            Some(name) => format!("{}/{name}", self.resource.address),
            None => self.resource.address.clone(),
        }
    }

    /// Any figure would give a sensitive count or limit away, since the others follow from it.
    pub fn hides_numbers(&self) -> bool {
        self.old.size.is_sensitive || self.new.size.is_sensitive
    }

    pub fn is_changed(&self, path: &Path) -> bool {
        self.changes.iter().any(|change| change.path.overlaps(path))
    }
}
