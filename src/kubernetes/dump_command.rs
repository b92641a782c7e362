//! The kubectl commands that reports suggest for making a dump.

use crate::profiles::storage::STORAGE;

const OWN_KINDS: &str = "nodes,pods,pv,pvc,pdb";

/// For a cluster that is known to run the storage system.
pub fn with_system(name: &str) -> String {
    let more = STORAGE.system_named(name).into_iter().flat_map(|system| &system.dump_kinds);
    format!("kubectl get {OWN_KINDS}{} -A -o json", more.map(|kind| format!(",{kind}")).collect::<String>())
}

/// kubectl refuses a kind that the cluster lacks, so no one command fits every cluster.
pub fn for_any_cluster() -> String {
    let of_longhorn = STORAGE.system_named("Longhorn").map(|system| system.dump_kinds.join(",")).unwrap_or_default();
    format!("kubectl get {OWN_KINDS} -A -o json, with your storage system's kinds added (for Longhorn: {of_longhorn})")
}
