//! Builds a plan and a cluster from nothing, for a test that must show every node and pod.
//!
//! The pools are AKS's, which has zones, drains and rolls. The nodes `w1`, `w2`, ... are those of
//! the pool `workers`. A node has 4 CPU and is in zone 1, unless a test says otherwise.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::support::*;

pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const HOST: &str = "kubernetes.io/hostname";
const POOL_TYPE: &str = "azurerm_kubernetes_cluster_node_pool";
const CLUSTER: &str = "/subscriptions/0/resourceGroups/shop/providers/Microsoft.ContainerService/managedClusters/shop";

pub trait Edit {
    fn with(self, path: &str, value: Value) -> Value;
    fn labelled(self, key: &str, value: &str) -> Value;
    fn tainted(self, key: &str, effect: &str) -> Value;
}

impl Edit for Value {
    fn with(mut self, path: &str, value: Value) -> Value {
        set(&mut self, path, value);
        self
    }

    fn labelled(mut self, key: &str, value: &str) -> Value {
        self["metadata"]["labels"][key] = json!(value);
        self
    }

    fn tainted(self, key: &str, effect: &str) -> Value {
        self.with("spec.taints", json!([{ "key": key, "value": "yes", "effect": effect }]))
    }
}

/// Its name tells its pool: `w` for workers, `s` for spare, and `b` for batch.
pub fn node(name: &str) -> Value {
    let pool = ["workers", "spare", "batch"].into_iter().find(|pool| pool[..1] == name[..1]).unwrap();
    let labels = json!({
        "kubernetes.azure.com/agentpool": pool, HOST: name, ZONE: "westeurope-1",
        "kubernetes.io/os": "linux", "node.kubernetes.io/instance-type": "Standard_D4s_v5",
    });
    let allocatable = json!({ "cpu": "4", "memory": "16Gi", "pods": "110" });
    json!({ "kind": "Node", "metadata": { "name": name, "labels": labels }, "status": { "allocatable": allocatable } })
}

/// A ready pod of the StatefulSet `app`, with that as its label.
pub fn pod(app: &str, node: &str, cpu: u32) -> Value {
    static MADE: AtomicUsize = AtomicUsize::new(0);
    let metadata = json!({
        "name": format!("{app}-{}", MADE.fetch_add(1, Ordering::Relaxed)), "namespace": "shop", "labels": { "app": app },
        "ownerReferences": [{ "apiVersion": "apps/v1", "kind": "StatefulSet", "name": app }],
    });
    json!({
        "kind": "Pod", "metadata": metadata,
        "spec": { "nodeName": node, "containers": [{ "resources": { "requests": { "cpu": cpu.to_string() } } }] },
        "status": { "phase": "Running", "conditions": [{ "type": "Ready", "status": "True" }] },
    })
}

pub fn owned_by(kind: &str, pod: Value) -> Value {
    pod.with("metadata.ownerReferences.0.kind", json!(kind))
}

pub fn bare(pod: Value) -> Value {
    pod.with("metadata.ownerReferences", json!([]))
}

pub fn claiming(claim: &str, pod: Value) -> Value {
    pod.with("spec.volumes", json!([{ "name": "data", "persistentVolumeClaim": { "claimName": claim } }]))
}

/// It covers the pods of `app`.
pub fn budget(app: &str, limit: &str, amount: Value) -> Value {
    json!({
        "apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": { "name": app, "namespace": "shop" },
        "spec": { limit: amount, "selector": { "matchLabels": { "app": app } } },
    })
}

/// Bound to the claim of the same name.
pub fn volume(claim: &str, driver: &str) -> Value {
    let spec = json!({ "csi": { "driver": driver }, "claimRef": { "namespace": "shop", "name": claim } });
    json!({ "kind": "PersistentVolume", "metadata": { "name": claim }, "spec": spec })
}

pub fn disk_in(zone: &str, claim: &str) -> Value {
    volume(claim, "disk.csi.azure.com").labelled(ZONE, zone)
}

pub fn pinned(volume: Value, key: &str, value: &str) -> Value {
    let term = json!({ "matchExpressions": [{ "key": key, "operator": "In", "values": [value] }] });
    volume.with("spec.nodeAffinity.required.nodeSelectorTerms", json!([term]))
}

pub fn local_on(node: &str, claim: &str) -> Value {
    pinned(volume(claim, "topolvm.io"), HOST, node)
}

/// A plan that updates `workers`, and as yet changes nothing of it.
pub fn workers(objects: impl IntoIterator<Item = Value>) -> Scenario {
    let objects: Vec<Value> = objects.into_iter().collect();
    let is_worker = |object: &&Value| object["metadata"]["labels"]["kubernetes.azure.com/agentpool"] == "workers";
    let count = objects.iter().filter(is_worker).count();
    let mut empty = Scenario::of("written/no-profile-label").args(&["--cluster-id", CLUSTER]);
    empty.plan["resource_changes"] = json!([]);
    empty.objects(|items| items.extend(objects)).pool("workers", count)
}

pub trait Change {
    /// Adds an update of another pool, and edits that from here on.
    fn pool(self, name: &str, count: usize) -> Scenario;
    fn created(self) -> Scenario;
    /// The old nodes go before the new ones arrive.
    fn replaced(self) -> Scenario;
    /// Each node is drained in turn, after a new one has arrived.
    fn rolled(self) -> Scenario;
    fn scaled_to(self, count: usize) -> Scenario;
}

impl Change for Scenario {
    fn pool(self, name: &str, count: usize) -> Scenario {
        let values = json!({
            "id": format!("{CLUSTER}/agentPools/{name}"), "name": name, "kubernetes_cluster_id": CLUSTER,
            "node_count": count, "vm_size": "Standard_D4s_v5", "orchestrator_version": "1.30", "priority": "Regular",
        });
        self.add("aks/no-execute-taint", &format!("{POOL_TYPE}.{name}"))
            .field("change", json!({ "actions": ["update"], "before": values, "after": values }))
    }

    fn created(self) -> Scenario {
        self.field("change.actions", json!(["create"])).field("change.before", Value::Null)
    }

    fn replaced(self) -> Scenario {
        self.field("change.actions", json!(["delete", "create"]))
    }

    fn rolled(self) -> Scenario {
        self.after("orchestrator_version", json!("1.31"))
    }

    fn scaled_to(self, count: usize) -> Scenario {
        self.after("node_count", json!(count))
    }
}
