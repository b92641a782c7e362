//! `cluster-destroy`: a cluster is replaced or deleted.

use super::messages::phrases::title;
use super::messages::procedure::advice;
use super::messages::{phrases, pool_loss, procedure, rename};
use super::repairs::{Choice, RepairRequest};
use super::{
    Check, Definition, Detail, Message, PoolChange, Remedy, Role, RootCauses, Rule, Severity, Supersedes, Violation,
    repairs,
};
use crate::inventory::Cluster;
use crate::terraform::highlight::Highlight;
use crate::terraform::plan::Action;
use crate::util::text::{listed, quoted};

pub(super) const RULE: Definition =
    Definition { role: Role::Cause, supersedes: Supersedes::Nothing, checks: &[Check::Cluster(check)] };

struct ClusterDestroy<'a> {
    cluster: &'a Cluster<'a>,
    /// The pools that go with it.
    members: Vec<&'a PoolChange<'a>>,
}

fn check<'a>(cluster: &'a Cluster<'a>, members: &[&'a PoolChange<'a>]) -> Option<Violation<'a>> {
    let removed = members.iter().map(|member| member.group.nodes_removed());
    cluster.action.destroys().then(|| Violation {
        losses: members.iter().flat_map(|member| &member.impact.losses).collect(),
        nodes_removed_max: removed.reduce(|a, b| Some(a?.saturating_add(b?))).flatten(),
        ..Violation::new(Rule::ClusterDestroy, Severity::Error, ClusterDestroy { cluster, members: members.to_vec() })
    })
}

impl Detail for ClusterDestroy<'_> {
    fn message(&self, _: &Violation<'_>, causes: &RootCauses<'_>) -> Message {
        let ClusterDestroy { cluster, ref members } = *self;
        let resource = cluster.resource;
        let name =
            cluster.name().public_text().map_or("this cluster".to_owned(), |name| format!("cluster {}", quoted(&name)));
        let is_deleted = cluster.action == Action::Delete;
        let why = pool_loss::why(resource, &cluster.forcing, causes);
        let highlights = cluster.forcing.iter().take(Highlight::MOST).flat_map(|forcing| {
            Highlight::all_at(&forcing.path, resource.before.at(&forcing.path), &cluster.changes, "forces replacement")
        });
        let pools =
            listed(members.iter().map(|member| format!("{} ({})", title(member.pool), member.pool.resource.address)));
        let includes = if pools.is_empty() { String::new() } else { format!(" That includes {pools}.") };
        let leave = "To leave this cluster, build the new one under another address, move the workloads and their data, and delete this one last.";
        let fix = match causes.context.renames.successor_of_cluster(cluster) {
            Some(successor) => rename::steps(resource, successor.resource, &cluster.profile.forced_by, causes),
            None if causes.is_only_deferred() => causes.undo(),
            None => {
                let own = advice(&cluster.profile.advice).filter(|_| !is_deleted);
                procedure::undo(resource, causes).into_iter().chain(own).chain([Remedy::say(leave)]).collect()
            }
        };
        Message {
            summary: format!("{name} is {}: {why}", if is_deleted { "deleted" } else { "replaced" }),
            highlights: pool_loss::or_whole_resource(highlights.collect(), &why),
            effect: format!("Apply destroys the cluster with every node and every Kubernetes object in it.{includes}"),

            evidence: cluster.delete_remarks.iter().map(phrases::remark).collect(),
            fix,
            at_risk: Some("the whole cluster"),
            ..Message::default()
        }
    }

    fn repair<'s>(&'s self, request: RepairRequest<'s>) -> Choice<'s> {
        repairs::of_cluster(self.cluster, request.context)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::*;

    #[test]
    fn a_cluster_takes_the_nodes_of_all_its_pools() {
        let cluster = || resource("opentelekomcloud_cce_cluster_v3", "main", json!({ "id": "shop", "name": "shop" }));
        assert_eq!(
            cluster().deleted().and(cce_pool("a", 2)).and(cce_pool("b", 3)).finds(Rule::ClusterDestroy),
            [(Severity::Error, Some(5))]
        );
        assert_eq!(cluster().after("description", json!("new")).and(cce_pool("a", 2)).finds(Rule::ClusterDestroy), []);
    }
}
