//! Each of the scheduler's constraints, with a pod that meets it and one that does not.

use serde_json::{Value, json};

use super::{fits, stranded};
use crate::small_cluster::*;
use crate::support::*;

/// `w1` is deleted.
fn leaving(objects: impl IntoIterator<Item = Value>) -> Scenario {
    workers([node("w1")].into_iter().chain(objects)).deleted()
}

fn tolerating(toleration: Value) -> Value {
    pod("web", "w1", 1).with("spec.tolerations", json!([toleration]))
}

fn term(key: &str, selector: Value) -> Value {
    json!([{ "topologyKey": key, "labelSelector": selector }])
}

fn app(name: &str) -> Value {
    json!({ "matchLabels": { "app": name } })
}

fn near(key: &str, selector: Value, pod: Value) -> Value {
    pod.with("spec.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution", term(key, selector))
}

pub fn apart(key: &str, selector: Value, pod: Value) -> Value {
    pod.with("spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution", term(key, selector))
}

pub fn ranked(priority: i64, pod: Value) -> Value {
    pod.with("spec.priority", json!(priority))
}

#[test]
fn a_toleration_must_match_in_all_that_it_states() {
    let fits_with = |toleration| fits(leaving([node("s1").tainted("gpu", "NoSchedule"), tolerating(toleration)]));
    assert!(fits_with(json!({ "key": "gpu", "value": "yes", "effect": "NoSchedule" })));
    assert!(fits_with(json!({ "key": "gpu", "operator": "Exists" })));
    assert!(fits_with(json!({ "operator": "Exists" })));
    assert!(!fits_with(json!({ "key": "other", "operator": "Exists" })));
    assert!(!fits_with(json!({ "key": "gpu", "value": "no" })));
    assert!(!fits_with(json!({ "key": "gpu", "operator": "Exists", "effect": "NoExecute" })));
}

#[test]
fn a_cordoned_node_takes_only_a_pod_that_tolerates_that() {
    let fits_with = |key: &str| {
        let cordoned = node("s1").with("spec.unschedulable", json!(true));
        fits(leaving([cordoned, tolerating(json!({ "key": key, "operator": "Exists" }))]))
    };
    assert!(fits_with("node.kubernetes.io/unschedulable") && !fits_with("other"));
}

#[test]
fn a_new_taint_moves_the_pods_that_do_not_tolerate_it_for_good() {
    let tainted = |effect: &str, toleration: Value| {
        workers([node("w1").tainted("team", "NoSchedule"), node("s1"), tolerating(toleration)])
            .before("node_taints", json!(["team=yes:NoSchedule"]))
            .after("node_taints", json!(["team=yes:NoSchedule", format!("gpu=yes:{effect}")]))
            .human()
    };
    let of = |key: &str| json!({ "key": key, "operator": "Exists" });
    tainted("NoExecute", of("team")).says("apply moves 1 pod");
    tainted("NoExecute", of("gpu").with("tolerationSeconds", json!(60))).says("apply moves 1 pod");
    tainted("NoExecute", of("gpu")).says("apply moves no pod");
    tainted("NoSchedule", of("team")).says("apply moves no pod");
}

#[test]
fn a_host_port_clashes_only_on_the_same_address() {
    let on =
        |address: &str, pod: Value| pod.with("spec.containers.0.ports", json!([{ "hostPort": 80, "hostIP": address }]));
    let fits_at =
        |address| fits(leaving([node("s1"), on("10.0.0.1", pod("old", "s1", 0)), on(address, pod("web", "w1", 0))]));
    assert!(fits_at("10.0.0.2") && !fits_at("10.0.0.1") && !fits_at("0.0.0.0"));
}

#[test]
fn the_finding_names_what_is_really_short() {
    let needing = |requests: Value| {
        leaving([node("s1"), pod("web", "w1", 0).with("spec.containers.0.resources.requests", requests)]).human()
    };
    needing(json!({ "nvidia.com/gpu": "1" })).says("needs 1 nvidia.com/gpu");
    needing(json!({ "cpu": "4", "memory": "32Gi" })).says("needs 32768Mi memory");
    let choosy = pod("web", "w1", 1).with("spec.nodeSelector", json!({ "kubernetes.io/os": "linux", "tier": "fast" }));
    leaving([node("s1"), choosy]).human().says("needs a node with tier=fast");
    let four_small = (0..4).map(|_| pod("web", "w1", 1));
    leaving([node("s1"), pod("old", "s1", 4)].into_iter().chain(four_small))
        .human()
        .says("Add or keep 1 more node like");
}

#[test]
fn a_volume_with_only_a_zone_label_holds_its_pod_to_that_zone() {
    let fits_in = |zone| fits(leaving([node("s1"), disk_in(zone, "data"), claiming("data", pod("db", "w1", 1))]));
    assert!(fits_in("westeurope-1") && fits_in("westeurope-1__westeurope-2") && !fits_in("westeurope-2"));
}

