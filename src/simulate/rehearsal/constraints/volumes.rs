//! The nodes and zones in which a bound volume can be attached.

use super::selector;
use crate::kubernetes::facts::{Volume, zone_of};
use crate::simulate::rehearsal::nodes::SimulatedNode;
use crate::simulate::rehearsal::pod_set::PodClass;

pub(super) fn unreachable(class: &PodClass<'_>, node: &SimulatedNode) -> Option<usize> {
    let is_in_zone = |volume: &Volume| {
        volume.zones.is_empty() || zone_of(&node.labels).is_none_or(|zone| volume.zones.iter().any(|own| own == zone))
    };
    class.volumes.iter().position(|volume| match volume.affinity.is_empty() {
        true => !is_in_zone(volume),
        false => !selector::meets(&volume.affinity, node),
    })
}
