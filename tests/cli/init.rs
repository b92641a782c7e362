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
        workflow.contains("root: [\"prod\", \"stages/dev eu\"]")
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
