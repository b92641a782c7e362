//! `poolguard audit`, on clusters that show every node and pod.

use serde_json::{Value, json};

use crate::small_cluster::*;
use crate::storage::longhorn;
use crate::support::*;

struct Cluster(Scenario);

/// Two workers and two spare nodes, one of each in either zone, and what makes the dump look whole.
fn cluster(objects: impl IntoIterator<Item = Value>) -> Cluster {
    let nodes =
        [node("w1"), node("w2").labelled(ZONE, "westeurope-2"), node("s1"), node("s2").labelled(ZONE, "westeurope-2")];
    only(nodes.into_iter().chain(objects))
}

fn only(objects: impl IntoIterator<Item = Value>) -> Cluster {
    let system = pod("dns", "s1", 0).with("metadata.namespace", json!("kube-system"));
    let basics = [system, pod("idle", "s1", 0), budget("none", "maxUnavailable", json!(1))];
    Cluster(workers(objects.into_iter().chain(basics)))
}

impl Cluster {
    fn edited(self, edit: impl FnOnce(&mut Vec<Value>)) -> Cluster {
        Cluster(self.0.objects(edit))
    }

    fn ignoring(self, names: &[&str]) -> Cluster {
        Cluster(self.0.config(&format!("audit-ignore = {names:?}")))
    }

    fn audit(&self, args: &[&str]) -> Run {
        std::fs::write(self.0.path("cluster.json"), self.0.dump.as_ref().unwrap().to_string()).unwrap();
        let mut command = poolguard(self.0.folder.path());
        run(command.env_remove("POOLGUARD_VERBOSE").args(["audit", "--cluster", "cluster.json"]).args(args))
    }

    fn scenarios(&self) -> Vec<Value> {
        self.audit(&["--format", "json"]).json()["scenarios"].as_array().unwrap().clone()
    }

    fn scenario(&self, name: &str) -> Value {
        self.scenarios().into_iter().find(|scenario| scenario["name"] == name).unwrap()
    }
}

#[test]
fn a_healthy_cluster_gets_one_line() {
    let healthy = cluster([
        pod("web", "w1", 1),
        pod("web", "w2", 1),
        claiming("data", pod("db", "w1", 1)),
        disk_in("westeurope-1", "data"),
    ]);
    let expected = "The cluster survives the loss of any one of 4 nodes and a roll of any one of 2 pools.\n";
    assert_eq!(healthy.audit(&[]).exits(0).stdout, expected);
    healthy.audit(&["--verbose"]).says("pool workers").never_says("shop/");
    healthy.audit(&["--survive", "zone"]).exits(1).says("shop/StatefulSet/db").says("a second zone").never_says("idle");
    healthy.audit(&["--scenario", "node:s1"]).exits(0).says("shop/StatefulSet/idle").says("Run a second replica");
}

#[test]
fn every_node_pool_and_zone_is_played_and_a_node_in_no_pool_is_not_rolled() {
    let loose = node("b1").with("metadata.labels", json!({ ZONE: "westeurope-3" }));
    let names = Vec::from_iter(cluster([loose]).scenarios().iter().map(|one| one["name"].as_str().unwrap().to_owned()));
    let expected = "now node:b1 node:s1 node:s2 node:w1 node:w2 roll:spare roll:workers pool:spare pool:workers \
        zone:westeurope-1 zone:westeurope-2 zone:westeurope-3";
    assert_eq!(names.join(" "), expected);
}

#[test]
fn a_scenario_ends_the_same_alone_and_after_all_the_others() {
    let dump = read_json(&fixture("everyday/addons-ami-roll/cluster.json"));
    let addons = Cluster(workers(dump["items"].as_array().unwrap().clone()));
    let all = addons.scenarios();
    assert!(all.iter().any(|one| one["unschedulable"] != json!([])));
    for after_others in all.iter().rev().step_by(3) {
        let alone = addons.audit(&["--format", "json", "--scenario", after_others["name"].as_str().unwrap()]).json();
        assert_eq!(alone["scenarios"][0], after_others.clone().with("required", json!(true)));
    }
}

