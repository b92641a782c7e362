//! What the profiles of the other clouds add.

use serde_json::{Value, json};

use crate::support::*;

const ZONES: [&str; 3] = ["europe-west1-b", "europe-west1-c", "europe-west1-d"];

fn gke() -> Scenario {
    Scenario::of("gke/version-roll").both("version", json!("1"))
}

fn inline() -> Scenario {
    Scenario::of("gke/inline-pool-to-zero").after("node_pool.1.node_count", json!(2))
}

fn eks() -> Scenario {
    Scenario::of("eks/forced-version-roll").both("force_update_version", Value::Null)
}

/// Refresh found `after` where state had `state`.
fn drifted(mut scenario: Scenario, path: &str, state: Value) -> Scenario {
    let mut drift = scenario.plan["resource_changes"][0].clone();
    drift["change"]["after"] = drift["change"]["before"].clone();
    set(&mut drift["change"]["before"], path, state);
    scenario.plan["resource_drift"] = json!([drift]);
    scenario
}

#[test]
fn taking_back_growth_is_an_error() {
    let put_back =
        |state| drifted(Scenario::of("eks/autoscaled-size-put-back"), "scaling_config.0.desired_size", json!(state));
    put_back(3).finds(&["error scale-down 3"]).says("has grown from 3 nodes");
    put_back(6).finds(&["warning scale-down 3"]);
    put_back(8).finds(&["warning scale-down 3"]);
    drifted(inline().after("node_pool.1.node_count", json!(1)), "node_pool.1.node_count", json!(1))
        .finds(&["error scale-down 3"]);
    drifted(gke().after("node_locations", json!(ZONES[..2])), "node_count", json!(1)).finds(&["warning scale-down 2"]);
}

#[test]
fn gke_counts_in_each_zone() {
    let zones = |zones: &[&str]| gke().after("node_locations", json!(zones));
    zones(&ZONES[..2]).finds(&["warning scale-down 2"]).says("loses its nodes in europe-west1-d");
    zones(&ZONES[..1]).finds(&["warning scale-down 4"]);
    zones(&[ZONES[0], ZONES[1], "europe-west1-a"]).finds(&["warning scale-down 2"]);
    zones(&ZONES[..2]).after("node_count", json!(1)).finds(&["warning scale-down 4"]);
    zones(&ZONES[..2]).live(12).finds(&["warning scale-down 4"]);
    zones(&ZONES[..2]).both("node_count", json!(0)).live(0).finds(&["note scale-down 0"]);
    zones(&ZONES[..2])
        .field("change.before_sensitive.node_locations", json!(true))
        .human()
        .says("its nodes in a zone")
        .never_says(ZONES[2]);
    zones(&[ZONES[0], ZONES[1], ZONES[2], "a", "b", "c"])
        .after("node_count", json!(1))
        .finds(&["warning scale-down 3"]);
    zones(&[ZONES[0], ZONES[1], ZONES[2], "a"]).finds(&[]);
    gke().unknown("node_locations", json!(true)).finds(&["warning scale-down 6"]).says("may lose zones");
    gke()
        .both("node_locations", json!(ZONES[..1]))
        .after("node_count", json!(1))
        .human()
        .says("down to 1 node")
        .never_says("in each zone");
}

#[test]
fn gke_limits_are_per_zone_or_total() {
    let limits = |limits: Value| gke().after("autoscaling", json!([limits]));
    limits(json!({ "min_node_count": 2, "max_node_count": 2 })).finds(&[]);
    limits(json!({ "min_node_count": 0, "max_node_count": 0, "total_min_node_count": 6, "total_max_node_count": 6 }))
        .finds(&[]);
    limits(json!({ "total_min_node_count": 1, "total_max_node_count": 5 }))
        .finds(&["warning scaling-bounds"])
        .says("a count of 6 above");
    let new = |limits_block: Value| {
        limits(limits_block)
            .field("change.actions", json!(["create"]))
            .field("change.before", Value::Null)
            .unknown("node_locations", json!(true))
    };
    new(json!({ "total_min_node_count": 6, "total_max_node_count": 9 })).finds(&[]);
    new(json!({ "min_node_count": 3, "max_node_count": 9 })).finds(&["warning scaling-bounds"]);
}

