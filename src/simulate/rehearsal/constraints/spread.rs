//! Topology spread constraints that forbid a skew.

use foldhash::HashMap;

use super::{selector, taints};
use crate::kubernetes::scheduling_spec::Spread;
use crate::simulate::rehearsal::machines::MachineId;
use crate::simulate::rehearsal::pod_set::{PodClass, TermId};
use crate::simulate::rehearsal::state::ClusterState;

/// For each constraint, the pods in each domain that counts, and the fewest in any.
pub(super) struct Skews<'w>(Vec<(HashMap<&'w str, u32>, u32)>);

impl<'w> Skews<'w> {
    pub fn of(class: &PodClass<'_>, state: &ClusterState<'w, '_>) -> Skews<'w> {
        let (scheduling, spreads) = (class.scheduling, &class.scheduling.spreads);
        let count = |(spread, group): (&Spread, &TermId)| {
            let counts_for = |machine: &&MachineId| {
                let labelled = &state.machines[**machine];
                spreads.iter().all(|any| labelled.labels.contains_key(&any.among.topology_key))
                    && (!spread.honours_affinity || selector::admits(scheduling, labelled))
                    && (!spread.honours_taints
                        || taints::untolerated(scheduling, labelled).is_none() && !state.nodes[**machine].is_cordoned)
            };
            let mut counts: HashMap<&str, u32> = HashMap::default();
            for machine in state.present.iter().filter(counts_for) {
                let here = state.groups[*group].members_by_machine.get(machine).copied().unwrap_or(0);
                *counts.entry(state.domain(*machine, &spread.among.topology_key).unwrap_or_default()).or_default() +=
                    here;
            }
            let fewest =
                counts.values().min().copied().filter(|_| counts.len() >= spread.min_domains as usize).unwrap_or(0);
            (counts, fewest)
        };
        Skews(spreads.iter().zip(&class.spread_among).map(count).collect())
    }

    pub fn exceeded(&self, class: &PodClass<'_>, machine: MachineId, state: &ClusterState<'_, '_>) -> Option<TermId> {
        let mut constraints = class.scheduling.spreads.iter().zip(&class.spread_among).zip(&self.0);
        let exceeds = constraints.find(|((spread, group), (counts, fewest))| {
            let with_it =
                |domain| counts.get(domain).copied().unwrap_or(0) + u32::from(class.member_of.contains(group));
            state
                .domain(machine, &spread.among.topology_key)
                .is_none_or(|domain| with_it(domain).saturating_sub(*fewest) > spread.max_skew)
        });
        exceeds.map(|((_, group), _)| *group)
    }
}
