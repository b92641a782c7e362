//! Runs the trials, and tells what holds in all of them from what luck decides.

use std::collections::{BTreeMap, BTreeSet};

use super::constraints::{failed_node_filter, taints};
use super::eviction::{EvictionRefusal, Quotas};
use super::pod_set::{PodClass, PodSet};
use super::scheduler::TrialSeed;
use super::state::{ClusterState, PodId};
use super::timeline::Timeline;
use super::trial::{self, Block, Trial};
use super::{Autoscaler, BlockedDrain, Likelihood, PendingReason, Rehearsal, Unknown, UnschedulableWorkload, shortage};
use crate::kubernetes::facts::is_zone_key;
use crate::profiles::scheduling::SCHEDULING;
use crate::simulate::WorkloadName;

/// A small cluster gets the most trials, and a large one as many as this many pods allow.
const MOST_TRIALS: usize = 360;
const FEWEST_TRIALS: usize = 2;
const PODS_IN_ALL_TRIALS: usize = 60_000;

/// What happened in some of the trials, and in how many.
struct Tally<T>(BTreeMap<usize, (T, usize)>);

struct Stuck<'a> {
    pods: u64,
    pool: usize,
    class: usize,
    shortage: PendingReason<'a>,
}

struct Trials<'w, 'a> {
    timeline: &'w Timeline<'a>,
    start: ClusterState<'w, 'a>,
    quotas: &'w Quotas,
    pending_before: BTreeMap<usize, Vec<PodId>>,
    count: usize,
    /// The ways to choose the nodes that go, if the trials can take each.
    choices: Option<u64>,
}

pub(super) fn reach<'a>(timeline: &Timeline<'a>, pod_set: &PodSet<'a>, lacks_budgets: bool) -> Rehearsal<'a> {
    let (start, quotas) = (ClusterState::new(pod_set, &timeline.machines), Quotas::of(pod_set));
    let count = (PODS_IN_ALL_TRIALS / pod_set.replicas.len().max(1)).clamp(FEWEST_TRIALS, MOST_TRIALS);
    let choices = Some(trial::choices(timeline)).filter(|choices| (1..=count as u64).contains(choices));
    let trials = Trials { timeline, pending_before: start.waiting(), start, quotas: &quotas, count, choices };
    let before = trials.start.room();
    let mut rehearsal = Rehearsal {
        stranded: Vec::new(),
        blocked: Vec::new(),
        always_strands: true,
        always_blocks: true,
        all_replicas_down: Vec::new(),
        gone_for_good: Vec::new(),
        unknowns: timeline.unknowns.clone(),
        pods_moved: 0,
        before,
        after: before,
        lacks_budgets,
    };
    let (mut stuck, mut blocks, mut down, mut gone) = (Tally::new(), Tally::new(), Tally::new(), Tally::new());
    for number in 0..count {
        let Trial { state, blocks: blocked, .. } = trials.run(number, None);
        let stranded = trials.stranded(&state);
        rehearsal.always_strands &= !stranded.is_empty();
        rehearsal.always_blocks &=
            blocked.keys().any(|budget| super::eviction::lifter_of(pod_set.budgets[*budget]).is_none());
        for (workload, (pods, replica)) in stranded {
            let (pool, class) = (state.moved_by[&replica], state.replicas[replica].class);
            let worst = stuck.note(workload, || Stuck {
                pods,
                pool,
                class,
                shortage: shortage::of(state.class(replica), &state),
            });
            worst.pods = worst.pods.max(pods);
        }
        blocked.into_iter().for_each(|(budget, block)| _ = blocks.note(budget, || block));
        state.went_down.iter().for_each(|workload| _ = down.note(*workload, || ()));
        state.gone.iter().for_each(|workload| _ = gone.note(*workload, || ()));
        if number == 0 {
            (rehearsal.after, rehearsal.pods_moved) = (state.room(), state.moved_by.len());
            rehearsal.unknowns.extend(state.moved_by.keys().flat_map(|replica| unknowns_of(state.class(*replica))));
        }
    }
    let mut proofs_left = (count / choices.unwrap_or(1) as usize).max(FEWEST_TRIALS);
    rehearsal.stranded = stuck
        .0
        .into_iter()
        .map(|(workload, (stuck, times))| trials.stranding(workload, stuck, times, &mut proofs_left))
        .collect();
    rehearsal.stranded.sort_by_key(|stranding| stranding.workload);
    rehearsal.blocked =
        blocks.0.into_iter().map(|(budget, (block, times))| trials.blockage(budget, block, times)).collect();
    rehearsal.blocked.sort_by_key(|blockage| blockage.budget);
    let named = |tally: Tally<()>| -> Vec<(WorkloadName<'a>, Likelihood)> {
        let named: BTreeSet<_> = tally
            .0
            .into_iter()
            .map(|(workload, (_, times))| (pod_set.workloads[workload], trials.likelihood(times)))
            .collect();
        named.into_iter().collect()
    };
    Rehearsal { all_replicas_down: named(down), gone_for_good: named(gone), ..rehearsal }
}

