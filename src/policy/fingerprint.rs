//! The eight digits that pin a waiver to one change. Users store them, so what goes in may never change.

use std::collections::BTreeSet;

use sha2::{Digest, Sha256};

use super::spelling;
use crate::inventory::{ClusterRef, Pool};
use crate::rules::{ObjectDeletion, PoolChange};
use crate::rules::{Subject, Violation};
use crate::simulate::storage::{VolumeFate, VolumeOutcome};
use crate::terraform::plan::{Action, Change, Path, Resource, Value, diff};

pub fn digits<T: AsRef<str>>(parts: impl IntoIterator<Item = T>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.as_ref().len() as u64).to_be_bytes());
        hash.update(part.as_ref());
    }
    hash.finalize()[..4].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The fingerprints of one violation.
pub(super) struct Fingerprints {
    pub current: String,
    /// Of the second kind, where the current one is of the third.
    pub without_cluster: Option<String>,
    /// What the same change has where no volume is seen to be lost.
    pub without_lost_volumes: String,
}

impl Fingerprints {
    pub fn of(subject: &Subject<'_>, violation: &Violation<'_>) -> Fingerprints {
        let (change, cluster) = (of_change(subject, violation), cluster_id(subject));
        let lost = Vec::from_iter(claims(subject, violation, |volume| volume.fate == VolumeFate::Lost));
        let affected = violation.detail.affected();
        let over =
            |lost: &[String], cluster: &[String]| digits([&change, lost, &affected, cluster].into_iter().flatten());
        Fingerprints {
            current: over(&lost, &cluster),
            without_cluster: (!cluster.is_empty()).then(|| over(&lost, &[])),
            without_lost_volumes: over(&[], &cluster),
        }
    }
}

/// What a fingerprint of the third kind adds. It is empty for a subject whose own id tells it from its namesakes.
fn cluster_id(subject: &Subject<'_>) -> Vec<String> {
    match subject {
        Subject::Cluster { cluster, .. } => {
            let own = exposed(cluster.id());
            let mut full = cluster.profile.full_id(&cluster.resource.before);
            full.retain(|part| *part != own);
            full
        }
        _ => subject.pool_changes().iter().flat_map(|pool_change| cluster_id_of_pool(pool_change.pool)).collect(),
    }
}

/// An id that repeats the pool's name is shared with its namesakes. A pool that only goes by its id has no such name.
fn has_own_id(pool: &Pool<'_>) -> bool {
    let goes_by_id = std::ptr::eq(pool.id(), pool.name());
    !pool.id().is_empty() && (goes_by_id || !pool.id().same_as(pool.name()))
}

fn cluster_id_of_pool(pool: &Pool<'_>) -> Vec<String> {
    // A pool that is only being created has nothing to lose yet.
    if !pool.exists() || has_own_id(pool) {
        return Vec::new();
    }
    let mut full = match pool.cluster.filter(|_| pool.declared_in.is_cluster_resource()) {
        Some(cluster) => cluster.profile.full_id(&cluster.resource.before),
        None => pool.old.cluster.as_ref().map(ClusterRef::full_id).unwrap_or_default(),
    };
    full.retain(|part| identity(pool).into_iter().all(|known| exposed(known) != *part));
    full
}

fn of_change(subject: &Subject<'_>, violation: &Violation<'_>) -> Vec<String> {
    let resource = subject.resource();
    let mut parts = [violation.rule.id(), &resource.address, action(resource.action)].map(str::to_owned).to_vec();
    match subject {
        Subject::Deletion(deletion) => parts.extend(of_deletion(deletion)),
        Subject::Pool(pool_change) => parts.extend(of_pool(pool_change)),
        Subject::Cluster { cluster, .. } => {
            parts.push(exposed(cluster.id()));
            parts.extend(cluster.changes.iter().flat_map(spelling::change));
        }
        Subject::Other { members, .. } => {
            parts.push(exposed(resource.before.at(&Path::key("id"))));
            parts.extend(of_linked(resource));
            parts.extend(members.iter().flat_map(|member| identity(member.pool)).map(exposed));
        }
    }
    parts
}

