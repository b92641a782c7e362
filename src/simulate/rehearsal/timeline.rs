//! The whole plan's impact, as steps in the cloud's order.

use std::collections::BTreeSet;

use super::machines::{MachineId, NodeBuilder, SimulatedNode};
use super::{Autoscaler, Unknown};
pub(super) use crate::impact::Draw;
use crate::impact::{ArrivalOrder, Cause, Certainty, Extent, Loss, Manner, NodeFate};
use crate::kubernetes::{Index, NodeId};
use crate::profiles::Truth;
use crate::profiles::profile::RollReach;
use crate::profiles::scheduling::SCHEDULING;
use crate::simulate::Stake;

/// More new nodes than Kubernetes supports change no answer.
const MOST_NEW_NODES: u64 = 5000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Drain {
    /// The operation fails at a budget that does not give way.
    Honours,
    Overrides,
}

pub(super) enum TimelineAction {
    Add(Vec<MachineId>),
    /// Each running node becomes that machine, and keeps the pods that tolerate it.
    Relabel(Vec<(NodeId, MachineId)>),
    Remove {
        draws: Vec<Draw>,
        drain: Option<Drain>,
    },
    /// Each node gives way to that machine, in turn.
    Roll {
        pairs: Vec<(NodeId, MachineId)>,
        surges: bool,
        drain: Drain,
    },
    /// All nodes give way at once, with no drain.
    Swap(Vec<(NodeId, MachineId)>),
}

/// The acts of one phase happen together, before the scheduler has its turn.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Phase {
    Creation,
    Edit,
    Removal,
    Recreation,
    Roll,
}

pub(super) struct TimelineStep {
    pub phase: Phase,
    pub pool: usize,
    pub act: TimelineAction,
}

#[derive(Default)]
pub(super) struct Timeline<'a> {
    /// Today's nodes, then all that may arrive.
    pub machines: Vec<SimulatedNode>,
    pub steps: Vec<TimelineStep>,
    pub unknowns: BTreeSet<Unknown>,
    /// Each with a node such as it would add, if that is known.
    pub autoscalers: Vec<(Autoscaler<'a>, Option<MachineId>)>,
}

