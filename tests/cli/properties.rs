//! Seeded property tests of the promise never to pass by accident. `PROPTEST_CASES` runs more.
//! That no prefix of a plan is read is tested beside the parser, on every prefix.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::support::*;

/// The cases that their plan alone blocks.
static BLOCKED: LazyLock<Vec<String>> = LazyLock::new(|| {
    let is_blocked = |case: Value| case["expect"]["exit"] == 1 && case.get("args").is_none();
    let blocked = cases().into_iter().filter(|folder| is_blocked(read_json(&folder.join("case.json"))));
    blocked.map(|folder| folder.strip_prefix(fixture("")).unwrap().to_str().unwrap().to_owned()).collect()
});

pub fn settings() -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(150, |cases| cases.parse().unwrap());
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

fn odd_values() -> Vec<Value> {
    vec![
        Value::Null,
        json!(true),
        json!(-1),
        json!(0.5),
        json!(u64::MAX),
        json!(""),
        json!("ö\n"),
        json!([]),
        json!([null]),
        json!([[1]]),
        json!({}),
        json!({ "a": {} }),
    ]
}

fn pointers(value: &Value, prefix: String, found: &mut Vec<String>) {
    match value {
        Value::Object(map) => map.iter().for_each(|(key, item)| {
            pointers(item, format!("{prefix}/{}", key.replace('~', "~0").replace('/', "~1")), found)
        }),
        Value::Array(list) => {
            list.iter().enumerate().for_each(|(index, item)| pointers(item, format!("{prefix}/{index}"), found))
        }
        _ => {}
    }
    found.push(prefix);
}

fn some_part<'v>(value: &'v mut Value, choice: &Index) -> &'v mut Value {
    let mut found = Vec::new();
    pointers(value, String::new(), &mut found);
    value.pointer_mut(choice.get::<String>(&found)).unwrap()
}

/// The JSON with each object's keys rotated, and `gap` around all its punctuation.
fn respelled(value: &Value, turn: usize, gap: &str) -> String {
    match value {
        Value::Object(map) => {
            let mut pairs: Vec<String> =
                map.iter().map(|(key, item)| format!("{}{gap}:{}", json!(key), respelled(item, turn, gap))).collect();
            pairs.rotate_left(turn % map.len().max(1));
            format!("{{{gap}{}}}", pairs.join(","))
        }
        Value::Array(list) => {
            format!("[{}{gap}]", list.iter().map(|item| respelled(item, turn, gap)).collect::<Vec<_>>().join(","))
        }
        scalar => scalar.to_string(),
    }
}

fn all_formats(scenario: &Scenario) -> (i32, String) {
    let run = run(scenario.command("check").args(FORMATS.map(|format| format!("--output={format}={format}.out"))));
    (run.code, FORMATS.iter().map(|format| scenario.read(&format!("{format}.out"))).collect::<String>() + &run.all())
}

/// Edits that are dangerous wherever the first resource has these attributes.
fn with_another_cause(scenario: Scenario, edit: usize) -> Scenario {
    let change = &scenario.plan["resource_changes"][0]["change"];
    let choices: &[(&str, Value)] = match edit {
        0 => &[("initial_node_count", json!(0)), ("node_count", json!(0)), ("scaling_config.0.desired_size", json!(0))],
        1 => &[("min_node_count", json!(0)), ("scaling_config.0.min_size", json!(0))],
        2 => &[("version", json!("9")), ("orchestrator_version", json!("9")), ("max_node_count", json!(1))],
        _ if change["before"].is_object() => return scenario.before("name", json!("postgres")),
        _ => &[],
    };
    let has = |path: &str| change["after"].pointer(&format!("/{}", path.replace('.', "/"))).is_some();
    let fitting: Vec<_> = choices.iter().filter(|(path, _)| has(path)).cloned().collect();
    fitting.into_iter().fold(scenario, |scenario, (path, value)| scenario.after(path, value))
}

