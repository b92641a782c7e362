//! Volumes that go with a resource that is no pool.

use super::{Breach, Charge, Subject, Violation};
use crate::inventory::Disposal;
use crate::profiles::disposals::Sort;
use crate::severity::Severity;
use crate::simulate::storage::Fate;
use crate::simulate::{Caveat, Fallout};

pub fn storage_destroy<'a>(fallout: &'a Fallout<'a>) -> Option<Charge<'a>> {
    let going = fallout.hits().iter().filter(|hit| hit.outcome.fate != Fate::Retained);
    let by_evidence = going.map(|hit| Severity::error_if(hit.caveat != Some(Caveat::KeptByHelm))).max();
    // Where the evidence clears what the plan alone would not, a note shows that it was used.
    let by_plan =
        by_plan(fallout.disposal).map(|severity| if fallout.is_settled() { Severity::Note } else { severity });
    let violation = Violation::new(Breach::StorageDestroy(fallout), by_evidence.max(by_plan)?);
    Some(Charge {
        subject: Subject::Other { resource: fallout.disposal.resource, members: Vec::new() },
        violations: vec![violation],
    })
}

fn by_plan(disposal: &Disposal<'_>) -> Option<Severity> {
    let is_made_again = disposal.resource.action.creates() || disposal.successor.is_some();
    match disposal.sort {
        Sort::Namespace => Some(Severity::error_if(is_made_again || disposal.shows_data)),
        _ => disposal.shows_data.then_some(Severity::Error),
    }
}
