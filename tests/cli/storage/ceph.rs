//! How Ceph's pools, OSDs and mons decide what is left.

use serde_json::{Value, json};

use super::{object, row, rows, six_nodes};
use crate::small_cluster::*;
use crate::support::*;

const DATA: &str = "shop/data";
const QUORUM: &str = "the quorum of rook-ceph/rook-ceph-mon";

fn daemon(role: &str, node: &str) -> Value {
    object("apps/v1", "Deployment", "rook-ceph", &format!("{role}-{node}"))
        .labelled("app", &format!("rook-ceph-{role}"))
        .labelled("topology-location-host", node)
        .with("spec.template.spec.nodeSelector", json!({ HOST: node }))
}

/// Its pod, in evidence that has no Deployments.
fn daemon_pod(role: &str, node: &str) -> Value {
    pod(&format!("{role}-{node}"), node, 0)
        .with("metadata.namespace", json!("rook-ceph"))
        .labelled("app", &format!("rook-ceph-{role}"))
        .labelled("topology-location-host", node)
}

fn osds(nodes: &[&str]) -> Vec<Value> {
    nodes.iter().map(|node| daemon("osd", node)).collect()
}

fn resource(kind: &str, name: &str, spec: Value) -> Value {
    object("ceph.rook.io/v1", kind, "rook-ceph", name).with("spec", spec)
}

fn data(attributes: Value) -> Value {
    volume("data", "rook-ceph.rbd.csi.ceph.com")
        .with("spec.csi.volumeAttributes", attributes)
        .with("spec.csi.volumeAttributes.clusterID", json!("rook-ceph"))
}

fn replicated(size: u64) -> Value {
    json!({ "replicated": { "size": size } })
}

/// One volume in a block pool of that `spec`.
fn in_pool(spec: Value, daemons: Vec<Value>) -> Scenario {
    six_nodes(daemons.into_iter().chain([resource("CephBlockPool", "blocks", spec), data(json!({ "pool": "blocks" }))]))
}

#[track_caller]
fn after_deletion(spec: Value, daemons: Vec<Value>) -> String {
    row(&in_pool(spec, daemons).deleted(), DATA)
}

#[test]
fn a_replicated_pool_serves_while_half_of_its_copies_stay() {
    for (size, nodes, expected) in [
        (2, &["w1", "s1"][..], "loses-redundancy, 2 to 1"),
        (3, &["w1", "s1", "s2"], "loses-redundancy, 3 to 2"),
        (3, &["w1", "w2", "s1"], "out-of-service, 3 to 1"),
        (4, &["w1", "w2", "s1", "s2"], "loses-redundancy, 4 to 2"),
        (4, &["w1", "w2", "w3", "s1"], "out-of-service, 4 to 1"),
    ] {
        assert_eq!(after_deletion(replicated(size), osds(nodes)), expected, "{nodes:?}");
    }
    let as_rook_stores_it = replicated(3).with("erasureCoded", json!({ "dataChunks": 0, "codingChunks": 0 }));
    assert_eq!(after_deletion(as_rook_stores_it, osds(&["w1", "w2", "s1"])), "out-of-service, 3 to 1");
}

#[test]
fn an_erasure_coded_pool_serves_with_one_chunk_in_reserve_if_it_has_two_to_spare() {
    let coded = |coding: u32| json!({ "erasureCoded": { "dataChunks": 2, "codingChunks": coding } });
    assert_eq!(after_deletion(coded(2), osds(&["w1", "w2", "s1", "s2"])), "out-of-service, 4 to 2");
    assert_eq!(after_deletion(coded(2), osds(&["w1", "s1", "s2", "s3"])), "loses-redundancy, 4 to 3");
    assert_eq!(after_deletion(coded(1), osds(&["w1", "s1", "s2"])), "loses-redundancy, 3 to 2");
}

#[test]
fn a_pool_has_one_copy_in_each_failure_domain() {
    let in_zone = |node, zone| daemon("osd", node).labelled("topology-location-zone", zone);
    let daemons = || vec![in_zone("w1", "a"), in_zone("w2", "a"), in_zone("s1", "b"), in_zone("s2", "c")];
    assert_eq!(after_deletion(replicated(3), daemons()), "may-be-out-of-service, 3 to 1");
    assert_eq!(
        after_deletion(replicated(3).with("failureDomain", json!("zone")), daemons()),
        "loses-redundancy, 3 to 2"
    );
}

