//! Updates that change how many nodes a pool holds.

use super::PoolChange;
use super::{Breach, Rescale, Violation};
use crate::impact::{Cause, Extent, Loss};
use crate::inventory::live_nodes::CountSource;
use crate::profiles::profile::Sent;
use crate::severity::Severity;

pub fn min_count_roll<'a>(outcome: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    let losses = outcome.impact.losses_by(|cause| matches!(cause, Cause::MinimumChanged { .. }));
    let is_error = !resets(outcome).is_empty() || outcome.data().is_some();
    Violation::of(outcome, losses, Breach::MinCountRoll, Severity::error_if(is_error))
}

pub fn hidden_rescale<'a>(outcome: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    let count = outcome.impact.count?;
    let breach = |rescale| Breach::HiddenRescale(count, rescale);
    match count.fact.sent {
        _ if count.is_reset() => {
            let only_adds =
                Violation { nodes_removed_max: Some(0), ..Violation::new(breach(Rescale::Reset), Severity::Warning) };
            Violation::of(outcome, resets(outcome), breach(Rescale::Reset), Severity::Error).or(Some(only_adds))
        }
        Sent::Always if matches!(outcome.live_nodes.count.basis, CountSource::Assumed | CountSource::UnprovenZero) => {
            Some(Violation::new(breach(Rescale::AssumedHarmless), Severity::Note))
        }
        Sent::ReportedOnChange if count.may_be_off_plan && outcome.pool.version.is_some() => {
            Some(Violation::new(breach(Rescale::ReportedFixed), Severity::Note))
        }
        _ => None,
    }
}

pub fn scale_down<'a>(outcome: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    let cuts = outcome.impact.losses_by(|cause| {
        matches!(cause, Cause::CountLowered { .. } | Cause::ZonesDropped | Cause::MaximumLowered { .. })
    });
    let is_error = cuts.iter().any(|cut| is_drastic(cut)) || outcome.data().is_some();
    Violation::of(outcome, cuts, Breach::ScaleDown, Severity::error_if(is_error))
}

fn resets<'a>(outcome: &PoolChange<'a>) -> Vec<&'a Loss<'a>> {
    outcome.impact.losses_by(|cause| matches!(cause, Cause::CountReset))
}

/// Whether it may leave no node, or takes back what an autoscaler found necessary.
fn is_drastic(cut: &Loss<'_>) -> bool {
    matches!(cut.extent, Extent::All | Extent::Any { kept: None }) || cut.grown_from().is_some()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::impact::{Confidence, Manner, NodeFate};

    #[test]
    fn a_cut_is_drastic_if_it_may_reach_zero_or_takes_growth_back() {
        let cut = |extent, grown_from| Loss {
            cause: Cause::CountLowered { grown_from },
            paths: Vec::new(),
            edit: None,
            extent,
            fate: NodeFate::Destroyed,
            manner: Manner::Together(None),
            confidence: Confidence::Certain,
        };
        assert!(is_drastic(&cut(Extent::All, None)) && is_drastic(&cut(Extent::Any { kept: None }, None)));
        assert!(is_drastic(&cut(Extent::Any { kept: Some(3) }, Some(3))));
        assert!(!is_drastic(&cut(Extent::Any { kept: Some(1) }, None)));
    }
}
