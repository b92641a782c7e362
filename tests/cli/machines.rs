//! Plain machines: which are nodes, what an update does to them, and what the advice says.

use serde_json::{Value, json};

use crate::support::*;
use crate::types::{manifests, resource};

const EVERY_NODE: &str = "machines/hcloud-image-replaces-every-node";
const ONE_OF_THREE: &str = "machines/hcloud-one-of-three-while-another-is-down";
const BUSY_WORKER: &str = "machines/otc-system-disk-replaces-busy-worker";
const ALL_ARE_NODES: &str = "[[pool]]\naddress = '*'\nnode = true\n";

fn rules(scenario: &Scenario) -> Vec<String> {
    let found = scenario.format("json").findings().into_iter().filter(|finding| finding["severity"] != "note");
    found
        .map(|finding| format!("{} {}", finding["severity"].as_str().unwrap(), finding["rule"].as_str().unwrap()))
        .collect()
}

fn edit_node(scenario: Scenario, name: &str, path: &str, value: Value) -> Scenario {
    scenario.objects(|items| {
        let node = items.iter_mut().find(|item| item["kind"] == "Node" && item["metadata"]["name"] == name);
        set(node.unwrap(), path, value);
    })
}

#[test]
fn signs_tell_a_node_and_its_role_from_other_machines() {
    const MEMBER: &[&str] = &["error pool-delete", "error quorum-lost"];
    const WORKER: &[&str] = &["error pool-delete"];
    let k3s = |rest: &str| format!("#!/bin/sh\n# Wait for the server.\ncurl -sfL https://get.k3s.io | {rest}");
    let cases: [(&str, Value, String, &[&str]); 18] = [
        ("a", json!({ "kubernetes.io/cluster/shop": "owned" }), String::new(), WORKER),
        ("a", json!({ "k8s.io/role/master": "1" }), String::new(), MEMBER),
        ("a", json!({ "Role": "control-plane" }), String::new(), MEMBER),
        ("shop-db-1", json!({ "engine": "k3s", "role": "agent_node" }), String::new(), &["error stateful-destroy"]),
        ("shop-server-1", json!({ "engine": "k3s" }), String::new(), MEMBER),
        ("a", json!({}), k3s("sh -"), MEMBER),
        ("a", json!({}), k3s("K3S_URL=https://a:6443 sh -"), WORKER),
        ("a", json!({}), k3s("sh -s - server --datastore-endpoint=mysql://a"), WORKER),
        ("a", json!({}), "kubeadm join a:6443 \\\n  --control-plane".to_owned(), MEMBER),
        // "kubeadm join a:6443" in Base64.
        ("a", json!({}), "a3ViZWFkbSBqb2luIGE6NjQ0Mw==".to_owned(), WORKER),
        ("k8s-worker-1", json!({}), String::new(), &["warning pool-delete"]),
        ("k8s-master01", json!({}), String::new(), &["warning pool-delete", "warning quorum-lost"]),
        (
            "kubernetes-shop-bastion-0",
            json!({ "kubernetes.io/cluster/shop": "owned" }),
            "kubectl get nodes".to_owned(),
            &[],
        ),
        ("shop-nat-router", json!({ "engine": "k3s", "role": "nat_router" }), String::new(), &[]),
        ("postgres-master", json!({ "cluster": "k8s-shop", "role": "master" }), String::new(), &[]),
        ("spark-worker-1", json!({ "cluster": "k8s-shop", "role": "worker" }), String::new(), &[]),
        ("worker-1", json!({ "cluster": "shop", "role": "worker" }), String::new(), &[]),
        ("builder", json!({}), "# kubeadm join is not run here".to_owned(), &[]),
    ];
    for (name, mut tags, script, expected) in cases {
        tags["Name"] = json!(name);
        let machine = resource("aws_instance", json!({ "tags": tags, "user_data": script })).deleted();
        assert_eq!(rules(&machine), expected, "{tags} {script}");
    }
}

#[test]
fn a_plain_worker_is_a_node_beside_the_control_plane_of_its_cluster() {
    let beside =
        |cluster: &str| Scenario::of(EVERY_NODE).both("labels", json!({ "cluster": cluster, "role": "worker" }));
    beside("shop").human().says("Checked 5 machines");
    beside("other").human().says("Checked 4 machines").says("1 machine that does not look like a node is destroyed");
}

#[test]
fn the_settings_overrule_the_signs_either_way() {
    let denied = Scenario::of(EVERY_NODE).config("[[pool]]\naddress = 'hcloud_server.*'\nnode = false\n");
    denied.finds(&[]).says("5 machines that do not look like nodes are destroyed");
    let plain = || resource("hcloud_server", json!({})).deleted();
    plain().config(ALL_ARE_NODES).finds(&["error pool-delete 1"]);
    plain()
        .config("[[pool]]\naddress = '*'\ncontrol-plane = true\n")
        .finds(&["error pool-delete 1", "error quorum-lost 1"]);
    plain().config("[[pool]]\naddress = '*'\n").human().exits(2).says("needs stateful, node or control-plane");
    let unknown = || resource("example_box", json!({})).deleted();
    assert!(rules(&unknown().config(ALL_ARE_NODES)).is_empty());
    unknown().config("[[pool]]\naddress = 'example_box.*'\nnode = true\n").finds(&["error pool-delete 1"]);
}

