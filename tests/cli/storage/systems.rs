//! LINSTOR, Mayastor, Portworx, and the volumes that only their affinity places.

use serde_json::{Value, json};

use super::{object, row, rows, six_nodes};
use crate::small_cluster::*;

#[test]
fn a_linstor_resource_that_is_coming_or_going_is_no_copy() {
    let copy = |node: &str, flags: u64| {
        let spec = json!({ "resource_name": "DATA", "node_name": node, "resource_flags": flags });
        object("internal.linstor.linbit.com/v1-27-1", "Resources", "", node).with("spec", spec)
    };
    let with = |copies: Vec<Value>| rows(&six_nodes(copies).object(volume("data", "linstor.csi.linbit.com")).deleted());
    assert_eq!(with(vec![copy("W1", 0), copy("S1", 1)]), ["shop/data: loses-redundancy, 2 to 1"]);
    for flags in [2, 4, 8, 16, 16384] {
        assert_eq!(with(vec![copy("W1", 0), copy("S1", flags)]), ["shop/data: lost, 1 to 0"], "{flags}");
    }
    assert_eq!(with(vec![copy("W1", 16384)]), ["shop/data: no-healthy-copy, 0 to 0"]);
}

#[test]
fn mayastor_rebuilds_in_a_drained_roll_only_from_a_second_replica() {
    let rolled = |replicas: &str| {
        let pool =
            |node: &str| object("openebs.io/v1beta3", "DiskPool", "openebs", node).with("spec.node", json!(node));
        let volume = volume("data", "io.openebs.csi-mayastor").with("spec.csi.volumeAttributes.repl", json!(replicas));
        row(&six_nodes([pool("w1"), pool("w2"), volume]).rolled(), "shop/data")
    };
    assert_eq!(rolled("1"), "lost, 1 to 0");
    assert_eq!(rolled("2"), "may-be-lost, 2 to 0");
}

#[test]
fn portworx_is_in_doubt_in_a_roll_without_its_cluster_and_about_its_quorum() {
    let resource = |kind: &str, name: &str| object("core.libopenstorage.org/v1", kind, "portworx", name);
    let storing = resource("StorageNode", "w1").with("status.nodeAttributes", json!({ "storage": true, "kvdb": true }));
    let alone = || six_nodes([storing.clone(), volume("data", "pxd.portworx.com")]);
    let whole = || alone().object(resource("StorageCluster", "px"));
    assert_eq!(row(&whole().deleted(), "shop/data"), "lost, 1 to 0");
    assert_eq!(row(&whole().rolled(), "shop/data"), "may-be-lost, 1 to 0");
    assert_eq!(row(&alone().deleted(), "shop/data"), "may-be-lost, 1 to 0");
    assert_eq!(row(&whole().deleted(), "the quorum of portworx/kvdb"), "may-be-lost, 1 to 0");
}

#[test]
fn a_volume_that_nothing_places_is_a_doubt_on_every_node() {
    let deleted = |volume: Value| six_nodes([volume]).deleted().human();
    deleted(volume("data", "cstor.csi.openebs.io")).says("does not record which nodes hold their data");
    for key in [ZONE, "topology.kubernetes.io/region"] {
        deleted(pinned(volume("data", "topolvm.io"), key, "westeurope-1")).says("pinned to no node");
    }
}

#[test]
fn an_ephemeral_volume_goes_with_its_pod_anyway() {
    let scratch = pod("build", "w1", 0).with("metadata.name", json!("build"));
    let with_volume = |pod: Value| rows(&six_nodes([pod, local_on("w1", "build-tmp")]).deleted());
    assert_eq!(with_volume(scratch.clone()), ["shop/build-tmp: lost, 1 to 0"]);
    assert_eq!(with_volume(scratch.with("spec.volumes", json!([{ "name": "tmp", "ephemeral": {} }]))), [""; 0]);
}
