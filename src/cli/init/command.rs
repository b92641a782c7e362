//! `poolguard init`: writes the proposed files that are not there yet, and says what is left to do.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use super::{Ci, Proposal, Survey, Tool, locks, proposals};
use crate::cli::{console, workspace};
use crate::profiles::Catalog;
use crate::report::Failure;
use crate::terraform::hcl;
use crate::util::text::{self, counted, listed};

/// Returns what to print.
pub fn run(named: &[Ci]) -> Result<String, Failure> {
    let survey = Survey::of(&console::places().repository);
    if survey.roots.is_empty() {
        let help = "run it in the repository that holds your .tf files or Terragrunt units";
        return Err(Failure::new(survey.top.display(), "holds no Terraform root", Some(help)));
    }
    let systems = if named.is_empty() { Ci::found_in(&survey) } else { named.to_vec() };
    let noun = if survey.tool == Tool::Terragrunt { "unit" } else { "root" };
    let mut lines = vec![format!(
        "Found {} for {}: {}.",
        counted(survey.roots.len(), noun),
        survey.tool.program(),
        listed(&survey.roots)
    )];
    lines.extend(
        survey.left_out.iter().map(|root| format!("Left out {root}, since a pipeline would misread its name.")),
    );
    lines.extend(lock_warnings(&survey)?);
    lines.push(String::new());
    let mut next = Vec::new();
    for proposal in proposals(&survey, &systems) {
        let is_new = write(&survey.top, &proposal)
            .map_err(|error| Failure::new(proposal.path, format!("cannot be written: {error}"), None))?;
        lines.push(if is_new { format!("Wrote {}.", proposal.path) } else { format!("Kept your {}.", proposal.path) });
        next.extend(proposal.next.into_iter().filter(|_| is_new));
    }
    if systems.is_empty() {
        next.insert(
            0,
            "No CI system was found, so there is no pipeline. Name yours with --ci, as in poolguard init --ci github."
                .to_owned(),
        );
    }
    lines.extend((!next.is_empty()).then(|| "\nWhat is left to do:".to_owned()));
    lines.extend(
        next.into_iter().map(|line| if line.starts_with(' ') { format!("  {line}") } else { format!("- {line}") }),
    );
    Ok(text::without_commands(&(text::printable_lines(&lines.join("\n")) + "\n")))
}

fn lock_warnings(survey: &Survey) -> Result<Vec<String>, Failure> {
    let (catalog, mut lines) = (Catalog::default(), Vec::new());
    for root in &survey.roots {
        let folder = survey.top.join(root);
        if !folder.join(hcl::LOCK_FILE).is_file() {
            lines
                .push(format!("note: {root} has no lock file, so any provider that it uses counts as an old version."));
        }
        let warnings = locks::warnings(&workspace::read_versions(Some(&folder), &[])?, &catalog);
        lines.extend(warnings.into_iter().map(|warning| format!("warning: in {root}, {warning}")));
    }
    Ok(lines)
}

/// False if something of that name is there already.
fn write(top: &Path, proposal: &Proposal) -> io::Result<bool> {
    let path = top.join(proposal.path);
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    match File::create_new(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        file => file?.write_all(proposal.text.as_bytes()).map(|()| true),
    }
}
