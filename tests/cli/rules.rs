//! The rules on edits of the recorded OTC plans.

use serde_json::{Value, json};

use crate::support::*;

const FIXED: [&str; 2] = ["--provider-version", "opentelekomcloud=1.36.61"];

fn autoscaled() -> Scenario {
    Scenario::of("otc/label-added-to-autoscaled-pool")
}

fn fixed_size() -> Scenario {
    Scenario::of("otc/safe-label-added-to-fixed-pool")
}

fn with_longhorn(scenario: Scenario) -> Scenario {
    scenario.before("k8s_tags", json!({ "node.longhorn.io/create-default-disk": "true" }))
}

fn taint(key: &str, value: &str, effect: &str) -> Value {
    json!({ "key": key, "value": value, "effect": effect })
}

#[test]
fn a_replacement_is_classed_by_all_that_forces_it() {
    let imported = || Scenario::of("otc/import-left-user-tags-empty");
    imported().finds(&["error import-empty"]).says("the import left user_tags empty").says("an update sends 0");
    imported().before("user_tags", json!({ "env": "test" })).finds(&["error tag-replace"]);
    imported()
        .field("change.replace_paths", json!([["user_tags"], ["os"]]))
        .after("os", json!("x"))
        .finds(&["error pool-replace"]);
    Scenario::of("otc/first-user-tag-added")
        .field("change.importing", json!({ "id": "x" }))
        .finds(&["error import-empty"]);
    Scenario::of("otc/first-user-tag-added")
        .field("action_reason", json!("replace_because_tainted"))
        .finds(&["error pool-replace 3"])
        .says("terraform untaint");
    Scenario::of("otc/refresh-emptied-flavor-and-zone")
        .finds(&["error import-empty 3"])
        .says("refresh left")
        .never_says("an update sends 0");
}

