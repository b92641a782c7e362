//! Cluster evidence: what it raises, and when it may lower.

use serde_json::{Value, json};

use crate::support::*;

const OLD_NODE: &str = "192.168.0.11";
const CLUSTER: &str = "11111111-1111-4111-8111-111111111111";
const PASSES: &[&str] = &["note pool-delete 3"];
const DATA: &[&str] = &["error stateful-destroy 3"];
const BUSY: &[&str] = &["error pool-delete 3"];
const DOUBTED: &[&str] = &["error pool-delete 3", "note weak-evidence"];

fn drained() -> Scenario {
    Scenario::of("cluster/safe-drained-pool-removed")
}

fn pod(volumes: Value, mounts: Value) -> Value {
    json!({
        "kind": "Pod", "metadata": { "name": "app", "namespace": "shop", "labels": { "app": "app" } },
        "spec": { "nodeName": OLD_NODE, "volumes": volumes, "containers": [{ "volumeMounts": mounts }] },
    })
}

pub fn volume(source: Value, key: &str, values: &[&str]) -> Value {
    let mut volume = json!({ "kind": "PersistentVolume", "metadata": { "name": "pv" }, "spec": source });
    volume["spec"]["claimRef"] = json!({ "namespace": "shop", "name": "claim" });
    if !key.is_empty() {
        volume["spec"]["nodeAffinity"] = json!({ "required": { "nodeSelectorTerms": [{ "matchExpressions": [{ "key": key, "operator": "In", "values": values }] }] } });
    }
    volume
}

pub fn edit_all(kind: &'static str, edit: impl Fn(&mut Value)) -> impl FnOnce(&mut Vec<Value>) {
    move |items| items.iter_mut().filter(|item| item["kind"] == kind).for_each(edit)
}

fn without(kind: &'static str) -> impl FnOnce(&mut Vec<Value>) {
    move |items| items.retain(|item| item["kind"] != kind)
}

#[test]
fn a_host_path_is_data_unless_read_only_or_the_systems() {
    let host = |path: &str, kind: &str, mounts: Value| {
        drained().object(pod(json!([{ "name": "v", "hostPath": { "path": path, "type": kind } }]), mounts))
    };
    let (writes, reads) = (json!({ "name": "v" }), json!({ "name": "v", "readOnly": true }));
    for (path, kind) in [("/data", ""), ("/var/logs", ""), ("/var/log/../lib/x", ""), ("/dev/sdb", "BlockDevice")] {
        host(path, kind, json!([writes, reads])).finds(DATA).says(&format!("{path} (Pod shop/app)"));
    }
    for (path, kind) in [("/var/log/pods", ""), ("/", ""), ("/data/x.sock", ""), ("/data/x", "Socket")] {
        host(path, kind, json!([writes])).finds(BUSY);
    }
    host("/data", "", json!([reads, { "name": "other" }])).finds(BUSY);
}

#[test]
fn a_volume_is_local_when_pinned_to_a_node_not_a_zone() {
    let csi = |driver: &str| json!({ "csi": { "driver": driver } });
    let local = || json!({ "local": { "path": "/x" } });
    let with = |volume: Value| drained().object(volume);
    for pinned in [
        volume(csi("topolvm.io"), "topology.topolvm.io/node", &[OLD_NODE]),
        volume(csi("unknown.example"), "kubernetes.io/hostname", &[OLD_NODE]),
        volume(local(), "cce.cloud.com/cce-nodepool", &["workers"]),
    ] {
        with(pinned.clone()).finds(DATA).says("shop/claim loses its last copy");
    }
    with(volume(local(), "kubernetes.io/hostname", &["192.168.0.14"])).finds(PASSES);
    with(volume(csi("disk.csi.everest.io"), "topology.kubernetes.io/zone", &["eu-de-01"])).finds(PASSES);
    with(volume(json!({ "hostPath": { "path": "/x" } }), "", &[])).finds(BUSY).says("pinned to no node");
    with(volume(csi("ceph.rbd.csi.ceph.com"), "", &[])).finds(BUSY).says("There are Ceph volumes");
    with(volume(csi("driver.longhorn.io"), "", &[])).finds(BUSY).says("no entry in replicas.longhorn.io");
    with(volume(csi("linstor.csi.linbit.com"), "linbit.com/hostname", &[OLD_NODE, "192.168.0.14"]))
        .finds(DATA)
        .says("loses redundancy");
    let mut unclaimed = volume(local(), "kubernetes.io/hostname", &[OLD_NODE]);
    unclaimed["spec"]["claimRef"].take();
    with(unclaimed).finds(DATA).says("unclaimed").never_says("last copy");
}