#[test]
fn a_count_of_0_proves_a_pool_empty_only_if_the_plan_shows_a_refresh() {
    let in_state = || gke().before("node_count", json!(0)).deleted();
    let refreshed = |scenario| drifted(scenario, "node_count", json!(2));
    let autoscaled = || in_state().before("autoscaling", json!([{ "max_node_count": 3 }]));
    in_state().finds(&["error pool-delete"]).says("does not say whether it was refreshed");
    in_state().live(0).finds(&["note pool-delete 0"]);
    refreshed(in_state()).finds(&["note pool-delete 0"]);
    refreshed(autoscaled()).finds(&["error pool-delete 2"]);
    refreshed(autoscaled().before("node_locations", json!(ZONES[..1]))).finds(&["note pool-delete 0"]);
    refreshed(in_state().before("ignore_node_count_changes", json!(true))).finds(&["error pool-delete"]);
    refreshed(in_state()).live(2).finds(&["error pool-delete 2"]);
    let idle = || eks().both("scaling_config", json!([{ "desired_size": 0, "min_size": 0, "max_size": 3 }]));
    idle().finds(&["warning node-roll"]);
    idle().both("version", json!("1")).after("scaling_config.0.max_size", json!(5)).finds(&["note hidden-rescale"]);
}

#[test]
fn an_abandoned_pool_keeps_running() {
    gke().deleted().before("deletion_policy", json!("ABANDON")).finds(&[]);
    gke()
        .deleted()
        .before("deletion_policy", json!("PREVENT"))
        .finds(&["error pool-delete 6"])
        .says("apply fails before");
    let replaced = || Scenario::of("gke/initial-count-after-manual-resize");
    replaced().before("deletion_policy", json!("ABANDON")).finds(&[]);
    replaced().after("deletion_policy", json!("ABANDON")).finds(&["error pool-replace 12"]);
    Scenario::of("gke/inline-pool-added-replaces-cluster").before("deletion_policy", json!("ABANDON")).finds(&[]);
    gke().before("deletion_policy", json!("PREVENT")).human().never_says("apply fails");
}

