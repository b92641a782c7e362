//! `storage-destroy`: the resources that are no pools.

mod reach;

use serde_json::{Value, json};

use crate::storage::{case, edit, without};
use crate::support::*;
use crate::types::resource;

const ERROR: &[&str] = &["error storage-destroy"];
const CLEARED: &[&str] = &["note storage-destroy"];

pub fn namespace(name: &str) -> Scenario {
    resource("kubernetes_namespace_v1", json!({ "metadata": [{ "name": name }] })).deleted()
}

fn manifest(object: Value) -> Scenario {
    resource("kubernetes_manifest", json!({ "manifest": object })).deleted()
}

fn release(chart: &str) -> Scenario {
    resource("helm_release", json!({ "chart": chart, "namespace": "shop" })).deleted()
}

fn retained(scenario: Scenario) -> Scenario {
    edit(scenario, "PersistentVolume", "", "spec.persistentVolumeReclaimPolicy", json!("Retain"))
}

#[test]
fn without_evidence_the_plan_decides() {
    namespace("previews").finds(&["warning storage-destroy"]);
    namespace("postgres").finds(ERROR);
    resource("kubernetes_namespace_v1", json!({ "metadata": [{ "name": "previews" }] }))
        .field("change.actions", json!(["delete", "create"]))
        .finds(ERROR);
    release("oci://example.test/charts/longhorn").finds(ERROR);
    release("longhorn-dashboards").finds(&[]);
    manifest(json!({ "apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": { "name": "a" } })).finds(ERROR);
    let search = |policy: &str| {
        let kind = json!({ "apiVersion": "elasticsearch.k8s.elastic.co/v1", "kind": "Elasticsearch", "spec": { "volumeClaimDeletePolicy": policy } });
        manifest(kind)
    };
    search("DeleteOnScaledownAndClusterDeletion").finds(ERROR);
    search("DeleteOnScaledownOnly").finds(&[]);
    let yaml = "{apiVersion: v1, kind: Namespace, metadata: {name: postgres}}";
    let applied = |only: bool| resource("kubectl_manifest", json!({ "yaml_body": yaml, "apply_only": only })).deleted();
    applied(false).finds(ERROR);
    applied(true).finds(&[]);
}

#[test]
fn a_claim_is_found_in_yaml_that_only_the_provider_could_read() {
    let claim = |body: &str, copy: Value| {
        let values = json!({ "yaml_body": body, "yaml_body_parsed": copy, "api_version": "v1", "kind": "PersistentVolumeClaim" });
        resource("kubectl_manifest", values).deleted()
    };
    let clean = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}";
    claim(&clean.replace("name: data", "name: old, name: data"), json!(clean)).finds(ERROR).says("claim \"data\"");
    claim(&clean.replace("name: data", "name: data, labels: {a: b, a: b}"), Value::Null).finds(ERROR);
    claim("kind: [", json!(clean)).finds(ERROR).says("claim \"data\"");
    claim("kind: [", Value::Null).human().exits(2).says("YAML that does not parse");
}

#[test]
fn only_whole_evidence_of_the_same_cluster_clears_a_deletion() {
    let claim = || retained(case("claim-storage-class-changed"));
    claim().finds(CLEARED).says("Retain");
    claim().entry(1).before("spec.0.volume_name", json!("another")).finds(ERROR).says("another cluster");
    without(claim(), "PersistentVolume").finds(ERROR);
    let beside_foreign_pool = namespace("postgres")
        .evidence_of("storage/namespace-renamed")
        .add("eks/forced-version-roll", "aws_eks_node_group.workers")
        .field("change.actions", json!(["no-op"]));
    beside_foreign_pool.finds(ERROR).says("no node of any pool");
    retained(case("postgres-cluster-manifest-renamed")).finds(CLEARED);
    without(retained(case("postgres-cluster-manifest-renamed")), "PersistentVolumeClaim").finds(ERROR);
}

#[test]
fn evidence_that_shows_nothing_clears_a_deletion_only_if_it_is_whole_and_named() {
    let unnamed = || namespace("postgres").evidence_of("storage/namespace-renamed");
    let named = || unnamed().args(&["--cluster-id=shop"]);
    named().finds(CLEARED);
    unnamed().finds(ERROR).says("--cluster-id NAME");
    without(named(), "Node").finds(ERROR).says("holds no nodes");
    let in_one_namespace = |items: &mut Vec<Value>| items.retain(|item| item["metadata"]["namespace"] != "shop");
    named().objects(in_one_namespace).finds(ERROR).says("one namespace");
    let of_two_plans = named();
    let plan = of_two_plans.plan.to_string();
    of_two_plans.file("other.json", plan).args(&["other.json"]).finds(&[ERROR, ERROR].concat());
}

