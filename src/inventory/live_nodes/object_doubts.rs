//! Why the evidence cannot be trusted on Kubernetes objects and disks, which do not name their cluster.

use super::{Evidence, EvidenceDoubt, LiveNodes, ShownClusters, doubts};
use crate::inventory::{Inventory, Pool};
use crate::kubernetes::facts::{Facts, namespace_of};

pub struct ObjectDoubts<'a> {
    /// These hold whatever the evidence shows.
    pub always: Vec<EvidenceDoubt<'a>>,
    /// These hold too where it shows no volume for the object, as a partial or another cluster's dump would.
    pub if_nothing_is_shown: Vec<EvidenceDoubt<'a>>,
}

impl<'a> ObjectDoubts<'a> {
    pub fn of(inventory: &Inventory<'_>, all_live_nodes: &[LiveNodes<'_>], evidence: Evidence<'a>) -> ObjectDoubts<'a> {
        let can_be_found = |(pool, live_nodes): &(&Pool<'_>, &LiveNodes<'_>)| {
            pool.exists() && pool.profile.can_find_nodes() && live_nodes.count.low > 0
        };
        let mut findable = inventory.pools.iter().zip(all_live_nodes).filter(can_be_found).peekable();
        let is_other_cluster =
            findable.peek().is_some() && findable.all(|(_, live_nodes)| live_nodes.nodes().is_empty());
        let mut always = doubts::of_evidence(evidence);
        always.extend(is_other_cluster.then_some(EvidenceDoubt::OtherNodes));
        always.extend(evidence.cluster_id.is_ambiguous.then_some(EvidenceDoubt::AmbiguousCluster));
        let is_unnamed = !is_other_cluster && !is_of_plans_cluster(inventory, all_live_nodes, evidence);
        let mut if_nothing_is_shown = doubts::of_wholeness(evidence.index);
        // What is deleted is claims, so it is enough that these come from beyond the pods' one namespace.
        if has_claims_beyond_its_pods(evidence.index.facts) {
            if_nothing_is_shown.retain(|doubt| *doubt != EvidenceDoubt::OneNamespace);
        }
        if_nothing_is_shown.extend(is_unnamed.then_some(EvidenceDoubt::UnnamedCluster));
        ObjectDoubts { always, if_nothing_is_shown }
    }
}

/// Whether the plan has one cluster, and its pools' nodes or the user's word tie the evidence to it.
fn is_of_plans_cluster(inventory: &Inventory<'_>, all_live_nodes: &[LiveNodes<'_>], evidence: Evidence<'_>) -> bool {
    let shown = ShownClusters::of(&inventory.pools, all_live_nodes);
    let has_other_cluster = inventory.pools.iter().any(|pool| shown.rule_out(pool.old.cluster.as_ref()));
    let mut observed = all_live_nodes.iter().flat_map(|live_nodes| &live_nodes.observed);
    let has_own_nodes = observed.any(|observed| !observed.nodes.is_empty() && observed.count_doubts.is_empty());
    !has_other_cluster && (has_own_nodes || evidence.cluster_id.is_for_the_only_plan)
}

fn has_claims_beyond_its_pods(facts: &Facts) -> bool {
    let of_pods = facts.pods.first().map(|pod| pod.namespace.as_str());
    facts.claims.iter().any(|claim| Some(namespace_of(&claim.name)) != of_pods)
}
