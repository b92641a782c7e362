//! The budgets that an operator lifts while a node is drained, and whether it can.

use std::cell::LazyCell;

use super::pod_set::{BudgetId, PodSet};
use super::{Lift, LiftProspect};
use crate::kubernetes::NodeId;
use crate::kubernetes::facts::{DisruptionBudget, Pod, Requirement};
use crate::profiles::scheduling::{LiftCondition, LiftedBudget, SCHEDULING};
use crate::simulate::ClusterModel;
use crate::util::grouping::grouped;

/// One entry for each budget of the pod set. None where no operator looks after it.
pub(super) fn lifts(pod_set: &PodSet<'_>, model: &ClusterModel<'_>) -> Vec<Option<Lift>> {
    let running = pod_set.pods.iter().filter_map(|pod| Some((pod.node?, &pod_set.classes[pod.class])));
    // Most clusters have no operator's budget, and need neither index.
    let nodes_by_budget = LazyCell::new(|| {
        grouped(running.flat_map(|(node, class)| class.budgets.iter().map(move |budget| (*budget, node))))
    });
    let ready = model.index.facts.pods.iter().filter(|pod| pod.is_ready && !pod.is_deleting);
    let by_namespace = LazyCell::new(|| grouped(ready.map(|pod| (pod.namespace.as_str(), pod))));
    let lift = |(id, budget): (BudgetId, &&DisruptionBudget)| {
        let operator = SCHEDULING.lifted_budgets.iter().find(|known| is_made_by(budget, known))?;
        let prospect = match &operator.needs {
            LiftCondition::Standby(role) => {
                let mut neighbours = by_namespace.get(budget.namespace.as_str()).into_iter().flatten();
                if neighbours.any(|pod| is_standby(pod, budget, operator, role)) {
                    LiftProspect::Can
                } else {
                    LiftProspect::Cannot
                }
            }
            LiftCondition::StorageSystem(system) => {
                of_storage(system, nodes_by_budget.get(&id).map_or(&[], Vec::as_slice), model)
            }
        };
        Some(Lift { operator, prospect })
    };
    pod_set.budgets.iter().enumerate().map(lift).collect()
}

fn is_made_by(budget: &DisruptionBudget, known: &LiftedBudget) -> bool {
    let selected = |key: &String| budget.selector.iter().find(|need| need.key == *key && need.operator == "In");
    selected(&known.key).is_some_and(|need| need.values.contains(&known.value))
        && known.beside.iter().all(|key| selected(key).is_some())
}

fn is_standby(pod: &Pod, budget: &DisruptionBudget, operator: &LiftedBudget, role: &str) -> bool {
    let Some(labels) = pod.scheduling.as_ref().map(|spec| &spec.labels) else { return false };
    let is_of_same_cluster = |need: &Requirement| need.key == operator.key || need.is_met_by(labels);
    labels.get(&operator.key).is_some_and(|own| own == role) && budget.selector.iter().all(is_of_same_cluster)
}

fn of_storage(system: &str, nodes: &[NodeId], model: &ClusterModel<'_>) -> LiftProspect {
    match () {
        _ if nodes.iter().any(|node| model.placement.refuses_drain(system, *node)) => LiftProspect::Cannot,
        _ if model.placement.is_in_doubt(system) => LiftProspect::Unknown,
        _ => LiftProspect::Can,
    }
}
