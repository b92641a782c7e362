//! A ruling becomes sentences and remedies. Nothing edits a finding after this.

mod access;
mod bounds;
mod cause;
mod causes;
mod contents;
mod context;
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
mod settings;
mod storage;
mod update;
mod volumes;

use std::collections::HashSet;

use causes::RootCauses;
pub use context::PlanContext;
pub use rehearsal::report as rehearsal;
pub use settings::{let_through, stale};

use crate::finding::{AtRisk, Finding, Message, Patching, Remedy};
use crate::policy::Decision;
use crate::rules::{Breach, Subject, Violation};
use crate::rules::{EmptyReason, PoolChange};
use crate::terraform::highlight::Highlight;
use crate::terraform::plan::Resource;
use crate::util::span::Span;

/// The findings of one plan.
pub fn findings<'a>(decisions: &[Decision<'a>], context: &'a PlanContext<'a>) -> Vec<Finding> {
    let all_causes: Vec<RootCauses<'a>> =
        decisions.iter().map(|decision| RootCauses::of(decision.subject, decision.violation, context)).collect();
    let patchings = patching::of(decisions, &all_causes);
    decisions
        .iter()
        .zip(&all_causes)
        .zip(patchings)
        .map(|((decision, causes), patching)| finding(decision, causes, patching))
        .collect()
}

fn finding<'a>(decision: &Decision<'a>, causes: &RootCauses<'a>, patching: Patching) -> Finding {
    let Decision { subject, violation, .. } = decision;
    let mut words = words(subject, violation, causes);
    words.cause = causes.sentences();
    if let Some((empty_reason, outcome)) = decision.empty_reason.zip(subject.outcomes().first()) {
        words = Message { highlights: words.highlights, ..vacant(outcome, empty_reason) };
    }
    words.evidence.extend(decision.behind.iter().filter_map(|other| beside(subject, violation, other, causes.context)));
    words.evidence.extend(settings::waiver_remark(decision));
    let spans = spans(decision, &words.highlights, causes.context);
    words.highlights.splice(..0, causes.highlights());
    let mut marked = HashSet::new();
    words.highlights.retain(|mark| marked.insert((mark.elsewhere.clone(), mark.path.clone())));
    let hides_numbers = subject.outcomes().iter().any(|outcome| outcome.pool.hides_numbers());
    Finding {
        rule: violation.rule(),
        severity: decision.severity,
        is_blocking: decision.is_blocking,
        address: subject.resource().address.clone(),
        pool: match subject {
            Subject::Pool(outcome) => outcome.pool.name().public_text(),
            Subject::Cluster { .. } | Subject::Other { .. } => None,
        },
        headline: diff::headline(subject.resource()),
        changes: diff::changes(subject, violation),
        nodes_removed_max: violation.nodes_removed_max.filter(|_| !hides_numbers),
        stakes: if decision.empty_reason.is_some() { AtRisk::default() } else { contents::stakes(subject, violation) },
        covers: decision
            .stands_in_for
            .iter()
            .copied()
            .chain(decision.behind.iter().map(|other| other.rule()))
            .collect(),
        fingerprint: decision.fingerprint.clone(),
        waived: settings::waived(decision),
        waiver: settings::waiver_lines(decision),
        spans,
        origins: causes.origins(),
        patching,
        words,
    }
}

/// Each mark is looked for in its own resource. An edit elsewhere comes first, since it is what the user wrote.
fn spans(decision: &Decision<'_>, highlights: &[Highlight], context: &PlanContext<'_>) -> Vec<Span> {
    let own = decision.subject.resource();
    let mut edited: Vec<&Resource> =
        decision.violation.losses.iter().flat_map(|loss| &loss.edit).map(|edit| edit.resource).collect();
    edited.retain(|resource| resource.address != own.address);
    edited.dedup_by_key(|resource| &resource.address);
    let in_resource = |resource: &Resource| {
        let is_its = |mark: &&Highlight| *mark.elsewhere.as_ref().unwrap_or(&own.address) == resource.address;
        let highlights: Vec<Highlight> = highlights.iter().filter(is_its).cloned().collect();
        context.locator.map(|locator| locator.spans(&highlights, resource)).unwrap_or_default()
    };
    edited.into_iter().chain([own]).flat_map(in_resource).collect()
}

