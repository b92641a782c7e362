//! The report as it is by default, and what it owes to the whole one.

use serde_json::json;

use crate::support::*;

fn entries(report: &Run) -> usize {
    report.stdout.lines().filter(|line| ["error[", "warning["].iter().any(|start| line.starts_with(start))).count()
}

#[test]
fn every_blocked_case_is_short_and_names_the_rule_the_line_and_the_first_loss() {
    let mut lengths = Vec::new();
    for folder in cases() {
        let report = check_briefly(&folder);
        if report.code != 1 {
            continue;
        }
        let worst = check(&folder, &["--format", "json"]).findings().remove(0);
        report.says(worst["rule"].as_str().unwrap());
        strings(&worst["data_lost"]).first().inspect(|claim| _ = report.says(claim));
        if let Some(file) = worst["origin"]["file"].as_str() {
            report.says(&format!("{file}:{}", worst["origin"]["line"]));
        }
        lengths.push(report.stdout.lines().count());
    }
    lengths.sort();
    assert!(lengths[lengths.len() / 2] <= 18 && lengths[lengths.len() * 19 / 20] <= 40, "{lengths:?}");
}

#[test]
fn one_edit_is_one_entry_across_pools_and_rules() {
    for case in
        ["otc/user-tag-added-in-module", "nodes/aks-network-policy-on", "advice/pool-grown-while-its-count-is-ignored"]
    {
        assert!(check(&fixture(case), &["--format", "json"]).findings().len() > 1, "{case}");
        assert_eq!(entries(&check_briefly(&fixture(case))), 1, "{case}");
    }
    let two_edits = Scenario::of("otc/count-lowered").add("otc/flavor-changed", &format!("module.other.{POOL}"));
    assert_eq!(entries(&two_edits.short()), 2);
}

#[test]
fn the_flag_and_the_variable_give_the_same_whole_report() {
    let scenario = Scenario::of("otc/data-disk-grown");
    let by_flag = run(scenario.command("check").env_remove("POOLGUARD_VERBOSE").arg("--verbose"));
    assert_eq!(by_flag.says("[[waiver]]").says(POOL).stdout, scenario.human().stdout);
    let switched_off = run(scenario.command("check").env("POOLGUARD_VERBOSE", "0"));
    assert_eq!(switched_off.never_says("[[waiver]]").stdout, scenario.short().stdout);
}

#[test]
fn a_migration_lists_what_is_left_and_only_the_steps_that_remain() {
    let left_behind = Scenario::of("cluster/drained-but-detached-volume-left-behind");
    left_behind.short().exits(1).says("192.168.0.11 holds shop/data-archive-0");
    left_behind.human().never_says("kubectl cordon").never_says("kubectl drain").says("evictionRequested");
    assert_eq!(left_behind.first()["left_on_nodes"][0], "192.168.0.11 holds shop/data-archive-0");

    let one_open = left_behind.objects(|items| {
        items
            .iter_mut()
            .filter(|item| item["kind"] == "Node" && item["metadata"]["name"] == "192.168.0.12")
            .for_each(|node| node["spec"] = json!({}))
    });
    one_open.short().says("192.168.0.12 is not cordoned");
    assert!(one_open.human().stdout.contains("kubectl cordon node/192.168.0.12\n"));
}

#[test]
fn a_clean_rehearsal_takes_the_place_of_advice_to_check_the_same() {
    let report = check_briefly(&fixture("rehearsal/safe-eks-only-unready-pod-is-drained"));
    report.says("all fit").never_says("poddisruptionbudgets");
}

#[cfg(unix)]
#[test]
fn commands_carry_the_context_that_was_given() {
    let dump = std::fs::read(fixture("cluster/longhorn-one-volume-has-a-copy-elsewhere/cluster.json")).unwrap();
    let scenario = Scenario::with_sources("otc/data-disk-grown")
        .file("answer.json", dump)
        .program("kubectl", r#"case "$*" in *" nodes "*) cat answer.json;; *) echo '{"items":[]}';; esac"#)
        .args(&["--kube-context", "prod eu"]);
    scenario.short().says("poolguard fix plan.json --kube-context 'prod eu'");
    let report = scenario.human();
    let commands = Vec::from_iter(report.stdout.lines().map(str::trim).filter(|line| line.starts_with("kubectl ")));
    assert!(commands.len() > 1 && commands.iter().all(|line| line.contains("--context 'prod eu'")), "{commands:#?}");
}
