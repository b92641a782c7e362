//! Longhorn's replicas, shards and backups.

use serde_json::{Value, json};

use super::{object, row, six_nodes};
use crate::small_cluster::*;
use crate::support::*;

fn resource(kind: &str, name: &str) -> Value {
    object("longhorn.io/v1beta2", kind, "longhorn-system", name)
}

pub fn replica(node: &str) -> Value {
    let spec = json!({ "volumeName": "data", "nodeID": node, "active": true, "healthyAt": "2026-01-01T00:00:00Z" });
    resource("Replica", node).with("spec", spec)
}

fn volume_with(objects: impl IntoIterator<Item = Value>) -> Scenario {
    six_nodes(objects).object(volume("data", "driver.longhorn.io"))
}

fn state(state: &str) -> Value {
    resource("Volume", "data").with("status.state", json!(state))
}

#[test]
fn only_a_healthy_replica_is_a_copy() {
    let beside = |other: Value| row(&volume_with([replica("w1"), other]).deleted(), "shop/data");
    assert_eq!(beside(replica("s1")), "loses-redundancy, 2 to 1");
    for (path, value) in [
        ("spec.healthyAt", json!("")),
        ("spec.failedAt", json!("2026-02-01T00:00:00Z")),
        ("spec.active", json!(false)),
        ("metadata.deletionTimestamp", json!("2026-02-01T00:00:00Z")),
    ] {
        assert_eq!(beside(replica("s1").with(path, value)), "lost, 1 to 0", "{path}");
    }
}

#[test]
fn a_rebuild_needs_a_second_replica_and_an_attached_volume_or_its_own_setting() {
    let rolled = |objects: Vec<Value>| row(&volume_with(objects).rolled(), "shop/data");
    assert_eq!(rolled(vec![replica("w1"), state("attached")]), "lost, 1 to 0");
    let detached = |own: &str, for_all: &str| {
        rolled(vec![
            replica("w1"),
            replica("w2"),
            setting("offline-replica-rebuilding", for_all),
            state("detached").with("spec.offlineRebuilding", json!(own)),
        ])
    };
    assert_eq!(detached("enabled", "false"), "may-be-lost, 2 to 0");
    assert_eq!(detached("disabled", "true"), "lost, 2 to 0");
}

#[test]
fn a_sharded_volume_needs_as_many_sound_shards_as_it_has_data_chunks() {
    let sharded = |shards: [(&str, &str); 3]| {
        let group = resource("ShardGroup", "group").with("spec", json!({ "volumeName": "data", "dataChunks": 2 }));
        let shard = |(node, state): (&str, &str)| {
            resource("Shard", node)
                .with("spec", json!({ "nodeID": node, "shardGroupName": "group" }))
                .with("status.state", json!(state))
        };
        row(&volume_with(shards.map(shard)).object(group).deleted(), "shop/data")
    };
    assert_eq!(sharded([("w1", "normal"), ("s1", "normal"), ("s2", "normal")]), "loses-redundancy, 3 to 2");
    assert_eq!(sharded([("w1", "normal"), ("w2", "normal"), ("s1", "normal")]), "lost, 3 to 1");
    assert_eq!(sharded([("w1", "normal"), ("s1", "normal"), ("s2", "failed")]), "lost, 2 to 1");
}

#[test]
fn a_backup_is_in_doubt_only_if_no_target_answers() {
    let with_targets = |available: &[bool]| {
        let target = |is: &bool| resource("BackupTarget", &is.to_string()).with("status.available", json!(is));
        let backed_up = state("attached").with("status.lastBackupAt", json!("2026-01-01T00:00:00Z"));
        volume_with(available.iter().map(target).chain([replica("w1"), backed_up])).deleted().human()
    };
    with_targets(&[false]).says("its target does not answer");
    with_targets(&[false, true]).says("Longhorn backup of").never_says("does not answer");
    with_targets(&[]).says("Longhorn backup of").never_says("does not answer");
}

const GI: i64 = 1 << 30;

/// One disk of 100Gi, of which so much is promised to replicas, and so much is free.
pub fn disk(node: &str, promised: i64, free: i64) -> Value {
    let status = json!({
        "storageMaximum": 100 * GI, "storageScheduled": promised * GI, "storageAvailable": free * GI,
        "conditions": [{ "type": "Ready", "status": "True" }],
    });
    resource("Node", node)
        .with("spec", json!({ "allowScheduling": true, "disks": { "disk.1": { "allowScheduling": true } } }))
        .with("status.diskStatus", json!({ "disk.1": status }))
}

/// An attached volume of 40Gi, of which so much is written.
pub fn sized(written: i64) -> Value {
    state("attached").with("spec.size", json!((40 * GI).to_string())).with("status.actualSize", json!(written * GI))
}

pub fn setting(name: &str, value: &str) -> Value {
    resource("Setting", name).with("value", json!(value))
}

const NO_ROOM: &str = "Longhorn has nowhere to put a replica of shop/data";

