//! Tells what holds in all trials from what depends on chance.

use std::collections::{BTreeMap, BTreeSet};

use super::autoscaler_help::AutoscalerHelp;
use super::constraints::{FailedFilter, failed_filter, taints};
use super::eviction::EvictionRefusal;
use super::pod_set::{BudgetId, PodClass, PodKind, WorkloadId};
use super::state::PodId;
use super::trial::RefusedEviction;
use super::trials::{Records, StrandedPod, TrialRecord, Trials};
use super::{
    BlockedDrain, Lift, Likelihood, PendingReason, Rehearsal, Unknown, UnschedulableWorkload, pending_reason,
    preemption,
};
use crate::disruption::GroupId;
use crate::kubernetes::NodeId;
use crate::kubernetes::facts::is_zone_key;
use crate::profiles::scheduling::SCHEDULING;
use crate::simulate::WorkloadName;
use crate::util::grouping::{distinct_by, grouped};

struct Verdict<'v, 'w, 'a> {
    trials: &'v Trials<'v, 'w, 'a>,
    records: &'v Records<'a>,
    help: AutoscalerHelp<'v, 'w, 'a>,
}

pub(super) fn of<'a>(trials: &Trials<'_, '_, 'a>, lacks_budgets: bool) -> Rehearsal<'a> {
    let records = trials.run_all();
    let verdict = Verdict { trials, records: &records, help: AutoscalerHelp::new(trials, &records) };
    let harm = |trial: &TrialRecord| (trial.stranded.values().sum::<u64>(), trial.refused.len());
    let worst = verdict.worst_trial(harm);
    let of_moved_pods = worst.moved.iter().flat_map(|class| unknowns_of(&trials.start.pod_set.classes[*class]));
    let pod_set = trials.start.pod_set;
    let stranded_in =
        |trial: &TrialRecord| trial.stranded.keys().map(|workload| pod_set.workloads[*workload]).collect();
    let blocking_in = |trial: &TrialRecord| trial.blocking.iter().map(|budget| pod_set.budgets[*budget]).collect();
    Rehearsal {
        stranded: verdict.unschedulable_workloads(),
        blocked: verdict.blocked_drains(),
        stranded_by_trial: records.trials.iter().map(stranded_in).collect(),
        blocking_by_trial: records.trials.iter().map(blocking_in).collect(),
        all_replicas_down: verdict.workloads(|trial| &trial.went_down),
        gone_for_good: verdict.workloads(|trial| &trial.gone),
        unknowns: trials.timeline.unknowns.iter().copied().chain(of_moved_pods).collect(),
        pods_moved: worst.moved.len(),
        before: trials.rehearser.free_before,
        after: worst.after,
        lacks_budgets,
    }
}

pub(super) fn of_pending_pods<'a>(trials: &Trials<'_, '_, 'a>) -> Vec<UnschedulableWorkload<'a>> {
    let (state, help) = (trials.start, AutoscalerHelp::new(trials, &Records::default()));
    let fits_nowhere = |class: &&PodClass<'_>| {
        let may_preempt = preemption::may_help(class, state);
        let may_take_it = |node: &NodeId| match failed_filter(class, *node, state) {
            Some(FailedFilter::Resources) => may_preempt && pending_reason::held_by_new(class, *node, state) > 0,
            failed => failed.is_none(),
        };
        class.kind != PodKind::Placeholder && !state.present.iter().any(may_take_it)
    };
    let described = |(workload, pods): (&WorkloadId, &Vec<PodId>)| {
        let classes = distinct_by(pods.iter().map(|pod| state.class(*pod)), |class| std::ptr::from_ref(*class));
        let class = classes.into_iter().find(fits_nowhere)?;
        Some(UnschedulableWorkload {
            workload: state.pod_set.workloads[*workload],
            group: 0,
            pods: pods.len() as u64,
            pods_in_worst_trial: pods.len() as u64,
            likelihood: Likelihood::Will,
            reason: pending_reason::of(class, state),
            autoscaler: help.of(class),
            unknowns: unknowns_of(class).collect(),
        })
    };
    trials.rehearser.pending_before.iter().filter_map(described).collect()
}

