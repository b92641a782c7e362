//! Makes room for a pod by pushing out pods of a lower priority.

use std::cmp::Reverse;

use fastrand::Rng;

use super::constraints::Constraints;
use super::machines::MachineId;
use super::pod_set::{PodClass, PodKind};
use super::state::{ClusterState, PodId};

/// The nodes with victims that are compared.
const SAMPLE: usize = 20;

pub(super) fn may_help(class: &PodClass<'_>, state: &ClusterState<'_, '_>) -> bool {
    class.scheduling.may_preempt && state.priorities.range(..class.scheduling.priority).any(|(_, count)| *count > 0)
}

/// The machine on which the pod now fits.
pub(super) fn make_room(
    replica: PodId,
    mut candidates: Vec<MachineId>,
    state: &mut ClusterState<'_, '_>,
    random: &mut Rng,
) -> Option<MachineId> {
    random.shuffle(&mut candidates);
    let options: Vec<_> = candidates
        .into_iter()
        .filter_map(|machine| Some((victims_on(machine, replica, state, random)?, machine)))
        .take(SAMPLE)
        .collect();
    let harm = |victims: &[PodId]| {
        (victims.iter().map(|victim| state.class(*victim).scheduling.priority).max(), victims.len())
    };
    let (victims, machine) = options.into_iter().min_by_key(|(victims, _)| harm(victims))?;
    // A pod that was Pending all along gets its chance from the latest change.
    let pool = state.moved_by.get(&replica).copied().unwrap_or(state.acting_pool);
    victims.into_iter().for_each(|victim| state.displace(victim, pool));
    Some(machine)
}

/// The pods that must go for it to fit there. Those of the highest priority are spared first.
fn victims_on(
    machine: MachineId,
    replica: PodId,
    state: &mut ClusterState<'_, '_>,
    random: &mut Rng,
) -> Option<Vec<PodId>> {
    let class = state.class(replica);
    let fits = |state: &ClusterState<'_, '_>| Constraints::of(state.class(replica), state).admit(machine, state);
    let is_lower = |other: &PodId| {
        let other = state.class(*other);
        matches!(other.kind, PodKind::Replaced | PodKind::Bare) && other.scheduling.priority < class.scheduling.priority
    };
    let mut lower: Vec<PodId> = state.nodes[machine].replicas.iter().copied().filter(is_lower).collect();
    // Among equals the scheduler spares the oldest, which luck decided.
    random.shuffle(&mut lower);
    lower.sort_by_key(|other| Reverse(state.class(*other).scheduling.priority));
    lower.iter().for_each(|other| state.unbind(*other));
    let helps = !lower.is_empty() && fits(state);
    let mut victims = Vec::new();
    for other in lower {
        state.bind(other, machine);
        if helps && !fits(state) {
            state.unbind(other);
            victims.push(other);
        }
    }
    victims.iter().for_each(|victim| state.bind(*victim, machine));
    helps.then_some(victims)
}
