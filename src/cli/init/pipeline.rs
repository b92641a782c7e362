//! The pipeline for each CI system. It plans and checks, and never applies.

use serde::Deserialize;

use super::job::Job;
use super::{Proposal, Survey, Tool, gitlab};
use crate::util::grouping::distinct;
use crate::util::text::{listed, quoted, shell_word};

const ATLANTIS_FILE: &str = "atlantis.yaml";
const OTHER_SYSTEMS: [&str; 5] =
    ["Jenkinsfile", "azure-pipelines.yml", "bitbucket-pipelines.yml", ".circleci", ".buildkite"];

/// A unit that fails to plan is only missing from the folder, so a failure takes the whole folder away.
const TERRAGRUNT_PLAN: &str = r#"terragrunt run --all --non-interactive --out-dir "@SCRATCH@/saved" --json-out-dir "@SCRATCH@/json" -- plan || rm -rf "@SCRATCH@/json""#;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Ci {
    Github,
    Gitlab,
    Gitea,
    Forgejo,
    Atlantis,
    /// Print the commands, as for Jenkins or Azure Pipelines
    Other,
}

impl Ci {
    /// The systems whose files the repository has. Gitea and Forgejo also read GitHub's folder.
    pub fn found_in(survey: &Survey) -> Vec<Ci> {
        let has = |path: &str| survey.top.join(path).exists();
        let actions = [(".forgejo", Ci::Forgejo), (".gitea", Ci::Gitea), (".github", Ci::Github)];
        let actions = actions.into_iter().find(|(folder, _)| has(folder));
        let known = [(gitlab::MAIN_FILE, Ci::Gitlab), (gitlab::JOBS_FILE, Ci::Gitlab), (ATLANTIS_FILE, Ci::Atlantis)];
        let others = known.into_iter().chain(OTHER_SYSTEMS.map(|file| (file, Ci::Other)));
        let mut found: Vec<Ci> =
            actions.into_iter().chain(others.filter(|(file, _)| has(file))).map(|(_, system)| system).collect();
        found.dedup();
        found
    }

    pub(super) fn pipeline(self, survey: &Survey) -> Vec<Proposal> {
        match self {
            Ci::Github => vec![actions(".github/workflows/poolguard.yml", survey)],
            Ci::Gitea => vec![actions(".gitea/workflows/poolguard.yml", survey)],
            Ci::Forgejo => vec![actions(".forgejo/workflows/poolguard.yml", survey)],
            Ci::Gitlab => gitlab::proposals(survey),
            Ci::Atlantis => vec![atlantis(survey)],
            Ci::Other => Vec::new(),
        }
    }
}

impl Tool {
    pub fn program(self) -> &'static str {
        match self {
            Tool::Terraform => "terraform",
            Tool::OpenTofu => "tofu",
            Tool::Terragrunt => "terragrunt",
        }
    }
}

