//! Stands in for the cloud and the kubelets, beside a real scheduler and real controllers.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::api_server::{self, admin};
use crate::programs::{Server, free_port, program};

const NODES: &str = "api/v1/nodes";
const POLL: Duration = Duration::from_millis(25);
/// How long nothing must move before a Pending pod or a refused eviction is believed.
const QUIET: Duration = Duration::from_millis(500);

pub struct Cloud {
    agent: ureq::Agent,
    port: u16,
    namespace: String,
    /// How many pods the namespace's Deployments want.
    replicas: usize,
    _servers: Vec<Server>,
}

fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

fn has_condition(pod: &Value, kind: &str, status: &str) -> bool {
    pod["status"]["conditions"]
        .as_array()
        .into_iter()
        .flatten()
        .any(|condition| condition["type"] == kind && condition["status"] == status)
}

impl Cloud {
    pub fn start(folder: &Path) -> Cloud {
        let mut servers = Vec::from(api_server::start(folder));
        let port = free_port();
        let is_up = || std::net::TcpStream::connect(("127.0.0.1", port)).is_ok();
        servers.insert(
            0,
            Server::start(admin(folder).args(["proxy", "--address=127.0.0.1", &format!("--port={port}")]), is_up),
        );
        let shared = format!(
            "--master=http://127.0.0.1:{port} --leader-elect=false --secure-port=0 --kube-api-qps=1000 --kube-api-burst=1000"
        );
        let controllers = "--controllers=deployment,replicaset,disruption";
        servers.insert(
            0,
            Server::start(program("kube-controller-manager", folder).args(shared.split(' ')).arg(controllers), || true),
        );
        servers.insert(0, Server::start(program("kube-scheduler", folder).args(shared.split(' ')), || true));
        let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into();
        Cloud { agent, port, namespace: String::new(), replicas: 0, _servers: servers }
    }

    fn send(&self, method: &str, path: &str, body: &Value) -> (u16, Value) {
        let content_type = if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
        let request =
            ureq::http::Request::builder().method(method).uri(format!("http://127.0.0.1:{}/{path}", self.port));
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let mut answer = self.agent.run(request.header("Content-Type", content_type).body(body).unwrap()).unwrap();
        (answer.status().as_u16(), serde_json::from_reader(answer.body_mut().as_reader()).unwrap())
    }

    /// An object may have gone meanwhile.
    fn call(&self, method: &str, path: &str, body: &Value) -> Value {
        let (status, answer) = self.send(method, path, body);
        assert!(status < 300 || status == 404 && method != "POST", "{method} {path}: {answer}");
        answer
    }

    fn path(&self, resource: &str) -> String {
        let group = match resource {
            "deployments" | "replicasets" => "apis/apps/v1",
            "poddisruptionbudgets" => "apis/policy/v1",
            _ => "api/v1",
        };
        format!("{group}/namespaces/{}/{resource}", self.namespace)
    }

    /// Without those that are Terminating.
    fn pods(&self) -> Vec<Value> {
        let mut pods = self.call("GET", &self.path("pods"), &Value::Null)["items"].as_array().unwrap().clone();
        pods.retain(|pod| pod["metadata"]["deletionTimestamp"].is_null());
        pods
    }

    fn pods_on(&self, node: &Value) -> Vec<Value> {
        self.pods().into_iter().filter(|pod| pod["spec"]["nodeName"] == name(node)).collect()
    }

    pub fn open(&mut self, namespace: String, deployments: &[Value], budgets: &[Value]) {
        self.call("POST", "api/v1/namespaces", &json!({ "metadata": { "name": namespace } }));
        self.namespace = namespace;
        self.replicas = deployments.iter().map(|one| one["spec"]["replicas"].as_u64().unwrap() as usize).sum();
        budgets.iter().for_each(|budget| _ = self.call("POST", &self.path("poddisruptionbudgets"), budget));
        deployments.iter().for_each(|deployment| _ = self.call("POST", &self.path("deployments"), deployment));
        self.settle();
    }

    pub fn close(&self) {
        for resource in ["deployments", "replicasets", "pods", "poddisruptionbudgets"] {
            self.call("DELETE", &self.path(resource), &Value::Null);
        }
        self.call("DELETE", NODES, &Value::Null);
        // A controller may have made one more before it saw that its owner was gone.
        std::thread::sleep(4 * POLL);
        for resource in ["replicasets", "pods"] {
            self.call("DELETE", &self.path(resource), &json!({ "gracePeriodSeconds": 0 }));
        }
    }

    pub fn add(&self, node: &Value) {
        self.call("POST", NODES, node);
    }

    pub fn dump(&self) -> String {
        [NODES.to_owned(), self.path("pods"), self.path("poddisruptionbudgets")]
            .map(|path| self.call("GET", &path, &Value::Null).to_string())
            .join("\n")
    }

