//! What a rule's check returns: facts, with no words yet.

use crate::impact::Loss;
use crate::inventory::Cluster;
use crate::rules::repairs::{Choice, RepairRequest};
use crate::rules::{AtRisk, Message, ObjectDeletion, PoolChange, RootCauses, Rule, Severity};
use crate::terraform::plan::{Change, Resource};

/// The resource that a violation is reported at.
pub enum Subject<'a> {
    Pool(&'a PoolChange<'a>),
    /// `members` go with it, whatever the plan shows for them.
    Cluster {
        position: usize,
        cluster: &'a Cluster<'a>,
        members: Vec<&'a PoolChange<'a>>,
    },
    /// An object or a disk that volumes depend on.
    Deletion(&'a ObjectDeletion<'a>),
    /// Any other resource, with the pools that depend on it.
    Other {
        resource: &'a Resource,
        members: Vec<&'a PoolChange<'a>>,
    },
}

pub struct Violation<'a> {
    pub rule: Rule,
    pub severity: Severity,
    /// The losses that it is about. A pool that is empty or drained turns a violation that has any into a note.
    pub losses: Vec<&'a Loss<'a>>,
    pub nodes_removed_max: Option<u64>,
    pub detail: Box<dyn Detail + 'a>,
}

/// What one rule found. It is asked for its words and its repair only if the violation is shown.
pub trait Detail {
    fn message(&self, violation: &Violation<'_>, causes: &RootCauses<'_>) -> Message;

    /// What the finding asks of the user's files, or why no patch is certain.
    fn repair<'s>(&'s self, request: RepairRequest<'s>) -> Choice<'s>;

    /// The subject's own changes that cause it. By default they are those that ask for its losses.
    fn triggers(&self) -> Option<Vec<Change>> {
        None
    }

    /// By default it is all that is on the nodes, if its losses take their disks.
    fn at_risk(&self) -> Option<AtRisk> {
        None
    }

    /// The claims that it harms though their nodes stay, or their disks do.
    fn claims_out_of_reach(&self) -> Vec<String> {
        Vec::new()
    }

    /// The names of what it harms, beyond the lost volumes. They join its fingerprint, so once released they
    /// may never change.
    fn affected(&self) -> Vec<String> {
        Vec::new()
    }

    /// Whether its message already says what the other rule's would say of the same update.
    fn tells_of(&self, _other: Rule) -> bool {
        false
    }
}

impl<'a> Subject<'a> {
    pub fn resource(&self) -> &'a Resource {
        match self {
            Subject::Pool(pool_change) => pool_change.pool.resource,
            Subject::Cluster { cluster, .. } => cluster.resource,
            Subject::Deletion(deletion) => deletion.object.resource,
            Subject::Other { resource, .. } => resource,
        }
    }

    /// The pools whose nodes it is about.
    pub fn pool_changes(&self) -> &[&'a PoolChange<'a>] {
        match self {
            Subject::Pool(pool_change) => std::slice::from_ref(pool_change),
            Subject::Cluster { members, .. } | Subject::Other { members, .. } => members,
            Subject::Deletion(_) => &[],
        }
    }
}

impl<'a> Violation<'a> {
    /// One that takes no node.
    pub fn new(rule: Rule, severity: Severity, detail: impl Detail + 'a) -> Violation<'a> {
        Violation { rule, severity, losses: Vec::new(), nodes_removed_max: None, detail: Box::new(detail) }
    }

    /// One that is about some of a pool's losses. None if there are none.
    pub fn of_losses(
        rule: Rule,
        severity: Severity,
        detail: impl Detail + 'a,
        pool_change: &PoolChange<'_>,
        losses: Vec<&'a Loss<'a>>,
    ) -> Option<Violation<'a>> {
        let nodes_removed_max = pool_change.nodes_taken(&losses);
        (!losses.is_empty()).then(|| Violation { losses, nodes_removed_max, ..Violation::new(rule, severity, detail) })
    }

    /// Whether the data on the subject's nodes is part of it.
    pub fn takes_disks(&self) -> bool {
        self.losses.iter().any(|loss| loss.takes_disks())
    }
}