proptest! {
    #![proptest_config(settings())]

    #[test]
    fn no_mutation_of_a_plan_or_dump_panics(
        case in select(&**BLOCKED),
        edits in prop::collection::vec((any::<Index>(), select(odd_values()), any::<bool>()), 1..4),
    ) {
        let mut scenario = Scenario::with_sources(&case).evidence_of("cluster/longhorn-on-unlabelled-pool");
        for (choice, value, is_dump) in edits {
            *some_part(if is_dump { scenario.dump.as_mut().unwrap() } else { &mut scenario.plan["resource_changes"] }, &choice) = value;
        }
        prop_assert!(all_formats(&scenario).0 <= 2);
    }

    #[test]
    fn no_mutation_of_its_bytes_panics(case in select(&**BLOCKED), place: Index, byte: u8) {
        let scenario = Scenario::of(&case);
        let mut bytes = scenario.plan.to_string().into_bytes();
        *place.get_mut(&mut bytes) = byte;
        let scenario = scenario.file("damaged.json", bytes);
        prop_assert!(run(poolguard(scenario.folder.path()).args(["check", "damaged.json"])).code <= 2);
    }

    #[test]
    fn spelling_order_and_bystanders_change_no_finding(
        case in select(&**BLOCKED), turn in 0..50_usize, gap in "[ \t\r\n]{0,2}", encoding in 0..4, bystanders in 0..3_usize,
    ) {
        let mut scenario = Scenario::of(&case);
        let expected = scenario.format("json").findings();
        let others = read_json(&fixture("inputs/terraform-1.15.json"))["resource_changes"].take();
        let entries = scenario.plan["resource_changes"].as_array_mut().unwrap();
        entries.extend(others.as_array().unwrap().iter().take(bystanders * 3).cloned());
        let count = entries.len();
        entries.rotate_left(turn % count);
        entries.reverse();
        let text = respelled(&scenario.plan, turn, &gap);
        let marked = format!("\u{feff}{text}");
        let bytes = match encoding {
            0 => text.into_bytes(),
            1 => marked.into_bytes(),
            2 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        };
        let scenario = scenario.file("plan.json", bytes);
        prop_assert_eq!(run(poolguard(scenario.folder.path()).args(["check", "plan.json", "--format", "json"])).findings(), expected);
    }

    #[test]
    fn no_marked_value_shows_even_from_an_unmarked_copy(
        case in select(&**BLOCKED), secret in "Zq[a-zA-Z0-9]{6}", source in 0..5, copies in prop::collection::vec(any::<Index>(), 0..30),
    ) {
        let mut scenario = Scenario::of(&case);
        let copy = format!("kafka-{secret}");
        for choice in copies {
            for side in ["before", "after"] {
                match some_part(&mut scenario.plan["resource_changes"][0]["change"][side], &choice) {
                    Value::String(text) => *text = copy.clone(),
                    Value::Object(map) if map.is_empty() => _ = map.insert(copy.clone(), json!("x")),
                    _ => {}
                }
            }
        }
        scenario = scenario.before("name", json!(copy));
        let elsewhere = json!({ "address": "random_password.x", "mode": "managed", "type": "random_password", "change": {
            "actions": ["no-op"], "before": { "keep": [{ "result": secret }] }, "before_sensitive": { "keep": [{ "result": true }] } } });
        match source {
            0 => scenario = scenario.before("extra", json!(secret)).field("change.before_sensitive", json!({ "extra": true })),
            1 => scenario = scenario.before("extra", json!(secret)).field("change.before_sensitive", json!(true)),
            2 => scenario.plan["resource_changes"].as_array_mut().unwrap().push(elsewhere),
            3 => scenario.plan["output_changes"] = json!({ "o": { "after": secret, "after_sensitive": true } }),
            _ => {
                set(&mut scenario.plan, "variables.v.value", json!([secret]));
                set(&mut scenario.plan, "configuration.root_module.variables.v.sensitive", json!(true));
            }
        }
        let (_, printed) = all_formats(&scenario);
        prop_assert!(!printed.contains(&secret), "{printed}");
    }

    /// The causes are found one at a time, by turning off each that shows, so triage does not check itself.
    #[test]
    fn no_waivers_and_levels_pass_a_plan_without_naming_each_blocking_cause(
        case in select(&**BLOCKED),
        more in prop::collection::vec(0..4_usize, 0..4),
        settings in prop::collection::vec(0..7_usize, 12),
    ) {
        let scenario = || more.iter().fold(Scenario::of(&case), |scenario, edit| with_another_cause(scenario, *edit));
        let (mut causes, mut off, mut pinned) = (Vec::<String>::new(), String::new(), Vec::new());
        loop {
            let run = scenario().config(&format!("[rules]\n{off}")).format("json");
            prop_assume!(run.code != 2);
            let blocking: Vec<Value> = run.findings().into_iter().filter(|finding| finding["blocking"] == true).collect();
            let Some(rule) = blocking.first().map(|finding| finding["rule"].as_str().unwrap()) else { break };
            let waivers = blocking.iter().filter(|finding| finding["rule"] == rule).map(|finding| finding["waiver"].as_str().unwrap());
            pinned.push(waivers.collect::<String>());
            off += &format!("{rule} = 'off'\n");
            causes.push(rule.to_owned());
        }
        let (mut levels, mut waivers) = ("[rules]\n".to_owned(), String::new());
        for ((rule, pinned), setting) in causes.iter().zip(&pinned).zip(settings) {
            match setting {
                0..3 => levels += &format!("{rule} = '{}'\n", ["off", "note", "warning"][setting]),
                3 | 4 => waivers += &format!("[[waiver]]\nrule = '{rule}'\naddress = '*'\nreason = 'x'\n"),
                5 => waivers += pinned,
                _ => {}
            }
        }
        let config = levels + "stale-waiver = 'off'\n" + &waivers;
        let configured = scenario().config(&config);
        if all_formats(&configured).0 == 0 {
            for (format, rule) in FORMATS.iter().flat_map(|format| causes.iter().map(move |rule| (format, rule))) {
                // A SARIF log also describes every rule.
                let report = match configured.read(&format!("{format}.out")) {
                    log if format.ends_with("sarif") => {
                        let run = &serde_json::from_str::<Value>(&log).unwrap()["runs"][0];
                        format!("{}{}", run["results"], run["invocations"])
                    }
                    report => report,
                };
                prop_assert!(report.contains(rule), "{rule} in {format}:\n{config}\n{report}");
            }
        }
    }

    #[test]
    fn no_odd_attribute_clears_a_replacement(case in select(&**BLOCKED), choice: Index, value in select(odd_values()), side in 0..3) {
        let mut scenario = Scenario::of(&case);
        let entries = scenario.plan["resource_changes"].as_array_mut().unwrap();
        let destroys = |entry: &&mut Value| entry["change"]["actions"].as_array().unwrap().contains(&json!("delete"));
        // Only its name makes a namespace more than a warning, or a ConfigMap or a release more than nothing.
        let is_judged_by_type = |entry: &&mut Value| !["kubernetes_namespace", "kubernetes_config_map", "rancher2_app_v2"].iter().any(|kind| entry["type"] == *kind);
        let Some(entry) = entries.iter_mut().find(destroys).filter(is_judged_by_type) else { return Ok(()) };
        let change = &mut entry["change"];
        match side {
            0 => *some_part(&mut change["before"], &choice) = value,
            1 => *some_part(&mut change["after"], &choice) = value,
            _ => *some_part(&mut change["after_unknown"], &choice) = json!(true),
        }
        prop_assert_ne!(scenario.human().code, 0);
    }
}

