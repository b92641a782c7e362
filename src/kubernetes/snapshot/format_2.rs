//! Snapshot format 2, which this version writes. A field may be added only if it is optional.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::records::{Convert, records};
use crate::kubernetes::facts::{Facts, Kind, Labels};
use crate::kubernetes::scheduling_spec::Amounts;

/// The facts that the records are named after.
mod facts {
    pub use crate::kubernetes::facts::*;
    pub use crate::kubernetes::scheduling_spec::*;
}

#[derive(Deserialize, Serialize)]
pub struct Snapshot {
    poolguard_snapshot: u32,
    taken_at: Option<Timestamp>,
    has_undated_part: bool,
    has_conflict: bool,
    nodes: Listing<Node>,
    pods: Listing<Pod>,
    volumes: Listing<Volume>,
    claims: Listing<Claim>,
    budgets: Listing<DisruptionBudget>,
    objects: Vec<Object>,
    listed: BTreeSet<String>,
    forbidden: BTreeSet<String>,
    lacks_claim_owners: bool,
}

/// No items mean "none" if the kind was `listed_in_full`, and else "not recorded".
#[derive(Deserialize, Serialize)]
struct Listing<T> {
    listed_in_full: bool,
    items: Vec<T>,
}

records! {
    current
    Node {
        name: String, labels: Labels, cordoned: bool, annotations: Labels, addresses: Vec<String>, allocatable: Amounts;
        taints: Vec<Taint>, host: Option<Host> }
    Host { provider_id: Option<String>, is_ready: Option<bool>, kubelet_version: Option<String>, os_image: Option<String> }
    Taint { key: String, value: String, effect: String }
    Pod {
        namespace: String, name: String, node: Option<String>, is_ready: bool, is_deleting: bool, has_started: bool;
        #[serde(rename = "demands")] scheduling: Option<Box<SchedulingSpec>>, workload: Option<Box<Workload>>
    }
    SchedulingSpec {
        labels: Labels, owner: (String, String), requests: Amounts, priority: i64, may_preempt: bool,
        has_other_scheduler: bool, has_resource_claim: bool, selects_namespaces: bool;
        node_terms: Vec<Vec<Requirement>>, tolerations: Vec<Toleration>, attracted_by: Vec<PodAffinityTerm>,
        repelled_by: Vec<PodAffinityTerm>, spreads: Vec<Spread>, host_ports: Vec<HostPort>
    }
    Toleration { key: String, value: Option<String>, effect: String, is_timed: bool }
    PodAffinityTerm { namespaces: Option<Vec<String>>, topology_key: String; selector: Vec<Requirement> }
    Spread { max_skew: u32, min_domains: u32, honours_affinity: bool, honours_taints: bool; among: PodAffinityTerm }
    HostPort { port: u16, protocol: String, address: Option<String> }
    Workload {
        kind: String, name: String, labels: Labels, claims: Vec<String>, ephemeral_claims: Vec<String>, has_inline_volume: bool,
        data_paths: Vec<String>, empty_data_dirs: Vec<String>, suspect_dirs: Vec<String>
    }
    Volume {
        name: String, claim: Option<String>, is_released: bool, size: Option<String>, driver: String, handle: Option<String>,
        attributes: Labels, reclaim_policy: Option<String>, zones: Vec<String>; affinity: Vec<Vec<Requirement>>
    }
    Claim {
        name: String, volume: String, uid: Option<String>, owners: Vec<(String, String)>, release: Option<String>,
        is_kept_by_helm: bool, instance: Option<String>
    }
    DisruptionBudget {
        namespace: String, name: String, disruptions_allowed: Option<i64>, min_available: Option<String>,
        max_unavailable: Option<String>, evicts_unready: bool, expected_pods: Option<u32>, has_failed: bool;
        selector: Vec<Requirement>
    }
    Object {
        resource: String, namespace: String, name: String, labels: Labels, fields: Labels, release: Option<String>,
        is_deleting: bool
    }
    Requirement { key: String, operator: String, values: Vec<String> }
}

impl From<Snapshot> for Facts {
    fn from(stored: Snapshot) -> Facts {
        let kinds = [
            (Kind::Nodes, stored.nodes.listed_in_full),
            (Kind::Pods, stored.pods.listed_in_full),
            (Kind::Volumes, stored.volumes.listed_in_full),
            (Kind::Budgets, stored.budgets.listed_in_full),
            (Kind::Claims, stored.claims.listed_in_full),
        ];
        Facts {
            taken_at: stored.taken_at,
            has_undated_part: stored.has_undated_part,
            asked: kinds.into_iter().filter(|(_, is_listed)| *is_listed).map(|(kind, _)| kind).collect(),
            has_conflict: stored.has_conflict,
            nodes: stored.nodes.items.convert(),
            pods: stored.pods.items.convert(),
            volumes: stored.volumes.items.convert(),
            claims: stored.claims.items.convert(),
            budgets: stored.budgets.items.convert(),
            objects: stored.objects.convert(),
            listed: stored.listed,
            forbidden: stored.forbidden,
            lacks_claim_owners: stored.lacks_claim_owners,
        }
    }
}

impl From<Facts> for Snapshot {
    fn from(facts: Facts) -> Snapshot {
        let was_asked = |kind| facts.asked.contains(&kind);
        Snapshot {
            poolguard_snapshot: 2,
            taken_at: facts.taken_at,
            has_undated_part: facts.has_undated_part,
            has_conflict: facts.has_conflict,
            nodes: Listing { listed_in_full: was_asked(Kind::Nodes), items: facts.nodes.convert() },
            pods: Listing { listed_in_full: was_asked(Kind::Pods), items: facts.pods.convert() },
            volumes: Listing { listed_in_full: was_asked(Kind::Volumes), items: facts.volumes.convert() },
            claims: Listing { listed_in_full: was_asked(Kind::Claims), items: facts.claims.convert() },
            budgets: Listing { listed_in_full: was_asked(Kind::Budgets), items: facts.budgets.convert() },
            objects: facts.objects.convert(),
            listed: facts.listed,
            forbidden: facts.forbidden,
            lacks_claim_owners: facts.lacks_claim_owners,
        }
    }
}
