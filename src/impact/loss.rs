//! Why apply takes nodes from a pool, or pods from its nodes. The steps of the disruption say which and how many.

use crate::inventory::{OutsideEdit, PlannedTaint, Pool};
use crate::profiles::Setting;
use crate::profiles::profile::{RollFact, RollReach};
use crate::terraform::plan::Path;

pub struct Loss<'a> {
    pub cause: Cause<'a>,
    /// The pool's own attributes that ask for it.
    pub paths: Vec<Path>,
    /// Or the edit of its cluster or of a linked resource that does.
    pub edit: Option<OutsideEdit<'a>>,
    pub extent: Extent,
    pub fate: NodeFate,
    pub manner: Manner,
    pub confidence: Confidence,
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

/// The nodes that an edit asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum Extent {
    All,
    Zones(Vec<String>),
    /// The service chooses, and keeps so many in all. None if that is unknown until apply.
    Any {
        kept: Option<u64>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NodeFate {
    Destroyed,
    /// A node with empty disks takes its place.
    Reimaged,
    /// The node goes down, and comes back with its disks.
    Restarted,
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

/// How well it is known that the edit has this effect.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Confidence {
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

impl<'a> Loss<'a> {
    pub fn roll(&self) -> Option<&'a RollFact> {
        if let Cause::Roll(fact) = self.cause { Some(fact) } else { None }
    }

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
            Cause::Roll(fact) => {
                !fact.keeps_disks && fact.reach != RollReach::Few && self.confidence != Confidence::Unlikely
            }
            _ => self.ends_pool(),
        }
    }

    /// Whether the data on the nodes goes.
    pub fn takes_disks(&self) -> bool {
        matches!(self.fate, NodeFate::Destroyed | NodeFate::Reimaged)
    }
}