#[test]
fn an_eviction_needs_a_disk_that_longhorn_would_choose() {
    let deleted = |volume: Value, spare: Value, more: &[Value]| {
        let objects = [replica("w1"), replica("s2"), disk("w1", 40, 60), disk("s2", 40, 60), volume, spare];
        volume_with([&objects, more].concat()).deleted().short()
    };
    deleted(sized(10), disk("s1", 60, 36), &[]).never_says(NO_ROOM);
    for full in [disk("s1", 61, 90), disk("s1", 0, 35)] {
        deleted(sized(10), full, &[]).says(NO_ROOM).says("too full").says("First make room");
    }
    deleted(sized(10), disk("s1", 61, 90), &[setting("storage-over-provisioning-percentage", "200")])
        .never_says(NO_ROOM);
    deleted(sized(10), disk("s1", 0, 35), &[setting("storage-minimal-available-percentage", "10")]).never_says(NO_ROOM);

    let closed = || disk("s1", 0, 100).with("spec.allowScheduling", json!(false));
    deleted(sized(10), closed(), &[]).says("every node that is left has one already");
    deleted(sized(10), closed(), &[setting("replica-soft-anti-affinity", "true")]).never_says(NO_ROOM);
    deleted(sized(10), disk("s1", 0, 100), &[setting("replica-zone-soft-anti-affinity", "false")]).says("every zone");

    let selecting = || sized(10).with("spec.nodeSelector", json!(["ssd"]));
    deleted(selecting(), disk("s1", 0, 100), &[]).says("the tags");
    deleted(selecting(), disk("s1", 0, 100).with("spec.tags", json!(["ssd"])), &[]).never_says(NO_ROOM);
}

/// A replica on each worker, each under the budget of its instance manager.
pub fn on_every_worker(written: i64, free: i64) -> Vec<Value> {
    let labels = json!({ "longhorn.io/component": "instance-manager" });
    let guard = budget("manager", "minAvailable", json!(3)).with("spec.selector.matchLabels", labels.clone());
    let on =
        |node| [replica(node), disk(node, 40, free), pod("manager", node, 0).with("metadata.labels", labels.clone())];
    [["w1", "w2", "w3"].map(on).concat(), vec![sized(written), guard]].concat()
}

#[test]
fn a_roll_of_nearly_full_disks_does_not_finish() {
    let system = || pod("dns", "s1", 0).with("metadata.namespace", json!("kube-system"));
    let rolled = |free| volume_with(on_every_worker(35, free)).object(system()).rolled();
    rolled(26).finds(&["error stateful-destroy 3"]).never_says(NO_ROOM);
    rolled(25).finds(&["error stateful-destroy 3", "error drain-blocked"]);
    rolled(25).human().says(NO_ROOM).says("a replica on the node has nowhere to go");
    rolled(25).after("os_disk_size_gb", json!(512)).human().never_says(NO_ROOM);
    rolled(25)
        .objects(|items| items.retain(|item| item["status"]["diskStatus"].is_null()))
        .finds(&["error stateful-destroy 3"]);
}

#[test]
fn a_drain_that_evicts_every_replica_needs_the_new_node_first() {
    let evicting =
        || volume_with(on_every_worker(10, 80)).object(setting("node-drain-policy", "block-for-eviction")).rolled();
    evicting().human().never_says(NO_ROOM);
    let without_surge = evicting().both("upgrade_settings", json!([{ "max_surge": "0", "max_unavailable": "1" }]));
    without_surge.human().says("every node that is left has one already").says("drain-blocked");
}

#[test]
fn a_new_node_is_open_although_the_one_before_it_is_being_evicted() {
    let evicting = |items: &mut Vec<Value>| {
        items
            .iter_mut()
            .filter(|item| item["spec"]["disks"].is_object())
            .for_each(|node| node["spec"]["evictionRequested"] = json!(true))
    };
    volume_with(on_every_worker(10, 80)).objects(evicting).rolled().human().never_says(NO_ROOM);
}

#[test]
fn an_eviction_whose_new_replica_is_being_rebuilt_has_its_room() {
    let stuck = || volume_with([replica("w1"), disk("w1", 40, 60), disk("s1", 80, 60), sized(10)]).deleted();
    stuck().human().says(NO_ROOM);
    stuck().object(replica("s1").with("spec.healthyAt", json!(""))).human().never_says(NO_ROOM);
}

#[test]
fn a_snapshot_keeps_the_room_and_an_older_one_agrees_with_its_dump() {
    let mut full = volume_with(on_every_worker(35, 25)).rolled();
    std::fs::write(full.path("dump.json"), full.dump.take().unwrap().to_string()).unwrap();
    let snapshot = run(poolguard(full.folder.path()).args(["snapshot", "--cluster", "dump.json"]));
    full.dump = Some(snapshot.json());
    full.human().says(NO_ROOM);

    let mut older = snapshot.json();
    let objects = older["objects"].as_array_mut().unwrap();
    objects.retain(|object| object["resource"] != "nodes.longhorn.io");
    let volume = objects.iter_mut().find(|object| object["resource"] == "volumes.longhorn.io").unwrap();
    volume["fields"].as_object_mut().unwrap().retain(|path, _| path == "status.state");
    full.dump = Some(older);
    full.human().never_says(NO_ROOM);
    full.args(&["--cluster", "dump.json"]).human().says(NO_ROOM).never_says("disagree");
}

#[cfg(unix)]
#[test]
fn a_role_that_may_not_list_longhorns_nodes_leaves_no_doubt() {
    let forbidding = |kind: &str| {
        let kubectl = format!(r#"case $3 in {kind}) echo forbidden >&2; exit 1;; esac; echo '{{"items":[]}}'"#);
        Scenario::of("otc/safe-no-changes").args(&["--kube-context", "test"]).program("kubectl", &kubectl).human()
    };
    forbidding("nodes.longhorn.io").exits(0).never_says("may not list");
    forbidding("volumes.longhorn.io").exits(0).says("may not list volumes.longhorn.io");
}