#[test]
fn a_pool_lies_only_on_the_osds_of_its_class_and_root() {
    for (field, label) in [("deviceClass", "device-class"), ("crushRoot", "topology-location-root")] {
        let marked = [("w1", "fast"), ("w2", "fast"), ("s1", "slow"), ("s2", "slow")];
        let daemons = || marked.map(|(node, mark)| daemon("osd", node).labelled(label, mark)).to_vec();
        assert_eq!(after_deletion(replicated(2), daemons()), "may-be-lost, 2 to 0");
        assert_eq!(after_deletion(replicated(2).with(field, json!("fast")), daemons()), "lost, 2 to 0");
    }
}

#[test]
fn a_pool_whose_spread_is_not_modelled_may_have_its_only_copy_anywhere() {
    let with = |path, value| after_deletion(replicated(3).with(path, value), osds(&["w1", "s1", "s2"]));
    assert_eq!(with("replicated.replicasPerFailureDomain", json!(1)), "loses-redundancy, 3 to 2");
    assert_eq!(with("replicated.replicasPerFailureDomain", json!(2)), "may-be-lost, 1 to 0");
    assert_eq!(with("crushNumFailureDomains", json!(2)), "may-be-lost, 1 to 0");
    assert_eq!(with("replicated.hybridStorage.primaryDeviceClass", json!("ssd")), "may-be-lost, 1 to 0");
}

#[test]
fn in_a_drained_roll_only_a_pool_with_a_spare_copy_can_rebuild() {
    let rolled = |spec| row(&in_pool(spec, osds(&["w1", "w2"])).rolled(), DATA);
    assert_eq!(rolled(replicated(2)), "may-be-lost, 2 to 0");
    assert_eq!(rolled(replicated(1)), "lost, 1 to 0");
    assert_eq!(rolled(json!({})), "may-be-lost, 1 to 0");
    let mons = || six_nodes([daemon("mon", "w1"), daemon("osd", "s1")]);
    assert_eq!(row(&mons().rolled(), QUORUM), "may-be-lost, 1 to 0");
    assert_eq!(row(&mons().deleted(), QUORUM), "lost, 1 to 0");
}

#[test]
fn without_the_deployments_no_loss_is_certain() {
    let pods =
        |nodes: [&str; 3]| nodes.iter().flat_map(|node| ["osd", "mon"].map(|role| daemon_pod(role, node))).collect();
    let all_go = |spec| in_pool(spec, pods(["w1", "w2", "w3"])).deleted();
    assert_eq!(row(&all_go(replicated(3)), DATA), "may-be-lost, 3 to 0");
    assert_eq!(row(&all_go(json!({})), DATA), "may-be-lost, 1 to 0");
    assert_eq!(row(&all_go(replicated(3)), QUORUM), "may-be-lost, 3 to 0");
    let two_go = in_pool(replicated(3), pods(["w1", "w2", "s1"])).deleted();
    assert_eq!(row(&two_go, DATA), "may-be-out-of-service, 3 to 1");
    in_pool(replicated(3), pods(["s1", "s2", "s3"])).deleted().human().says("lacks deployments.apps");
    in_pool(replicated(3), osds(&["s1", "s2", "s3"])).deleted().human().never_says("lacks deployments.apps");
}

#[test]
fn the_mons_need_a_majority_and_a_canary_has_no_vote() {
    let quorum = |nodes: &[&str], more: Option<Value>| {
        let mons = nodes.iter().map(|node| daemon("mon", node));
        row(&six_nodes(mons.chain(more).chain(osds(&["s1"]))).deleted(), QUORUM)
    };
    assert_eq!(quorum(&["w1", "s1", "s2"], None), "loses-redundancy, 3 to 2");
    assert_eq!(quorum(&["w1", "w2", "s1", "s2"], None), "out-of-service, 4 to 2");
    let canary = daemon("mon", "w2").labelled("mon_canary", "true");
    assert_eq!(quorum(&["w1", "s1", "s2"], Some(canary)), "loses-redundancy, 3 to 2");
}

#[test]
fn a_cluster_that_shows_no_osd_is_a_doubt_unless_it_is_external() {
    let beside_mon = |spec| six_nodes([resource("CephCluster", "main", spec), daemon("mon", "s1")]).deleted().human();
    beside_mon(json!({})).says("no entry in deployments.apps");
    beside_mon(json!({ "external": { "enable": true } })).never_says("lacks deployments.apps");
}

