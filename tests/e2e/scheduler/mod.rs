//! Acts plans out against the real scheduler and eviction API, and holds the rehearsal to what happens.

mod audit;
mod cloud;
mod random;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use cloud::Cloud;
use random::{Change, Cluster, ZONE};
use serde_json::Value;

/// Workloads that are stranded, and budgets that block.
type Hit = BTreeSet<String>;

struct Prediction {
    at_most: Hit,
    at_least: Hit,
}

fn predict(cluster: &Cluster, dump: &str) -> Prediction {
    let scenario = cluster.plan().file("dump.json", dump).args(&["--cluster", "dump.json"]);
    let report = scenario.format("json").json();
    let listed = |list: &str| {
        report["plans"][0]["rehearsal"][list].as_array().unwrap().iter().map(|name| name.as_str().unwrap().to_owned())
    };
    let summaries: Vec<&str> =
        report["findings"].as_array().unwrap().iter().map(|finding| finding["summary"].as_str().unwrap()).collect();
    let table = scenario.human().stdout;
    let is_sure = |name: &String| {
        table.lines().any(|row| row.trim().starts_with(&format!("{name} ")) && row.contains("will have nowhere"))
            || summaries.iter().any(|summary| summary.contains(name) && summary.contains("will block"))
    };
    let at_most: Hit = listed("unschedulable").chain(listed("drain_blocked_by")).collect();
    Prediction { at_least: at_most.iter().filter(|name| is_sure(name)).cloned().collect(), at_most }
}

fn act_out(cluster: &Cluster, cloud: &Cloud, seed: u64) -> Hit {
    let (before, mut hit) = (cloud.pending(), Hit::new());
    let mut workers: Vec<_> = cluster.workers.iter().cloned().enumerate().collect();
    fastrand::Rng::with_seed(seed).shuffle(&mut workers);
    let nodes: Vec<_> = workers.iter().map(|(_, node)| node.clone()).collect();
    match cluster.change {
        Change::Delete => cloud.remove(&nodes),
        Change::Shrink(kept) => cloud.remove(&nodes[kept..]),
        Change::Replace(_) => {
            workers.iter().for_each(|(number, _)| cloud.add(&cluster.new_worker(*number)));
            cloud.settle();
            cloud.remove(&nodes);
        }
        Change::Rezone { zones, count } => rezone(cluster, cloud, &nodes, zones, count),
        Change::Roll => {
            for (number, node) in workers {
                cloud.add(&cluster.new_worker(number));
                cloud.settle();
                hit = cloud.drain(&node);
                if !hit.is_empty() {
                    break;
                }
                cloud.remove(&[node]);
            }
        }
    }
    hit.extend(newly_stranded(cloud, &before));
    hit
}

fn newly_stranded(cloud: &Cloud, before: &BTreeMap<String, usize>) -> Hit {
    cloud.pending().into_iter().filter(|(name, pods)| before.get(name) < Some(pods)).map(|(name, _)| name).collect()
}

/// `REHEARSAL_SEEDS=1..201` tries more clusters.
fn seeds() -> Range<u64> {
    let seeds = std::env::var("REHEARSAL_SEEDS").unwrap_or("1..9".to_owned());
    let (first, end) = seeds.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

/// As GKE does it: a new zone gets the count, and a zone that stays gets it only if it was edited.
fn rezone(cluster: &Cluster, cloud: &Cloud, workers: &[Value], zones: &[&str], count: usize) {
    let mut surplus = Vec::new();
    for zone in ["a", "b", "c"] {
        let present: Vec<&Value> = workers.iter().filter(|node| node["metadata"]["labels"][ZONE] == zone).collect();
        let planned = match zones.contains(&zone) {
            false => 0,
            true if !present.is_empty() && count == cluster.count_per_zone() => present.len(),
            true => count,
        };
        (present.len()..planned).for_each(|number| cloud.add(&cluster.worker_in(zone, number)));
        surplus.extend(present.into_iter().skip(planned).cloned());
    }
    cloud.settle();
    cloud.remove(&surplus);
}

#[test]
fn what_happens_lies_between_will_and_may() {
    let scratch = tempfile::tempdir().unwrap();
    let mut cloud = Cloud::start(scratch.path());
    let (mut wrong, mut with_harm, mut with_may, mut with_will) = (Vec::new(), 0, 0, 0);
    let mut rezoned = 0;
    for seed in seeds() {
        let cluster = Cluster::of(seed);
        cluster.workers.iter().chain(&cluster.others).for_each(|node| cloud.add(node));
        cloud.open(format!("seed-{seed}"), &cluster.deployments, &cluster.budgets);
        let (before, Prediction { at_most, at_least }) = (cloud.placement(), predict(&cluster, &cloud.dump()));
        let happened = act_out(&cluster, &cloud, seed);
        if !at_least.is_subset(&happened) || !happened.is_subset(&at_most) {
            println!("seed {seed}, {:?}: will {at_least:?}, may {at_most:?}, happened {happened:?}", cluster.change);
            println!("{}\nbefore: {before}\nafter: {}", cluster.describe(), cloud.placement());
            wrong.push(seed);
        }
        cloud.close();
        rezoned += usize::from(matches!(cluster.change, Change::Rezone { .. }));
        with_harm += usize::from(!happened.is_empty());
        with_may += usize::from(at_least != at_most);
        with_will += usize::from(!at_least.is_empty());
    }
    println!(
        "other zones or counts per zone in {rezoned}, harm in {with_harm}, a \"will\" in {with_will}, a \"may\" in {with_may}"
    );
    assert_eq!(wrong, Vec::<u64>::new());
    assert!(with_harm > 0, "these seeds try nothing");
}