impl<'v, 'a> Verdict<'v, '_, 'a> {
    /// The first of those that do the most harm.
    fn worst_trial<H: Ord>(&self, harm: impl Fn(&TrialRecord) -> H) -> &'v TrialRecord {
        self.records.trials.iter().rev().max_by_key(|trial| harm(trial)).expect("there is always a trial")
    }

    /// How often each of the things that a trial lists came up.
    fn tally(&self, listed: impl Fn(&TrialRecord) -> &Vec<usize>) -> BTreeMap<usize, usize> {
        let mut times = BTreeMap::new();
        self.records.trials.iter().flat_map(listed).for_each(|one| *times.entry(*one).or_default() += 1);
        times
    }

    fn likelihood(&self, times: usize) -> Likelihood {
        let covers_all = self.trials.choices.is_some() && self.trials.timeline.unknowns.is_empty();
        if covers_all && times == self.records.trials.len() { Likelihood::Will } else { Likelihood::May }
    }

    fn workloads(&self, listed: impl Fn(&TrialRecord) -> &Vec<WorkloadId>) -> Vec<(WorkloadName<'a>, Likelihood)> {
        let named = |(workload, times): (WorkloadId, usize)| {
            (self.trials.start.pod_set.workloads[workload], self.likelihood(times))
        };
        let all: BTreeSet<(WorkloadName<'a>, Likelihood)> = self.tally(listed).into_iter().map(named).collect();
        all.into_iter().collect()
    }

    fn unschedulable_workloads(&self) -> Vec<UnschedulableWorkload<'a>> {
        let by_group = grouped(self.records.stranded.iter().map(|(workload, pod)| (pod.group, *workload)));
        let worst_for = |workloads: &[WorkloadId]| {
            self.worst_trial(|trial| workloads.iter().filter_map(|workload| trial.stranded.get(workload)).sum::<u64>())
        };
        let worst: BTreeMap<GroupId, &TrialRecord> =
            by_group.iter().map(|(group, workloads)| (*group, worst_for(workloads))).collect();
        let mut stranded: Vec<(&WorkloadId, &StrandedPod<'a>)> = self.records.stranded.iter().collect();
        stranded.sort_by_key(|(workload, _)| self.trials.start.pod_set.workloads[**workload]);
        // Each proof costs a round of trials.
        let mut proofs_left = self.trials.rounds;
        let described = stranded
            .into_iter()
            .map(|(workload, pod)| self.unschedulable(*workload, pod, worst[&pod.group], &mut proofs_left));
        described.collect()
    }

    fn unschedulable(
        &self,
        workload: WorkloadId,
        pod: &StrandedPod<'a>,
        worst: &TrialRecord,
        proofs_left: &mut usize,
    ) -> UnschedulableWorkload<'a> {
        let pod_set = self.trials.start.pod_set;
        let class = &pod_set.classes[pod.class];
        let of_nodes = self.trials.timeline.unknowns.iter().copied();
        let unknowns: BTreeSet<Unknown> = of_nodes
            .filter(|unknown| self.may_decide(*unknown, class, &pod.reason))
            .chain(unknowns_of(class))
            .collect();
        let counts = || self.records.trials.iter().map(|trial| trial.stranded.get(&workload).copied().unwrap_or(0));
        let mut is_proven = || {
            *proofs_left = proofs_left.checked_sub(1)?;
            Some(self.trials.strand_it_alone(workload))
        };
        let is_sure = counts().all(|pods| pods > 0)
            && self.trials.choices.is_some()
            && unknowns.is_empty()
            && (!pod.reason.depends_on_other_pods() || is_proven() == Some(true));
        UnschedulableWorkload {
            workload: pod_set.workloads[workload],
            group: pod.group,
            pods: counts().max().unwrap_or(0),
            pods_in_worst_trial: worst.stranded.get(&workload).copied().unwrap_or(0),
            likelihood: if is_sure { Likelihood::Will } else { Likelihood::May },
            reason: pod.reason.clone(),
            autoscaler: self.help.of(class),
            unknowns,
        }
    }

    /// Whether the pod's fate could turn on what is unknown. A node's zone cannot help a pod that the node's taint
    /// keeps away, and a node of unknown size has been given unlimited room already.
    fn may_decide(&self, unknown: Unknown, class: &PodClass<'_>, reason: &PendingReason<'_>) -> bool {
        let selects = |is_meant: fn(&String) -> bool| {
            class.scheduling.node_terms.iter().flatten().any(|need| is_meant(&need.key))
        };
        // The reason tells of the nearest node alone, which need not be a new one.
        let tolerates = |group: GroupId| {
            let mut new = self.trials.start.nodes[self.trials.timeline.new_nodes.clone()]
                .iter()
                .filter(|node| node.made_by == Some(group));
            new.any(|node| taints::untolerated(class.scheduling, node).is_none())
        };
        match unknown {
            Unknown::MachineSize(group) => {
                let selects_a_size = selects(|key| SCHEDULING.machine_labels.contains(key));
                matches!(reason, PendingReason::Label(_)) || selects_a_size && tolerates(group)
            }
            Unknown::Zones(group) => {
                let needs_a_zone = !class.volumes.is_empty() || selects(|key| is_zone_key(key));
                !matches!(reason, PendingReason::NoNode | PendingReason::Taint(_) | PendingReason::Port(_))
                    || needs_a_zone && tolerates(group)
            }
            _ => true,
        }
    }

    fn blocked_drains(&self) -> Vec<BlockedDrain<'a>> {
        let times = self.tally(|trial| &trial.refused).into_iter();
        let mut all: Vec<BlockedDrain<'a>> =
            times.map(|(budget, times)| self.blocked_drain(budget, self.records.refused[&budget], times)).collect();
        all.sort_by_key(|blocked| blocked.budget);
        all
    }

    fn blocked_drain(&self, budget: BudgetId, refused: RefusedEviction, times: usize) -> BlockedDrain<'a> {
        let pod_set = self.trials.start.pod_set;
        let lacks_room = matches!(refused.refusal, EvictionRefusal::Spent { unplaced: 1.., .. });
        BlockedDrain {
            budget: pod_set.budgets[budget],
            group: refused.group,
            // Whether an evicted pod finds room in time is up to the scheduler, and no trial rules that out.
            likelihood: if lacks_room || refused.lift.is_some_and(Lift::may_succeed) {
                Likelihood::May
            } else {
                self.likelihood(times)
            },
            refusal: refused.refusal,
            lift: refused.lift,
            autoscaler: self.help.of(&pod_set.classes[refused.class]).filter(|_| lacks_room),
        }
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
