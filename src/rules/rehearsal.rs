//! Pods with nowhere to run, and drains that do not finish.

use super::{Breach, Violation};
use crate::severity::Severity;
use crate::simulate::rehearsal::{BlockedDrain, Rehearsal, Unknown, UnschedulableWorkload};

/// Luck may decide whose pod is left over, and it is still an error if someone's always is.
pub fn pods_unschedulable<'a>(pool: usize, rehearsal: &'a Rehearsal<'a>) -> Option<Violation<'a>> {
    let stranded: Vec<&UnschedulableWorkload<'_>> =
        rehearsal.stranded.iter().filter(|stranding| stranding.group == pool).collect();
    let is_final =
        |stranding: &&UnschedulableWorkload<'_>| stranding.autoscaler.is_none() && stranding.unknowns.is_empty();
    let severity = Severity::error_if(rehearsal.always_strands && stranded.iter().any(is_final));
    (!stranded.is_empty()).then(|| Violation::new(Breach::PodsUnschedulable(stranded), severity))
}

pub fn drain_blocked<'a>(pool: usize, rehearsal: &'a Rehearsal<'a>) -> Option<Violation<'a>> {
    let blocked: Vec<&BlockedDrain<'_>> = rehearsal.blocked.iter().filter(|blockage| blockage.group == pool).collect();
    let is_final = |blockage: &&BlockedDrain<'_>| blockage.lifted_by.is_none() && blockage.autoscaler.is_none();
    let may_not_drain = rehearsal.unknowns.contains(&Unknown::WhetherItRolls(pool));
    let severity = Severity::error_if(rehearsal.always_blocks && !may_not_drain && blocked.iter().any(is_final));
    (!blocked.is_empty()).then(|| Violation::new(Breach::DrainBlocked(blocked), severity))
}
