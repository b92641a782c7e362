//! The kubectl commands that reports suggest for making a dump.

use std::collections::BTreeSet;

use super::Facts;
use crate::profiles::storage::STORAGE;

const OWN_KINDS: &str = "nodes,pods,pv,pvc,pdb";

pub fn with_systems<'s>(names: impl IntoIterator<Item = &'s str>) -> String {
    let more = names.into_iter().filter_map(|name| STORAGE.system_named(name)).flat_map(|system| &system.dump_kinds);
    format!("kubectl get {OWN_KINDS}{} -A -o json", more.map(|kind| format!(",{kind}")).collect::<String>())
}

/// With the kinds of the storage systems that the cluster has volumes of.
pub fn for_cluster(facts: &Facts) -> String {
    let drivers: BTreeSet<&str> = facts.volumes.iter().map(|volume| volume.driver.as_str()).collect();
    let systems: BTreeSet<&str> =
        drivers.into_iter().filter_map(|driver| Some(STORAGE.system_of(driver)?.name.as_str())).collect();
    with_systems(systems)
}

/// kubectl refuses a kind that the cluster lacks, so no one command fits every cluster.
pub fn for_any_cluster() -> String {
    let of_longhorn = STORAGE.system_named("Longhorn").map(|system| system.dump_kinds.join(",")).unwrap_or_default();
    format!("kubectl get {OWN_KINDS} -A -o json, with your storage system's kinds added (for Longhorn: {of_longhorn})")
}