#[test]
fn a_volume_is_told_once_and_its_pod_is_not_told_beside_it() {
    let local = || cluster([claiming("data", pod("db", "w1", 1)), local_on("w1", "data")]);
    let report = local().audit(&[]);
    report.exits(1).says("error: losing node w1 loses 1 volume").says("✕ loses 1 volume").never_says("StatefulSet/db");
    assert_eq!(report.stdout.matches("shop/data").count(), 1);
    assert_eq!(local().scenario("node:w1")["unschedulable"], json!(["shop/StatefulSet/db"]));
    assert_eq!(local().scenario("zone:westeurope-1")["out_of_service"], json!(["shop/data"]));
    local().audit(&["--survive", "now"]).exits(0).says("warning: losing node w1 loses 1 volume");

    let ignored = local().ignoring(&["shop/da*"]);
    ignored.audit(&[]).exits(0).says("audit-ignore leaves out 1 volume and 1 workload.");
    ignored.audit(&[]).never_says("matches");
    let misspelt = local().ignoring(&["data"]);
    misspelt.audit(&[]).exits(1).says("nothing that is at risk matches data.");
    misspelt.audit(&["--scenario", "now"]).never_says("matches");
    let result = ignored.scenario("node:w1");
    assert_eq!([&result["survives"], &result["data_lost"]], [&json!(true), &json!(["shop/data"])]);
}

#[test]
fn copies_that_share_a_pool_are_told_even_if_only_its_loss_takes_them() {
    let shared = cluster([
        longhorn::replica("w1"),
        longhorn::replica("w2"),
        volume("data", "driver.longhorn.io"),
        longhorn::sized(1),
    ]);
    shared.audit(&[]).exits(1).says("a roll of pool workers may lose 1 volume");
    assert_eq!(shared.scenario("roll:workers")["may_be_lost"], json!(["shop/data"]));
    assert_eq!(shared.scenario("node:w1")["survives"], true);
    shared.audit(&["--survive", "node"]).exits(0).says("warning:").says("shop/data");
}

#[test]
fn someones_pod_that_is_always_left_over_fails_unless_an_autoscaler_runs() {
    let pods = || ["w1", "w2", "s1", "s2"].map(|node| pod(&format!("on-{node}"), node, 3));
    cluster(pods()).audit(&[]).exits(1).says("✕ strands 1 pod").says("Add 1 node");
    cluster(pods()).ignoring(&["shop/StatefulSet/on-*"]).audit(&[]).exits(0).says("leaves out 4 workloads");
    cluster(pods()).ignoring(&["shop/StatefulSet/on-w1"]).audit(&[]).exits(1).never_says("on-w1");
    let autoscaled = cluster(pods().into_iter().chain([pod("cluster-autoscaler", "w1", 0)]));
    autoscaled
        .audit(&[])
        .exits(0)
        .says("may strand 1 pod")
        .says("An autoscaler could add a node")
        .never_says("survives");
}

#[test]
fn no_autoscaler_makes_another_node_like_one_that_is_in_no_pool() {
    let metal = node("b1").with("metadata.labels", json!({})).with("status.allocatable.cpu", json!("64"));
    let with = |cpu| cluster([metal.clone(), pod("big", "b1", cpu), pod("cluster-autoscaler", "w1", 0)]);
    with(32).audit(&[]).exits(1).says("shop/StatefulSet/big");
    with(4).audit(&[]).exits(0);
}

#[test]
fn a_roll_names_every_budget_that_blocks() {
    let guarded = |(app, node)| [pod(app, node, 1), budget(app, "minAvailable", json!(1))];
    let blocked = || cluster([("db", "w1"), ("queue", "w2")].map(guarded).concat());
    blocked().audit(&[]).exits(1).says("a roll of pool workers is blocked by 2 budgets");
    blocked().ignoring(&["shop/db"]).audit(&[]).exits(1).says("blocked by 1 budget");
    blocked().ignoring(&["shop/db", "shop/queue"]).audit(&["--verbose"]).exits(0).says(" ignored ");
}

#[test]
fn replicas_on_one_node_and_a_database_on_an_empty_dir_are_told() {
    cluster([pod("web", "w1", 1), pod("web", "w1", 1)]).audit(&[]).exits(0).says("shop/StatefulSet/web (2 replicas)");
    let scratch = pod("db", "w1", 1)
        .with("spec.volumes", json!([{ "name": "data", "emptyDir": {} }]))
        .with("spec.containers.0.volumeMounts", json!([{ "name": "data", "mountPath": "/var/lib/mysql" }]));
    let scratch = cluster([scratch]);
    scratch.audit(&[]).exits(1).says("shop/StatefulSet/db (/var/lib/mysql)");
    assert_eq!(scratch.scenario("node:w1")["services_lost"], json!(["shop/StatefulSet/db"]));
    assert_eq!(scratch.scenario("zone:westeurope-1")["services_lost"], json!([]));
}

