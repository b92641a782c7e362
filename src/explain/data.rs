//! The words for data that goes with the nodes, or is left out of reach.

use std::collections::BTreeSet;

use super::causes::RootCauses;
use super::phrases::{self, title};
use super::{contents, procedure, removal, rename, update, volumes};
use crate::finding::{Message, Remedy};
use crate::impact::Cause;
use crate::rules::Violation;
use crate::rules::{Data, PoolChange};
use crate::simulate::storage::VolumeFate;
use crate::terraform::highlight::Highlight;
use crate::util::text::listed;

pub fn stateful_destroy(
    outcome: &PoolChange<'_>,
    violation: &Violation<'_>,
    data: Data,
    causes: &RootCauses<'_>,
) -> Message {
    let (pool, cause) = (outcome.pool, &violation.losses[0].cause);
    let event = match cause {
        Cause::WithCluster => format!("{} is destroyed with its cluster", title(pool)),
        Cause::Roll(_) => update::roll_clause(pool, &violation.losses, causes),
        Cause::Deleted { .. } => format!("{} is deleted", title(pool)),
        _ => format!("{} is replaced", title(pool)),
    };
    let found = volumes::gravest(outcome.contents.iter().flat_map(|contents| &contents.volumes));
    let loss = found.as_deref().unwrap_or(match data {
        Data::Signs => "the data that it appears to hold goes with it",
        Data::Found if only_loses_redundancy(outcome) => "the data on it loses redundancy",
        Data::Found | Data::Declared => "the data on it goes too",
    });
    let signs = pool.signs.iter().filter(|_| data == Data::Signs).filter_map(|sign| sign.path.as_ref());
    let waits = if matches!(cause, Cause::Roll(_)) { "A drain moves pods, and no data." } else { "" };
    let keep_cluster = "Keep the cluster (see its cluster-destroy finding), or back the data up and restore it elsewhere before apply.";
    let words = removal::of_all_nodes(outcome, violation, causes);
    Message {
        summary: format!("{event}, and {loss}"),
        highlights: [words.highlights, phrases::highlights(pool, signs, "a sign of node-local data")].concat(),
        effect: phrases::sentences([&words.effect, waits]),
        evidence: [contents::grounds(outcome), words.evidence].concat(),
        fix: match cause {
            Cause::WithCluster => vec![Remedy::say(keep_cluster)],
            Cause::Deleted { successor: Some(successor) } => rename::of_pool(pool, successor, causes),
            _ => procedure::undo_or_migrate(outcome, causes),
        },
        ..Message::default()
    }
}

fn only_loses_redundancy(outcome: &PoolChange<'_>) -> bool {
    outcome.contents.is_some_and(|contents| {
        let worst = contents.volumes.iter().map(|volume| volume.fate).max();
        worst == Some(VolumeFate::LosesRedundancy) && contents.data_paths.is_empty() && contents.empty_dirs.is_empty()
    })
}

pub fn volume_stranded(outcome: &PoolChange<'_>) -> Message {
    let (pool, stranded) = (outcome.pool, outcome.stranded);
    let zones = match pool.old.size.zones_are_sensitive {
        true => "the pool's zone".to_owned(),
        false => listed(stranded.iter().flat_map(|one| &one.zones).collect::<BTreeSet<_>>()),
    };
    Message {
        summary: format!("no node is left in {zones} to attach {}", listed(stranded.iter().map(|one| &one.claim))),
        highlights: match pool.changed_zones() {
            Some(path) => phrases::highlights(pool, [&path], "leaves the zone"),
            None => vec![Highlight::resource("holds the zone's last nodes")],
        },
        effect:
            "The data survives, but a zonal disk attaches only in its own zone, so the pods that use it stay Pending."
                .to_owned(),
        evidence: vec![format!(
            "Pods of {} use these claims, and neither the cluster nor the plan has another node in {zones}.",
            title(pool)
        )],
        fix: vec![Remedy::say(format!(
            "Keep a pool in {zones}, or first restore a snapshot of each disk in a zone that keeps nodes, and point the workload at it."
        ))],
        at_risk: Some("pods that stay Pending"),
        ..Message::default()
    }
}
