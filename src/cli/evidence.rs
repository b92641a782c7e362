//! Gathers cluster evidence from files and from the live cluster.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::args::ClusterSource;
use super::progress;
use crate::kubernetes::{Facts, Source, dump_command, kubectl, snapshot};
use crate::policy::config::Config;
use crate::report::Failure;
use crate::util::text::{counted, listed};

const MAKE_DUMP: &str = "make the right file with: poolguard snapshot --kube-context NAME > cluster.json";
const LET_IN: &str = "the context must reach the cluster, and may list what deploy/cluster-role.yaml names: at least nodes, pods, persistentvolumes and poddisruptionbudgets";

/// None if no evidence was asked for. `annotations` are those that the user's profiles read on a node.
pub fn gather(source: &ClusterSource, annotations: &BTreeSet<String>) -> Result<Option<Facts>, Failure> {
    let mut parts = Vec::new();
    for path in &source.cluster {
        let facts = Source::at(path).and_then(|dump| {
            let bar = progress::of_dump(dump.size());
            dump.read(|file| bar.wrap_read(file))
        });
        let help = || format!("{MAKE_DUMP}, or {}", dump_command::for_any_cluster());
        parts.extend(facts.map_err(|(file, error)| Failure::new(file.display(), error, Some(&help())))?);
    }
    if let Some(context) = &source.kube_context {
        let spinner = progress::spinner();
        let announce = |kinds: &str| spinner.set_message(format!("Asking the cluster for {kinds}"));
        let facts = kubectl::query(context, source.kube_timeout, announce);
        parts.push(facts.map_err(|cause| Failure::new(format!("--kube-context {context}"), cause, Some(LET_IN)))?);
    }
    parts.iter_mut().for_each(|part| part.keep_node_annotations(annotations));
    Ok((!parts.is_empty()).then(|| Facts::join(parts)))
}

/// For a command that has nothing else to work on.
pub fn required(source: &ClusterSource, config: &Config, command: &str) -> Result<Facts, Failure> {
    gather(source, &config.catalog.custom_node_annotations())?
        .ok_or_else(|| Failure::new(command, "needs --kube-context NAME or --cluster PATH", None))
}

pub fn snapshot(source: &ClusterSource, config: &Config) -> Result<String, Failure> {
    Ok(snapshot::write(required(source, config, "snapshot")?, Timestamp::now()))
}

pub fn describe(facts: &Facts) -> String {
    let age = match facts.taken_at {
        _ if facts.has_undated_part => "It comes from a raw dump, which has no date and counts as fresh.".to_owned(),
        Some(time) => format!("It was taken at {time:.0}."),
        None => String::new(),
    };
    let counts = [
        counted(facts.nodes.len(), "node"),
        counted(facts.volumes.len(), "volume"),
        counted(facts.objects.len(), "storage object"),
    ];
    let forbidden = match facts.forbidden.is_empty() {
        true => String::new(),
        false => format!(" The role may not list {}.", listed(&facts.forbidden)),
    };
    format!("Cluster evidence: {}. {age}{forbidden}", counts.join(", "))
}
