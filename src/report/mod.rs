//! Findings become text. Each format has a module, and none decides anything.

pub mod audit;
mod entries;
mod excerpt;
mod github;
mod gitlab;
mod groups;
pub mod human;
mod json;
mod junit;
pub mod markdown;
mod markdown_text;
mod page;
mod picture;
mod places;
mod sarif;
mod short;
mod verbose;

use std::cmp::Reverse;
use std::path::PathBuf;

pub use page::TerminalStyle;
pub use places::Places;

use crate::findings::{Finding, LetThrough, Patching, RehearsalReport, VolumeRow};
use crate::findings::{Level, Severity};
use crate::util::span::Span;
use crate::util::text::{self, counted};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Format {
    Human,
    Json,
    Markdown,
    Sarif,
    GithubSarif,
    Github,
    Gitlab,
    Junit,
}

pub struct Report {
    pub plans: Vec<PlanReport>,
    /// Everything that kept a plan from being checked in full.
    pub failures: Vec<Failure>,
    /// What the cluster evidence was, as a sentence.
    pub evidence: Option<String>,
    pub let_through: Vec<LetThrough>,
    pub places: Places,
    pub style: ReportStyle,
}

#[derive(Default)]
pub struct ReportStyle {
    pub is_verbose: bool,
    /// The arguments that make another command read the same plans, evidence and settings, quoted for a shell.
    pub arguments: String,
}

pub struct PlanReport {
    /// As the user named it.
    pub path: String,
    /// None for standard input.
    pub file: Option<PathBuf>,
    /// The settings that apply to it, or where a new file would be found.
    pub settings_file: PathBuf,
    pub resource_changes: usize,
    /// Every pool, with a profile or without.
    pub pools_checked: usize,
    pub pools_without_profile: usize,
    /// Those of the pools that are one machine each.
    pub machines_checked: usize,
    /// The machines that are deleted or replaced, and that nothing shows to be nodes.
    pub other_machines_destroyed: usize,
    /// The resources of any other type that are deleted or replaced, and have no finding.
    pub others_destroyed: usize,
    pub is_partial: bool,
    pub findings: Vec<Finding>,
    pub rehearsal: RehearsalReport,
}

pub struct Failure {
    /// The file or flag at fault.
    pub subject: String,
    pub message: String,
    pub help: Option<String>,
    pub span: Option<Box<Span>>,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Blocked,
    Unchecked,
}

impl Failure {
    /// `predicate` completes a sentence that starts with `subject`.
    pub fn new(subject: impl ToString, predicate: impl std::fmt::Display, help: Option<&str>) -> Failure {
        let subject = subject.to_string();
        Failure { message: format!("{subject} {predicate}"), subject, help: help.map(str::to_owned), span: None }
    }
}

impl Format {
    pub fn render(self, report: &Report, look: TerminalStyle) -> String {
        match self {
            Format::Human => human::render(report, look),
            Format::Json => json::render(report),
            Format::Markdown => markdown::render(report, markdown::SUMMARY_LIMIT),
            Format::Sarif => sarif::render(report, sarif::SarifReader::Any),
            Format::GithubSarif => sarif::render(report, sarif::SarifReader::CodeScanning),
            Format::Github => github::render(report),
            Format::Gitlab => gitlab::render(report),
            Format::Junit => junit::render(report),
        }
    }
}

impl Report {
    pub fn findings(&self) -> impl Iterator<Item = (&PlanReport, &Finding)> {
        self.plans.iter().flat_map(|plan| plan.findings.iter().map(move |finding| (plan, finding)))
    }

    /// Errors, warnings, waived findings, notes.
    fn worst_first(&self) -> Vec<(&PlanReport, &Finding)> {
        let mut findings: Vec<_> = self.findings().collect();
        findings.sort_by_key(|(_, finding)| Reverse((finding.severity, finding.waived.is_some())));
        findings
    }

    pub fn verdict(&self) -> Verdict {
        if !self.failures.is_empty() {
            Verdict::Unchecked
        } else if self.findings().any(|(_, finding)| finding.is_blocking) {
            Verdict::Blocked
        } else {
            Verdict::Pass
        }
    }

    /// Whether there is nothing for a reviewer to see.
    pub fn is_clean(&self) -> bool {
        self.failures.is_empty()
            && !self.findings().any(|(_, finding)| finding.needs_attention())
            && self.let_through.iter().all(|entry| entry.severity == Severity::Note)
    }

    /// Another command on the same input.
    fn command(&self, name: &str) -> String {
        format!("poolguard {name} {}", self.style.arguments)
    }

    /// None if nothing blocks.
    fn waive_command(&self) -> Option<String> {
        let can_be_waived = self.findings().any(|(_, finding)| finding.is_blocking && !finding.waiver.is_empty());
        can_be_waived.then(|| self.command("waive") + " --reason '...'")
    }

