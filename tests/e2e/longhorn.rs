//! One Longhorn migration against a real API server, under the shipped ClusterRole.
//! There are no controllers, so the test does their work.

use serde_json::{Value, json};

use crate::api_server::{self, admin, custom_type};
use crate::programs::succeed;
use crate::support::*;

const OLD: [&str; 3] = ["192.168.0.11", "192.168.0.12", "192.168.0.13"];
const NEW: [&str; 3] = ["192.168.0.14", "192.168.0.15", "192.168.0.16"];

#[test]
fn a_migration_passes_only_once_the_replicas_have_moved() {
    let scenario = Scenario::of("otc/old-pool-removed-after-migration");
    let folder = scenario.folder.path();
    let _servers = api_server::start(folder);
    let kubectl = |line: &str| api_server::kubectl(folder, line);
    let create = |items: Vec<Value>| api_server::create(folder, items);
    let gate = |command: &mut std::process::Command| api_server::gate(folder, command);
    let check = |context| gate(scenario.command("check").args(["--kube-context", context]));
    let run_advice = |report: &Run, start: &str| {
        let text = api_server::for_admin(&report.stdout);
        let lines: Vec<&str> = text.lines().map(str::trim).filter(|line| line.starts_with(start)).collect();
        assert!(!lines.is_empty(), "{}", report.stdout);
        for line in lines {
            succeed(admin(folder).args(&shlex::split(line).unwrap()[1..]));
        }
    };

    // The recorded cluster after its migration, turned back to before it.
    let mut objects =
        read_json(&fixture("cluster/safe-drained-pool-removed/cluster.json"))["items"].as_array().unwrap().clone();
    objects.retain(|item| {
        item["kind"] != "Pod" || ["postgres-0", "backup-28f1"].contains(&item["metadata"]["name"].as_str().unwrap())
    });
    let mut replicas = Vec::new();
    for item in &mut objects {
        match item["kind"].as_str().unwrap() {
            "Node" => item["spec"] = json!({}),
            "Pod" => item["spec"]["nodeName"] = json!(OLD[0]),
            "Replica" => {
                item["spec"]["nodeID"] = json!(OLD[replicas.len()]);
                replicas.push(item["metadata"]["name"].as_str().unwrap().to_owned());
            }
            _ => {}
        }
    }
    let (longhorn, core): (Vec<Value>, Vec<Value>) = objects.into_iter().partition(|item| item["kind"] == "Replica");
    kubectl("create namespace shop");
    kubectl("create namespace longhorn-system");
    create(core);
    kubectl(r#"-n shop patch pod backup-28f1 --subresource=status --type=merge -p {"status":{"phase":"Succeeded"}}"#);

    check("unreachable").exits(2).says("refused");
    check("gate").exits(2).says("forbidden");
    api_server::let_gate_in(folder);
    check("gate").exits(1).says("error[pool-delete]").says("lacks replicas.longhorn.io");

    create(["Replica", "Node"].map(|kind| custom_type("longhorn.io/v1beta2", kind)).to_vec());
    kubectl("wait --for=condition=Established crd --all");
    create(longhorn);
    create(OLD.map(|name| json!({ "apiVersion": "longhorn.io/v1beta2", "kind": "Node", "metadata": { "name": name, "namespace": "longhorn-system" } })).to_vec());
    let busy = check("gate");
    busy.exits(1)
        .says("shop/data-postgres-0 loses its last copy")
        .says("StatefulSet shop/postgres")
        .never_says("Example-Db-Password-3");

    run_advice(&busy, "kubectl cordon");
    kubectl("-n shop delete pod postgres-0 --force");
    check("gate").exits(1).says("shop/data-postgres-0 loses its last copy").never_says("StatefulSet");

    run_advice(&busy, "kubectl -n longhorn-system patch");
    let move_replica = |index: usize, healthy_at: &str| {
        let patch = json!({ "spec": { "nodeID": NEW[index], "healthyAt": healthy_at } });
        kubectl(&format!("-n longhorn-system patch replicas.longhorn.io {} --type=merge -p {patch}", replicas[index]));
    };
    move_replica(0, "");
    check("gate").exits(1).says("loses its last copy");
    move_replica(0, "now");
    check("gate").exits(1).says("loses redundancy");
    (1..3).for_each(|index| move_replica(index, "now"));
    run_advice(&busy, "kubectl drain");
    check("gate").exits(0).says("is drained");

    let audit = gate(poolguard(folder).args(["audit", "--kube-context", "gate"]));
    audit.exits(1).says("a roll of pool workers-v2 loses 1 volume").never_says("Example-Db-Password-3");

    let snapshot = gate(poolguard(folder).args(["snapshot", "--kube-context", "gate"]));
    std::fs::write(folder.join("snapshot.json"), &snapshot.exits(0).stdout).unwrap();
    run(scenario.command("check").args(["--cluster", "snapshot.json"]))
        .exits(0)
        .says("is drained")
        .says("It was taken at");
}
