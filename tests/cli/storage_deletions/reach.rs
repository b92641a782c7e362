//! Which volumes a deleted resource reaches, and which it leaves alone.

use serde_json::{Value, json};

use super::{CLEARED, ERROR, manifest, namespace, release};
use crate::small_cluster::*;
use crate::storage::{object, rows};
use crate::support::*;
use crate::types::resource;

const CNPG: &str = "postgresql.cnpg.io/v1";
const DISK: &str = "disk.csi.azure.com";
const CEPH: &str = "rook-ceph.rbd.csi.ceph.com";

fn reclaimed(policy: &str, volume: Value) -> Value {
    volume.with("spec.persistentVolumeReclaimPolicy", json!(policy))
}

/// The claim `shop/NAME`, which a CloudNativePG object owns, and its volume.
fn owned_claim(name: &str, (kind, owner): (&str, &str), policy: &str) -> [Value; 2] {
    let claim = object("v1", "PersistentVolumeClaim", "shop", name)
        .with("metadata.ownerReferences", json!([{ "apiVersion": CNPG, "kind": kind, "name": owner }]))
        .with("spec.volumeName", json!(name));
    [claim, reclaimed(policy, volume(name, DISK))]
}

fn among(scenario: Scenario, objects: impl IntoIterator<Item = Value>) -> Scenario {
    scenario.object(node("w1")).objects(|items| items.extend(objects))
}

/// Only such evidence clears a deletion by showing nothing.
fn whole_and_named(scenario: Scenario) -> Scenario {
    let system_pod = pod("dns", "w1", 0).with("metadata.namespace", json!("kube-system"));
    scenario.objects(|items| items.extend([node("w1"), pod("web", "w1", 0), system_pod])).args(&["--cluster-id=shop"])
}

#[test]
fn an_object_takes_only_the_claims_that_it_owns() {
    let deleted_in = |namespace| {
        let claims =
            [owned_claim("own", ("Cluster", "orders"), "Delete"), owned_claim("other", ("Cluster", "users"), "Delete")];
        among(manifest(object(CNPG, "Cluster", namespace, "orders")), claims.into_iter().flatten())
    };
    assert_eq!(rows(&deleted_in("shop")), ["shop/own: lost, 1 to 0"]);
    whole_and_named(deleted_in("staging")).finds(CLEARED);
}

#[test]
fn an_inferred_owner_is_named_as_such_and_leaves_a_retained_volume() {
    let claims = [
        owned_claim("gone", ("Cluster", "workers-db"), "Delete"),
        owned_claim("kept", ("Cluster", "workers-db"), "Retain"),
    ];
    let deleted = among(release("cluster"), claims.into_iter().flatten());
    assert_eq!(rows(&deleted), ["shop/gone: may-be-lost, 1 to 0", "shop/kept: retained, 1 to 1"]);
    deleted.finds(ERROR).says("seems to have made the object that owns shop/gone.");
}

#[test]
fn a_retained_volume_is_cleared_only_by_evidence_that_has_it() {
    let deleted = |name: &str| {
        let values = json!({ "metadata": [{ "name": name }] });
        among(
            resource("kubernetes_persistent_volume_v1", values).deleted(),
            [reclaimed("Retain", volume("data", DISK))],
        )
    };
    assert_eq!(deleted("data").human().code, 0);
    deleted("unseen").finds(ERROR).says("another cluster");
}

#[test]
fn a_volume_whose_retain_is_taken_away_keeps_no_copy() {
    let policy =
        |policy| json!({ "metadata": [{ "name": "data" }], "spec": [{ "persistent_volume_reclaim_policy": policy }] });
    let unretained = among(namespace("shop"), [reclaimed("Retain", volume("data", DISK))])
        .add("written/civo-pool-label", "kubernetes_persistent_volume_v1.data")
        .field("type", json!("kubernetes_persistent_volume_v1"))
        .field("change", json!({ "actions": ["update"], "before": policy("Retain"), "after": policy("Delete") }));
    assert_eq!(rows(&unretained), ["shop/data: may-be-lost, 1 to 0"]);
}

#[test]
fn a_storage_systems_object_reaches_the_volumes_that_name_it() {
    let longhorn = |name: &str| volume(name, "driver.longhorn.io").with("spec.csi.volumeHandle", json!(name));
    let one_volume = manifest(object("longhorn.io/v1beta2", "Volume", "longhorn-system", "a"));
    assert_eq!(rows(&among(one_volume, ["a", "b"].map(longhorn))), ["shop/a: lost, 1 to 0"]);
    let in_pool = |name: &str| volume(name, CEPH).with("spec.csi.volumeAttributes.pool", json!(name));
    let one_pool = manifest(object("ceph.rook.io/v1", "CephBlockPool", "rook-ceph", "a"));
    assert_eq!(rows(&among(one_pool, ["a", "b"].map(in_pool))), ["shop/a: may-be-lost, 1 to 0"]);
}

#[test]
fn an_operator_that_goes_leaves_the_data_out_of_service() {
    let uninstalled = among(release("rook-ceph"), [volume("data", CEPH)]);
    assert_eq!(rows(&uninstalled), ["shop/data: may-be-out-of-service, 1 to 1"]);
}

#[test]
fn a_namespace_reaches_the_volumes_of_the_system_that_runs_in_it() {
    let replica = |node: &str| {
        let spec = json!({ "volumeName": "data", "nodeID": node, "active": true, "healthyAt": "2026-01-01T00:00:00Z" });
        object("longhorn.io/v1beta2", "Replica", "storage", node).with("spec", spec)
    };
    let deleted =
        |name| among(namespace(name), [volume("data", "driver.longhorn.io"), node("w2"), replica("w1"), replica("w2")]);
    for name in ["storage", "longhorn-system"] {
        assert_eq!(rows(&deleted(name)), ["shop/data: may-be-lost, 2 to 0"]);
    }
    whole_and_named(deleted("previews")).finds(CLEARED);
}

#[test]
fn a_fingerprint_leaves_out_the_volumes_that_stay() {
    let print = |volumes: &[(&str, &str)]| {
        let volumes = volumes.iter().map(|(name, policy)| reclaimed(policy, volume(name, DISK)));
        among(namespace("shop"), volumes).first()["fingerprint"].take()
    };
    assert_eq!(print(&[("a", "Delete")]), print(&[("a", "Delete"), ("b", "Retain")]));
    assert_ne!(print(&[("a", "Delete")]), print(&[("b", "Delete")]));
}
