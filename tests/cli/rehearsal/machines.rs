//! Which nodes arrive, when, and what they are like.

use serde_json::{Value, json};

use super::constraints::apart;
use super::{fits, severity};
use crate::profiles::with_profile;
use crate::small_cluster::*;
use crate::support::*;

fn selecting(labels: Value) -> Value {
    pod("web", "w1", 1).with("spec.nodeSelector", labels)
}

/// `workers` is deleted, and `batch` is created with one node.
fn migrated(objects: impl IntoIterator<Item = Value>) -> Scenario {
    workers([node("w1").labelled("tier", "fast")].into_iter().chain(objects)).deleted().pool("batch", 1).created()
}

fn with_disk_in(zone: &str) -> [Value; 2] {
    [disk_in(&format!("westeurope-{zone}"), zone), claiming(zone, pod(&format!("db{zone}"), "w1", 1))]
}

#[test]
fn a_new_pool_has_the_clusters_common_labels_and_its_own() {
    assert!(fits(migrated([selecting(json!({ "kubernetes.io/os": "linux" }))])));
    assert!(!fits(migrated([selecting(json!({ "tier": "fast" }))])));
    assert!(fits(migrated([selecting(json!({ "tier": "fast" }))]).after("node_labels", json!({ "tier": "fast" }))));
    let web = || apart(HOST, json!({ "matchLabels": { "app": "web" } }), pod("web", "w1", 1));
    assert!(!fits(migrated([web(), web()])) && fits(migrated([web(), web()]).scaled_to(2)));
}

#[test]
fn new_nodes_are_dealt_over_the_planned_zones() {
    let in_zones = |zones: &[&str]| {
        let disks = [with_disk_in("1"), with_disk_in("2")].concat();
        workers(
            [node("w1"), node("s1").labelled(ZONE, "westeurope-2").tainted("gpu", "NoSchedule")]
                .into_iter()
                .chain(disks),
        )
        .replaced()
        .scaled_to(2)
        .before("zones", json!(["1"]))
        .after("zones", json!(zones))
    };
    assert!(fits(in_zones(&["1", "2"])) && !fits(in_zones(&["1"])) && !fits(in_zones(&["2"])));
    assert!(fits(migrated(with_disk_in("1")).after("zones", json!(["1"]))));
    assert!(!fits(migrated(with_disk_in("1")).after("zones", json!(["2"]))));
    workers([node("w1"), pod("web", "w1", 1)]).replaced().human().says("and all fit");
    migrated([pod("web", "w1", 1)]).human().says("depends on the zones of the new nodes");
    in_zones(&[]).human().says("the zones of the new nodes");
}

#[test]
fn a_new_node_has_the_planned_taints_and_not_the_old_ones_troubles() {
    let replacing = |key: &str| workers([node("w1").tainted(key, "NoSchedule"), pod("web", "w1", 1)]).replaced();
    assert!(fits(replacing("node.kubernetes.io/disk-pressure")));
    assert!(fits(replacing("team").before("node_taints", json!(["team=yes:NoSchedule"]))));
    assert!(!fits(replacing("team").both("node_taints", json!(["team=yes:NoSchedule"]))));
    assert!(fits(replacing("kubernetes.azure.com/scalesetpriority").before("priority", json!("Spot"))));
}

#[test]
fn a_new_node_has_the_planned_number_of_pod_slots() {
    let slots = |most: u64| {
        workers([node("w1"), pod("a", "w1", 1), pod("b", "w1", 1)]).replaced().after("max_pods", json!(most))
    };
    slots(1).human().says("needs a pod slot");
    assert!(fits(slots(2)) && fits(slots(0)), "0 is how a provider stores no value");
}

#[test]
fn a_daemon_set_comes_to_the_new_nodes_unless_it_skipped_the_old_ones() {
    let halved = |daemons: &[&str]| {
        let agents = daemons.iter().map(|node| owned_by("DaemonSet", pod("agent", node, 2)));
        let others =
            [node("w1"), node("w2"), node("s1"), pod("web", "w1", 2), pod("web", "w2", 2), pod("old", "s1", 2)];
        workers(agents.chain(others)).replaced().scaled_to(1)
    };
    assert!(!fits(halved(&["w1", "w2", "s1"])) && fits(halved(&["s1"])));
}

