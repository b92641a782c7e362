//! What poolguard could not judge in full.

use super::PoolChange;
use super::{Breach, Violation};
use crate::inventory::Cluster;
use crate::inventory::live_nodes::EvidenceDoubt;
use crate::severity::Severity;
use crate::simulate::storage::Unlocated;
use crate::terraform::plan::Action;

pub fn no_profile<'a>(outcome: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    let is_unjudged = outcome.pool.profile.is_guess && outcome.pool.action != Action::Keep;
    is_unjudged.then(|| Violation::new(Breach::NoProfile, Severity::Note))
}

pub fn no_cluster_profile<'a>(cluster: &Cluster<'_>) -> Option<Violation<'a>> {
    (cluster.profile.is_guess && cluster.action == Action::Update)
        .then(|| Violation::new(Breach::NoProfile, Severity::Note))
}

pub fn weak_evidence<'a>(outcome: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    let has_losses = !outcome.impact.losses.is_empty();
    let observed = outcome.live_nodes.observed.as_ref().filter(|_| has_losses || outcome.pool.is_updated)?;
    let contents_matter = has_losses && outcome.empty_reason().is_none();
    let forbidden = outcome.contents.iter().flat_map(|contents| &contents.unlocated).filter_map(|doubt| match *doubt {
        Unlocated::Forbidden { system, kind } => Some(EvidenceDoubt::Forbidden { system, kind }),
        _ => None,
    });
    let of_contents = observed.content_doubts.iter().cloned().chain(forbidden).filter(|_| contents_matter);
    let doubts: Vec<_> = observed.count_doubts.iter().cloned().chain(of_contents).collect();
    (!doubts.is_empty()).then(|| Violation::new(Breach::WeakEvidence(doubts), Severity::Note))
}
