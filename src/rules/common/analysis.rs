//! All that is known of one plan, which is what a rule looks at.

use super::root_causes::changes_at;
use crate::disruption::NodeGroup;
use crate::impact::{AccessLoss, Cause, Impact, Loss, LostDependency, NodeFate, PoolImpact, Renames};
use crate::inventory::live_nodes::{EvidenceDoubt, LiveNodes, ObjectDoubts};
use crate::inventory::{Cluster, ForcingReason, Inventory, Pool, StorageDeletion};
use crate::simulate::rehearsal::{Rehearsal, Unrehearsed};
use crate::simulate::{
    AffectedVolume, Availability, DeletedVolumes, LostQuorum, NodeContents, NodeProgress, Occupancy, Outcome,
    RestartReach, StrandedClaim,
};
use crate::terraform::plan::{Change, Path, Reason, Resource};

pub struct Analysis<'a> {
    pub pools: Vec<PoolChange<'a>>,
    pub clusters: &'a [Cluster<'a>],
    pub lost_access: &'a [AccessLoss<'a>],
    pub deletions: Vec<ObjectDeletion<'a>>,
    /// Each with the volumes on the nodes that it encrypts.
    pub lost_dependencies: Vec<(&'a LostDependency<'a>, &'a [AffectedVolume<'a>])>,
    pub lost_quorums: &'a [LostQuorum<'a>],
    pub renames: &'a Renames<'a>,
    /// None without cluster evidence, or without a pool.
    pub rehearsal: Option<&'a Result<Rehearsal<'a>, Unrehearsed>>,
}

/// One pool, and what apply does to it.
pub struct PoolChange<'a> {
    /// Among the plan's pools, and so among the disruption's groups.
    pub position: usize,
    pub pool: &'a Pool<'a>,
    pub live_nodes: &'a LiveNodes<'a>,
    /// Which edits take nodes or pods.
    pub impact: &'a PoolImpact<'a>,
    /// Which nodes go and arrive.
    pub group: &'a NodeGroup,
    /// `stateful` in the configuration file.
    pub declared_stateful: Option<bool>,
    /// What is on the nodes at risk. None without evidence, or if no node is at risk.
    pub contents: Option<&'a NodeContents<'a>>,
    pub stranded: &'a [StrandedClaim<'a>],
    /// What is left on each node, if somebody has started to empty the pool.
    pub progress: &'a [NodeProgress<'a>],
    /// Set if it restarts together with too many other nodes.
    pub wide_restart: Option<RestartReach>,
    /// That of the whole plan, if one was made.
    pub rehearsal: Option<&'a Rehearsal<'a>>,
}

/// A destroyed resource that is no pool, but may take volumes with it.
pub struct ObjectDeletion<'a> {
    pub object: &'a StorageDeletion<'a>,
    /// The node that a disk is attached to.
    pub machine: Option<&'a Pool<'a>>,
    /// The resource that makes the same thing again under another address.
    pub successor: Option<&'a Resource>,
    /// None without cluster evidence.
    pub seen: Option<&'a DeletedVolumes<'a>>,
    /// Why the evidence may not show all that goes.
    pub doubts: Vec<EvidenceDoubt<'a>>,
}

/// How it is known that a pool's nodes hold data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Data {
    Found,
    Declared,
    Signs,
}

/// Why nothing is lost with the nodes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EmptyReason {
    Empty,
    Drained,
}

