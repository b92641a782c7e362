//! Plans as users bring them: wrong files, many files, saved plans and closed pipes.

use std::fs::{self, File};
use std::process::Stdio;

use serde_json::json;

use crate::support::*;

fn plan(case: &str) -> Vec<u8> {
    fs::read(fixture(case).join("plan.json")).unwrap()
}

fn safe() -> Scenario {
    Scenario::of("otc/safe-no-changes")
}

#[test]
fn each_input_is_read_whole_or_refused_by_cause() {
    let index = fs::read_to_string(fixture("inputs/INDEX.tsv")).unwrap();
    for row in index.lines().skip(1).map(|row| row.split('\t').collect::<Vec<_>>()) {
        println!("{}", row[0]);
        let input = File::open(fixture("inputs").join(row[0])).unwrap();
        let run = run(poolguard(&fixture("inputs")).args(["check", "--format", "json"]).stdin(input));
        run.never_says("EXAMPLE-SECRET");
        match row[1].split_once(':').unwrap() {
            ("read", count) => {
                let counted: u64 = run.exits(0).json()["plans"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|plan| plan["resource_changes"].as_u64().unwrap())
                    .sum();
                assert_eq!(counted.to_string(), count);
            }
            (_, word) => assert!(run.exits(2).says(word).says("terraform show -json").stdout.is_empty()),
        }
    }
}

#[test]
fn a_failed_plan_without_the_flag_is_told_by_its_checks() {
    let checked = |kind: &str| {
        let mut scenario = safe();
        scenario.plan.as_object_mut().unwrap().remove("errored");
        scenario.plan["checks"] = json!([{ "address": { "kind": kind }, "status": "fail" }]);
        scenario.human()
    };
    checked("resource").exits(2).says("errored");
    checked("check").exits(0);
}

#[test]
fn an_edited_plan_is_refused_without_quoting_it() {
    let text = String::from_utf8(plan("otc/flavor-changed")).unwrap();
    for (from, to, cause) in [
        ("\"resource_changes\"", "\"resourceChanges\"", "no resource_changes"),
        ("\"resource_changes\":", "\"resource_changes\":[],\"resource_changes\":", "repeated"),
        ("\"resource_changes\":", "\"resource_changes\":\"SECRET\",\"x\":", "wrong type"),
        ("\"flavor\":", "\"flavor\":\"SECRET\",\"flavor\":", "repeated key"),
        ("\"errored\":false", "\"errored\":\"SECRET\"", "wrong type"),
        ("\"flavor\":", &format!("\"x\":{},\"flavor\":", nested(9999)), "nesting limit of 120"),
    ] {
        safe()
            .file("edited.json", text.replace(from, to))
            .args(&["edited.json"])
            .human()
            .exits(2)
            .says(cause)
            .never_says("SECRET");
    }
}

fn nested(levels: usize) -> String {
    "[".repeat(levels) + &"]".repeat(levels)
}

#[test]
fn nesting_is_limited_only_where_a_tree_is_built() {
    let text = String::from_utf8(plan("otc/flavor-changed")).unwrap();
    let deep = text.replace("\"flavor\":", &format!("\"x\":{},\"flavor\":", nested(9999)));
    let bystander = deep.replace("opentelekomcloud_cce_node_pool_v3", "example_document");
    safe().file("deep.json", bystander).args(&["deep.json"]).human().exits(0);
}

#[test]
fn a_plan_over_the_size_limit_is_refused_unread() {
    let scenario = safe().args(&["huge.json"]);
    File::create(scenario.path("huge.json")).unwrap().set_len(1281 << 20).unwrap();
    scenario.human().exits(2).says("size limit of 1280 MiB");
}

#[cfg(target_os = "linux")]
#[test]
fn endless_input_under_a_memory_cap_is_exit_2() {
    let script = format!("ulimit -v 400000; exec {} check < /dev/zero", env!("CARGO_BIN_EXE_poolguard"));
    run(std::process::Command::new("sh").args(["-c", &script])).exits(2).says("1280 MiB");
}

#[test]
fn each_plan_in_a_folder_has_its_own_root_and_settings() {
    let fixed = fs::read(fixture("otc/safe-label-added-with-fixed-provider-locked/.terraform.lock.hcl")).unwrap();
    let units = ["a", "b/c", "d"].iter().fold(safe(), |units, unit| {
        units.file(&format!("out/{unit}/tfplan.json"), plan("otc/label-added-to-autoscaled-pool"))
    });
    let units = units
        .file("out/a/.terraform.lock.hcl", &fixed)
        .file(".terraform.lock.hcl", &fixed)
        .file("out/d/.poolguard.toml", "[rules]\nhidden-rescale = 'warning'")
        .file("out/notes.json", "x");
    let check = |units: &Scenario, args: &[&str]| {
        let findings = run(poolguard(units.folder.path())
            .args(["check", "out", "out/a/tfplan.json", "--format", "json"])
            .args(args))
        .findings();
        findings
            .iter()
            .map(|finding| format!("{} {}", finding["severity"], finding["plan"]).replace('"', ""))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        check(&units, &[]),
        ["error out/b/c/tfplan.json", "warning out/d/tfplan.json", "note out/a/tfplan.json"]
    );
    let units = units.file("live/d/.terraform.lock.hcl", &fixed);
    assert_eq!(
        check(&units, &["--root", "live"]),
        ["error out/a/tfplan.json", "error out/b/c/tfplan.json", "note out/d/tfplan.json"]
    );
    units.args(&["out"]).human().says("read out/b/c/tfplan.json: 1 node pool").says("of 4 plans");
}

