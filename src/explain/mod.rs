//! A ruling becomes sentences and remedies. Nothing edits a finding after this.

mod access;
mod bounds;
mod cause;
mod contents;
mod data;
mod diff;
mod evacuation;
mod migration;
mod notices;
mod patching;
mod phrases;
mod procedure;
mod rehearsal;
mod removal;
mod rename;
mod repair;
mod resize;
mod scene;
mod settings;
mod storage;
mod story;
mod update;
mod volumes;

use std::collections::HashSet;

pub use rehearsal::report as rehearsal;
pub use scene::Scene;
pub use settings::{let_through, stale};
use story::Story;

use crate::finding::{Finding, Patching, Remedy, Stakes, Words};
use crate::policy::Ruling;
use crate::rules::{Breach, Subject, Violation};
use crate::simulate::{Outcome, Vacancy};
use crate::terraform::highlight::Mark;
use crate::terraform::plan::Resource;
use crate::util::span::Span;

/// The findings of one plan.
pub fn findings<'a>(rulings: &[Ruling<'a>], scene: &'a Scene<'a>) -> Vec<Finding> {
    let stories: Vec<Story<'a>> =
        rulings.iter().map(|ruling| Story::of(ruling.subject, ruling.violation, scene)).collect();
    let patchings = patching::of(rulings, &stories);
    rulings
        .iter()
        .zip(&stories)
        .zip(patchings)
        .map(|((ruling, story), patching)| finding(ruling, story, patching))
        .collect()
}

fn finding<'a>(ruling: &Ruling<'a>, story: &Story<'a>, patching: Patching) -> Finding {
    let Ruling { subject, violation, .. } = ruling;
    let mut words = words(subject, violation, story);
    words.cause = story.sentences();
    if let Some((vacancy, outcome)) = ruling.vacancy.zip(subject.outcomes().first()) {
        words = Words { marks: words.marks, ..vacant(outcome, vacancy) };
    }
    words.evidence.extend(ruling.behind.iter().filter_map(|other| beside(subject, violation, other, story.scene)));
    words.evidence.extend(settings::waiver_remark(ruling));
    let spans = spans(ruling, &words.marks, story.scene);
    words.marks.splice(..0, story.marks());
    let mut marked = HashSet::new();
    words.marks.retain(|mark| marked.insert((mark.elsewhere.clone(), mark.path.clone())));
    let hides_numbers = subject.outcomes().iter().any(|outcome| outcome.pool.hides_numbers());
    Finding {
        rule: violation.rule(),
        severity: ruling.severity,
        is_blocking: ruling.is_blocking,
        address: subject.resource().address.clone(),
        pool: match subject {
            Subject::Pool(outcome) => outcome.pool.name().public_text(),
            Subject::Cluster { .. } | Subject::Other { .. } => None,
        },
        headline: diff::headline(subject.resource()),
        changes: diff::changes(subject, violation),
        nodes_removed_max: violation.nodes_removed_max.filter(|_| !hides_numbers),
        stakes: if ruling.vacancy.is_some() { Stakes::default() } else { contents::stakes(subject, violation) },
        covers: ruling.stands_in_for.iter().copied().chain(ruling.behind.iter().map(|other| other.rule())).collect(),
        fingerprint: ruling.fingerprint.clone(),
        waived: settings::waived(ruling),
        waiver: settings::waiver_lines(ruling),
        spans,
        origins: story.origins(),
        patching,
        words,
    }
}

/// Each mark is looked for in its own resource. An edit elsewhere comes first, since it is what the user wrote.
fn spans(ruling: &Ruling<'_>, marks: &[Mark], scene: &Scene<'_>) -> Vec<Span> {
    let own = ruling.subject.resource();
    let mut edited: Vec<&Resource> =
        ruling.violation.losses.iter().flat_map(|loss| &loss.edit).map(|edit| edit.resource).collect();
    edited.retain(|resource| resource.address != own.address);
    edited.dedup_by_key(|resource| &resource.address);
    let in_resource = |resource: &Resource| {
        let is_its = |mark: &&Mark| *mark.elsewhere.as_ref().unwrap_or(&own.address) == resource.address;
        let marks: Vec<Mark> = marks.iter().filter(is_its).cloned().collect();
        scene.locator.map(|locator| locator.spans(&marks, resource)).unwrap_or_default()
    };
    edited.into_iter().chain([own]).flat_map(in_resource).collect()
}

