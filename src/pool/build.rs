//! Reads one declared pool into the neutral model.

use std::cell::RefCell;

use super::cluster::{Cluster, ClusterRef};
use super::declaration::Declaration;
use super::reader::{Field, Reader};
use super::replacement::{self, Forcing};
use super::size::Size;
use super::{ClusterLink, Pool, Refreshed, Side, signs};
use crate::provider::{ProviderVersion, Scope, Sides, Truth};
use crate::tfplan::{Action, Path, Resource, Value, diff};

/// What the rest of the plan says about a pool.
pub(super) struct Surroundings<'a, 'c> {
    pub cluster: Option<(usize, &'c Cluster<'a>)>,
    pub is_inline: bool,
    pub template: Option<&'a Resource>,
    pub version: Option<ProviderVersion>,
    pub releases: &'c [signs::Sign],
}

/// How a pool resource names its cluster in `object`.
pub(super) fn cluster_ref(resource: &Resource, declared: &Declaration<'_>, object: &Value) -> Option<ClusterRef> {
    let names = &declared.profile.attributes;
    ClusterRef::read(resource, names.cluster.first(object), &names.cluster_scope, object)
}

pub(super) fn pool<'a>(resource: &'a Resource, declared: &Declaration<'a>, around: &Surroundings<'a, '_>) -> Pool<'a> {
    let Declaration { profile, values, base, .. } = declared;
    let cluster = around.cluster.map(|(_, cluster)| cluster);
    let scope = Scope {
        own: *values,
        cluster: Sides::of(cluster.map(|cluster| cluster.resource)),
        template: Sides::of(around.template),
        version: around.version.as_ref().map(|version| &version.number),
    };
    let faults = RefCell::default();
    let reader = |object| Reader { object, base, faults: &faults };
    let side = |object, whole, is_old| Side {
        size: Size::read(&reader(object), profile, is_old),
        cluster: match cluster.filter(|_| around.is_inline) {
            Some(cluster) => cluster.reference(whole),
            None => cluster_ref(resource, declared, object),
        },
        taints: reader(object).taints(&profile.attributes.taints),
    };
    let (old, new) = (side(values.before, &resource.before, true), side(values.after, &resource.after, false));
    let is_deleted_by_cluster =
        !profile.delete.caused_by.is_empty() && scope.all(&profile.delete.caused_by) != Truth::No;
    let (action, delete_remarks) = match around.is_inline {
        true if declared.action == Action::Update && is_deleted_by_cluster => (Action::Delete, Vec::new()),
        true => (declared.action, Vec::new()),
        false => replacement::deletion(declared.action, &profile.delete, &scope),
    };
    let live_count = |object| {
        let count = reader(object).number(&profile.attributes.live_count).value;
        count.known().map(|count| count.saturating_mul(old.size.zone_factor()))
    };
    let refreshed = live_count(values.before)
        .filter(|_| scope.all(&profile.size.live_when) == Truth::Yes)
        .map(|count| Refreshed { count, drifted_from: declared.before_refresh.and_then(live_count) });
    let link = |(position, cluster): (usize, &Cluster<'a>)| ClusterLink {
        position,
        resource: cluster.resource,
        action: cluster.action,
    };
    let mut pool = Pool {
        resource,
        profile,
        version: around.version.clone(),
        action,
        is_updated: false,
        values: *values,
        base: base.clone(),
        is_inline: around.is_inline,
        cluster: around.cluster.map(link),
        template: around.template,
        twin: None,
        is_imported: resource.importing
            || profile.size.null_count_means_imported && old.size.count.value == Field::Null,
        changes: replacement::changes(action, resource, base, *values),
        old,
        new,
        refreshed,
        forcing: Vec::new(),
        signs: Vec::new(),
        delete_remarks,
        fault: None,
    };
    if let Some(cluster) = cluster.filter(|cluster| around.is_inline && cluster.action == Action::Update) {
        follow_cluster_zones(
            &mut pool,
            cluster,
            &Reader { object: &resource.after, base: &Path::default(), faults: &faults },
        );
    }
    let forced = replacement::forced_paths(action, resource, &profile.replace.forced_by, &pool.changes);
    let own = forced.into_iter().filter(|path| path.overlaps(base));
    pool.forcing = own.map(|path| Forcing::classify(path, &profile.replace, resource, pool.is_imported)).collect();
    pool.is_updated =
        action == Action::Update && (reaches_provider(*values) || pool.old.size.zones != pool.new.size.zones);
    pool.signs = signs::of_pool(&pool, &reader(values.before));
    pool.signs.extend_from_slice(around.releases);
    pool.fault = faults.take().into_iter().next();
    pool
}

/// Terraform calls no provider when only `timeouts` or a sensitivity mark changes.
fn reaches_provider(sides: Sides<'_>) -> bool {
    let (Value::Map(before), Value::Map(after)) = (sides.before.exposed(), sides.after.exposed()) else { return true };
    let differs =
        |key: &String| !before.get(key).unwrap_or(&Value::Null).same_as(after.get(key).unwrap_or(&Value::Null));
    before.keys().chain(after.keys()).filter(|key| *key != "timeouts").any(differs)
}

/// A zone that the cluster gives up is taken from its pools, though their blocks show no change.
fn follow_cluster_zones(pool: &mut Pool<'_>, cluster: &Cluster<'_>, planned: &Reader<'_, '_>) {
    let names = &cluster.profile.zones;
    let before = Reader { object: &pool.resource.before, ..*planned }.strings(names);
    let (Field::Known(before), Field::Known(zones)) = (before, pool.new.size.zones.clone()) else { return };
    let after = planned.strings(names);
    let stays = |zone: &String| !before.contains(zone) || after.known().is_some_and(|after| after.contains(zone));
    if zones.iter().all(stays) {
        return;
    }
    pool.new.size.zones =
        if after == Field::Unknown { Field::Unknown } else { Field::Known(zones.into_iter().filter(stays).collect()) };
    for path in names.0.iter().map(|name| name.path()).filter(|path| !pool.is_changed(path)).collect::<Vec<_>>() {
        pool.changes.extend(diff(&path, pool.resource.before.at(&path), pool.resource.after.at(&path)));
    }
}
