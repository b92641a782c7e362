//! The zones of a pool that names only its subnets, learnt from the nodes that run in those subnets now.

use std::collections::BTreeSet;

use crate::disruption::{NodeAction, NodeGroup, Zones};
use crate::inventory::Pool;
use crate::inventory::live_nodes::LiveNodes;
use crate::terraform::plan::Value;

type Names = BTreeSet<String>;

/// Sets of subnets, each with all the zones that they are in.
pub(super) struct SubnetZones(BTreeSet<(Names, Names)>);

impl SubnetZones {
    pub fn of(pools: &[Pool<'_>], all_live_nodes: &[LiveNodes<'_>]) -> SubnetZones {
        let learnt = |(pool, live_nodes): (&Pool<'_>, &LiveNodes<'_>)| {
            let subnets = subnets(pool, pool.values.before)?;
            let zones: Option<Names> =
                live_nodes.nodes().iter().map(|(_, node)| node.zone().map(str::to_owned)).collect();
            // The service balances its nodes over the zones, so fewer nodes than subnets may leave a zone out.
            (live_nodes.nodes().len() >= subnets.len()).then_some((subnets, zones?))
        };
        SubnetZones(pools.iter().zip(all_live_nodes).filter_map(learnt).collect())
    }

    /// Gives the group of a new pool or a replacement the zones of its subnets.
    pub fn place(&self, pool: &Pool<'_>, group: &mut NodeGroup) {
        if !pool.action.creates() || pool.profile.attributes.subnets.is_empty() {
            return;
        }
        let planned = subnets(pool, pool.values.after);
        let zones = match planned.as_ref().and_then(|planned| self.zones_of(planned)) {
            Some(zones) => Zones::Planned(zones),
            None if planned == subnets(pool, pool.values.before) => return,
            None => Zones::Unknown,
        };
        for step in &mut group.steps {
            if let NodeAction::Add { zones: own, .. } = &mut step.action {
                own.clone_from(&zones);
            }
        }
        group.zones = zones;
    }

    fn zones_of(&self, planned: &Names) -> Option<Vec<String>> {
        let parts = || self.0.iter().filter(|(subnets, _)| subnets.is_subset(planned));
        let covered: BTreeSet<&String> = parts().flat_map(|(subnets, _)| subnets).collect();
        let zones: Names = parts().flat_map(|(_, zones)| zones).cloned().collect();
        (covered.len() == planned.len()).then(|| zones.into_iter().collect())
    }
}

/// None if there are none, or if one is unknown until apply.
fn subnets(pool: &Pool<'_>, side: &Value) -> Option<Names> {
    let listed: Option<Names> = pool.profile.attributes.subnets.first(side).parts().map(Value::exposed_text).collect();
    listed.filter(|subnets| !subnets.is_empty())
}
