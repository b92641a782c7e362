//! A real API server on loopback, with an administrator and a user for the gate.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::programs::{Server, free_port, program, succeed, with_path};
use crate::support::{Run, run};

const ROLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/deploy/cluster-role.yaml");

fn kubeconfig(port: u16) -> String {
    let servers = [("up", port), ("down", free_port())];
    let contexts = [("admin", "up", "admin"), ("gate", "up", "gate"), ("unreachable", "down", "gate")];
    json!({
        "apiVersion": "v1", "kind": "Config",
        "clusters": servers.map(|(name, port)| json!({ "name": name, "cluster": { "server": format!("https://127.0.0.1:{port}"), "insecure-skip-tls-verify": true } })),
        "users": (["admin", "gate"].map(|name| json!({ "name": name, "user": { "token": format!("{name}-token") } }))),
        "contexts": contexts.map(|(name, cluster, user)| json!({ "name": name, "context": { "cluster": cluster, "user": user } })),
    })
    .to_string()
}

pub fn admin(folder: &Path) -> Command {
    let mut kubectl = program("kubectl", folder);
    kubectl.args(["--kubeconfig=kubeconfig", "--context=admin"]);
    kubectl
}

pub fn start(folder: &Path) -> [Server; 2] {
    let [client, peer, api] = [(); 3].map(|()| free_port());
    let (client_url, peer_url) = (format!("http://127.0.0.1:{client}"), format!("http://127.0.0.1:{peer}"));
    let write = |name: &str, text: &str| std::fs::write(folder.join(name), text).unwrap();
    write("kubeconfig", &kubeconfig(api));
    write("tokens.csv", "admin-token,admin,1,system:masters\ngate-token,gate,2\n");
    write("accounts.key", &succeed(program("openssl", folder).args(["genrsa", "2048"])));
    let etcd = format!(
        "--data-dir=etcd-data --listen-client-urls={client_url} --advertise-client-urls={client_url} --listen-peer-urls={peer_url} \
         --initial-advertise-peer-urls={peer_url} --initial-cluster=default={peer_url}"
    );
    let etcd = Server::start(program("etcd", folder).args(etcd.split_whitespace()), || {
        std::net::TcpStream::connect(("127.0.0.1", client)).is_ok()
    });
    let flags = format!(
        "--etcd-servers={client_url} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={api} --cert-dir=certificates \
         --endpoint-reconciler-type=none --token-auth-file=tokens.csv --authorization-mode=RBAC --service-cluster-ip-range=10.0.0.0/24 \
         --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key --service-account-issuer=https://127.0.0.1 \
         --disable-admission-plugins=ServiceAccount,TaintNodesByCondition"
    );
    let is_ready = || {
        admin(folder).args(["get", "--raw=/readyz"]).output().expect("kubectl is needed on the PATH").status.success()
    };
    [Server::start(program("kube-apiserver", folder).args(flags.split_whitespace()), is_ready), etcd]
}

pub fn custom_type(api_version: &str, kind: &str) -> Value {
    let ((group, version), plural) = (api_version.split_once('/').unwrap(), format!("{}s", kind.to_lowercase()));
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": { "name": format!("{plural}.{group}") },
        "spec": { "group": group, "scope": "Namespaced", "names": { "kind": kind, "plural": plural }, "versions": [{
            "name": version, "served": true, "storage": true,
            "schema": { "openAPIV3Schema": { "type": "object", "x-kubernetes-preserve-unknown-fields": true } } }] },
    })
}

#[track_caller]
pub fn kubectl(folder: &Path, line: &str) -> String {
    succeed(admin(folder).args(line.split_whitespace()))
}

/// Without the fields that an API server sets itself.
pub fn create(folder: &Path, mut items: Vec<Value>) {
    for item in &mut items {
        let metadata = item["metadata"].as_object_mut().unwrap();
        metadata.retain(|key, _| ["name", "namespace", "labels", "ownerReferences"].contains(&key.as_str()));
    }
    std::fs::write(
        folder.join("objects.json"),
        json!({ "apiVersion": "v1", "kind": "List", "items": items }).to_string(),
    )
    .unwrap();
    kubectl(folder, "create -f objects.json");
}

pub fn let_gate_in(folder: &Path) {
    succeed(admin(folder).args(["create", "-f", ROLE]));
    kubectl(folder, "create clusterrolebinding poolguard --clusterrole=poolguard --user=gate");
}

/// Runs poolguard with the server's kubeconfig.
pub fn gate(folder: &Path, command: &mut Command) -> Run {
    run(with_path(command).env("KUBECONFIG", folder.join("kubeconfig")))
}

/// A report's commands carry the context of the gate, which may only read.
pub fn for_admin(report: &str) -> String {
    assert!(report.contains("kubectl --context gate "), "{report}");
    report.replace("kubectl --context gate ", "kubectl ")
}