#[test]
fn a_volume_belongs_to_the_cluster_that_its_id_names() {
    let external =
        object("ceph.rook.io/v1", "CephCluster", "outside", "main").with("spec.external.enable", json!(true));
    let of_cluster = |id: &str, nodes: &[&str]| {
        let volume = data(json!({})).with("spec.csi.volumeAttributes.clusterID", json!(id));
        rows(&six_nodes(osds(nodes).into_iter().chain([volume, external.clone(), daemon("mon", "s3")])).deleted())
    };
    assert_eq!(of_cluster("rook-ceph", &["w1", "w2"]), ["shop/data: lost, 1 to 0"]);
    assert_eq!(of_cluster("5c1f0a9e", &["w1", "w2"]), ["shop/data: may-be-lost, 1 to 0"]);
    assert_eq!(of_cluster("5c1f0a9e", &["w1", "s1"]), ["shop/data: may-be-lost, 1 to 0"]);
    assert_eq!(of_cluster("outside", &["w1", "w2"]), [""; 0]);
}

#[test]
fn a_file_needs_its_own_pool_the_metadata_and_the_first_data_pool() {
    let file_in = |pool: &str, sizes: [u64; 4], preserves_names: bool| {
        let [metadata, first, second, third] = sizes.map(replicated);
        let spec = json!({
            "metadataPool": metadata, "dataPools": [first, second, third.with("name", json!("cold"))],
            "preservePoolNames": preserves_names,
        });
        let objects = [resource("CephFilesystem", "files", spec), data(json!({ "fsName": "files", "pool": pool }))];
        row(&six_nodes(osds(&["w1", "s1", "s2"]).into_iter().chain(objects)).deleted(), DATA)
    };
    let (safe, at_risk) = ("loses-redundancy, 3 to 2", "may-be-lost, 1 to 0");
    assert_eq!(file_in("files-data1", [3, 3, 3, 1], false), safe);
    assert_eq!(file_in("files-cold", [3, 3, 1, 3], false), safe);
    assert_eq!(file_in("cold", [3, 3, 1, 3], true), safe);
    assert_eq!(file_in("files-cold", [3, 3, 3, 1], false), at_risk);
    assert_eq!(file_in("files-cold", [1, 3, 3, 3], false), at_risk);
    assert_eq!(file_in("files-cold", [3, 1, 3, 3], false), at_risk);
}

#[test]
fn an_osd_on_a_claim_is_where_that_volume_is() {
    let second_on = |volume: Option<Value>| {
        let on_claim = daemon("osd", "w2").labelled("ceph.rook.io/pvc", "set-0");
        let volume = volume.map(|volume| volume.with("spec.claimRef.namespace", json!("rook-ceph")));
        after_deletion(replicated(2), [daemon("osd", "w1"), on_claim].into_iter().chain(volume).collect())
    };
    assert_eq!(second_on(Some(local_on("w3", "set-0"))), "lost, 2 to 0");
    assert_eq!(second_on(Some(local_on("s1", "set-0"))), "loses-redundancy, 2 to 1");
    assert_eq!(second_on(Some(disk_in("westeurope-1", "set-0"))), "loses-redundancy, 2 to 1");
    assert_eq!(second_on(None), "may-be-lost, 2 to 1");
}

#[test]
fn an_osd_is_data_even_where_no_volume_is_seen() {
    let deleted = |node| six_nodes(osds(&[node])).deleted();
    assert_eq!(deleted("w1").first()["rule"], "stateful-destroy");
    deleted("w1").human().says("osd-w1");
    assert_eq!(deleted("s1").first()["rule"], "pool-delete");
}

#[test]
fn the_namespace_that_ceph_runs_in_may_take_every_volume() {
    let elsewhere = |object: Value| object.with("metadata.namespace", json!("disks"));
    let objects = || [elsewhere(daemon("osd", "w1")), data(json!({})), node("w1")];
    let deleted = |name| crate::storage_deletions::namespace(name).objects(|items| items.extend(objects()));
    assert_eq!(rows(&deleted("disks")), ["shop/data: may-be-lost, 1 to 0"]);
    assert_eq!(rows(&deleted("previews")), [""; 0]);
}
