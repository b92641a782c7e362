//! Reads YAML documents, each as the JSON that it stands for.

use std::io::Read;

use serde_json::Value;

use super::{Collector, json};
use crate::kubernetes::DumpError;
use crate::util::input;

/// What `kubectl cluster-info dump` prints before each container's log.
const LOG_HEADING: &str = "\n==== START logs for container ";

/// A support bundle puts this in the place of a value, with no quotes, where YAML takes it for an alias.
const REDACTED: &str = "***HIDDEN***";

pub(super) fn collect(stream: impl Read, collector: &mut Collector) -> Result<(), DumpError> {
    let bytes = input::read_stream(stream, input::YAML_DUMP)?;
    let text = input::decode(&bytes)?.replace(REDACTED, REDACTED.trim_matches('*'));
    if text.contains(LOG_HEADING) {
        return Err(DumpError::Logs);
    }
    collect_documents(&text, collector).inspect_err(|_| note_kinds(&text, collector))
}

/// YAML is parsed whole, so a damaged file gives no object. Its lines still name the kinds of its items.
fn note_kinds(text: &str, collector: &mut Collector) {
    let kinds = text
        .lines()
        .filter_map(|line| ["kind: ", "- kind: ", "  kind: "].iter().find_map(|key| line.strip_prefix(key)));
    kinds.for_each(|kind| collector.note_kind(None, kind.trim().trim_end_matches("List")));
}

fn collect_documents(text: &str, collector: &mut Collector) -> Result<(), DumpError> {
    for document in parse(text)? {
        match &document {
            Value::Null => continue,
            // YAML that is cut off still parses, but kubectl prints the kind after the items.
            Value::Object(list) if list.contains_key("items") && !list.contains_key("kind") => {
                return Err(DumpError::TruncatedYaml);
            }
            Value::Object(_) | Value::Array(_) => {}
            _ => return Err(DumpError::NoObjects),
        }
        // A position would be one in the JSON, which the user never saw.
        json::collect(document.to_string().as_bytes(), collector).map_err(|error| match error {
            DumpError::Misshapen(_) => DumpError::NoList,
            error => error,
        })?;
    }
    Ok(())
}

/// The limit on the file's size bounds the work, so only the limits on aliases and depth stay.
fn parse(text: &str) -> Result<Vec<Value>, DumpError> {
    let budget = serde_saphyr::budget! {
        max_events: usize::MAX, max_nodes: usize::MAX, max_documents: usize::MAX, max_total_scalar_bytes: input::YAML_DUMP.bytes() as usize,
    };
    let options = serde_saphyr::options! { budget: budget, strict_booleans: true, with_snippet: false };
    serde_saphyr::from_str_multiple_with_options(text, options)
        .map_err(|error| DumpError::Yaml { line: error.location().map_or(1, |place| place.line()) })
}
