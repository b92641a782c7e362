//! Ties a plan's pools, clusters and linked resources together.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use super::build::{self, Surroundings};
use super::cluster::Cluster;
use super::declaration::{self, Declaration};
use super::grants::Grant;
use super::links::Links;
use super::reader::WrongType;
use super::select::{Resources, Typed};
use super::storage_deletion::{self, StorageChanges};
use super::{ByCluster, DeclaredIn, Pool, cluster_zones, signs};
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
    pub pools: Vec<Pool<'a>>,
    pub clusters: Vec<Cluster<'a>>,
    pub grants: Vec<Grant<'a>>,
    pub storage: StorageChanges<'a>,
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
    pub fn inventory(&self, versions: &Versions) -> Result<Inventory<'_>, Unreadable> {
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
            for profile in typed.profile.pools.iter().filter(|profile| typed.meets(&profile.when)) {
                let cluster_action = own_cluster.map(|position| assembly.clusters[position].action);
                let declared = declaration::all(&typed.resource, profile, cluster_action)
                    .map_err(|fault| Unreadable { address: typed.resource.address.clone(), fault })?;
                pools.extend(declared.iter().map(|declared| assembly.pool(&typed.resource, declared, own_cluster)));
            }
        }
        assembly.follow_cluster_zones(&mut pools);
        pools.extend(assembly.unlisted_pools(&pools));
        let grants = self
            .typed
            .iter()
            .flat_map(|typed| typed.profile.access.iter().map(|profile| Grant::read(&typed.resource, profile)));
        let storage = storage_deletion::all(&self.iter().collect::<Vec<_>>());
        Ok(Inventory { pools: without_repeats(pools), storage, grants: grants.collect(), clusters: assembly.clusters })
    }
}

impl Typed {
    /// A resource is what it was, whatever apply makes of it.
    fn meets(&self, conditions: &[Condition]) -> bool {
        let object = Sides::of(Some(&self.resource)).existing();
        Scope::of(Sides { before: object, after: object }).all(conditions) == Truth::Yes
    }

    fn cluster(&self) -> Option<Cluster<'_>> {
        Some(Cluster::read(&self.resource, self.profile.clusters.iter().find(|profile| self.meets(&profile.when))?))
    }
}

impl<'a> Assembly<'a, '_> {
    fn pool(&self, resource: &'a Resource, declared: &Declaration<'a>, own_cluster: Option<usize>) -> Pool<'a> {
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
        let pools = bare.map(|(position, cluster)| self.pool(cluster.resource, &declared, Some(position)));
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