fn words(subject: &Subject<'_>, violation: &Violation<'_>, story: &Story<'_>) -> Words {
    let outcomes = story.scene.outcomes;
    let outcome = match (subject, &violation.breach) {
        (Subject::Pool(outcome), _) => outcome,
        (_, Breach::NoProfile) => return notices::no_profile(subject.resource(), "cluster"),
        (_, Breach::NodeAccessLost(loss)) => return access::node_access_lost(loss, subject.outcomes()),
        (_, Breach::StorageDestroy(fallout)) => return storage::storage_destroy(fallout, story),
        (Subject::Cluster { cluster, members, .. }, _) => return removal::cluster_destroy(cluster, members, story),
        (Subject::Other { .. }, _) => unreachable!("no other rule has such a subject"),
    };
    let words = match &violation.breach {
        Breach::ClusterDestroy | Breach::NodeAccessLost(_) | Breach::StorageDestroy(_) => {
            unreachable!("its subject is no pool")
        }
        Breach::ImportEmpty => removal::import_empty(outcome, violation, story),
        Breach::TagReplace => removal::tag_replace(outcome, violation, story),
        Breach::PoolRename { successor } => removal::pool_rename(outcome, violation, successor, story),
        Breach::PoolReplace { room } => removal::pool_replace(outcome, violation, *room, story),
        Breach::PoolDelete => removal::pool_delete(outcome, violation, story),
        Breach::ApplyRejected(refusal) => update::apply_rejected(outcome, refusal, story),
        Breach::NodeRoll { is_drained } => update::node_roll(outcome, violation, *is_drained, story),
        Breach::MinCountRoll => resize::min_count_roll(outcome, violation, story),
        Breach::HiddenRescale(count, rescale) => resize::hidden_rescale(outcome, *count, *rescale, story),
        Breach::ScaleDown => resize::scale_down(outcome, violation, story),
        Breach::StatefulDestroy(data) => data::stateful_destroy(outcome, violation, *data, story),
        Breach::VolumeStranded => data::volume_stranded(outcome),
        Breach::EvictingTaint => update::evicting_taint(outcome, violation),
        Breach::PodsUnschedulable(stranded) => rehearsal::pods_unschedulable(outcome, stranded, outcomes),
        Breach::DrainBlocked(blocked) => rehearsal::drain_blocked(outcome, blocked, outcomes),
        Breach::ScalingBounds(bounds) => bounds::scaling_bounds(outcome.pool, *bounds),
        Breach::NoProfile => notices::no_profile(outcome.pool.resource, "node pool"),
        Breach::WeakEvidence(doubts) => notices::weak_evidence(outcome.pool, doubts),
    };
    Words { at_risk: words.at_risk.or(outcome.data().map(|_| "node-local data")), ..words }
}

fn vacant(outcome: &Outcome<'_>, vacancy: Vacancy) -> Words {
    let title = phrases::title(outcome.pool);
    match vacancy {
        Vacancy::Empty => Words {
            summary: format!("{title} holds no nodes, so this change takes none away"),
            evidence: vec![phrases::live_count(outcome)],
            ..Words::default()
        },
        Vacancy::Drained => Words {
            summary: format!("{title} is drained, so its nodes can go"),
            effect: "Files left on a node outside any volume cannot be seen from here, and go with it.".to_owned(),
            evidence: vec![
                "Each node that this change reaches is cordoned, and holds no workload pod and no volume.".to_owned(),
            ],
            ..Words::default()
        },
    }
}

/// Another cause in the same update, unless the first tells of it already.
fn beside<'a>(
    subject: &Subject<'a>,
    first: &Violation<'_>,
    other: &Violation<'a>,
    scene: &'a Scene<'a>,
) -> Option<String> {
    if matches!((&first.breach, &other.breach), (Breach::MinCountRoll, Breach::HiddenRescale(..))) {
        return None;
    }
    let Words { summary, effect, .. } = words(subject, other, &Story::of(subject, other, scene));
    Some(format!("In the same update, {summary} ({}). {effect}", other.rule()))
}

fn advice(text: &Option<String>) -> Option<Remedy> {
    text.as_ref().map(Remedy::say)
}
