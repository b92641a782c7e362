//! Each scenario's whole result, as the JSON report has it.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Played;
use super::damage::{Damage, Effect};
use super::judge::{Judged, Relevance};
use super::scenario::ScenarioKind;

type Names = BTreeSet<String>;

#[derive(Serialize)]
pub struct ScenarioResult {
    pub name: String,
    #[serde(skip)]
    pub kind: ScenarioKind,
    /// None if nothing is known to fail, and the evidence lacks something that bears on it.
    pub survives: Option<bool>,
    pub required: bool,
    #[serde(flatten)]
    pub lists: Lists,
}

#[derive(Default, Serialize)]
pub struct Lists {
    data_lost: Names,
    may_be_lost: Names,
    out_of_service: Names,
    services_lost: Names,
    quorum_lost: bool,
    unschedulable: Names,
    drain_blocked_by: Names,
    all_replicas_down: Names,
    gone_for_good: Names,
    nodes_down: Names,
    no_room_for: Names,
    /// Those of the other lists that `audit-ignore` has.
    ignored: Names,
}

impl ScenarioResult {
    pub(super) fn of(played: &Played<'_>) -> ScenarioResult {
        let has_error = played.damages.iter().any(Judged::is_error);
        let mut lists = Lists::default();
        played.damages.iter().for_each(|one| lists.add(one));
        ScenarioResult {
            name: played.scenario.name(),
            kind: played.scenario.kind,
            survives: (has_error || !played.is_in_doubt).then_some(!has_error),
            required: played.is_required,
            lists,
        }
    }

    pub fn fails(&self) -> bool {
        self.required && self.survives == Some(false)
    }
}

impl Lists {
    fn add(&mut self, one: &Judged<'_>) {
        self.quorum_lost |= matches!(one.damage, Damage::Quorum(_));
        let list = match one.damage.effect() {
            Effect::Lost if one.damage.noun() == "volume" => Some(&mut self.data_lost),
            Effect::Lost => Some(&mut self.services_lost),
            Effect::MayBeLost => Some(&mut self.may_be_lost),
            Effect::OutOfService => Some(&mut self.out_of_service),
            Effect::Stranded => Some(&mut self.unschedulable),
            Effect::DrainBlocked => Some(&mut self.drain_blocked_by),
            Effect::AllReplicasDown => Some(&mut self.all_replicas_down),
            Effect::PodGone => Some(&mut self.gone_for_good),
            Effect::NodeDown => Some(&mut self.nodes_down),
            Effect::NoRoom => Some(&mut self.no_room_for),
            Effect::QuorumLost | Effect::MayBeOutOfService | Effect::SuspectLost | Effect::MonitoringLost => None,
        };
        list.into_iter().for_each(|list| _ = list.insert(one.name.clone()));
        self.ignored.extend((one.relevance == Relevance::Ignored).then(|| one.name.clone()));
    }

    /// A line for each list that is not empty.
    pub fn lines(&self) -> Vec<String> {
        let lists = [
            ("Lost", &self.data_lost),
            ("Lost, with no claim", &self.services_lost),
            ("May be lost", &self.may_be_lost),
            ("Out of service", &self.out_of_service),
            ("Nowhere to run", &self.unschedulable),
            ("The drain is blocked by", &self.drain_blocked_by),
            ("No room for a replica of", &self.no_room_for),
            ("Ignored", &self.ignored),
        ];
        let line = |(title, names): (&str, &Names)| format!("{title}: {}.", Vec::from_iter(names.clone()).join(", "));
        let quorum = self.quorum_lost.then(|| "etcd loses its quorum.".to_owned());
        quorum.into_iter().chain(lists.into_iter().filter(|(_, names)| !names.is_empty()).map(line)).collect()
    }
}
