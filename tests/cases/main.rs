//! Every case under `fixtures/` against its `case.json`, as a test named after its folder.

#[path = "../support/mod.rs"]
mod support;

use std::path::Path;

use libtest_mimic::{Arguments, Trial};
use serde_json::Value;
use support::*;

fn main() {
    let trials = cases().into_iter().map(|folder| {
        let name = folder.strip_prefix(fixture("")).unwrap().display().to_string();
        Trial::test(name, move || {
            gets_its_verdict(&folder);
            gets_its_audit(&folder);
            Ok(())
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}

fn gets_its_verdict(folder: &Path) {
    let case = read_json(&folder.join("case.json"));
    let (expect, observed) = (&case["expect"], &case["observed"]);
    let scratch = tempfile::tempdir().unwrap();
    let outputs = FORMATS.map(|format| format!("--output={format}={}", scratch.path().join(format).display()));
    let human = check(folder, &outputs.each_ref().map(String::as_str));
    human.exits(expect["exit"].as_i64().unwrap() as i32);
    strings(&expect["mentions"]).iter().for_each(|text| _ = human.says(text));
    for format in FORMATS {
        let printed = std::fs::read_to_string(scratch.path().join(format)).unwrap();
        let leaked = strings(&expect["never_prints"]).into_iter().find(|text| printed.contains(text));
        assert_eq!(leaked, None, "in {format}");
    }
    let report = read_json(&scratch.path().join("json"));
    for list in ["unschedulable", "drain_blocked_by"].into_iter().filter(|_| observed.is_object()) {
        assert_eq!(report["plans"][0]["rehearsal"][list], observed[list], "{}", human.stdout);
    }
    let found = errors_and_warnings(&report);
    match expect["findings"].as_array() {
        Some(wanted) => assert_are(wanted, &found, &human),
        None => assert!(observed.is_object(), "the case expects nothing"),
    }
    for finding in &found {
        assert_ne!(finding["effect"], "", "{finding:#}");
        assert!(!finding["fix"].as_array().unwrap().is_empty(), "no fix in {finding:#}");
        assert!(finding["waiver"].is_string(), "no waiver in {finding:#}");
    }
}

fn gets_its_audit(folder: &Path) {
    let case = read_json(&folder.join("case.json"));
    for (name, wanted) in case["audit"].as_object().into_iter().flatten() {
        let args = ["audit", "--cluster", "cluster.json", "--format", "json", "--scenario", name];
        let report = run(poolguard(folder).args(args)).json();
        for (field, value) in wanted.as_object().unwrap() {
            assert_eq!(report["scenarios"][0][field], *value, "{field} of {name}");
        }
    }
}

/// With each origin as `file:line`, as a case gives it.
fn errors_and_warnings(report: &Value) -> Vec<Value> {
    let mut found = report["findings"].as_array().unwrap().clone();
    found.retain(|finding| finding["severity"] != "note");
    for origin in found.iter_mut().map(|finding| &mut finding["origin"]).filter(|origin| origin.is_object()) {
        *origin = format!("{}:{}", origin["file"].as_str().unwrap(), origin["line"]).into();
    }
    found
}

fn assert_are(wanted: &[Value], found: &[Value], human: &Run) {
    assert_eq!(wanted.len(), found.len(), "{}", human.stdout);
    for wanted in wanted {
        let matches =
            |finding: &Value| wanted.as_object().unwrap().iter().all(|(field, value)| finding[field] == *value);
        assert!(found.iter().any(matches), "no {wanted} in {found:#?}");
    }
}
