//! How many nodes a pool holds now, and how that is known.

use crate::inventory::Pool;
use crate::profiles::Truth;

/// Ordered by how directly each source knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CountSource {
    Unknown,
    /// A fixed-size pool is taken to hold its old count.
    Assumed,
    Limits,
    /// State says 0, and nothing shows that the plan refreshed it.
    UnprovenZero,
    /// Evidence that may raise the count but cannot settle it.
    Observed,
    Refresh,
    Stated,
    Cluster,
    SingleNode,
}

#[derive(Clone, Copy, Debug)]
pub struct NodeCount {
    pub low: u64,
    /// None where the plan gives no bound.
    pub high: Option<u64>,
    pub basis: CountSource,
}

impl NodeCount {
    /// `counted` comes from evidence that can be trusted, `observed_count` from any.
    pub fn of(pool: &Pool<'_>, stated: Option<u64>, counted: Option<u64>, observed_count: u64) -> NodeCount {
        let refreshed = pool.refreshed.map(|refreshed| refreshed.count);
        let shows_refresh = pool.refreshed.is_some_and(|refreshed| refreshed.drifted_from.is_some());
        let known = [(refreshed, CountSource::Refresh), (stated, CountSource::Stated), (counted, CountSource::Cluster)];
        let highest = known.into_iter().filter_map(|(count, basis)| Some((count?, basis))).max();
        let live = match highest {
            // A mean over zones, rounded down, is 0 while the autoscaler keeps a node in one of them.
            Some((0, CountSource::Refresh))
                if pool.old.size.autoscaled != Truth::No && pool.old.size.zone_factor() > 1 =>
            {
                NodeCount { low: 0, high: Some(pool.old.size.zone_factor() - 1), basis: CountSource::Limits }
            }
            Some((0, CountSource::Refresh)) if !shows_refresh => NodeCount::exactly(0, CountSource::UnprovenZero),
            Some((count, basis)) => NodeCount::exactly(count, basis),
            None => NodeCount::from_plan(pool),
        };
        match live.high {
            Some(high) if observed_count > high => {
                NodeCount { high: Some(observed_count), basis: CountSource::Observed, ..live }
            }
            _ => live,
        }
    }

    fn from_plan(pool: &Pool<'_>) -> NodeCount {
        if pool.profile.single_node {
            return NodeCount::exactly(1, CountSource::SingleNode);
        }
        if pool.old.size.autoscaled != Truth::No {
            let low = pool.old.size.total_min().unwrap_or(0);
            return NodeCount {
                low,
                high: pool.old.size.total_max().filter(|max| *max >= low),
                basis: CountSource::Limits,
            };
        }
        match pool.old.size.total().filter(|_| !pool.is_imported) {
            Some(count) => NodeCount::exactly(count, CountSource::Assumed),
            None => NodeCount { low: 0, high: None, basis: CountSource::Unknown },
        }
    }

    fn exactly(count: u64, basis: CountSource) -> NodeCount {
        NodeCount { low: count, high: Some(count), basis }
    }

    /// The count, where it is a fact and not a bound or an assumption.
    pub fn known(&self) -> Option<u64> {
        self.high.filter(|_| self.basis >= CountSource::Refresh)
    }

    pub fn is_empty(&self) -> bool {
        self.known() == Some(0)
    }

    /// The most nodes that go with the whole pool. A 0 that nothing proves is no bound.
    pub fn all(&self) -> Option<u64> {
        self.high.filter(|high| *high > 0 || self.is_empty())
    }

    pub fn may_exceed(&self, count: u64) -> bool {
        self.high.is_none_or(|high| high > count)
    }

    /// Whether the count may be none of `counts`.
    pub fn may_differ_from(&self, counts: [Option<u64>; 2]) -> bool {
        (self.low..=self.high.unwrap_or(u64::MAX)).any(|live| !counts.contains(&Some(live)))
    }
}