#[test]
fn copies_are_counted_across_every_pool_that_goes() {
    let one = || Scenario::of("cluster/longhorn-one-volume-has-a-copy-elsewhere");
    let other_node = one().dump.unwrap()["items"]
        .as_array()
        .unwrap()
        .iter()
        .find(|item| item["metadata"]["name"] == "192.168.0.14")
        .unwrap()
        .clone();
    let id = &other_node["metadata"]["labels"]["cce.cloud.com/cce-nodepool-id"];
    let both = one()
        .add("otc/flavor-changed", "opentelekomcloud_cce_node_pool_v3.z")
        .before("id", id.clone())
        .before("name", json!("z"));
    assert_eq!(both.first()["data_lost"], json!(["shop/data-postgres-0", "shop/data-queue-0"]));
    both.human().says("2 volumes lose their last copy");
    for (field, value) in
        [("spec.healthyAt", json!("")), ("spec.active", json!(false)), ("metadata.deletionTimestamp", json!("now"))]
    {
        let edit = |replica: &mut Value| {
            if replica["spec"]["nodeID"] == "192.168.0.14" {
                set(replica, field, value.clone())
            }
        };
        assert_eq!(
            one().objects(edit_all("Replica", edit)).first()["data_lost"].as_array().unwrap().len(),
            2,
            "{field}"
        );
    }
    one()
        .objects(edit_all("Replica", |replica| replica["spec"]["failedAt"] = json!("then")))
        .finds(DATA)
        .says("has no healthy copy");
    assert_eq!(one().objects(without("PersistentVolume")).first()["data_lost"], json!(["shop/data-postgres-0"]));
}

#[test]
fn a_destroyed_cluster_lists_the_losses_and_is_never_lowered() {
    let destroyed = |case| {
        Scenario::of("otc/destroy-everything")
            .evidence_of(case)
            .entry(1)
            .before("id", json!("8a89b48f-53d1-57b5-9952-8a629ae3afeb"))
    };
    destroyed("cluster/safe-drained-pool-removed").finds(&["error cluster-destroy 3"]);
    assert_eq!(destroyed("cluster/local-volume-on-pool").first()["data_lost"], json!(["shop/data-search-0"]));
    destroyed("cluster/network-disk-left-in-empty-zone").finds(&["error cluster-destroy 3"]);
}

#[test]
fn a_scale_down_risks_every_node_and_names_a_loss_only_at_zero() {
    let down =
        |count| Scenario::of("cluster/scale-down-may-hit-local-volume").after("initial_node_count", json!(count));
    assert_eq!(
        (&down(3).first()["data_lost"], &down(0).first()["data_lost"]),
        (&json!([]), &json!(["shop/data-search-0"]))
    );
    let replicated = Scenario::of("otc/count-lowered")
        .before("initial_node_count", json!(3))
        .after("initial_node_count", json!(2))
        .evidence_of("cluster/longhorn-on-unlabelled-pool");
    replicated.finds(&["error scale-down 1"]).says("Longhorn 3 2 loses redundancy");
}

