//! Roots that several stages share, and values that poolguard computes otherwise than Terraform.

use serde_json::json;

use crate::fix::{fix, grown_by, write};
use crate::support::*;

fn origin(scenario: &Scenario) -> String {
    let origin = &scenario.first()["origin"];
    format!("{}:{}", origin["file"].as_str().unwrap_or("none"), origin["line"])
}

const PROD: &str = "stage = \"prod\"\ndisk = 300\n";
const DEV: &str = "stage = \"dev\"\ndisk = 300\n";

#[test]
fn a_line_that_another_stage_reads_stays_and_the_spare_pool_is_this_stages_alone() {
    let scenario = grown_by("300").file("envs/prod.tfvars", PROD).file("envs/dev.tfvars", DEV);
    let source = scenario.read("main.tf");
    write(&scenario)
        .exits(0)
        .says("would also reach the stage of envs/dev.tfvars")
        .says("count = var.stage == \"prod\" ? 1 : 0");
    assert_eq!(scenario.read("main.tf"), source);

    let by_workspace = || grown_by("300").rewrite("main.tf", "\"ops\"", "lower(terraform.workspace)");
    fix(&by_workspace()).exits(1).says("the other workspaces");
}

#[test]
fn the_workspace_is_the_named_one_or_the_only_one_that_explains_the_plan() {
    let picked = || grown_by("local.disks[terraform.workspace]");
    assert_eq!(origin(&picked()), "more.tf:4");
    fix(&picked()).exits(0).says("count = terraform.workspace == \"prod\" ? 1 : 0");
    let either = || picked().rewrite("more.tf", "dev = 50", "dev = 300");
    fix(&either()).exits(1);
    fix(&either().args(&["--workspace", "dev"])).exits(0).says("terraform.workspace == \"dev\"");
}

#[test]
fn a_variable_file_is_the_named_one_or_found_beside_the_root() {
    let either = || grown_by("var.disk").file("a.tfvars", PROD).file("b.tfvars", PROD);
    assert_eq!(origin(&either().args(&["--var-file", "a.tfvars", "--var-file", "b.tfvars"])), "b.tfvars:2");
    either().args(&["--var-file", "c.tfvars"]).human().exits(2).says("--var-file c.tfvars is not a file");

    let flat = grown_by("var.disk");
    let (main, more) = (flat.read("main.tf"), flat.read("more.tf"));
    let nested =
        flat.file(".git/HEAD", "").file("stack/main.tf", main).file("stack/more.tf", more).args(&["--root", "stack"]);
    assert_eq!(origin(&nested.file("vars/prod.tfvars", PROD).file("vars/dev.tfvars", DEV)), "vars/prod.tfvars:2");
}

#[test]
fn a_whole_resource_that_is_renamed_gets_one_moved_block() {
    let diff = fix(&Scenario::with_sources("patches/moved-blocks-cover-one-environment"));
    assert!(
        diff.exits(0).stdout.matches("moved {").count() == 1
            && diff.stdout.contains("from = google_container_node_pool.this\n")
    );
}

#[test]
fn an_ignored_attribute_names_the_other_pools_and_stages_of_its_block() {
    fix(&Scenario::with_sources("patches/import-patch-silences-the-other-pools"))
        .says("also serves opentelekomcloud_cce_node_pool_v3.pool[\"apps\"] and the stage of envs/dev.tfvars")
        .says("Do not ignore initial_node_count");
}

/// Terraform 1.15 gives 300 for each.
#[test]
fn a_fresh_file_is_never_called_stale() {
    for expression in [
        "1000 * 0.1 * 3",
        "tolist(toset([1000, 300]))[0]",
        "[{ n = 300 }, { n = 1 }].*.n[0]",
        "300 + length(try([local.disks.none], []))",
        "[for x in toset([{ a = 900 }, { a = 300 }]) : x.a][0]",
        "contains([1], \"1\") ? 1 : 300",
        "try(one([1, 2]), 300)",
        "(true ? 1 : \"a\") == 1 ? 1 : 300",
        "{ a = 1, a = 300 }.a",
    ] {
        fix(&grown_by(expression)).exits(0);
    }
    fix(&grown_by("{ a = 1, \"b\" = 300, \"b\" = 200 }.b")).exits(2).says("no longer matches");
}

