//! The words that the rules of the rehearsal share with its summary.

use super::phrases::title;
use crate::kubernetes::facts::DisruptionBudget;
use crate::rules::PoolChange;
use crate::simulate::rehearsal::{Autoscaler, Likelihood, Unknown};

pub fn budget_name(budget: &DisruptionBudget) -> String {
    format!("{}/{}", budget.namespace, budget.name)
}

pub fn will(likelihood: Likelihood) -> &'static str {
    if likelihood == Likelihood::Will { "will" } else { "may" }
}

pub fn unknown(unknown: Unknown, pool_changes: &[PoolChange<'_>]) -> String {
    let pool = |position: usize| title(pool_changes[position].pool);
    match unknown {
        Unknown::MachineSize(of) => {
            format!("the size of the new nodes of {}, whose machine type no node has yet", pool(of))
        }
        Unknown::NodeCount(of) => format!("how many nodes {} has after apply", pool(of)),
        Unknown::Zones(of) => format!("the zones of the new nodes of {}", pool(of)),
        Unknown::LabelsOrTaints(of) => format!("the labels and taints that {} has after apply", pool(of)),
        Unknown::WhetherItRolls(of) => format!("which nodes of {} are really rebuilt", pool(of)),
        Unknown::Nodes(of) => format!("what runs on {}, whose nodes the evidence does not show", pool(of)),
        Unknown::OtherScheduler => "a scheduler other than the default".to_owned(),
        Unknown::ResourceClaim => "a pod's resource claim".to_owned(),
        Unknown::NamespaceLabels => "the labels of namespaces, which an affinity selects".to_owned(),
    }
}

pub fn autoscaler(autoscaler: Autoscaler<'_>, pool_changes: &[PoolChange<'_>]) -> String {
    match autoscaler {
        Autoscaler::Group(position) => {
            format!(
                "An autoscaler could make room in {}, which is under its maximum.",
                title(pool_changes[position].pool)
            )
        }
        Autoscaler::Provisioner { name, pool } => {
            format!("{name} could make room, if its pool {pool} allows such a node.")
        }
    }
}
