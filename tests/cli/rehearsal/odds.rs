//! What is certain, and what depends on the nodes that the service picks or on the scheduler's order.

use serde_json::{Value, json};

use super::constraints::ranked;
use super::{fits, severity, stranded};
use crate::small_cluster::*;
use crate::support::*;

/// Four nodes, and a pod that can run only on those of these numbers.
fn with_fast_nodes(fast: &[usize], like: impl Fn(usize, Value) -> Value) -> Scenario {
    let tier = |number| if fast.contains(&number) { "fast" } else { "slow" };
    let nodes = (1..=4).map(|number| like(number, node(&format!("w{number}")).labelled("tier", tier(number))));
    workers(nodes.chain([pod("web", &format!("w{}", fast[0]), 1).with("spec.nodeSelector", json!({ "tier": "fast" }))]))
}

#[test]
fn every_choice_of_the_nodes_that_go_is_tried() {
    let halved = |fast: &[usize]| with_fast_nodes(fast, |_, node| node).scaled_to(2);
    for pair in [[1, 2], [1, 3], [1, 4], [2, 3], [2, 4], [3, 4]] {
        assert_eq!(severity(&halved(&pair), "pods-unschedulable").as_deref(), Some("warning"), "{pair:?}");
    }
    assert!(fits(halved(&[2, 3, 4])));
}

#[test]
fn the_one_bad_choice_among_seventy_is_found() {
    for fast in [1..=4, 5..=8] {
        let tier = |number| if fast.contains(&number) { "fast" } else { "slow" };
        let nodes = (1..=8).map(|number| node(&format!("w{number}")).labelled("tier", tier(number)));
        let web = pod("web", &format!("w{}", fast.start()), 1).with("spec.nodeSelector", json!({ "tier": "fast" }));
        assert!(!fits(workers(nodes.chain([web])).scaled_to(4)), "{fast:?}");
    }
}

/// The nodes 1 and 2 are in one zone, and 3 and 4 in another.
#[test]
fn a_count_for_each_zone_takes_nodes_from_each() {
    let halved = |fast: &[usize]| {
        let on_gke = |number: usize, node: Value| {
            node.labelled("cloud.google.com/gke-nodepool", "workers").labelled(ZONE, ["a", "b"][(number - 1) / 2])
        };
        let plan =
            Scenario::of("gke/version-roll").both("version", json!("1")).both("node_locations", json!(["a", "b"]));
        plan.scaled_to(1)
            .objects(|items| *items = with_fast_nodes(fast, on_gke).dump.unwrap()["items"].as_array().unwrap().clone())
    };
    for pair in [[1, 3], [1, 4], [2, 3], [2, 4]] {
        assert!(!fits(halved(&pair)), "{pair:?}");
    }
    assert!(fits(halved(&[1, 2])) && fits(halved(&[3, 4])));
}

#[test]
fn a_workload_will_be_stranded_only_if_it_is_so_without_the_other_displaced_pods() {
    let high = ranked(9, pod("high", "w1", 3));
    let outranked = workers([node("w1"), node("w2"), node("s1"), high, pod("low", "w2", 3)]).deleted();
    outranked.human().says("shop/low may have nowhere to run");
    let too_large = ["a", "b", "c"].map(|app| pod(app, "w1", 3));
    let each_alone = workers([node("w1"), node("s1"), pod("old", "s1", 2)].into_iter().chain(too_large)).deleted();
    each_alone.human().says("3 workloads will have nowhere to run");
}

#[test]
fn a_workload_with_no_more_pending_pods_than_before_is_not_stranded() {
    let pending = pod("web", "", 3).with("spec.nodeName", Value::Null).with("status", json!({ "phase": "Pending" }));
    assert!(fits(workers([node("w1"), pod("web", "w1", 3), pending]).replaced()));
}

#[test]
fn a_pod_may_come_before_one_of_a_higher_priority() {
    let patient = ranked(9, pod("high", "w1", 3)).with("spec.preemptionPolicy", json!("Never"));
    let scenario = workers([node("w1"), node("w2"), node("s1"), patient, pod("low", "w2", 3)]).deleted();
    assert_eq!(stranded(&scenario), ["high", "low"]);
}

#[test]
fn a_pod_goes_to_a_node_that_is_much_emptier() {
    let crowded = |resource: &str, requests: Value| {
        let asking = |pod: Value| pod.with("spec.containers.0.resources.requests", requests.clone());
        let choosy = asking(pod("choosy", "w1", 0)).with("spec.nodeSelector", json!({ HOST: "s1" }));
        let roomy = node("s2").with(&format!("status.allocatable.{resource}"), json!("1000Gi"));
        workers([node("w1"), node("s1"), roomy, choosy, asking(pod("web", "w1", 0))]).deleted()
    };
    assert!(fits(crowded("cpu", json!({ "cpu": "4" }))) && fits(crowded("memory", json!({ "memory": "16Gi" }))));
}

#[test]
fn a_node_is_emptier_by_the_share_of_it_that_is_free() {
    let huge = node("s2").with("status.allocatable.cpu", json!("1000"));
    let choosy = pod("choosy", "w1", 10).with("spec.nodeSelector", json!({ HOST: "s2" }));
    assert!(fits(
        workers([node("w1"), node("s1"), huge, pod("old", "s2", 990), choosy, pod("web", "w1", 1)]).deleted()
    ));
}

#[test]
fn every_node_of_a_small_cluster_is_scored() {
    let fast = (1..=11).flat_map(|number| {
        let choosy = pod("choosy", "w1", 4).with("spec.nodeSelector", json!({ "tier": "fast" }));
        [node(&format!("s{number}")).labelled("tier", "fast"), choosy]
    });
    let roomy = node("s12").with("status.allocatable.cpu", json!("1000"));
    assert!(fits(workers(fast.chain([node("w1"), roomy, pod("web", "w1", 4)])).deleted()));
}

#[test]
fn a_second_replica_may_go_to_a_fuller_node_to_be_apart() {
    let beside_web = |other: &str| {
        let roomy = node("s1").with("status.allocatable.cpu", json!("1000"));
        let choosy = pod("choosy", "w1", 1).with("spec.nodeSelector", json!({ HOST: "s2" }));
        let pods = [pod("old", "s2", 3), choosy, pod("web", "w1", 1), pod(other, "w1", 1)];
        stranded(&workers([node("w1"), roomy, node("s2")].into_iter().chain(pods)).deleted())
    };
    assert_eq!(beside_web("web"), ["choosy"]);
    assert_eq!(beside_web("api"), [""; 0]);
}
