//! The CI integrations, each run by the program that stands in for its CI system.

mod actions;
mod gitlab;
mod terragrunt;

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::programs::{program, succeed};
use crate::support::mock_forge::{Forge, Kind};
use crate::support::*;

const ROOT: &str = r#"variable "disk" {}
variable "nodes" {}

resource "terraform_data" "pool" {
  input            = { name = "workers", nodes = var.nodes }
  triggers_replace = var.disk + 0
}
"#;

const APPLIED: &str = "disk = 100\nnodes = 3\n";
const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Plan {
    Blocks,
    Passes,
    Fails,
}

impl Plan {
    /// In this order, each leaves a comment that the next has to change.
    const ALL: [Plan; 3] = [Plan::Blocks, Plan::Passes, Plan::Fails];

    fn values(self) -> &'static str {
        match self {
            Plan::Blocks => "disk = 300\nnodes = 3\n",
            Plan::Passes => "disk = 100\nnodes = 4\n",
            Plan::Fails => "disk = \"large\"\nnodes = 3\n",
        }
    }

    fn heading(self) -> &'static str {
        match self {
            Plan::Blocks => "blocks this plan",
            Plan::Passes => "resolved",
            Plan::Fails => "could not check",
        }
    }
}

/// A user's repository in `repository/`, with the job's programs in `bin/` beside it.
struct Site {
    scenario: Scenario,
    forge: Forge,
}

fn own_file(path: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

impl Site {
    fn new(kind: Kind) -> Site {
        let empty_cluster = r#"echo "$@" >>"$(dirname "$0")/kubectl.log"; echo '{"kind":"List","items":[]}'"#;
        let site =
            Site { scenario: Scenario::of("otc/tainted").program("kubectl", empty_cluster), forge: Forge::start(kind) };
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_poolguard"), site.scenario.path("bin/poolguard")).unwrap();
        site.forge.state().head = Some(COMMIT.to_owned());
        site.write("profile.toml", &own_file("docs/examples/terraform-data.toml"));
        site.write(".poolguard.toml", "profiles = ['profile.toml']\n");
        succeed(site.program("git").args(["init", "--quiet", "--initial-branch=main"]));
        succeed(site.program("git").args(["remote", "add", "origin", "http://127.0.0.1:9/shop/infra.git"]));
        site
    }

    /// With a root in `folder` whose state is in the repository.
    fn with_root(kind: Kind, folder: &str) -> Site {
        let site = Site::new(kind);
        site.write(&format!("{folder}/main.tf"), ROOT);
        site.write(&format!("{folder}/terraform.tfvars"), APPLIED);
        succeed(site.program("terraform").args([&format!("-chdir={folder}"), "apply", "-auto-approve"]));
        site
    }

    /// With a root whose stages `dev` and `prod` each have a variable file and a state. The disk of `prod` has grown.
    fn with_stages(kind: Kind) -> Site {
        let site = Site::new(kind);
        site.write("infra/main.tf", &format!("terraform {{\n  backend \"local\" {{}}\n}}\n\n{ROOT}"));
        site.write(".gitignore", ".terraform\n");
        for stage in ["dev", "prod"] {
            site.write(&format!("infra/envs/{stage}.tfvars"), &APPLIED.replace('3', &stage.len().to_string()));
            site.write(&format!("infra/envs/{stage}.tfbackend"), &format!("path = \"{stage}.tfstate\"\n"));
            let terraform = |line: String| succeed(site.program("terraform").arg("-chdir=infra").args(line.split(' ')));
            terraform(format!("init -reconfigure -backend-config=envs/{stage}.tfbackend"));
            terraform(format!("apply -auto-approve -var-file=envs/{stage}.tfvars"));
        }
        std::fs::remove_dir_all(site.path("infra/.terraform")).unwrap();
        site.write("infra/envs/prod.tfvars", "disk = 300\nnodes = 4\n");
        site
    }

    /// The stage that grew is blocked at its own file, and the other has nothing to say.
    #[track_caller]
    fn blocks_only_prod(&self, pipeline: &Run) {
        pipeline.says("The plan is clean");
        let comments = self.forge.bodies();
        let is_right =
            |body: &String| body.contains("blocks this plan") && body.contains("--var-file envs/prod.tfvars");
        assert!(
            pipeline.code != 0 && comments.len() == 1 && is_right(&comments[0]),
            "{comments:?}\n{}",
            pipeline.all()
        );
    }

    fn path(&self, name: &str) -> PathBuf {
        self.scenario.path("repository").join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    fn commit(&self, name: &str, text: &str) {
        self.write(name, text);
        succeed(self.program("git").args(["add", "--all"]));
        let author = ["-c", "user.name=CI", "-c", "user.email=ci@example.com"];
        succeed(self.program("git").args(author).args(["commit", "--quiet", "--allow-empty", "--message=Change"]));
    }

    /// Whatever it would ask of another host goes to a closed port on loopback.
    fn program(&self, name: &str) -> Command {
        let mut command = program(name, &self.path(""));
        let path = format!("{}:{}", self.scenario.path("bin").display(), std::env::var("PATH").unwrap());
        command.env("PATH", path).env("HOME", self.scenario.path("")).env("NO_PROXY", "127.0.0.1");
        command.envs(["HTTP_PROXY", "HTTPS_PROXY"].map(|name| (name, "http://127.0.0.1:9")));
        command
    }

    /// The pipeline passes only for a plan that does, and the one comment says which it was.
    #[track_caller]
    fn shows(&self, plan: Plan, pipeline: &Run) {
        assert_eq!(pipeline.code == 0, plan == Plan::Passes, "{plan:?}: {}", pipeline.all());
        let comments = self.forge.bodies();
        let is_right = |body: &String| body.contains(plan.heading()) && body.contains(COMMIT);
        assert!(comments.len() == 1 && is_right(&comments[0]), "{plan:?}: {comments:?}\n{}", pipeline.all());
    }

    /// Apply runs only for a plan that passes, and only after the cluster was asked.
    #[track_caller]
    fn applies(&self, plan: Plan, pipeline: &Run) {
        let is_applied = pipeline.all().contains("Apply complete");
        assert_eq!([pipeline.code == 0, is_applied], [plan == Plan::Passes; 2], "{plan:?}: {}", pipeline.all());
        assert!(!is_applied || self.scenario.read("bin/kubectl.log").contains("--context=production"));
    }
}

/// The first code block in `language` under a heading of the manual's page on CI.
fn recipe(heading: &str, language: &str) -> String {
    let page = own_file("docs/ci.md");
    let section = page.split_once(&format!("## {heading}\n")).unwrap().1;
    section.split("```").find_map(|block| block.strip_prefix(&format!("{language}\n"))).unwrap().to_owned()
}
