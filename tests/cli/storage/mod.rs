//! What each storage system keeps of its volumes when nodes go.

mod applications;
mod ceph;
pub mod longhorn;
mod systems;

use serde_json::{Value, json};

use crate::small_cluster::{self, Edit};
use crate::support::*;

const BLOCKS: &[&str] = &["error stateful-destroy 3"];
const PASSES: &[&str] = &["note pool-delete 3"];
const OLD: [&str; 3] = ["192.168.0.11", "192.168.0.12", "192.168.0.13"];
const NEW: [&str; 3] = ["192.168.0.14", "192.168.0.15", "192.168.0.16"];

pub fn case(name: &str) -> Scenario {
    Scenario::of(&format!("storage/{name}"))
}

/// Sets a field of every object of that kind whose name starts so.
pub fn edit(scenario: Scenario, kind: &str, name: &str, path: &str, value: Value) -> Scenario {
    scenario.objects(|items| {
        let is_meant =
            |item: &&mut Value| item["kind"] == kind && item["metadata"]["name"].as_str().unwrap().starts_with(name);
        assert!(
            items.iter_mut().filter(is_meant).map(|item| set(item, path, value.clone())).count() > 0,
            "no {kind} {name}"
        );
    })
}

pub fn without(scenario: Scenario, kind: &str) -> Scenario {
    scenario.objects(|items| items.retain(|item| item["kind"] != kind))
}

#[track_caller]
fn outcome(scenario: &Scenario, name: &str) -> String {
    let finding = scenario.first();
    let row = finding["volumes"].as_array().unwrap().iter().find(|row| row["claim"] == name);
    row.unwrap_or_else(|| panic!("no {name} in {finding:#}"))["outcome"].as_str().unwrap().to_owned()
}

/// The rows of the first finding's table, each as `name: outcome, copies now to copies after`.
pub fn rows(scenario: &Scenario) -> Vec<String> {
    let brief = |row: &Value| {
        let [name, outcome] = ["claim", "outcome"].map(|key| row[key].as_str().unwrap());
        format!("{name}: {outcome}, {} to {}", row["copies_now"], row["copies_after"])
    };
    scenario.first()["volumes"].as_array().into_iter().flatten().map(brief).collect()
}

/// The row of `name`, without the name.
#[track_caller]
fn row(scenario: &Scenario, name: &str) -> String {
    let rows = rows(scenario);
    let found = rows.iter().find_map(|row| row.strip_prefix(&format!("{name}: ")));
    found.unwrap_or_else(|| panic!("no {name} in {rows:#?}")).to_owned()
}

/// A plan for `workers`, which has w1 to w3, beside s1 to s3 of another pool.
fn six_nodes(objects: impl IntoIterator<Item = Value>) -> Scenario {
    small_cluster::workers(["w1", "w2", "w3", "s1", "s2", "s3"].map(small_cluster::node).into_iter().chain(objects))
}

pub fn object(api_version: &str, kind: &str, namespace: &str, name: &str) -> Value {
    json!({ "apiVersion": api_version, "kind": kind, "metadata": { "name": name, "namespace": namespace } })
}

#[test]
fn a_kind_that_the_role_may_not_list_is_named_with_its_remedy() {
    let mut deleted = without(case("safe-ceph-moved-off-drained-pool"), "Deployment");
    std::fs::write(deleted.path("dump.json"), deleted.dump.take().unwrap().to_string()).unwrap();
    let snapshot = run(poolguard(deleted.folder.path()).args(["snapshot", "--cluster", "dump.json"])).json();
    deleted.dump = Some(snapshot.with("forbidden", json!(["deployments.apps"])));
    let checked = deleted.human();
    checked.exits(1).says("weak-evidence").says("Let the role list deployments.apps");
}

#[test]
fn ceph_tells_loss_from_outage() {
    let two_hosts = || case("ceph-erasure-coded-pool-loses-two-chunks");
    assert_eq!(outcome(&two_hosts(), "shop/data-archive-0"), "lost");
    assert_eq!(outcome(&two_hosts(), "shop/data-postgres-0"), "out-of-service");
    assert_eq!(outcome(&two_hosts(), "the block pool rook-ceph/ec-data"), "lost");
    let two_copies = edit(two_hosts(), "CephBlockPool", "replicapool", "spec.replicated.size", json!(2));
    assert_eq!(outcome(&two_copies, "shop/data-postgres-0"), "may-be-lost");
    assert_eq!(outcome(&without(two_hosts(), "CephBlockPool"), "shop/data-archive-0"), "may-be-lost");
    assert_eq!(without(two_hosts(), "Deployment").first()["data_lost"], json!([]));
}

