//! `quorum-lost` against real etcd: members are stopped one by one, and writes have to stop when poolguard says so.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::programs::{Server, free_port, program};
use crate::support::*;

/// An election takes about a second, so a cluster that takes no write for this long has no quorum.
const PATIENCE: Duration = Duration::from_secs(12);

struct Etcd {
    scenario: Scenario,
    /// Each member's client and peer port.
    ports: Vec<[u16; 2]>,
    running: Vec<Server>,
}

impl Etcd {
    fn start(members: usize) -> Etcd {
        let ports = (0..members).map(|_| [free_port(), free_port()]).collect();
        let mut etcd = Etcd { scenario: Scenario::of("written/no-profile-label"), ports, running: Vec::new() };
        etcd.start_stopped_members();
        assert!((0..10).any(|_| etcd.takes_writes()), "etcd did not come up");
        etcd
    }

    fn start_stopped_members(&mut self) {
        let peers =
            self.ports.iter().enumerate().map(|(member, [_, peer])| format!("m{member}=http://127.0.0.1:{peer}"));
        let peers = peers.collect::<Vec<_>>().join(",");
        for (member, [client, peer]) in self.ports.iter().enumerate().skip(self.running.len()) {
            let flags = format!(
                "--name=m{member} --data-dir=m{member} --initial-cluster={peers} --listen-client-urls=http://127.0.0.1:{client} \
                 --advertise-client-urls=http://127.0.0.1:{client} --listen-peer-urls=http://127.0.0.1:{peer} \
                 --initial-advertise-peer-urls=http://127.0.0.1:{peer}"
            );
            self.running.push(Server::start(
                program("etcd", self.scenario.folder.path()).args(flags.split_whitespace()),
                || true,
            ));
        }
    }

    /// The first member is the last to stop.
    fn takes_writes(&self) -> bool {
        let (endpoint, deadline) =
            (format!("--endpoints=http://127.0.0.1:{}", self.ports[0][0]), Instant::now() + PATIENCE);
        let mut put = program("etcdctl", self.scenario.folder.path());
        put.args([&endpoint, "--command-timeout=2s", "put", "key", "value"]);
        std::iter::from_fn(|| (Instant::now() < deadline).then(|| put.output().unwrap()))
            .any(|output| output.status.success())
    }

    /// What poolguard says of a plan that makes `change` to the members that are stopped. The first `down` of those
    /// are NotReady instead.
    fn finding(&mut self, change: fn(Value) -> Value, down: usize) -> Option<Value> {
        let stopped = self.running.len();
        let machine = |member: usize| {
            let values = json!({ "id": format!("10{member}"), "name": format!("m{member}"), "server_type": "cx23" });
            let change = if member >= stopped + down {
                change(values)
            } else {
                json!({ "actions": ["no-op"], "before": values, "after": values })
            };
            json!({ "address": format!("hcloud_server.m[{member}]"), "mode": "managed", "type": "hcloud_server", "change": change })
        };
        let node = |member: usize| {
            let ready = if (stopped..stopped + down).contains(&member) { "Unknown" } else { "True" };
            json!({
                "kind": "Node", "metadata": { "name": format!("m{member}"), "labels": { "node-role.kubernetes.io/etcd": "true" } },
                "spec": { "providerID": format!("hcloud://10{member}") }, "status": { "conditions": [{ "type": "Ready", "status": ready }] },
            })
        };
        self.scenario.plan["resource_changes"] = (0..self.ports.len()).map(machine).collect();
        self.scenario.dump = Some(json!({ "kind": "List", "items": Vec::from_iter((0..self.ports.len()).map(node)) }));
        self.scenario.format("json").findings().into_iter().find(|finding| finding["rule"] == "quorum-lost")
    }
}

fn deleted(before: Value) -> Value {
    json!({ "actions": ["delete"], "before": before })
}

fn resized(before: Value) -> Value {
    let mut after = before.clone();
    after["server_type"] = json!("cx43");
    json!({ "actions": ["update"], "before": before, "after": after })
}

fn writes_stop_when_the_rule_fires(members: usize) {
    let mut etcd = Etcd::start(members);
    assert_eq!(etcd.finding(deleted, 0), None);
    for stopped in 1..=members {
        etcd.running.pop();
        let takes_writes = etcd.takes_writes();
        for down in 0..stopped {
            assert_eq!(
                etcd.finding(deleted, down).is_none(),
                takes_writes,
                "{stopped} of {members}, {down} of them down before"
            );
        }
    }
}

#[test]
fn one_member() {
    writes_stop_when_the_rule_fires(1);
}

#[test]
fn two_members() {
    writes_stop_when_the_rule_fires(2);
}

#[test]
fn three_members() {
    writes_stop_when_the_rule_fires(3);
}

#[test]
fn five_members() {
    writes_stop_when_the_rule_fires(5);
}

#[test]
fn a_majority_that_restarts_is_an_outage_that_ends_by_itself() {
    let mut etcd = Etcd::start(3);
    etcd.running.truncate(1);
    assert!(!etcd.takes_writes());
    assert!(etcd.finding(resized, 0).unwrap()["effect"].as_str().unwrap().starts_with("This is an outage"));
    etcd.start_stopped_members();
    assert!((0..3).any(|_| etcd.takes_writes()));
}
