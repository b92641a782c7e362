//! GitLab's Code Quality report.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::Report;
use crate::findings::Severity;
use crate::util::text;

pub fn render(report: &Report) -> String {
    let mut seen: HashMap<String, usize> = HashMap::new();
    let mut issue = |check: &str, severity: &str, description: &str, identity: &str, path: &str, line: usize| {
        // GitLab shows only one of the issues that share a fingerprint.
        let repeats = seen.entry(identity.to_owned()).and_modify(|repeats| *repeats += 1).or_default();
        let fingerprint = if *repeats == 0 { identity.to_owned() } else { format!("{identity}-{repeats}") };
        json!({
            "check_name": check,
            "severity": severity,
            "description": text::printable(description),
            "fingerprint": fingerprint,
            "location": { "path": path, "lines": { "begin": line } },
        })
    };
    let mut issues: Vec<Value> = Vec::new();
    for failure in &report.failures {
        issues.push(issue(
            "could-not-check",
            "blocker",
            &failure.message,
            "could-not-check",
            failure.subject.trim_start_matches("./"),
            1,
        ));
    }
    for (plan, finding) in report.worst_first() {
        let severity = match finding.severity {
            Severity::Error => "critical",
            Severity::Warning => "major",
            Severity::Note => "info",
        };
        let anchor = report.places.anchor(plan, finding);
        let label = if report.plans.len() > 1 { format!(" (in {})", plan.path) } else { String::new() };
        issues.push(issue(
            finding.rule.id(),
            severity,
            &(finding.one_line() + &label),
            &finding.fingerprint,
            &anchor.file,
            anchor.line,
        ));
    }
    for (file, sentence) in report.places.levels_for_forge(&report.let_through) {
        issues.push(issue("let-through", "info", &sentence, "let-through", &file, 1));
    }
    text::json(&issues)
}