impl<T> Tally<T> {
    fn new() -> Tally<T> {
        Tally(BTreeMap::new())
    }

    fn note(&mut self, key: usize, first: impl FnOnce() -> T) -> &mut T {
        let (thing, times) = self.0.entry(key).or_insert_with(|| (first(), 0));
        *times += 1;
        thing
    }
}

impl<'w, 'a> Trials<'w, 'a> {
    fn run(&self, number: usize, only_workload: Option<usize>) -> Trial<'w, 'a> {
        let choice = self.choices.map(|choices| number as u64 % choices);
        Trial::run(
            self.timeline,
            ClusterState { only_workload, ..self.start.clone() },
            self.quotas,
            TrialSeed::of(number),
            choice,
        )
    }

    /// The workloads with more Pending pods than before: how many more, and one of them.
    fn stranded(&self, state: &ClusterState<'_, '_>) -> BTreeMap<usize, (u64, PodId)> {
        let newly = |(workload, waiting): (usize, Vec<PodId>)| {
            let more = waiting
                .len()
                .checked_sub(self.pending_before.get(&workload).map_or(0, Vec::len))
                .filter(|more| *more > 0)?;
            Some((workload, (more as u64, waiting.into_iter().find(|replica| state.moved_by.contains_key(replica))?)))
        };
        state.waiting().into_iter().filter_map(newly).collect()
    }

    fn likelihood(&self, times: usize) -> Likelihood {
        if times == self.count && self.choices.is_some() && self.timeline.unknowns.is_empty() {
            Likelihood::Will
        } else {
            Likelihood::May
        }
    }

    /// Whether it is stranded under every choice of nodes even if no other displaced pod competes with it.
    fn is_stranded_alone(&self, workload: usize, proofs_left: &mut usize) -> bool {
        let choices = self.choices.unwrap_or(u64::MAX) as usize;
        let Some(left) = proofs_left.checked_sub(1) else { return false };
        *proofs_left = left;
        (0..choices).all(|number| self.stranded(&self.run(number, Some(workload)).state).contains_key(&workload))
    }

