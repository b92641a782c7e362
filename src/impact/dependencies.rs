//! What apply takes away from the pools, machines, clusters and classes that stay.

use std::collections::{BTreeMap, HashSet};

use super::held_ids::{self, Found, HeldIds};
use super::{AccessLoss, Cause, PoolImpact};
use crate::inventory::{Cluster, Inventory, Pool, Removal};
use crate::profiles::Sides;
use crate::profiles::dependencies::{DEPENDENCIES, HeldAs};
use crate::terraform::plan::{Action, Path, Resource, Value};

/// A pool's template may name an encryption set, which names a key.
const LONGEST_CHAIN: usize = 2;

pub struct LostDependency<'a> {
    pub removal: &'a Removal<'a>,
    /// Each holder once. Empty for what a cluster needs without holding its id.
    pub holdings: Vec<Holding<'a>>,
    /// The positions of the pools that hold it.
    pub pools: Vec<usize>,
    /// Whether the plan destroys a cluster, which may be the one that it is in.
    pub may_go_with_cluster: bool,
}

pub struct Holding<'a> {
    pub holder: &'a Resource,
    /// The template or encryption set that has `path`, if the holder itself does not.
    pub through: Option<&'a Resource>,
    pub path: Path,
    /// Whether it is a key, or is held as an identity.
    pub is_vital: bool,
    /// Whether only the disks that exist have it, since apply gives the holder another.
    pub is_only_old: bool,
    position: Option<usize>,
}

#[derive(Clone, Copy)]
enum Held<'a> {
    Removal(usize),
    Template(&'a Resource),
}

struct Holder<'a> {
    resource: &'a Resource,
    values: Sides<'a>,
    base: Path,
    skipped: Vec<Path>,
    /// Whether its nodes or volumes outlast apply, and so keep the keys that they were made with.
    keeps_disks: bool,
    /// Among the pools.
    position: Option<usize>,
}

struct Search<'a> {
    removals: &'a [Removal<'a>],
    ids: HeldIds<Held<'a>>,
    holdings: BTreeMap<usize, Vec<Holding<'a>>>,
}

/// `impacts` are those of the inventory's pools.
pub(super) fn lost<'a>(
    inventory: &'a Inventory<'a>,
    impacts: &[PoolImpact<'_>],
    lost_access: &[AccessLoss<'_>],
) -> Vec<LostDependency<'a>> {
    let dependencies = &inventory.dependencies;
    if dependencies.removals.is_empty() {
        return Vec::new();
    }
    let machines = inventory.pools.iter().map(|pool| pool.resource);
    let reported: HashSet<*const Resource> =
        lost_access.iter().map(|loss| loss.grant.resource).chain(machines).map(std::ptr::from_ref).collect();
    let removals = dependencies
        .removals
        .iter()
        .enumerate()
        .filter(|(_, removal)| !reported.contains(&std::ptr::from_ref(removal.resource)));
    let templates = dependencies.templates.iter().map(|one| (Held::Template(one), *one, DEPENDENCIES.held(&one.kind)));
    let held = removals.clone().map(|(position, removal)| (Held::Removal(position), removal.resource, removal.held));
    let mut search = Search {
        removals: &dependencies.removals,
        ids: HeldIds::new(held.chain(templates)),
        holdings: BTreeMap::new(),
    };
    holders(inventory, impacts).iter().for_each(|holder| search.look(holder, None, holder.values, LONGEST_CHAIN));
    let destroyed: Vec<&Cluster<'_>> = inventory.clusters.iter().filter(|cluster| cluster.action.destroys()).collect();
    let lost = |(position, removal): (usize, &'a Removal<'a>)| {
        let holdings = search.holdings.remove(&position).unwrap_or_default();
        let own_cluster = removal
            .installed
            .as_ref()
            .and_then(|one| one.installer.cluster.first(&removal.resource.before).exposed_text());
        let goes_with_cluster =
            own_cluster.as_ref().is_some_and(|own| destroyed.iter().any(|cluster| cluster.is_written(own)));
        (!holdings.is_empty() || removal.installed.is_some() && !goes_with_cluster).then(|| LostDependency {
            removal,
            pools: holdings.iter().filter_map(|holding| holding.position).collect(),
            holdings,
            may_go_with_cluster: own_cluster.is_none() && !destroyed.is_empty(),
        })
    };
    removals.filter_map(lost).collect()
}