#[test]
fn ceph_is_found_by_its_osds_and_may_be_elsewhere() {
    let store = json!({
        "apiVersion": "ceph.rook.io/v1", "kind": "CephObjectStore", "metadata": { "name": "buckets", "namespace": "rook-ceph" },
        "spec": { "metadataPool": { "replicated": { "size": 3 } }, "dataPool": { "replicated": { "size": 3 } } },
    });
    let pinned = || case("ceph-drained-but-every-osd-pinned-to-pool");
    assert_eq!(outcome(&pinned().object(store), "the object store rook-ceph/buckets"), "lost");
    pinned().finds(BLOCKS).says("ceph osd out").never_says("Longhorn");
    let no_rook = || pinned().objects(|items| items.retain(|item| item["metadata"]["namespace"] != "rook-ceph"));
    no_rook().finds(&["error pool-delete 3"]).says("lacks deployments.apps");
    let web =
        json!({ "apiVersion": "apps/v1", "kind": "Deployment", "metadata": { "name": "web", "namespace": "shop" } });
    no_rook().object(web).finds(PASSES);
    let moved = case("safe-ceph-moved-off-drained-pool");
    edit(moved, "CephCluster", "", "status.ceph.health", json!("HEALTH_ERR")).finds(&["error pool-delete 3"]);
}

#[test]
fn a_finished_linstor_migration_passes() {
    let moved = |flags: u64| {
        case("linstor-only-tiebreaker-survives").objects(|items| {
            for row in items.iter_mut().filter(|item| item["kind"] == "Resources") {
                if OLD.iter().any(|node| row["spec"]["node_name"] == *node) {
                    row["spec"]["resource_flags"] = json!(flags);
                } else {
                    row["spec"]["resource_flags"] = json!(0);
                }
            }
        })
    };
    moved(388).finds(PASSES);
    assert_eq!(outcome(&moved(0), "shop/data-postgres-0"), "loses-redundancy");
    without(moved(388), "Resources").finds(&["error pool-delete 3"]).says("needs a waiver");
}

#[test]
fn a_mayastor_pool_that_is_offline_may_hold_anything() {
    let offline = edit(
        case("mayastor-new-diskpools-still-empty"),
        "DiskPool",
        "pool-192-168-0-14",
        "status.pool_status",
        json!("Unknown"),
    );
    assert_eq!(outcome(&offline, "shop/data-postgres-0"), "may-be-lost");
}

#[test]
fn portworx_loses_data_for_certain_only_with_every_local_drive() {
    let storing = |nodes: &[&str]| {
        let none = edit(
            case("safe-portworx-storageless-pool"),
            "StorageNode",
            "",
            "status.nodeAttributes.storage",
            json!(false),
        );
        nodes
            .iter()
            .fold(none, |all, node| edit(all, "StorageNode", node, "status.nodeAttributes.storage", json!(true)))
    };
    assert_eq!(outcome(&storing(&OLD), "shop/data-postgres-0"), "lost");
    assert_eq!(outcome(&storing(&[OLD[0], NEW[0]]), "shop/data-postgres-0"), "may-be-lost");
    let on_cloud_drives =
        edit(storing(&OLD), "StorageCluster", "", "spec.cloudStorage", json!({ "deviceSpecs": ["size=100"] }));
    on_cloud_drives.finds(&["error pool-delete 3"]).says("cloud drives");
}

#[test]
fn in_a_drained_roll_longhorn_keeps_what_it_can_move() {
    let roll = || case("longhorn-roll-loses-detached-volume");
    let fates =
        |scenario: Scenario| ["shop/data-postgres-0", "shop/data-archive-0"].map(|claim| outcome(&scenario, claim));
    let setting = |name: &str, value: &str| edit(roll(), "Setting", name, "value", json!(value));
    assert_eq!(fates(roll()), ["may-be-lost", "lost"]);
    assert_eq!(fates(without(roll(), "Volume")), ["may-be-lost", "lost"]);
    assert_eq!(fates(setting("offline-replica-rebuilding", "true")), ["may-be-lost"; 2]);
    assert_eq!(fates(setting("node-drain-policy", "block-for-eviction")), ["may-be-lost"; 2]);
    assert_eq!(fates(setting("concurrent-replica-rebuild-per-node-limit", "0")), ["lost"; 2]);
    assert_eq!(fates(edit(roll(), "Volume", "", "spec.dataLocality", json!("strict-local"))), ["lost"; 2]);
    assert_eq!(fates(roll().deleted()), ["lost"; 2]);
}

#[test]
fn the_newest_completed_backup_is_shown_and_lowers_nothing() {
    let upload = |name: &str, phase: &str, hours: i64| {
        json!({
            "apiVersion": "velero.io/v2alpha1", "kind": "DataUpload", "metadata": { "name": name, "namespace": "velero" },
            "spec": { "sourceNamespace": "shop", "sourcePVC": "data-postgres-0" },
            "status": { "phase": phase, "completionTimestamp": jiff::Timestamp::now() - jiff::SignedDuration::from_hours(hours) },
        })
    };
    let lost = || case("linstor-only-tiebreaker-survives");
    lost().finds(BLOCKS).says("lost; no backup is known");
    let backed_up = lost()
        .object(upload("a", "Completed", 100))
        .object(upload("b", "Completed", 5))
        .object(upload("c", "Failed", 1));
    backed_up.finds(BLOCKS).says("lost; Velero backup of").says("5 hours old");
    assert_eq!(backed_up.first()["data_lost"], json!(["shop/data-postgres-0"]));
}

