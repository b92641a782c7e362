//! Reads one declared pool into the neutral model.

use std::cell::RefCell;

use super::cluster::{Cluster, ClusterRef};
use super::declaration::Declaration;
use super::reader::{Fault, Field, Reader};
use super::replacement::{self, Forcing};
use super::size::Size;
use super::update::{self, Update};
use super::{Pool, signs};
use crate::provider::{ProviderVersion, Scope, Sides, Truth};
use crate::tfplan::{Action, Resource, Value, diff};

/// What the rest of the plan says about a pool.
pub(super) struct Surroundings<'a, 'c> {
    pub cluster: Option<(usize, &'c Cluster<'a>)>,
    pub is_inline: bool,
    pub template: Sides<'a>,
    pub version: Option<ProviderVersion>,
    pub releases: &'c [signs::Sign],
}

/// How a pool resource names its cluster in `object`.
pub(super) fn cluster_ref(resource: &Resource, declared: &Declaration<'_>, object: &Value) -> Option<ClusterRef> {
    let names = &declared.profile.attributes;
    ClusterRef::read(resource, names.cluster.first(object), &names.cluster_scope, object)
}

/// Fails with the attribute that has the wrong type, where the verdict could depend on it.
pub(super) fn pool<'a>(
    resource: &'a Resource,
    declared: &Declaration<'a>,
    around: &Surroundings<'a, '_>,
) -> Result<Pool<'a>, Fault> {
    let Declaration { profile, values, base, .. } = declared;
    let cluster = around.cluster.map(|(_, cluster)| cluster);
    let scope = Scope {
        own: *values,
        cluster: cluster.map_or(Sides::ABSENT, Cluster::sides),
        template: around.template,
        version: around.version.as_ref().map(|version| &version.number),
    };
    let faults = RefCell::default();
    let reader = |object| Reader { object, base, faults: &faults };
    let (old_reader, new_reader) = (reader(values.before), reader(values.after));
    let (old, new) = (Size::read(&old_reader, profile, true), Size::read(&new_reader, profile, false));
    let is_deleted_by_cluster =
        !profile.delete.caused_by.is_empty() && scope.all(&profile.delete.caused_by) != Truth::No;
    let (action, delete_remarks) = match around.is_inline {
        true if declared.action == Action::Update && is_deleted_by_cluster => (Action::Delete, Vec::new()),
        true => (declared.action, Vec::new()),
        false => replacement::deletion(declared.action, &profile.delete, &scope),
    };
    let is_read_back = scope.all(&profile.size.live_when) == Truth::Yes;
    let live_count = |reader: &Reader<'_, '_>| {
        let count = reader.number(&profile.attributes.live_count).value;
        count.known().filter(|_| is_read_back).map(|count| count.saturating_mul(old.zone_factor()))
    };
    let refreshed_count = live_count(&old_reader);
    let grown_from = declared
        .before_refresh
        .and_then(|state| live_count(&reader(state)))
        .filter(|state| Some(*state) < refreshed_count);
    let [old_cluster, new_cluster] = match cluster.filter(|_| around.is_inline) {
        Some(cluster) => [&resource.before, &resource.after].map(|object| cluster.reference(object)),
        None => [values.before, values.after].map(|object| cluster_ref(resource, declared, object)),
    };
    let mut pool = Pool {
        resource,
        profile,
        version: around.version.clone(),
        action,
        values: *values,
        base: base.clone(),
        is_inline: around.is_inline,
        cluster: around.cluster.map(|(index, _)| index),
        old_cluster,
        new_cluster,
        goes_with_cluster: action != Action::Create && cluster.is_some_and(|cluster| cluster.action.destroys()),
        is_imported: resource.importing || profile.size.null_count_means_imported && old.count.value == Field::Null,
        changes: replacement::changes(action, resource, base, *values),
        old,
        new,
        refreshed_count,
        forcing: Vec::new(),
        update: None,
        signs: Vec::new(),
        delete_remarks,
    };
    if let Some(cluster) = cluster.filter(|cluster| around.is_inline && cluster.action == Action::Update) {
        follow_cluster_zones(
            &mut pool,
            cluster,
            &Reader { object: &resource.after, base: &Default::default(), faults: &faults },
        );
    }
    let forced = replacement::forced_paths(action, resource, &profile.replace.forced_by, &pool.changes);
    let own = forced.into_iter().filter(|path| path.overlaps(base));
    pool.forcing = own.map(|path| Forcing::classify(path, &profile.replace, resource, pool.is_imported)).collect();
    if action == Action::Update && (update::reaches_provider(*values) || pool.old.zones != pool.new.zones) {
        pool.update = Some(Update::read(&pool, &scope, [&old_reader, &new_reader], grown_from));
    }
    if pool.update.is_none() && !pool.loses_all_nodes() {
        return Ok(pool);
    }
    pool.signs = signs::of_pool(&pool, &scope, &old_reader);
    pool.signs.extend_from_slice(around.releases);
    match faults.take().into_iter().next() {
        Some(fault) if !profile.is_guess => Err(fault),
        _ => Ok(pool),
    }
}

/// A zone that the cluster gives up is taken from its pools, though their blocks show no change.
fn follow_cluster_zones(pool: &mut Pool<'_>, cluster: &Cluster<'_>, planned: &Reader<'_, '_>) {
    let names = &cluster.profile.zones;
    let before = Reader { object: &pool.resource.before, ..*planned }.strings(names);
    let (Field::Known(before), Field::Known(zones)) = (before, pool.new.zones.clone()) else { return };
    let after = planned.strings(names);
    let stays = |zone: &String| !before.contains(zone) || after.known().is_some_and(|after| after.contains(zone));
    if zones.iter().all(stays) {
        return;
    }
    pool.new.zones =
        if after == Field::Unknown { Field::Unknown } else { Field::Known(zones.into_iter().filter(stays).collect()) };
    for path in names.0.iter().map(|name| name.path()).filter(|path| !pool.is_changed(path)).collect::<Vec<_>>() {
        pool.changes.extend(diff(&path, pool.resource.before.at(&path), pool.resource.after.at(&path)));
    }
}
