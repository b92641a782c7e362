//! Volumes that go with a resource that is no pool.

use super::ObjectDeletion;
use super::{Breach, Subject, Violation, Violations};
use crate::profiles::storage::ObjectKind;
use crate::severity::Severity;
use crate::simulate::Caveat;
use crate::simulate::storage::VolumeFate;

pub fn storage_destroy<'a>(deleted_volumes: &'a ObjectDeletion<'a>) -> Option<Violations<'a>> {
    let going = deleted_volumes.volumes().iter().filter(|hit| hit.outcome.fate != VolumeFate::Retained);
    let by_evidence = going.map(|hit| Severity::error_if(hit.caveat != Some(Caveat::KeptByHelm))).max();
    // Where the evidence clears what the plan alone would not, a note shows that it was used.
    let by_plan =
        by_plan(deleted_volumes).map(|severity| if deleted_volumes.is_settled() { Severity::Note } else { severity });
    let violation = Violation::new(Breach::StorageDestroy(deleted_volumes), by_evidence.max(by_plan)?);
    Some(Violations {
        subject: Subject::Other { resource: deleted_volumes.object.resource, members: Vec::new() },
        violations: vec![violation],
    })
}

fn by_plan(ObjectDeletion { object: deletion, successor, .. }: &ObjectDeletion<'_>) -> Option<Severity> {
    let is_made_again = deletion.resource.action.creates() || successor.is_some();
    match deletion.object_kind {
        ObjectKind::Namespace => Some(Severity::error_if(is_made_again || deletion.shows_data)),
        _ => deletion.shows_data.then_some(Severity::Error),
    }
}
