//! One file for each rule, with its check, its message and its choice of repair. A rule is pure.

mod common;
pub mod messages;
pub mod repairs;

pub use common::*;
pub use stale_waiver::{PLACEHOLDER_REASON, StaleSetting, WaiverState, is_placeholder};

// The registry. Of two causes that are as severe, the one that is listed first is shown.
common::registry! {
    ClusterDestroy, cluster_destroy, "cluster-destroy";
    ImportEmpty, import_empty, "import-empty";
    TagReplace, tag_replace, "tag-replace";
    PoolRename, pool_rename, "pool-rename";
    PoolReplace, pool_replace, "pool-replace";
    PoolDelete, pool_delete, "pool-delete";
    ApplyRejected, apply_rejected, "apply-rejected";
    NodeRoll, node_roll, "node-roll";
    MinCountRoll, min_count_roll, "min-count-roll";
    HiddenRescale, hidden_rescale, "hidden-rescale";
    ScaleDown, scale_down, "scale-down";
    QuorumLost, quorum_lost, "quorum-lost";
    StatefulDestroy, stateful_destroy, "stateful-destroy";
    StorageDestroy, storage_destroy, "storage-destroy";
    DependencyDestroy, dependency_destroy, "dependency-destroy";
    VolumeStranded, volume_stranded, "volume-stranded";
    NodeAccessLost, node_access_lost, "node-access-lost";
    EvictingTaint, evicting_taint, "evicting-taint";
    PodsUnschedulable, pods_unschedulable, "pods-unschedulable";
    DrainBlocked, drain_blocked, "drain-blocked";
    ScalingBounds, scaling_bounds, "scaling-bounds";
    NoProfile, no_profile, "no-profile";
    WeakEvidence, weak_evidence, "weak-evidence";
    StaleWaiver, stale_waiver, "stale-waiver";
}
