//! Spells file paths for people (from the current folder) and for forges (from the repository).

use std::path::{Path, PathBuf};

use super::PlanReport;
use crate::findings::{Finding, LetThrough};
use crate::fix::FileDiff;
use crate::util::paths::relative;
use crate::util::span::Span;
use crate::util::text;

#[derive(Default)]
pub struct Places {
    pub current: PathBuf,
    pub repository: PathBuf,
}

/// Where a forge should show a finding.
pub(super) struct Anchor {
    pub file: String,
    pub line: usize,
    pub columns: Option<(usize, usize)>,
}

impl Places {
    pub fn for_reader(&self, file: &Path) -> String {
        relative(file, &self.current)
    }

    pub(super) fn for_forge(&self, file: &Path) -> String {
        relative(file, &self.repository)
    }

    /// For a reader who is at the top of the repository.
    pub(super) fn of_forge(&self) -> Places {
        Places { current: self.repository.clone(), repository: self.repository.clone() }
    }

    /// A unified diff whose paths start at the current folder.
    pub fn diff(&self, files: &[FileDiff]) -> String {
        diff_from(files, &self.current)
    }

    pub(super) fn diff_for_forge(&self, files: &[FileDiff]) -> String {
        diff_from(files, &self.repository)
    }

    /// The first span that is in the repository, or else the plan itself.
    pub(super) fn anchor(&self, plan: &PlanReport, finding: &Finding) -> Anchor {
        match own_span(finding) {
            Some(span) => Anchor { file: self.for_forge(&span.file), line: span.line, columns: Some(span.columns) },
            None => Anchor { file: self.plan_for_forge(plan), line: 1, columns: None },
        }
    }

    /// Each level that let something through, as its file and a sentence.
    pub(super) fn levels_for_forge(&self, entries: &[LetThrough]) -> Vec<(String, String)> {
        entries
            .iter()
            .map(|entry| (self.for_forge(&entry.file), entry.sentence(&self.for_forge(&entry.file))))
            .collect()
    }

    pub(super) fn plan_for_forge(&self, plan: &PlanReport) -> String {
        plan.file.as_ref().map_or("stdin".to_owned(), |file| self.for_forge(file))
    }
}

/// The edit behind the finding, or else its first place in the user's own files.
pub(super) fn own_span(finding: &Finding) -> Option<&Span> {
    finding.origins.iter().map(|origin| &origin.span).chain(&finding.spans).find(|span| !span.is_installed)
}

fn diff_from(files: &[FileDiff], base: &Path) -> String {
    let of_file = |diff: &FileDiff| {
        let path = text::printable(&relative(&diff.file, base)).into_owned();
        // `patch` ends a name at a blank, unless a tab follows it.
        let end = if path.contains(' ') { "\t" } else { "" };
        let old = if diff.is_new { "/dev/null".to_owned() } else { format!("a/{path}{end}") };
        format!("--- {old}\n+++ b/{path}{end}\n{}", diff.hunks)
    };
    files.iter().map(of_file).collect()
}
