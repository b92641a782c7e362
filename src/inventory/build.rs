//! Reads one declared pool into the neutral model.

use std::cell::RefCell;

use super::Machine;
use super::cluster::{Cluster, ClusterRef};
use super::declaration::Declaration;
use super::reader::{Field, Reader};
use super::replacement::{self, Forcing, Remark};
use super::size::Size;
use super::{ClusterLink, DeclaredIn, Pool, Refreshed, Side, signs};
use crate::profiles::machines::NodeRole;
use crate::profiles::{Linked, ProviderVersion, Scope, Sides, Truth};
use crate::terraform::plan::{Action, Path, Resource, Value, diff};

/// What the rest of the plan says about a pool.
pub(super) struct Surroundings<'a, 'c> {
    pub cluster: Option<(usize, &'c Cluster<'a>)>,
    pub declared_in: DeclaredIn,
    pub links: Vec<Linked<'a>>,
    pub version: Option<ProviderVersion>,
    pub releases: &'c [signs::Sign],
    pub machine: Option<Machine<'a>>,
}

/// How a pool resource names its cluster in `object`.
pub(super) fn cluster_ref(resource: &Resource, declared: &Declaration<'_>, object: &Value) -> Option<ClusterRef> {
    let names = &declared.profile.attributes;
    let part = names.cluster_from.as_ref().and_then(|part| {
        let name = Value::String(part.exposed_text(object)?);
        Some(if part.is_sensitive(object) { Value::Sensitive(Box::new(name)) } else { name })
    });
    ClusterRef::read(resource, part.as_ref().unwrap_or(names.cluster.first(object)), &names.cluster_scope, object)
}

pub(super) fn pool<'a>(resource: &'a Resource, declared: &Declaration<'a>, around: Surroundings<'a, '_>) -> Pool<'a> {
    let Declaration { profile, values, base, .. } = declared;
    let cluster = around.cluster.map(|(_, cluster)| cluster);
    let scope = Scope {
        cluster: Sides::of(cluster.map(|cluster| cluster.resource)),
        links: &around.links,
        version: around.version.as_ref().map(|version| &version.number),
        ..Scope::of(*values)
    };
    let faults = RefCell::default();
    let reader =
        |object| Reader { object, base, faults: &faults, may_leave_numbers_blank: profile.size.null_count_is_unset };
    let side = |object, whole, is_old| Side {
        size: Size::read(&reader(object), profile, is_old),
        cluster: match cluster.filter(|_| around.declared_in.is_cluster_resource()) {
            Some(cluster) => cluster.reference(whole),
            None => cluster_ref(resource, declared, object),
        },
        labels: reader(object).labels(&profile.attributes),
        taints: reader(object).taints(&profile.attributes),
    };
    let (mut old, mut new) = (side(values.before, &resource.before, true), side(values.after, &resource.after, false));
    if declared.action == Action::Update {
        Size::follow_other_count(
            [&mut old.size, &mut new.size],
            [&reader(values.before), &reader(values.after)],
            profile,
        );
    }
    let (action, delete_remarks) = real_action(declared, &scope, around.declared_in);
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
        profile: cluster.profile,
        action: cluster.action,
    };
    let mut pool = Pool {
        resource,
        profile,
        version: around.version.clone(),
        action,
        machine: around.machine,
        role: match &profile.etcd {
            Some(etcd) if scope.as_it_is().all(&etcd.when) == Truth::Yes => NodeRole::Etcd,
            _ => NodeRole::Worker,
        },
        is_updated: false,
        values: *values,
        base: base.clone(),
        declared_in: around.declared_in,
        cluster: around.cluster.map(link),
        links: around.links,
        imposed_zones: None,
        also_declared_as: None,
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
    let forced = match declared.action {
        Action::Update if action.destroys() => unannounced(declared),
        _ => replacement::forced_paths(action, resource, &profile.replace.forced_by, &pool.changes),
    };
    let own = forced.into_iter().filter(|path| path.overlaps(base));
    pool.forcing = own.map(|path| Forcing::classify(path, &profile.replace, resource, pool.is_imported)).collect();
    pool.is_updated = action == Action::Update && reaches_provider(*values);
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

/// The plan's action, corrected for what the provider really does with it.
fn real_action<'a>(
    declared: &Declaration<'a>,
    scope: &Scope<'_>,
    declared_in: DeclaredIn,
) -> (Action, Vec<Remark<'a>>) {
    let in_cluster = declared_in.is_cluster_resource();
    let delete = &declared.profile.delete;
    match declared.action {
        Action::Update if in_cluster && !delete.caused_by.is_empty() && scope.all(&delete.caused_by) != Truth::No => {
            (Action::Delete, Vec::new())
        }
        Action::Update if !unannounced(declared).is_empty() => (Action::Replace { create_first: false }, Vec::new()),
        action if in_cluster => (action, Vec::new()),
        action => replacement::deletion(action, delete, scope),
    }
}

/// The changed attributes for which the provider replaces a pool that the plan shows as updated.
fn unannounced(declared: &Declaration<'_>) -> Vec<Path> {
    let Sides { before, after } = declared.values;
    let paths = declared.profile.replace.unannounced.0.iter().map(|name| name.path());
    let is_changed =
        |path: &Path| !after.at(path).is_empty() && !diff(path, before.at(path), after.at(path)).is_empty();
    paths.filter(is_changed).map(|path| declared.base.join(&path)).collect()
}
