//! Whether the members of etcd that are Ready, and are left alone, are a majority.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::members::ShownMembers;
use crate::disruption::{Certainty, Disruption, GroupScope, HostPlace, NodeAction, NodeGroup, NodeRole, PlannedHost};
use crate::kubernetes::{Index, NodeId};

pub struct LostQuorum<'f> {
    pub source: MemberSource,
    pub members: u64,
    pub destroyed: u64,
    pub restarted: u64,
    /// Those that are not Ready now, and that nothing touches.
    pub down: Vec<&'f str>,
    /// Where the members that go are, in the disruption's order.
    pub going: Vec<HostPlace>,
    /// Whether each step that takes a member is certain to.
    pub is_certain: bool,
}

/// How it is known what the members are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MemberSource {
    Evidence,
    Plan,
    /// Nothing shows etcd, so the control plane is taken to run it.
    ControlPlane,
    /// There is no etcd, and the only server may hold the only database.
    LoneServer,
}

/// From the least grave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    /// Or cut off. Either way it keeps its disk.
    Restarted,
    /// It is taken out of etcd first, so the majority is counted without it.
    Leaves,
    Destroyed,
}

/// What happens to some members of one group.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct MemberLoss {
    fate: Fate,
    members: u64,
    is_certain: bool,
    place: HostPlace,
}

/// One machine, or the machines of one group that cannot be told apart.
#[derive(Default)]
struct Members<'f> {
    count: u64,
    down: Option<&'f str>,
    loss: Option<MemberLoss>,
}

impl LostQuorum<'_> {
    pub fn majority(&self) -> u64 {
        self.members / 2 + 1
    }

    /// Otherwise writes resume once the members are back.
    pub fn is_for_good(&self) -> bool {
        self.members - self.destroyed < self.majority()
    }
}

/// One for each cluster that loses it.
pub(super) fn lost<'f>(disruption: &Disruption, index: Option<&Index<'f>>) -> Vec<LostQuorum<'f>> {
    let is_harmful = disruption.groups.iter().any(|group| group.harmful_steps().next().is_some());
    let shown = index.filter(|_| is_harmful).map(ShownMembers::of);
    let mut by_cluster: BTreeMap<&str, Vec<&PlannedHost>> = BTreeMap::new();
    disruption.hosts.iter().for_each(|host| by_cluster.entry(&host.cluster).or_default().push(host));
    let of_evidence = index.zip(shown.as_ref()).and_then(|(index, shown)| by_evidence(disruption, index, shown));
    let unseen = by_cluster.into_values().filter(|hosts| !is_settled(hosts, shown.as_ref()));
    let mut all = Vec::from_iter(of_evidence);
    let reported: HashSet<HostPlace> = all.iter().flat_map(|lost| lost.going.clone()).collect();
    let of_plan = unseen.filter_map(|hosts| by_plan(disruption, &hosts, index));
    all.extend(of_plan.filter(|lost| lost.going.iter().all(|place| !reported.contains(place))));
    all
}

/// Whether the evidence shows what each of a cluster's hosts is to etcd, so that the plan's signs add nothing.
fn is_settled(hosts: &[&PlannedHost], shown: Option<&ShownMembers>) -> bool {
    let mut members = hosts.iter().filter(|host| host.role >= NodeRole::ControlPlane);
    matches!(shown, Some(ShownMembers::Marked(_) | ShownMembers::WithoutEtcd { .. }))
        && members.all(|host| host.is_observed)
}

pub(in crate::simulate) fn by_evidence<'f>(
    disruption: &Disruption,
    index: &Index<'f>,
    shown: &ShownMembers,
) -> Option<LostQuorum<'f>> {
    let has_own_etcd = disruption.hosts.iter().any(|host| host.role == NodeRole::Etcd);
    let uses_other_store = disruption.hosts.iter().any(|host| host.role == NodeRole::ControlPlaneWithoutEtcd);
    let (nodes, source) = match shown {
        ShownMembers::Marked(nodes) => (nodes, MemberSource::Evidence),
        _ if uses_other_store => return None,
        ShownMembers::WithoutEtcd { servers } if servers.len() == 1 => (servers, MemberSource::LoneServer),
        ShownMembers::Unmarked { control_plane } if !has_own_etcd => (control_plane, MemberSource::ControlPlane),
        ShownMembers::WithoutEtcd { .. } | ShownMembers::Unmarked { .. } => return None,
    };
    let mut members: HashMap<NodeId, Members<'f>> =
        nodes.iter().map(|node| (*node, Members { count: 1, down: down(*node, index), loss: None })).collect();
    for (id, group) in disruption.groups.iter().enumerate() {
        let Some(loss) = loss_in(group, HostPlace::Group(id)) else { continue };
        // Where the service chooses, it may choose those that are Ready.
        let mut own: Vec<NodeId> =
            group.nodes_at_risk().into_iter().filter(|node| members.contains_key(node)).collect();
        own.sort_by_key(|node| index.node(*node).is_down());
        for node in own.into_iter().take(loss.members.try_into().unwrap_or(usize::MAX)) {
            members.entry(node).and_modify(|member| member.loss = member.loss.max(Some(loss)));
        }
    }
    count(members.into_values(), source)
}

