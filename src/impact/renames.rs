//! Pairs what the plan destroys with what it makes again under the same name, at another address.

use std::collections::{HashMap, HashSet};

use crate::inventory::{ByCluster, Cluster, ClusterRef, DeclaredIn, Inventory, ObjectIdentity, Pool, StorageDeletion};
use crate::terraform::plan::{Action, Resource, Value};
use crate::util::grouping::grouped;

/// What stays the same when only the Terraform address changes.
#[derive(Clone, PartialEq, Eq, Hash)]
enum LastingName {
    /// A pool of a cluster may be made again as another resource type.
    PoolInCluster(String),
    /// A pool that names no cluster, or a cluster.
    OfType {
        kind: String,
        name: String,
    },
    Object(ObjectIdentity),
}

/// A name, and the cluster or account in which it is unique.
type ScopedName = (LastingName, Option<ClusterRef>);

/// The things of one sort that apply creates.
struct Created<T> {
    scoped: HashMap<LastingName, ByCluster<T>>,
    unscoped: HashMap<LastingName, Vec<T>>,
}

impl<T: Copy> Created<T> {
    fn new(all: impl Iterator<Item = (ScopedName, T)>) -> Created<T> {
        let (mut scoped, mut unscoped) = (Vec::new(), Vec::new());
        for ((name, scope), created) in all {
            match scope {
                Some(scope) => scoped.push((name, (scope, created))),
                None => unscoped.push((name, created)),
            }
        }
        let scoped = grouped(scoped).into_iter().map(|(name, namesakes)| (name, ByCluster::from_iter(namesakes)));
        Created { scoped: scoped.collect(), unscoped: grouped(unscoped) }
    }

    fn named<'s>(&'s self, (name, scope): &'s ScopedName) -> impl Iterator<Item = T> {
        let scoped = scope.iter().zip(self.scoped.get(name)).flat_map(|(scope, namesakes)| namesakes.in_cluster(scope));
        let unscoped = self.unscoped.get(name).filter(|_| scope.is_none()).into_iter().flatten();
        scoped.chain(unscoped).copied()
    }
}

pub struct Renames<'a> {
    pools: Created<&'a Pool<'a>>,
    clusters: Created<&'a Cluster<'a>>,
    objects: Created<&'a Resource>,
    /// The addresses that hand their pool on to another address in use, or take one over.
    shifted: HashSet<&'a str>,
}

impl<'a> Renames<'a> {
    pub fn of(inventory: &'a Inventory<'a>) -> Renames<'a> {
        // Some clouds rename a machine in place, so a list that shifts passes a name on without making anything.
        let takes_a_name = |pool: &&Pool<'_>| {
            pool.action.creates()
                || pool.machine.is_some() && pool.is_updated && !pool.old_name().same_as(pool.new_name())
        };
        let pools = inventory.pools.iter().filter(takes_a_name);
        let clusters = inventory.clusters.iter().filter(|cluster| cluster.action == Action::Create);
        let objects = inventory.storage.created.iter();
        let mut renames = Renames {
            pools: Created::new(pools.filter_map(|pool| Some((new_pool_name(pool)?, pool)))),
            clusters: Created::new(
                clusters.filter_map(|cluster| Some((cluster_name(cluster, &cluster.resource.after)?, cluster))),
            ),
            objects: Created::new(objects.map(|(identity, resource)| (object_name(identity), *resource))),
            shifted: HashSet::new(),
        };
        for pool in inventory.pools.iter().filter(|pool| pool.action.destroys()) {
            let changes_name = stem(pool, pool.values.before) != stem(pool, pool.values.after);
            if let Some(taker) = renames.namesake_of(pool).filter(|taker| changes_name && taker.exists()) {
                renames.shifted.extend([pool, taker].map(|pool| pool.resource.address.as_str()));
            }
        }
        renames
    }

    fn namesake_of(&self, pool: &Pool<'_>) -> Option<&'a Pool<'a>> {
        // A deposed object cannot be moved.
        let name = old_pool_name(pool).filter(|_| pool.resource.deposed.is_none())?;
        self.pools.named(&name).find(|other| other.resource.address != pool.resource.address)
    }

    /// Two pools that name no cluster may be in different ones. Machines and Kubernetes objects are taken to be in
    /// the same.
    pub fn successor_of_pool(&self, pool: &Pool<'_>) -> Option<&'a Pool<'a>> {
        self.namesake_of(pool).filter(|_| {
            pool.old.cluster.is_some() || pool.machine.is_some() || pool.declared_in == DeclaredIn::Manifest
        })
    }

    /// None also if two new clusters have its name.
    pub fn successor_of_cluster(&self, cluster: &Cluster<'_>) -> Option<&'a Cluster<'a>> {
        let name = cluster_name(cluster, &cluster.resource.before).filter(|_| cluster.action == Action::Delete)?;
        let mut namesakes = self.clusters.named(&name);
        namesakes.next().filter(|_| namesakes.next().is_none())
    }

    pub fn successor_of_object(&self, deletion: &StorageDeletion<'_>) -> Option<&'a Resource> {
        self.objects.named(&object_name(deletion.identity.as_ref()?)).next()
    }

    /// Whether pools slide from one address to the next around this one, as in a list that lost an element.
    pub fn is_shifted(&self, pool: &Pool<'_>) -> bool {
        self.shifted.contains(pool.resource.address.as_str())
    }
}

fn old_pool_name(pool: &Pool<'_>) -> Option<ScopedName> {
    pool_name(pool, pool.values.before, &pool.old.cluster)
}

fn new_pool_name(pool: &Pool<'_>) -> Option<ScopedName> {
    pool_name(pool, pool.values.after, &pool.new.cluster)
}

/// None for a block of a cluster resource, which has no address to move.
fn pool_name(pool: &Pool<'_>, object: &Value, cluster: &Option<ClusterRef>) -> Option<ScopedName> {
    let name = stem(pool, object).filter(|_| !pool.declared_in.is_cluster_resource())?;
    let name = match cluster {
        Some(_) => LastingName::PoolInCluster(name),
        None => LastingName::OfType { kind: pool.resource.kind.clone(), name },
    };
    Some((name, cluster.clone()))
}

/// The name, or what it is generated from.
fn stem(pool: &Pool<'_>, object: &Value) -> Option<String> {
    let names = &pool.profile.attributes;
    [&names.name_prefix, &names.name]
        .into_iter()
        .find_map(|name| name.first(object).exposed_text().filter(|text| !text.is_empty()))
}

fn cluster_name(cluster: &Cluster<'_>, object: &Value) -> Option<ScopedName> {
    let scope = cluster.reference_by_name(object)?;
    Some((LastingName::OfType { kind: cluster.resource.kind.clone(), name: scope.short().to_owned() }, Some(scope)))
}

fn object_name(identity: &ObjectIdentity) -> ScopedName {
    (LastingName::Object(identity.clone()), None)
}
