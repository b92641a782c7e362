//! An audit becomes text.

mod human;
mod junit;
mod markdown;

use serde::Serialize;

use super::{TerminalStyle, Verdict};
use crate::audit::{Audit, Concern, ScenarioResult};
use crate::util::text;

/// Of a short report.
const MOST_CONCERNS: usize = 4;
const MOST_SUBJECTS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum AuditFormat {
    Human,
    Json,
    Markdown,
    Junit,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Length {
    Short,
    Verbose,
}

#[derive(Serialize)]
struct Json<'a> {
    schema_version: u32,
    verdict: Verdict,
    scenarios: &'a [ScenarioResult],
    to_mend: &'a [Concern],
    missing_evidence: &'a [String],
    not_played: Vec<&'static str>,
}

impl AuditFormat {
    pub fn render(self, audit: &Audit, length: Length, look: TerminalStyle) -> String {
        match self {
            AuditFormat::Human => human::render(audit, length, look),
            AuditFormat::Json => text::json(&Json {
                schema_version: 1,
                verdict: if audit.conclusion.is_blocked() { Verdict::Blocked } else { Verdict::Pass },
                scenarios: &audit.scenarios,
                to_mend: &audit.concerns,
                missing_evidence: &audit.conclusion.missing,
                not_played: audit.conclusion.unplayed.iter().map(|kind| kind.name()).collect(),
            }),
            AuditFormat::Markdown => markdown::render(audit, length),
            AuditFormat::Junit => junit::render(audit),
        }
    }
}

impl Length {
    /// The items that are shown, and how many are not.
    fn cut<T>(self, items: &[T], most: usize) -> (&[T], usize) {
        let shown = if self == Length::Verbose { items.len() } else { items.len().min(most) };
        (&items[..shown], items.len() - shown)
    }
}

fn subjects(concern: &Concern, length: Length) -> String {
    match length.cut(&concern.subjects, MOST_SUBJECTS) {
        (shown, 0) => shown.join(", "),
        (shown, more) => format!("{} and {more} more", shown.join(", ")),
    }
}
