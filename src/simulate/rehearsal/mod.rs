//! Nodes go and arrive as the disruption says, and their pods are placed as kube-scheduler would.

mod autoscaler_help;
mod constraints;
mod daemon_sets;
mod eviction;
mod nodes;
mod operators;
mod order;
mod pending;
mod pending_reason;
mod pod_set;
mod preemption;
mod removal_choice;
mod scheduler;
mod seed;
mod setup;
mod state;
mod timeline;
mod trial;
mod trials;
mod verdict;

use std::collections::{BTreeSet, HashSet};

pub use eviction::EvictionRefusal;
pub use pending_reason::{InsufficientResource, PendingReason};

pub(super) use setup::Setup;

use super::WorkloadName;
use crate::disruption::GroupId;
use crate::kubernetes::NodeId;
use crate::kubernetes::facts::{DisruptionBudget, Kind};
use crate::profiles::scheduling::LiftedBudget;

/// Why there is no rehearsal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unrehearsed {
    NoAllocatable,
    NoPods,
}

/// Whether every order of pods and every choice of nodes ends so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likelihood {
    May,
    Will,
}

/// What the plan or the evidence leaves open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unknown {
    MachineSize(GroupId),
    NodeCount(GroupId),
    Zones(GroupId),
    LabelsOrTaints(GroupId),
    WhetherItRolls(GroupId),
    Nodes(GroupId),
    OtherScheduler,
    ResourceClaim,
    NamespaceLabels,
}

/// What could add a node for a pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Autoscaler<'a> {
    Group(GroupId),
    Provisioner { name: &'a str, pool: &'a str },
}

pub struct UnschedulableWorkload<'a> {
    pub workload: WorkloadName<'a>,
    /// The group whose change displaces it.
    pub group: GroupId,
    /// In the trial that is worst for this workload, beyond those that were Pending before.
    pub pods: u64,
    /// In the one trial that is worst for the group. Only these add up over its workloads.
    pub pods_in_worst_trial: u64,
    pub likelihood: Likelihood,
    pub reason: PendingReason<'a>,
    pub autoscaler: Option<Autoscaler<'a>>,
    pub unknowns: BTreeSet<Unknown>,
}

/// An operator's way to let a drain through its own budget.
#[derive(Clone, Copy)]
pub struct Lift {
    pub operator: &'static LiftedBudget,
    pub prospect: LiftProspect,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LiftProspect {
    Can,
    Unknown,
    Cannot,
    /// It would move the node's replicas first, and they have nowhere to go.
    LacksRoom,
}

impl Lift {
    /// Whether the drain may get through.
    pub fn may_succeed(self) -> bool {
        matches!(self.prospect, LiftProspect::Can | LiftProspect::Unknown)
    }
}

pub struct BlockedDrain<'a> {
    pub budget: &'a DisruptionBudget,
    pub group: GroupId,
    pub likelihood: Likelihood,
    pub refusal: EvictionRefusal,
    /// Set if an operator looks after the budget, but may not be able to lift it.
    pub lift: Option<Lift>,
    /// What could place the evicted pod whose absence uses up the budget.
    pub autoscaler: Option<Autoscaler<'a>>,
}

/// The free amounts are those of the nodes that take pods, and None where a node's size is unknown.
#[derive(Clone, Copy, Debug)]
pub struct FreeCapacity {
    pub nodes: usize,
    pub free_millicores: Option<u64>,
    pub free_bytes: Option<u64>,
}

pub struct Rehearsal<'a> {
    pub stranded: Vec<UnschedulableWorkload<'a>>,
    pub blocked: Vec<BlockedDrain<'a>>,
    /// The workloads that each trial strands, and the budgets that block it and that no operator lifts.
    stranded_by_trial: BTreeSet<Vec<WorkloadName<'a>>>,
    blocking_by_trial: BTreeSet<Vec<&'a DisruptionBudget>>,
    pub all_replicas_down: Vec<(WorkloadName<'a>, Likelihood)>,
    pub gone_for_good: Vec<(WorkloadName<'a>, Likelihood)>,
    pub unknowns: BTreeSet<Unknown>,
    /// This and `after` are the figures of the worst trial.
    pub pods_moved: usize,
    pub before: FreeCapacity,
    pub after: FreeCapacity,
    /// Whether a drain was played on evidence that does not show whether there are budgets.
    pub lacks_budgets: bool,
}

impl UnschedulableWorkload<'_> {
    /// Whether nothing is known that could still make room for it.
    pub fn is_final(&self) -> bool {
        self.autoscaler.is_none() && self.unknowns.is_empty()
    }
}

impl BlockedDrain<'_> {
    /// Whether nothing is known that could still let the drain through.
    pub fn is_final(&self) -> bool {
        !self.lift.is_some_and(Lift::may_succeed) && self.autoscaler.is_none()
    }
}

impl Rehearsal<'_> {
    /// Whether no trial ends without a stranded pod of a workload that counts.
    pub fn always_strands(&self, counts: impl Fn(&WorkloadName<'_>) -> bool) -> bool {
        self.stranded_by_trial.iter().all(|stranded| stranded.iter().any(&counts))
    }

    /// Whether no trial ends without a drain that is blocked by a budget that counts.
    pub fn always_blocks(&self, counts: impl Fn(&DisruptionBudget) -> bool) -> bool {
        self.blocking_by_trial.iter().all(|blocking| blocking.iter().any(|budget| counts(budget)))
    }
}

impl<'a> setup::Rehearser<'_, 'a> {
    /// Of the disruption at this position among those of the setup. `undrainable` are the nodes whose
    /// replicas have nowhere to go.
    pub fn rehearse(&self, disruption: usize, undrainable: &HashSet<NodeId>) -> Rehearsal<'a> {
        let timeline = &self.timelines[disruption];
        let lacks_budgets = timeline.drains() && !self.model.index.facts.has(Kind::Budgets);
        verdict::of(&trials::Trials::new(self, timeline, undrainable), lacks_budgets)
    }

    /// The workloads with a pod that is Pending today, and that no node would take. The setup's first disruption says
    /// what can grow.
    pub fn pending_now(&self) -> Vec<UnschedulableWorkload<'a>> {
        verdict::of_pending_pods(&trials::Trials::new(self, &self.timelines[0], &HashSet::new()))
    }
}
