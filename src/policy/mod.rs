//! Levels, waivers and precedence. No other stage decides what is shown, or what blocks.

pub mod config;
mod fingerprint;
mod ledger;
mod precedence;
mod spelling;
mod waiving;

use jiff::civil::Date;
pub use ledger::{Ledger, Stale, StaleSetting};
pub use waiving::Waiving;

use crate::inventory::Inventory;
use crate::policy::config::{Config, Waivers};
use crate::registry::{Role, Rule};
use crate::rules::{Charge, Subject, Violation};
use crate::severity::{FailOn, Level, Severity};
use crate::simulate::Vacancy;

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub config: &'a Config,
    pub for_this_run: &'a Waivers,
    pub fail_on: FailOn,
    pub today: Date,
}

/// A violation that gets a finding.
pub struct Ruling<'a> {
    pub subject: &'a Subject<'a>,
    pub violation: &'a Violation<'a>,
    /// After levels and waivers.
    pub severity: Severity,
    pub is_blocking: bool,
    /// Why it is only a note.
    pub vacancy: Option<Vacancy>,
    pub fingerprint: String,
    pub waiving: Waiving<'a>,
    /// The rules that say less of the same event.
    pub stands_in_for: Vec<Rule>,
    /// Other causes in the same change, which would be shown if this one were not.
    pub behind: Vec<&'a Violation<'a>>,
}

/// A violation, with all that bears on it alone.
struct Weighed<'a> {
    violation: &'a Violation<'a>,
    vacancy: Option<Vacancy>,
    /// Before its level.
    natural: Severity,
    /// After its level; None if that is off.
    levelled: Option<Severity>,
}

impl Settings<'_> {
    /// A note says that nothing is at stake, so a level raises one only for a rule that gives nothing else.
    fn level(&self, rule: Rule, natural: Severity) -> Option<Severity> {
        let Some(level) = self.config.levels.get(&rule).copied().map(Level::severity) else { return Some(natural) };
        let may_raise = natural > Severity::Note || matches!(rule.role(), Role::Notice | Role::Footnote);
        level.map(|level| if may_raise { level } else { natural })
    }
}

/// `as_first_shown` is the same plan as stored fingerprints of the first kind saw it.
pub fn decide<'a>(
    charge: &'a Charge<'a>,
    settings: Settings<'a>,
    as_first_shown: Option<&Inventory<'_>>,
    ledger: &mut Ledger,
) -> Vec<Ruling<'a>> {
    let subject = &charge.subject;
    let weigh = |violation: &'a Violation<'a>| {
        let vacancy = vacancy(subject, violation);
        let natural = if vacancy.is_some() { Severity::Note } else { violation.severity };
        Weighed { violation, vacancy, natural, levelled: settings.level(violation.rule(), natural) }
    };
    let weighed: Vec<Weighed<'a>> = charge.violations.iter().map(weigh).collect();
    let mut cases = Vec::new();
    let mut judged = Vec::new();
    for Weighed { violation, levelled, .. } in &weighed {
        let fingerprint = fingerprint::current(subject, violation);
        let waiving = match levelled {
            Some(severity) if *severity > Severity::Note => {
                let first = as_first_shown.and_then(|inventory| fingerprint::first(subject, violation, inventory));
                waiving::consult(subject, violation.rule(), *severity, (&fingerprint, first), settings)
            }
            _ => (Waiving::Unwaived, Vec::new()),
        };
        cases.push(precedence::Case { rule: violation.rule(), severity: *levelled, cover: waiving.0.cover() });
        judged.push((fingerprint, waiving));
    }
    let order = precedence::arrange(&cases);
    for (position, stood_for) in &order.heard {
        let Weighed { violation, natural, levelled, .. } = &weighed[*position];
        ledger.note_used(&judged[*position].1.1);
        if *levelled < Some(*natural) {
            ledger.note_lowered(settings.config, violation.rule(), *natural, stood_for);
        }
    }
    let ruling = |shown: precedence::Shown| {
        let (Weighed { violation, vacancy, levelled, .. }, (fingerprint, (waiving, _))) =
            (&weighed[shown.position], &judged[shown.position]);
        let severity = levelled.filter(|_| waiving.cover().is_none()).unwrap_or(Severity::Note);
        Ruling {
            subject,
            violation,
            severity,
            is_blocking: settings.fail_on.blocks(severity),
            vacancy: *vacancy,
            fingerprint: fingerprint.clone(),
            waiving: waiving.clone(),
            stands_in_for: shown.stands_in_for,
            behind: shown.behind.into_iter().map(|position| weighed[position].violation).collect(),
        }
    };
    order.shown.into_iter().map(ruling).collect()
}

/// A pool that is empty or drained is so for every rule that takes its nodes or evicts its pods.
fn vacancy(subject: &Subject<'_>, violation: &Violation<'_>) -> Option<Vacancy> {
    match subject {
        Subject::Pool(outcome) if !violation.losses.is_empty() => outcome.vacancy(),
        _ => None,
    }
}