    /// Starts each pod that gets a node, until all run or the rest stay Pending.
    pub fn settle(&self) {
        let running =
            json!({ "status": { "phase": "Running", "conditions": [{ "type": "Ready", "status": "True" }] } });
        let (deadline, mut last_change) = (Instant::now() + Duration::from_secs(120), Instant::now());
        loop {
            let pods = self.pods();
            let (placed, waiting): (Vec<&Value>, Vec<&Value>) =
                pods.iter().partition(|pod| pod["spec"]["nodeName"].is_string());
            let starting: Vec<&&Value> = placed.iter().filter(|pod| !has_condition(pod, "Ready", "True")).collect();
            starting.iter().for_each(|pod| {
                _ = self.call("PATCH", &format!("{}/{}/status", self.path("pods"), name(pod)), &running)
            });
            let is_refused = |pod: &&Value| {
                has_condition(pod, "PodScheduled", "False") && pod["status"]["nominatedNodeName"].is_null()
            };
            let is_still = pods.len() == self.replicas && starting.is_empty() && waiting.iter().all(is_refused);
            if !is_still {
                last_change = Instant::now();
            } else if waiting.is_empty() || last_change.elapsed() > QUIET {
                return;
            }
            assert!(Instant::now() < deadline, "the cluster does not settle: {pods:?}");
            std::thread::sleep(POLL);
        }
    }

    pub fn placement(&self) -> String {
        self.pods()
            .iter()
            .map(|pod| format!("{}@{} ", pod["metadata"]["labels"]["app"], pod["spec"]["nodeName"]))
            .collect()
    }

    /// How many pods of each Deployment have no node.
    pub fn pending(&self) -> BTreeMap<String, usize> {
        let mut pending = BTreeMap::new();
        for pod in self.pods().iter().filter(|pod| pod["spec"]["nodeName"].is_null()) {
            *pending.entry(self.workload(pod)).or_default() += 1;
        }
        pending
    }

    /// The Deployments that run on these nodes, and on no other.
    pub fn only_on(&self, nodes: &[Value]) -> BTreeSet<String> {
        let running = self.pods().into_iter().filter(|pod| pod["spec"]["nodeName"].is_string());
        let (here, elsewhere): (Vec<Value>, Vec<Value>) =
            running.partition(|pod| nodes.iter().any(|node| pod["spec"]["nodeName"] == name(node)));
        let [here, elsewhere] =
            [here, elsewhere].map(|pods| BTreeSet::from_iter(pods.iter().map(|pod| self.workload(pod))));
        &here - &elsewhere
    }

    fn workload(&self, pod: &Value) -> String {
        format!("{}/Deployment/{}", self.namespace, pod["metadata"]["labels"]["app"].as_str().unwrap())
    }

    /// With no drain.
    pub fn remove(&self, nodes: &[Value]) {
        nodes.iter().for_each(|node| _ = self.call("DELETE", &format!("{NODES}/{}", name(node)), &Value::Null));
        self.delete_pods_on(nodes, 0);
    }

    /// As the control plane treats nodes that do not answer, without the five minutes that it waits.
    /// No kubelet confirms that their pods have ended, so those stay Terminating.
    pub fn cut_off(&self, nodes: &[Value]) {
        for node in nodes {
            let mut taints = node["spec"]["taints"].as_array().cloned().unwrap_or_default();
            taints.extend(
                ["NoSchedule", "NoExecute"]
                    .map(|effect| json!({ "key": "node.kubernetes.io/unreachable", "effect": effect })),
            );
            self.call("PATCH", &format!("{NODES}/{}", name(node)), &json!({ "spec": { "taints": taints } }));
        }
        self.delete_pods_on(nodes, 30);
    }

    fn delete_pods_on(&self, nodes: &[Value], grace_seconds: u32) {
        // The scheduler must have seen them go before their pods are made again.
        std::thread::sleep(4 * POLL);
        for pod in nodes.iter().flat_map(|node| self.pods_on(node)) {
            let options = json!({ "gracePeriodSeconds": grace_seconds });
            self.call("DELETE", &format!("{}/{}", self.path("pods"), name(&pod)), &options);
        }
        self.settle();
    }

    /// Returns the budgets that go on refusing.
    pub fn drain(&self, node: &Value) -> BTreeSet<String> {
        self.call("PATCH", &format!("{NODES}/{}", name(node)), &json!({ "spec": { "unschedulable": true } }));
        std::thread::sleep(4 * POLL);
        let evict = |pod: &Value| {
            let eviction = json!({ "apiVersion": "policy/v1", "kind": "Eviction", "metadata": { "name": name(pod) } });
            self.send("POST", &format!("{}/{}/eviction", self.path("pods"), name(pod)), &eviction).0 < 300
        };
        let mut last_eviction = Instant::now();
        loop {
            let left = self.pods_on(node);
            if left.is_empty() || last_eviction.elapsed() > 2 * QUIET {
                return left
                    .iter()
                    .map(|pod| format!("{}/{}", self.namespace, pod["metadata"]["labels"]["app"].as_str().unwrap()))
                    .collect();
            }
            if left.iter().filter(|pod| evict(pod)).count() > 0 {
                self.settle();
                last_eviction = Instant::now();
            }
            std::thread::sleep(POLL);
        }
    }
}
