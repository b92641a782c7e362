//! The action and the workflows, under `act` on the host.

use serde_json::json;

use super::*;
use crate::support::mock_forge::TOKEN;

/// Stands in for `actions/cache`, with a hit.
const CACHE: &str = r#"name: cache
description: Restores a built poolguard.
inputs:
  path: { description: Where to }
  key: { description: Of what }
runs:
  using: composite
  steps:
    - shell: bash
      env: { TARGET: "${{ inputs.path }}", KEY: "${{ inputs.key }}" }
      run: mkdir -p "$TARGET/bin" && ln -s "$BUILT" "$TARGET/bin/poolguard" && echo "restored $KEY"
"#;

impl Site {
    pub(super) fn add_action(&self) {
        for file in [
            "action.yml",
            "templates/action.sh",
            "Cargo.toml",
            "Cargo.lock",
            "build.rs",
            "src/main.rs",
            "rules/guess.toml",
            "deploy/cluster-role.yaml",
        ] {
            self.write(&format!(".github/poolguard/{file}"), &own_file(file));
        }
    }

    pub(super) fn act(&self, event: &str) -> Run {
        let payload = match event {
            "pull_request" => {
                json!({ "pull_request": { "number": 7, "head": { "sha": COMMIT, "ref": "edit" }, "base": { "ref": "main" } } })
            }
            _ => json!({ "ref": "refs/heads/main" }),
        };
        std::fs::write(self.scenario.path("event.json"), payload.to_string()).unwrap();
        std::fs::create_dir_all(self.scenario.path("cache")).unwrap();
        std::fs::write(self.scenario.path("cache/action.yml"), CACHE).unwrap();
        let action = own_file("action.yml");
        let cache = action.split_whitespace().find(|word| word.starts_with("actions/cache@")).unwrap();
        let mut act = self.program("act");
        act.args([event, "-P", "ubuntu-latest=-self-hosted", "--no-cache-server", "--container-daemon-socket=-"])
            .args([
                "--cache-server-addr=127.0.0.1",
                "--artifact-server-addr=127.0.0.1",
                "--github-instance=127.0.0.1:9",
            ])
            .arg(format!("--local-repository={cache}={}", self.scenario.path("cache").display()))
            .arg(format!("--eventpath={}", self.scenario.path("event.json").display()))
            .arg(format!("--secret=GITHUB_TOKEN={TOKEN}"))
            .arg(format!("--env=GITHUB_API_URL={}/api/v3", self.forge.url))
            .arg(format!("--env=GITHUB_GRAPHQL_URL={}/api/graphql", self.forge.url))
            .arg(format!("--env=BUILT={}", env!("CARGO_BIN_EXE_poolguard")))
            .arg("--env=GITHUB_REPOSITORY=shop/infra")
            .envs([("ACT_DISABLE_VERSION_CHECK", "1"), ("DOCKER_HOST", "tcp://127.0.0.1:9")]);
        run(&mut act)
    }
}

#[test]
fn the_whole_workflow_comments_on_a_pull_request_and_applies_only_a_pass() {
    let site = Site::with_root(Kind::GitHub, ".");
    site.add_action();
    site.write(".github/workflows/terraform.yml", &own_file("templates/github-workflow.yml"));
    for plan in Plan::ALL {
        site.commit("terraform.tfvars", plan.values());
        site.shows(plan, &site.act("pull_request"));
        site.applies(plan, &site.act("push"));
    }
}

#[test]
fn the_workflow_of_init_checks_a_root_in_a_folder_with_a_cached_build() {
    let site = Site::with_root(Kind::GitHub, "infra prod");
    site.add_action();
    succeed(site.program("poolguard").arg("init"));
    std::fs::remove_file(site.scenario.path("bin/poolguard")).unwrap();
    for plan in Plan::ALL {
        site.commit("infra prod/terraform.tfvars", plan.values());
        let pipeline = site.act("pull_request");
        site.shows(plan, pipeline.says("restored poolguard-"));
        assert_eq!(pipeline.all().contains("file=infra prod/main.tf"), plan == Plan::Blocks, "{}", pipeline.all());
    }
}

#[test]
fn the_workflow_of_init_plans_each_stage_with_its_variable_file() {
    let site = Site::with_stages(Kind::GitHub);
    site.add_action();
    succeed(site.program("poolguard").arg("init"));
    site.commit("README.md", "");
    site.blocks_only_prod(&site.act("pull_request"));
}
