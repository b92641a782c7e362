//! A resource change and its profile become one provider-neutral pool change.

mod assemble;
mod build;
mod cluster;
mod declaration;
mod hidden_sizes;
mod live;
mod reader;
mod replacement;
mod signs;
mod size;
mod taint;
mod update;

pub use assemble::{Inventory, Resources, Unreadable};
pub use cluster::{Cluster, ClusterRef};
pub use live::{Basis, Live};
pub use reader::Field;
pub use replacement::{Cause, Forcing};
pub use signs::Sign;
pub use size::{Size, is_zone};
pub use update::Update;

use crate::provider::profile::PoolProfile;
use crate::provider::{ProviderVersion, Sides};
use crate::text::{self, HIDDEN};
use crate::tfplan::{Action, Change, Path, Resource, Value};

/// One node pool, or one standalone node, and what apply does to it. Paths start at the resource.
pub struct Pool<'a> {
    pub resource: &'a Resource,
    pub profile: &'a PoolProfile,
    pub version: Option<ProviderVersion>,
    /// The resource's action, corrected for a delete that the provider is told to skip.
    pub action: Action,
    pub values: Sides<'a>,
    /// Where a cluster resource declares the pool; empty for a resource of its own.
    pub base: Path,
    pub is_inline: bool,
    /// The pool's cluster, where it is in the plan, as an index into [`Inventory::clusters`].
    pub cluster: Option<usize>,
    pub old_cluster: Option<ClusterRef>,
    pub new_cluster: Option<ClusterRef>,
    pub goes_with_cluster: bool,
    pub is_imported: bool,
    pub changes: Vec<Change>,
    pub old: Size,
    pub new: Size,
    /// The nodes that refresh counted.
    pub refreshed_count: Option<u64>,
    pub forcing: Vec<Forcing>,
    /// Set when an in-place update reaches the provider.
    pub update: Option<Update<'a>>,
    pub signs: Vec<Sign>,
    /// What else the profile knows of this deletion.
    pub delete_remarks: Vec<String>,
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

    /// What tells the pool from its namesake in another cluster. One inside a cluster has no id of its own.
    pub fn identity(&self) -> String {
        match self.id().is_empty() {
            true => format!("{} {}", self.resource.before.at(&Path::key("id")), self.name()),
            false => self.id().to_string(),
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

    /// The pool as a sentence names it.
    pub fn title(&self) -> String {
        let noun = if self.profile.single_node { "node" } else { "pool" };
        match self.name().public_text() {
            Some(name) => format!("{noun} {}", text::quoted(&text::shortened(&name, 80))),
            None => format!("this {noun}"),
        }
    }

    /// What `--live-count` calls the pool.
    pub fn handle(&self) -> String {
        match self.name().public_text().filter(|_| self.is_inline) {
            Some(name) => format!("{}/{name}", self.resource.address),
            None => self.resource.address.clone(),
        }
    }

    /// Any figure would give a sensitive count or limit away, since the others follow from it.
    pub fn hides_numbers(&self) -> bool {
        self.old.is_sensitive || self.new.is_sensitive
    }

    pub fn number(&self, number: u64) -> String {
        if self.hides_numbers() { HIDDEN.to_owned() } else { number.to_string() }
    }

    pub fn nodes(&self, count: u64) -> String {
        text::counted(self.number(count), "node")
    }

    /// Whether every node is destroyed or reimaged.
    pub fn loses_all_nodes(&self) -> bool {
        self.action.destroys()
            || self.goes_with_cluster
            || self.update.as_ref().is_some_and(|update| !update.rolls.is_empty())
    }

    /// Whether an update sends a count of 0.
    pub fn is_scaled_to_zero(&self) -> bool {
        self.update.as_ref().is_some_and(|update| update.sends_count) && self.new.sent_total() == Some(0)
    }

    pub fn is_changed(&self, path: &Path) -> bool {
        self.changes.iter().any(|change| change.path.overlaps(path))
    }
}
