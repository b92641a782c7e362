//! The snapshot file. Each format is a type of its own, so that no change to the facts alters one.

mod format_1;
mod format_2;
mod records;

use std::collections::HashSet;

use jiff::Timestamp;

use super::error::DumpError;
use super::facts::Facts;
use crate::storage_facts::STORAGE;

/// Facts that carry a date keep it. A raw dump starts to age `now`.
pub fn write(mut facts: Facts, now: Timestamp) -> String {
    facts.taken_at.get_or_insert(now);
    // A pod's labels serve only to match it with a disruption budget, or to tell its application.
    let selected: HashSet<&String> =
        facts.budgets.iter().flat_map(|budget| &budget.selector).map(|need| &need.key).collect();
    for workload in facts.pods.iter_mut().filter_map(|pod| pod.workload.as_mut()) {
        workload.labels.retain(|key, value| selected.contains(key) || STORAGE.reads_label(key, value));
    }
    facts.pods.sort();
    facts.pods.dedup();
    crate::text::json(&format_2::Snapshot::from(facts))
}

pub(super) fn read(format: u32, json: &str) -> Result<Facts, DumpError> {
    let stored = match format {
        1 => serde_json::from_str::<format_1::Snapshot>(json).map(Facts::from),
        2 => serde_json::from_str::<format_2::Snapshot>(json).map(Facts::from),
        _ => return Err(DumpError::NewerSnapshot { format }),
    };
    let facts = stored.map_err(|error| DumpError::DamagedSnapshot { line: error.line() })?;
    facts.taken_at.ok_or(DumpError::UndatedSnapshot)?;
    Ok(facts)
}
