//! Dumps in the forms that people save them in.

use serde_json::{Value, json};

use crate::support::*;

const CASE: &str = "cluster/longhorn-one-volume-has-a-copy-elsewhere";

fn items() -> Vec<Value> {
    read_json(&fixture(CASE).join("cluster.json"))["items"].as_array().unwrap().clone()
}

fn of_kind(kind: &str) -> Vec<Value> {
    items().into_iter().filter(|item| item["kind"] == kind).collect()
}

/// As the API server gives it: the kind is on the list, and not on its items.
fn typed_list(kind: &str) -> String {
    json!({ "kind": format!("{kind}List"), "apiVersion": "v1", "items": without_kinds(kind) }).to_string()
}

fn without_kinds(kind: &str) -> Vec<Value> {
    let mut items = of_kind(kind);
    items
        .iter_mut()
        .for_each(|item| item.as_object_mut().unwrap().retain(|key, _| key != "kind" && key != "apiVersion"));
    items
}

/// JSON is YAML too, so only the sequence around the objects is written in block style.
fn yaml_sequence(items: &[Value]) -> String {
    items.iter().map(|item| format!("- {item}\n")).collect()
}

fn saved(files: &[(&str, String)]) -> Scenario {
    let mut scenario = Scenario::of(CASE);
    scenario.dump = None;
    files.iter().fold(scenario, |scenario, (name, text)| scenario.file(name, text))
}

#[track_caller]
fn assert_same_report(scenario: Scenario, path: &str) {
    let report = |scenario: Scenario| {
        let mut report = scenario.format("json").exits(1).json();
        (report["findings"].take(), report["plans"].take())
    };
    assert_eq!(report(scenario.args(&["--cluster", path])), report(Scenario::of(CASE)));
}

fn bundle() -> Scenario {
    let of_nodes = json!({ "kind": "Node", "apiVersion": "longhorn.io/v1beta2", "metadata": { "name": "other" } });
    saved(&[
        ("bundle/nodes.json", typed_list("Node")),
        ("bundle/ns/core_v1_pods.json", json!(without_kinds("Pod")).to_string()),
        ("bundle/pods/empty.json", json!({ "kind": "PodList", "items": null }).to_string()),
        ("bundle/pods/logs/web.log", "not a dump".to_owned()),
        ("bundle/pods-errors.json", json!(["forbidden"]).to_string()),
        ("bundle/pvs.json", typed_list("PersistentVolume")),
        ("bundle/pvcs/shop.json", typed_list("PersistentVolumeClaim")),
        (
            "bundle/budgets.yaml",
            format!("apiVersion: v1\nitems: {}\nkind: List\n", json!(of_kind("PodDisruptionBudget"))),
        ),
        ("bundle/replicas.longhorn.io/system.yaml", yaml_sequence(&of_kind("Replica"))),
        ("bundle/volumes.longhorn.io/system.yaml", "- kind: Engine\n  metadata: {}\n  ip: ***HIDDEN***\n".to_owned()),
        ("bundle/nodes.longhorn.io/system.yaml", yaml_sequence(&[of_nodes])),
        ("bundle/events.json", r#"{"kind":"EventList","items":[{"metadata":"#.to_owned()),
        ("bundle/events.yaml", "apiVersion: v1\nitems:\n- apiVersion: v1\n  kind: Event\n  note: [".to_owned()),
        ("bundle/version.json", json!({ "major": "1" }).to_string()),
    ])
}

#[test]
fn every_form_of_a_dump_gives_the_same_report() {
    let one_by_one = |separator: &str| items().iter().map(|item| format!("{separator}{item}\n")).collect::<String>();
    for text in [
        json!(items()).to_string(),
        one_by_one(""),
        one_by_one("---\n"),
        yaml_sequence(&items()),
        format!("\u{feff}apiVersion: v1\nitems:\n{}kind: List\n", yaml_sequence(&items())).replace('\n', "\r\n"),
    ] {
        assert_same_report(saved(&[("dump", text)]), "dump");
    }
    assert_same_report(bundle(), "bundle");
    let in_files_of_their_own = items()
        .iter()
        .enumerate()
        .fold(saved(&[]), |all, (at, item)| all.file(&format!("d/{at}.json"), item.to_string()));
    assert_same_report(in_files_of_their_own, "d");
}

#[test]
fn a_damaged_file_in_a_folder_is_refused_if_it_may_hold_what_is_read() {
    let whole = json!({ "items": items() }).to_string();
    for (name, text) in [
        ("pods/shop.json", ""),
        ("nodes.json", "error: forbidden"),
        ("replicas.longhorn.io/other.yaml", "- {"),
        ("all.json", &whole[..whole.len() / 2]),
        ("all.json", "{\"items\": [{\"api"),
        ("all.yaml", "apiVersion: v1\nitems:\n- apiVersion: v1\n  kind: Pod\n"),
        ("old.json", "{\"poolguard_snapshot\": 2, \"no"),
    ] {
        bundle().file(&format!("bundle/{name}"), text).args(&["--cluster=bundle"]).human().exits(2).says(name);
    }
    saved(&[("d/version.json", "{}".to_owned())]).args(&["--cluster=d"]).human().exits(2).says("holds no JSON or YAML");
}

#[test]
fn what_cannot_be_read_gets_a_message_that_says_what_to_do() {
    let logs = "==== START logs for container web of pod shop/web ====\nhunter2\n";
    let in_tar = [vec![0; 257], b"ustar".to_vec()].concat();
    for (bytes, message) in [
        (b"\x1f\x8b\x08\0".to_vec(), "unpack it"),
        (in_tar, "unpack it"),
        (format!("{}\n{logs}", typed_list("Node")).into_bytes(), "--output-directory"),
        (format!("items: []\nkind: NodeList\n{logs}").into_bytes(), "--output-directory"),
        (b"NAME   STATUS\nw1     Ready\n".to_vec(), "kubectl's table"),
        (format!("apiVersion: v1\nitems:\n{}", yaml_sequence(&of_kind("Node"))).into_bytes(), "is truncated"),
        (format!("[{}]", json!({ "kind": "List", "metadata": {}, "items": items() })).into_bytes(), "a whole list"),
        (typed_list("Node").replace("NodeList", "NODEList").into_bytes(), "not spelt as Kubernetes"),
        (json!({ "kind": "Status", "metadata": {} }).to_string().into_bytes(), "holds no nodes"),
    ] {
        let refused = saved(&[]).file("dump", bytes).args(&["--cluster=dump"]).format("json");
        refused.exits(2).says(message).never_says("hunter2");
    }
}

#[test]
fn a_snapshot_beside_its_own_dump_changes_nothing() {
    for folder in cases().iter().filter(|folder| folder.join("cluster.json").exists()) {
        let scratch = tempfile::tempdir().unwrap();
        let snapshot = scratch.path().join("snapshot.json");
        std::fs::write(&snapshot, &run(poolguard(folder).args(["snapshot", "--cluster=cluster.json"])).exits(0).stdout)
            .unwrap();
        let report = |more: &[&str]| check(folder, &[&["--format=json"], more].concat()).json();
        assert_eq!(report(&["--cluster", snapshot.to_str().unwrap()]), report(&[]), "{}", folder.display());
    }
}