#[test]
fn a_raised_count_is_room_even_in_a_pool_with_no_node_yet() {
    let from = |present: Vec<Value>, count: usize| {
        let had = present.len() / 2;
        workers([node("w1"), pod("web", "w1", 3)].into_iter().chain(present))
            .deleted()
            .pool("batch", had)
            .scaled_to(count)
    };
    let full = || vec![node("b1"), pod("old", "b1", 4)];
    assert!(fits(from(full(), 2)) && !fits(from(full(), 1)));
    assert!(fits(from(Vec::new(), 1)) && !fits(from(Vec::new(), 0)));
    assert!(!fits(from(Vec::new(), 2).before("node_count", json!(2)).after("tags", json!({ "a": "b" }))));
}

#[test]
fn a_pool_grows_from_the_nodes_that_it_has_or_else_from_its_old_count() {
    let raised = |present: &[&str], from: usize, to: usize| {
        let full = present.iter().flat_map(|name| [node(name), pod("old", name, 4)]);
        let displaced = [node("w1"), node("w2"), pod("web", "w1", 3), pod("web", "w2", 3)];
        workers(full.chain(displaced)).deleted().pool("batch", from).scaled_to(to)
    };
    assert!(fits(raised(&["b1", "b2"], 1, 4)) && !fits(raised(&["b1", "b2"], 1, 3)));
    assert!(fits(raised(&[], 2, 4)) && !fits(raised(&[], 2, 3)));
}

#[test]
fn pods_compete_for_the_other_nodes_until_the_replacement_arrives() {
    let replaced = || {
        let large = node("w1").with("status.allocatable.cpu", json!("64"));
        let choosy = pod("choosy", "w1", 3).with("spec.nodeSelector", json!({ HOST: "s1" }));
        workers([large, node("s1"), choosy, pod("web", "w1", 3)]).replaced()
    };
    assert!(!fits(replaced()) && fits(replaced().field("change.actions", json!(["create", "delete"]))));
}

#[test]
fn a_pool_elsewhere_is_no_room_and_a_refused_update_moves_nothing() {
    let web = || pod("web", "w1", 1);
    assert!(fits(migrated([web()])) && !fits(migrated([web()]).after("kubernetes_cluster_id", json!("other"))));
    let emptied = || workers([node("w1"), web()]).scaled_to(0);
    assert!(!fits(emptied()) && fits(emptied().after("vm_size", json!("Standard_D8s_v5"))));
}

#[test]
fn what_the_plan_or_the_evidence_leaves_open_is_named() {
    let cluster = || workers([node("w1"), node("s1"), pod("web", "w1", 1)]);
    cluster().unknown("node_count", json!(true)).human().says("moves no pod").says("depends on how many nodes");
    cluster().replaced().unknown("node_count", json!(true)).human().says("depends on how many nodes");
    let unseen = |count| cluster().pool("batch", count).deleted().live(count as u64);
    unseen(2).human().says("whose nodes the evidence does not show");
    unseen(0).human().never_says("whose nodes the evidence does not show");
    workers([node("w1")]).deleted().human().says("does not say what the pods need");
}

#[test]
fn an_unknown_makes_a_warning_only_of_what_it_could_change() {
    let zoned = |objects: Vec<Value>| migrated(objects).after("zones", json!(["1"]));
    let of_unknown_size = |scenario: Scenario| scenario.after("vm_size", json!("Standard_New"));
    let tainted = |scenario: Scenario| scenario.after("node_taints", json!(["gpu=yes:NoSchedule"]));
    let web = || vec![pod("web", "w1", 1)];
    for (scenario, expected) in [
        (of_unknown_size(zoned(vec![selecting(json!({ "kubernetes.io/arch": "arm64" }))])), "warning"),
        (of_unknown_size(tainted(zoned(web()))), "error"),
        (migrated(with_disk_in("2")), "warning"),
        (tainted(migrated(web())), "error"),
    ] {
        assert_eq!(severity(&scenario, "pods-unschedulable").as_deref(), Some(expected), "{}", scenario.human().all());
    }
}

