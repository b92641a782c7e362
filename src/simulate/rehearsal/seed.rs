//! What the scheduler leaves to chance in one trial: the order of the pods, and the choice among good nodes.

use std::cmp::Reverse;

use fastrand::Rng;

use super::constraints::resources::{CPU, MEMORY};
use super::pod_set::PodClass;
use super::state::{ClusterState, PodId};
use crate::kubernetes::NodeId;

pub(super) struct TrialSeed {
    pub random: Rng,
    order: QueueOrder,
    /// How much a node's score drops for each pod of the same workload on it.
    spreading: f64,
    /// The most that chance adds to a node's score.
    noise: f64,
    /// Where the search of a large cluster's nodes goes on.
    pub cursor: usize,
}

#[derive(Clone, Copy)]
enum QueueOrder {
    /// It leaves the least room for the large pods.
    SmallestFirst,
    LargestFirst,
    Shuffled,
    /// Controllers make pods at different moments, so a pod may come before one of a higher priority.
    AsTheyArrive,
    /// The same, with each workload's pods together.
    WorkloadByWorkload,
}

impl TrialSeed {
    /// The `round` alone sets the manner of scheduling, so every choice of nodes meets each manner.
    pub fn of(round: usize, trial: usize) -> TrialSeed {
        use QueueOrder::*;
        let order = [SmallestFirst, LargestFirst].get(round).copied();
        let order = order.unwrap_or([Shuffled, AsTheyArrive, WorkloadByWorkload, WorkloadByWorkload][round % 4]);
        let (spreading, noise) = ([0.5, 0.1, 1.0][round % 3], [0.01, 0.3][round / 12 % 2]);
        TrialSeed { random: Rng::with_seed(trial as u64), order, spreading, noise, cursor: 0 }
    }

    pub fn arrange(&mut self, queue: &mut [PodId], state: &ClusterState<'_, '_>) {
        self.random.shuffle(queue);
        let salt = self.random.u64(..);
        match self.order {
            QueueOrder::SmallestFirst => queue.sort_by_key(|pod| &state.class(*pod).requests),
            QueueOrder::LargestFirst => queue.sort_by_key(|pod| Reverse(&state.class(*pod).requests)),
            QueueOrder::WorkloadByWorkload => {
                queue.sort_by_key(|pod| Rng::with_seed(salt ^ state.class(*pod).workload as u64).u64(..))
            }
            QueueOrder::Shuffled | QueueOrder::AsTheyArrive => {}
        }
        let since = |pod: &PodId| state.pending_key(*pod).1;
        match self.order {
            QueueOrder::AsTheyArrive | QueueOrder::WorkloadByWorkload => queue.sort_by_key(since),
            _ => queue.sort_by_key(|pod| (Reverse(state.class(*pod).scheduling.priority), since(pod))),
        }
    }

    /// The default scoring prefers the emptiest node, and spreads a workload's pods.
    pub fn score(&mut self, class: &PodClass<'_>, node: NodeId, state: &ClusterState<'_, '_>) -> f64 {
        let share_left = |resource: usize| {
            let known = state.free(node, resource).zip(state.pod_set.capacity[node].as_ref());
            known.map_or(1.0, |(free, capacity)| {
                free.saturating_sub(class.requests[resource]) as f64 / capacity[resource].max(1) as f64
            })
        };
        let there = state.node_states[node].pods.iter();
        let siblings = there.filter(|pod| state.class(**pod).workload == class.workload).count();
        (share_left(CPU) + share_left(MEMORY)) / 2.0 - self.spreading * siblings as f64 + self.noise * self.random.f64()
    }
}