#[test]
fn a_name_or_an_address_alone_makes_a_node_and_clears_none() {
    let drained = || {
        edit_node(Scenario::of(BUSY_WORKER), "ecs-shop-b.novalocal", "spec.unschedulable", json!(true)).objects(
            |items| {
                items.retain(|item| {
                    item["spec"]["nodeName"] != "ecs-shop-b.novalocal" || item["metadata"]["namespace"] == "kube-system"
                })
            },
        )
    };
    drained().human().exits(0).says("is drained");
    for (path, value) in [("name", "other"), ("nics.0.ip_address", "10.9.9.9")] {
        drained()
            .entry(1)
            .both(path, json!(value))
            .human()
            .exits(1)
            .says("only the machine's name or only its address");
    }
    let another =
        edit_node(Scenario::of(BUSY_WORKER), "ecs-shop-b.novalocal", "spec.providerID", json!("openstack:///another"));
    another.finds(&[]);
}

#[test]
fn members_are_counted_as_each_distribution_shows_them() {
    let healthy = || {
        let ready =
            edit_node(Scenario::of(ONE_OF_THREE), "shop-control-plane-3", "status.conditions.0.status", json!("True"));
        edit_node(ready, "shop-control-plane-3", "spec.taints", json!([]))
    };
    healthy().human().exits(0).says("Take it out of etcd");
    let two = || Scenario::of("machines/safe-hcloud-one-of-two-with-external-datastore");
    let on = |info: Value| {
        (1..=2)
            .fold(two(), |all, n| edit_node(all, &format!("shop-control-plane-{n}"), "status.nodeInfo", info.clone()))
    };
    assert_eq!(rules(&on(json!({ "osImage": "Talos (v1.11.5)" }))), ["error quorum-lost"]);
    on(json!({})).human().exits(1).says("the control plane is taken to run it");
    let lone = edit_node(two(), "shop-control-plane-1", "metadata.labels", json!({}));
    lone.human().exits(1).says("the cluster's only server");
}

#[test]
fn a_targeted_plan_counts_the_members_that_only_state_has() {
    let targeted = |kept: usize| {
        let mut scenario = Scenario::of(EVERY_NODE);
        scenario.plan["resource_changes"].as_array_mut().unwrap().drain(..5 - kept);
        scenario.plan["complete"] = json!(false);
        rules(&scenario)
    };
    assert_eq!(targeted(1), ["error pool-replace"]);
    assert_eq!(targeted(2), ["error pool-replace", "error quorum-lost", "error pool-replace"]);
}

#[test]
fn a_restart_blocks_only_where_it_takes_too_many_at_once() {
    let restarting = |kept: &[usize]| {
        let all = Scenario::of("machines/proxmox-memory-reboots-every-worker");
        kept.iter().fold(all, |all, entry| all.entry(*entry).after("memory.0.dedicated", json!(8192)))
    };
    assert_eq!(rules(&restarting(&[0])), ["warning node-roll"; 2]);
    let all = restarting(&[]);
    all.human().exits(1).says("every worker").says("-target=proxmox_virtual_environment_vm.worker");
    assert_eq!(all.first()["data_lost"], json!([]));
}

