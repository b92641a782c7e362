//! `pods-unschedulable`: after apply, a workload has a pod with nowhere to run, which it did not have before.

use std::collections::BTreeSet;

use super::messages::contents::workload;
use super::messages::phrases::title;
use super::messages::{pending, rehearsal};
use super::repairs::{Choice, RepairRequest};
use super::{
    AtRisk, Check, Definition, Detail, Message, PoolChange, Remedy, Role, RootCauses, Rule, Severity, Supersedes,
    Violation, repairs,
};
use crate::simulate::rehearsal::{Likelihood, UnschedulableWorkload};
use crate::terraform::highlight::Highlight;
use crate::util::text::{counted, listed};

pub(super) const RULE: Definition =
    Definition { role: Role::Consequence, supersedes: Supersedes::Nothing, checks: &[Check::Pool(check)] };

/// The report's table has the rest.
const MOST_EXPLAINED: usize = 10;

struct PodsUnschedulable<'a> {
    pool_change: &'a PoolChange<'a>,
    stranded: Vec<&'a UnschedulableWorkload<'a>>,
}

/// Chance may decide whose pod is left over, and it is still an error if someone's always is.
fn check<'a>(pool_change: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    let rehearsal = pool_change.rehearsal?;
    let stranded: Vec<&UnschedulableWorkload<'_>> =
        rehearsal.stranded.iter().filter(|one| one.group == pool_change.position).collect();
    let severity = Severity::error_if(rehearsal.always_strands(|_| true) && stranded.iter().any(|one| one.is_final()));
    (!stranded.is_empty())
        .then(|| Violation::new(Rule::PodsUnschedulable, severity, PodsUnschedulable { pool_change, stranded }))
}

impl Detail for PodsUnschedulable<'_> {
    fn message(&self, _: &Violation<'_>, causes: &RootCauses<'_>) -> Message {
        let PodsUnschedulable { pool_change, ref stranded } = *self;
        let likelihood = stranded.iter().map(|one| one.likelihood).min().unwrap_or(Likelihood::May);
        let pods = counted(stranded.iter().map(|one| one.pods_in_worst_trial).sum::<u64>(), "pod");
        let whose = match stranded.as_slice() {
            [one] => workload(&one.workload),
            _ => counted(stranded.len(), "workload"),
        };
        let explained = &stranded[..stranded.len().min(MOST_EXPLAINED)];
        let reasons = explained.iter().map(|one| {
            format!(
                "{}: {} {} stay Pending. Each {}.",
                workload(&one.workload),
                counted(one.pods, "pod"),
                rehearsal::will(one.likelihood),
                pending::reason(&one.reason)
            )
        });
        let autoscalers: BTreeSet<_> = stranded.iter().filter_map(|one| one.autoscaler).collect();
        let unknowns: BTreeSet<_> = stranded.iter().flat_map(|one| &one.unknowns).collect();
        let depends =
            match listed(unknowns.into_iter().map(|one| rehearsal::unknown(*one, causes.context.pool_changes))) {
                _ if likelihood == Likelihood::Will => None,
                unknowns if unknowns.is_empty() => {
                    Some("Which pods are left over depends on the scheduler's order, or on which nodes go.".to_owned())
                }
                unknowns => Some(format!("This depends on {unknowns}.")),
            };
        let mut fix: Vec<String> = pending::more_nodes(stranded)
            .into_iter()
            .chain(explained.iter().filter_map(|one| pending::remedy(one)))
            .collect();
        fix.dedup();
        Message {
            summary: format!(
                "after the change of {}, {pods} of {whose} {} have nowhere to run",
                title(pool_change.pool),
                rehearsal::will(likelihood)
            ),
            highlights: vec![Highlight::resource("displaces these pods")],
            effect: "Apply does not wait for pods. They stay Pending until a node has room for them.".to_owned(),
            reason: reasons.clone().next(),
            evidence: reasons
                .chain(depends)
                .chain(autoscalers.into_iter().map(|one| rehearsal::autoscaler(one, causes.context.pool_changes)))
                .collect(),
            fix: fix.into_iter().map(Remedy::say).collect(),
            at_risk: Some("pods that stay Pending"),
            ..Message::default()
        }
    }

    fn repair<'s>(&'s self, request: RepairRequest<'s>) -> Choice<'s> {
        repairs::of_pool(self.pool_change, request)
    }

    fn at_risk(&self) -> Option<AtRisk> {
        Some(AtRisk {
            workloads: self.stranded.iter().map(|one| workload(&one.workload)).collect(),
            ..AtRisk::default()
        })
    }

    /// Not how many pods, which moves with the load.
    fn affected(&self) -> Vec<String> {
        self.stranded.iter().map(|one| one.workload.id()).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::*;

    #[test]
    fn on_eks_it_takes_an_autoscaler_that_runs_and_keeps_running() {
        let sizes = |count| json!([{ "desired_size": count, "min_size": 0, "max_size": 5 }]);
        let mut web = pod("web", "a1", 3);
        web["spec"]["nodeSelector"] = json!({ "eks.amazonaws.com/nodegroup": "a" });
        let emptied = || {
            eks_pool("a", 1)
                .before("scaling_config", sizes(1))
                .after("scaling_config", sizes(0))
                .on([node("a", "1", "b"), web.clone()])
        };
        let severity = |plan: TestPlan| plan.finds(Rule::PodsUnschedulable)[0].0;
        assert_eq!(severity(emptied()), Severity::Error);
        assert_eq!(
            severity(emptied().on([node("c", "1", "b"), pod("cluster-autoscaler", "c1", 1)])),
            Severity::Warning
        );
        assert_eq!(severity(emptied().on([pod("cluster-autoscaler", "a1", 1)])), Severity::Error);
    }

    #[test]
    fn an_autoscaler_that_could_help_makes_it_a_warning() {
        let cluster = |cpu| [node("a", "1", "b"), node("a", "2", "b"), pod("web", "a1", cpu), pod("web", "a2", cpu)];
        let halved = || gke_pool("a", &["b"], 2).after("node_count", json!(1));
        assert_eq!(halved().on(cluster(2)).finds(Rule::PodsUnschedulable), []);
        assert_eq!(halved().on(cluster(3)).finds(Rule::PodsUnschedulable), [(Severity::Error, None)]);
        assert_eq!(
            halved()
                .both("autoscaling", json!([{ "min_node_count": 1, "max_node_count": 5 }]))
                .on(cluster(3))
                .finds(Rule::PodsUnschedulable),
            [(Severity::Warning, None)]
        );
    }
}