/// An update's verdict rests on few attributes, so each is tried with every odd value. The values
/// that only say "this pool is fixed in size" leave the note that states the assumption.
#[test]
fn no_odd_attribute_makes_an_update_pass_in_silence() {
    let otc =
        ["initial_node_count", "min_node_count", "max_node_count", "scale_enable", "taints", "k8s_tags", "name", "id"];
    for (case, attributes) in [
        ("otc/label-added-to-autoscaled-pool", &otc[..]),
        ("huawei/label-added-with-old-provider", &["current_node_count", "initial_node_count", "scall_enable"]),
        ("eks/autoscaled-size-put-back", &["scaling_config", "scaling_config.0.desired_size"]),
        ("gke/autoscaled-count-put-back", &["node_count", "node_locations", "autoscaling"]),
        ("aks/vm-size-rotation", &["vm_size", "node_count", "temporary_name_for_rotation"]),
    ] {
        for attribute in attributes {
            let values = odd_values().into_iter().filter(|value| *value != json!(u64::MAX));
            let edits = values.flat_map(|value| {
                [Scenario::of(case).before(attribute, value.clone()), Scenario::of(case).after(attribute, value)]
            });
            for scenario in edits.chain([Scenario::of(case).unknown(attribute.split('.').next().unwrap(), json!(true))])
            {
                let (run, change) = (scenario.human(), &scenario.plan["resource_changes"][0]["change"]);
                let is_undone = change["before"] == change["after"];
                assert!(
                    is_undone || run.code != 0 || !run.stdout.contains("No findings"),
                    "{case} {attribute}: {change}"
                );
            }
        }
    }
}

#[test]
fn a_blocked_plan_stays_blocked_on_less_evidence() {
    let mut tried = 0;
    for folder in cases().iter().filter(|folder| folder.join("cluster.json").exists()) {
        let whole = || Scenario::of(folder.to_str().unwrap());
        let mut alone = whole();
        let items = alone.dump.take().unwrap()["items"].take();
        if alone.human().code != 1 || whole().human().code != 1 {
            continue;
        }
        let values = |pointer: &str| {
            items
                .as_array()
                .unwrap()
                .iter()
                .filter_map(|item| item.pointer(pointer)?.as_str())
                .collect::<std::collections::BTreeSet<_>>()
        };
        for kind in values("/kind") {
            whole().objects(|items| items.retain(|item| item["kind"] != kind)).human().exits(1);
            tried += 1;
        }
        for namespace in values("/metadata/namespace") {
            whole()
                .objects(|items| {
                    items.retain(|item| item["metadata"].get("namespace").is_none_or(|own| own == namespace))
                })
                .human()
                .exits(1);
        }
    }
    assert!(tried > 50, "{tried}");
}
