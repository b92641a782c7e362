//! What the eviction API refuses, and when that is an error.

use serde_json::{Value, json};

use super::{lists, severity};
use crate::small_cluster::*;
use crate::support::*;

fn roll(objects: impl IntoIterator<Item = Value>) -> Scenario {
    workers([node("w1"), node("w2")].into_iter().chain(objects)).rolled()
}

fn is_blocked(scenario: Scenario) -> bool {
    lists(&scenario)["drain_blocked_by"] != json!([])
}

/// The only pod of `db`, under a budget that needs it.
fn held_on(node: &str) -> [Value; 2] {
    [pod("db", node, 1), budget("db", "minAvailable", json!(1))]
}

#[test]
fn a_limit_that_is_relative_needs_a_controller_with_a_scale() {
    let two = |made: fn(Value) -> Value, limit, amount| {
        roll([made(pod("db", "w1", 1)), made(pod("db", "w2", 1)), budget("db", limit, amount)])
    };
    let (as_it_is, of_a_job) = (|pod| pod, |pod| owned_by("Job", pod));
    assert!(!is_blocked(two(as_it_is, "maxUnavailable", json!(1))));
    assert!(!is_blocked(two(as_it_is, "minAvailable", json!("50%"))));
    assert!(is_blocked(two(as_it_is, "minAvailable", json!("51%"))));
    two(as_it_is, "minAvailable", json!(2)).human().says("allows no disruption of its 2 pods");
    assert!(!is_blocked(two(of_a_job, "minAvailable", json!(1))));
    for made in [of_a_job, bare] {
        two(made, "maxUnavailable", json!(1)).human().says("controller does not state");
    }
}

#[test]
fn an_unready_pod_is_held_unless_it_never_started() {
    let only_pod = |phase: &str| {
        roll([pod("db", "w1", 1).with("status", json!({ "phase": phase })), budget("db", "maxUnavailable", json!(1))])
    };
    assert!(is_blocked(only_pod("Running")) && !is_blocked(only_pod("Pending")));
}

#[test]
fn a_drain_leaves_a_daemons_pod_and_a_storage_systems_pod_needs_no_new_place() {
    let agent = owned_by("DaemonSet", pod("agent", "w1", 1));
    assert!(!is_blocked(roll([agent, budget("agent", "maxUnavailable", json!(0))])));
    let engine =
        owned_by("InstanceManager", pod("engine", "w1", 1)).with("metadata.namespace", json!("longhorn-system"));
    roll([engine]).human().says("apply moves no pod");
}

#[test]
fn a_blocked_drain_evicts_the_other_pods_and_then_stops_the_roll() {
    let stopped = workers([node("w1"), pod("web", "w1", 1)].into_iter().chain(held_on("w1"))).rolled();
    stopped
        .human()
        .says("shop/db will block")
        .says("apply moves 1 pod, and meets a blocked drain")
        .says("After: 2 nodes");
}

#[test]
fn a_drain_that_may_not_happen_or_that_an_autoscaler_may_free_is_a_warning() {
    let reimaged = || {
        workers([node("w1")].into_iter().chain(held_on("w1")))
            .before("os_sku", json!("Ubuntu"))
            .after("os_sku", json!("AzureLinux"))
    };
    let either_node = workers([node("w1"), node("w2")].into_iter().chain(held_on("w1"))).scaled_to(1);
    let without_surge = |most: u64| {
        workers([node("w1"), pod("db", "w1", 1), pod("db", "w1", 1), budget("db", "minAvailable", json!(1))])
            .rolled()
            .both("upgrade_settings", json!([{ "max_surge": "0" }]))
            .both("auto_scaling_enabled", json!(true))
            .both("max_count", json!(most))
    };
    for unsure in [reimaged(), either_node, without_surge(3)] {
        assert_eq!(severity(&unsure, "drain-blocked").as_deref(), Some("warning"));
        unsure.human().says("shop/db may block");
    }
    for sure in [reimaged().rolled(), without_surge(1)] {
        assert_eq!(severity(&sure, "drain-blocked").as_deref(), Some("error"));
    }
    assert!(!is_blocked(without_surge(1).both("upgrade_settings", json!([{ "max_surge": "1" }]))));
}

#[test]
fn a_rotation_does_not_drain_even_beside_an_upgrade() {
    let rotated =
        roll(held_on("w1")).after("temporary_name_for_rotation", json!("old")).after("fips_enabled", json!(true));
    assert!(!is_blocked(rotated));
}

#[test]
fn a_common_label_alone_does_not_name_an_operator() {
    let selecting = |labels: Value| {
        let [held, budget] = held_on("w1");
        let scenario = roll([
            held.with("metadata.labels", labels.clone()),
            budget.with("spec.selector.matchLabels", labels.clone()),
        ]);
        let mut standby = pod("db", "s1", 0).with("metadata.labels", labels);
        standby["metadata"]["labels"]["role"] = json!("replica");
        is_blocked(scenario.object(standby))
    };
    assert!(selecting(json!({ "role": "primary" })));
    assert!(!selecting(json!({ "role": "primary", "cnpg.io/cluster": "db" })));
}

#[test]
fn budgets_are_missed_only_where_nodes_are_drained() {
    let web = || pod("web", "w1", 1);
    roll([web()]).human().says("holds no disruption budget");
    roll([web(), budget("other", "minAvailable", json!(1))]).human().never_says("holds no disruption budget");
    roll([web()]).deleted().human().never_says("holds no disruption budget");
}

#[test]
fn a_fingerprint_covers_who_is_hit() {
    let print = |scenario: Scenario, rule: &str| {
        let mut finding =
            scenario.format("json").findings().into_iter().find(|finding| finding["rule"] == rule).unwrap();
        finding["fingerprint"].take()
    };
    let blocked_by = |app| print(roll([pod(app, "w1", 1), budget(app, "minAvailable", json!(1))]), "drain-blocked");
    assert_ne!(blocked_by("db"), blocked_by("queue"));
    let stranding =
        |apps: &[&str]| print(roll(apps.iter().map(|app| pod(app, "w1", 1))).deleted(), "pods-unschedulable");
    assert_ne!(stranding(&["db"]), stranding(&["queue"]));
    assert_eq!(stranding(&["db"]), stranding(&["db", "db"]));
}