#[test]
fn a_pod_that_tolerates_a_dead_node_stays_there_and_is_down() {
    let staying = pod("agent", "w2", 1).with("spec.tolerations", json!([{ "operator": "Exists" }]));
    assert_eq!(
        cluster([staying]).scenario("zone:westeurope-2")["all_replicas_down"],
        json!(["shop/StatefulSet/agent"])
    );
}

#[test]
fn etcd_needs_a_majority_outside_the_node_or_zone() {
    let is_member = |item: &&mut Value| item["kind"] == "Node" && item["metadata"]["name"] != "s2";
    let members = cluster([]).edited(|items| {
        items
            .iter_mut()
            .filter(is_member)
            .for_each(|node| node["metadata"]["labels"]["node-role.kubernetes.io/etcd"] = json!("true"))
    });
    let lost = members.scenarios().into_iter().filter(|one| one["quorum_lost"] == true).map(|one| one["name"].clone());
    assert_eq!(Vec::from_iter(lost), ["pool:workers", "zone:westeurope-1"]);
}

#[test]
fn now_tells_what_is_broken_already() {
    let with = |replica: Value| cluster([replica, volume("data", "driver.longhorn.io")]);
    let failed = |node| longhorn::replica(node).with("spec.failedAt", json!("2026-02-01T00:00:00Z"));
    with(failed("gone")).audit(&[]).exits(1).says("1 volume has no copy left on any node");
    assert_eq!(with(failed("gone")).scenario("now")["data_lost"], json!(["shop/data"]));
    assert_eq!(with(failed("w1")).scenario("now")["may_be_lost"], json!(["shop/data"]));
    with(longhorn::replica("w1").with("spec.healthyAt", json!(""))).audit(&[]).exits(0);

    cluster([local_on("gone", "data")]).audit(&["--scenario", "now"]).exits(1);
    cluster([local_on("gone", "data").with("status.phase", json!("Released"))]).audit(&[]).exits(0);

    let pending =
        |cpu| pod("web", "", cpu).with("spec.nodeName", Value::Null).with("status", json!({ "phase": "Pending" }));
    cluster([pending(5)]).audit(&[]).exits(1).says("1 workload has pods that no node would take");
    cluster([pending(1)]).audit(&[]).exits(0).says("survives");
    cluster([pending(5).with("spec.schedulingGates", json!([{ "name": "quota" }]))]).audit(&[]).exits(0);
    let busy = |priority| {
        cluster(
            ["w1", "w2", "s1", "s2"]
                .map(|node| pod("batch", node, 4))
                .into_iter()
                .chain([pending(4).with("spec.priority", json!(priority))]),
        )
    };
    assert_eq!([0, 1000].map(|priority| busy(priority).scenario("now")["survives"].clone()), [false, true]);
    cluster([owned_by("Job", pending(5))]).audit(&[]).exits(0).says("pods that wait for room");
}

#[test]
fn a_node_that_is_down_is_told_and_fails_if_its_pod_has_nowhere_to_go() {
    let down = || node("b1").labelled(ZONE, "westeurope-3").tainted("node.kubernetes.io/unreachable", "NoExecute");
    cluster([down(), pod("web", "b1", 1)]).audit(&[]).exits(0).says("1 node is not Ready").never_says("survives");
    let stuck = cluster([down(), claiming("data", pod("db", "b1", 1)), disk_in("westeurope-3", "data")]);
    stuck.audit(&["--scenario", "now"]).exits(1).says("shop/StatefulSet/db").says("Add a node in westeurope-3.");
    stuck.audit(&["--scenario", "zone:westeurope-3"]).exits(1).says("shop/StatefulSet/db");
}

#[test]
fn a_stateful_pod_that_is_terminating_on_a_dead_node_has_no_replacement_yet() {
    let down = || node("b1").labelled(ZONE, "westeurope-3").tainted("node.kubernetes.io/unreachable", "NoExecute");
    let now = |kind: &str| {
        let own = owned_by(kind, claiming("data", pod("db", "b1", 1)));
        let terminating = own.with("metadata.deletionTimestamp", json!("2026-01-01T00:00:00Z"));
        cluster([down(), terminating, disk_in("westeurope-3", "data")]).scenario("now")
    };
    assert_eq!(now("StatefulSet")["unschedulable"], json!(["shop/StatefulSet/db"]));
    assert_eq!(now("ReplicaSet")["unschedulable"], json!([]));
}

