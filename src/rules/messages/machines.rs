//! Why a machine is taken for a node, and the steps that change machines one at a time.

use super::{evacuation, procedure, progress};
use crate::impact::NodeFate;
use crate::inventory::{NodeGround, Pool};
use crate::profiles::machines::NodeRole;
use crate::rules::{PoolChange, Remedy, repairs};
use crate::terraform::plan::{Action, Reason};
use crate::util::text::{listed, shell_word};

const LEAVE_ETCD: &str = "Take it out of etcd, since a new machine cannot join while the old one is listed: talosctl reset, kubeadm reset, or on k3s and RKE2 stop the service and delete the Node.";

/// None for a pool that is no machine, and where the user or the cluster says so.
pub fn ground(pool: &Pool<'_>) -> Option<String> {
    let reason = match pool.machine.as_ref()?.ground {
        NodeGround::Setting | NodeGround::Evidence | NodeGround::Likeness => return None,
        NodeGround::ListedBy(list) if list.address == pool.resource.address => return None,
        NodeGround::ListedBy(list) => &format!("{} names its address", list.address),
        NodeGround::Sign(sign) => &sign.says,
    };
    Some(format!(
        "It is taken for a node because {reason}. If it is none, set node = false for it in the configuration file."
    ))
}

pub fn runs_etcd(pool_change: &PoolChange<'_>) -> bool {
    pool_change.pool.role >= NodeRole::ControlPlane
        || pool_change.live_nodes.nodes().iter().any(|(_, node)| node.is_control_plane())
}

/// What a drain leaves undone on a member.
pub fn leave_etcd(pool_change: &PoolChange<'_>) -> Option<Remedy> {
    let loses_disk = pool_change.impact.losses.iter().any(|loss| loss.takes_disks());
    (loses_disk && runs_etcd(pool_change)).then(|| Remedy::say(LEAVE_ETCD))
}

pub fn snapshot() -> Remedy {
    Remedy::say(
        "Take a snapshot of etcd, and copy it off the machines: talosctl etcd snapshot, k3s etcd-snapshot save with the server token, or etcdctl snapshot save.",
    )
}

/// Terraform destroys all machines before it makes the first, whatever `-parallelism` and `depends_on` say.
pub fn replace_in_turn(pool_change: &PoolChange<'_>) -> Vec<Remedy> {
    let pool = pool_change.pool;
    let hold = match (repairs::machine_paths(pool_change), procedure::installed_module(pool)) {
        (paths, _) if paths.is_empty() || pool.resource.reason != Reason::Unstated => None,
        (paths, Some(note)) => Some(Remedy::say(format!(
            "{note} Until each machine has its new {}, apply only with -target.",
            listed(paths)
        ))),
        (paths, None) => Some(Remedy::ignore("Spare the running machines, and then replace one at a time.", paths)),
    };
    hold.into_iter().chain(after_hold(pool_change)).collect()
}

/// What is left once Terraform no longer plans the edit for the running machines.
pub fn after_hold(pool_change: &PoolChange<'_>) -> Vec<Remedy> {
    let pool = pool_change.pool;
    let address = &pool.resource.address;
    let only = |flag: &str| shell_word(&format!("-{flag}={address}"));
    let (text, command) = match pool.action {
        Action::Delete => ("Delete this machine alone", format!("terraform apply {}", only("target"))),
        _ if pool.resource.declared.installed_module.is_some() || pool.resource.reason != Reason::Unstated => {
            ("Replace this machine alone", format!("terraform apply {} {}", only("target"), only("replace")))
        }
        _ => ("Replace this machine alone", format!("terraform apply {}", only("replace"))),
    };
    let apply = Remedy::run(
        format!("{text}. Wait until the cluster and its volumes are healthy, and only then take the next:"),
        [command],
    );
    let backup = runs_etcd(pool_change).then(snapshot);
    backup.into_iter().chain(empty(pool_change)).chain(leave_etcd(pool_change)).chain([apply]).collect()
}

pub fn restart_in_turn(pool_change: &PoolChange<'_>) -> Vec<Remedy> {
    let restarts = pool_change.impact.losses.iter().filter(|loss| loss.fate == NodeFate::Restarted);
    let mut without: Vec<String> = restarts.filter_map(|loss| loss.roll()?.fix.clone()).collect();
    without.dedup();
    let node = procedure::target(pool_change);
    let target = shell_word(&format!("-target={}", pool_change.pool.resource.address));
    let in_turn = Remedy::run(
        "Restart one machine at a time, and wait until it is Ready before you take the next:",
        [procedure::drain(&node), format!("terraform apply {target}"), format!("kubectl uncordon {node}")],
    );
    [in_turn].into_iter().chain(without.into_iter().map(Remedy::say)).collect()
}

fn empty(pool_change: &PoolChange<'_>) -> Vec<Remedy> {
    if let Some(steps) = progress::steps_left(pool_change) {
        return steps;
    }
    let node = procedure::target(pool_change);
    let moves = evacuation::steps(pool_change, &procedure::named_nodes(pool_change).unwrap_or(vec!["NODE"]));
    let cordon = (!moves.is_empty()).then(|| Remedy::run("Cordon this one node:", [format!("kubectl cordon {node}")]));
    cordon.into_iter().chain(moves).chain([Remedy::run("Drain this one node:", [procedure::drain(&node)])]).collect()
}
