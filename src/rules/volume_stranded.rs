//! `volume-stranded`: no node is left in the zone of a disk that the pool's pods use.

use std::collections::BTreeSet;

use super::messages::phrases;
use super::messages::phrases::title;
use super::repairs::{Choice, RepairRequest};
use super::{
    AtRisk, Check, Definition, Detail, Message, PoolChange, Remedy, Role, RootCauses, Rule, Severity, Supersedes,
    Violation, repairs,
};
use crate::terraform::highlight::Highlight;
use crate::util::text::listed;

pub(super) const RULE: Definition =
    Definition { role: Role::Consequence, supersedes: Supersedes::Nothing, checks: &[Check::Pool(check)] };

struct VolumeStranded<'a> {
    pool_change: &'a PoolChange<'a>,
}

fn check<'a>(pool_change: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    (!pool_change.stranded.is_empty())
        .then(|| Violation::new(Rule::VolumeStranded, Severity::Error, VolumeStranded { pool_change }))
}

impl Detail for VolumeStranded<'_> {
    fn message(&self, _: &Violation<'_>, _: &RootCauses<'_>) -> Message {
        let VolumeStranded { pool_change } = *self;
        let (pool, stranded) = (pool_change.pool, pool_change.stranded);
        let zones = match pool.old.size.zones_are_sensitive {
            true => "the pool's zone".to_owned(),
            false => listed(stranded.iter().flat_map(|one| &one.zones).collect::<BTreeSet<_>>()),
        };
        Message {
        summary: format!("no node is left in {zones} to attach {}", listed(stranded.iter().map(|one| &one.claim))),
        highlights: match pool.changed_zones() {
            Some(path) => phrases::highlights(pool, [&path], "leaves the zone"),
            None => vec![Highlight::resource("holds the zone's last nodes")],
        },
        effect:
            "The data survives, but a zonal disk attaches only in its own zone, so the pods that use it stay Pending."
                .to_owned(),
        evidence: vec![format!(
            "Pods of {} use these claims, and neither the cluster nor the plan has another node in {zones}.",
            title(pool)
        )],
        fix: vec![Remedy::say(format!(
            "Keep a pool in {zones}, or first restore a snapshot of each disk in a zone that keeps nodes, and point the workload at it."
        ))],
        at_risk: Some("pods that stay Pending"),
        ..Message::default()
    }
    }

    fn repair<'s>(&'s self, request: RepairRequest<'s>) -> Choice<'s> {
        repairs::of_pool(self.pool_change, request)
    }

    fn at_risk(&self) -> Option<AtRisk> {
        Some(AtRisk { network_claims: self.claims_out_of_reach(), ..AtRisk::default() })
    }

    fn claims_out_of_reach(&self) -> Vec<String> {
        self.pool_change.stranded.iter().map(|stranded| stranded.claim.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::*;

    #[test]
    fn a_disk_is_stranded_once_no_pool_is_left_in_its_zone() {
        let cluster = || {
            [node("a", "1", "b"), node("a", "2", "c"), zonal_disk("data", "c"), claiming("data", pod("db", "a2", 1))]
        };
        let narrowed = || gke_pool("a", &["b", "c"], 1).after("node_locations", json!(["b"])).on(cluster());
        assert_eq!(narrowed().finds(Rule::VolumeStranded), [(Severity::Error, None)]);
        assert_eq!(narrowed().and(gke_pool("spare", &["c"], 1).created()).finds(Rule::VolumeStranded), []);
    }
}
