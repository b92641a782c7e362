//! Places Pending pods. Their order and the choice among good nodes are the scheduler's luck.

use std::cmp::Reverse;

use fastrand::Rng;

use super::constraints::Constraints;
use super::constraints::resources::{CPU, MEMORY};
use super::machines::MachineId;
use super::pod_set::PodClass;
use super::preemption;
use super::state::{ClusterState, PendingSince, PodId};

/// Like kube-scheduler, it scores every node of a small cluster, and a sample of a large one.
const SMALL_CLUSTER: usize = 100;
const SAMPLE: usize = 8;

/// One way for luck to fall.
pub(super) struct TrialSeed {
    pub random: Rng,
    order: QueueOrder,
    /// How much a node's score drops for each pod of the same workload on it, and how much it is blurred.
    spreading: f64,
    blur: f64,
    cursor: usize,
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
    pub fn of(trial: usize) -> TrialSeed {
        let order = [QueueOrder::SmallestFirst, QueueOrder::LargestFirst].get(trial).copied();
        let order = order.unwrap_or(
            [
                QueueOrder::Shuffled,
                QueueOrder::AsTheyArrive,
                QueueOrder::WorkloadByWorkload,
                QueueOrder::WorkloadByWorkload,
            ][trial % 4],
        );
        let (spreading, blur) = ([0.5, 0.1, 1.0][trial % 3], [0.01, 0.3][trial / 12 % 2]);
        TrialSeed { random: Rng::with_seed(trial as u64), order, spreading, blur, cursor: 0 }
    }

    fn arrange(&mut self, queue: &mut [PodId], state: &ClusterState<'_, '_>) {
        self.random.shuffle(queue);
        let salt = self.random.u64(..);
        match self.order {
            QueueOrder::SmallestFirst => queue.sort_by_key(|replica| &state.class(*replica).requests),
            QueueOrder::LargestFirst => queue.sort_by_key(|replica| Reverse(&state.class(*replica).requests)),
            QueueOrder::WorkloadByWorkload => {
                queue.sort_by_key(|replica| Rng::with_seed(salt ^ state.class(*replica).workload as u64).u64(..))
            }
            QueueOrder::Shuffled | QueueOrder::AsTheyArrive => {}
        }
        match self.order {
            QueueOrder::AsTheyArrive | QueueOrder::WorkloadByWorkload => {
                queue.sort_by_key(|replica| state.origin(*replica))
            }
            _ => queue
                .sort_by_key(|replica| (Reverse(state.class(*replica).scheduling.priority), state.origin(*replica))),
        }
    }

    /// The default scoring prefers the emptiest node, and spreads a workload's pods.
    fn score(&mut self, class: &PodClass<'_>, machine: MachineId, state: &ClusterState<'_, '_>) -> f64 {
        let left = |resource: usize| {
            let share = state.free(machine, resource).zip(state.pod_set.capacity[machine].as_ref());
            share.map_or(1.0, |(free, capacity)| {
                free.saturating_sub(class.requests[resource]) as f64 / capacity[resource].max(1) as f64
            })
        };
        let siblings = state.nodes[machine]
            .replicas
            .iter()
            .filter(|replica| state.class(**replica).workload == class.workload)
            .count();
        (left(CPU) + left(MEMORY)) / 2.0 - self.spreading * siblings as f64 + self.blur * self.random.f64()
    }
}

/// Goes on until no Pending pod can be placed. One pod's place may be what another waits for.
pub(super) fn settle(state: &mut ClusterState<'_, '_>, seed: &mut TrialSeed) {
    loop {
        let mut queue = std::mem::take(&mut state.pending);
        seed.arrange(&mut queue, state);
        let mut has_placed = false;
        for replica in queue {
            match place(replica, state, seed) {
                true => has_placed = true,
                false => state.pending.push(replica),
            }
        }
        if !has_placed {
            return;
        }
    }
}

fn place(replica: PodId, state: &mut ClusterState<'_, '_>, seed: &mut TrialSeed) -> bool {
    let (class, origin) = (state.class(replica), state.origin(replica));
    let alike = (state.replicas[replica].class, origin);
    let depends_on_others = !class.member_of.is_empty() || class.scheduling.pod_terms().next().is_some();
    let since = state.failed_at.get(&alike).copied().filter(|_| !depends_on_others);
    // The real scheduler has ruled today's nodes out for a pod that is Pending now, perhaps for a reason unknown here.
    let since = since.or((origin == PendingSince::PendingBefore).then_some(0));
    let candidates = since.map_or(&state.present[..], |since| &state.openings[since..]);
    let chosen = match choose(class, candidates, state, seed) {
        None if preemption::may_help(class, state) => {
            preemption::make_room(replica, candidates.to_vec(), state, &mut seed.random)
        }
        chosen => chosen,
    };
    match chosen {
        Some(machine) => state.bind(replica, machine),
        None => _ = state.failed_at.insert(alike, state.openings.len()),
    }
    chosen.is_some()
}

fn choose<'w, 'a>(
    class: &'w PodClass<'a>,
    candidates: &[MachineId],
    state: &ClusterState<'w, 'a>,
    seed: &mut TrialSeed,
) -> Option<MachineId> {
    let constraints = (!candidates.is_empty()).then(|| Constraints::of(class, state))?;
    let wanted = if candidates.len() <= SMALL_CLUSTER { candidates.len() } else { SAMPLE };
    let (earlier, later) = candidates.split_at(seed.cursor % candidates.len());
    let in_turn = later.iter().chain(earlier).copied().inspect(|_| seed.cursor += 1);
    let fitting: Vec<MachineId> = in_turn.filter(|machine| constraints.admit(*machine, state)).take(wanted).collect();
    let scored = fitting.into_iter().map(|machine| (seed.score(class, machine, state), machine));
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, machine)| machine)
}
