//! What a lock file shows before there is any plan.

use semver::Version;

use crate::profiles::profile::{PoolProfile, Sent};
use crate::profiles::{Catalog, Versions, short_name};
use crate::util::grouping::distinct;
use crate::util::text::listed;

/// A sentence for each hazard that a newer version of a locked provider does not have.
pub fn warnings(versions: &Versions, catalog: &Catalog) -> Vec<String> {
    let of_provider = |(source, version): &(String, Version)| {
        let name = short_name(source);
        let kinds = catalog.covered_types().into_iter().filter(|kind| kind.split('_').next() == Some(name));
        let profiles: Vec<_> = kinds.map(|kind| catalog.profile(&kind)).collect();
        let hazards = profiles
            .iter()
            .flat_map(|profile| &profile.pools)
            .flat_map(|pool| [reset(pool, version), replacement(pool, version)]);
        distinct(hazards.flatten().map(|hazard| format!("{name} {version} {hazard}")))
    };
    versions.locked().iter().flat_map(of_provider).collect()
}

fn reset(pool: &PoolProfile, version: &Version) -> Option<String> {
    let always = pool.count_on_update.iter().filter(|fact| fact.sent == Sent::Always);
    let fixed_in = always
        .filter_map(|fact| fact.fixed_in.as_ref()?.parse::<Version>().ok())
        .find(|fixed_in| version < fixed_in)?;
    let is_reported = pool.count_on_update.iter().any(|fact| fact.sent == Sent::ReportedOnChange);
    Some(format!(
        "is taken to reset a pool's size on any update, even of a label. Version {fixed_in} {} that. See poolguard explain hidden-rescale.",
        if is_reported { "is reported to stop" } else { "stops" }
    ))
}

fn replacement(pool: &PoolProfile, version: &Version) -> Option<String> {
    let ahead = || pool.replace.in_place.iter().filter(|fact| *version < fact.since);
    let since = ahead().map(|fact| &fact.since).max()?;
    let hedge = if ahead().any(|fact| fact.reported) { "is reported to make" } else { "makes" };
    let attributes = listed(ahead().flat_map(|fact| &fact.attributes.0));
    Some(format!("cannot change {attributes} without replacing the pool. Version {since} {hedge} that edit in place."))
}