    fn stranding(
        &self,
        workload: usize,
        stuck: Stuck<'a>,
        times: usize,
        proofs_left: &mut usize,
    ) -> UnschedulableWorkload<'a> {
        let class = &self.start.pod_set.classes[stuck.class];
        let unknowns: BTreeSet<Unknown> = unknowns_of(class)
            .chain(
                self.timeline
                    .unknowns
                    .iter()
                    .copied()
                    .filter(|unknown| self.may_decide(*unknown, class, &stuck.shortage)),
            )
            .collect();
        let no_pod_decides = matches!(
            stuck.shortage,
            PendingReason::NoNode
                | PendingReason::Label(_)
                | PendingReason::Volume(_)
                | PendingReason::Taint(_)
                | PendingReason::Room { per_node: 0, .. }
        );
        let is_sure = times == self.count
            && self.choices.is_some()
            && unknowns.is_empty()
            && (no_pod_decides || self.is_stranded_alone(workload, proofs_left));
        UnschedulableWorkload {
            workload: self.start.pod_set.workloads[workload],
            pool: stuck.pool,
            pods: stuck.pods,
            likelihood: if is_sure { Likelihood::Will } else { Likelihood::May },
            shortage: stuck.shortage,
            autoscaler: self.autoscaler_for(class),
            unknowns,
        }
    }

    /// A new node's zone is nothing to a pod that it refuses for a taint, and its size counts as unlimited anyway.
    fn may_decide(&self, unknown: Unknown, class: &PodClass<'_>, shortage: &PendingReason<'_>) -> bool {
        let selects = |is_meant: fn(&String) -> bool| {
            class.scheduling.node_terms.iter().flatten().any(|need| is_meant(&need.key))
        };
        // The shortage tells of the nearest node alone, which need not be a new one.
        let tolerates = |pool: usize| {
            let mut new = self.timeline.machines.iter().filter(|machine| machine.made_by == Some(pool));
            new.any(|machine| taints::untolerated(class.scheduling, machine).is_none())
        };
        match unknown {
            Unknown::MachineSize(pool) => {
                let selects_a_size = selects(|key| SCHEDULING.machine_labels.contains(key));
                matches!(shortage, PendingReason::Label(_)) || selects_a_size && tolerates(pool)
            }
            Unknown::Zones(pool) => {
                let needs_a_zone = !class.volumes.is_empty() || selects(|key| is_zone_key(key));
                !matches!(shortage, PendingReason::NoNode | PendingReason::Taint(_) | PendingReason::Port(_))
                    || needs_a_zone && tolerates(pool)
            }
            _ => true,
        }
    }

    fn blockage(&self, budget: usize, block: Block, times: usize) -> BlockedDrain<'a> {
        let pod_set = self.start.pod_set;
        let lacks_room = matches!(block.refusal, EvictionRefusal::Spent { unplaced: 1.., .. });
        BlockedDrain {
            budget: pod_set.budgets[budget],
            pool: block.pool,
            // Whether an evicted pod finds room in time is the scheduler's luck, which no trial rules out.
            likelihood: if lacks_room { Likelihood::May } else { self.likelihood(times) },
            refusal: block.refusal,
            lifted_by: super::eviction::lifter_of(pod_set.budgets[budget]),
            autoscaler: self.autoscaler_for(&pod_set.classes[block.class]).filter(|_| lacks_room),
        }
    }

    fn autoscaler_for(&self, class: &PodClass<'_>) -> Option<Autoscaler<'a>> {
        let is_tied_to_a_node =
            class.volumes.iter().flat_map(|volume| volume.affinity.iter().flatten()).any(|need| need.names_one_node());
        let takes_it = |machine| {
            failed_node_filter(class, &self.timeline.machines[machine]).is_none()
                && shortage::held_by_new(class, machine, &self.start) > 0
        };
        let mut autoscalers = self.timeline.autoscalers.iter().filter(|_| !is_tied_to_a_node);
        autoscalers.find(|(_, like)| like.is_none_or(takes_it)).map(|(autoscaler, _)| *autoscaler)
    }
}

fn unknowns_of(class: &PodClass<'_>) -> impl Iterator<Item = Unknown> + use<> {
    let scheduling = class.scheduling;
    let unknowns = [
        scheduling.has_other_scheduler.then_some(Unknown::OtherScheduler),
        scheduling.has_resource_claim.then_some(Unknown::ResourceClaim),
        scheduling.selects_namespaces.then_some(Unknown::NamespaceLabels),
    ];
    unknowns.into_iter().flatten()
}
