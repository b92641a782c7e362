//! Runs the trials, and records what happened in each.

use std::cell::RefMut;
use std::collections::{BTreeMap, HashSet};

use fastrand::Rng;

use super::pod_set::{BudgetId, ClassId, WorkloadId};
use super::removal_choice::{self, RemovalChoice};
use super::seed::TrialSeed;
use super::setup::Rehearser;
use super::state::{ClusterState, PodId};
use super::timeline::Timeline;
use super::trial::{RefusedEviction, Trial};
use super::{FreeCapacity, Lift, PendingReason, pending_reason};
use crate::disruption::GroupId;
use crate::kubernetes::NodeId;

/// A small cluster gets the most trials, and a large one as many as this many pods allow.
const MOST_TRIALS: usize = 360;
const FEWEST_ROUNDS: usize = 2;
const PODS_IN_ALL_TRIALS: usize = 60_000;

/// A round tries every choice of nodes under one manner of scheduling.
pub(super) struct Trials<'t, 'w, 'a> {
    pub timeline: &'t Timeline<'a>,
    pub start: &'t ClusterState<'w, 'a>,
    pub rehearser: &'t Rehearser<'w, 'a>,
    undrainable: &'t HashSet<NodeId>,
    pub rounds: usize,
    /// The ways to choose the nodes that go. None if there are too many, and each round takes one at random.
    pub choices: Option<usize>,
}

struct TrialEnd<'t, 'w, 'a> {
    state: RefMut<'t, ClusterState<'w, 'a>>,
    refused: BTreeMap<BudgetId, RefusedEviction>,
}

/// What all trials showed.
#[derive(Default)]
pub(super) struct Records<'a> {
    pub trials: Vec<TrialRecord>,
    /// Each as the first trial that showed it did.
    pub stranded: BTreeMap<WorkloadId, StrandedPod<'a>>,
    pub refused: BTreeMap<BudgetId, RefusedEviction>,
}

pub(super) struct TrialRecord {
    /// How many more pods of each workload are Pending than before.
    pub stranded: BTreeMap<WorkloadId, u64>,
    pub refused: Vec<BudgetId>,
    /// Those of them that no operator lifts.
    pub blocking: Vec<BudgetId>,
    pub went_down: Vec<WorkloadId>,
    /// Those of them that end with no ready pod.
    pub stays_down: Vec<WorkloadId>,
    pub gone: Vec<WorkloadId>,
    pub moved: Vec<ClassId>,
    pub after: FreeCapacity,
}

pub(super) struct StrandedPod<'a> {
    pub group: GroupId,
    pub class: ClassId,
    pub reason: PendingReason<'a>,
}

impl<'t, 'w, 'a> Trials<'t, 'w, 'a> {
    pub fn new(
        rehearser: &'t Rehearser<'w, 'a>,
        timeline: &'t Timeline<'a>,
        undrainable: &'t HashSet<NodeId>,
    ) -> Trials<'t, 'w, 'a> {
        let start = &rehearser.start;
        let affordable = (PODS_IN_ALL_TRIALS / start.pods.len().max(1)).clamp(FEWEST_ROUNDS, MOST_TRIALS);
        let choices =
            usize::try_from(removal_choice::count(timeline)).ok().filter(|ways| (1..=affordable).contains(ways));
        Trials {
            timeline,
            rehearser,
            undrainable,
            rounds: (affordable / choices.unwrap_or(1)).max(FEWEST_ROUNDS),
            choices,
            start,
        }
    }

    pub fn run_all(&self) -> Records<'a> {
        let mut records = Records::default();
        for number in 0..self.rounds * self.choices.unwrap_or(1) {
            let TrialEnd { state, refused } = self.run(number, None);
            let stranded = self.stranded(&state);
            for (workload, (_, pod)) in &stranded {
                records.stranded.entry(*workload).or_insert_with(|| StrandedPod {
                    group: state.moved_by[pod],
                    class: state.pods[*pod].class,
                    reason: pending_reason::of(state.class(*pod), &state),
                });
            }
            records.trials.push(TrialRecord {
                stranded: stranded.into_iter().map(|(workload, (pods, _))| (workload, pods)).collect(),
                refused: refused.keys().copied().collect(),
                blocking: refused
                    .keys()
                    .copied()
                    .filter(|budget| !refused[budget].lift.is_some_and(Lift::may_succeed))
                    .collect(),
                went_down: state.went_down.iter().copied().collect(),
                stays_down: state.went_down.iter().copied().filter(|workload| state.ready[*workload] == 0).collect(),
                gone: state.gone.iter().copied().collect(),
                moved: state.moved_by.keys().map(|pod| state.pods[*pod].class).collect(),
                after: state.free_capacity(),
            });
            refused.into_iter().for_each(|(budget, eviction)| _ = records.refused.entry(budget).or_insert(eviction));
        }
        records
    }

    /// Whether it is stranded under every choice of nodes even if no other displaced pod competes with it.
    pub fn strand_it_alone(&self, workload: WorkloadId) -> bool {
        let is_stranded = |number| self.stranded(&self.run(number, Some(workload)).state).contains_key(&workload);
        self.choices.is_some_and(|choices| (0..choices).all(is_stranded))
    }

    fn run(&self, number: usize, only_workload: Option<WorkloadId>) -> TrialEnd<'t, 'w, 'a> {
        let (round, choice) = match self.choices {
            Some(choices) => (number / choices, RemovalChoice::Numbered((number % choices) as u64)),
            None => (number, RemovalChoice::Random(Rng::with_seed(!(number as u64)))),
        };
        let mut state = self.rehearser.working.borrow_mut();
        state.rewind(self.start);
        state.only_workload = only_workload;
        let refused = Trial::run(
            self.timeline,
            &mut state,
            &self.rehearser.quotas,
            self.undrainable,
            TrialSeed::of(round, number),
            choice,
        );
        TrialEnd { state, refused }
    }

    /// The workloads with more Pending pods than before: how many more, and one of them.
    fn stranded(&self, state: &ClusterState<'_, '_>) -> BTreeMap<WorkloadId, (u64, PodId)> {
        let newly = |(workload, pending): (WorkloadId, Vec<PodId>)| {
            let before = self.rehearser.pending_before.get(&workload).map_or(0, Vec::len);
            let more = pending.len().checked_sub(before).filter(|more| *more > 0)?;
            Some((workload, (more as u64, pending.into_iter().find(|pod| state.moved_by.contains_key(pod))?)))
        };
        state.pending_by_workload().into_iter().filter_map(newly).collect()
    }
}
