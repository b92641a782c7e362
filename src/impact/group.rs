//! Describes one pool as a node group of the disruption.

use super::current_size::CurrentSize;
use super::startup_taints::StartupTaints;
use super::subnet_zones::SubnetZones;
use super::{Cause, PoolImpact, steps, template};
use crate::disruption::{Autoscaling, Certainty, GroupScope, NodeAction, NodeGroup, Phase, Step, Zones};
use crate::inventory::Pool;
use crate::inventory::live_nodes::{LiveNodes, ShownClusters};
use crate::profiles::{Scope, Sides, Truth};
use crate::terraform::plan::Action;

/// What the nodes of all pools together tell of each pool's new nodes.
pub(super) struct Observed<'p> {
    clusters: ShownClusters<'p>,
    startup_taints: StartupTaints,
    subnet_zones: SubnetZones,
}

impl<'p> Observed<'p> {
    pub fn of(pools: &'p [Pool<'_>], live_nodes: &[LiveNodes<'_>]) -> Observed<'p> {
        Observed {
            clusters: ShownClusters::of(pools, live_nodes),
            startup_taints: StartupTaints::of(pools, live_nodes),
            subnet_zones: SubnetZones::of(pools, live_nodes),
        }
    }
}

pub(super) fn of(
    pool: &Pool<'_>,
    impact: &PoolImpact<'_>,
    live_nodes: &LiveNodes<'_>,
    size: &CurrentSize,
    observed: &Observed<'_>,
) -> NodeGroup {
    let (nodes, clusters) = (live_nodes.ids(), &observed.clusters);
    let steps = steps::of(pool, impact, size, &nodes);
    let joins = new_nodes_join(pool, clusters);
    let was_in_cluster = pool.exists() && !clusters.rule_out(pool.old.cluster.as_ref());
    let scope = match () {
        _ if impact.losses.iter().any(|loss| matches!(loss.cause, Cause::WithCluster)) => GroupScope::ClusterDestroyed,
        _ if !joins && !was_in_cluster => GroupScope::InOtherCluster,
        _ if !impact.refusals.is_empty() => GroupScope::UpdateRefused,
        _ => GroupScope::InCluster,
    };
    let stays = matches!(pool.action, Action::Keep | Action::Update);
    let template =
        || template::of_new_nodes(pool, !nodes.is_empty(), &observed.startup_taints.lost_in(pool, live_nodes));
    let mut group = NodeGroup {
        scope,
        template: (joins && live_nodes.observed.is_some()).then(template),
        zones: match pool.new.size.zones.known() {
            Some(zones) => Zones::Planned(zones.clone()),
            None if stays => Zones::Unchanged,
            None => Zones::Unknown,
        },
        keeps_unlisted_nodes: stays
            && !size.is_listed()
            && pool.new.size.initial_count() != Some(0)
            && !impact.scales_to_zero(),
        autoscaler: autoscaler(pool, listed_afterwards(nodes.len(), &steps)),
        leaves_etcd_first: pool.profile.etcd.as_ref().is_some_and(|etcd| etcd.paced),
        inline_volumes: if pool.action.destroys() { inline_volumes(pool) } else { Vec::new() },
        nodes,
        steps,
    };
    if live_nodes.observed.is_some() {
        observed.subnet_zones.place(pool, &mut group);
    }
    group
}

fn inline_volumes(pool: &Pool<'_>) -> Vec<String> {
    let Some(disks) = pool.profile.machine.as_ref().and_then(|machine| machine.inline_disks.as_ref()) else {
        return Vec::new();
    };
    let all = disks.list.select(pool.values.before).unwrap_or_default().into_iter().map(|(_, disk)| disk);
    let going = all.filter(|disk| Scope::of(Sides { before: disk, after: disk }).any(&disks.kept_by) != Truth::Yes);
    going.flat_map(|disk| disks.handle.exposed_texts(disk)).collect()
}

/// A cluster that is unknown until apply may be a new one.
fn new_nodes_join(pool: &Pool<'_>, clusters: &ShownClusters<'_>) -> bool {
    match &pool.new.cluster {
        _ if matches!(pool.action, Action::Delete | Action::Forget) => false,
        Some(cluster) => !clusters.rule_out(Some(cluster)),
        None if pool.action.creates() => !pool.profile.attributes.cluster.first(pool.values.after).holds_unknown(),
        None => !clusters.rule_out(pool.old.cluster.as_ref()),
    }
}

fn listed_afterwards(listed: usize, steps: &[Step]) -> u64 {
    let (mut added, mut removed) = (0u64, 0);
    for step in steps {
        match step.action {
            NodeAction::Add { count, .. } => added = added.saturating_add(count),
            NodeAction::Remove { fewest, .. } => removed += fewest,
            _ => {}
        }
    }
    added.saturating_add(listed.saturating_sub(removed) as u64)
}

fn autoscaler(pool: &Pool<'_>, nodes_afterwards: u64) -> Option<Autoscaling> {
    let size = &pool.new.size;
    match size.autoscaled {
        _ if size.total_max().is_some_and(|max| max <= nodes_afterwards) => None,
        Truth::No => None,
        _ if pool.profile.size.needs_autoscaler_pod => Some(Autoscaling::ByPod),
        Truth::Yes => Some(Autoscaling::ByService(Certainty::Certain)),
        Truth::Maybe => Some(Autoscaling::ByService(Certainty::Likely)),
    }
}

/// Neither the nodes that it has nor any new one can join the cluster any more.
pub(super) fn disconnect(group: &mut NodeGroup, live_nodes: &LiveNodes<'_>) {
    let action = NodeAction::Disconnect { nodes: group.nodes.clone() };
    group.steps.push(Step { phase: Phase::Edit, certainty: Certainty::Certain, size: live_nodes.count.all(), action });
    (group.template, group.keeps_unlisted_nodes) = (None, false);
}
