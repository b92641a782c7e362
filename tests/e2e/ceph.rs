//! One Ceph migration against a real API server. No Rook runs, so the test does its work.

use serde_json::{Value, json};

use crate::api_server::{self, admin, create, custom_type, gate, kubectl};
use crate::programs::succeed;
use crate::support::*;

#[test]
fn a_migration_passes_only_once_the_osds_have_moved() {
    let scenario = Scenario::of("otc/old-pool-removed-after-migration");
    let folder = scenario.folder.path();
    let _servers = api_server::start(folder);
    let check = || gate(folder, scenario.command("check").args(["--kube-context", "gate"]));
    let recorded = read_json(&fixture("storage/ceph-drained-but-every-osd-pinned-to-pool/cluster.json"));
    let mut objects = recorded["items"].as_array().unwrap().clone();
    objects.retain(|item| item["kind"] != "Pod");
    create(folder, ["CephCluster", "CephBlockPool"].map(|kind| custom_type("ceph.rook.io/v1", kind)).to_vec());
    for line in ["wait --for=condition=Established crd --all", "create namespace shop", "create namespace rook-ceph"] {
        kubectl(folder, line);
    }
    create(folder, objects.clone());

    // The role of an installation that knows none of these kinds.
    kubectl(
        folder,
        "create clusterrole earlier --verb=list --resource=nodes,pods,persistentvolumes,poddisruptionbudgets.policy",
    );
    kubectl(folder, "create clusterrolebinding earlier --clusterrole=earlier --user=gate");
    check().exits(1).says("error[pool-delete]").says("note[weak-evidence]").says("may not list deployments.apps");

    api_server::let_gate_in(folder);
    check().exits(1).says("shop/data-postgres-0 loses its last copy").says("rook-ceph-osd-0");

    let old_osds = objects
        .iter()
        .filter(|item| item["kind"] == "Deployment" && item["metadata"]["labels"]["app"] == "rook-ceph-osd");
    let successor = |(position, old): (usize, &Value)| {
        let (mut new, node) = (old.clone(), format!("192.168.0.{}", 14 + position));
        new["metadata"]["name"] = json!(format!("rook-ceph-osd-{}", 3 + position));
        new["metadata"]["labels"]["topology-location-host"] = json!(node.replace('.', "-"));
        new["spec"]["template"]["spec"]["nodeSelector"]["kubernetes.io/hostname"] = json!(node);
        new
    };
    create(folder, old_osds.enumerate().map(successor).collect());
    check().exits(1).says("shop/data-postgres-0 may be lost");

    let purge = |osd: u8| {
        succeed(admin(folder).args(["-n", "rook-ceph", "delete", "deployment", &format!("rook-ceph-osd-{osd}")]))
    };
    purge(0);
    check().exits(1).says("may go out of service");
    purge(1);
    check().exits(1).says("loses redundancy");
    purge(2);
    check().exits(0).says("is drained");
}
