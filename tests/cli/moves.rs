//! The `moved` blocks for many pools that get new addresses together.

use serde_json::{Value, json};

use crate::support::*;

const TYPE: &str = "opentelekomcloud_cce_node_pool_v3";
const MANY: usize = 250;

/// A pool for each pair, deleted at the first address, and created at the second if there is one.
fn scenario(pairs: impl Iterator<Item = (String, Option<String>)>) -> Scenario {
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
    scenario
}

fn readdressed(pairs: impl Iterator<Item = (String, Option<String>)>) -> Run {
    scenario(pairs).human()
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
    .says(&format!("module.a.{TYPE}.p[2] has no counterpart"))
    .says(&format!("terraform state rm 'module.a.{TYPE}.p[2]'"));
}

/// The address of pool `n` under a name, and that of its whole block.
type Form = fn(&str, usize) -> (String, String);

/// A repeated call and a repeated resource.
const FORMS: [Form; 2] = [
    |name, n| (format!("module.{name}[{n}].{TYPE}.p"), format!("module.{name}")),
    |name, n| (format!("{TYPE}.{name}[{n}]"), format!("{TYPE}.{name}")),
];

#[test]
fn two_blocks_that_become_one_are_moved_by_key() {
    for form in FORMS {
        let pair = |(old, n): (&str, usize)| (form(old, n).0, Some(form("all", n).0));
        readdressed([("a", 0), ("a", 1), ("b", 2)].into_iter().map(pair))
            .says(&format!("to = {}[2] }}", form("all", 0).1))
            .never_says(&format!("to = {} }}", form("all", 0).1));
    }
}

#[test]
fn a_name_that_stays_in_use_is_moved_by_key() {
    for form in FORMS {
        let pair = |(old, new, n): (&str, &str, usize)| (form(old, n).0, Some(form(new, n).0));
        readdressed([("a", "b", 0), ("a", "b", 1), ("c", "a", 2)].into_iter().map(pair))
            .says(&format!("from = {}[0] to", form("a", 0).1))
            .never_says(&format!("from = {} to", form("a", 0).1));
    }
}

#[test]
fn a_block_of_the_module_that_leads_to_the_new_address_bars_the_patch() {
    let renamed = |inner: &str| {
        let pool = format!("resource \"{TYPE}\" \"main\" {{}}\n{inner}");
        scenario([(format!("module.a.{TYPE}.this"), Some(format!("module.b.{TYPE}.main")))].into_iter())
            .file("main.tf", "module \"b\" {\n  source = \"./pool\"\n}\n")
            .file("pool/main.tf", pool)
    };
    run(&mut renamed("").command("fix")).exits(0).says("+moved {");
    let upgraded = renamed(&format!("moved {{\n  from = {TYPE}.this\n  to = {TYPE}.main\n}}\n"));
    run(&mut upgraded.command("fix")).exits(1).says("lead to where that one starts");
}