#[test]
fn one_unreadable_plan_is_exit_2_and_the_others_still_report() {
    let mixed = Scenario::of("otc/flavor-changed").file("cut.json", "{").args(&["cut.json", "--fail-on", "never"]);
    mixed.human().exits(2).says("error[pool-replace]").says("cut.json is truncated").says("This is no pass");
    assert_eq!(mixed.format("json").json()["verdict"], "unchecked");
    safe().file("empty/readme", "").args(&["empty"]).human().exits(2).says("holds no plan");
}

#[cfg(unix)]
#[test]
fn a_link_loop_or_a_fifo_does_not_hang_the_search() {
    let scenario = safe().file("out/plan.json", plan("otc/safe-no-changes")).args(&["out"]);
    for (target, link) in [("..", "out/up"), (".", "out/here"), ("self", "out/self"), ("gone", "out/broken")] {
        std::os::unix::fs::symlink(target, scenario.path(link)).unwrap();
    }
    scenario.human().exits(0).says("of 2 plans");
    for name in ["out/pipe-plan.json", "out/main.tf", "out/.terraform.lock.hcl", "out/.poolguard.toml"] {
        assert!(std::process::Command::new("mkfifo").arg(scenario.path(name)).status().unwrap().success());
    }
    scenario
        .human()
        .exits(2)
        .says("pipe-plan.json is not a regular file")
        .says(".poolguard.toml is not a regular file");
}

/// The real programs are in `tests/e2e`.
#[cfg(unix)]
#[test]
fn a_saved_plan_goes_through_the_program_that_can_read_it() {
    let saved = || {
        safe()
            .file("tfplan", fs::read(fixture("inputs/saved.tfplan")).unwrap())
            .file("shown", plan("otc/flavor-changed"))
            .args(&["tfplan"])
    };
    let fails = "echo 'Error: plan is stale' >&2; exit 1";
    saved().human().exits(2).says("terraform is not installed");
    saved().program("tofu", fails).human().exits(2).says("tofu failed: Error: plan is stale");
    saved().program("terraform", fails).program("tofu", "cat shown").human().exits(1);
    saved()
        .program("terraform", "cat shown")
        .program("other", fails)
        .args(&["--terraform-bin", "bin/other"])
        .human()
        .exits(2);
}

#[test]
fn a_closed_pipe_ends_quietly_with_the_verdict() {
    let scenario = Scenario::of("otc/flavor-changed");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(run(scenario.command("check").stdout(Stdio::from(writer))).exits(1).stderr, "");
}

#[test]
fn colour_follows_the_flag_and_the_environment() {
    let has_colour = |flag: &str, variable: &str| {
        let scenario = Scenario::of("otc/flavor-changed");
        run(scenario.command("check").args(["--color", flag]).env(variable, "1").env("CLICOLOR_FORCE", "1"))
            .stdout
            .contains('\x1b')
    };
    assert!(has_colour("auto", "OTHER") && has_colour("always", "NO_COLOR"));
    assert!(!has_colour("auto", "NO_COLOR") && !has_colour("never", "OTHER"));
}

#[test]
fn a_plans_root_and_settings_do_not_depend_on_the_other_plans() {
    let fixed = fs::read(fixture("otc/safe-label-added-with-fixed-provider-locked/.terraform.lock.hcl")).unwrap();
    let reset = || {
        safe()
            .file("out/a/plan.json", plan("otc/label-added-to-autoscaled-pool"))
            .file("b/plan.json", plan("otc/safe-no-changes"))
    };
    let own_source = fs::read(fixture("otc/label-added-to-autoscaled-pool/main.tf")).unwrap();
    let lowered = "[rules]\nhidden-rescale = 'warning'";
    for (scenario, args, severity) in [
        (reset().file("out/a/.poolguard.toml", lowered), &[][..], "warning"),
        (reset().file(".poolguard.toml", lowered), &[], "warning"),
        (reset().file(".terraform.lock.hcl", &fixed).file("main.tf", &own_source), &[], "note"),
        (reset().file(".terraform.lock.hcl", &fixed).file("main.tf", "module \"other\" {}"), &[], "error"),
        (reset().file(".terraform.lock.hcl", &fixed), &[], "error"),
        (reset().file("live/a/.poolguard.toml", lowered), &["--root", "live"], "warning"),
        (reset().file("live/.terraform.lock.hcl", &fixed).file("live/a/notes", ""), &["--root", "live"], "error"),
    ] {
        for plans in [&["out"][..], &["out", "b"]] {
            let run = run(poolguard(scenario.folder.path()).args(["check", "--format=json"]).args(plans).args(args));
            assert_eq!(run.findings()[0]["severity"], severity, "{plans:?} {args:?}");
        }
    }
}