#[test]
fn the_profile_says_what_forces_only_where_the_plan_does_not() {
    let old = || Scenario::of("otc/data-disk-grown-terraform-0-13");
    old().after("name", json!("other")).finds(&["error pool-replace 3"]).says(": data_volumes[0].size cannot change");
    old()
        .after("data_volumes.0.size", json!(100))
        .after("user_tags", json!({ "a": "b" }))
        .finds(&["error tag-replace 3"]);
    old()
        .after("data_volumes.0.size", json!(100))
        .finds(&["error pool-replace 3"])
        .says("does not say which")
        .never_says("If this was not meant");
    old()
        .field("action_reason", json!("replace_by_request"))
        .finds(&["error pool-replace 3"])
        .says("made with -replace")
        .says("without -replace")
        .never_says("forces replacement");
    old()
        .field("action_reason", json!("replace_by_triggers"))
        .human()
        .says("replace_triggered_by fired")
        .says("undo the change");
    Scenario::of("otc/key-pair-unknown")
        .human()
        .says(r#"key_pair = "ops" -> (known after apply)"#)
        .never_says("subnet_id");
}

#[test]
fn forgetting_destroys_nothing() {
    for actions in [json!(["create", "forget"]), json!(["forget", "create"])] {
        Scenario::of("otc/data-disk-grown-on-longhorn-pool").field("change.actions", actions).finds(&[]).exits(0);
    }
}

#[test]
fn a_rename_needs_the_same_name_and_cluster_at_another_address() {
    let renamed = || Scenario::of("otc/resource-renamed");
    renamed().human().says(&format!("moved {{ from = {POOL} to = opentelekomcloud_cce_node_pool_v3.general }}"));
    renamed().after("name", json!("other")).finds(&["error pool-delete 3"]).says("terraform state rm");
    renamed().after("cluster_id", json!("other")).finds(&["error pool-delete 3"]);
    renamed().entry(1).field("deposed", json!("0a")).finds(&["error pool-delete 3"]);
    renamed().field("address", json!(POOL)).finds(&["error pool-delete 3"]);
    let shifted = Scenario::of("otc/flavor-changed")
        .before("name", json!("first"))
        .add("otc/flavor-changed", "opentelekomcloud_cce_node_pool_v3.z")
        .deleted();
    shifted.finds(&["error pool-replace 3", "error pool-rename 3"]).says("the instances have shifted");
}

#[test]
fn an_installed_module_gets_a_route_that_needs_no_edit_there() {
    for (case, route) in [
        ("otc/user-tag-added-in-module", "put user_tags"),
        ("otc/for-each-key-renamed", "moved { from = module.cluster"),
        ("otc/import-left-flavor-and-zone-empty", "Add a new pool through its inputs"),
    ] {
        let mut scenario = Scenario::of(case);
        for call in scenario.plan["configuration"]["root_module"]["module_calls"].as_object_mut().unwrap().values_mut()
        {
            call["source"] = json!("git::https://user:hunter2@example.com/pools");
        }
        scenario.human().says(route).never_says("ignore_changes = [").never_says("hunter2");
    }
}

#[test]
fn data_stands_beside_a_cause_that_says_more() {
    with_longhorn(Scenario::of("otc/first-user-tag-added"))
        .finds(&["error tag-replace 3", "error stateful-destroy 3"])
        .says("kubectl -n longhorn-system patch");
    with_longhorn(Scenario::of("otc/flavor-changed")).live(0).finds(&["note pool-replace 0"]).says("holds no nodes");
    Scenario::of("otc/flavor-changed")
        .before("taints", json!([taint("role", "kafka", "NoSchedule")]))
        .finds(&["error stateful-destroy 3"])
        .says("role=kafka:NoSchedule")
        .never_says("longhorn-system");
    Scenario::of("otc/flavor-changed").before("name", json!("postgres-1")).finds(&["error stateful-destroy 3"]);
    Scenario::of("otc/flavor-changed").after("flavor", json!("i3.2xlarge.4")).finds(&["error pool-replace 3"]);
    Scenario::of("otc/longhorn-pool-removed").human().says(r#"pool "disks" is deleted, and"#).says("room for its pods");
}

#[test]
fn only_a_storage_release_that_is_installed_is_a_sign() {
    let release = || Scenario::of("written/longhorn-helm-release").entry(1);
    release().human().says("helm_release.storage").says("nodes.longhorn.io/NODE");
    release()
        .both("chart", json!("rook-ceph-cluster"))
        .finds(&["error stateful-destroy 8"])
        .never_says("nodes.longhorn.io");
    release().both("chart", json!("postgresql")).finds(&["error pool-replace 8"]);
    release()
        .field("change.actions", json!(["create"]))
        .field("change.before", Value::Null)
        .finds(&["error pool-replace 8"]);
}

#[test]
fn the_reset_is_judged_against_every_possible_live_count() {
    for (live, expected) in [(7, &[][..]), (8, &["error hidden-rescale 1"]), (6, &["warning hidden-rescale 0"])] {
        autoscaled().live(live).finds(expected);
    }
    autoscaled()
        .live(9)
        .human()
        .says("removes 2 nodes")
        .says("--live-count says that the pool holds 9 nodes")
        .says("the live count, 9");
    autoscaled().live(9).live(7).finds(&["error hidden-rescale 2"]);
    autoscaled().both("min_node_count", json!(7)).both("max_node_count", json!(7)).finds(&[]);
    autoscaled()
        .both("max_node_count", json!(0))
        .finds(&["error hidden-rescale"])
        .says("no upper bound")
        .says("may remove an unknown number");
    autoscaled()
        .both("initial_node_count", Value::Null)
        .finds(&["error hidden-rescale 10"])
        .says("every update sends 0");
    autoscaled().before("scale_enable", Value::Null).finds(&["error hidden-rescale 3"]);
    autoscaled()
        .after("scale_enable", json!(false))
        .after("min_node_count", Value::Null)
        .finds(&["error hidden-rescale 3"]);
    autoscaled()
        .after("name", json!("batch"))
        .human()
        .says("a change that the plan shows")
        .never_says("the only change");
    Scenario::of("otc/count-unknown-until-apply")
        .live(5)
        .finds(&["error hidden-rescale 5"])
        .says("removes up to 5 nodes");
    Scenario::of("otc/import-then-first-update").human().says("The pool was imported");
    fixed_size().finds(&["note hidden-rescale"]).says("assumed to hold the 3 nodes");
    fixed_size().live(3).finds(&[]);
    fixed_size().before("scale_enable", Value::Null).before("max_node_count", json!(0)).finds(&["note hidden-rescale"]);
}

#[test]
fn an_update_of_timeouts_alone_reaches_no_provider() {
    autoscaled().after("k8s_tags", json!({})).after("timeouts", json!({ "update": "60m" })).finds(&[]);
    autoscaled().after("k8s_tags", Value::Null).finds(&["error hidden-rescale 3"]);
}

#[test]
fn the_version_comes_from_the_flag_then_the_lock_file() {
    let lock = |source: &str, version: &str| {
        format!("provider \"example.com/{source}\" {{\r\n  version = \"{version}\"\r\n}}\r\n")
    };
    let locked = |text: String| autoscaled().file(".terraform.lock.hcl", text);
    let otc = |version| lock("opentelekomcloud/opentelekomcloud", version);
    locked(otc("1.36.61")).finds(&["note hidden-rescale"]).says("maintainers' word");
    locked(otc("1.36.61")).live(7).finds(&[]);
    locked(otc("1.36.60")).finds(&["error hidden-rescale 3"]).says("1.36.60, by the lock file");
    locked(otc("1.36.9")).finds(&["error hidden-rescale 3"]);
    locked(otc("1.36.23")).args(&FIXED).finds(&["note hidden-rescale"]);
    locked(lock("fork/opentelekomcloud", "2.0.0")).finds(&["error hidden-rescale 3"]).says("counts as affected");
    locked(otc("1.24.0")).finds(&[]);
    locked("<<<<<<< HEAD".to_owned()).human().exits(2).says(".terraform.lock.hcl is not valid HCL");
    autoscaled()
        .file("infra/.terraform.lock.hcl", otc("1.37.1"))
        .args(&["--root", "infra"])
        .finds(&["note hidden-rescale"]);
    autoscaled().args(&["--root", "nowhere"]).human().exits(2).says("is not a folder");
}

#[test]
fn a_changed_minimum_takes_its_severity_from_the_reset_or_the_data() {
    let lowered = || Scenario::of("otc/minimum-lowered");
    lowered().live(2).finds(&["warning min-count-roll 2"]);
    lowered().live(1).finds(&["warning min-count-roll 1"]).says("adds 1 node and");
    with_longhorn(lowered()).args(&FIXED).finds(&["error min-count-roll 12"]).says("add a second one");
    lowered()
        .args(&FIXED)
        .after("initial_node_count", json!(0))
        .after("min_node_count", json!(0))
        .finds(&["error scale-down 12"]);
}

#[test]
fn a_lower_count_is_a_scale_down_unless_it_is_the_live_one() {
    let lowered = || Scenario::of("otc/count-lowered");
    lowered().human().says("removes up to 2 nodes").says("put initial_node_count back");
    lowered().live(3).finds(&[]);
    lowered().live(5).finds(&["warning scale-down 2"]).says("Apply removes 2 nodes");
    lowered().after("initial_node_count", Value::Null).finds(&["error scale-down 5"]);
    lowered().unknown("initial_node_count", json!(true)).finds(&["error scale-down 5"]).says("may be 0");
    autoscaled()
        .args(&FIXED)
        .after("initial_node_count", json!(8))
        .finds(&["warning scale-down 2"])
        .never_says("lifecycle {");
    autoscaled().args(&FIXED).after("max_node_count", json!(8)).finds(&["note hidden-rescale"]);
}

#[test]
fn only_a_new_evicting_taint_on_running_nodes_counts() {
    let old = taint("a", "1", "NoExecute");
    let tainted = |after: Value| fixed_size().live(3).before("taints", json!([old])).after("taints", after);
    tainted(json!([taint("b", "", "NoSchedule"), old])).finds(&[]);
    tainted(json!([taint("a", "2", "NoExecute")])).finds(&["error evicting-taint"]).says("a=2:NoExecute");
    tainted(json!([old])).before("taints.0.effect", json!("NoSchedule")).finds(&["error evicting-taint"]);
    tainted(json!([old, taint("b", "", "NoExecute")])).human().says("taint b:NoExecute evicts");
    tainted(Value::Null).unknown("taints", json!(true)).finds(&["warning evicting-taint"]);
    tainted(json!([{ "key": "b", "effect": "NoSchedule" }])).unknown("taints", json!([{ "value": true }])).finds(&[]);
    Scenario::of("otc/no-execute-taint-added")
        .both("initial_node_count", json!(0))
        .live(0)
        .finds(&["note evicting-taint"]);
}

#[test]
fn the_bounds_include_their_ends() {
    let new = |min, count, max| {
        Scenario::of("otc/minimum-above-maximum")
            .after("min_node_count", json!(min))
            .after("initial_node_count", json!(count))
            .after("max_node_count", json!(max))
    };
    new(3, 3, 3).finds(&[]);
    new(1, 4, 3)
        .finds(&["warning scaling-bounds"])
        .says("a count of 4 above its maximum of 3")
        .says("outside its own limits");
    new(4, 3, 3).after("scale_enable", json!(false)).finds(&[]);
    new(4, 3, 3).after("scale_enable", Value::Null).finds(&[]);
    Scenario::of("otc/safe-no-changes").both("min_node_count", json!(11)).finds(&[]);
}

#[test]
fn a_value_of_the_wrong_type_is_refused_by_name() {
    for (attribute, value) in [
        ("initial_node_count", json!("many")),
        ("initial_node_count", json!(-1)),
        ("max_node_count", json!(2.5)),
        ("scale_enable", json!("yes")),
        ("scale_enable", json!(["x"])),
        ("scale_enable", json!([[]])),
        ("availability_zone", json!({})),
        ("taints", json!("x")),
        ("taints", json!([{ "key": "a", "effect": "Evict" }])),
    ] {
        autoscaled().after(attribute, value.clone()).human().exits(2).says(&format!("in {POOL}, {attribute}"));
        autoscaled().before(attribute, value.clone()).human().exits(2);
        Scenario::of("otc/safe-no-changes").both(attribute, value).finds(&[]);
    }
    autoscaled()
        .both("max_node_count", json!("10"))
        .both("initial_node_count", json!(7.0))
        .both("scale_enable", json!("true"))
        .finds(&["error hidden-rescale 3"]);
    autoscaled().field("change.before", Value::Null).human().exits(2).says("without both");
}

#[test]
fn a_live_count_must_name_one_running_pool() {
    autoscaled()
        .args(&["--live-count", "opentelekomcloud_cce_node_pool_v3.worker=7"])
        .human()
        .exits(2)
        .says(&format!("did you mean {POOL}?"));
    Scenario::of("otc/deposed-pool-left-behind").live(0).finds(&["error pool-delete 3"]);
    let twice = autoscaled().live(7);
    let copy = twice.plan.to_string();
    twice.file("staging.json", copy).args(&["staging.json"]).human().exits(2).says("names 2 pools");
}

#[test]
fn a_sensitive_count_hides_every_figure() {
    let hidden = autoscaled()
        .both("initial_node_count", json!(731))
        .both("max_node_count", json!(900))
        .field("change.after_sensitive.initial_node_count", json!(true));
    hidden.finds(&["error hidden-rescale"]).never_says("731").never_says("169");
    let old_only = Scenario::of("otc/count-lowered")
        .before("initial_node_count", json!(731))
        .field("change.before_sensitive.initial_node_count", json!(true));
    old_only.finds(&["warning scale-down"]).never_says("731").never_says("728");
}

#[test]
fn a_cluster_takes_only_its_own_pools() {
    let destroyed = || Scenario::of("otc/destroy-everything");
    destroyed().finds(&["error cluster-destroy 3"]).says("is deleted").says(POOL).never_says("cluster_version");
    destroyed()
        .before("delete_evs", json!("true"))
        .human()
        .says(r#"With delete_evs = "true", its EVS disks are deleted too"#);
    destroyed().entry(1).before("cluster_id", json!("other")).finds(&["error cluster-destroy", "error pool-delete 3"]);
    destroyed().field("change.actions", json!(["forget"])).finds(&["error pool-delete 3"]);
    destroyed()
        .entry(1)
        .field("change.before_sensitive.initial_node_count", json!(true))
        .finds(&["error cluster-destroy"]);
}

#[test]
fn copies_of_keys_numbers_zones_and_unmarked_passwords_stay_hidden() {
    let replaced = || Scenario::of("otc/flavor-changed");
    let marked = |scenario: Scenario, attribute: &str| {
        scenario.field(&format!("change.after_sensitive.{attribute}"), json!(true))
    };
    marked(
        replaced().after("user_tags", json!({ "merger": "x" })).after("copy", json!({ "merger": "y" })),
        "user_tags",
    )
    .human()
    .never_says("merger");
    marked(replaced().after("max_pods", json!(737)).after("copy", json!(737)), "max_pods").human().never_says("737");
    marked(Scenario::of("cluster/network-disk-left-in-empty-zone"), "availability_zone")
        .human()
        .says("volume-stranded")
        .never_says("eu-de-01");
    let old = Scenario::of("otc/data-disk-grown-terraform-0-13")
        .after("password", json!("Hunter2"))
        .after("user_tags", json!({ "login": "Hunter2" }));
    old.human().says("user_tags.login").never_says("Hunter2");
}

#[test]
fn a_deletion_says_why_and_a_harmless_one_says_how_that_is_known() {
    Scenario::of("otc/flavor-changed").deleted().human().says("is deleted: the plan destroys it");
    let empty = Scenario::with_sources("otc/flavor-changed").live(0);
    empty.human().says("--live-count says that the pool holds 0 nodes").says("at: main.tf:4");
}
