//! SARIF 2.1.0, with what GitHub code scanning requires of it.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{PlanReport, Report};
use crate::findings::Finding;
use crate::findings::Rule;
use crate::util::text;

const NOT_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// Who reads the log.
#[derive(Clone, Copy, PartialEq)]
pub enum SarifReader {
    Any,
    /// GitHub ignores suppressions, and warns of each `primaryLocationLineHash` that it did not make.
    CodeScanning,
}

pub fn render(report: &Report, reader: SarifReader) -> String {
    let notifications: Vec<Value> = report
        .failures
        .iter()
        .map(|failure| json!({ "level": "error", "message": message(&text::printable_lines(&failure.message)) }))
        .collect();
    let (unlisted, listed): (Vec<_>, Vec<_>) = (report.worst_first().into_iter())
        .partition(|(_, finding)| reader == SarifReader::CodeScanning && finding.waived.is_some());
    let results: Vec<Value> = listed.into_iter().map(|(plan, finding)| result(report, plan, finding, reader)).collect();
    let levels = report.places.levels_for_forge(&report.let_through).into_iter().map(|(_, sentence)| sentence);
    let waivers = unlisted.into_iter().map(|(_, finding)| format!("{}: {}", finding.rule, finding.one_line()));
    let let_through: Vec<Value> =
        levels.chain(waivers).map(|sentence| json!({ "level": "warning", "message": message(&sentence) })).collect();
    text::json(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "poolguard", "version": env!("CARGO_PKG_VERSION"), "rules": Rule::ALL.iter().map(rule).collect::<Vec<_>>() } },
            "invocations": [{ "executionSuccessful": notifications.is_empty(), "toolExecutionNotifications": notifications, "toolConfigurationNotifications": let_through }],
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    }))
}

fn rule(rule: &Rule) -> Value {
    json!({
        "id": rule.id(),
        "shortDescription": { "text": rule.summary() },
        "fullDescription": { "text": rule.summary() },
        "help": { "text": rule.page(), "markdown": rule.page() },
    })
}

fn result(report: &Report, plan: &PlanReport, finding: &Finding, reader: SarifReader) -> Value {
    let anchor = report.places.anchor(plan, finding);
    let (start, end) = anchor.columns.unwrap_or((1, 1));
    let mut result = json!({
        "ruleId": finding.rule,
        "level": finding.severity.name(),
        "message": message(&finding.plain_text()),
        "locations": [{
            "physicalLocation": {
                "artifactLocation": { "uri": utf8_percent_encode(&anchor.file, NOT_IN_PATHS).to_string() },
                "region": { "startLine": anchor.line, "startColumn": start, "endLine": anchor.line, "endColumn": end },
            },
            "logicalLocations": [{ "fullyQualifiedName": finding.address, "kind": "resource" }],
        }],
        "partialFingerprints": { "poolguard/v1": finding.fingerprint },
        "properties": { "plan": plan.path },
    });
    if reader == SarifReader::Any {
        result["partialFingerprints"]["primaryLocationLineHash"] = json!(finding.fingerprint);
    }
    if let Some(waived) = &finding.waived {
        result["suppressions"] = json!([{ "kind": "external", "justification": waived.reason }]);
    }
    result
}

/// In a SARIF message `[text](target)` is a link and `{0}` a placeholder.
fn message(text: &str) -> Value {
    json!({ "text": text.replace("](", "] (").replace('{', "{{").replace('}', "}}") })
}
