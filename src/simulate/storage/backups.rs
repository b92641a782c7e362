//! The newest backup of each volume. It is shown, and never lowers a verdict.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};

use super::Placement;
use crate::kubernetes::Index;
use crate::kubernetes::facts::Object;

#[derive(Clone, Copy, Debug)]
pub struct Backup<'f> {
    pub by: &'f str,
    pub at: Timestamp,
    pub age: SignedDuration,
    /// Whether the place that holds it is known not to answer.
    pub is_unreachable: bool,
}

impl<'f> Placement<'f> {
    pub fn backup_of(&self, volume: &str) -> Option<Backup<'f>> {
        self.backups.get(volume).copied()
    }

    /// None if `time` is no time.
    pub(super) fn backup(&self, by: &'f str, time: Option<&str>) -> Option<Backup<'f>> {
        let at = time?.parse().ok()?;
        Some(Backup { by, at, age: self.now.duration_since(at), is_unreachable: false })
    }

    pub(super) fn add_backup(&mut self, volume: &str, backup: Backup<'f>) {
        let newest = self.backups.entry(volume.to_owned()).or_insert(backup);
        if backup.at > newest.at {
            *newest = backup;
        }
    }
}

/// A completed Velero backup may hold only manifests, so only the copies of single volumes count.
pub(super) fn add_velero<'f>(placement: &mut Placement<'f>, index: &Index<'f>) {
    let claims: HashMap<&String, &String> =
        index.facts.claims.iter().filter_map(|claim| Some((claim.uid.as_ref()?, &claim.name))).collect();
    let of_files = |copy: &Object| Some((*claims.get(copy.labels.get("velero.io/pvc-uid")?)?).clone());
    let of_snapshot =
        |copy: &Object| Some(format!("{}/{}", copy.field("spec.sourceNamespace")?, copy.field("spec.sourcePVC")?));
    let files = index.objects("podvolumebackups.velero.io").iter().map(|copy| (of_files(copy), copy));
    let snapshots = index.objects("datauploads.velero.io").iter().map(|copy| (of_snapshot(copy), copy));
    for (claim, copy) in files.chain(snapshots).filter(|(_, copy)| copy.field("status.phase") == Some("Completed")) {
        if let Some((claim, backup)) = claim.zip(placement.backup("Velero", copy.field("status.completionTimestamp"))) {
            placement.add_backup(&claim, backup);
        }
    }
}
