//! The things to mend. Each is told once, under the scenario that makes it most pressing.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde::Serialize;

use super::damage::{Damage, Effect};
use super::judge::Judged;
use super::remedy::Cause;
use super::scenario::{Scenario, ScenarioKind};
use super::{Played, remedy, wording};
use crate::rules::Severity;
use crate::util::grouping::grouped;

/// Things that come to the same harm, and have the same remedy.
#[derive(Serialize)]
pub struct Concern {
    pub severity: Severity,
    pub summary: String,
    /// Each with where it is.
    pub subjects: Vec<String>,
    pub reason: Option<String>,
    pub fix: String,
}

/// One damage, in one scenario.
#[derive(Clone, Copy)]
pub(super) struct Instance<'p, 'f> {
    pub scenario: &'p Scenario<'f>,
    pub judged: &'p Judged<'f>,
    /// The node, pool or zone of the scenario. None if another of its kind does the same.
    pub target: Option<&'f str>,
    /// All that the scenario does.
    pub others: &'p [Judged<'f>],
    /// It is an error only where it fails the audit.
    severity: Severity,
}

impl<'f> Instance<'_, 'f> {
    /// A volume that an event may lose has the same remedy as one that it is sure to lose.
    fn grouping_key(&self) -> (Severity, ScenarioKind, Effect, Cause<'f>) {
        let effect = match self.judged.damage.effect() {
            Effect::MayBeLost if self.scenario.kind != ScenarioKind::Now => Effect::Lost,
            effect => effect,
        };
        (self.severity, self.scenario.kind, effect, remedy::cause(&self.judged.damage))
    }

    /// The harm of an everyday event comes before a graver one that takes a rarer event.
    fn urgency(&self) -> (Severity, Reverse<ScenarioKind>, Effect) {
        (self.severity, Reverse(self.scenario.kind), self.judged.damage.effect())
    }
}

pub(super) fn of(all: &[Played<'_>]) -> Vec<Concern> {
    let mut most_urgent: HashMap<(&str, Topic), Instance<'_, '_>> = HashMap::new();
    for instance in all.iter().flat_map(instances) {
        let kept = most_urgent.entry((&instance.judged.name, topic(&instance.judged.damage))).or_insert(instance);
        if instance.urgency() > kept.urgency() {
            *kept = instance;
        } else if instance.urgency() == kept.urgency() && instance.target != kept.target {
            kept.target = None;
        }
    }
    // A workload that is stranded has all its replicas down too, and mending the one mends the other.
    let is_implied =
        |(name, topic): &(&str, Topic)| *topic == Topic::Outage && most_urgent.contains_key(&(name, Topic::Scheduling));
    let distinct = most_urgent.iter().filter(|(key, _)| !is_implied(key)).map(|(_, instance)| *instance);
    let by_cause = grouped(distinct.map(|one| (one.grouping_key(), one)));
    let mut groups: Vec<Vec<Instance<'_, '_>>> = by_cause.into_values().collect();
    for group in &mut groups {
        group.sort_by_key(|Instance { judged, .. }| {
            let damage = &judged.damage;
            (Reverse((damage.effect(), damage.likelihood())), damage.noun() == "service", &judged.name)
        });
    }
    let order = |first: &Instance<'_, '_>| {
        let is_present = first.scenario.kind == ScenarioKind::Now;
        (
            Reverse((first.severity, is_present, first.judged.damage.effect())),
            first.scenario.kind,
            first.judged.name.clone(),
        )
    };
    groups.sort_by_cached_key(|group| order(&group[0]));
    groups.iter().map(|group| concern(group)).collect()
}

/// Of the loss of a whole pool, which few clusters are built to run through, only the data is worth a word.
fn instances<'p, 'f>(played: &'p Played<'f>) -> impl Iterator<Item = Instance<'p, 'f>> {
    let scenario = &played.scenario;
    let is_worth_telling = move |judged: &&Judged<'_>| match (scenario.kind, judged.damage.effect()) {
        _ if played.is_named || played.is_required => true,
        (ScenarioKind::Now | ScenarioKind::Node | ScenarioKind::Roll, _) => true,
        (_, effect) => effect == Effect::Lost,
    };
    let severity =
        |judged: &Judged<'_>| judged.severity.min(Severity::error_if(played.is_required && judged.is_error()));
    played.told().filter(is_worth_telling).map(move |judged| Instance {
        scenario,
        judged,
        target: Some(scenario.target),
        others: &played.damages,
        severity: severity(judged),
    })
}

/// One thing may need mending in several ways.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Topic {
    Data,
    Room,
    Scheduling,
    Drain,
    Outage,
}

fn topic(damage: &Damage<'_>) -> Topic {
    match damage.effect() {
        Effect::NoRoom => Topic::Room,
        Effect::Stranded => Topic::Scheduling,
        Effect::DrainBlocked => Topic::Drain,
        Effect::AllReplicasDown | Effect::NodeDown => Topic::Outage,
        _ => Topic::Data,
    }
}

fn concern(group: &[Instance<'_, '_>]) -> Concern {
    Concern {
        severity: group[0].severity,
        summary: wording::summary(group),
        subjects: wording::subjects(group),
        reason: wording::reason(group),
        fix: remedy::of(group),
    }
}
