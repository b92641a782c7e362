//! Ceph under Rook. Its pools say how data is spread over the OSDs, but not which OSD holds what.

mod daemons;

use std::collections::{BTreeMap, HashMap};

use daemons::{CephDaemon, CephRole, DEPLOYMENTS};

use super::layout::Layout;
use super::placement::LayoutId;
use super::{DataHolder, Placement, StorageOwner, SystemReader, SystemVolumes, Unlocated, pinned};
use crate::kubernetes::Index;
use crate::kubernetes::facts::{Object, Volume};

pub(super) const SYSTEM: SystemReader = SystemReader { name: "Ceph", place };

/// One Ceph cluster, which is one namespace.
struct CephCluster<'d, 'f> {
    owner: StorageOwner<'f>,
    osds: Vec<&'d CephDaemon<'f>>,
    /// Without the Deployments, an OSD that has no pod is not seen.
    is_partial: bool,
    /// For a pool that the evidence does not describe.
    any_pool: LayoutId,
    pools: HashMap<String, LayoutId>,
    /// The metadata pool and the first data pool of each.
    filesystems: HashMap<&'f str, Vec<LayoutId>>,
}

fn place<'f>(placement: &mut Placement<'f>, found: &SystemVolumes<'f>) {
    let index = found.index;
    let daemons = daemons::all(placement, index);
    let (external, own): (Vec<&Object>, Vec<&Object>) =
        index.objects("cephclusters.ceph.rook.io").iter().partition(|cluster| cluster.is_on("spec.external.enable"));
    let is_external =
        |volume: &Volume| external.iter().any(|cluster| volume.attributes.get("clusterID") == Some(&cluster.namespace));
    let volumes: Vec<&Volume> = found.volumes.iter().copied().filter(|volume| !is_external(volume)).collect();
    let is_partial = !index.facts.listed.contains(DEPLOYMENTS);
    let has_osds = daemons.iter().any(|daemon| daemon.role == CephRole::Osd);
    if is_partial && !daemons.is_empty() || !own.is_empty() && !has_osds {
        placement.unlocated.insert(found.lacks(DEPLOYMENTS));
    }
    if own.iter().any(|cluster| cluster.field("status.ceph.health") == Some("HEALTH_ERR")) {
        placement.unlocated.insert(Unlocated::Unhealthy { system: SYSTEM.name });
    }
    let by_namespace = daemons.chunk_by(|a, b| a.namespace == b.namespace);
    let clusters: Vec<CephCluster<'_, 'f>> =
        by_namespace.map(|daemons| CephCluster::place(placement, found, daemons, is_partial)).collect();
    if !has_osds {
        // With every Deployment listed and no OSD among them, the volumes are of a cluster elsewhere.
        return pinned::place_unlocated(
            placement,
            found,
            if is_partial { &volumes } else { &[] },
            found.lacks(DEPLOYMENTS),
        );
    }
    // A clusterID that names no namespace may be a hash for any of them, or for a cluster elsewhere.
    let all_osds = daemons.iter().filter(|daemon| daemon.role == CephRole::Osd).map(|osd| osd.locations.clone());
    let anywhere = placement.layout(Layout { pieces: 1, is_partial: true, ..Layout::in_each(all_osds.collect()) });
    for volume in volumes {
        let id = volume.attributes.get("clusterID").map(String::as_str);
        match clusters.iter().find(|cluster| cluster.owner.namespace == id) {
            Some(cluster) => placement.add_volume(volume, cluster.owner, cluster.layouts_of(volume)),
            None => placement.add_volume(volume, found.owner(None), vec![anywhere]),
        }
    }
}

