//! Loses a node, and then a zone, of each random cluster, and holds the audit to what happens.

use std::path::Path;

use serde_json::Value;

use super::cloud::Cloud;
use super::random::{Cluster, ZONE};
use super::{Hit, newly_stranded, seeds};
use crate::support::{poolguard, run, strings};

/// The result of one scenario, out of a whole audit.
fn audit(cloud: &Cloud, folder: &Path, scenario: &str) -> Value {
    std::fs::write(folder.join("dump.json"), cloud.dump()).unwrap();
    let report = run(poolguard(folder).args(["audit", "--cluster", "dump.json", "--format", "json"])).json();
    report["scenarios"].as_array().unwrap().iter().find(|one| one["name"] == scenario).unwrap().clone()
}

fn listed(result: &Value, list: &str) -> Hit {
    strings(&result[list]).into_iter().map(str::to_owned).collect()
}

#[test]
fn the_audit_names_all_harm_of_a_lost_node_and_of_a_zone_that_is_down() {
    let scratch = tempfile::tempdir().unwrap();
    let mut cloud = Cloud::start(scratch.path());
    let (mut wrong, mut harmful_kinds) = (Vec::new(), Vec::new());
    for (seed, kind) in seeds().flat_map(|seed| [(seed, "node"), (seed, "zone")]) {
        let cluster = Cluster::of(seed);
        let nodes = [cluster.workers.clone(), cluster.others.clone()].concat();
        nodes.iter().for_each(|node| cloud.add(node));
        cloud.open(format!("{kind}-{seed}"), &cluster.deployments, &cluster.budgets);
        let label = if kind == "node" { "kubernetes.io/hostname" } else { ZONE };
        let place = |node: &Value| node["metadata"]["labels"][label].as_str().unwrap().to_owned();
        let target = place(fastrand::Rng::with_seed(seed).choice(&nodes).unwrap());
        let lost = Vec::from_iter(nodes.iter().filter(|node| place(node) == target).cloned());

        let result = audit(&cloud, scratch.path(), &format!("{kind}:{target}"));
        let (before, down) = (cloud.pending(), cloud.only_on(&lost));
        if kind == "node" {
            cloud.remove(&lost)
        } else {
            cloud.cut_off(&lost)
        }
        let stranded = newly_stranded(&cloud, &before);

        let names_all = stranded.is_subset(&listed(&result, "unschedulable"))
            && down.is_subset(&listed(&result, "all_replicas_down"));
        let is_false_alarm = result["survives"] == false && stranded.is_empty();
        if !names_all || is_false_alarm {
            println!("seed {seed}: stranded {stranded:?}, down {down:?}, audit {result}\n{}", cluster.describe());
            wrong.push((seed, kind));
        }
        harmful_kinds.extend((!stranded.is_empty()).then_some(kind));
        cloud.close();
    }
    let harmful = ["node", "zone"].map(|kind| harmful_kinds.iter().filter(|own| **own == kind).count());
    println!("a pod was stranded by {} lost nodes and by {} zones", harmful[0], harmful[1]);
    assert_eq!(wrong, []);
    assert!(!harmful.contains(&0), "these seeds try nothing");
}
