//! Taints that a pool gives each new node, and that an agent takes off once the node is ready.

use std::collections::{BTreeSet, HashSet};

use super::taints;
use crate::inventory::Pool;
use crate::inventory::live_nodes::LiveNodes;

/// What the running nodes of all pools show of the taints that their pools configure.
#[derive(Default)]
pub(super) struct StartupTaints {
    lost_somewhere: BTreeSet<String>,
    kept_somewhere: HashSet<String>,
}

impl StartupTaints {
    pub fn of(pools: &[Pool<'_>], all_live_nodes: &[LiveNodes<'_>]) -> StartupTaints {
        let mut all = StartupTaints::default();
        for (key, is_lost) in pools.iter().zip(all_live_nodes).flat_map(|(pool, live_nodes)| observed(pool, live_nodes))
        {
            _ = if is_lost { all.lost_somewhere.insert(key) } else { all.kept_somewhere.insert(key) };
        }
        all
    }

    /// The keys of those that the pool's new nodes lose. Its own nodes tell best, and else those of other pools.
    pub fn lost_in(&self, pool: &Pool<'_>, live_nodes: &LiveNodes<'_>) -> BTreeSet<String> {
        let own = observed(pool, live_nodes).into_iter().filter(|(_, is_lost)| *is_lost).map(|(key, _)| key);
        own.chain(self.lost_somewhere.iter().filter(|key| !self.kept_somewhere.contains(*key)).cloned()).collect()
    }
}

/// Each key that the pool has now, and whether its nodes have lost it. A node that has just joined still has it.
fn observed(pool: &Pool<'_>, live_nodes: &LiveNodes<'_>) -> Vec<(String, bool)> {
    let nodes = live_nodes.nodes();
    // Where a new taint spares running nodes, they may never have had it.
    if nodes.is_empty() || !taints::reach_running_nodes(pool) {
        return Vec::new();
    }
    let is_lost = |key: &String| {
        let having = nodes.iter().filter(|(_, node)| node.taints.iter().any(|taint| taint.key == *key));
        2 * having.count() < nodes.len()
    };
    pool.old.taints.iter().filter_map(|taint| taint.key.as_ref()).map(|key| (key.clone(), is_lost(key))).collect()
}