#[test]
fn only_a_healthy_primary_is_a_whole_copy() {
    let postgres = || case("cnpg-one-cluster-keeps-its-primary");
    let standby = |scenario: Scenario| outcome(&scenario, "shop/orders-2");
    assert_eq!(standby(postgres()), "loses-redundancy");
    assert_eq!(
        standby(edit(postgres(), "Cluster", "orders", "status.currentPrimary", json!("orders-2"))),
        "may-be-lost"
    );
    assert_eq!(
        standby(edit(postgres(), "Cluster", "orders", "status.instancesStatus.healthy", json!(["orders-2"]))),
        "lost"
    );
    assert_eq!(standby(without(postgres(), "Cluster")), "may-be-lost");
    let unreachable = json!([{ "key": "node.kubernetes.io/unreachable", "effect": "NoSchedule" }]);
    assert_eq!(standby(edit(postgres(), "Node", NEW[0], "spec.taints", unreachable)), "may-be-lost");
    postgres().human().says("kubectl cnpg promote");
}

fn pod(spec: Value) -> Value {
    json!({ "apiVersion": "v1", "kind": "Pod", "metadata": { "name": "db", "namespace": "shop" }, "spec": spec })
}

#[test]
fn a_pending_pod_keeps_its_host_path_on_the_node_that_it_is_pinned_to() {
    let pinned_to = |node: &str| {
        let spec = json!({ "nodeSelector": { "kubernetes.io/hostname": node }, "volumes": [{ "name": "data", "hostPath": { "path": "/srv/db" } }] });
        Scenario::of("cluster/safe-drained-pool-removed").object(pod(spec))
    };
    pinned_to(OLD[0]).finds(BLOCKS).says("/srv/db");
    pinned_to(NEW[0]).finds(PASSES);
}

#[test]
fn an_empty_dir_at_a_databases_path_is_a_doubt() {
    let mounted_at = |path: &str| {
        let containers = json!([{ "volumeMounts": [{ "name": "disk", "mountPath": path }] }]);
        let spec =
            json!({ "nodeName": OLD[0], "containers": containers, "volumes": [{ "name": "disk", "emptyDir": {} }] });
        Scenario::of("cluster/stateless-pool-created-first").object(pod(spec))
    };
    mounted_at("/var/lib/mysql").finds(&["error pool-replace 3"]).says("/var/lib/mysql");
    mounted_at("/tmp").finds(&["warning pool-replace 3"]);
    case("strimzi-brokers-on-emptydir").human().says("A drain erases an emptyDir");
}

#[test]
fn network_disks_overrule_the_signs_and_an_unknown_driver_does_not() {
    let with_sign = || Scenario::of("cluster/network-disk-on-pool").both("k8s_tags", json!({ "role": "postgres" }));
    let unknown = || edit(with_sign(), "PersistentVolume", "", "spec.csi.driver", json!("csi.example.test"));
    with_sign().finds(&["error pool-replace 3"]);
    unknown().finds(BLOCKS).says("network-drivers").says("stateful = false");
    unknown().config("network-drivers = [\"csi.example.test\"]").finds(&["error pool-replace 3"]);
    let unseen = json!({ "nodeName": OLD[0], "volumes": [{ "name": "data", "persistentVolumeClaim": { "claimName": "other" } }] });
    with_sign().object(pod(unseen)).finds(BLOCKS);
}

#[test]
fn a_snapshot_holds_no_other_field_of_a_storage_object() {
    let secret = json!("hunter2");
    let scenario = case("longhorn-roll-loses-detached-volume").object(json!({
        "apiVersion": "longhorn.io/v1beta2", "kind": "Setting", "metadata": { "name": "backup-target" }, "value": secret,
    }));
    let scenario = edit(scenario, "Volume", "", "spec.fromBackup", secret.clone());
    let scenario = edit(scenario, "PersistentVolume", "", "spec.csi.volumeAttributes", json!({ "password": secret }));
    scenario.command("check");
    run(poolguard(scenario.folder.path()).args(["snapshot", "--cluster", "cluster.json"]))
        .exits(0)
        .says("lastBackupAt")
        .never_says("hunter2");
}

#[test]
fn the_shipped_role_lists_what_a_live_query_asks_for_and_no_secret() {
    let read = |path: &str| std::fs::read_to_string(fixture(path)).unwrap();
    let (role, facts) = (read("../deploy/cluster-role.yaml"), read("../rules/storage.toml"));
    for resource in facts.lines().filter_map(|line| line.strip_prefix("resource = \"")?.strip_suffix('"')) {
        let (plural, group) = resource.split_once('.').unwrap();
        let rule = role.split("- apiGroups: ").find(|rule| rule.starts_with(&format!("[{group}]")));
        assert!(rule.is_some_and(|rule| rule.contains(plural)), "{resource}");
    }
    assert!(!role.contains("secrets") && !role.contains('*'));
}
