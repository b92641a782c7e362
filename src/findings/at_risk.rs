//! What the cluster shows on the nodes and volumes that a finding is about.

use crate::rules::messages::{contents, volumes};
use crate::rules::{AtRisk, Subject, Violation};
use crate::simulate::NodeContents;
use crate::simulate::storage::VolumeOutcome;

pub(super) fn of(subject: &Subject<'_>, violation: &Violation<'_>) -> AtRisk {
    violation.detail.at_risk().unwrap_or_else(|| match subject {
        Subject::Deletion(deletion) => of_volumes(deletion.volumes().iter().map(|volume| &volume.outcome)),
        _ if !violation.takes_disks() => AtRisk::default(),
        Subject::Pool(pool_change) => pool_change.contents.map(of_nodes).unwrap_or_default(),
        // A member that holds data has a finding of its own, which lists the rest.
        Subject::Cluster { members, .. } | Subject::Other { members, .. } => {
            let on_nodes = members.iter().flat_map(|member| member.contents).flat_map(|contents| &contents.volumes);
            AtRisk { data_lost: volumes::lost(on_nodes), ..AtRisk::default() }
        }
    })
}

fn of_nodes(on_nodes: &NodeContents<'_>) -> AtRisk {
    AtRisk {
        workloads: contents::workloads(on_nodes),
        budgets: on_nodes.budgets.iter().map(|budget| contents::budget(budget)).collect(),
        network_claims: on_nodes.network_claims.keys().cloned().collect(),
        ..of_volumes(on_nodes.volumes.iter())
    }
}

fn of_volumes<'v>(all: impl Iterator<Item = &'v VolumeOutcome<'v>> + Clone) -> AtRisk {
    AtRisk { data_lost: volumes::lost(all.clone()), volumes: all.map(volumes::row).collect(), ..AtRisk::default() }
}
