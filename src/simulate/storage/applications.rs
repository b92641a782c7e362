//! Applications that keep copies of their own, on several pods.

use std::collections::BTreeMap;

use super::layout::{Layout, LocationId, OFF_NODE};
use super::placement::{Peers, StoredId};
use super::{Placement, StorageOwner};
use crate::kubernetes::Index;
use crate::kubernetes::facts::{Object, Pod, Workload};
use crate::profiles::storage::{Application, STORAGE};

#[derive(Clone, Copy)]
struct Member<'f> {
    pod: &'f Pod,
    workload: &'f Workload,
}

pub(super) fn place<'f>(placement: &mut Placement<'f>, index: &Index<'f>) {
    for application in &STORAGE.applications {
        let mut clusters: BTreeMap<(&str, &str), Vec<Member<'f>>> = BTreeMap::new();
        for (pod, workload) in index.facts.pods.iter().filter_map(|pod| Some((pod, pod.workload.as_ref()?))) {
            if let Some(cluster) = workload.labels.get(&application.cluster_label) {
                clusters.entry((&pod.namespace, cluster)).or_default().push(Member { pod, workload });
            }
        }
        for ((namespace, name), pods) in clusters {
            let with = |labels: &[String]| -> Vec<Member<'f>> {
                pods.iter().copied().filter(|pod| pod.has_any(labels)).collect()
            };
            let states = application.whole_copies.iter().flat_map(|copies| index.objects(&copies.resource));
            let state = states.copied().find(|state| state.namespace == namespace && state.name == name);
            link_peers(placement, application, &with(&application.members), state);
            let voters = with(&application.voters).iter().map(|voter| voter.locations(placement, index)).collect();
            let quorum = placement.layout(Layout { rebuilds: true, ..Layout::quorum(voters) });
            let owner = StorageOwner { name: &application.name, namespace: None };
            placement.add_service(format!("the quorum of {namespace}/{name}"), owner, vec![quorum]);
        }
    }
}

/// Tells each member's volumes which other members may hold their data.
fn link_peers(
    placement: &mut Placement<'_>,
    application: &'static Application,
    members: &[Member<'_>],
    state: Option<&Object>,
) {
    let known = application.whole_copies.as_ref().zip(state);
    let is_healthy = |member: &Member<'_>| match known {
        Some((fields, state)) => state.under(&fields.healthy).any(|(_, name)| name == member.pod.name),
        None => member.pod.node.is_some(),
    };
    // A member on an emptyDir may go with any node, so it vouches for nothing.
    let sound: Vec<(&str, Vec<StoredId>)> = members
        .iter()
        .filter(|member| is_healthy(member) && !member.workload.claims.is_empty())
        .map(|member| (member.pod.name.as_str(), member.stored(placement)))
        .collect();
    for member in members {
        // A standby may lag, so only the primary is known to have everything.
        let have_all = known.is_some_and(|(fields, state)| {
            state.field(&fields.primary).is_some_and(|primary| primary != member.pod.name)
        });
        for stored in member.stored(placement) {
            let others = sound.iter().filter(|(name, _)| *name != member.pod.name).map(|(_, stored)| stored.clone());
            placement.stored[stored].peers =
                Some(Peers { application: &application.name, members: others.collect(), have_all });
        }
    }
}

impl<'f> Member<'f> {
    fn has_any(&self, labels: &[String]) -> bool {
        let mut pairs = labels.iter().filter_map(|label| label.split_once('='));
        pairs.any(|(key, value)| self.workload.labels.get(key).is_some_and(|own| own == value))
    }

    fn stored(&self, placement: &Placement<'_>) -> Vec<StoredId> {
        self.pod.claims().filter_map(|claim| placement.stored_claim(&claim)).collect()
    }

    fn locations(&self, placement: &mut Placement<'f>, index: &Index<'f>) -> Vec<LocationId> {
        let mut locations: Vec<LocationId> =
            self.pod.claims().flat_map(|claim| placement.locations_of_claim(&claim, index)).collect();
        if !self.workload.empty_data_dirs.is_empty() {
            locations.push(placement.location(index.nodes_named(self.pod.node.as_deref().unwrap_or_default())));
        }
        if locations.is_empty() { vec![OFF_NODE] } else { locations }
    }
}