#[test]
fn static_finished_and_longhorn_pods_are_no_workloads() {
    let with = |path: &str, value: Value| {
        let mut pod = pod(Value::Null, Value::Null);
        set(&mut pod, path, value);
        drained().object(pod)
    };
    with("status.phase", json!("Pending")).finds(BUSY);
    with("status.phase", json!("Failed")).finds(PASSES);
    with("metadata.namespace", json!("longhorn-system")).finds(PASSES);
    with("metadata.annotations", json!({ "kubernetes.io/config.mirror": "x" })).finds(PASSES);
    with("metadata.ownerReferences", json!([{ "kind": "Node" }])).finds(PASSES);
    with("metadata.ownerReferences", json!([{ "apiVersion": "longhorn.io/v1beta2", "kind": "InstanceManager" }]))
        .finds(PASSES);
    drained()
        .objects(edit_all("Node", |node| {
            if node["metadata"]["name"] == OLD_NODE {
                node["spec"] = json!({})
            }
        }))
        .finds(BUSY)
        .says("not all cordoned");
}

#[test]
fn workloads_and_their_budgets_are_named() {
    let mut web = pod(Value::Null, Value::Null);
    web["metadata"]["ownerReferences"] = json!([{ "kind": "ReplicaSet", "name": "web-7d9c" }]);
    web["metadata"]["labels"]["pod-template-hash"] = json!("7d9c");
    let budget = |name: &str, namespace: &str, operator: &str| {
        json!({ "kind": "PodDisruptionBudget", "metadata": { "name": name, "namespace": namespace },
                "spec": { "selector": { "matchExpressions": [{ "key": "app", "operator": operator, "values": ["app"] }] } } })
    };
    let budgets = [
        ("a", "shop", "In"),
        ("b", "shop", "NotIn"),
        ("c", "shop", "Exists"),
        ("d", "shop", "DoesNotExist"),
        ("e", "other", "In"),
    ];
    let finding = drained()
        .object(web)
        .objects(|items| items.extend(budgets.map(|(name, namespace, operator)| budget(name, namespace, operator))))
        .first();
    assert_eq!(
        (&finding["workloads"], &finding["disruption_budgets"]),
        (&json!(["Deployment shop/web"]), &json!(["shop/a", "shop/c"]))
    );
    let tainted = Scenario::of("otc/no-execute-taint-added").evidence_of("cluster/busy-pool-removed");
    tainted.finds(&["error evicting-taint"]).says("ReplicaSet shop/web-7d9c");
    tainted.evidence_of("cluster/safe-drained-pool-removed").finds(&["note evicting-taint"]);
}

#[test]
fn the_last_three_rows_overrule_the_plans_signs() {
    let signed = |case| Scenario::of(case).both("name", json!("postgres"));
    let declared =
        |case, stateful| Scenario::of(case).config(&format!("[[pool]]\naddress = \"*\"\nstateful = {stateful}"));
    signed("cluster/safe-drained-pool-removed").finds(PASSES);
    signed("cluster/stateless-pool-created-first").finds(&["warning pool-replace 3"]);
    signed("cluster/network-disk-on-pool").finds(&["error pool-replace 3"]);
    declared("cluster/safe-drained-pool-removed", true).finds(PASSES);
    declared("cluster/stateless-pool-created-first", true).finds(DATA).says("configuration file says");
    declared("cluster/local-volume-on-pool", false).finds(DATA);
    let off = "[rules]\nstateful-destroy = \"off\"\n[[pool]]\naddress = \"*\"\nstateful = true";
    Scenario::of("cluster/stateless-pool-created-first").config(off).finds(&["error pool-replace 3"]);
    for (source, verdict) in [("nfs", "error pool-replace 3"), ("ephemeral", "warning pool-replace 3")] {
        let volumes = json!([{ "name": "v", source: {} }]);
        Scenario::of("cluster/stateless-pool-created-first").object(pod(volumes, Value::Null)).finds(&[verdict]);
    }
    Scenario::of("otc/first-user-tag-added")
        .evidence_of("cluster/safe-drained-pool-removed")
        .finds(&["note tag-replace 3"]);
    Scenario::of("cluster/stateless-pool-destroyed-first").human().says("no new pool to go to");
    Scenario::of("cluster/stateless-pool-replaced-by-smaller-one").human().says("starts with only 3 nodes");
}

