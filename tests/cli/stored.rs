//! What users stored with commit 819d986 keeps its verdict. Never regenerate `fixtures/stored/`.

use serde_json::{Value, json};

use crate::corpus::check;
use crate::small_cluster::*;
use crate::storage::object;
use crate::support::*;
use crate::types::resource;

#[test]
fn each_stored_waiver_covers_its_finding() {
    let stored = read_json(&fixture("stored/waivers.json"));
    let scratch = tempfile::tempdir().unwrap();
    let file = scratch.path().join("waivers.toml");
    assert!(stored.as_object().unwrap().len() > 100);
    for (case, waivers) in stored.as_object().unwrap() {
        println!("{case}");
        let waivers = waivers.as_str().unwrap();
        std::fs::write(&file, waivers).unwrap();
        let run = check(&fixture(case), &["--config", file.to_str().unwrap(), "--fail-on=warning", "--format=json"]);
        let waived = run.exits(0).findings().into_iter().filter(|finding| !finding["waived"].is_null());
        assert_eq!(waived.count(), waivers.matches("[[waiver]]").count());
    }
}

#[test]
fn each_stored_snapshot_gives_the_verdict_of_its_dump() {
    let snapshots: Vec<_> = std::fs::read_dir(fixture("stored/snapshots")).unwrap().map(Result::unwrap).collect();
    assert_eq!(snapshots.len(), 24);
    for snapshot in snapshots {
        let name = snapshot.path().file_stem().unwrap().to_str().unwrap().to_owned();
        println!("{name}");
        let case = fixture("cluster").join(&name);
        let copy = |file: &str| std::fs::read(case.join(file)).unwrap();
        let stored = Scenario::of("otc/tainted")
            .file("plan.json", copy("plan.json"))
            .file("case.json", copy("case.json"))
            .file("cluster.json", std::fs::read(snapshot.path()).unwrap());
        let verdict = |folder| {
            let findings = check(folder, &["--format=json", "--max-evidence-age=36500d"]).findings();
            let brief =
                |found: &Value| json!([found["rule"], found["severity"], found["data_lost"], found["fingerprint"]]);
            findings.iter().map(brief).collect::<Vec<_>>()
        };
        assert_eq!(verdict(stored.folder.path()), verdict(&case));
    }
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
