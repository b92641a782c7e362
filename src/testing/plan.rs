//! A plan that is written value by value, and taken through the stages in this process.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::facts;
use crate::impact;
use crate::inventory::live_nodes::{self, ClusterIdFlag, Evidence, ObjectDoubts};
use crate::inventory::{NodeClues, Resources};
use crate::kubernetes::Index;
use crate::profiles::{Catalog, Versions};
use crate::rules::{self, Analysis, Rule, Severity};
use crate::simulate::{self, ClusterModel};
use crate::terraform::plan::{self};

const NODE_ROLE: &str = "arn:aws:iam::111122223333:role/nodes";

/// An edit applies to the first resource. All pools are in the cluster `shop`.
pub struct TestPlan {
    entries: Vec<Value>,
    objects: Option<Vec<Value>>,
    live: Option<u64>,
}

/// A resource that does not change yet.
pub fn resource(kind: &str, name: &str, values: Value) -> TestPlan {
    let change = json!({ "actions": ["no-op"], "before": values, "after": values, "before_sensitive": {} });
    let entry = json!({ "address": format!("{kind}.{name}"), "mode": "managed", "type": kind, "change": change });
    TestPlan { entries: vec![entry], objects: None, live: None }
}

pub fn cce_pool(name: &str, count: u64) -> TestPlan {
    let values = json!({
        "id": name, "name": name, "cluster_id": "shop", "flavor": "large", "availability_zone": "b", "initial_node_count": count,
    });
    resource("opentelekomcloud_cce_node_pool_v3", name, values)
}

/// `count` is for each zone.
pub fn gke_pool(name: &str, zones: &[&str], count: u64) -> TestPlan {
    let values = json!({
        "name": name, "cluster": "shop", "node_count": count, "node_locations": zones, "autoscaling": [],
        "node_config": [{ "machine_type": "large" }],
    });
    resource("google_container_node_pool", name, values)
}

pub fn eks_pool(name: &str, count: u64) -> TestPlan {
    let values = json!({
        "node_group_name": name, "cluster_name": "shop", "version": "1.32", "node_role_arn": NODE_ROLE,
        "instance_types": ["large"], "scaling_config": [{ "desired_size": count, "min_size": count, "max_size": count }],
    });
    resource("aws_eks_node_group", name, values)
}

/// A k3s machine, labelled as kube-hetzner does.
pub fn server(name: &str, role: &str) -> TestPlan {
    let labels = json!({ "cluster": "shop", "engine": "k3s", "role": role });
    resource("hcloud_server", name, json!({ "id": name, "name": name, "server_type": "cx23", "labels": labels }))
}

/// It lets the nodes of every [`eks_pool`] join.
pub fn access_entry() -> TestPlan {
    let values = json!({ "cluster_name": "shop", "principal_arn": NODE_ROLE, "type": "EC2_LINUX" });
    resource("aws_eks_access_entry", "nodes", values)
}

pub fn namespace(name: &str) -> TestPlan {
    resource("kubernetes_namespace", name, json!({ "metadata": [{ "name": name }] }))
}

impl TestPlan {
    fn set(mut self, part: &str, value: Value) -> TestPlan {
        self.entries[0]["change"][part] = value;
        self
    }

    /// A resource that did not change is now updated.
    fn edit(mut self, part: &str, key: &str, value: Value) -> TestPlan {
        let change = &mut self.entries[0]["change"];
        change[part][key] = value;
        if change["actions"] == json!(["no-op"]) { self.set("actions", json!(["update"])) } else { self }
    }

    pub fn before(self, key: &str, value: Value) -> TestPlan {
        self.edit("before", key, value)
    }

    pub fn after(self, key: &str, value: Value) -> TestPlan {
        self.edit("after", key, value)
    }

    pub fn both(self, key: &str, value: Value) -> TestPlan {
        self.before(key, value.clone()).after(key, value)
    }

    pub fn unknown(self, key: &str) -> TestPlan {
        self.edit("after_unknown", key, json!(true))
    }

    pub fn created(self) -> TestPlan {
        self.set("actions", json!(["create"])).set("before", Value::Null)
    }

    pub fn deleted(self) -> TestPlan {
        self.set("actions", json!(["delete"])).set("after", Value::Null)
    }

    pub fn replaced_for(self, attributes: &[&str]) -> TestPlan {
        let paths = attributes.iter().map(|attribute| json!([attribute])).collect();
        self.set("actions", json!(["delete", "create"])).set("replace_paths", paths)
    }

    pub fn created_first(self) -> TestPlan {
        self.set("actions", json!(["create", "delete"]))
    }

    pub fn and(mut self, other: TestPlan) -> TestPlan {
        self.entries.extend(other.entries);
        self
    }

    /// Adds objects to the cluster evidence.
    pub fn on(mut self, objects: impl IntoIterator<Item = Value>) -> TestPlan {
        self.objects.get_or_insert_default().extend(objects);
        self
    }

    /// `--live-count`, for every pool.
    pub fn live(self, count: u64) -> TestPlan {
        TestPlan { live: Some(count), ..self }
    }

    /// The pools are in the order of their addresses.
    pub fn analyse<T>(&self, look: impl for<'a> FnOnce(&'a Analysis<'a>) -> T) -> T {
        let json =
            json!({ "format_version": "1.2", "planned_values": {}, "resource_changes": self.entries }).to_string();
        let select = |plans: &[plan::Plan<'_>]| Resources::select(&plans[0], &Catalog::default());
        let resources = plan::read(json.as_bytes(), select).unwrap().unwrap();

        let facts = self.objects.as_deref().map(facts);
        let index = facts.as_ref().map(Index::new);
        let clues = NodeClues { index: index.as_ref(), ..NodeClues::NONE };
        let inventory = resources.inventory(&Versions::default(), clues).unwrap();
        let (cluster_id, now) = (ClusterIdFlag::new(Some("shop"), [&inventory].into_iter()), Timestamp::UNIX_EPOCH);
        let evidence = index.as_ref().map(|index| Evidence { index, cluster_id, max_age: SignedDuration::MAX, now });
        let live_nodes = live_nodes::find(&inventory, evidence, |_| self.live);
        let impact = impact::of(&inventory, &live_nodes).unwrap();
        let model = index.as_ref().map(|index| ClusterModel::new(index, now));
        let outcome = model.as_ref().map(|model| model.play(&impact.disruption, &[]));
        let doubts = evidence.map(|evidence| ObjectDoubts::of(&inventory, &live_nodes, evidence));
        let availability = simulate::availability(&impact.disruption, index.as_ref());
        look(&Analysis::new(&inventory, &live_nodes, &impact, &availability, outcome.as_ref().zip(doubts), |_| None))
    }

    /// The severity and the number of nodes of each violation of `rule`, before levels and waivers.
    pub fn finds(&self, rule: Rule) -> Vec<(Severity, Option<u64>)> {
        self.analyse(|analysis| {
            let all = rules::judge(analysis).into_iter().flat_map(|found| found.violations);
            all.filter(|found| found.rule == rule).map(|found| (found.severity, found.nodes_removed_max)).collect()
        })
    }
}
