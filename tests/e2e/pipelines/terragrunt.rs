//! The manual's recipe and the pipelines of `init`, under Terragrunt.

use super::*;

/// Its state stays beside the unit, since Terragrunt runs in a copy.
fn unit(values: &str) -> String {
    format!(
        "terraform {{\n  source = \"../../modules//pool\"\n}}\n\n\
         remote_state {{\n  backend  = \"local\"\n  generate = {{ path = \"backend.tf\", if_exists = \"overwrite\" }}\n  \
         config   = {{ path = \"${{get_terragrunt_dir()}}/state.json\" }}\n}}\n\ninputs = {{\n{values}}}\n"
    )
}

/// One of two units is edited, so that a plan which fails leaves another that passes.
fn site(kind: Kind) -> Site {
    let site = Site::new(kind);
    site.write("modules/pool/main.tf", ROOT);
    site.write(".gitignore", ".terragrunt-cache\n");
    ["dev", "prod"].into_iter().for_each(|stage| site.write(&format!("live/{stage}/terragrunt.hcl"), &unit(APPLIED)));
    succeed(site.program("terragrunt").args(["run", "--all", "--non-interactive", "--", "apply"]));
    site
}

#[test]
fn the_manuals_recipe_passes_only_if_every_unit_does() {
    let site = site(Kind::GitHub);
    for plan in Plan::ALL {
        site.write("live/prod/terragrunt.hcl", &unit(plan.values()));
        let job = run(site.program("sh").args(["-c", &recipe("Terragrunt", "sh")]));
        assert_eq!(job.code == 0, plan == Plan::Passes, "{}", job.all());
        match plan {
            Plan::Blocks => {
                job.says("error[pool-replace]").says("modules/pool/main.tf:6").never_says(".terragrunt-cache/")
            }
            Plan::Passes => job.says("Checked 2 node pools"),
            Plan::Fails => job.never_says("No findings"),
        };
    }
}

#[test]
fn the_pipelines_of_init_pass_only_if_every_unit_does() {
    for (kind, system) in [(Kind::GitHub, "github"), (Kind::GitLab, "gitlab")] {
        let site = site(kind);
        site.add_action();
        succeed(site.program("poolguard").args(["init", "--ci", system]));
        for plan in Plan::ALL {
            site.commit("live/prod/terragrunt.hcl", &unit(plan.values()));
            site.shows(plan, &if kind == Kind::GitHub { site.act("pull_request") } else { site.gitlab(true, &[]) });
        }
    }
}
