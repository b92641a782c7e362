//! The plan, played on the cluster: nodes go and arrive, and their pods are placed as kube-scheduler would.

mod constraints;
mod eviction;
mod machines;
mod pod_set;
mod preemption;
mod scheduler;
mod shortage;
mod state;
mod timeline;
mod trial;
mod verdict;

use std::collections::BTreeSet;

pub use eviction::EvictionRefusal;
pub use shortage::{InsufficientResource, PendingReason};

use super::{Stake, WorkloadName};
use crate::kubernetes::Index;
use crate::kubernetes::facts::{DisruptionBudget, Kind};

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

/// What the plan or the evidence leaves open. A pool is named by its position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unknown {
    MachineSize(usize),
    NodeCount(usize),
    Zones(usize),
    LabelsOrTaints(usize),
    WhetherItRolls(usize),
    Nodes(usize),
    OtherScheduler,
    ResourceClaim,
    NamespaceLabels,
}

/// What could add a node for a pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Autoscaler<'a> {
    Pool(usize),
    Provisioner { name: &'a str, pool: &'a str },
}

pub struct UnschedulableWorkload<'a> {
    pub workload: WorkloadName<'a>,
    /// The pool whose change displaces it.
    pub pool: usize,
    /// At worst, beyond those that were Pending before.
    pub pods: u64,
    pub likelihood: Likelihood,
    pub shortage: PendingReason<'a>,
    pub autoscaler: Option<Autoscaler<'a>>,
    pub unknowns: BTreeSet<Unknown>,
}

pub struct BlockedDrain<'a> {
    pub budget: &'a DisruptionBudget,
    pub pool: usize,
    pub likelihood: Likelihood,
    pub refusal: EvictionRefusal,
    /// The operator that lifts the budget while a node is drained.
    pub lifted_by: Option<&'a str>,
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
    /// Whether no trial ends without a stranded pod, and whether none ends without a blocked drain.
    pub always_strands: bool,
    pub always_blocks: bool,
    pub all_replicas_down: Vec<(WorkloadName<'a>, Likelihood)>,
    pub gone_for_good: Vec<(WorkloadName<'a>, Likelihood)>,
    pub unknowns: BTreeSet<Unknown>,
    pub pods_moved: usize,
    pub before: FreeCapacity,
    pub after: FreeCapacity,
    /// Whether a drain was played on evidence that does not show whether there are budgets.
    pub lacks_budgets: bool,
}

pub fn rehearse<'a>(stakes: &[Stake<'a>], index: &'a Index<'a>) -> Result<Rehearsal<'a>, Unrehearsed> {
    let facts = index.facts;
    if facts.nodes.iter().all(|node| node.allocatable.is_empty()) {
        return Err(Unrehearsed::NoAllocatable);
    }
    if !facts.has(Kind::Pods) || facts.pods.iter().any(|pod| pod.workload.is_some() && pod.scheduling.is_none()) {
        return Err(Unrehearsed::NoPods);
    }
    let timeline = timeline::Timeline::of(stakes, index);
    let pod_set = pod_set::PodSet::of(index, &timeline.machines);
    Ok(verdict::reach(&timeline, &pod_set, timeline.drains() && !facts.has(Kind::Budgets)))
}
