//! The cluster facts that a check uses.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Deserialize;

pub type Labels = BTreeMap<String, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Nodes,
    Pods,
    Volumes,
    Budgets,
    Replicas,
}

#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// None for a raw dump.
    pub taken_at: Option<Timestamp>,
    /// Whether any part comes from a raw dump, whose age nobody knows.
    pub has_undated_part: bool,
    /// The kinds that were listed in full, across all namespaces.
    pub asked: BTreeSet<Kind>,
    /// Whether the files that were joined contradict one another.
    pub has_conflict: bool,
    pub nodes: Vec<Node>,
    pub pods: Vec<Pod>,
    pub volumes: Vec<Volume>,
    pub claims: Vec<Claim>,
    pub budgets: Vec<Budget>,
    pub replicas: Vec<Replica>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Node {
    pub name: String,
    pub labels: Labels,
    pub cordoned: bool,
    /// Only those that may name its pool.
    pub annotations: Labels,
    /// Its internal IP addresses.
    pub addresses: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pod {
    pub namespace: String,
    pub node: Option<String>,
    /// None for a DaemonSet's, static or finished pod, and for Longhorn's own.
    pub workload: Option<Workload>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Workload {
    pub kind: String,
    pub name: String,
    pub labels: Labels,
    pub claims: Vec<String>,
    /// Whether it names a network volume directly, with no claim.
    pub has_inline_volume: bool,
    /// The writable host paths that are neither sockets nor system paths.
    pub data_paths: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Volume {
    pub name: String,
    /// `namespace/name`
    pub claim: Option<String>,
    /// Whether that claim was deleted.
    pub is_released: bool,
    pub size: Option<String>,
    /// The CSI driver, or the name of the in-tree volume source.
    pub driver: String,
    /// The name of a Longhorn volume.
    pub longhorn_name: Option<String>,
    pub zones: Vec<String>,
    /// A node may use the volume if it meets every requirement of one term.
    pub affinity: Vec<Vec<Requirement>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Claim {
    /// `namespace/name`
    pub name: String,
    pub volume: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Budget {
    pub namespace: String,
    pub name: String,
    pub selector: Vec<Requirement>,
    pub disruptions_allowed: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Replica {
    pub name: String,
    pub namespace: String,
    pub volume: String,
    pub node: String,
    pub healthy: bool,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Requirement {
    pub key: String,
    pub operator: String,
    #[serde(default)]
    pub values: Vec<String>,
}

impl Requirement {
    pub fn is_met_by(&self, labels: &Labels) -> bool {
        let value = labels.get(&self.key);
        let is_listed = value.is_some_and(|value| self.values.contains(value));
        match self.operator.as_str() {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "DoesNotExist" => value.is_none(),
            _ => value.is_some(),
        }
    }
}

/// `topology.kubernetes.io/zone`, its older name, and each disk driver's own.
pub fn is_zone_key(key: &str) -> bool {
    key.ends_with("/zone")
}

impl Node {
    pub fn zone(&self) -> Option<&str> {
        let keys = ["topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"];
        let standard = keys.iter().find_map(|key| self.labels.get(*key));
        standard
            .or_else(|| self.labels.iter().find(|(key, _)| is_zone_key(key)).map(|(_, zone)| zone))
            .map(String::as_str)
    }
}

impl Facts {
    /// Joins the facts of several files. They are as old as the oldest.
    pub fn join(parts: Vec<Facts>) -> Facts {
        let mut all = Facts::default();
        for mut part in parts {
            part.nodes.sort();
            // Two lists of nodes that differ are of two clusters, or of two moments.
            all.has_conflict |=
                part.has_conflict || !all.nodes.is_empty() && !part.nodes.is_empty() && all.nodes != part.nodes;
            all.taken_at = all.taken_at.into_iter().chain(part.taken_at).min();
            all.has_undated_part |= part.has_undated_part;
            all.asked.extend(part.asked);
            add(&mut all.nodes, part.nodes);
            add(&mut all.pods, part.pods);
            add(&mut all.volumes, part.volumes);
            add(&mut all.claims, part.claims);
            add(&mut all.budgets, part.budgets);
            add(&mut all.replicas, part.replicas);
        }
        // A claim that was made again is no longer that of the volume it left behind.
        let bound: BTreeSet<_> =
            all.volumes.iter().filter(|volume| !volume.is_released).map(|volume| volume.claim.clone()).collect();
        for volume in all.volumes.iter_mut().filter(|volume| volume.is_released && bound.contains(&volume.claim)) {
            volume.claim = None;
        }
        all.has_conflict |= all.replicas.windows(2).any(|pair| pair[0].name == pair[1].name);
        all
    }

    /// A raw dump proves that a kind was asked for only by holding one.
    pub fn has(&self, kind: Kind) -> bool {
        let held = match kind {
            Kind::Nodes => self.nodes.len(),
            Kind::Pods => self.pods.len(),
            Kind::Volumes => self.volumes.len(),
            Kind::Budgets => self.budgets.len(),
            Kind::Replicas => self.replicas.len(),
        };
        held > 0 || self.asked.contains(&kind)
    }
}

fn add<T: Ord>(all: &mut Vec<T>, more: Vec<T>) {
    all.extend(more);
    all.sort();
    all.dedup();
}
