//! What a check found, in its final words. Renderers read it, and nothing edits it.

use serde::Serialize;
use std::path::PathBuf;
use std::rc::Rc;

use crate::fix::Patch;
use crate::rules::{AtRisk, Level, Message, Remedy, Rule, Severity};
use crate::util::span::{Origin, Span};
use crate::util::text;

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: Rule,
    pub severity: Severity,
    pub is_blocking: bool,
    pub address: String,
    pub pool: Option<String>,
    pub message: Message,
    /// The first line of the resource's diff, as `terraform plan` would word it.
    pub headline: String,
    pub changes: Vec<ChangedAttribute>,
    pub nodes_removed_max: Option<u64>,
    pub at_risk: AtRisk,
    /// The other rules that fit the change, and have no finding because this one speaks for them.
    pub covers: Vec<Rule>,
    pub fingerprint: String,
    pub waived: Option<Waived>,
    /// The lines of the waiver that would cover it; none for a note.
    pub waiver: Vec<String>,
    /// The first is the finding's location; the rest are related places.
    pub spans: Vec<Span>,
    /// The edits behind it, the most telling first.
    pub origins: Vec<Origin>,
    pub patching: Patching,
    /// Whether its steps must end before those of a like finding begin.
    pub goes_in_turn: bool,
}

#[derive(Clone, Debug)]
pub enum Patching {
    Unneeded,
    Offered(Offer),
    /// With the reason.
    Withheld(String),
    /// This file is no longer what the plan was made from.
    Stale(PathBuf),
}

#[derive(Clone, Debug)]
pub struct Offer {
    pub patch: Rc<Patch>,
    /// Follows "The patch".
    pub does: String,
    /// What is left to do once it is applied.
    pub next: Vec<Remedy>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ChangedAttribute {
    pub path: String,
    pub before: String,
    pub after: String,
    pub forces_replacement: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Waived {
    pub reason: String,
    /// The severity without the waiver.
    pub severity: Severity,
    /// `--waive`, or the configuration file.
    pub by: String,
    /// How to renew a fingerprint of the earlier kind. The evidence has it too.
    #[serde(skip)]
    pub renewal: Option<String>,
    /// What it lets through for want of a bound. The evidence has it too.
    #[serde(skip)]
    pub unbounded: Option<String>,
}

/// What the rehearsal of one plan showed. All is empty without cluster evidence.
#[derive(Clone, Debug, Default)]
pub struct RehearsalReport {
    /// None if none was made.
    pub lists: Option<RehearsalLists>,
    pub affected: Vec<AffectedWorkload>,
    /// The verdict, with the nodes and room before and after.
    pub line: Option<String>,
    /// What to collect for a rehearsal, or for a better one.
    pub note: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct RehearsalLists {
    pub unschedulable: Vec<String>,
    pub drain_blocked_by: Vec<String>,
    pub all_replicas_down: Vec<String>,
    pub gone_for_good: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct AffectedWorkload {
    pub workload: String,
    pub fate: String,
}

/// The findings of one rule that one level lowered or turned off.
#[derive(Clone, Debug)]
pub struct LetThrough {
    pub rule: Rule,
    pub level: Level,
    pub file: PathBuf,
    pub count: usize,
    /// The gravest of them, without the level.
    pub severity: Severity,
    /// The rules that this one supersedes.
    pub covers: Vec<Rule>,
}

impl ChangedAttribute {
    /// `old -> new`, in about `limit` characters.
    pub fn within(&self, limit: usize) -> String {
        text::shortened_change(&self.before, &self.after, limit)
    }
}

impl Finding {
    pub fn offer(&self) -> Option<&Offer> {
        if let Patching::Offered(offer) = &self.patching { Some(offer) } else { None }
    }

    /// Whether a reviewer should see it: anything but a plain note.
    pub fn needs_attention(&self) -> bool {
        self.severity > Severity::Note || self.waived.is_some()
    }
}
