//! What the rehearsal says, beyond the recorded outcomes that `corpus` holds it to.

mod budgets;
mod constraints;
mod machines;
mod odds;

use serde_json::{Value, json};

use crate::storage::{edit, without};
use crate::support::*;

fn case(name: &str) -> Scenario {
    Scenario::of(&format!("rehearsal/{name}"))
}

fn severity(scenario: &Scenario, rule: &str) -> Option<String> {
    let findings = scenario.format("json").findings();
    findings
        .iter()
        .find(|finding| finding["rule"] == rule)
        .map(|finding| finding["severity"].as_str().unwrap().to_owned())
}

fn lists(scenario: &Scenario) -> Value {
    scenario.format("json").json()["plans"][0]["rehearsal"].take()
}

/// The names of the workloads that have, or may have, nowhere to run.
fn stranded(scenario: &Scenario) -> Vec<String> {
    let workloads = lists(scenario)["unschedulable"].take();
    workloads.as_array().unwrap().iter().map(|id| id.as_str().unwrap().rsplit('/').next().unwrap().to_owned()).collect()
}

fn fits(scenario: Scenario) -> bool {
    stranded(&scenario).is_empty()
}

fn pod(name: &str, node: &str, spec: Value) -> Value {
    let owners = json!([{ "apiVersion": "apps/v1", "kind": "StatefulSet", "name": name }]);
    let mut pod = json!({ "kind": "Pod", "metadata": { "name": name, "namespace": "shop", "ownerReferences": owners }, "spec": spec });
    pod["spec"]["nodeName"] = json!(node);
    pod
}

/// The pool of 192.168.0.11 is deleted, and two empty nodes of 3820m stay.
fn two_nodes_stay() -> Scenario {
    edit(without(case("safe-delete-fits-exactly"), "Pod"), "Node", "", "status.allocatable.cpu", json!("3820m"))
}

fn needing(cpu: &str) -> Value {
    json!({ "containers": [{ "resources": { "requests": { "cpu": cpu } } }] })
}

#[test]
fn a_finding_gives_the_reason_and_the_smallest_change() {
    case("scale-down-lacks-cpu")
        .human()
        .says("2 pods of Deployment shop/web will have nowhere to run")
        .says("needs 2000m CPU; the most that is free on a node is 1820m")
        .says("Add or keep 2 more nodes")
        .says("Before: 5 nodes");
    case("scale-down-lacks-cpu").format("markdown").says("| Workload | What happens |").says("shop/Deployment/web");
    case("gke-roll-full-pool-without-surge").human().says("GKE waits an hour").says("let the roll surge");
}

#[test]
fn what_luck_decides_only_may_happen() {
    let packed = |sizes: &[&str]| {
        let pods =
            sizes.iter().enumerate().map(|(number, cpu)| pod(&format!("p{number}"), "192.168.0.11", needing(cpu)));
        pods.fold(two_nodes_stay(), Scenario::object)
    };
    let by_order = packed(&["1500m", "1500m", "3000m"]);
    assert_eq!(severity(&by_order, "pods-unschedulable").as_deref(), Some("warning"));
    by_order.human().says("shop/p2 may have nowhere to run");
    let one_too_many = packed(&["3000m", "3000m", "3000m"]);
    assert_eq!(severity(&one_too_many, "pods-unschedulable").as_deref(), Some("error"));
    one_too_many.human().never_says("will have nowhere");
    packed(&["3821m"]).human().says("will have nowhere to run");
    packed(&["3820m", "3820m"]).human().says("apply moves 2 pods, and all fit");
}

#[test]
fn a_pod_that_is_being_deleted_needs_no_place() {
    let too_large = || two_nodes_stay().object(pod("big", "192.168.0.11", needing("8")));
    assert!(severity(&too_large(), "pods-unschedulable").is_some());
    edit(too_large(), "Pod", "big", "metadata.deletionTimestamp", json!("2026-12-25T00:00:00Z"))
        .human()
        .says("apply moves no pod");
}

#[test]
fn a_host_port_is_taken_once_on_a_node() {
    let listening = |count: usize| {
        let spec = json!({ "containers": [{ "ports": [{ "hostPort": 80 }] }] });
        (0..count)
            .map(|number| pod(&format!("p{number}"), "192.168.0.11", spec.clone()))
            .fold(two_nodes_stay(), Scenario::object)
    };
    assert_eq!(severity(&listening(2), "pods-unschedulable"), None);
    listening(3).human().says("needs host port 80");
}

#[test]
fn an_autoscaler_or_an_unknown_is_named_and_makes_it_a_warning() {
    let stranded = |spec: Value| two_nodes_stay().object(pod("big", "192.168.0.11", spec));
    let mut elsewhere = needing("8");
    elsewhere["schedulerName"] = json!("other");
    let provisioned = edit(
        stranded(needing("8")),
        "Node",
        "192.168.0.15",
        "metadata.labels",
        json!({ "karpenter.sh/nodepool": "general" }),
    );
    let scalable = case("eks-scale-down-anti-affinity").after("scaling_config.0.max_size", json!(9));
    let scalable = scalable.objects(|items| {
        let node = items.iter().find(|item| item["kind"] == "Node").unwrap()["metadata"]["name"].as_str().unwrap();
        items.push(crate::small_cluster::pod("cluster-autoscaler", node, 0));
    });
    for (scenario, named) in [
        (stranded(elsewhere), "a scheduler other than the default"),
        (provisioned, "Karpenter could make room"),
        (scalable, "An autoscaler could make room"),
    ] {
        assert_eq!(severity(&scenario, "pods-unschedulable").as_deref(), Some("warning"), "{named}");
        scenario.human().says(named);
    }
    case("replace-smaller-flavor")
        .entry(1)
        .after("flavor", json!("s9.new"))
        .human()
        .says("whether all fit depends on the size")
        .never_says("and all fit");
}

#[test]
fn the_lists_name_what_goes_down_and_what_does_not_come_back() {
    assert_eq!(lists(&case("gke-roll-bare-pod"))["gone_for_good"], json!(["shop/Pod/debug"]));
    assert_eq!(lists(&case("replace-smaller-flavor"))["all_replicas_down"], json!(["shop/Deployment/web"]));
    assert_eq!(lists(&case("scale-down-lacks-cpu"))["all_replicas_down"], json!([]));
}

#[test]
fn evidence_that_is_not_enough_gets_a_note() {
    let unsized_nodes = Scenario::of("cluster/busy-pool-removed");
    assert_eq!(lists(&unsized_nodes), Value::Null);
    unsized_nodes.human().says("No rehearsal was made");
    without(case("eks-budget-on-job"), "PodDisruptionBudget").human().says("holds no disruption budget");
}

#[test]
fn a_sensitive_taint_is_not_named() {
    let tainted = json!([{ "key": "tenant", "value": "hunter2", "effect": "NoSchedule" }]);
    let scenario =
        case("replace-smaller-flavor").entry(1).after("flavor", json!("s3.xlarge.4")).after("taints", tainted);
    let scenario = scenario.field("change.after_sensitive.taints", json!(true));
    assert!(severity(&scenario, "pods-unschedulable").is_some());
    FORMATS.into_iter().for_each(|format| _ = scenario.format(format).never_says("hunter2"));
}