#[test]
fn partial_evidence_lowers_nothing() {
    drained().objects(without("PersistentVolume")).finds(DOUBTED).says("no PersistentVolumes");
    drained()
        .objects(|items| items.retain(|item| item["kind"] != "Pod" || item["metadata"]["namespace"] == "kube-system"))
        .finds(DOUBTED)
        .says("one namespace");
    drained()
        .objects(|items| items.retain(|item| item["spec"]["nodeName"] != OLD_NODE))
        .finds(DOUBTED)
        .says(&format!("no pod at all on {OLD_NODE}"));
    drained().objects(Vec::clear).finds(DOUBTED).says("does not prove the pool empty");
    drained().live(5).finds(&["error pool-delete 5", "note weak-evidence"]).says("fewer nodes than --live-count");
    drained().live(3).finds(PASSES);
    drained()
        .objects(|items| items.retain(|item| item["metadata"]["name"] != OLD_NODE))
        .finds(DOUBTED)
        .says("lacks nodes");
    let refreshed = |count| {
        Scenario::of("huawei/safe-tag-added")
            .before("current_node_count", json!(count))
            .deleted()
            .evidence_of("cluster/safe-drained-pool-removed")
    };
    refreshed(3).finds(PASSES);
    refreshed(4).finds(&["error pool-delete 4", "note weak-evidence"]).says("fewer nodes than refresh counted");
    let other = std::fs::read(fixture("cluster/dump-of-another-cluster/cluster.json")).unwrap();
    drained().file("other.json", other).args(&["--cluster", "other.json"]).finds(DOUBTED).says("files disagree");
    Scenario::of("cluster/safe-count-matches-live")
        .objects(|items| items.retain(|item| item["kind"] == "Node"))
        .finds(&[]);
    Scenario::of("cluster/rescale-adds-two").objects(without("Pod")).finds(&["warning hidden-rescale 0"]);
}

#[test]
fn evidence_that_matches_by_name_raises_but_needs_the_cluster_named_to_lower() {
    let unlabelled = |case| {
        Scenario::of(case)
            .objects(edit_all("Node", |node| node["metadata"]["labels"]["cce.cloud.com/cce-nodepool-id"] = json!("")))
    };
    unlabelled("cluster/fixed-pool-grown-in-console")
        .finds(&["error hidden-rescale 2", "note weak-evidence"])
        .says("5 nodes that may be this pool's");
    unlabelled("cluster/safe-count-matches-live")
        .finds(&["error hidden-rescale 1", "note weak-evidence"])
        .says(&format!("--cluster-id {CLUSTER}"));
    unlabelled("cluster/safe-count-matches-live").args(&["--cluster-id", CLUSTER]).finds(&[]);
    unlabelled("cluster/safe-drained-pool-removed")
        .args(&["--cluster-id", "staging"])
        .finds(DOUBTED)
        .says("(3 in state)");
    Scenario::of("cluster/dump-of-another-cluster").args(&["--cluster-id", CLUSTER]).finds(DOUBTED);
    let forget_old = |node: &mut Value| {
        if node["spec"]["unschedulable"] == true {
            node["metadata"]["labels"]["cce.cloud.com/cce-nodepool-id"] = json!("")
        }
    };
    drained().objects(edit_all("Node", forget_old)).finds(PASSES);
    drained()
        .objects(edit_all("Node", forget_old))
        .before("cluster_id", json!("staging"))
        .finds(DOUBTED)
        .says("no node of this pool");
}

