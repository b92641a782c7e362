//! `poolguard init`. The end-to-end tests run the pipelines that it writes.

use crate::support::*;

fn repository(files: &[(&str, &str)]) -> Scenario {
    files
        .iter()
        .fold(Scenario::of("otc/flavor-changed").file(".git/HEAD", ""), |all, (name, text)| all.file(name, text))
}

fn init(scenario: &Scenario, args: &[&str]) -> Run {
    run(poolguard(scenario.folder.path()).arg("init").args(args))
}

fn lock(provider: &str, version: &str) -> String {
    format!("provider \"example.com/a/{provider}\" {{\n  version = \"{version}\"\n}}\n")
}

#[test]
fn it_finds_the_roots_and_not_their_modules() {
    let scenario = repository(&[
        (".github/CODEOWNERS", ""),
        ("prod/main.tf", "module \"a\" {\n  source = \"../pools\"\n}\n"),
        ("stages/dev eu/main.tofu", ""),
        ("pools/main.tf", ""),
        ("modules/unused/main.tf", ""),
        ("prod/.terraform/modules/a/main.tf", ""),
        ("${{ secrets.A }}/main.tf", ""),
    ]);
    let from_below = run(poolguard(&scenario.path("prod")).arg("init"));
    from_below
        .exits(0)
        .says("Found 2 roots for tofu: prod and stages/dev eu.")
        .says("Left out")
        .says("git submodule add");
    let workflow = scenario.read(".github/workflows/poolguard.yml");
    assert!(
        workflow.contains("root: \"prod\"")
            && workflow.contains("root: \"stages/dev eu\"")
            && workflow.contains("tofu plan")
            && !workflow.contains("secrets")
    );
    assert!(scenario.read("poolguard-cluster-role.yaml").contains("verbs: [list]"));
    init(&repository(&[]), &[]).exits(2).says("holds no Terraform root");
}

#[test]
fn its_settings_load_as_written_and_with_every_example_in_use() {
    let scenario = repository(&[("main.tf", "")]);
    init(&scenario, &[]).exits(0).says("No CI system was found");
    scenario.finds(&["error pool-replace 3"]);
    let text = scenario.read(".poolguard.toml");
    let examples = text
        .lines()
        .filter_map(|line| line.strip_prefix("# "))
        .filter(|line| line.starts_with('[') || line.contains(" = "));
    let scenario = scenario.config(&examples.collect::<Vec<_>>().join("\n")).file("ci/our-provider.toml", "format = 2");
    scenario.finds(&["error pool-replace 3", "note stale-waiver", "note stale-waiver"]);
}

#[test]
fn it_overwrites_nothing() {
    let own = [("main.tf", ""), (".gitlab-ci.yml", "own: 1\n"), (".poolguard.toml", "# own\n"), ("atlantis.yaml", "")];
    let scenario = repository(&own);
    init(&scenario, &[])
        .exits(0)
        .says("Kept your .poolguard.toml")
        .says("- local: .gitlab/poolguard.yml")
        .says("server's repos.yaml");
    let scenario = scenario.file(".gitlab/poolguard.yml", "edited");
    init(&scenario, &[]).exits(0).never_says("Wrote");
    own.iter()
        .chain(&[(".gitlab/poolguard.yml", "edited")])
        .for_each(|(name, text)| assert_eq!(scenario.read(name), *text));
}

#[test]
fn each_ci_system_is_found_or_named() {
    for (marker, name, written) in [
        (".github/a", "github", ".github/workflows/poolguard.yml"),
        (".gitea/a", "gitea", ".gitea/workflows/poolguard.yml"),
        (".forgejo/a", "forgejo", ".forgejo/workflows/poolguard.yml"),
        (".gitlab-ci.yml", "gitlab", ".gitlab/poolguard.yml"),
    ] {
        init(&repository(&[("main.tf", ""), (marker, "")]), &[]).says(&format!("Wrote {written}"));
        init(&repository(&[("main.tf", "")]), &["--ci", name]).says(&format!("Wrote {written}"));
    }
}

#[test]
fn it_says_what_the_lock_file_shows() {
    let locked = |text: String| init(&repository(&[("main.tf", ""), (".terraform.lock.hcl", &text)]), &[]);
    locked(lock("opentelekomcloud", "1.36.54"))
        .exits(0)
        .says("opentelekomcloud 1.36.54 is taken to reset a pool's size on any update")
        .says("1.36.61 is reported to stop that")
        .says("cannot change user_tags without replacing");
    locked(lock("huaweicloud", "1.78.4")).says("Version 1.78.5 stops that");
    locked(lock("opentelekomcloud", "1.36.61") + &lock("aws", "6.46.0"))
        .never_says("warning")
        .never_says("no lock file");
    locked("provider {".to_owned()).exits(2).says("not valid HCL");
}

const POOL_ROOT: &str = "variable \"size\" {}\nresource \"aws_eks_node_group\" \"a\" {\n  disk_size = var.size\n}\n";

