//! A small cluster and a change of its pool `workers`, both made from a seed.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Scenario, set};

const TYPES: [(&str, &str); 2] = [("m6i.large", "1930m"), ("m6i.xlarge", "3920m")];
const ZONES: [&str; 2] = ["a", "b"];
const PLANNED_ZONES: [&[&str]; 5] = [&["a"], &["b"], &["a", "b"], &["a", "c"], &["a", "b", "c"]];
pub const ZONE: &str = "topology.kubernetes.io/zone";

#[derive(Clone, Copy, Debug)]
pub enum Change {
    Delete,
    /// By as many nodes of this type, which come first.
    Replace(usize),
    Shrink(usize),
    Roll,
    /// A pool that counts per zone gets these zones, and this count in each.
    Rezone {
        zones: &'static [&'static str],
        count: usize,
    },
}

pub struct Cluster {
    pub workers: Vec<Value>,
    pub others: Vec<Value>,
    pub deployments: Vec<Value>,
    pub budgets: Vec<Value>,
    pub change: Change,
    worker_type: usize,
}

pub fn node(pool: &str, name: &str, kind: usize, zone: &str) -> Value {
    let labels = json!({
        "eks.amazonaws.com/nodegroup": pool, "kubernetes.io/hostname": name, "node.kubernetes.io/instance-type": TYPES[kind].0,
        "cloud.google.com/gke-nodepool": pool, ZONE: zone, "tier": pool,
    });
    let allocatable = json!({ "cpu": TYPES[kind].1, "memory": "8Gi", "pods": "20" });
    json!({ "metadata": { "name": name, "labels": labels }, "spec": {}, "status": { "allocatable": allocatable, "capacity": allocatable } })
}

fn deployment(name: &str, random: &mut Rng) -> Value {
    let own = json!({ "matchLabels": { "app": name } });
    let cpu = ["250m", "500m", "900m", "1200m", "1800m"][random.usize(..5)];
    let containers = json!([{ "name": "main", "image": "none", "resources": { "requests": { "cpu": cpu } } }]);
    let mut spec = json!({ "terminationGracePeriodSeconds": 0, "containers": containers });
    let near = |selector: &Value, key: &str| json!([{ "labelSelector": selector, "topologyKey": key }]);
    let (path, value) = match random.usize(..10) {
        0 => ("nodeSelector.tier", json!("workers")),
        1 => (
            "affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution",
            near(&own, "kubernetes.io/hostname"),
        ),
        2 => (
            "affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution",
            near(&json!({ "matchLabels": { "app": "api" } }), ZONE),
        ),
        3 => (
            "topologySpreadConstraints",
            json!([{ "labelSelector": own, "topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule" }]),
        ),
        4 => ("containers.0.ports", json!([{ "containerPort": 80, "hostPort": 80 }])),
        5 => ("tolerations", json!([{ "key": "dedicated", "operator": "Exists" }])),
        6 => ("priorityClassName", json!("system-cluster-critical")),
        _ => ("tolerations", json!([])),
    };
    set(&mut spec, path, value);
    let template = json!({ "metadata": { "labels": { "app": name } }, "spec": spec });
    json!({ "metadata": { "name": name }, "spec": { "replicas": random.usize(1..=3), "selector": own, "template": template } })
}

fn budget(name: &str, random: &mut Rng) -> Option<Value> {
    let limits = [("maxUnavailable", json!(1)), ("minAvailable", json!(1)), ("minAvailable", json!("50%"))];
    let (limit, amount) = limits.get(random.usize(..7))?;
    Some(
        json!({ "metadata": { "name": name }, "spec": { *limit: amount, "selector": { "matchLabels": { "app": name } } } }),
    )
}

impl Cluster {
    pub fn of(seed: u64) -> Cluster {
        let mut random = Rng::with_seed(seed);
        let (worker_type, count) = (random.usize(..2), random.usize(2..=4));
        let workers = (0..count)
            .map(|number| node("workers", &format!("worker-{number}"), worker_type, ZONES[number % 2]))
            .collect();
        // One of each type, so that the size of a new node is known.
        let mut others: Vec<Value> =
            (0..2).map(|kind| node("others", &format!("other-{kind}"), kind, ZONES[kind])).collect();
        for other in others.iter_mut().filter(|_| random.bool()) {
            other["spec"]["taints"] = json!([{ "key": "dedicated", "effect": "NoSchedule" }]);
        }
        let names = &["api", "web", "mail", "cart"][..random.usize(2..=4)];
        let rezone = Change::Rezone { zones: PLANNED_ZONES[random.usize(..5)], count: random.usize(1..=2) };
        Cluster {
            workers,
            others,
            deployments: names.iter().map(|name| deployment(name, &mut random)).collect(),
            budgets: names.iter().filter_map(|name| budget(name, &mut random)).collect(),
            change: [
                Change::Delete,
                Change::Replace(random.usize(..2)),
                Change::Shrink(random.usize(1..count)),
                Change::Roll,
                rezone,
                rezone,
            ][random.usize(..6)],
            worker_type,
        }
    }

    pub fn describe(&self) -> String {
        let nodes = self.workers.iter().chain(&self.others).map(|node| {
            format!("{} {} {}\n", node["metadata"]["name"], node["status"]["allocatable"]["cpu"], node["spec"])
        });
        let deployments = self
            .deployments
            .iter()
            .map(|one| format!("{} {}\n", one["metadata"]["name"], one["spec"]["template"]["spec"]));
        nodes.chain(deployments).chain(self.budgets.iter().map(|budget| format!("{budget}\n"))).collect()
    }

    pub fn new_worker(&self, number: usize) -> Value {
        let kind = if let Change::Replace(kind) = self.change { kind } else { self.worker_type };
        node("workers", &format!("new-{number}"), kind, ZONES[number % 2])
    }

    pub fn worker_in(&self, zone: &str, number: usize) -> Value {
        node("workers", &format!("new-{zone}-{number}"), self.worker_type, zone)
    }

    /// What refresh finds: the mean of the zones, rounded down.
    pub fn count_per_zone(&self) -> usize {
        self.workers.len() / ZONES.len()
    }

    pub fn plan(&self) -> Scenario {
        let sized = |count: usize| json!([{ "desired_size": count, "min_size": count, "max_size": count }]);
        let unchanged = Scenario::of("eks/forced-version-roll")
            .both("force_update_version", Value::Null)
            .both("version", json!("1"))
            .both("labels", json!({ "tier": "workers" }))
            .both("instance_types", json!([TYPES[self.worker_type].0]))
            .both("scaling_config", sized(self.workers.len()));
        match self.change {
            Change::Delete => unchanged.deleted(),
            Change::Replace(kind) => unchanged
                .field("change.actions", json!(["create", "delete"]))
                .after("instance_types", json!([TYPES[kind].0])),
            Change::Shrink(kept) => unchanged.after("scaling_config", sized(kept)),
            Change::Roll => unchanged.after("version", json!("2")),
            Change::Rezone { zones, count } => Scenario::of("gke/version-roll")
                .both("version", json!("1"))
                .both("autoscaling", json!([]))
                .both("node_config.0.machine_type", json!(TYPES[self.worker_type].0))
                .both("node_config.0.labels", json!({ "tier": "workers" }))
                .before("node_locations", json!(ZONES))
                .before("node_count", json!(self.count_per_zone()))
                .after("node_locations", json!(zones))
                .after("node_count", json!(count)),
        }
    }
}
