//! Ties a plan's pools, clusters and linked resources together.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use super::build::{self, Surroundings};
use super::cluster::Cluster;
use super::declaration::{self, Declaration};
use super::dependencies::{self, Dependencies};
use super::grants::Grant;
use super::links::Links;
use super::reader::WrongType;
use super::select::{Resources, Typed};
use super::storage_deletion::{self, StorageChanges};
use super::{ByCluster, DeclaredIn, Machine, NodeClues, Pool, attached_disks, cluster_zones, machines, signs};
use crate::profiles::profile::{Pairing, PoolProfile};
use crate::profiles::{Condition, Scope, Sides, Truth, Versions};
use crate::terraform::plan::{Action, Resource, Value};

/// Stands for the pools of a cluster when the plan holds none of them.
static UNLISTED: LazyLock<PoolProfile> =
    LazyLock::new(|| PoolProfile { called: Some("the cluster's pools".to_owned()), ..PoolProfile::default() });

#[derive(Debug, thiserror::Error)]
#[error("has a pool that poolguard cannot judge: in {address}, {fault}")]
pub struct Unreadable {
    pub(super) address: String,
    pub(super) fault: WrongType,
}

pub struct Inventory<'a> {
    /// The machines come last, so that no other pool's position depends on the evidence.
    pub pools: Vec<Pool<'a>>,
    pub clusters: Vec<Cluster<'a>>,
    pub grants: Vec<Grant<'a>>,
    pub storage: StorageChanges<'a>,
    pub dependencies: Dependencies<'a>,
    /// The machines that nothing shows to be nodes.
    pub other_machines: Vec<&'a Resource>,
}

impl Inventory<'_> {
    /// The pools that the plan declares: no request, and nothing that stands for pools outside it.
    pub fn declared_pools(&self) -> impl Iterator<Item = &Pool<'_>> {
        self.pools.iter().filter(|pool| !matches!(pool.declared_in, DeclaredIn::Request | DeclaredIn::Elsewhere))
    }
}

struct Assembly<'a, 'v> {
    clusters: Vec<Cluster<'a>>,
    by_reference: ByCluster<(usize, &'a str)>,
    links: Links<'a>,
    releases: Vec<signs::Sign>,
    versions: &'v Versions,
}

impl Resources {
    pub fn inventory(&self, versions: &Versions, clues: NodeClues<'_>) -> Result<Inventory<'_>, Unreadable> {
        let clusters: Vec<Cluster<'_>> = self.typed.iter().filter_map(Typed::cluster).collect();
        let references = clusters.iter().enumerate().filter_map(|(position, cluster)| {
            Some((cluster.reference(&cluster.resource.before)?, (position, cluster.resource.address.as_str())))
        });
        let releases = self
            .iter()
            .filter(|resource| signs::HELM_RELEASES.contains(&resource.kind.as_str()))
            .filter_map(signs::of_release);
        let (by_reference, releases) = (references.collect(), releases.take(1).collect());
        let assembly = Assembly { by_reference, clusters, links: Links::new(self.iter()), releases, versions };
        let mut pools = Vec::new();
        let mut cluster_positions = (0..assembly.clusters.len()).peekable();
        for typed in &self.typed {
            let own_cluster = cluster_positions
                .next_if(|position| std::ptr::eq(assembly.clusters[*position].resource, &typed.resource));
            for profile in typed.profile.pools.iter().filter(|profile| typed.is_pool_by(profile)) {
                let cluster_action = own_cluster.map(|position| assembly.clusters[position].action);
                let declared = declaration::all(&typed.resource, profile, cluster_action)
                    .map_err(|fault| Unreadable { address: typed.resource.address.clone(), fault })?;
                pools.extend(
                    declared.iter().map(|declared| assembly.pool(&typed.resource, declared, own_cluster, None)),
                );
            }
        }
        assembly.follow_cluster_zones(&mut pools);
        pools.extend(assembly.unlisted_pools(&pools));
        let grants = self
            .typed
            .iter()
            .flat_map(|typed| typed.profile.access.iter().map(|profile| Grant::read(&typed.resource, profile)));
        let mut pools = without_repeats(pools);
        pools.iter_mut().for_each(|pool| pool.role = (clues.setting)(&pool.handle()).applied_to(pool.role));
        let mut other_machines = Vec::new();
        for candidate in machines::recognise(self.with_unplanned(), &assembly.links, clues) {
            let (resource, profile, role) = (candidate.resource, candidate.profile, candidate.role);
            match candidate.into_machine() {
                Some(machine) => {
                    pools.extend(assembly.machine(resource, profile, machine).map(|pool| Pool { role, ..pool }))
                }
                None => other_machines.push(resource),
            }
        }
        let mut storage =
            storage_deletion::all(&self.with_unplanned().map(|typed| &typed.resource).collect::<Vec<_>>());
        attached_disks::link(&mut storage, &pools);
        Ok(Inventory {
            pools,
            storage,
            dependencies: dependencies::of(self),
            other_machines,
            grants: grants.collect(),
            clusters: assembly.clusters,
        })
    }
}

impl Typed {
    /// A resource is what it was, whatever apply makes of it.
    fn meets(&self, conditions: &[Condition]) -> bool {
        let object = Sides::of(Some(&self.resource)).existing();
        Scope::of(Sides { before: object, after: object }).all(conditions) == Truth::Yes
    }

