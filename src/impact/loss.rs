//! One way in which apply takes nodes from a pool, or pods from its nodes.

use crate::inventory::{Edit, Pool, Taint, is_zone};
use crate::kubernetes::facts::Node;
use crate::profiles::profile::{Reach, RollFact};
use crate::profiles::{Setting, Truth};
use crate::terraform::plan::Path;

pub struct Loss<'a> {
    pub cause: Cause<'a>,
    /// The pool's own attributes that ask for it.
    pub paths: Vec<Path>,
    /// Or the edit of its cluster or of a linked resource that does.
    pub edit: Option<Edit<'a>>,
    pub which: Which,
    /// The most nodes that it can reach; None where nothing bounds that.
    pub most: Option<u64>,
    pub fate: Fate,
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
    Taint(&'a Taint),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Which {
    All,
    Zones(Vec<String>),
    /// The service chooses, and keeps so many. None if that is unknown until apply.
    Any {
        kept: Option<u64>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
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

impl Which {
    pub(super) fn down_to(kept: Option<u64>) -> Which {
        if kept == Some(0) { Which::All } else { Which::Any { kept } }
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
            Cause::Roll(fact) => fact.reach != Reach::Few && self.certainty != Certainty::Unlikely,
            _ => self.ends_pool(),
        }
    }

    /// Whether the data on the nodes goes.
    pub fn takes_disks(&self) -> bool {
        self.fate != Fate::Evicted
    }

    pub fn reaches(&self, node: &Node) -> Truth {
        let is_among = match (&self.which, node.zone()) {
            (Which::All, _) => Truth::Yes,
            (Which::Zones(zones), Some(label)) => zones.iter().any(|zone| is_zone(zone, label)).into(),
            (Which::Zones(_), None) | (Which::Any { .. }, _) => Truth::Maybe,
        };
        is_among.min(if self.certainty == Certainty::Certain { Truth::Yes } else { Truth::Maybe })
    }
}

/// The most nodes that `losses` take together. None if there is no bound, or if they take none.
pub fn most_removed<'l>(losses: impl IntoIterator<Item = &'l Loss<'l>>) -> Option<u64> {
    let counts = losses.into_iter().filter(|loss| loss.takes_disks()).map(|loss| loss.most);
    counts.reduce(|a, b| Some(a?.max(b?))).flatten()
}
