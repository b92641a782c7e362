//! What holds for all the cases under `fixtures/`. `tests/cases` checks the verdict of each.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::*;

#[test]
fn each_rule_has_a_case() {
    let findings = cases().into_iter().flat_map(|folder| check(&folder, &["--format=json"]).findings());
    let fired: BTreeSet<String> = findings.map(|finding| finding["rule"].as_str().unwrap().to_owned()).collect();
    assert_eq!(fired, crate::manual::rule_ids().into_iter().collect());
}

#[test]
fn the_reports_read_as_reviewed() {
    let cases = "otc/data-disk-grown otc/data-disk-grown-on-longhorn-pool otc/user-tag-added-in-module otc/label-added-to-autoscaled-pool \
        otc/minimum-lowered otc/import-left-flavor-and-zone-empty otc/for-each-key-renamed otc/cluster-version-raised otc/deposed-pool-left-behind \
        otc/flavor-changed-in-console otc/safe-label-added-to-fixed-pool otc/no-execute-taint-added otc/minimum-above-maximum \
        cluster/longhorn-one-volume-has-a-copy-elsewhere cluster/network-disk-left-in-empty-zone cluster/safe-drained-pool-removed \
        cluster/drained-pool-matched-by-name-alone cluster/rescale-adds-two cluster/scale-down-may-hit-local-volume \
        cluster/stateless-pool-created-first eks/forced-version-roll gke/autoscaled-count-put-back gke/local-ssd-version-roll \
        aks/vm-size-without-rotation-name huawei/label-added-with-count-not-ignored written/hcs-cce-node-attach-label written/expired-waiver";
    for case in cases.split_whitespace() {
        insta::assert_snapshot!(case.replace('/', "-"), check(&fixture(case), &[]).stdout);
        insta::assert_snapshot!(format!("short-{}", case.replace('/', "-")), check_briefly(&fixture(case)).stdout);
    }
}

#[test]
fn a_snapshot_gives_the_findings_of_its_dump() {
    for folder in cases().iter().filter(|folder| folder.join("cluster.json").exists()) {
        let snapshot = run(poolguard(folder).args(["snapshot", "--cluster", "cluster.json"]));
        snapshot.exits(0).never_says("Example-Db-Password-3").never_says("example/app");
        let copy = ["plan.json", "case.json", ".terraform.lock.hcl"]
            .iter()
            .filter(|name| folder.join(name).exists())
            .fold(Scenario::with_sources(folder.to_str().unwrap()), |copy, name| {
                copy.file(name, std::fs::read(folder.join(name)).unwrap())
            });
        let copy = copy.file("cluster.json", &snapshot.stdout);
        let findings = |folder| check(folder, &["--format", "json"]).findings();
        assert_eq!(findings(copy.folder.path()), findings(folder), "{}", folder.display());
    }
}

/// Finds each block by text search, so that this shares nothing with the parser under test.
#[test]
fn each_finding_points_at_its_attribute_in_its_block() {
    let mut located = 0;
    for folder in cases().iter().filter(|folder| folder.join("main.tf").exists()) {
        let plan = read_json(&folder.join("plan.json"));
        for finding in check(folder, &["--format", "json"]).findings() {
            // An edit that reaches a pool from another resource is shown there.
            let edited = finding["changes"][0]["path"].as_str().unwrap_or_default();
            let entries = || plan["resource_changes"].as_array().unwrap().iter();
            let entry = entries()
                .find(|entry| edited.starts_with(&format!("{}.", entry["address"].as_str().unwrap())))
                .or_else(|| entries().find(|entry| entry["address"] == finding["address"]))
                .unwrap();
            let header = format!("resource {} {} {{", entry["type"], entry["name"]);
            let files = walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
            let mut sources = files
                .filter(|file| file.extension().is_some_and(|ending| ending == "tf"))
                .map(|file| (std::fs::read_to_string(&file).unwrap(), file));
            let Some((text, file)) = sources.find(|(text, _)| text.contains(&header)) else {
                assert_eq!(finding["location"], Value::Null, "{finding:#}");
                continue;
            };
            assert_eq!(folder.join(finding["location"]["file"].as_str().unwrap()), file);
            let lines: Vec<&str> = text.lines().collect();
            let start = lines.iter().position(|line| *line == header).unwrap();
            let end = start + lines[start..].iter().position(|line| *line == "}").unwrap();
            let line = finding["location"]["line"].as_u64().unwrap() as usize - 1;
            assert!((start..end).contains(&line), "{finding:#}");
            let changes = finding["changes"].as_array().unwrap();
            let forcing: Vec<&Value> = changes.iter().filter(|change| change["forces_replacement"] == true).collect();
            let named = lines[line].split_whitespace().next().unwrap();
            let is_on = |change: &Value| change["path"].as_str().unwrap().split(['.', '[']).any(|step| step == named);
            let is_right = match finding["rule"].as_str().unwrap() {
                "hidden-rescale" => named == "initial_node_count",
                "scaling-bounds" => named == "min_node_count",
                "apply-rejected" if entry["change"]["before"].is_null() => named == "desired_size",
                "weak-evidence" | "pods-unschedulable" | "drain-blocked" => line == start,
                _ if changes.is_empty() => line == start,
                // The first is an attribute that the provider computes.
                "node-roll" if line == start && finding["severity"] == "note" => {
                    entry["type"] == "talos_machine_configuration_apply"
                }
                // An argument that is not written has only the block that lacks it.
                _ if !forcing.is_empty() && forcing.iter().all(|change| change["after"] == "null") && line == start => {
                    true
                }
                _ if entry["type"] == "kubectl_manifest" => named == "yaml_body",
                _ if entry["type"] == "kubernetes_manifest" => named == "manifest" || changes.iter().any(is_on),
                _ if !forcing.is_empty() => forcing.into_iter().any(is_on),
                _ => changes.iter().any(is_on),
            };
            assert!(is_right, "{}: line {} in {finding:#}", folder.display(), lines[line]);
            located += 1;
        }
    }
    assert!(located > 100, "{located}");
}
