//! How much a violation takes, which is what a waiver's bounds are held against.

use std::collections::BTreeSet;

use super::{Subject, Violation};
use crate::simulate::storage::{VolumeFate, VolumeOutcome};

#[derive(Clone, Debug, PartialEq)]
pub struct Harm {
    /// The most nodes that it takes. None if nothing bounds that.
    pub nodes: Option<u64>,
    /// What may be lost or out of service: claims, and services that have no claim.
    pub volumes: BTreeSet<String>,
}

impl Harm {
    pub fn of(subject: &Subject<'_>, violation: &Violation<'_>) -> Harm {
        let may_take_nodes =
            violation.takes_disks() || matches!(subject, Subject::Cluster { .. } | Subject::Other { .. });
        let mut volumes = match subject {
            Subject::Deletion(deletion) => harmed(deletion.volumes().iter().map(|volume| &volume.outcome)),
            _ if may_take_nodes => {
                let contents = subject.pool_changes().iter().flat_map(|pool_change| pool_change.contents);
                harmed(contents.flat_map(|contents| &contents.volumes))
            }
            _ => BTreeSet::new(),
        };
        volumes.extend(violation.detail.claims_out_of_reach());
        Harm { nodes: violation.nodes_removed_max.or((!may_take_nodes).then_some(0)), volumes }
    }
}

fn harmed<'v>(volumes: impl Iterator<Item = &'v VolumeOutcome<'v>>) -> BTreeSet<String> {
    volumes.filter(|volume| volume.fate >= VolumeFate::MayBeOutOfService).map(|volume| volume.name.to_owned()).collect()
}