#[test]
fn each_cloud_has_its_own_node_label_and_zone_key() {
    let aks = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/shop/providers/Microsoft.ContainerService/managedClusters/shop";
    for (case, label, cluster, driver, key) in [
        (
            "eks/no-execute-taint",
            "eks.amazonaws.com/nodegroup",
            "shop",
            "ebs.csi.aws.com",
            "topology.ebs.csi.aws.com/zone",
        ),
        ("gke/version-roll", "cloud.google.com/gke-nodepool", "shop", "pd.csi.storage.gke.io", "topology.gke.io/zone"),
        (
            "aks/no-execute-taint",
            "kubernetes.azure.com/agentpool",
            aks,
            "disk.csi.azure.com",
            "topology.disk.csi.azure.com/zone",
        ),
    ] {
        let relabel = |node: &mut Value| {
            let pool = node["metadata"]["labels"]["cce.cloud.com/cce-nodepool"].take();
            node["metadata"]["labels"] =
                json!({ label: pool, "topology.kubernetes.io/zone": if pool == "workers" { "z-1" } else { "z-2" } });
        };
        let removed = || {
            Scenario::of(case)
                .deleted()
                .evidence_of("cluster/safe-drained-pool-removed")
                .objects(edit_all("Node", relabel))
        };
        removed().human().exits(1).says("--cluster-id");
        let nodes = if case.starts_with("gke") { 1 } else { 3 };
        removed()
            .before("node_count", json!(nodes))
            .args(&["--cluster-id", cluster])
            .human()
            .exits(0)
            .says("is drained");
        let claims = pod(json!([{ "name": "v", "persistentVolumeClaim": { "claimName": "claim" } }]), Value::Null);
        removed()
            .object(claims)
            .object(volume(json!({ "csi": { "driver": driver } }), key, &["z-1"]))
            .human()
            .says("no node is left in z-1 to attach shop/claim");
    }
    let node = Scenario::of("written/opentelekomcloud-cce-node-v3-label-drift")
        .evidence_of("cluster/nodes-without-pool-id-label");
    assert_eq!(node.format("json").findings()[1]["data_lost"], json!(["shop/data-search-0"]));
}

#[test]
fn a_volume_is_stranded_only_if_no_node_old_or_planned_is_left() {
    let moved = || Scenario::of("cluster/network-disk-left-in-empty-zone");
    let strands = |scenario: Scenario| scenario.human().stdout.contains("volume-stranded");
    let second = |count| {
        moved()
            .add("otc/minimum-above-maximum", "opentelekomcloud_cce_node_pool_v3.z")
            .after("name", json!("z"))
            .after("scale_enable", json!(false))
            .after("initial_node_count", json!(count))
    };
    assert!(!strands(moved().after("availability_zone", json!("random"))));
    assert!(!strands(second(1)));
    assert!(strands(second(0)));
    assert!(strands(second(1).after("cluster_id", json!("other"))));
    assert!(strands(second(1).after("cluster_id", Value::Null).unknown("cluster_id", json!(true))));
    assert!(!strands(
        moved().objects(
            edit_all("Node", |node| node["metadata"]["labels"]["topology.kubernetes.io/zone"] = json!("eu-de-01"))
        )
    ));
    assert!(strands(Scenario::of("otc/count-lowered-to-zero").evidence_of("cluster/network-disk-on-pool")));
    let resent = Scenario::of("otc/safe-label-added-to-fixed-pool").both("initial_node_count", json!(0));
    assert!(strands(resent.evidence_of("cluster/network-disk-on-pool")));
    assert!(!strands(Scenario::of("otc/count-lowered").evidence_of("cluster/network-disk-on-pool")));
}

