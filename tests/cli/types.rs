//! Every built-in resource type against a dangerous change and a safe one.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::*;

const ORDERS: [&str; 2] = ["huaweicloud_cce_node_pool_scale", "huaweicloud_cce_nodes_remove"];
const AGENT_POOL: &str = "Microsoft.ContainerService/managedClusters/agentPools@2025-01-01";

/// Each type of the manual's table with what it is. Another test holds that table to the profiles.
fn types() -> Vec<(String, String)> {
    let page = std::fs::read_to_string(fixture("../docs/providers.md")).unwrap();
    let table = page.split_once("<!-- generated").unwrap().1.split_once("<!-- end").unwrap().0;
    let rows = table.lines().filter(|line| line.starts_with("| `")).map(|row| row.split('|').collect::<Vec<_>>());
    rows.map(|cells| (cells[1].trim_matches([' ', '`']).to_owned(), cells[2].trim().to_owned())).collect()
}

/// A plan that updates one resource, and as yet changes nothing of it.
pub fn resource(kind: &str, values: Value) -> Scenario {
    Scenario::of("written/no-profile-label")
        .field("type", json!(kind))
        .field("address", json!(format!("{kind}.workers")))
        .field("provider_name", json!(format!("example/{}", kind.split('_').next().unwrap())))
        .field("change.before", values.clone())
        .field("change.after", values)
        .both("id", json!("id-1"))
        .both("name", json!("workers"))
}

#[test]
fn deleting_any_pool_or_cluster_blocks_and_describing_it_does_not() {
    let is_a_resource = |(kind, role): &(String, String)| {
        (role.contains("cluster")
            || role.contains("machine")
            || ["node pool", "standalone node"].contains(&role.as_str()))
            && !kind.contains('/')
    };
    let mut tried = BTreeSet::new();
    for (kind, role) in types().into_iter().filter(is_a_resource) {
        println!("{kind}");
        let values = || match kind.as_str() {
            "azapi_resource" => json!({ "type": AGENT_POOL }),
            "aws_autoscaling_group" => json!({ "tag": [{ "key": "kubernetes.io/cluster/shop", "value": "owned" }] }),
            "huaweicloud_cce_node_pool_nodes_add" => json!({ "remove_nodes_on_delete": true }),
            "talos_machine" | "talos_machine_configuration_apply" => json!({ "on_destroy": { "reset": true } }),
            _ => json!({}),
        };
        let rule = if role == "cluster" || role.starts_with("cluster,") { "cluster-destroy" } else { "pool-delete" };
        let setting = format!("[[pool]]\naddress = '{kind}.*'\nnode = true\n");
        let resource = |kind, values| resource(kind, values).config(&setting);
        let deleted = resource(&kind, values()).deleted();
        assert_eq!((deleted.first()["rule"].as_str(), deleted.human().code), (Some(rule), 1));
        let safe = resource(&kind, values()).after("timeouts", json!({ "delete": "1h" }));
        let safe = if role == "node pool" { safe.live(0) } else { safe };
        safe.args(&["--fail-on", "warning"]).human().exits(0);
        tried.insert(kind);
    }
    let others = types().into_iter().filter(|(kind, _)| !tried.contains(kind)).map(|(kind, _)| kind);
    let tested_below = [
        "ibm_container_vpc_worker",
        "karpenter.sh/NodePool",
        "cluster.x-k8s.io/Cluster",
        "cluster.x-k8s.io/MachineDeployment",
        "controlplane.cluster.x-k8s.io/KubeadmControlPlane",
        "kubectl_manifest",
        "kubernetes_manifest",
    ];
    let tested_below = ACCESS.iter().map(|(kind, _)| *kind).chain(ORDERS).chain(tested_below).map(str::to_owned);
    assert_eq!(others.collect::<BTreeSet<_>>(), tested_below.collect());
}

