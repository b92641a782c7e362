//! What users stored with commit 819d986 keeps its verdict. Never regenerate `fixtures/stored/`.

use serde_json::{Value, json};

use crate::corpus::check;
use crate::support::*;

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
