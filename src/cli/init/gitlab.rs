//! The jobs for GitLab, in a stage that the repository's pipeline has.

use serde::Deserialize;

use super::job::Job;
use super::pipeline::{filled, terragrunt_plan};
use super::{Proposal, Survey, Tool};
use crate::util::input;
use crate::util::text::quoted;

pub const MAIN_FILE: &str = ".gitlab-ci.yml";
pub const JOBS_FILE: &str = ".gitlab/poolguard.yml";
/// A pipeline that lists no stages has this one.
const DEFAULT_STAGE: &str = "test";

#[derive(Deserialize)]
struct Pipeline {
    stages: Option<Vec<String>>,
}

pub fn proposals(survey: &Survey) -> Vec<Proposal> {
    let (program, listed_stage) = (survey.tool.program(), stage(survey));
    let stage = quoted(listed_stage.as_deref().unwrap_or(DEFAULT_STAGE));
    let text = match survey.tool {
        Tool::Terragrunt => filled(
            include_str!("../../../templates/init/gitlab-terragrunt.yml"),
            &[("@PLAN@", &terragrunt_plan("$scratch")), ("@STAGE@", &stage)],
        ),
        _ => {
            let jobs = survey.jobs.iter().map(|job| of_job(job, program, &stage));
            [include_str!("../../../templates/gitlab-ci.yml").to_owned()]
                .into_iter()
                .chain(jobs)
                .collect::<Vec<_>>()
                .join("\n")
        }
    };
    let mut next = vec![format!(
        "Give the jobs in {JOBS_FILE} an image with {program} and poolguard. Set GITLAB_TOKEN to an access token with the api scope."
    )];
    let Ok(present) = input::read_text(&survey.top.join(MAIN_FILE), input::SOURCE) else {
        let main = Proposal { path: MAIN_FILE, text: format!("include:\n  - local: {JOBS_FILE}\n"), next: Vec::new() };
        return vec![Proposal { path: JOBS_FILE, text, next }, main];
    };
    if listed_stage.is_none() {
        next.push(format!("The jobs are in the stage {DEFAULT_STAGE}. If a file that you include lists stages without it, name one of those."));
    }
    if !present.contains(JOBS_FILE) {
        next.extend([format!("Add this to the include list of {MAIN_FILE}:"), format!("  - local: {JOBS_FILE}")]);
    }
    vec![Proposal { path: JOBS_FILE, text, next }]
}

/// GitLab refuses the whole pipeline if a job's stage is not in the list.
fn stage(survey: &Survey) -> Option<String> {
    let stages = survey.read_yaml::<Pipeline>(MAIN_FILE)?.stages?;
    let fitting = ["plan", DEFAULT_STAGE, "validate"]
        .into_iter()
        .find_map(|word| stages.iter().find(|stage| stage.contains(word)));
    fitting.or(stages.iter().find(|stage| !stage.starts_with('.'))).cloned()
}

fn of_job(job: &Job, program: &str, stage: &str) -> String {
    let optional = [
        ("POOLGUARD_VAR_FILES", Some(job.var_files.join(" ")).filter(|files| !files.is_empty())),
        ("TF_CLI_ARGS_init", job.init_flags().pop()),
        ("TF_WORKSPACE", job.workspace.clone()),
    ];
    let variables = [("POOLGUARD_ROOT", Some(job.root.clone())), ("POOLGUARD_TERRAFORM", Some(program.to_owned()))]
        .into_iter()
        .chain(optional);
    let variables = Vec::from_iter(variables.filter_map(|(name, value)| Some(format!("{name}: {}", quoted(&value?)))));
    let name = quoted(format!("poolguard {}", job.name).trim_end_matches(" ."));
    filled(
        include_str!("../../../templates/init/gitlab.yml"),
        &[("@VARIABLES@", &variables.join("\n    ")), ("@NAME@", &name), ("@STAGE@", stage)],
    )
}
