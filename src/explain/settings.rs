//! The words for waivers, levels and settings that did nothing.

use crate::finding::{AtRisk, Finding, LetThrough, Message, Patching, Remedy, Waived};
use crate::policy::config::Waiver;
use crate::policy::{Decision, SettingsUsage, Stale, StaleSetting, WaiverStatus};
use crate::registry::Rule;
use crate::severity::Severity;
use crate::util::text;

const COMMAND_LINE: &str = "(command line)";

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
                "The waiver's fingerprint {stored} is of the earlier kind, which leaves out the action. Put {current} in its place."
            )
        }
        WaiverStatus::Expired(last_day) => format!("Its waiver expired on {last_day}."),
        WaiverStatus::ForAnotherChange(change) => {
            format!("A waiver for this address covers change {change}, which is not this one.")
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
        format!("rule = \"{}\"", decision.violation.rule()),
        format!("address = {address}"),
        format!("change = \"{}\"", decision.fingerprint),
        "reason = \"Say here why this change is safe\"".to_owned(),
    ]
}

pub fn stale(stale: Stale<'_>) -> Finding {
    let unmatched = |summary: String, effect: &str| Message {
        summary,
        effect: effect.to_owned(),
        fix: vec![Remedy::say("Correct its spelling, or remove it.")],
        ..Message::default()
    };
    let (address, words, span) = match stale.setting {
        StaleSetting::Expired(waiver, last_day) => {
            (address(waiver), of_waiver(waiver, &format!("expired on {last_day}")), waiver.span.clone())
        }
        StaleSetting::Unused(waiver) => {
            (address(waiver), of_waiver(waiver, "is unused: it covers no finding of this run"), waiver.span.clone())
        }
        StaleSetting::Pool(pool) => {
            let summary = "this [[pool]] entry matches no pool of this run".to_owned();
            (
                pool.address.as_str(),
                unmatched(summary, "Its stateful setting applies to nothing."),
                Some(pool.span.clone()),
            )
        }
        StaleSetting::ProfileTable(table) => {
            let summary = format!("this table of a profile can match nothing: {}", table.flaw);
            (table.name.as_str(), unmatched(summary, "What it describes is not checked."), Some(table.span.clone()))
        }
        StaleSetting::ProviderVersion(name) => {
            let summary = format!("--provider-version {name} names no provider of this run");
            (COMMAND_LINE, unmatched(summary, "That version applies to nothing."), None)
        }
    };
    Finding {
        rule: Rule::StaleWaiver,
        severity: stale.severity,
        is_blocking: stale.is_blocking,
        address: address.to_owned(),
        pool: None,
        words,
        headline: address.to_owned(),
        changes: Vec::new(),
        nodes_removed_max: None,
        stakes: AtRisk::default(),
        covers: Vec::new(),
        fingerprint: stale.fingerprint,
        waived: None,
        waiver: Vec::new(),
        spans: span.into_iter().collect(),
        origins: Vec::new(),
        patching: Patching::Withheld("Only you can say what the setting was meant to be.".to_owned()),
    }
}

fn address(waiver: &Waiver) -> &str {
    waiver.scope.as_ref().map_or(COMMAND_LINE, |(_, address)| address)
}

fn of_waiver(waiver: &Waiver, state: &str) -> Message {
    let subject = match &waiver.scope {
        Some((rule, _)) => format!("the waiver for {rule}"),
        None => format!("--waive {}", waiver.change.as_deref().unwrap_or_default()),
    };
    Message {
        summary: format!("{subject} {state}"),
        evidence: vec![format!("Its reason: {}", waiver.reason)],
        fix: vec![Remedy::say("Remove it once its change is applied.")],
        ..Message::default()
    }
}

pub fn let_through(usage: SettingsUsage) -> Vec<LetThrough> {
    let entries = usage.lowered.into_iter().map(|((file, rule), lowered)| LetThrough {
        rule,
        level: lowered.level,
        file,
        count: lowered.count,
        severity: lowered.severity,
        covers: lowered.stood_for.into_iter().collect(),
    });
    entries.collect()
}
