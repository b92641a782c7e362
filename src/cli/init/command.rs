//! `poolguard init`: writes the proposed files that are not there yet, and says what is left to do.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use super::{Ci, Omission, Proposal, Survey, Tool, locks, pipeline, proposals};
use crate::cli::{console, workspace};
use crate::profiles::Catalog;
use crate::report::Failure;
use crate::terraform::hcl;
use crate::util::text::{self, counted, listed};

/// Returns what to print.
pub fn run(named: &[Ci]) -> Result<String, Failure> {
    let survey = Survey::of(&console::places().repository, &workspace::nearest_config(None)?.catalog);
    let left_out = Vec::from_iter(
        survey
            .left_out
            .iter()
            .map(|(root, omission)| format!("Left out {}, since {}.", shown(root), omission.reason())),
    );
    if survey.roots.is_empty() {
        let help = left_out
            .is_empty()
            .then(|| "run it in the repository that holds your .tf files or Terragrunt units".to_owned());
        let help = help.unwrap_or(left_out.join(" "));
        return Err(Failure::new(survey.top.display(), "holds no Terraform root to check", Some(&help)));
    }
    let systems = if named.is_empty() { Ci::found_in(&survey) } else { named.to_vec() };
    let noun = if survey.tool == Tool::Terragrunt { "unit" } else { "root" };
    let roots = listed(survey.roots.iter().map(|root| shown(root)));
    let mut lines =
        vec![format!("Found {} for {}: {roots}.", counted(survey.roots.len(), noun), survey.tool.program())];
    let with_files = survey.jobs.iter().filter(|job| !job.var_files.is_empty());
    lines.extend(
        with_files.map(|job| format!("The job for {} plans with {}.", shown(&job.name), listed(&job.var_files))),
    );
    lines.extend(left_out);
    lines.extend(lock_warnings(&survey)?);
    lines.push(String::new());
    let mut next = Vec::new();
    for proposal in proposals(&survey, &systems) {
        let is_new = write(&survey.top, &proposal)
            .map_err(|error| Failure::new(proposal.path, format!("cannot be written: {error}"), None))?;
        lines.push(if is_new { format!("Wrote {}.", proposal.path) } else { format!("Kept your {}.", proposal.path) });
        next.extend(proposal.next.into_iter().filter(|_| is_new));
    }
    let sharing = listed(survey.jobs.iter().filter(|job| job.shares_state).map(|job| &job.name));
    if !sharing.is_empty() {
        next.insert(0, format!("Give each of the jobs {sharing} its workspace or its -backend-config. Nothing was found that says where their states are, so they would all plan against one."));
    }
    if systems.is_empty() || systems.contains(&Ci::Other) {
        let hint = systems.is_empty().then(|| {
            "No CI system was found. For a whole pipeline, name one, as in poolguard init --ci github.".to_owned()
        });
        next.splice(..0, pipeline::commands(&survey).into_iter().chain(hint));
    }
    lines.extend((!next.is_empty()).then(|| "\nWhat is left to do:".to_owned()));
    lines.extend(
        next.into_iter().map(|line| if line.starts_with(' ') { format!("  {line}") } else { format!("- {line}") }),
    );
    Ok(text::without_commands(&(text::printable_lines(&lines.join("\n")) + "\n")))
}

fn shown(root: &str) -> &str {
    if root == "." { "the top folder" } else { root }
}

impl Omission {
    fn reason(self) -> &'static str {
        match self {
            Omission::OddName => "a pipeline would misread its name, or that of one of its files",
            Omission::Example => "it looks like an example or a test",
            Omission::NoUnit => "it is no Terragrunt unit, and the pipeline plans only those",
            Omission::NothingToJudge => "it declares no cluster, pool, machine, dependency or storage",
        }
    }
}

fn lock_warnings(survey: &Survey) -> Result<Vec<String>, Failure> {
    let (catalog, mut lines) = (Catalog::default(), Vec::new());
    for root in &survey.roots {
        let folder = survey.top.join(root);
        if !folder.join(hcl::LOCK_FILE).is_file() {
            lines.push(format!(
                "note: {} has no lock file, so any provider that it uses counts as an old version.",
                shown(root)
            ));
        }
        let warnings = locks::warnings(&workspace::read_versions(Some(&folder), &[])?, &catalog);
        lines.extend(warnings.into_iter().map(|warning| format!("warning: in {}, {warning}", shown(root))));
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