/// The type, its values, then the attribute to edit, with its new value and the rule that fires.
const UPDATES: &str = r#"
alicloud_cs_kubernetes_node_pool | {"desired_size":3,"node_count":3} | desired_size | 0 | scale-down
alicloud_cs_managed_kubernetes | {"version":"1.30"} | version | "1.31" | node-roll
azapi_resource | {"type":"AGENT_POOL","body":{"properties":{"count":3,"orchestratorVersion":"1.30"}}} | body.properties.orchestratorVersion | "1.31" | node-roll
digitalocean_kubernetes_cluster | {"version":"1.30","node_pool":[{"name":"a","node_count":3}]} | version | "1.31" | node-roll
digitalocean_kubernetes_node_pool | {"node_count":3,"actual_node_count":3} | node_count | 1 | scale-down
exoscale_sks_nodepool | {"size":3} | size | 1 | scale-down
ibm_container_vpc_cluster | {"patch_version":"1"} | patch_version | "2" | node-roll
ibm_container_vpc_worker_pool | {"worker_count":2,"zones":[{"name":"a"},{"name":"b"}]} | zones | [{"name":"a"}] | scale-down
ionoscloud_k8s_node_pool | {"node_count":3,"k8s_version":"1.30"} | k8s_version | "1.31" | node-roll
linode_lke_cluster | {"k8s_version":"1.30","pool":[{"id":1,"count":3}]} | k8s_version | "1.31" | node-roll
linode_lke_node_pool | {"node_count":3} | node_count | 1 | scale-down
oci_containerengine_node_pool | {"node_config_details":[{"size":3}]} | node_config_details.0.size | 1 | scale-down
openstack_containerinfra_cluster_v1 | {"node_count":3,"cluster_template_id":"a"} | cluster_template_id | "b" | node-roll
openstack_containerinfra_nodegroup_v1 | {"node_count":3} | node_count | 1 | scale-down
ovh_cloud_project_kube | {"version":"1.30"} | version | "1.31" | node-roll
ovh_cloud_project_kube_nodepool | {"desired_nodes":3,"current_nodes":3} | desired_nodes | 1 | scale-down
rancher2_cluster_v2 | {"rke_config":[{"machine_pools":[{"name":"a","quantity":3}]}]} | rke_config.0.machine_pools.0.quantity | 1 | scale-down
rhcs_hcp_machine_pool | {"replicas":3,"aws_node_pool":{"instance_type":"m5.large"}} | aws_node_pool.instance_type | "m6i.large" | apply-rejected
rhcs_machine_pool | {"replicas":3} | taints | [{"key":"a","value":"b","schedule_type":"NoExecute"}] | evicting-taint
scaleway_k8s_cluster | {"version":"1.30"} | version | "1.31" | node-roll
scaleway_k8s_pool | {"size":3,"current_size":3,"version":"1.30"} | size | 1 | scale-down
stackit_ske_cluster | {"node_pools":[{"name":"a","machine_type":"c1.2"}]} | node_pools.0.machine_type | "c1.4" | node-roll
tencentcloud_kubernetes_node_pool | {"desired_capacity":3,"node_count":3} | desired_capacity | 1 | scale-down
yandex_kubernetes_node_group | {"scale_policy":[{"fixed_scale":[{"size":3}]}]} | node_taints | ["a=b:NoSchedule"] | node-roll
"#;

#[test]
fn an_update_in_place_is_judged_on_each_cloud() {
    for row in UPDATES.replace("AGENT_POOL", AGENT_POOL).trim().lines() {
        println!("{row}");
        let [kind, values, attribute, value, rule] = row.split(" | ").collect::<Vec<_>>().try_into().unwrap();
        let unchanged = || resource(kind, serde_json::from_str(values).unwrap());
        assert_eq!(unchanged().after(attribute, serde_json::from_str(value).unwrap()).first()["rule"], rule);
        unchanged().after("description", json!("new")).args(&["--fail-on", "warning"]).human().exits(0);
    }
}

#[test]
fn an_order_acts_when_it_is_created_and_not_when_it_is_forgotten() {
    for case in ["written/huawei-pool-scaled-to-zero", "written/huawei-nodes-removed"] {
        let scenario = Scenario::of(case);
        let entries = scenario.plan["resource_changes"].as_array().unwrap().clone();
        let order = entries.iter().position(|entry| ORDERS.iter().any(|kind| entry["type"] == *kind)).unwrap();
        scenario.human().exits(1);
        scenario.entry(order).field("change.before", entries[order]["change"]["after"].clone()).deleted().finds(&[]);
    }
}

const ROLE: &str = "arn:aws:iam::123456789012:role/nodes";
const AWS_AUTH: &str =
    r#"{"metadata":[{"name":"aws-auth"}],"data":{"mapRoles":"- rolearn: ROLE\n  groups: [system:nodes]\n"}}"#;
