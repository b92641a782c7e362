//! Which nodes a plan takes, what arrives, and what that does to the data.

use serde_json::{Value, json};

use crate::evidence::{edit_all, volume};
use crate::storage::edit;
use crate::support::*;

/// Each pool of the dump under `label`, with node n in zone `zones[n]`.
fn relabelled(scenario: Scenario, label: &'static str, zones: [&'static str; 3]) -> Scenario {
    scenario.objects(edit_all("Node", move |node| {
        let name = node["metadata"]["name"].as_str().unwrap().to_owned();
        let zone = zones[(name.bytes().last().unwrap() - b'1') as usize % 3];
        let pool = node["metadata"]["labels"]["cce.cloud.com/cce-nodepool"].take();
        node["metadata"]["labels"] = json!({ label: pool, "topology.kubernetes.io/zone": zone });
    }))
}

fn local(claim: &str, node: &str) -> Value {
    let mut local = volume(json!({ "local": {} }), "kubernetes.io/hostname", &[node]);
    (local["metadata"]["name"], local["spec"]["claimRef"]["name"]) = (json!(claim), json!(claim));
    local
}

#[test]
fn a_dropped_zone_takes_its_own_nodes_and_no_others() {
    let zones = ["europe-west1-b", "europe-west1-c", "europe-west1-d"];
    let dropped = || {
        let plan = Scenario::of("gke/version-roll").both("version", json!("1")).both("node_count", json!(1));
        let plan = plan.after("node_locations", json!(zones[..2])).args(&["--cluster-id", "shop"]);
        relabelled(plan.evidence_of("cluster/busy-pool-removed"), "cloud.google.com/gke-nodepool", zones)
    };
    let finding = dropped().object(local("kept", "192.168.0.11")).object(local("gone", "192.168.0.13")).first();
    assert_eq!((&finding["data_lost"], finding["volumes"].as_array().unwrap().len()), (&json!(["shop/gone"]), 1));
    dropped().object(local("kept", "192.168.0.11")).human().exits(0).never_says("shop/kept");
}

#[test]
fn two_scale_downs_may_take_both_copies() {
    let replicas = |item: &Value| item["kind"] != "Replica" || item["spec"]["nodeID"] != "192.168.0.12";
    let first =
        Scenario::of("otc/count-lowered").both("initial_node_count", json!(3)).after("initial_node_count", json!(2));
    let split = first.evidence_of("cluster/longhorn-on-unlabelled-pool").objects(|items| items.retain(replicas));
    let split = split.objects(edit_all("Node", |node| {
        if node["metadata"]["name"] == "192.168.0.13" {
            node["metadata"]["labels"]["cce.cloud.com/cce-nodepool-id"] = json!("z");
        }
    }));
    let one = split.after("initial_node_count", json!(1));
    one.human().says("loses redundancy").never_says("may be lost");
    let second = one.add("otc/count-lowered", "opentelekomcloud_cce_node_pool_v3.z").both("id", json!("z"));
    let both = second.args(&["--live-count", "opentelekomcloud_cce_node_pool_v3.z=5"]);
    both.human().says("may be lost").never_says("loses redundancy");
    assert_eq!(both.first()["data_lost"], json!([]));
}

#[test]
fn a_successor_that_cannot_take_the_pods_is_no_room() {
    let first = || Scenario::of("cluster/stateless-pool-created-first");
    first().finds(&["warning pool-replace 3"]);
    let unlabelled = || first().before("k8s_tags", json!({ "tier": "web" }));
    unlabelled().finds(&["warning pool-replace 3"]);
    let taint = |effect| json!([{ "key": "gpu", "value": "1", "effect": effect }]);
    for (scenario, reason) in [
        (first().after("cluster_id", json!("other")), "same cluster"),
        (first().unknown("cluster_id", json!(true)), "same cluster"),
        (first().after("taints", taint("NoSchedule")), "may not tolerate"),
        (first().before("taints", taint("PreferNoSchedule")).after("taints", taint("NoSchedule")), "may not tolerate"),
        (first().both("taints", taint("NoSchedule")).after("taints.0.key", json!("other")), "may not tolerate"),
        (edit(unlabelled(), "Pod", "", "spec.nodeSelector", json!({ "tier": "web" })), "may select"),
    ] {
        scenario.finds(&["error pool-replace 3"]).says(reason);
    }
    first().after("taints", taint("PreferNoSchedule")).finds(&["warning pool-replace 3"]);
    first().both("taints", taint("NoSchedule")).finds(&["warning pool-replace 3"]);
}

fn eks_pool_in(account: &str) -> Scenario {
    let arn = format!("arn:aws:eks:eu-central-1:{account}:nodegroup/shop/workers/1");
    let removed = Scenario::of("eks/no-execute-taint")
        .deleted()
        .before("arn", json!(arn))
        .before("region", json!("eu-central-1"));
    relabelled(removed.evidence_of("cluster/safe-drained-pool-removed"), "eks.amazonaws.com/nodegroup", ["z"; 3])
}

#[test]
fn evidence_serves_one_of_two_clusters_of_the_same_name() {
    eks_pool_in("111").args(&["--cluster-id", "shop"]).human().exits(0);
    let with_other = |id| {
        eks_pool_in("111").file("other.json", eks_pool_in("222").plan.to_string()).args(&[
            "other.json",
            "--cluster-id",
            id,
        ])
    };
    with_other("shop").human().says("2 errors").says("fits two clusters");
    let findings = with_other("arn:aws:eks:eu-central-1:111:cluster/shop").format("json").findings();
    let blocked: Vec<&Value> =
        findings.iter().filter(|finding| finding["blocking"] == true).map(|finding| &finding["plan"]).collect();
    assert_eq!(blocked, ["other.json"]);
}

#[test]
fn a_cluster_in_another_account_takes_no_pool_with_it() {
    let arn = json!("arn:aws:eks:eu-central-1:999:nodegroup/shop/workers/1");
    Scenario::of("eks/cluster-access-config-replace").entry(1).both("arn", arn).finds(&["error cluster-destroy"]);
}

#[test]
fn the_cluster_can_prove_a_count_of_0() {
    let idle = || {
        eks_pool_in("111").before("node_group_name", json!("idle")).before("scaling_config.0.desired_size", json!(0))
    };
    idle().args(&["--cluster-id", "shop"]).finds(&["note pool-delete 0"]);
    idle().finds(&["error pool-delete", "note weak-evidence"]);
}