fn holders<'a>(inventory: &'a Inventory<'a>, impacts: &[PoolImpact<'_>]) -> Vec<Holder<'a>> {
    let of_pool = |(position, (pool, impact)): (usize, (&'a Pool<'a>, &PoolImpact<'_>))| {
        let is_its_cluster = pool.declared_in.is_cluster_resource() && pool.base.0.is_empty();
        let ends = impact.losses.iter().any(|loss| matches!(loss.cause, Cause::WithCluster | Cause::Deleted { .. }));
        (!is_its_cluster && !ends).then(|| Holder {
            values: as_it_runs(pool.action, pool.values),
            base: pool.base.clone(),
            keeps_disks: !impact.losses.iter().any(|loss| loss.is_of_whole_pool()),
            position: Some(position),
            ..Holder::of(pool.resource, Vec::new())
        })
    };
    let of_cluster = |cluster: &Cluster<'a>| Holder {
        values: as_it_runs(cluster.action, Sides::of(Some(cluster.resource))),
        keeps_disks: !cluster.action.destroys(),
        ..Holder::of(cluster.resource, cluster.pool_blocks.clone())
    };
    let clusters = inventory.clusters.iter().filter(|cluster| cluster.action != Action::Delete).map(of_cluster);
    let others = inventory.dependencies.other_holders.iter().filter(|other| other.resource.action != Action::Delete);
    let others = others.map(|other| Holder::of(other.resource, other.pool_blocks.clone()));
    inventory.pools.iter().zip(impacts).enumerate().filter_map(of_pool).chain(clusters).chain(others).collect()
}

/// What is forgotten runs on with its old values.
fn as_it_runs(action: Action, values: Sides<'_>) -> Sides<'_> {
    if action == Action::Forget { Sides { after: values.before, ..values } } else { values }
}

impl<'a> Holder<'a> {
    fn of(resource: &'a Resource, mut skipped: Vec<Path>) -> Holder<'a> {
        skipped
            .extend(DEPENDENCIES.repeats_pools.get(&resource.kind).into_iter().flatten().map(|name| Path::key(name)));
        let values = as_it_runs(resource.action, Sides::of(Some(resource)));
        Holder { resource, values, base: Path::default(), skipped, keeps_disks: true, position: None }
    }
}

impl<'a> Search<'a> {
    /// A new value excuses the loss of the old one, unless that is a key of disks that stay.
    fn look(&mut self, holder: &Holder<'a>, through: Option<&'a Resource>, values: Sides<'a>, steps_left: usize) {
        let is_own_pool = holder.position.is_some() && !holder.base.0.is_empty();
        let skipped = if through.is_some() || is_own_pool { &[] } else { holder.skipped.as_slice() };
        let old = if holder.keeps_disks && values.before != values.after { values.before } else { &Value::Null };
        for (object, is_only_old) in [(values.after, false), (old, true)] {
            for Found { item, path, text } in self.ids.found_in(object, skipped) {
                match item {
                    Held::Removal(position) => {
                        let path = if through.is_some() { path } else { holder.base.join(&path) };
                        let holding = Holding {
                            holder: holder.resource,
                            through,
                            path,
                            is_vital: false,
                            is_only_old,
                            position: holder.position,
                        };
                        self.record(position, holding, &text);
                    }
                    Held::Template(template) if steps_left > 0 => {
                        let after = if is_only_old { &Value::Null } else { &template.after };
                        self.look(holder, Some(template), Sides { before: &template.before, after }, steps_left - 1);
                    }
                    Held::Template(_) => {}
                }
            }
        }
    }

    /// `text` is what the holder has.
    fn record(&mut self, position: usize, holding: Holding<'a>, text: &str) {
        let removal = &self.removals[position];
        let is_vital = match removal.held.is {
            HeldAs::Key => true,
            _ if holding.is_only_old => return,
            HeldAs::Identity => held_ids::is_in(&holding.path, &removal.held.held_in),
            HeldAs::Other => false,
        };
        let new = removal.successor.unwrap_or(removal.resource);
        let new_name = DEPENDENCIES.names.first(&new.after).exposed_text().map(|name| name.to_lowercase());
        let gets_its_name_back = new_name.is_some_and(|name| text == name || text.ends_with(&format!("/{name}")));
        if gets_its_name_back && !is_vital {
            return;
        }
        let holdings = self.holdings.entry(position).or_default();
        let is_same_holder =
            |last: &&mut Holding<'_>| std::ptr::eq(last.holder, holding.holder) && last.position == holding.position;
        match holdings.last_mut().filter(is_same_holder) {
            Some(last) if is_vital && !last.is_vital => *last = Holding { is_vital, ..holding },
            Some(_) => {}
            None => holdings.push(Holding { is_vital, ..holding }),
        }
    }
}
