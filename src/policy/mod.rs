//! Levels, waivers and precedence. No other stage decides what is shown, or what blocks.

pub mod config;
mod fingerprint;
mod first_fingerprint;
mod precedence;
mod spelling;
mod usage;
mod waiver_status;

pub use first_fingerprint::{FirstFingerprints, FirstReading};
use jiff::civil::Date;
pub use usage::{SettingsUsage, Stale};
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
    pub stands_in_for: Vec<Rule>,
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
    levelled: Option<Severity>,
}

impl Settings<'_> {
    /// A note says that nothing is at stake, so a level raises one only for a rule that gives nothing else.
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
        Leveled { violation, empty_reason, natural, levelled: settings.level(violation.rule, natural) }
    };
    let leveled: Vec<Leveled<'a>> = found.violations.iter().map(with_level).collect();
    let mut candidates = Vec::new();
    let mut judged = Vec::new();
    for Leveled { violation, levelled, .. } in &leveled {
        let fingerprint = fingerprint::current(subject, violation);
        let waiver_status = match levelled {
            Some(severity) if *severity > Severity::Note => {
                let first = first_fingerprints.and_then(|all| all.of(subject, violation));
                waiver_status::consult(subject, violation.rule, *severity, (&fingerprint, first), settings)
            }
            _ => (WaiverStatus::Unwaived, Vec::new()),
        };
        candidates.push(precedence::Candidate {
            rule: violation.rule,
            severity: *levelled,
            cover: waiver_status.0.cover(),
        });
        judged.push((fingerprint, waiver_status));
    }
    let order = precedence::arrange(&candidates);
    for (position, stood_for) in &order.heard {
        let Leveled { violation, natural, levelled, .. } = &leveled[*position];
        usage.note_used(&judged[*position].1.1);
        if *levelled < Some(*natural) {
            usage.note_lowered(settings.config, violation.rule, *natural, stood_for);
        }
    }
    let decision = |shown: precedence::Shown| {
        let (Leveled { violation, empty_reason, levelled, .. }, (fingerprint, (waiver_status, _))) =
            (&leveled[shown.position], &judged[shown.position]);
        let severity = levelled.filter(|_| waiver_status.cover().is_none()).unwrap_or(Severity::Note);
        Decision {
            subject,
            violation,
            severity,
            is_blocking: settings.fail_on.blocks(severity),
            empty_reason: *empty_reason,
            fingerprint: fingerprint.clone(),
            waiver_status: waiver_status.clone(),
            stands_in_for: shown.stands_in_for,
            behind: shown.behind.into_iter().map(|position| leveled[position].violation).collect(),
        }
    };
    order.shown.into_iter().map(decision).collect()
}

/// A pool that is empty or drained is so for every rule that takes its nodes or evicts its pods.
fn empty_reason(subject: &Subject<'_>, violation: &Violation<'_>) -> Option<EmptyReason> {
    match subject {
        Subject::Pool(pool_change) if !violation.losses.is_empty() => pool_change.empty_reason(),
        _ => None,
    }
}