#[test]
fn the_origin_may_be_the_switch_of_a_dynamic_block_or_a_line_of_a_template() {
    let block = "  dynamic \"data_volumes\" {\n    for_each = local.has_disk ? [1] : []\n    content {\n      size = 300\n      volumetype = \"SSD\"\n    }\n  }\n";
    let scenario =
        grown_by("300").before("data_volumes", json!([])).file("switch.tf", "locals {\n  has_disk = true\n}\n");
    let source = scenario.read("main.tf");
    let (start, end) = (source.find("  data_volumes").unwrap(), source.find("  lifecycle").unwrap());
    assert_eq!(
        origin(&scenario.file("main.tf", format!("{}{block}{}", &source[..start], &source[end..]))),
        "switch.tf:2"
    );

    let script = grown_by("100")
        .after("data_volumes.0.size", json!(100))
        .before("preinstall", json!("set -e\ninstall old\n"))
        .after("preinstall", json!("set -e\ninstall hunter2\n"))
        .field("change.replace_paths", json!([["preinstall"]]))
        .rewrite(
            "main.tf",
            "  root_volume",
            "  preinstall = templatefile(\"${path.module}/boot.sh\", {})\n  root_volume",
        )
        .file("boot.sh", "set -e\ninstall hunter2\n");
    assert_eq!(origin(&script), "boot.sh:2");
    script.human().never_says("hunter2");
}

#[test]
fn the_condition_tells_the_stage_from_every_other_in_any_layout() {
    let with_region = |stage_files: [&str; 2]| {
        let mut scenario = grown_by("300")
            .file(stage_files[0], PROD)
            .file(stage_files[1], DEV)
            .file("region.tf", "variable \"region\" {}\n");
        scenario.plan["variables"]["region"] = json!({ "value": "eu" });
        scenario
    };
    let flat = || with_region(["envs/prod.tfvars", "envs/dev.tfvars"]);
    let nested = with_region(["envs/prod/eu/terraform.tfvars", "envs/dev/eu/terraform.tfvars"]);
    let layered = flat().file("regions/eu.tfvars", "region = \"eu\"").file("regions/us.tfvars", "region = \"us\"");
    for (scenario, condition) in [
        (nested, "var.stage == \"prod\""),
        (layered, "var.stage == \"prod\" && var.region == \"eu\""),
        (flat().args(&["--workspace", "eu"]), "terraform.workspace == \"eu\" && var.stage == \"prod\""),
        (flat().file(".terraform/environment", "prod"), "terraform.workspace == \"prod\""),
    ] {
        fix(&scenario).exits(0).says(&format!("count = {condition} ? 1 : 0")).never_says("workers_v2");
    }
}

#[test]
fn a_file_that_several_stages_read_gets_no_copy() {
    let mut scenario = grown_by("each.value.disk")
        .rewrite("main.tf", "\"workers\"\n", "each.key\n  for_each = var.pools\n")
        .field("address", json!(format!("{POOL}[\"workers\"]")))
        .file("pools.tf", "variable \"pools\" {}\n")
        .file("common.tfvars", "disk = 300\npools = { workers = { disk = 300 } }\n")
        .file("envs/prod.tfvars", PROD)
        .file("envs/dev.tfvars", DEV)
        .args(&["--var-file", "envs/prod.tfvars", "--var-file", "common.tfvars"]);
    scenario.plan["variables"]["pools"] = json!({ "value": { "workers": { "disk": 300 } } });
    fix(&scenario).exits(0).never_says("workers-v2").says("var.stage == \"prod\"");
}
