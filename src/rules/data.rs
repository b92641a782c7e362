//! Data that goes with the nodes, or is left out of reach.

use super::PoolChange;
use super::{Breach, Violation};
use crate::severity::Severity;

pub fn stateful_destroy<'a>(outcome: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    let losses = outcome.impact.losses.iter().filter(|loss| loss.is_of_whole_pool()).collect();
    Violation::of(outcome, losses, Breach::StatefulDestroy(outcome.data()?), Severity::Error)
}

pub fn volume_stranded<'a>(outcome: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    (!outcome.stranded.is_empty()).then(|| Violation::new(Breach::VolumeStranded, Severity::Error))
}
