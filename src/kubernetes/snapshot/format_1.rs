//! Snapshot format 1. Users have these stored, so no field may change.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Deserialize;

use super::records::{Convert, records};
use crate::kubernetes::facts::{self, Facts};

/// An empty list means "none" if its kind is in `asked`, and else "not recorded".
#[derive(Deserialize)]
pub struct Snapshot {
    taken_at: Option<Timestamp>,
    has_undated_part: bool,
    asked: BTreeSet<Kind>,
    has_conflict: bool,
    nodes: Vec<Node>,
    pods: Vec<Pod>,
    volumes: Vec<Volume>,
    claims: Vec<Claim>,
    budgets: Vec<DisruptionBudget>,
    replicas: Vec<Replica>,
}

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Nodes,
    Pods,
    Volumes,
    Budgets,
    Replicas,
}

records! {
    earlier
    Node { name: String, labels: BTreeMap<String, String>, cordoned: bool }
    Pod { namespace: String, node: Option<String>; workload: Option<Box<Workload>> }
    Workload {
        kind: String, name: String, labels: BTreeMap<String, String>, claims: Vec<String>, has_inline_volume: bool,
        data_paths: Vec<String>
    }
    Claim { name: String, volume: String }
    DisruptionBudget { namespace: String, name: String, disruptions_allowed: Option<i64>; selector: Vec<Requirement> }
    Requirement { key: String, operator: String, values: Vec<String> }
}

#[derive(Deserialize)]
struct Volume {
    name: String,
    claim: Option<String>,
    is_released: bool,
    size: Option<String>,
    driver: String,
    longhorn_name: Option<String>,
    zones: Vec<String>,
    affinity: Vec<Vec<Requirement>>,
}

impl Convert<facts::Volume> for Volume {
    fn convert(self) -> facts::Volume {
        let Volume { name, claim, is_released, size, driver, longhorn_name: handle, zones, affinity } = self;
        let affinity = affinity.convert();
        facts::Volume { name, claim, is_released, size, driver, handle, zones, affinity, ..Default::default() }
    }
}

const REPLICAS: &str = "replicas.longhorn.io";

#[derive(Deserialize)]
struct Replica {
    name: String,
    namespace: String,
    volume: String,
    node: String,
    healthy: bool,
}

impl Convert<facts::Object> for Replica {
    fn convert(self) -> facts::Object {
        let fields = [
            ("spec.volumeName", self.volume),
            ("spec.nodeID", self.node),
            ("spec.active", self.healthy.to_string()),
            ("spec.healthyAt", "not recorded".to_owned()),
        ];
        let fields = fields.into_iter().map(|(path, value)| (path.to_owned(), value)).collect();
        facts::Object {
            resource: REPLICAS.to_owned(),
            namespace: self.namespace,
            name: self.name,
            fields,
            ..Default::default()
        }
    }
}

const KINDS: [(Kind, facts::Kind); 4] = [
    (Kind::Nodes, facts::Kind::Nodes),
    (Kind::Pods, facts::Kind::Pods),
    (Kind::Volumes, facts::Kind::Volumes),
    (Kind::Budgets, facts::Kind::Budgets),
];

impl From<Snapshot> for Facts {
    fn from(stored: Snapshot) -> Facts {
        let has_replicas = stored.asked.contains(&Kind::Replicas) || !stored.replicas.is_empty();
        Facts {
            listed: has_replicas.then(|| REPLICAS.to_owned()).into_iter().collect(),
            forbidden: BTreeSet::new(),
            lacks_claim_owners: true,
            taken_at: stored.taken_at,
            has_undated_part: stored.has_undated_part,
            asked: KINDS.into_iter().filter(|(kind, _)| stored.asked.contains(kind)).map(|(_, kind)| kind).collect(),
            has_conflict: stored.has_conflict,
            nodes: stored.nodes.convert(),
            pods: stored.pods.convert(),
            volumes: stored.volumes.convert(),
            claims: stored.claims.convert(),
            budgets: stored.budgets.convert(),
            objects: stored.replicas.convert(),
        }
    }
}