#[test]
fn an_anti_affinity_counts_the_pods_that_are_there_after_the_move() {
    let two = |key| {
        let web = || apart(key, app("web"), pod("web", "w1", 0));
        leaving([node("s1"), node("s2"), web(), web()])
    };
    assert!(fits(two(HOST)) && !fits(two(ZONE)));
    assert!(fits(leaving([node("s1"), apart(ZONE, app("web"), pod("web", "w1", 0))])));
}

#[test]
fn a_term_selects_by_every_requirement_and_in_its_own_namespace() {
    let fits_beside =
        |resident: Value, selector| fits(leaving([node("s1"), resident, apart(HOST, selector, pod("web", "w1", 0))]));
    let old = || pod("old", "s1", 0);
    assert!(!fits_beside(old(), json!({ "matchExpressions": [{ "key": "app", "operator": "Exists" }] })));
    assert!(fits_beside(old(), json!({ "matchLabels": { "app": "old", "tier": "fast" } })));
    assert!(fits_beside(old().with("metadata.namespace", json!("other")), app("old")));
}

#[test]
fn a_pod_follows_the_one_that_it_must_be_near_and_the_first_of_a_group_starts_anywhere() {
    assert!(fits(leaving([node("s1"), near(HOST, app("web"), pod("web", "w1", 1))])));
    assert!(fits(leaving([node("s1"), near(HOST, app("db"), pod("web", "w1", 1)), pod("db", "w1", 2)])));
}

#[test]
fn a_pod_is_placed_once_the_pod_that_repels_it_has_gone() {
    let evicted = || {
        let guard = bare(apart(ZONE, app("web"), pod("guard", "b1", 0)));
        workers([node("w1").labelled(ZONE, "westeurope-2"), node("b1"), node("s1"), pod("web", "w1", 1), guard])
            .after("node_taints", json!(["gpu=yes:NoExecute"]))
    };
    assert!(!fits(evicted()) && fits(evicted().pool("batch", 1).deleted()));
}

/// The second zone has no pod of `web`, and cannot take one. Whether it counts decides the skew.
#[test]
fn a_spreads_policies_say_which_domains_count() {
    let fits_with = |policies: Value, unusable: Value| {
        let spread = policies
            .with("maxSkew", json!(1))
            .with("topologyKey", json!(ZONE))
            .with("whenUnsatisfiable", json!("DoNotSchedule"))
            .with("labelSelector", app("web"));
        let web = |node| {
            pod("web", node, 1)
                .with("spec.topologySpreadConstraints", json!([spread]))
                .with("spec.nodeSelector", json!({ "kubernetes.io/os": "linux" }))
        };
        fits(leaving([node("s1"), unusable.labelled(ZONE, "westeurope-2"), web("s1"), web("w1")]))
    };
    let windows = || node("s2").labelled("kubernetes.io/os", "windows");
    assert!(fits_with(json!({}), windows()));
    assert!(!fits_with(json!({ "nodeAffinityPolicy": "Ignore" }), windows()));
    let honoured = || json!({ "nodeTaintsPolicy": "Honor" });
    assert!(!fits_with(json!({}), node("s2").tainted("gpu", "NoSchedule")));
    assert!(fits_with(honoured(), node("s2").tainted("gpu", "NoSchedule")));
    assert!(fits_with(honoured(), node("s2").with("spec.unschedulable", json!(true))));
    assert!(!fits_with(honoured(), node("s2").with("status.allocatable.cpu", json!("100m"))));
}

#[test]
fn preemption_takes_the_fewest_pods_of_the_lowest_priority() {
    let beside_two = |arriving: Value| {
        leaving([node("s1"), ranked(5, pod("middle", "s1", 2)), ranked(1, pod("low", "s1", 2)), arriving])
    };
    let high = |cpu| ranked(9, pod("high", "w1", cpu));
    assert_eq!(stranded(&beside_two(high(2))), ["low"]);
    beside_two(high(2)).human().says("apply moves 2 pods");
    assert_eq!(stranded(&beside_two(high(3))), ["low", "middle"]);
    assert_eq!(stranded(&beside_two(high(5))), ["high"]);
    assert_eq!(stranded(&beside_two(high(2).with("spec.preemptionPolicy", json!("Never")))), ["high"]);
    assert_eq!(stranded(&beside_two(ranked(5, pod("equal", "w1", 3)))), ["equal"]);
}

#[test]
fn what_preemption_frees_is_room_for_others() {
    let scenario = leaving([node("s1"), pod("low", "s1", 4), ranked(9, pod("high", "w1", 2)), pod("small", "w1", 1)]);
    assert_eq!(stranded(&scenario), ["low"]);
}
