//! The `moved` blocks for many pools that get new addresses together.

use serde_json::{Value, json};

use crate::support::*;

const TYPE: &str = "opentelekomcloud_cce_node_pool_v3";
const MANY: usize = 250;

/// A pool for each pair, deleted at the first address, and created at the second if there is one.
fn readdressed(pairs: impl Iterator<Item = (String, Option<String>)>) -> Run {
    let mut scenario = Scenario::of("otc/resource-renamed");
    let recorded = scenario.plan["resource_changes"].as_array().unwrap().clone();
    let entry = |action: &str, side: &str, address: String, number: usize| {
        let mut entry = recorded.iter().find(|entry| entry["change"]["actions"] == json!([action])).unwrap().clone();
        entry["address"] = json!(address);
        entry["change"][side]["name"] = json!(format!("pool-{number}"));
        entry
    };
    let mut entries: Vec<Value> = Vec::new();
    for (number, (old, new)) in pairs.enumerate() {
        entries.push(entry("delete", "before", old, number));
        entries.extend(new.map(|new| entry("create", "after", new, number)));
    }
    scenario.plan["resource_changes"] = json!(entries);
    scenario.human()
}

#[test]
fn one_block_moves_a_repeated_call_or_resource_of_any_size() {
    readdressed((0..MANY).map(|n| (format!("module.a[{n}].{TYPE}.p"), Some(format!("module.b[{n}].{TYPE}.p")))))
        .says("moved { from = module.a to = module.b }")
        .never_says("from = module.a[");
    readdressed((0..MANY).map(|n| (format!("{TYPE}.a[{n}]"), Some(format!("{TYPE}.b[{n}]")))))
        .says(&format!("moved {{ from = {TYPE}.a to = {TYPE}.b }}"))
        .never_says(&format!("from = {TYPE}.a["));
}

#[test]
fn a_call_that_loses_an_instance_is_moved_by_key_beside_one_that_moves_whole() {
    let instance = |(call, n): (&str, usize)| {
        let is_kept = (call, n) != ("a", 2);
        (format!("module.{call}[{n}].{TYPE}.p"), is_kept.then(|| format!("module.new_{call}[{n}].{TYPE}.p")))
    };
    readdressed(["a", "b"].into_iter().flat_map(|call| (0..3).map(move |n| (call, n))).map(instance))
        .says("moved { from = module.a[0] to = module.new_a[0] }")
        .says("moved { from = module.b to = module.new_b }")
        .never_says("from = module.a to");
}

#[test]
fn the_pools_of_a_moved_module_name_the_one_that_is_left_behind() {
    readdressed(
        (0..3).map(|n| (format!("module.a.{TYPE}.p[{n}]"), (n < 2).then(|| format!("module.b.{TYPE}.p[{n}]")))),
    )
    .says("moved { from = module.a to = module.b }")
    .says(&format!("module.a.{TYPE}.p[2] has no counterpart"));
}
