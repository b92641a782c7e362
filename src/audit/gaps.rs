//! What the evidence lacks for an audit to say that a scenario is survived.

use super::scenario::ScenarioKind;
use crate::inventory::live_nodes::{EvidenceDoubt, doubts};
use crate::kubernetes::Index;
use crate::kubernetes::facts::{Kind, Pod};
use crate::rules::messages::{evidence, volumes};
use crate::simulate::ClusterModel;
use crate::simulate::rehearsal::Unrehearsed;
use crate::simulate::storage::Unlocated;
use crate::util::text::first_sentence;

pub struct Gap {
    pub sentence: String,
    /// None if it bears on every scenario.
    only_in: Option<ScenarioKind>,
    /// Whether a live query or a whole dump would close it.
    pub is_collectable: bool,
}

impl Gap {
    pub fn bears_on(&self, kind: ScenarioKind) -> bool {
        self.only_in.is_none_or(|only| only == kind)
    }

    fn collectable(sentence: &str) -> Gap {
        Gap { sentence: sentence.to_owned(), only_in: None, is_collectable: true }
    }
}

/// `network_drivers` are those that the user says keep their data off the nodes.
pub fn of(model: &ClusterModel<'_>, network_drivers: &[String]) -> Vec<Gap> {
    let (index, mut gaps) = (model.index, Vec::new());
    let of_namespaces = doubts::of_wholeness(index).into_iter().filter(|doubt| *doubt == EvidenceDoubt::OneNamespace);
    for doubt in doubts::of_consistency(index).into_iter().chain(of_namespaces) {
        gaps.push(Gap::collectable(&format!("The evidence is in doubt. {}", evidence::doubt(&doubt))));
    }
    gaps.extend(Unrehearsed::of(model).map(|cause| match cause {
        _ if !index.facts.has(Kind::Pods) => Gap::collectable("The evidence has no pods."),
        Unrehearsed::NoAllocatable => Gap::collectable("The evidence has no node sizes, so no pod was moved."),
        Unrehearsed::NoPods => Gap::collectable("The evidence does not say what the pods need, so none was moved."),
    }));
    if has_unseen_volume(index) {
        gaps.push(Gap::collectable("Pods use claims whose PersistentVolumes the evidence lacks."));
    }
    if !index.facts.has(Kind::Budgets) {
        let gap = Gap::collectable("The dump has no disruption budget, so every drain was taken to be free.");
        gaps.push(Gap { only_in: Some(ScenarioKind::Roll), ..gap });
    }
    for doubt in model.unlocated() {
        let sentence = volumes::unlocated(&doubt);
        gaps.extend(match doubt {
            Unlocated::UnknownDriver(driver) if network_drivers.iter().any(|name| name == driver) => None,
            Unlocated::KindMissing { .. } => Some(Gap::collectable(first_sentence(&sentence))),
            _ => Some(Gap { sentence, only_in: None, is_collectable: false }),
        });
    }
    gaps
}

fn has_unseen_volume(index: &Index<'_>) -> bool {
    let mut claims = index.facts.pods.iter().filter(|pod| pod.has_started).flat_map(Pod::claims);
    claims.any(|claim| index.volumes_of(&claim).is_empty())
}
