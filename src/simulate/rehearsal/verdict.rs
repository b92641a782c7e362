//! Runs the trials, and tells what holds in all of them from what luck decides.

use std::collections::{BTreeMap, BTreeSet};

use super::cast::{Cast, Shape};
use super::constraints::{bar_of_machine, taints};
use super::eviction::{Quotas, Refusal};
use super::known::KNOWN;
use super::scheduler::Luck;
use super::script::Script;
use super::trial::{self, Block, Trial};
use super::world::{ReplicaId, World};
use super::{Autoscaler, Blockage, Odds, Rehearsal, Shortage, Stranding, Unknown, shortage};
use crate::kubernetes::facts::is_zone_key;
use crate::simulate::WorkloadName;

/// A small cluster gets the most trials, and a large one as many as this many pods allow.
const MOST_TRIALS: usize = 360;
const FEWEST_TRIALS: usize = 2;
const PODS_IN_ALL_TRIALS: usize = 60_000;

/// What happened in some of the trials, and in how many.
struct Tally<T>(BTreeMap<usize, (T, usize)>);

struct Stuck<'a> {
    pods: u64,
    pool: usize,
    shape: usize,
    shortage: Shortage<'a>,
}

struct Trials<'w, 'a> {
    script: &'w Script<'a>,
    start: World<'w, 'a>,
    quotas: &'w Quotas,
    pending_before: BTreeMap<usize, Vec<ReplicaId>>,
    count: usize,
    /// The ways to choose the nodes that go, if the trials can take each.
    choices: Option<u64>,
}

pub(super) fn reach<'a>(script: &Script<'a>, cast: &Cast<'a>, lacks_budgets: bool) -> Rehearsal<'a> {
    let (start, quotas) = (World::new(cast, &script.machines), Quotas::of(cast));
    let count = (PODS_IN_ALL_TRIALS / cast.replicas.len().max(1)).clamp(FEWEST_TRIALS, MOST_TRIALS);
    let choices = Some(trial::choices(script)).filter(|choices| (1..=count as u64).contains(choices));
    let trials = Trials { script, pending_before: start.waiting(), start, quotas: &quotas, count, choices };
    let before = trials.start.room();
    let mut rehearsal = Rehearsal {
        stranded: Vec::new(),
        blocked: Vec::new(),
        always_strands: true,
        always_blocks: true,
        all_replicas_down: Vec::new(),
        gone_for_good: Vec::new(),
        unknowns: script.unknowns.clone(),
        pods_moved: 0,
        before,
        after: before,
        lacks_budgets,
    };
    let (mut stuck, mut blocks, mut down, mut gone) = (Tally::new(), Tally::new(), Tally::new(), Tally::new());
    for number in 0..count {
        let Trial { world, blocks: blocked, .. } = trials.run(number, None);
        let stranded = trials.stranded(&world);
        rehearsal.always_strands &= !stranded.is_empty();
        rehearsal.always_blocks &= blocked.keys().any(|budget| KNOWN.lifter_of(cast.budgets[*budget]).is_none());
        for (workload, (pods, replica)) in stranded {
            let (pool, shape) = (world.moved_by[&replica], world.replicas[replica].shape);
            let worst = stuck.note(workload, || Stuck {
                pods,
                pool,
                shape,
                shortage: shortage::of(world.shape(replica), &world),
            });
            worst.pods = worst.pods.max(pods);
        }
        blocked.into_iter().for_each(|(budget, block)| _ = blocks.note(budget, || block));
        world.went_down.iter().for_each(|workload| _ = down.note(*workload, || ()));
        world.gone.iter().for_each(|workload| _ = gone.note(*workload, || ()));
        if number == 0 {
            (rehearsal.after, rehearsal.pods_moved) = (world.room(), world.moved_by.len());
            rehearsal.unknowns.extend(world.moved_by.keys().flat_map(|replica| unknowns_of(world.shape(*replica))));
        }
    }
    let mut proofs_left = (count / choices.unwrap_or(1) as usize).max(FEWEST_TRIALS);
    rehearsal.stranded = stuck
        .0
        .into_iter()
        .map(|(workload, (stuck, times))| trials.stranding(workload, stuck, times, &mut proofs_left))
        .collect();
    rehearsal.stranded.sort_by_key(|stranding| stranding.workload);
    rehearsal.blocked =
        blocks.0.into_iter().map(|(budget, (block, times))| trials.blockage(budget, block, times)).collect();
    rehearsal.blocked.sort_by_key(|blockage| blockage.budget);
    let named = |tally: Tally<()>| -> Vec<(WorkloadName<'a>, Odds)> {
        let named: BTreeSet<_> =
            tally.0.into_iter().map(|(workload, (_, times))| (cast.workloads[workload], trials.odds(times))).collect();
        named.into_iter().collect()
    };
    Rehearsal { all_replicas_down: named(down), gone_for_good: named(gone), ..rehearsal }
}

impl<T> Tally<T> {
    fn new() -> Tally<T> {
        Tally(BTreeMap::new())
    }

    fn note(&mut self, key: usize, first: impl FnOnce() -> T) -> &mut T {
        let (thing, times) = self.0.entry(key).or_insert_with(|| (first(), 0));
        *times += 1;
        thing
    }
}

impl<'w, 'a> Trials<'w, 'a> {
    fn run(&self, number: usize, favourite: Option<usize>) -> Trial<'w, 'a> {
        let choice = self.choices.map(|choices| number as u64 % choices);
        Trial::run(self.script, World { favourite, ..self.start.clone() }, self.quotas, Luck::of(number), choice)
    }