#[test]
fn a_release_takes_the_claims_that_it_made() {
    let annotated = |more: Value| {
        let mut annotations =
            json!({ "meta.helm.sh/release-name": "workers", "meta.helm.sh/release-namespace": "shop" });
        annotations.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        edit(
            release("shop").evidence_of("storage/claim-storage-class-changed"),
            "PersistentVolumeClaim",
            "uploads",
            "metadata.annotations",
            annotations,
        )
    };
    assert_eq!(annotated(json!({})).first()["data_lost"], json!(["shop/uploads"]));
    annotated(json!({ "helm.sh/resource-policy": "keep" })).finds(&["warning storage-destroy"]);
    annotated(json!({ "meta.helm.sh/release-name": "other" })).finds(&[]);
}

#[test]
fn a_release_may_take_the_claims_of_an_owner_that_the_evidence_lacks() {
    let named = |name: &str| {
        without(
            release("cluster").both("name", json!(name)).evidence_of("storage/postgres-cluster-manifest-renamed"),
            "Cluster",
        )
    };
    named("orders").finds(ERROR).says("2 volumes may be lost");
    named("order").finds(&[]);
    edit(
        named("db"),
        "PersistentVolumeClaim",
        "orders-1",
        "metadata.labels",
        json!({ "app.kubernetes.io/instance": "db" }),
    )
    .finds(ERROR);
}

#[test]
fn retain_is_no_protection_if_the_same_plan_takes_it_away() {
    let with_policy = |policy: &str| {
        let claim = retained(case("claim-storage-class-changed"));
        let name = &claim.plan["resource_changes"][1]["change"]["before"]["spec"][0]["volume_name"];
        let volume = |policy: &str| json!({ "metadata": [{ "name": name }], "spec": [{ "persistent_volume_reclaim_policy": policy }] });
        let change = json!({ "actions": ["update"], "before": volume("Retain"), "after": volume(policy) });
        let added = claim.add("written/civo-pool-label", "kubernetes_persistent_volume_v1.disk");
        added.field("type", json!("kubernetes_persistent_volume_v1")).field("change", change)
    };
    with_policy("Retain").finds(CLEARED);
    with_policy("Delete").finds(ERROR).says("also changes the reclaim policy");
}

#[test]
fn an_uninstall_is_a_certain_loss_only_once_it_is_confirmed() {
    let renamed = || case("longhorn-release-renamed");
    for unsure in
        [edit(renamed(), "Setting", "", "value", json!("false")), renamed().before("disable_webhooks", json!(true))]
    {
        unsure.finds(ERROR).says("2 volumes may be lost");
        assert_eq!(unsure.first()["data_lost"], json!([]));
    }
    namespace("longhorn-system").evidence_of("storage/longhorn-release-renamed").finds(ERROR).says("may be lost");
    release("longhorn").evidence_of("storage/namespace-renamed").args(&["--cluster-id=shop"]).finds(CLEARED);
}

#[test]
fn a_definition_and_a_disk_take_their_volumes() {
    let definition = manifest(json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": { "name": "clusters.postgresql.cnpg.io" },
        "spec": { "group": "postgresql.cnpg.io", "names": { "kind": "Cluster" } },
    }));
    assert_eq!(
        definition.evidence_of("storage/postgres-cluster-manifest-renamed").first()["data_lost"],
        json!(["shop/orders-1", "shop/orders-2"])
    );
    let disk = |id: &str| {
        let deleted = resource("aws_ebs_volume", json!({}))
            .both("id", json!(id))
            .deleted()
            .evidence_of("storage/namespace-renamed");
        edit(retained(deleted), "PersistentVolume", "", "spec.csi.volumeHandle", json!("VOL-1"))
    };
    disk("vol-1").finds(ERROR);
    disk("vol-2").finds(&[]);
}

#[test]
fn an_object_that_is_made_again_is_moved_or_imported() {
    let retyped = || case("namespace-type-renamed-to-v1");
    retyped().human().says("terraform import kubernetes_namespace_v1.postgres postgres");
    let readdressed = retyped()
        .entry(1)
        .field("type", json!("kubernetes_namespace"))
        .field("address", json!("kubernetes_namespace.db"));
    readdressed.finds(ERROR).says("moved { from = kubernetes_namespace.postgres to = kubernetes_namespace.db }");
}

#[test]
fn a_fingerprint_covers_the_volumes_that_go_and_not_a_refresh() {
    let fingerprint = |scenario: Scenario| scenario.first()["fingerprint"].clone();
    let renamed = || case("namespace-renamed");
    assert_eq!(fingerprint(renamed()), fingerprint(renamed().before("metadata.0.resource_version", json!("999"))));
    let more_lost = edit(renamed(), "PersistentVolume", "", "spec.persistentVolumeReclaimPolicy", json!("Delete"));
    assert_ne!(fingerprint(renamed()), fingerprint(more_lost));
}
