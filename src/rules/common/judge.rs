//! Runs every rule's checks, and gathers the violations by their subject.

use super::severity::Severity;
use crate::disruption::GroupScope;
use crate::inventory::{Cluster, Machine};
use crate::rules::{Analysis, Check, PoolChange, Rule, Subject, Violation};
use crate::util::grouping::grouped;

/// Every violation that fits one subject.
pub struct Violations<'a> {
    pub subject: Subject<'a>,
    pub violations: Vec<Violation<'a>>,
}

pub fn judge<'a>(analysis: &'a Analysis<'a>) -> Vec<Violations<'a>> {
    let checks = || Rule::ALL.iter().flat_map(|rule| rule.definition().checks);
    let of_pool = |pool_change: &'a PoolChange<'a>| {
        let found = checks().filter_map(|check| if let Check::Pool(check) = check { check(pool_change) } else { None });
        // A machine that is a node only by its name may be none.
        let gravest = Severity::error_if(!pool_change.pool.machine.as_ref().is_some_and(Machine::is_guess));
        let found = found.map(|found| Violation { severity: found.severity.min(gravest), ..found });
        Violations { subject: Subject::Pool(pool_change), violations: found.collect() }
    };
    let doomed = analysis.pools.iter().filter(|change| change.group.scope == GroupScope::ClusterDestroyed);
    let mut members = grouped(doomed.filter_map(|change| Some((change.pool.cluster?.position, change))));
    let of_cluster = |(position, cluster): (usize, &'a Cluster<'a>)| {
        let members = members.remove(&position).unwrap_or_default();
        let found = checks()
            .filter_map(|check| if let Check::Cluster(check) = check { check(cluster, &members) } else { None });
        Violations { violations: found.collect(), subject: Subject::Cluster { position, cluster, members } }
    };
    let of_others =
        checks().flat_map(|check| if let Check::Others(check) = check { check(analysis) } else { Vec::new() });
    let mut all: Vec<Violations<'a>> = analysis.pools.iter().map(of_pool).collect();
    all.extend(analysis.clusters.iter().enumerate().map(of_cluster));
    all.extend(of_others.map(|(subject, violation)| Violations { subject, violations: vec![violation] }));
    all.retain(|found| !found.violations.is_empty());
    all
}
