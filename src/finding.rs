//! What a check found, as plain data. Rules fill it, and renderers read it.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub use crate::span::Span;
use crate::tfplan::{Action, Change, Path, Resource};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

impl Severity {
    pub fn error_if(is_error: bool) -> Severity {
        if is_error { Severity::Error } else { Severity::Warning }
    }

    pub fn name(self) -> &'static str {
        match self {
            Severity::Note => "note",
            Severity::Warning => "warning",
            Severity::Error => "error",
        }
    }
}

/// The least severity that makes the exit code 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, clap::ValueEnum)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum FailOn {
    #[default]
    Error,
    Warning,
    Never,
}

impl FailOn {
    pub fn blocks(self, severity: Severity) -> bool {
        match self {
            FailOn::Error => severity == Severity::Error,
            FailOn::Warning => severity >= Severity::Warning,
            FailOn::Never => false,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    pub address: String,
    pub pool: Option<String>,
    pub summary: String,
    pub changes: Vec<ChangedAttribute>,
    /// The attributes to point at, the most telling first.
    pub marks: Vec<Mark>,
    /// What apply will really do.
    pub effect: String,
    /// How that is known.
    pub evidence: Vec<String>,
    pub fix: Vec<FixStep>,
    pub nodes_removed_max: Option<u64>,
    pub data_lost: Vec<String>,
    /// What else is at stake, in a few words for a table.
    pub at_risk: Option<&'static str>,
    pub volumes: Vec<VolumeRow>,
    pub workloads: Vec<String>,
    pub budgets: Vec<String>,
    pub network_claims: Vec<String>,
    /// The first line of the resource's diff, as `terraform plan` would word it.
    pub headline: String,
    pub fingerprint: String,
    pub waived: Option<Waived>,
    /// The lines of the waiver that would cover it; none for a note.
    pub waiver: Vec<String>,
    pub is_blocking: bool,
    /// Another cause in the same update, which stands in if a waiver accepts this one unseen.
    pub runner_up: Option<Box<Finding>>,
    /// The first is the finding's location; the rest are related places.
    pub spans: Vec<Span>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ChangedAttribute {
    pub path: String,
    pub before: String,
    pub after: String,
    pub forces_replacement: bool,
}

#[derive(Clone, Debug)]
pub struct Mark {
    /// Empty for the resource as a whole.
    pub path: Path,
    /// The value, or `old -> new`.
    pub shown: String,
    pub is_change: bool,
    pub label: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct FixStep {
    pub text: String,
    /// Lines to paste into a shell or a `.tf` file.
    pub code: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct VolumeRow {
    pub claim: String,
    pub size: Option<String>,
    pub system: String,
    pub copies_now: u64,
    /// At worst, where the service chooses the nodes.
    pub copies_after: u64,
    pub outcome: Fate,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    Lost,
    MayBeLost,
    LosesRedundancy,
    KeepsCopies,
    NoHealthyCopy,
    Unclaimed,
}

#[derive(Clone, Debug, Serialize)]
pub struct Waived {
    pub reason: String,
    /// The severity without the waiver.
    pub severity: Severity,
    /// `--waive`, or the configuration file.
    pub by: String,
    /// Whether the waiver has a fingerprint, and so was written for this very change.
    #[serde(skip)]
    pub is_pinned: bool,
}

impl FixStep {
    pub fn say(text: impl Into<String>) -> FixStep {
        FixStep::with_code(text, [])
    }

    pub fn with_code(text: impl Into<String>, code: impl IntoIterator<Item = String>) -> FixStep {
        FixStep { text: text.into(), code: code.into_iter().collect() }
    }
}

impl Mark {
    pub fn change(change: &Change, label: &str) -> Mark {
        let shown = format!("{} -> {}", change.before, change.after);
        Mark { path: change.path.clone(), shown, is_change: true, label: label.to_owned() }
    }

    /// Marks each change under `path`, or else the value that stands there.
    pub fn all_at(path: &Path, resource: &Resource, changes: &[Change], label: &str) -> Vec<Mark> {
        let marks: Vec<Mark> = changes
            .iter()
            .filter(|change| change.path.overlaps(path))
            .map(|change| Mark::change(change, label))
            .collect();
        if !marks.is_empty() {
            return marks;
        }
        let object = if resource.action == Action::Create { &resource.after } else { &resource.before };
        vec![Mark { path: path.clone(), shown: object.at(path).to_string(), is_change: false, label: label.to_owned() }]
    }

    pub fn resource(label: &str) -> Mark {
        Mark { path: Path::default(), shown: String::new(), is_change: false, label: label.to_owned() }
    }
}

impl Finding {
    pub fn new(rule: &'static str, severity: Severity, address: &str, summary: String) -> Finding {
        Finding {
            rule,
            severity,
            address: address.to_owned(),
            pool: None,
            summary,
            changes: Vec::new(),
            marks: Vec::new(),
            effect: String::new(),
            evidence: Vec::new(),
            fix: Vec::new(),
            nodes_removed_max: None,
            data_lost: Vec::new(),
            at_risk: None,
            volumes: Vec::new(),
            workloads: Vec::new(),
            budgets: Vec::new(),
            network_claims: Vec::new(),
            headline: String::new(),
            fingerprint: String::new(),
            waived: None,
            waiver: Vec::new(),
            is_blocking: false,
            runner_up: None,
            spans: Vec::new(),
        }
    }

    /// Users store this in waivers, so its inputs and their spelling must never change.
    /// `identity` is the old id; `changes` are those that a re-plan keeps.
    pub fn seal<'c>(&mut self, identity: &str, changes: impl IntoIterator<Item = &'c Change>) {
        let mut hash = Sha256::new();
        let mut feed = |part: &str| {
            hash.update((part.len() as u64).to_be_bytes());
            hash.update(part);
        };
        [self.rule, &self.address, identity].into_iter().for_each(&mut feed);
        for change in changes {
            [change.path.to_string(), change.before.to_string(), change.after.to_string()]
                .iter()
                .for_each(|part| feed(part));
        }
        self.data_lost.iter().for_each(|claim| feed(claim));
        self.fingerprint = hash.finalize()[..4].iter().map(|byte| format!("{byte:02x}")).collect();
    }

    /// Whether a reviewer should see it: anything but a plain note.
    pub fn needs_attention(&self) -> bool {
        self.severity > Severity::Note || self.waived.is_some()
    }
}