    fn is_pool_by(&self, profile: &PoolProfile) -> bool {
        profile.machine.is_none() && self.meets(&profile.when)
    }

    pub fn is_pool_or_cluster(&self) -> bool {
        self.profile.pools.iter().any(|profile| self.is_pool_by(profile)) || !self.profile.clusters.is_empty()
    }

    /// None also where another table makes the resource a pool in any case.
    pub fn machine_profile(&self) -> Option<&PoolProfile> {
        let pools = &self.profile.pools;
        let profile = pools.iter().find(|profile| profile.machine.is_some() && self.meets(&profile.when))?;
        (!pools.iter().any(|other| self.is_pool_by(other))).then_some(profile)
    }

    pub fn is_destroyed_without_profile(&self) -> bool {
        let has_profile = !self.profile.pools.is_empty() || !self.profile.clusters.is_empty();
        self.resource.action.destroys() && !has_profile && self.resource.held_in.is_none()
    }

    fn cluster(&self) -> Option<Cluster<'_>> {
        let profile = self.profile.clusters.iter().find(|profile| self.meets(&profile.when))?;
        Some(Cluster::read(&self.resource, profile, self.profile.pool_blocks()))
    }
}

impl<'a> Assembly<'a, '_> {
    fn machine(&self, resource: &'a Resource, profile: &'a PoolProfile, machine: Machine<'a>) -> Option<Pool<'a>> {
        Some(self.pool(resource, &declaration::whole(resource, profile, resource.action, false)?, None, Some(machine)))
    }

    fn pool(
        &self,
        resource: &'a Resource,
        declared: &Declaration<'a>,
        own_cluster: Option<usize>,
        machine: Option<Machine<'a>>,
    ) -> Pool<'a> {
        let around = Surroundings {
            cluster: own_cluster
                .or_else(|| self.cluster_of(resource, declared))
                .map(|position| (position, &self.clusters[position])),
            declared_in: match own_cluster {
                Some(_) => DeclaredIn::ClusterBlock,
                None if declared.profile.order.is_some() => DeclaredIn::Request,
                None if resource.held_in.is_some() => DeclaredIn::Manifest,
                None => DeclaredIn::Resource,
            },
            links: self.links.of(declared.profile, declared.values),
            version: self.versions.of(&resource.provider),
            releases: &self.releases,
            machine,
        };
        build::pool(resource, declared, around)
    }

