//! Where each volume's copies are, and what the plan leaves of them.

mod fate;
mod longhorn;
mod pinned;

use std::collections::{BTreeSet, HashMap};

pub use fate::{Fate, Storage, VolumeOutcome};

use crate::cluster::facts::Volume;
use crate::cluster::{Index, NodeId};

/// A position in [`Placement::sites`].
type SiteId = usize;

/// A volume whose data is on nodes.
struct Located<'f> {
    /// The claim as `namespace/name`, or the volume's own name if it has none.
    name: &'f str,
    /// False for a local volume that nothing has claimed yet.
    is_in_use: bool,
    size: Option<&'f str>,
    system: &'f str,
    /// Where the system runs, if it has a namespace.
    namespace: Option<&'f str>,
    /// The healthy ones.
    copies: Vec<SiteId>,
}

/// Nodes of which one holds a copy; none if the evidence does not list that node.
struct Site {
    nodes: Vec<NodeId>,
    /// Positions in [`Placement::volumes`], for failed copies too.
    volumes: Vec<usize>,
}

/// What would have to be known to rule data out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unlocated<'f> {
    /// The evidence lacks the kind that says where the system's data is.
    KindMissing {
        system: &'f str,
        kind: &'f str,
    },
    EntriesMissing {
        system: &'f str,
        kind: &'f str,
    },
    NotRecorded {
        system: &'f str,
    },
    Unpinned {
        system: &'f str,
    },
}

#[derive(Default)]
pub struct Placement<'f> {
    volumes: Vec<Located<'f>>,
    sites: Vec<Site>,
    site_ids: HashMap<Vec<NodeId>, SiteId>,
    sites_of_node: HashMap<NodeId, Vec<SiteId>>,
    claims_by_volume: HashMap<&'f str, &'f str>,
    unlocated: BTreeSet<Unlocated<'f>>,
}

impl<'f> Placement<'f> {
    pub fn new(index: &Index<'f>) -> Placement<'f> {
        let claims = index.facts.claims.iter().map(|claim| (claim.volume.as_str(), claim.name.as_str()));
        let mut placement = Placement { claims_by_volume: claims.collect(), ..Placement::default() };
        pinned::place(&mut placement, index);
        longhorn::place(&mut placement, index);
        placement
    }

    fn claim_of(&self, volume: &'f Volume) -> Option<&'f str> {
        volume.claim.as_deref().or_else(|| self.claims_by_volume.get(volume.name.as_str()).copied())
    }

    fn site(&mut self, nodes: &[NodeId]) -> SiteId {
        if let Some(known) = self.site_ids.get(nodes) {
            return *known;
        }
        let site = self.sites.len();
        self.sites.push(Site { nodes: nodes.to_vec(), volumes: Vec::new() });
        self.site_ids.insert(nodes.to_vec(), site);
        nodes.iter().for_each(|node| self.sites_of_node.entry(*node).or_default().push(site));
        site
    }

    /// `failed` are the sites of copies that are no longer healthy, but may be all that is left.
    fn add(&mut self, volume: Located<'f>, failed: &[SiteId]) {
        volume.copies.iter().chain(failed).for_each(|site| self.sites[*site].volumes.push(self.volumes.len()));
        self.volumes.push(volume);
    }
}
