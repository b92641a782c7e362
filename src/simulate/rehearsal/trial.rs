//! One run through the script.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::constraints::taints;
use super::eviction::{EvictionRefusal, Quotas};
use super::machines::MachineId;
use super::pod_set::{ClassId, PodKind};
use super::scheduler::{self, TrialSeed};
use super::state::{ClusterState, PodId};
use super::timeline::{Drain, Draw, Timeline, TimelineAction};
use crate::kubernetes::NodeId;

#[derive(Clone, Copy)]
pub(super) struct Block {
    pub pool: usize,
    pub refusal: EvictionRefusal,
    /// Of the pod that cannot be evicted.
    pub class: ClassId,
}

pub(super) struct Trial<'w, 'a> {
    pub state: ClusterState<'w, 'a>,
    /// By budget.
    pub blocks: BTreeMap<usize, Block>,
    quotas: &'w Quotas,
    seed: TrialSeed,
    /// Which of the ways to draw the nodes this trial takes. None to draw at random.
    choice: Option<u64>,
    /// The machine that a node has become.
    became: HashMap<NodeId, MachineId>,
    /// The pools whose operation has failed.
    stopped: Vec<usize>,
}

/// The ways to take `count` of `among` things, or the most that a u64 holds.
fn ways(among: usize, count: usize) -> u64 {
    let fewer = count.min(among.saturating_sub(count)) as u64;
    let product = (0..fewer).try_fold(1u64, |ways, taken| Some(ways.checked_mul(among as u64 - taken)? / (taken + 1)));
    if count > among { 0 } else { product.unwrap_or(u64::MAX) }
}

/// The ways in which the service can choose the nodes that go.
pub(super) fn choices(timeline: &Timeline<'_>) -> u64 {
    let draws = timeline
        .steps
        .iter()
        .flat_map(|step| if let TimelineAction::Remove { draws, .. } = &step.act { &draws[..] } else { &[] });
    draws.fold(1, |all, draw| all.saturating_mul(ways(draw.among.len(), draw.count)))
}

impl<'w, 'a> Trial<'w, 'a> {
    pub fn run(
        timeline: &Timeline<'_>,
        state: ClusterState<'w, 'a>,
        quotas: &'w Quotas,
        seed: TrialSeed,
        choice: Option<u64>,
    ) -> Trial<'w, 'a> {
        let mut trial = Trial {
            state,
            blocks: BTreeMap::new(),
            quotas,
            seed,
            choice,
            became: HashMap::default(),
            stopped: Vec::new(),
        };
        for phase in timeline.steps.chunk_by(|a, b| a.phase == b.phase) {
            for step in phase {
                trial.state.acting_pool = step.pool;
                trial.act(&step.act, step.pool);
            }
            trial.settle();
        }
        trial
    }

    fn settle(&mut self) {
        scheduler::settle(&mut self.state, &mut self.seed);
    }

    /// None if the node is gone.
    fn now(&self, node: NodeId) -> Option<MachineId> {
        Some(self.became.get(&node).copied().unwrap_or(node)).filter(|machine| self.state.nodes[*machine].is_present)
    }

    fn act(&mut self, act: &TimelineAction, pool: usize) {
        match act {
            TimelineAction::Add(machines) => machines.iter().for_each(|machine| self.state.add(*machine)),
            TimelineAction::Relabel(pairs) => {
                pairs.iter().for_each(|(node, machine)| self.relabel(*node, *machine, pool))
            }
            TimelineAction::Remove { draws, drain } => {
                let nodes: Vec<NodeId> = draws.iter().flat_map(|draw| self.draw(draw)).collect();
                nodes.into_iter().for_each(|node| self.replace(node, None, *drain, pool));
            }
            TimelineAction::Swap(pairs) => {
                pairs.iter().for_each(|(node, machine)| self.replace(*node, Some((*machine, true)), None, pool))
            }
            TimelineAction::Roll { pairs, surges, drain } => {
                let mut pairs = pairs.clone();
                self.seed.random.shuffle(&mut pairs);
                pairs
                    .into_iter()
                    .for_each(|(node, machine)| self.replace(node, Some((machine, *surges)), Some(*drain), pool));
            }
        }
    }

