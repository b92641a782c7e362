//! The pipeline for each CI system. It plans and checks, and never applies.

use super::{Proposal, Survey, Tool};
use crate::util::text::quoted;

const GITLAB_FILE: &str = ".gitlab-ci.yml";
const GITLAB_JOBS: &str = ".gitlab/poolguard.yml";

/// A unit that fails to plan is only missing from the folder, so a failure takes the whole folder away.
const TERRAGRUNT_PLAN: &str = r#"terragrunt run --all --non-interactive --out-dir "@SCRATCH@/saved" --json-out-dir "@SCRATCH@/json" -- plan || rm -rf "@SCRATCH@/json""#;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Ci {
    Github,
    Gitlab,
    Gitea,
    Forgejo,
    Atlantis,
}

impl Ci {
    /// The systems whose files the repository has. Gitea and Forgejo also read GitHub's folder.
    pub fn found_in(survey: &Survey) -> Vec<Ci> {
        let has = |path: &str| survey.top.join(path).exists();
        let actions = [(".forgejo", Ci::Forgejo), (".gitea", Ci::Gitea), (".github", Ci::Github)];
        let actions = actions.into_iter().find(|(folder, _)| has(folder));
        let others = [(GITLAB_FILE, Ci::Gitlab), (GITLAB_JOBS, Ci::Gitlab), ("atlantis.yaml", Ci::Atlantis)];
        let mut found: Vec<Ci> = actions
            .into_iter()
            .chain(others.into_iter().filter(|(file, _)| has(file)))
            .map(|(_, system)| system)
            .collect();
        found.dedup();
        found
    }

    pub(super) fn pipeline(self, survey: &Survey) -> Vec<Proposal> {
        match self {
            Ci::Github => vec![actions(".github/workflows/poolguard.yml", survey)],
            Ci::Gitea => vec![actions(".gitea/workflows/poolguard.yml", survey)],
            Ci::Forgejo => vec![actions(".forgejo/workflows/poolguard.yml", survey)],
            Ci::Gitlab => gitlab(survey),
            Ci::Atlantis => vec![Proposal {
                path: "poolguard-atlantis-repos.yaml",
                text: include_str!("../../../templates/atlantis-repos.yaml").to_owned(),
                next: vec!["Merge poolguard-atlantis-repos.yaml into the Atlantis server's repos.yaml, and install poolguard there.".to_owned()],
            }],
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
    let (roots, plan, file, argument) = match survey.tool {
        Tool::Terragrunt => (
            quoted("."),
            TERRAGRUNT_PLAN.replace("@SCRATCH@", "$RUNNER_TEMP"),
            "${{ runner.temp }}/json",
            "--root=.".to_owned(),
        ),
        _ => (
            roots(survey),
            format!("{program} init -input=false && {program} plan -input=false -out tfplan"),
            "tfplan",
            format!("--terraform-bin={program}"),
        ),
    };
    let values =
        [("@PROGRAM@", program), ("@PLAN@", &plan), ("@FILE@", file), ("@ARGUMENT@", &argument), ("@ROOTS@", &roots)];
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

fn gitlab(survey: &Survey) -> Vec<Proposal> {
    let jobs = match survey.tool {
        Tool::Terragrunt => {
            let plan = TERRAGRUNT_PLAN.replace("@SCRATCH@", "$scratch");
            filled(include_str!("../../../templates/init/gitlab-terragrunt.yml"), &[("@PLAN@", &plan)])
        }
        tool => {
            let values = [("@PROGRAM@", tool.program()), ("@ROOTS@", &roots(survey))];
            format!(
                "{}\n{}",
                include_str!("../../../templates/gitlab-ci.yml"),
                filled(include_str!("../../../templates/init/gitlab.yml"), &values)
            )
        }
    };
    let mut next = vec![format!(
        "Give the job in {GITLAB_JOBS} an image with {} and poolguard. Set GITLAB_TOKEN to an access token with the api scope.",
        survey.tool.program()
    )];
    let include = format!("include:\n  - local: {GITLAB_JOBS}\n");
    let main = match std::fs::read_to_string(survey.top.join(GITLAB_FILE)) {
        Ok(present) if present.contains(GITLAB_JOBS) => None,
        Ok(_) => {
            next.extend([
                format!("Add this to the include list of {GITLAB_FILE}:"),
                format!("  - local: {GITLAB_JOBS}"),
            ]);
            None
        }
        Err(_) => Some(Proposal { path: GITLAB_FILE, text: include, next: Vec::new() }),
    };
    [Proposal { path: GITLAB_JOBS, text: jobs, next }].into_iter().chain(main).collect()
}

fn roots(survey: &Survey) -> String {
    survey.roots.iter().map(|root| quoted(root)).collect::<Vec<_>>().join(", ")
}

fn filled(template: &str, values: &[(&str, &str)]) -> String {
    values.iter().fold(template.to_owned(), |text, (name, value)| text.replace(name, value))
}