impl<'d, 'f> CephCluster<'d, 'f> {
    fn place(
        placement: &mut Placement<'f>,
        found: &SystemVolumes<'f>,
        daemons: &'d [CephDaemon<'f>],
        is_partial: bool,
    ) -> CephCluster<'d, 'f> {
        let namespace = daemons[0].namespace;
        let owner = found.owner(Some(namespace));
        daemons.iter().for_each(|daemon| {
            placement.hold(&daemon.locations, DataHolder { owner, kind: "Deployment", name: daemon.name })
        });
        let (osds, mons): (Vec<&CephDaemon<'f>>, Vec<&CephDaemon<'f>>) =
            daemons.iter().partition(|daemon| daemon.role == CephRole::Osd);
        let each = |daemons: &[&CephDaemon<'f>]| daemons.iter().map(|daemon| daemon.locations.clone()).collect();
        let quorum = placement.layout(Layout { is_partial, rebuilds: true, ..Layout::quorum(each(&mons)) });
        placement.add_service(format!("the quorum of {namespace}/rook-ceph-mon"), owner, vec![quorum]);
        let any_pool =
            placement.layout(Layout { pieces: 1, is_partial, rebuilds: true, ..Layout::in_each(each(&osds)) });
        let mut cluster =
            CephCluster { owner, osds, is_partial, any_pool, pools: HashMap::new(), filesystems: HashMap::new() };
        cluster.place_pools(placement, found.index, namespace);
        cluster
    }

    fn place_pools(&mut self, placement: &mut Placement<'f>, index: &Index<'f>, namespace: &str) {
        let own = |resource: &str| {
            index.objects(resource).iter().copied().filter(move |object| object.namespace == namespace)
        };
        for pool in own("cephblockpools.ceph.rook.io") {
            let layout = self.layout(placement, pool, "spec");
            self.pools.insert(pool.field("spec.name").unwrap_or(&pool.name).to_owned(), layout);
            placement.add_service(format!("the block pool {namespace}/{}", pool.name), self.owner, vec![layout]);
        }
        for filesystem in own("cephfilesystems.ceph.rook.io") {
            let mut layouts = vec![self.layout(placement, filesystem, "spec.metadataPool")];
            let specs = (0..).map(|position| (position, format!("spec.dataPools.{position}")));
            for (position, spec) in specs.take_while(|(_, spec)| filesystem.under(spec).next().is_some()) {
                let name = match filesystem.field(&format!("{spec}.name")) {
                    Some(name) if filesystem.is_on("spec.preservePoolNames") => name.to_owned(),
                    Some(name) => format!("{}-{name}", filesystem.name),
                    None => format!("{}-data{position}", filesystem.name),
                };
                layouts.push(self.layout(placement, filesystem, &spec));
                self.pools.extend(layouts.last().map(|layout| (name, *layout)));
            }
            self.filesystems.insert(&filesystem.name, layouts.iter().take(2).copied().collect());
            placement.add_service(format!("the filesystem {namespace}/{}", filesystem.name), self.owner, layouts);
        }
        for store in own("cephobjectstores.ceph.rook.io") {
            let layouts = ["spec.metadataPool", "spec.dataPool"].map(|spec| self.layout(placement, store, spec));
            placement.add_service(format!("the object store {namespace}/{}", store.name), self.owner, layouts.to_vec());
        }
    }

    /// Of the pool that `object` describes under `spec`.
    fn layout(&self, placement: &mut Placement<'f>, object: &Object, spec: &str) -> LayoutId {
        let field = |name: &str| object.field(&format!("{spec}.{name}"));
        let number = |name: &str| object.number(&format!("{spec}.{name}")).filter(|number| *number > 0);
        let is_unusual = number("replicated.replicasPerFailureDomain") > Some(1)
            || number("crushNumFailureDomains").is_some()
            || field("replicated.hybridStorage.primaryDeviceClass").is_some();
        let (pieces, keeps_with, serves_with) = match (number("erasureCoded.dataChunks"), number("replicated.size")) {
            _ if is_unusual => return self.any_pool,
            (Some(data), _) => {
                let coding = number("erasureCoded.codingChunks").unwrap_or(0);
                // Ceph's default min_size keeps one chunk in reserve, where there are two or more to spare.
                (data.saturating_add(coding), data, data.saturating_add(u64::from(coding >= 2)))
            }
            (None, Some(size)) => (size, 1, size - size / 2),
            (None, None) => return self.any_pool,
        };
        let fits = |osd: &&&CephDaemon<'f>| {
            let agrees = |wanted: Option<&str>, label: &str| {
                wanted.zip(osd.label(label)).is_none_or(|(wanted, own)| wanted == own)
            };
            agrees(field("deviceClass"), "device-class") && agrees(field("crushRoot"), "topology-location-root")
        };
        let level = format!("topology-location-{}", field("failureDomain").unwrap_or("host"));
        let mut domains: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for osd in self.osds.iter().filter(fits) {
            domains.entry(osd.label(&level).unwrap_or(osd.name)).or_default().extend(&osd.locations);
        }
        if domains.is_empty() {
            return self.any_pool;
        }
        let spread = Layout::in_each(domains.into_values().collect());
        placement.layout(Layout {
            pieces,
            keeps_with,
            serves_with,
            is_partial: self.is_partial,
            rebuilds: pieces > keeps_with,
            ..spread
        })
    }

    fn layouts_of(&self, volume: &Volume) -> Vec<LayoutId> {
        let pools = ["pool", "dataPool"].into_iter().filter_map(|key| volume.attributes.get(key));
        let mut layouts: Vec<LayoutId> =
            pools.map(|pool| self.pools.get(pool).copied().unwrap_or(self.any_pool)).collect();
        let filesystem = volume.attributes.get("fsName").and_then(|name| self.filesystems.get(name.as_str()));
        layouts.extend(filesystem.into_iter().flatten());
        if layouts.is_empty() { vec![self.any_pool] } else { layouts }
    }
}