impl<'a> Timeline<'a> {
    pub fn of(stakes: &[Stake<'a>], index: &'a Index<'a>) -> Timeline<'a> {
        let machines = index.facts.nodes.iter().enumerate().map(|(id, node)| SimulatedNode::of(id, node)).collect();
        let mut timeline = Timeline { machines, ..Timeline::default() };
        let seen: Vec<_> = stakes
            .iter()
            .filter(|stake| !stake.live_nodes.nodes().is_empty())
            .filter_map(|stake| stake.pool.old.cluster.as_ref())
            .collect();
        for (position, stake) in stakes.iter().enumerate() {
            let cluster = stake.pool.new.cluster.as_ref().or(stake.pool.old.cluster.as_ref());
            let is_elsewhere =
                !seen.is_empty() && cluster.is_some_and(|own| !seen.iter().any(|other| other.is_same(own)));
            let ends_otherwise = !stake.impact.refusals.is_empty()
                || !stake.impact.losses_by(|cause| matches!(cause, Cause::WithCluster)).is_empty();
            if !is_elsewhere && !ends_otherwise {
                Writer { timeline: &mut timeline, position, stake, index }.write();
            }
        }
        timeline.steps.sort_by_key(|step| step.phase);
        timeline.add_provisioners(stakes, index);
        timeline
    }

    pub fn drains(&self) -> bool {
        self.steps
            .iter()
            .any(|step| matches!(step.act, TimelineAction::Roll { .. } | TimelineAction::Remove { drain: Some(_), .. }))
    }

    /// Those whose pools the plan leaves alone.
    fn add_provisioners(&mut self, stakes: &[Stake<'a>], index: &'a Index<'a>) {
        let planned: BTreeSet<NodeId> =
            stakes.iter().flat_map(|stake| stake.live_nodes.nodes()).map(|(node, _)| *node).collect();
        for provisioner in &SCHEDULING.provisioners {
            let nodes = index.nodes_labelled(&provisioner.label, None).iter().filter(|node| !planned.contains(node));
            let pools: BTreeSet<&str> =
                nodes.filter_map(|node| Some(index.node(*node).labels.get(&provisioner.label)?.as_str())).collect();
            self.autoscalers.extend(
                pools.into_iter().map(|pool| (Autoscaler::Provisioner { name: &provisioner.name, pool }, None)),
            );
        }
    }
}

/// Writes one pool's steps.
struct Writer<'s, 'a> {
    timeline: &'s mut Timeline<'a>,
    position: usize,
    stake: &'s Stake<'a>,
    index: &'a Index<'a>,
}

impl<'a> Writer<'_, 'a> {
    fn nodes(&self) -> Vec<NodeId> {
        self.stake.live_nodes.nodes().iter().map(|(node, _)| *node).collect()
    }

    fn push(&mut self, phase: Phase, act: TimelineAction) {
        self.timeline.steps.push(TimelineStep { phase, pool: self.position, act });
    }

    fn make(&mut self, make: impl FnOnce(&mut NodeBuilder<'_, 'a>) -> SimulatedNode) -> MachineId {
        let mut builder = NodeBuilder {
            position: self.position,
            pool: self.stake.pool,
            index: self.index,
            unknowns: &mut self.timeline.unknowns,
        };
        let machine = make(&mut builder);
        self.timeline.machines.push(machine);
        self.timeline.machines.len() - 1
    }

    fn new_node(&mut self, model: Option<NodeId>) -> MachineId {
        let number = self.timeline.machines.len();
        self.make(|builder| builder.new_node(model, number))
    }

    fn new_nodes(&mut self, count: u64) -> TimelineAction {
        let mut models = self.nodes().into_iter().cycle();
        TimelineAction::Add((0..count.min(MOST_NEW_NODES)).map(|_| self.new_node(models.next())).collect())
    }

    fn write(&mut self) {
        let Stake { pool, impact, live_nodes, .. } = *self.stake;
        let nodes = self.nodes();
        if nodes.is_empty() && !impact.losses.is_empty() && !live_nodes.count.is_empty() {
            self.timeline.unknowns.insert(Unknown::Nodes(self.position));
            return;
        }
        let arriving = self.write_arrival();
        if pool.is_updated {
            let relabelled = nodes.iter().map(|node| (*node, self.make(|builder| builder.relabelled(*node)))).collect();
            self.push(Phase::Edit, TimelineAction::Relabel(relabelled));
        }
        // A lower count and a lower maximum take the same nodes.
        let (draws, others): (Vec<&Loss<'_>>, Vec<&Loss<'_>>) = impact
            .losses
            .iter()
            .filter(|loss| loss.fate == NodeFate::Destroyed)
            .partition(|loss| matches!(loss.extent, Extent::Any { kept: Some(_) }));
        let deepest =
            draws.into_iter().min_by_key(|loss| if let Extent::Any { kept } = loss.extent { kept } else { None });
        let removed: usize = others.into_iter().chain(deepest).map(|loss| self.write_removal(loss)).sum();
        let rolls = impact.losses.iter().filter(|loss| matches!(loss.cause, Cause::Roll(_)) && loss.is_of_whole_pool());
        if let Some(roll) =
            rolls.max_by_key(|roll| (roll.certainty == Certainty::Certain, !matches!(roll.manner, Manner::Drained)))
        {
            self.write_roll(roll);
        }
        self.write_autoscaler(nodes.len().saturating_sub(removed) as u64 + arriving);
    }

    /// Returns how many nodes arrive.
    fn write_arrival(&mut self) -> u64 {
        let (impact, present) = (self.stake.impact, self.stake.live_nodes.nodes().len() as u64);
        let (phase, count) = match &impact.arrival {
            Some(arrival) if arrival.order == ArrivalOrder::AfterTheOldGo => (Phase::Recreation, arrival.nodes),
            Some(arrival) => (Phase::Creation, arrival.nodes),
            None => (Phase::Creation, Some(self.growth())),
        };
        if count.is_none() && !self.stake.pool.profile.size.always_autoscaled {
            self.timeline.unknowns.insert(Unknown::NodeCount(self.position));
        }
        let count = count.unwrap_or(present);
        let add = self.new_nodes(count);
        self.push(phase, add);
        count
    }

    /// How many nodes a raised count adds. A pool with no node in the evidence has its old count.
    fn growth(&self) -> u64 {
        let seen = self.stake.live_nodes.nodes().len() as u64;
        let present = if seen > 0 { Some(seen) } else { self.stake.pool.old.size.total() };
        self.stake.impact.resized_to.zip(present).map_or(0, |(count, present)| count.saturating_sub(present))
    }

    /// Returns how many nodes go.
    fn write_removal(&mut self, loss: &Loss<'_>) -> usize {
        let reached = self.stake.live_nodes.nodes().iter().filter(|(_, node)| loss.reaches(node) != Truth::No);
        let draws = match &loss.extent {
            Extent::Any { kept: None } => {
                self.timeline.unknowns.insert(Unknown::NodeCount(self.position));
                return 0;
            }
            Extent::Any { kept: Some(kept) } => Draw::down_to(*kept, self.stake.pool, self.stake.live_nodes),
            _ => {
                let among: Vec<NodeId> = reached.map(|(node, _)| *node).collect();
                vec![Draw { count: among.len(), among }]
            }
        };
        self.timeline
            .unknowns
            .extend((loss.certainty != Certainty::Certain).then_some(Unknown::NodeCount(self.position)));
        let count = draws.iter().map(|draw| draw.count).sum();
        let drain = matches!(loss.manner, Manner::Drained).then(|| self.drain());
        self.push(Phase::Removal, TimelineAction::Remove { draws, drain });
        count
    }

    fn drain(&self) -> Drain {
        if self.stake.pool.profile.pace.overrides_budgets { Drain::Overrides } else { Drain::Honours }
    }

    fn write_roll(&mut self, roll: &Loss<'_>) {
        let is_sure = roll.certainty == Certainty::Certain
            && matches!(roll.cause, Cause::Roll(fact) if fact.reach == RollReach::All);
        self.timeline.unknowns.extend((!is_sure).then_some(Unknown::WhetherItRolls(self.position)));
        let pairs = self.nodes().into_iter().map(|node| (node, self.new_node(Some(node)))).collect();
        let surges = self.stake.impact.surges;
        let act = match roll.manner {
            Manner::Drained => TimelineAction::Roll { pairs, surges, drain: self.drain() },
            Manner::Forced(Some(_)) => TimelineAction::Roll { pairs, surges, drain: Drain::Overrides },
            Manner::Forced(None) | Manner::Together(_) => TimelineAction::Swap(pairs),
        };
        self.push(Phase::Roll, act);
    }

    fn write_autoscaler(&mut self, nodes_after: u64) {
        let pool = self.stake.pool;
        let size = &pool.new.size;
        let stays = !pool.action.destroys() || pool.action.creates();
        if stays && size.autoscaled != Truth::No && size.total_max().is_none_or(|max| max > nodes_after) {
            // It adds no node in the rehearsal, so what is unknown of that node decides nothing there.
            let known = self.timeline.unknowns.clone();
            let has_one_type = !pool.profile.attributes.machine_type.is_empty() || !pool.profile.size.always_autoscaled;
            let like = has_one_type.then(|| self.new_node(self.nodes().first().copied()));
            self.timeline.unknowns = known;
            self.timeline.autoscalers.push((Autoscaler::Pool(self.position), like));
        }
    }
}
