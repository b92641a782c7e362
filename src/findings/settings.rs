//! The words for waivers, levels and settings that did nothing.

use super::{Finding, LetThrough, Patching, Waived};
use crate::policy::{Decision, SettingsUsage, Stale, WaiverStatus};
use crate::rules::{AtRisk, Rule, Severity};
use crate::util::text;

pub fn waived(decision: &Decision<'_>) -> Option<Waived> {
    let WaiverStatus::Waived { waiver, file, severity } = decision.waiver_status else { return None };
    let by = file.and_then(|file| file.file_name()).map_or("--waive".into(), |name| name.to_string_lossy());
    Some(Waived { reason: waiver.reason.clone(), severity, by: by.into_owned(), renewal: waiver_remark(decision) })
}

/// Why a waiver that names the finding does not cover it, or should be renewed.
pub fn waiver_remark(decision: &Decision<'_>) -> Option<String> {
    let current = &decision.fingerprint;
    Some(match decision.waiver_status {
        WaiverStatus::Unwaived => return None,
        WaiverStatus::Waived { waiver, .. } => {
            let stored = waiver.change.as_ref().filter(|stored| *stored != current)?;
            format!(
                "The waiver's fingerprint {stored} is of an earlier kind, which another change may share. Put {current} in its place."
            )
        }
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
    vec![
        "[[waiver]]".to_owned(),
        format!("rule = \"{}\"", decision.violation.rule),
        format!("address = {address}"),
        format!("change = \"{}\"", decision.fingerprint),
        "reason = \"Say here why this change is safe\"".to_owned(),
    ]
}

pub fn of_stale_setting(stale: Stale<'_>) -> Finding {
    let address = stale.setting.address();
    Finding {
        rule: Rule::StaleWaiver,
        severity: stale.severity,
        is_blocking: stale.is_blocking,
        address: address.to_owned(),
        pool: None,
        message: stale.setting.message(),
        headline: address.to_owned(),
        changes: Vec::new(),
        nodes_removed_max: None,
        at_risk: AtRisk::default(),
        covers: Vec::new(),
        fingerprint: stale.fingerprint,
        waived: None,
        waiver: Vec::new(),
        spans: stale.span.cloned().into_iter().collect(),
        origins: Vec::new(),
        patching: Patching::Withheld("Only you can say what the setting was meant to be.".to_owned()),
    }
}

pub fn let_through(usage: SettingsUsage) -> Vec<LetThrough> {
    let entries = usage.lowered.into_iter().map(|((file, rule), lowered)| LetThrough {
        rule,
        level: lowered.level,
        file,
        count: lowered.count,
        severity: lowered.severity,
        covers: lowered.superseded.into_iter().collect(),
    });
    entries.collect()
}
