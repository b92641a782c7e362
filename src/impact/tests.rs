use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::disruption::{Certainty, Eviction, GroupScope, NodeAction, NodeGroup, Phase, Zones};
use crate::rules::{Rule, Severity};
use crate::testing::*;

const ZONES: [&str; 4] = ["a", "b", "c", "d"];

/// The nodes of the pool `p`: so many in each zone, named `pa0`, `pa1`, `pb0` and so on.
fn nodes(counts: &[(&str, u64)]) -> Vec<Value> {
    counts.iter().flat_map(|&(zone, count)| (0..count).map(move |n| node("p", &format!("{zone}{n}"), zone))).collect()
}

/// How many nodes the steps add to each zone, less those that they remove. `zone_of` has each listed node's zone.
fn changes_by_zone(group: &NodeGroup, zone_of: &[&str]) -> BTreeMap<String, i64> {
    let mut changes: BTreeMap<String, i64> = BTreeMap::new();
    for step in &group.steps {
        match &step.action {
            NodeAction::Add { count, zones: Zones::Planned(zones) } => {
                assert_eq!((zones.len(), step.size), (1, Some(*count)));
                *changes.entry(zones[0].clone()).or_default() += *count as i64;
            }
            NodeAction::Remove { among, fewest, most, .. } => {
                assert_eq!((*most, step.size), (*fewest, Some(*fewest as u64)));
                assert!(among.iter().all(|node| zone_of[*node] == zone_of[among[0]]), "{step:?} spans zones");
                *changes.entry(zone_of[among[0]].to_owned()).or_default() -= *fewest as i64;
            }
            NodeAction::Relabel { .. } => {}
            other => panic!("a resize has no {other:?}"),
        }
    }
    changes
}

fn some_zones() -> impl Strategy<Value = Vec<&'static str>> {
    proptest::sample::subsequence(ZONES.to_vec(), 1..=4)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(19), failure_persistence: None, ..ProptestConfig::default() })]

    /// The zones may hold other numbers than state has, as after an autoscaler has been at work.
    #[test]
    fn the_steps_take_each_zone_to_its_planned_size(
        old_zones in some_zones(),
        new_zones in some_zones(),
        held in proptest::collection::vec(0..6u64, 4),
        new_count in 0..6u64,
    ) {
        let before: Vec<(&str, u64)> = old_zones.iter().copied().zip(held).collect();
        let total: u64 = before.iter().map(|(_, count)| count).sum();
        prop_assume!(total > 0);
        // Refresh keeps the mean of the zones, rounded down.
        let old_count = total / old_zones.len() as u64;
        let plan = gke_pool("p", &old_zones, old_count).after("node_count", json!(new_count)).after("node_locations", json!(new_zones));
        let plan = plan.on(nodes(&before));
        let zone_of: Vec<&str> = before.iter().flat_map(|&(zone, count)| (0..count).map(move |_| zone)).collect();
        let (changes, removed) =
            plan.analyse(|analysis| (changes_by_zone(analysis.pools[0].group, &zone_of), analysis.pools[0].group.nodes_removed()));
        let mut expected_removed = 0;
        for zone in ZONES {
            let had = before.iter().find(|(own, _)| *own == zone).map(|(_, count)| *count);
            let planned = match had {
                _ if !new_zones.contains(&zone) => 0,
                Some(had) if new_count == old_count => had,
                _ => new_count,
            };
            let had = had.unwrap_or(0);
            prop_assert_eq!(had as i64 + changes.get(zone).unwrap_or(&0), planned as i64, "in zone {}", zone);
            expected_removed += had.saturating_sub(planned);
        }
        prop_assert_eq!(removed, Some(expected_removed));
        let numbers: Vec<Option<u64>> = plan.finds(Rule::ScaleDown).into_iter().map(|(_, number)| number).collect();
        prop_assert_eq!(numbers, Vec::from_iter((expected_removed > 0).then_some(removed)));
    }

    #[test]
    fn the_plan_alone_gives_the_same_totals(old_zones in some_zones(), new_zones in some_zones(), old_count in 1..6u64, new_count in 0..6u64) {
        let plan = gke_pool("p", &old_zones, old_count).after("node_count", json!(new_count)).after("node_locations", json!(new_zones));
        let totals = |plan: &TestPlan| plan.analyse(|analysis| (analysis.pools[0].group.nodes_removed(), analysis.pools[0].group.nodes_added()));
        let (removed, added) = totals(&plan);
        prop_assert_eq!(old_count * old_zones.len() as u64 - removed.unwrap() + added.unwrap(), new_count * new_zones.len() as u64);
        prop_assert!(plan.finds(Rule::ScaleDown).iter().all(|(_, number)| *number == removed));
        let even: Vec<(&str, u64)> = old_zones.iter().map(|zone| (*zone, old_count)).collect();
        prop_assert_eq!(totals(&plan.on(nodes(&even))), (removed, added));
    }
}

#[test]
fn a_dropped_zone_with_no_node_is_no_loss_only_if_the_evidence_is_trusted() {
    let narrowed = || gke_pool("p", &["a", "b"], 1).after("node_locations", json!(["a"])).on(nodes(&[("a", 2)]));
    assert_eq!(narrowed().finds(Rule::ScaleDown), []);
    assert_eq!(
        narrowed().on([pod("web", "unlisted", 1)]).live(4).finds(Rule::ScaleDown),
        [(Severity::Warning, Some(2))]
    );
}

