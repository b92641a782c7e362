//! One way in which apply takes nodes from a pool, or pods from its nodes.

use crate::inventory::{OutsideEdit, PlannedTaint, Pool, is_zone};
use crate::kubernetes::facts::Node;
use crate::profiles::profile::{RollFact, RollReach};
use crate::profiles::{Setting, Truth};
use crate::terraform::plan::Path;

pub struct Loss<'a> {
    pub cause: Cause<'a>,
    /// The pool's own attributes that ask for it.
    pub paths: Vec<Path>,
    /// Or the edit of its cluster or of a linked resource that does.
    pub edit: Option<OutsideEdit<'a>>,
    pub extent: Extent,
    /// The most nodes that it can reach; None where nothing bounds that.
    pub most: Option<u64>,
    pub fate: NodeFate,
    pub manner: Manner,
    pub certainty: Certainty,
}

pub enum Cause<'a> {
    WithCluster,
    /// `successor` has the same name and cluster, and is created at another address.
    Deleted {
        successor: Option<&'a Pool<'a>>,
    },
    Replaced,
    Roll(&'a RollFact),
    /// Users have seen every node replaced after such an edit. `reports` is what the profile knows of it.
    MinimumChanged {
        reports: Option<&'a str>,
    },
    /// The update sends a count that the plan does not show as changed.
    CountReset,
    /// `grown_from` is the count that state had, where refresh found a higher one.
    CountLowered {
        grown_from: Option<u64>,
    },
    ZonesDropped,
    MaximumLowered {
        grown_from: Option<u64>,
    },
    Taint(&'a PlannedTaint),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Extent {
    All,
    Zones(Vec<String>),
    /// The service chooses, and keeps so many. None if that is unknown until apply.
    Any {
        kept: Option<u64>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NodeFate {
    Destroyed,
    /// A node with empty disks takes its place.
    Reimaged,
    /// The node stays, and its pods go.
    Evicted,
}

#[derive(Clone, Debug)]
pub enum Manner {
    /// In turn, as disruption budgets allow.
    Drained,
    /// Past the budgets: by the service's nature, or by this setting.
    Forced(Option<Setting>),
    /// All at once: by the nature of the change, or by this setting.
    Together(Option<Setting>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Certainty {
    Certain,
    /// It rests on a value that is unknown until apply.
    Undecided,
    /// It was inferred or reported, and not read in a source.
    Unverified,
    /// An update is sent, but it probably leaves the nodes as they are.
    Unlikely,
}

impl Extent {
    pub(super) fn down_to(kept: Option<u64>) -> Extent {
        if kept == Some(0) { Extent::All } else { Extent::Any { kept } }
    }
}

impl Loss<'_> {
    /// The count from which the pool grew outside Terraform, if this takes that growth back.
    pub fn grown_from(&self) -> Option<u64> {
        match self.cause {
            Cause::CountLowered { grown_from } | Cause::MaximumLowered { grown_from } => grown_from,
            _ => None,
        }
    }

    pub fn ends_pool(&self) -> bool {
        matches!(self.cause, Cause::WithCluster | Cause::Deleted { .. } | Cause::Replaced)
    }

    /// Whether the pool is ended or rebuilt as a whole, and not merely resized.
    pub fn is_of_whole_pool(&self) -> bool {
        match self.cause {
            Cause::Roll(fact) => fact.reach != RollReach::Few && self.certainty != Certainty::Unlikely,
            _ => self.ends_pool(),
        }
    }

    /// Whether the data on the nodes goes.
    pub fn takes_disks(&self) -> bool {
        self.fate != NodeFate::Evicted
    }

    pub fn reaches(&self, node: &Node) -> Truth {
        let is_among = match (&self.extent, node.zone()) {
            (Extent::All, _) => Truth::Yes,
            (Extent::Zones(zones), Some(label)) => zones.iter().any(|zone| is_zone(zone, label)).into(),
            (Extent::Zones(_), None) | (Extent::Any { .. }, _) => Truth::Maybe,
        };
        is_among.min(if self.certainty == Certainty::Certain { Truth::Yes } else { Truth::Maybe })
    }
}

/// The most nodes that `losses` take together. None if there is no bound, or if they take none.
pub fn most_removed<'l>(losses: impl IntoIterator<Item = &'l Loss<'l>>) -> Option<u64> {
    let counts = losses.into_iter().filter(|loss| loss.takes_disks()).map(|loss| loss.most);
    counts.reduce(|a, b| Some(a?.max(b?))).flatten()
}
