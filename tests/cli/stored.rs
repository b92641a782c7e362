//! What users stored with a release keeps its verdict. Never regenerate `fixtures/stored/`.

use serde_json::{Value, json};

use crate::small_cluster::*;
use crate::storage::object;
use crate::support::*;
use crate::types::resource;

/// Checks each case under the waivers that a release printed for it, with `settings` before them.
fn assert_waivers_cover(stored: &str, settings: &str, is_tried: impl Fn(&str) -> bool) {
    let stored = read_json(&fixture(stored));
    let scratch = tempfile::tempdir().unwrap();
    let file = scratch.path().join("waivers.toml");
    let cases: Vec<_> = stored.as_object().unwrap().iter().filter(|(case, _)| is_tried(case)).collect();
    assert!(cases.len() > 10);
    for (case, waivers) in cases {
        println!("{case}");
        let waivers = waivers.as_str().unwrap();
        std::fs::write(&file, format!("{settings}\n{waivers}")).unwrap();
        let run = check(&fixture(case), &["--config", file.to_str().unwrap(), "--fail-on=warning", "--format=json"]);
        let waived = run.exits(0).findings().into_iter().filter(|finding| !finding["waived"].is_null());
        assert_eq!(waived.count(), waivers.matches("[[waiver]]").count());
    }
}

#[test]
fn each_waiver_with_a_fingerprint_of_the_first_kind_covers_its_finding() {
    assert_waivers_cover("stored/waivers.json", "", |_| true);
}

#[test]
fn each_waiver_with_a_fingerprint_of_the_second_kind_covers_its_finding() {
    assert_waivers_cover("stored/0e3955e/waivers.json", "", |_| true);
}

#[test]
fn stored_profiles_of_format_2_give_the_findings_that_they_gave() {
    let profiles =
        ["aws", "azapi", "karpenter", "rancher2"].map(|name| fixture(&format!("stored/0e3955e/profiles/{name}.toml")));
    let is_theirs = |case: &str| ["eks/", "nodes/", "clouds/"].iter().any(|group| case.starts_with(group));
    assert_waivers_cover("stored/0e3955e/waivers.json", &format!("profiles = {}", json!(profiles)), is_theirs);
}

/// Each snapshot under `snapshots` has the path of its case under `cases`. Returns how many there are.
fn assert_snapshots_give_the_verdict_of_their_dump(snapshots: &str, cases: &str) -> usize {
    let files = walkdir::WalkDir::new(fixture(snapshots)).into_iter().map(|entry| entry.unwrap().into_path());
    let files: Vec<_> = files.filter(|file| file.is_file()).collect();
    for snapshot in &files {
        println!("{}", snapshot.display());
        let case = fixture(cases).join(snapshot.strip_prefix(fixture(snapshots)).unwrap().with_extension(""));
        let copy = |file: &str| std::fs::read(case.join(file)).unwrap();
        let stored = Scenario::of("otc/tainted")
            .file("plan.json", copy("plan.json"))
            .file("case.json", copy("case.json"))
            .file("cluster.json", std::fs::read(snapshot).unwrap());
        let verdict = |folder| {
            let findings = check(folder, &["--format=json", "--max-evidence-age=36500d"]).findings();
            let brief =
                |found: &Value| json!([found["rule"], found["severity"], found["data_lost"], found["fingerprint"]]);
            findings.iter().map(brief).collect::<Vec<_>>()
        };
        assert_eq!(verdict(stored.folder.path()), verdict(&case));
    }
    files.len()
}

#[test]
fn each_snapshot_of_format_1_gives_the_verdict_of_its_dump() {
    assert_eq!(assert_snapshots_give_the_verdict_of_their_dump("stored/snapshots", "cluster"), 24);
}

#[test]
fn each_snapshot_of_format_2_gives_the_verdict_of_its_dump() {
    assert_eq!(assert_snapshots_give_the_verdict_of_their_dump("stored/0e3955e/snapshots", ""), 10);
}

#[test]
fn a_stored_fingerprint_is_told_of_its_successor() {
    let stored = read_json(&fixture("stored/waivers.json"))["otc/flavor-changed"].take();
    let current = Scenario::of("otc/flavor-changed").first()["fingerprint"].take();
    let waived = Scenario::of("otc/flavor-changed").config(stored.as_str().unwrap());
    waived.human().exits(0).says(&format!("Put {} in its place", current.as_str().unwrap()));
}

/// 819d986 printed these fingerprints for these edits.
#[test]
fn a_stored_fingerprint_outlasts_what_is_hidden_now_unless_it_was_made_over_a_hidden_id() {
    let waived = |scenario: Scenario, print: &str| scenario.args(&["--waive", &format!("{print}=stored")]).human();
    let replaced = || Scenario::of("otc/flavor-changed");
    waived(replaced().after("user_tags", json!({ "passphrase": "abcdef", "hw_passthrough": "on" })), "32a2d5df")
        .exits(0);
    let hidden = replaced().field("change.before_sensitive.id", json!(true));
    waived(hidden, "1dfbd8aa").exits(1).says("was made over a hidden id");
}

/// 819d986 printed these fingerprints for these clusters.
#[test]
fn a_stored_fingerprint_covers_the_volumes_that_were_seen_then() {
    let failed = object("longhorn.io/v1beta2", "Replica", "longhorn-system", "r")
        .with("spec", json!({ "volumeName": "broken", "nodeID": "w1", "failedAt": "2026-02-01T00:00:00Z" }));
    let deleted = |objects: Vec<Value>| workers([node("w1"), node("s1")].into_iter().chain(objects)).deleted();
    let of_another_cloud = resource("digitalocean_kubernetes_node_pool", json!({ "node_count": 1 }))
        .both("name", json!("longhorn"))
        .deleted()
        .object(node("w1").labelled("doks.digitalocean.com/node-pool-id", "id-1"))
        .object(local_on("w1", "data"));
    for (scenario, print) in [
        (deleted(vec![local_on("w1", "data"), volume("broken", "driver.longhorn.io"), failed]), "a4092fc8"),
        (deleted(vec![pinned(volume("data", "io.openebs.csi-mayastor"), HOST, "w1")]), "a4092fc8"),
        (of_another_cloud, "96020179"),
    ] {
        assert_eq!(scenario.first()["data_lost"], json!(["shop/data"]));
        scenario.args(&["--waive", &format!("{print}=stored")]).human().exits(0);
    }
}

#[test]
fn a_pod_in_a_stored_snapshot_may_select_any_label() {
    let mut unlabelled = Scenario::of("cluster/stateless-pool-created-first").args(&["--max-evidence-age=36500d"]);
    unlabelled.dump = Some(read_json(&fixture("stored/snapshots/stateless-pool-created-first.json")));
    unlabelled.before("k8s_tags", json!({ "tier": "web" })).finds(&["error pool-replace 3"]).says("may select");
}

/// 0e3955e printed these fingerprints.
#[test]
fn a_pool_that_goes_by_its_id_keeps_its_fingerprint_and_a_newly_seen_loss_is_explained() {
    let by_id = Scenario::of("facts/lke-cluster-deletes-separate-pool");
    assert_eq!(by_id.first()["fingerprint"], "3bdb4a95");
    let corrected = Scenario::of("facts/longhorn-offline-rebuild-only-for-v2").args(&["--cluster-id=shop"]);
    let waiver = "[[waiver]]\nrule = 'stateful-destroy'\naddress = '*'\nchange = 'fcab495e'\nreason = 'stored'";
    corrected.config(waiver).human().exits(1).says("made when no volume was seen to be lost");
}
