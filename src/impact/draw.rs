//! Which of a pool's known nodes a lower count chooses from.

use std::collections::BTreeMap;

use crate::inventory::Pool;
use crate::inventory::live_nodes::LiveNodes;
use crate::kubernetes::NodeId;

/// So many of some nodes. The service chooses which.
#[derive(Clone)]
pub struct Draw {
    pub among: Vec<NodeId>,
    pub count: usize,
}

impl Draw {
    /// One for each zone, where the pool counts that way.
    pub fn down_to(kept: u64, pool: &Pool<'_>, live_nodes: &LiveNodes<'_>) -> Vec<Draw> {
        let size = &pool.new.size;
        let mut groups: BTreeMap<Option<&str>, Vec<NodeId>> = BTreeMap::new();
        for (id, node) in live_nodes.nodes() {
            let zone = node.zone().filter(|_| size.zone_factor() > 1);
            // A dropped zone is a loss of its own.
            if zone.is_none_or(|zone| size.covers(zone) != Some(false)) {
                groups.entry(zone).or_default().push(*id);
            }
        }
        let kept = usize::try_from(kept).unwrap_or(usize::MAX) / groups.len().max(1);
        groups.into_values().map(|among| Draw { count: among.len().saturating_sub(kept), among }).collect()
    }
}
