//! Picks the pools and clusters out of a plan and ties them together.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::build::{self, Surroundings};
use super::cluster::Cluster;
use super::declaration::{Declaration, declarations};
use super::reader::Fault;
use super::{ByCluster, Pool, hidden_sizes, signs};
use crate::provider::{Catalog, TypeProfile, Versions};
use crate::tfplan::{Action, Path, Plan, Refusal, Resource, Secrecy, Secrets, Value};

/// The resources of a plan that bear on pools, each with its profile.
pub struct Resources {
    typed: Vec<(Resource, Rc<TypeProfile>)>,
    pub secrets: Secrets,
}

#[derive(Debug, thiserror::Error)]
#[error("has a pool that poolguard cannot judge: in {address}, {fault}")]
pub struct Unreadable {
    pub(super) address: String,
    pub(super) fault: Fault,
}

pub struct Inventory<'a> {
    pub pools: Vec<Pool<'a>>,
    pub clusters: Vec<Cluster<'a>>,
}

impl Resources {
    pub fn select(plan: &Plan<'_>, catalog: &Catalog, secrecy: Secrecy) -> Result<Resources, Refusal> {
        let mut wanted = HashSet::new();
        for kind in plan.types() {
            let profile = catalog.profile(kind);
            if profile.cluster.is_some() || !profile.pools.is_empty() {
                wanted.extend([kind, signs::HELM_RELEASE].map(str::to_owned));
                wanted.extend(profile.pools.iter().filter_map(|pool| Some(pool.template.as_ref()?.kind.clone())));
            }
        }
        let selection = plan.select(secrecy, |kind| wanted.contains(kind))?;
        let typed = selection.resources.into_iter().map(|mut resource| {
            let profile = catalog.profile(&resource.kind);
            if secrecy == Secrecy::Current {
                profile.pools.iter().for_each(|pool| hidden_sizes::conceal(&mut resource, pool));
            }
            (resource, profile)
        });
        Ok(Resources { typed: typed.collect(), secrets: selection.secrets })
    }

    pub fn iter(&self) -> impl Iterator<Item = &Resource> {
        self.typed.iter().map(|(resource, _)| resource)
    }

    pub fn inventory(&self, versions: &Versions) -> Result<Inventory<'_>, Unreadable> {
        let clusters: Vec<Cluster<'_>> = self
            .typed
            .iter()
            .filter_map(|(resource, profile)| Some(Cluster::read(resource, profile.cluster.as_ref()?)))
            .collect();
        let links = Links::new(self, &clusters);
        let releases = self.typed.iter().filter(|(resource, _)| resource.kind == signs::HELM_RELEASE);
        let releases: Vec<_> = releases.filter_map(|(release, _)| signs::of_release(release)).take(1).collect();
        let mut pools = Vec::new();
        let mut cluster_indexes = 0..;
        for (resource, profile) in &self.typed {
            let own_cluster = profile.cluster.as_ref().and_then(|_| cluster_indexes.next());
            let unreadable = |fault| Unreadable { address: resource.address.clone(), fault };
            for pool_profile in &profile.pools {
                for declared in
                    declarations(resource, pool_profile, own_cluster.map(|index: usize| clusters[index].action))
                        .map_err(unreadable)?
                {
                    let around = Surroundings {
                        cluster: own_cluster
                            .or_else(|| links.cluster_of(resource, &declared))
                            .map(|index| (index, &clusters[index])),
                        is_inline: own_cluster.is_some(),
                        template: links.template_of(&declared),
                        version: versions.of(&resource.provider),
                        releases: &releases,
                    };
                    pools.push(build::pool(resource, &declared, &around));
                }
            }
        }
        Ok(Inventory { pools: without_repeats(pools), clusters })
    }
}

/// Indexes for the resources that a pool refers to.
struct Links<'a> {
    clusters: ByCluster<(usize, &'a str)>,
    by_id: HashMap<(&'a str, String), &'a Resource>,
}

impl<'a> Links<'a> {
    fn new(resources: &'a Resources, clusters: &[Cluster<'a>]) -> Links<'a> {
        let named = clusters.iter().enumerate().filter_map(|(index, cluster)| {
            Some((cluster.reference(&cluster.resource.before)?, (index, cluster.resource.address.as_str())))
        });
        let others = resources.typed.iter().filter(|(_, profile)| profile.pools.is_empty());
        let by_id = others.filter_map(|(resource, _)| {
            Some(((resource.kind.as_str(), resource.before.at(&Path::key("id")).exposed_text()?), resource))
        });
        Links { clusters: named.collect(), by_id: by_id.collect() }
    }

    /// Of clusters that share a name, as in two accounts, the one nearest in the module tree.
    fn cluster_of(&self, resource: &Resource, declared: &Declaration<'_>) -> Option<usize> {
        let object =
            if *declared.values.before == Value::Null { declared.values.after } else { declared.values.before };
        let wanted = build::cluster_ref(resource, declared, object)?;
        let shared = |address: &str| address.bytes().zip(resource.address.bytes()).take_while(|(a, b)| a == b).count();
        self.clusters.in_cluster(&wanted).max_by_key(|(_, address)| shared(address)).map(|(index, _)| *index)
    }

    fn template_of(&self, declared: &Declaration<'a>) -> Option<&'a Resource> {
        let template = declared.profile.template.as_ref()?;
        self.by_id.get(&(template.kind.as_str(), template.id.first(declared.values.before).exposed_text()?)).copied()
    }
}

/// Refresh lists every pool inside its cluster, whoever manages it. Each counts once: as its own
/// resource unless the cluster changes it, and else with all that the cluster does to it.
fn without_repeats(pools: Vec<Pool<'_>>) -> Vec<Pool<'_>> {
    let key = |pool: &Pool<'_>| Some((pool.cluster?.position, pool.old_name().exposed_text()?));
    let separate: HashSet<_> = pools.iter().filter(|pool| !pool.is_inline).filter_map(key).collect();
    let mut kept: Vec<Pool<'_>> = Vec::new();
    let mut positions = HashMap::new();
    for pool in pools {
        let is_changed_by_cluster =
            pool.is_updated || pool.action == Action::Delete && pool.resource.action == Action::Update;
        match key(&pool).filter(|_| pool.is_inline) {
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
    } else if pool.is_updated && block.is_updated && pool.twin.is_none() {
        let twin = std::mem::replace(pool, block);
        pool.changes = twin.changes.clone();
        pool.twin = Some(Box::new(twin));
    }
}