#[test]
fn pools_inside_a_cluster_are_judged_one_by_one() {
    inline()
        .after("node_pool.0.version", json!("2"))
        .after("node_pool.1.node_count", json!(1))
        .finds(&["warning node-roll 6", "warning scale-down 3"]);
    inline()
        .after("node_pool.1.node_config.0.machine_type", json!("x"))
        .finds(&["warning node-roll 6"])
        .says(r#"may rebuild every node of pool "batch""#)
        .says("Not verified");
    inline()
        .after("node_locations", json!(ZONES[..2]))
        .finds(&["warning scale-down 2", "warning scale-down 2"])
        .says("~ node_locations =");
    inline().after("node_locations", json!([ZONES[0], ZONES[1], ZONES[2], "a"])).finds(&[]);
    inline().unknown("node_locations", json!(true)).finds(&["warning scale-down 6", "warning scale-down 6"]);
    inline()
        .both("node_pool.0.node_locations", json!(["a"]))
        .after("node_locations", json!(ZONES[..2]))
        .finds(&["warning scale-down 2"]);
    inline()
        .after("node_pool.1.node_count", json!(1))
        .args(&["--live-count", "google_container_cluster.main/batch=9"])
        .finds(&["warning scale-down 6"]);
    inline().live(9).human().exits(2).says("ADDRESS/NAME");
    inline().after("node_pool", json!("x")).human().exits(2).says("node_pool is not a list of blocks");
    inline().after("node_pool", json!([1])).human().exits(2);
    let pools = inline().plan["resource_changes"][0]["change"]["before"]["node_pool"].take();
    inline().after("node_pool", json!([pools[1], pools[0]])).finds(&[]);
    inline().after("node_pool", json!([pools[1]])).finds(&["error pool-delete 6"]).says(r#"pool "web""#);
    inline().after("node_pool.1.name", json!("other")).finds(&[]).says("Checked 2 node pools");
    let mut added = pools[0].clone();
    (added["name"], added["autoscaling"]) = (json!("new"), json!([{ "min_node_count": 4, "max_node_count": 3 }]));
    inline().after("node_pool", json!([pools[0], pools[1], added])).finds(&["error scaling-bounds"]);
}

#[test]
fn the_clusters_own_node_settings_roll_its_default_pool() {
    let upgraded = |name| inline().both("node_pool.0.name", json!(name)).after("node_version", json!("2"));
    upgraded("default-pool")
        .finds(&["warning node-roll 6"])
        .says(r#"pool "default-pool""#)
        .says("Checked 2 node pools");
    upgraded("web").finds(&[]);
    inline()
        .both("node_pool.0.name", json!("default-pool"))
        .after("node_pool.0.node_count", json!(1))
        .finds(&["warning scale-down 3"])
        .says("Checked 2 node pools");
}

#[test]
fn a_pool_that_refresh_lists_in_its_cluster_counts_once() {
    let replaced = || Scenario::of("gke/cluster-node-config-replace");
    replaced()
        .entry(1)
        .before("node_config.0.local_ssd_count", json!(1))
        .finds(&["error cluster-destroy 6", "error stateful-destroy 6"])
        .says("Checked 1 node pool");
    replaced().entry(1).before("cluster", json!("shop")).finds(&["error cluster-destroy 6"]);
    replaced()
        .entry(1)
        .before("cluster", json!("shop"))
        .before("location", json!("elsewhere"))
        .finds(&["error cluster-destroy 6", "error pool-replace 6"]);
    replaced()
        .entry(1)
        .before("cluster", json!("projects/other/locations/europe-west1/clusters/shop"))
        .finds(&["error cluster-destroy 6", "error pool-replace 6"]);
    Scenario::of("gke/inline-pool-added-replaces-cluster")
        .before("node_pool.0.name", json!("kafka"))
        .after("node_pool.0.name", json!("kafka"))
        .finds(&["error stateful-destroy 6", "error cluster-destroy 6"]);
}

#[test]
fn an_eks_group_goes_with_its_cluster_though_it_shows_no_change() {
    let replaced = || {
        Scenario::of("eks/cluster-access-config-replace")
            .entry(1)
            .both("instance_types", json!(["m6i.large", "i4i.large"]))
    };
    replaced().finds(&["error cluster-destroy 3", "error stateful-destroy 3"]).says("destroyed with its cluster");
    replaced().both("region", json!("us-east-1")).finds(&["error cluster-destroy"]);
    replaced().both("region", Value::Null).finds(&["error cluster-destroy 3", "error stateful-destroy 3"]);
    let elsewhere = replaced()
        .field("address", json!("module.b.aws_eks_node_group.workers"))
        .add("eks/safe-control-plane-upgrade", "module.b.aws_eks_cluster.main");
    elsewhere.finds(&["error cluster-destroy"]);
    Scenario::of("eks/cluster-access-config-replace")
        .before("region", Value::Null)
        .add("gke/version-roll", "google_container_node_pool.x")
        .finds(&["error cluster-destroy 3", "warning node-roll 6"]);
}

#[test]
fn eks_rolls_refuses_and_sends_its_sizes() {
    eks().finds(&["warning node-roll 3"]).says("draining them in turn");
    eks().unknown("force_update_version", json!(true)).finds(&["error node-roll 3"]);
    eks().both("instance_types", json!(["inf2.xlarge"])).finds(&["warning node-roll 3"]);
    let sizes = |min, max| {
        eks()
            .both("version", json!("1"))
            .after("scaling_config.0.min_size", json!(min))
            .after("scaling_config.0.max_size", json!(max))
    };
    sizes(3, 3).finds(&[]);
    sizes(1, 2).finds(&["error apply-rejected"]).never_says("second one");
    sizes(2, 9).live(5).finds(&["error hidden-rescale 2"]);
    sizes(1, 9).live(5).finds(&["error min-count-roll 5"]);
    sizes(1, 9).finds(&[]);
    eks().both("version", json!("1")).after("labels", json!({ "a": "b" })).live(5).finds(&[]);
    sizes(2, 4)
        .live(5)
        .config("[rules]\nhidden-rescale = \"off\"")
        .finds(&["warning scale-down 2"])
        .says("capped at 4 nodes");
    eks().after("scaling_config", json!("x")).human().exits(2).says("scaling_config");
}

#[test]
fn an_eks_launch_template_may_hold_the_machine_type() {
    let rolled = |kind| {
        let template = Scenario::of("eks/safe-template-edit-version-pinned")
            .field("change.actions", json!(["update"]))
            .unknown("launch_template", json!([{ "version": true }]));
        template.entry(1).before("instance_type", json!(kind))
    };
    rolled("m6i.large").finds(&["warning node-roll 3"]);
    rolled("i4i.large").finds(&["error stateful-destroy 3"]).says(r#"the template's instance_type = "i4i.large""#);
}

#[test]
fn aks_cycles_reimages_or_refuses() {
    let pool = || Scenario::of("aks/vm-size-rotation").both("vm_size", json!("Standard_D4s_v5"));
    pool().after("os_sku", json!("AzureLinux")).finds(&["warning node-roll 3"]).says("probably");
    pool()
        .after("os_sku", json!("Flatcar"))
        .finds(&["error node-roll 3"])
        .says("with no orderly drain")
        .says("add a second one");
    pool().after("zones", json!(["1"])).finds(&["error node-roll 3"]);
    pool()
        .before("zones", json!(["1", "2"]))
        .after("zones", json!(["1"]))
        .config("[rules]\nnode-roll = \"off\"")
        .finds(&[]);
    pool().before("fips_enabled", Value::Null).after("fips_enabled", json!(false)).finds(&[]);
    Scenario::of("aks/vm-size-without-rotation-name")
        .before("vm_size", json!("Standard_L8s_v3"))
        .finds(&["error apply-rejected"]);
    let forced = Scenario::of("aks/orchestrator-version-roll")
        .both("upgrade_override", json!([{ "force_upgrade_enabled": true }]));
    forced
        .finds(&["error node-roll 3", "error node-roll 3"])
        .says("the cluster's upgrade_override[0].force_upgrade_enabled = true");
    let default = |switch| {
        Scenario::of("aks/safe-control-plane-upgrade")
            .both("default_node_pool.0.auto_scaling_enabled", json!(switch))
            .after("default_node_pool.0.node_count", json!(2))
    };
    default(true).finds(&["error apply-rejected"]);
    default(false).finds(&["warning scale-down 1"]);
}

#[test]
fn the_huawei_family_reads_its_live_count() {
    let old = || Scenario::of("huawei/label-added-with-old-provider");
    old().after("min_node_count", json!(2)).finds(&["error min-count-roll 9"]).says("1.78.5");
    old().live(4).finds(&["error hidden-rescale 6"]);
    let new = || Scenario::of("huawei/safe-label-added-to-autoscaled-pool");
    new().after("min_node_count", json!(2)).after("initial_node_count", json!(3)).finds(&[]);
    new().unknown("ignore_initial_node_count", json!(true)).live(10).finds(&["error hidden-rescale 1"]);
}

#[test]
fn an_attached_node_is_wiped_by_almost_any_update() {
    let attached = || Scenario::of("written/opentelekomcloud-cce-node-attach-v3-label");
    attached()
        .before("k8s_tags", json!({ "role": "ceph" }))
        .finds(&["error stateful-destroy 1"])
        .says("kubectl cordon node/192.168.0.11");
    attached()
        .after("tags", json!({ "a": "b" }))
        .after("taints", json!([{ "key": "a", "effect": "NoExecute" }]))
        .finds(&[]);
    attached().unknown("name", json!(true)).finds(&["error node-roll 1"]);
    attached()
        .both("k8s_tags", json!({}))
        .after("os", json!(""))
        .before("os", Value::Null)
        .human()
        .says("this update rebuilds");
}

#[test]
fn a_pool_without_a_profile_gets_the_destroy_rules_and_a_note() {
    let unknown = |case| Scenario::of(case).field("type", json!("civo_kubernetes_node_pool"));
    unknown("written/no-profile-size")
        .before("labels", json!(["odd"]))
        .before("taint", json!(3))
        .finds(&["error pool-replace", "note no-profile"])
        .says("kubectl cordon NODE...");
    unknown("written/no-profile-label").finds(&["note no-profile"]);
    unknown("written/no-profile-label").field("change.actions", json!(["no-op"])).finds(&[]);
    unknown("written/no-profile-size").field("mode", json!("data")).finds(&[]);
}

#[test]
fn the_default_pool_is_one_pool_whichever_way_the_cluster_changes_it() {
    let default = || inline().both("node_pool.0.name", json!("default-pool"));
    let grown = || default().after("node_pool.0.node_count", json!(3));
    grown()
        .after("node_version", json!("2"))
        .finds(&["warning node-roll 6"])
        .says("Checked 2 node pools")
        .says("~ node_version");
    grown()
        .after("node_config.0.taint", json!([{ "key": "a", "effect": "NO_EXECUTE" }]))
        .finds(&["error evicting-taint"]);
    grown()
        .after("remove_default_node_pool", json!(true))
        .finds(&["error pool-delete 6"])
        .says("update of its cluster removes it");
    default().both("remove_default_node_pool", json!(true)).after("description", json!("x")).finds(&[]);
    let managed = |scenario: Scenario| {
        scenario
            .add("gke/version-roll", "google_container_node_pool.x")
            .field("change.actions", json!(["no-op"]))
            .before("name", json!("default-pool"))
    };
    managed(default().after("remove_default_node_pool", json!(true))).finds(&["error pool-delete 6"]);
    managed(inline().both("node_pool.0.name", json!("default-pool")).after("node_pool.0.node_count", json!(1)))
        .finds(&["warning scale-down 3"]);
}

#[test]
fn a_clusters_blocks_and_zones_affect_only_what_they_should() {
    let forgotten = inline().field("change.actions", json!(["forget"])).field("change.after", Value::Null);
    forgotten.finds(&[]);
    let separate =
        inline().after("node_locations", json!(ZONES[..2])).add("gke/version-roll", "google_container_node_pool.x");
    separate
        .both("version", json!("1"))
        .after("node_count", json!(3))
        .before("name", json!("web"))
        .finds(&["warning scale-down 2", "warning scale-down 2"]);
    gke().both("node_locations", json!([])).after("node_count", json!(1)).finds(&["warning scale-down 1"]);
}

#[test]
fn a_maximum_that_is_unknown_may_take_nodes() {
    let unknown = eks().both("version", json!("1")).unknown("scaling_config", json!([{ "max_size": true }]));
    unknown.finds(&["warning scale-down 1"]).says("a maximum that is unknown until apply");
}
