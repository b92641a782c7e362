//! The snapshot file: the facts, a format number and the time they were taken.

use std::collections::HashSet;

use jiff::Timestamp;
use serde::Serialize;

use super::error::DumpError;
use super::facts::Facts;

const FORMAT: u32 = 1;

#[derive(Serialize)]
struct Snapshot {
    poolguard_snapshot: u32,
    #[serde(flatten)]
    facts: Facts,
}

/// Facts that carry a date keep it. A raw dump starts to age `now`.
pub fn write(mut facts: Facts, now: Timestamp) -> String {
    facts.taken_at.get_or_insert(now);
    // A pod's labels serve only to match it with a disruption budget.
    let selected: HashSet<&String> =
        facts.budgets.iter().flat_map(|budget| &budget.selector).map(|need| &need.key).collect();
    for workload in facts.pods.iter_mut().filter_map(|pod| pod.workload.as_mut()) {
        workload.labels.retain(|key, _| selected.contains(key));
    }
    facts.pods.sort();
    facts.pods.dedup();
    crate::text::json(&Snapshot { poolguard_snapshot: FORMAT, facts })
}

pub(super) fn read(format: u32, json: &str) -> Result<Facts, DumpError> {
    if format != FORMAT {
        return Err(DumpError::NewerSnapshot { format });
    }
    let facts: Facts = serde_json::from_str(json).map_err(|error| DumpError::DamagedSnapshot { line: error.line() })?;
    match facts.taken_at {
        Some(_) => Ok(facts),
        None => Err(DumpError::UndatedSnapshot),
    }
}