#[test]
fn a_snapshot_of_format_1_opens_and_ages() {
    let stored = read_json(&fixture("stored/snapshot-1.json"));
    let with = |snapshot: &Value, args: &[&str]| {
        Scenario::of("otc/old-pool-removed-after-migration")
            .file("s.json", snapshot.to_string())
            .args(&["--cluster", "s.json"])
            .args(args)
    };
    let edited = |field: &str, value: Value| {
        let mut snapshot = stored.clone();
        snapshot[field] = value;
        snapshot
    };
    let ago = |minutes| edited("taken_at", json!(jiff::Timestamp::now() - jiff::SignedDuration::from_mins(minutes)));
    with(&stored, &["--max-evidence-age", "36500d"]).finds(PASSES);
    with(&ago(14), &[]).finds(PASSES);
    with(&ago(16), &[]).finds(DOUBTED).says("longer ago than --max-evidence-age (15m)");
    with(&ago(16), &["--max-evidence-age", "1h"]).finds(PASSES);
    with(&ago(-60), &[]).finds(DOUBTED).says("in the future");
    with(&edited("poolguard_snapshot", json!(99)), &[]).human().exits(2).says("format 99");
    with(&edited("taken_at", Value::Null), &[]).human().exits(2).says("taken_at");
    let again = run(poolguard(&fixture("stored")).args(["snapshot", "--cluster", "snapshot-1.json"]));
    let upgraded = again.json();
    assert_eq!((&upgraded["poolguard_snapshot"], &upgraded["taken_at"]), (&json!(2), &stored["taken_at"]));
    with(&upgraded, &["--max-evidence-age", "36500d"]).finds(PASSES);
}

#[test]
fn one_kind_a_file_is_the_same_as_one_file() {
    let mut split = Scenario::of("cluster/longhorn-on-unlabelled-pool");
    let whole = split.first();
    let items = split.dump.take().unwrap()["items"].take();
    for kind in ["Node", "Pod", "PersistentVolume", "PodDisruptionBudget", "Replica"] {
        let list = json!({ "kind": "List", "items": items.as_array().unwrap().iter().filter(|item| item["kind"] == kind).collect::<Vec<_>>() });
        split = split.file(kind, list.to_string()).args(&["--cluster", kind]);
    }
    assert_eq!(split.first(), whole);
    let longhorn_node = json!({ "apiVersion": "longhorn.io/v1beta2", "kind": "Node", "metadata": { "name": "x", "labels": { "cce.cloud.com/cce-nodepool": "workers" } } });
    drained().object(longhorn_node).finds(PASSES);
}

