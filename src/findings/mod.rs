//! Puts a decision, its rule's message and its patch together as a finding, which is plain data.

mod at_risk;
mod brief;
mod finding;
mod node_rows;
mod patching;
mod plan_diff;
mod rehearsal;
mod settings;
mod waivers;

use std::collections::HashSet;

use crate::policy::Decision;
use crate::rules::messages::{machines, phrases};
use crate::rules::{AtRisk, EmptyReason, PlanContext, PoolChange, RootCauses, Subject, Violation};
use crate::terraform::highlight::Highlight;
use crate::terraform::plan::Resource;
use crate::util::span::Span;

pub use finding::*;
pub use rehearsal::report as of_rehearsal;
pub use settings::{let_through, of_stale_setting};

pub use crate::rules::{Act, Level, Message, Remedy, Rule, Severity, VolumeRow};

/// The findings of one plan.
pub fn of_plan<'a>(decisions: &[Decision<'a>], context: &'a PlanContext<'a>) -> Vec<Finding> {
    let all_causes: Vec<RootCauses<'a>> =
        decisions.iter().map(|decision| RootCauses::of(decision.subject, decision.violation, context)).collect();
    let patchings = patching::of(decisions, context);
    decisions
        .iter()
        .zip(&all_causes)
        .zip(patchings)
        .map(|((decision, causes), patching)| finding(decision, causes, patching))
        .collect()
}

fn finding<'a>(decision: &Decision<'a>, causes: &RootCauses<'a>, mut patching: Patching) -> Finding {
    let Decision { subject, violation, .. } = decision;
    let mut message = violation.detail.message(violation, causes);
    if let Subject::Pool(pool_change) = subject {
        message.at_risk = message.at_risk.or(pool_change.data().map(|_| "node-local data"));
    }
    message.cause = causes.sentences();
    if let Some((empty_reason, pool_change)) = decision.empty_reason.zip(subject.pool_changes().first()) {
        message = Message { highlights: message.highlights, ..of_empty_pool(pool_change, empty_reason) };
    }
    message
        .evidence
        .extend(decision.behind.iter().filter_map(|other| beside(subject, violation, other, causes.context)));
    message.evidence.extend(waivers::waiver_remark(decision));
    let waived = waivers::waived(decision);
    message.evidence.extend(waived.as_ref().and_then(|waived| waived.unbounded.clone()));
    if let Some(kube_context) = causes.context.commands.kube_context {
        let after_patch =
            if let Patching::Offered(offer) = &mut patching { offer.next.as_mut_slice() } else { &mut [] };
        message.fix.iter_mut().chain(&mut message.next).chain(after_patch).for_each(|step| step.aim_at(kube_context));
    }
    let brief = Brief {
        unwaived: waivers::waiver_remark(decision).filter(|_| waived.is_none()),
        ..brief::of(decision, &message, &patching)
    };
    let spans = spans(decision, &message.highlights, causes.context);
    message.highlights.splice(..0, causes.highlights());
    let mut highlighted = HashSet::new();
    message.highlights.retain(|highlight| highlighted.insert((highlight.elsewhere.clone(), highlight.path.clone())));
    Finding {
        rule: violation.rule,
        severity: decision.severity,
        is_blocking: decision.is_blocking,
        address: subject.resource().address.clone(),
        pool: match subject {
            Subject::Pool(pool_change) => pool_change.pool.name().public_text(),
            Subject::Cluster { .. } | Subject::Deletion(_) | Subject::Other { .. } => None,
        },
        headline: plan_diff::headline(subject.resource()),
        changes: plan_diff::changes(subject, violation),
        nodes_removed_max: waivers::shown_nodes(decision),
        at_risk: if decision.empty_reason.is_some() { AtRisk::default() } else { at_risk::of(subject, violation) },
        covers: decision.superseded.iter().copied().chain(decision.behind.iter().map(|other| other.rule)).collect(),
        fingerprint: decision.fingerprint.clone(),
        waived,
        waiver: waivers::waiver_lines(decision),
        spans,
        origins: causes.origins(),
        patching,
        brief,
        goes_in_turn: subject.pool_changes().iter().any(|pool_change| pool_change.pool.profile.is_one_machine()),
        message,
    }
}

/// Each highlight is looked for in its own resource. An edit elsewhere comes first, since it is what the user wrote.
fn spans(decision: &Decision<'_>, highlights: &[Highlight], context: &PlanContext<'_>) -> Vec<Span> {
    let own = decision.subject.resource();
    let mut edited: Vec<&Resource> =
        decision.violation.losses.iter().flat_map(|loss| &loss.edit).map(|edit| edit.resource).collect();
    edited.retain(|resource| resource.address != own.address);
    edited.dedup_by_key(|resource| &resource.address);
    let in_resource = |resource: &Resource| {
        let is_its = |highlight: &&Highlight| *highlight.elsewhere.as_ref().unwrap_or(&own.address) == resource.address;
        let highlights: Vec<Highlight> = highlights.iter().filter(is_its).cloned().collect();
        context.locator.map(|locator| locator.spans(&highlights, resource)).unwrap_or_default()
    };
    edited.into_iter().chain([own]).flat_map(in_resource).collect()
}

fn of_empty_pool(pool_change: &PoolChange<'_>, empty_reason: EmptyReason) -> Message {
    let title = phrases::title(pool_change.pool);
    match empty_reason {
        EmptyReason::Empty if pool_change.pool.profile.is_one_machine() => Message {
            summary: format!("{title} has left the cluster, so its machine can go"),
            evidence: vec!["The evidence has the Nodes of the machines beside it, and none for this one.".to_owned()],
            ..Message::default()
        },
        EmptyReason::Empty => Message {
            summary: format!("{title} holds no nodes, so this change takes none away"),
            evidence: vec![phrases::live_count(pool_change)],
            ..Message::default()
        },
        EmptyReason::Drained => Message {
            fix: Vec::from_iter(machines::leave_etcd(pool_change)),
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
    if first.detail.tells_of(other.rule) {
        return None;
    }
    let Message { summary, effect, .. } = other.detail.message(other, &RootCauses::of(subject, other, context));
    Some(format!("In the same update, {summary} ({}). {effect}", other.rule))
}
