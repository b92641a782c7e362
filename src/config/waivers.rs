//! Matches findings with waivers, and keeps track of the waivers that did nothing.

use std::cell::Cell;
use std::collections::HashMap;
use std::path::Path;

use aho_corasick::BuildError;
use jiff::civil::Date;
use toml::Spanned;

use super::file::WaiverEntry;
use super::pattern::{Pattern, Shortlist};
use crate::finding::{Finding, FixStep, Severity, Span, Waived};
use crate::rules::STALE_WAIVER;
use crate::span::Lines;
use crate::text;

struct Waiver {
    /// None on the command line, where the fingerprint implies it.
    rule: Option<&'static str>,
    address: Pattern,
    reason: String,
    expires: Option<Date>,
    change: Option<String>,
    span: Option<Span>,
    is_used: Cell<bool>,
}

#[derive(Default)]
pub struct Waivers {
    waivers: Vec<Waiver>,
    /// Of those without a fingerprint.
    shortlist: Shortlist,
    by_fingerprint: HashMap<String, Vec<usize>>,
    /// The fingerprint that is waived for a rule at an address.
    waived_changes: HashMap<(&'static str, String), String>,
    origin: String,
}

impl Waivers {
    pub(super) fn new(entries: Vec<Spanned<WaiverEntry>>, path: &Path, source: &str) -> Result<Waivers, BuildError> {
        let lines = Lines::new(path, source.to_owned());
        let waiver = |entry: Spanned<WaiverEntry>| {
            let span = Some(lines.span(entry.span(), "this waiver"));
            let WaiverEntry { rule, address, reason, expires, change } = entry.into_inner();
            let change = change.map(|change| change.0);
            Waiver {
                rule: Some(rule.0),
                address: Pattern::new(address.0),
                reason: reason.0,
                expires,
                change,
                span,
                is_used: Cell::new(false),
            }
        };
        let waivers = Waivers::indexed(
            entries.into_iter().map(waiver).collect(),
            &path.file_name().unwrap_or_default().to_string_lossy(),
        );
        let open = waivers.waivers.iter().enumerate().filter(|(_, waiver)| waiver.change.is_none());
        Ok(Waivers {
            shortlist: Shortlist::new(open.map(|(position, waiver)| (position, &waiver.address)))?,
            ..waivers
        })
    }

    /// From `--waive FINGERPRINT=REASON`.
    pub fn for_this_run(given: &[(String, String)]) -> Waivers {
        let waiver = |(change, reason): &(String, String)| Waiver {
            rule: None,
            address: Pattern::new("*".to_owned()),
            reason: reason.clone(),
            expires: None,
            change: Some(change.clone()),
            span: None,
            is_used: Cell::new(false),
        };
        Waivers::indexed(given.iter().map(waiver).collect(), "--waive")
    }

    fn indexed(waivers: Vec<Waiver>, origin: &str) -> Waivers {
        let mut all = Waivers { origin: origin.to_owned(), ..Waivers::default() };
        for (position, waiver) in waivers.iter().enumerate() {
            let Some(change) = &waiver.change else { continue };
            all.by_fingerprint.entry(change.clone()).or_default().push(position);
            all.waived_changes.extend(waiver.rule.map(|rule| ((rule, waiver.address.text.clone()), change.clone())));
        }
        Waivers { waivers, ..all }
    }

    /// Turns `finding` into a note if a waiver covers it, and else says why one that names it does not.
    pub fn apply(&self, finding: &mut Finding, today: Date) {
        let severity = finding.waived.as_ref().map_or(finding.severity, |waived| waived.severity);
        if severity == Severity::Note {
            return;
        }
        let pinned = self.by_fingerprint.get(&finding.fingerprint).into_iter().flatten().copied();
        let candidates =
            pinned.chain(self.shortlist.candidates(&finding.address)).map(|position| &self.waivers[position]);
        let fits = |waiver: &&Waiver| {
            waiver.rule.is_none_or(|rule| rule == finding.rule) && waiver.address.matches(&finding.address)
        };
        let (valid, expired): (Vec<_>, Vec<_>) =
            candidates.filter(fits).partition(|waiver| waiver.expired(today).is_none());
        valid.iter().for_each(|waiver| waiver.is_used.set(true));
        if let Some(waiver) = valid.first() {
            finding.severity = Severity::Note;
            finding.waived.get_or_insert_with(|| Waived {
                reason: waiver.reason.clone(),
                severity,
                by: self.origin.clone(),
                is_pinned: waiver.change.is_some(),
            });
        } else if let Some(expires) = expired.iter().find_map(|waiver| waiver.expires) {
            finding.evidence.push(format!("Its waiver expired on {expires}."));
        } else if let Some(change) = self.waived_changes.get(&(finding.rule, finding.address.clone())) {
            finding.evidence.push(format!("A waiver for this address covers change {change}, which is not this one."));
        }
    }

    /// A note for each expired waiver and, if `all_plans_were_read`, for each that covered nothing.
    pub fn stale(&self, today: Date, all_plans_were_read: bool) -> Vec<Finding> {
        let note = |waiver: &Waiver| {
            let state = match waiver.expired(today) {
                Some(expires) => format!("expired on {expires}"),
                None if all_plans_were_read && !waiver.is_used.get() => {
                    "is unused: it covers no finding of this run".to_owned()
                }
                None => return None,
            };
            let change = waiver.change.as_deref().unwrap_or_default();
            let subject = waiver.rule.map_or(format!("--waive {change}"), |rule| format!("the waiver for {rule}"));
            let address = if waiver.rule.is_some() { &waiver.address.text } else { "(command line)" };
            let mut finding = Finding::new(STALE_WAIVER, Severity::Note, address, format!("{subject} {state}"));
            finding.evidence.push(format!("Its reason: {}", waiver.reason));
            finding.fix.push(FixStep::say("Remove it once its change is applied."));
            finding.spans.extend(waiver.span.clone());
            finding.seal(&format!("{subject} {change}"), []);
            Some(finding)
        };
        self.waivers.iter().filter_map(note).collect()
    }
}

impl Waiver {
    fn expired(&self, today: Date) -> Option<Date> {
        self.expires.filter(|last_day| *last_day < today)
    }
}

/// The lines of the waiver that covers exactly `finding`.
pub fn snippet(finding: &Finding) -> Vec<String> {
    if finding.severity == Severity::Note {
        return Vec::new();
    }
    let address = &finding.address;
    let needs_escapes = address.contains('\'') || address.contains("##") || address.chars().any(text::is_unprintable);
    let address = if needs_escapes || !address.contains('"') { text::quoted(address) } else { format!("'{address}'") };
    vec![
        "[[waiver]]".to_owned(),
        format!("rule = \"{}\"", finding.rule),
        format!("address = {address}"),
        format!("change = \"{}\"", finding.fingerprint),
        "reason = \"Say here why this change is safe\"".to_owned(),
    ]
}