fn actions(path: &'static str, survey: &Survey) -> Proposal {
    let program = survey.tool.program();
    let entry = |job: &Job| {
        let fields = [
            ("name", job.name.clone()),
            ("root", job.root.clone()),
            ("workspace", job.workspace.clone().unwrap_or_default()),
            ("init-args", job.init_flags().join(" ")),
            ("plan-args", job.plan_flags().join(" ")),
            ("check-args", job.check_flags(program).join("\n")),
            ("kube-context", String::new()),
        ];
        fields.map(|(name, value)| format!("{name}: {}", quoted(&value))).join("\n            ")
    };
    let (entries, plan, file) = match survey.tool {
        Tool::Terragrunt => {
            let entry = [
                "name: all units",
                "root: .",
                "workspace: \"\"",
                "init-args: \"\"",
                "plan-args: \"\"",
                "check-args: --root=.",
                "kube-context: \"\"",
            ];
            (vec![entry.join("\n            ")], terragrunt_plan("$RUNNER_TEMP"), "${{ runner.temp }}/json")
        }
        _ => (
            survey.jobs.iter().map(entry).collect(),
            format!("{program} init -input=false && {program} plan -input=false -out tfplan"),
            "tfplan",
        ),
    };
    let jobs = entries.join("\n          - ");
    let values = [("@PROGRAM@", program), ("@PLAN@", &plan), ("@FILE@", file), ("@JOBS@", &jobs)];
    Proposal {
        path,
        text: filled(include_str!("../../../templates/init/actions.yml"), &values),
        next: vec![
            format!(
                "In {path}, add the steps that install {program} and log in to your cloud. Put poolguard's own repository where the workflow expects it:"
            ),
            "  git submodule add URL-OF-POOLGUARD .github/poolguard".to_owned(),
        ],
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct AtlantisFile {
    projects: Vec<AtlantisProject>,
}

#[derive(Deserialize)]
struct AtlantisProject {
    workflow: Option<String>,
}

fn atlantis(survey: &Survey) -> Proposal {
    let path = "poolguard-atlantis-repos.yaml";
    let projects = survey.read_yaml::<AtlantisFile>(ATLANTIS_FILE).unwrap_or_default().projects;
    let own = distinct(projects.into_iter().filter_map(|project| project.workflow).filter(|name| name != "default"));
    let mut next = vec![format!("Merge {path} into the Atlantis server's repos.yaml, and install poolguard there.")];
    let steps = "Add its show step and its two poolguard steps";
    if !own.is_empty() {
        next.push(format!(
            "Its default workflow never runs for a project that names another. {steps} to {}.",
            listed(own.iter().map(|name| quoted(name)))
        ));
    } else if survey.tool == Tool::Terragrunt {
        next.push(format!("Its workflow runs Terraform. {steps} to the workflow that runs Terragrunt, with terragrunt show -json in the place of show."));
    } else if survey.jobs.iter().any(|job| !job.var_files.is_empty()) {
        next.push(format!("Its workflow passes no -var-file. {steps} to the workflows that do."));
    }
    Proposal { path, text: include_str!("../../../templates/atlantis-repos.yaml").to_owned(), next }
}

/// What a job of any other CI system has to run.
pub fn commands(survey: &Survey) -> Vec<String> {
    let program = survey.tool.program();
    let of_job = |job: &Job| {
        let workspace = job.workspace.iter().map(|name| format!("export TF_WORKSPACE={name}"));
        let line = |start: String, flags: Vec<String>| [vec![start], flags].concat().join(" ");
        let steps = [format!("cd {}", shell_word(&job.root))].into_iter().chain(workspace).chain([
            line(format!("{program} init -input=false"), job.init_flags()),
            line(format!("{program} plan -input=false -out tfplan"), job.plan_flags()),
            line("poolguard check tfplan --output junit=poolguard.xml".to_owned(), job.check_flags(program)),
        ]);
        format!("  ({})", steps.collect::<Vec<_>>().join(" && "))
    };
    let lines = match survey.tool {
        Tool::Terragrunt => [
            "scratch=$(mktemp -d)".to_owned(),
            terragrunt_plan("$scratch"),
            "poolguard check \"$scratch/json\" --root=.".to_owned(),
        ]
        .map(|line| format!("  {line}"))
        .to_vec(),
        _ => survey.jobs.iter().map(of_job).collect(),
    };
    [
        vec![
            "Have your CI system run this from the top of the repository. Any exit code but 0 must fail the job."
                .to_owned(),
        ],
        lines,
    ]
    .concat()
}

pub(super) fn terragrunt_plan(scratch: &str) -> String {
    TERRAGRUNT_PLAN.replace("@SCRATCH@", scratch)
}

pub(super) fn filled(template: &str, values: &[(&str, &str)]) -> String {
    values.iter().fold(template.to_owned(), |text, (name, value)| text.replace(name, value))
}
