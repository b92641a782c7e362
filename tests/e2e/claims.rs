//! A claim that real Terraform replaces, with the real kubernetes provider.

use serde_json::json;

use crate::api_server::{self, create, gate, kubectl};
use crate::programs::{program, providers, succeed};
use crate::support::*;

const CONFIGURATION: &str = r#"
variable "class" {}

provider "kubernetes" {
  config_path    = "kubeconfig"
  config_context = "admin"
}

resource "kubernetes_persistent_volume_claim_v1" "uploads" {
  metadata {
    name = "uploads"
  }
  spec {
    access_modes       = ["ReadWriteOnce"]
    storage_class_name = var.class
    volume_name        = "disk"
    resources {
      requests = { storage = "1Gi" }
    }
  }
  wait_until_bound = false
}
"#;

#[test]
fn a_new_storage_class_blocks_until_the_volume_is_retained() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    let _servers = api_server::start(folder);
    api_server::let_gate_in(folder);
    std::fs::write(folder.join("main.tf"), CONFIGURATION).unwrap();
    let terraform = |line: &str| succeed(program("terraform", folder).args(line.split_whitespace()));
    succeed(program("terraform", folder).arg("init").arg("-plugin-dir").arg(providers("kubernetes")));
    terraform("apply -auto-approve -var class=slow");
    let volume = json!({
        "apiVersion": "v1", "kind": "PersistentVolume", "metadata": { "name": "disk" },
        "spec": {
            "accessModes": ["ReadWriteOnce"], "capacity": { "storage": "1Gi" }, "persistentVolumeReclaimPolicy": "Delete",
            "claimRef": { "namespace": "default", "name": "uploads" }, "csi": { "driver": "ebs.csi.aws.com", "volumeHandle": "vol-1" },
        },
    });
    create(folder, vec![volume]);
    terraform("plan -out tfplan -var class=fast");

    let check = |more: &[&str]| gate(folder, poolguard(folder).args(["check", "tfplan"]).args(more));
    check(&[]).exits(1).says("error[storage-destroy]").says("storage_class_name");
    let blocked = check(&["--kube-context", "gate"]);
    blocked.exits(1).says("default/uploads loses its last copy");

    let report = api_server::for_admin(&blocked.stdout);
    let advice = report.lines().map(str::trim).find(|line| line.starts_with("kubectl patch")).unwrap();
    kubectl(folder, &shlex::split(advice).unwrap()[1..].join(" ").replace("VOLUME", "disk"));
    check(&["--kube-context", "gate"]).exits(0).says("no volume that is erased with it");
}
