//! What a finding says is behind a change, and the advice that follows from that.

use serde_json::json;

use crate::support::*;

#[test]
fn a_deferred_data_source_gets_only_its_own_step() {
    Scenario::of("causes/aks-module-depends-on-defers-location")
        .human()
        .says("because module.aks has depends_on on azurerm_resource_group.shop")
        .says("terraform apply -target=azurerm_resource_group.shop")
        .never_says("build the new one");
}

#[test]
fn a_replaced_upstream_resource_is_named_with_its_own_change() {
    let scenario = Scenario::with_sources("causes/gke-module-upgrade-new-keepers");
    scenario.human().says("keepers in random_id.suffix changes name").says("keepers.spot changes from null to \"\"");
    assert_eq!(scenario.first()["origin"]["line"], 4);
}

#[test]
fn a_script_in_an_upstream_resource_is_not_shown() {
    Scenario::of("otc/key-pair-unknown")
        .entry(1)
        .after("input", json!("#!/bin/sh\nlogin hunter2"))
        .human()
        .says("terraform_data.key")
        .never_says("hunter2");
}

#[test]
fn a_lookup_that_returns_a_new_value_is_nobodys_edit() {
    let with_result = |result: serde_json::Value| {
        let mut scenario = Scenario::of("otc/flavor-changed");
        let (old, new) = ["before", "after"]
            .map(|side| scenario.plan["resource_changes"][0]["change"][side]["flavor"].clone())
            .into();
        let values = if result == "new" { json!({ "id": new }) } else { json!({ "ids": [old, new] }) };
        scenario.plan["prior_state"]["values"]["root_module"]["resources"] =
            json!([{ "address": "data.flavor.latest", "mode": "data", "values": values }]);
        scenario.plan["configuration"]["root_module"]["resources"][0]["expressions"]["flavor"] =
            json!({ "references": ["data.flavor.latest.id", "data.flavor.latest"] });
        scenario.human()
    };
    with_result(json!("new"))
        .says("nobody asked for this")
        .says("flavor = \"s3.xlarge.4\"")
        .never_says("put flavor back");
    with_result(json!("both")).never_says("nobody asked").says("put flavor back");
}

#[test]
fn drift_has_no_origin_and_says_that_nobody_edited() {
    let scenario = Scenario::with_sources("otc/flavor-changed-in-console");
    scenario.human().says("Nobody edited flavor").says("flavor = \"s3.2xlarge.4\"");
    assert!(scenario.first()["origin"].is_null());
}

#[test]
fn an_upgrade_is_advised_only_to_an_older_provider() {
    let with = |version: &str| {
        Scenario::of("causes/gke-4x-taint-replaces-pool").args(&["--provider-version", version]).human()
    };
    with("google=4.85.0").says("From 5.4.0 on, the google provider changes");
    with("google=5.4.0").never_says("Upgrade");
    Scenario::of("otc/first-user-tag-added").human().says("by its maintainers' word");
    Scenario::of("otc/user-tag-and-disk-changed").human().never_says("Upgrade");
}

#[test]
fn a_replacement_that_starts_smaller_says_so() {
    Scenario::of("otc/flavor-changed").live(7).human().says("starts with 3 nodes, and the pool holds 7 now");
    Scenario::of("otc/flavor-changed").live(3).human().never_says("starts with");
    Scenario::of("causes/gke-4x-taint-replaces-pool").human().never_says("starts with");
}

#[test]
fn advice_is_spelt_for_this_cloud_and_this_plan() {
    Scenario::of("eks/no-execute-taint").human().says("the effect NO_SCHEDULE");
    Scenario::of("aks/no-execute-taint").human().says("the effect NoSchedule");
    let scenario = Scenario::of("otc/label-added-to-autoscaled-pool");
    let scenario = scenario
        .file("prod plan.json", std::fs::read(fixture("otc/label-added-to-autoscaled-pool/plan.json")).unwrap());
    run(poolguard(scenario.folder.path()).args(["check", "prod plan.json"]))
        .says("poolguard check 'prod plan.json' --live-count");
    let hidden = Scenario::of("otc/first-user-tag-added").field("change.after_sensitive.user_tags", json!(true));
    hidden.human().says("ignore_changes = [user_tags]").never_says("lifecycle {");
}

#[test]
fn a_module_that_goes_as_a_whole_leaves_state_as_a_whole() {
    let pool = || {
        Scenario::of("otc/flavor-changed").deleted().field("address", json!(format!("module.a.module.b[\"x\"].{POOL}")))
    };
    pool()
        .add("otc/safe-label-added-to-fixed-pool", &format!("module.a.{POOL}"))
        .human()
        .says("terraform state rm 'module.a.module.b[\"x\"]'");
    pool()
        .add("otc/safe-label-added-to-fixed-pool", &format!("module.a.module.b[\"x\"].{POOL}2"))
        .human()
        .says(&format!("state rm 'module.a.module.b[\"x\"].{POOL}'"));
}
