//! The snapshot file. Each format is a type of its own, so that no change to the facts alters one.

mod format_1;
mod format_2;
mod records;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::value::MapDeserializer;
use serde_json::value::RawValue;

use super::error::DumpError;
use super::facts::Facts;
use crate::profiles::scheduling::SCHEDULING;
use crate::profiles::storage::STORAGE;

/// Facts that carry a date keep it. A raw dump starts to age `now`.
pub fn write(mut facts: Facts, now: Timestamp) -> String {
    facts.taken_at.get_or_insert(now);
    // A pod's labels serve only to match it with a budget or another pod's term, or to tell its application.
    let terms = facts.pods.iter().flat_map(|pod| &pod.scheduling).flat_map(|scheduling| scheduling.pod_terms());
    let selectors = facts.budgets.iter().map(|budget| &budget.selector).chain(terms.map(|term| &term.selector));
    let selected: HashSet<String> = selectors.flatten().map(|need| need.key.clone()).collect();
    let is_kept = |key: &String, value: &mut String| {
        selected.contains(key) || STORAGE.reads_label(key, value) || SCHEDULING.autoscaler.has_label(key, value)
    };
    for pod in &mut facts.pods {
        pod.workload.iter_mut().for_each(|workload| Arc::make_mut(workload).labels.retain(is_kept));
        pod.scheduling.iter_mut().for_each(|scheduling| Arc::make_mut(scheduling).labels.retain(is_kept));
    }
    crate::util::text::json(&format_2::Snapshot::from(facts))
}

pub(super) fn read(format: u32, fields: &BTreeMap<String, Box<RawValue>>) -> Result<Facts, DumpError> {
    let fields =
        MapDeserializer::<_, serde_json::Error>::new(fields.iter().map(|(name, value)| (name.as_str(), &**value)));
    let stored = match format {
        1 => format_1::Snapshot::deserialize(fields).map(Facts::from),
        2 => format_2::Snapshot::deserialize(fields).map(Facts::from),
        _ => return Err(DumpError::NewerSnapshot { format }),
    };
    let facts = stored.map_err(|_| DumpError::DamagedSnapshot)?;
    facts.taken_at.ok_or(DumpError::UndatedSnapshot)?;
    Ok(facts)
}
