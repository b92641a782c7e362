//! A zone that a cluster gives up is taken from its pools, though they show no change.

use super::reader::Field;
use super::{Cluster, OutsideEdit, Pool};
use crate::terraform::plan::{Action, Path, diff};

pub(super) fn follow<'a>(pool: &mut Pool<'a>, cluster: &Cluster<'a>) {
    let (names, resource) = (&cluster.profile.zones, cluster.resource);
    let Field::Known(zones) = pool.new.size.zones.clone() else { return };
    let [before, after] = [&resource.before, &resource.after].map(|object| names.first(object));
    let has = |list: &crate::terraform::plan::Value, zone: &String| {
        list.parts().any(|item| item.exposed_text().as_ref() == Some(zone))
    };
    let stays = |zone: &String| !has(before, zone) || has(after, zone);
    if cluster.action != Action::Update
        || !matches!(pool.action, Action::Keep | Action::Update)
        || zones.iter().all(stays)
    {
        return;
    }
    pool.new.size.zones =
        if after.holds_unknown() { Field::Unknown } else { Field::Known(zones.into_iter().filter(stays).collect()) };
    let paths = names.0.iter().map(|name| name.path());
    let changes = |path: Path| diff(&path, resource.before.at(&path), resource.after.at(&path));
    if pool.declared_in.is_cluster_resource() {
        let unlisted: Vec<Path> = paths.filter(|path| !pool.is_changed(path)).collect();
        pool.changes.extend(unlisted.into_iter().flat_map(changes));
        pool.is_updated = true;
    } else {
        pool.imposed_zones = Some(OutsideEdit { resource, changes: paths.flat_map(changes).collect() });
    }
}
