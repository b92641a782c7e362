//! When an update in place takes nodes, and in what manner.

use serde_json::{Value, json};

use crate::profiles::with_profile;
use crate::small_cluster::*;
use crate::storage::rows;
use crate::support::*;
use crate::types::resource;

const ROLL: &str = "drained = true\neffect = 'It rolls.'\nsource = 'ours'\n";

#[test]
fn a_roll_that_is_unlikely_is_no_loss_of_the_whole_pool() {
    let stateful = || Scenario::of("nodes/eks-template-version-latest").both("labels", json!({ "role": "ceph" }));
    assert_eq!(stateful().first()["rule"], "node-roll");
    assert_eq!(stateful().after("launch_template.0.version", json!("4")).first()["rule"], "stateful-destroy");
}

#[test]
fn a_dropped_block_rolls_the_pool_only_if_it_set_something() {
    let dropped = || Scenario::of("nodes/safe-gke-empty-kubelet-config-dropped");
    dropped().finds(&[]);
    let with_policy = dropped().before("node_config.0.kubelet_config.0.cpu_manager_policy", json!("static"));
    assert_eq!(with_policy.first()["rule"], "node-roll");
    let profile = format!("format = 2\n[[pool.example_pool.roll]]\nattributes = 'kubelet'\n{ROLL}");
    for (before, after) in [(json!({ "policy": "static" }), Value::Null), (json!({}), json!("static"))] {
        let edited = resource("example_pool", json!({ "kubelet": before })).after("kubelet", after);
        assert_eq!(with_profile(edited, &profile).first()["rule"], "node-roll");
    }
}

#[test]
fn an_edit_of_the_cluster_rolls_its_pools_only_when_the_profile_says_so() {
    let with_tier = |tier: &str| {
        let profile = format!(
            "format = 2\n[cluster.google_container_cluster]\nlike = 'google_container_cluster'\n\
             [[cluster.google_container_cluster.roll]]\nattributes = 'network_policy'\n{ROLL}\
             when = [{{ attribute = 'tier', is = 'old' }}]"
        );
        with_profile(Scenario::of("nodes/gke-network-policy-on").both("tier", json!(tier)), &profile)
    };
    assert_eq!(with_tier("old").first()["rule"], "stateful-destroy");
    with_tier("new").finds(&[]);
}

#[test]
fn a_maximum_that_is_removed_takes_no_node() {
    let limited = |max: Value| {
        Scenario::of("eks/max-lowered-under-live-count")
            .after("scaling_config.0.desired_size", json!(8))
            .after("scaling_config.0.max_size", max)
    };
    assert!(limited(json!(5)).human().stdout.contains("scale-down"));
    limited(Value::Null).finds(&[]);
}

#[test]
fn a_setting_of_a_pool_inside_a_cluster_is_named_with_its_whole_path() {
    let all_at_once = Scenario::of("gke/inline-pool-to-zero")
        .both("node_pool.1.node_count", json!(2))
        .both("node_pool.1.upgrade_settings.0.max_unavailable", json!(6))
        .after("node_pool.1.version", json!("1.33.0"));
    all_at_once.finds(&["error node-roll 6"]).says("node_pool[1].upgrade_settings[0].max_unavailable");
}

#[test]
fn a_setting_that_forces_a_roll_is_named_where_it_stands() {
    let forced = |section: &str, kind: &str, attribute: &str| {
        format!(
            "format = 2\n[{section}.'{kind}']\nlike = '{kind}'\n[[{section}.'{kind}'.roll]]\n\
             attributes = '{attribute}'\n{ROLL}forced-by = [{{ attribute = 'force', is = true }}]"
        )
    };
    let inline = Scenario::of("gke/inline-pool-to-zero")
        .both("node_pool.1.node_count", json!(2))
        .both("node_pool.1.force", json!(true))
        .after("node_pool.1.version", json!("1.33.0"));
    with_profile(inline, &forced("pool", "google_container_cluster.node_pool", "version"))
        .human()
        .says("With node_pool[1].force = true");
    let of_cluster = Scenario::of("nodes/gke-network-policy-on").both("force", json!(true));
    with_profile(of_cluster, &forced("cluster", "google_container_cluster", "network_policy"))
        .human()
        .says("With the cluster's force = true");
}

#[test]
fn a_pace_counts_from_the_whole_pool_or_a_hundred_percent() {
    let paced = |nodes: u64, amount: &str| {
        let profile =
            format!("format = 2\n[pool.example_pool]\npace.unavailable = 'down'\n[[pool.example_pool.roll]]\n{ROLL}");
        let rolled = resource("example_pool", json!({ "down": amount })).after("image", json!("new")).live(nodes);
        with_profile(rolled, &profile).first()["severity"].take()
    };
    for (nodes, amount, severity) in
        [(3, "2", "warning"), (3, "3", "error"), (3, "99%", "warning"), (3, "100%", "error"), (1, "100%", "warning")]
    {
        assert_eq!(paced(nodes, amount), severity, "{amount} of {nodes}");
    }
}

#[test]
fn an_update_with_a_count_that_cannot_be_read_is_refused() {
    let unreadable = || workers([node("w1")]).both("node_count", json!("many"));
    unreadable().after("tags", json!({ "team": "shop" })).human().exits(2).says("node_count");
    unreadable().field("change.actions", json!(["no-op"])).human().exits(0);
}

#[test]
fn a_roll_strands_a_disk_only_if_the_pool_leaves_its_zone() {
    let moved_to = |zones: Value| {
        let objects = [node("w1"), claiming("data", pod("db", "w1", 1)), disk_in("westeurope-1", "data")];
        let rotated = workers(objects).both("temporary_name_for_rotation", json!("spare")).rolled();
        rotated.before("zones", json!(["1"])).after("zones", zones).human().stdout.contains("volume-stranded")
    };
    assert!(moved_to(json!(["2"])));
    assert!(!moved_to(json!(["1"])) && !moved_to(json!(["1", "2"])));
}

#[test]
fn a_taint_takes_no_disk() {
    let tainted = workers([node("w1"), claiming("data", pod("db", "w1", 1)), local_on("w1", "data")])
        .after("node_taints", json!(["gpu=yes:NoExecute"]));
    assert_eq!((tainted.first()["rule"].as_str(), rows(&tainted)), (Some("evicting-taint"), Vec::new()));
}

#[test]
fn a_zone_that_keeps_some_of_its_nodes_strands_no_disk() {
    let with_disk =
        || workers([node("w1"), node("w2"), claiming("data", pod("db", "w1", 1)), disk_in("westeurope-1", "data")]);
    with_disk().scaled_to(1).human().says("scale-down").never_says("volume-stranded");
    with_disk().both("zones", json!(["2"])).rolled().human().says("node-roll").never_says("volume-stranded");
}

#[test]
fn a_fault_of_the_configuration_is_not_about_what_the_pool_holds() {
    let empty = workers([]).live(0).after("vm_size", json!("Standard_D8s_v5"));
    assert_eq!((&empty.first()["rule"], &empty.first()["severity"]), (&json!("apply-rejected"), &json!("error")));
    let busy =
        workers([node("w1"), node("w2"), pod("web", "w1", 1)]).rolled().both("auto_scaling_enabled", json!(true));
    let findings = busy.after("min_count", json!(5)).after("max_count", json!(4)).format("json").findings();
    let workloads = |rule| findings.iter().find(|finding| finding["rule"] == rule).unwrap()["workloads"].clone();
    assert_eq!((workloads("node-roll"), workloads("scaling-bounds")), (json!(["StatefulSet shop/web"]), json!([])));
}
