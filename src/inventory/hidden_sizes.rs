//! A pool's counts and limits follow from one another, so one that is sensitive hides them all.

use crate::profiles::profile::PoolProfile;
use crate::terraform::plan::{Path, Resource, Step};

pub(super) fn conceal(resource: &mut Resource, profile: &PoolProfile) {
    let names = &profile.attributes;
    let counts = [&names.count, &names.start_count, &names.live_count];
    let sizes = counts.into_iter().chain([&names.min, &names.max, &names.total_min, &names.total_max]);
    let sizes: Vec<Path> = sizes.flat_map(|names| &names.0).filter_map(|attribute| attribute.exact_path()).collect();
    for base in bases(resource, profile) {
        let paths = || sizes.iter().map(|size| base.join(size));
        if paths().any(|path| resource.before.at(&path).is_sensitive() || resource.after.at(&path).is_sensitive()) {
            for path in paths() {
                resource.before.conceal_at(&path.0);
                resource.after.conceal_at(&path.0);
            }
        }
    }
}

/// Where the resource declares its pools.
fn bases(resource: &Resource, profile: &PoolProfile) -> Vec<Path> {
    let Some(list) = &profile.block else { return vec![Path::default()] };
    let blocks = resource.before.at(list).parts().count().max(resource.after.at(list).parts().count());
    (0..blocks).map(|index| list.child(Step::Index(index))).collect()
}
