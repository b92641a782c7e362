//! The words for what poolguard could not judge in full.

use super::{phrases, procedure};
use crate::finding::{Message, Remedy};
use crate::inventory::Pool;
use crate::inventory::live_nodes::EvidenceDoubt;
use crate::kubernetes::facts::Kind;
use crate::terraform::highlight::Highlight;
use crate::terraform::plan::Resource;
use crate::util::text::listed;

pub fn no_profile(resource: &Resource, noun: &str) -> Message {
    Message {
        summary: format!("poolguard has no profile for {}", resource.kind),
        highlights: vec![Highlight::resource(&format!("a {noun}, by its type's name"))],
        effect: "Only a replacement or a deletion is checked. What an update in place does to the nodes is not known."
            .to_owned(),
        fix: vec![Remedy::say("Write a profile for it, and list that under profiles in .poolguard.toml.")],
        ..Message::default()
    }
}

pub fn weak_evidence(pool: &Pool<'_>, doubts: &[EvidenceDoubt<'_>]) -> Message {
    let mut fix: Vec<Remedy> = doubts.iter().filter_map(|doubt| naming(pool, doubt)).collect();
    if doubts.len() > fix.len() {
        fix.push(Remedy::run(
            "Ask the plan's own cluster with --kube-context, or pass a whole and fresh snapshot of it:",
            ["poolguard snapshot --kube-context NAME > cluster.json".to_owned()],
        ));
    }
    Message {
        summary: format!("the cluster evidence cannot clear {}", phrases::title(pool)),
        highlights: vec![Highlight::resource("judged by the plan")],
        evidence: doubts.iter().map(doubt).collect(),
        fix,
        ..Message::default()
    }
}

/// How to settle a doubt about which cluster the evidence is of.
fn naming(pool: &Pool<'_>, doubt: &EvidenceDoubt<'_>) -> Option<Remedy> {
    match doubt {
        EvidenceDoubt::NameAlone => Some(Remedy::say(format!(
            "If the evidence is of this pool's cluster, pass {}.",
            procedure::cluster_id_flag(pool)
        ))),
        EvidenceDoubt::AmbiguousCluster => {
            Some(Remedy::say("Give --cluster-id the cluster's full id, such as its ARN, or check its plan alone."))
        }
        EvidenceDoubt::Forbidden { kind, .. } => {
            Some(Remedy::say(format!("Let the role list {kind}, as deploy/cluster-role.yaml does.")))
        }
        _ => None,
    }
}

pub fn doubt(doubt: &EvidenceDoubt<'_>) -> String {
    let text = match doubt {
        EvidenceDoubt::Stale { taken_at, max_age } => {
            &format!("It was taken at {taken_at:.0}, longer ago than --max-evidence-age ({max_age:#}).")
        }
        EvidenceDoubt::FromTheFuture(taken_at) => &format!("It is dated {taken_at:.0}, which is in the future."),
        EvidenceDoubt::UnlistedNodes => "Some of its pods run on nodes that it does not list, so it lacks nodes.",
        EvidenceDoubt::FilesDisagree => {
            "Its files disagree about nodes or storage objects, so they are of different clusters or moments."
        }
        EvidenceDoubt::NoNodes => {
            "It has no node of this pool. That does not prove the pool empty: the evidence may be partial, or of another cluster."
        }
        EvidenceDoubt::OtherNodes => "It has no node of any pool in this plan, so it may be of another cluster.",
        EvidenceDoubt::OtherVolume => "It lacks the volume that state has, so it may be of another cluster.",
        EvidenceDoubt::Forbidden { system, kind } => {
            &format!("The role may not list {kind}, which says where {system} keeps its data.")
        }
        EvidenceDoubt::NameAlone => "Its nodes match the pool by name alone, as those of a staging cluster would.",
        EvidenceDoubt::AmbiguousCluster => {
            "--cluster-id fits two clusters of this run, and the evidence can be of only one."
        }
        EvidenceDoubt::Lacks(kinds) => {
            let kinds: Vec<&str> = kinds.iter().map(|one| kind(*one)).collect();
            &format!("It holds no {}, and a dump does not say which kinds were asked for.", kinds.join(" and no "))
        }
        EvidenceDoubt::FewerThanRefreshed => "It shows fewer nodes than refresh counted.",
        EvidenceDoubt::FewerThanStated => "It shows fewer nodes than --live-count gives.",
        EvidenceDoubt::OneNamespace => "Its pods are all from one namespace, as if -A was left out.",
        EvidenceDoubt::NodesWithoutPods(nodes) => {
            &format!("It shows no pod at all on {}, not even a DaemonSet's.", listed(nodes))
        }
    };
    text.to_owned()
}

fn kind(kind: Kind) -> &'static str {
    match kind {
        Kind::Nodes => "nodes",
        Kind::Pods => "pods",
        Kind::Volumes => "PersistentVolumes",
        Kind::Budgets => "disruption budgets",
        Kind::Claims => "claims",
    }
}