#[test]
fn a_copy_on_a_node_that_is_down_serves_nothing_in_an_outage_of_another_zone() {
    let copies = |second: Value| {
        let stored = [longhorn::replica("w1"), longhorn::replica("b1"), volume("data", "driver.longhorn.io")];
        cluster(stored.into_iter().chain([longhorn::sized(1), second.labelled(ZONE, "westeurope-3")]))
    };
    assert_eq!(copies(node("b1")).scenario("zone:westeurope-1")["survives"], true);
    let tainted = node("b1").tainted("node.kubernetes.io/unreachable", "NoExecute");
    let not_ready = node("b1").with("status.conditions", json!([{ "type": "Ready", "status": "Unknown" }]));
    for down in [tainted, not_ready] {
        let degraded = copies(down);
        assert_eq!(degraded.scenario("zone:westeurope-1")["out_of_service"], json!(["shop/data"]));
        assert_eq!(degraded.scenario("zone:westeurope-2")["survives"], true);
        degraded.audit(&["--scenario", "zone:westeurope-1"]).says("shop/data counts on a node that is down.");
        degraded.0.deleted().human().exits(1).says("may be lost; it counts on a node that is down");
    }
}

#[test]
fn an_ignored_volume_that_is_lost_already_is_still_told() {
    cluster([local_on("gone", "data")])
        .ignoring(&["shop/data"])
        .audit(&[])
        .exits(0)
        .says("warning: 1 volume has no copy left");
}

#[test]
fn pods_in_a_zone_that_is_down_still_count_for_affinity_but_not_for_spread() {
    let own = json!({ "labelSelector": { "matchLabels": { "app": "api" } }, "topologyKey": ZONE });
    let api =
        |path: &str, term: Value| cluster([owned_by("ReplicaSet", pod("api", "w2", 1)).with(path, json!([term]))]);
    let together = api("spec.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution", own.clone());
    assert_eq!(together.scenario("zone:westeurope-2")["unschedulable"], json!(["shop/ReplicaSet/api"]));
    assert_eq!(together.scenario("node:w2")["unschedulable"], json!([]));

    // If the Terminating pod counted, its zone would have one, and the other could take a second.
    let spread = own.with("maxSkew", json!(1)).with("whenUnsatisfiable", json!("DoNotSchedule"));
    let spread_out = api("spec.topologySpreadConstraints", spread).edited(|items| {
        let first = items.iter().find(|item| item["metadata"]["labels"]["app"] == "api").unwrap().clone();
        items.push(first.with("metadata.name", json!("api-second")).with("spec.nodeName", json!("w1")));
    });
    assert_eq!(spread_out.scenario("zone:westeurope-2")["unschedulable"], json!(["shop/ReplicaSet/api"]));
}

#[test]
fn no_provisioner_helps_a_disk_whose_zone_is_down() {
    let provisioned =
        node("b1").with("metadata.labels", json!({ "karpenter.sh/nodepool": "any", ZONE: "westeurope-1" }));
    let zonal = cluster([provisioned, claiming("data", pod("db", "w2", 1)), disk_in("westeurope-2", "data")]);
    assert_eq!(zonal.scenario("zone:westeurope-2")["survives"], false);
}

#[test]
fn replicas_with_nowhere_to_go_are_told_in_a_roll_and_in_an_eviction() {
    let on_disks = |free| {
        let objects = [node("w3"), volume("data", "driver.longhorn.io")];
        cluster(longhorn::on_every_worker(35, free).into_iter().chain(objects))
    };
    let full = on_disks(25).scenario("roll:workers");
    assert_eq!([&full["no_room_for"], &full["drain_blocked_by"]], [&json!(["shop/data"]), &json!(["shop/manager"])]);
    assert_eq!(on_disks(60).scenario("roll:workers")["no_room_for"], json!([]));
    let evicting = on_disks(60).edited(|items| {
        items.iter_mut().find(|item| item["spec"]["disks"].is_object()).unwrap()["spec"]["evictionRequested"] =
            json!(true)
    });
    evicting.audit(&["--scenario", "now"]).says("an eviction cannot move the replicas of 1 volume");
}

