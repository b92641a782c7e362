//! Taints and tolerations.

use crate::kubernetes::demands::{Demands, Taint, Toleration};
use crate::simulate::rehearsal::machines::Machine;

fn covers(toleration: &Toleration, key: &str, value: &str, effect: &str) -> bool {
    (toleration.key.is_empty() || toleration.key == key)
        && (toleration.effect.is_empty() || toleration.effect == effect)
        && toleration.value.as_ref().is_none_or(|own| own == value)
}

fn tolerations<'d>(demands: &'d Demands, taint: &'d Taint) -> impl Iterator<Item = &'d Toleration> {
    demands.tolerations.iter().filter(|toleration| covers(toleration, &taint.key, &taint.value, &taint.effect))
}

pub(in crate::simulate::rehearsal) fn untolerated<'m>(
    demands: &Demands,
    machine: &'m Machine,
) -> Option<&'m (Taint, bool)> {
    machine.taints.iter().find(|(taint, _)| tolerations(demands, taint).next().is_none())
}

pub fn tolerates_cordon(demands: &Demands) -> bool {
    demands
        .tolerations
        .iter()
        .any(|toleration| covers(toleration, "node.kubernetes.io/unschedulable", "", "NoSchedule"))
}

/// A toleration with a time limit only delays the eviction.
pub fn evicts(taint: &Taint, demands: &Demands) -> bool {
    taint.effect == "NoExecute" && tolerations(demands, taint).all(|toleration| toleration.is_timed)
}