    fn draw(&mut self, Draw { among, count }: &Draw) -> Vec<NodeId> {
        let Some(choice) = &mut self.choice else {
            return self.seed.random.choose_multiple(among.iter().copied(), *count);
        };
        let all = ways(among.len(), *count).max(1);
        let (mut rank, mut drawn) = (*choice % all, Vec::new());
        *choice /= all;
        for (position, node) in among.iter().enumerate() {
            let Some(still_wanted) = (count - drawn.len()).checked_sub(1) else { break };
            match rank.checked_sub(ways(among.len() - position - 1, still_wanted)) {
                Some(rest) => rank = rest,
                None => drawn.push(*node),
            }
        }
        drawn
    }

    fn relabel(&mut self, node: NodeId, machine: MachineId, pool: usize) {
        let Some(old) = self.now(node) else { return };
        let (machines, state) = (self.state.machines, &mut self.state);
        let new_taints: Vec<_> = machines[machine]
            .taints
            .iter()
            .filter(|(new, _)| machines[old].taints.iter().all(|(old, _)| old != new))
            .collect();
        state.open(machine);
        for replica in state.nodes[old].replicas.clone() {
            if !new_taints.iter().any(|(taint, _)| taints::evicts(taint, state.class(replica).scheduling)) {
                state.unbind(replica);
                state.bind(replica, machine);
            }
        }
        state.remove(old, pool);
        self.became.insert(node, machine);
    }

    /// Takes a node away. Its successor comes with whether it arrives first.
    fn replace(&mut self, node: NodeId, successor: Option<(MachineId, bool)>, drain: Option<Drain>, pool: usize) {
        let Some(machine) = self.now(node).filter(|_| !self.stopped.contains(&pool)) else { return };
        successor.iter().filter(|(_, is_first)| *is_first).for_each(|(new, _)| self.state.add(*new));
        if drain.is_some_and(|drain| !self.drain(machine, pool) && drain == Drain::Honours) {
            return self.stopped.push(pool);
        }
        self.state.remove(machine, pool);
        successor.iter().filter(|(_, is_first)| !is_first).for_each(|(new, _)| self.state.add(*new));
        if drain.is_some() {
            self.settle();
        }
    }

    /// Evicts what the budgets allow, lets it be placed, and tries again. Returns whether the node empties.
    fn drain(&mut self, machine: MachineId, pool: usize) -> bool {
        self.state.nodes[machine].is_cordoned = true;
        self.settle();
        let is_evicted = |replica: &PodId| self.state.class(*replica).kind != PodKind::DaemonSet;
        let mut left: Vec<PodId> = self.state.nodes[machine].replicas.iter().copied().filter(is_evicted).collect();
        loop {
            let before = left.len();
            left.retain(|replica| {
                let is_refused = self.state.replicas[*replica].machine == Some(machine)
                    && self.quotas.refusal(*replica, &self.state).is_some();
                if !is_refused && self.state.replicas[*replica].machine == Some(machine) {
                    self.state.displace(*replica, pool);
                }
                is_refused
            });
            if left.len() == before {
                return self.record_blocks(&left, pool);
            }
            self.settle();
        }
    }

    /// Returns whether an operator lifts every budget that holds these pods.
    fn record_blocks(&mut self, held: &[PodId], pool: usize) -> bool {
        let mut gives_way = true;
        for (replica, refusal) in
            held.iter().filter_map(|replica| Some((*replica, self.quotas.refusal(*replica, &self.state)?)))
        {
            for budget in &self.state.class(replica).budgets {
                self.blocks.entry(*budget).or_insert(Block {
                    pool,
                    refusal,
                    class: self.state.replicas[replica].class,
                });
                gives_way &= super::eviction::lifter_of(self.state.pod_set.budgets[*budget]).is_some();
            }
        }
        gives_way
    }
}

#[cfg(test)]
mod tests {
    use super::ways;

    #[test]
    fn the_ways_to_draw_are_counted_without_overflow() {
        assert_eq!([ways(5, 2), ways(5, 5), ways(5, 0), ways(2, 3), ways(1000, 500)], [10, 1, 1, 0, u64::MAX]);
    }
}