    /// `2 errors, 1 warning, 1 waived`
    fn tally(&self) -> String {
        let count = |severity, is_waived| {
            self.findings()
                .filter(|(_, finding)| (finding.severity, finding.waived.is_some()) == (severity, is_waived))
                .count()
        };
        let kinds = [
            (count(Severity::Error, false), "error"),
            (count(Severity::Warning, false), "warning"),
            (count(Severity::Note, true), "waived finding"),
            (count(Severity::Note, false), "note"),
        ];
        let mut parts: Vec<String> =
            kinds.iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun)).collect();
        let turned_off: usize =
            self.let_through.iter().filter(|entry| entry.level == Level::Off).map(|entry| entry.count).sum();
        parts.extend((turned_off > 0).then(|| format!("{} turned off", counted(turned_off, "finding"))));
        match parts.join(", ") {
            parts if parts.is_empty() => "No findings".to_owned(),
            parts => parts,
        }
    }

    /// What was checked, in a sentence or two.
    fn scope(&self) -> String {
        let pools: usize = self.plans.iter().map(|plan| plan.pools_checked).sum();
        let changes: usize = self.plans.iter().map(|plan| plan.resource_changes).sum();
        let plans = if self.plans.len() > 1 { format!(" of {} plans", self.plans.len()) } else { String::new() };
        let partial = if self.plans.iter().any(|plan| plan.is_partial) {
            " -target or a deferral left part of the configuration unplanned."
        } else {
            ""
        };
        let unjudged: usize = self.plans.iter().map(|plan| plan.pools_without_profile).sum();
        let unprofiled = match unjudged {
            0 => String::new(),
            count => format!(
                " {} could not be checked beyond replacement and deletion, for want of a profile.",
                counted(count, "more pool")
            ),
        };
        let machines: usize = self.plans.iter().map(|plan| plan.machines_checked).sum();
        let checked = match (pools - unjudged - machines, machines) {
            (pools, 0) => counted(pools, "node pool"),
            (0, machines) => counted(machines, "machine"),
            (pools, machines) => format!("{} and {}", counted(pools, "node pool"), counted(machines, "machine")),
        };
        let others = match self.plans.iter().map(|plan| plan.other_machines_destroyed).sum() {
            0usize => String::new(),
            1 => " 1 machine that does not look like a node is destroyed.".to_owned(),
            count => format!(" {count} machines that do not look like nodes are destroyed."),
        };
        let unjudged = match self.plans.iter().map(|plan| plan.others_destroyed).sum() {
            count @ 1usize.. if self.verdict() == Verdict::Pass => {
                format!(" Apply destroys {} that poolguard does not judge.", counted(count, "other resource"))
            }
            _ => String::new(),
        };
        format!(
            "Checked {checked} in {}{plans}.{unprofiled}{others}{unjudged}{partial}",
            counted(changes, "resource change")
        )
    }
}

impl LetThrough {
    /// `file` is the file that set the level, as this report spells paths.
    fn sentence(&self, file: &str) -> String {
        let findings = counted(self.count, "finding");
        let covers = if self.covers.is_empty() {
            String::new()
        } else {
            format!(", which would also be {}", text::listed(&self.covers))
        };
        let verb = if self.level == Level::Off { "hides" } else { "lowers" };
        let sentence = format!("{file} sets {} to {}. That {verb} {findings}{covers}.", self.rule, self.level.name());
        text::printable(&sentence).into_owned()
    }
}

impl Finding {
    /// The other rules that pass with this one. A finding that blocks lets none pass.
    fn passes_too(&self) -> Option<String> {
        (!self.is_blocking && !self.covers.is_empty() && self.needs_attention()).then(|| text::listed(&self.covers))
    }

    fn why_no_patch(&self, places: &Places) -> Option<String> {
        match &self.patching {
            Patching::Withheld(reason) => Some(reason.clone()),
            Patching::Stale(file) => {
                Some(format!("{} no longer matches the plan. Plan again.", places.for_reader(file)))
            }
            Patching::Unneeded | Patching::Offered(_) => None,
        }
    }

    /// The summary with its subject, and the waiver's reason if it has one.
    fn one_line(&self) -> String {
        let waived = self.waived.as_ref().map(|waived| format!(" (waived by {}: {})", waived.by, waived.reason));
        let covers = self.passes_too().map(|rules| format!(" (also covers {rules})")).unwrap_or_default();
        text::printable(&format!("{}: {}{}{covers}", self.address, self.message.summary, waived.unwrap_or_default()))
            .into_owned()
    }

    /// All of the finding as unwrapped plain text, for the formats that have one text field.
    fn plain_text(&self) -> String {
        let mut lines = vec![self.one_line()];
        lines.extend(self.message.cause.iter().map(|line| format!("Cause: {line}")));
        lines.extend(
            self.changes
                .iter()
                .take(20)
                .map(|change| format!("Change: {} = {}", text::shortened(&change.path, 200), change.within(240))),
        );
        lines.extend(Some(format!("Apply: {}", self.message.effect)).filter(|_| !self.message.effect.is_empty()));
        lines.extend(
            Some(format!("Lost: {}", text::listed(&self.at_risk.data_lost)))
                .filter(|_| !self.at_risk.data_lost.is_empty()),
        );
        lines.extend(self.message.evidence.iter().map(|line| format!("Why: {line}")));
        for step in &self.message.fix {
            lines.push(format!("Fix: {}", step.text));
            lines.extend(step.code().iter().map(|line| format!("    {line}")));
        }
        lines.extend(self.offer().map(|offer| format!("Patch: poolguard fix {}.", offer.does)));
        lines.push(format!("Fingerprint: {}. More: poolguard explain {}", self.fingerprint, self.rule));
        lines.iter().map(|line| text::printable(line)).collect::<Vec<_>>().join("\n")
    }
}

impl VolumeRow {
    fn is_harmed(&self) -> bool {
        !["keeps-copies", "unclaimed", "retained"].contains(&self.outcome)
    }

    fn cells(&self) -> [String; 6] {
        let size = self.size.clone().unwrap_or_else(|| if self.kind == "volume" { "?" } else { "" }.to_owned());
        [
            self.claim.clone(),
            size,
            self.application
                .as_ref()
                .map_or(self.system.clone(), |application| format!("{application} on {}", self.system)),
            self.copies_now.to_string(),
            self.copies_after.to_string(),
            self.outcome_in_words.clone(),
        ]
    }
}
