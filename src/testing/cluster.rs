//! Kubernetes objects. A node has 4 CPU, and everything else is in the namespace `shop`.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::kubernetes::facts::Kind;
use crate::kubernetes::{self, Facts};

pub const HOST: &str = "kubernetes.io/hostname";
pub const ZONE: &str = "topology.kubernetes.io/zone";

/// It is named after its pool and `number`, and labelled as a node of that pool on CCE, EKS and GKE.
pub fn node(pool: &str, number: &str, zone: &str) -> Value {
    let name = format!("{pool}{number}");
    let labels = json!({
        "cce.cloud.com/cce-nodepool-id": pool, "eks.amazonaws.com/nodegroup": pool, "cloud.google.com/gke-nodepool": pool,
        "node.kubernetes.io/instance-type": "large", HOST: name, ZONE: zone,
    });
    let allocatable = json!({ "cpu": "4", "memory": "16Gi", "pods": "110" });
    json!({ "kind": "Node", "metadata": { "name": name, "labels": labels }, "status": { "allocatable": allocatable } })
}

/// A ready pod of the ReplicaSet `app`, with that as its label.
pub fn pod(app: &str, node: &str, cpu: u32) -> Value {
    static MADE: AtomicUsize = AtomicUsize::new(0);
    let name = format!("{app}-{}", MADE.fetch_add(1, Ordering::Relaxed));
    let owners = json!([{ "kind": "ReplicaSet", "name": app }]);
    json!({
        "kind": "Pod", "metadata": { "name": name, "namespace": "shop", "labels": { "app": app }, "ownerReferences": owners },
        "spec": { "nodeName": node, "containers": [{ "resources": { "requests": { "cpu": cpu } } }] },
        "status": { "phase": "Running", "conditions": [{ "type": "Ready", "status": "True" }] },
    })
}

pub fn claiming(claim: &str, mut pod: Value) -> Value {
    pod["spec"]["volumes"] = json!([{ "name": "data", "persistentVolumeClaim": { "claimName": claim } }]);
    pod
}

pub fn budget(app: &str, min_available: u32) -> Value {
    let spec = json!({ "minAvailable": min_available, "selector": { "matchLabels": { "app": app } } });
    json!({ "kind": "PodDisruptionBudget", "metadata": { "name": app, "namespace": "shop" }, "spec": spec })
}

fn volume(claim: &str, driver: &str, key: &str, value: &str) -> Value {
    let term = json!({ "matchExpressions": [{ "key": key, "operator": "In", "values": [value] }] });
    let spec = json!({
        "csi": { "driver": driver }, "claimRef": { "namespace": "shop", "name": claim },
        "nodeAffinity": { "required": { "nodeSelectorTerms": [term] } }, "persistentVolumeReclaimPolicy": "Delete",
    });
    json!({ "kind": "PersistentVolume", "metadata": { "name": claim }, "spec": spec })
}

pub fn local_volume(claim: &str, node: &str) -> Value {
    volume(claim, "topolvm.io", HOST, node)
}

pub fn zonal_disk(claim: &str, zone: &str) -> Value {
    volume(claim, "pd.csi.storage.gke.io", ZONE, zone)
}

/// As a live query would give them, so that a kind with no object is known to have none.
pub fn facts(objects: &[Value]) -> Facts {
    let facts = kubernetes::read(json!({ "items": objects }).to_string().as_bytes()).unwrap();
    Facts { asked: [Kind::Nodes, Kind::Pods, Kind::Volumes, Kind::Claims, Kind::Budgets].into(), ..facts }
}
