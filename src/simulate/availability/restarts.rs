//! Whether the nodes that restart together are too many of one kind.

use std::collections::{HashMap, HashSet};

use crate::disruption::{Certainty, Disruption, GroupId, HostPlace, NodeAction, NodeGroup, NodeRole, PlannedHost};
use crate::kubernetes::{Index, NodeId};
use crate::util::grouping::grouped;

/// From the least grave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RestartReach {
    /// All the machines that are made alike, of which there are several.
    AllAlike,
    EveryWorker,
    ControlPlaneMajority,
}

pub(super) fn wide(disruption: &Disruption, index: Option<&Index<'_>>) -> HashMap<GroupId, RestartReach> {
    let groups = disruption.groups.iter().enumerate();
    let restarting: HashSet<GroupId> = groups.filter(|(_, group)| restarts(group)).map(|(id, _)| id).collect();
    if restarting.is_empty() {
        return HashMap::new();
    }
    let mut found = by_plan(disruption, &restarting);
    found.extend(index.into_iter().flat_map(|index| by_evidence(disruption, &restarting, index)));
    found.sort_unstable();
    found.into_iter().collect()
}

fn restarts(group: &NodeGroup) -> bool {
    group
        .steps
        .iter()
        .any(|step| matches!(step.action, NodeAction::Restart { .. }) && step.certainty != Certainty::Possible)
}

/// What it means that `taken` of a cluster's `all` workers, or of its control plane, go at once.
fn reach(is_control_plane: bool, taken: usize, all: usize) -> Option<RestartReach> {
    match is_control_plane {
        true => (2 * taken > all).then_some(RestartReach::ControlPlaneMajority),
        false => (taken == all).then_some(RestartReach::EveryWorker),
    }
}

fn by_evidence(
    disruption: &Disruption,
    restarting: &HashSet<GroupId>,
    index: &Index<'_>,
) -> Vec<(GroupId, RestartReach)> {
    let of_group = |id: &GroupId| disruption.groups[*id].nodes.iter().map(|node| (*node, *id)).collect::<Vec<_>>();
    let taken: HashMap<NodeId, GroupId> = restarting.iter().flat_map(of_group).collect();
    let by_role = grouped(index.facts.nodes.iter().enumerate().map(|(id, node)| (node.is_control_plane(), id)));
    let mut found = Vec::new();
    for (is_control_plane, nodes) in by_role {
        let groups: Vec<GroupId> = nodes.iter().filter_map(|node| taken.get(node)).copied().collect();
        found.extend(
            reach(is_control_plane, groups.len(), nodes.len())
                .into_iter()
                .flat_map(|reach| groups.iter().map(move |id| (*id, reach))),
        );
    }
    found
}

fn by_plan(disruption: &Disruption, restarting: &HashSet<GroupId>) -> Vec<(GroupId, RestartReach)> {
    let group_of = |host: &&PlannedHost| match host.place {
        HostPlace::Group(id) => Some(id).filter(|id| restarting.contains(id)),
        HostPlace::Disk(_) => None,
    };
    let machines =
        |hosts: &mut dyn Iterator<Item = &&PlannedHost>| hosts.map(|host| &host.identity).collect::<HashSet<_>>().len();
    let mut found = Vec::new();
    let mut judge = |hosts: &[&PlannedHost], judgement: &dyn Fn(usize, usize) -> Option<RestartReach>| {
        let taken = machines(&mut hosts.iter().filter(|host| group_of(host).is_some()));
        if let Some(reach) = judgement(taken, machines(&mut hosts.iter())) {
            found.extend(hosts.iter().filter_map(group_of).map(|id| (id, reach)));
        }
    };
    let alike = disruption.hosts.iter().filter_map(|host| Some(((&host.cluster, host.made_by.as_ref()?), host)));
    for hosts in grouped(alike).values() {
        judge(hosts, &|taken, all| (taken == all && all > 1).then_some(RestartReach::AllAlike));
    }
    // A pool of a managed service may be in the same cluster, and has workers too.
    let has_other_workers = disruption.groups.len() > disruption.hosts.len();
    let by_role = disruption.hosts.iter().map(|host| ((&host.cluster, host.role > NodeRole::Worker), host));
    for ((_, is_control_plane), hosts) in grouped(by_role) {
        if !hosts.iter().all(|host| host.is_observed) && (is_control_plane || !has_other_workers) {
            judge(&hosts, &|taken, all| reach(is_control_plane, taken, all));
        }
    }
    found
}