#[test]
fn a_tainted_node_that_comes_nearer_does_not_settle_what_is_unknown_of_the_new_ones() {
    let (in_zone_2, on_arm) = (json!({ ZONE: "westeurope-2" }), json!({ "kubernetes.io/arch": "arm64" }));
    let nearer = node("s1")
        .labelled(ZONE, "westeurope-2")
        .labelled("kubernetes.io/arch", "arm64")
        .labelled("tier", "fast")
        .tainted("gpu", "NoSchedule");
    // What is unknown of a new node is filled in from the first node by name.
    let first = node("s0").tainted("gpu", "NoSchedule");
    let beside_it = |objects: &[Value]| migrated(objects.to_vec()).object(nearer.clone()).object(first.clone());
    let of_unknown_size =
        |objects| beside_it(objects).after("zones", json!(["1"])).after("vm_size", json!("Standard_New"));
    let verdict = |scenario: Scenario| severity(&scenario, "pods-unschedulable").unwrap();
    let tainted = |scenario: Scenario| scenario.after("node_taints", json!(["gpu=yes:NoSchedule"]));
    let (with_disk, in_zone_2, on_arm) = (with_disk_in("2"), [selecting(in_zone_2)], [selecting(on_arm)]);
    let open = || [beside_it(&with_disk), beside_it(&in_zone_2), of_unknown_size(&on_arm)];
    assert_eq!(open().map(verdict), ["warning"; 3]);
    assert_eq!(open().map(tainted).map(verdict), ["error"; 3]);
    let on_fast = [selecting(json!({ "tier": "fast" }))];
    assert_eq!([beside_it(&on_fast), of_unknown_size(&on_fast)].map(verdict), ["error"; 2]);
}

#[test]
fn an_autoscaler_helps_only_a_pod_that_its_nodes_can_take() {
    let autoscaled = |displaced: Value| {
        let scenario = workers([node("w1"), node("b1"), pod("old", "b1", 4), displaced]).deleted().pool("batch", 1);
        severity(&scenario.both("auto_scaling_enabled", json!(true)).both("max_count", json!(9)), "pods-unschedulable")
            .unwrap()
    };
    assert_eq!(autoscaled(pod("web", "w1", 4)), "warning");
    assert_eq!(autoscaled(pod("web", "w1", 5)), "error");
    assert_eq!(autoscaled(selecting(json!({ "tier": "fast" }))), "error");
}

#[test]
fn a_pool_whose_profile_names_no_machine_type_grows_by_nodes_like_its_own() {
    let profile = "format = 2\n[pool.azurerm_kubernetes_cluster_node_pool]\n\
                   like = 'azurerm_kubernetes_cluster_node_pool'\nattributes.machine-type = []";
    let too_large = workers([node("w1"), node("b1"), pod("web", "w1", 5)]).deleted().pool("batch", 1);
    let autoscaled = too_large.both("auto_scaling_enabled", json!(true)).both("max_count", json!(9));
    assert_eq!(severity(&with_profile(autoscaled, profile), "pods-unschedulable").as_deref(), Some("error"));
}

#[test]
fn karpenter_may_add_a_node_of_any_size() {
    let manifest = json!({ "manifest": { "apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": { "name": "general" } } });
    let scenario = workers([node("w1"), node("s1").labelled("karpenter.sh/nodepool", "general"), pod("web", "w1", 5)])
        .deleted()
        .add("written/no-profile-label", "kubernetes_manifest.pool")
        .field("type", json!("kubernetes_manifest"))
        .field("change", json!({ "actions": ["no-op"], "before": manifest, "after": manifest }));
    assert_eq!(severity(&scenario, "pods-unschedulable").as_deref(), Some("warning"));
}

#[test]
fn free_room_leaves_out_the_nodes_that_take_no_pod() {
    let cordoned = node("s1").with("spec.unschedulable", json!(true)).with("status.allocatable.cpu", json!("8"));
    let down = node("s2").tainted("node.kubernetes.io/unreachable", "NoSchedule");
    workers([node("w1"), cordoned, down, pod("web", "w1", 1)])
        .rolled()
        .human()
        .says("Before: 3 nodes, 3.0 CPU and 16.0Gi free");
}
