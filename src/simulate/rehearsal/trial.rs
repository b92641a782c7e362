//! One run through the timeline.

use std::collections::{BTreeMap, HashSet};

use foldhash::HashMap;

use super::constraints::taints;
use super::eviction::{EvictionRefusal, Quotas};
use super::pod_set::{BudgetId, ClassId, PodKind};
use super::removal_choice::RemovalChoice;
use super::scheduler;
use super::seed::TrialSeed;
use super::state::{ClusterState, PodId};
use super::timeline::{Event, Timeline};
use super::{Lift, LiftProspect};
use crate::disruption::{Eviction, GroupId};
use crate::kubernetes::NodeId;
use crate::kubernetes::scheduling_spec::Taint;

/// An eviction that a budget went on refusing.
#[derive(Clone, Copy)]
pub(super) struct RefusedEviction {
    pub group: GroupId,
    pub refusal: EvictionRefusal,
    pub class: ClassId,
    pub lift: Option<Lift>,
}

/// The node that takes the place of one that goes.
#[derive(Clone, Copy)]
enum Successor {
    None,
    Before(NodeId),
    After(NodeId),
}

pub(super) struct Trial<'t, 'w, 'a> {
    state: &'t mut ClusterState<'w, 'a>,
    refused: BTreeMap<BudgetId, RefusedEviction>,
    quotas: &'t Quotas,
    undrainable: &'t HashSet<NodeId>,
    seed: TrialSeed,
    choice: RemovalChoice,
    /// What a relabelled node has become.
    became: HashMap<NodeId, NodeId>,
    /// The groups whose operation has failed at a budget.
    stopped: Vec<GroupId>,
}

impl<'t, 'w, 'a> Trial<'t, 'w, 'a> {
    /// Leaves `state` as the trial ends, and returns the budgets that refused.
    pub fn run(
        timeline: &Timeline<'_>,
        state: &'t mut ClusterState<'w, 'a>,
        quotas: &'t Quotas,
        undrainable: &'t HashSet<NodeId>,
        seed: TrialSeed,
        choice: RemovalChoice,
    ) -> BTreeMap<BudgetId, RefusedEviction> {
        let (refused, became, stopped) = Default::default();
        let mut trial = Trial { state, refused, quotas, undrainable, seed, choice, became, stopped };
        for phase in timeline.events.chunk_by(|a, b| a.phase == b.phase) {
            for timed in phase {
                trial.state.acting_group = timed.group;
                trial.play(&timed.event, timed.group);
            }
            trial.settle();
        }
        trial.refused
    }

    fn settle(&mut self) {
        scheduler::settle(self.state, &mut self.seed);
    }

    /// None if the node is gone.
    fn now(&self, node: NodeId) -> Option<NodeId> {
        Some(self.became.get(&node).copied().unwrap_or(node)).filter(|node| self.state.node_states[*node].is_present)
    }

    fn play(&mut self, event: &Event, group: GroupId) {
        match event {
            Event::Add(nodes) => nodes.iter().for_each(|node| self.state.add(*node)),
            Event::Relabel(pairs) => pairs.iter().for_each(|(node, new)| self.relabel(*node, *new, group)),
            Event::Remove { among, count, eviction } => {
                for node in self.choice.choose(among, *count) {
                    self.replace(node, Successor::None, *eviction, group);
                }
            }
            Event::Replace { pairs, eviction, surges } => {
                let mut pairs = pairs.clone();
                self.seed.random.shuffle(&mut pairs);
                for (node, new) in pairs {
                    let successor = if *surges { Successor::Before(new) } else { Successor::After(new) };
                    self.replace(node, successor, *eviction, group);
                }
            }
        }
    }

    fn relabel(&mut self, node: NodeId, new: NodeId, group: GroupId) {
        let Some(old) = self.now(node) else { return };
        let (nodes, state) = (self.state.nodes, &mut *self.state);
        let taints = nodes[new].taints.iter().map(|own| &own.taint);
        // A node that is down already gets its taints a second time, so that its pods are still played as evicted.
        let times = |node: NodeId, taint: &Taint| nodes[node].taints.iter().filter(|own| own.taint == *taint).count();
        let added: Vec<&Taint> = taints.filter(|taint| times(new, taint) > times(old, taint)).collect();
        state.open(new);
        for pod in state.node_states[old].pods.clone() {
            if !added.iter().any(|taint| taints::evicts(taint, state.class(pod).scheduling)) {
                state.unbind(pod);
                if nodes[new].is_down() {
                    state.make_unready(pod);
                }
                state.bind(pod, new);
            } else if nodes[new].is_down() {
                state.leave_terminating(pod, new);
            }
        }
        state.remove(old, group);
        self.became.insert(node, new);
    }

    fn replace(&mut self, node: NodeId, successor: Successor, eviction: Eviction, group: GroupId) {
        let Some(node) = self.now(node).filter(|_| !self.stopped.contains(&group)) else { return };
        if let Successor::Before(new) = successor {
            self.state.add(new);
        }
        let is_drained = eviction != Eviction::None;
        if is_drained && !self.drain(node, group) && eviction == Eviction::Drain {
            return self.stopped.push(group);
        }
        self.state.remove(node, group);
        if let Successor::After(new) = successor {
            self.state.add(new);
        }
        if is_drained {
            self.settle();
        }
    }

    /// Evicts what the budgets allow, lets it be placed, and tries again. Returns whether the node empties.
    fn drain(&mut self, node: NodeId, group: GroupId) -> bool {
        self.state.cordon(node);
        self.settle();
        let is_evicted = |pod: &PodId| self.state.class(*pod).kind != PodKind::DaemonSet;
        let mut left: Vec<PodId> = self.state.node_states[node].pods.iter().copied().filter(is_evicted).collect();
        loop {
            let before = left.len();
            left.retain(|pod| self.state.pods[*pod].node == Some(node) && !self.evict(*pod, group));
            if left.len() == before {
                return self.record_refusals(&left, node, group);
            }
            self.settle();
        }
    }

    /// Returns whether its budget allows that.
    fn evict(&mut self, pod: PodId, group: GroupId) -> bool {
        let is_allowed = self.quotas.refusal(pod, self.state).is_none();
        if is_allowed {
            self.state.displace(pod, group);
        }
        is_allowed
    }

    fn lift(&self, budget: BudgetId, node: NodeId) -> Option<Lift> {
        let lift = self.quotas.lifts[budget]?;
        // A node that was relabelled has another id by now.
        let is_undrainable = self.state.nodes[node].model.is_some_and(|today| self.undrainable.contains(&today));
        let lacks_room = is_undrainable && lift.operator.cannot_without_room.is_some();
        Some(if lacks_room { Lift { prospect: LiftProspect::LacksRoom, ..lift } } else { lift })
    }

    /// Returns whether an operator may lift every budget that holds these pods.
    fn record_refusals(&mut self, held: &[PodId], node: NodeId, group: GroupId) -> bool {
        let mut gives_way = true;
        for (pod, refusal) in held.iter().filter_map(|pod| Some((*pod, self.quotas.refusal(*pod, self.state)?))) {
            for budget in &self.state.class(pod).budgets {
                let class = self.state.pods[pod].class;
                // No operator mends a second budget over its pods.
                let lift = self.lift(*budget, node).filter(|_| refusal != EvictionRefusal::Overlaps);
                if lift.is_none_or(|lift| lift.prospect != LiftProspect::Can) {
                    self.refused.entry(*budget).or_insert(RefusedEviction { group, refusal, class, lift });
                }
                gives_way &= lift.is_some_and(Lift::may_succeed);
            }
        }
        gives_way
    }
}
