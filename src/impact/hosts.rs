//! Describes the plan's machines, and its pools and disks that run etcd, as hosts of the disruption.

use std::collections::HashMap;

use crate::disruption::{HostPlace, NodeRole, PlannedHost};
use crate::inventory::live_nodes::LiveNodes;
use crate::inventory::{ClusterRef, Inventory, Pool};
use crate::terraform::plan::Resource;

pub(super) fn of(inventory: &Inventory<'_>, live_nodes: &[LiveNodes<'_>]) -> Vec<PlannedHost> {
    let pools = inventory.pools.iter().zip(live_nodes).enumerate();
    let of_pools = pools.filter_map(|(position, (pool, live_nodes))| of_pool(position, pool, live_nodes));
    let deletions = inventory.storage.deletions.iter().enumerate();
    let deleted: HashMap<*const Resource, usize> =
        deletions.map(|(position, one)| (one.resource as _, position)).collect();
    let of_disks = inventory.storage.etcd_disks.iter().map(|(disk, cluster)| PlannedHost {
        place: HostPlace::Disk(deleted.get(&std::ptr::from_ref(*disk)).copied()),
        role: NodeRole::Etcd,
        count: 1,
        cluster: cluster.clone(),
        identity: disk.address.clone(),
        made_by: None,
        is_observed: false,
    });
    of_pools.chain(of_disks).collect()
}

/// None for a pool that a service runs, and for one that has no nodes yet or any more.
fn of_pool(position: usize, pool: &Pool<'_>, live_nodes: &LiveNodes<'_>) -> Option<PlannedHost> {
    let is_host = pool.machine.is_some() || pool.role > NodeRole::Worker;
    let stated =
        pool.profile.etcd.as_ref().and_then(|etcd| etcd.members.first(pool.values.before).exposed_text()?.parse().ok());
    let own_cluster = || pool.old.cluster.as_ref().map(ClusterRef::full_id).map_or(pool.handle(), |id| id.join(" "));
    (is_host && pool.exists() && !live_nodes.count.is_empty()).then(|| PlannedHost {
        place: HostPlace::Group(position),
        role: pool.role,
        count: live_nodes.count.all().or(stated).unwrap_or(1),
        cluster: pool.machine.as_ref().map_or_else(own_cluster, |machine| machine.cluster.clone()),
        identity: pool.machine.as_ref().map_or_else(|| pool.handle(), |machine| machine.identity.clone()),
        made_by: pool.machine.as_ref().map(|machine| machine.block.clone()),
        is_observed: live_nodes.observed.as_ref().is_some_and(|observed| observed.count_doubts.is_empty()),
    })
}