fn by_plan<'f>(disruption: &Disruption, hosts: &[&PlannedHost], index: Option<&Index<'f>>) -> Option<LostQuorum<'f>> {
    let role = hosts.iter().map(|host| host.role).max().filter(|role| *role >= NodeRole::ControlPlane)?;
    let mut members: HashMap<&str, Members<'f>> = HashMap::new();
    for host in hosts.iter().filter(|host| host.role == role) {
        let member = members.entry(&host.identity).or_default();
        member.count = host.count;
        let own = match host.place {
            HostPlace::Group(id) => {
                let group = &disruption.groups[id];
                if let ([node], Some(index)) = (group.nodes.as_slice(), index) {
                    member.down = down(*node, index);
                }
                loss_in(group, host.place)
            }
            HostPlace::Disk(deleted) => {
                deleted.map(|_| MemberLoss { fate: Fate::Destroyed, members: 1, is_certain: true, place: host.place })
            }
        };
        member.loss = member.loss.max(own);
    }
    count(members.into_values(), if role == NodeRole::Etcd { MemberSource::Plan } else { MemberSource::ControlPlane })
}

fn down<'f>(node: NodeId, index: &Index<'f>) -> Option<&'f str> {
    Some(index.node(node)).filter(|node| node.is_down()).map(|node| node.name.as_str())
}

/// The gravest that a group's steps do to its members. A roll that waits for each node takes no two at once.
fn loss_in(group: &NodeGroup, place: HostPlace) -> Option<MemberLoss> {
    let steps = group.steps.iter().filter(|step| step.certainty != Certainty::Possible);
    let losses = steps.filter_map(|step| {
        let (fate, members) = match &step.action {
            NodeAction::Remove { .. } if group.leaves_etcd_first => (Fate::Leaves, group.nodes_removed()),
            NodeAction::Remove { .. } => (Fate::Destroyed, group.nodes_removed()),
            NodeAction::Replace { eviction, .. } if !eviction.waits() && !group.leaves_etcd_first => {
                (Fate::Destroyed, step.size)
            }
            NodeAction::Restart { .. } | NodeAction::Disconnect { .. } => (Fate::Restarted, step.size),
            _ => return None,
        };
        Some(MemberLoss {
            fate,
            members: members.unwrap_or(u64::MAX),
            is_certain: step.certainty == Certainty::Certain,
            place,
        })
    });
    losses.filter(|loss| loss.members > 0 && group.scope != GroupScope::ClusterDestroyed).max()
}

fn count<'f>(members: impl Iterator<Item = Members<'f>>, source: MemberSource) -> Option<LostQuorum<'f>> {
    let members: Vec<Members<'f>> = members.collect();
    let sum = |of: &dyn Fn(&Members<'f>) -> u64| members.iter().map(of).fold(0, u64::saturating_add);
    let with = |fate: Fate| {
        sum(&|one| one.loss.filter(|loss| loss.fate == fate).map_or(0, |loss| loss.members.min(one.count)))
    };
    let (all, leaving) = (sum(&|one| one.count), with(Fate::Leaves));
    let losses = || members.iter().filter_map(|one| one.loss);
    let mut lost = LostQuorum {
        source,
        // The last member has nobody to hand the data to.
        members: if leaving == all { all } else { all - leaving },
        destroyed: if leaving == all { all } else { with(Fate::Destroyed) },
        restarted: with(Fate::Restarted),
        down: members.iter().filter(|one| one.loss.is_none()).filter_map(|one| one.down).collect(),
        going: losses().map(|loss| loss.place).collect(),
        is_certain: losses().all(|loss| loss.is_certain),
    };
    lost.down.sort_unstable();
    lost.going.sort_unstable();
    lost.going.dedup();
    let left = lost.members.saturating_sub(lost.destroyed + lost.restarted + lost.down.len() as u64);
    (all > 0 && !lost.going.is_empty() && left < lost.majority()).then_some(lost)
}
