//! The pods that have no node, and what has been tried for them.

use std::collections::BTreeMap;

use super::pod_set::ClassId;
use super::state::PodId;
use crate::kubernetes::NodeId;

/// A pod that was Pending all along is ahead in the queue.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum PendingSince {
    Before,
    Displacement,
}

/// Pods of one key fit on the same nodes, so one failure speaks for all of them.
pub(super) type PendingKey = (ClassId, PendingSince);

#[derive(Clone, Default)]
pub(super) struct PendingPods(pub BTreeMap<PendingKey, Waiting>);

#[derive(Clone)]
pub(super) struct Waiting {
    pub pods: Vec<PodId>,
    /// None until they have been tried on every node.
    pub last_failure: Option<FailedAttempt>,
}

/// Pods that fitted nowhere need only try the nodes for which something has changed since.
#[derive(Clone, Default)]
pub(super) struct FailedAttempt {
    /// How many openings there had been.
    pub openings: usize,
    /// The nodes that only pods on other nodes ruled out, and how often those pods had moved.
    pub held_back: Vec<NodeId>,
    pub moves: u64,
}

impl PendingPods {
    pub fn push(&mut self, key: PendingKey, pod: PodId) {
        // The real scheduler has ruled today's nodes out for a pod that is Pending now, perhaps for a reason unknown here.
        let last_failure = (key.1 == PendingSince::Before).then(FailedAttempt::default);
        self.0.entry(key).or_insert(Waiting { pods: Vec::new(), last_failure }).pods.push(pod);
    }

    pub fn pods(&self) -> impl Iterator<Item = PodId> {
        self.0.values().flat_map(|waiting| &waiting.pods).copied()
    }

    pub fn count(&self, is_counted: impl Fn(ClassId) -> bool) -> u32 {
        self.0.iter().filter(|((class, _), _)| is_counted(*class)).map(|(_, waiting)| waiting.pods.len() as u32).sum()
    }
}
