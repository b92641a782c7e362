//! Longhorn's replicas, shards and backups.

use serde_json::{Value, json};

use super::{object, row, six_nodes};
use crate::small_cluster::*;
use crate::support::*;

fn resource(kind: &str, name: &str) -> Value {
    object("longhorn.io/v1beta2", kind, "longhorn-system", name)
}

fn replica(node: &str) -> Value {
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
        let setting = resource("Setting", "offline-replica-rebuilding").with("value", json!(for_all));
        rolled(vec![
            replica("w1"),
            replica("w2"),
            setting,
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
