//! The words for what becomes of volumes.

use std::collections::BTreeSet;

use crate::kubernetes::dump_command;
use crate::rules::VolumeRow;
use crate::simulate::storage::{Backup, DataKind, Unlocated, VolumeFate, VolumeOutcome};
use crate::util::text::counted;

/// The claims that are certain to be lost.
pub fn lost<'o>(volumes: impl Iterator<Item = &'o VolumeOutcome<'o>>) -> Vec<String> {
    let lost = volumes.filter(|volume| volume.fate == VolumeFate::Lost && volume.kind == DataKind::Volume);
    lost.map(|volume| volume.name.to_owned()).collect::<BTreeSet<_>>().into_iter().collect()
}

/// The worst that happens, as a clause. None if nothing is lost or stops.
pub fn gravest<'o>(volumes: impl Iterator<Item = &'o VolumeOutcome<'o>> + Clone) -> Option<String> {
    let fate = volumes.clone().map(|volume| volume.fate).filter(|fate| *fate != VolumeFate::NoHealthyCopy).max()?;
    let (claims, services): (Vec<_>, Vec<_>) =
        volumes.filter(|volume| volume.fate == fate).partition(|volume| volume.kind == DataKind::Volume);
    let (of_one, of_several) = match fate {
        VolumeFate::Lost if claims.is_empty() => ("is lost", "are lost"),
        VolumeFate::Lost => ("loses its last copy", "lose their last copy"),
        VolumeFate::MayBeLost => ("may be lost", "may be lost"),
        VolumeFate::OutOfService => ("goes out of service", "go out of service"),
        VolumeFate::MayBeOutOfService => ("may go out of service", "may go out of service"),
        _ => return None,
    };
    Some(match (claims.as_slice(), services.first()) {
        ([one], _) | ([], Some(one)) => format!("{} {of_one}", one.name),
        _ => format!("{} {of_several}", counted(claims.len(), "volume")),
    })
}

pub fn row(volume: &VolumeOutcome<'_>) -> VolumeRow {
    let (outcome, words) = match volume.fate {
        VolumeFate::Lost => ("lost", "lost"),
        VolumeFate::MayBeLost => ("may-be-lost", "may be lost"),
        VolumeFate::OutOfService => ("out-of-service", "out of service"),
        VolumeFate::MayBeOutOfService => ("may-be-out-of-service", "may be out of service"),
        VolumeFate::LosesRedundancy => ("loses-redundancy", "loses redundancy"),
        VolumeFate::KeepsCopies => ("keeps-copies", "keeps its copies"),
        VolumeFate::NoHealthyCopy => ("no-healthy-copy", "has no healthy copy"),
        VolumeFate::Unclaimed => ("unclaimed", "unclaimed"),
        VolumeFate::Retained => ("retained", "retained"),
    };
    let words = match volume.copies_needed {
        needed @ 2.. => format!("{words} (it needs {needed} chunks)"),
        _ => words.to_owned(),
    };
    VolumeRow {
        claim: volume.name.to_owned(),
        kind: if volume.kind == DataKind::Service { "service" } else { "volume" },
        size: volume.size.map(str::to_owned),
        system: volume.owner.name.to_owned(),
        application: volume.application.map(str::to_owned),
        copies_now: volume.copies_now,
        copies_after: volume.copies_after,
        outcome,
        last_backup: volume.backup.map(|backup| backup.at),
        outcome_in_words: Vec::from_iter(
            [words].into_iter().chain(down_if_needed(volume)).chain(backup_if_needed(volume)),
        )
        .join("; "),
        is_grave: volume.fate >= VolumeFate::OutOfService,
    }
}

/// Why a volume with copies left may still stop or be lost.
fn down_if_needed(volume: &VolumeOutcome<'_>) -> Option<String> {
    let matters = volume.counts_on_down_node && volume.fate >= VolumeFate::MayBeOutOfService;
    matters.then(|| "it counts on a node that is down".to_owned())
}

/// What is known of the backup of a volume that may be lost.
pub fn backup_if_needed(volume: &VolumeOutcome<'_>) -> Option<String> {
    (volume.fate >= VolumeFate::MayBeLost && volume.kind == DataKind::Volume).then(|| backup(volume.backup))
}

fn backup(backup: Option<Backup<'_>>) -> String {
    let Some(Backup { by, at, age, is_unreachable }) = backup else { return "no backup is known".to_owned() };
    let age = match age.as_hours().max(0) {
        hours @ ..48 => counted(hours, "hour"),
        hours => counted(hours / 24, "day"),
    };
    let doubt = if is_unreachable { ", but its target does not answer" } else { "" };
    format!("{by} backup of {}, {age} old{doubt}", at.strftime("%Y-%m-%d"))
}

pub fn unlocated(doubt: &Unlocated<'_>) -> String {
    match doubt {
        Unlocated::KindMissing { system, kind } => {
            format!(
                "There are {system} volumes, and the evidence lacks {kind}, which says where their data is. A whole dump is: {}",
                dump_command::with_systems([*system])
            )
        }
        Unlocated::Forbidden { system, kind } => {
            format!("There are {system} volumes, and the role may not list {kind}, which says where their data is.")
        }
        Unlocated::EntriesMissing { system, kind } => {
            format!("There are {system} volumes, and some have no entry in {kind}, which says where their data is.")
        }
        Unlocated::NotRecorded { system } => {
            format!("There are {system} volumes, and Kubernetes does not record which nodes hold their data.")
        }
        Unlocated::Unpinned { system } => format!("There are {system} volumes that are pinned to no node."),
        Unlocated::Unhealthy { system } => {
            format!("{system} reports errors, so data may not have reached the nodes that stay.")
        }
        Unlocated::CloudDrives { system } => {
            format!("{system} keeps data on cloud drives of these nodes, which new nodes may take over.")
        }
        Unlocated::UnknownDriver(driver) => format!(
            "There are volumes of the driver {driver}, which is not known to keep its data off the nodes. If it does, list it under network-drivers in the configuration file."
        ),
    }
}
