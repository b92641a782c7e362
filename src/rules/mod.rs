//! Pure functions from an outcome to violations. A rule writes no sentence, and knows no other rule.

mod access;
mod analysis;
mod bounds;
mod coverage;
mod data;
mod rehearsal;
mod removal;
mod resize;
mod storage;
mod update;
mod violation;

pub use analysis::{Analysis, Data, EmptyReason, ObjectDeletion, PoolChange};
pub use violation::{Bounds, Breach, Rescale, Room, Subject, Violation};

use crate::impact::Cause;
use crate::util::grouping::grouped;

type PoolRule = for<'a> fn(&'a PoolChange<'a>) -> Option<Violation<'a>>;

const POOL_RULES: &[PoolRule] = &[
    removal::import_empty,
    removal::tag_replace,
    removal::pool_rename,
    removal::pool_replace,
    removal::pool_delete,
    update::apply_rejected,
    update::node_roll,
    resize::min_count_roll,
    resize::hidden_rescale,
    resize::scale_down,
    data::stateful_destroy,
    data::volume_stranded,
    update::evicting_taint,
    bounds::scaling_bounds,
    coverage::no_profile,
    coverage::weak_evidence,
];

/// Every violation that fits one subject.
pub struct Violations<'a> {
    pub subject: Subject<'a>,
    pub violations: Vec<Violation<'a>>,
}

pub fn judge<'a>(analysis: &'a Analysis<'a>) -> Vec<Violations<'a>> {
    let Analysis { pools: outcomes, clusters, lost_access: access, deletions: deleted_volumes, .. } = analysis;
    let rehearsal = analysis.rehearsal.and_then(|played| played.as_ref().ok());
    let rehearsed = |pool: usize| {
        let found = rehearsal
            .map(|played| [rehearsal::pods_unschedulable(pool, played), rehearsal::drain_blocked(pool, played)]);
        found.into_iter().flatten().flatten()
    };
    let of_pools = outcomes.iter().map(|outcome| Violations {
        subject: Subject::Pool(outcome),
        violations: POOL_RULES.iter().filter_map(|rule| rule(outcome)).chain(rehearsed(outcome.position)).collect(),
    });
    let doomed = outcomes
        .iter()
        .filter(|outcome| !outcome.impact.losses_by(|cause| matches!(cause, Cause::WithCluster)).is_empty());
    let mut members = grouped(doomed.filter_map(|outcome| Some((outcome.pool.cluster?.position, outcome))));
    let of_clusters = clusters.iter().enumerate().map(|(position, cluster)| {
        let members = members.remove(&position).unwrap_or_default();
        Violations {
            violations: removal::cluster_destroy(cluster, &members)
                .into_iter()
                .chain(coverage::no_cluster_profile(cluster))
                .collect(),
            subject: Subject::Cluster { position, cluster, members },
        }
    });
    let of_others = access
        .iter()
        .map(|loss| access::node_access_lost(loss, outcomes))
        .chain(deleted_volumes.iter().filter_map(storage::storage_destroy));
    of_pools.chain(of_clusters).chain(of_others).filter(|charge| !charge.violations.is_empty()).collect()
}