#[test]
fn a_wrong_dump_is_refused_without_quoting_it() {
    for (dump, cause) in [
        ("", "is empty"),
        ("apiVersion: v1\nitems: [SECRET]", "YAML"),
        (r#"{"items":[{"kind":"Pod""#, "truncated"),
        (r#"{"items":"SECRET"}"#, "wrong type"),
        (r#"{"items":[{"kind":"Pod","metadata":{},"spec":{"volumes":"SECRET"}}]}"#, "item 1, a Pod"),
        (r#"{"kind":"Secret","metadata":{"name":"SECRET"}}"#, "holds no nodes"),
        (r#"{"metadata":{"continue":"SECRET"},"items":[]}"#, "one page"),
        (r#"{"planned_values":{}}"#, "a Terraform plan"),
    ] {
        Scenario::of("otc/safe-no-changes")
            .file("d", dump)
            .args(&["--cluster", "d"])
            .human()
            .exits(2)
            .says(cause)
            .never_says("SECRET");
    }
}

/// The real kubectl and API server are in `tests/e2e`.
#[cfg(unix)]
#[test]
fn a_live_query_that_fails_is_never_a_pass() {
    let safe = || Scenario::of("otc/safe-no-changes").args(&["--kube-context", "test"]);
    let empty = r#"echo '{"items":[]}'"#;
    let replicas = |answer: &str| format!("case $3 in replicas*) echo \"{answer}\" >&2; exit 1;; esac; {empty}");
    safe().human().exits(2).says("kubectl is not installed");
    safe().program("kubectl", "echo 'nodes is forbidden' >&2; exit 1").human().exits(2).says("nodes is forbidden");
    safe()
        .program("kubectl", "exec sleep 20")
        .args(&["--kube-timeout", "1s"])
        .human()
        .exits(2)
        .says("no answer within 1 seconds");
    safe().program("kubectl", &replicas("replicas is forbidden")).human().exits(2).says("replicas is forbidden");
    safe().program("kubectl", &replicas("the server doesn't have a resource type")).human().exits(0);
}

#[test]
fn a_volume_that_its_claim_has_left_speaks_for_no_claim() {
    let released = |mut volume: Value| {
        volume["spec"]["claimRef"]["name"] = json!("data-postgres-0");
        volume["status"] = json!({ "phase": "Released" });
        volume
    };
    let disk =
        volume(json!({ "csi": { "driver": "disk.csi.everest.io" } }), "topology.kubernetes.io/zone", &["eu-de-03"]);
    Scenario::of("cluster/network-disk-left-in-empty-zone").object(released(disk)).human().says("volume-stranded");
    drained()
        .object(released(volume(json!({ "local": {} }), "kubernetes.io/hostname", &[OLD_NODE])))
        .finds(DATA)
        .never_says("last copy");
}

#[test]
fn a_copy_on_a_node_that_is_not_listed_is_no_comfort() {
    let unlisted = Scenario::of("cluster/longhorn-one-volume-has-a-copy-elsewhere")
        .objects(|items| items.retain(|item| item["metadata"]["name"] != "192.168.0.14"));
    unlisted.human().says("Longhorn 3 1 may be lost");
}

#[test]
fn a_stateful_set_in_longhorns_namespace_is_a_workload() {
    let mut target = pod(json!([{ "name": "v", "hostPath": { "path": "/backups" } }]), Value::Null);
    target["metadata"] = json!({ "name": "minio-0", "namespace": "longhorn-system", "ownerReferences": [{ "kind": "StatefulSet", "name": "minio" }] });
    drained().object(target).finds(DATA);
}

#[test]
fn the_cluster_may_be_named_by_its_name_in_the_plan() {
    let unlabelled = |node: &mut Value| node["metadata"]["labels"]["cce.cloud.com/cce-nodepool-id"] = json!("");
    let named = |name| {
        let scenario = drained()
            .objects(edit_all("Node", unlabelled))
            .add("otc/safe-cluster-description-changed", "opentelekomcloud_cce_cluster_v3.main");
        scenario.before("id", json!(CLUSTER)).args(&["--cluster-id", name])
    };
    named("shop").finds(PASSES);
    named("staging").finds(DOUBTED);
}

#[test]
fn a_finding_claims_no_more_than_its_grounds() {
    Scenario::of("cluster/ceph-osds-on-pool").human().says("the data on it goes too");
    Scenario::of("cluster/dump-without-pods")
        .objects(edit_all("Node", |node| node["spec"] = json!({})))
        .human()
        .never_says("No workload runs");
    Scenario::of("otc/longhorn-pool-removed").format("markdown").says("up to 3 destroyed together data: likely");
    Scenario::of("written/hcs-cce-node-flavor").human().says("destroys the node before");
    let uncounted = Scenario::of("aks/node-count-lowered").before("node_count", Value::Null);
    uncounted.human().says("The plan does not say how many").never_says("imported");
    let unzoned = Scenario::of("cluster/network-disk-left-in-empty-zone").after("availability_zone", json!(""));
    unzoned.human().never_says("volume-stranded");
}

#[test]
fn evidence_is_cited_only_where_it_bears_on_the_finding() {
    let unpinned = volume(json!({ "hostPath": { "path": "/x" } }), "", &[]);
    Scenario::of("cluster/dump-of-another-cluster").object(unpinned).human().never_says("pinned to no node");
    let failed_here = |replica: &mut Value| {
        if replica["spec"]["nodeID"] != "192.168.0.14" {
            replica["spec"]["failedAt"] = json!("then")
        }
    };
    Scenario::of("cluster/longhorn-one-volume-has-a-copy-elsewhere")
        .objects(edit_all("Replica", failed_here))
        .human()
        .says("keeps its copies");
    let noted = Scenario::of("otc/safe-label-added-with-fixed-provider-locked")
        .args(&["--provider-version", "opentelekomcloud=1.37.1"]);
    noted.evidence_of("cluster/rescale-removes-two").objects(without("Pod")).finds(&["note hidden-rescale"]);
}
