//! Applications that keep copies of their own.

use serde_json::{Value, json};

use super::{object, row, rows, six_nodes};
use crate::small_cluster::*;

const QUORUM: &str = "the quorum of shop/events";

fn controller(node: &str) -> Value {
    pod("events", node, 0).labelled("strimzi.io/cluster", "events").labelled("strimzi.io/controller-role", "true")
}

fn on_local_disk(node: &str) -> Vec<Value> {
    vec![claiming(node, controller(node)), local_on(node, node)]
}

#[test]
fn a_voter_goes_with_the_node_that_holds_its_data() {
    let quorum = |second: Vec<Value>| six_nodes([on_local_disk("w1"), second, on_local_disk("s1")].concat());
    let after_deletion = |second| row(&quorum(second).deleted(), QUORUM);
    assert_eq!(after_deletion(on_local_disk("w2")), "out-of-service, 3 to 1");
    let on_empty_dir = controller("w2").with("spec.volumes", json!([{ "name": "data", "emptyDir": {} }]));
    assert_eq!(after_deletion(vec![on_empty_dir]), "out-of-service, 3 to 1");
    let on_network_disk = vec![claiming("w2", controller("w2")), disk_in("westeurope-1", "w2")];
    assert_eq!(after_deletion(on_network_disk), "loses-redundancy, 3 to 2");
    assert_eq!(after_deletion(vec![controller("w2")]), "loses-redundancy, 3 to 2");
    assert_eq!(row(&quorum(on_local_disk("w2")).rolled(), QUORUM), "may-be-out-of-service, 3 to 1");
}

#[test]
fn a_broker_has_no_vote() {
    let broker = |node| pod("events", node, 0).labelled("strimzi.io/cluster", "events");
    let members = on_local_disk("w1").into_iter().chain([broker("s1"), broker("s2")]);
    assert_eq!(row(&six_nodes(members).deleted(), QUORUM), "lost, 1 to 0");
}

#[test]
fn volumes_are_listed_before_services() {
    let listed = rows(
        &six_nodes(on_local_disk("w1"))
            .object(local_on("w2", "zebra").with("spec.claimRef.namespace", json!("zoo")))
            .deleted(),
    );
    assert_eq!(listed, ["shop/w1: lost, 1 to 0", "zoo/zebra: lost, 1 to 0", "the quorum of shop/events: lost, 1 to 0"]);
}

fn instance(name: &str, node: &str) -> Value {
    claiming(name, pod("orders", node, 0))
        .with("metadata.name", json!(name))
        .labelled("cnpg.io/cluster", "orders")
        .labelled("cnpg.io/podRole", "instance")
}

fn postgres(namespace: &str, primary: &str) -> Value {
    let status = json!({ "currentPrimary": primary, "instancesStatus": { "healthy": ["first", "second", "third"] } });
    object("postgresql.cnpg.io/v1", "Cluster", namespace, "orders").with("status", status)
}

#[test]
fn a_standby_counts_the_members_that_stay_as_its_copies() {
    let standby = |others: Vec<Value>| {
        let own = [
            instance("second", "w1"),
            local_on("w1", "second"),
            postgres("other", "second"),
            postgres("shop", "first"),
        ];
        row(&six_nodes(own.into_iter().chain(others)).deleted(), "shop/second")
    };
    let on = |name: &str, node: &str| vec![instance(name, node), local_on(node, name)];
    assert_eq!(standby(on("first", "s1")), "loses-redundancy, 2 to 1");
    assert_eq!(standby([on("first", "s1"), on("third", "w2")].concat()), "loses-redundancy, 3 to 1");
    assert_eq!(standby(on("first", "w2")), "lost, 1 to 0");
    let failed = object("longhorn.io/v1beta2", "Replica", "longhorn-system", "r")
        .with("spec", json!({ "volumeName": "first", "nodeID": "s1" }));
    let with_no_healthy_copy = vec![instance("first", "s1"), volume("first", "driver.longhorn.io"), failed];
    assert_eq!(standby(with_no_healthy_copy), "may-be-lost, 1 to 0");
}
