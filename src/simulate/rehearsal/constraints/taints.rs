//! Taints and tolerations.

use crate::disruption::PlannedNodeTaint;
use crate::kubernetes::scheduling_spec::{SchedulingSpec, Taint, Toleration};
use crate::simulate::rehearsal::nodes::SimulatedNode;

fn covers(toleration: &Toleration, key: &str, value: &str, effect: &str) -> bool {
    (toleration.key.is_empty() || toleration.key == key)
        && (toleration.effect.is_empty() || toleration.effect == effect)
        && toleration.value.as_ref().is_none_or(|own| own == value)
}

fn tolerations<'d>(scheduling: &'d SchedulingSpec, taint: &'d Taint) -> impl Iterator<Item = &'d Toleration> {
    scheduling.tolerations.iter().filter(|toleration| covers(toleration, &taint.key, &taint.value, &taint.effect))
}

pub(in crate::simulate::rehearsal) fn untolerated<'m>(
    scheduling: &SchedulingSpec,
    node: &'m SimulatedNode,
) -> Option<&'m PlannedNodeTaint> {
    node.taints.iter().find(|own| tolerations(scheduling, &own.taint).next().is_none())
}

pub fn tolerates_cordon(scheduling: &SchedulingSpec) -> bool {
    scheduling
        .tolerations
        .iter()
        .any(|toleration| covers(toleration, "node.kubernetes.io/unschedulable", "", "NoSchedule"))
}

/// A toleration with a time limit only delays the eviction.
pub fn evicts(taint: &Taint, scheduling: &SchedulingSpec) -> bool {
    taint.effect == "NoExecute" && tolerations(scheduling, taint).all(|toleration| toleration.is_timed)
}
