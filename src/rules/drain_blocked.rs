//! `drain-blocked`: a drain meets a disruption budget that will never allow it.

use super::messages::phrases::title;
use super::messages::{budgets, contents, rehearsal, room};
use super::repairs::{Choice, RepairRequest};
use super::{
    AtRisk, Check, Definition, Detail, Message, PoolChange, Remedy, Role, RootCauses, Rule, Severity, Supersedes,
    Violation, repairs,
};
use crate::impact::Manner;
use crate::simulate::rehearsal::{BlockedDrain, Likelihood, Unknown};
use crate::terraform::highlight::Highlight;
use crate::util::text::listed;

pub(super) const RULE: Definition =
    Definition { role: Role::Consequence, supersedes: Supersedes::Nothing, checks: &[Check::Pool(check)] };

const MOST_EXPLAINED: usize = 10;

struct DrainBlocked<'a> {
    pool_change: &'a PoolChange<'a>,
    blocked: Vec<&'a BlockedDrain<'a>>,
}

fn check<'a>(pool_change: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    let rehearsal = pool_change.rehearsal?;
    let blocked: Vec<&BlockedDrain<'_>> =
        rehearsal.blocked.iter().filter(|drain| drain.group == pool_change.position).collect();
    let may_not_drain = rehearsal.unknowns.contains(&Unknown::WhetherItRolls(pool_change.position));
    let severity = Severity::error_if(
        rehearsal.always_blocks(|_| true) && !may_not_drain && blocked.iter().any(|drain| drain.is_final()),
    );
    (!blocked.is_empty()).then(|| Violation::new(Rule::DrainBlocked, severity, DrainBlocked { pool_change, blocked }))
}

impl Detail for DrainBlocked<'_> {
    fn message(&self, _: &Violation<'_>, causes: &RootCauses<'_>) -> Message {
        let DrainBlocked { pool_change, ref blocked } = *self;
        let likelihood = blocked.iter().map(|one| one.likelihood).min().unwrap_or(Likelihood::May);
        let is_forced = pool_change.impact.losses.iter().any(|loss| matches!(loss.manner, Manner::Forced(Some(_))));
        let effect = match &pool_change.pool.profile.pace.when_blocked {
            _ if is_forced => "The update is forced, so the node goes anyway, with the pods that the budget protects.",
            Some(effect) => effect,
            None => {
                "The drain waits. Whether this service then fails the update or takes the node anyway is not known."
            }
        };
        let explained = &blocked[..blocked.len().min(MOST_EXPLAINED)];
        let lines = |one: &&BlockedDrain<'_>| {
            [
                Some(budgets::reason(one)),
                one.lift.map(budgets::of_operator),
                one.autoscaler.map(|can| rehearsal::autoscaler(can, causes.context.pool_changes)),
            ]
            .into_iter()
            .flatten()
        };
        let obstacle = pool_change.contents.and_then(|contents| room::obstacle(&contents.unplaced));
        let mut fix: Vec<String> = explained.iter().map(|one| budgets::remedy(one, obstacle)).collect();
        fix.dedup();
        Message {
            summary: format!(
                "{} {} block the drain of {}",
                listed(blocked.iter().map(|one| rehearsal::budget_name(one.budget))),
                rehearsal::will(likelihood),
                title(pool_change.pool)
            ),
            highlights: vec![Highlight::resource("drains its nodes")],
            effect: effect.to_owned(),
            evidence: explained.iter().flat_map(lines).collect(),
            reason: explained.first().map(|one| budgets::reason(one)),
            fix: fix.into_iter().map(Remedy::say).collect(),
            at_risk: Some("a drain that does not finish"),
            ..Message::default()
        }
    }

    fn repair<'s>(&'s self, request: RepairRequest<'s>) -> Choice<'s> {
        repairs::of_pool(self.pool_change, request)
    }

    fn at_risk(&self) -> Option<AtRisk> {
        Some(AtRisk {
            budgets: self.blocked.iter().map(|drain| contents::budget(drain.budget)).collect(),
            ..AtRisk::default()
        })
    }

    fn affected(&self) -> Vec<String> {
        self.blocked.iter().map(|drain| rehearsal::budget_name(drain.budget)).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::testing::*;

    fn labelled(mut object: Value, path: &str, labels: Value) -> Value {
        *object.pointer_mut(path).unwrap() = labels;
        object
    }

    fn rolled_under(labels: Value) -> TestPlan {
        let held = labelled(pod("db", "a1", 1), "/metadata/labels", labels.clone());
        let budget = labelled(budget("db", 1), "/spec/selector/matchLabels", labels);
        eks_pool("a", 1).after("version", json!("1.33")).on([node("a", "1", "b"), node("c", "1", "b"), held, budget])
    }

    #[test]
    fn an_operator_lifts_its_budget_only_for_a_ready_standby_of_the_same_cluster() {
        let rolled = || rolled_under(json!({ "cluster-name": "db", "spilo-role": "master" }));
        let standby = |cluster| {
            labelled(
                pod("db", "c1", 1),
                "/metadata/labels",
                json!({ "cluster-name": cluster, "spilo-role": "replica" }),
            )
        };
        let unready = labelled(standby("db"), "/status/conditions", json!([]));
        assert_eq!(rolled().on([standby("db")]).finds(Rule::DrainBlocked), []);
        assert_eq!(rolled().on([standby("other"), unready]).finds(Rule::DrainBlocked), [(Severity::Error, None)]);
    }

    #[test]
    fn longhorn_lifts_its_budget_unless_the_node_has_a_last_replica() {
        let rolled = || rolled_under(json!({ "longhorn.io/component": "instance-manager" }));
        let volume = json!({ "kind": "PersistentVolume", "metadata": { "name": "data" }, "spec": { "csi": { "driver": "driver.longhorn.io" } } });
        let replica = |node: &str| {
            let spec = json!({ "volumeName": "data", "nodeID": node, "active": true, "healthyAt": "then" });
            json!({ "apiVersion": "longhorn.io/v1beta2", "kind": "Replica", "metadata": { "name": node }, "spec": spec })
        };
        assert_eq!(rolled().on([replica("a1"), replica("c1")]).finds(Rule::DrainBlocked), []);
        assert_eq!(rolled().on([replica("a1")]).finds(Rule::DrainBlocked), [(Severity::Error, None)]);
        assert_eq!(rolled().on([volume]).finds(Rule::DrainBlocked), [(Severity::Warning, None)]);
    }

    #[test]
    fn a_budget_blocks_only_if_it_has_no_pod_to_spare() {
        let rolled = || {
            eks_pool("a", 1).after("version", json!("1.33")).on([
                node("a", "1", "b"),
                pod("web", "a1", 1),
                budget("web", 1),
            ])
        };
        assert_eq!(rolled().finds(Rule::DrainBlocked), [(Severity::Error, None)]);
        assert_eq!(rolled().on([pod("web", "a1", 1)]).finds(Rule::DrainBlocked), []);
    }
}