#[test]
fn evidence_that_is_not_whole_never_survives() {
    let without_budgets = cluster([]).edited(|items| items.retain(|item| item["kind"] != "PodDisruptionBudget"));
    let without_sizes =
        cluster([]).edited(|items| items.iter_mut().for_each(|item| item["status"]["allocatable"] = Value::Null));
    let without_volume = cluster([claiming("data", pod("db", "w1", 1))]);
    for lacking in [&without_budgets, &without_sizes, &without_volume] {
        lacking.audit(&[]).exits(0).never_says("survives").says("kubectl get nodes,pods,pv,pvc,pdb");
        assert_eq!(lacking.scenario("roll:workers")["survives"], Value::Null);
    }
    assert_eq!(without_budgets.scenario("node:w1")["survives"], true);
    let unknown = cluster([volume("data", "csi.example.com")]);
    unknown.audit(&[]).never_says("survives").says("network-drivers");
    Cluster(unknown.0.config("network-drivers = ['csi.example.com']")).audit(&[]).says("survives");
}

#[test]
fn a_kind_that_cannot_be_played_is_refused_if_asked_for_and_told_otherwise() {
    let unlabelled = only([node("s1"), node("s2")].map(|node| node.with("metadata.labels", json!({}))));
    unlabelled
        .audit(&["--survive", "now,node,zone"])
        .exits(2)
        .says("--survive zone")
        .says("No node is in a known zone");
    unlabelled.audit(&[]).exits(0).says("No node is in a known pool, so no roll was played.");
    assert_eq!(unlabelled.audit(&["--format", "json"]).json()["not_played"], json!(["roll"]));
    unlabelled.audit(&["--format", "junit"]).says("<skipped message=\"No node is in a known pool");
}

#[test]
fn a_cluster_in_one_zone_is_told_to_use_a_second() {
    only([node("s1"), node("s2")]).audit(&["--survive", "zone"]).exits(1).says("Run nodes in a second zone.");
}

#[test]
fn no_scenario_takes_a_fargate_node() {
    let with = |compute_type: &str| {
        let labels = json!({ "eks.amazonaws.com/compute-type": compute_type, ZONE: "westeurope-3" });
        let own = node("b1").with("metadata.labels", labels).with("status.allocatable.cpu", json!("64"));
        cluster([own, pod("large", "b1", 60)]).audit(&["--survive", "node,zone", "--verbose"])
    };
    with("fargate").exits(0).never_says("westeurope-3").never_says("in no pool");
    with("ec2").exits(1).says("shop/StatefulSet/large");
}

#[test]
fn what_cannot_be_audited_is_exit_2() {
    cluster([]).audit(&["--scenario", "pool:worker"]).exits(2).says("did you mean `pool:workers`?");
    cluster([]).audit(&["--survive", "rack"]).exits(2);
    cluster([]).audit(&["--scenario", "now", "--survive", "zone"]).exits(2).says("names no kind");
    only([]).audit(&[]).exits(2).says("has no node");
    run(poolguard(&fixture("")).arg("audit")).exits(2).says("needs --kube-context NAME or --cluster PATH");
}

#[test]
fn every_format_has_the_verdict_and_keeps_names_inert() {
    let name = "@all <b>\u{1b}[31m\n::error::x";
    let hostile = cluster([node("b1").labelled("kubernetes.azure.com/agentpool", name), local_on("b1", name)]);
    for format in ["human", "json", "markdown", "junit"] {
        hostile.audit(&["--format", format]).exits(1).never_says("\u{1b}").never_says("\n::error");
    }
    let markdown = hostile.audit(&["--format", "markdown"]).stdout;
    let is_active = |event: pulldown_cmark::Event<'_>| match event {
        pulldown_cmark::Event::Text(text) => text.contains('@'),
        pulldown_cmark::Event::Html(_) | pulldown_cmark::Event::InlineHtml(_) => true,
        _ => false,
    };
    assert!(!pulldown_cmark::Parser::new(&markdown).any(is_active), "{markdown}");
    let xml = hostile.audit(&["--format", "junit"]).stdout;
    let xml = roxmltree::Document::parse(&xml).unwrap();
    let failed = xml
        .descendants()
        .filter(|tag| tag.has_tag_name("failure"))
        .map(|tag| tag.parent().unwrap().attribute("name").unwrap());
    assert_eq!(Vec::from_iter(failed.map(|name| &name[..5])), ["node:", "roll:"]);
}
