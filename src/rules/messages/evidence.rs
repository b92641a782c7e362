//! The words for why cluster evidence is in doubt.

use crate::inventory::live_nodes::EvidenceDoubt;
use crate::kubernetes::facts::Kind;
use crate::util::text::listed;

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
        EvidenceDoubt::NameOrAddressAlone => {
            "A Node has only the machine's name or only its address, as one of another cluster may."
        }
        EvidenceDoubt::UnnamedCluster => {
            "It shows no volume for this, and nor would another cluster's. If it is of this plan's cluster, check that plan alone with --cluster-id NAME."
        }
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
