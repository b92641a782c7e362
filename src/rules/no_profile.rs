//! `no-profile`: a cluster or pool changes, and poolguard has no profile for its type.

use super::repairs::{Choice, NoPatch, RepairRequest};
use super::{
    Check, Definition, Detail, Message, PoolChange, Remedy, Role, RootCauses, Rule, Severity, Supersedes, Violation,
};
use crate::inventory::Cluster;
use crate::terraform::highlight::Highlight;
use crate::terraform::plan::{Action, Change, Resource};

pub(super) const RULE: Definition = Definition {
    role: Role::Notice,
    supersedes: Supersedes::Nothing,
    checks: &[Check::Pool(check_pool), Check::Cluster(check_cluster)],
};

struct NoProfile<'a> {
    resource: &'a Resource,
    noun: &'static str,
}

fn check_pool<'a>(PoolChange { pool, .. }: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    let detail = NoProfile { resource: pool.resource, noun: "node pool" };
    (pool.profile.is_guess && pool.action != Action::Keep)
        .then(|| Violation::new(Rule::NoProfile, Severity::Note, detail))
}

fn check_cluster<'a>(cluster: &'a Cluster<'a>, _: &[&'a PoolChange<'a>]) -> Option<Violation<'a>> {
    let detail = NoProfile { resource: cluster.resource, noun: "cluster" };
    (cluster.profile.is_guess && cluster.action == Action::Update)
        .then(|| Violation::new(Rule::NoProfile, Severity::Note, detail))
}

impl Detail for NoProfile<'_> {
    fn message(&self, _: &Violation<'_>, _: &RootCauses<'_>) -> Message {
        let NoProfile { resource, noun } = *self;
        Message {
            summary: format!("poolguard has no profile for {}", resource.kind),
            highlights: vec![Highlight::resource(&format!("a {noun}, by its type's name"))],
            effect:
                "Only a replacement or a deletion is checked. What an update in place does to the nodes is not known."
                    .to_owned(),
            fix: vec![Remedy::say("Write a profile for it, and list that under profiles in .poolguard.toml.")],
            ..Message::default()
        }
    }

    fn repair<'s>(&'s self, _: RepairRequest<'s>) -> Choice<'s> {
        Err(NoPatch::NeedsDecision)
    }

    fn triggers(&self) -> Option<Vec<Change>> {
        Some(Vec::new())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::*;

    #[test]
    fn a_type_that_is_known_only_by_its_name_gets_a_note_when_it_changes() {
        let of = |kind| resource(kind, "a", json!({ "id": "1", "name": "a" }));
        assert_eq!(
            of("civo_kubernetes_node_pool").after("size", json!(2)).finds(Rule::NoProfile),
            [(Severity::Note, None)]
        );
        assert_eq!(
            of("civo_kubernetes_cluster").after("size", json!(2)).finds(Rule::NoProfile),
            [(Severity::Note, None)]
        );
        assert_eq!(of("civo_kubernetes_node_pool").finds(Rule::NoProfile), []);
        assert_eq!(cce_pool("a", 1).after("priority", json!(1)).finds(Rule::NoProfile), []);
    }
}
