//! Whether anything in the cluster adds nodes to a group.

use super::WorkloadName;
use crate::disruption::{Autoscaling, Certainty, NodeGroup};
use crate::kubernetes::Index;
use crate::profiles::scheduling::SCHEDULING;

/// The workloads that run a cluster autoscaler, and have a ready pod.
pub(super) struct RunningAutoscalers<'f>(pub Vec<WorkloadName<'f>>);

impl<'f> RunningAutoscalers<'f> {
    pub fn of(index: &Index<'f>) -> RunningAutoscalers<'f> {
        let known = &SCHEDULING.autoscaler;
        let running = index.facts.pods.iter().filter(|pod| pod.is_ready && !pod.is_deleting).filter_map(|pod| {
            let spec = pod.scheduling.as_ref()?;
            let is_named = spec.owner.1.contains(&known.name)
                || spec.labels.iter().any(|(key, value)| known.has_label(key, value));
            // Placeholder pods are often named after the autoscaler that they keep busy.
            (is_named && !spec.may_be_placeholder()).then(|| WorkloadName::of_owner(pod, spec))
        });
        RunningAutoscalers(running.collect())
    }

    /// How sure it is that the group grows for a Pending pod. None if it does not.
    pub fn grow(&self, group: &NodeGroup) -> Option<Certainty> {
        match group.autoscaler? {
            Autoscaling::ByService(certainty) => Some(certainty),
            Autoscaling::ByPod => (!self.0.is_empty()).then_some(Certainty::Certain),
        }
    }
}
