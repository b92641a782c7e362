//! The commands that print documentation, and the documents against the binary.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::*;

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn ask(args: &[&str]) -> Run {
    run(poolguard(repository()).args(args))
}

pub fn rule_ids() -> Vec<String> {
    let listing = ask(&["rules"]).stdout;
    listing
        .lines()
        .skip(1)
        .take_while(|line| !line.is_empty())
        .map(|line| line.split_whitespace().next().unwrap().to_owned())
        .collect()
}

fn pages(folder: &str) -> Vec<PathBuf> {
    let files = fs::read_dir(repository().join(folder)).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|file| file.extension().is_some_and(|ending| ending == "md")).collect()
}

#[test]
fn every_rule_has_a_whole_page_and_every_page_a_rule() {
    for id in rule_ids() {
        let page = ask(&["explain", &id]);
        assert!(page.exits(0).stdout.starts_with(&format!("# {id}\n\n")));
        ask(&["rules"]).says(&format!("{id} {}", page.stdout.lines().nth(2).unwrap()));
        page.says("Severity:").says("## What happens").says("## Why the plan hides it").says("## Safe procedure");
    }
    assert_eq!(pages("rules").len(), rule_ids().len());
    ask(&["explain", "hiden-rescale"]).exits(2).says("did you mean `hidden-rescale`?");
}

#[test]
fn completions_and_the_man_page_cover_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        ask(&["completions", shell]).exits(0).says("live-count");
    }
    ask(&["completions", "bash"]).says("hidden-rescale");
    ask(&["man"]).exits(0).says(".TH poolguard 1").says(r"\-\-kube\-context").says("EXIT STATUS");
}

fn manual() -> Vec<(PathBuf, String)> {
    let files = [pages("."), pages("docs"), pages("rules"), pages("fixtures")].concat();
    files.into_iter().map(|file| (file.clone(), fs::read_to_string(file).unwrap())).collect()
}

fn code_blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(repository().join(page)).unwrap();
    text.split("```").filter_map(|block| block.strip_prefix(&format!("{language}\n"))).map(str::to_owned).collect()
}

#[test]
fn the_manuals_links_lead_somewhere() {
    for (file, text) in manual() {
        for target in text.split("](").skip(1).map(|rest| rest.split([')', '#']).next().unwrap()) {
            assert!(file.with_file_name(target).exists(), "{target} in {}", file.display());
        }
    }
}

#[test]
fn the_readmes_finding_is_a_real_one() {
    let command = code_blocks("README.md", "sh").remove(0);
    let (folder, args) = command.trim().trim_matches(['(', ')']).split_once(" && cargo run --release -- ").unwrap();
    let folder = repository().join(folder.strip_prefix("cd ").unwrap());
    let report = run(poolguard(&folder).env_remove("POOLGUARD_VERBOSE").args(args.split(' ')));
    assert!(report.exits(1).stdout.starts_with(&code_blocks("README.md", "text")[0]), "{}", report.stdout);
}

#[test]
fn the_readmes_grid_is_a_real_one() {
    let folder = fixture("advice/workload-of-a-lost-volume-does-not-come-back");
    let report = run(poolguard(&folder).args(["audit", "--cluster", "cluster.json"]));
    assert!(report.exits(1).stdout.starts_with(&code_blocks("README.md", "text")[1]), "{}", report.stdout);
}

#[test]
fn the_manuals_settings_and_profiles_load() {
    Scenario::of("otc/count-lowered").config(&code_blocks("docs/configuration.md", "toml")[0]).finds(&[
        "error scale-down 2",
        "note stale-waiver",
        "note stale-waiver",
    ]);
    let blocks = code_blocks("docs/profiles.md", "toml");
    for (profile, kind, expected) in [
        (&blocks[1], "example_kubernetes_pool", "warning node-roll"),
        (&blocks[2], "sbercloud_cce_node_pool", "error hidden-rescale 6"),
    ] {
        let plan = Scenario::of("huawei/label-added-with-old-provider")
            .field("type", kind.into())
            .after("image", "new".into());
        plan.config(&blocks[0]).file("ci/our-provider.toml", profile).finds(&[expected]);
    }
}

#[test]
fn the_walk_through_goes_as_it_is_printed() {
    let copy = tempfile::tempdir().unwrap();
    let (mut folder, mut code, mut checked) = (PathBuf::new(), 0, 0);
    for step in code_blocks("docs/walkthrough.md", "console").concat().split("$ ").skip(1) {
        let (command, expected) = step.split_once('\n').unwrap();
        let printed = match command.split(' ').collect::<Vec<_>>().as_slice() {
            ["cd", path] => {
                folder = fixture("").join(&folder).join(path).canonicalize().unwrap();
                for file in fs::read_dir(&folder).unwrap().map(Result::unwrap) {
                    fs::copy(file.path(), copy.path().join(file.file_name())).unwrap();
                }
                continue;
            }
            ["echo", "$?"] => code.to_string(),
            ["poolguard", args @ ..] => {
                let run = run(poolguard(copy.path()).env_remove("POOLGUARD_VERBOSE").args(args));
                code = run.code;
                run.all()
            }
            other => panic!("{other:?} is not checked"),
        };
        let mut lines = printed.lines();
        for line in expected.lines() {
            assert!(lines.any(|own| own == line), "{command}: no {line:?}, in its order, in:\n{printed}");
            checked += 1;
        }
    }
    assert!(checked > 20);
}
