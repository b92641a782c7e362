//! Disruptions that no plan made.

use serde_json::{Value, json};

use super::rehearsal::{Likelihood, Rehearsal};
use super::storage::VolumeFate;
use super::*;
use crate::disruption::*;
use crate::kubernetes::NodeId;
use crate::testing::{HOST, ZONE, budget, claiming, facts, local_volume, node, pod, zonal_disk};

fn remove(among: &[NodeId], count: usize) -> NodeAction {
    NodeAction::Remove { among: among.to_vec(), fewest: count, most: count, eviction: Eviction::None }
}

fn add(count: u64, zone: &str) -> NodeAction {
    NodeAction::Add { count, zones: Zones::Planned(vec![zone.to_owned()]) }
}

fn roll(nodes: &[NodeId]) -> NodeAction {
    NodeAction::Replace { nodes: nodes.to_vec(), zones: Zones::Unchanged, eviction: Eviction::Drain, surges: true }
}

/// All nodes are one group, and have the ids 0, 1, ... in the order of their names.
fn play<T>(objects: &[Value], actions: Vec<NodeAction>, look: impl FnOnce(&Outcome<'_>) -> T) -> T {
    let facts = facts(objects);
    let step = |action: NodeAction| {
        let phase = match action {
            NodeAction::Add { .. } => Phase::Creation,
            NodeAction::Replace { .. } => Phase::Roll,
            _ => Phase::Removal,
        };
        Step { phase, certainty: Certainty::Certain, size: None, action }
    };
    let group = NodeGroup {
        nodes: (0..facts.nodes.len()).collect(),
        steps: actions.into_iter().map(step).collect(),
        template: Some(NodeTemplate::default()),
        ..NodeGroup::default()
    };
    let index = Index::new(&facts);
    let model = ClusterModel::new(&index, Timestamp::UNIX_EPOCH);
    look(&model.play(&Disruption { groups: vec![group], ..Disruption::default() }, &[]))
}

fn rehearse<T>(objects: &[Value], actions: Vec<NodeAction>, look: impl FnOnce(&Rehearsal<'_>) -> T) -> T {
    play(objects, actions, |outcome| look(outcome.rehearsal.as_ref().unwrap().as_ref().unwrap()))
}

fn stranded(objects: &[Value], actions: Vec<NodeAction>) -> Vec<(String, u64)> {
    rehearse(objects, actions, |played| {
        played.stranded.iter().map(|one| (one.workload.name.to_owned(), one.pods)).collect()
    })
}

fn with(mut pod: Value, key: &str, value: Value) -> Value {
    pod["spec"][key] = value;
    pod
}

/// The nodes 0 to 2 are in zone a and 3 to 5 in zone b. A Longhorn volume has a replica on each of `holders`.
fn fate_of_copies(holders: &[&str], actions: Vec<NodeAction>) -> (VolumeFate, u64) {
    let nodes = ["a1", "a2", "a3", "b1", "b2", "b3"].map(|name| node("", name, &name[..1]));
    let replica = |node: &&str| {
        let spec = json!({ "volumeName": "data", "nodeID": node, "active": true, "healthyAt": "2026-01-01T00:00:00Z" });
        json!({ "apiVersion": "longhorn.io/v1beta2", "kind": "Replica", "metadata": { "name": node }, "spec": spec })
    };
    let objects: Vec<Value> = nodes.into_iter().chain(holders.iter().map(replica)).collect();
    play(&objects, actions, |outcome| {
        let volume = &outcome.groups[0].as_ref().unwrap().contents.volumes[0];
        (volume.fate, volume.copies_after)
    })
}

#[test]
fn a_host_path_volume_with_no_affinity_is_on_the_node_of_its_pod() {
    let spec = json!({ "hostPath": { "path": "/srv/db" }, "claimRef": { "namespace": "shop", "name": "data" } });
    let volume = json!({ "kind": "PersistentVolume", "metadata": { "name": "data" }, "spec": spec });
    let objects = [node("a", "1", "b"), node("a", "2", "b"), volume, claiming("data", pod("db", "a2", 1))];
    let fates = |action| {
        play(&objects, vec![action], |outcome| {
            outcome.groups[0].as_ref().unwrap().contents.volumes.iter().map(|volume| volume.fate).collect::<Vec<_>>()
        })
    };
    assert_eq!(fates(remove(&[0], 1)), []);
    assert_eq!(fates(remove(&[1], 1)), [VolumeFate::Lost]);
    assert_eq!(fates(remove(&[0, 1], 1)), [VolumeFate::MayBeLost]);
}

#[test]
fn each_step_takes_no_more_copies_than_it_removes_nodes() {
    let one_in_each_zone = || vec![remove(&[0, 1, 2], 1), remove(&[3, 4, 5], 1)];
    assert_eq!(fate_of_copies(&["a1", "a2", "a3"], one_in_each_zone()), (VolumeFate::LosesRedundancy, 2));
    assert_eq!(fate_of_copies(&["a1", "b1"], one_in_each_zone()), (VolumeFate::MayBeLost, 0));
    assert_eq!(fate_of_copies(&["a1", "a2"], vec![remove(&[0, 1, 2], 3)]), (VolumeFate::Lost, 0));
}

#[test]
fn a_disconnected_node_keeps_its_copy_and_does_not_serve_it() {
    let zone_a = || vec![NodeAction::Disconnect { nodes: vec![0, 1, 2] }];
    assert_eq!(fate_of_copies(&["a1", "a2"], zone_a()), (VolumeFate::OutOfService, 2));
    assert_eq!(fate_of_copies(&["a1", "b1"], zone_a()), (VolumeFate::LosesRedundancy, 2));
}

#[test]
fn the_pods_of_a_disconnected_node_need_another() {
    let cluster = [node("n", "1", "a"), node("n", "2", "a"), pod("web", "n1", 3), pod("api", "n2", 3)];
    assert_eq!(stranded(&cluster, vec![NodeAction::Disconnect { nodes: vec![0] }]), [("web".to_owned(), 1)]);
}

#[test]
fn a_zonal_disk_is_stranded_unless_a_step_brings_a_node_to_its_zone() {
    let cluster =
        [node("n", "1", "a"), node("n", "2", "b"), zonal_disk("data", "b"), claiming("data", pod("db", "n2", 1))];
    let claims = |actions| play(&cluster, actions, |outcome| outcome.groups[0].as_ref().unwrap().stranded.len());
    assert_eq!(claims(vec![remove(&[1], 1)]), 1);
    assert_eq!(claims(vec![remove(&[1], 1), add(1, "c")]), 1);
    assert_eq!(claims(vec![remove(&[1], 1), add(1, "b")]), 0);
    assert_eq!(claims(vec![remove(&[0, 1], 1)]), 0);
}

#[test]
fn the_figures_are_those_of_one_trial() {
    let cluster = [node("n", "1", "a"), node("n", "2", "a"), pod("web", "n1", 3), pod("api", "n2", 3)];
    rehearse(&cluster, vec![remove(&[0, 1], 1)], |played| {
        assert_eq!(played.stranded.iter().map(|one| one.likelihood).collect::<Vec<_>>(), [Likelihood::May; 2]);
        assert_eq!(played.stranded.iter().map(|one| one.pods_in_worst_trial).sum::<u64>(), 1);
        assert_eq!((played.always_strands(|_| true), played.pods_moved, played.after.nodes), (true, 1, 1));
    });
}

/// Only the order that places the smallest pod first strands one, and only if the node with both goes.
#[test]
fn every_choice_of_nodes_meets_every_order_whatever_the_nodes_are_called() {
    for busy in 1..=6 {
        let name = |offset: usize| format!("n{}", (busy + offset - 1) % 6 + 1);
        let nodes = (1..=6).map(|number| node("n", &number.to_string(), "a"));
        let full = (3..6).map(|offset| pod("old", &name(offset), 4));
        let pods =
            [pod("small", &name(0), 1), pod("large", &name(0), 3), pod("old", &name(1), 1), pod("old", &name(2), 3)];
        let cluster: Vec<Value> = nodes.chain(full).chain(pods).collect();
        let found = stranded(&cluster, vec![remove(&[0, 1, 2, 3, 4, 5], 1)]);
        assert_eq!(found, [("large".to_owned(), 1), ("old".to_owned(), 1)], "with both on {}", name(0));
    }
}

#[test]
fn a_spread_counts_the_zones_that_come_and_go() {
    let spread = json!([{
        "topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": { "matchLabels": { "app": "web" } },
    }]);
    let web = |node| with(pod("web", node, 1), "topologySpreadConstraints", spread.clone());
    let cluster =
        [node("n", "1", "a"), node("n", "2", "b"), node("n", "3", "b"), web("n1"), web("n2"), pod("old", "n3", 4)];
    assert_eq!(stranded(&cluster, vec![remove(&[1], 1)]), [("web".to_owned(), 1)]);
    assert_eq!(stranded(&cluster, vec![remove(&[1], 1), add(1, "b")]), []);
    assert_eq!(stranded(&cluster, vec![remove(&[1, 2], 2)]), [("old".to_owned(), 1)]);
}

#[test]
fn a_pod_that_failed_is_tried_again_once_its_partner_has_a_node() {
    let near_db = json!({ "podAffinity": { "requiredDuringSchedulingIgnoredDuringExecution": [
        { "topologyKey": HOST, "labelSelector": { "matchLabels": { "app": "db" } } },
    ] } });
    let cluster =
        [node("n", "1", "a"), node("n", "2", "a"), with(pod("web", "n1", 1), "affinity", near_db), pod("db", "n1", 2)];
    assert_eq!(stranded(&cluster, vec![remove(&[0], 1)]), []);
}

#[test]
fn a_roll_stops_at_a_budget_and_strands_a_pod_on_a_local_volume() {
    let guarded = [node("n", "1", "a"), pod("web", "n1", 1), budget("web", 1)];
    assert!(rehearse(&guarded, vec![roll(&[0])], |played| played.always_blocks(|_| true)));
    let pinned = [node("n", "1", "a"), local_volume("data", "n1"), claiming("data", pod("db", "n1", 1))];
    assert_eq!(stranded(&pinned, vec![roll(&[0])]), [("db".to_owned(), 1)]);
}
