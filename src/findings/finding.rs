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
    pub brief: Brief,
}

/// What a short report shows of a finding, beside its summary, its origin and its volumes.
#[derive(Clone, Debug, Default)]
pub struct Brief {
    pub about: Topic,
    pub nodes: Vec<NodeRow>,
    /// What is known of data on the nodes, where no volume can be named.
    pub data: Option<String>,
    /// What is left on each node of a pool that is being emptied.
    pub left: Vec<String>,
    pub reason: Option<String>,
    /// Why a waiver that names the finding does not cover it.
    pub unwaived: Option<String>,
    /// With a patch, it is what `poolguard fix` does.
    pub next: Option<Remedy>,
}

/// The findings of one plan that have the same topic are about one thing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Topic {
    /// A resource, or a pool inside one, with the resource's type.
    Resource {
        handle: String,
        kind: String,
    },
    UnusedWaivers,
    #[default]
    Setting,
}

/// What becomes of one pool's nodes.
#[derive(Clone, Debug, PartialEq)]
pub struct NodeRow {
    /// What tells the pool from the others of its plan.
    pub handle: String,
    pub name: String,
    pub zones: String,
    /// Empty where the numbers are not known, or may not be shown.
    pub marks: Vec<(NodeMark, u64)>,
    pub words: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NodeMark {
    Destroyed,
    /// It is rebuilt, restarts or loses its pods.
    Disturbed,
    Kept,
    New,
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
    /// What it is for, as an order.
    pub purpose: &'static str,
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
    pub line: Option<String>,
    /// The nodes and their room, before and after.
    pub capacity: Option<String>,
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
    /// Whether it only follows from a lost volume that a finding lists.
    pub is_told_by_finding: bool,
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
    /// The lines of the waiver that covers it, with `last` in the place of the line that asks for a reason.
    pub fn waiver_ending_in(&self, last: &[String]) -> Vec<String> {
        self.waiver.split_last().map(|(_, lines)| [lines, last].concat()).unwrap_or_default()
    }

    pub fn offer(&self) -> Option<&Offer> {
        if let Patching::Offered(offer) = &self.patching { Some(offer) } else { None }
    }

    /// Whether a reviewer should see it: anything but a plain note.
    pub fn needs_attention(&self) -> bool {
        self.severity > Severity::Note || self.waived.is_some()
    }
}
