//! Places Pending pods. Their order and the choice among good nodes are the scheduler's luck.

use std::cmp::Reverse;

use fastrand::Rng;

use super::cast::Shape;
use super::constraints::Constraints;
use super::constraints::resources::{CPU, MEMORY};
use super::machines::MachineId;
use super::preemption;
use super::world::{Origin, ReplicaId, World};

/// Like kube-scheduler, it scores every node of a small cluster, and a sample of a large one.
const SMALL_CLUSTER: usize = 100;
const SAMPLE: usize = 8;

/// One way for luck to fall.
pub(super) struct Luck {
    pub random: Rng,
    order: Order,
    /// How much a node's score drops for each pod of the same workload on it, and how much it is blurred.
    spreading: f64,
    blur: f64,
    cursor: usize,
}

#[derive(Clone, Copy)]
enum Order {
    /// It leaves the least room for the large pods.
    SmallestFirst,
    LargestFirst,
    Shuffled,
    /// Controllers make pods at different moments, so a pod may come before one of a higher priority.
    AsTheyArrive,
    /// The same, with each workload's pods together.
    WorkloadByWorkload,
}

impl Luck {
    pub fn of(trial: usize) -> Luck {
        let order = [Order::SmallestFirst, Order::LargestFirst].get(trial).copied();
        let order = order.unwrap_or(
            [Order::Shuffled, Order::AsTheyArrive, Order::WorkloadByWorkload, Order::WorkloadByWorkload][trial % 4],
        );
        let (spreading, blur) = ([0.5, 0.1, 1.0][trial % 3], [0.01, 0.3][trial / 12 % 2]);
        Luck { random: Rng::with_seed(trial as u64), order, spreading, blur, cursor: 0 }
    }

    fn arrange(&mut self, queue: &mut [ReplicaId], world: &World<'_, '_>) {
        self.random.shuffle(queue);
        let salt = self.random.u64(..);
        match self.order {
            Order::SmallestFirst => queue.sort_by_key(|replica| &world.shape(*replica).requests),
            Order::LargestFirst => queue.sort_by_key(|replica| Reverse(&world.shape(*replica).requests)),
            Order::WorkloadByWorkload => {
                queue.sort_by_key(|replica| Rng::with_seed(salt ^ world.shape(*replica).workload as u64).u64(..))
            }
            Order::Shuffled | Order::AsTheyArrive => {}
        }
        match self.order {
            Order::AsTheyArrive | Order::WorkloadByWorkload => queue.sort_by_key(|replica| world.origin(*replica)),
            _ => queue.sort_by_key(|replica| (Reverse(world.shape(*replica).demands.priority), world.origin(*replica))),
        }
    }

    /// The default scoring prefers the emptiest node, and spreads a workload's pods.
    fn score(&mut self, shape: &Shape<'_>, machine: MachineId, world: &World<'_, '_>) -> f64 {
        let left = |resource: usize| {
            let share = world.free(machine, resource).zip(world.cast.capacity[machine].as_ref());
            share.map_or(1.0, |(free, capacity)| {
                free.saturating_sub(shape.requests[resource]) as f64 / capacity[resource].max(1) as f64
            })
        };
        let siblings = world.hosts[machine]
            .replicas
            .iter()
            .filter(|replica| world.shape(**replica).workload == shape.workload)
            .count();
        (left(CPU) + left(MEMORY)) / 2.0 - self.spreading * siblings as f64 + self.blur * self.random.f64()
    }
}

/// Goes on until no Pending pod can be placed. One pod's place may be what another waits for.
pub(super) fn settle(world: &mut World<'_, '_>, luck: &mut Luck) {
    loop {
        let mut queue = std::mem::take(&mut world.pending);
        luck.arrange(&mut queue, world);
        let mut has_placed = false;
        for replica in queue {
            match place(replica, world, luck) {
                true => has_placed = true,
                false => world.pending.push(replica),
            }
        }
        if !has_placed {
            return;
        }
    }
}

fn place(replica: ReplicaId, world: &mut World<'_, '_>, luck: &mut Luck) -> bool {
    let (shape, origin) = (world.shape(replica), world.origin(replica));
    let alike = (world.replicas[replica].shape, origin);
    let depends_on_others = !shape.member_of.is_empty() || shape.demands.neighbours().next().is_some();
    let since = world.failed_at.get(&alike).copied().filter(|_| !depends_on_others);
    // The real scheduler has ruled today's nodes out for a pod that is Pending now, perhaps for a reason unknown here.
    let since = since.or((origin == Origin::PendingBefore).then_some(0));
    let candidates = since.map_or(&world.present[..], |since| &world.openings[since..]);
    let chosen = match choose(shape, candidates, world, luck) {
        None if preemption::may_help(shape, world) => {
            preemption::make_room(replica, candidates.to_vec(), world, &mut luck.random)
        }
        chosen => chosen,
    };
    match chosen {
        Some(machine) => world.bind(replica, machine),
        None => _ = world.failed_at.insert(alike, world.openings.len()),
    }
    chosen.is_some()
}

fn choose<'w, 'a>(
    shape: &'w Shape<'a>,
    candidates: &[MachineId],
    world: &World<'w, 'a>,
    luck: &mut Luck,
) -> Option<MachineId> {
    let constraints = (!candidates.is_empty()).then(|| Constraints::of(shape, world))?;
    let wanted = if candidates.len() <= SMALL_CLUSTER { candidates.len() } else { SAMPLE };
    let (earlier, later) = candidates.split_at(luck.cursor % candidates.len());
    let in_turn = later.iter().chain(earlier).copied().inspect(|_| luck.cursor += 1);
    let fitting: Vec<MachineId> = in_turn.filter(|machine| constraints.admit(*machine, world)).take(wanted).collect();
    let scored = fitting.into_iter().map(|machine| (luck.score(shape, machine, world), machine));
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, machine)| machine)
}