fn words(subject: &Subject<'_>, violation: &Violation<'_>, causes: &RootCauses<'_>) -> Message {
    let outcomes = causes.context.outcomes;
    let outcome = match (subject, &violation.breach) {
        (Subject::Pool(outcome), _) => outcome,
        (_, Breach::NoProfile) => return notices::no_profile(subject.resource(), "cluster"),
        (_, Breach::NodeAccessLost(loss)) => return access::node_access_lost(loss, subject.outcomes()),
        (_, Breach::StorageDestroy(deleted_volumes)) => return storage::storage_destroy(deleted_volumes, causes),
        (Subject::Cluster { cluster, members, .. }, _) => return removal::cluster_destroy(cluster, members, causes),
        (Subject::Other { .. }, _) => unreachable!("no other rule has such a subject"),
    };
    let words = match &violation.breach {
        Breach::ClusterDestroy | Breach::NodeAccessLost(_) | Breach::StorageDestroy(_) => {
            unreachable!("its subject is no pool")
        }
        Breach::ImportEmpty => removal::import_empty(outcome, violation, causes),
        Breach::TagReplace => removal::tag_replace(outcome, violation, causes),
        Breach::PoolRename { successor } => removal::pool_rename(outcome, violation, successor, causes),
        Breach::PoolReplace { room } => removal::pool_replace(outcome, violation, *room, causes),
        Breach::PoolDelete => removal::pool_delete(outcome, violation, causes),
        Breach::ApplyRejected(refusal) => update::apply_rejected(outcome, refusal, causes),
        Breach::NodeRoll { is_drained } => update::node_roll(outcome, violation, *is_drained, causes),
        Breach::MinCountRoll => resize::min_count_roll(outcome, violation, causes),
        Breach::HiddenRescale(count, rescale) => resize::hidden_rescale(outcome, *count, *rescale, causes),
        Breach::ScaleDown => resize::scale_down(outcome, violation, causes),
        Breach::StatefulDestroy(data) => data::stateful_destroy(outcome, violation, *data, causes),
        Breach::VolumeStranded => data::volume_stranded(outcome),
        Breach::EvictingTaint => update::evicting_taint(outcome, violation),
        Breach::PodsUnschedulable(stranded) => rehearsal::pods_unschedulable(outcome, stranded, outcomes),
        Breach::DrainBlocked(blocked) => rehearsal::drain_blocked(outcome, blocked, outcomes),
        Breach::ScalingBounds(bounds) => bounds::scaling_bounds(outcome.pool, *bounds),
        Breach::NoProfile => notices::no_profile(outcome.pool.resource, "node pool"),
        Breach::WeakEvidence(doubts) => notices::weak_evidence(outcome.pool, doubts),
    };
    Message { at_risk: words.at_risk.or(outcome.data().map(|_| "node-local data")), ..words }
}

fn vacant(outcome: &PoolChange<'_>, empty_reason: EmptyReason) -> Message {
    let title = phrases::title(outcome.pool);
    match empty_reason {
        EmptyReason::Empty => Message {
            summary: format!("{title} holds no nodes, so this change takes none away"),
            evidence: vec![phrases::live_count(outcome)],
            ..Message::default()
        },
        EmptyReason::Drained => Message {
            summary: format!("{title} is drained, so its nodes can go"),
            effect: "Files left on a node outside any volume cannot be seen from here, and go with it.".to_owned(),
            evidence: vec![
                "Each node that this change reaches is cordoned, and holds no workload pod and no volume.".to_owned(),
            ],
            ..Message::default()
        },
    }
}

/// Another cause in the same update, unless the first tells of it already.
fn beside<'a>(
    subject: &Subject<'a>,
    first: &Violation<'_>,
    other: &Violation<'a>,
    context: &'a PlanContext<'a>,
) -> Option<String> {
    if matches!((&first.breach, &other.breach), (Breach::MinCountRoll, Breach::HiddenRescale(..))) {
        return None;
    }
    let Message { summary, effect, .. } = words(subject, other, &RootCauses::of(subject, other, context));
    Some(format!("In the same update, {summary} ({}). {effect}", other.rule()))
}

fn advice(text: &Option<String>) -> Option<Remedy> {
    text.as_ref().map(Remedy::say)
}
