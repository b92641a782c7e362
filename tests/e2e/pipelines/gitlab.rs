//! GitLab's jobs, under `gitlab-ci-local`.

use super::*;
use crate::support::mock_forge::TOKEN;

impl Site {
    pub(super) fn gitlab(&self, is_for_merge_request: bool, flags: &[&str]) -> Run {
        let api = format!("{}/api/v4", self.forge.url);
        let mut variables =
            vec![("CI_API_V4_URL", &*api), ("GITLAB_TOKEN", TOKEN), ("GITLAB_CI", "true"), ("CI_COMMIT_SHA", COMMIT)];
        if is_for_merge_request {
            variables.extend([
                ("CI_MERGE_REQUEST_IID", "7"),
                ("CI_MERGE_REQUEST_PROJECT_ID", "shop/infra"),
                ("CI_COMMIT_BRANCH", "edit"),
            ]);
        }
        let variables = variables.iter().map(|(name, value)| format!("--variable={name}={value}"));
        run(self
            .program("gitlab-ci-local")
            .args(["--shell-isolation", "--no-artifacts-to-source"])
            .args(variables)
            .args(flags))
    }
}

#[test]
fn the_manuals_jobs_comment_on_a_merge_request_and_apply_only_a_pass() {
    let site = Site::with_root(Kind::GitLab, "infra");
    site.write("ci/poolguard.yml", &own_file("templates/gitlab-ci.yml"));
    site.write(".gitlab-ci.yml", &recipe("GitLab CI", "yaml"));
    for plan in Plan::ALL {
        site.commit("infra/terraform.tfvars", plan.values());
        site.shows(plan, &site.gitlab(true, &[]));
        site.applies(plan, &site.gitlab(false, &["--manual=apply"]));
    }
}

#[test]
fn the_job_of_init_checks_each_root() {
    let site = Site::with_root(Kind::GitLab, "infra prod");
    succeed(site.program("poolguard").args(["init", "--ci", "gitlab"]));
    for plan in Plan::ALL {
        site.commit("infra prod/terraform.tfvars", plan.values());
        site.shows(plan, &site.gitlab(true, &[]));
    }
}

#[test]
fn the_jobs_of_init_plan_each_stage_with_its_variable_file() {
    let site = Site::with_stages(Kind::GitLab);
    site.write(".gitlab-ci.yml", "stages: [lint, plan]\ninclude:\n  - local: .gitlab/poolguard.yml\n");
    succeed(site.program("poolguard").arg("init"));
    site.commit("README.md", "");
    site.blocks_only_prod(&site.gitlab(true, &[]));
}
