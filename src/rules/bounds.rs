//! A count and limits that contradict one another.

use super::PoolChange;
use super::{Bounds, Breach, Violation};
use crate::profiles::Truth;
use crate::severity::Severity;

pub fn scaling_bounds<'a>(outcome: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    let (pool, size) = (outcome.pool, &outcome.pool.new.size);
    if size.autoscaled != Truth::Yes || !(pool.action.creates() || pool.is_updated) {
        return None;
    }
    let count = size.total().filter(|_| size.count_compares_with_limits() && !pool.profile.size.count_follows_limits);
    let (bounds, severity) = match (size.total_min(), count, size.total_max()) {
        (Some(min), _, Some(max)) if min > max => {
            (Bounds::MinimumAboveMaximum([(&size.min, min), (&size.max, max)]), Severity::Error)
        }
        (Some(min), Some(count), _) if min > count => {
            (Bounds::MinimumAboveCount([(&size.min, min), (&size.count, count)]), Severity::Warning)
        }
        (_, Some(count), Some(max)) if count > max => {
            (Bounds::CountAboveMaximum([(&size.count, count), (&size.max, max)]), Severity::Warning)
        }
        _ => return None,
    };
    Some(Violation::new(Breach::ScalingBounds(bounds), severity))
}