#[test]
fn an_update_in_place_wipes_restarts_or_spares_each_type() {
    let cases = [
        ("aws_instance", json!({}), "instance_type", json!("m6i.xlarge"), "restarts"),
        ("hcloud_server", json!({}), "server_type", json!("cx43"), "restarts"),
        (
            "proxmox_virtual_environment_vm",
            json!({ "hotplug": "cpu,disk" }),
            "memory",
            json!([{ "dedicated": 1 }]),
            "restarts",
        ),
        (
            "proxmox_virtual_environment_vm",
            json!({ "hotplug": "cpu,memory" }),
            "memory",
            json!([{ "dedicated": 1 }]),
            "No findings",
        ),
        ("proxmox_vm_qemu", json!({}), "memory", json!(1), "may restart"),
        ("proxmox_vm_qemu", json!({ "automatic_reboot": false }), "memory", json!(1), "No findings"),
        ("vsphere_virtual_machine", json!({ "memory": 1 }), "memory", json!(2), "restarts"),
        (
            "vsphere_virtual_machine",
            json!({ "memory": 1, "memory_hot_add_enabled": true }),
            "memory",
            json!(2),
            "No findings",
        ),
        ("vsphere_virtual_machine", json!({ "disk": [{ "label": "a" }] }), "disk.0.label", json!("b"), "may rebuild"),
        ("openstack_compute_instance_v2", json!({}), "image_name", json!("new"), "erases its root disk"),
        (
            "openstack_compute_instance_v2",
            json!({ "power_state": "shutoff" }),
            "power_state",
            json!("active"),
            "No findings",
        ),
        ("opentelekomcloud_compute_instance_v2", json!({}), "power_state", json!("shutoff"), "stops the machine"),
        ("opentelekomcloud_ecs_instance_v1", json!({}), "flavor", json!("s3"), "restarts"),
        ("huaweicloud_compute_instance", json!({}), "image_id", json!("new"), "erases the system disk"),
        ("google_compute_instance", json!({}), "machine_type", json!("e2"), "apply will refuse"),
        (
            "google_compute_instance",
            json!({ "allow_stopping_for_update": true }),
            "machine_type",
            json!("e2"),
            "restarts",
        ),
        ("google_compute_region_instance_group_manager", json!({}), "version", json!([{ "name": "b" }]), "No findings"),
        ("azurerm_linux_virtual_machine", json!({}), "size", json!("D4"), "restarts"),
        ("digitalocean_droplet", json!({}), "size", json!("s-8"), "restarts"),
        (
            "oci_core_instance",
            json!({ "source_details": [{}] }),
            "source_details.0.source_id",
            json!("new"),
            "swaps the boot volume",
        ),
        ("libvirt_domain", json!({ "devices": { "disks": [{ "boot": 1 }] } }), "title", json!("b"), "restarts"),
        ("harvester_virtualmachine", json!({ "restart_after_update": true }), "cpu", json!(4), "restarts"),
        ("harvester_virtualmachine", json!({}), "cpu", json!(4), "No findings"),
        (
            "talos_machine_configuration_apply",
            json!({ "apply_mode": "reboot" }),
            "config_patches",
            json!(["a"]),
            "restarts",
        ),
        (
            "talos_machine_configuration_apply",
            json!({ "apply_mode": "staged" }),
            "config_patches",
            json!(["a"]),
            "No findings",
        ),
        ("talos_machine", json!({}), "image", json!("v2"), "restarts"),
    ];
    for (kind, values, attribute, value, expected) in cases {
        println!("{kind}.{attribute}");
        resource(kind, values).after(attribute, value).config(ALL_ARE_NODES).human().says(expected);
    }
}

#[test]
fn a_controller_that_paces_its_members_keeps_the_quorum_until_the_last_goes() {
    let plane = |version: &str, replicas: u32| {
        let spec = json!({ "version": version, "replicas": replicas });
        json!({ "apiVersion": "controlplane.cluster.x-k8s.io/v1beta2", "kind": "KubeadmControlPlane", "metadata": { "name": "shop" }, "spec": spec })
    };
    let [rolled, _] = manifests(&plane("v1.33.0", 3), &plane("v1.34.0", 3));
    assert_eq!(rules(&rolled), ["warning node-roll"]);
    let [shrunk, _] = manifests(&plane("v1.33.0", 3), &plane("v1.33.0", 1));
    assert_eq!(rules(&shrunk), ["warning scale-down"]);
    assert_eq!(rules(&rolled.deleted()), ["error pool-delete", "error quorum-lost"]);
    let cluster =
        json!({ "apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Cluster", "metadata": { "name": "shop" } });
    let [whole, _] = manifests(&cluster, &cluster);
    assert_eq!(rules(&whole.deleted()), ["error cluster-destroy"]);
}

#[test]
fn cluster_apis_nodes_are_found_by_their_owner() {
    let node = |name: &str, owner: &str| json!({ "kind": "Node", "metadata": { "name": name, "annotations": { "cluster.x-k8s.io/owner-name": owner } } });
    let scenario = Scenario::of("machines/capi-machine-deployment-removed")
        .object(node("a", "batch-x7k2p"))
        .object(node("b", "batch-gpu-x7k2p"));
    scenario.human().says("kubectl cordon node/a kubectl drain");
}

#[test]
fn no_script_is_printed_from_the_machine_or_from_the_file_that_it_uses() {
    let secret = json!({ "guestinfo.metadata": "join with Example-Join-1" });
    let machine = resource("vsphere_virtual_machine", json!({ "extra_config": {} })).after("extra_config", secret);
    let talos = resource("talos_machine_configuration_apply", json!({ "apply_mode": "reboot" }))
        .after("config_patches", json!(["Example-Join-1"]));
    for scenario in [machine, talos].map(|scenario| scenario.config(ALL_ARE_NODES)) {
        FORMATS.iter().for_each(|format| _ = scenario.format(format).says("node-roll").never_says("Example-Join-1"));
    }
}

#[test]
fn the_steps_for_several_machines_take_one_and_add_no_pool() {
    let report = Scenario::with_sources(EVERY_NODE).human();
    report.says("ignore_changes = [image]").says("-replace=hcloud_server.control_plane[0]");
    report.never_says("-replace=hcloud_server.control_plane[1]").never_says("second");
}

#[test]
fn a_snapshot_without_hosts_does_not_contradict_its_dump() {
    let scenario = Scenario::of("cluster/safe-drained-pool-removed");
    scenario.command("check");
    let mut snapshot = run(poolguard(scenario.folder.path()).args(["snapshot", "--cluster", "cluster.json"])).json();
    snapshot["nodes"]["items"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|node| _ = node.as_object_mut().unwrap().remove("host").unwrap());
    scenario
        .file("old.json", snapshot.to_string())
        .args(&["--cluster", "old.json"])
        .human()
        .exits(0)
        .says("is drained");
}
