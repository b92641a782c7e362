//! Levels, waivers and precedence. No other stage decides what is shown, or what blocks.

pub mod config;
mod fingerprint;
mod first_fingerprint;
mod precedence;
mod spelling;
mod usage;
mod waiver_status;

use fingerprint::Fingerprints;
pub use first_fingerprint::{FirstFingerprints, FirstReading};
use jiff::civil::Date;
pub use usage::{SettingsUsage, Stale};
use waiver_status::Waivable;
pub use waiver_status::WaiverStatus;

use crate::policy::config::{Config, Waivers};
use crate::rules::EmptyReason;
use crate::rules::{FailOn, Level, Severity};
use crate::rules::{Role, Rule};
use crate::rules::{Subject, Violation, Violations};

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub config: &'a Config,
    pub for_this_run: &'a Waivers,
    pub fail_on: FailOn,
    pub today: Date,
}

/// A violation that gets a finding.
pub struct Decision<'a> {
    pub subject: &'a Subject<'a>,
    pub violation: &'a Violation<'a>,
    /// After levels and waivers.
    pub severity: Severity,
    pub is_blocking: bool,
    /// Why it is only a note.
    pub empty_reason: Option<EmptyReason>,
    pub fingerprint: String,
    pub waiver_status: WaiverStatus<'a>,
    /// The rules that say less of the same event.
    pub superseded: Vec<Rule>,
    /// Other causes in the same change, which would be shown if this one were not.
    pub behind: Vec<&'a Violation<'a>>,
}

/// A violation, with all that bears on it alone.
struct Leveled<'a> {
    violation: &'a Violation<'a>,
    empty_reason: Option<EmptyReason>,
    /// Before its level.
    natural: Severity,
    /// After its level; None if that is off.
    severity_with_level: Option<Severity>,
}

impl Settings<'_> {
    /// A note means that nothing is at risk, so a level raises it only for a rule that never gives more than a note.
    fn level(&self, rule: Rule, natural: Severity) -> Option<Severity> {
        let Some(level) = self.config.levels.get(&rule).copied().map(Level::severity) else { return Some(natural) };
        let may_raise = natural > Severity::Note || matches!(rule.definition().role, Role::Notice | Role::Footnote);
        level.map(|level| if may_raise { level } else { natural })
    }
}

/// `first_fingerprints` is needed only where a waiver has a fingerprint.
pub fn decide<'a>(
    found: &'a Violations<'a>,
    settings: Settings<'a>,
    first_fingerprints: Option<&FirstFingerprints<'_>>,
    usage: &mut SettingsUsage,
) -> Vec<Decision<'a>> {
    let subject = &found.subject;
    let with_level = |violation: &'a Violation<'a>| {
        let empty_reason = empty_reason(subject, violation);
        let natural = if empty_reason.is_some() { Severity::Note } else { violation.severity };
        Leveled { violation, empty_reason, natural, severity_with_level: settings.level(violation.rule, natural) }
    };
    let leveled: Vec<Leveled<'a>> = found.violations.iter().map(with_level).collect();
    let mut candidates = Vec::new();
    let mut judged = Vec::new();
    for Leveled { violation, severity_with_level, .. } in &leveled {
        let fingerprints = Fingerprints::of(subject, violation);
        let waiver_status = match severity_with_level {
            Some(severity) if *severity > Severity::Note => {
                let first = first_fingerprints.and_then(|all| all.of(subject, violation));
                Waivable { subject, violation, severity: *severity, fingerprints: &fingerprints, first }
                    .consult(settings)
            }
            _ => (WaiverStatus::Unwaived, Vec::new()),
        };
        candidates.push(precedence::Candidate {
            rule: violation.rule,
            severity: *severity_with_level,
            scope: waiver_status.0.scope(),
        });
        judged.push((fingerprints.current, waiver_status));
    }
    let order = precedence::arrange(&candidates);
    for (position, superseded) in &order.not_superseded {
        let Leveled { violation, natural, severity_with_level, .. } = &leveled[*position];
        usage.note_used(&judged[*position].1.1);
        if *severity_with_level < Some(*natural) {
            usage.note_lowered(settings.config, violation.rule, *natural, superseded);
        }
    }
    let decision = |shown: precedence::Shown| {
        let (Leveled { violation, empty_reason, severity_with_level, .. }, (fingerprint, (waiver_status, _))) =
            (&leveled[shown.position], &judged[shown.position]);
        let severity = severity_with_level.filter(|_| waiver_status.scope().is_none()).unwrap_or(Severity::Note);
        Decision {
            subject,
            violation,
            severity,
            is_blocking: settings.fail_on.blocks(severity),
            empty_reason: *empty_reason,
            fingerprint: fingerprint.clone(),
            waiver_status: waiver_status.clone(),
            superseded: shown.superseded,
            behind: shown.behind.into_iter().map(|position| leveled[position].violation).collect(),
        }
    };
    order.shown.into_iter().map(decision).collect()
}

/// Any violation that takes nodes or evicts pods is harmless where the pool is empty or drained.
fn empty_reason(subject: &Subject<'_>, violation: &Violation<'_>) -> Option<EmptyReason> {
    match subject {
        Subject::Pool(pool_change) if !violation.losses.is_empty() => pool_change.empty_reason(),
        _ => None,
    }
}
