//! Snapshot format 1. Users have these stored, so no field may change.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::cluster::facts::{self, Facts};

/// An empty list means "none" if its kind is in `asked`, and else "not recorded".
#[derive(Deserialize, Serialize)]
pub struct Snapshot {
    poolguard_snapshot: u32,
    taken_at: Option<Timestamp>,
    has_undated_part: bool,
    asked: BTreeSet<Kind>,
    has_conflict: bool,
    nodes: Vec<Node>,
    pods: Vec<Pod>,
    volumes: Vec<Volume>,
    claims: Vec<Claim>,
    budgets: Vec<Budget>,
    replicas: Vec<Replica>,
}

#[derive(Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Nodes,
    Pods,
    Volumes,
    Budgets,
    Replicas,
}

/// Turns a stored record into its fact, or back.
trait Convert<T> {
    fn convert(self) -> T;
}

impl<A: Convert<B>, B> Convert<Vec<B>> for Vec<A> {
    fn convert(self) -> Vec<B> {
        self.into_iter().map(A::convert).collect()
    }
}

impl<A: Convert<B>, B> Convert<Option<B>> for Option<A> {
    fn convert(self) -> Option<B> {
        self.map(A::convert)
    }
}

/// Declares each record with its plain fields, then those that hold other records.
macro_rules! records {
    ($($name:ident { $($plain:ident: $plain_type:ty),* $(; $nested:ident: $nested_type:ty)? })*) => {$(
        #[derive(Deserialize, Serialize)]
        struct $name { $($plain: $plain_type,)* $($nested: $nested_type)? }

        impl Convert<facts::$name> for $name {
            fn convert(self) -> facts::$name {
                facts::$name { $($plain: self.$plain,)* $($nested: self.$nested.convert())? }
            }
        }

        impl Convert<$name> for facts::$name {
            fn convert(self) -> $name {
                $name { $($plain: self.$plain,)* $($nested: self.$nested.convert())? }
            }
        }
    )*};
}

records! {
    Node { name: String, labels: BTreeMap<String, String>, cordoned: bool }
    Pod { namespace: String, node: Option<String>; workload: Option<Workload> }
    Workload {
        kind: String, name: String, labels: BTreeMap<String, String>, claims: Vec<String>, has_inline_volume: bool,
        data_paths: Vec<String>
    }
    Volume {
        name: String, claim: Option<String>, is_released: bool, size: Option<String>, driver: String,
        longhorn_name: Option<String>, zones: Vec<String>; affinity: Vec<Vec<Requirement>>
    }
    Claim { name: String, volume: String }
    Budget { namespace: String, name: String, disruptions_allowed: Option<i64>; selector: Vec<Requirement> }
    Replica { name: String, namespace: String, volume: String, node: String, healthy: bool }
    Requirement { key: String, operator: String, values: Vec<String> }
}

const KINDS: [(Kind, facts::Kind); 5] = [
    (Kind::Nodes, facts::Kind::Nodes),
    (Kind::Pods, facts::Kind::Pods),
    (Kind::Volumes, facts::Kind::Volumes),
    (Kind::Budgets, facts::Kind::Budgets),
    (Kind::Replicas, facts::Kind::Replicas),
];

impl From<Snapshot> for Facts {
    fn from(stored: Snapshot) -> Facts {
        Facts {
            taken_at: stored.taken_at,
            has_undated_part: stored.has_undated_part,
            asked: KINDS.into_iter().filter(|(kind, _)| stored.asked.contains(kind)).map(|(_, kind)| kind).collect(),
            has_conflict: stored.has_conflict,
            nodes: stored.nodes.convert(),
            pods: stored.pods.convert(),
            volumes: stored.volumes.convert(),
            claims: stored.claims.convert(),
            budgets: stored.budgets.convert(),
            replicas: stored.replicas.convert(),
        }
    }
}

impl From<Facts> for Snapshot {
    fn from(facts: Facts) -> Snapshot {
        Snapshot {
            poolguard_snapshot: 1,
            taken_at: facts.taken_at,
            has_undated_part: facts.has_undated_part,
            asked: KINDS.into_iter().filter(|(_, kind)| facts.asked.contains(kind)).map(|(kind, _)| kind).collect(),
            has_conflict: facts.has_conflict,
            nodes: facts.nodes.convert(),
            pods: facts.pods.convert(),
            volumes: facts.volumes.convert(),
            claims: facts.claims.convert(),
            budgets: facts.budgets.convert(),
            replicas: facts.replicas.convert(),
        }
    }
}