    /// Of clusters that share a name, as in two accounts, the one nearest in the module tree.
    fn cluster_of(&self, resource: &Resource, declared: &Declaration<'_>) -> Option<usize> {
        let wanted = build::cluster_ref(resource, declared, declared.values.existing())?;
        let shared = |address: &str| address.bytes().zip(resource.address.bytes()).take_while(|(a, b)| a == b).count();
        self.by_reference.in_cluster(&wanted).max_by_key(|(_, address)| shared(address)).map(|(position, _)| *position)
    }

    /// Where the cluster lists a pool too, the loss is reported there.
    fn follow_cluster_zones(&self, pools: &mut [Pool<'a>]) {
        let listed: HashSet<_> =
            pools.iter().filter(|pool| pool.declared_in.is_cluster_resource()).filter_map(key).collect();
        for pool in pools.iter_mut().filter(|pool| {
            pool.declared_in.is_cluster_resource() || !key(pool).is_some_and(|key| listed.contains(&key))
        }) {
            pool.cluster.into_iter().for_each(|cluster| cluster_zones::follow(pool, &self.clusters[cluster.position]));
        }
    }

    /// An edit of a cluster reaches its pools also where they are managed elsewhere.
    fn unlisted_pools(&self, pools: &[Pool<'a>]) -> Vec<Pool<'a>> {
        let with_pools: HashSet<usize> =
            pools.iter().filter(|pool| pool.exists()).filter_map(|pool| Some(pool.cluster?.position)).collect();
        let may_roll = |cluster: &Cluster<'_>| cluster.action == Action::Update && !cluster.profile.roll.is_empty();
        let bare = self
            .clusters
            .iter()
            .enumerate()
            .filter(|(position, cluster)| may_roll(cluster) && !with_pools.contains(position));
        let values = Sides { before: &Value::Null, after: &Value::Null };
        let declared = Declaration {
            profile: &UNLISTED,
            action: Action::Keep,
            base: Default::default(),
            values,
            before_refresh: None,
        };
        let pools = bare.map(|(position, cluster)| self.pool(cluster.resource, &declared, Some(position), None));
        pools.map(|pool| Pool { declared_in: DeclaredIn::Elsewhere, ..pool }).collect()
    }
}

fn key(pool: &Pool<'_>) -> Option<(usize, String)> {
    Some((pool.cluster?.position, pool.old_name().exposed_text().filter(|name| !name.is_empty())?))
}

/// Refresh lists every pool as a block of its cluster, even one that has a resource of its own. Such a block is
/// dropped unless the cluster's update changes it, and two declarations inside one cluster become one pool.
fn without_repeats(pools: Vec<Pool<'_>>) -> Vec<Pool<'_>> {
    let separate: HashSet<_> = pools
        .iter()
        .filter(|pool| matches!(pool.declared_in, DeclaredIn::Resource | DeclaredIn::Manifest))
        .filter_map(key)
        .collect();
    let mut kept: Vec<Pool<'_>> = Vec::new();
    let mut positions = HashMap::new();
    for pool in pools {
        let is_changed_by_cluster =
            pool.is_updated || pool.action == Action::Delete && pool.resource.action == Action::Update;
        // Where position tells pools apart, two may share a name.
        match key(&pool).filter(|_| pool.declared_in.is_cluster_resource() && pool.profile.pairing != Pairing::Position)
        {
            Some(key) if separate.contains(&key) && !is_changed_by_cluster => {}
            Some(key) => match *positions.entry(key).or_insert(kept.len()) {
                position if position == kept.len() => kept.push(pool),
                position => absorb(&mut kept[position], pool),
            },
            None => kept.push(pool),
        }
    }
    kept
}

/// Joins a pool that a cluster's own settings address with the block that lists it, which comes later.
fn absorb<'a>(pool: &mut Pool<'a>, block: Pool<'a>) {
    if block.action == Action::Delete && pool.action == Action::Update {
        *pool = block;
    } else if pool.is_updated && block.is_updated && pool.also_declared_as.is_none() {
        let also_declared_as = std::mem::replace(pool, block);
        pool.changes = also_declared_as.changes.clone();
        pool.also_declared_as = Some(Box::new(also_declared_as));
    }
}