impl<'a> Analysis<'a> {
    /// `simulated` is set where there is cluster evidence, and has the doubts that bear on all of it.
    pub fn new(
        inventory: &'a Inventory<'a>,
        live_nodes: &'a [LiveNodes<'a>],
        impact: &'a Impact<'a>,
        availability: &'a Availability<'a>,
        simulated: Option<(&'a Outcome<'a>, ObjectDoubts<'a>)>,
        declared_stateful: impl Fn(&Pool<'_>) -> Option<bool>,
    ) -> Analysis<'a> {
        let (outcome, doubts) = simulated.unzip();
        let rehearsal = outcome.and_then(|outcome| outcome.rehearsal.as_ref());
        let pool_change = |(position, pool): (usize, &'a Pool<'a>)| {
            let simulated = outcome.and_then(|outcome| outcome.groups[position].as_ref());
            PoolChange {
                position,
                pool,
                live_nodes: &live_nodes[position],
                impact: &impact.pools[position],
                group: &impact.disruption.groups[position],
                declared_stateful: declared_stateful(pool),
                wide_restart: availability.wide_restarts.get(&position).copied(),
                contents: simulated.map(|simulated| &simulated.contents),
                rehearsal: rehearsal.and_then(|played| played.as_ref().ok()),
                progress: simulated.map_or(&[], |simulated| &simulated.progress),
                stranded: simulated.map_or(&[], |simulated| &simulated.stranded),
            }
        };
        let deletion = |(position, object): (usize, &'a StorageDeletion<'a>)| {
            let seen = outcome.map(|outcome| &outcome.deleted[position]);
            let mut doubts =
                seen.zip(doubts.as_ref()).map(|(seen, doubts)| doubts_about(seen, doubts)).unwrap_or_default();
            let of_machine = object.machine.and_then(|machine| live_nodes[machine].observed.as_ref());
            doubts.extend(
                of_machine.filter(|_| doubts.is_empty()).into_iter().flat_map(|observed| observed.count_doubts.clone()),
            );
            ObjectDeletion {
                object,
                machine: object.machine.map(|machine| &inventory.pools[machine]),
                successor: impact.renames.successor_of_object(object),
                seen,
                doubts,
            }
        };
        let dependency = |(position, lost)| {
            let seen = outcome.map(|outcome| &outcome.deleted[inventory.storage.deletions.len() + position]);
            (lost, seen.map_or(&[][..], |seen: &DeletedVolumes<'_>| &seen.volumes))
        };
        Analysis {
            lost_dependencies: impact.lost_dependencies.iter().enumerate().map(dependency).collect(),
            pools: inventory.pools.iter().enumerate().map(pool_change).collect(),
            clusters: &inventory.clusters,
            lost_access: &impact.lost_access,
            deletions: inventory.storage.deletions.iter().enumerate().map(deletion).collect(),
            lost_quorums: &availability.lost_quorums,
            renames: &impact.renames,
            rehearsal,
        }
    }
}

fn doubts_about<'a>(seen: &DeletedVolumes<'a>, of_plan: &ObjectDoubts<'a>) -> Vec<EvidenceDoubt<'a>> {
    let mut doubts = of_plan.always.clone();
    doubts.extend((!seen.lacking_kinds.is_empty()).then(|| EvidenceDoubt::Lacks(seen.lacking_kinds.clone())));
    doubts.extend(seen.lacks_own_volume.then_some(EvidenceDoubt::OtherVolume));
    // One reason is enough to say why the evidence settles nothing.
    if doubts.is_empty() && seen.volumes.is_empty() { of_plan.if_nothing_is_shown.clone() } else { doubts }
}

impl<'a> PoolChange<'a> {
    /// Whether a setting of its cluster rebuilds its nodes, and so would rebuild those of any other pool.
    pub fn is_rebuilt_by_cluster(&self) -> bool {
        let mut edits = self.impact.losses.iter().flat_map(|loss| &loss.edit);
        edits.any(|edit| self.pool.cluster.is_some_and(|cluster| std::ptr::eq(cluster.resource, edit.resource)))
    }

    /// The pool's own changes at or under `paths`.
    pub fn changes_at<'p>(&'p self, paths: impl IntoIterator<Item = &'p Path>) -> Vec<Change> {
        changes_at(self.pool.resource, &self.pool.changes, paths.into_iter())
    }

    /// The loss of its replacement, if nothing but `reason` forces that.
    pub fn replaced_only_for(&self, reason: ForcingReason) -> Option<Vec<&'a Loss<'a>>> {
        let pool = self.pool;
        let has_other_reason = matches!(pool.resource.reason, Reason::Tainted | Reason::Requested | Reason::Triggered);
        let is_only_reason = !pool.forcing.is_empty() && pool.forcing.iter().all(|forcing| forcing.reason == reason);
        (is_only_reason && !has_other_reason).then(|| self.impact.losses_by(|cause| matches!(cause, Cause::Replaced)))
    }

    /// The most nodes that go through `losses`, as the steps have it. None if there is no bound, or if they take none.
    pub fn nodes_taken(&self, losses: &[&Loss<'_>]) -> Option<u64> {
        let has = |fate: NodeFate| losses.iter().any(|loss| loss.fate == fate);
        match () {
            _ if has(NodeFate::Reimaged) => self.group.nodes_replaced(),
            _ if has(NodeFate::Destroyed) => self.group.nodes_removed(),
            _ => None,
        }
    }

    /// What is on the nodes, where the evidence is good enough to lower a severity.
    pub fn proven(&self) -> Option<Occupancy> {
        self.contents.filter(|_| self.live_nodes.is_trusted()).map(NodeContents::occupancy)
    }

    pub fn empty_reason(&self) -> Option<EmptyReason> {
        match self.proven() {
            _ if self.live_nodes.count.is_empty() => Some(EmptyReason::Empty),
            Some(Occupancy::Drained) => Some(EmptyReason::Drained),
            _ => None,
        }
    }

    pub fn data(&self) -> Option<Data> {
        if self.contents.is_some_and(|contents| contents.occupancy() == Occupancy::Data) {
            return Some(Data::Found);
        }
        let has_unseen_volume = self.contents.is_some_and(|contents| contents.has_unseen_volume);
        match (self.proven(), self.declared_stateful) {
            _ if self.empty_reason().is_some() => None,
            (_, Some(true)) => Some(Data::Declared),
            (Some(Occupancy::Stateless | Occupancy::Uncordoned), _) | (_, Some(false)) => None,
            (Some(Occupancy::NetworkVolumes), _) if !has_unseen_volume => None,
            _ => (!self.pool.signs.is_empty()).then_some(Data::Signs),
        }
    }
}

impl<'a> ObjectDeletion<'a> {
    /// The worst off first.
    pub fn volumes(&self) -> &'a [AffectedVolume<'a>] {
        self.seen.map_or(&[], |seen| &seen.volumes)
    }

    /// Whether the evidence shows all that goes.
    pub fn is_settled(&self) -> bool {
        let holds_more = self.object.uninstall.is_some_and(|uninstall| uninstall.facts.holds_more);
        !holds_more
            && !self.object.is_etcd_member
            && self.seen.is_some_and(|seen| !seen.may_hold_more)
            && self.doubts.is_empty()
    }
}
