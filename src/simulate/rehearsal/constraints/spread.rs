//! Topology spread constraints that forbid a skew.

use foldhash::HashMap;

use super::{selector, taints};
use crate::kubernetes::demands::Spread;
use crate::simulate::rehearsal::cast::{GroupId, Shape};
use crate::simulate::rehearsal::machines::MachineId;
use crate::simulate::rehearsal::world::World;

/// For each constraint, the pods in each domain that counts, and the fewest in any.
pub(super) struct Skews<'w>(Vec<(HashMap<&'w str, u32>, u32)>);

impl<'w> Skews<'w> {
    pub fn of(shape: &Shape<'_>, world: &World<'w, '_>) -> Skews<'w> {
        let (demands, spreads) = (shape.demands, &shape.demands.spreads);
        let count = |(spread, group): (&Spread, &GroupId)| {
            let counts_for = |machine: &&MachineId| {
                let labelled = &world.machines[**machine];
                spreads.iter().all(|any| labelled.labels.contains_key(&any.among.topology_key))
                    && (!spread.honours_affinity || selector::admits(demands, labelled))
                    && (!spread.honours_taints
                        || taints::untolerated(demands, labelled).is_none() && !world.hosts[**machine].is_cordoned)
            };
            let mut counts: HashMap<&str, u32> = HashMap::default();
            for machine in world.present.iter().filter(counts_for) {
                let here = world.groups[*group].members_by_machine.get(machine).copied().unwrap_or(0);
                *counts.entry(world.domain(*machine, &spread.among.topology_key).unwrap_or_default()).or_default() +=
                    here;
            }
            let fewest =
                counts.values().min().copied().filter(|_| counts.len() >= spread.min_domains as usize).unwrap_or(0);
            (counts, fewest)
        };
        Skews(spreads.iter().zip(&shape.spread_among).map(count).collect())
    }

    pub fn exceeded(&self, shape: &Shape<'_>, machine: MachineId, world: &World<'_, '_>) -> Option<GroupId> {
        let mut constraints = shape.demands.spreads.iter().zip(&shape.spread_among).zip(&self.0);
        let exceeds = constraints.find(|((spread, group), (counts, fewest))| {
            let with_it =
                |domain| counts.get(domain).copied().unwrap_or(0) + u32::from(shape.member_of.contains(group));
            world
                .domain(machine, &spread.among.topology_key)
                .is_none_or(|domain| with_it(domain).saturating_sub(*fewest) > spread.max_skew)
        });
        exceeds.map(|((_, group), _)| *group)
    }
}
