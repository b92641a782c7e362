//! Patches that would do harm, and the spare pool that takes their place.

use serde_json::json;

use crate::fix::{fix, write};
use crate::support::*;

fn installed() -> Scenario {
    Scenario::with_sources("advice/module-with-one-pool-per-zone-disk-grown")
}

#[test]
fn an_installed_modules_pools_get_spare_pools_and_their_provider() {
    let scenario = installed();
    let source = scenario.read("main.tf");
    write(&scenario).exits(0).says("--- /dev/null").says("spare_cluster_eu_de_01 \\ -target=").says("Patched 4 files");
    assert_eq!(scenario.read("main.tf"), source);
    let spare = scenario.read("spare_cluster_eu_de_02.tf");
    for line in [
        "name               = \"shop-eu-de-02-spare\"",
        "size       = 300",
        "k8s_tags           = { \"role\" = \"worker\" }",
        "ignore_changes = [initial_node_count]",
    ] {
        assert!(spare.contains(line), "{spare}");
    }
    assert!(scenario.read("spare_provider.tf").contains("source = \"opentelekomcloud/opentelekomcloud\""));
    fix(&scenario).exits(1).says("The spare pool is there already");
}

#[test]
fn a_spare_pool_uses_the_provider_that_the_module_is_given() {
    let aliased = installed().rewrite(
        "main.tf",
        "  zones ",
        "  providers = { opentelekomcloud = opentelekomcloud.eu }\n  zones ",
    );
    fix(&aliased).exits(0).says("+ provider = opentelekomcloud.eu");
    fix(&installed().file("versions.tf.json", r#"{ "terraform": { "required_providers": {} } }"#)).exits(1);
    let listing = installed().file("versions.tf", "terraform {\n  required_providers {\n    random = {}\n  }\n}\n");
    write(&listing).exits(0);
    assert!(
        listing.read("versions.tf").contains("    random = {}\n    opentelekomcloud = {\n")
            && !listing.path("spare_provider.tf").exists()
    );
}

#[test]
fn a_secret_is_handed_to_a_spare_pool_by_its_name() {
    let rotated = Scenario::with_sources("otc/password-rotated");
    fix(&rotated).exits(0).says("password = var.node_password");
    fix(&rotated.rewrite("main.tf", "var.node_password", "trimspace(var.node_password)"))
        .exits(1)
        .says("may be secret");
}

/// A pool that is an entry of a map, with a larger disk.
fn entry(edit: (&str, &str), more: &str) -> Scenario {
    let mut scenario = Scenario::with_sources("otc/data-disk-grown")
        .rewrite("main.tf", "= 300", "= each.value.disk")
        .rewrite("main.tf", "count = 3", "count = each.value.nodes")
        .rewrite("main.tf", "\"workers\"\n", "each.key\n  for_each = local.pools\n")
        .rewrite("main.tf", edit.0, edit.1)
        .field("address", json!(format!("{POOL}[\"workers\"]")))
        .file("pools.tf", format!("locals {{\n  pools = {{ workers = {{ disk = 300, nodes = 3 }}, db = {{ disk = 50, nodes = 1 }} }}\n}}\n{more}"));
    scenario.plan["configuration"] = json!({});
    scenario
}

const UNEDITED: (&str, &str) = ("resource", "resource");

#[test]
fn a_copy_has_as_many_nodes_as_run_now() {
    fix(&entry(UNEDITED, "").live(6)).exits(0).says("workers-v2 = { disk = 300, nodes = 6 }");
}

#[test]
fn no_copy_changes_a_label_doubles_a_database_or_imports_the_running_pool() {
    let labelled = entry(("  root_volume", "  k8s_tags = { pool = each.key }\n  root_volume"), "")
        .both("k8s_tags", json!({ "pool": "workers" }));
    let database =
        entry(UNEDITED, "resource \"opentelekomcloud_rds_instance_v3\" \"a\" {\n  for_each = local.pools\n}\n");
    let imported =
        entry(UNEDITED, &format!("import {{\n  for_each = local.pools\n  to = {POOL}[each.key]\n  id = \"a/b\"\n}}\n"));
    for (scenario, reason) in [
        (labelled, "other labels or taints"),
        (database, "a second opentelekomcloud_rds_instance_v3"),
        (imported, "an import block"),
    ] {
        fix(&scenario).exits(0).says(reason).says("workers-spare").never_says("workers-v2");
    }
}

#[test]
fn a_resize_that_aks_refuses_gets_a_second_pool() {
    fix(&Scenario::with_sources("patches/no-second-pool-for-refused-aks-resize")).exits(0).says("\"webv2\"");
}

#[cfg(unix)]
#[test]
fn no_file_outside_the_repository_is_patched() {
    let (scenario, elsewhere) =
        (Scenario::with_sources("otc/first-user-tag-added").file(".git/HEAD", ""), tempfile::tempdir().unwrap());
    std::fs::copy(scenario.path("main.tf"), elsewhere.path().join("main.tf")).unwrap();
    std::fs::remove_file(scenario.path("main.tf")).unwrap();
    std::os::unix::fs::symlink(elsewhere.path().join("main.tf"), scenario.path("main.tf")).unwrap();
    write(&scenario).exits(1).says("outside this root");
}