#[test]
fn each_stage_gets_a_job_with_its_files_and_its_state() {
    let stages = [
        ("infra/main.tf", POOL_ROOT),
        ("infra/envs/dev.tfvars", "size = 1"),
        ("infra/envs/prod.tfvars", "size = 2"),
        ("infra/example.tfvars", "size = 3"),
    ];
    let scenario = repository(&stages);
    init(&scenario, &["--ci", "github"])
        .says("infra prod plans with envs/prod.tfvars")
        .says("they would all plan against one")
        .never_says("example");
    assert_eq!(scenario.read(".github/workflows/poolguard.yml").matches("plan-args: \"-var-file=envs/").count(), 2);

    let with_backends = repository(&stages).file("infra/backend/dev.hcl", "").file("infra/backend/prod.hcl", "");
    init(&with_backends, &["--ci", "other"])
        .says("terraform init -input=false -backend-config=backend/prod.hcl")
        .never_says("against one");

    let outside = repository(&[
        ("stacks/eks/main.tf", POOL_ROOT),
        ("vars/dev/eks.tfvars", "size = 1"),
        ("vars/prod/eks.tfvars", "size = 2"),
    ]);
    init(&outside, &[]).says("stacks/eks prod plans with ../../vars/prod/eks.tfvars");

    let table = POOL_ROOT.replace("var.size", "{ dev = 1, prod = 2 }[terraform.workspace]");
    init(&repository(&[("main.tf", &table)]), &[]).says("TF_WORKSPACE=dev").says("TF_WORKSPACE=prod");
}

#[test]
fn every_root_that_is_left_out_is_named_with_the_reason() {
    let with_state = format!("terraform {{\n  backend \"s3\" {{}}\n}}\n{POOL_ROOT}");
    let scenario = repository(&[
        ("envs/test/main.tf", &with_state),
        ("examples/small/main.tf", &with_state),
        ("dns/main.tf", "module \"zone\" {\n  source = \"../modules/zone\"\n}\n"),
        ("modules/zone/main.tf", "resource \"aws_route53_zone\" \"a\" {}\n"),
        ("keys/main.tf", "resource \"aws_kms_key\" \"a\" {}\n"),
        ("unseen/main.tf", "module \"a\" {\n  source = \"a/b/aws\"\n}\nresource \"aws_route53_zone\" \"a\" {}\n"),
    ]);
    init(&scenario, &[])
        .says("3 roots for terraform: envs/test, keys and unseen.")
        .says("Left out dns, since it declares no cluster")
        .says("Left out examples/small, since it looks like an example");
    init(&scenario.file("live/terragrunt.hcl", ""), &[]).says("Left out envs/test, since it is no Terragrunt unit");
}

#[test]
fn it_fits_the_pipeline_that_is_there_or_says_what_to_change() {
    let gitlab = repository(&[
        ("main.tf", POOL_ROOT),
        (".gitlab-ci.yml", "stages: [lint, tf-plan, apply]\njob:\n  script: !reference [.a, script]\n"),
    ]);
    init(&gitlab, &[]).exits(0);
    assert!(gitlab.read(".gitlab/poolguard.yml").contains("stage: \"tf-plan\""));
    let atlantis =
        repository(&[("main.tf", POOL_ROOT), ("atlantis.yaml", "projects:\n  - dir: .\n    workflow: production\n")]);
    init(&atlantis, &[]).says("poolguard steps to \"production\"");
    init(&repository(&[("main.tf", POOL_ROOT), ("Jenkinsfile", "")]), &[])
        .says("the top folder.")
        .says("poolguard check tfplan");
}

#[test]
fn stage_files_are_told_from_layers_defaults_and_backends() {
    let commands = |files: &[(&str, &str)]| {
        let root = format!("# We do not use terraform.workspace.\nvariable \"zone\" {{}}\n{POOL_ROOT}");
        let said = init(&repository(files).file("main.tf", root), &["--ci", "other"]).stdout;
        let flags = |line: &str| {
            line.split(' ')
                .filter(|word| word.starts_with("-var-file") || word.starts_with("-backend") || word.starts_with("TF_"))
                .collect::<Vec<_>>()
                .join(" ")
        };
        said.lines().filter(|line| line.contains("(cd ")).map(flags).collect::<Vec<_>>()
    };
    let (size, zone) = ("size = 1", "zone = 1");
    assert_eq!(commands(&[("terraform.tfvars", size), ("staging.tfvars", size)]), ["", "-var-file=staging.tfvars"]);
    assert_eq!(
        commands(&[
            ("prod.tfvars", size),
            ("non-prod.tfvars", size),
            ("non-prod.tfbackend", ""),
            ("backend.tfvars", zone)
        ]),
        ["-backend-config=non-prod.tfbackend -var-file=non-prod.tfvars", "-var-file=prod.tfvars"]
    );
    assert_eq!(
        commands(&[("a.tfvars", size), ("a.secrets.tfvars", zone), ("b.tfvars", size), ("b.secrets.tfvars", zone)]),
        ["-var-file=a.secrets.tfvars -var-file=a.tfvars", "-var-file=b.secrets.tfvars -var-file=b.tfvars"]
    );
    let layered = commands(&[
        ("envs/dev.tfvars", size),
        ("envs/prod.tfvars", size),
        ("zones/eu.tfvars", zone),
        ("zones/us.tfvars", zone),
    ]);
    assert!(layered.len() == 4 && layered[3] == "-var-file=envs/prod.tfvars -var-file=zones/us.tfvars", "{layered:?}");
    assert_eq!(commands(&[("dev/eu/terraform.tfvars", size), ("prod/eu/terraform.tfvars", size)]).len(), 2);
}
