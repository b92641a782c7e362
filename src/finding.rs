//! What a check found, in its final words. `explain` makes it, and renderers read it.

use std::path::PathBuf;
use std::rc::Rc;

use serde::Serialize;

use crate::fix::Patch;
use crate::registry::Rule;
use crate::severity::{Level, Severity};
use crate::terraform::highlight::Highlight;
use crate::terraform::plan::Path;
use crate::terraform::references::Move;
use crate::util::span::{Origin, Span};
use crate::util::text;

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: Rule,
    pub severity: Severity,
    pub is_blocking: bool,
    pub address: String,
    pub pool: Option<String>,
    pub words: Message,
    /// The first line of the resource's diff, as `terraform plan` would word it.
    pub headline: String,
    pub changes: Vec<ChangedAttribute>,
    pub nodes_removed_max: Option<u64>,
    pub stakes: AtRisk,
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

#[derive(Clone, Debug, Default)]
pub struct Message {
    pub summary: String,
    /// The attributes to point at, the most telling first.
    pub highlights: Vec<Highlight>,
    /// What is behind the marked attributes.
    pub cause: Vec<String>,
    /// What apply will really do.
    pub effect: String,
    /// How that is known.
    pub evidence: Vec<String>,
    pub fix: Vec<Remedy>,
    /// What is at stake, in a few words for a table.
    pub at_risk: Option<&'static str>,
}

/// What the cluster shows on the nodes that the finding is about.
#[derive(Clone, Debug, Default)]
pub struct AtRisk {
    pub data_lost: Vec<String>,
    pub volumes: Vec<VolumeRow>,
    pub workloads: Vec<String>,
    pub budgets: Vec<String>,
    pub network_claims: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ChangedAttribute {
    pub path: String,
    pub before: String,
    pub after: String,
    pub forces_replacement: bool,
}

/// One step of the safe procedure.
#[derive(Clone, Debug)]
pub struct Remedy {
    pub text: String,
    pub act: Act,
}

#[derive(Clone, Debug)]
pub enum Act {
    /// The text says it all.
    Advice,
    Run(Vec<String>),
    IgnoreChanges(Vec<Path>),
    Move(Vec<Move>),
}

#[derive(Clone, Debug, Serialize)]
pub struct VolumeRow {
    pub claim: String,
    /// "volume", or "service" for what no claim stands for.
    pub kind: &'static str,
    pub size: Option<String>,
    pub system: String,
    pub application: Option<String>,
    pub copies_now: u64,
    /// At worst, where the service chooses the nodes.
    pub copies_after: u64,
    /// As JSON spells it.
    pub outcome: &'static str,
    pub last_backup: Option<jiff::Timestamp>,
    #[serde(skip)]
    pub outcome_in_words: String,
    #[serde(skip)]
    pub is_grave: bool,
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
}

/// What the rehearsal of one plan showed. All is empty without cluster evidence.
#[derive(Clone, Debug, Default)]
pub struct RehearsalReport {
    /// None if none was made.
    pub lists: Option<RehearsalLists>,
    pub hit: Vec<AffectedWorkload>,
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
    /// The rules that this one stands in for.
    pub covers: Vec<Rule>,
}

impl ChangedAttribute {
    /// `old -> new`, in about `limit` characters.
    pub fn within(&self, limit: usize) -> String {
        text::shortened_change(&self.before, &self.after, limit)
    }
}

impl Remedy {
    pub fn say(text: impl Into<String>) -> Remedy {
        Remedy { text: text.into(), act: Act::Advice }
    }

    pub fn run(text: impl Into<String>, commands: impl IntoIterator<Item = String>) -> Remedy {
        Remedy { text: text.into(), act: Act::Run(commands.into_iter().collect()) }
    }

    /// A block may have only one `lifecycle`, so the step gives the line and says where it goes.
    pub fn ignore(lead: &str, paths: Vec<Path>) -> Remedy {
        let text = format!("{lead} Add this to the resource's lifecycle block, or to the list that is there:");
        Remedy { text, act: Act::IgnoreChanges(paths) }
    }

    /// Lines to paste into a shell or a `.tf` file.
    pub fn code(&self) -> Vec<String> {
        match &self.act {
            Act::Advice => Vec::new(),
            Act::Run(commands) => commands.clone(),
            Act::IgnoreChanges(paths) => {
                let mut paths: Vec<String> = paths.iter().map(Path::hcl).collect();
                paths.dedup();
                vec![format!("ignore_changes = [{}]", paths.join(", "))]
            }
            Act::Move(moves) => moves.iter().flat_map(Move::block).collect(),
        }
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
