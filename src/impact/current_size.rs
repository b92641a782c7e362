//! How many nodes a pool holds now, zone by zone.

use crate::inventory::Pool;
use crate::inventory::live_nodes::{LiveNodes, NodeCount};
use crate::kubernetes::NodeId;
use crate::kubernetes::facts::is_zone;

pub(super) struct CurrentSize {
    pub count: NodeCount,
    /// One for each zone of a pool that counts per zone. Any other pool has one for all its nodes.
    pub zones: Vec<ZoneSize>,
    /// The listed nodes whose label names none of the pool's zones.
    pub in_unknown_zone: Vec<NodeId>,
}

pub(super) struct ZoneSize {
    /// None where the count is for the whole pool.
    pub name: Option<String>,
    /// The nodes that the evidence lists.
    pub listed: Vec<NodeId>,
    pub fewest: u64,
    /// None if nothing bounds it.
    pub most: Option<u64>,
    /// Whether apply may take the zone from the pool.
    pub is_dropped: bool,
}

impl CurrentSize {
    pub fn of(pool: &Pool<'_>, live_nodes: &LiveNodes<'_>) -> CurrentSize {
        let mut size = CurrentSize::as_listed(pool, live_nodes);
        let total = highest_total(pool, live_nodes.count);
        let zones = size.zones.len() as u64;
        for zone in &mut size.zones {
            let listed = zone.listed.len() as u64;
            zone.fewest = live_nodes.count.low / zones;
            zone.most = match zone.is_dropped {
                // Evidence that is in doubt may raise what a dropped zone takes, and never lower it.
                true if !live_nodes.is_trusted() || !size.in_unknown_zone.is_empty() => {
                    live_nodes.count.all().map(|total| listed.max(total.div_ceil(zones)))
                }
                true => Some(listed),
                false => total.map(|_| listed),
            };
        }
        size.deal_unlisted_nodes(total.unwrap_or(0));
        size
    }

    fn as_listed(pool: &Pool<'_>, live_nodes: &LiveNodes<'_>) -> CurrentSize {
        let zone = |name: Option<&String>| ZoneSize {
            name: name.cloned(),
            listed: Vec::new(),
            fewest: 0,
            most: None,
            is_dropped: name.is_some_and(|name| pool.new.size.covers(name) != Some(true)),
        };
        let names = pool.old.size.counted_zones();
        let zones = if names.is_empty() { vec![zone(None)] } else { names.iter().map(Some).map(zone).collect() };
        let mut size = CurrentSize { count: live_nodes.count, zones, in_unknown_zone: Vec::new() };
        for (id, node) in live_nodes.nodes() {
            let by_label = node.zone().and_then(|label| names.iter().position(|name| is_zone(name, label)));
            match by_label.or((names.len() <= 1).then_some(0)) {
                Some(position) => size.zones[position].listed.push(*id),
                None => size.in_unknown_zone.push(*id),
            }
        }
        size
    }

    /// The nodes that are counted but not listed fill the emptiest zones that stay, as the service balances them.
    fn deal_unlisted_nodes(&mut self, total: u64) {
        let placed = self.zones.iter().filter_map(|zone| zone.most).fold(0, u64::saturating_add);
        let staying = self.zones.iter_mut().filter(|zone| !zone.is_dropped);
        let mut counts: Vec<&mut u64> = staying.filter_map(|zone| zone.most.as_mut()).collect();
        let mut left = counts.iter().fold(total.saturating_sub(placed), |sum, count| sum.saturating_add(**count));
        counts.sort();
        while let Some(fullest) = counts.pop() {
            *fullest = (*fullest).max(left.div_ceil(counts.len() as u64 + 1));
            left = left.saturating_sub(*fullest);
        }
    }

    /// Whether a zone that stays may hold more than `count` nodes.
    pub fn may_exceed(&self, count: u64) -> bool {
        let is_over = |zone: &ZoneSize| zone.most.is_none_or(|most| most > count);
        self.zones.iter().filter(|zone| !zone.is_dropped).any(is_over)
    }

    /// Whether the evidence shows in which zone each node is.
    pub fn is_listed(&self) -> bool {
        self.in_unknown_zone.is_empty() && self.zones.iter().any(|zone| !zone.listed.is_empty())
    }
}

/// An edited count may have been outside the autoscaler's limits, so it raises their bound.
fn highest_total(pool: &Pool<'_>, count: NodeCount) -> Option<u64> {
    let (old, new) = (&pool.old.size, &pool.new.size);
    let edited = old.total().filter(|_| old.count.value != new.count.value).unwrap_or(0);
    count.known().or(count.high.map(|high| high.max(edited)))
}
