//! Which autoscaler could add a node for a pod that has nowhere to run.

use super::constraints::{failed_node_filter, taints};
use super::nodes::SimulatedNode;
use super::pod_set::PodClass;
use super::timeline::{NodeOffer, NodeSource};
use super::trials::{Records, Trials};
use super::{Autoscaler, pending_reason};
use crate::kubernetes::facts::Requirement;
use crate::profiles::scheduling::SCHEDULING;
use crate::simulate::WorkloadName;

pub(super) struct AutoscalerHelp<'h, 'w, 'a> {
    trials: &'h Trials<'h, 'w, 'a>,
    /// The sources whose own controller is left with nowhere to run.
    stopped: Vec<NodeSource>,
}

impl<'h, 'w, 'a> AutoscalerHelp<'h, 'w, 'a> {
    pub fn new(trials: &'h Trials<'h, 'w, 'a>, records: &Records<'_>) -> AutoscalerHelp<'h, 'w, 'a> {
        let always_down = records
            .stranded
            .keys()
            .filter(|workload| records.trials.iter().all(|trial| trial.stays_down.contains(workload)));
        let down: Vec<WorkloadName<'_>> =
            always_down.map(|workload| trials.start.pod_set.workloads[*workload]).collect();
        let is_provisioner = |workload: &WorkloadName<'_>| {
            SCHEDULING.provisioners.iter().any(|provisioner| workload.name.ends_with(&provisioner.workload))
        };
        let stopped = [
            trials
                .rehearser
                .model
                .autoscalers
                .0
                .iter()
                .all(|autoscaler| down.contains(autoscaler))
                .then_some(NodeSource::AutoscalerPod),
            down.iter().any(is_provisioner).then_some(NodeSource::Provisioner),
        ];
        AutoscalerHelp { trials, stopped: stopped.into_iter().flatten().collect() }
    }

    pub fn of(&self, class: &PodClass<'_>) -> Option<Autoscaler<'a>> {
        let is_tied_to_a_node =
            class.volumes.iter().flat_map(|volume| volume.affinity.iter().flatten()).any(|need| need.names_one_node());
        let mut offers = self.trials.timeline.autoscalers.iter().filter(|offer| !self.stopped.contains(&offer.source));
        offers.find(|offer| !is_tied_to_a_node && self.takes(offer, class)).map(|offer| offer.autoscaler)
    }

    fn takes(&self, offer: &NodeOffer<'_>, class: &PodClass<'_>) -> bool {
        let node = &self.trials.start.nodes[offer.node];
        match offer.source {
            NodeSource::Provisioner => may_be_made_for(class, node),
            NodeSource::Service | NodeSource::AutoscalerPod => {
                failed_node_filter(class, node).is_none()
                    && pending_reason::held_by_new(class, offer.node, self.trials.start) > 0
            }
        }
    }
}

/// A provisioner's nodes differ in size and place, but all have their pool's own labels and taints.
fn may_be_made_for(class: &PodClass<'_>, like: &SimulatedNode) -> bool {
    let may_be_met = |need: &Requirement| {
        SCHEDULING.is_chosen_on_demand(&need.key) || !need.names_one_node() && need.is_met_by(&like.labels)
    };
    let terms = &class.scheduling.node_terms;
    (terms.is_empty() || terms.iter().any(|term| term.iter().all(may_be_met)))
        && taints::untolerated(class.scheduling, like).is_none()
}
