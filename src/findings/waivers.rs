//! The words for the waiver that covers a finding, that fails to, or that would.

use super::Waived;
use crate::policy::config::{Bounds, Excess};
use crate::policy::{Decision, WaiverStatus};
use crate::rules::{Harm, Severity};
use crate::util::text::{self, counted, listed};

pub fn waived(decision: &Decision<'_>) -> Option<Waived> {
    let WaiverStatus::Waived { waiver, file, severity } = decision.waiver_status else { return None };
    let by = file.and_then(|file| file.file_name()).map_or("--waive".into(), |name| name.to_string_lossy());
    let (renewal, unbounded) = (waiver_remark(decision), unbounded_harm(&waiver.bounds, decision));
    Some(Waived { reason: waiver.reason.clone(), severity, by: by.into_owned(), renewal, unbounded })
}

/// The nodes and volumes that a waiver lets through because it has no bound on them.
fn unbounded_harm(bounds: &Bounds, decision: &Decision<'_>) -> Option<String> {
    let harm = Harm::of(decision.subject, decision.violation);
    let nodes = (bounds.max_nodes.is_none() && harm.nodes != Some(0)).then(|| nodes_taken(decision));
    let volumes = (bounds.volumes.is_none() && !harm.volumes.is_empty())
        .then(|| format!("the loss or outage of {}", listed(&harm.volumes)));
    let parts: Vec<String> = nodes.into_iter().chain(volumes).collect();
    (!parts.is_empty()).then(|| format!("The waiver sets no bound on this, and lets through {}.", parts.join(", and ")))
}

/// None where the number is not known, or may not be shown.
pub fn shown_nodes(decision: &Decision<'_>) -> Option<u64> {
    let hides_numbers = decision.subject.pool_changes().iter().any(|pool_change| pool_change.pool.hides_numbers());
    decision.violation.nodes_removed_max.filter(|_| !hides_numbers)
}

fn nodes_taken(decision: &Decision<'_>) -> String {
    match (shown_nodes(decision), decision.violation.nodes_removed_max) {
        (Some(nodes), _) => format!("up to {}", counted(nodes, "node")),
        (None, Some(_)) => "a sensitive number of nodes".to_owned(),
        (None, None) => "an unknown number of nodes".to_owned(),
    }
}

fn beyond_bounds(excess: &Excess, decision: &Decision<'_>) -> String {
    let nodes =
        excess.max_nodes.map(|most| format!("it has max-nodes = {most}, and this takes {}", nodes_taken(decision)));
    let volumes = (!excess.volumes.is_empty()).then(|| format!("its volumes leave out {}", listed(&excess.volumes)));
    format!("Its waiver does not cover this: {}.", nodes.into_iter().chain(volumes).collect::<Vec<_>>().join("; "))
}

/// Why a waiver that names the finding does not cover it, or should be renewed.
pub fn waiver_remark(decision: &Decision<'_>) -> Option<String> {
    let current = &decision.fingerprint;
    Some(match &decision.waiver_status {
        WaiverStatus::Unwaived => return None,
        WaiverStatus::Waived { waiver, .. } => {
            let stored = waiver.change.as_ref().filter(|stored| *stored != current)?;
            format!(
                "The waiver's fingerprint {stored} is of an earlier kind, which another change may share. Put {current} in its place."
            )
        }
        WaiverStatus::Exceeded(excess) => beyond_bounds(excess, decision),
        WaiverStatus::Expired(last_day) => format!("Its waiver expired on {last_day}."),
        WaiverStatus::ForAnotherChange(change) => {
            format!("A waiver for this address covers change {change}, which is not this one.")
        }
        WaiverStatus::MadeWithoutLostVolumes(change) => {
            format!("The waiver for change {change} is for this edit, but was made when no volume was seen to be lost.")
        }
        WaiverStatus::OverHiddenId(change) => format!(
            "The waiver for change {change} covers nothing: it is of the earlier kind and was made over a hidden id, so a pool in another environment may share it."
        ),
    })
}

/// The lines of the waiver that covers exactly this finding.
pub fn waiver_lines(decision: &Decision<'_>) -> Vec<String> {
    if decision.severity == Severity::Note {
        return Vec::new();
    }
    let address = &decision.subject.resource().address;
    let needs_escapes = address.contains('\'') || address.contains("##") || address.chars().any(text::is_unprintable);
    let address = if needs_escapes || !address.contains('"') { text::quoted(address) } else { format!("'{address}'") };
    let volumes = Harm::of(decision.subject, decision.violation).volumes;
    let volumes: Vec<String> = volumes.iter().map(|claim| text::quoted(claim)).collect();
    let lines = [
        Some("[[waiver]]".to_owned()),
        Some(format!("rule = \"{}\"", decision.violation.rule)),
        Some(format!("address = {address}")),
        Some(format!("change = \"{}\"", decision.fingerprint)),
        shown_nodes(decision).map(|nodes| format!("max-nodes = {nodes}")),
        Some(format!("volumes = [{}]", volumes.join(", "))),
        Some(format!("reason = \"{}\"", crate::rules::PLACEHOLDER_REASON)),
    ];
    lines.into_iter().flatten().collect()
}
