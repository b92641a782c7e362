//! Places Pending pods.

use std::borrow::Cow;

use super::constraints::{admits, depends_on_other_nodes, resources};
use super::pending::{FailedAttempt, PendingKey, Waiting};
use super::pod_set::PodClass;
use super::preemption;
use super::seed::TrialSeed;
use super::state::{ClusterState, PodId};
use crate::kubernetes::NodeId;
use crate::util::grouping::distinct;

/// Like kube-scheduler, it scores every node of a small cluster, and a sample of a large one.
const SMALL_CLUSTER: usize = 100;
const SAMPLE: usize = 8;

/// Goes on until no Pending pod can be placed. One pod's place may be what another waits for.
pub(super) fn settle(state: &mut ClusterState<'_, '_>, seed: &mut TrialSeed) {
    loop {
        let mut queue = take_pods_that_may_fit(state);
        seed.arrange(&mut queue, state);
        let mut has_placed = false;
        for pod in queue {
            match place(pod, state, seed) {
                true => has_placed = true,
                false => state.enqueue(pod),
            }
        }
        state.pending.0.retain(|_, waiting| !waiting.pods.is_empty());
        if !has_placed {
            return;
        }
    }
}

/// Pods that failed before are tried once for their whole class, and stay out of the queue while that fails.
fn take_pods_that_may_fit(state: &mut ClusterState<'_, '_>) -> Vec<PodId> {
    let has_news = |(key, waiting): &(&PendingKey, &Waiting)| {
        waiting.last_failure.is_none() || !candidates(**key, waiting, state).is_empty()
    };
    let with_news: Vec<PendingKey> = state.pending.0.iter().filter(has_news).map(|(key, _)| *key).collect();
    let mut queue = Vec::new();
    for key in with_news {
        let (class, waiting) = (&state.pod_set.classes[key.0], &state.pending.0[&key]);
        let may_fit = waiting.last_failure.is_none()
            || preemption::may_help(class, state)
            || candidates(key, waiting, state).iter().any(|node| admits(class, *node, state));
        match may_fit {
            true => queue.append(&mut state.pending.0.get_mut(&key).expect("it was just read").pods),
            false => note_failure(key, state),
        }
    }
    queue
}

/// The nodes that are not ruled out yet.
fn candidates<'s>(key: PendingKey, waiting: &Waiting, state: &'s ClusterState<'_, '_>) -> Cow<'s, [NodeId]> {
    let Some(failure) = &waiting.last_failure else { return Cow::Borrowed(&state.present) };
    let opened = &state.openings[failure.openings..];
    match failure.held_back.is_empty() || failure.moves == state.moves_around(&state.pod_set.classes[key.0]) {
        true => Cow::Borrowed(opened),
        false => Cow::Owned([opened, &failure.held_back].concat()),
    }
}

fn note_failure(key: PendingKey, state: &mut ClusterState<'_, '_>) {
    let (class, waiting) = (&state.pod_set.classes[key.0], &state.pending.0[&key]);
    let (tried, moves) = (candidates(key, waiting, state), state.moves_around(class));
    if tried.is_empty() && waiting.last_failure.is_some() {
        return;
    }
    let may_preempt = preemption::may_help(class, state);
    let is_held_back = |node: &&NodeId| {
        (may_preempt || resources::fit(class, **node, state)) && depends_on_other_nodes(class, **node, state)
    };
    let untried =
        waiting.last_failure.iter().filter(|earlier| earlier.moves == moves).flat_map(|earlier| &earlier.held_back);
    let held_back = distinct(untried.chain(tried.iter().filter(is_held_back)).copied());
    let failure = FailedAttempt { openings: state.openings.len(), held_back, moves };
    state.pending.0.entry(key).and_modify(|waiting| waiting.last_failure = Some(failure));
}

fn place(pod: PodId, state: &mut ClusterState<'_, '_>, seed: &mut TrialSeed) -> bool {
    let (class, key) = (state.class(pod), state.pending_key(pod));
    let nodes = candidates(key, &state.pending.0[&key], state);
    let chosen = match choose(class, &nodes, state, seed) {
        None if preemption::may_help(class, state) => {
            let nodes = nodes.into_owned();
            preemption::make_room(pod, nodes, state, &mut seed.random)
        }
        chosen => chosen,
    };
    match chosen {
        Some(node) => state.bind(pod, node),
        None => note_failure(key, state),
    }
    chosen.is_some()
}

fn choose(
    class: &PodClass<'_>,
    nodes: &[NodeId],
    state: &ClusterState<'_, '_>,
    seed: &mut TrialSeed,
) -> Option<NodeId> {
    let wanted = if nodes.len() <= SMALL_CLUSTER { nodes.len() } else { SAMPLE };
    let (earlier, later) = nodes.split_at(seed.cursor.checked_rem(nodes.len())?);
    let in_turn = later.iter().chain(earlier).copied().inspect(|_| seed.cursor += 1);
    let fitting: Vec<NodeId> = in_turn.filter(|node| admits(class, *node, state)).take(wanted).collect();
    let scored = fitting.into_iter().map(|node| (seed.score(class, node, state), node));
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, node)| node)
}