/// Not its other values, since a Kubernetes object's change with every refresh.
fn of_deletion(deletion: &ObjectDeletion<'_>) -> Vec<String> {
    let (object, resource) = (deletion.object, deletion.object.resource);
    let identity = [object.namespace, object.name].map(exposed);
    let forcing = resource.replace_paths.iter().map(|path| spelling::value(resource.after.at(path)));
    let lost = deletion
        .volumes()
        .iter()
        .filter(|volume| volume.outcome.fate == VolumeFate::Lost)
        .map(|volume| volume.outcome.name.to_owned());
    identity.into_iter().chain(object.uid.clone()).chain(forcing).chain(lost).collect()
}

fn of_pool(pool_change: &PoolChange<'_>) -> Vec<String> {
    let pool = pool_change.pool;
    let mut parts: Vec<String> = identity(pool).into_iter().map(exposed).collect();
    parts.push(action(pool.action).to_owned());
    parts.extend(lasting_changes(pool).flat_map(spelling::change));
    // What a replacement starts with matters, though the count that it had moves between plans.
    parts.extend(
        pool.new
            .size
            .count
            .path
            .iter()
            .filter(|_| pool.action.creates())
            .map(|count| spelling::value(pool.resource.after.at(count))),
    );
    // A sensitive count is not hashed, and yet 0 is not like any other.
    parts.extend(pool_change.impact.scales_to_zero().then(|| "to zero".to_owned()));
    parts.extend(pool.links.iter().flat_map(|link| of_linked(link.resource)));
    let edits = pool_change.impact.losses.iter().flat_map(|loss| &loss.edit);
    parts.extend(edits.flat_map(|edit| &edit.changes).flat_map(spelling::change));
    parts
}

fn of_linked(resource: &Resource) -> Vec<String> {
    if resource.action == Action::Keep {
        return Vec::new();
    }
    let changes = diff(&Path::default(), &resource.before, &resource.after);
    let decided = changes.iter().filter(|change| change.after != Value::Unknown);
    [action(resource.action).to_owned()].into_iter().chain(decided.flat_map(spelling::change)).collect()
}

/// What tells a pool from its namesake in another cluster. One inside a cluster has no id of its own.
pub(super) fn identity<'p>(pool: &'p Pool<'_>) -> Vec<&'p Value> {
    match pool.id().is_empty() {
        true => vec![pool.resource.before.at(&Path::key("id")), pool.name()],
        false => vec![pool.id()],
    }
}

/// The autoscaler moves the count between two plans of the same replacement.
pub(super) fn lasting_changes<'p>(pool: &'p Pool<'_>) -> impl Iterator<Item = &'p Change> {
    let moving =
        pool.old.size.count.path.as_ref().filter(|_| pool.action != Action::Update && pool.refreshed.is_some());
    pool.changes.iter().filter(move |change| moving != Some(&change.path))
}

pub(super) fn claims(
    subject: &Subject<'_>,
    violation: &Violation<'_>,
    is_lost: impl Fn(&VolumeOutcome<'_>) -> bool,
) -> BTreeSet<String> {
    let contents =
        subject.pool_changes().iter().filter(|_| violation.takes_disks()).flat_map(|pool_change| pool_change.contents);
    let lost = contents.flat_map(|contents| &contents.volumes).filter(|volume| is_lost(volume));
    lost.map(|volume| volume.name.to_owned()).collect()
}

fn exposed(id: &Value) -> String {
    id.exposed_text().unwrap_or_default()
}

fn action(action: Action) -> &'static str {
    match action {
        Action::Keep => "keep",
        Action::Create => "create",
        Action::Update => "update",
        Action::Replace { create_first: true } => "create, delete",
        Action::Replace { create_first: false } => "delete, create",
        Action::Delete => "delete",
        Action::Forget => "forget",
        Action::CreateAndForget => "create, forget",
    }
}
