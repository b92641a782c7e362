//! Makes room for a pod by pushing out pods of a lower priority.

use std::cmp::Reverse;

use fastrand::Rng;

use super::constraints::admits;
use super::pod_set::PodClass;
use super::state::{ClusterState, PodId};
use crate::kubernetes::NodeId;

/// The nodes with victims that are compared.
const SAMPLE: usize = 20;

pub(super) fn may_help(class: &PodClass<'_>, state: &ClusterState<'_, '_>) -> bool {
    class.scheduling.may_preempt && state.priorities.range(..class.scheduling.priority).any(|(_, count)| *count > 0)
}

/// The node on which the pod now fits.
pub(super) fn make_room(
    pod: PodId,
    mut candidates: Vec<NodeId>,
    state: &mut ClusterState<'_, '_>,
    random: &mut Rng,
) -> Option<NodeId> {
    random.shuffle(&mut candidates);
    let options: Vec<_> = candidates
        .into_iter()
        .filter_map(|node| Some((victims_on(node, pod, state, random)?, node)))
        .take(SAMPLE)
        .collect();
    let harm = |victims: &[PodId]| {
        (victims.iter().map(|victim| state.class(*victim).scheduling.priority).max(), victims.len())
    };
    let (victims, node) = options.into_iter().min_by_key(|(victims, _)| harm(victims))?;
    // A pod that was Pending all along gets its chance from the latest change.
    let group = state.moved_by.get(&pod).copied().unwrap_or(state.acting_group);
    victims.into_iter().for_each(|victim| state.displace(victim, group));
    Some(node)
}

/// The pods that must go for it to fit there. Those of the highest priority are spared first.
fn victims_on(node: NodeId, pod: PodId, state: &mut ClusterState<'_, '_>, random: &mut Rng) -> Option<Vec<PodId>> {
    let class = state.class(pod);
    let fits = |state: &ClusterState<'_, '_>| admits(state.class(pod), node, state);
    let is_lower = |other: &PodId| {
        let other = state.class(*other);
        other.kind.can_be_preempted() && other.scheduling.priority < class.scheduling.priority
    };
    let mut lower: Vec<PodId> = state.node_states[node].pods.iter().copied().filter(is_lower).collect();
    // Among equals the scheduler spares the oldest, which a dump does not show.
    random.shuffle(&mut lower);
    lower.sort_by_key(|other| Reverse(state.class(*other).scheduling.priority));
    lower.iter().for_each(|other| state.unbind(*other));
    let helps = !lower.is_empty() && fits(state);
    let mut victims = Vec::new();
    for other in lower {
        state.bind(other, node);
        if helps && !fits(state) {
            state.unbind(other);
            victims.push(other);
        }
    }
    victims.iter().for_each(|victim| state.bind(*victim, node));
    helps.then_some(victims)
}