    /// The workloads with more Pending pods than before: how many more, and one of them.
    fn stranded(&self, world: &World<'_, '_>) -> BTreeMap<usize, (u64, ReplicaId)> {
        let newly = |(workload, waiting): (usize, Vec<ReplicaId>)| {
            let more = waiting
                .len()
                .checked_sub(self.pending_before.get(&workload).map_or(0, Vec::len))
                .filter(|more| *more > 0)?;
            Some((workload, (more as u64, waiting.into_iter().find(|replica| world.moved_by.contains_key(replica))?)))
        };
        world.waiting().into_iter().filter_map(newly).collect()
    }

    fn odds(&self, times: usize) -> Odds {
        if times == self.count && self.choices.is_some() && self.script.unknowns.is_empty() {
            Odds::Will
        } else {
            Odds::May
        }
    }

    /// Whether it is stranded under every choice of nodes even if no other displaced pod competes with it.
    fn is_stranded_alone(&self, workload: usize, proofs_left: &mut usize) -> bool {
        let choices = self.choices.unwrap_or(u64::MAX) as usize;
        let Some(left) = proofs_left.checked_sub(1) else { return false };
        *proofs_left = left;
        (0..choices).all(|number| self.stranded(&self.run(number, Some(workload)).world).contains_key(&workload))
    }

    fn stranding(&self, workload: usize, stuck: Stuck<'a>, times: usize, proofs_left: &mut usize) -> Stranding<'a> {
        let shape = &self.start.cast.shapes[stuck.shape];
        let unknowns: BTreeSet<Unknown> = unknowns_of(shape)
            .chain(
                self.script
                    .unknowns
                    .iter()
                    .copied()
                    .filter(|unknown| self.may_decide(*unknown, shape, &stuck.shortage)),
            )
            .collect();
        let no_pod_decides = matches!(
            stuck.shortage,
            Shortage::NoNode
                | Shortage::Label(_)
                | Shortage::Volume(_)
                | Shortage::Taint(_)
                | Shortage::Room { per_node: 0, .. }
        );
        let is_sure = times == self.count
            && self.choices.is_some()
            && unknowns.is_empty()
            && (no_pod_decides || self.is_stranded_alone(workload, proofs_left));
        Stranding {
            workload: self.start.cast.workloads[workload],
            pool: stuck.pool,
            pods: stuck.pods,
            odds: if is_sure { Odds::Will } else { Odds::May },
            shortage: stuck.shortage,
            autoscaler: self.autoscaler_for(shape),
            unknowns,
        }
    }

    /// A new node's zone is nothing to a pod that it refuses for a taint, and its size counts as unlimited anyway.
    fn may_decide(&self, unknown: Unknown, shape: &Shape<'_>, shortage: &Shortage<'_>) -> bool {
        let selects =
            |is_meant: fn(&String) -> bool| shape.demands.node_terms.iter().flatten().any(|need| is_meant(&need.key));
        // The shortage tells of the nearest node alone, which need not be a new one.
        let tolerates = |pool: usize| {
            let mut new = self.script.machines.iter().filter(|machine| machine.made_by == Some(pool));
            new.any(|machine| taints::untolerated(shape.demands, machine).is_none())
        };
        match unknown {
            Unknown::MachineSize(pool) => {
                let selects_a_size = selects(|key| KNOWN.machine_labels.contains(key));
                matches!(shortage, Shortage::Label(_)) || selects_a_size && tolerates(pool)
            }
            Unknown::Zones(pool) => {
                let needs_a_zone = !shape.volumes.is_empty() || selects(|key| is_zone_key(key));
                !matches!(shortage, Shortage::NoNode | Shortage::Taint(_) | Shortage::Port(_))
                    || needs_a_zone && tolerates(pool)
            }
            _ => true,
        }
    }

    fn blockage(&self, budget: usize, block: Block, times: usize) -> Blockage<'a> {
        let cast = self.start.cast;
        let lacks_room = matches!(block.refusal, Refusal::Spent { unplaced: 1.., .. });
        Blockage {
            budget: cast.budgets[budget],
            pool: block.pool,
            // Whether an evicted pod finds room in time is the scheduler's luck, which no trial rules out.
            odds: if lacks_room { Odds::May } else { self.odds(times) },
            refusal: block.refusal,
            lifted_by: KNOWN.lifter_of(cast.budgets[budget]),
            autoscaler: self.autoscaler_for(&cast.shapes[block.shape]).filter(|_| lacks_room),
        }
    }

    fn autoscaler_for(&self, shape: &Shape<'_>) -> Option<Autoscaler<'a>> {
        let is_tied_to_a_node =
            shape.volumes.iter().flat_map(|volume| volume.affinity.iter().flatten()).any(|need| need.names_one_node());
        let takes_it = |machine| {
            bar_of_machine(shape, &self.script.machines[machine]).is_none()
                && shortage::held_by_new(shape, machine, &self.start) > 0
        };
        let mut autoscalers = self.script.autoscalers.iter().filter(|_| !is_tied_to_a_node);
        autoscalers.find(|(_, like)| like.is_none_or(takes_it)).map(|(autoscaler, _)| *autoscaler)
    }
}

fn unknowns_of(shape: &Shape<'_>) -> impl Iterator<Item = Unknown> + use<> {
    let demands = shape.demands;
    let unknowns = [
        demands.has_other_scheduler.then_some(Unknown::OtherScheduler),
        demands.has_resource_claim.then_some(Unknown::ResourceClaim),
        demands.selects_namespaces.then_some(Unknown::NamespaceLabels),
    ];
    unknowns.into_iter().flatten()
}