#[test]
fn a_node_whose_zone_is_not_the_pools_may_go_with_any_zone() {
    let narrowed = gke_pool("p", &["a", "b"], 1).after("node_locations", json!(["a"]));
    let narrowed = narrowed.on(nodes(&[("a", 1), ("elsewhere", 1)])).on([local_volume("data", "pelsewhere0")]);
    assert_eq!(narrowed.finds(Rule::ScaleDown), [(Severity::Error, Some(1))]);
}

fn steps_of(plan: TestPlan) -> Vec<(Phase, Certainty, Option<u64>)> {
    plan.analyse(|analysis| {
        analysis.pools[0].group.steps.iter().map(|step| (step.phase, step.certainty, step.size)).collect()
    })
}

#[test]
fn a_replacement_arrives_before_or_after_the_old_nodes_go() {
    let (replaced, certain) =
        (|| cce_pool("p", 3).after("initial_node_count", json!(2)).replaced_for(&["flavor"]), Certainty::Certain);
    assert_eq!(steps_of(replaced()), [(Phase::Recreation, certain, Some(2)), (Phase::Removal, certain, Some(3))]);
    assert_eq!(steps_of(replaced().created_first())[0], (Phase::Creation, certain, Some(2)));
}

#[test]
fn a_replacement_whose_zones_are_unknown_is_likely_to_have_the_old_ones() {
    let steps = steps_of(gke_pool("p", &["a", "b"], 3).unknown("node_locations").replaced_for(&["name"]));
    assert_eq!(steps[..2], [(Phase::Recreation, Certainty::Likely, Some(3)); 2]);
}

#[test]
fn a_roll_evicts_as_the_service_and_its_settings_say() {
    let eviction = |plan: TestPlan| {
        plan.after("version", json!("1.33")).analyse(|analysis| {
            match analysis.pools[0].group.steps.last().unwrap().action {
                NodeAction::Replace { eviction, .. } => eviction,
                ref other => panic!("{other:?}"),
            }
        })
    };
    assert_eq!(eviction(eks_pool("p", 2)), Eviction::Drain);
    assert_eq!(eviction(eks_pool("p", 2).after("force_update_version", json!(true))), Eviction::ForcedDrain);
    assert_eq!(eviction(gke_pool("p", &["a"], 2)), Eviction::DrainWithTimeout);
}

#[test]
fn lost_access_disconnects_the_nodes_and_lets_no_new_one_join() {
    access_entry().deleted().and(eks_pool("p", 2)).on(nodes(&[("a", 2)])).analyse(|analysis| {
        let group = analysis.pools[0].group;
        assert_eq!(group.steps[0].action, NodeAction::Disconnect { nodes: vec![0, 1] });
        assert_eq!(group.template, None);
    });
}

#[test]
fn a_pool_that_moves_to_another_cluster_still_takes_its_nodes_from_this_one() {
    let moved = cce_pool("p", 1).after("cluster_id", json!("other")).replaced_for(&["cluster_id"]);
    let moved = moved.on(nodes(&[("a", 1)])).on([pod("web", "pa0", 1)]);
    assert_eq!(moved.analyse(|analysis| analysis.pools[0].group.scope), GroupScope::InCluster);
    assert_eq!(moved.finds(Rule::PodsUnschedulable), [(Severity::Error, None)]);
}

#[test]
fn a_namespace_takes_its_pods_along_unless_it_comes_back_or_may_be_in_another_cluster() {
    let with = |other: TestPlan| {
        let plan = other.and(cce_pool("p", 1).deleted()).on(nodes(&[("a", 1)])).on([pod("web", "pa0", 1)]);
        plan.finds(Rule::PodsUnschedulable).len()
    };
    assert_eq!(with(namespace("shop").deleted()), 0);
    assert_eq!(with(namespace("shop").replaced_for(&["metadata"])), 1);
    assert_eq!(with(namespace("shop").deleted().and(cce_pool("q", 1).both("cluster_id", json!("other")))), 1);
}

#[test]
fn one_matcher_pairs_pools_clusters_and_objects() {
    let cluster = |name| resource("opentelekomcloud_cce_cluster_v3", name, json!({ "id": "1", "name": "shop" }));
    let claim =
        |name| resource("kubernetes_persistent_volume_claim", name, json!({ "metadata": [{ "name": "data" }] }));
    let renamed = cluster("old")
        .deleted()
        .and(cluster("new").created().unknown("id"))
        .and(claim("old").deleted())
        .and(claim("new").created());
    renamed.analyse(|analysis| {
        let successor = analysis.renames.successor_of_cluster(&analysis.clusters[1]).unwrap();
        assert_eq!(successor.resource.address, "opentelekomcloud_cce_cluster_v3.new");
        assert_eq!(analysis.deletions[0].successor.unwrap().address, "kubernetes_persistent_volume_claim.new");
    });
    let shifted = cce_pool("a", 1).after("name", json!("b")).replaced_for(&["name"]).and(cce_pool("b", 1).deleted());
    shifted.and(cce_pool("c", 1).deleted()).analyse(|analysis| {
        let is_shifted: Vec<bool> =
            analysis.pools.iter().map(|change| analysis.renames.is_shifted(change.pool)).collect();
        assert_eq!(is_shifted, [true, true, false]);
    });
}