const ACCESS: [(&str, &str); 6] = [
    ("aws_eks_access_entry", r#"{"type":"EC2_LINUX","principal_arn":"ROLE"}"#),
    ("aws_iam_role", "{}"),
    (
        "aws_iam_role_policy_attachment",
        r#"{"role":"nodes","policy_arn":"arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy"}"#,
    ),
    ("kubernetes_config_map", AWS_AUTH),
    ("kubernetes_config_map_v1", AWS_AUTH),
    ("kubernetes_config_map_v1_data", AWS_AUTH),
];

#[test]
fn access_is_lost_only_by_a_pool_that_uses_it() {
    for (kind, values) in ACCESS {
        println!("{kind}");
        let deleted_beside = |pools_role: &str| {
            resource(kind, serde_json::from_str(&values.replace("ROLE", ROLE)).unwrap())
                .both("name", json!("nodes"))
                .deleted()
                .add("eks/forced-version-roll", "aws_eks_node_group.workers")
                .field("change.actions", json!(["no-op"]))
                .both("node_role_arn", json!(pools_role))
        };
        assert_eq!(deleted_beside(ROLE).first()["rule"], "node-access-lost");
        deleted_beside("arn:aws:iam::123456789012:role/others").finds(&[]);
    }
}

#[test]
fn access_is_not_lost_by_a_pool_that_goes_is_elsewhere_or_has_another_way_in() {
    let entry = |cluster: &str| json!({ "type": "EC2_LINUX", "principal_arn": ROLE, "cluster_name": cluster });
    let revoked_in = |cluster: &str| {
        resource("aws_eks_access_entry", entry(cluster))
            .deleted()
            .add("eks/forced-version-roll", "aws_eks_node_group.workers")
            .field("change.actions", json!(["no-op"]))
            .both("node_role_arn", json!(ROLE))
    };
    let granted_in = |cluster: &str| {
        revoked_in("shop")
            .add("written/no-profile-label", "aws_eks_access_entry.other")
            .field("type", json!("aws_eks_access_entry"))
            .field("change", json!({ "actions": ["create"], "before": null, "after": entry(cluster) }))
    };
    let with_cluster = |scenario: Scenario, actions: Value| {
        scenario
            .add("eks/cluster-access-config-replace", "aws_eks_cluster.main")
            .field("change.actions", actions)
            .both("access_config.0.authentication_mode", json!("API_AND_CONFIG_MAP"))
    };
    let loses = |scenario: Scenario| scenario.human().stdout.contains("node-access-lost");
    assert!(loses(revoked_in("shop")) && loses(granted_in("staging")));
    assert!(!loses(revoked_in("staging")) && !loses(granted_in("shop")));
    assert!(!loses(revoked_in("shop").deleted()));
    assert!(!loses(with_cluster(revoked_in("shop"), json!(["delete", "create"]))));
    assert!(!loses(with_cluster(Scenario::of("nodes/eks-aws-auth-drops-node-role"), json!(["no-op"]))));
}

fn node_pool(spec: Value) -> Value {
    json!({ "apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": { "name": "general" }, "spec": spec })
}

pub fn manifests(before: &Value, after: &Value) -> [Scenario; 2] {
    let as_yaml = resource("kubectl_manifest", json!({ "kind": before["kind"], "yaml_body": before.to_string() }));
    let as_value = resource("kubernetes_manifest", json!({ "manifest": before }));
    [as_yaml.after("yaml_body", json!(after.to_string())), as_value.after("manifest", after.clone())]
}

#[test]
fn a_node_pool_in_either_kind_of_manifest_drifts_at_its_budgets_pace() {
    let labelled = |team: &str, budget: &str| {
        node_pool(json!({
            "template": { "metadata": { "labels": { "team": team } } },
            "disruption": { "budgets": [{ "nodes": budget }] },
        }))
    };
    for (team, budget, verdict) in [
        ("a", "20%", &[][..]),
        ("b", "0", &[]),
        ("b", "20%", &["warning node-roll"]),
        ("b", "100%", &["error node-roll"]),
    ] {
        for scenario in manifests(&labelled("a", "10%"), &labelled(team, budget)) {
            scenario.finds(verdict);
        }
    }
    let pool = labelled("a", "10%");
    for scenario in manifests(&pool, &pool) {
        scenario.deleted().finds(&["error pool-delete"]);
    }
}

#[test]
fn yaml_that_does_not_parse_is_refused_only_where_it_may_be_a_pool() {
    let broken = |kind: &str| {
        resource(
            "kubectl_manifest",
            json!({ "api_version": "karpenter.sh/v1", "kind": kind, "yaml_body": format!("kind: {kind}") }),
        )
        .after("yaml_body", json!("spec: [hunter2"))
        .human()
    };
    broken("NodePool").exits(2).says("kubectl_manifest.workers").never_says("hunter2");
    broken("Service").exits(0);
}

#[test]
fn a_node_classes_user_data_is_never_printed() {
    let class = |data: &str| json!({ "apiVersion": "karpenter.k8s.aws/v1", "kind": "EC2NodeClass", "metadata": { "name": "default" }, "spec": { "userData": data } });
    let pool = node_pool(json!({ "template": { "spec": { "nodeClassRef": { "name": "default" } } } }));
    for scenario in manifests(&class("join hunter1"), &class("join hunter2")) {
        let scenario = scenario
            .add("written/no-profile-label", "kubernetes_manifest.pool")
            .field("type", json!("kubernetes_manifest"))
            .field(
                "change",
                json!({ "actions": ["no-op"], "before": { "manifest": pool }, "after": { "manifest": pool } }),
            );
        scenario.finds(&["warning node-roll"]);
        for format in FORMATS {
            scenario.format(format).never_says("hunter");
        }
    }
}

#[test]
fn a_type_without_a_profile_is_never_passed_in_silence() {
    for kind in ["vultr_kubernetes", "civo_kubernetes_cluster", "upcloud_kubernetes_cluster", "rancher2_cluster"] {
        assert_eq!(resource(kind, json!({})).deleted().first()["rule"], "cluster-destroy", "{kind}");
        resource(kind, json!({})).after("version", json!("2")).finds(&["note no-profile"]);
    }
    resource("civo_kubernetes_node_pool", json!({}))
        .after("size", json!("x"))
        .finds(&["note no-profile"])
        .says("1 more pool could not be checked");
    let no_clusters = ["azurerm_arc_kubernetes_cluster", "aws_ecs_cluster", "aws_rds_cluster", "aws_autoscaling_group"];
    for kind in no_clusters {
        resource(kind, json!({})).deleted().finds(&[]);
    }
}

#[test]
fn a_roll_of_all_nodes_at_once_is_no_roll_in_turn() {
    let paced = |pace: Value| {
        Scenario::of("eks/forced-version-roll")
            .both("force_update_version", Value::Null)
            .both("update_config", json!([pace]))
    };
    paced(json!({ "max_unavailable": 1 })).finds(&["warning node-roll 3"]).says("in turn");
    paced(json!({ "max_unavailable": 3 })).finds(&["error node-roll 3"]);
    paced(json!({ "max_unavailable_percentage": 100 }))
        .finds(&["error node-roll 3"])
        .never_says("draining them in turn");
}

#[test]
fn a_new_order_of_a_node_pools_taints_drifts_nothing() {
    let taints = |keys: [&str; 2]| json!(keys.map(|key| json!({ "key": key, "effect": "NoSchedule" })));
    let pool = |keys| node_pool(json!({ "template": { "spec": { "taints": taints(keys) } } }));
    manifests(&pool(["a", "b"]), &pool(["b", "a"])).iter().for_each(|reordered| _ = reordered.finds(&[]));
    manifests(&pool(["a", "b"]), &pool(["b", "c"])).iter().for_each(|edited| _ = edited.finds(&["warning node-roll"]));
}

#[test]
fn a_machine_that_leaves_an_ack_pools_list_is_a_node_that_goes() {
    let with = |ids: &[&str]| {
        resource("alicloud_cs_kubernetes_node_pool", json!({ "node_count": 2, "instances": ["a", "b"] }))
            .after("instances", json!(ids))
    };
    with(&["a"]).finds(&["warning scale-down 1"]);
    with(&["a", "b", "c"]).finds(&[]);
    assert_eq!(with(&["a", "c"]).first()["rule"], "node-roll");
}

#[test]
fn ranchers_nodes_are_found_by_the_names_of_their_machines() {
    let labelled = |machine: &str| {
        crate::small_cluster::Edit::labelled(
            crate::small_cluster::node(machine),
            "plan.cattle.io/machine-name",
            machine,
        )
    };
    let scenario = ["shop-old-abcde-fghij", "shop-old-v2-abcde-fghij"]
        .iter()
        .fold(Scenario::of("facts/rancher-labels-stick-to-position"), |all, machine| {
            all.object(labelled(machine)).object(crate::small_cluster::local_on(machine, machine))
        });
    assert_eq!(scenario.first()["data_lost"], json!(["shop/shop-old-abcde-fghij"]));
}
